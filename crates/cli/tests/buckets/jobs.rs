//! Jobs on this machine that read and write buckets.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use howdah_testkit::buckets::{self, Fault, Request};
use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::{assert_nothing_left, assert_whole, both_clouds, example, finish, lines, put_input, start};

fn reads_input(request: &Request) -> bool {
    request.method == "GET" && request.target.contains("/in/")
}

#[test]
fn a_sort_gives_what_it_gives_on_a_disk_at_any_budget() {
    for (bucket, memory) in both_clouds().into_iter().zip(["howdah.memory=512m", "howdah.memory=8m"]) {
        let scratch = Scratch::new();
        put_input(&scratch, &bucket, "in/large", &lines(1, 130_000));
        put_input(&scratch, &bucket, "in/a b+c%", &lines(2, 10));
        put_input(&scratch, &bucket, "in/empty", "");
        let settings = [memory, "howdah.workers=3", "mapreduce.job.reduces=2", "fs.s3a.multipart.size=5m"];
        scratch.run(example("sort", &settings, "in", "out")).success();
        bucket.run(&scratch, example("sort", &settings, &bucket.uri("in"), &bucket.uri("out"))).success();
        assert_whole(&bucket, &scratch.parts("out"));
    }
}

#[test]
fn streaming_gives_what_hadoop_gives_with_its_connector() {
    let (scratch, bucket, theirs) = (Scratch::new(), buckets::s3(), buckets::s3());
    bucket.put("in/", "");
    bucket.put("in/a", lines(1, 500));
    bucket.put("in/b c", lines(2, 500));
    let args = |output: &str| {
        let options = ["-input", &bucket.uri("in"), "-output", output, "-mapper", "cat", "-reducer", "cat"];
        options.map(str::to_owned).to_vec()
    };
    let first = [vec![bucket.configure(&scratch), hadoop::streaming_jar()], hadoop::s3a_and_distcp()].concat();
    let command = [vec!["org.apache.hadoop.streaming.HadoopStreaming".to_owned()], args(&theirs.uri("out"))].concat();
    Outcome::of(hadoop::java(&scratch, &first).args(command)).success();
    bucket.run(&scratch, [vec!["streaming".to_owned()], args(&bucket.uri("out"))].concat()).success();
    assert_whole(&bucket, &[("part-00000".to_owned(), theirs.get("out/part-00000").unwrap())].into());
}

#[test]
fn a_scripts_own_files_are_committed_with_the_attempt_that_succeeds() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    bucket.put("in/a", "text\n");
    let script = r#"dir=${mapreduce_task_output_dir#file:}
        mkdir "$dir/side"; cat > "$dir/side/from-${mapreduce_task_attempt_id##*_}"
        echo part; [ "${mapreduce_task_attempt_id##*_}" = 1 ]"#;
    bucket.put("in/_script.sh", script);
    let (script, input, output) = (bucket.uri("in/_script.sh"), bucket.uri("in"), bucket.uri("out"));
    let settings = ["-Dmapreduce.map.maxattempts=2", "-Dmapreduce.job.reduces=0", "-Dmapreduce.job.maps=1"];
    let options = ["-files", &script, "-input", &input, "-output", &output, "-mapper", "sh _script.sh"];
    bucket.run(&scratch, [&["streaming"][..], &settings, &options].concat()).success();
    let parts = [("part-00000", "part\t\n"), ("side/from-1", "text\n")];
    assert_whole(&bucket, &parts.map(|(name, text)| (name.to_owned(), text.into())).into());
}

#[test]
fn output_by_key_has_more_files_open_than_memory_for_them() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    put_input(
        &scratch,
        &bucket,
        "in/a",
        &(0..400).map(|line| format!("key {}\t{line}\n", line % 40)).collect::<String>(),
    );
    let job = |input: &str, output: &str| {
        let settings = ["-Dhowdah.output.by-key=true", "-Dhowdah.memory=2m", "-Dmapreduce.job.reduces=0"];
        let options = ["-input", input, "-output", output, "-mapper", "cat"];
        bucket.run(&scratch, [&["streaming"][..], &settings, &options].concat()).success();
    };
    job("in", "out");
    job(&bucket.uri("in"), &bucket.uri("out"));
    assert_whole(&bucket, &scratch.parts("out"));
}

#[test]
fn a_job_of_two_steps_and_loadtb_write_to_a_bucket() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    put_input(&scratch, &bucket, "in/a", "one two two\n");
    scratch.run(["example", "grep", "in", "out", "[a-z]+"]).success();
    bucket.run(&scratch, ["example", "grep", &bucket.uri("in"), &bucket.uri("out"), "[a-z]+"]).success();
    assert_whole(&bucket, &scratch.parts("out"));

    let pair = b"\x07\0\0\0\x01k\x07\0\0\0\x01v";
    let typed = std::fs::File::open(scratch.write("typed", pair)).unwrap();
    Outcome::of(bucket.howdah(&scratch, ["streaming", "loadtb", &bucket.uri("loaded")]).stdin(typed)).success();
    assert_eq!(bucket.run(&scratch, ["streaming", "dumptb", &bucket.uri("loaded")]).success().stdout, pair);
}

#[test]
fn an_object_that_changes_after_planning_fails_the_job() {
    for bucket in both_clouds() {
        let (scratch, (proxy, bucket)) = (Scratch::new(), bucket.behind_proxy());
        bucket.put("in/a", "old\n");
        proxy.set_rule(|request| reads_input(request).then_some(Fault::Hold));
        let job = start(&mut bucket.howdah(&scratch, example("sort", &[], &bucket.uri("in"), &bucket.uri("out"))));
        proxy.wait_until_held();
        bucket.put("in/a", "new\n");
        proxy.clear_rule();
        proxy.release();
        finish(job).failure(1, &format!("{}: the object changed", bucket.uri("in/a")));
        assert_nothing_left(&bucket);
    }
}

#[test]
fn small_files_are_fetched_together_and_with_one_request_each() {
    const FILES: usize = 30;
    let (scratch, (proxy, bucket)) = (Scratch::new(), buckets::s3().behind_proxy());
    for number in 0..FILES {
        bucket.put(&format!("in/{number}"), "word\n");
    }
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    proxy.set_rule(move |request| {
        // No file comes until all have been asked for.
        if reads_input(request) {
            counter.fetch_add(1, Relaxed);
            howdah_testkit::sandbox::eventually("all reads", || (counter.load(Relaxed) >= FILES).then_some(()));
        }
        None
    });
    bucket.run(&scratch, example("wordcount", &["howdah.workers=1"], &bucket.uri("in"), "out")).success();
    assert_eq!(scratch.output("out"), format!("word\t{FILES}\n"));
    assert_eq!(asked.load(Relaxed), FILES);
    assert!(proxy.requests().len() <= FILES + 3, "{:#?}", proxy.requests());
}
