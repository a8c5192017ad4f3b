//! Reads the rows of one range of an ORC file: those of the stripes that start in it.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType as ArrowType, FieldRef, Schema};
use bytes::{Buf, Bytes};
use howdah_core::{Context, Error, Result};
use howdah_table::{Field, MAX_DEPTH, arrow};
use orc_prost::Message;
use orc_rust::projection::ProjectionMask;
use orc_rust::proto::{self, CompressionKind};
use orc_rust::reader::ChunkReader;
use orc_rust::{ArrowReader, ArrowReaderBuilder};

use super::library::{MAX_FOOTER, Projection, Source};
use super::{BATCH_ROWS, Decoded, Rows, TableBatch, TableFile};
use crate::codec::{Codec, decompress};
use crate::input::InputFile;

/// The format allows no larger block.
const MAX_BLOCK: u64 = 8 << 20;

pub(super) struct OrcFile {
    source: Arc<Source>,
    builder: ArrowReaderBuilder<Chunks>,
    fields: Vec<Field>,
}

impl OrcFile {
    pub fn open(file: &mut InputFile) -> Result<Self> {
        let source = match file.remembered() {
            Some(source) => source,
            None => Arc::new(Source::open(file, "ORC").and_then(check_footer)?),
        };
        file.remember(source.clone());
        let builder = source.call(|| ArrowReaderBuilder::try_new(Chunks(source.clone())))?;
        let fields = arrow::fields_of(builder.schema().fields());
        if fields.iter().map(|field| &field.name).take(2).eq(["operation", "originalTransaction"]) {
            return Err(Error::bad_data(
                "it belongs to a transactional table of Hive, and may hold rows that are deleted",
            )
            .with_hint("have Hive export the table"));
        }
        Ok(Self { source, builder, fields })
    }
}

impl TableFile for OrcFile {
    fn fields(&self) -> Option<&[Field]> {
        Some(&self.fields)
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
        Ok(Box::new(OrcRows { source: self.source, reader, projection, rows, offset: range.start }))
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
        let decoded = self.projection.decoded(&arrays.context(|| format!("from row {}", self.rows.start + 1))?)?;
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

/// Checks the sizes and the types that the file claims, before the library sets memory or stack aside for them.
fn check_footer(source: Source) -> Result<Source> {
    let postscript = source.tail().split_last().and_then(|(&len, rest)| {
        let postscript = proto::PostScript::decode(&rest[rest.len().checked_sub(len.into())?..]).ok()?;
        Some((postscript, u64::from(len))).filter(|(postscript, _)| postscript.footer_length() > 0)
    });
    let Some((postscript, postscript_len)) = postscript else {
        return Err(Error::bad_data("it does not end as an ORC file does: it is cut short, or in another format"));
    };
    let end = source.file.len() - 1 - postscript_len;
    let claimed = postscript.footer_length().saturating_add(postscript.metadata_length());
    if claimed > end.min(MAX_FOOTER) || postscript.compression_block_size() > MAX_BLOCK {
        return Err(source.damaged("its footer or its blocks claim an impossible size"));
    }
    let stored = source.read(end - postscript.footer_length()..end)?;
    let footer = source.call(|| {
        proto::Footer::decode(&plain_footer(&stored, postscript.compression())?[..]).map_err(io::Error::other)
    })?;

    // The types are a tree, in which each follows its parent.
    let mut depths = vec![None; footer.types.len()];
    for (place, node) in footer.types.iter().enumerate() {
        let depth = depths[place].unwrap_or(0) + 1;
        for &child in &node.subtypes {
            match depths.get_mut(child as usize) {
                Some(slot @ None) if child as usize > place && depth <= MAX_DEPTH => *slot = Some(depth),
                _ => {
                    return Err(
                        source.damaged(format!("its types form no tree, or are nested more than {MAX_DEPTH} deep"))
                    );
                }
            }
        }
    }
    if footer.types.first().is_some_and(|root| root.kind() != proto::r#type::Kind::Struct) {
        return Err(Error::bad_data("the ORC file holds single values, and no rows with columns"));
    }
    Ok(source)
}

/// A compressed footer is a series of blocks, each after three bytes that give its size.
pub(in crate::table) fn plain_footer(mut stored: &[u8], codec: CompressionKind) -> io::Result<Vec<u8>> {
    if codec == CompressionKind::None {
        return Ok(stored.to_vec());
    }
    let mut plain = Vec::new();
    while let Some((&[a, b, c], rest)) = stored.split_first_chunk() {
        let header = u32::from_le_bytes([a, b, c, 0]);
        let (block, rest) = rest.split_at_checked(header as usize >> 1).ok_or(io::ErrorKind::UnexpectedEof)?;
        stored = rest;
        match codec {
            _ if header & 1 == 1 => plain.extend_from_slice(block),
            CompressionKind::Zlib => {
                drop(flate2::read::DeflateDecoder::new(block).take(MAX_BLOCK).read_to_end(&mut plain)?)
            }
            CompressionKind::Zstd => drop(decompress(Codec::Zstd, block)?.take(MAX_BLOCK).read_to_end(&mut plain)?),
            CompressionKind::Lz4 => {
                plain.extend(lz4_flex::block::decompress(block, MAX_BLOCK as usize).map_err(io::Error::other)?)
            }
            CompressionKind::Snappy if snap::raw::decompress_len(block)? as u64 <= MAX_BLOCK => {
                plain.extend(snap::raw::Decoder::new().decompress_vec(block)?);
            }
            // Only the library has LZO, so such a footer passes as one without types.
            CompressionKind::Lzo => return Ok(Vec::new()),
            _ => return Err(io::Error::other("a block of its footer is too large")),
        }
        if plain.len() as u64 > MAX_FOOTER {
            return Err(io::Error::other("its footer is too large"));
        }
    }
    Ok(plain)
}
