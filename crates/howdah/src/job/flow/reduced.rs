//! The calls on the pairs that a step ends with.

use howdah_core::{Error, Result};

use super::{Mapped, Source};
use crate::job::datum::Datum;
use crate::job::draft::SharedDraft;
use crate::job::emit::{Adapter, EachPair, Emit};
use crate::job::input::Stored;
use crate::job::plan::Plan;
use crate::job::reduce::TypedReducer;
use crate::job::stage::Stage;

/// The pairs that a step ends with.
#[must_use]
pub struct Reduced<K: Datum, V: Datum> {
    pub(super) draft: SharedDraft,
    /// The step, but for its reducer and the types of its output.
    pub(super) stage: Stage,
    pub(super) reducer: TypedReducer<K, V>,
    /// Whether the values of each key have been folded into one, if their type folds.
    pub(super) is_folded: bool,
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    /// Calls `map` for each pair, in the same step. What it emits is written in that order, and is not sorted again.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn means(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<Text, (Sum<u64>, Sum<u64>)>| {
    ///             let [city, age] = fields(line, b',')?;
    ///             out.emit(city, (parse(age)?, 1))
    ///         })
    ///         .shuffle()
    ///         .map_pairs(|city, (sum, count), out: &mut Emit<Text, u64>| out.emit(city, sum / count))
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(means).run("Rome,30\nOslo,7\nRome,40")?.text, "Oslo\t7\nRome\t35\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn map_pairs<K2: Datum, V2: Datum>(
        self,
        map: impl Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Reduced<K2, V2> {
        self.folded().adapt(EachPair(map))
    }

    /// The pairs with one value for each key, if their type folds. A reducer may have emitted several.
    pub(in crate::job) fn folded(self) -> Self {
        if V::FOLDS && !self.is_folded { Mapped::from(self).shuffle() } else { self }
    }

    /// Notes that no key has two values that fold.
    pub(in crate::job) fn known_to_be_folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    /// Puts `adapter` behind the reducer.
    pub(in crate::job) fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> Reduced<K2, V2> {
        Reduced { draft: self.draft, stage: self.stage, reducer: self.reducer.adapt(adapter), is_folded: false }
    }

    /// Ends the step.
    pub(in crate::job) fn close(self) -> (SharedDraft, Stage) {
        (self.draft, Stage { reducer: Some(self.reducer.erase()), types: [K::WRITABLE, V::WRITABLE], ..self.stage })
    }

    /// Makes the pairs the input of another step.
    pub fn then(self) -> Source<Stored<K, V>> {
        if self.stage.total_order {
            let cause = "the job calls total_order, but another step follows: call it in the step that writes";
            self.draft.borrow_mut().refuse(Error::usage(cause));
        }
        let is_folded = self.is_folded;
        let (draft, stage) = self.close();
        let origin = draft.borrow_mut().store(stage);
        Source { is_folded, ..Source::new(draft, origin) }
    }

    /// Starts another step: short for [`then`](Self::then) and [`map`](Source::map).
    pub fn map<K2: Datum, V2: Datum>(
        self,
        map: impl for<'a> Fn((K::Ref<'a>, V::Ref<'a>), &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K2, V2> {
        self.then().map(map)
    }

    /// Ends the job: the pairs go to the directory that the last operand names, in the job's output format. By default
    /// that is a line for each, with a tab between key and value.
    pub fn write(self) -> Result<Plan> {
        let (draft, stage) = self.close();
        draft.borrow_mut().finish(stage, None)
    }

    /// As [`write`](Self::write), to the directory `output`.
    pub fn write_to(self, output: &str) -> Result<Plan> {
        let (draft, stage) = self.close();
        draft.borrow_mut().finish(stage, Some(output))
    }
}
