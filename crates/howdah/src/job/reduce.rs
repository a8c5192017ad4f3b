//! A step's reducer, as the executor calls it.

use howdah_core::counters::{self, Counters};
use howdah_core::{Result, catch_panic};
use howdah_engine::Merge;
use howdah_runtime::executor::{Attempt, MergeReducer, PartSink, Progress, ReducePhase};
use howdah_runtime::task::{IoCounts, TaskContext};

use super::datum::Datum;
use super::emit::{Adapter, Emit};
use super::groups::Groups;
use super::stage::Stage;

/// What a reducer reads.
pub(super) struct ReduceInput<'a, 'm> {
    ctx: &'a TaskContext,
    progress: &'a Progress,
    merge: &'a mut Merge<'m>,
    key_is_last: bool,
}

/// Reduces all that a merge gives, and returns how many groups and records that was.
type TypedFn<K, V> = dyn Fn(ReduceInput<'_, '_>, &mut Emit<'_, K, V>) -> Result<(u64, u64)> + Send + Sync;

/// A reducer that emits pairs of `K` and `V`. More code can still be put behind it.
pub(super) struct TypedReducer<K: Datum, V: Datum> {
    reduce: Box<TypedFn<K, V>>,
    /// Whether it must see each partition whole.
    whole_tasks: bool,
    /// Whether it emits each pair as it is.
    pub is_identity: bool,
}

impl<K: Datum, V: Datum> TypedReducer<K, V> {
    pub fn new<K0: Datum, V0: Datum>(
        whole_tasks: bool,
        reduce: impl Fn(&mut Groups<K0, V0>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Self {
        let reduce = move |input: ReduceInput, out: &mut Emit<K, V>| {
            let mut groups = Groups::new(input.ctx, input.progress, input.merge, input.key_is_last);
            catch_panic(|| reduce(&mut groups, out)).map_err(|error| groups.locate(error))?;
            Ok(groups.finish())
        };
        Self { reduce: Box::new(reduce), whole_tasks, is_identity: false }
    }

    /// The reducer whose pairs go through `adapter`.
    pub fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> TypedReducer<K2, V2> {
        let reduce = move |input: ReduceInput, out: &mut Emit<K2, V2>| {
            catch_panic(|| adapter.run(out, |inner| (self.reduce)(input, inner)))
        };
        TypedReducer { reduce: Box::new(reduce), whole_tasks: self.whole_tasks, is_identity: false }
    }

    pub fn erase(self) -> Reducer {
        let reduce = move |stage: &Stage, attempt: &Attempt, progress: &Progress, merge: &mut Merge, sink: PartSink| {
            let (ctx, input_bytes) = (attempt.ctx(), merge.bytes());
            let mut out = Emit::to_part(ctx, stage, progress, sink);
            out.attempt = attempt.handle();
            let reduced =
                (self.reduce)(ReduceInput { ctx, progress, merge, key_is_last: !stage.sorts_values }, &mut out);
            out.check_no_failure()?;
            let (group_count, input_records) = reduced?;

            let mut counters = Counters::new();
            counters.count(counters::REDUCE_INPUT_GROUPS, group_count);
            counters.count(counters::REDUCE_INPUT_RECORDS, input_records);
            let output_records = out.report(counters::REDUCE_OUTPUT_RECORDS, stage.counter_names(), &mut counters);
            out.finish()?;
            attempt.add_counts(IoCounts { input_bytes, input_records, output_records }, &counters);
            Ok(())
        };
        Reducer { reduce: Box::new(reduce), whole_tasks: self.whole_tasks, is_identity: self.is_identity }
    }
}

/// Reduces all that a merge gives into a part.
type ReduceFn = dyn Fn(&Stage, &Attempt, &Progress, &mut Merge<'_>, PartSink<'_>) -> Result + Send + Sync;

/// A reducer, with its types erased.
pub(super) struct Reducer {
    reduce: Box<ReduceFn>,
    /// Whether it must see each partition whole.
    whole_tasks: bool,
    pub is_identity: bool,
}

impl Reducer {
    pub fn run(&self, stage: &Stage, phase: &ReducePhase) -> Result {
        phase.run_merges(&StageReducer { reducer: self, stage })
    }
}

/// A reducer together with the step that it belongs to.
struct StageReducer<'a> {
    reducer: &'a Reducer,
    stage: &'a Stage,
}

impl MergeReducer for StageReducer<'_> {
    fn needs_whole_partitions(&self) -> bool {
        self.reducer.whole_tasks
    }

    fn reduce(&self, attempt: &Attempt, progress: &Progress, merge: &mut Merge<'_>, sink: PartSink<'_>) -> Result {
        (self.reducer.reduce)(self.stage, attempt, progress, merge, sink)
    }
}
