//! The input format for all tables. Each file's name, or else its first bytes, say which kind it is.

#[cfg(feature = "avro")]
mod avro;
mod batch;
mod binding;
#[cfg(any(feature = "avro", feature = "parquet"))]
mod calendar;
mod csv;
mod jsonl;
#[cfg(any(feature = "orc", feature = "parquet"))]
mod library;
#[cfg(feature = "orc")]
pub(super) mod orc;
#[cfg(feature = "parquet")]
mod parquet;
mod reader;
mod row_start;
mod settings;
mod survey;

use std::ops::Range;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_store::{FileStatus, Files, Path};
use howdah_table::{Column, Fault, Field, Julian};
use serde::{Deserialize, Serialize};

pub use self::batch::{BadRow, TableBatch};
pub use self::settings::COLUMNS;
use self::settings::Settings;
pub(crate) use self::settings::asks_for_rows;
use super::TableKind;
use crate::Format;
use crate::codec::Codec;
use crate::input::{CLASS, FileInputFormat, InputFile, RecordReader};
use crate::registry::configured_class;
use crate::split::FileRange;

/// How many rows a batch of a binary format has at most.
#[cfg(any(feature = "avro", feature = "orc", feature = "parquet"))]
const BATCH_ROWS: usize = 8192;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TableInput {
    /// The kind of every file, if the job names it.
    named: Option<TableKind>,
    /// The wanted columns, or `None` for those that each file has.
    columns: Option<Vec<Field>>,
    settings: Settings,
}

impl Format for TableInput {
    const NAME: &'static str = "table";
    const ALIASES: &'static [&'static str] = TableKind::NAMES;
    /// Hadoop gives a job the lines of a text file, so the suffixes of text count only once a job asks for rows.
    const SUFFIXES: &'static [&'static str] = &[".parquet", ".avro", ".orc"];

    fn from_conf(conf: &Configuration) -> Result<Self> {
        let named = configured_class(conf, CLASS)?.and_then(|name| TableKind::named(&name));
        Ok(Self { named, columns: settings::columns(conf)?, settings: Settings::from_conf(conf)? })
    }
}

/// A file whose header or footer has been read.
trait TableFile {
    /// Its columns. JSON lines declare none, and an empty file has none.
    fn fields(&self) -> Option<&[Field]>;

    /// Which of its values before 1582 are in the Julian calendar.
    fn julian(&self) -> Julian {
        Julian::default()
    }

    /// Starts on the rows that belong to `range`. `wanted` has the place of each column among the fields, and what the
    /// job wants it as.
    fn read(
        self: Box<Self>,
        file: &mut InputFile,
        range: Range<u64>,
        wanted: Vec<(usize, Field)>,
    ) -> Result<Box<dyn Rows>>;
}

/// The rows of one range of a file.
trait Rows: Send {
    /// Decodes some more rows, and notes in `batch` where they stand in the file. Returns `None` at the end.
    fn next(&mut self, batch: &mut TableBatch) -> Result<Option<Decoded>>;

    /// How far reading has come in the file.
    fn offset(&self) -> u64;
}

/// The wanted columns of some rows, each in the type that the job wants or in the file's own.
struct Decoded {
    columns: Vec<Column>,
    count: usize,
    faults: Vec<Fault>,
}

impl TableInput {
    /// The same, for a job whose code says which columns it wants.
    pub(crate) fn with_columns(&self, columns: Vec<Field>) -> Result<Self> {
        if self.columns.is_some() {
            return Err(Error::usage(format!("{COLUMNS} is set, but the job's code names its columns")));
        }
        Ok(Self { columns: Some(columns), ..self.clone() })
    }

    fn kind_of(&self, file: &InputFile) -> Result<TableKind> {
        if let Some(kind) = self.named.or_else(|| TableKind::of_suffix(file.path().as_std())) {
            return Ok(kind);
        }
        // Hive gives its files no suffix.
        Ok(file.binary_table_kind()?.unwrap_or(TableKind::Csv))
    }

    /// `range` is what will be read of the file, which lets text be read in one go from its start.
    fn open_file(&self, file: &mut InputFile, range: &Range<u64>) -> Result<Box<dyn TableFile>> {
        let kind = self.kind_of(file)?;
        if kind.is_text() {
            file.set_encoding(self.settings.encoding());
        } else if file.is_compressed() {
            return Err(
                Error::bad_data(format!("a {kind} file cannot be read through a codec")).with_hint("decompress it")
            );
        }
        let wanted = self.columns.as_deref().unwrap_or_default();
        match kind {
            TableKind::Csv | TableKind::Tsv => {
                Ok(Box::new(csv::CsvFile::open(file, range, kind, &self.settings, wanted)?))
            }
            TableKind::JsonLines => Ok(Box::new(jsonl::JsonFile::new(self.settings.record_limit))),
            // Hive leaves an empty file for a bucket without rows, but only in ORC.
            TableKind::Orc if file.is_empty() => Ok(Box::new(jsonl::JsonFile::new(self.settings.record_limit))),
            #[cfg(feature = "parquet")]
            TableKind::Parquet => Ok(Box::new(parquet::ParquetFile::open(file, self.settings.record_limit)?)),
            #[cfg(feature = "avro")]
            TableKind::Avro => Ok(Box::new(avro::AvroFile::open(file, self.settings.record_limit)?)),
            #[cfg(feature = "orc")]
            TableKind::Orc => Ok(Box::new(orc::OrcFile::open(file)?)),
            #[cfg(not(all(feature = "avro", feature = "orc", feature = "parquet")))]
            _ => kind.not_built(),
        }
    }

    /// The columns of one file, and then those that its directories give. For JSON lines, the keys of the first rows.
    pub(crate) fn describe(&self, file: &mut InputFile) -> Result<Vec<Field>> {
        let (mut fields, _) = self.own_fields(file)?;
        binding::add_partitions(&mut fields, &super::directories::partitions_of(file.path()));
        Ok(fields)
    }

    /// A file's columns, and whether it declares them.
    fn own_fields(&self, file: &mut InputFile) -> Result<(Vec<Field>, bool)> {
        let table = self.open_file(file, &(0..0))?;
        match table.fields() {
            Some(fields) => Ok((fields.to_vec(), true)),
            None => Ok((jsonl::first_keys(file, self.settings.record_limit)?, false)),
        }
    }
}

impl FileInputFormat for TableInput {
    fn open(&self, file: &mut InputFile, range: Range<u64>) -> Result<Box<dyn RecordReader>> {
        Ok(Box::new(reader::TableReader::open(self, file, range)?))
    }

    fn divisible(&self, range: &FileRange) -> bool {
        Codec::of(range.path.as_std()).is_none()
    }

    fn has_row_groups(&self, path: &Path) -> bool {
        !self.named.or_else(|| TableKind::of_suffix(path.as_std())).is_some_and(|kind| kind.is_text())
    }

    fn omits_keys(&self) -> bool {
        true
    }
}

impl TableInput {
    /// Fails if the files cannot give the wanted columns. If the job wants all, and the files' columns differ, it
    /// returns the names of all of them.
    pub(crate) fn check(&self, files: &Files, listed: &[&FileStatus]) -> Result<Option<Vec<Field>>> {
        survey::check(self, files, listed)
    }
}
