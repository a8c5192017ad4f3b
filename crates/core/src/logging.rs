//! Log lines on standard error, laid out as Hadoop's are.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

/// Takes the cursor to the start of its line, and erases the line.
const ERASE_LINE: &str = "\r\x1b[2K";

static CHOSEN_LEVEL: Mutex<Option<LevelFilter>> = Mutex::new(None);
/// How many [`HiddenInfo`] there are.
static HIDERS: AtomicUsize = AtomicUsize::new(0);

/// Installs the logger, at the level that `HADOOP_ROOT_LOGGER` or `HADOOP_LOGLEVEL` names, else at `INFO`.
/// A logger that the program has installed already stays.
pub fn init() {
    if log::set_logger(&Console).is_ok() {
        match level_in("HADOOP_ROOT_LOGGER").or_else(|| level_in("HADOOP_LOGLEVEL")) {
            Some(level) => choose_level(level),
            None => log::set_max_level(LevelFilter::Info),
        }
    }
}

/// Sets the level that the user has asked for.
pub fn choose_level(level: LevelFilter) {
    *CHOSEN_LEVEL.lock() = Some(level);
    log::set_max_level(level);
}

/// The level that the user has asked for, if any.
pub fn chosen_level() -> Option<LevelFilter> {
    *CHOSEN_LEVEL.lock()
}

/// While any of these lives, standard error is a terminal with a progress bar on it. The logger of [`init`] then drops
/// `INFO` lines, and writes the others over the bar.
pub struct HiddenInfo(());

impl HiddenInfo {
    /// Starts hiding.
    pub fn start() -> Self {
        HIDERS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }
}

impl Drop for HiddenInfo {
    fn drop(&mut self) {
        HIDERS.fetch_sub(1, Ordering::Relaxed);
    }
}

fn is_info_hidden() -> bool {
    HIDERS.load(Ordering::Relaxed) > 0
}

/// The level for news that a person must see too: `INFO`, or `WARN` while that is [hidden](HiddenInfo).
pub fn notice_level() -> Level {
    if is_info_hidden() { Level::Warn } else { Level::Info }
}

/// The level in an environment variable, which may go on to name log4j's appenders: `DEBUG,console`.
fn level_in(variable: &str) -> Option<LevelFilter> {
    let value = std::env::var(variable).ok()?;
    value.split(',').next()?.trim().parse().ok()
}

struct Console;

impl Log for Console {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        if metadata.level() == Level::Info && is_info_hidden() {
            return false;
        }
        // Hadoop's logger names have a dot. The others are libraries: we report their errors ourselves, and their debug
        // lines hold whole RPC replies, block tokens included.
        let is_ours = metadata.target().contains('.') || metadata.target().starts_with("howdah");
        is_ours || metadata.level() <= Level::Warn && log::max_level() >= LevelFilter::Debug
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S,%3f");
            let start = if is_info_hidden() { ERASE_LINE } else { "" };
            let line = format!("{start}{time} {} {}: {}\n", record.level(), record.target(), record.args());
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
