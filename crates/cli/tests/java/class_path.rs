//! The fetched jars against those of Apache's release.
//!
//! The release is not in Maven's repository. Its build resolves each module as a project of its own and puts the
//! libraries side by side, so these tests do that with the modules' published POMs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use howdah_testkit::{Outcome, Scratch, cached, hadoop};

use crate::support::jar;

/// The modules with libraries on the class path of every release, in the order of `hadoop classpath`.
const MODULES: [&str; 9] = [
    "hadoop-common",
    "hadoop-hdfs",
    "hadoop-hdfs-client",
    "hadoop-mapreduce-client-app",
    "hadoop-mapreduce-client-hs",
    "hadoop-mapreduce-client-jobclient",
    "hadoop-yarn-client",
    "hadoop-yarn-server-nodemanager",
    "hadoop-yarn-server-resourcemanager",
];

/// Libraries that no module above names. The release has the first four from modules that are not always published.
const BEYOND_MODULES: [&str; 5] = ["json-simple", "jul-to-slf4j", "snakeyaml", "swagger-annotations", "lz4-java"];

/// Hadoop's parent POM names two repositories of its own. With this in a POM, Maven asks only the usual one.
const NO_OTHER_REPOSITORIES: &str = "<repositories>\
    <repository><id>repository.jboss.org</id><url>file:///none</url>\
    <releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>\
    <repository><id>${distMgmtSnapshotsId}</id><url>file:///none</url>\
    <releases><enabled>false</enabled></releases><snapshots><enabled>false</enabled></snapshots></repository>\
    </repositories>";

const PARSE: &str = r#"
public class Parse {
  public static void main(String[] args) throws Exception {
    System.out.println(new com.fasterxml.jackson.databind.ObjectMapper().readTree("{\"a\":1}").get("a"));
    System.out.println(new org.apache.avro.Schema.Parser().parse("{\"type\":\"array\",\"items\":\"int\"}").getType());
    Object list = new org.yaml.snakeyaml.Yaml().load("- b");
    System.out.println(list);
  }
}"#;

/// Runs a goal of the dependency plug-in on a project that has the elements `body`.
fn maven(directory: &Path, body: &str, goal: &str, options: &[&str]) {
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>release</artifactId>\
         <version>1</version><packaging>pom</packaging>{body}</project>"
    );
    fs::write(directory.join("pom.xml"), pom).unwrap();
    let mut maven = Command::new("mvn");
    maven.args(["--batch-mode", "--quiet", &format!("org.apache.maven.plugins:maven-dependency-plugin:3.6.1:{goal}")]);
    Outcome::of(maven.args(options).current_dir(directory)).success();
}

/// Leaves what each module needs at run time in `MODULE/libraries.txt`.
fn resolve_as_projects(directory: &Path, version: &str, modules: &[&str]) {
    let mut poms = String::new();
    for module in modules {
        poms += &format!(
            "<dependency><groupId>org.apache.hadoop</groupId><artifactId>{module}</artifactId>\
             <version>{version}</version><type>pom</type><exclusions><exclusion><groupId>*</groupId>\
             <artifactId>*</artifactId></exclusion></exclusions></dependency>"
        );
    }
    maven(directory, &format!("<dependencies>{poms}</dependencies>"), "copy-dependencies", &["-DoutputDirectory=."]);

    let mut projects = String::new();
    for module in modules {
        let pom = fs::read_to_string(directory.join(format!("{module}-{version}.pom"))).unwrap();
        let pom = pom.replace("</project>", &format!("{NO_OTHER_REPOSITORIES}</project>"));
        fs::create_dir(directory.join(module)).unwrap();
        fs::write(directory.join(module).join("pom.xml"), pom).unwrap();
        projects += &format!("<module>{module}</module>");
    }
    let options = ["-DincludeScope=runtime", "-DoutputFile=libraries.txt"];
    maven(directory, &format!("<modules>{projects}</modules>"), "collect", &options);
}

