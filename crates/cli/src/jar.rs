//! `howdah jar` and `howdah CLASSNAME`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Arg, ValueHint};
use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_runtime::launch;

use crate::{Global, help, streaming};

/// The command's help and completions.
pub fn describe() -> clap::Command {
    clap::Command::new("jar")
        .about("Run a Java job from a jar or a directory of classes")
        .arg(Arg::new("JAR").required(true).value_hint(ValueHint::AnyPath).help("A Streaming jar runs natively"))
        .arg(Arg::new("MAIN").help("The main class, unless the manifest names one"))
        .arg(help::hadoop_words("ARGS").help("The program's arguments. A Tool takes generic options first"))
        .after_help(help::GENERIC_OPTIONS)
}

/// Runs the command. A Streaming jar runs natively, whether it is there or not.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    match args.split_first() {
        Some((word, [])) if word == "--help" || word == "-h" => {
            describe().bin_name("howdah jar").print_help()?;
            Ok(ExitCode::SUCCESS)
        }
        Some((jar, rest)) if howdah_jvm::is_streaming_jar(jar.as_ref()) => {
            let mut global = global.clone();
            global.plain = true;
            streaming::run(&global, rest.to_vec())
        }
        _ => howdah_jvm::run_jar(&java_configuration(global, &args)?, &args),
    }
}

/// Runs `CLASSNAME ARGS`.
pub fn run_class(global: &Global, class: &str, args: &[OsString]) -> Result<ExitCode> {
    howdah_jvm::run_class(&java_configuration(global, args)?, class, args)
}

fn java_configuration(global: &Global, args: &[OsString]) -> Result<Configuration> {
    let conf = global.configuration()?;
    launch::refuse_report(&conf, args, "Java jobs")?;
    Ok(conf)
}
