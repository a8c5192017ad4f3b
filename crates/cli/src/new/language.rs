//! What differs between the kinds of project.

use std::path::Path;

use clap::ValueEnum;
use howdah_core::{Error, Result};

/// The class that starts the Java template's job.
pub const TEMPLATE_MAIN: &str = "example.WordCount";

/// The text of a file under `templates/`.
macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name))
    };
}
pub(super) use template;

/// The language of a job.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    /// A Cargo package on the howdah library
    Rust,
    /// A Maven project on Hadoop's API
    Java,
    /// A script on the howdah package
    Python,
    /// A mapper and a reducer in Python, under Streaming
    Streaming,
}

impl Language {
    /// That of the project in `dir`, if its files leave no doubt.
    pub fn of(dir: &Path) -> Result<Self> {
        let signs = [("Cargo.toml", Self::Rust), ("pom.xml", Self::Java), ("mapper.py", Self::Streaming)];
        match signs.iter().filter(|(name, _)| dir.join(name).exists()).collect::<Vec<_>>()[..] {
            [(_, language)] => Ok(*language),
            _ => Err(Error::usage("cannot tell the project's language from a Cargo.toml, a pom.xml or a mapper.py")
                .with_hint("name it with --lang rust|java|python|streaming")),
        }
    }

    /// The project's own files, the job's source first.
    pub fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Rust => {
                &[("src/main.rs", template!("rust/main.rs")), ("Cargo.toml", template!("rust/Cargo.toml.in"))]
            }
            Self::Java => &[
                ("src/main/java/example/WordCount.java", template!("java/WordCount.java")),
                ("src/test/java/example/WordCountTest.java", template!("java/WordCountTest.java")),
                ("pom.xml", template!("java/pom.xml.in")),
            ],
            Self::Python => &[("job.py", template!("python/job.py")), ("test_job.py", template!("python/test_job.py"))],
            Self::Streaming => &[
                ("mapper.py", template!("streaming/mapper.py")),
                ("reducer.py", template!("streaming/reducer.py")),
                ("test_job.py", template!("streaming/test_job.py")),
            ],
        }
    }

    /// The command that runs its unit tests.
    pub fn test(self) -> &'static str {
        match self {
            Self::Rust => "cargo test",
            Self::Java => "mvn test",
            Self::Python => "python3 -m pytest",
            Self::Streaming => "python3 -m unittest",
        }
    }

    /// The body of `job()` in `run.sh`.
    pub fn job(self) -> &'static str {
        match self {
            Self::Rust => r#"cargo run --release -- "$@" "$input" "$output""#,
            Self::Java => {
                concat!("mvn --quiet compile\n", r#"  howdah jar target/classes {{main}} "$@" "$input" "$output""#)
            }
            Self::Python => concat!(
                "# An IDE may not have your virtual environment. If so, set PYTHON to its interpreter.\n",
                r#"  "${PYTHON:-python3}" job.py "$@" "$input" "$output""#
            ),
            Self::Streaming => concat!(
                r#"howdah streaming "$@" -files mapper.py,reducer.py -input "$input" -output "$output" \"#,
                "\n    -mapper 'python3 mapper.py' -reducer 'python3 reducer.py'"
            ),
        }
    }
}
