//! The output format for all tables.
//!
//! Workers encode rows of text and blocks of Avro side by side. Parquet and ORC need far more rows at once than a chunk
//! has, so for them a chunk is an image of its columns, and the file's writer does the encoding.

#[cfg(feature = "avro")]
mod avro;
#[cfg(any(feature = "orc", feature = "parquet"))]
mod columnar;
mod compression;
#[cfg(feature = "orc")]
mod orc;
#[cfg(feature = "parquet")]
mod parquet;
mod rows;
mod text;

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_core::{Context, Error, Result};
use howdah_table::{DataType, Field, find_name, list_names, parse_fields};
use serde::{Deserialize, Serialize};

use self::compression::Compression;
pub(crate) use self::rows::{RowLayout, RowSink};
use super::TableKind;
use crate::{ChunkEncoder, FileOutputFormat, FileWriter, Format};

/// The key that gives the columns of a table that a job writes as lines.
pub const SCHEMA: &str = "howdah.output.schema";
/// The key that lists the columns whose values name directories.
pub const PARTITION_BY: &str = "howdah.output.partition-by";
pub(crate) const ROW: &str = "howdah.output.row";

/// How the files of one table are written.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TableOutput {
    kind: TableKind,
    /// The columns that files hold: all but those that name directories.
    fields: Vec<Field>,
    compression: Compression,
    suffix: String,
}

impl Format for TableOutput {
    const NAME: &'static str = "table";
    const ALIASES: &'static [&'static str] = TableKind::NAMES;

    fn from_conf(_: &Configuration) -> Result<Self> {
        Err(Error::usage("a table needs the names and types of its columns").with_hint(format!(
            "add them, as in -D {SCHEMA}=city:string,total:long; in Rust, end the job with write_rows()"
        )))
    }
}

/// The columns that [`SCHEMA`] gives, if it is set.
pub(crate) fn schema(conf: &Configuration) -> Result<Option<Vec<Field>>> {
    let Some(text) = conf.get(SCHEMA)? else { return Ok(None) };
    let fields = parse_fields(&text).context(|| SCHEMA)?;
    match fields.iter().find(|field| field.data_type == DataType::Any) {
        Some(Field { name, .. }) => Err(Error::usage(format!("{SCHEMA} gives {name} no type, as in {name}:string"))),
        None => Ok(Some(fields)),
    }
}

/// Whether `key` says that a row is fields between tabs, and not JSON. `None` if it is not set.
pub(super) fn is_tsv(conf: &Configuration, key: &str) -> Result<Option<bool>> {
    match conf.get(key)?.as_deref().map(str::trim) {
        None => Ok(None),
        Some("json") => Ok(Some(false)),
        Some("tsv") => Ok(Some(true)),
        Some(other) => Err(Error::usage(format!("{key} is {other:?}: it must be json or tsv"))),
    }
}

/// How rows with these `fields` are written to `directory`. Without a `named` kind its suffix gives one, and otherwise
/// they are JSON lines.
pub(crate) fn choose(
    conf: &Configuration,
    named: Option<TableKind>,
    directory: &std::path::Path,
    fields: Vec<Field>,
) -> Result<(TableOutput, RowLayout)> {
    let kind = named.or_else(|| TableKind::of_suffix(directory)).unwrap_or(TableKind::JsonLines);
    if let Some(twice) =
        fields.iter().enumerate().find(|(place, field)| fields[..*place].iter().any(|other| other.name == field.name))
    {
        return Err(Error::usage(format!("the output has two columns called {}", twice.1.name)));
    }
    let partition_by = partition_columns(conf, &fields).context(|| PARTITION_BY)?;
    let in_files = fields.iter().enumerate().filter(|(place, _)| !partition_by.contains(place));
    let in_files: Vec<_> = in_files.map(|(_, field)| field.clone()).collect();
    if in_files.is_empty() {
        return Err(Error::usage("the output's files would have no column"));
    }
    match kind {
        TableKind::Csv | TableKind::Tsv | TableKind::JsonLines => {}
        #[cfg(feature = "parquet")]
        TableKind::Parquet => {}
        #[cfg(feature = "avro")]
        TableKind::Avro => drop(howdah_table::avro::schema_text(&in_files)?),
        #[cfg(feature = "orc")]
        TableKind::Orc => orc::check_types(&in_files)?,
        #[cfg(not(all(feature = "avro", feature = "orc", feature = "parquet")))]
        _ => kind.not_built()?,
    }
    let compression = compression::from_conf(conf, kind, directory)?;
    let codec_suffix = compression.filter(|_| kind.is_text()).map_or("", |output| output.codec.suffix());
    let output =
        TableOutput { kind, fields: in_files, compression, suffix: format!("{}{codec_suffix}", kind.suffixes()[0]) };
    Ok((output, RowLayout { fields, partition_by, is_tsv: is_tsv(conf, ROW)?, are_pairs: false }))
}

/// The places among `fields` of the columns that name directories, from the top directory down.
fn partition_columns(conf: &Configuration, fields: &[Field]) -> Result<Vec<usize>> {
    let Some(list) = conf.get(PARTITION_BY)? else { return Ok(Vec::new()) };
    let names = fields.iter().map(|field| field.name.as_str());
    let mut places = Vec::new();
    for Field { name, .. } in parse_fields(&list)? {
        let Some(place) = find_name(names.clone(), &name)? else {
            return Err(Error::usage(format!(
                "the output has no column {name}; its columns are {}",
                list_names(names)
            )));
        };
        if fields[place].data_type.is_nested() || fields[place].name.starts_with(['_', '.']) || places.contains(&place)
        {
            return Err(Error::usage(format!("the column {name} cannot name directories"))
                .with_hint("name each once; it must hold single values, and not start with _ or a dot"));
        }
        places.push(place);
    }
    Ok(places)
}

impl FileOutputFormat for TableOutput {
    fn takes_text(&self) -> bool {
        true
    }

    fn encoder(&self, _: (Type, Type)) -> Box<dyn ChunkEncoder> {
        match self.kind {
            #[cfg(feature = "avro")]
            TableKind::Avro => Box::new(avro::BlockEncoder::new(self.compression)),
            #[cfg(any(feature = "orc", feature = "parquet"))]
            TableKind::Parquet | TableKind::Orc => Box::new(columnar::ImageEncoder),
            _ => Box::new(text::LineEncoder::new(self)),
        }
    }

    fn writer(&self, _: (Type, Type)) -> Box<dyn FileWriter> {
        match self.kind {
            #[cfg(feature = "avro")]
            TableKind::Avro => Box::new(avro::HeaderWriter(self.clone())),
            #[cfg(feature = "parquet")]
            TableKind::Parquet => Box::new(columnar::ColumnarWriter::<parquet::RowGroups>::new(self)),
            #[cfg(feature = "orc")]
            TableKind::Orc => Box::new(columnar::ColumnarWriter::<orc::Stripes>::new(self)),
            _ => Box::new(text::HeaderWriter(self.clone())),
        }
    }

    fn file_suffix(&self) -> &str {
        &self.suffix
    }

    fn encodes_in_writer(&self) -> bool {
        matches!(self.kind, TableKind::Parquet | TableKind::Orc)
    }
}
