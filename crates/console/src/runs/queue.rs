//! Starts runs in the order that they came, so many at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use howdah_core::{Context, Error, ErrorKind, Result, os};
use howdah_runtime::task::JobState;
use parking_lot::{Condvar, Mutex};

use super::directory::{Description, RunDir};
use crate::catalog::Summary;
use crate::command::Invocation;
use crate::guard::TOKEN_VARIABLE;
use crate::reply::{HttpError, HttpResult};
use crate::state::{KEPT_FOR, LOGGER};

/// How often the queue checks whether another run can start, while any run is unfinished.
const TICK: Duration = Duration::from_millis(25);

/// All runs.
pub struct Runs {
    dir: PathBuf,
    howdah: PathBuf,
    parallel: usize,
    capacity: usize,
    lists: Mutex<Lists>,
    added: Condvar,
}

#[derive(Default)]
struct Lists {
    all: BTreeMap<String, Arc<RunDir>>,
    /// Oldest first.
    waiting: Vec<Arc<RunDir>>,
    started: Vec<Arc<RunDir>>,
}

impl Lists {
    fn with_key(&self, key: Option<&str>) -> Option<Arc<RunDir>> {
        let key = key?;
        self.all.values().find(|run| run.key.as_deref() == Some(key)).cloned()
    }
}

impl Runs {
    /// Reads what earlier consoles left in `dir`. A run that cannot be read is left out, with a warning.
    pub fn open(dir: PathBuf, howdah: PathBuf, parallel: usize, capacity: usize) -> Result<Self> {
        let mut lists = Lists::default();
        for entry in os::create_private_dir(&dir).and_then(|()| dir.read_dir()).context(|| dir.display())? {
            let path = entry?.path();
            match RunDir::open(path.clone()) {
                Ok(run) => {
                    lists.all.insert(run.id.clone(), Arc::new(run));
                }
                // A console died while it made this run, and may have left the command's secrets.
                Err(error) if error.kind() == ErrorKind::NotFound => drop(os::remove_tree(&path)),
                Err(error) => log::warn!(target: LOGGER, "{error}"),
            }
        }
        for run in lists.all.values() {
            if run.is_waiting() {
                lists.waiting.push(run.clone());
            } else if run.ending().is_none() {
                lists.started.push(run.clone());
            }
        }
        Ok(Self { dir, howdah, parallel, capacity, lists: Mutex::new(lists), added: Condvar::new() })
    }

    /// Puts a run on the disk and at the end of the queue, unless there is one with its key.
    pub(super) fn add(&self, description: &Description, invocation: &Invocation) -> HttpResult<Arc<RunDir>> {
        let mut lists = self.lists.lock();
        if let Some(earlier) = lists.with_key(description.key.as_deref()) {
            return Ok(earlier);
        }
        if lists.waiting.len() + lists.started.len() >= self.capacity.saturating_add(self.parallel) {
            let error = Error::msg(format!("the queue is full: {} jobs are waiting", self.capacity));
            return Err(HttpError(
                StatusCode::TOO_MANY_REQUESTS,
                error.with_hint("try later, or raise howdah serve --queue"),
            ));
        }
        let run = Arc::new(RunDir::create(self.dir.join(&description.id), description, invocation)?);
        lists.all.insert(run.id.clone(), run.clone());
        lists.waiting.push(run.clone());
        self.added.notify_one();
        Ok(run)
    }

    pub(super) fn get(&self, id: &str) -> Result<Arc<RunDir>> {
        self.lists
            .lock()
            .all
            .get(id)
            .cloned()
            .ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no run {id}")))
    }

    pub(super) fn with_key(&self, key: Option<&str>) -> Option<Arc<RunDir>> {
        self.lists.lock().with_key(key)
    }

    /// Whether a command that has not ended is to write `output`.
    pub fn will_write(&self, output: &str) -> bool {
        let lists = self.lists.lock();
        let mut active = lists.waiting.iter().chain(&lists.started);
        active.any(|run| run.output.as_deref() == Some(output) && run.ending().is_none())
    }

    /// Whether `id` is one of the runs.
    pub fn knows(&self, id: &str) -> bool {
        self.lists.lock().all.contains_key(id)
    }

    /// Every run's line for the list of jobs.
    pub fn summaries(&self) -> Vec<Summary> {
        self.lists.lock().all.values().map(|run| run.summary()).collect()
    }

    /// Takes a run out of the queue, or asks its supervisor to end it.
    pub(super) fn kill(&self, id: &str) -> Result<Arc<RunDir>> {
        let run = self.get(id)?;
        let mut lists = self.lists.lock();
        match lists.waiting.iter().position(|waiting| Arc::ptr_eq(waiting, &run)) {
            Some(at) => lists.waiting.remove(at).end(JobState::Killed, "It was killed before it started."),
            None => run.request_kill()?,
        }
        Ok(run)
    }

    /// Removes the runs that ended more than [`KEPT_FOR`] ago.
    pub fn prune(&self) -> Result {
        let oldest = os::now_millis().saturating_sub(KEPT_FOR.as_millis() as u64);
        let is_old = |_: &String, run: &mut Arc<RunDir>| run.ending().is_some_and(|ending| ending.at < oldest);
        let expired: Vec<_> = self.lists.lock().all.extract_if(.., is_old).collect();
        for (_, run) in expired {
            os::remove_tree(&run.dir).context(|| run.dir.display())?;
        }
        Ok(())
    }

    /// Starts runs as earlier ones end, for ever.
    pub fn dispatch(&self) -> ! {
        let mut children: Vec<Child> = Vec::new();
        let mut lists = self.lists.lock();
        loop {
            children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
            lists.started.retain(|run| run.ending().is_none());
            while lists.started.len() < self.parallel && !lists.waiting.is_empty() {
                let run = lists.waiting.remove(0);
                match self.start(&run) {
                    Ok(child) => children.push(child),
                    Err(error) => run.end(JobState::Failed, error),
                }
                lists.started.push(run);
            }
            if lists.started.is_empty() && children.is_empty() {
                self.added.wait(&mut lists);
            } else {
                self.added.wait_for(&mut lists, TICK);
            }
        }
    }

    /// The supervisor inherits the lock as its standard input, so there is no moment at which nobody holds it.
    fn start(&self, run: &RunDir) -> Result<Child> {
        let (lock, log) = run.claim()?;
        let mut supervisor = Command::new(&self.howdah);
        supervisor.args(["serve", "--supervise"]).arg(&run.dir).env_remove(TOKEN_VARIABLE);
        supervisor.stdin(lock).stdout(log.try_clone()?).stderr(log).spawn().context(|| self.howdah.display())
    }
}
