//! Writing: the handle that a job holds, the traits behind it, and the formats that are built in.

pub(crate) mod compression;
mod encoder;
mod formats;
mod held;
mod key_directory;
pub(crate) mod named;
mod part;
mod traits;

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_core::{Context, Error, Result};
use howdah_store::{Files, Path};
use howdah_table::Field;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::encoder::{Chunk, Encoder, Records};
use self::formats::sequence_file::SequenceFileOutput;
use self::formats::text::TextOutput;
pub use self::held::Workspace;
pub use self::part::PartWriter;
pub use self::traits::{ChunkEncoder, FileOutputFormat, FileWriter, Metadata};
use crate::dataset::DatasetFormat;
use crate::registry::{Configured, Entry, Format, Registry, configured_class, without_package};
use crate::table::write::{self, ROW, RowLayout};
use crate::table::{PARTITION_BY, SCHEMA, TableKind};

const CLASS: [&str; 2] = ["mapred.output.format.class", "mapreduce.job.outputformat.class"];
const LAZY: &str = "mapreduce.output.lazyoutputformat.outputformat";
const KEY_CLASS: &str = "mapreduce.job.output.key.class";
const VALUE_CLASS: &str = "mapreduce.job.output.value.class";
const TRAILING_LEGS: &str = "mapred.outputformat.numOfTrailingLegs";
const BY_KEY: &str = "howdah.output.by-key";

/// Hadoop's `MultipleOutputFormat`s. Without a subclass, each is a plain format that creates its files lazily.
const MULTIPLE_FORMATS: [&str; 2] = ["MultipleTextOutputFormat", "MultipleSequenceFileOutputFormat"];

static REGISTRY: Registry<dyn FileOutputFormat> = Registry::new("output", formats::BUILT_IN);

const fn entry<F: Format + FileOutputFormat>() -> Entry<dyn FileOutputFormat> {
    Entry::new::<F>(|options| Ok(Arc::new(F::deserialize(options)?)))
}

impl<'de> Deserialize<'de> for Configured<dyn FileOutputFormat> {
    fn deserialize<D: Deserializer<'de>>(stored: D) -> std::result::Result<Self, D::Error> {
        REGISTRY.restore(stored)
    }
}

/// How a job's records become files. It is cheap to clone, and can be stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutputFormat {
    format: Configured<dyn FileOutputFormat>,
    /// The Writables of the keys and the values, for a format that does not take text.
    types: (Type, Type),
    /// Whether a part without records has no file.
    lazy: bool,
    /// Whether each key names the sub-directory for its records.
    by_key: bool,
    /// The rows that it takes, if it is a table.
    rows: Option<RowLayout>,
    /// The outputs that records name, if there are several. This one then has no files.
    named: Vec<(String, Self)>,
}

impl OutputFormat {
    /// Adds a format to those that this process knows. It fails if one of the format's names or suffixes is taken.
    pub fn register<F: Format + FileOutputFormat>() -> Result {
        REGISTRY.add(entry::<F>())
    }

    /// Whether `name` is that of an output format that needs no Java.
    pub fn knows(name: &str) -> bool {
        REGISTRY.find(name).is_ok() || is_lazy_wrapper(name)
    }

    /// Wraps the output format that `conf` names in `LazyOutputFormat`, as Streaming's `-lazyOutput` does.
    pub fn make_lazy(conf: &mut Configuration) -> Result {
        let class =
            configured_class(conf, CLASS)?.unwrap_or_else(|| "org.apache.hadoop.mapred.TextOutputFormat".into());
        if !is_lazy_wrapper(&class) {
            conf.require(LAZY, class, "-lazyOutput")?;
            conf.require(CLASS[0], "org.apache.hadoop.mapred.lib.LazyOutputFormat", "-lazyOutput")?;
        }
        Ok(())
    }

    /// The format that `conf` names, with all its settings. An unknown one is refused by name.
    ///
    /// If `conf` names none, the suffix of the output `directory` selects it, and otherwise it is text. The suffix of a
    /// table counts only if `conf` gives columns, since Hadoop writes text to a directory of any name.
    pub fn from_conf(conf: &Configuration, directory: &Path) -> Result<Self> {
        let named = named::from_conf(conf, directory)?;
        if named.is_empty() {
            return Self::single(conf, directory);
        }
        let text = REGISTRY.find(TextOutput::NAME)?.configure(&Configuration::empty())?;
        Ok(Self { named, lazy: true, ..Self::new(text) })
    }

    /// The table with these `columns`, for a job whose code gives [rows](Encoder::rows). Its format is the one that
    /// `conf` names, or else that of the suffix of `directory`, or else JSON lines.
    pub fn for_rows(conf: &Configuration, directory: &Path, columns: Vec<Field>) -> Result<Self> {
        match [SCHEMA, ROW].into_iter().find(|key| conf.raw(key).is_some()) {
            Some(key) => {
                Err(Error::usage(format!("{key} is set, but the job's code gives its rows and their columns")))
            }
            None => Self::table(conf, directory, columns),
        }
    }

