//! Gathers the rows that one worker writes, and divides them among the directories of their partitions.

use foldhash::HashMap;
use howdah_core::{Error, ErrorKind, Result};
use howdah_table::{Column, DataType, Field, excerpt, in_column, json, transform};
use serde::{Deserialize, Serialize};

use super::{ROW, SCHEMA};
use crate::table::directories::print_directory;

/// The rows that a job gives to a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RowLayout {
    pub fields: Vec<Field>,
    /// The places of the columns that name directories, from the top directory down.
    pub partition_by: Vec<usize>,
    /// Whether a line is fields between tabs, and not JSON, if the user has said.
    pub is_tsv: Option<bool>,
    /// Whether lines are a Rust job's keys and values, which have tabs between their fields and no escapes.
    pub are_pairs: bool,
}

pub(crate) struct RowSink {
    layout: RowLayout,
    pub rows: Column,
    parser: json::Parser,
    scratch: Vec<u8>,
}

impl RowSink {
    pub fn new(layout: &RowLayout) -> Self {
        let rows = Column::new(&DataType::Struct(layout.fields.clone().into()));
        Self { layout: layout.clone(), rows, parser: json::Parser::strict(), scratch: Vec::new() }
    }

    pub fn is_partitioned(&self) -> bool {
        !self.layout.partition_by.is_empty()
    }

    /// Adds the row that a line holds. It comes as a key and a value, which had a tab between them.
    pub fn push_line(&mut self, key: Option<&[u8]>, value: Option<&[u8]>) -> Result {
        let is_tsv = self.layout.is_tsv.unwrap_or(self.layout.are_pairs);
        let pushed = if is_tsv { self.push_fields(key, value) } else { self.push_json(key, value) };
        pushed.map_err(|error| {
            let line = key.into_iter().chain(value).collect::<Vec<_>>().join(&b'\t');
            let error = error.context(format!("the output's line {}", excerpt(line.trim_ascii_end())));
            let error = error.with_kind(ErrorKind::UserCode);
            if is_tsv || line.trim_ascii_start().starts_with(b"{") {
                return error.with_hint(format!("each line must fit {SCHEMA}"));
            }
            error.with_hint(format!("print a JSON object on each line, or fields between tabs with -D {ROW}=tsv"))
        })
    }

    fn push_json(&mut self, key: Option<&[u8]>, value: Option<&[u8]>) -> Result {
        let line = match (key.unwrap_or_default(), value.unwrap_or_default()) {
            (line, []) | ([], line) => line,
            (key, value) => {
                key.clone_into(&mut self.scratch);
                self.scratch.push(b'\t');
                self.scratch.extend_from_slice(value);
                &self.scratch
            }
        };
        if line.trim_ascii().is_empty() { Ok(()) } else { self.parser.push_row(&mut self.rows, line) }
    }

    fn push_fields(&mut self, key: Option<&[u8]>, value: Option<&[u8]>) -> Result {
        let (width, are_pairs) = (self.layout.fields.len(), self.layout.are_pairs);
        if let (true, 2, Some(key), Some(value)) = (are_pairs, width, key, value) {
            return transform::push_row(&mut self.rows, [key, value].into_iter(), false, &mut self.scratch);
        }
        // A line that is all key has an empty value too.
        let is_all_key =
            value.is_some_and(<[u8]>::is_empty) && key.is_some_and(|key| split_at_tabs(key).count() == width);
        let fields = key.into_iter().chain(value.filter(|_| !is_all_key)).flat_map(split_at_tabs);
        transform::push_row(&mut self.rows, fields, !are_pairs, &mut self.scratch)
    }

    /// Gives `encode` the rows of each directory, without the columns that name it, and forgets them.
    pub fn drain(&mut self, mut encode: impl FnMut(Option<Vec<u8>>, &Column) -> Result) -> Result {
        if !self.is_partitioned() {
            let encoded = if self.rows.is_empty() { Ok(()) } else { encode(None, &self.rows) };
            self.rows.truncate(0);
            return encoded;
        }
        let empty = Column::new(self.rows.data_type());
        let rows = std::mem::replace(&mut self.rows, empty);
        let groups = self.group_by_directory(&rows)?;
        let count = rows.len();
        let columns = self.layout.fields.iter().cloned().zip(rows.into_children()).enumerate();
        let in_files = columns.filter(|(place, _)| !self.layout.partition_by.contains(place));
        let (fields, children): (Vec<_>, Vec<_>) = in_files.map(|(_, column)| column).unzip();
        let rows = Column::of_children(&fields, children, count);
        groups.into_iter().try_for_each(|(directory, members)| encode(Some(directory), &rows.take(&members)))
    }

    /// Each directory with its rows, in the order of their first rows.
    fn group_by_directory(&mut self, rows: &Column) -> Result<Vec<(Vec<u8>, Vec<u32>)>> {
        let mut groups: Vec<(Vec<u8>, Vec<u32>)> = Vec::new();
        let mut places: HashMap<Vec<u8>, usize> = HashMap::default();
        let mut directory = Vec::new();
        for row in 0..rows.len() {
            directory.clear();
            for &column in &self.layout.partition_by {
                let name = &self.layout.fields[column].name;
                let printed = print_directory(name, &rows.children()[column], row, &mut self.scratch, &mut directory);
                printed.map_err(|error: Error| in_column(error, name))?;
                directory.push(b'/');
            }
            directory.pop();
            let place = places.get(&directory).copied().unwrap_or(groups.len());
            if place == groups.len() {
                places.insert(directory.clone(), place);
                groups.push((directory.clone(), Vec::new()));
            }
            groups[place].1.push(row as u32);
        }
        Ok(groups)
    }
}

fn split_at_tabs(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|&byte| byte == b'\t')
}
