//! Streaming's main cases give on the cluster what they give locally.

use std::process::Command;

use howdah_testkit::Outcome;

use crate::client::{Client, MANY, SINGLE};

const SUM: &str = r#"awk -F '\t' '{ n[$1] += $2 } END { for (k in n) print k "\t" n[k] | "sort" }'"#;

fn same_as_local(client: &Client, generic: &[&str], options: &[&str]) -> Outcome {
    client.same_as_local(&[&["streaming"], generic, &["-input", "@/in", "-output", "@/out"], options].concat())
}

#[test]
fn main_cases_in_one_container() {
    let cases: [(&[&str], &[&str]); 5] = [
        (&[], &["-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "3"]),
        (&["-Dmapreduce.job.maps=1"], &["-mapper", "cut -f 2", "-reducer", "NONE"]),
        (&[], &["-mapper", "sed s/^/LongValueSum:/;s/,.*//", "-reducer", "aggregate"]),
        (
            &["-Dmapreduce.input.lineinputformat.linespermap=200"],
            &["-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat", "-mapper", "cat"],
        ),
        (&["-Dstream.map.output.field.separator=\u{1}"], &["-mapper", "tr , \u{1}", "-reducer", "cat"]),
    ];
    for (generic, options) in cases {
        same_as_local(&Client::new(), &[&[SINGLE], generic].concat(), options);
    }
}

/// Secondary sort, a combiner, counters, variables, and side files of every kind, with names that YARN cannot link.
fn everything_at_once(layout: &str) {
    let client = Client::new();
    let scratch = &client.scratch;
    scratch.write(
        "map.sh",
        "#!/bin/sh\nset -e\n\
        echo \"$(cat 'odd $name' job.xml tree/sub/leaf pack/inside | tr -d '\\n')$GREETING\t1\"\n\
        for f in job.xml tree/sub/leaf pack/inside; do chmod u+w $f; echo harm >> $f; done\n\
        echo reporter:counter:mine,tasks,1 >&2\nsed 's/,.*//'\n",
    );
    scratch.write("sum.sh", format!("#!/bin/sh\n{SUM}\n"));
    for name in ["odd $name", "job.xml", "tree/sub/leaf", "inside"] {
        scratch.write(name, format!("<{name}>"));
    }
    Outcome::of(Command::new("tar").current_dir(scratch.path()).args(["czf", "pack.tgz", "inside"])).success();

    let generic = [
        layout,
        "-files",
        "map.sh,odd $name,job.xml,tree",
        "-archives",
        "pack.tgz#pack",
        "-Dmapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
        "-Dmapreduce.partition.keycomparator.options=-k1,1r",
        "-Dmapreduce.partition.keypartitioner.options=-k1.2,1.2",
        "-Dmapreduce.job.maps=1",
    ];
    let programs = ["-file", "sum.sh", "-mapper", "map.sh", "-combiner", "sum.sh", "-reducer", "cat"];
    let partitioner = ["-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"];
    let rest = ["-numReduceTasks", "2", "-cmdenv", "GREETING=hi"];
    let outcome = same_as_local(&client, &generic, &[&programs[..], &partitioner, &rest].concat());
    assert_eq!(outcome.counter("tasks"), 2);
    assert!(scratch.output("out").contains("<odd $name><job.xml><tree/sub/leaf><inside>hi\t1"));
    assert!(!scratch.output("out").contains("harm"), "a task saw what another did to a side file");
}

#[test]
fn everything_at_once_in_one_container() {
    everything_at_once(SINGLE);
}

#[test]
fn everything_at_once_in_many_containers() {
    everything_at_once(MANY);
}

#[test]
#[ignore = "starts JVMs for a path that the tests of secure clusters take too"]
fn map_only_in_many_containers() {
    same_as_local(&Client::new(), &[MANY, "-Dmapreduce.job.maps=1"], &["-mapper", "cut -f 2", "-reducer", "NONE"]);
}
