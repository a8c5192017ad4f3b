//! `filter`, which gives back the kind of pairs that it was called on where it can.

use howdah_core::Result;

use crate::job::dataset::Dataset;
use crate::job::datum::Datum;
use crate::job::emit::{EachPair, Emit};
use crate::job::flow::{Mapped, Reduced};

fn keeping<K: Datum, V: Datum>(
    keep: impl Fn(K::Ref<'_>, V::Ref<'_>) -> bool + Send + Sync + 'static,
) -> impl Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K, V>) -> Result + Send + Sync + 'static {
    move |key, value, out| if keep(key, value) { out.emit(key, value) } else { Ok(()) }
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    /// Drops the pairs for which `keep` is false, in the same step. Values that fold are folded first, which takes a
    /// shuffle.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn repeated(job: &mut Job) -> Result<Plan> {
    ///     job.lines().map(|line, out: &mut Emit<Text, Sum<u64>>| out.emit(line, 1)).filter(|_, count| count > 1).write()
    /// }
    ///
    /// assert_eq!(howdah::test(repeated).run("a\nb\na")?.text, "a\t2\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn filter(self, keep: impl Fn(K::Ref<'_>, V::Ref<'_>) -> bool + Send + Sync + 'static) -> Self {
        if self.is_yet_to_fold() {
            return self.shuffle().filter(keep).into();
        }
        Self { is_folded: true, ..self.adapt_values(EachPair(keeping::<K, V>(keep))) }
    }
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    /// Drops the pairs for which `keep` is false, in the same step.
    pub fn filter(self, keep: impl Fn(K::Ref<'_>, V::Ref<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.map_pairs(keeping::<K, V>(keep)).known_to_be_folded()
    }
}

impl<K: Datum, V: Datum> Dataset<K, V> {
    /// Starts a step with the pairs for which `keep` is true.
    pub fn filter(self, keep: impl Fn(K::Ref<'_>, V::Ref<'_>) -> bool + Send + Sync + 'static) -> Mapped<K, V> {
        Mapped::from(self).filter(keep)
    }

    /// Starts a step that calls `map` for each pair. Unlike [`map`](Self::map), it folds values that fold first.
    pub fn map_pairs<K2: Datum, V2: Datum>(
        self,
        map: impl Fn(K::Ref<'_>, V::Ref<'_>, &mut Emit<K2, V2>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K2, V2> {
        Mapped::from(self).map_pairs(map)
    }
}
