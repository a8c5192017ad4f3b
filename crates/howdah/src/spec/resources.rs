//! How much of this machine a job may use.

use std::path::PathBuf;

use crate::conf::Configuration;
use crate::{Context, Error, Result, os};

const MEMORY: &str = "howdah.memory";
const WORKERS: &str = "howdah.workers";
const LOCAL_DIRS: &str = "mapreduce.cluster.local.dir";

const MIN_MEMORY: u64 = 1 << 20;
const MAX_WORKERS: i64 = 1024;
/// The least default budget, on a machine that seems to have nothing free.
const LEAST_DEFAULT: u64 = 16 << 20;

/// The engine's share of this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// The budget in bytes: `howdah.memory`, by default half of what is free.
    pub memory: usize,
    /// The threads or child processes at work at once: `howdah.workers`, by default one for each core, but no
    /// more than the budget can feed.
    pub workers: usize,
}

impl Resources {
    /// Reads the settings, and asks the machine for those that are missing.
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let memory = match conf.raw(MEMORY) {
            Some(_) => conf.get_size(MEMORY, 0)?,
            None => (os::free_memory() / 2).max(LEAST_DEFAULT),
        };
        if memory < MIN_MEMORY {
            return Err(Error::usage(format!("{MEMORY} is {memory} bytes: it must be at least 1m"))
                .with_hint("give a unit, as in 256m or 2g"));
        }
        let workers = match conf.raw(WORKERS) {
            Some(_) => conf.get_int(WORKERS, 0)?,
            None => (os::cores() as i64).min(MAX_WORKERS),
        };
        if !(1..=MAX_WORKERS).contains(&workers) {
            return Err(Error::usage(format!("{WORKERS} is {workers}: it must be from 1 to {MAX_WORKERS}")));
        }
        let memory = usize::try_from(memory).unwrap_or(usize::MAX);
        Ok(Self { memory, workers: howdah_engine::usable_workers(memory, workers as usize) })
    }
}

/// Where spills and working directories go: each of `mapreduce.cluster.local.dir`, made if missing, else one directory
/// on a disk. Never empty.
pub fn spill_directories(conf: &Configuration) -> Result<Vec<PathBuf>> {
    let make = |dir: &String| {
        let dir = std::path::absolute(dir.strip_prefix("file:").unwrap_or(dir))?;
        std::fs::create_dir_all(&dir).context(|| format!("{LOCAL_DIRS}: {}", dir.display()))?;
        Ok(dir)
    };
    let listed = conf.get_list(LOCAL_DIRS)?;
    if listed.is_empty() { Ok(vec![os::disk_temp_dir()]) } else { listed.iter().map(make).collect() }
}
