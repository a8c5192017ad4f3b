//! Jobs on this machine that read archives.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::{names, run, words};

/// Text, compressed text and a table in `in`, and all of them in `packed/x.har`. None starts its part.
fn inputs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/a list", "one\ntwo\n");
    scratch.write("in/text/a+b", (0..500).map(|number| format!("w{} one\n", number % 7)).collect::<String>());
    // The next file's bytes follow this one's last line.
    scratch.write("in/text/unended", "two three");
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(b"three four\n").unwrap();
    scratch.write("in/text/z.gz", gzip.finish().unwrap());
    scratch.write("in/sales.csv", "shop,amount\nnorth,2\nsouth,3\nnorth,4\n");
    let schema = "-Dhowdah.output.schema=shop:string,amount:long -Dhowdah.output.partition-by=shop";
    let rest = "-input in/sales.csv -output in/table -outputformat parquet -mapper cat -numReduceTasks 0";
    run(&scratch, &format!("streaming {schema} {rest} -inputformat csv")).success();
    run(&scratch, "archive -archiveName x.har -p in packed").success();
    scratch
}

#[test]
fn a_job_reads_from_an_archive_what_it_reads_from_the_tree() {
    let scratch = inputs();
    let jobs = [
        "example wordcount -Dmapreduce.input.fileinputformat.split.maxsize=100 IN/text OUT",
        "example sum IN/sales.csv OUT shop amount",
        "example sum IN/table OUT shop amount",
        "streaming -files 'IN/a list#list' -input 'IN/text/*' -output OUT -mapper 'grep -c -f list -e three'",
        "streaming -files IN/text -input 'IN/a list' -output OUT -mapper 'cat - text/unended'",
    ];
    for (number, job) in jobs.into_iter().enumerate() {
        for (root, output) in [("@/in", "plain"), ("har://@/packed/x.har", "archived")] {
            run(&scratch, &job.replace("OUT", &format!("{output}{number}")).replace("IN", root)).success();
        }
        let expected = scratch.output(format!("plain{number}"));
        assert!(!expected.is_empty(), "{job}");
        assert_eq!(scratch.output(format!("archived{number}")), expected, "{job}");
    }
    assert_eq!(run(&scratch, "fs -text har://@/packed/x.har/text/z.gz").success().text(), "three four\n");
}

#[test]
fn a_job_neither_writes_into_an_archive_nor_replaces_one_that_it_reads() {
    let scratch = inputs();
    run(&scratch, "example sort in/text har://@/packed/x.har/out").failure(1, "Har: mkdirs not allowed");
    for output in ["packed", "packed/x.har"] {
        let job = format!("example sort -Dhowdah.output.mode=replace har://@/packed/x.har/text {output}");
        run(&scratch, &job).failure(2, "holds the job's input");
    }
    assert_eq!(names(&scratch, "packed/x.har"), ["_SUCCESS", "_index", "_masterindex", "part-0"]);
}

#[test]
fn heavy_a_java_job_reads_an_archive() {
    let scratch = inputs();
    let jar = hadoop::examples_jar();
    let rest = words(&scratch, "wordcount har://@/packed/x.har/text java");
    Outcome::of(scratch.howdah(["jar"]).arg(jar).args(rest)).success();
    run(&scratch, "example wordcount in/text native").success();
    assert_eq!(scratch.output("java"), scratch.output("native"));
}
