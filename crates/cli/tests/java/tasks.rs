//! What tasks can rely on: Hadoop's results, state of their own, and values in input order.

use std::cmp::Ordering;
use std::fs;

use howdah_testkit::{Outcome, Scratch, hadoop, howdah_exe};

use crate::support::{compare_with_stock, files_under, job, job_id, jobs_jar, run_job, with_words, write_jar};

#[test]
fn custom_keys_and_both_apis_give_stock_results() {
    compare_with_stock(&with_words(), &["Grouped", "FirstWords", "CountedWords", "OldApi"]);
}

#[test]
fn multiple_outputs_the_cache_and_chains_give_stock_results() {
    let scratch = with_words();
    scratch.write("side/wanted.txt", "w12\nw24\n");
    write_jar(&scratch.join("side/more.zip"), [("more.txt", "w36\n")]);
    compare_with_stock(&scratch, &["Named", "Cached", "Chain"]);
    assert!(!scratch.join("wanted").is_symlink() && !scratch.join("packed").is_symlink());

    scratch.write("wanted", "something else\n");
    run_job(&scratch, "Cached in beside").success();
    assert_eq!(scratch.parts("beside"), scratch.parts("Cached.stock"));
    let only_here = run_job(&scratch, "Cached -Dhowdah.java.isolate-tasks=false in refused");
    only_here.failure(1, "tasks would read ./wanted instead of the side file");
    assert_eq!(scratch.read("wanted"), "something else\n");
}

#[test]
fn the_engine_orders_every_key_class_as_hadoop_does() {
    let ours = compare_with_stock(&with_words(), &["KeyTypes"]);
    assert_eq!(ours[0].stderr.matches("native engine").count(), 12, "{}", ours[0].stderr);
}

#[test]
fn values_arrive_in_input_order_through_spills_and_either_sorter() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(2);
    let mut lines: Vec<_> = (0..60_000).map(|n| format!("k{}\t{n:070}\n", random.u32(..500))).collect();
    // The paths are given in this order, which is neither that of their names nor that of their sizes.
    scratch.write("z.txt", lines[..10_000].concat());
    scratch.write("y/a.txt", lines[10_000..25_000].concat());
    scratch.write("y/b.txt", lines[25_000..].concat());
    lines.sort_by(|left, right| left.split('\t').next().cmp(&right.split('\t').next()));
    let tight = "-Dhowdah.memory=2m -Dmapreduce.task.io.sort.mb=1 -Dmapreduce.task.io.sort.factor=2";
    let spills = format!("-Dmapreduce.cluster.local.dir={}", scratch.join("spills").display());
    for (name, options) in [
        ("engine", "-Dmapreduce.input.fileinputformat.split.maxsize=300000 -Dhowdah.workers=4"),
        ("spilled", tight),
        ("combined", &format!("{tight} -Dcombine=true")),
        ("java", &format!("{tight} -Dcustom=true")),
        ("jvms", &format!("{tight} -Dcustom=true -Dhowdah.java.jvm-per-task=true")),
    ] {
        let outcome = run_job(&scratch, &format!("SortLines {spills} {options} z.txt,y {name}")).success();
        assert!(scratch.output(name) == lines.concat(), "{name}");
        assert_eq!(outcome.stderr.contains("sorted in Java"), options.contains("custom"));
        assert_eq!(outcome.counter("Spilled Records") > 0, name != "engine", "{name}");
        assert_eq!(fs::read_dir(scratch.join("spills")).unwrap().count(), 0, "{name}");
    }
}

#[test]
fn any_comparator_decides_the_order_and_its_ties_keep_their_input_order() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(3);
    let mut key = || (0..random.usize(2..9)).map(|_| random.choice(['a', 'b', 'c', 'A', 'B']).unwrap()).collect();
    // Values repeat, so that counting repeats would change the order.
    let records: Vec<(String, u32)> = (0..150_000).map(|n| (key(), n / 1000)).collect();
    let text = |records: &[(String, u32)]| -> String { records.iter().map(|(k, v)| format!("{k}\t{v}\n")).collect() };
    scratch.write("in/a", text(&records[..40_000]));
    scratch.write("in/b", text(&records[40_000..]));

    type Order = fn(&str, &str) -> Ordering;
    let orders: [(&str, Order); 4] = [
        ("AnyCase", |left, right| left.to_lowercase().cmp(&right.to_lowercase())),
        ("Descending", |left, right| right.cmp(left)),
        ("ByEnd", |left, right| left[left.len() - 2..].cmp(&right[right.len() - 2..])),
        ("Strict", |left, right| left.cmp(right)),
    ];
    for (name, order) in orders {
        let comparator = format!("-Dmapreduce.job.output.key.comparator.class=jobs.SortLines${name}");
        run_job(&scratch, &format!("SortLines {comparator} -Dmapreduce.task.io.sort.mb=1 in {name}")).success();
        let mut expected = records.clone();
        expected.sort_by(|left, right| order(&left.0, &right.0));
        let (found, expected) = (scratch.output(name), text(&expected));
        if name == "Strict" {
            // To this comparator there are no ties.
            let keys = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
            assert!(keys(&found) == keys(&expected) && found.len() == expected.len());
        } else {
            assert!(found == expected, "{name}");
        }
    }
}

