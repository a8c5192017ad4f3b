//! `howdah example`: jobs that are written on the public library alone.

mod grep;
mod pi;
mod sort;
mod sum;
mod wordcount;

use std::ffi::OsString;
use std::process::ExitCode;

use howdah::prelude::*;
use howdah_runtime::launch;

use crate::Global;

/// The key by which a task finds its job's definition.
const PROGRAM: &str = "howdah.program";

/// A job that comes with howdah.
pub struct Example {
    /// What it is called.
    pub name: &'static str,
    /// Its operands.
    pub usage: &'static str,
    /// What it does.
    pub about: &'static str,
    define: fn(&mut Job) -> Result<Plan>,
}

/// Every example.
pub const EXAMPLES: [Example; 5] = [
    Example { name: "wordcount", usage: "IN… OUT", about: "Counts each word", define: wordcount::define },
    Example {
        name: "sort",
        usage: "IN… OUT",
        about: "Sorts lines by the text before the first tab",
        define: sort::define,
    },
    Example {
        name: "sum",
        usage: sum::USAGE,
        about: "Sums VALUE by KEY: a table's columns by name, or fields of lines counted from 1",
        define: sum::define,
    },
    Example {
        name: "grep",
        usage: grep::USAGE,
        about: "Counts the matches of REGEX, commonest first",
        define: grep::define,
    },
    Example {
        name: "pi",
        usage: pi::USAGE,
        about: "Estimates π from SAMPLES points in each of MAPS tasks",
        define: pi::define,
    },
];

/// The command's help.
pub fn describe() -> clap::Command {
    let example = |example: &Example| {
        let usage = format!("howdah example {} [generic options] {}", example.name, example.usage);
        clap::Command::new(example.name)
            .about(example.about)
            .override_usage(usage)
            .after_help(crate::help::GENERIC_OPTIONS)
    };
    clap::Command::new("example")
        .about("Run a built-in job: wordcount, sort, sum, grep or pi")
        .bin_name("howdah example")
        .arg_required_else_help(true)
        .subcommand_required(true)
        .subcommands(EXAMPLES.iter().map(example))
}

fn find(name: &str) -> Option<&'static Example> {
    EXAMPLES.iter().find(|example| example.name == name)
}

/// Runs the command.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    let wants_help = matches!(&args[..], [_, only] if only == "--help" || only == "-h");
    let Some(example) = args.first().and_then(|name| find(name.to_str()?)).filter(|_| !wants_help) else {
        describe().no_binary_name(true).get_matches_from(args);
        return Ok(ExitCode::from(2));
    };
    let style = global.style();
    let mut job = launch::read_command_line(|| global.configuration(), &args[1..], style, Job::from_args)?;
    job.conf_mut().set(PROGRAM, example.name);
    job.conf_mut().set_default("mapreduce.job.name", example.name);
    let succeeded = if example.name == "pi" { pi::run(job, style) } else { job.run(example.define, style) }?;
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Defines the example that a submitted job names.
pub fn define(job: &mut Job) -> Result<Plan> {
    match job.conf().raw(PROGRAM).and_then(find) {
        Some(example) => (example.define)(job),
        None => Err(Error::msg("this job's code is not in the howdah command")),
    }
}
