//! Write MapReduce jobs in Rust, and run them on one machine or on Hadoop.
//!
//! This is a whole word count. Its executable takes Hadoop's generic options, then `IN… OUT`:
//!
//! ```no_run
//! use howdah::prelude::*;
//!
//! fn word_count(job: &mut Job) -> Result<Plan> {
//!     job.lines()
//!         .map(|line, out: &mut Emit<Text, Sum<u64>>| words(line).try_for_each(|word| out.emit(word, 1)))
//!         .shuffle()
//!         .write()
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     howdah::main(word_count)
//! }
//! ```
//!
//! Keys and values are [`Datum`]s. They are borrowed, so nothing is allocated for a record. A value such as
//! [`Sum`](job::Sum) folds, which does the work of a combiner.
//!
//! Steps chain, and [`test()`] runs a job in a unit test:
//!
//! ```
//! use howdah::prelude::*;
//! use std::collections::HashSet;
//!
//! fn ranked(job: &mut Job) -> Result<Plan> {
//!     let skipped = job.counter("words", "skipped");
//!     let stop = job.side_file("stop.txt", |text| Ok(words(text).map(Vec::from).collect::<HashSet<_>>()));
//!     job.lines()
//!         .map(move |line, out: &mut Emit<Text, Sum<u64>>| {
//!             for word in words(line) {
//!                 if stop.contains(word) { out.count(skipped, 1) } else { out.emit(word, 1)? }
//!             }
//!             Ok(())
//!         })
//!         .shuffle()
//!         .map(|(word, count), out: &mut Emit<Desc<u64>, Text>| out.emit(count, word))
//!         .shuffle()
//!         .write()
//! }
//!
//! let out = howdah::test(ranked).file("stop.txt", "the").run("the a b b")?;
//! assert_eq!(out.text, "2\tb\n1\ta\n");
//! assert_eq!(out.counter("words", "skipped"), 1);
//! # Ok::<(), howdah::Error>(())
//! ```
//!
//! | For | See |
//! | --- | --- |
//! | Inputs, counters, side files, submitting from an application | [`Job`] |
//! | Mapping | [`Source`](job::Source) |
//! | Filtering, counting, the top few, joins | [`Keyed`](job::Keyed) |
//! | Secondary sort, partitioning, reducing, map-only jobs | [`Mapped`](job::Mapped) |
//! | Tables: CSV, JSON lines, Parquet, Avro and ORC | [`Row`] |
//! | Your own key and value types | [`Datum`] |

pub mod fs;
pub mod job;

pub use howdah_core::{Context, Error, ErrorKind, Result, counters, error};
pub use howdah_derive::{Datum, Row};

pub use self::job::{Datum, Job, Row, fields, key_value, main, parse, serve_tasks, split, test, words};

/// All that a job's definition needs.
pub mod prelude {
    pub use crate::job::{
        Dataset, Date, Decimal, Desc, Emit, Job, Keyed, List, Map, Max, Min, Plan, Sum, Text, Timestamp, Until, fields,
        key_value, parse, split, words,
    };
    pub use crate::{Datum, Error, Result, Row};
}

/// Hadoop's configuration.
pub mod conf {
    pub use howdah_core::conf::{Configuration, apply_generic_options, parse_size, protect};
    pub use howdah_core::logging;
}

/// How a job that is waited for shows its progress.
pub mod launch {
    pub use howdah_runtime::launch::Style;
}

/// What can be known of a submitted job.
pub mod task {
    pub use howdah_runtime::task::{JobId, JobState, JobStatus};
}

/// The formats and types of tables, and their columns in memory, for a [`Cell`](job::Cell) of your own.
pub mod table {
    pub use howdah_format::table::TableKind;
    pub use howdah_table::{Column, DataType, Field, print_fields};
}

/// Hadoop's Writables, for a [`Datum`] of your own.
pub mod wire {
    pub use howdah_core::wire::Type;
}
