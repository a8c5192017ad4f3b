//! Site files for a test, written from a list of settings.
//!
//! A list has one `KEY=VALUE` on a line, with `final ` before a final one and `#` before a comment. A later line
//! replaces an earlier one of the same key. These words stand for the test's own places:
//!
//! | Word | Stands for |
//! | --- | --- |
//! | `@DISK@` | A local directory |
//! | `@NO_DISK@` | A local directory that cannot be made, as a worker's disk cannot on a client |
//! | `@HDFS@`, `@NAME_NODE@` | The sandbox's file system as a URI, and as `host:port` |
//! | `@HOME@` | The test's directory there |
//! | `@WEB@` | The `host:port` of the sandbox's web pages |
//! | `@CLASSPATH@` | Where its containers find Hadoop's jars |

use std::collections::BTreeMap;
use std::process::Command;

use howdah_core::conf::Configuration;
use howdah_testkit::{Outcome, Scratch, sandbox};

/// What `in/` holds, in two files.
const TEXTS: [(&str, &str); 2] = [("in/a.txt", "b\na\nc\na\n"), ("in/b.txt", "c\na\nd\n")];
/// The sorted lines of its word count.
pub const COUNTS: [&str; 4] = ["a\t3", "b\t1", "c\t2", "d\t1"];
/// A Streaming job that counts those words, but for its input and output.
pub const STREAMING: &str = "-mapper cat -reducer 'awk -f count.awk' -file count.awk";

/// A working directory with the input in `in/`, and site files in `conf/`.
pub struct Site {
    pub scratch: Scratch,
    places: Vec<(&'static str, String)>,
    /// The sandbox's own settings, as a list.
    base: String,
}

impl Site {
    /// One that has no cluster.
    pub fn local(settings: &str) -> Self {
        let scratch = Scratch::new();
        for (name, text) in TEXTS {
            scratch.write(name, text);
        }
        scratch.write("count.awk", r#"{ n[$1]++ } END { for (word in n) print word "\t" n[word] }"#);
        let no_disk = scratch.write("no-disk", "").display().to_string();
        let places = vec![("@DISK@", scratch.path().display().to_string()), ("@NO_DISK@", no_disk)];
        let site = Self { scratch, places, base: String::new() };
        site.configure(settings);
        site
    }

    /// One whose settings come on top of the shared sandbox's, with a copy of the input in `@HOME@/in`.
    pub fn on_sandbox(settings: &str) -> Self {
        let mut site = Self::local("");
        let own = Configuration::load(Some(&sandbox::shared().conf_dir())).unwrap();
        for (key, value) in own.iter() {
            site.base += &format!("{key}={value}\n");
        }
        let value = |key| own.raw(key).unwrap().to_owned();
        site.places.extend([
            ("@HDFS@", value("fs.defaultFS")),
            ("@NAME_NODE@", value("fs.defaultFS").replace("hdfs://", "")),
            ("@HOME@", sandbox::shared().upload(&site.scratch, &["in"])),
            ("@WEB@", value("yarn.resourcemanager.webapp.address")),
            ("@CLASSPATH@", value("mapreduce.application.classpath")),
        ]);
        site.configure(settings);
        site
    }

    /// `text` with the test's places filled in.
    pub fn fill(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (word, place) in &self.places {
            text = text.replace(word, place);
        }
        text
    }

    /// Writes the site files afresh. As on real clusters, mount tables are in a file that `core-site.xml` includes.
    pub fn configure(&self, settings: &str) {
        let text = self.fill(&format!("{}{settings}", self.base));
        let mut properties = BTreeMap::new();
        for line in text.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (key, value) = line.trim_start_matches("final ").split_once('=').unwrap();
            // The sandbox has its default file system under the current name.
            properties.remove(if key == "fs.default.name" { "fs.defaultFS" } else { key });
            properties.insert(key, (value, line.starts_with("final ")));
        }
        let include = r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="mounts.xml"/>"#;
        let mut files = BTreeMap::from([("core-site.xml", include.to_owned()), ("mounts.xml", String::new())]);
        for (key, (value, is_final)) in properties {
            *files.entry(file_of(key)).or_default() +=
                &format!("<property><name>{key}</name><value>{value}</value><final>{is_final}</final></property>\n");
        }
        for (name, body) in files {
            self.scratch.write(format!("conf/{name}"), format!("<configuration>{body}</configuration>"));
        }
    }

    /// The words of a command line, with the test's places filled in.
    pub fn words(&self, line: &str) -> Vec<String> {
        shlex::split(&self.fill(line)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.scratch.howdah(self.words(line));
        command.env("HADOOP_CONF_DIR", self.scratch.join("conf")).env_remove("HDP_VERSION");
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// Runs a job whose command line names `output`, and checks that it has counted the words there.
    #[track_caller]
    pub fn assert_counts(&self, line: &str, output: &str) -> Outcome {
        let outcome = self.run(line).success();
        self.run(&format!("fs -test -e {output}/_SUCCESS")).success();
        let text = self.run(&format!("fs -cat {output}/part-*")).success().text();
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, COUNTS, "{line}");
        outcome
    }

    /// Counts the words of `input` with a Rust job, into `output`.
    #[track_caller]
    pub fn count_with_rust(&self, options: &str, input: &str, output: &str) -> Outcome {
        self.assert_counts(&format!("example wordcount {options} {input} {output}"), output)
    }

    /// The same with a Streaming job.
    #[track_caller]
    pub fn count_with_streaming(&self, options: &str, input: &str, output: &str) -> Outcome {
        self.assert_counts(&format!("streaming {options} {STREAMING} -input {input} -output {output}"), output)
    }

    /// The same with Apache's Java job.
    #[track_caller]
    pub fn count_with_java(&self, options: &str, input: &str, output: &str) -> Outcome {
        let jar = howdah_testkit::hadoop::examples_jar();
        self.assert_counts(&format!("jar {} wordcount {options} {input} {output}", jar.display()), output)
    }
}

fn file_of(key: &str) -> &'static str {
    match key.split('.').next().unwrap() {
        _ if key.starts_with("fs.viewfs.mounttable.") => "mounts.xml",
        _ if key.starts_with("yarn.app.mapreduce.") => "mapred-site.xml",
        "mapred" | "mapreduce" => "mapred-site.xml",
        "yarn" => "yarn-site.xml",
        "dfs" => "hdfs-site.xml",
        _ => "core-site.xml",
    }
}
