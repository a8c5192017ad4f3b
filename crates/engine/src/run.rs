//! A run: sorted records, in memory or in a spill file.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use memmap2::MmapMut;

use crate::budget::{self, Loan};
use crate::bytes;
use crate::index::Index;
use crate::record::{Header, LONG_HEADER, PADDING};

/// Bytes gathered before a write to a spill file.
const WRITE_BUFFER: usize = 256 << 10;

/// The memory of a resident run.
pub(crate) enum Memory {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

impl Memory {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// An unlinked file, which vanishes with the process however that ends.
pub(crate) struct SpillFile {
    file: File,
    dir: PathBuf,
}

impl SpillFile {
    pub fn create(dir: PathBuf) -> io::Result<Self> {
        match tempfile::tempfile_in(&dir) {
            Ok(file) => Ok(Self { file, dir }),
            Err(error) => Err(io::Error::other(format!("cannot spill to {}: {error}", dir.display()))),
        }
    }

    fn failed(&self, error: io::Error) -> io::Error {
        io::Error::other(format!("spill file in {}: {error}", self.dir.display()))
    }
}

/// Where the records of a run are.
pub(crate) enum Storage {
    /// The records, then [`PADDING`].
    Resident {
        memory: Memory,
        _loan: Loan,
    },
    Spilled {
        file: Arc<SpillFile>,
        start: u64,
    },
}

/// A run's place among the others. Equal keys come out of a merge in this order, whichever worker was quickest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    /// The part of the input that the records came from. See [`Writer::begin`](crate::Writer::begin).
    pub source: u64,
    /// How many runs had been started before this one.
    pub sequence: u64,
}

/// A sequence of records in key order.
pub(crate) struct Run {
    pub rank: Rank,
    pub storage: Storage,
    /// The size of all its records.
    pub len: u64,
    /// The size of the largest record.
    pub largest: usize,
    pub index: Index,
}

/// Fills a run with records that arrive in order.
pub(crate) struct RunWriter {
    run: Run,
    buffer: Vec<u8>,
    stride: u64,
    next_mark: u64,
}

impl RunWriter {
    pub fn new(rank: Rank, storage: Storage, stride: u64) -> Self {
        let run = Run { rank, storage, len: 0, largest: 0, index: Index::default() };
        Self { run, buffer: Vec::new(), stride, next_mark: 0 }
    }

