//! `howdah classpath`: Hadoop's jars, for compilers and for other Java programs.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches, Parser, ValueEnum};
use howdah_core::Result;
use howdah_jvm::{DEFAULT_HADOOP_VERSION, Environment, Installation, Jars, expand_classpath};

use crate::Global;

/// Print the class path of Hadoop's jars, which are fetched the first time
#[derive(Parser)]
pub struct Arguments {
    /// Name every jar, with no wildcards
    #[arg(long)]
    glob: bool,
    /// Print only the jars of this version from the cache, whatever is installed
    #[arg(long, value_name = "VERSION")]
    hadoop: Option<String>,
    /// Print only this set of jars from the cache
    #[arg(long, value_name = "SET")]
    jars: Option<Set>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Set {
    /// What a driver needs
    Client,
    /// What HDFS and YARN need
    Daemons,
    /// The Streaming jar and Apache's examples
    Tools,
    /// What the client lacks for S3
    S3,
    /// What the client lacks for Azure
    Azure,
    /// What the client lacks for Google Cloud Storage
    Gcs,
    /// Hadoop's own DistCp
    Distcp,
}

/// Runs the command.
pub fn run(global: &Global, matches: &ArgMatches) -> Result<ExitCode> {
    let Arguments { glob, hadoop, jars } = Arguments::from_arg_matches(matches)?;
    let entries = if hadoop.is_none() && jars.is_none() {
        Environment::load(&global.configuration()?)?.classpath()
    } else {
        let jars = match jars {
            None | Some(Set::Client) => Jars::Client,
            Some(Set::Daemons) => Jars::Daemons,
            Some(Set::Tools) => Jars::Tools,
            Some(Set::S3) => Jars::S3,
            Some(Set::Azure) => Jars::Azure,
            Some(Set::Gcs) => Jars::Gcs,
            Some(Set::Distcp) => Jars::DistCp,
        };
        Installation::cached(hadoop.as_deref().unwrap_or(DEFAULT_HADOOP_VERSION), jars)?.classpath().to_vec()
    };
    let line = std::env::join_paths(if glob { expand_classpath(&entries) } else { entries })?;
    std::io::stdout().write_all(&[line.as_bytes(), b"\n"].concat())?;
    Ok(ExitCode::SUCCESS)
}
