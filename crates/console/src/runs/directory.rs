//! One run's directory, private to its owner.
//!
//! | File | Holds |
//! | --- | --- |
//! | `run.json` | The [`Description`], without secrets |
//! | `command.json` | The [`Invocation`], secrets included, until the run starts |
//! | `log` | What the command prints. A run that has one has been started |
//! | `lock` | Locked for as long as the supervisor lives |
//! | `kill` | Asks the supervisor to end the command |
//! | `ending.json` | The [`Ending`] |

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use howdah_core::os::{Owner, OwnerLock};
use howdah_core::{Context, Error, Result, os};
use howdah_runtime::task::JobState;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::catalog::{State, Summary};
use crate::command::Invocation;
use crate::jobs::LogTail;
use crate::request::{JobRequest, Place};
use crate::state::LOGGER;

/// The version of the format that this build reads and writes.
pub const VERSION: u32 = 1;

/// How much of its name a run shows in the list of jobs.
const NAME_CHARS: usize = 200;

const DESCRIPTION: &str = "run.json";
const COMMAND: &str = "command.json";
const LOG: &str = "log";
const LOCK: &str = "lock";
const KILL: &str = "kill";
const ENDING: &str = "ending.json";

/// What was asked for.
#[derive(Serialize, Deserialize)]
pub struct Description {
    pub version: u32,
    pub id: String,
    pub name: String,
    pub place: Place,
    pub started: u64,
    pub command: String,
    pub request: JobRequest,
    /// What its submitter calls it, so that a repeated submission finds it.
    pub key: Option<String>,
    /// The request's output, qualified.
    pub output: Option<String>,
}

/// How a run ended.
#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub state: JobState,
    pub at: u64,
    /// A sentence that tells the user how it ended.
    pub how: String,
}

/// A run, as its directory tells it. The console holds every run of the last weeks, so what may be large stays on disk.
pub struct RunDir {
    pub dir: PathBuf,
    pub id: String,
    pub key: Option<String>,
    pub output: Option<String>,
    name: String,
    place: Place,
    started: u64,
    /// When it left the queue.
    claimed: OnceLock<u64>,
    ending: OnceLock<Ending>,
}

impl RunDir {
    /// Makes the directory. The description goes last, so a directory that has one is whole.
    pub fn create(dir: PathBuf, description: &Description, invocation: &Invocation) -> Result<Self> {
        os::create_private_dir(&dir).context(|| dir.display())?;
        let saved = save(&dir, COMMAND, invocation).and_then(|()| save(&dir, DESCRIPTION, description));
        if let Err(error) = saved {
            // The command may hold secrets, so no part of it may stay.
            let _ = os::remove_tree(&dir);
            return Err(error);
        }
        Ok(Self::new(dir, description))
    }

    fn new(dir: PathBuf, Description { id, name, place, started, key, output, .. }: &Description) -> Self {
        let name = name.chars().take(NAME_CHARS).collect();
        Self {
            dir,
            id: id.clone(),
            key: key.clone(),
            output: output.clone(),
            name,
            place: *place,
            started: *started,
            claimed: OnceLock::new(),
            ending: OnceLock::new(),
        }
    }

    /// Reads the directory.
    pub fn open(dir: PathBuf) -> Result<Self> {
        let description: Description = load(&dir, DESCRIPTION)?;
        if description.version != VERSION {
            return Err(Error::msg(format!("{}: another version of howdah wrote this run", dir.display())));
        }
        Ok(Self::new(dir, &description))
    }

    /// Reads what was asked for.
    pub fn description(&self) -> Result<Description> {
        load(&self.dir, DESCRIPTION)
    }

    /// Whether it waits for its turn.
    pub fn is_waiting(&self) -> bool {
        self.ending().is_none() && !self.dir.join(LOG).exists()
    }

