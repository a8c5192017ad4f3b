//! Site files and generic options, as a job sees them.

use howdah_testkit::Outcome;

use crate::{assert_fails, command_line, with_input};

#[test]
fn what_hadoop_passes_over_in_silence_is_said() {
    let scratch = with_input("");
    let file = |body: &str| format!("<configuration>{body}</configuration>");
    let core = "<property name='fixed' value='site' final='true'/><property name='kept' value='core' final='TRUE'/>";
    scratch.write("conf/core-site.xml", file(core));
    scratch.write("conf/mapred-site.xml", file("<property><name>kept</name><value></value></property>"));
    let options = "-D fixed=mine -D 'mapred.job.name=${pool}/${nope}' -D stream.non.zero.exit.is.failure=yes \
                   -mapper 'printenv fixed kept mapred_job_name' -reducer NONE";
    let mut job = scratch.howdah(command_line(options));
    let log = Outcome::of(job.env("HADOOP_CONF_DIR", "conf").env("HADOOP_OPTS", "-Xmx1g -Dpool=p")).success().stderr;
    assert_eq!(scratch.output("out"), "site\t\ncore\t\np/${nope}\t\n");
    for words in [
        "an attempt to override final parameter: fixed;  Ignoring.",
        "kept is not final",
        "kept has an empty value",
        "${nope} is not set",
        "mapred.job.name is deprecated. Instead, use mapreduce.job.name",
        "Invalid value for boolean: yes",
        "conf (HADOOP_CONF_DIR)",
    ] {
        assert_eq!(log.matches(words).count(), 1, "{words:?} in {log}");
    }
}

#[test]
fn a_broken_configuration_runs_nothing() {
    let scratch = with_input("");
    scratch.write("bad.xml", "<configuration>\n<property>");
    assert_fails(&scratch, "-conf bad.xml -mapper cat", "bad.xml: malformed XML");
    assert_fails(&scratch, "-conf nope.xml -mapper cat", "nope.xml: No such file");
    Outcome::of(scratch.howdah(command_line("-mapper cat")).env("HADOOP_CONF_DIR", "nope"))
        .failure(1, "does not exist");
}
