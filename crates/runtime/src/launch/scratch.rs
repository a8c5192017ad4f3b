//! A place for the files between the steps of a job.

use std::ffi::OsString;
use std::sync::Arc;

use howdah_core::Result;
use howdah_store::commit::{REJECTS, SUCCESS, TempDir};
use howdah_store::{FileStatus, FileSystem, MemoryStore, Path};

use crate::links::CarriedFile;
use crate::spec::{Framework, Resources, StepSpec};
use crate::task::JobId;

/// The files between steps may take this fraction of the budget.
const MEMORY_SHARE: usize = 4;

/// Makes a private directory that all steps of a job can read and write: on the spill disk for a job on this machine,
/// and beside the output of its `last_step` for a job on a cluster.
pub fn scratch_directory(last_step: &StepSpec) -> Result<TempDir> {
    if last_step.framework == Framework::Local {
        return TempDir::inside(&last_step.resources.spill_directories()?[0]);
    }
    TempDir::near(&last_step.files, &last_step.output, &JobId::fresh().to_string())
}

/// Holds what a job's steps write for each other. Dropping it removes all that.
pub enum Scratch {
    /// For a job on this machine.
    Memory(MemoryStore),
    /// For a job whose tasks run in other processes.
    Directory(TempDir),
}

impl Scratch {
    /// The place for a job that ends in `last_step`.
    pub fn new(last_step: &StepSpec) -> Result<Self> {
        if last_step.framework != Framework::Local || last_step.dry_run_dir.is_some() {
            return Ok(Self::Directory(scratch_directory(last_step)?));
        }
        let budget = Resources::reserve(&last_step.resources)?.memory;
        let spill_dir = last_step.resources.spill_directories()?.swap_remove(0);
        Ok(Self::Memory(MemoryStore::new(budget / MEMORY_SHARE, spill_dir)?))
    }

    /// Its directory.
    pub fn path(&self) -> &Path {
        match self {
            Self::Memory(store) => store.root(),
            Self::Directory(dir) => dir.path(),
        }
    }

    /// Where the step writes that is the `nth` to run, from 1.
    pub fn step_dir(&self, nth: usize) -> Path {
        self.path().join(format!("step-{nth}"))
    }

    /// Takes from a step's budget what the files may hold in memory while it runs. A default budget needs no such
    /// care, since it is a half of what is free when the step starts.
    pub fn take_share(&self, step: &mut StepSpec) {
        if let (Self::Memory(store), Some(budget)) = (self, &mut step.resources.memory) {
            let share = if step.output.starts_with(store.root()) { store.limit() } else { store.held() };
            *budget -= share as u64;
        }
    }

    /// What `step` has written, which was the `nth` to run and has succeeded.
    pub fn step_files(&self, step: &StepSpec, nth: usize) -> Result<StepFiles> {
        let dir = self.step_dir(nth);
        let fs = step.files.of(&dir)?;
        let mut rejects = Vec::new();
        if step.limits.bad_records > 0 && fs.status(&dir.join(REJECTS))?.is_some() {
            for file in fs.list(&dir.join(REJECTS))? {
                // The tasks of different steps have the same numbers.
                let mut name = OsString::from(format!("{REJECTS}/step-{nth}-"));
                name.push(file.path.name());
                rejects.push(CarriedFile { from: file.path, to: Path::parse(name)? });
            }
        }
        Ok(StepFiles { fs, dir, rejects, is_carried: false })
    }
}

/// The files of one step in a [`Scratch`]. Dropping this removes those that the job's last step does not carry.
pub struct StepFiles {
    fs: Arc<dyn FileSystem>,
    dir: Path,
    rejects: Vec<CarriedFile>,
    is_carried: bool,
}

impl StepFiles {
    /// The step's directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The files of the records that the step has set aside.
    pub fn rejects(&self) -> &[CarriedFile] {
        &self.rejects
    }

    /// Keeps the step's parts for the job's output, where they will have the paths that they have here.
    pub fn carry(mut self) -> Result<Vec<CarriedFile>> {
        self.is_carried = true;
        let mut carried = Vec::new();
        let mut pending = self.parts()?;
        while let Some(entry) = pending.pop() {
            if entry.is_dir {
                pending.extend(self.fs.list(&entry.path)?);
            } else {
                let to = Path::parse(".")?.join(entry.path.as_std().strip_prefix(self.dir.as_std())?);
                carried.push(CarriedFile { from: entry.path, to });
            }
        }
        Ok(carried)
    }

    /// The parts, and the directories that hold parts.
    fn parts(&self) -> Result<Vec<FileStatus>> {
        let mut entries = self.fs.list(&self.dir)?;
        entries.retain(|entry| entry.path.name() != REJECTS && entry.path.name() != SUCCESS);
        Ok(entries)
    }

    fn remove(&self) -> Result {
        if self.rejects.is_empty() {
            return self.fs.delete(&self.dir, true).map(drop);
        }
        self.fs.delete_files(&Vec::from_iter(self.parts()?.into_iter().map(|part| part.path)))
    }
}

impl Drop for StepFiles {
    fn drop(&mut self) {
        if !self.is_carried {
            // What is left goes with the whole scratch directory.
            let _ = self.remove();
        }
    }
}
