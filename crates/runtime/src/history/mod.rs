//! The record that every job leaves under `HOWDAH_HOME`.
//!
//! A record is the directory `jobs/<job id>`, private to its owner:
//!
//! | File | Holds |
//! | --- | --- |
//! | `job.json` | The [`JobRecord`], without counters. It is small, and all that a listing reads |
//! | `counters.json` | The counters |
//! | `conf.json` | The configuration, with secrets masked |
//! | `splits.json` | The map tasks |
//! | `replay.json` | What else a replay needs. Java jobs have none, and an older record may lack it |
//! | `attempts.jsonl` | A line for each change of an attempt; the last about each counts |
//! | `logs/<attempt id>` | An attempt's stderr |
//! | `lock` | Locked for as long as the job's process lives |
//! | `kill` | Made by another process to ask for the job's end |

mod directory;
mod follow;
mod prune;
mod record;
mod recorder;
mod replay;
#[cfg(test)]
mod tests;

pub use directory::{JobHistory, home};
pub use follow::RecordedJob;
pub use prune::MAX_AGE_DAYS;
pub use record::{Description, JobRecord, Origin, Runner};
pub use record::{is_replayable, mark_replayable, set_parent_command};
pub use recorder::{INPUTS_KEPT, Recorder};
pub use replay::{Blanks, PLACEHOLDER, ReplayNotes};

const JOB: &str = "job.json";
const COUNTERS: &str = "counters.json";
const CONF: &str = "conf.json";
const SPLITS: &str = "splits.json";
const REPLAY: &str = "replay.json";
const ATTEMPTS: &str = "attempts.jsonl";
const LOGS: &str = "logs";
const LOCK: &str = "lock";
const KILL: &str = "kill";

/// The logger of problems with records.
const LOGGER: &str = "howdah.History";
