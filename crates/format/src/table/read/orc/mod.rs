//! Reads the rows of one range of an ORC file: those of the stripes that start in it.

mod early_times;
pub(in crate::table) mod footer;

use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, FieldRef, Schema};
use bytes::{Buf, Bytes};
use howdah_core::{Context, Error, Result};
use howdah_table::{Field, Julian, arrow, in_column};
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::ChunkReader;
use orc_rust::{ArrowReader, ArrowReaderBuilder, proto};

use self::early_times::EarlyTimes;
use super::library::{Projection, Source};
use super::{BATCH_ROWS, Decoded, Rows, TableBatch, TableFile};
use crate::input::InputFile;

/// How a footer names the Java library as the file's writer.
const JAVA_WRITER: u32 = 0;

pub(super) struct OrcFile {
    source: Arc<Source>,
    builder: ArrowReaderBuilder<Chunks>,
    fields: Vec<Field>,
    footer: proto::Footer,
}

impl OrcFile {
    pub fn open(file: &mut InputFile) -> Result<Self> {
        let source = match file.remembered() {
            Some(source) => source,
            None => Arc::new(Source::open(file, "ORC")?),
        };
        file.remember(source.clone());
        let footer = footer::read_checked(&source)?;
        let builder = source.call(|| ArrowReaderBuilder::try_new(Chunks(source.clone())))?;
        let fields = arrow::fields_of(builder.schema().fields());
        if fields.iter().map(|field| &field.name).take(2).eq(["operation", "originalTransaction"]) {
            return Err(Error::bad_data(
                "it belongs to a transactional table of Hive, and may hold rows that are deleted",
            )
            .with_hint("have Hive export the table"));
        }
        Ok(Self { source, builder, fields, footer })
    }
}

impl TableFile for OrcFile {
    fn fields(&self) -> Option<&[Field]> {
        Some(&self.fields)
    }

    fn julian(&self) -> Julian {
        let is_julian = match self.footer.calendar() {
            proto::CalendarKind::UnknownCalendar => self.footer.writer() == JAVA_WRITER,
            calendar => calendar == proto::CalendarKind::JulianGregorian,
        };
        Julian { dates: is_julian, timestamps: is_julian }
    }

    fn read(
        self: Box<Self>,
        _: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>> {
        let projection = Projection::new(&self.fields, &wanted);
        let metadata = self.builder.file_metadata();
        let root = metadata.root_data_type();
        let mask = ProjectionMask::roots(
            root,
            projection.places.iter().map(|&place| root.children()[place].data_type().column_index()),
        );
        let rows_in = |bytes: Range<u64>| {
            let stripes = metadata.stripe_metadatas().iter().filter(|stripe| bytes.contains(&stripe.offset()));
            stripes.fold(0u64, |sum, stripe| sum.saturating_add(stripe.number_of_rows()))
        };
        let rows_before = rows_in(0..range.start);
        let rows = rows_before..rows_before.saturating_add(rows_in(range.clone()));

        let builder = self.builder.with_projection(mask);
        let schema = Schema::new(builder.schema().fields().iter().map(with_wide_timestamps).collect::<Vec<_>>());
        let builder = builder.with_schema(Arc::new(schema)).with_batch_size(BATCH_ROWS);
        let reader = builder.with_file_byte_range(range.start as usize..range.end as usize).build();
        let early_times =
            wanted.iter().map(|(place, field)| (field.name.clone(), EarlyTimes::of(&self.footer, *place))).collect();
        Ok(Box::new(OrcRows { source: self.source, reader, projection, early_times, rows, offset: range.start }))
    }
}

/// Has time stamps decoded as decimals, which hold every year to the nanosecond.
fn with_wide_timestamps(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        ArrowType::Timestamp(..) => ArrowType::Decimal128(38, 9),
        ArrowType::List(item) => ArrowType::List(with_wide_timestamps(item)),
        ArrowType::Map(entry, sorted) => ArrowType::Map(with_wide_timestamps(entry), *sorted),
        ArrowType::Struct(fields) => ArrowType::Struct(fields.iter().map(with_wide_timestamps).collect()),
        _ => return field.clone(),
    };
    Arc::new(arrow_schema::Field::clone(field).with_data_type(data_type))
}

struct OrcRows {
    source: Arc<Source>,
    reader: ArrowReader<Chunks>,
    projection: Projection,
    /// For each wanted column, by its name.
    early_times: Vec<(String, EarlyTimes)>,
    /// The rows of the range that have not been read.
    rows: Range<u64>,
    offset: u64,
}

impl Rows for OrcRows {
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>> {
        if self.rows.is_empty() {
            return Ok(None);
        }
        let arrays = self.source.call(|| self.reader.next().transpose());
        let arrays = arrays
            .and_then(|arrays| arrays.ok_or_else(|| self.source.damaged("it has fewer rows than its footer says")));
        let mut decoded = self.projection.decoded(&arrays.context(|| format!("from row {}", self.rows.start + 1))?)?;
        for (column, (name, early_times)) in decoded.columns.iter_mut().zip(&self.early_times) {
            early_times.mend(column).map_err(|error| in_column(error, name))?;
        }
        batch.rows_before = Some(self.rows.start);
        batch.extent = decoded.count as u64;
        self.rows.start += batch.extent;
        Ok(Some(decoded))
    }

    fn offset(&self) -> u64 {
        self.offset
    }
}

struct Chunks(Arc<Source>);

impl ChunkReader for Chunks {
    type T = bytes::buf::Reader<Bytes>;

    fn len(&self) -> u64 {
        self.0.file.len()
    }

    fn get_read(&self, start: u64) -> io::Result<Self::T> {
        Ok(self.get_bytes(start, self.len().saturating_sub(start))?.reader())
    }

    fn get_bytes(&self, start: u64, length: u64) -> io::Result<Bytes> {
        self.0.read(start..start.saturating_add(length)).map_err(|error| self.0.fail(error))
    }
}
