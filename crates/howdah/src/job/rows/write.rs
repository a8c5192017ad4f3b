//! Ending a job with a table.

use std::sync::Arc;

use howdah_core::Result;
use howdah_format::OutputFormat;

use super::{Row, Rows};
use crate::job::dataset::Dataset;
use crate::job::datum::Datum;
use crate::job::draft::SharedDraft;
use crate::job::emit::{Adapter, Emit};
use crate::job::flow::{Mapped, Reduced, Source};
use crate::job::input::{Input, Records};
use crate::job::outputs::Output;
use crate::job::plan::Plan;
use crate::job::stage::Stage;

/// A key or a value that is some of a row's columns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as columns of a table, because it gives them no names",
    note = "emit `()` as the key, and as the value a struct with `#[derive(Clone, Copy, Datum, Row)]`"
)]
pub trait Columns: Row + for<'a> Datum<Ref<'a> = <Self as Row>::Borrowed<'a>> {}

#[diagnostic::do_not_recommend]
impl<T: Row + for<'a> Datum<Ref<'a> = <T as Row>::Borrowed<'a>>> Columns for T {}

/// Makes each pair a row.
struct AsRows;

impl<K: Columns, V: Columns> Adapter<K, V, (), ()> for AsRows {
    fn run<T>(&self, out: &mut Emit<(), ()>, produce: impl FnOnce(&mut Emit<K, V>) -> Result<T>) -> Result<T> {
        let write = |key: K::Ref<'_>, value: V::Ref<'_>, out: &mut Emit<(), ()>| {
            out.emit_row(|columns| {
                let (of_key, of_value) = columns.split_at_mut(K::WIDTH);
                K::write(&key, of_key);
                V::write(&value, of_value);
            })
        };
        out.pipe_out(write, produce)
    }
}

/// Has a step write a table with the columns of `K`, and then those of `V`.
fn writing_table<K: Row, V: Row>((draft, stage): (SharedDraft, Stage)) -> (SharedDraft, Stage) {
    let choose = |conf: &_, dir: &_| OutputFormat::for_rows(conf, dir, [K::columns()?, V::columns()?].concat());
    (draft, Stage { output_format: Some(Arc::new(choose)), ..stage })
}

/// The three ways to end with a table, for all that has a method `into_table`.
macro_rules! endings {
    ($(where $($bounds:tt)*)?) => {
        /// Ends the job with a table in the directory that the last operand names. A pair gives a row the columns of its
        /// key, and then those of its value. Each is a [`Row`] or `()`.
        ///
        /// The directory's suffix gives the format, unless `mapreduce.job.outputformat.class` names one. Without
        /// either, the rows are JSON lines.
        pub fn write_rows(self) -> Result<Plan> $(where $($bounds)*)? {
            let (draft, stage) = self.into_table();
            draft.borrow_mut().finish(stage, None)
        }

        /// As [`write_rows`](Self::write_rows), to the directory `output`.
        pub fn write_rows_to(self, output: &str) -> Result<Plan> $(where $($bounds)*)? {
            let (draft, stage) = self.into_table();
            draft.borrow_mut().finish(stage, Some(output))
        }

        /// As [`write_rows`](Self::write_rows), for one of [several outputs](crate::Job::write_all).
        pub fn output_rows(self, name: &str) -> Output $(where $($bounds)*)? {
            Output::new(self.into_table(), name)
        }
    };
}

impl<K: Datum, V: Datum> Reduced<K, V> {
    endings!(where K: Columns, V: Columns);
}

impl<K: Columns, V: Columns> Reduced<K, V> {
    fn into_table(self) -> (SharedDraft, Stage) {
        writing_table::<K, V>(self.adapt(AsRows).close())
    }
}

impl<K: Datum, V: Datum> Mapped<K, V> {
    endings!(where K: Columns, V: Columns);
}

impl<K: Columns, V: Columns> Mapped<K, V> {
    fn into_table(self) -> (SharedDraft, Stage) {
        self.refuse_calls_for_shuffle();
        writing_table::<K, V>(self.adapt(AsRows).close())
    }
}

impl<K: Datum, V: Datum> Dataset<K, V> {
    endings!(where K: Columns, V: Columns);
}

impl<K: Columns, V: Columns> Dataset<K, V> {
    fn into_table(self) -> (SharedDraft, Stage) {
        Mapped::from(self).into_table()
    }
}

/// Rows that are written as they were read: to change a table's format or its partitions, or to keep only some.
impl<T: Row> Source<Rows<T>> {
    endings!();

    fn into_table(self) -> (SharedDraft, Stage) {
        let copied = Mapped::new(self.draft, self.origin, false, move |feed, out| {
            let mut copy =
                |row: T::Borrowed<'_>, out: &mut Emit<(), ()>| out.emit_row(|columns| T::write(&row, columns));
            let mut records = Records::<Rows<T>>::new(feed, self.filter.as_deref());
            while records.next_batch()? {
                let count = Rows::<T>::count(records.feed().batch.batch());
                records.visit(0..count, out, &mut copy)?;
            }
            Ok(())
        });
        writing_table::<(), T>(copied.close())
    }
}
