//! `howdah shims`: links that let howdah answer to Hadoop's names.

mod stock;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches, Parser};
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_jvm::DEFAULT_HADOOP_VERSION;

pub use self::stock::pass_on;
use crate::Global;

/// The names that howdah answers to.
pub const PROGRAMS: [&str; 4] = ["hadoop", "hdfs", "mapred", "yarn"];

/// Make hadoop, hdfs, mapred and yarn commands that run howdah, for existing scripts
///
/// They answer as `hadoop fs|distcp|archive|jar|job|version|classpath|CLASSNAME`, `hdfs dfs`,
/// `mapred streaming|job|distcp|archive` and `yarn application|jar`. Any other command goes to a stock installation in
/// HADOOP_HOME or on the PATH.
#[derive(Parser)]
pub struct Arguments {
    /// Where bin/ and the name of the Streaming jar go
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

/// Runs the command.
pub fn run(_global: &Global, matches: &ArgMatches) -> Result<ExitCode> {
    let directory = std::path::absolute(Arguments::from_arg_matches(matches)?.directory)?;
    let bin = directory.join("bin");
    let tools = directory.join("share/hadoop/tools/lib");
    let links = PROGRAMS.map(|program| bin.join(program));
    if let Some(taken) = links.iter().find(|link| link.exists() && !is_shim(link)) {
        return Err(Error::new(ErrorKind::AlreadyExists, format!("{} exists, and is not a shim", taken.display()))
            .with_hint("give the shims a directory of their own"));
    }
    for dir in [&bin, &tools] {
        fs::create_dir_all(dir).context(|| dir.display())?;
    }
    let executable = std::env::current_exe()?;
    for link in &links {
        if link.is_symlink() {
            fs::remove_file(link).context(|| link.display())?;
        }
        std::os::unix::fs::symlink(&executable, link).context(|| link.display())?;
    }
    // mrjob will not start without finding a file of such a name above bin/. Nothing reads it.
    let jar = tools.join(format!("hadoop-streaming-{DEFAULT_HADOOP_VERSION}.jar"));
    fs::File::options().append(true).create(true).open(&jar).context(|| jar.display())?;

    let quoted = shlex::try_quote(&bin.to_string_lossy())?.into_owned();
    let jar = jar.display();
    writeln!(
        io::stdout(),
        "Made {}. To use them:\n  export PATH={quoted}:\"$PATH\"\nThe Streaming jar is {jar}",
        PROGRAMS.join(", ")
    )?;
    Ok(ExitCode::SUCCESS)
}

/// Whether `path` leads to this or another copy of howdah.
fn is_shim(path: &Path) -> bool {
    let is_howdah = |real: PathBuf| real.ends_with("howdah") || std::env::current_exe().is_ok_and(|own| own == real);
    path.canonicalize().is_ok_and(is_howdah)
}
