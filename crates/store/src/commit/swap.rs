//! Swapping new directories for old ones, so that whoever comes next can undo a swap that was cut short.
//!
//! A *journal* beside the output holds all that is not in its place:
//!
//! ```text
//! .NAME.howdah-swap/plan     the steps; it is called `pending` before the first and after an undo
//! .NAME.howdah-swap/new      the draft, whose parts move out; an exchange leaves the old part in its stead
//! .NAME.howdah-swap/old-N    what step N has moved out of the way, on a store that has no exchange
//! ```
//!
//! The swap counts once its last step is made. The names alone show which steps have been made, so nothing is written
//! between them.

use std::ffi::OsString;

use howdah_core::{Context, Error, Result, os};
use serde::{Deserialize, Serialize};

use super::lock::Lock;
use super::{LOGGER, SUCCESS, beside};
use crate::{CreateOptions, FileSystem, Path, Unsynced};

/// What [`beside`] calls the journal.
pub(super) const JOURNAL: &str = "swap";

const PENDING: &str = "pending";
const PLAN: &str = "plan";
const NEW: &str = "new";

/// Gives one path what the draft has there, which may be nothing.
#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    /// Relative to the output and to the draft. It is empty for the whole.
    pub path: OsString,
    /// The [identity](FileSystem::identity) of what comes.
    pub new: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Plan {
    /// Where the draft came from. An undo puts it back, since another process of its job may still publish it.
    draft: OsString,
    steps: Vec<Step>,
}

/// The journal of one output, for the holder of its lock.
pub(super) struct Journal<'a> {
    fs: &'a dyn FileSystem,
    lock: &'a Lock<'a>,
    output: &'a Path,
    dir: Path,
    /// Whether the order of the steps must also hold after a power cut.
    syncs: bool,
}

impl<'a> Journal<'a> {
    pub fn new(fs: &'a dyn FileSystem, lock: &'a Lock<'a>, output: &'a Path, syncs: bool) -> Self {
        Self { fs, lock, output, dir: beside(output, JOURNAL), syncs }
    }

    /// Makes all `steps`, or none. Those between the first and the last may reach the disk in any order.
    pub fn swap(&self, draft: &Path, steps: Vec<Step>) -> Result {
        let plan = Plan { draft: draft.as_std().into(), steps };
        if let Err(error) = self.begin(draft, &plan).and_then(|()| self.make_steps(&plan.steps)) {
            if let Err(error) = self.undo(&plan) {
                log::warn!(target: LOGGER, "The next job that writes {} will restore it: {error}", self.output);
            }
            return Err(error.context(format!("cannot replace {}", self.output)));
        }
        if let Err(error) = self.remove() {
            log::warn!(target: LOGGER, "The new output is whole, but the old one stays in {}: {error}", self.dir);
        }
        Ok(())
    }

    /// Undoes the swap of a job that has died, unless that has made its last step.
    pub fn recover(&self) -> Result {
        let Some(found) = self.fs.status(&self.dir)? else { return Ok(()) };
        // A plan says what to rename, so only one's own can be trusted.
        if found.owner != self.lock.user() {
            return Err(Error::msg(format!("{} has not finished replacing {}", found.owner, self.output))
                .with_hint(format!("a job of that user will restore it from {}", self.dir)));
        }
        let recovered = match self.read_plan()? {
            Some(plan) if !self.is_complete(&plan)? => {
                log::info!(target: LOGGER, "Restoring {}, which a job has not finished replacing", self.output);
                self.undo(&plan)
            }
            _ => self.remove(),
        };
        recovered.context(|| format!("cannot clear up {}", self.dir))
    }

    fn begin(&self, draft: &Path, plan: &Plan) -> Result {
        self.fs.mkdirs(&self.dir, Some(0o700))?;
        let pending = self.dir.join(PENDING);
        self.fs.write(&pending, &serde_json::to_vec(plan)?, CreateOptions::default())?;
        self.sync([pending.clone()])?;
        self.rename(draft, &self.dir.join(NEW))?;
        self.rename(&pending, &self.dir.join(PLAN))?;
        self.sync([self.dir.clone(), self.dir.join("..")])
    }

    fn make_steps(&self, steps: &[Step]) -> Result {
        let mut changed = Vec::new();
        for (number, step) in steps.iter().enumerate() {
            let [target, new, old] = self.places(number, step);
            self.lock.check()?;
            let has_old = self.exists(&target)?;
            let is_exchanged = has_old && step.new.is_some() && self.fs.exchange(&new, &target)?;
            if has_old && !is_exchanged {
                self.rename(&target, &old)?;
            }
            if step.new.is_some() && !is_exchanged {
                self.rename(&new, &target)?;
            }
            changed.extend([target.join(".."), new.join(".."), self.dir.clone()]);
            if number == 0 || number + 2 >= steps.len() {
                self.sync(changed.drain(..))?;
            }
        }
        Ok(())
    }

