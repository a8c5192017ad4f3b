//! What the end of a Parquet file says of it.

use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_table::{Field, arrow};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::checks;
use crate::input::InputFile;
use crate::table::read::library::{MAX_FOOTER, Source};

pub(super) struct Footer {
    pub source: Source,
    pub metadata: ParquetMetaData,
    pub fields: Vec<Field>,
    /// The schema by which pages are decoded.
    pub schema: SchemaDescriptor,
    /// Where each row group lies.
    pub group_bytes: Vec<Range<u64>>,
}

impl Footer {
    pub fn read(file: &InputFile) -> Result<Self> {
        let source = Source::open(file, "Parquet")?;
        let length = match *source.tail() {
            [.., a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])),
            [.., b'P', b'A', b'R', b'E'] => {
                return Err(Error::bad_data("the Parquet file is encrypted, which howdah cannot read"));
            }
            _ => {
                return Err(Error::bad_data(
                    "it does not end as a Parquet file does: it is cut short, or in another format",
                ));
            }
        };
        let end = file.len() - 8;
        if length > end.min(MAX_FOOTER) {
            return Err(source.damaged(format!("its footer claims to have {length} bytes")));
        }
        let encoded = source.read(end - length..end)?;
        checks::check_schema(&encoded).map_err(|cause| source.damaged(cause))?;
        let metadata = source.call(|| ParquetMetaDataReader::decode_metadata(&encoded))?;
        let stored = metadata.file_metadata().schema_descr();
        // The hints that Arrow leaves in a file say how it held the values in memory, and nothing of their meaning.
        let fields = arrow::fields_of(source.call(|| parquet_to_arrow_schema(stored, None))?.fields());
        let schema = SchemaDescriptor::new(source.call(|| with_raw_int96(&stored.root_schema_ptr()))?);

        let mut group_bytes = Vec::new();
        for group in metadata.row_groups() {
            let chunks = group.columns().iter().map(|chunk| bytes_of(chunk).filter(|bytes| bytes.end <= end));
            let chunks = chunks.collect::<Option<Vec<_>>>().filter(|_| group.num_rows() >= 0);
            let chunks = chunks.ok_or_else(|| source.damaged("a row group lies outside it"))?;
            let start = chunks.iter().map(|bytes| bytes.start).min().unwrap_or(0);
            group_bytes.push(start..chunks.iter().map(|bytes| bytes.end).max().unwrap_or(start));
        }
        Ok(Self { source, metadata, fields, schema, group_bytes })
    }
}

/// Where the pages of one column of a row group lie.
pub(super) fn bytes_of(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok()?;
    Some(start..start.checked_add(u64::try_from(chunk.compressed_size()).ok()?)?)
}

/// Has INT96 time stamps decoded as the 12 bytes that they are stored as. The library would drop either their
/// nanoseconds or their years after 2262, and tables often have 9999-12-31.
fn with_raw_int96(node: &TypePtr) -> parquet::errors::Result<TypePtr> {
    let info = node.get_basic_info();
    if node.is_primitive() {
        if node.get_physical_type() != PhysicalType::INT96 {
            return Ok(node.clone());
        }
        let raw = Type::primitive_type_builder(info.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY).with_length(12);
        return Ok(Arc::new(raw.with_repetition(info.repetition()).build()?));
    }
    let mut group = Type::group_type_builder(info.name())
        .with_fields(node.get_fields().iter().map(with_raw_int96).collect::<Result<_, _>>()?)
        .with_converted_type(info.converted_type())
        .with_logical_type(info.logical_type_ref().cloned());
    if info.has_repetition() {
        group = group.with_repetition(info.repetition());
    }
    Ok(Arc::new(group.build()?))
}