    /// Appends records, each with its header and its column.
    #[inline(always)]
    pub fn extend<'a>(&mut self, records: impl Iterator<Item = (&'a [u8], Header, u8)>) -> io::Result<()> {
        let Run { storage, len, largest, index, .. } = &mut self.run;
        // Counts a record, marks it in the index if a mark is due, and returns its offset in the run.
        let mut account_for = |record: &[u8], header: Header| {
            let at = *len;
            if at >= self.next_mark {
                index.push(at, &record[header.key..header.value]);
                self.next_mark = at + self.stride;
            }
            *largest = header.end.max(*largest);
            *len += header.end as u64;
            at
        };
        match storage {
            Storage::Resident { memory, .. } => {
                let memory = memory.bytes_mut();
                records.for_each(
                    #[inline(always)]
                    |(record, header, column)| {
                        let to = &mut memory[account_for(record, header) as usize..];
                        bytes::copy(to, &record[..header.end]);
                        to[0] = column;
                    },
                );
            }
            Storage::Spilled { file, start } => {
                for (record, header, column) in records {
                    let at = account_for(record, header);
                    let buffered = self.buffer.len();
                    bytes::append(&mut self.buffer, &record[..header.end]);
                    self.buffer[buffered] = column;
                    if self.buffer.len() >= WRITE_BUFFER {
                        let offset = *start + at - buffered as u64;
                        file.file.write_all_at(&self.buffer, offset).map_err(|error| file.failed(error))?;
                        self.buffer.clear();
                    }
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Run> {
        if let Storage::Spilled { file, start } = &self.run.storage {
            let offset = start + self.run.len - self.buffer.len() as u64;
            file.file.write_all_at(&self.buffer, offset).map_err(|error| file.failed(error))?;
        }
        self.run.index.shrink();
        Ok(self.run)
    }
}

impl Run {
    /// About how many bytes of a file it takes to find a key.
    pub fn read_to_locate(&self) -> u64 {
        match self.storage {
            Storage::Resident { .. } => 0,
            Storage::Spilled { .. } => self.len / (self.index.len() as u64 + 1),
        }
    }

    /// Frees what it can of a stretch of a resident run, and returns how far that reached.
    ///
    /// # Safety
    ///
    /// No cursor may read the stretch again.
    pub unsafe fn release(&self, Range { start, end }: Range<u64>) -> u64 {
        let Storage::Resident { memory: Memory::Mapped(memory), .. } = &self.storage else { return start };
        // SAFETY: the caller vouches for it.
        unsafe { budget::release(memory, start as usize..end as usize) as u64 }
    }

    /// All of it.
    pub fn whole(&self) -> Extent<'_> {
        Extent { run: self, start: 0, end: self.len }
    }
}

/// The part of a run that a partition's merges may read. It starts and ends between records.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    pub run: &'a Run,
    pub start: u64,
    pub end: u64,
}

impl<'a> Extent<'a> {
    /// The stretch between two marks that is read to find `key`.
    pub fn around(self, key: &[u8]) -> Range<u64> {
        let index = &self.run.index;
        let rank = index.rank(key);
        let start = rank.checked_sub(1).and_then(|before| index.offset(before)).unwrap_or(0);
        let end = index.offset(rank).unwrap_or(self.end);
        start.clamp(self.start, self.end)..end.clamp(self.start, self.end)
    }

    /// The offset from which memory can be freed without harm to a cursor that looks for `key`, or that reads the
    /// records before it.
    pub fn clear_of(self, key: &[u8]) -> u64 {
        self.around(key).end + PADDING as u64
    }

    /// The offset of the first record whose key is not below `key`. `key` must be no longer than an index mark.
    pub fn locate(self, key: &[u8], cursor: &mut Cursor<'a>) -> io::Result<u64> {
        let around = self.around(key);
        let mut offset = around.start;
        cursor.open(self.run, around);
        while cursor.advance()? && cursor.record()[cursor.header.key..cursor.header.value] < *key {
            offset += cursor.header.end as u64;
        }
        Ok(offset)
    }
}

/// Reads a stretch of a run, a record at a time. A resident run is read in place.
pub(crate) struct Cursor<'a> {
    /// The current record and what has been read after it, then [`PADDING`]. It lies in a resident
    /// run or in `buffer`; a pointer spares the merge a branch between the two for every key.
    window: *const [u8],
    pub header: Header,
    /// What remains to be read of a spilled run.
    unread: Option<(&'a SpillFile, Range<u64>)>,
    buffer: Vec<u8>,
    read_size: usize,
}

// SAFETY: `window` points into memory that the cursor owns, or borrows from a `Run`, which is `Sync`.
unsafe impl Send for Cursor<'_> {}

impl<'a> Cursor<'a> {
    /// A cursor that reads `read_size` bytes of a spill file at a time.
    pub fn new(read_size: usize) -> Self {
        Self { window: &[0; PADDING], header: Header::default(), unread: None, buffer: Vec::new(), read_size }
    }

    /// Moves before the first record of `range`, which starts and ends between records.
    pub fn open(&mut self, run: &'a Run, range: Range<u64>) {
        self.header = Header::default();
        if self.buffer.len() > self.read_size + PADDING {
            // It grew for a large record, which the budget allows only in that record's run.
            self.window = &[0; PADDING];
            self.buffer = Vec::new();
        }
        (self.window, self.unread) = match &run.storage {
            Storage::Resident { memory, .. } => {
                (&memory.bytes()[range.start as usize..range.end as usize + PADDING], None)
            }
            Storage::Spilled { file, start } => {
                (&[0; PADDING][..], Some((&**file, start + range.start..start + range.end)))
            }
        };
    }

    /// The current record, and the bytes after it.
    #[inline(always)]
    pub fn record(&self) -> &[u8] {
        // SAFETY: `window` is a constant, part of a run that outlives `'a`, or part of `buffer`. What
        // changes `buffer` also renews `window`.
        unsafe { &*self.window }
    }

    /// Moves to the next record, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> io::Result<bool> {
        let rest = &self.record()[self.header.end..];
        let header = Header::read(rest);
        let whole = header.end + PADDING <= rest.len();
        // Hardware follows only a few streams, and a merge reads one for each run.
        bytes::prefetch(rest.as_ptr().wrapping_add(header.end + 128));
        bytes::prefetch(rest.as_ptr().wrapping_add(header.end + 192));
        (self.window, self.header) = (rest, header);
        if whole { Ok(true) } else { self.refill() }
    }

    /// Reads on until the window holds a whole record.
    #[cold]
    fn refill(&mut self) -> io::Result<bool> {
        loop {
            let kept = self.record().len() - PADDING;
            let Some((file, unread)) = self.unread.as_mut().filter(|(_, unread)| !unread.is_empty()) else {
                self.header = Header::default();
                return Ok(false);
            };
            // The record's size is known only if its whole header has been read.
            let wanted = if kept < LONG_HEADER { self.read_size } else { self.read_size.max(self.header.end) };
            let filled = kept + (unread.end - unread.start).min((wanted - kept) as u64) as usize;
            if kept > 0 {
                let from = self.window.addr() - self.buffer.as_ptr().addr();
                self.buffer.copy_within(from..from + kept, 0);
            }
            self.window = &[0; PADDING];
            if self.buffer.len() < filled + PADDING {
                self.buffer.reserve_exact(filled + PADDING - self.buffer.len());
                self.buffer.resize(filled + PADDING, 0);
            }
            file.file
                .read_exact_at(&mut self.buffer[kept..filled], unread.start)
                .map_err(|error| file.failed(error))?;
            unread.start += (filled - kept) as u64;
            (self.window, self.header) = (&self.buffer[..filled + PADDING], Header::read(&self.buffer));
            if self.header.end <= filled {
                return Ok(true);
            }
        }
    }
}
