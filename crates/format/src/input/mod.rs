//! Reading: the handle that a job holds, the traits behind it, and the formats that are built in.

mod ahead;
mod cutter;
mod file;
mod formats;
mod lines;
mod reader;
mod traits;

use std::any::Any;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_store::{FileStatus, Files, Path};
use howdah_table::Field;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::ahead::ReadAhead;
pub use self::file::InputFile;
pub(crate) use self::file::{TextStream, is_utf16};
pub(crate) use self::formats::n_line::LINES_PER_MAP;
use self::formats::text::TextInput;
use self::formats::xml::XmlInput;
pub(crate) use self::lines::LineFormat;
pub use self::reader::Reader;
pub use self::traits::{FileInputFormat, RecordReader};
use crate::codec::binary::AS_TEXT;
use crate::dataset::DatasetFormat;
use crate::registry::{Configured, Entry, Format, Registry, configured_class, without_package};
use crate::split::{Api, FileRange, Planner, SplitPlan, SplitSettings, Splitting};
use crate::table::TableKind;
use crate::table::read::{TableInput, asks_for_rows};

pub(crate) const CLASS: [&str; 2] = ["mapred.input.format.class", "mapreduce.job.inputformat.class"];
const RECORD_READER: &str = "stream.recordreader.class";

static REGISTRY: Registry<dyn FileInputFormat> = Registry::new("input", formats::BUILT_IN);

const fn entry<F: Format + FileInputFormat>() -> Entry<dyn FileInputFormat> {
    Entry::new::<F>(|options| Ok(Arc::new(F::deserialize(options)?)))
}

impl<'de> Deserialize<'de> for Configured<dyn FileInputFormat> {
    fn deserialize<D: Deserializer<'de>>(stored: D) -> std::result::Result<Self, D::Error> {
        REGISTRY.restore(stored)
    }
}

/// How a job's input paths become splits, and its files records. It is cheap to clone, and can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputFormat {
    /// The format of every file that `by_suffix` does not claim.
    format: Configured<dyn FileInputFormat>,
    /// The formats that a file's suffix selects. There are none if the job names its format.
    by_suffix: Vec<Configured<dyn FileInputFormat>>,
    /// Whether the job takes the rows of tables as columns, and not as lines.
    gives_rows: bool,
    /// Whether the user has said that the files are text, whatever they seem to be.
    as_text: bool,
    splits: SplitSettings,
}

impl InputFormat {
    /// Adds a format to those that this process knows. It fails if one of the format's names or suffixes is taken.
    pub fn register<F: Format + FileInputFormat>() -> Result {
        REGISTRY.add(entry::<F>())
    }

    /// Whether `name` is that of an input format or a Streaming record reader that needs no Java.
    pub fn knows(name: &str) -> bool {
        REGISTRY.find(name).is_ok()
    }

