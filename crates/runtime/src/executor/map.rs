//! The map phase: workers claim pieces of the input, and each piece's work is booked to the attempt of its task.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use howdah_core::error::{InputRange, TaskInput};
use howdah_core::{Result, catch_panic};
use howdah_engine::Shuffle;
use howdah_format::split::FileRange;
use parking_lot::Mutex;

use super::pieces::{Piece, Unit};
use super::worker::{on_threads, run_task};
use super::{Attempt, Grain, Pieces, SharedRange, Worker};
use crate::task::{MapTask, TaskContext, TaskKind};

/// The map tasks that fall to this process, waiting for a program's workers.
pub struct MapPhase {
    ctx: TaskContext,
    tasks: Vec<MapTask>,
    shuffle: Option<Shuffle>,
}

/// What a worker maps in one call.
#[derive(Clone, Copy)]
pub struct MapInput<'a> {
    /// The task that it belongs to.
    pub task: &'a MapTask,
    /// What to read: all of the task's split, or some of it.
    pub ranges: &'a [FileRange],
    /// Its place in input order, in which a key's values must reach the reducer.
    pub rank: u32,
    /// Present if there is one range, which the worker reads in turns with others.
    pub shared: Option<&'a SharedRange>,
}

/// A task that several workers may map. Its one attempt lasts from its first unit to its last.
#[derive(Default)]
struct TaskState {
    attempt: Option<Arc<Attempt>>,
    /// How many of its units no worker has started.
    unstarted: usize,
    /// How many workers are at one of its units.
    working: usize,
}

impl TaskState {
    fn is_done(&self) -> bool {
        self.unstarted == 0 && self.working == 0
    }
}

/// How a worker comes to a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    Claimed,
    /// It helps with a shared range that another worker has claimed.
    Helping,
}

impl MapPhase {
    pub(super) fn new(ctx: TaskContext, tasks: Vec<MapTask>, shuffle: Option<Shuffle>) -> Self {
        Self { ctx, tasks, shuffle }
    }

    /// The job, and the place where it runs.
    pub fn ctx(&self) -> &TaskContext {
        &self.ctx
    }

    /// Where workers put their records. Without one the job is map-only, and each task writes one part.
    pub fn shuffle(&self) -> Option<&Shuffle> {
        self.shuffle.as_ref()
    }

    /// Each task as one piece, in submitted order.
    pub fn whole_tasks(&self) -> Pieces {
        Pieces::whole(&self.tasks, self.ctx.workers())
    }

    /// Pieces that keep all workers busy, cut no more finely than `grain` allows for each range.
    ///
    /// Tasks stay whole if each writes a part, or if they may be retried: one worker must then be able to take back
    /// all that a failed attempt has made.
    pub fn cut(&self, grain: impl Fn(&MapTask, &FileRange) -> Grain) -> Pieces {
        if self.shuffle.is_none() || self.ctx.may_retry(TaskKind::Map) {
            return Pieces::cut(&self.tasks, self.ctx.workers(), |_, _| Grain::Task);
        }
        Pieces::cut(&self.tasks, self.ctx.workers(), grain)
    }

    /// Maps all `pieces`, with a new worker on each of [their threads](Pieces::threads).
    pub fn run<'a, W: Worker<MapInput<'a>>>(
        &'a self,
        pieces: &'a Pieces,
        new_worker: impl Fn() -> Result<W> + Sync,
    ) -> Result {
        let mut states: Vec<Mutex<TaskState>> = self.tasks.iter().map(|_| Mutex::default()).collect();
        for unit in pieces.list.iter().flat_map(|piece| &piece.units) {
            states[unit.task].get_mut().unstarted += 1;
        }
        for piece in &pieces.list {
            self.ctx.read_ahead().add_piece(piece.units.iter().flat_map(|unit| &unit.ranges));
        }
        let next = AtomicUsize::new(0);
        let mapped = on_threads(&self.ctx, pieces.threads(), || {
            let mut worker = new_worker()?;
            while let Some(piece) = pieces.list.get(next.fetch_add(1, Relaxed)) {
                self.run_piece(&mut worker, piece, Arrival::Claimed, &states)?;
            }
            for piece in pieces.list.iter().filter(|piece| piece.shared.is_some()) {
                self.run_piece(&mut worker, piece, Arrival::Helping, &states)?;
            }
            worker.finish()
        });
        self.ctx.read_ahead().clear();
        mapped
    }

    fn run_piece<'a>(
        &'a self,
        worker: &mut impl Worker<MapInput<'a>>,
        piece: &'a Piece,
        arrival: Arrival,
        states: &[Mutex<TaskState>],
    ) -> Result {
        for Unit { task: place, ranges } in &piece.units {
            let task = &self.tasks[*place];
            let input = MapInput { task, ranges, rank: piece.rank, shared: piece.shared.as_ref() };
            if self.ctx.may_retry(TaskKind::Map) {
                run_task(&self.ctx, TaskKind::Map, task.index, &describe(task), worker, input)?;
            } else {
                self.run_unit(worker, input, arrival, &states[*place])?;
            }
        }
        Ok(())
    }

    /// Maps some of a task that has only one attempt. The first worker to come begins that, and the last commits it.
    fn run_unit<'a>(
        &self,
        worker: &mut impl Worker<MapInput<'a>>,
        input: MapInput<'a>,
        arrival: Arrival,
        state: &Mutex<TaskState>,
    ) -> Result {
        self.ctx.check()?;
        let attempt = {
            let mut state = state.lock();
            if state.is_done() {
                return Ok(());
            }
            if arrival == Arrival::Claimed {
                state.unstarted -= 1;
            }
            state.working += 1;
            let begin = || Attempt::begin(&self.ctx, TaskKind::Map, input.task.index, 0, describe(input.task));
            state.attempt.get_or_insert_with(begin).clone()
        };

        // A worker that fails stays among the `working`, so no other commits the attempt.
        catch_panic(|| worker.run(&attempt, input)).map_err(|error| attempt.fail(error))?;

        let mut state = state.lock();
        state.working -= 1;
        if !state.is_done() {
            return Ok(());
        }
        state.attempt = None;
        attempt.commit()
    }
}

fn describe(task: &MapTask) -> TaskInput {
    let describe_range =
        |range: &FileRange| InputRange { file: range.path.to_string(), start: range.start, length: range.length };
    TaskInput::Split(task.split.ranges.iter().map(describe_range).collect())
}
