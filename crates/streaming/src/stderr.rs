//! A child's standard error: `reporter:` lines, the task's log, and the last lines for a report of failure.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::counters::Counters;
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::executor::Attempt;
use howdah_runtime::task::TaskKind;

use super::processor::Role;
use super::rejects::Rejections;
use super::{LOGGER, environment};

/// A longer line is cut into lines of this length.
const MAX_LINE: usize = 64 << 10;
/// How much of one child's stderr its log keeps, besides the end.
const MAX_LOG: usize = 4 << 20;
const TAIL_BYTES: usize = 8 << 10;
const TAIL_LINES: usize = 30;

/// What a job does with its children's standard error.
pub struct Settings {
    prefix: String,
    echo: bool,
    pub secrets: Secrets,
    told_of_logs: AtomicBool,
    told_of_bad_line: AtomicBool,
}

impl Settings {
    pub const ECHO: &str = "howdah.streaming.echo-stderr";

    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let mut secrets = Secrets::of(conf);
        // A value such as `$KEY` in `mapreduce.map.env` is known only once it has been filled in.
        for kind in [TaskKind::Map, TaskKind::Reduce] {
            for (name, value) in environment::added(conf, kind)? {
                secrets.learn_variable(&name, &value.to_string_lossy());
            }
        }
        Ok(Self {
            prefix: conf.get_or("stream.stderr.reporter.prefix", "reporter:")?,
            echo: conf.get_bool(Self::ECHO, false)?,
            secrets,
            told_of_logs: AtomicBool::new(false),
            told_of_bad_line: AtomicBool::new(false),
        })
    }
}

/// The standard error of one child.
pub struct Stderr<'a> {
    settings: &'a Settings,
    attempt: &'a Attempt,
    role: Role,
    /// The start of a line.
    partial: Vec<u8>,
    /// The latest ordinary lines.
    tail: Vec<u8>,
    log: Option<File>,
    /// How many bytes of ordinary lines there have been, and how many of them the log holds.
    seen: usize,
    logged: usize,
    pub counters: Counters,
    /// Their values when they were last taken.
    taken: Counters,
    pub rejections: Rejections,
    /// Why a `reject:` line cannot be honoured. With only a warning, its record would be lost.
    bad_rejection: Option<Error>,
}

impl<'a> Stderr<'a> {
    pub fn new(settings: &'a Settings, attempt: &'a Attempt, role: Role) -> Self {
        Self {
            settings,
            attempt,
            role,
            partial: Vec::new(),
            tail: Vec::new(),
            log: None,
            seen: 0,
            logged: 0,
            counters: Counters::new(),
            taken: Counters::new(),
            rejections: Rejections::new(),
            bad_rejection: None,
        }
    }

