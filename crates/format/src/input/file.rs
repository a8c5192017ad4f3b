//! The bytes of an input file: counted, decompressed, and in UTF-8.

use std::any::Any;
use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{Files, Path, ReadFile};
use parking_lot::Mutex;

use crate::codec::binary::{self, HEAD_SIZE, Sample, TAIL_SIZE};
use crate::codec::{self, Bzip2Range, Codec};
use crate::split::FileRange;
use crate::table::TableKind;

/// An open input file. It stays open from one of its ranges to the next, and a clone shares it.
#[derive(Clone)]
pub struct InputFile {
    path: Path,
    codec: Option<Codec>,
    file: Arc<dyn ReadFile>,
    /// How many stored bytes have been read for the current range, which is the task's progress.
    bytes_read: Arc<AtomicU64>,
    /// Whether the text must be decoded, as UTF-16 must. It is known once the start of the text has been seen.
    is_recoded: Option<bool>,
    /// Whether the user has said that it is text, whatever it seems to be.
    as_text: bool,
    /// The encoding that the user has said its text has, if that is not UTF-8.
    encoding: Option<&'static Encoding>,
    early: Arc<Mutex<EarlyStreams>>,
    /// What its format has read of its header or footer, which serves all its ranges.
    remembered: Option<Arc<dyn Any + Send + Sync>>,
}

/// The windows that a reader of one range will ask for first, which are already on their way.
#[derive(Default)]
pub(super) struct EarlyStreams(Vec<(Range<u64>, Box<dyn Read + Send>)>);

impl EarlyStreams {
    /// `None` if the store fetches nothing ahead now. An error is left for the reader to meet.
    pub(super) fn start(files: &Files, range: &FileRange) -> Option<Self> {
        let file = range.open(files).ok()?;
        let start = |wanted| {
            let window = first_window(wanted);
            Some((window.clone(), file.clone().stream_early(window)?))
        };
        let mut streams = vec![start(range.start..range.end())?];
        if range.start > 0 {
            // The head of a file tells how to read the rest.
            streams.extend(start(0..0));
        }
        Some(Self(streams))
    }

    fn take(&mut self, window: &Range<u64>) -> Option<Box<dyn Read + Send>> {
        let place = self.0.iter().position(|(fetched, _)| fetched == window)?;
        Some(self.0.swap_remove(place).1)
    }
}

/// What is asked for first to read `range`, whose last record mostly ends just beyond it.
fn first_window(range: Range<u64>) -> Range<u64> {
    range.start..range.end.max(range.start).saturating_add(2 * HEAD_SIZE as u64)
}

/// Reads a file on to its end, but asks for it in growing windows. HDFS sends all that is asked for, and a reader
/// mostly stops soon after its range.
struct WindowedStream {
    file: Arc<dyn ReadFile>,
    window: Box<dyn Read + Send>,
    window_end: u64,
    next_size: u64,
    bytes_read: Arc<AtomicU64>,
}

impl WindowedStream {
    fn read_window(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.window.read(out).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            _ => unreadable(error).into_io(),
        })
    }
}

/// Marks a failure of the store, so that it does not pass for damage once a decoder has handed it on.
fn unreadable(error: impl Into<Error>) -> Error {
    error.into().or_kind(ErrorKind::Unreadable)
}

impl Read for WindowedStream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut read = self.read_window(out)?;
        if read == 0 && !out.is_empty() && self.window_end < self.file.len() {
            let start = self.window_end;
            self.window_end = start.saturating_add(self.next_size);
            self.next_size = self.next_size.saturating_mul(2);
            self.window = self.file.clone().stream(start..self.window_end);
            read = self.read_window(out)?;
        }
        self.bytes_read.fetch_add(read as u64, Ordering::Relaxed);
        Ok(read)
    }
}

impl InputFile {
    /// Opens the file that holds `range`.
    pub(crate) fn open(files: &Files, range: &FileRange, as_text: bool) -> Result<Self> {
        let (path, file) = (&range.path, range.open(files).map_err(unreadable)?);
        let codec = Codec::of(path.as_std());
        let mut input = Self {
            path: path.clone(),
            codec,
            file,
            bytes_read: Arc::default(),
            is_recoded: None,
            as_text,
            encoding: None,
            early: Arc::default(),
            remembered: None,
        };
        if as_text && codec.is_some() && !input.is_stored_as_binary().context(|| path)? {
            // It is plain text that only has the suffix of a codec.
            input.codec = None;
        }
        Ok(input)
    }

