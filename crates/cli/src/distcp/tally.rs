//! What a run has done: Hadoop's counters, the lines for `-log`, and the progress bar.

use std::time::{Duration, Instant};

use howdah_core::counters::Counters;
use howdah_core::{Error, Result};
use howdah_runtime::launch::{Bar, Style};
use howdah_store::copy::FileCopy;
use serde::{Deserialize, Serialize};

use super::LOGGER;
use super::options::FileOptions;
use super::spool::Spool;

pub const GROUP: &str = "DistCp Counters";

/// A run that ends sooner never shows a bar.
pub const BAR_INTERVAL: Duration = Duration::from_millis(200);
/// How often progress is logged where there is no bar.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

/// A number of files, and the bytes in them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Amount {
    pub files: u64,
    pub bytes: u64,
}

impl Amount {
    pub fn add(&mut self, files: u64, bytes: u64) {
        self.files += files;
        self.bytes += bytes;
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub copied: Amount,
    pub skipped: Amount,
    pub failed: Amount,
    pub directories: u64,
}

impl Totals {
    pub fn merge(&mut self, other: &Self) {
        self.copied.add(other.copied.files, other.copied.bytes);
        self.skipped.add(other.skipped.files, other.skipped.bytes);
        self.failed.add(other.failed.files, other.failed.bytes);
        self.directories += other.directories;
    }

    /// Each counter, by the name that Hadoop prints.
    pub fn named(&self) -> [(&'static str, u64); 8] {
        [
            ("Bytes Copied", self.copied.bytes),
            ("Bytes Expected", self.copied.bytes),
            ("Bytes Failed", self.failed.bytes),
            ("Bytes Skipped", self.skipped.bytes),
            ("Files Copied", self.copied.files),
            ("DIR_COPY", self.directories),
            ("Files Failed", self.failed.files),
            ("Files Skipped", self.skipped.files),
        ]
    }

    pub fn log(&self) {
        let mut counters = Counters::new();
        for (name, count) in self.named() {
            counters.add(GROUP, name, count as i64);
        }
        log::info!(target: LOGGER, "{counters}");
    }
}

/// What the threads of a run report to.
pub struct Tally {
    options: FileOptions,
    pub totals: Totals,
    /// The files that the walk has found so far.
    pub found: Amount,
    /// The bytes that have been copied, those of unfinished files included.
    pub moved: u64,
    /// The bytes that `-update` has read to compare them.
    pub compared: u64,
    pub log: Spool<String>,
    began: Instant,
    last_line: Instant,
    bar: Option<Bar>,
}

impl Tally {
    pub fn new(options: FileOptions) -> Self {
        let now = Instant::now();
        let (totals, found, log) = Default::default();
        Self { options, totals, found, moved: 0, compared: 0, log, began: now, last_line: now, bar: None }
    }

    pub fn copied(&mut self, FileCopy { source, target }: &FileCopy) -> Result {
        let len = source.status()?.len;
        self.totals.copied.add(1, len);
        if self.options.logs_copies {
            self.log.push(&format!("FILE_COPIED: source={source}, size={len} --> target={target}"))?;
        }
        Ok(())
    }

    pub fn skipped(&mut self, FileCopy { source, .. }: &FileCopy) -> Result {
        self.totals.skipped.add(1, source.status()?.len);
        if self.options.logs {
            self.log.push(&format!("SKIP: {source}"))?;
        }
        Ok(())
    }

    pub fn failed(&mut self, FileCopy { source, .. }: &FileCopy, error: &Error) -> Result {
        self.totals.failed.add(1, source.status.as_ref().map_or(0, |status| status.len));
        if self.options.logs {
            self.log.push(&format!("FAIL: {source} - {}", error.message()))?;
        }
        Ok(())
    }

    /// Shows how much is done of what has been found so far.
    pub fn show_progress(&mut self, style: Style) {
        let Totals { copied, skipped, failed, .. } = self.totals;
        let files = copied.files + skipped.files + failed.files;
        let bytes = self.moved + skipped.bytes;
        let rate = (self.moved >> 20) as f64 / self.began.elapsed().as_secs_f64();
        let Amount { files: all_files, bytes: all_bytes } = self.found;
        let text =
            format!(" {files} of {all_files} files, {} of {} MiB, {rate:.0} MiB/s", bytes >> 20, all_bytes >> 20);
        if style == Style::Auto && Bar::can_be_drawn() {
            let done = (bytes + files) as f32 / (all_bytes + all_files).max(1) as f32;
            self.bar.get_or_insert_with(|| Bar::new(self.began.elapsed())).show(done.min(1.0), text);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            log::info!(target: LOGGER, "Done:{text}");
        }
    }

    /// Clears the bar, so that a line can be printed. The next progress draws it again.
    pub fn clear_bar(&mut self) {
        self.bar = None;
    }
}
