//! Streaming jobs that name Java classes, as mrjob's examples do.

use std::process::Command;

use howdah_testkit::{Outcome, Scratch, hadoop, python};

use crate::support::assert_same;

/// What `mr_nick_nack` writes for [`with_poem`]: a directory for each first letter.
pub const BY_LETTER: [(&str, &str); 2] = [("o/part-00000", "\"one\"\t2\n"), ("t/part-00000", "\"two\"\t1\n")];

pub fn with_poem() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("poem.txt", "One two\none\n");
    scratch.run(["shims", "shims"]).success();
    scratch
}

/// The command for one of mrjob's examples, on its Hadoop runner.
pub fn example(scratch: &Scratch, name: &str) -> Command {
    let python = python::with_packages(&["mrjob==0.7.4", "setuptools==80.9.0"]);
    let mut command = scratch.command(&python);
    command.args(["-m", &format!("mrjob.examples.{name}"), "--no-conf", "-r", "hadoop", "--python-bin"]).arg(python);
    command.arg("--hadoop-bin").arg(scratch.join("shims/bin/hadoop")).env("TMPDIR", scratch.path());
    command
}

fn local_example(scratch: &Scratch, name: &str, args: &[&str]) -> Outcome {
    let tmp = format!("file://{}", scratch.join("tmp").display());
    Outcome::of(example(scratch, name).args(["--hadoop-tmp-dir", &tmp]).args(args)).success()
}

#[test]
fn a_third_party_output_format_and_input_format() {
    let scratch = with_poem();
    let url = |name| format!("file://{}", scratch.join(name).display());
    scratch.write("manifest.txt", url("poem.txt") + "\n");
    for (name, input) in [("mr_nick_nack", "poem.txt"), ("mr_nick_nack_input_format", "manifest.txt")] {
        local_example(&scratch, name, &["-o", &url(name), input]);
        assert_eq!(scratch.parts(name), BY_LETTER.map(|(part, text)| (part.into(), text.into())).into());
    }
}

#[test]
fn a_jar_step_before_a_python_step() {
    let examples = hadoop::examples_jar();
    let args = ["--examples-jar", examples.to_str().unwrap(), "poem.txt"];
    assert_eq!(local_example(&with_poem(), "mr_jar_step_example", &args).text(), "1\t3\n");
}

#[test]
fn a_java_mapper_with_a_shipped_combiner_and_reducer() {
    let scratch = Scratch::new();
    scratch.write("bin/sum.sh", "#!/bin/sh\nawk '{ n[$1] += $2 } END { for (w in n) print w \"\\t\" n[w] }' | sort\n");
    let line = |which| {
        format!(
            "-input in -output words.{which} -file bin/sum.sh -combiner sum.sh -reducer sum.sh -numReduceTasks 2 \
             -inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat \
             -mapper org.apache.hadoop.mapred.lib.InverseMapper"
        )
    };
    scratch.write("in/a.txt", "1\tw1\n2\tw2\n");
    scratch.write("in/b.txt", "3\tw1\n");
    scratch.write("in/c.txt", "4\tw3\n5\tw3\n");
    let ours = scratch.run(["streaming"].into_iter().chain(line("howdah").split(' '))).success();
    assert!(ours.stderr.contains("Java tasks") && !scratch.join("sum.sh").exists(), "{}", ours.stderr);
    assert_same(&scratch, "words", &ours, &hadoop::streaming(&scratch, line("stock").split(' ')).success());
}