    pub(super) fn use_early(&self, streams: EarlyStreams) {
        *self.early.lock() = streams;
    }

    pub(crate) fn is_stored_as_binary(&self) -> Result<bool> {
        Ok(binary::has_binary_bytes(&self.read(0..HEAD_SIZE as u64)?))
    }

    /// The binary format of tables that its first bytes show, if any. Text may start with the same letters.
    pub(crate) fn binary_table_kind(&self) -> Result<Option<TableKind>> {
        let head = self.read(0..HEAD_SIZE as u64)?;
        let Some(kind) = TableKind::of_magic(&head) else { return Ok(None) };
        let tail = self.read(self.len().saturating_sub(TAIL_SIZE as u64)..self.len())?;
        Ok(binary::is_binary(&Sample { name: b"", head: &head, tail: &tail }).then_some(kind))
    }

    pub(crate) fn set_encoding(&mut self, encoding: Option<&'static Encoding>) {
        self.encoding = encoding;
    }

    pub(crate) fn remember(&mut self, value: Arc<dyn Any + Send + Sync>) {
        self.remembered = Some(value);
    }

    pub(crate) fn remembered<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.remembered.clone()?.downcast().ok()
    }

    /// The same file, for a value that it may [remember](Self::remember).
    #[cfg(any(feature = "orc", feature = "parquet"))]
    pub(crate) fn without_memory(&self) -> Self {
        Self { remembered: None, ..self.clone() }
    }

    /// A stream of `range` that the store starts to fetch now, if it gains by that.
    #[cfg(feature = "parquet")]
    pub(crate) fn fetch_early(&self, range: Range<u64>) -> Option<Box<dyn Read + Send>> {
        let stream = self.file.clone().stream_early(range.clone())?;
        self.bytes_read.fetch_add(range.end - range.start, Ordering::Relaxed);
        Some(stream)
    }

    /// Finds the first `mark` that starts in `range`. Returns its offset and the bytes from there on, which are none if
    /// there is no such mark.
    pub(crate) fn find_mark(&self, mark: &[u8], range: Range<u64>) -> io::Result<(u64, Box<dyn Read + Send>)> {
        const STEP: usize = 64 << 10;
        let mut input =
            self.stream(range.clone()).take((range.end - range.start).saturating_add(mark.len() as u64 - 1));
        let mut window = Vec::with_capacity(STEP + mark.len());
        let mut base = range.start;
        while input.by_ref().take(STEP as u64).read_to_end(&mut window)? > 0 {
            if let Some(found) = memchr::memmem::find(&window, mark) {
                // The same stream goes on, because a server may have sent much of it already.
                return Ok((
                    base + found as u64,
                    Box::new(Cursor::new(window.split_off(found)).chain(input.into_inner())),
                ));
            }
            // A mark may start in these bytes and end in the next ones, so their end is kept.
            let searched = window.len().saturating_sub(mark.len());
            window.drain(..searched);
            base += searched as u64;
        }
        Ok((self.len(), Box::new(io::empty())))
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many bytes the file had when it was opened.
    pub fn len(&self) -> u64 {
        self.file.len()
    }

    /// Whether the file has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.codec.is_some()
    }

    pub(crate) fn restart_count(&self) {
        self.bytes_read.store(0, Ordering::Relaxed);
    }

    pub(crate) fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The stored bytes from the start of `range` to the end of the file. Reading far beyond `range` is slower.
    pub fn stream(&self, range: Range<u64>) -> impl Read + Send + use<> {
        self.restart_count();
        let first = first_window(range);
        let window_end = first.end;
        let window = self.early.lock().take(&first).unwrap_or_else(|| self.file.clone().stream(first));
        WindowedStream {
            file: self.file.clone(),
            window,
            window_end,
            next_size: 512 << 10,
            bytes_read: self.bytes_read.clone(),
        }
    }

    /// The stored bytes in `range`, which is cut at the end of the file.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.len()).saturating_sub(range.start) as usize];
        self.file.clone().stream(range).read_exact(&mut bytes).map_err(unreadable)?;
        self.bytes_read.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        Ok(bytes)
    }

    /// Whether the text can be read from the middle of the file.
    pub(crate) fn is_seekable(&mut self) -> Result<bool> {
        if self.codec.is_some_and(|codec| !codec.splittable()) {
            return Ok(false);
        }
        if self.is_recoded.is_none() {
            self.text_from_start(0, &mut Vec::new())?;
        }
        Ok(self.is_recoded == Some(false))
    }

    /// The text of a [seekable](Self::is_seekable) file from the start of `range`.
    pub(crate) fn text(&self, range: Range<u64>) -> Result<TextStream> {
        let raw = self.stream(range.clone());
        let stream = match self.codec {
            None => Decoder::Other(Box::new(raw)),
            Some(Codec::Bzip2) => {
                let blocks = Bzip2Range::new(BufReader::with_capacity(64 << 10, Box::new(raw) as _), range.clone());
                Decoder::Bzip2(Box::new(blocks))
            }
            Some(codec) => Decoder::Other(codec::decompress(codec, raw)?),
        };
        let mut text = TextStream::of_unknown_size(stream, range.start);
        if self.codec.is_none() {
            text.size = self.len();
            text.end = range.end;
        }
        Ok(text)
    }

    /// The text for the range `0..end`, whose first bytes are put in `head`. Binary files are refused.
    pub(crate) fn text_from_start(&mut self, end: u64, head: &mut Vec<u8>) -> Result<TextStream> {
        let mut text = self.text(0..end)?;
        head.resize(HEAD_SIZE, 0);
        let read = text.read(head)?;
        head.truncate(read);
        if !self.as_text && self.encoding.is_none() {
            self.refuse_binary(head)?;
        }
        let is_recoded = is_utf16(head) || self.encoding.is_some();
        self.is_recoded = Some(is_recoded);
        if is_recoded {
            let encoded = Cursor::new(std::mem::take(head)).chain(text.stream);
            let stream = Decoder::Other(Box::new(
                DecodeReaderBytesBuilder::new()
                    .encoding(self.encoding)
                    .bom_override(true)
                    .strip_bom(true)
                    .build(encoded),
            ));
            text = TextStream::of_unknown_size(stream, 0);
        }
        Ok(text)
    }

    fn refuse_binary(&self, head: &[u8]) -> Result {
        let mut tail = Vec::new();
        if self.codec.is_none() && binary::may_have_footer(head) {
            tail = self.read(self.len().saturating_sub(TAIL_SIZE as u64)..self.len())?;
        }
        binary::refuse_binary(&Sample { name: self.path.name().as_encoded_bytes(), head, tail: &tail })
    }
}

