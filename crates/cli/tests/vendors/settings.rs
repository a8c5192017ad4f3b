//! Single settings of a cluster, and what they do to commands that need no cluster.

use howdah_core::conf::Configuration;
use howdah_runtime::spec::{ProgramKind, StepSpec};
use howdah_runtime::task::TaskKind;
use howdah_store::Path;
use howdah_testkit::Outcome;

use crate::site::Site;

#[test]
fn a_default_store_that_cannot_be_used_fails_only_its_own_paths() {
    for (default, cause) in [
        ("adl://store.invalid", "No FileSystem for scheme \"adl\""),
        ("ofs://ozone1", "No FileSystem for scheme \"ofs\""),
        ("maprfs:///", "No FileSystem for scheme \"maprfs\""),
        ("viewfs://unknown", "Empty Mount table in config for viewfs://unknown/"),
    ] {
        let site = Site::local(&format!("final fs.defaultFS={default}"));
        let id = site.count_with_rust("", "file://@DISK@/in", "file://@DISK@/rust").job_id();
        site.count_with_streaming("", "file://@DISK@/in", "file://@DISK@/streaming");
        assert!(site.run(&format!("job -status {id}")).success().text().contains("SUCCEEDED"));
        assert!(site.run("job -list all").success().text().contains(&id));
        site.run("fs -ls /").failure(1, cause);
        site.run("example wordcount in out").failure(1, cause);
    }
}

#[test]
fn what_only_a_cluster_acts_on_is_refused_only_if_the_job_asks_for_it() {
    for setting in ["mapreduce.map.failures.maxpercent=5", "mapreduce.reduce.skip.maxgroups=1"] {
        let site = Site::local(setting);
        site.count_with_rust("", "in", "out");
        site.run(&format!("example wordcount -D{setting} in never")).failure(2, "is not supported");
    }
    Site::local("mapred.output.committer.class=com.example.Audit").run("example wordcount in out").failure(2, "Audit");
}

#[test]
fn disks_that_this_machine_lacks_are_passed_over() {
    let site = Site::local("final mapreduce.cluster.local.dir=@NO_DISK@/1,@DISK@/spills");
    let log = site.run("streaming -input in/a.txt -output out -mapper pwd -reducer NONE").success().stderr;
    assert!(site.scratch.output("out").starts_with(&site.fill("@DISK@/spills/")));
    assert!(log.contains(&site.fill("and not @NO_DISK@/1: Not a directory")), "{log}");
}

#[test]
fn a_sites_retries_count_everywhere_but_in_a_local_rust_job() {
    let site = Site::local("mapreduce.map.maxattempts=4\nmapreduce.reduce.maxattempts=4");
    let own = r#"<configuration><property name="mapreduce.map.maxattempts" value="2"/></configuration>"#;
    let own = site.scratch.write("job.xml", own);
    let attempts = |kind, change: &dyn Fn(&mut Configuration)| {
        let mut conf = Configuration::load(Some(&site.scratch.join("conf"))).unwrap();
        change(&mut conf);
        let limits = StepSpec::new(conf, kind, &Path::parse("/out").unwrap()).unwrap().limits;
        [limits.attempts(TaskKind::Map), limits.attempts(TaskKind::Reduce)]
    };
    assert_eq!(attempts(ProgramKind::Compiled, &|_| {}), [1, 1]);
    assert_eq!(attempts(ProgramKind::Compiled, &|conf| conf.set("mapreduce.map.maxattempts", 4)), [4, 1]);
    assert_eq!(attempts(ProgramKind::Compiled, &|conf| conf.add_file(&own).unwrap()), [2, 1]);
    assert_eq!(attempts(ProgramKind::Compiled, &|conf| conf.set("mapreduce.framework.name", "yarn")), [4, 4]);
    assert_eq!(attempts(ProgramKind::Commands, &|_| {}), [4, 4]);
}

#[test]
fn variables_come_from_hadoops_defaults_and_from_its_scripts() {
    let site =
        Site::local("fs.viewfs.mounttable.t.link./x=file://@DISK@/${hdp.version}${yarn.app.mapreduce.am.staging-dir}");
    for version in ["by-variable", "by-installation", "by-script"] {
        site.scratch.write(format!("{version}/tmp/hadoop-yarn/staging/version"), version);
    }
    let command = || site.command("fs -cat viewfs://t/x/version");
    site.scratch.write("conf/hadoop-env.sh", "version=by-script\nexport HADOOP_OPTS=-Dhdp.version=$version\n");
    assert_eq!(Outcome::of(&mut command()).success().text(), "by-script");
    assert_eq!(Outcome::of(command().env("HDP_VERSION", "by-variable")).success().text(), "by-variable");

    site.scratch.write("hdp/by-installation/hadoop/bin/hadoop", "");
    std::os::unix::fs::symlink("by-installation/hadoop", site.scratch.join("hdp/current")).unwrap();
    let home = site.scratch.join("hdp/current");
    assert_eq!(Outcome::of(command().env("HADOOP_HOME", home)).success().text(), "by-installation");
}
