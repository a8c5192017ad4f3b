//! Pages of a file's text, as `howdah fs -text` would print it.

use std::io::{self, Cursor, Read};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_format::InputFormat;
use howdah_store::{FileStatus, FileSystem};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::state::Console;
use crate::{FileText, Stream};

const PAGE_BYTES: usize = 32 << 10;
/// A compressed file has to be decoded from its start, so a jump into it is limited. Paging forward is not.
const LONGEST_JUMP: u64 = 1 << 30;
/// How many decoders are kept. Each holds its codec's window.
const CURSORS: usize = 4;

/// Decoders that stand at the end of a page that was read lately, so that the next page costs no more than the first.
#[derive(Default)]
pub struct Cursors(Mutex<Vec<Position>>);

/// A place in the text of a file.
struct Position {
    file: FileStatus,
    encoding: Encoding,
    /// Whether the text is the file's own bytes.
    seekable: bool,
    offset: u64,
    /// What has been read from `offset` on.
    ahead: Vec<u8>,
    stream: Stream,
}

impl Position {
    fn open(console: &Console, system: &dyn FileSystem, file: FileStatus, offset: u64) -> Result<Self> {
        let source = system.open(&file.path)?;
        let raw = source.clone().stream(0..u64::MAX);
        let FileText { mut stream, is_decoded } = (console.host.decode)(&console.access.files, &file, raw)?;
        let mut mark = Vec::new();
        stream.by_ref().take(2).read_to_end(&mut mark).context(|| &file.path)?;
        let encoding = Encoding::of(&mark);
        // A page of UTF-16 must not start between the two bytes of a code unit.
        let offset = offset - offset % encoding.newline().len() as u64;
        let stream = if is_decoded {
            skip(Box::new(Cursor::new(mark).chain(stream)), offset).context(|| &file.path)?
        } else {
            source.stream(offset.min(file.len)..u64::MAX)
        };
        Ok(Self { file, encoding, seekable: !is_decoded, offset, ahead: Vec::new(), stream })
    }
}

impl Cursors {
    fn take(&self, file: &FileStatus, offset: u64) -> Option<Position> {
        let same =
            |other: &FileStatus| (&other.path, other.len, other.modified) == (&file.path, file.len, file.modified);
        self.0.lock().extract_if(.., |kept| same(&kept.file) && kept.offset == offset).next()
    }

    fn keep(&self, position: Position) {
        let mut kept = self.0.lock();
        kept.insert(0, position);
        kept.truncate(CURSORS);
    }
}

/// Which page of which file.
#[derive(Deserialize)]
pub struct PageQuery {
    path: String,
    #[serde(default)]
    offset: u64,
    /// Whether to start at the first line that begins after `offset`.
    #[serde(default)]
    align: bool,
}

/// A page. It ends at a line's end, unless one line fills it.
#[derive(Serialize)]
pub struct Page {
    text: String,
    offset: u64,
    next: Option<u64>,
    /// Whether offsets are those of the file itself, so that any can be reached at once.
    seekable: bool,
    binary: bool,
    /// On the first page of a table.
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<TableColumn>>,
}

#[derive(Serialize)]
struct TableColumn {
    name: String,
    r#type: String,
}

/// `None` unless the file is a table. A malformed one can still be shown as text.
fn columns_of(console: &Console, file: &FileStatus) -> Option<Vec<TableColumn>> {
    let files = &console.access.files;
    InputFormat::kind_of_table(files, file).ok()??;
    let fields = InputFormat::columns_of(files, &Configuration::empty(), file).ok()?;
    Some(
        fields.into_iter().map(|field| TableColumn { name: field.name, r#type: field.data_type.to_string() }).collect(),
    )
}

/// Reads one page.
pub fn page(console: &Console, query: &PageQuery) -> Result<Page> {
    let (system, file) = console.access.readable(&query.path)?;
    if file.is_dir {
        return Err(Error::usage(format!("{} is a directory", file.path)));
    }
    let columns = if query.offset == 0 { columns_of(console, &file) } else { None };
    let mut position = match console.cursors.take(&file, query.offset) {
        Some(position) => position,
        None => Position::open(console, &*system, file, query.offset)?,
    };
    let Position { encoding, seekable, .. } = position;

    // One byte more than a page tells whether another page follows.
    let wanted = (PAGE_BYTES + 1 - position.ahead.len()) as u64;
    position.stream.by_ref().take(wanted).read_to_end(&mut position.ahead).context(|| &position.file.path)?;
    let has_more = position.ahead.len() > PAGE_BYTES;
    let end = if has_more { encoding.page_end(&position.ahead) } else { position.ahead.len() };
    let mut start = 0;
    if query.align && position.offset > 0 {
        start = encoding.line_ends(&position.ahead[..end]).next().unwrap_or(0);
    }

    let text = encoding.decode(&position.ahead[start..end]);
    let offset = position.offset + start as u64;
    let next = position.offset + end as u64;
    if has_more && !seekable && encoding == Encoding::Utf8 {
        position.ahead.drain(..end);
        position.offset = next;
        console.cursors.keep(position);
    }
    Ok(Page { binary: text.contains('\0'), text, offset, next: has_more.then_some(next), seekable, columns })
}

fn skip(mut stream: Stream, bytes: u64) -> Result<Stream> {
    if bytes > LONGEST_JUMP {
        let error = Error::usage(format!("a compressed file can be entered at most {LONGEST_JUMP} bytes in"));
        return Err(error.with_hint("page forward from there, or download it"));
    }
    io::copy(&mut stream.by_ref().take(bytes), &mut io::sink())?;
    Ok(stream)
}

/// As for a job's input, text is UTF-8 unless a byte order mark says otherwise.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    fn of(mark: &[u8]) -> Self {
        match mark {
            [0xff, 0xfe] => Self::Utf16Le,
            [0xfe, 0xff] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    fn newline(self) -> &'static [u8] {
        match self {
            Self::Utf8 => b"\n",
            Self::Utf16Le => b"\n\0",
            Self::Utf16Be => b"\0\n",
        }
    }

    /// The offset after each line's end.
    fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        let newline = self.newline();
        let units = bytes.chunks_exact(newline.len()).enumerate();
        units.filter(move |(_, unit)| *unit == newline).map(move |(n, _)| (n + 1) * newline.len())
    }

    /// Where a full page ends: after its last line, or else between two characters.
    fn page_end(self, bytes: &[u8]) -> usize {
        let starts_character = |&at: &usize| match self {
            Self::Utf8 => bytes[at] & 0xc0 != 0x80,
            Self::Utf16Le => at % 2 == 0 && bytes[at - 1] & 0xfc != 0xd8,
            Self::Utf16Be => at % 2 == 0 && bytes[at - 2] & 0xfc != 0xd8,
        };
        let line = self.line_ends(&bytes[..PAGE_BYTES]).next_back();
        line.or_else(|| (PAGE_BYTES - 3..=PAGE_BYTES).rfind(starts_character)).unwrap_or(PAGE_BYTES)
    }

    fn decode(self, bytes: &[u8]) -> String {
        let encoding = match self {
            Self::Utf8 => encoding_rs::UTF_8,
            Self::Utf16Le => encoding_rs::UTF_16LE,
            Self::Utf16Be => encoding_rs::UTF_16BE,
        };
        encoding.decode_without_bom_handling(bytes).0.into_owned()
    }
}
