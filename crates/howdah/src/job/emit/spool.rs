//! Holds records for a while, however many there are.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};

use howdah_core::{Context, Result};
use howdah_engine::bytes;
use howdah_runtime::task::TaskContext;

/// The most that one spool keeps in memory. A small budget lowers it.
const MOST_IN_MEMORY: usize = 16 << 20;

const READ_BUFFER: usize = 64 << 10;

/// Each record follows its length, which takes this many bytes.
const LENGTH: usize = size_of::<usize>();

/// Records that can be read again and again, in order. Those that memory cannot hold go to an unnamed file.
pub(in crate::job) struct Spool<'a> {
    ctx: &'a TaskContext,
    /// The earlier records, and how many they are.
    file: Option<(File, u64)>,
    latest: Vec<u8>,
    limit: usize,
}

impl<'a> Spool<'a> {
    pub fn new(ctx: &'a TaskContext) -> Self {
        let limit = (ctx.memory() / 32 / ctx.workers()).min(MOST_IN_MEMORY);
        Self { ctx, file: None, latest: Vec::new(), limit }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.file = None;
        self.latest.clear();
    }

    #[inline]
    pub fn push(&mut self, record: &[u8]) -> Result {
        if self.latest.len() > self.limit {
            self.spill()
                .context(|| format!("cannot write a temporary file in {}", self.ctx.scratch_dir().display()))?;
        }
        self.latest.extend_from_slice(&record.len().to_ne_bytes());
        bytes::append(&mut self.latest, record);
        Ok(())
    }

    #[cold]
    fn spill(&mut self) -> Result {
        let (file, count) = match &mut self.file {
            Some(spilled) => spilled,
            None => self.file.insert((tempfile::tempfile_in(self.ctx.scratch_dir())?, 0)),
        };
        file.seek(SeekFrom::End(0))?;
        file.write_all(&self.latest)?;
        *count += records(&self.latest).count() as u64;
        self.latest.clear();
        Ok(())
    }

    /// Calls `visit` for each record.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(&[u8]) -> Result) -> Result {
        if let Some((file, count)) = &mut self.file {
            read_file(file, *count, &mut visit)?;
        }
        records(&self.latest).try_for_each(visit)
    }
}

#[inline]
fn records(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk::<LENGTH>()?;
        rest = after;
        rest.split_off(..usize::from_ne_bytes(*length))
    })
}

#[cold]
fn read_file(file: &mut File, count: u64, visit: &mut dyn FnMut(&[u8]) -> Result) -> Result {
    file.rewind()?;
    let mut reader = BufReader::with_capacity(READ_BUFFER, file);
    let mut record = Vec::new();
    for _ in 0..count {
        let mut length = [0; LENGTH];
        reader.read_exact(&mut length)?;
        record.resize(usize::from_ne_bytes(length), 0);
        reader.read_exact(&mut record)?;
        visit(&record)?;
    }
    Ok(())
}
