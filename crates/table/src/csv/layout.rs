//! Reads from the start of a file how it lays out its table: the separator, the header and the decimal mark.
//!
//! Only the start decides, so every part of a file is read in the same way.

use howdah_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{Dialect, Marks};
use crate::names::are_alike;
use crate::{DecimalMark, Field, find_name};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How many rows are looked at.
const SAMPLE_ROWS: usize = 64;

/// What the user has said of CSV files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    /// The separator, if it is not to be found from the header.
    pub separator: Option<u8>,
    /// Whether fields may be quoted.
    pub has_quotes: bool,
    /// Whether each file starts with the names of its columns.
    pub has_header: bool,
    /// How many lines stand above the table, if that is not to be found out.
    pub skip_lines: Option<usize>,
    /// The decimal mark, if it is not to be found from the numbers.
    pub decimal_mark: Option<DecimalMark>,
    /// What stands for a null, besides an empty field.
    pub null: Option<String>,
}

/// How one file lays out its table.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Where its fields end.
    pub dialect: Dialect,
    /// The names of its columns. There are none if the file has no rows.
    pub names: Vec<String>,
    /// How many fields each row has. That is more than the names if each row ends in a separator.
    pub width: usize,
    /// The offset at which its data starts.
    pub data_start: usize,
    /// The decimal mark of its numbers.
    pub decimal_mark: DecimalMark,
}

/// One row of the sample that is not empty.
struct Row {
    cells: Vec<String>,
    start: usize,
    end: usize,
}

impl Row {
    /// A title fills only the first cell.
    fn could_be_title(&self) -> bool {
        self.cells[1..].iter().all(|cell| cell.trim().is_empty())
    }

    fn count_of(&self, wanted: &[Field]) -> usize {
        wanted.iter().filter(|field| self.cells.iter().any(|cell| are_alike(cell, &field.name))).count()
    }
}

/// The sample, as it reads with one separator.
struct Reading {
    dialect: Dialect,
    /// The header and the rows after it.
    rows: Vec<Row>,
    /// How many of the wanted columns the header names.
    named: usize,
}

impl Reading {
    /// A reading is better if it names more of the wanted columns, then if it has several, then if more rows fit.
    fn merit(&self) -> (usize, bool, usize) {
        let width = self.rows.first().map_or(0, |header| header.cells.len());
        (self.named, width > 1, self.rows.iter().filter(|row| row.cells.len() == width).count())
    }
}

impl Layout {
    /// Looks at `head`, which starts the file and ends in a line end. `usual` is the separator that the file's suffix
    /// or format stands for. A file without a header gives its columns the names of `wanted`, in order.
    pub fn of(head: &[u8], usual: u8, settings: &Settings, wanted: &[Field]) -> Result<Self> {
        let mut start = if head.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let mut separator = settings.separator;
        // Excel reads the separator from such a line, and some programs write it for that purpose.
        if let [b's', b'e', b'p', b'=', stated, b'\r' | b'\n', ..] = head[start..] {
            separator = separator.or(Some(stated));
            start = after_line(head, start);
        }
        for _ in 0..settings.skip_lines.unwrap_or(0).min(head.len()) {
            start = after_line(head, start);
        }
        let candidates = separator.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let mut readings = Vec::new();
        for &candidate in candidates {
            // A separator that does not occur gives one column, as the usual one then does too.
            if candidate == usual || separator.is_some() || memchr::memchr(candidate, head).is_some() {
                readings.push(read(head, start, candidate, settings, wanted));
            }
        }
        let Reading { dialect, rows, .. } = choose(readings, usual)?;
        let Some(first) = rows.first() else {
            return Ok(Self {
                dialect,
                names: Vec::new(),
                width: 0,
                data_start: start,
                decimal_mark: DecimalMark::Point,
            });
        };

        let data = &rows[usize::from(settings.has_header)..];
        let names = if settings.has_header { header_names(first) } else { positional_names(first.cells.len(), wanted) };
        let ends_in_separator = |row: &Row| row.cells.len() == names.len() + 1 && row.cells[names.len()].is_empty();
        let width = match data {
            [] => first.cells.len(),
            _ if data.iter().all(ends_in_separator) => names.len() + 1,
            _ if data.iter().all(|row| row.cells.len() == names.len()) => names.len(),
            _ => first.cells.len(),
        };
        let decimal_mark = settings.decimal_mark.unwrap_or_else(|| decimal_mark(dialect, &names, data, wanted));
        let data_start = if settings.has_header { first.end } else { first.start };
        Ok(Self { dialect, names, width, data_start, decimal_mark })
    }
}

fn after_line(head: &[u8], start: usize) -> usize {
    let Some(len) = memchr::memchr2(b'\n', b'\r', &head[start..]) else { return head.len() };
    start + len + if head[start + len..].starts_with(b"\r\n") { 2 } else { 1 }
}

