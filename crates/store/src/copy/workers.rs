//! Copies files on several threads, and syncs small copies in batches. Every command that copies files ends up here.

use howdah_core::os::Threads;
use howdah_core::{Context, Error, Result};
use parking_lot::{Condvar, Mutex};

use super::CopyOptions;
use super::file::Copier;
use crate::{Item, Node, WholeFile};

/// Small copies are synced together. A thread syncs its own once they are so many, or hold so many bytes.
const BATCH_FILES: usize = 128;
const BATCH_BYTES: u64 = 4 << 20;

/// An object store holds a small file, or a few parts of a large one, in memory. A file counts for its length, up to
/// `MOST_PER_FILE`, and the files that are on their way count for `MOST_IN_FLIGHT` at most.
const MOST_PER_FILE: u64 = 16 << 20;
const MOST_IN_FLIGHT: u64 = 4 * MOST_PER_FILE;

/// A file, and the name that its copy is to have.
#[derive(Clone)]
pub struct FileCopy {
    /// The file, which must have a status.
    pub source: Item,
    /// The copy. Its status is not looked up again.
    pub target: Item,
}

/// Why a file was not copied.
pub enum Failure {
    /// The source could not be read.
    Source(Error),
    /// The copy could not be made.
    Target(Error),
}

impl Failure {
    /// The error, whichever side it came from.
    pub fn into_error(self) -> Error {
        let (Self::Source(error) | Self::Target(error)) = self;
        error
    }
}

/// Hands out the files to copy, and hears what becomes of them. All the threads call it.
pub trait Queue: Sync {
    /// What the queue knows a file by.
    type Ticket;

    /// The next file, which it may wait for. A thread that gets `None` finishes.
    fn next(&self) -> Option<(Self::Ticket, FileCopy)>;

    /// Hears that more bytes have been copied. An error gives up the file.
    fn advance(&self, _bytes: u64) -> Result {
        Ok(())
    }

    /// Hears that a copy has its name and its attributes, or has failed.
    fn finish(&self, ticket: Self::Ticket, copy: FileCopy, outcome: Result<(), Failure>);
}

/// Copies all the files of `queue`. The names of local copies are not on the disk yet: see
/// [`CopyOptions::will_sync`].
pub fn copy_files(options: &CopyOptions, threads: usize, queue: &impl Queue) {
    let memory = Memory::default();
    Threads::up_to(threads).run(|| work(options, queue, &memory));
}

/// A copy that is complete and waits for its name. An object that has its name already has no `file`.
struct Finished<Ticket> {
    ticket: Ticket,
    copy: FileCopy,
    file: Option<WholeFile>,
}

fn work(options: &CopyOptions, queue: &impl Queue, memory: &Memory) {
    let advance = |bytes| queue.advance(bytes);
    let mut copier = Copier::new(options, &advance);
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    while let Some((ticket, mut copy)) = queue.next() {
        let size = source_size(&copy);
        // Finished copies do not wait for a long one.
        if size >= BATCH_BYTES {
            commit(options, queue, &mut batch);
        }
        let must_sync = options.must_sync(&copy.target);
        let uses_objects = copy.source.fs.creates_atomically() || copy.target.fs.creates_atomically();
        let _reserved = uses_objects.then(|| memory.reserve(size.min(MOST_PER_FILE)));
        match copier.copy(&mut copy) {
            Ok(file) => {
                batch.push(Finished { ticket, copy, file });
                batch_bytes += size;
            }
            Err(failure) => queue.finish(ticket, copy, Err(failure)),
        }
        if batch.len() == BATCH_FILES || batch_bytes >= BATCH_BYTES || !must_sync {
            commit(options, queue, &mut batch);
            batch_bytes = 0;
        }
    }
    commit(options, queue, &mut batch);
}

/// Syncs the copies, gives them their names and attributes, and empties `batch`.
fn commit<Q: Queue>(options: &CopyOptions, queue: &Q, batch: &mut Vec<Finished<Q::Ticket>>) {
    let mut synced = Ok(());
    if options.is_durable() {
        synced = WholeFile::sync_all(batch.iter().filter_map(|finished| finished.file.as_ref()));
    }
    for Finished { ticket, copy, file } in batch.drain(..) {
        let name = || {
            synced.clone().context(|| &copy.target.path)?;
            if let Some(file) = file {
                file.commit()?;
            }
            options.preserve.apply(copy.source.status()?, &copy.target)
        };
        let outcome = name().map_err(Failure::Target);
        queue.finish(ticket, copy, outcome);
    }
}

/// The length of a pipe is unknown, so it counts as large.
fn source_size(copy: &FileCopy) -> u64 {
    match &copy.source.status {
        Some(status) if status.node != Node::Special => status.len,
        _ => MOST_PER_FILE,
    }
}

/// What the files that are on their way to or from an object store count for.
#[derive(Default)]
struct Memory {
    in_flight: Mutex<u64>,
    freed: Condvar,
}

struct Reserved<'a> {
    memory: &'a Memory,
    bytes: u64,
}

impl Memory {
    fn reserve(&self, bytes: u64) -> Reserved<'_> {
        let mut in_flight = self.in_flight.lock();
        self.freed.wait_while(&mut in_flight, |in_flight| *in_flight + bytes > MOST_IN_FLIGHT);
        *in_flight += bytes;
        Reserved { memory: self, bytes }
    }
}

impl Drop for Reserved<'_> {
    fn drop(&mut self) {
        *self.memory.in_flight.lock() -= self.bytes;
        self.memory.freed.notify_all();
    }
}
