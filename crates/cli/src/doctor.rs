//! `howdah doctor`: the configuration in force, where jobs would run, and what can be reached.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches, Parser};
use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result, os};
use howdah_jvm::{DEFAULT_HADOOP_VERSION, Environment, Installation};
use howdah_runtime::history;
use howdah_runtime::spec::{FRAMEWORK, Framework, ResourceRequest, Resources};
use howdah_store::{Files, Path};
use howdah_yarn::remote;

use crate::{help, version};

/// Show the configuration in force and where jobs would run, and test each connection
///
/// The exit code is 1 if something that jobs need does not work.
#[derive(Parser)]
#[command(override_usage = "howdah doctor [GENERIC OPTIONS] [OPTIONS] [DIR]...")]
#[command(after_help = help::GENERIC_OPTIONS)]
pub struct Arguments {
    /// Also list every setting with the file that it comes from. Secrets are masked
    #[arg(long)]
    settings: bool,
    /// Also test whether these directories can be listed, such as s3a://bucket/dir
    #[arg(value_name = "DIR")]
    directories: Vec<OsString>,
}

/// Runs the command.
pub fn run(conf: Configuration, matches: &ArgMatches) -> Result<ExitCode> {
    let arguments = Arguments::from_arg_matches(matches)?;
    let mut report = Report { is_healthy: true };
    report.line("Version", Ok(format!("howdah {}, compatible with Hadoop {DEFAULT_HADOOP_VERSION}", version::OWN)))?;
    report.line("Configuration", Ok(conf.source().into()))?;
    report.line("Jobs run", place(&conf))?;
    let root = Files::new(&conf).and_then(|files| {
        files.of(files.default_root())?;
        Ok(files.default_root().to_string())
    });
    report.line("File system", root.map(|root| root + &set_by(&conf, "fs.defaultFS")))?;
    report
        .line("Spills", ResourceRequest::from_conf(&conf).and_then(|request| writable(request.spill_directories()?)))?;
    report.line("Job records", history::home().and_then(|home| writable(vec![home])))?;
    report.line("Java", Ok(java(&conf)))?;
    report.line("Hadoop's jars", jars())?;
    for check in remote::check_connections(&conf) {
        // The line must name the address, but only once.
        let is_named = |error: &Error| error.message().contains(&check.address);
        let outcome =
            check.outcome.map_err(|error| if is_named(&error) { error } else { error.context(&check.address) });
        report.line(check.service, outcome.map(|answer| format!("{}: {answer}", check.address)))?;
    }
    if let Ok(files) = Files::new(&conf) {
        let root = files.default_root();
        // The NameNode of any other default file system has been asked already.
        if howdah_cloud::access::SCHEMES.contains(&root.scheme().unwrap_or_default()) {
            report.line("Bucket", reach(&files, root))?;
        }
        for word in &arguments.directories {
            report.line("Directory", Path::parse(word).and_then(|dir| reach(&files, &dir)))?;
        }
    }
    if arguments.settings {
        for (key, value) in conf.redacted().iter() {
            let origin = conf.origin(key).map(|file| format!("  ({file})")).unwrap_or_default();
            writeln!(io::stdout(), "  {key}={}{origin}", value.escape_debug())?;
        }
    }
    Ok(if report.is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Report {
    is_healthy: bool,
}

impl Report {
    fn line(&mut self, label: &str, finding: Result<String>) -> io::Result<()> {
        self.is_healthy &= finding.is_ok();
        let text = finding.unwrap_or_else(|error| format!("PROBLEM: {error}"));
        writeln!(io::stdout(), "{label:16} {}", text.replace('\n', &format!("\n{:17}", "")))
    }
}

fn reach(files: &Files, dir: &Path) -> Result<String> {
    let dir = files.qualify(dir)?;
    let fs = files.of(&dir)?;
    fs.existing(&dir)?;
    // A bucket's root exists without any request. One page shows that the bucket does, and that the login works.
    match fs.list_flat(&dir) {
        Some(mut listing) => drop(listing.next().transpose()?),
        None => drop(fs.list(&dir)?),
    }
    Ok(format!("{dir}: can be listed"))
}

fn set_by(conf: &Configuration, key: &str) -> String {
    match (conf.raw(key), conf.origin(key)) {
        (None, _) => format!(" ({key} is not set)"),
        (_, Some(file)) => format!(" ({key} in {file})"),
        (_, None) => format!(" ({key} on the command line)"),
    }
}

fn place(conf: &Configuration) -> Result<String> {
    let why = set_by(conf, FRAMEWORK);
    if Framework::from_conf(conf)? == Framework::Yarn {
        return Ok(format!("on YARN{why}"));
    }
    let Resources { memory, workers, .. } = Resources::reserve(&ResourceRequest::from_conf(conf)?)?;
    let knows_yarn = conf.iter().any(|(key, _)| key.starts_with("yarn.resourcemanager."));
    let advice = knows_yarn.then(|| format!("\nA ResourceManager is configured; -D {FRAMEWORK}=yarn sends jobs there"));
    Ok(format!("on this machine, with {workers} workers and {} MiB{why}{}", memory >> 20, advice.unwrap_or_default()))
}

fn writable(directories: Vec<std::path::PathBuf>) -> Result<String> {
    for directory in &directories {
        os::create_private_dir(directory)
            .and_then(|()| tempfile::tempfile_in(directory)?.write_all(b"x"))
            .context(|| directory.display())?;
    }
    Ok(directories.iter().map(|directory| directory.display().to_string()).collect::<Vec<_>>().join(", "))
}

/// A machine without Java is healthy: most jobs need none.
fn java(conf: &Configuration) -> String {
    match Environment::jdk(conf) {
        Ok(jdk) => format!("version {} in {}", jdk.version(), jdk.home().display()),
        Err(error) => format!("{}\nOnly Java jobs and the sandbox need it", error.message()),
    }
}

fn jars() -> Result<String> {
    if let Some(version) = Installation::requested_version() {
        return Ok(format!("version {version} (HOWDAH_HADOOP_VERSION), which Maven fetches when it is first needed"));
    }
    Ok(match Installation::installed_home()? {
        Some(home) => format!("installed in {}", home.display()),
        None => "not installed; Maven fetches them when a Java job or the sandbox first needs them".into(),
    })
}
