//! Settings that only howdah's own engine can honour.

use crate::support::{job, run_job, with_words};
use howdah_testkit::Outcome;

#[test]
fn a_java_job_refuses_them_unless_they_are_the_sites() {
    let scratch = with_words();
    for (option, setting) in [
        ("-Dhowdah.output.mode=replace", "howdah.output.mode=replace"),
        ("-Dhowdah.java.stock-runner=true -Dhowdah.bad-records.max=5", "howdah.bad-records.max=5"),
    ] {
        run_job(&scratch, &format!("OldApi {option} in out")).failure(2, &format!("{setting} is not supported"));
    }
    let site = "<configuration><property><name>howdah.outputs</name><value>a</value></property></configuration>";
    scratch.write("conf/mapred-site.xml", site);
    run_job(&scratch, "OldApi -conf conf/mapred-site.xml in out").failure(2, "howdah.outputs=a is not supported");
    assert!(!scratch.join("out").exists());

    let mut command = job(&scratch, "OldApi -Dhowdah.output.mode=create in out");
    Outcome::of(command.env("HADOOP_CONF_DIR", scratch.join("conf"))).success();
}
