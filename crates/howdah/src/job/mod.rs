//! The typed job API. The [crate's page](crate) shows it in use.
//!
//! A [`Job`] gives a [`Source`] of records. Mapping it gives [`Mapped`] pairs, and reducing those gives [`Reduced`]
//! pairs, which are written or mapped again. Each pass of map and reduce is a step: one Hadoop job.

mod calls;
mod chain;
mod contradictions;
mod dataset;
mod datum;
mod define;
mod draft;
mod emit;
mod entry;
mod feed;
mod flow;
#[doc(hidden)]
pub mod foreign;
mod groups;
mod harness;
mod header;
mod hints;
mod input;
mod lookup;
mod map;
mod outputs;
mod parsing;
mod plan;
mod reduce;
mod repeat;
mod rows;
mod run;
mod schedule;
mod side_files;
mod stage;

pub use calls::{Field, Keyed};
pub use dataset::Dataset;
pub use datum::{Datum, Decoder, Desc, Max, Min, Sum, Text};
pub use define::Job;
pub use emit::{Counter, Emit};
pub(crate) use entry::register_cluster_support;
pub use entry::{main, serve_tasks};
pub use flow::{FromFiles, Mapped, Reduced, Source};
pub use groups::{Groups, Values};
pub use harness::{Test, TestOutput, test};
pub use howdah_table::{Date, Decimal, Timestamp, excerpt};
pub use input::{Input, Lines, Pairs, Records, Stored};
pub use outputs::Output;
pub use parsing::{fields, key_value, parse, split, words};
pub use plan::Plan;
pub use repeat::Until;
pub use rows::{Cell, Columns, Item, List, Map, Row, Rows, column};
pub use run::Run;
pub use side_files::Side;
