//! The bytes of a file in a [`MemoryStore`](super::MemoryStore).

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use howdah_core::{Context, Error, Result};
use parking_lot::Mutex;

use crate::{Path, ReadFile, WriteFile};

/// The memory and the disk that a store's files share.
pub(super) struct Space {
    pub limit: usize,
    held: AtomicUsize,
    spill_dir: PathBuf,
    /// One for each top directory, whose files are removed together. One for each file could use up the descriptors.
    spills: Mutex<HashMap<OsString, Weak<Spill>>>,
}

/// An unlinked file, which the system frees when its last extent has gone.
struct Spill {
    file: File,
    len: AtomicU64,
}

impl Space {
    pub fn new(limit: usize, spill_dir: PathBuf) -> Self {
        Self { limit, held: AtomicUsize::new(0), spill_dir, spills: Mutex::default() }
    }

    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    /// Takes `bytes` of the memory, if that much is free.
    fn take(&self, bytes: usize) -> bool {
        self.held.fetch_update(Relaxed, Relaxed, |held| (held + bytes <= self.limit).then_some(held + bytes)).is_ok()
    }

    fn spill(&self, top_dir: &OsString, bytes: &[u8]) -> io::Result<Extent> {
        let mut spills = self.spills.lock();
        let spill = match spills.get(top_dir).and_then(Weak::upgrade) {
            Some(spill) => spill,
            None => {
                let spill = Arc::new(Spill { file: tempfile::tempfile_in(&self.spill_dir)?, len: AtomicU64::new(0) });
                spills.retain(|_, other| other.strong_count() > 0);
                spills.insert(top_dir.clone(), Arc::downgrade(&spill));
                spill
            }
        };
        drop(spills);
        let offset = spill.len.fetch_add(bytes.len() as u64, Relaxed);
        spill.file.write_all_at(bytes, offset)?;
        Ok(Extent::Spilled { spill, offset })
    }
}

/// The bytes of one write.
enum Extent {
    Held(Box<[u8]>),
    Spilled { spill: Arc<Spill>, offset: u64 },
}

/// All bytes of a file.
pub(super) struct Content {
    /// Each with its place in the file.
    extents: Vec<(Range<u64>, Extent)>,
    space: Arc<Space>,
}

impl Drop for Content {
    fn drop(&mut self) {
        for (_, extent) in &self.extents {
            if let Extent::Held(bytes) = extent {
                self.space.held.fetch_sub(bytes.len(), Relaxed);
            }
        }
    }
}

impl ReadFile for Content {
    fn len(&self) -> u64 {
        self.extents.last().map_or(0, |(place, _)| place.end)
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        Box::new(Stream { left: range.start..range.end.min(self.len()), content: self })
    }
}

struct Stream {
    content: Arc<Content>,
    left: Range<u64>,
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.left.is_empty() {
            return Ok(0);
        }
        let extents = &self.content.extents;
        let (place, extent) = &extents[extents.partition_point(|(place, _)| place.end <= self.left.start)];
        let skipped = self.left.start - place.start;
        let count = out.len().min((place.end.min(self.left.end) - self.left.start) as usize);
        match extent {
            Extent::Held(bytes) => out[..count].copy_from_slice(&bytes[skipped as usize..][..count]),
            Extent::Spilled { spill, offset } => spill.file.read_exact_at(&mut out[..count], offset + skipped)?,
        }
        self.left.start += count as u64;
        Ok(count)
    }
}

/// A file that is being written.
pub(super) struct NewContent<F> {
    content: Content,
    top_dir: OsString,
    on_close: F,
}

impl<F> NewContent<F> {
    pub fn new(space: Arc<Space>, path: &Path, on_close: F) -> Self {
        let top_dir = path.as_std().iter().nth(1).unwrap_or_default().to_owned();
        Self { content: Content { extents: Vec::new(), space }, top_dir, on_close }
    }
}

impl<F> Write for NewContent<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let space = &self.content.space;
        let extent = if space.take(bytes.len()) {
            Extent::Held(bytes.into())
        } else {
            let place = || format!("data between steps, in {}", space.spill_dir.display());
            space.spill(&self.top_dir, bytes).context(place).map_err(Error::into_io)?
        };
        let start = self.content.len();
        self.content.extents.push((start..start + bytes.len() as u64, extent));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnOnce(Content) + Send> WriteFile for NewContent<F> {
    fn close(self: Box<Self>) -> Result {
        (self.on_close)(self.content);
        Ok(())
    }
}
