//! A file as text: decompressed, or the records of a SequenceFile or the rows of a binary table as lines.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_format::codec::{Codec, decompress};
use howdah_format::split::FileRange;
use howdah_format::table::TableKind;
use howdah_format::{InputFormat, Reader};
use howdah_store::{FileStatus, Files};

/// Enough for the magic bytes of any codec.
const HEAD: u64 = 16;

/// What `fs -text` prints.
pub struct Text {
    /// The text.
    pub stream: Box<dyn Read + Send>,
    /// Whether it differs from the file's own bytes.
    pub is_decoded: bool,
    /// How many of the file's bytes have been decoded so far.
    pub bytes_read: Arc<AtomicU64>,
}

impl Text {
    /// Decodes `raw`, the bytes of `file`. The content decides how, and failing that the suffix.
    pub fn decode(files: &Files, file: &FileStatus, mut raw: Box<dyn Read + Send>) -> Result<Self> {
        let mut head = Vec::new();
        raw.by_ref().take(HEAD).read_to_end(&mut head)?;
        let codec = Codec::sniff(&head).or_else(|| Codec::of(file.path.as_std())).filter(|_| !head.is_empty());
        let table = if TableKind::of_magic(&head).is_some() { InputFormat::kind_of_table(files, file)? } else { None };
        let format = match (table.filter(|kind| !kind.is_text()), &head[..]) {
            (Some(kind), _) => Some(kind.to_string()),
            (None, [b'S', b'E', b'Q', 1..=6, ..]) => Some("SequenceFileAsTextInputFormat".to_owned()),
            (None, _) => None,
        };
        let whole = Cursor::new(head).chain(raw);
        let bytes_read = Arc::<AtomicU64>::default();
        let stream: Box<dyn Read + Send> = match (format, codec) {
            (Some(format), _) => Box::new(Records::open(files, file, &format, bytes_read.clone())?),
            (None, Some(codec)) => decompress(codec, Counted(whole, bytes_read.clone())).context(|| &file.path)?,
            (None, None) => return Ok(Self { stream: Box::new(whole), is_decoded: false, bytes_read }),
        };
        Ok(Self { stream, is_decoded: true, bytes_read })
    }
}

/// A stream, and how many bytes have been read from it.
struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

/// `KEY<tab>VALUE` lines, or a line of JSON for each row.
struct Records {
    reader: Reader,
    lines: Cursor<Vec<u8>>,
    bytes_read: Arc<AtomicU64>,
}

impl Records {
    fn open(files: &Files, file: &FileStatus, format: &str, bytes_read: Arc<AtomicU64>) -> Result<Self> {
        let conf = Configuration::from_pairs([("mapred.input.format.class", format)]);
        let mut reader = InputFormat::from_conf(&conf)?.reader(files);
        reader.open(&FileRange::of(file, 0, file.len))?;
        Ok(Self { reader, lines: Cursor::default(), bytes_read })
    }
}

impl Read for Records {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A batch can be empty, and to return nothing would end the text.
        while self.lines.position() == self.lines.get_ref().len() as u64 {
            let Some(batch) = self.reader.next_batch().map_err(Error::into_io)? else { return Ok(0) };
            self.lines.set_position(0);
            let lines = self.lines.get_mut();
            lines.clear();
            if let Some(bad) = batch.table.and_then(|table| table.bad_rows.first()) {
                return Err(bad.error.clone().context(format!("row {}", batch.before + bad.place + 1)).into_io());
            }
            for span in batch.spans {
                if batch.table.is_none() {
                    lines.extend_from_slice(batch.key(span, &mut [0; 8]));
                    lines.push(b'\t');
                }
                lines.extend_from_slice(batch.value(span));
                lines.push(b'\n');
            }
            self.bytes_read.store(self.reader.bytes_read(), Relaxed);
        }
        self.lines.read(buffer)
    }
}
