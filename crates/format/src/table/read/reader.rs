//! Puts rows together from a file's columns and its directories', and prints them for a job that takes lines.

use std::ops::Range;

use howdah_core::Result;
use howdah_core::counters::Counters;
use howdah_core::wire::Type;
use howdah_table::{Column, DataType, Fault, Field, Julian, convert, in_column, json, transform};

use super::binding::{Origin, add_partitions, bind};
use super::jsonl::WholeLines;
use super::{Decoded, Rows, TableBatch, TableInput};
use crate::input::{InputFile, RecordReader};
use crate::table::directories::partitions_of;
use crate::{OwnedBatch, Span};

/// A row that is printed is a line without a key.
const TYPES: (Type, Type) = (Type::Null, Type::Text);

pub(super) struct TableReader {
    rows: Box<dyn Rows>,
    /// The wanted columns. Without any, each row is one JSON text as the file has it.
    wanted: Option<Vec<(Field, Origin)>>,
    prints_fields: bool,
    julian: Julian,
}

impl TableReader {
    pub fn open(input: &TableInput, file: &mut InputFile, range: Range<u64>) -> Result<Self> {
        let table = input.open_file(file, &range)?;
        let partitions = partitions_of(file.path());
        let prints_fields = input.settings.prints_fields;
        let julian = table.julian();
        let wanted = match (&input.columns, table.fields()) {
            (Some(columns), _) => columns.clone(),
            (None, Some(own)) => {
                let mut all: Vec<_> = own.iter().map(|field| Field::new(&field.name, DataType::Any)).collect();
                add_partitions(&mut all, &partitions);
                all
            }
            (None, None) => {
                let rows = Box::new(WholeLines::open(file, range, input.settings.record_limit, &partitions)?);
                return Ok(Self { rows, wanted: None, prints_fields: false, julian });
            }
        };
        // A file without a header has no rows either, so it lacks nothing.
        let fields = table.fields().filter(|fields| !fields.is_empty());
        let origins = bind(&wanted, fields, !input.kind_of(file)?.is_text(), &partitions)?;
        let wanted: Vec<_> = wanted.into_iter().zip(origins).collect();
        let mut from_file = Vec::new();
        for (field, origin) in &wanted {
            if let Origin::File(place) = origin {
                from_file.push((*place, field.clone()));
            }
        }
        Ok(Self { rows: table.read(file, range, from_file)?, wanted: Some(wanted), prints_fields, julian })
    }
}

impl RecordReader for TableReader {
    fn fill(&mut self, owned: &mut OwnedBatch, _: &mut Counters) -> Result<bool> {
        let batch = owned.reset_table(self.rows.offset(), TYPES);
        batch.reset();
        batch.prints_fields = self.prints_fields;
        let Some(mut decoded) = self.rows.next(batch)? else { return Ok(false) };
        for column in &mut decoded.columns {
            self.julian.to_gregorian(column);
        }
        match &self.wanted {
            Some(wanted) => assemble(wanted, decoded, batch),
            None => batch.rows = decoded.columns.remove(0),
        }
        Ok(true)
    }

    fn types(&self) -> (Type, Type) {
        TYPES
    }

    fn offset(&self) -> u64 {
        self.rows.offset()
    }
}

fn assemble(wanted: &[(Field, Origin)], Decoded { columns, count, mut faults }: Decoded, batch: &mut TableBatch) {
    let mut from_file = columns.into_iter();
    let (mut fields, mut children) = (Vec::new(), Vec::new());
    for (field, origin) in wanted {
        let column = match origin {
            Origin::File(_) => from_file.next().expect("the file gives each column that it is asked for"),
            Origin::Directory(value) => value.take(&vec![0; count]),
            Origin::Nowhere => Column::of_nulls(&DataType::Null, count),
        };
        let mut column_faults = Vec::new();
        let column = convert(column, field, &mut column_faults);
        faults.extend(
            column_faults.into_iter().map(|Fault { row, error }| Fault { row, error: in_column(error, &field.name) }),
        );
        fields.push(Field::new(&field.name, column.data_type().clone()));
        children.push(column);
    }
    batch.rows = Column::of_children(&fields, children, count);
    if !faults.is_empty() {
        batch.take_out(faults);
    }
}

impl TableBatch {
    /// Appends each row as a line to `lines`, and where it lies to `spans`.
    pub(crate) fn print(&self, lines: &mut Vec<u8>, spans: &mut Vec<Span>) -> Result {
        let mut scratch = Vec::new();
        for row in 0..self.rows.len() {
            let start = lines.len();
            if self.prints_fields {
                transform::print_row(&self.rows, row, &mut scratch, lines)?;
            } else {
                json::print(&self.rows, row, lines)?;
            }
            u32::try_from(lines.len()).map_err(|_| crate::record_too_large(u32::MAX as usize))?;
            spans.push(Span::line(start, lines.len()));
            lines.push(b'\n');
        }
        Ok(())
    }
}
