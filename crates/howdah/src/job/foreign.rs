//! For a job whose functions run in another process, as Python's do.
//!
//! Such a job takes its records a batch at a time, and learns its columns only when it is defined. These calls may
//! change in any release.

use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_format::{Batch, InputFormat, OutputFormat};
use howdah_runtime::executor::Attempt;
use howdah_store::Path;
use howdah_table::Field;

use super::datum::Datum;
use super::define::Job;
use super::draft::SharedDraft;
pub use super::emit::Adapter;
use super::emit::Emit;
use super::feed::Feed;
use super::flow::{Mapped, Reduced, Source};
use super::groups::Groups;
use super::input::{Input, Lines};
use super::outputs::Output;
use super::plan::Plan;
use super::reduce::TypedReducer;
use super::stage::{InputAdapter, Stage};

/// The input of a mapper, a batch at a time.
pub struct Batches<'a, 'f>(&'a mut Feed<'f>);

impl Batches<'_, '_> {
    /// Moves to the next batch, if there is one. All records of the last one count as read.
    pub fn advance(&mut self) -> Result<bool> {
        let has_more = self.0.refill()?;
        if has_more {
            self.blame(self.current().record_count());
        }
        Ok(has_more)
    }

    /// The batch.
    pub fn current(&self) -> Batch<'_> {
        self.0.batch.batch()
    }

    /// Makes the mapper's error that of the batch's record with this number, from 1, or of no record for 0.
    pub fn blame(&self, number: usize) {
        self.0.progress.set_read(number as u64);
    }

    /// Sets the batch's record with this number aside, or returns `error` if the job does not allow that.
    pub fn reject(&self, number: usize, error: Error) -> Result {
        self.blame(number);
        self.0.reject(error)?;
        self.blame(self.current().record_count());
        Ok(())
    }

    /// The file in which the task starts, and the offset.
    pub fn start(&self) -> Option<(&Path, u64)> {
        self.0.range().map(|range| (&range.path, range.start))
    }
}

/// Maps the batches of `source`. With `whole_tasks`, `map` is called once for each split.
pub fn map_batches<I: Input, K: Datum, V: Datum>(
    source: Source<I>,
    whole_tasks: bool,
    map: impl Fn(&mut Batches, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
) -> Mapped<K, V> {
    Mapped::new(source.draft, source.origin, whole_tasks, move |feed, out| map(&mut Batches(feed), out))
}

/// Reduces ranges of keys. With `whole_tasks`, `reduce` is called once for each partition.
pub fn reduce_groups<K: Datum, V: Datum>(
    pairs: Mapped<K, V>,
    whole_tasks: bool,
    reduce: impl Fn(&mut Groups<K, V>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
) -> Reduced<K, V> {
    pairs.reduced(TypedReducer::new(whole_tasks, reduce))
}

/// The attempt whose pairs `out` takes.
pub fn attempt_of<K: Datum, V: Datum>(out: &Emit<K, V>) -> Arc<Attempt> {
    out.attempt.upgrade().expect("pairs are emitted during an attempt")
}

/// The tables at `paths`, or those of the operands. Without `columns`, each file gives all of its own.
pub fn tables(job: &Job, paths: Option<&[String]>, columns: Option<Vec<Field>>) -> Source<Lines> {
    let adapter: InputAdapter = Arc::new(move |format: InputFormat, conf| match &columns {
        Some(columns) => format.for_rows(conf, columns.clone()),
        None => format.for_whole_rows(conf),
    });
    match paths {
        Some(paths) => job.source(paths, Some(adapter)),
        None => job.source_of_operands(Some(adapter)),
    }
}

/// The pairs of a step that has not ended.
pub enum Flow<K: Datum, V: Datum> {
    /// Those of its mappers.
    Mapped(Mapped<K, V>),
    /// Those of its reducer.
    Reduced(Reduced<K, V>),
}

impl<K: Datum, V: Datum> Flow<K, V> {
    /// Puts `adapter` behind the code that makes the pairs.
    pub fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> Flow<K2, V2> {
        match self {
            Self::Mapped(mapped) => {
                if mapped.sorts_values {
                    mapped.refuse("the job calls sort_values, which must come just before reduce or shuffle");
                }
                Flow::Mapped(mapped.adapt(adapter))
            }
            Self::Reduced(reduced) => Flow::Reduced(reduced.adapt(adapter)),
        }
    }

    /// Ends a step that writes an output: a table, if it has `columns`, whose rows have been emitted as structs.
    pub fn close(self, columns: Option<Vec<Field>>) -> Closed {
        let (draft, mut stage) = match self {
            Self::Mapped(mapped) => mapped.close(),
            Self::Reduced(reduced) => reduced.close(),
        };
        if let Some(columns) = columns {
            stage.output_format = Some(Arc::new(move |conf, dir| OutputFormat::for_rows(conf, dir, columns.clone())));
        }
        Closed(draft, stage)
    }
}

/// A step that waits to be told where it writes.
pub struct Closed(SharedDraft, Stage);

impl Closed {
    /// Ends the job with it, in `directory` or else in the last operand.
    pub fn write(self, directory: Option<&str>) -> Result<Plan> {
        self.0.borrow_mut().finish(self.1, directory)
    }

    /// Makes it one of several outputs.
    pub fn output(self, name: &str) -> Output {
        Output::new((self.0, self.1), name)
    }
}
