//! The sort, spill and merge engine of howdah. It sees bytes and partition numbers, and knows
//! nothing of Hadoop.
//!
//! Workers push records into a [`Shuffle`], and read them back in order from a [`Sorted`]:
//!
//! ```
//! use howdah_engine::{ShuffleOptions, Shuffle};
//!
//! let spill_dirs = vec![std::env::temp_dir()];
//! let shuffle = Shuffle::new(ShuffleOptions { memory: 64 << 20, workers: 1, partitions: 1, sort_values: false, spill_dirs });
//! let mut writer = shuffle.writer();
//! writer.push(0, b"pear", b"1")?;
//! writer.push(0, b"apple", b"2")?;
//! writer.finish()?;
//!
//! let sorted = shuffle.finish()?;
//! assert_eq!(sorted.merge(0)?.next()?.map(|record| record.key), Some(&b"apple"[..]));
//! # std::io::Result::Ok(())
//! ```
//!
//! # The main ideas
//!
//! **Keys are comparable bytes.** The engine takes no comparator. Its caller encodes each key so that plain byte order
//! is the order that the job wants: for example, a signed number is written big-endian with its sign bit flipped, so
//! that -1 (`7f ff`) comes before 1 (`80 01`). The engine puts the partition number in front. It can then sort on a few
//! bytes of a key at a time, and any byte string is a place at which the keys can be divided.
//!
//! A record then passes these stages. The module named for each explains it.
//!
//! | Stage | What happens | Module |
//! | --- | --- | --- |
//! | Fold | If the job allows it, the values of equal keys are combined in hash tables | `fold` |
//! | Sort | Each worker sorts a cache-sized buffer of records into a *run* | `sort`, `radix` |
//! | Spill | A run stays in memory if the budget can lend the room, and goes to a file if not | `budget`, `store` |
//! | Divide | A partition is cut into key ranges, so that all cores can work on it | `index`, `ranges` |
//! | Merge | The runs are merged, mostly by comparing *offset-value codes* in place of keys | `merge` |
//! | Reorder | The output of the ranges is put back in key order | `sequencer` |
//!
//! Each module imports only those declared before it.

// Keep the order: it is the order of the layers.
pub mod bytes;

mod threads;

mod budget;

mod record;

mod index;

mod run;

mod radix;

mod sort;

mod fold;

mod merge;

mod store;

mod sorted;

mod balance;

mod divide;

mod sequencer;

mod ranges;

mod shuffle;

pub use balance::Balance;
pub use budget::usable_workers;
pub use divide::Bound;
pub use fold::{DenseFolder, FoldKey, Folder, Folds, Least, Lookup, LookupBuilder, Matches, Probes};
pub use merge::Merge;
pub use record::{MAX_RECORD, MAX_TIMES, Record};
pub use sequencer::Turn;
pub use shuffle::{Shuffle, ShuffleOptions, Writer};
pub use sort::SortBuffer;
pub use sorted::Sorted;
pub use threads::{Stopped, Threads};
