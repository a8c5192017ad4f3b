//! What is the same for a task and for a master inside a container.

use std::fs::File;
use std::os::fd::AsFd;
use std::time::Duration;

use howdah_core::Result;
use howdah_core::os::{self, DeferredSignals};
use howdah_runtime::task::Cancel;

/// A NodeManager follows SIGTERM with SIGKILL after 250 ms, so signals are looked for much more often than that.
pub(crate) const SIGNAL_INTERVAL: Duration = Duration::from_millis(25);
const TICKS_PER_REPORT: u64 = 20;

/// Runs `work`, and calls `report` twice a second meanwhile. A signal, or an error from `report`, stops the work.
pub(crate) fn while_reporting(
    cancel: &Cancel,
    signals: &DeferredSignals,
    mut report: impl FnMut() -> Result + Send,
    work: impl FnOnce() -> Result,
) -> Result {
    let tick = |count: u64| match signals.received() {
        Some(signal) => cancel.kill(format!("the container received {signal}")),
        None if count.is_multiple_of(TICKS_PER_REPORT) => report().unwrap_or_else(|error| cancel.fail(error)),
        None => {}
    };
    os::with_ticker(SIGNAL_INTERVAL, tick, || howdah_core::catch_panic(work))
}

/// Where an attempt's stderr goes: to the container's own, which YARN keeps.
pub(crate) fn attempt_log() -> Option<File> {
    std::io::stderr().as_fd().try_clone_to_owned().ok().map(File::from)
}
