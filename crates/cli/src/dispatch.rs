//! Reads the global options and hands the rest of the line to a command.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use howdah_core::{Error, Result};

use crate::commands::{self, Command};
use crate::{Global, jar, job, shims, version};

/// The commands that submit jobs, and so can do a dry run.
const SUBMITTING: [&str; 3] = ["streaming", "jar", "example"];

/// The commands of the stock `hadoop` script that howdah leaves to it.
const STOCK: &str = "balancer checknative conftest credential daemonlog datanode dfsadmin distch dtutil \
                     envvars fetchdt fsck gridmix jnipath kdiag kerbname key kms namenode oiv pipes queue registrydns \
                     rumenfolder rumentrace s3guard secondarynamenode trace";

/// Runs a whole command line. The program's name says whether it came through a shim.
pub fn run(mut words: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let program = words.next().unwrap_or_default();
    let shim = shims::PROGRAMS.into_iter().find(|name| Path::new(&program).ends_with(name));
    let (mut global, words) = Global::parse(words)?;
    global.plain = shim.is_some();
    let Some((name, args)) = words.split_first() else {
        eprint!("{}", commands::tree().render_help());
        return Ok(ExitCode::from(2));
    };
    let name = name.to_string_lossy().into_owned();
    if name == "-V" || name == "--version" {
        writeln!(io::stdout(), "howdah {}", version::OWN)?;
        return Ok(ExitCode::SUCCESS);
    }

    let command = command_for(shim, &name);
    let is_class = command.is_none() && matches!(shim, None | Some("hadoop")) && names_a_class(&name);
    if global.dry_run.is_some() && !is_class && !SUBMITTING.contains(&name.as_str()) {
        let error = Error::usage(format!("--dry-run is for jobs, and does not apply to {name}"));
        return Err(if name == "distcp" { error.with_hint("write `howdah distcp --dry-run …`") } else { error });
    }
    if let Some(command) = command {
        command.run(&global, args.to_vec())
    } else if is_class {
        jar::run_class(&global, &name, args)
    } else if shim == Some("yarn") && (name == "application" || name == "app") {
        job::application(&global, args.to_vec())
    } else if shim.is_some() || is_stock(&name) {
        shims::pass_on(&global, shim.unwrap_or("hadoop"), &name, words)
    } else {
        Err(commands::unknown(&name))
    }
}

/// The command of howdah's that answers to `name`. A shim has only those that its namesake in Hadoop has.
fn command_for(shim: Option<&str>, name: &str) -> Option<&'static Command> {
    match (shim, name) {
        (_, "-h" | "--help" | "-help" | "help") => commands::named("help"),
        (None | Some("hadoop" | "hdfs"), "dfs") => commands::named("fs"),
        (None, _)
        | (_, "version" | "classpath")
        | (Some("hadoop"), "fs" | "jar" | "job" | "distcp" | "archive")
        | (Some("mapred"), "streaming" | "job" | "distcp" | "archive")
        | (Some("yarn"), "jar") => commands::named(name),
        _ => None,
    }
}

fn is_stock(name: &str) -> bool {
    STOCK.split(' ').any(|command| command == name)
}

/// A word in lower case is far more often a mistyped command than a class, unless the user has set a class path.
fn names_a_class(name: &str) -> bool {
    let looks_like_one = name.contains(|character: char| character == '.' || character.is_uppercase());
    !name.starts_with('-') && !is_stock(name) && (looks_like_one || std::env::var_os("HADOOP_CLASSPATH").is_some())
}
