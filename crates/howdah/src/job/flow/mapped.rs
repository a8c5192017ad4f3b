//! The calls on a mapper's pairs, up to the shuffle.

use std::rc::Rc;
use std::sync::Arc;

use howdah_core::{Error, Result};

use super::{Reduced, Source};
use crate::job::datum::Datum;
use crate::job::draft::SharedDraft;
use crate::job::emit::{Adapter, EachPair, Emit};
use crate::job::feed::Feed;
use crate::job::groups::{Groups, Values};
use crate::job::input::Stored;
use crate::job::lookup::Lookup;
use crate::job::map::{Mapper, Mappers};
use crate::job::plan::Plan;
use crate::job::reduce::TypedReducer;
use crate::job::stage::{InputOrigin, Stage};

/// The pairs of one or more mappers, which wait to be shuffled or written.
#[must_use]
pub struct Mapped<K: Datum, V: Datum> {
    pub(in crate::job) draft: SharedDraft,
    pub(in crate::job) origins: Vec<InputOrigin>,
    /// The datasets that the mappers look keys up in.
    pub(in crate::job) lookups: Vec<Lookup>,
    pub(in crate::job) mappers: Mappers<K, V>,
    pub(in crate::job) reducers: Option<u32>,
    pub(in crate::job) sorts_values: bool,
    pub(in crate::job) total_order: bool,
    /// Whether the values of each key have been folded into one, if their type folds.
    pub(in crate::job) is_folded: bool,
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    pub(in crate::job) fn new(
        draft: SharedDraft,
        origin: InputOrigin,
        whole_tasks: bool,
        map: impl Fn(&mut Feed, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Self {
        let mappers = Mappers::new(vec![Mapper { run: Box::new(map), whole_tasks }]);
        Self {
            draft,
            origins: vec![origin],
            lookups: Vec::new(),
            mappers,
            reducers: None,
            sorts_values: false,
            total_order: false,
            is_folded: false,
        }
    }

    /// Calls `map` for each pair, in the same step. Values that fold are folded first, which takes a shuffle.
    pub fn map_pairs<K2: Datum, V2: Datum>(
        self,
        map: impl Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K2, V2> {
        if self.is_yet_to_fold() {
            return self.shuffle().map_pairs(map).into();
        }
        if self.mappers.partitioner.is_some() || self.sorts_values {
            self.refuse("the job calls partition_by or sort_values, and then map_pairs: call map_pairs first");
        }
        self.adapt(EachPair(map))
    }

    /// Whether a key may have several values of a type that folds.
    pub(in crate::job) fn is_yet_to_fold(&self) -> bool {
        V::FOLDS && !self.is_folded
    }

    /// As [`adapt`](Self::adapt), for an adapter that leaves keys as they are. The shuffle stays as it was set up.
    pub(in crate::job) fn adapt_values<V2: Datum>(mut self, adapter: impl Adapter<K, V, K, V2>) -> Mapped<K, V2> {
        let (partitioner, sorts_values) = (self.mappers.partitioner.take(), self.sorts_values);
        let mut adapted = self.adapt(adapter);
        adapted.mappers.partitioner = partitioner;
        Mapped { sorts_values, ..adapted }
    }

    /// Puts `adapter` behind each mapper. Of the calls that set up the shuffle, only `reducers` is kept.
    pub(in crate::job) fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> Mapped<K2, V2> {
        let adapter = Arc::new(adapter);
        let mappers = self.mappers.mappers.into_iter().map(|mapper| mapper.adapt(adapter.clone())).collect();
        Mapped {
            draft: self.draft,
            origins: self.origins,
            lookups: self.lookups,
            mappers: Mappers::new(mappers),
            reducers: self.reducers,
            sorts_values: false,
            total_order: self.total_order,
            is_folded: false,
        }
    }

    /// Adds the pairs of another input. Under each key, the values of `self` come before those of `other`, on
    /// which a join of your own can be built.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn join(job: &mut Job) -> Result<Plan> {
    ///     let [users, orders, output] = job.operands("USERS ORDERS OUT")?;
    ///     let tagged = |is_user| {
    ///         move |line: &[u8], out: &mut Emit<Text, (bool, Text)>| {
    ///             let (id, rest) = key_value(line, b',');
    ///             out.emit(id, (is_user, rest))
    ///         }
    ///     };
    ///     let (users, orders) = (job.lines_of([users]).map(tagged(true)), job.lines_of([orders]).map(tagged(false)));
    ///     users
    ///         .union(orders)
    ///         .reduce_with(Vec::new, |name, _, rows, out: &mut Emit<Text, Text>| {
    ///             let Some((true, user)) = rows.next()? else { return Ok(()) };
    ///             user.clone_into(name);
    ///             while let Some((_, order)) = rows.next()? {
    ///                 out.emit(name, order)?;
    ///             }
    ///             Ok(())
    ///         })
    ///         .write_to(&output)
    /// }
    ///
    /// let out = howdah::test(join).input("1,Ada\n2,Alan").run("2,tea\n3,jam\n1,ink\n2,bun")?;
    /// assert_eq!(out.text, "Ada\tink\nAlan\ttea\nAlan\tbun\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn union(self, other: Self) -> Self {
        self.union_for("union", other)
    }

    /// The union that `call` makes, which a refusal names.
    pub(in crate::job) fn union_for(mut self, call: &str, other: Self) -> Self {
        if !Rc::ptr_eq(&self.draft, &other.draft) {
            self.refuse(format!("{call} joins the inputs of two different jobs"));
        }
        if let (Some(ours), Some(theirs)) = (self.reducers, other.reducers)
            && ours != theirs
        {
            self.refuse(format!("one side of a {call} calls reducers({ours}), and the other reducers({theirs})"));
        }
        if self.mappers.partitioner.is_some() && other.mappers.partitioner.is_some() {
            self.refuse(format!("both sides of a {call} call partition_by: call it on one side only"));
        }
        self.origins.extend(other.origins);
        self.lookups.extend(other.lookups);
        self.mappers.mappers.extend(other.mappers.mappers);
        self.mappers.partitioner = self.mappers.partitioner.or(other.mappers.partitioner);
        Self {
            reducers: self.reducers.or(other.reducers),
            sorts_values: self.sorts_values || other.sorts_values,
            total_order: self.total_order || other.total_order,
            is_folded: false,
            ..self
        }
    }

    /// Fixes the number of reducers, and so of parts, which `mapreduce.job.reduces` gives otherwise. The job is refused
    /// if that key is final with another value, or if it is set for the job and no step takes its value.
    pub fn reducers(self, count: u32) -> Self {
        Self { reducers: Some(count), ..self }
    }

    /// Chooses each key's reducer, from the key and the number of reducers, in place of Hadoop's hash.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn halves(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<u32, ()>| out.emit(parse(line)?, ()))
    ///         .reducers(2)
    ///         .partition_by(|number, _| u32::from(number >= 10))
    ///         .shuffle()
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(halves).run("12\n9\n10\n3")?.parts, ["3\n9\n", "10\n12\n"]);
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn partition_by(mut self, choose: impl Fn(K::Ref<'_>, u32) -> u32 + Send + Sync + 'static) -> Self {
        self.mappers.partitioner = Some(Box::new(choose));
        self
    }

    /// Gives each reducer a range of keys, so that the parts, joined in order, are sorted. They are of about equal size.
    /// It is for the step that writes the output, and does what `howdah.output.total-order=true` does.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn sorted(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<u32, ()>| out.emit(parse(line)?, ()))
    ///         .reducers(2)
    ///         .total_order()
    ///         .shuffle()
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(sorted).run("12\n9\n10\n3")?.parts, ["3\n9\n", "10\n12\n"]);
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn total_order(self) -> Self {
        Self { total_order: true, ..self }
    }

    /// Sorts each key's values too: a secondary sort.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn latest_page(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<Text, (Desc<u64>, Text)>| {
    ///             let [user, time, page] = fields(line, b' ')?;
    ///             out.emit(user, (parse(time)?, page))
    ///         })
    ///         .sort_values()
    ///         .reduce(|user, visits, out: &mut Emit<Text, Text>| match visits.next()? {
    ///             Some((_, page)) => out.emit(user, page),
    ///             None => Ok(()),
    ///         })
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(latest_page).run("ada 9 /a\nal 1 /c\nada 10 /b")?.text, "ada\t/b\nal\t/c\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn sort_values(self) -> Self {
        Self { sorts_values: true, ..self }
    }

