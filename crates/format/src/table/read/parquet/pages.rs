//! Hands the library the pages of one row group, with a window of each column in memory and never the whole.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use howdah_core::Result;
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::checks;
use super::footer::{Footer, bytes_of};

/// A local file is read a page at a time. On a server each read is a request, so the columns share a larger window.
const LOCAL_WINDOW: u64 = 16 << 10;
const REMOTE_WINDOWS: u64 = 16 << 20;
const LEAST_REMOTE_WINDOW: u64 = 256 << 10;

/// Enough of a page's header to hold its sizes.
const HEADER_START: u64 = 64;

type EarlyWindow = (Range<u64>, Box<dyn Read + Send>);

pub(super) struct Pages {
    footer: Arc<Footer>,
    group: usize,
    window_size: u64,
    page_limit: usize,
    /// The first window of some columns, which a store is fetching already.
    early: Mutex<Vec<EarlyWindow>>,
    /// The column that was read last, which is most likely the one to blame for an error.
    last_leaf: AtomicUsize,
}

impl Pages {
    /// If the rows are read `from_start`, the first windows of all `leaves` are fetched at once.
    pub fn new(footer: Arc<Footer>, group: usize, leaves: &[usize], page_limit: usize, from_start: bool) -> Self {
        let file = &footer.source.file;
        let remote_window = (REMOTE_WINDOWS / leaves.len().max(1) as u64).max(LEAST_REMOTE_WINDOW);
        let window_size = if file.path().is_local() { LOCAL_WINDOW } else { remote_window };
        let mut early = Vec::new();
        for &leaf in leaves.iter().filter(|_| from_start && !footer.source.is_in_memory()) {
            let bytes = bytes_of(footer.metadata.row_group(group).column(leaf)).unwrap_or_default();
            let window = bytes.start..bytes.end.min(bytes.start + window_size);
            let Some(stream) = file.fetch_early(window.clone()) else { break };
            early.push((window, stream));
        }
        let last_leaf = leaves.first().copied().unwrap_or(0).into();
        Self { footer, group, window_size, page_limit, early: Mutex::new(early), last_leaf }
    }

    pub fn last_column(&self) -> String {
        let leaf = self.footer.schema.columns().get(self.last_leaf.load(Relaxed));
        leaf.map(|leaf| leaf.path().string()).unwrap_or_default()
    }

    fn fetch(&self, range: Range<u64>) -> Result<Bytes> {
        let early = self.early.lock().extract_if(.., |(window, _)| *window == range).next();
        let Some((_, mut stream)) = early else { return self.footer.source.read(range) };
        let mut bytes = vec![0; (range.end - range.start) as usize];
        stream.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The row group, as the library asks for it.
pub(super) struct GroupPages(pub Arc<Pages>);

impl RowGroups for GroupPages {
    fn num_rows(&self) -> usize {
        self.metadata().row_group(self.0.group).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> parquet::errors::Result<Box<dyn PageIterator>> {
        let chunk = self.metadata().row_group(self.0.group).column(leaf);
        let end = bytes_of(chunk).unwrap_or_default().end;
        let bytes = ColumnBytes(Arc::new(Window { pages: self.0.clone(), leaf, end, held: Mutex::default() }));
        let reader = SerializedPageReader::new(Arc::new(bytes), chunk, self.num_rows(), None)?;
        Ok(Box::new(OneChunk(Some(Box::new(reader)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.metadata().row_group(self.0.group)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.0.footer.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = parquet::errors::Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

/// What is in memory of one column.
struct Window {
    pages: Arc<Pages>,
    leaf: usize,
    /// Where the column ends.
    end: u64,
    /// Some bytes, and their offset in the file.
    held: Mutex<(u64, Bytes)>,
}

impl Window {
    /// The bytes from `start` on: `len` of them at least, unless the column ends first.
    fn at(&self, start: u64, len: u64) -> io::Result<Bytes> {
        self.pages.last_leaf.store(self.leaf, Relaxed);
        let end = start.saturating_add(len).min(self.end);
        let (held_start, held) = &mut *self.held.lock();
        if start < *held_start || end > *held_start + held.len() as u64 || start > end {
            let window = start..end.max(start + self.pages.window_size).min(self.end);
            *held = self.pages.fetch(window).map_err(|error| self.pages.footer.source.fail(error))?;
            *held_start = start;
        }
        Ok(held.slice((start - *held_start) as usize..))
    }
}

struct ColumnBytes(Arc<Window>);

impl Length for ColumnBytes {
    fn len(&self) -> u64 {
        self.0.end
    }
}

impl ChunkReader for ColumnBytes {
    type T = PageHeader;

    fn get_read(&self, start: u64) -> parquet::errors::Result<PageHeader> {
        Ok(PageHeader { window: self.0.clone(), position: start, ahead: Bytes::new(), is_checked: false })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        let bytes = self.0.at(start, length as u64)?;
        if bytes.len() < length {
            return Err(ParquetError::EOF("a page is longer than its column".into()));
        }
        Ok(bytes.slice(..length))
    }
}

/// The library reads nothing but headers as a stream. It also asks for streams that it never reads, so a header is
/// checked at its first byte.
struct PageHeader {
    window: Arc<Window>,
    position: u64,
    ahead: Bytes,
    is_checked: bool,
}

impl Read for PageHeader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() {
            self.ahead = self.window.at(self.position, HEADER_START)?;
        }
        if !std::mem::replace(&mut self.is_checked, true) {
            let Pages { footer, page_limit, .. } = &*self.window.pages;
            checks::check_page(&self.ahead, *page_limit)
                .map_err(|cause| footer.source.fail(footer.source.damaged(cause)))?;
        }
        let len = out.len().min(self.ahead.len());
        bytes::Buf::copy_to_slice(&mut self.ahead, &mut out[..len]);
        self.position += len as u64;
        Ok(len)
    }
}