    /// Marks the run as started, so that it never starts twice, and gives the locked lock and the log.
    pub fn claim(&self) -> Result<(File, File)> {
        let lock = OwnerLock::acquire(&self.dir.join(LOCK))?.hand_over();
        Ok((lock, os::create_private_file(&self.dir.join(LOG))?))
    }

    /// Reads the command, and removes it and its secrets from the disk.
    pub fn take_invocation(&self) -> Result<Invocation> {
        let invocation = load(&self.dir, COMMAND)?;
        fs::remove_file(self.dir.join(COMMAND))?;
        Ok(invocation)
    }

    /// Asks the supervisor to end the command.
    pub fn request_kill(&self) -> Result {
        Ok(os::create_private_file(&self.dir.join(KILL)).map(drop)?)
    }

    /// Whether that has been asked.
    pub fn kill_requested(&self) -> bool {
        self.dir.join(KILL).exists()
    }

    /// Records the end. If the disk refuses that, this process still remembers it.
    pub fn end(&self, state: JobState, how: impl ToString) {
        let ending = self.ending.get_or_init(|| Ending { state, at: os::now_millis(), how: how.to_string() });
        drop(fs::remove_file(self.dir.join(COMMAND)));
        if let Err(error) = save(&self.dir, ENDING, ending) {
            log::warn!(target: LOGGER, "{error}");
        }
    }

    /// How it ended, if it has. A run whose supervisor has died has failed.
    pub fn ending(&self) -> Option<&Ending> {
        if self.ending.get().is_none() {
            // The lock is looked at first, as the supervisor writes the ending before it lets go.
            let orphaned = self.dir.join(LOG).exists() && OwnerLock::owner(&self.dir.join(LOCK)) == Owner::Gone;
            match load(&self.dir, ENDING) {
                Ok(ending) => drop(self.ending.set(ending)),
                Err(_) if orphaned => self.end(JobState::Failed, "The process that watched the command died."),
                Err(_) => {}
            }
        }
        self.ending.get()
    }

    /// The end of what the command has printed, if it has printed anything.
    pub fn log(&self) -> Result<Option<LogTail>> {
        match File::open(self.dir.join(LOG)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Ok(Some(LogTail::tail_of_file("The command".into(), file?)?).filter(|log| !log.text.is_empty())),
        }
    }

    /// When it left the queue, if it has: the lock was made then.
    fn claimed(&self) -> Option<u64> {
        if self.claimed.get().is_none() {
            let made = fs::metadata(self.dir.join(LOCK)).and_then(|lock| lock.modified()).ok()?;
            let _ = self.claimed.set(made.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64);
        }
        self.claimed.get().copied()
    }

    /// How the command stands. It counts as starting for as long as it runs; its jobs [tell the rest](super::combine).
    pub fn summary(&self) -> Summary {
        let Self { id, name, place, started, .. } = self;
        let waiting = self.is_waiting();
        let ending = self.ending();
        let state = ending.map_or(JobState::Prep, |ending| ending.state);
        let until = ending.map_or_else(os::now_millis, |ending| ending.at);
        Summary {
            id: id.clone(),
            name: name.clone(),
            user: os::user_name().to_owned(),
            state: if waiting && ending.is_none() { State::Queued } else { State::Job(state) },
            place: *place,
            progress: if state == JobState::Succeeded { 1.0 } else { 0.0 },
            started: *started,
            finished: ending.map(|ending| ending.at),
            waited: self.claimed().unwrap_or(until).min(until).saturating_sub(*started),
        }
    }
}

/// Readers see all of the file or none.
fn save(dir: &Path, name: &str, value: &impl Serialize) -> Result {
    let write = || -> Result {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        Ok(file.persist(dir.join(name)).map(drop)?)
    };
    write().context(|| dir.join(name).display().to_string())
}

fn load<T: DeserializeOwned>(dir: &Path, name: &str) -> Result<T> {
    let path = dir.join(name);
    serde_json::from_slice(&fs::read(&path).context(|| path.display())?).context(|| path.display())
}
