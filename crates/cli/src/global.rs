//! The options that come before the command.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ContextKind;
use clap::{Args, Parser};
use howdah_core::conf::{Configuration, protect};
use howdah_core::{Context, Error, Result, logging};
use howdah_runtime::launch::Style;
use howdah_runtime::spec::DRY_RUN;

// What every command is told. A doc comment here would replace the description in `howdah --help`.
#[derive(Args, Clone, Debug)]
pub struct Global {
    /// Read Hadoop's configuration from DIR, not from where Hadoop's own scripts would
    #[arg(long, value_name = "DIR", allow_hyphen_values = true, value_hint = clap::ValueHint::DirPath)]
    pub config: Option<PathBuf>,
    /// Check a job, say where it would run, and write its staging files to DIR
    #[arg(long, value_name = "DIR", allow_hyphen_values = true, value_hint = clap::ValueHint::DirPath)]
    pub dry_run: Option<PathBuf>,
    /// Log at ERROR, WARN, INFO or DEBUG
    #[arg(long, value_name = "LEVEL")]
    loglevel: Option<String>,
    /// Whether howdah was called through a shim, and so prints only Hadoop's plain lines.
    #[arg(skip)]
    pub plain: bool,
}

/// A command line, cut after the global options.
///
/// The command's words stay as they were typed, since they may be for one of Hadoop's parsers, or for a stock `hadoop`.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct CommandLine {
    #[command(flatten)]
    global: Global,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

impl Global {
    /// Reads the options at the start of `words` and sets the log level. Returns the options and the words after them.
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<(Self, Vec<OsString>)> {
        let CommandLine { global, command } = CommandLine::try_parse_from(words).map_err(missing_value)?;
        if let Some(name) = &global.loglevel {
            logging::choose_level(log_level(name)?);
        }
        Ok((global, command))
    }

    /// Loads the site files. The directory of a dry run goes into `howdah.dry-run.dir`.
    pub fn configuration(&self) -> Result<Configuration> {
        let mut conf = Configuration::load(self.config.as_deref())?;
        if let Some(dir) = &self.dry_run {
            let dir = std::path::absolute(dir).context(|| "--dry-run")?;
            conf.set(DRY_RUN, protect(dir.display()));
        }
        Ok(conf)
    }

    /// How a job that is waited for shows its progress.
    pub fn style(&self) -> Style {
        if self.plain { Style::Plain } else { Style::Auto }
    }
}

/// Any word can start a command, so the only mistake that clap can find is in the value of an option.
fn missing_value(error: clap::Error) -> Error {
    let Some(usage) = error.get(ContextKind::InvalidArg) else { return Error::usage(error.kind()) };
    let usage = usage.to_string();
    let option = usage.split(' ').next().unwrap_or_default();
    Error::usage(format!("{option} needs a value"))
}

fn log_level(name: &str) -> Result<log::LevelFilter> {
    let name = if name.eq_ignore_ascii_case("fatal") { "error" } else { name };
    name.parse().map_err(|_| Error::usage(format!("--loglevel {name}: expected ERROR, WARN, INFO, DEBUG or OFF")))
}
