//! Planning, running, listing and repeating jobs.

use howdah_testkit::{Outcome, Scratch, howdah_exe, python};
use serde_json::{Value, json};

use crate::server::{Server, column, streaming, text, word_count};

#[test]
fn the_plan_is_that_of_the_command_line_and_its_command_does_the_same() {
    let scratch = Scratch::new();
    scratch.write("in", "to be or not to be\n".repeat(100));
    let server = Server::start(&scratch, &[]);
    let mut request = word_count("it's $HOME; a name");
    request["properties"] = json!({ "mapreduce.input.fileinputformat.split.maxsize": "700" });
    let plan = server.post("plan", &request).ok();
    let splits = scratch.run(["splits", "-Dmapreduce.input.fileinputformat.split.maxsize=700", "--json", "in"]);
    assert_eq!(plan["input"]["splits"], serde_json::from_slice::<Value>(&splits.success().stdout).unwrap());
    assert_eq!((&plan["input"]["maps"], &plan["warning"]), (&json!(3), &Value::Null));

    let script = format!("howdah() {{ \"$0\" \"$@\"; }}; {}", text(&plan["command"]));
    Outcome::of(scratch.command("sh").args(["-c", &script]).arg(howdah_exe())).success();
    assert_eq!(scratch.output("it's $HOME; a name"), "be\t200\nnot\t100\nor\t100\nto\t200\n");
    assert!(text(&server.post("plan", &request).ok()["warning"]).contains("exists already"));
}

#[test]
fn a_wrong_request_is_refused_by_name() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let with = |key: &str, value| {
        let mut request = word_count("out");
        request[key] = value;
        server.post("runs", &request)
    };
    with("ouptut", json!("x")).refused(400, "unknown field `ouptut`");
    with("arguments", json!("'open")).refused(400, "unclosed quote");
    with("properties", json!({ "a=b": "c" })).refused(400, "a=b");
    with("properties", json!({ "a": "\0" })).refused(400, "NUL");
    with("files", json!(["missing.py"])).refused(404, "missing.py");
    server.call_with("POST", "runs", "[".repeat(100_000)).refused(400, "description");
    assert_eq!(server.get("jobs")["total"], 0);
}

#[test]
fn a_checked_submission_is_refused_for_what_the_plan_objects_to() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &[]);
    let with = |key: &str, value| {
        let mut request = word_count("out");
        request[key] = value;
        assert!(server.post("plan", &request).ok()["warning"].is_string(), "{request}");
        server.post("runs?check=true", &request)
    };
    with("inputs", json!([])).refused(400, "IN");
    with("output", Value::Null).refused(400, "OUT");
    with("output", json!("in")).refused(409, "exists already");
    with("properties", json!({ "mapreduce.job.reduces": "-1" })).refused(400, "mapreduce.job.reduces");
    assert_eq!(server.get("jobs")["total"], 0);

    let mut replacing = word_count("old");
    replacing["properties"] = json!({ "howdah.output.mode": "replace", "howdah.report": "report.json" });
    scratch.run(["example", "sort", "in", "old"]).success();
    assert_eq!(server.post("plan", &replacing).ok()["warning"], Value::Null);
    assert!(scratch.output("old") == "a\t\n" && !scratch.join("report.json").exists());
}

#[test]
fn submissions_with_one_key_make_one_run() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let submit = |server: &Server| server.post("runs?check=true&key=k", &word_count("out")).ok()["id"].clone();
    let server = Server::start(&scratch, &[]);
    let id = submit(&server);
    assert_eq!(submit(&server), id);
    server.wait(text(&id), "SUCCEEDED");
    drop(server);
    assert_eq!(submit(&Server::start(&scratch, &[])), id);
}

#[test]
fn relative_names_start_at_the_root() {
    let scratch = Scratch::new();
    scratch.write("data/in", "a\n");
    let server = Server::start(&scratch, &["--root", "data"]);
    server.wait(&server.submit(&word_count("out")), "SUCCEEDED");
    assert_eq!(scratch.output("data/out"), "a\t1\n");
}

#[test]
fn a_command_that_fails_before_any_job_is_listed_with_its_cause() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let id = server.submit(&word_count("out"));
    assert!(text(&server.wait(&id, "FAILED")["failure"]).contains("Input path does not exist"));
    assert_eq!(column(&server.get("jobs?state=failed")["jobs"], "id"), [&id]);

    let path = server.call_with("PUT", "uploads/job", "#!/no/such/interpreter\n").ok()["path"].clone();
    let id = server.submit(&json!({ "program": { "kind": "executable", "path": path } }));
    assert!(text(&server.wait(&id, "FAILED")["failure"]).contains("cannot start"));
}

#[test]
fn an_uploaded_executable_is_followed_through_all_its_jobs() {
    let scratch = Scratch::new();
    scratch.write("in", "a1 b2 a1\n");
    let server = Server::start(&scratch, &[]);
    let driver =
        format!("#!/bin/sh\n'{}' example grep \"$@\"\necho too few matches >&2\nexit 4\n", howdah_exe().display());
    let path = server.call_with("PUT", "uploads/my%20driver", driver).ok()["path"].clone();
    let program = json!({ "kind": "executable", "path": path });
    let id = server.submit(&json!({ "program": program, "inputs": ["in"], "output": "out", "arguments": "'[a-z]1'" }));
    let run = server.wait(&id, "FAILED");
    assert_eq!(column(&run["jobs"], "state"), ["SUCCEEDED", "SUCCEEDED"]);
    assert_eq!(run["failure"], "too few matches\nThe command ended with exit status: 4.");
    assert_eq!(scratch.output("out"), "2\ta1\n");
    assert_eq!(column(&server.get("jobs")["jobs"], "state"), ["SUCCEEDED", "SUCCEEDED", "FAILED"]);
}