    fn table(conf: &Configuration, directory: &Path, columns: Vec<Field>) -> Result<Self> {
        let (name, is_lazy) = unwrapped_name(conf)?;
        let kind = name.as_deref().and_then(TableKind::named);
        // `-lazyOutput` wraps the text format if no other is named.
        if let Some(name) =
            name.filter(|name| kind.is_none() && !(is_lazy && without_package(name) == TextOutput::NAME))
        {
            return Err(Error::usage(format!("the job writes a table, but its output format is {name}"))
                .with_hint(format!("name one of {}", TableKind::NAMES.join(", "))));
        }
        if conf.get_bool(BY_KEY, false)? {
            return Err(Error::usage(format!("{BY_KEY} is not for tables")).with_hint(format!("use {PARTITION_BY}")));
        }
        let (table, rows) = write::choose(conf, kind, directory.as_std(), columns)?;
        let lazy = is_lazy || !rows.partition_by.is_empty();
        Ok(Self { lazy, rows: Some(rows), ..Self::new(Configured::built_in(table, |format| Arc::new(format))) })
    }

    /// The format of one output, whether or not the job has others.
    fn single(conf: &Configuration, directory: &Path) -> Result<Self> {
        if let Some(columns) = write::schema(conf)? {
            return Self::table(conf, directory, columns);
        }
        if let Some(key) = [PARTITION_BY, ROW].into_iter().find(|key| conf.raw(key).is_some()) {
            return Err(Error::usage(format!("{key} is for tables, but the output has no columns"))
                .with_hint(format!("give them in {SCHEMA}; in Rust, end the job with write_rows()")));
        }
        let (name, is_wrapped) = unwrapped_name(conf)?;
        if name.is_none() && TableKind::of_suffix(directory.as_std()).is_some_and(|kind| !kind.is_text()) {
            let message = format!("{directory} will hold text. For a table, give its columns in {SCHEMA}");
            howdah_core::logging::log_once(log::Level::Warn, "output.FileOutputFormat", message);
        }
        let entry = match &name {
            Some(name) => REGISTRY.find(name)?,
            None => default_entry(directory)?,
        };
        let is_multiple = name.is_some_and(|name| MULTIPLE_FORMATS.contains(&without_package(&name)));
        if is_multiple && conf.get_int(TRAILING_LEGS, 0)? > 0 {
            return Err(Error::usage(format!("{TRAILING_LEGS} is not supported"))
                .with_hint(format!("with -D {BY_KEY}=true, each record's key names its directory")));
        }
        let mut output = Self::new(entry.configure(conf)?);
        if !output.takes_text() {
            output.types = (writable(conf, KEY_CLASS)?, writable(conf, VALUE_CLASS)?);
        }
        let writes_files = output.format.writes_files();
        output.by_key = conf.get_bool(BY_KEY, false)? && writes_files;
        output.lazy = is_wrapped || is_multiple || output.by_key || !writes_files;
        Ok(output)
    }

    /// The name of the format [between steps](Self::between_steps).
    pub const BETWEEN_STEPS: &str = DatasetFormat::NAME;

    /// The internal format in which a step leaves encoded keys and values for a later one.
    pub fn between_steps() -> Self {
        Self::new(Configured::built_in(DatasetFormat {}, |format| Arc::new(format)))
    }

    /// An uncompressed SequenceFile of these types.
    pub fn sequence_file(key: Type, value: Type) -> Self {
        Self::new(Configured::built_in(SequenceFileOutput::UNCOMPRESSED, |format| Arc::new(format)))
            .with_types(key, value)
    }

    fn new(format: Configured<dyn FileOutputFormat>) -> Self {
        Self { format, types: (Type::Text, Type::Text), lazy: false, by_key: false, rows: None, named: Vec::new() }
    }

    /// Sets the Writables of the keys and the values. A format that [takes text](Self::takes_text) ignores them.
    pub fn with_types(mut self, key: Type, value: Type) -> Self {
        if let Some(rows) = &mut self.rows {
            rows.are_pairs = true;
        }
        self.named = self.named.into_iter().map(|(name, output)| (name, output.with_types(key, value))).collect();
        Self { types: (key, value), ..self }
    }

    /// Whether keys and values are to be given as text. If not, they are the payloads of the output's Writables.
    pub fn takes_text(&self) -> bool {
        self.format.takes_text()
    }

    /// An encoder. It reuses its buffers, so a worker needs only one.
    pub fn encoder(&self) -> Encoder {
        Encoder::new(self)
    }

    /// Starts the part `name` in `dir`, replacing any earlier attempt's. The format may add a suffix, such as a codec's.
    pub fn part(&self, files: &Files, dir: &Path, name: &str) -> Result<PartWriter> {
        PartWriter::new(self, files.of(dir)?, dir, name)
    }
}

/// The name of the format that `conf` names, and whether that is wrapped in `LazyOutputFormat`.
fn unwrapped_name(conf: &Configuration) -> Result<(Option<String>, bool)> {
    match configured_class(conf, CLASS)? {
        Some(name) if is_lazy_wrapper(&name) => Ok((conf.get(LAZY)?, true)),
        name => Ok((name, false)),
    }
}

fn is_lazy_wrapper(class: &str) -> bool {
    without_package(class) == "LazyOutputFormat"
}

/// The format of a job that names none.
fn default_entry(directory: &Path) -> Result<Entry<dyn FileOutputFormat>> {
    match REGISTRY.entries().into_iter().find(|entry| entry.matches_suffix(directory.as_std())) {
        Some(entry) => Ok(entry),
        None => REGISTRY.find(TextOutput::NAME),
    }
}

fn writable(conf: &Configuration, key: &str) -> Result<Type> {
    Type::of_class(conf.get_or(key, Type::Text.class())?.trim()).context(|| key)
}
