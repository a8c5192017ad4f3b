//! `howdah help`, and the parts of help pages that several commands share.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::builder::PossibleValue;
use clap::{Arg, Command, ValueHint};
use howdah_core::Result;

use crate::{Global, commands, fs};

/// The options that Hadoop's tools take before their own.
pub const GENERIC_OPTIONS: &str = "\
Generic options, which come before a command's own:
  -D KEY=VALUE       set a property
  -conf FILE         read properties from an XML file
  -fs URI            use this default file system: file:/// or hdfs://HOST:PORT
  -jt HOST:PORT      use this ResourceManager, or `local`
  -files A,B         put files in each task's working directory
  -archives A,B      unpack archives there
  -libjars A,B       add jars to the class path of a Java job";

/// Describes the words that a command parses in Hadoop's way, under the name `value_name`.
pub fn hadoop_words(value_name: &'static str) -> Arg {
    Arg::new("rest").value_name(value_name).num_args(0..).allow_hyphen_values(true).value_hint(ValueHint::AnyPath)
}

/// The help and completions of `howdah fs`.
pub fn describe_fs() -> Command {
    let mut names = Vec::new();
    for (name, about) in fs::catalogue() {
        // clap takes only static names.
        let name: &'static str = format!("-{name}").leak();
        names.push(PossibleValue::new(name).help(about));
    }
    Command::new("fs")
        .about("List, copy, move, print and delete files, here, on HDFS or in a bucket")
        .arg(Arg::new("COMMAND").allow_hyphen_values(true).value_parser(names))
        .arg(hadoop_words("ARGS").help("See `howdah fs -help COMMAND`"))
        .after_help(GENERIC_OPTIONS)
}

/// The command's help and completions.
pub fn describe() -> Command {
    Command::new("help").about("Describe howdah or one of its commands").arg(Arg::new("COMMAND"))
}

/// Runs `howdah help [COMMAND]`.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    let topic = args.first().map(|word| word.to_string_lossy());
    match topic.as_deref() {
        None | Some("help" | "-h" | "--help") => {
            commands::tree().print_help()?;
            Ok(ExitCode::SUCCESS)
        }
        Some(name) => {
            let command = commands::named(name).ok_or_else(|| commands::unknown(name))?;
            command.run(global, vec!["--help".into()])
        }
    }
}
