//! The text of an archive's two index files: lines of fields, with a space after each.

use std::io::{BufRead, BufReader, Read};
use std::str::FromStr;

use howdah_core::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

/// More than the longest path of HDFS takes when it is encoded. A line has no limit, as it lists a whole directory.
const LONGEST_FIELD: usize = 128 << 10;

/// What Java's `URLEncoder` escapes. A space is left, to become a `+`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');

/// How much of a bad field a message shows.
const SHOWN: usize = 200;

/// Calls `take` with each line of the index file `name`, without its end. An error gets the line's place.
pub(super) fn for_each(name: &str, text: impl Read, mut take: impl FnMut(&[u8]) -> Result) -> Result {
    let mut reader = BufReader::with_capacity(LONGEST_FIELD, text);
    let mut line = Vec::new();
    let mut number = 1;
    loop {
        let at_line = move |error: Error| error.context(format!("line {number} of {name}"));
        let start = line.len();
        let count = reader.by_ref().take(LONGEST_FIELD as u64).read_until(b'\n', &mut line)?;
        if let Some(whole) = line.strip_suffix(b"\n") {
            take(whole).map_err(at_line)?;
            line.clear();
            number += 1;
        } else if line.is_empty() {
            return Ok(());
        } else if count < LONGEST_FIELD {
            return Err(at_line(Error::bad_data("the file ends in the middle of the line")));
        } else if !line[start..].contains(&b' ') {
            return Err(at_line(Error::bad_data("a field is longer than any path")));
        }
    }
}

/// The fields of a line that have not been taken yet.
pub(super) struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn of(line: &'a [u8]) -> Self {
        Self(line)
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        self.0
    }

    /// The next field, which a message calls `what`.
    pub(super) fn text(&mut self, what: &str) -> Result<&'a [u8]> {
        self.next().ok_or_else(|| Error::bad_data(format!("{what} is missing")))
    }

    pub(super) fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let field = self.text(what)?;
        let number = str::from_utf8(field).ok().and_then(|digits| digits.parse().ok());
        number.ok_or_else(|| Error::bad_data(format!("{what} cannot be {}", quoted(field))))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        if self.0.is_empty() {
            return None;
        }
        let end = memchr::memchr(b' ', self.0).unwrap_or(self.0.len());
        let field = &self.0[..end];
        self.0 = self.0.get(end + 1..).unwrap_or_default();
        Some(field)
    }
}

/// A field as a message shows it.
pub(super) fn quoted(field: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&field[..field.len().min(SHOWN)]))
}

/// Makes any text one field.
pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+")
}

/// Undoes [`encode`].
pub(super) fn decode(field: &[u8]) -> Vec<u8> {
    let spaced: Vec<u8> = field.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect();
    percent_decode(&spaced).collect()
}
