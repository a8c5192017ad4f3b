//! Keeps runs, in memory while the budget allows and in spill files after that.
//!
//! A run's place is chosen once, before it is written: nothing is moved out of memory later. So a job that is a little
//! too large for its budget spills only the excess. Each worker appends its spilled runs to a file of its own.
//!
//! A merge needs a read buffer for each spilled run. If there are too many of them for one worker's memory,
//! [`RunStorage::finish`] first merges some into longer runs, and no more of them than it must. It joins only neighbours in
//! [`Rank`], so that equal keys keep their order.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::budget::{self, Budget};
use crate::index::STRIDE;
use crate::merge::Merge;
use crate::record::{PADDING, RecordLayout};
use crate::run::{Memory, Rank, Run, RunWriter, SpillFile, Storage};
use crate::threads::{Stopped, Threads};

/// A run below this size comes from the heap, which packs small ones better than pages do.
const SMALL_RUN: usize = 256 << 10;

/// A spill file takes no further run past this size, so that merged runs give their space back.
const SPILL_FILE: u64 = 1 << 30;

/// The least that a merge reads of a spilled run at a time.
const MIN_READ: usize = 8 << 10;

/// The most that a merge reads of a spilled run at a time.
const MAX_READ: usize = 128 << 10;

/// The file that one worker spills to, and its length. Workers do not share one, as writes to a file take turns.
pub(crate) type Spill = Option<(Arc<SpillFile>, u64)>;

/// The runs of one shuffle.
pub(crate) struct RunStorage {
    pub layout: RecordLayout,
    pub budget: Arc<Budget>,
    pub cancelled: AtomicBool,
    pub spilled_bytes: AtomicU64,
    dirs: Vec<PathBuf>,
    files_made: AtomicUsize,
    runs_made: AtomicU64,
    finished: Mutex<FinishedRuns>,
}

struct FinishedRuns {
    runs: Vec<Run>,
    index_memory: usize,
    /// The bytes between index marks in new runs. It doubles whenever the indexes are thinned.
    stride: u64,
}

impl RunStorage {
    pub fn new(layout: RecordLayout, budget: Arc<Budget>, dirs: Vec<PathBuf>) -> Self {
        Self {
            layout,
            budget,
            cancelled: AtomicBool::new(false),
            spilled_bytes: AtomicU64::new(0),
            dirs,
            files_made: AtomicUsize::new(0),
            runs_made: AtomicU64::new(0),
            finished: Mutex::new(FinishedRuns { runs: Vec::new(), index_memory: 0, stride: STRIDE }),
        }
    }

    /// The rank of a new run of `source`.
    pub fn next_rank(&self, source: u64) -> Rank {
        Rank { source, sequence: self.runs_made.fetch_add(1, Relaxed) }
    }

    /// Finds a place for a run of `len` bytes.
    pub fn start_run(&self, rank: Rank, len: u64, spill: &mut Spill) -> io::Result<RunWriter> {
        let size = len as usize + PADDING;
        let storage = match self.budget.lend(size) {
            Some(_loan) => {
                let memory =
                    if size < SMALL_RUN { Memory::Heap(vec![0; size]) } else { Memory::Mapped(budget::map(size)?) };
                Storage::Resident { memory, _loan }
            }
            None => {
                let (file, start) = match spill.take() {
                    Some((file, start)) if start < SPILL_FILE => (file, start),
                    _ => (Arc::new(self.new_spill_file()?), 0),
                };
                *spill = Some((file.clone(), start + len));
                self.spilled_bytes.fetch_add(len, Relaxed);
                Storage::Spilled { file, start }
            }
        };
        Ok(RunWriter::new(rank, storage, self.finished.lock().stride))
    }

    fn new_spill_file(&self) -> io::Result<SpillFile> {
        if self.dirs.is_empty() {
            return Err(io::Error::other("no directory to spill to"));
        }
        let number = self.files_made.fetch_add(1, Relaxed);
        SpillFile::create(self.dirs[number % self.dirs.len()].clone())
    }