/// The file names of the modules' libraries. Of two versions of one library, the first module's counts.
fn released_libraries(version: &str, modules: &[&str]) -> BTreeSet<String> {
    let directory = cached("release", (version, modules), |directory| resolve_as_projects(directory, version, modules));
    let mut files = BTreeMap::new();
    for module in modules {
        let list = fs::read_to_string(directory.join(module).join("libraries.txt")).unwrap();
        for word in list.split_whitespace() {
            let (artifact, classifier, version) = match word.split(':').collect::<Vec<_>>()[..] {
                [_group, artifact, "jar", version, _scope] => (artifact, String::new(), version),
                [_group, artifact, "jar", classifier, version, _scope] => (artifact, format!("-{classifier}"), version),
                _ => continue,
            };
            let file = format!("{artifact}-{version}{classifier}.jar");
            files.entry((artifact.to_owned(), classifier)).or_insert(file);
        }
    }
    files.into_values().filter(|file| !file.starts_with("hadoop-")).collect()
}

fn fetched_libraries(version: &str, set: &str) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for jar in hadoop::jars(version, set) {
        files.insert(jar.file_name().unwrap().to_str().unwrap().to_owned());
    }
    files.retain(|file| !file.starts_with("hadoop-"));
    files
}

/// Asserts that a set has all of `released`, and beyond that only [`BEYOND_MODULES`] and `others`.
#[track_caller]
fn assert_libraries(version: &str, set: &str, released: &BTreeSet<String>, others: &[&str]) {
    let fetched = fetched_libraries(version, set);
    let missing: Vec<_> = released.difference(&fetched).collect();
    let added: Vec<_> = fetched.difference(released).collect();
    assert!(missing.is_empty(), "the {set} set of {version} lacks {missing:?}, and adds {added:?}");
    let added: Vec<_> = added.iter().map(|file| file.rsplit_once('-').unwrap().0).collect();
    let mut expected = [&BEYOND_MODULES, others].concat();
    expected.sort_unstable();
    assert_eq!(added, expected, "the {set} set of {version}");
}

fn assert_jobs_run(version: &str) {
    let classes = cached("parse", PARSE, |directory| {
        fs::write(directory.join("Parse.java"), PARSE).unwrap();
        hadoop::compile(&[directory.join("Parse.java")], &[], &directory.join("classes"));
    });
    let scratch = Scratch::new();
    let run =
        |file: &Path, line| Outcome::of(jar(&scratch, file, line).env("HOWDAH_HADOOP_VERSION", version)).success();
    assert_eq!(run(&classes.join("classes"), "Parse").text(), "1\nARRAY\n[b]\n");

    scratch.write("in.txt", "a b a\n");
    let log = run(&hadoop::examples_jar(), "wordcount in.txt out").stderr;
    assert_eq!(scratch.output("out"), "a\t2\nb\t1\n");
    assert!(!log.contains("SLF4J"), "SLF4J has no binding, or several: {log}");
}

#[test]
#[ignore = "has Maven resolve a whole release of Hadoop"]
fn hadoop_3_5_has_the_libraries_of_its_release() {
    let released = released_libraries("3.5.0", &[&MODULES[..], &["hadoop-yarn-server-timelineservice"]].concat());
    assert!(released.contains("commons-lang-2.6.jar"), "{released:?}");
    assert_libraries("3.5.0", "client", &released, &[]);
    assert_libraries("3.5.0", "daemons", &released, &[]);
    assert_jobs_run("3.5.0");
}

#[test]
#[ignore = "fetches and resolves three more versions of Hadoop"]
fn older_hadoops_have_the_libraries_of_their_releases() {
    // 3.2's release has JUnit in `mapreduce/lib`, from the project around the modules.
    for (version, others) in [("3.2.4", &["hamcrest-core", "junit"][..]), ("3.3.6", &[]), ("3.4.3", &[])] {
        let released = released_libraries(version, &MODULES);
        assert_libraries(version, "client", &released, others);
        assert_libraries(version, "daemons", &released, &[others, &["commons-csv"]].concat());
        assert_jobs_run(version);
    }
}
