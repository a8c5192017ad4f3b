//! Some records, as ranges in one buffer or as the rows of a table.

use howdah_core::Result;
use howdah_core::wire::Type;

use crate::table::TableBatch;

/// How many bytes are read at a time: little enough to be still in the second-level cache when they are mapped.
pub(super) const BATCH_SIZE: usize = 256 << 10;

/// Where a record lies in [`Batch::bytes`], as starts and ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The key's payload. For [lines](Batch::lines), an empty range at the start of the line.
    pub key: (u32, u32),
    /// The value's payload.
    pub value: (u32, u32),
}

impl Span {
    #[inline]
    pub(super) fn line(start: usize, end: usize) -> Self {
        Self { key: (start as u32, start as u32), value: (start as u32, end as u32) }
    }
}

/// Records that follow each other in one file. There is at least one, unless the file is a table.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// What the spans point into.
    pub bytes: &'a [u8],
    /// One for each record.
    pub spans: &'a [Span],
    /// For text, the offset of `bytes[0]` in the decompressed file. Otherwise, where in the file the batch starts.
    pub offset: u64,
    /// Whether `bytes` is exactly the values, each followed by LF.
    pub plain: bool,
    /// Whether the records are lines, whose key is their offset.
    pub lines: bool,
    /// The types of the keys and the values.
    pub types: (Type, Type),
    /// The [extent](Self::extent) of the range's earlier batches.
    pub before: u64,
    /// The rows, if the file is a table. A job that [takes rows](crate::InputFormat::for_rows) gets no `spans`; any
    /// other also gets each row as a line.
    pub table: Option<&'a TableBatch>,
}

impl<'a> Batch<'a> {
    /// How many records there are.
    #[inline]
    pub fn record_count(&self) -> usize {
        self.table.map_or(self.spans.len(), |table| table.rows.len())
    }

    /// How many of the file's lines or records it covers. In a table that counts a header, and empty and bad rows.
    pub fn extent(&self) -> u64 {
        self.table.map_or(self.spans.len() as u64, |table| table.extent)
    }

    /// How much of its extent comes before the record with this index.
    pub fn place_of(&self, index: usize) -> u64 {
        self.table.map_or(index as u64, |table| table.place_of(index))
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(self.spans) + self.table.map_or(0, TableBatch::size)
    }

    /// The payload of a record's value.
    #[inline]
    pub fn value(&self, span: &Span) -> &'a [u8] {
        &self.bytes[span.value.0 as usize..span.value.1 as usize]
    }

    /// The payload of a record's key. That of a line is built in `scratch`.
    #[inline]
    pub fn key<'b>(&'b self, span: &Span, scratch: &'b mut [u8; 8]) -> &'b [u8] {
        if self.lines {
            *scratch = (self.offset + u64::from(span.key.0)).to_be_bytes();
            return scratch;
        }
        &self.bytes[span.key.0 as usize..span.key.1 as usize]
    }
}

/// The buffers behind a [`Batch`]. With one each, workers can share a reader and map while another reads.
#[derive(Debug)]
pub struct OwnedBatch {
    /// In use up to `len`. The rest is kept so that it need not be zeroed again.
    pub(super) buffer: Vec<u8>,
    pub(super) len: usize,
    pub(super) spans: Vec<Span>,
    pub(super) offset: u64,
    pub(super) plain: bool,
    pub(super) lines: bool,
    pub(super) types: (Type, Type),
    pub(super) before: u64,
    /// Kept for its buffers even while `is_table` is false.
    table: Option<Box<TableBatch>>,
    is_table: bool,
}

impl Default for OwnedBatch {
    fn default() -> Self {
        let types = (Type::Long, Type::Text);
        Self {
            buffer: Vec::new(),
            len: 0,
            spans: Vec::new(),
            offset: 0,
            plain: false,
            lines: true,
            types,
            before: 0,
            table: None,
            is_table: false,
        }
    }
}

impl OwnedBatch {
    /// The records.
    #[inline]
    pub fn batch(&self) -> Batch<'_> {
        let &Self { offset, plain, lines, types, before, .. } = self;
        let table = self.table.as_deref().filter(|_| self.is_table);
        Batch { bytes: self.bytes(), spans: &self.spans, offset, plain, lines, types, before, table }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// Empties the batch for keys and values of `types`, and gives back the memory that a long record took.
    ///
    /// `offset` is where the next records start in the file.
    pub fn reset(&mut self, offset: u64, types: (Type, Type)) {
        if self.buffer.capacity() > 32 * BATCH_SIZE {
            self.buffer = Vec::new();
        }
        self.spans.clear();
        self.is_table = false;
        self.len = 0;
        self.offset = offset;
        self.plain = false;
        self.lines = false;
        self.types = types;
    }

    /// Adds a record, given as the payloads of its key and its value.
    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result {
        let start = self.len as u32;
        let end = u32::try_from(self.len + key.len() + value.len());
        let end = end.map_err(|_| super::record_too_large(u32::MAX as usize))?;
        self.extend(key);
        let middle = self.len as u32;
        self.extend(value);
        self.spans.push(Span { key: (start, middle), value: (middle, end) });
        Ok(())
    }

    /// Empties the batch for the rows of a table.
    pub(super) fn reset_table(&mut self, offset: u64, types: (Type, Type)) -> &mut TableBatch {
        self.reset(offset, types);
        self.is_table = true;
        self.table.get_or_insert_default()
    }

    /// Gives each row of a table as a line too.
    pub(super) fn print_rows(&mut self) -> Result {
        let Some(table) = self.table.as_ref().filter(|_| self.is_table) else { return Ok(()) };
        self.buffer.clear();
        table.print(&mut self.buffer, &mut self.spans)?;
        self.len = self.buffer.len();
        self.plain = true;
        Ok(())
    }

    /// The next `len` bytes of the buffer, which are not yet in use.
    pub(super) fn spare(&mut self, len: usize) -> &mut [u8] {
        if self.buffer.len() < self.len + len {
            self.buffer.resize(self.len + len, 0);
        }
        &mut self.buffer[self.len..][..len]
    }

    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.spare(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Lets `append` add to the bytes in use, and returns the range that it added.
    pub(super) fn append_with(&mut self, append: impl FnOnce(&mut Vec<u8>) -> Result) -> Result<(u32, u32)> {
        let start = self.len;
        self.buffer.truncate(start);
        append(&mut self.buffer)?;
        self.len = self.buffer.len();
        let end = u32::try_from(self.len).map_err(|_| super::record_too_large(u32::MAX as usize))?;
        Ok((start as u32, end))
    }
}
