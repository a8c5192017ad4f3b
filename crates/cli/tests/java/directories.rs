//! A directory of classes runs as a jar does, together with its libraries.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use howdah_testkit::{Outcome, Scratch, cached, hadoop};

use crate::support::{fixture, jar};

pub const CSV: &str = "a,\"b,c\"\n\"b,c\",d\n";
pub const CELLS: &str = "a\t1\nb,c\t2\nd\t1\n";

const LIBRARY: &str = "fastcsv-2.2.2.jar";

/// A compiled Maven project. Beside it are `plain/`, the same classes with no project around them, and its library.
pub fn project() -> PathBuf {
    let sources = ["project/pom.xml", "project/Cells.java"].map(fixture);
    cached("project", sources.each_ref().map(|source| fs::read(source).unwrap()), |directory| {
        fs::copy(&sources[0], directory.join("pom.xml")).unwrap();
        let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";
        Outcome::of(Command::new("mvn").args(["-B", "-q", goal, "-DoutputDirectory=."]).current_dir(directory))
            .success();
        for classes in ["target/classes", "plain"] {
            hadoop::compile(&sources[1..], &[directory.join(LIBRARY)], &directory.join(classes));
        }
    })
}

/// The start of a command line that runs the classes with no project around them.
pub fn with_libjars() -> String {
    format!("Cells -libjars {}", project().join(LIBRARY).display())
}

#[test]
fn libraries_come_from_the_maven_project() {
    let scratch = Scratch::new();
    scratch.write("in.csv", CSV);
    Outcome::of(&mut jar(&scratch, project().join("target/classes"), "Cells in.csv out")).success();
    assert_eq!(scratch.output("out"), CELLS);
}

#[test]
fn libraries_come_from_libjars() {
    let scratch = Scratch::new();
    scratch.write("in.csv", CSV);
    let classes = project().join("plain");
    Outcome::of(&mut jar(&scratch, &classes, "Cells in.csv out")).failure(1, "de/siegmar/fastcsv/reader/CsvReader");
    Outcome::of(&mut jar(&scratch, &classes, &format!("{} in.csv out", with_libjars()))).success();
    assert_eq!(scratch.output("out"), CELLS);
}
