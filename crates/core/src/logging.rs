//! Log lines on standard error, laid out as Hadoop's are.

use std::collections::BTreeSet;
use std::io::Write;

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

/// Installs the logger, at the level that `HADOOP_ROOT_LOGGER` or `HADOOP_LOGLEVEL` names, else at `INFO`.
/// A logger that the program has installed already stays.
pub fn init() {
    if log::set_logger(&Console).is_ok() {
        let level = level_in("HADOOP_ROOT_LOGGER").or_else(|| level_in("HADOOP_LOGLEVEL"));
        log::set_max_level(level.unwrap_or(LevelFilter::Info));
    }
}

/// The level in an environment variable, which may go on to name log4j's appenders: `DEBUG,console`.
fn level_in(variable: &str) -> Option<LevelFilter> {
    let value = std::env::var(variable).ok()?;
    value.split(',').next()?.trim().parse().ok()
}

struct Console;

impl Log for Console {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        // Hadoop's logger names have a dot. The others are libraries: we report their errors ourselves, and their debug
        // lines hold whole RPC replies, block tokens included.
        let is_ours = metadata.target().contains('.') || metadata.target().starts_with("howdah");
        is_ours || metadata.level() <= Level::Warn && log::max_level() >= LevelFilter::Debug
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S,%3f");
            let line = format!("{time} {} {}: {}\n", record.level(), record.target(), record.args());
            // With standard error gone there is nobody to tell.
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}

/// Logs a message unless this process has done so before. A configuration key is read many times, and a
/// warning about it is needed once.
pub fn log_once(level: Level, logger: &str, message: String) {
    static LOGGED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut logged = LOGGED.lock();
    if !logged.contains(&message) {
        log::log!(target: logger, level, "{message}");
        logged.insert(message);
    }
}
