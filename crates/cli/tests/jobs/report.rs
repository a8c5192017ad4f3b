//! The report that a scheduler reads.

use std::os::unix::process::ExitStatusExt;

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, Scratch};
use serde_json::{Value, json};

use crate::support::{Held, finish, job_id, names, run, signal, spawn, with_input, words};

const REPORT: &str = "-D howdah.report=report.json";
const STALE: &str = r#"{"state": "SUCCEEDED"}"#;

fn report(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read("report.json")).unwrap()
}

/// Runs a command line in which `REPORT` stands for the setting, over an earlier run's report, and returns the failure.
#[track_caller]
fn failure_of(scratch: &Scratch, line: &str) -> Value {
    scratch.write("report.json", STALE);
    let outcome = run(scratch, &line.replace("REPORT", REPORT));
    let report = report(scratch);
    assert!(outcome.code != 0 && report["state"] == "FAILED", "{line}\n{}\n{report:#}", outcome.stderr);
    assert!(report["finished"].as_u64() >= report["started"].as_u64());
    report["failure"].clone()
}

fn held_line(held: &Held) -> String {
    held.line("x").replacen("streaming", &format!("streaming {REPORT}"), 1)
}

#[test]
fn a_success_has_its_output_steps_and_totals() {
    let scratch = with_input();
    let job = run(&scratch, &format!("example grep {REPORT} in out [a-z]")).success();
    let report = report(&scratch);
    assert_eq!(report["state"], "SUCCEEDED");
    assert_eq!(report["output"], format!("file:{}", scratch.join("out").display()));
    assert_eq!((&report["records_in"], &report["records_out"]), (&json!(3), &json!(2)));
    assert_eq!((&report["framework"], &report["failure"]), (&json!("local"), &Value::Null));

    let [first, second] = &report["steps"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(first["id"], job_id(&job));
    assert!(first["state"] == "SUCCEEDED" && second["state"] == "SUCCEEDED" && first["id"] != second["id"]);
    let read = |of: &Value| of["counters"]["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_INPUT_RECORDS"].as_u64();
    assert_eq!([first, second, &report].map(read), [Some(3), Some(2), Some(5)]);
    assert_eq!(names(scratch.path()), ["in", "out", "report.json"]);
}

#[test]
fn every_refusal_and_failure_has_its_kind() {
    let scratch = with_input();
    scratch.write("nested/inner/in", "");
    scratch.write("taken/part-00000", "");
    scratch.write("damaged.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03this is not deflate");
    scratch.write("damaged.zip", "this is not an archive");
    let cases = [
        ("usage", "example sort REPORT in"),
        ("usage", "example sum REPORT in out 0 2"),
        ("bad_data", "example sum REPORT in out one two"),
        ("usage", "example sort -D no-value REPORT in out"),
        ("usage", "example sort REPORT -D mapreduce.job.reduces=many in out"),
        ("usage", "streaming REPORT -input in -output out -mappre cat"),
        ("usage", "streaming REPORT -input in -output out -mapper no-such-program"),
        ("usage", "streaming REPORT -input in -output out -mapper com.example.Mapper"),
        ("usage", "jar no.jar Main REPORT in out"),
        ("usage", "example sort REPORT nested out"),
        ("usage", "example sort REPORT nowhere://host/in out"),
        ("usage", "example sort REPORT in in/out"),
        ("usage", "distcp REPORT in out"),
        ("missing_input", "example sort REPORT absent out"),
        ("missing_input", "example sort -conf absent.xml REPORT in out"),
        ("missing_input", "streaming REPORT -input absent -output out -mapper cat"),
        ("missing_input", "streaming -files absent.py REPORT -input in -output out -mapper cat"),
        ("existing_output", "example grep REPORT in taken a"),
        ("existing_output", "streaming REPORT -input in -output taken -mapper cat"),
        ("bad_data", "example sort REPORT damaged.gz out"),
        ("bad_data", "streaming REPORT -input damaged.gz -output out -mapper cat"),
        ("bad_data", "streaming REPORT -archives damaged.zip -input in -output out -mapper cat"),
        ("user_code", "streaming REPORT -input in -output out -mapper cat -reducer false"),
        ("user_code", "streaming REPORT -D mapreduce.task.timeout=100 -input in -output out -mapper 'sleep 60'"),
        ("infrastructure", "example sort REPORT -D ipc.client.connect.max.retries=0 hdfs://127.0.0.1:1/in out"),
    ];
    let mut wrong = Vec::new();
    for (kind, line) in cases {
        let failure = failure_of(&scratch, line);
        if failure["kind"] != kind {
            wrong.push(format!("{line}: expected {kind}, not {failure:#}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_failure_says_where_it_arose() {
    let scratch = with_input();
    scratch.write("sales.txt", "tea\t1\njam\t2\ntea\tmuch\n");
    let failure = failure_of(&scratch, "example sum REPORT sales.txt out 1 2");
    assert_eq!((&failure["kind"], &failure["line"]), (&json!("bad_data"), &json!(3)));
    assert!(failure["file"].as_str().unwrap().ends_with("/sales.txt"), "{failure:#}");

    scratch.write("cut.gz", b"\x1f\x8b\x08\0");
    let failure = failure_of(&scratch, "example sort REPORT cut.gz out");
    assert!(failure["kind"] == "bad_data" && failure["file"].as_str().unwrap().ends_with("/cut.gz"), "{failure:#}");

    let failure = failure_of(&scratch, "streaming REPORT -input in -output out -mapper 'grep nothing'");
    assert!(failure["file"].as_str().unwrap().ends_with("/in"), "{failure:#}");
    assert!(failure["hint"].as_str().unwrap().starts_with("grep exits with 1"), "{failure:#}");
}

#[test]
fn it_holds_no_secret() {
    let scratch = with_input();
    scratch.write("leak.sh", "echo reporter:counter:g,$db_password,1 >&2; echo $db_password >&2; cat; exit $1");
    for (status, state) in [(1, "FAILED"), (0, "SUCCEEDED")] {
        let settings = "-D db.password=open-sesame -D mapreduce.job.name=open-sesame -files leak.sh";
        run(&scratch, &format!("streaming {REPORT} {settings} -input in -output out -mapper 'sh leak.sh {status}'"));
        assert_eq!(report(&scratch)["state"], state);
        assert!(!scratch.read("report.json").contains("open-sesame"), "{:#}", report(&scratch));
    }
}

#[test]
fn a_killed_run_never_leaves_an_earlier_success() {
    for (sent, state) in [(libc::SIGKILL, "RUNNING"), (libc::SIGTERM, "KILLED"), (libc::SIGINT, "KILLED")] {
        let scratch = with_input();
        scratch.write("report.json", STALE);
        let held = Held(&scratch);
        let mut job = spawn(&mut scratch.howdah(words(&held_line(&held))));
        held.await_mapper("x");
        signal(&job, sent);
        assert_eq!(job.wait().unwrap().signal(), Some(sent));
        held.release();
        let report = report(&scratch);
        assert_eq!(report["state"], state);
        assert!(state == "RUNNING" || report["failure"]["kind"] == "killed", "{report:#}");
    }
}

#[test]
fn a_signal_ends_a_run_whose_store_does_not_answer() {
    let scratch = Scratch::new();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("example sort {REPORT} hdfs://{}/in out", silent.local_addr().unwrap());
    let mut job = spawn(&mut scratch.howdah(words(&line)));
    silent.set_nonblocking(true).unwrap();
    let _connection = eventually("the job to ask for its input", || silent.accept().ok());
    signal(&job, libc::SIGTERM);
    assert_eq!(job.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(report(&scratch)["failure"]["message"], "interrupted by SIGTERM");
}

#[test]
fn a_report_that_has_no_place_refuses_the_job() {
    let scratch = with_input();
    std::os::unix::fs::symlink(".", scratch.join("here")).unwrap();
    let refused = |path: &str| run(&scratch, &format!("example grep -D howdah.report={path} in out a"));
    refused("out/_report.json").failure(2, "is inside the output directory");
    refused("here/out/_report.json").failure(2, "is inside the output directory");
    refused(".").failure(2, "is a directory");
    refused("in/report.json").failure(1, "howdah.report");
    assert_eq!(names(scratch.path()), ["here", "in"]);

    scratch.write("logs/a", "a\n");
    run(&scratch, "example sort -D howdah.report=logs/report.json logs out").failure(2, "would be read as an input");
    assert!(!scratch.join("out").exists());
}

#[test]
fn a_job_in_the_background_keeps_its_own_report() {
    let scratch = with_input();
    let held = Held(&scratch);
    let client = finish(spawn(&mut scratch.howdah(words(&(held_line(&held) + " -background"))))).success();
    let running = report(&scratch);
    assert!(running["state"] == "RUNNING" && running["steps"][0]["id"] == client.text().trim(), "{running:#}");
    held.release();
    eventually("the report of its end", || (report(&scratch)["state"] == "SUCCEEDED").then_some(()));
    assert!(scratch.join("out/_SUCCESS").exists());
}

#[test]
fn a_dry_run_has_not_succeeded() {
    let scratch = with_input();
    run(&scratch, &format!("--dry-run staged example sort {REPORT} in out")).success();
    let report = report(&scratch);
    assert_eq!((&report["state"], &report["dry_run"], &report["steps"]), (&json!("PREP"), &json!(true), &json!([])));
}

#[test]
fn standard_output_gets_only_the_last_report() {
    let scratch = with_input();
    let job = Outcome::of(&mut scratch.howdah(words("example sort -D howdah.report=/dev/stdout in out"))).success();
    assert_eq!(serde_json::from_str::<Value>(&job.text()).unwrap()["state"], "SUCCEEDED");
}

#[test]
fn a_skewed_key_is_named_with_its_exact_count() {
    let scratch = Scratch::new();
    let line = |number: u32| if number.is_multiple_of(3) { "hot\t1\n".to_owned() } else { format!("{number}\t1\n") };
    scratch.write("in", (0..120_000).map(line).collect::<String>());
    let streaming = "streaming REPORT -input in -output streamed -mapper cat -reducer cat -numReduceTasks 3";
    for job in ["example sort REPORT in sorted", streaming] {
        run(&scratch, &job.replace("REPORT", REPORT)).success();
        assert_eq!(report(&scratch)["steps"][0]["skewed_key"], json!({"key": "hot", "records": 40_000}), "{job}");
    }
}
