//! Sums one field of each line by another.

use howdah::job::excerpt;
use howdah::prelude::*;

use super::amount::Amount;

/// `key` and `value` count from 0.
pub fn define(job: &Job, [input, output]: [&str; 2], [key, value]: [usize; 2], separator: u8) -> Result<Plan> {
    let columns = Columns { key, value, separator };
    job.lines_of([input])
        .map_with_header(
            move || Quoted::new(separator),
            move |quoted, line| columns.length(quoted, line),
            move |quoted, first_length, line, out: &mut Emit<Text, Amount>| {
                let row = columns.read(quoted, line)?;
                match Amount::parse(row.value) {
                    Some(amount) if row.fields > key && first_length == Some(&row.fields) => out.emit(row.key, amount),
                    _ => columns.explain(line, row.fields, first_length.copied(), row.value),
                }
            },
        )
        .shuffle()
        .write_to(output)
}

#[derive(Clone, Copy)]
struct Columns {
    key: usize,
    value: usize,
    separator: u8,
}

/// The two fields that are summed, and how many the line has in all.
#[derive(Default)]
struct Row<'a> {
    key: &'a [u8],
    value: &'a [u8],
    fields: usize,
}

impl Columns {
    #[inline(always)]
    fn read<'a>(self, quoted: &'a mut Quoted, line: &'a [u8]) -> Result<Row<'a>> {
        let has_quote = key_value(line, b'"').0.len() < line.len();
        Ok(if has_quote { self.pick(quoted.fields(line)?) } else { self.pick(split(line, self.separator)) })
    }

    #[inline(always)]
    fn pick<'a>(self, fields: impl Iterator<Item = &'a [u8]>) -> Row<'a> {
        let mut row = Row::default();
        for field in fields {
            row.key = if row.fields == self.key { field } else { row.key };
            row.value = if row.fields == self.value { field } else { row.value };
            row.fields += 1;
        }
        row
    }

    fn is_empty(self, line: &[u8]) -> bool {
        split(line, self.separator).all(|field| matches!(field.trim_ascii(), b"" | b"\"\""))
    }

    /// How many fields a row has, unless it is empty or cannot be read. A file's first row sets the length for the
    /// rest, so that the verdict on a row does not depend on where the file is cut.
    fn length(self, quoted: &mut Quoted, line: &[u8]) -> Option<usize> {
        if self.is_empty(line) {
            return None;
        }
        Some(self.read(quoted, line).ok()?.fields)
    }

    /// Says what is wrong with a row, unless it is only empty.
    #[cold]
    fn explain(self, line: &[u8], count: usize, first_length: Option<usize>, amount: &[u8]) -> Result {
        let wanted = self.key.max(self.value) + 1;
        let separator = char::from(self.separator);
        if self.is_empty(line) {
            Ok(())
        } else if let Some(first) = first_length.filter(|&first| first != count) {
            let cause = format!(
                "the rows differ in length: the file's first row has {first} fields, and {} has {count}",
                excerpt(line)
            );
            Err(Error::msg(cause)
                .with_hint(format!("give every row all its fields, and quote any that holds {separator:?}")))
        } else if count < wanted {
            let cause = format!("{} has {count} of {wanted} fields separated by {separator:?}", excerpt(line));
            Err(Error::msg(cause).with_hint("the last argument names the separator"))
        } else if parse(amount).is_ok_and(f64::is_finite) {
            Err(Error::msg(format!("field {} needs more than 35 digits: {}", self.value + 1, excerpt(amount))))
        } else {
            let hint = if amount.iter().any(u8::is_ascii_digit) {
                "write numbers as in -1234.5: with a decimal point, and no thousands separator or unit"
            } else {
                "every row needs a number there; if the file has a header, give KEY and VALUE as the names of columns"
            };
            Err(Error::msg(format!("field {} is not a number: {}", self.value + 1, excerpt(amount))).with_hint(hint))
        }
    }
}

/// Reads a line in which fields may be quoted, as in CSV.
struct Quoted {
    reader: csv_core::Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Quoted {
    fn new(separator: u8) -> Self {
        Self { reader: csv_core::ReaderBuilder::new().delimiter(separator).build(), text: Vec::new(), ends: Vec::new() }
    }

    fn fields(&mut self, line: &[u8]) -> Result<impl Iterator<Item = &[u8]>> {
        self.text.resize(line.len() + 2, 0);
        self.ends.resize(line.len() + 3, 0);
        let (.., written, ended) = self.reader.read_record(line, &mut self.text, &mut self.ends[1..]);
        let (state, ..) = self.reader.read_record(b"\n", &mut self.text[written..], &mut self.ends[1 + ended..]);
        if state != csv_core::ReadRecordResult::Record {
            self.reader.reset();
            return Err(Error::msg(format!("{} ends inside quotes", excerpt(line))).with_hint("a row must be one line"));
        }
        Ok(self.ends[..ended + 2].windows(2).map(|field| &self.text[field[0]..field[1]]))
    }
}