    /// Takes a finished run. When the indexes outgrow their share, all are thinned.
    pub fn add(&self, run: Run) {
        let finished = &mut *self.finished.lock();
        finished.index_memory += run.index.memory();
        finished.runs.push(run);
        while finished.index_memory > self.budget.indexes {
            for run in &mut finished.runs {
                run.index.thin();
            }
            finished.index_memory = finished.runs.iter().map(|run| run.index.memory()).sum();
            finished.stride = finished.stride.saturating_mul(2).min(1 << 40);
        }
    }

    /// Drops the runs of `source`.
    pub fn discard(&self, source: u64) {
        self.finished.lock().runs.retain(|run| run.rank.source != source);
    }

    fn take_runs(&self) -> Vec<Run> {
        let finished = &mut *self.finished.lock();
        finished.index_memory = 0;
        finished.runs.sort_unstable_by_key(|run| run.rank);
        std::mem::take(&mut finished.runs)
    }

    /// All runs in rank order, merged down until a worker can read them all at once.
    pub fn finish(&self, workers: usize) -> io::Result<Vec<Run>> {
        loop {
            let runs = self.take_runs();
            let needed: usize = runs.iter().map(read_memory).sum();
            let excess = needed.saturating_sub(self.read_allowance());
            if excess == 0 || runs.iter().filter(|run| read_memory(run) > 0).count() <= 2 {
                return Ok(runs);
            }
            let groups = Mutex::new(self.group(runs, excess, workers).into_iter());
            let outcomes = Threads::up_to(workers).run(|| {
                let mut spill = None;
                loop {
                    let Some(group) = groups.lock().next() else { return Ok(()) };
                    self.merge_group(group, &mut spill)?;
                }
            });
            outcomes.into_iter().collect::<io::Result<()>>()?;
        }
    }

    /// Groups neighbouring runs, so that merging each group saves `excess` read memory in all, or as
    /// much as one pass can.
    fn group(&self, runs: Vec<Run>, mut excess: usize, workers: usize) -> Vec<Vec<Run>> {
        let limit = self.read_allowance().min(excess.div_ceil(workers) + MIN_READ);
        let mut groups: Vec<Vec<Run>> = Vec::new();
        // The read memory of the last group, and how many of its runs are spilled.
        let mut total = 0;
        let mut spilled = 0;
        for run in runs {
            let memory = read_memory(&run);
            match groups.last_mut() {
                // A group starts with a spilled run. It takes a second whatever the limit, or no pass would gain.
                Some(group) if excess > 0 && spilled > 0 && (spilled < 2 || total + memory <= limit) => {
                    excess = excess.saturating_sub(memory.min(total));
                    group.push(run);
                }
                _ => {
                    total = 0;
                    spilled = 0;
                    groups.push(vec![run]);
                }
            }
            total += memory;
            if memory > 0 {
                spilled += 1;
            }
        }
        groups
    }

    fn merge_group(&self, mut runs: Vec<Run>, spill: &mut Spill) -> io::Result<()> {
        if runs.len() > 1 {
            let mut writer = self.start_run(runs[0].rank, runs.iter().map(|run| run.len).sum(), spill)?;
            let mut merge = self.merge(&runs);
            merge.open(runs.iter().map(Run::whole), &[], None)?;
            while merge.advance()? {
                if self.cancelled.load(Relaxed) {
                    return Err(Stopped.into());
                }
                writer.extend(std::iter::once(merge.stored()))?;
            }
            runs = vec![writer.finish()?];
        }
        for run in runs {
            self.add(run);
        }
        Ok(())
    }

    /// Half of a worker's memory reads runs; the other half holds its output.
    fn read_allowance(&self) -> usize {
        self.budget.working / 2
    }

    /// A merge of `runs` that stays within one worker's memory.
    pub fn merge<'a>(&self, runs: &'a [Run]) -> Merge<'a> {
        let spilled = runs.iter().filter(|run| read_memory(run) > 0).count();
        Merge::new(self.layout, (self.read_allowance() / spilled.max(1)).clamp(MIN_READ, MAX_READ))
    }
}

/// The least memory in which a merge can read a run.
fn read_memory(run: &Run) -> usize {
    match run.storage {
        Storage::Resident { .. } => 0,
        Storage::Spilled { .. } => run.largest.max(MIN_READ),
    }
}
