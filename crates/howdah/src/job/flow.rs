//! The calls that lay out a job's steps.

use std::rc::Rc;
use std::sync::Arc;

use howdah_core::{Error, Result};

use super::datum::Datum;
use super::draft::SharedDraft;
use super::emit::{Adapter, EachPair, Emit};
use super::feed::Feed;
use super::groups::{Groups, Values};
use super::header::Headers;
use super::input::{Filter, Input, Lines, Pairs, Records, Stored};
use super::lookup::Lookup;
use super::map::{Mapper, Mappers};
use super::plan::Plan;
use super::reduce::TypedReducer;
use super::stage::{InputOrigin, Stage};

/// Records that wait for a mapper.
#[must_use]
pub struct Source<I: Input> {
    pub(super) draft: SharedDraft,
    pub(super) origin: InputOrigin,
    pub(super) filter: Option<Arc<Filter<I>>>,
    /// Whether the records are pairs with one value for each key, if their type folds.
    pub(super) is_folded: bool,
}

impl<I: Input> Source<I> {
    pub(super) fn new(draft: SharedDraft, origin: InputOrigin) -> Self {
        Self { draft, origin, filter: None, is_folded: false }
    }

    /// Calls `map` for each record, on all cores.
    pub fn map<K: Datum, V: Datum>(
        self,
        map: impl Fn(I::Ref<'_>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        self.map_with(|| (), move |(), record, out| map(record, out))
    }

    /// As [`map`](Self::map), with a value from `scratch` to reuse, such as a buffer. Many are made, and which records
    /// share one is not defined.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn lower_case(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map_with(Vec::new, |lower, line, out: &mut Emit<Text, Sum<u64>>| {
    ///             line.clone_into(lower);
    ///             lower.make_ascii_lowercase();
    ///             out.emit(lower, 1)
    ///         })
    ///         .shuffle()
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(lower_case).run("Ab\naB")?.text, "ab\t2\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn map_with<S, K: Datum, V: Datum>(
        self,
        scratch: impl Fn() -> S + Send + Sync + 'static,
        map: impl Fn(&mut S, I::Ref<'_>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        Mapped::new(self.draft, self.origin, false, move |feed, out| {
            let mut scratch = scratch();
            Records::<I>::new(feed, self.filter.as_deref()).for_each(out, |record, out| map(&mut scratch, record, out))
        })
    }

    /// As [`map_with`](Self::map_with), for a mapper that must know how each record's file starts.
    ///
    /// `header` is shown a file's records from the first until it returns a value, and `map` gets that value with every
    /// record of the file, the header's own included. `header` may be called several times for one file.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn cities(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map_with_header(
    ///             || (),
    ///             |(), line| split(line, b',').position(|name| name == b"city"),
    ///             |(), column, line, out: &mut Emit<Text, ()>| {
    ///                 let column = column.ok_or_else(|| Error::msg("no column is called city"))?;
    ///                 match split(line, b',').nth(*column) {
    ///                     Some(b"city") | None => Ok(()),
    ///                     Some(city) => out.emit(city, ()),
    ///                 }
    ///             },
    ///         )
    ///         .shuffle()
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(cities).input("id,city\n1,Rome").run("city,id\nOslo,2")?.text, "Oslo\nRome\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn map_with_header<S, H: Send + Sync + 'static, K: Datum, V: Datum>(
        self,
        scratch: impl Fn() -> S + Send + Sync + 'static,
        header: impl Fn(&mut S, I::Ref<'_>) -> Option<H> + Send + Sync + 'static,
        map: impl Fn(&mut S, Option<&H>, I::Ref<'_>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        let headers = Headers::new();
        Mapped::new(self.draft, self.origin, false, move |feed, out| {
            let (mut scratch, mut current) = (scratch(), None);
            let mut records = Records::<I>::new(feed, self.filter.as_deref());
            while records.next_batch()? {
                let found = headers.find::<I>(records.feed(), &mut current, |record| header(&mut scratch, record))?;
                records.for_each_in_batch(out, &mut |record, out| map(&mut scratch, found, record, out))?;
            }
            Ok(())
        })
    }

    /// Calls `map` once for each of Hadoop's splits, to run the loop itself: for set-up, for state that spans records,
    /// or to know the file.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn without_header(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .map_task(|lines, out: &mut Emit<Text, ()>| {
    ///             if lines.start() == 0 {
    ///                 lines.next()?;
    ///             }
    ///             while let Some(line) = lines.next()? {
    ///                 out.emit(line, ())?;
    ///             }
    ///             Ok(())
    ///         })
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(without_header).run("name\nb\na")?.text, "b\na\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn map_task<K: Datum, V: Datum>(
        self,
        map: impl Fn(&mut Records<I>, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        Mapped::new(self.draft, self.origin, true, move |feed, out| {
            map(&mut Records::new(feed, self.filter.as_deref()), out)
        })
    }
}

