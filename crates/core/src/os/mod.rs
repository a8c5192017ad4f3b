//! What howdah asks of the operating system. Calls that only Linux has are all under this module.

mod child;
mod disk;
mod exit;
mod fifo;
mod lease;
mod machine;
mod memory;
mod orphans;
mod process;
mod reservation;
mod signals;
mod ticker;

pub use howdah_engine::Threads;

pub use child::{ProcessGroup, exit_notice, large_pipe};
pub use disk::{create_private_dir, create_private_file, remove_tree};
pub use disk::{
    disk_temp_dir, exchange, rename_no_replace, sync_directory, sync_file, sync_paths, sync_tree,
    sync_tree_and_parents, write_behind,
};
pub use exit::at_exit;
pub use fifo::{create_fifo, enlarge_pipe};
pub use lease::{Lease, Owner, OwnerLock, Pool};
pub use machine::{cores, host_name, now_millis, user_name};
pub use memory::peak_memory;
pub use memory::{free_memory, free_under_ulimit, limit_heap_reservations};
pub use orphans::{adopt_orphans, kill_orphans, reap_orphans, signal_tree, thaw_when_orphaned};
pub use process::Process;
pub use reservation::{Reservation, unreserved_memory};
pub use signals::DeferredSignals;
pub use ticker::with_ticker;