/// Whether a text that starts with `head` is in UTF-16. Such a text is decoded from its start, so it cannot be split.
///
/// Any other text goes round the decoder: its bytes and offsets must stay as they are, valid UTF-8 or not.
pub(crate) fn is_utf16(head: &[u8]) -> bool {
    Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// bzip2 has a variant of its own, because only its decoder can tell where a range ends in the text.
enum Decoder {
    Bzip2(Box<Bzip2Range<BufReader<Box<dyn Read + Send>>>>),
    Other(Box<dyn Read + Send>),
}

impl Read for Decoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Bzip2(blocks) => blocks.read(out),
            Self::Other(stream) => stream.read(out),
        }
    }
}

/// The text of a file, from the start of a range to the end of the file. Offsets count on from the range's start.
pub(crate) struct TextStream {
    stream: Decoder,
    start: u64,
    position: u64,
    /// Where the text ends, or `u64::MAX` while that is not known.
    size: u64,
    /// Where the range ends in the text, or `u64::MAX` if the text is decoded.
    end: u64,
}

impl TextStream {
    fn of_unknown_size(stream: Decoder, start: u64) -> Self {
        Self { stream, start, position: start, size: u64::MAX, end: u64::MAX }
    }

    /// Fills `out`, unless the text ends first.
    pub(crate) fn read(&mut self, out: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < out.len() && !self.is_exhausted() {
            let read = self.stream.read(&mut out[filled..])?;
            filled += read;
            self.position += read as u64;
            if read == 0 {
                self.size = self.position;
            }
        }
        Ok(filled)
    }

    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    /// How many bytes are left at most.
    pub(crate) fn left(&self) -> u64 {
        self.size.saturating_sub(self.position)
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.left() == 0
    }

    /// Where the range ends. It may be `u64::MAX` until reading has gone past that place.
    pub(crate) fn range_end(&self) -> u64 {
        match &self.stream {
            Decoder::Bzip2(blocks) => blocks.own_len().map_or(u64::MAX, |len| self.start + len),
            Decoder::Other(_) => self.end,
        }
    }
}
