//! Reads the rows of one range of a Parquet file.
//!
//! A row group belongs to the range in which it starts. A large one is cut into slices of rows, which are taken to lie
//! evenly over its bytes, so that a file of one row group still keeps every core busy.

mod checks;
mod footer;
mod pages;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Context, Result};
use howdah_table::{Field, Julian, in_column};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelection};
use parquet::arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Type as PhysicalType;

use self::footer::Footer;
use self::pages::{GroupPages, Pages};
use super::library::Projection;
use super::{BATCH_ROWS, Decoded, Rows, TableBatch, TableFile, calendar};
use crate::input::InputFile;

/// A slice has at least this many stored bytes. Each costs decoding the dictionaries again, and a page of each column.
const SLICE: u64 = 16 << 20;

/// About how many bytes the wanted columns of a batch may take.
const BATCH_BYTES: u64 = 4 << 20;

pub(super) struct ParquetFile {
    footer: Arc<Footer>,
    page_limit: usize,
}

impl ParquetFile {
    pub fn open(file: &mut InputFile, page_limit: usize) -> Result<Self> {
        let footer = match file.remembered() {
            Some(footer) => footer,
            None => Arc::new(Footer::read(file)?),
        };
        file.remember(footer.clone());
        Ok(Self { footer, page_limit })
    }
}

/// Some neighbouring rows of one row group.
struct Stretch {
    group: usize,
    rows: Range<u64>,
    /// How many rows of the file come before the group.
    rows_before_group: u64,
}

impl TableFile for ParquetFile {
    fn fields(&self) -> Option<&[Field]> {
        Some(&self.footer.fields)
    }

    fn julian(&self) -> Julian {
        let metadata = self.footer.metadata.file_metadata();
        let entry = |name: &str| {
            let found = metadata.key_value_metadata()?.iter().find(|entry| entry.key == name)?;
            Some(found.value.as_deref().unwrap_or_default().as_bytes())
        };
        let columns = metadata.schema_descr().columns();
        calendar::noted_by_spark(entry, columns.iter().any(|column| column.physical_type() == PhysicalType::INT96))
    }

    fn read(
        self: Box<Self>,
        _: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>> {
        let footer = self.footer;
        let projection = Projection::new(&footer.fields, &wanted);
        let mask = ProjectionMask::roots(&footer.schema, projection.places.iter().copied());
        let leaves = (0..footer.schema.num_columns()).filter(|&leaf| mask.leaf_included(leaf)).collect();
        let levels = footer.source.call(|| parquet_to_arrow_field_levels(&footer.schema, mask, None))?;
        Ok(Box::new(ParquetRows {
            stretches: stretches_of(&footer, &range),
            offset: range.start,
            footer,
            projection,
            levels,
            leaves,
            page_limit: self.page_limit,
            current: None,
        }))
    }
}

fn stretches_of(footer: &Footer, range: &Range<u64>) -> VecDeque<Stretch> {
    let mut stretches = VecDeque::new();
    let mut rows_before_group = 0u64;
    for (group, bytes) in footer.group_bytes.iter().enumerate() {
        let count = footer.metadata.row_group(group).num_rows() as u64;
        let slices = ((bytes.end - bytes.start) / SLICE).max(1);
        let slice_len = ((bytes.end - bytes.start) / slices).max(1);
        let first_row_from = |offset: u64| {
            let slice = offset.saturating_sub(bytes.start).div_ceil(slice_len).min(slices);
            (u128::from(count) * u128::from(slice) / u128::from(slices)) as u64
        };
        let rows = first_row_from(range.start)..first_row_from(range.end);
        if !rows.is_empty() {
            stretches.push_back(Stretch { group, rows, rows_before_group });
        }
        rows_before_group = rows_before_group.saturating_add(count);
    }
    stretches
}

struct ParquetRows {
    footer: Arc<Footer>,
    projection: Projection,
    levels: FieldLevels,
    /// The wanted columns among those that the file stores, where each field of a struct is one.
    leaves: Vec<usize>,
    page_limit: usize,
    stretches: VecDeque<Stretch>,
    /// What is left of the stretch that is being read.
    current: Option<(Stretch, ParquetRecordBatchReader, Arc<Pages>)>,
    offset: u64,
}

impl ParquetRows {
    fn start(&mut self, stretch: Stretch) -> Result<(Stretch, ParquetRecordBatchReader, Arc<Pages>)> {
        let footer = &self.footer;
        let group = footer.metadata.row_group(stretch.group);
        self.offset = footer.group_bytes[stretch.group].start;
        let count = group.num_rows() as u64;
        let bytes = self
            .leaves
            .iter()
            .fold(1u64, |sum, &leaf| sum.saturating_add(group.column(leaf).uncompressed_size() as u64));
        let batch_rows = (BATCH_BYTES.saturating_mul(count) / bytes).clamp(1, BATCH_ROWS as u64) as usize;
        let rows = stretch.rows.start as usize..stretch.rows.end as usize;
        let is_whole = stretch.rows == (0..count);
        let selection = (!is_whole).then(|| RowSelection::from_consecutive_ranges([rows].into_iter(), count as usize));
        let pages =
            Arc::new(Pages::new(footer.clone(), stretch.group, &self.leaves, self.page_limit, stretch.rows.start == 0));
        let group = GroupPages(pages.clone());
        let build = || ParquetRecordBatchReader::try_new_with_row_groups(&self.levels, &group, batch_rows, selection);
        Ok((stretch, footer.source.call(build)?, pages))
    }
}

impl Rows for ParquetRows {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        let (mut stretch, mut reader, pages) = match self.current.take() {
            Some(current) => current,
            None => match self.stretches.pop_front() {
                Some(stretch) => self.start(stretch)?,
                None => return Ok(None),
            },
        };
        let source = &self.footer.source;
        let rows_before = stretch.rows_before_group.saturating_add(stretch.rows.start);
        let arrays = source.call(|| reader.next().transpose()).and_then(|arrays| {
            let has_stated_rows = |count: usize| (1..=stretch.rows.end - stretch.rows.start).contains(&(count as u64));
            let arrays = arrays.filter(|arrays| has_stated_rows(arrays.num_rows()));
            arrays.ok_or_else(|| source.damaged("a row group has another number of rows than its footer says"))
        });
        let arrays = arrays.map_err(|error| in_column(error, &pages.last_column()));
        let decoded = self.projection.decoded(&arrays.context(|| format!("from row {}", rows_before + 1))?)?;
        batch.rows_before = Some(rows_before);
        batch.extent = decoded.count as u64;
        stretch.rows.start += batch.extent;
        if !stretch.rows.is_empty() {
            self.current = Some((stretch, reader, pages));
        }
        Ok(Some(decoded))
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}