    /// The format that `conf` names, with all settings for reading and splitting. An unknown one is refused by name.
    ///
    /// If `conf` names none, each file's suffix selects its format, and the other files are lines of text.
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let name = match conf.get(RECORD_READER)? {
            Some(class) if without_package(&class) == XmlInput::NAME => Some(class),
            Some(class) => return Err(Error::usage(format!("the record reader {class} is not built in"))),
            None => configured_class(conf, CLASS)?,
        };
        let name = match (name, asks_for_rows(conf)) {
            (None, Some(_)) => Some(TableInput::NAME.to_owned()),
            (Some(name), Some(key)) if TableKind::named(&name).is_none() => {
                return Err(Error::usage(format!("{key} is for tables, but the input format is {name}")));
            }
            (name, _) => name,
        };
        let format = REGISTRY.find(name.as_deref().unwrap_or(TextInput::NAME))?.configure(conf)?;
        let mut by_suffix = Vec::new();
        if name.is_none() {
            for entry in REGISTRY.entries().iter().filter(|entry| entry.has_suffixes()) {
                by_suffix.push(entry.configure(conf)?);
            }
        }
        Ok(Self {
            format,
            by_suffix,
            gives_rows: false,
            as_text: conf.get_bool(AS_TEXT, false)?,
            splits: SplitSettings::from_conf(conf)?,
        })
    }

    /// The format that reads what an earlier step has [written](crate::OutputFormat::between_steps). It splits with the
    /// settings of `self`.
    pub fn between_steps(&self) -> Self {
        Self {
            format: Configured::built_in(DatasetFormat {}, |format| Arc::new(format)),
            by_suffix: Vec::new(),
            gives_rows: false,
            as_text: false,
            splits: self.splits.clone(),
        }
    }

    /// Notes that the inputs were written with `${…}`, for the hint that a missing one gets.
    pub fn note_variables_in_inputs(&mut self) {
        self.splits.inputs_had_variables = true;
    }

    /// Reads every file as a table, and gives these `columns` of its [rows](crate::Batch::table). `conf` has the job's
    /// settings, of which a named format counts only if it is one for tables.
    pub fn for_rows(self, conf: &Configuration, columns: Vec<Field>) -> Result<Self> {
        Ok(self.for_table(TableInput::from_conf(conf)?.with_columns(columns)?))
    }

    /// As [`for_rows`](Self::for_rows), with the columns that `conf` names, or else all that each file has. A row of
    /// JSON lines is then one JSON value, and not a struct.
    pub fn for_whole_rows(self, conf: &Configuration) -> Result<Self> {
        Ok(self.for_table(TableInput::from_conf(conf)?))
    }

    fn for_table(self, table: TableInput) -> Self {
        let format: Configured<dyn FileInputFormat> = Configured::built_in(table, |format| Arc::new(format));
        Self { format, by_suffix: Vec::new(), gives_rows: true, ..self }
    }

    /// The kind of table that `file` is, by its first bytes or else by its suffix.
    pub fn kind_of_table(files: &Files, file: &FileStatus) -> Result<Option<TableKind>> {
        let input = InputFile::open(files, &FileRange::of(file, 0, file.len), false)?;
        Ok(input.binary_table_kind()?.or_else(|| TableKind::of_suffix(file.path.as_std())))
    }

    /// The columns of the table in `file`, with those that its directories give.
    pub fn columns_of(files: &Files, conf: &Configuration, file: &FileStatus) -> Result<Vec<Field>> {
        let mut input = InputFile::open(files, &FileRange::of(file, 0, file.len), false)?;
        TableInput::from_conf(conf)?.describe(&mut input).context(|| &file.path)
    }

    /// The files of the tables behind `inputs`, in order. It logs nothing.
    pub fn table_files(files: &Files, conf: &Configuration, inputs: &[Path]) -> Result<Vec<FileStatus>> {
        SplitSettings::from_conf(conf)?.list_quietly(files, inputs, &|_| true)
    }

    /// Whether a Streaming program gets only the values by default, as it does from `TextInputFormat`.
    pub fn is_text(&self) -> bool {
        self.format.omits_keys()
    }

    /// How files are cut into splits, unless their suffix selects another format.
    pub fn splitting(&self) -> Splitting {
        self.format.splitting()
    }

    /// Whether a short range of the file at `path` is likely to give no records, or else a great many.
    pub fn has_row_groups(&self, path: &Path) -> bool {
        self.format_of(path).has_row_groups(path)
    }

    /// Whether a split's size says how much work it is. A job that takes a task for every few lines may do any amount.
    pub fn size_predicts_work(&self) -> bool {
        !matches!(self.splitting(), Splitting::Lines(_))
    }

    /// Whether the job sets a largest size for its splits.
    pub fn has_max_split_size(&self) -> bool {
        self.splits.has_max_size()
    }

    /// Whether workers gain by each reading a part of `range`. Any parts give every record once, in any case.
    pub fn divisible(&self, range: &FileRange) -> bool {
        self.format_of(&range.path).divisible(range)
    }

    /// The files behind `inputs`, in order. It logs Hadoop's `Total input files to process`.
    pub fn list(&self, files: &Files, inputs: &[Path], api: Api) -> Result<Vec<FileStatus>> {
        self.splits.list(files, inputs, api, &|path| self.table_of(path).is_some())
    }

    /// [Lists](Self::list) `inputs`, and cuts the files into splits.
    pub fn plan(&self, files: &Files, inputs: &[Path], api: Api) -> Result<SplitPlan> {
        let listed = self.list(files, inputs, api)?;
        let mut planner = Planner::new(files, &self.splits, api, &listed, self.splitting())?;
        // Neighbours of one format are cut together, because a split may combine several files.
        for group in listed.chunk_by(|a, b| self.format_of(&a.path).name == self.format_of(&b.path).name) {
            let format = self.format_of(&group[0].path);
            planner.cut(group, format.splitting(), |file, split_size| {
                format.splits(&InputFile::open(files, &FileRange::of(file, 0, file.len), self.as_text)?, split_size)
            })?;
        }
        let all_columns = self.survey(files, &listed)?;
        Ok(SplitPlan { all_columns, ..planner.finish(listed) })
    }

    /// Fails, as a [plan](Self::plan) would, if the tables behind `inputs` cannot give the wanted columns.
    pub fn check_tables(&self, files: &Files, inputs: &[Path]) -> Result {
        self.survey(files, &self.splits.list_quietly(files, inputs, &|_| true)?)?;
        Ok(())
    }

    /// Checks the tables among `listed`, and returns what [`SplitPlan::all_columns`] holds.
    fn survey(&self, files: &Files, listed: &[FileStatus]) -> Result<Option<Vec<Field>>> {
        let tables: Vec<_> = listed.iter().filter(|file| self.table_of(&file.path).is_some()).collect();
        match tables.first().and_then(|first| self.table_of(&first.path)) {
            Some(table) => Ok(table.check(files, &tables)?.filter(|_| tables.len() == listed.len())),
            None => Ok(None),
        }
    }

    /// A reader of keys and values. It reuses its buffers, so a worker needs only one.
    pub fn reader(&self, files: &Files) -> Reader {
        Reader::new(self.clone(), files.clone())
    }

    fn format_of(&self, path: &Path) -> &Configured<dyn FileInputFormat> {
        self.by_suffix.iter().find(|format| format.matches_suffix(path.as_std())).unwrap_or(&self.format)
    }

    /// How the file at `path` is read, if that is as a table.
    fn table_of(&self, path: &Path) -> Option<&TableInput> {
        (&**self.format_of(path) as &dyn Any).downcast_ref()
    }
}
