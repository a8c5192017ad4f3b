//! Turns the wanted fields of rows into columns.

use std::ops::Range;

use howdah_core::Error;

use super::{Layout, Marks};
use crate::{Column, DataType, Fault, Field, excerpt, in_column};

/// Decodes the rows of one file, a batch at a time.
pub struct Decoder {
    layout: Layout,
    null: Option<Vec<u8>>,
    /// The place of each wanted field in a row, and what it is to be.
    wanted: Vec<(usize, Field)>,
    /// The index among the marks of each row's first field.
    first_fields: Vec<u32>,
    scratch: Vec<u8>,
}

/// A row with too many fields or too few.
pub struct RaggedRow {
    /// Where it lies in the text.
    pub span: Range<usize>,
    /// What is wrong.
    pub error: Error,
}

/// What a [`Decoder`] makes of some rows.
#[derive(Default)]
pub struct Decoded {
    /// One for each wanted field.
    pub columns: Vec<Column>,
    /// The values in `columns` that could not be read.
    pub faults: Vec<Fault>,
    /// The rows that are not in `columns`, other than empty ones.
    pub ragged: Vec<RaggedRow>,
}

impl Decoder {
    /// `wanted` has the place of each field in a row, and its type. `null` stands for a null, as an empty field does.
    pub fn new(layout: Layout, null: Option<&str>, wanted: Vec<(usize, Field)>) -> Self {
        Self { layout, null: null.map(Vec::from), wanted, first_fields: Vec::new(), scratch: Vec::new() }
    }

    /// Decodes `rows` of `text`, and tells `found` where each row of the columns lies.
    pub fn decode(
        &mut self,
        text: &[u8],
        marks: &Marks,
        rows: Range<usize>,
        mut found: impl FnMut(Range<usize>),
    ) -> Decoded {
        let mut decoded = Decoded::default();
        let separator = self.layout.dialect.separator;
        let is_filler = |&byte: &u8| byte == separator || byte == b' ' || byte == b'\t';
        self.first_fields.clear();
        for row in rows {
            let fields = marks.fields(row);
            let span = marks.span(fields.clone());
            if text[span.clone()].iter().all(is_filler) {
                continue;
            }
            if fields.len() == self.layout.width && self.ends_as_it_should(marks, fields.clone()) {
                self.first_fields.push(fields.start as u32);
                found(span);
            } else {
                decoded.ragged.push(RaggedRow { error: self.ragged(&text[span.clone()], fields.len()), span });
            }
        }
        for index in 0..self.wanted.len() {
            let column = self.decode_column(index, text, marks, &mut decoded.faults);
            decoded.columns.push(column);
        }
        decoded
    }

    /// Whether the fields after the last named one are empty.
    #[inline(always)]
    fn ends_as_it_should(&self, marks: &Marks, fields: Range<usize>) -> bool {
        let mut unnamed = fields.start + self.layout.names.len()..fields.end;
        unnamed.all(|field| marks.span(field..field + 1).len() <= usize::from(self.layout.dialect.is_padded))
    }

    #[cold]
    fn ragged(&self, row: &[u8], count: usize) -> Error {
        let (names, separator) = (&self.layout.names, char::from(self.layout.dialect.separator));
        let what = match names.get(count) {
            Some(missing) => format!("it ends before the column {missing}"),
            None => format!("it goes on after the column {}", names.last().map_or("", String::as_str)),
        };
        let cause = format!("{} has {count} fields, and the table has {}: {what}", excerpt(row), names.len());
        Error::bad_data(cause).with_hint(format!(
            "quote any value that holds {separator:?}; if notes stand above the header, set howdah.csv.skip-lines"
        ))
    }

    fn decode_column(&mut self, index: usize, text: &[u8], marks: &Marks, faults: &mut Vec<Fault>) -> Column {
        let (place, field) = &self.wanted[index];
        let Layout { dialect, decimal_mark, .. } = self.layout;
        let mut column =
            Column::new(if field.data_type == DataType::Any { &DataType::String } else { &field.data_type });
        let is_text = column.data_type.is_text();
        for (row, &first) in self.first_fields.iter().enumerate() {
            let index = first as usize + place;
            let (value, was_quoted) = dialect.unquote(&text[marks.span(index..index + 1)], &mut self.scratch);
            // Text tells an empty string from a null by its quotes, if the job takes nulls at all.
            let may_be_null = !is_text || !was_quoted && field.nullable;
            if may_be_null && (value.is_empty() || self.null.as_deref() == Some(value)) {
                column.push_null();
            } else if let Err(error) = column.push_text(value, decimal_mark) {
                column.truncate(row);
                column.push_null();
                if !value.trim_ascii().is_empty() {
                    faults.push(Fault { row, error: in_column(with_null_hint(error, value), &field.name) });
                }
            }
        }
        column
    }
}

#[cold]
fn with_null_hint(error: Error, value: &[u8]) -> Error {
    let usual = ["NA", "N/A", "#N/A", "NULL", "None", r"\N", "-"];
    if !usual.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes())) {
        return error;
    }
    error.with_hint(format!("if that stands for no value, set -D 'howdah.csv.null={}'", String::from_utf8_lossy(value)))
}
