//! Whom a run's log is for.

use howdah_core::logging::{self, HiddenInfo};

use super::bar::Bar;

/// How progress is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Hadoop's lines, even on a terminal, where wrappers such as mrjob read them.
    Plain,
    /// A bar and a short summary if standard error is a terminal, else Hadoop's lines. Whoever has asked for the log
    /// level `INFO` or `DEBUG` gets Hadoop's lines on a terminal too.
    Auto,
}

impl Style {
    /// If the log is for a person, hides its `INFO` lines until the result is dropped.
    pub fn hide_info(self) -> Option<HiddenInfo> {
        let wants_info = logging::chosen_level().is_some_and(|level| level >= log::LevelFilter::Info);
        (self == Self::Auto && Bar::can_be_drawn() && !wants_info).then(HiddenInfo::start)
    }
}