#[test]
fn an_empty_input_and_a_huge_record_are_sorted() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.join("none")).unwrap();
    for options in ["", "-Dcustom=true"] {
        run_job(&scratch, &format!("SortLines {options} none empty{options}")).success();
        assert_eq!(scratch.read(format!("empty{options}/part-r-00000")), "");
    }
    let huge = format!("b\t{}\n", "x".repeat(5 << 20));
    scratch.write("huge.txt", format!("c\t1\n{huge}a\t2\n"));
    for option in ["combine", "custom"] {
        run_job(&scratch, &format!("SortLines -D{option}=true huge.txt {option}")).success();
        assert!(scratch.output(option) == format!("a\t2\n{huge}c\t1\n"));
    }
}

#[test]
fn a_job_has_a_record_with_counters_and_logs_and_no_secrets() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "one\ntwo\n");
    let outcome = run_job(&scratch, "Misbehave -Ddb.password=hunter2 in.txt out").success();
    assert_eq!((outcome.counter("Bytes Read"), outcome.counter("Bytes Written")), (8, 12));
    let id = job_id(&outcome);
    let status = scratch.run(["job", "-status", &id]).success().text();
    assert!(status.contains("SUCCEEDED") && status.contains("Map input records=2"), "{status}");
    assert!(scratch.run(["job", "-list", "all"]).success().text().contains("Misbehave"));
    assert!(scratch.run(["job", "-logs", &id]).success().text().contains("obeying two"));
    for file in files_under(&scratch.home()) {
        assert!(!fs::read_to_string(&file).unwrap().contains("hunter2"), "{}", file.display());
    }
}

#[test]
fn checksums_and_the_stock_runner_are_there_on_request() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "a\n");
    for (setting, checksum) in [("local.crc=false", false), ("local.crc=true", true), ("java.stock-runner=true", false)]
    {
        let outcome = run_job(&scratch, &format!("Misbehave -Dhowdah.{setting} in.txt {setting}")).success();
        assert_eq!(scratch.output(setting), "a\t1\n");
        assert_eq!(scratch.join(setting).join(".part-r-00000.crc").exists(), checksum);
        assert_eq!(job_id(&outcome).starts_with("job_local"), setting.contains("stock"));
    }
}

#[test]
fn jobs_run_on_hadoop_3_3() {
    let scratch = with_words();
    for name in ["StaticBuffers", "Grouped"] {
        let mut older = job(&scratch, &format!("{name} in {name}.older"));
        Outcome::of(older.env("HOWDAH_HADOOP_VERSION", "3.3.6")).success();
        run_job(&scratch, &format!("{name} in {name}")).success();
        assert_eq!(scratch.parts(format!("{name}.older")), scratch.parts(name));
    }
}

#[test]
fn the_bridge_compiles_without_a_warning() {
    let bridge = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../jvm/java");
    let mut sources = files_under(&bridge);
    sources.retain(|file| file.extension().unwrap() == "java");
    let scratch = Scratch::new();
    hadoop::compile(&sources, &[], scratch.path());
    assert!(scratch.join("howdah/Main.class").exists());
}

#[test]
fn a_tasks_log_is_recorded_without_the_values_of_its_variables() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "hunter3\n");
    let outcome = run_job(&scratch, "Misbehave -Dmapreduce.map.env=ID=hunter3 in.txt out").success();
    assert!(scratch.run(["job", "-logs", &job_id(&outcome)]).success().text().contains("obeying <redacted>"));
}

#[test]
fn parts_are_on_the_disk_before_success_is_marked() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "a\n");
    let mut strace = scratch.command("strace");
    strace.args(["--seccomp-bpf", "-fy", "-o", "calls", "-e", "trace=fsync,openat"]).arg(howdah_exe());
    Outcome::of(strace.args(["jar", &jobs_jar(), "jobs.Run", "Misbehave", "in.txt", "new/out"])).success();

    let calls = scratch.read("calls");
    let is_marking = |call: &str| call.contains("out/_SUCCESS") && call.contains("O_CREAT");
    let syncs = |call: &str, name: &str| call.contains("fsync(") && call.contains(&format!("/{name}>"));
    for name in ["out/part-r-00000", "new/out", "new"] {
        assert!(calls.lines().take_while(|call| !is_marking(call)).any(|call| syncs(call, name)), "{name}");
    }
    assert!(calls.lines().skip_while(|call| !is_marking(call)).any(|call| syncs(call, "new/out")));
}