    /// Takes the next bytes.
    pub fn accept(&mut self, bytes: &[u8]) -> Result {
        let mut partial = std::mem::take(&mut self.partial);
        let kept = self.tail.len();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") || partial.len() >= MAX_LINE {
                let line = partial.strip_suffix(b"\n").unwrap_or(&partial);
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                // A lone CR ends a line too.
                for line in line.split(|&byte| byte == b'\r') {
                    self.line(line);
                }
                partial.clear();
            }
        }
        self.partial = partial;
        self.write_log(kept);
        if let Some(error) = self.bad_rejection.take() {
            return Err(error);
        }
        self.counters.check()
    }

    /// Takes a last line that has no line end, and completes the log.
    pub fn finish(&mut self) -> Result {
        let result = if self.partial.is_empty() { Ok(()) } else { self.accept(b"\n") };
        if let Some(mut log) = self.log.take().filter(|_| self.seen > self.logged) {
            let end = &self.tail[self.tail.len().saturating_sub(self.seen - self.logged)..];
            let _ = writeln!(log, "[{} bytes left out]", self.seen - self.logged - end.len());
            let _ = log.write_all(end);
        }
        result
    }

    /// What the counters have gained since the last call. The totals stay here, where their number is limited.
    pub fn take_new_counts(&mut self) -> Counters {
        let mut gains = self.counters.clone();
        for entry in self.taken.iter() {
            gains.add(entry.group, entry.name, entry.value.wrapping_neg());
        }
        self.taken = self.counters.clone();
        gains
    }

    /// The last lines, fit for a terminal.
    pub fn last_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.tail[self.tail.len().saturating_sub(TAIL_BYTES)..]);
        let mut lines: Vec<String> = text.lines().rev().take(TAIL_LINES).map(printable).collect();
        lines.reverse();
        lines
    }

    fn line(&mut self, line: &[u8]) {
        let report = line.strip_prefix(self.settings.prefix.as_bytes());
        if report.is_some_and(|report| self.report(&String::from_utf8_lossy(report)).is_some()) {
            return;
        }
        let line = &*self.settings.secrets.hide_values(line);
        if report.is_some() && !self.settings.told_of_bad_line.swap(true, Ordering::Relaxed) {
            let (prefix, line) = (&self.settings.prefix, printable(&String::from_utf8_lossy(line)));
            log::warn!(target: LOGGER, "Cannot parse {line:.200}: expected {prefix}counter:GROUP,NAME,AMOUNT or {prefix}status:TEXT");
        }
        if self.settings.echo {
            log::info!(target: LOGGER, "{}: {}", self.attempt.id(), printable(&String::from_utf8_lossy(line)));
        }
        self.tail.extend_from_slice(line);
        self.tail.push(b'\n');
    }

    fn report(&mut self, report: &str) -> Option<()> {
        if let Some(status) = report.strip_prefix("status:") {
            let status = self.settings.secrets.hide_values(status.trim().as_bytes());
            self.attempt.set_status(&String::from_utf8_lossy(&status));
            return Some(());
        }
        if let Some(rejection) = report.strip_prefix("reject:") {
            if let Err(error) = self.reject(rejection) {
                self.bad_rejection.get_or_insert(error);
            }
            return Some(());
        }
        // Java's `split` drops empty fields at the end.
        let (group, rest) = report.strip_prefix("counter:")?.trim().trim_end_matches(',').split_once(',')?;
        let (name, amount) = rest.split_once(',')?;
        self.counters.add(group, name, amount.parse().ok()?);
        Some(())
    }

    /// Takes the `N,CAUSE` of a `reject:` line.
    fn reject(&mut self, rejection: &str) -> Result {
        let Settings { prefix, secrets, .. } = self.settings;
        let shown = |text: &str| printable(&String::from_utf8_lossy(&secrets.hide_values(text.as_bytes())));
        if self.role != Role::Map {
            let cause = format!("the {} prints {prefix}reject:, which only a mapper can", self.role.option());
            return Err(Error::new(ErrorKind::UserCode, cause));
        }
        let (number, cause) = rejection.split_once(',').unwrap_or((rejection, ""));
        let Ok(number @ 1..) = number.trim().parse() else {
            let expected = format!("expected {prefix}reject:N,CAUSE, where N counts the mapper's records from 1");
            let cause = format!("Cannot parse {prefix}reject:{:.200}: {expected}", shown(rejection));
            return Err(Error::new(ErrorKind::UserCode, cause));
        };
        // One more than the limit fails the job, so the rest need not be kept.
        if self.rejections.len() as u64 <= self.attempt.ctx().spec().limits.bad_records {
            let cause = if cause.trim().is_empty() { "the mapper rejects it" } else { cause.trim() };
            self.rejections.entry(number).or_insert_with(|| shown(cause));
        }
        Ok(())
    }

    /// Logs what follows the first `kept` bytes of the tail. A log that cannot be written fails no task.
    fn write_log(&mut self, kept: usize) {
        let new = &self.tail[kept..];
        if self.seen == 0 && !new.is_empty() {
            self.log = self.attempt.log_file();
            if self.log.is_some() && !self.settings.echo && !self.settings.told_of_logs.swap(true, Ordering::Relaxed) {
                log::log!(target: LOGGER, howdah_core::logging::notice_level(), "Tasks are writing to stderr; see it with `howdah job -logs {}`", self.attempt.id().job);
            }
        }
        self.seen += new.len();
        if let Some(log) = self.log.as_mut().filter(|_| self.logged < MAX_LOG && !new.is_empty()) {
            let _ = log.write_all(new);
            self.logged = self.seen;
        }
        if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }
}

/// `text` without the control characters that would steer a terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\t', "\u{fffd}")
}