    /// Sorts the pairs by key. Values that fold become one for each key.
    pub fn shuffle(self) -> Reduced<K, V> {
        let mut shuffled: Reduced<K, V> = self.reduce(|key, values, out| {
            while let Some(value) = values.next()? {
                out.emit(key, value)?;
            }
            Ok(())
        });
        shuffled.reducer.is_identity = !V::FOLDS;
        shuffled.known_to_be_folded()
    }

    /// Calls `reduce` for each key, on all cores. The output is in key order all the same.
    pub fn reduce<K2: Datum, V2: Datum>(
        self,
        reduce: impl Fn(K::Ref<'_>, &mut Values<V>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Reduced<K2, V2> {
        self.reduce_with(|| (), move |(), key, values, out| reduce(key, values, out))
    }

    /// As [`reduce`](Self::reduce), with a value from `scratch` to reuse, such as a buffer. Many are made, and which
    /// keys share one is not defined.
    pub fn reduce_with<S, K2: Datum, V2: Datum>(
        self,
        scratch: impl Fn() -> S + Send + Sync + 'static,
        reduce: impl Fn(&mut S, K::Ref<'_>, &mut Values<V>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Reduced<K2, V2> {
        self.reduced(TypedReducer::new(false, move |groups: &mut Groups<K, V>, out| {
            let mut scratch = scratch();
            while let Some((key, values)) = groups.next()? {
                reduce(&mut scratch, key, values, out)?;
            }
            Ok(())
        }))
    }

    /// Calls `reduce` once for each reducer, to run the loop itself: for the top N, numbering or totals.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn top_two(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<Desc<i64>, ()>| out.emit(parse(line)?, ()))
    ///         .reduce_task(|numbers, out: &mut Emit<u32, i64>| {
    ///             for place in 1..=2 {
    ///                 let Some((number, _)) = numbers.next()? else { break };
    ///                 out.emit(place, number)?;
    ///             }
    ///             Ok(())
    ///         })
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(top_two).run("5\n-1\n70")?.text, "1\t70\n2\t5\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn reduce_task<K2: Datum, V2: Datum>(
        self,
        reduce: impl Fn(&mut Groups<K, V>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Reduced<K2, V2> {
        self.reduced(TypedReducer::new(true, reduce))
    }

    /// Ends a map-only job: each split's pairs go, unsorted, to a part in the directory that the last operand names.
    pub fn write(self) -> Result<Plan> {
        let (draft, stage) = self.close();
        draft.borrow_mut().finish(stage, None)
    }

    /// As [`write`](Self::write), to the directory `output`.
    pub fn write_to(self, output: &str) -> Result<Plan> {
        let (draft, stage) = self.close();
        draft.borrow_mut().finish(stage, Some(output))
    }

    pub(in crate::job) fn refuse(&self, cause: impl std::fmt::Display) {
        self.draft.borrow_mut().refuse(Error::usage(cause));
    }

    /// The first call that has been made, of those that mean something only to a shuffle.
    fn call_for_shuffle(&self) -> Option<&'static str> {
        if self.reducers.is_some_and(|count| count > 0) {
            Some("reducers")
        } else if self.mappers.partitioner.is_some() {
            Some("partition_by")
        } else if self.total_order {
            Some("total_order")
        } else {
            self.sorts_values.then_some("sort_values")
        }
    }

    pub(in crate::job) fn refuse_calls_for_shuffle(&self) {
        if let Some(call) = self.call_for_shuffle() {
            self.refuse(format!("the job calls {call}, which needs a shuffle: call shuffle() before write()"));
        }
    }

    /// Ends a map-only step.
    pub(in crate::job) fn close(self) -> (SharedDraft, Stage) {
        self.refuse_calls_for_shuffle();
        Self { reducers: Some(0), ..self }.into_stage()
    }

    pub(in crate::job) fn reduced<K2: Datum, V2: Datum>(self, reducer: TypedReducer<K2, V2>) -> Reduced<K2, V2> {
        if self.reducers == Some(0) {
            self.refuse("the job calls reducers(0), and then shuffles or reduces: call write() straight after map");
        }
        let (draft, stage) = self.into_stage();
        Reduced { draft, stage, reducer, is_folded: false }
    }

    /// The step, as yet without a reducer.
    fn into_stage(self) -> (SharedDraft, Stage) {
        let stage = Stage {
            lookups: self.lookups,
            total_order: self.total_order,
            has_partitioner: self.mappers.partitioner.is_some(),
            reducers: self.reducers,
            // Values that fold become one, so there is nothing to sort.
            sorts_values: self.sorts_values && !V::FOLDS,
            ..Stage::new(self.origins, Box::new(self.mappers), [K::WRITABLE, V::WRITABLE])
        };
        (self.draft, stage)
    }
}

impl<K: Datum, V: Datum> From<Source<Stored<K, V>>> for Mapped<K, V> {
    fn from(stored: Source<Stored<K, V>>) -> Self {
        Self { is_folded: stored.is_folded, ..stored.map(|(key, value), out| out.emit(key, value)) }
    }
}

impl<K: Datum, V: Datum> From<Reduced<K, V>> for Mapped<K, V> {
    fn from(reduced: Reduced<K, V>) -> Self {
        reduced.then().into()
    }
}
