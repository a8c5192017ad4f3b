//! The report of a command line that cannot be read.

use std::ffi::OsString;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::{RunReporter, Style};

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

fn report(site: Configuration, args: &[OsString], error: &Error) {
    match RunReporter::begin(&salvage(site, args)) {
        Ok(reporter) => drop(reporter.conclude::<()>(Err(error.clone()))),
        Err(unwritable) => log::warn!(target: "howdah.Report", "{unwritable}"),
    }
}

/// Adds to `conf` the settings that can be made out in `args`, whatever is wrong with the words around them.
fn salvage(mut conf: Configuration, args: &[OsString]) -> Configuration {
    let words: Vec<_> = args.iter().map(|word| word.to_string_lossy()).collect();
    let mut settings = Vec::new();
    for (index, word) in words.iter().enumerate() {
        match (word.as_ref(), words.get(index + 1)) {
            // The failure to read this file may be the very one to report.
            ("-conf" | "--conf", Some(file)) => drop(conf.add_file(file.as_ref())),
            ("-D" | "--D" | "-jobconf", Some(setting)) => settings.push(setting.as_ref()),
            (word, _) => settings.extend(word.strip_prefix("-D")),
        }
    }
    for (key, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        conf.set(key, value);
    }
    conf
}
