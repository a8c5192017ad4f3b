//! Finds the separators and line ends that are outside quotes, 64 bytes at a time.

use std::ops::Range;

use howdah_core::scan::{self, WINDOW};
use wide::u8x16;

const QUOTE: u8 = b'"';

/// What decides where a file's fields end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// What stands between fields.
    pub separator: u8,
    /// Whether fields may be quoted.
    pub has_quotes: bool,
    /// Whether one space after a separator is no part of the field.
    pub is_padded: bool,
}

/// Whether a scan stands inside quotes, and what it must know of the byte before.
#[derive(Clone, Copy)]
struct Scanner {
    dialect: Dialect,
    /// All ones inside quotes, and otherwise 0.
    inside: u64,
    /// 1 if a quote in the next byte would open a field, or continue one as the second of a pair.
    may_open: u64,
}

/// The bytes of one window that end a field, and those among them that also end a row.
struct Ends {
    fields: u64,
    rows: u64,
}

impl Scanner {
    /// A scan that starts after a line end.
    fn new(dialect: Dialect, is_inside: bool) -> Self {
        Self { dialect, inside: if is_inside { u64::MAX } else { 0 }, may_open: 1 }
    }

    #[inline(always)]
    fn next_window(&mut self, text: &[u8], base: usize) -> Ends {
        let window = &text[base..];
        let is = |lane: u8x16, byte| lane.simd_eq(u8x16::splat(byte));
        let rows = scan::mask(window, |lane| is(lane, b'\n') | is(lane, b'\r'));
        let fields = rows | scan::mask(window, |lane| is(lane, self.dialect.separator));
        let mut quotes = if self.dialect.has_quotes { scan::mask(window, |lane| is(lane, QUOTE)) } else { 0 };
        let mut inside = self.inside;
        if quotes != 0 {
            // Each quote is first taken to open or close. One that would open in the middle of a field is only a
            // character, which changes the meaning of those after it.
            let mut settled = 0;
            loop {
                inside = self.inside ^ parity_so_far(quotes);
                let strays = quotes & inside & !((fields | quotes) << 1 | self.may_open | settled);
                if strays == 0 {
                    break;
                }
                std::hint::cold_path();
                let first = strays.trailing_zeros() as usize;
                if self.dialect.is_padded && text[..base + first].ends_with(&[self.dialect.separator, b' ']) {
                    settled |= 1 << first;
                } else {
                    quotes &= !(1 << first);
                }
            }
        }
        self.inside = (inside.cast_signed() >> 63).cast_unsigned();
        self.may_open = (fields | quotes) >> 63;
        Ends { fields: fields & !inside, rows: rows & !inside }
    }
}

/// Bit `i` is set if an odd number of the bits up to and including `i` are.
#[inline(always)]
fn parity_so_far(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

impl Dialect {
    /// Where the last row of `text` starts, if any row ends in it. `text` follows a line end, which is or is not inside
    /// quotes.
    pub fn last_row_start(self, text: &[u8], is_inside: bool) -> Option<usize> {
        if memchr::memchr(QUOTE, text).is_none() {
            return if is_inside { None } else { memchr::memrchr2(b'\n', b'\r', text).map(|end| end + 1) };
        }
        let mut scanner = Scanner::new(self, is_inside);
        let mut last = None;
        for base in (0..text.len()).step_by(WINDOW) {
            if let Some(bit) = scanner.next_window(text, base).rows.checked_ilog2() {
                last = Some(base + bit as usize + 1);
            }
        }
        last
    }

    /// The text of a field without its quotes, and whether it had any. `scratch` holds it if it must be changed.
    #[inline(always)]
    pub(super) fn unquote<'a>(self, mut field: &'a [u8], scratch: &'a mut Vec<u8>) -> (&'a [u8], bool) {
        if self.is_padded {
            field = field.strip_prefix(b" ").unwrap_or(field);
        }
        let [QUOTE, quoted @ ..] = field else { return (field, false) };
        if !self.has_quotes {
            return (field, false);
        }
        match scan::positions_of(quoted, QUOTE).next() {
            Some(end) if end + 1 == quoted.len() => (&quoted[..end], true),
            _ => (undouble(quoted, scratch), true),
        }
    }
}

/// What follows the closing quote is kept as it stands, as pyarrow and Python keep it.
fn undouble<'a>(mut quoted: &[u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    scratch.clear();
    while let Some(at) = scan::positions_of(quoted, QUOTE).next() {
        scratch.extend_from_slice(&quoted[..at]);
        quoted = &quoted[at + 1..];
        let Some(rest) = quoted.strip_prefix(&[QUOTE]) else { break };
        scratch.push(QUOTE);
        quoted = rest;
    }
    scratch.extend_from_slice(quoted);
    scratch
}

/// Where the fields and rows of some text are. A CRLF ends a row and then an empty one.
#[derive(Default)]
pub struct Marks {
    /// Where each field starts, in use up to `count`. It ends one byte before the next starts.
    starts: Vec<u32>,
    count: usize,
    /// The index in `starts` of each row's first field, and then of what follows the last whole row.
    rows: Vec<u32>,
}

impl Marks {
    /// Finds the whole rows of `text`, which starts with a row.
    pub fn scan(&mut self, dialect: Dialect, text: &[u8]) {
        let mut scanner = Scanner::new(dialect, false);
        self.rows.clear();
        self.rows.push(0);
        self.count = 1;
        self.starts.resize(self.starts.len().max(1), 0);
        for base in (0..text.len()).step_by(WINDOW) {
            let ends = scanner.next_window(text, base);
            self.add(base as u32, ends);
        }
    }

    #[inline(always)]
    fn add(&mut self, base: u32, Ends { mut fields, rows }: Ends) {
        if self.starts.len() < self.count + WINDOW {
            self.starts.resize(2 * (self.count + WINDOW), 0);
        }
        let room = &mut self.starts[self.count..self.count + WINDOW];
        let mut added = 0;
        while fields != 0 {
            let bit = fields.trailing_zeros();
            room[added % WINDOW] = base + bit + 1;
            if rows >> bit & 1 == 1 {
                self.rows.push((self.count + added) as u32);
            }
            added += 1;
            fields &= fields - 1;
        }
        self.count += added;
    }

    /// How many whole rows there are, empty ones included.
    pub fn row_count(&self) -> usize {
        self.rows.len() - 1
    }

    /// Where a row starts. For [`row_count`](Self::row_count), that is where the whole rows end.
    #[inline(always)]
    pub fn row_start(&self, row: usize) -> usize {
        self.starts[self.rows[row] as usize] as usize
    }

    /// How many of the whole rows start before `offset`.
    pub fn rows_before(&self, offset: usize) -> usize {
        self.rows[..self.row_count()].partition_point(|&first| (self.starts[first as usize] as usize) < offset)
    }

    /// The indices of a row's fields.
    #[inline(always)]
    pub(super) fn fields(&self, row: usize) -> Range<usize> {
        self.rows[row] as usize..self.rows[row + 1] as usize
    }

    /// Where the fields with these indices lie, without the separator or line end after the last.
    #[inline(always)]
    pub(super) fn span(&self, fields: Range<usize>) -> Range<usize> {
        self.starts[fields.start] as usize..self.starts[fields.end] as usize - 1
    }
}
