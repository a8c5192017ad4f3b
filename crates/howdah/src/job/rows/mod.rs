//! Tables: reading rows into structs, and writing structs as rows.

mod cell;
mod list;
mod write;

use std::marker::PhantomData;
use std::sync::Arc;

use howdah_core::Result;
use howdah_format::Batch;
use howdah_table::{Column, Field};

pub use self::cell::{Cell, column};
pub use self::list::{Item, List, Map};
pub use self::write::Columns;
use super::define::Job;
use super::flow::{FromFiles, Source};
use super::input::Input;
use super::stage::InputAdapter;

/// A struct whose fields are columns of a table, by their names. Derive it.
///
/// ```
/// use howdah::prelude::*;
///
/// #[derive(Row)]
/// struct Sale<'a> {
///     city: &'a str,
///     #[row(name = "unit price")]
///     price: Option<Decimal>,
/// }
///
/// #[derive(Clone, Copy, Datum, Row)]
/// struct Total<'a> {
///     city: &'a str,
///     #[row(as = "decimal(12,2)")]
///     total: Decimal,
/// }
///
/// fn totals(job: &mut Job) -> Result<Plan> {
///     job.rows::<Sale>()
///         .map(|sale, out: &mut Emit<&str, Sum<Decimal>>| out.emit(sale.city, sale.price.unwrap_or_default()))
///         .shuffle()
///         .map_pairs(|city, total, out: &mut Emit<(), Total<'static>>| out.emit((), Total { city, total }))
///         .write_rows()
/// }
///
/// let out = howdah::test(totals).run("id,city,Unit Price\n1,Rome,2.5\n2,Rome,4\n3,Oslo,")?;
/// assert_eq!(out.text, "{\"city\":\"Oslo\",\"total\":0.00}\n{\"city\":\"Rome\",\"total\":6.50}\n");
/// # Ok::<(), howdah::Error>(())
/// ```
///
/// Each field's type is a [`Cell`]. `#[row(name = "…")]` gives its column another name, and `#[row(as = "…")]` says
/// more of its type than Rust's does: the digits of a decimal, `timestamp_ns`, `timestamp_ntz`, `binary` or `json`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row of a table",
    label = "this needs a struct whose fields name the columns",
    note = "put `#[derive(Row)]` on a struct. To write it, emit it as `Emit<(), YourRow<'static>>`"
)]
pub trait Row: 'static {
    /// The struct, as it borrows from a batch of rows.
    type Borrowed<'a>;

    /// How many columns it has.
    #[doc(hidden)]
    const WIDTH: usize;

    /// The name and the type of each column.
    fn columns() -> Result<Vec<Field>>;

    /// Lends one row of its columns.
    #[doc(hidden)]
    fn read(columns: &[Column], row: usize) -> Self::Borrowed<'_>;

    /// Adds a value to each of its columns.
    #[doc(hidden)]
    fn write(value: &Self::Borrowed<'_>, columns: &mut [Column]);
}

/// No columns, for the key or the value that a pair does without.
impl Row for () {
    type Borrowed<'a> = ();
    const WIDTH: usize = 0;

    fn columns() -> Result<Vec<Field>> {
        Ok(Vec::new())
    }

    fn read(_: &[Column], _: usize) {}

    fn write((): &(), _: &mut [Column]) {}
}

/// The rows of a table, each as a `T`.
pub struct Rows<T>(PhantomData<T>);

impl<T: Row> Input for Rows<T> {
    type Ref<'a> = T::Borrowed<'a>;

    #[inline(always)]
    fn count(batch: Batch) -> usize {
        batch.record_count()
    }

    #[inline(always)]
    fn read<'a>(batch: Batch<'a>, index: usize, _: &'a mut [Vec<u8>; 2]) -> Result<Self::Ref<'a>> {
        Ok(T::read(batch.table.expect("the input is read as a table").rows.children(), index))
    }
}

impl<T: Row> FromFiles for Rows<T> {}

impl Job {
    /// The rows of the tables that all operands but the last name. Only the columns of `T` are decoded.
    ///
    /// A file's suffix gives its format, unless `mapreduce.job.inputformat.class` names one for all. Without either, a
    /// Parquet, Avro or ORC file is known by its first bytes, and any other is CSV.
    pub fn rows<T: Row>(&self) -> Source<Rows<T>> {
        self.source_of_operands(Some(self.as_table::<T>()))
    }

    /// The rows of the tables at `paths`.
    pub fn rows_of<T: Row>(&self, paths: impl IntoIterator<Item: AsRef<str>>) -> Source<Rows<T>> {
        self.source(paths, Some(self.as_table::<T>()))
    }

    /// As [`rows_of`](Self::rows_of), for columns that are known only when the job runs. `names` has one for each field
    /// of `T`, in order.
    pub fn rows_named<T: Row>(&self, paths: impl IntoIterator<Item: AsRef<str>>, names: &[&str]) -> Source<Rows<T>> {
        assert_eq!(names.len(), T::WIDTH, "rows_named needs a name for each field");
        let renamed = T::columns().map(|columns| {
            columns.into_iter().zip(names).map(|(field, &name)| Field { name: name.to_owned(), ..field }).collect()
        });
        self.source(paths, Some(self.with_columns(renamed)))
    }

    fn as_table<T: Row>(&self) -> InputAdapter {
        self.with_columns(T::columns())
    }

    fn with_columns(&self, columns: Result<Vec<Field>>) -> InputAdapter {
        let columns = columns.map_err(|error| self.refuse(error)).unwrap_or_default();
        Arc::new(move |format, conf| format.for_rows(conf, columns.clone()))
    }
}