fn read(head: &[u8], start: usize, separator: u8, settings: &Settings, wanted: &[Field]) -> Reading {
    let mut dialect = Dialect { separator, has_quotes: settings.has_quotes, is_padded: false };
    let mut rows = sample(head, start, dialect);
    let mut header = 0;
    if settings.has_header && settings.skip_lines.is_none() {
        header = find_header(&rows, wanted);
    }
    rows.drain(..header);
    if let Some(first) = rows.first()
        && first.cells.len() > 1
        && first.cells[1..].iter().all(|cell| cell.starts_with(' '))
    {
        dialect.is_padded = true;
        rows = sample(head, first.start, dialect);
    }
    let named = rows.first().filter(|_| settings.has_header).map_or(0, |header| header.count_of(wanted));
    Reading { dialect, rows, named }
}

/// The header is the first row that names all wanted columns, or else the first that is no title.
fn find_header(rows: &[Row], wanted: &[Field]) -> usize {
    let mut best = (0, 0);
    for (place, row) in rows.iter().enumerate() {
        let count = row.count_of(wanted);
        if count > best.0 {
            best = (count, place);
        }
        if count == wanted.len() {
            break;
        }
    }
    // A data row may happen to hold one name, so fewer than two count only if they are all.
    if best.0 >= wanted.len().clamp(1, 2) {
        return best.1;
    }
    let Some(first_wide) = rows.iter().position(|row| !row.could_be_title()) else { return 0 };
    let width = rows[first_wide].cells.len();
    let fitting = rows[first_wide..].iter().filter(|row| row.cells.len() == width).count();
    // Otherwise this is a file of one column, in which some value holds a separator.
    if 2 * fitting > rows.len() - first_wide && first_wide <= fitting { first_wide } else { 0 }
}

fn choose(mut readings: Vec<Reading>, usual: u8) -> Result<Reading> {
    readings.sort_by_key(|reading| (reading.merit(), reading.dialect.separator == usual));
    let best = readings.pop().expect("the usual separator, or the one that is set, is always tried");
    let is_tie = |other: &&Reading| other.merit() == best.merit() && best.merit().1 && best.dialect.separator != b'\t';
    if let Some(other) = readings.last().filter(is_tie) {
        let [one, other] = [&best, other].map(|reading| char::from(reading.dialect.separator));
        return Err(Error::bad_data(format!("its fields could be separated by {one:?} or by {other:?}"))
            .with_hint("set howdah.csv.separator"));
    }
    Ok(best)
}

fn sample(head: &[u8], start: usize, dialect: Dialect) -> Vec<Row> {
    let text = &head[start..];
    let (mut marks, mut scratch) = (Marks::default(), Vec::new());
    marks.scan(dialect, text);
    let mut rows = Vec::new();
    for row in 0..marks.row_count() {
        let mut cells = Vec::new();
        for field in marks.fields(row) {
            let (cell, _) = dialect.unquote(&text[marks.span(field..field + 1)], &mut scratch);
            cells.push(String::from_utf8_lossy(cell).into_owned());
        }
        if cells.iter().any(|cell| !cell.trim().is_empty()) {
            rows.push(Row { cells, start: start + marks.row_start(row), end: start + marks.row_start(row + 1) });
        }
        if rows.len() == SAMPLE_ROWS {
            break;
        }
    }
    rows
}

fn header_names(header: &Row) -> Vec<String> {
    let mut names: Vec<String> = header.cells.iter().map(|cell| cell.trim().to_owned()).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    for (place, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
        *name = unnamed(place);
    }
    names
}

fn positional_names(width: usize, wanted: &[Field]) -> Vec<String> {
    (0..width).map(|place| wanted.get(place).map_or_else(|| unnamed(place), |field| field.name.clone())).collect()
}

fn unnamed(place: usize) -> String {
    format!("column{}", place + 1)
}

/// The mark that the first numbers of the wanted columns agree on.
fn decimal_mark(dialect: Dialect, names: &[String], data: &[Row], wanted: &[Field]) -> DecimalMark {
    let mut shown = Vec::new();
    for field in wanted.iter().filter(|field| field.data_type.is_number()) {
        let Ok(Some(place)) = find_name(names.iter().map(String::as_str), &field.name) else { continue };
        shown.extend(data.iter().filter_map(|row| DecimalMark::shown_by(row.cells.get(place)?.as_bytes())));
    }
    shown.dedup();
    match shown[..] {
        [mark] => mark,
        // Semicolons are what spreadsheets use where the comma is the decimal mark.
        [] if dialect.separator != b';' => DecimalMark::LikelyPoint,
        _ => DecimalMark::Unknown,
    }
}
