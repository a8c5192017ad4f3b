//! The progress bar. Without the feature `progress-bar` none can be drawn, and the client logs Hadoop's lines.

use std::io::IsTerminal;
use std::time::Duration;

/// A bar on standard error, which is cleared when this is dropped.
pub struct Bar(#[cfg(feature = "progress-bar")] indicatif::ProgressBar);

impl Bar {
    /// Whether standard error is a terminal that can show one.
    pub fn can_be_drawn() -> bool {
        cfg!(feature = "progress-bar")
            && std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
    }
}

#[cfg(feature = "progress-bar")]
impl Bar {
    const STEPS: u64 = 1000;

    /// A bar for a job that has run for `elapsed` already.
    pub fn new(elapsed: Duration) -> Self {
        use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
        let style = ProgressStyle::with_template("{elapsed_precise} {wide_bar}{msg}").expect("the template is valid");
        Self(
            ProgressBar::new(Self::STEPS).with_style(style).with_elapsed(elapsed).with_finish(ProgressFinish::AndClear),
        )
    }

    /// Shows `progress`, from 0 to 1, and `text` after the bar.
    pub fn show(&self, progress: f32, text: String) {
        self.0.set_message(text);
        self.0.set_position((progress * Self::STEPS as f32) as u64);
    }
}

#[cfg(not(feature = "progress-bar"))]
impl Bar {
    /// A bar that shows nothing.
    pub fn new(_elapsed: Duration) -> Self {
        Self()
    }

    /// Does nothing.
    pub fn show(&self, _progress: f32, _text: String) {}
}