#[test]
fn a_job_from_the_shell_is_found_shown_and_run_again() {
    let scratch = Scratch::new();
    scratch.write("in", "b\na\n");
    scratch.run(["example", "sort", "in", "sorted"]).success();
    let server = Server::start(&scratch, &[]);
    let streaming = ["streaming", "-Dmapreduce.job.name=Nightly", "-input", "in", "-output", "cat", "-mapper", "cat"];
    scratch.run(streaming).success();
    assert_eq!(column(&server.get("jobs")["jobs"], "name"), ["Nightly", "sort"]);
    assert_eq!(column(&server.get("jobs?search=work/sorted")["jobs"], "name"), ["sort"]);
    assert_eq!(server.get("jobs?state=RUNNING,QUEUED")["total"], 0);

    let found = server.get("jobs?search=nightly");
    let id = text(&found["jobs"][0]["id"]);
    let job = server.get(&format!("jobs/{id}"));
    assert_eq!(column(&job["attempts"], "state"), ["SUCCEEDED", "SUCCEEDED"]);
    let read = json!({ "group": "Map-Reduce Framework", "name": "Map input records", "value": 2, "exact": "2" });
    assert!(job["counters"].as_array().unwrap().contains(&read));

    let mut request = server.get(&format!("jobs/{id}/request"));
    request["output"] = json!("again");
    server.wait(&server.submit(&request), "SUCCEEDED");
    assert_eq!(scratch.output("again"), "a\t\nb\t\n");
    request["inputs"] = json!(["sorted"]);
    server.post("runs", &request).refused(400, "only its output can change");
}

#[test]
fn a_long_log_is_shown_by_its_end() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &[]);
    let run = server.wait(&server.submit(&streaming("sh -c 'cat; seq 50000 >&2'", "out")), "SUCCEEDED");
    let logs = server.get(&format!("jobs/{}/logs", text(&run["jobs"][0]["id"])));
    assert!(logs[0]["cut"] == true && text(&logs[0]["text"]).ends_with("\n50000\n"));
    assert_eq!(text(&logs[0]["text"]).len(), 64 << 10);
}

#[test]
fn a_job_from_the_shell_runs_again_only_with_its_variables_filled_in() {
    let scratch = Scratch::new();
    scratch.write("in", "");
    let job = ["streaming", "-input", "in", "-output", "out", "-mapper", "printenv A B", "-reducer", "NONE"];
    let id = scratch.run([&job[..], &["-cmdenv", "A=hunter 1", "-cmdenv", "B=hunter2"]].concat()).success().job_id();
    let server = Server::start(&scratch, &[]);
    let mut request = server.get(&format!("jobs/{id}/request"));
    request["output"] = json!("again");
    assert_eq!(server.post("plan", &request).ok()["secrets"], json!(["A=<redacted>", "B=<redacted>"]));
    server.post("runs", &request).refused(400, "A=<redacted> stands for a secret");
    for (secrets, why) in [(json!(["1"]), "B=<redacted> stands for"), (json!(["1", "2", "3"]), "more secrets")] {
        request["secrets"] = secrets;
        server.post("runs", &request).refused(400, why);
    }

    request["secrets"] = json!(["hunter 3", "hunter4"]);
    assert!(!server.post("plan", &request).ok().to_string().contains("hunter"));
    server.wait(&server.submit(&request), "SUCCEEDED");
    assert_eq!(scratch.output("again"), "hunter 3\t\nhunter4\t\n");
    assert_eq!(Outcome::of(scratch.command("grep").args(["-r", "hunter"]).arg(scratch.home())).text(), "");
}

#[test]
fn a_python_script_runs_in_the_interpreter_that_is_named_and_in_no_other() {
    let scratch = Scratch::new();
    scratch.write("job.py", "#!/usr/bin/python2\n");
    scratch.write("a:b/module.py", "");
    let server = Server::start(&scratch, &[]);
    let request = |key: &str, value: Value| json!({ "program": { "kind": "python", "path": "job.py", key: value } });
    let script = scratch.join("job.py");
    let plan = server.post("plan", &request("interpreter", Value::Null)).ok();
    assert_eq!(plan["command"], format!("python3 {}", script.display()));

    let id = server.submit(&request("interpreter", json!("python3 -u")));
    assert!(text(&server.wait(&id, "FAILED")["failure"]).contains("cannot start python3 -u"));
    server.post("runs", &request("interpreter", json!(""))).refused(400, "the interpreter is empty");
    server.post("runs", &request("modules", json!(["missing.py"]))).refused(404, "missing.py");
    server.post("runs", &request("modules", json!(["a:b/module.py"]))).refused(400, "colon");
}

#[test]
fn heavy_a_python_job_from_a_shell_is_listed_and_runs_again() {
    let scratch = Scratch::new();
    scratch.write("job.py", include_str!("../../templates/python/job.py"));
    scratch.write("in", "to be\nto\n");
    let mut shell = scratch.command(python::with_howdah().join("python"));
    let id = Outcome::of(shell.args(["job.py", "in", "out"])).success().job_id();
    let server = Server::start(&scratch, &[]);
    assert_eq!(column(&server.get("jobs?search=job.py")["jobs"], "id"), [&id]);
    assert!(text(&server.get(&format!("jobs/{id}"))["command"]).ends_with("/python job.py in out"));

    let mut again = server.get(&format!("jobs/{id}/request"));
    again["output"] = json!("again");
    server.wait(&server.submit(&again), "SUCCEEDED");
    assert_eq!(scratch.output("again"), "be\t1\nto\t2\n");
}
