//! The memory in which data waits on its way from or to any object store, with one limit for the whole process.

use std::path::PathBuf;

use howdah_core::os;
use parking_lot::{Condvar, Mutex};

/// Buffers have this size, so that they can be reused. New memory costs a page fault for every 4 KiB.
pub const BLOCK: usize = 256 << 10;

/// The limit for a command that is no job, and so has no budget.
const DEFAULT_LIMIT: usize = 256 << 20;

/// More than this gains nothing, since a core cannot use what more connections would bring.
const MOST_PER_CORE: usize = 64 << 20;

/// What memory is held for.
#[derive(Clone, Copy)]
pub enum Use {
    /// The start of a range that a worker will read later. It may take a quarter of the limit.
    Early,
    /// What comes next in a range that is being read. It may take a half.
    Reading,
    /// Parts of uploads. They may take all.
    Writing,
}

struct Pool {
    limit: usize,
    /// How many bytes are held, by [`Use`].
    held: [usize; 3],
    /// How many parts are being sent, each of which will give its memory back.
    sending: usize,
    spare: Vec<Vec<u8>>,
    spill_dir: Option<PathBuf>,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { limit: DEFAULT_LIMIT, held: [0; 3], sending: 0, spare: Vec::new(), spill_dir: None });
static FREED: Condvar = Condvar::new();

/// Takes a share of a job's `budget` as the limit, and returns it.
pub fn limit_to_share_of(budget: usize, spill_dir: &std::path::Path) -> usize {
    let limit = (budget / 4).min(MOST_PER_CORE * os::cores());
    let mut pool = POOL.lock();
    pool.limit = limit;
    pool.spare.truncate(limit / BLOCK);
    pool.spill_dir = Some(spill_dir.to_owned());
    limit
}

pub fn limit() -> usize {
    POOL.lock().limit
}

/// Where a part goes for which there is no memory.
pub fn spill_dir() -> PathBuf {
    // A job's directory goes when the job ends.
    let of_job = POOL.lock().spill_dir.clone().filter(|dir| dir.is_dir());
    of_job.unwrap_or_else(os::disk_temp_dir)
}

impl Pool {
    fn take(&mut self, purpose: Use, bytes: usize) -> Option<Room> {
        let most = match purpose {
            Use::Early => self.limit / 4,
            Use::Reading => self.limit / 2,
            Use::Writing => self.limit,
        };
        if self.held[purpose as usize] + bytes > most || self.held.iter().sum::<usize>() + bytes > self.limit {
            return None;
        }
        self.held[purpose as usize] += bytes;
        Some(Room { purpose, bytes })
    }
}

/// The right to hold so many bytes, until it is dropped.
pub struct Room {
    purpose: Use,
    bytes: usize,
}

impl Room {
    /// Room for `bytes`, if there is any now.
    pub fn take(purpose: Use, bytes: usize) -> Option<Self> {
        POOL.lock().take(purpose, bytes)
    }

    /// Room for one block of an upload. It waits for parts that are being sent. If none is, the memory is held by
    /// files that are open, perhaps on this very thread, so it gives up.
    pub fn wait_for_block() -> Option<Self> {
        let mut pool = POOL.lock();
        loop {
            let room = pool.take(Use::Writing, BLOCK);
            if room.is_some() || pool.sending == 0 {
                return room;
            }
            FREED.wait(&mut pool);
        }
    }

    pub fn split_off(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { purpose: self.purpose, bytes }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        POOL.lock().held[self.purpose as usize] -= self.bytes;
        FREED.notify_all();
    }
}

/// Shows, until it is dropped, that a part is being sent.
pub struct Sending(());

impl Sending {
    pub fn start() -> Self {
        POOL.lock().sending += 1;
        Self(())
    }
}

impl Drop for Sending {
    fn drop(&mut self) {
        POOL.lock().sending -= 1;
        FREED.notify_all();
    }
}

/// A buffer of at most [`BLOCK`] bytes that never grows.
#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    size: usize,
    _room: Option<Room>,
}

impl Block {
    pub fn new(size: usize, room: Option<Room>) -> Self {
        let spare = if size == BLOCK { POOL.lock().spare.pop() } else { None };
        Self { bytes: spare.unwrap_or_else(|| Vec::with_capacity(size)), size, _room: room }
    }

    /// Adds as much of `bytes` as fits, and returns how much that is.
    pub fn fill(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.size - self.bytes.len());
        self.bytes.extend_from_slice(&bytes[..count]);
        count
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() == self.size
    }
}

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut pool = POOL.lock();
        if self.size == BLOCK && pool.spare.len() < pool.limit / BLOCK {
            self.bytes.clear();
            pool.spare.push(std::mem::take(&mut self.bytes));
        }
    }
}
