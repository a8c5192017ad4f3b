//! What a person sees of a run: one bar over all its steps, and no `INFO` lines.

use std::io::Write;
use std::time::{Duration, Instant};

use howdah_core::logging::{self, HiddenInfo};

use super::bar::Bar;
use super::report::Report;
use super::{Style, step_log, summary};
use crate::task::{JobState, JobStatus};

/// A run that ends sooner never shows a bar.
const BAR_DELAY: Duration = Duration::from_millis(200);

pub(super) struct Terminal {
    began: Instant,
    bar: Option<Bar>,
    _hidden: HiddenInfo,
}

impl Terminal {
    /// It is `None` unless the log is for a person.
    pub fn open(style: Style) -> Option<Self> {
        Some(Self { began: Instant::now(), bar: None, _hidden: style.hide_info()? })
    }

    /// Shows the `status` of the step with this `number`, from 1, in a run of `expected` steps. While the number of
    /// steps is unknown, as in a loop, the bar fills once for each.
    pub fn show(&mut self, status: &JobStatus, number: usize, expected: Option<usize>) {
        if self.began.elapsed() < BAR_DELAY {
            return;
        }
        let (progress, step) = match expected.filter(|&count| count >= number) {
            Some(1) => (status.progress(), String::new()),
            Some(count) => {
                let steps_done = (number - 1) as f32 + status.progress();
                (steps_done / count as f32, format!(" step {number} of {count}:"))
            }
            None => (status.progress(), format!(" step {number}:")),
        };
        let phase = match status.state {
            JobState::Prep => format!(" {} is starting", status.id),
            _ => step_log::progress(status.map_progress, status.reduce_progress),
        };
        self.bar.get_or_insert_with(|| Bar::new(self.began.elapsed())).show(progress, step + &phase);
    }

    /// Takes the bar away, until there is something to show again.
    pub fn clear(&mut self) {
        self.bar = None;
    }

    /// Ends a run that has succeeded with its summary, unless the user has asked for a quiet log.
    pub fn close(mut self, report: &Report) {
        self.clear();
        if report.state == JobState::Succeeded && logging::chosen_level().is_none() {
            // With standard error gone there is nobody to tell.
            let _ = std::io::stderr().write_all(summary::summary(report).as_bytes());
        }
    }
}
