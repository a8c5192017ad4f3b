//! The calls on records that wait for a mapper.

use std::sync::Arc;

use howdah_core::Result;

use super::Mapped;
use crate::job::datum::Datum;
use crate::job::draft::SharedDraft;
use crate::job::emit::Emit;
use crate::job::header::Headers;
use crate::job::input::{Filter, Input, Lines, Pairs, Records};
use crate::job::stage::InputOrigin;

/// Records that wait for a mapper.
#[must_use]
pub struct Source<I: Input> {
    pub(in crate::job) draft: SharedDraft,
    pub(in crate::job) origin: InputOrigin,
    pub(in crate::job) filter: Option<Arc<Filter<I>>>,
    /// Whether the records are pairs with one value for each key, if their type folds.
    pub(in crate::job) is_folded: bool,
}

impl<I: Input> Source<I> {
    pub(in crate::job) fn new(draft: SharedDraft, origin: InputOrigin) -> Self {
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

/// A kind of record that is read from the job's files, as [`Stored`](crate::job::Stored) pairs are not.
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
