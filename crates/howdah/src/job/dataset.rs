//! Pairs that are computed once, and that any number of later steps read.

use howdah_core::{ErrorKind, Result};

use super::datum::Datum;
use super::draft::SharedDraft;
use super::flow::{Mapped, Reduced, Source};
use super::input::Stored;
use super::lookup::DatasetReader;
use super::plan::Plan;
use super::stage::{DatasetId, InputOrigin, Stage};

/// The pairs of a step, kept for later ones. A clone stands for the same pairs, so they can feed several branches, or
/// every round of a loop, and are still computed once. They are removed when no later step needs them.
///
/// ```
/// use howdah::prelude::*;
///
/// fn both_ways(job: &mut Job) -> Result<Plan> {
///     let links = job.lines().map(|line, out: &mut Emit<Text, Text>| {
///         let (from, to) = key_value(line, b' ');
///         out.emit(from, to)
///     });
///     let links = links.then();
///     let backwards = links.clone().map(|(from, to), out: &mut Emit<Text, Text>| out.emit(to, from));
///     backwards.union(links.into()).shuffle().write()
/// }
///
/// assert_eq!(howdah::test(both_ways).run("a b")?.text, "a\tb\nb\ta\n");
/// # Ok::<(), howdah::Error>(())
/// ```
pub type Dataset<K, V> = Source<Stored<K, V>>;

impl<K: Datum, V: Datum> Clone for Dataset<K, V> {
    fn clone(&self) -> Self {
        Self { draft: self.draft.clone(), origin: self.origin.clone(), filter: self.filter.clone(), ..*self }
    }
}

impl<K: Datum, V: Datum> From<Reduced<K, V>> for Dataset<K, V> {
    fn from(reduced: Reduced<K, V>) -> Self {
        reduced.then()
    }
}

impl<K: Datum, V: Datum> From<Mapped<K, V>> for Dataset<K, V> {
    fn from(mapped: Mapped<K, V>) -> Self {
        mapped.then()
    }
}

impl<K: Datum, V: Datum> Dataset<K, V> {
    /// Ends the job, with a map-only step that writes the pairs to the directory that the last operand names. The
    /// parts, joined, have the pairs in order.
    pub fn write(self) -> Result<Plan> {
        Mapped::from(self).write()
    }

    /// As [`write`](Self::write), to the directory `output`.
    pub fn write_to(self, output: &str) -> Result<Plan> {
        Mapped::from(self).write_to(output)
    }

    /// Ends a job whose result is wanted in the driver, the process that submits it. After the last step, the driver
    /// calls `visit` for each pair, in order. The job has no output, so [`Job::lines`](super::Job::lines) reads all its
    /// operands.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// let (sender, counts) = std::sync::mpsc::channel();
    /// let count = |job: &mut Job| {
    ///     job.lines()
    ///         .map(|line, out: &mut Emit<Text, Sum<u64>>| out.emit(line, 1))
    ///         .shuffle()
    ///         .collect(move |line, count| sender.send((line.to_vec(), count)).map_err(Error::msg))
    /// };
    ///
    /// howdah::test(count).run("b\na\nb")?;
    /// assert_eq!(Vec::from_iter(counts), [(b"a".to_vec(), 1), (b"b".to_vec(), 2)]);
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn collect(self, mut visit: impl FnMut(K::Ref<'_>, V::Ref<'_>) -> Result + Send + 'static) -> Result<Plan> {
        let collector = move |pairs: &mut DatasetReader| {
            pairs.for_each_pair::<K, V>(|key, value| {
                visit(key, value).map_err(|error| error.or_kind(ErrorKind::UserCode))
            })
        };
        self.draft.borrow_mut().finish_by_collecting(self.id(), Box::new(collector))
    }

    fn stored_by((draft, stage): (SharedDraft, Stage)) -> Self {
        let origin = draft.borrow_mut().store(stage);
        Self::new(draft, origin)
    }

    pub(super) fn id(&self) -> DatasetId {
        match self.origin {
            InputOrigin::Dataset(id) => id,
            _ => unreachable!("stored pairs come from a step or a loop"),
        }
    }
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    /// Ends a map-only step, and keeps its pairs, unsorted, for later steps.
    pub fn then(self) -> Dataset<K, V> {
        Dataset::stored_by(self.close())
    }

    /// Ends the job in the driver: short for [`then`](Self::then) and [`collect`](Source::collect).
    pub fn collect(self, visit: impl FnMut(K::Ref<'_>, V::Ref<'_>) -> Result + Send + 'static) -> Result<Plan> {
        self.then().collect(visit)
    }
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    /// Ends the job in the driver: short for [`then`](Self::then) and [`collect`](Source::collect).
    pub fn collect(self, visit: impl FnMut(K::Ref<'_>, V::Ref<'_>) -> Result + Send + 'static) -> Result<Plan> {
        // Unlike a later step, the driver can keep a total order, so this does not refuse one as `then` does.
        Dataset::<K, V>::stored_by(self.close()).collect(visit)
    }
}
