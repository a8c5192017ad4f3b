//! Pages of a file's text, as `howdah fs -text` would print it.

mod encoding;
mod source;

use std::ops::Range;
use std::time::{Duration, Instant};

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_format::InputFormat;
use howdah_store::FileStatus;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::encoding::Encoding;
pub use self::source::Decoders;
use self::source::Source;
use crate::state::Console;

const PAGE_BYTES: usize = 32 << 10;
/// What is read besides a page, to see whether a line or a character ends at its edge.
const MARGIN: usize = 4;
/// How far before its offset a page may have to read.
const REACH: u64 = (PAGE_BYTES + 2 * MARGIN) as u64;
/// For how long one request to seek decodes.
const SEEK_STEP: Duration = Duration::from_millis(250);

/// Which page of which file.
#[derive(Deserialize)]
pub struct PageQuery {
    path: String,
    #[serde(default)]
    offset: u64,
    /// Whether to start at the first line that begins after `offset`.
    #[serde(default)]
    align: bool,
    /// Whether the page ends at `offset`, and does not start there.
    #[serde(default)]
    backward: bool,
}

/// A page. It holds whole lines, unless one line fills it.
#[derive(Serialize)]
pub struct Page {
    text: String,
    offset: u64,
    next: Option<u64>,
    /// Of the whole text. For a file that is decoded, it is known once that has been read to its end.
    length: Option<u64>,
    /// Whether offsets are those of the file itself, so that any can be reached at once.
    seekable: bool,
    binary: bool,
    /// If the file is a table.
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

/// The file, and a source that can read the pages on both sides of the query's offset.
fn open(console: &Console, query: &PageQuery) -> Result<(FileStatus, Source)> {
    let (system, file) = console.access.readable(&query.path)?;
    if file.is_dir {
        return Err(Error::usage(format!("{} is a directory", file.path)));
    }
    let source = Source::open(console, &*system, file.clone(), query.offset.saturating_sub(REACH))?;
    Ok((file, source))
}

/// Takes one short step towards an offset, and tells how far that has come.
pub fn seek(console: &Console, query: &PageQuery) -> Result<Value> {
    let (_, mut source) = open(console, query)?;
    let progress = source.advance(query.offset, Some(Instant::now() + SEEK_STEP))?;
    let answer = json!({ "done": progress.is_none(), "progress": progress.unwrap_or(1.0), "length": source.length });
    source.keep(&console.decoders);
    Ok(answer)
}

/// Reads one page.
pub fn page(console: &Console, query: &PageQuery) -> Result<Page> {
    let (file, mut source) = open(console, query)?;
    let encoding = source.encoding;
    let offset = encoding.align(query.offset);
    let first = if query.backward { offset.saturating_sub((PAGE_BYTES + MARGIN) as u64) } else { offset };
    let bytes = source.read(first..first.saturating_add(REACH))?;
    let Range { start, end } = if query.backward {
        let end = bytes.len().min((offset - first) as usize);
        let is_cut = first > 0 || end > PAGE_BYTES;
        (if is_cut { start_before(encoding, &bytes[..end]) } else { 0 })..end
    } else {
        let end = end_of_page(encoding, &bytes);
        (if query.align && offset > 0 { start_of_line(encoding, &bytes[..end]) } else { 0 })..end
    };
    let text = encoding.decode(&bytes[start..end]);
    let page = Page {
        binary: text.contains('\0'),
        text,
        offset: first + start as u64,
        next: (end < bytes.len()).then(|| first + end as u64),
        length: source.length,
        seekable: source.is_seekable(),
        columns: columns_of(console, &file),
    };
    source.keep(&console.decoders);
    Ok(page)
}

/// Where the page ends that starts `bytes`: after its last whole line, or else between two characters.
fn end_of_page(encoding: Encoding, bytes: &[u8]) -> usize {
    if bytes.len() <= PAGE_BYTES {
        return bytes.len();
    }
    let character = (PAGE_BYTES - 3..=PAGE_BYTES).rfind(|&at| encoding.starts_character(bytes, at));
    encoding.line_ends(&bytes[..PAGE_BYTES]).next_back().or(character).unwrap_or(PAGE_BYTES)
}

/// Where the first line starts that begins inside `bytes`, or if none does, the first character.
fn start_of_line(encoding: Encoding, bytes: &[u8]) -> usize {
    let line = encoding.line_ends(bytes).find(|&at| at < bytes.len());
    line.or_else(|| (0..bytes.len().min(MARGIN)).find(|&at| encoding.starts_character(bytes, at))).unwrap_or(0)
}

/// Where the page starts that ends `bytes`.
fn start_before(encoding: Encoding, bytes: &[u8]) -> usize {
    let earliest = encoding.align(bytes.len().saturating_sub(PAGE_BYTES) as u64) as usize;
    earliest + start_of_line(encoding, &bytes[earliest..])
}