    /// The plan of a swap whose draft may be in the journal.
    fn read_plan(&self) -> Result<Option<Plan>> {
        let mut file = self.dir.join(PLAN);
        if !self.exists(&file)? {
            file = self.dir.join(PENDING);
            // Until the draft has moved, the file may be incomplete.
            if !self.exists(&file)? || !self.exists(&self.dir.join(NEW))? {
                return Ok(None);
            }
        }
        Ok(Some(serde_json::from_slice(&self.fs.read(&file)?).context(|| &file)?))
    }

    fn is_complete(&self, plan: &Plan) -> Result<bool> {
        let Some((number, last)) = plan.steps.iter().enumerate().next_back() else { return Ok(true) };
        let [target, new, _] = self.places(number, last);
        if last.new.is_none() {
            return Ok(!self.exists(&target)?);
        }
        Ok(!self.exists(&new)? || self.holds_new(&target, last)?)
    }

    /// It may itself be cut short at any point, and be called again.
    fn undo(&self, plan: &Plan) -> Result {
        if self.exists(&self.dir.join(PLAN))? {
            let mut changed = vec![self.dir.clone()];
            for (number, step) in plan.steps.iter().enumerate().rev() {
                // The first step has taken `_SUCCESS` away, which must come back after all else.
                if number == 0 {
                    self.sync(changed.drain(..))?;
                }
                self.undo_step(number, step)?;
                changed.push(self.output.join(&step.path).join(".."));
            }
            self.sync(changed)?;
            self.rename(&self.dir.join(PLAN), &self.dir.join(PENDING))?;
        }
        self.return_draft(plan)?;
        self.remove()
    }

    /// What somebody else has put at the path since, or has removed with its parent, is left as they have made it.
    fn undo_step(&self, number: usize, step: &Step) -> Result {
        let [target, new, old] = self.places(number, step);
        if self.holds_new(&target, step)? {
            self.lock.check()?;
            if !self.exists(&new)? || !self.fs.exchange(&new, &target)? {
                self.rename(&target, &new)?;
            }
        }
        if self.exists(&old)? && !self.exists(&target)? && self.exists(&target.join(".."))? {
            self.rename(&old, &target)?;
        }
        Ok(())
    }

    fn return_draft(&self, plan: &Plan) -> Result {
        let (new, origin) = (self.dir.join(NEW), self.output.with_path(&plan.draft));
        if !self.exists(&new)? || !self.exists(&origin.join(".."))? || self.exists(&origin)? {
            return Ok(());
        }
        for step in &plan.steps {
            if step.new.is_some() && !self.holds_new(&new.join(&step.path), step)? {
                // Somebody has changed the output in the meantime, and the draft is no longer whole.
                self.fs.delete(&new.join(SUCCESS), false)?;
            }
        }
        self.rename(&new, &origin)
    }

    /// The plan goes first, because what is left of a journal that is half removed would mislead an undo.
    fn remove(&self) -> Result {
        self.lock.check()?;
        if self.fs.delete(&self.dir.join(PLAN), false)? {
            self.sync([self.dir.clone()])?;
        }
        if self.dir.is_local() && self.exists(&self.dir)? {
            return os::remove_tree(self.dir.as_std()).context(|| &self.dir);
        }
        self.fs.delete(&self.dir, true).map(drop)
    }

    /// The path that a step changes, where the new comes from, and where the old goes.
    fn places(&self, number: usize, step: &Step) -> [Path; 3] {
        [self.output.join(&step.path), self.dir.join(NEW).join(&step.path), self.dir.join(format!("old-{number}"))]
    }

    fn holds_new(&self, path: &Path, step: &Step) -> Result<bool> {
        let Some(new) = &step.new else { return Ok(false) };
        Ok(self.exists(path)? && self.fs.identity(path)? == *new)
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.fs.status(path)?.is_some())
    }

    /// The lock keeps `to` free. A rename that makes sure of that takes two steps on NFS, which a kill could part.
    fn rename(&self, from: &Path, to: &Path) -> Result {
        self.lock.check()?;
        self.fs.replace(from, to)
    }

    fn sync(&self, paths: impl IntoIterator<Item = Path>) -> Result {
        let mut unsynced = Unsynced::default();
        for path in paths {
            unsynced.add_content(&path);
        }
        if self.syncs { unsynced.sync() } else { Ok(()) }
    }
}
