//! Clusters of three nodes, some of which fail. `scripts/cluster-faults` runs the long, seeded suite.

mod clients;
mod cluster;
mod containers;
mod everyday;
mod faults;
mod hosts;
mod job;
mod locality;
mod plan;
mod report;
mod round;
mod suite;
mod transfer;

use std::thread;
use std::time::{Duration, Instant};

/// Whatever takes longer than this has hung. Every time-out of these clusters is far shorter.
const HANG_LIMIT: Duration = Duration::from_secs(240);

/// Waits until `is_done`, and says whether that came within `limit`.
fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() > limit {
            return false;
        }
        // A job in one container may last only a tenth of a second, but a long wait need not keep a core busy.
        thread::sleep((started.elapsed() / 200).clamp(Duration::from_millis(5), Duration::from_millis(50)));
    }
    true
}