/// A kind of record that is read from the job's files, as [`Stored`] pairs are not.
pub trait FromFiles: Input {}

impl FromFiles for Lines {}
impl FromFiles for Pairs {}

impl<I: FromFiles> Source<I> {
    /// Drops the records for which `keep` is false, before the mapper sees them.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn without_comments(job: &mut Job) -> Result<Plan> {
    ///     job.lines()
    ///         .filter(|line| !line.starts_with(b"#"))
    ///         .map(|line, out: &mut Emit<u32, ()>| out.emit(parse(line)?, ()))
    ///         .write()
    /// }
    ///
    /// assert_eq!(howdah::test(without_comments).run("# ages\n36")?.text, "36\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn filter(self, keep: impl Fn(&I::Ref<'_>) -> bool + Send + Sync + 'static) -> Self {
        let filter: Arc<Filter<I>> = match self.filter {
            Some(earlier) => Arc::new(move |record| earlier(record) && keep(record)),
            None => Arc::new(keep),
        };
        Self { filter: Some(filter), ..self }
    }
}

/// The pairs of one or more mappers, which wait to be shuffled or written.
#[must_use]
pub struct Mapped<K: Datum, V: Datum> {
    pub(super) draft: SharedDraft,
    pub(super) origins: Vec<InputOrigin>,
    /// The datasets that the mappers look keys up in.
    pub(super) lookups: Vec<Lookup>,
    pub(super) mappers: Mappers<K, V>,
    pub(super) reducers: Option<u32>,
    pub(super) sorts_values: bool,
    pub(super) total_order: bool,
    /// Whether the values of each key have been folded into one, if their type folds.
    pub(super) is_folded: bool,
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    pub(super) fn new(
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
    pub(super) fn is_yet_to_fold(&self) -> bool {
        V::FOLDS && !self.is_folded
    }

    /// As [`adapt`](Self::adapt), for an adapter that leaves keys as they are. The shuffle stays as it was set up.
    pub(super) fn adapt_values<V2: Datum>(mut self, adapter: impl Adapter<K, V, K, V2>) -> Mapped<K, V2> {
        let (partitioner, sorts_values) = (self.mappers.partitioner.take(), self.sorts_values);
        let mut adapted = self.adapt(adapter);
        adapted.mappers.partitioner = partitioner;
        Mapped { sorts_values, ..adapted }
    }

    /// Puts `adapter` behind each mapper. Of the calls that set up the shuffle, only `reducers` is kept.
    pub(super) fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> Mapped<K2, V2> {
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
    pub(super) fn union_for(mut self, call: &str, other: Self) -> Self {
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

    pub(super) fn refuse(&self, cause: impl std::fmt::Display) {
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

    pub(super) fn refuse_calls_for_shuffle(&self) {
        if let Some(call) = self.call_for_shuffle() {
            self.refuse(format!("the job calls {call}, which needs a shuffle: call shuffle() before write()"));
        }
    }

    /// Ends a map-only step.
    pub(super) fn close(self) -> (SharedDraft, Stage) {
        self.refuse_calls_for_shuffle();
        Self { reducers: Some(0), ..self }.into_stage()
    }

    pub(super) fn reduced<K2: Datum, V2: Datum>(self, reducer: TypedReducer<K2, V2>) -> Reduced<K2, V2> {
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

/// The pairs that a step ends with.
#[must_use]
pub struct Reduced<K: Datum, V: Datum> {
    draft: SharedDraft,
    /// The step, but for its reducer and the types of its output.
    stage: Stage,
    reducer: TypedReducer<K, V>,
    /// Whether the values of each key have been folded into one, if their type folds.
    is_folded: bool,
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
    pub(super) fn folded(self) -> Self {
        if V::FOLDS && !self.is_folded { Mapped::from(self).shuffle() } else { self }
    }

    /// Notes that no key has two values that fold.
    pub(super) fn known_to_be_folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    /// Puts `adapter` behind the reducer.
    pub(super) fn adapt<K2: Datum, V2: Datum>(self, adapter: impl Adapter<K, V, K2, V2>) -> Reduced<K2, V2> {
        Reduced { draft: self.draft, stage: self.stage, reducer: self.reducer.adapt(adapter), is_folded: false }
    }

    /// Ends the step.
    pub(super) fn close(self) -> (SharedDraft, Stage) {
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
