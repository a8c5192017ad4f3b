//! Loops. A definition lays out a loop's body once, and the driver runs its steps again for each round.

use std::rc::Rc;

use howdah_core::{Error, Result};

use super::dataset::Dataset;
use super::datum::Datum;
use super::draft::SharedDraft;
use super::emit::Counter;
use super::flow::{Reduced, Source};
use super::lookup::DatasetReader;
use super::schedule::Condition;

/// Hadoop cuts longer names of counters and of their groups, unless a site says otherwise.
const LONGEST_COUNTER_NAME: usize = 63;
const LONGEST_GROUP_NAME: usize = 127;

/// What ends the loop of [`repeat_until`](Source::repeat_until). The driver looks at it after each round.
#[must_use]
pub struct Until {
    condition: Condition,
    /// The job whose dataset is tested, if one is.
    draft: Option<SharedDraft>,
}

impl Until {
    /// Ends the loop after a round whose steps have added nothing to `counter`.
    pub fn zero(counter: Counter) -> Self {
        Self { condition: Condition::Zero(counter), draft: None }
    }

    /// Ends the loop after a round in which `test` is true of all `pairs`, or in which there are none. The driver
    /// reads them, so they should be few: a total, or the largest change.
    pub fn all<K: Datum, V: Datum>(
        pairs: impl Into<Dataset<K, V>>,
        test: impl Fn(K::Ref<'_>, V::Ref<'_>) -> bool + Send + 'static,
    ) -> Self {
        let passes = move |pairs: &mut DatasetReader| -> Result<bool> {
            let mut all_pass = true;
            pairs.for_each_pair::<K, V>(|key, value| {
                all_pass &= test(key, value);
                Ok(())
            })?;
            Ok(all_pass)
        };
        let pairs = pairs.into();
        Self { condition: Condition::Passes(pairs.id(), Box::new(passes)), draft: Some(pairs.draft) }
    }
}

impl<K: Datum, V: Datum> Dataset<K, V> {
    /// Runs the steps that `round` lays out `rounds` times. The first round starts with these pairs, and each later
    /// one with those that the round before has returned. The result is what the last round returns.
    ///
    /// `round` itself is called once. It may use other datasets, which are then kept until the loop ends.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn doubled(job: &mut Job) -> Result<Plan> {
    ///     let numbers = job.lines().map(|line, out: &mut Emit<u64, ()>| out.emit(parse(line)?, ())).then();
    ///     numbers.repeat(10, |numbers| numbers.map(|(number, ()), out| out.emit(2 * number, ()))).write()
    /// }
    ///
    /// assert_eq!(howdah::test(doubled).run("1\n3")?.text, "1024\n3072\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn repeat<Next: Into<Self>>(self, rounds: u32, round: impl FnOnce(Self) -> Next) -> Self {
        self.lay_out_loop(rounds, |data| (round(data).into(), None))
    }

    /// As [`repeat`](Self::repeat), until the condition that `round` returns holds after a round. There is always a
    /// first round. If the condition still does not hold after `limit` rounds, the job fails.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn odd_parts(job: &mut Job) -> Result<Plan> {
    ///     let halved = job.counter("Numbers", "Halved");
    ///     let numbers = job.lines().map(|line, out: &mut Emit<u64, ()>| out.emit(parse(line)?, ())).then();
    ///     let odd = numbers.repeat_until(64, |numbers| {
    ///         let next = numbers.map(move |(number, ()), out| {
    ///             let is_even = number % 2 == 0;
    ///             out.count(halved, is_even.into());
    ///             out.emit(if is_even { number / 2 } else { number }, ())
    ///         });
    ///         (next, Until::zero(halved))
    ///     });
    ///     odd.write()
    /// }
    ///
    /// assert_eq!(howdah::test(odd_parts).run("40\n7")?.text, "5\n7\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn repeat_until<Next: Into<Self>>(self, limit: u32, round: impl FnOnce(Self) -> (Next, Until)) -> Self {
        if limit == 0 {
            self.draft.borrow_mut().refuse(Error::usage("repeat_until needs a limit of at least one round"));
        }
        self.lay_out_loop(limit, |data| {
            let (next, until) = round(data);
            (next.into(), Some(until))
        })
    }

    fn lay_out_loop(self, limit: u32, round: impl FnOnce(Self) -> (Self, Option<Until>)) -> Self {
        let draft = self.draft.clone();
        let (number, origin) = draft.borrow_mut().begin_loop(self.id(), limit);
        // What later rounds start with is not known before the body has been laid out, so it counts as not folded.
        let (next, until) = round(Source::new(draft.clone(), origin));

        let drafts = [Some(&next.draft), until.as_ref().and_then(|until| until.draft.as_ref())];
        if drafts.into_iter().flatten().any(|other| !Rc::ptr_eq(other, &draft)) {
            draft.borrow_mut().refuse(Error::usage("a loop's round returns the pairs of another job"));
        }
        let condition = until.map(|until| until.condition);
        if let Some(Condition::Zero(counter)) = condition {
            refuse_long_name(&draft, counter);
        }
        let is_folded = if limit == 0 { self.is_folded } else { next.is_folded };
        let origin = draft.borrow_mut().end_loop(number, next.id(), condition);
        Source { is_folded, ..Source::new(draft, origin) }
    }
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    /// Starts a loop: short for [`then`](Self::then) and [`repeat`](Source::repeat).
    pub fn repeat<Next: Into<Dataset<K, V>>>(
        self,
        rounds: u32,
        round: impl FnOnce(Dataset<K, V>) -> Next,
    ) -> Dataset<K, V> {
        self.then().repeat(rounds, round)
    }

    /// Starts a loop: short for [`then`](Self::then) and [`repeat_until`](Source::repeat_until).
    pub fn repeat_until<Next: Into<Dataset<K, V>>>(
        self,
        limit: u32,
        round: impl FnOnce(Dataset<K, V>) -> (Next, Until),
    ) -> Dataset<K, V> {
        self.then().repeat_until(limit, round)
    }
}

/// On a cluster, the driver would not find a counter whose name has been cut, and would take it for zero.
fn refuse_long_name(draft: &SharedDraft, counter: Counter) {
    let draft = &mut *draft.borrow_mut();
    let (group, name) = &draft.declared.counters[counter.0];
    if name.len() > LONGEST_COUNTER_NAME || group.len() > LONGEST_GROUP_NAME {
        let hint = format!("keep to {LONGEST_COUNTER_NAME} bytes, and {LONGEST_GROUP_NAME} for its group");
        let error = Error::usage(format!("the counter {name} ends a loop, but its name is too long for Hadoop"));
        draft.refuse(error.with_hint(hint));
    }
}
