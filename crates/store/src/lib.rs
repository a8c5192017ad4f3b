//! Stores of files behind one interface.
//!
//! [`Files`] turns a [`Path`] into the [`FileSystem`] that holds it. The local file system is built in, and any other
//! [`Store`] is [registered](register) by its scheme. On top of that interface, [`commit`] publishes a job's output
//! and [`copy`] copies trees.

pub mod commit;
pub mod copy;
mod crc;
mod draft;
mod files;
mod glob;
pub mod har;
mod heartbeat;
mod item;
mod local;
mod memory;
mod new_file;
mod path;
mod pattern;
mod registry;
mod status;
mod sync;
mod system;
mod trash;
mod view;

pub use draft::delete_drafts_on_signal;
pub use files::Files;
pub use glob::{Expansion, LISTERS};
pub use heartbeat::Heartbeat;
pub use item::{Content, Item, not_found};
pub use memory::MemoryStore;
pub use new_file::{NewFile, WholeFile, copy_stream};
pub use path::Path;
pub use pattern::Pattern;
pub use registry::{Store, register};
pub use status::{Capacity, FileStatus, Node, Summary};
pub use sync::{Unsynced, wants_sync};
pub use system::{CreateOptions, FileSystem, FlatListing, ReadFile, WriteFile};
pub use trash::Trash;
