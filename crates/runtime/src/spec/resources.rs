//! How much of this machine a job may use.

use std::path::PathBuf;
use std::sync::Arc;

use howdah_core::conf::{Configuration, protect};
use howdah_core::os::Reservation;
use howdah_core::{Error, Result, logging, os};
use rustix::fs::Access;
use serde::{Deserialize, Serialize};

use super::StepSpec;
use super::keys::{LOCAL_DIRS, MEMORY, WORKERS};
use super::write::replace;

const MIN_MEMORY: u64 = 1 << 20;
const MAX_WORKERS: i64 = 1024;
/// The least default budget, on a machine that seems to have nothing free.
const LEAST_DEFAULT: u64 = 16 << 20;
/// The most that a job takes of what other jobs have reserved but not yet used. On this much the engine runs at
/// nearly full speed, so a crowd of idle jobs cannot make a busy one crawl.
const MOST_OVERBOOKED: u64 = 256 << 20;
/// The addresses that one worker needs beside the budget: the stacks of its threads, and the buffers of its pipes.
const WORKER_ADDRESSES: u64 = 32 << 20;

/// What a step asks of the machine that runs it. The machine decides what is left open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceRequest {
    /// The engine's budget in bytes: `howdah.memory`.
    pub memory: Option<u64>,
    /// The threads or child processes at work at once: `howdah.workers`.
    pub workers: Option<u64>,
    /// Where spills and working directories go: `mapreduce.cluster.local.dir`.
    local_dirs: Vec<PathBuf>,
}

impl ResourceRequest {
    /// Reads the three settings.
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let mut request = Self { memory: None, workers: None, local_dirs: Vec::new() };
        if conf.raw(WORKERS).is_some() {
            let workers = conf.get_int(WORKERS, 1)?;
            if !(1..=MAX_WORKERS).contains(&workers) {
                return Err(Error::usage(format!("{WORKERS} is {workers}: it must be from 1 to {MAX_WORKERS}")));
            }
            request.workers = Some(workers.unsigned_abs());
        }
        if let Some(memory) = conf.get_optional_size(MEMORY)? {
            if memory < MIN_MEMORY {
                return Err(Error::usage(format!("{MEMORY} is {memory} bytes: it must be at least 1m"))
                    .with_hint("give a unit, as in 256m or 2g"));
            }
            request.memory = Some(memory);
        }
        for dir in conf.get_list(LOCAL_DIRS)? {
            request.local_dirs.push(dir.strip_prefix("file:").unwrap_or(&dir).into());
        }
        Ok(request)
    }

    /// Where spills and working directories go: each directory that was asked for, made if missing, or else one on a
    /// disk. There is at least one.
    ///
    /// A site lists the disks of its workers, which this machine may lack. As in Hadoop, those are passed over.
    pub fn spill_directories(&self) -> Result<Vec<PathBuf>> {
        let mut dirs = Vec::new();
        let mut problems = Vec::new();
        for dir in &self.local_dirs {
            let dir = std::path::absolute(dir)?;
            match make_writable(&dir) {
                Ok(()) => dirs.push(dir),
                Err(error) => problems.push(format!("{}: {error}", dir.display())),
            }
        }
        if dirs.is_empty() {
            dirs.push(os::disk_temp_dir());
        }
        if !problems.is_empty() {
            let used: Vec<_> = dirs.iter().map(|dir| dir.display().to_string()).collect();
            let message = format!("{LOCAL_DIRS}: using {}, and not {}", used.join(", "), problems.join("; "));
            logging::log_once(log::Level::Warn, "fs.LocalDirAllocator", message);
        }
        Ok(dirs)
    }
}

fn make_writable(dir: &std::path::Path) -> std::io::Result<()> {
    std::fs::create_dir_all(dir)?;
    Ok(rustix::fs::access(dir, Access::WRITE_OK | Access::EXEC_OK)?)
}

impl StepSpec {
    /// Fits the step into a container: `memory` bytes, so many `workers`, and temporary files under `local_dir`.
    pub fn confine(&mut self, memory: u64, workers: u64, local_dir: PathBuf) {
        // The user's code sees the settings, and the client's values would mislead it.
        replace(&mut self.conf, MEMORY, memory);
        replace(&mut self.conf, WORKERS, workers);
        replace(&mut self.conf, LOCAL_DIRS, protect(local_dir.display()));
        self.resources = ResourceRequest { memory: Some(memory), workers: Some(workers), local_dirs: vec![local_dir] };
    }
}

/// The engine's share of this machine.
#[derive(Clone, Debug)]
pub struct Resources {
    /// The budget in bytes: `howdah.memory`, by default half of what is free and no other job has reserved.
    pub memory: usize,
    /// The threads or child processes at work at once: `howdah.workers`, by default one for each core, but no
    /// more than the budget can feed.
    pub workers: usize,
    /// Other jobs leave the budget alone for as long as any clone lives.
    _reservation: Arc<Reservation>,
}

impl Resources {
    /// Asks the machine for what `request` leaves open, and reserves the budget.
    pub fn reserve(request: &ResourceRequest) -> Result<Self> {
        // Under `ulimit`, the budget gets a half of the addresses, the workers a quarter and the heaps an eighth.
        let addresses = os::free_under_ulimit();
        if let Some(addresses) = addresses {
            os::limit_heap_reservations(addresses / 8);
        }
        let most_workers = addresses.map_or(u64::MAX, |addresses| addresses / 4 / WORKER_ADDRESSES);
        let default_workers = (os::cores() as u64).min(most_workers).clamp(1, MAX_WORKERS as u64);
        let workers = request.workers.unwrap_or(default_workers);

        let reservation = Reservation::make(|| request.memory.unwrap_or_else(default_budget));
        let memory = usize::try_from(reservation.bytes()).unwrap_or(usize::MAX);
        let workers = howdah_engine::usable_workers(memory, workers as usize);
        Ok(Self { memory, workers, _reservation: Arc::new(reservation) })
    }
}

fn default_budget() -> u64 {
    let free = os::free_memory();
    let unreserved = os::unreserved_memory().min(free);
    let overbooked = (free / 32).min(MOST_OVERBOOKED);
    (unreserved / 2).max(overbooked).max(LEAST_DEFAULT)
}
