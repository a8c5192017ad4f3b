//! The report of a command line that cannot be read.

use std::ffi::OsString;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::reporter::LOGGER;
use super::{REPORT, RunReporter, Style};

/// Has `read` make a job from the settings that `load_site` gives and from the command line `args`. If either fails, the
/// failure goes to the report that they name, so that an earlier run's does not stay.
pub fn read_command_line<T>(
    load_site: impl FnOnce() -> Result<Configuration>,
    args: &[OsString],
    style: Style,
    read: impl FnOnce(Configuration, Vec<OsString>) -> Result<T>,
) -> Result<T> {
    let _hidden = style.hide_info();
    let site = load_site().inspect_err(|error| report(Configuration::empty(), args, error))?;
    read(site.clone(), args.to_vec()).inspect_err(|error| report(site, args, error))
}

/// For a program that cannot keep a report, such as a Java job: fails if `conf` or a `-D` in `args` asks for one. The
/// refusal itself is reported.
pub fn refuse_report(conf: &Configuration, args: &[OsString], program: &str) -> Result {
    let mut conf = conf.clone();
    // Setting the others could log warnings that the program is about to log itself.
    if let Some((key, value)) = properties(args).into_iter().rfind(|(key, _)| key == REPORT) {
        conf.set(key, value);
    }
    if conf.raw(REPORT).is_none_or(str::is_empty) {
        return Ok(());
    }
    let refusal = Error::usage(format!("{REPORT} does not apply to {program}")).with_hint("go by the exit status");
    RunReporter::begin(&conf)?.conclude(Err(refusal))
}

/// Goes by the settings that can be made out in `args`, whatever is wrong with the words around them.
fn report(mut conf: Configuration, args: &[OsString], error: &Error) {
    for pair in args.windows(2) {
        if pair[0] == "-conf" || pair[0] == "--conf" {
            // The failure to read this file may be the very one to report.
            let _ = conf.add_file(&pair[1]);
        }
    }
    for (key, value) in properties(args) {
        conf.set(key, value);
    }
    match RunReporter::begin(&conf) {
        Ok(reporter) => drop(reporter.conclude::<()>(Err(error.clone()))),
        Err(unwritable) => log::warn!(target: LOGGER, "{unwritable}"),
    }
}

/// The key and the value of each `-D KEY=VALUE` in `args`, wherever it stands.
fn properties(args: &[OsString]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let words: Vec<_> = args.iter().map(|word| word.to_string_lossy()).collect();
    for (index, word) in words.iter().enumerate() {
        let setting = match word.as_ref() {
            "-D" | "--D" | "-jobconf" => words.get(index + 1).map(AsRef::as_ref),
            other => other.strip_prefix("-D"),
        };
        if let Some((key, value)) = setting.and_then(|setting| setting.split_once('=')) {
            found.push((key.to_owned(), value.to_owned()));
        }
    }
    found
}
