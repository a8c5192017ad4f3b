//! Finds formats by name, and stores them as a name and options.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::codec::Codec;

/// What every input or output format has: names, and options that can be stored.
///
/// The value of the type is its options. They are read from the configuration once, and travel with the job.
pub trait Format: Serialize + DeserializeOwned + 'static {
    /// The name that users give and stored jobs hold, such as `parquet` or `TextInputFormat`.
    const NAME: &'static str;

    /// Other names, such as Java classes. Hadoop's own classes are listed without their package.
    const ALIASES: &'static [&'static str] = &[];

    /// The suffixes, with their dot and in lower case, that select this format when a job names none.
    const SUFFIXES: &'static [&'static str] = &[];

    /// Reads the options, and refuses those that are wrong.
    fn from_conf(conf: &Configuration) -> Result<Self>;
}

/// A format in a [`Registry`]. `T` is the trait object for input or for output.
pub(crate) struct Entry<T: ?Sized> {
    name: &'static str,
    aliases: &'static [&'static str],
    suffixes: &'static [&'static str],
    read_options: fn(&Configuration) -> Result<Value>,
    build: fn(&Value) -> serde_json::Result<Arc<T>>,
}

impl<T: ?Sized> Entry<T> {
    pub(crate) const fn new<F: Format>(build: fn(&Value) -> serde_json::Result<Arc<T>>) -> Self {
        let read_options = |conf: &Configuration| serde_json::to_value(F::from_conf(conf)?).map_err(Error::msg);
        Self { name: F::NAME, aliases: F::ALIASES, suffixes: F::SUFFIXES, read_options, build }
    }

    pub(crate) fn has_suffixes(&self) -> bool {
        !self.suffixes.is_empty()
    }

    pub(crate) fn matches_suffix(&self, path: &std::path::Path) -> bool {
        has_suffix(path, self.suffixes)
    }

    /// The format with the options that `conf` gives it.
    pub(crate) fn configure(&self, conf: &Configuration) -> Result<Configured<T>> {
        self.with_options((self.read_options)(conf)?)
    }

    fn with_options(&self, options: Value) -> Result<Configured<T>> {
        let format = (self.build)(&options).map_err(Error::msg).context(|| format!("the options of {}", self.name))?;
        Ok(Configured { name: self.name, options: Arc::new(options), suffixes: self.suffixes, format })
    }
}

// Deriving these would ask for `T: Clone`, which a trait object is not.
impl<T: ?Sized> Copy for Entry<T> {}

impl<T: ?Sized> Clone for Entry<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The formats that are built in, and those that this program has added.
pub(crate) struct Registry<T: ?Sized + 'static> {
    /// `input` or `output`, for messages.
    direction: &'static str,
    built_in: &'static [Entry<T>],
    added: RwLock<Vec<Entry<T>>>,
}

impl<T: ?Sized> Registry<T> {
    pub(crate) const fn new(direction: &'static str, built_in: &'static [Entry<T>]) -> Self {
        Self { direction, built_in, added: RwLock::new(Vec::new()) }
    }

    /// Adds a format, unless one of its names is taken. Otherwise a name would mean whichever format came first.
    pub(crate) fn add(&self, entry: Entry<T>) -> Result {
        let mut added = self.added.write().unwrap_or_else(PoisonError::into_inner);
        let names = |entry: &Entry<T>| [&[entry.name], entry.aliases, entry.suffixes].concat();
        let taken: Vec<_> = self.built_in.iter().chain(added.iter()).flat_map(names).collect();
        if let Some(name) = names(&entry).iter().find(|name| taken.contains(name)) {
            return Err(Error::usage(format!("there is already an {} format for {name}", self.direction)));
        }
        added.push(entry);
        Ok(())
    }

    pub(crate) fn entries(&self) -> Vec<Entry<T>> {
        let added = self.added.read().unwrap_or_else(PoisonError::into_inner);
        [self.built_in, added.as_slice()].concat()
    }

    /// The format with this name or class. Any other is refused by name.
    pub(crate) fn find(&self, name: &str) -> Result<Entry<T>> {
        let wanted = without_package(name);
        let found = self.entries().into_iter().find(|entry| entry.name == wanted || entry.aliases.contains(&wanted));
        found.ok_or_else(|| Error::usage(format!("the {} format {name} is not built in", self.direction)))
    }

    /// Rebuilds a format from what [`Configured`] serialised.
    pub(crate) fn restore<'de, D: Deserializer<'de>>(&self, stored: D) -> std::result::Result<Configured<T>, D::Error> {
        #[derive(Deserialize)]
        struct Stored {
            name: String,
            options: Value,
        }
        let Stored { name, options } = Stored::deserialize(stored)?;
        self.find(&name).and_then(|entry| entry.with_options(options)).map_err(serde::de::Error::custom)
    }
}

/// A format with its options. It is serialised as its name and those options.
#[derive(Serialize)]
#[serde(bound = "")]
pub(crate) struct Configured<T: ?Sized> {
    pub(crate) name: &'static str,
    #[serde(serialize_with = "serialize_options")]
    options: Arc<Value>,
    #[serde(skip)]
    suffixes: &'static [&'static str],
    #[serde(skip)]
    format: Arc<T>,
}

fn serialize_options<S: serde::Serializer>(options: &Value, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    options.serialize(serializer)
}

impl<T: ?Sized> Configured<T> {
    /// One of this crate's formats, with options that do not come from a configuration.
    pub(crate) fn built_in<F: Format>(format: F, share: fn(F) -> Arc<T>) -> Self {
        let options = serde_json::to_value(&format).expect("the options of built-in formats are plain data");
        Self { name: F::NAME, options: Arc::new(options), suffixes: F::SUFFIXES, format: share(format) }
    }

    pub(crate) fn matches_suffix(&self, path: &std::path::Path) -> bool {
        has_suffix(path, self.suffixes)
    }
}

impl<T: ?Sized> std::ops::Deref for Configured<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.format
    }
}

impl<T: ?Sized> Clone for Configured<T> {
    fn clone(&self) -> Self {
        Self { name: self.name, options: self.options.clone(), suffixes: self.suffixes, format: self.format.clone() }
    }
}

impl<T: ?Sized> fmt::Debug for Configured<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.options)
    }
}

/// Whether the file's name ends in one of `suffixes`, in any letter case. A codec's suffix may follow, as in `a.csv.gz`.
pub(crate) fn has_suffix(path: &std::path::Path, suffixes: &[&str]) -> bool {
    let name = if Codec::of(path).is_some() { path.file_stem() } else { path.file_name() };
    let name = name.unwrap_or_default().as_encoded_bytes().to_ascii_lowercase();
    suffixes.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}

/// The class that a job names under the old API's key or the new one's.
pub(crate) fn configured_class(conf: &Configuration, [old_key, new_key]: [&str; 2]) -> Result<Option<String>> {
    let class = conf.get(old_key)?.or(conf.get(new_key)?);
    Ok(class.map(|class| class.trim().to_owned()))
}

/// The name of one of Hadoop's format classes without its package. Any other name stays whole.
pub(crate) fn without_package(class: &str) -> &str {
    const PACKAGES: [&str; 5] = ["mapred", "mapred.lib", "mapreduce.lib.input", "mapreduce.lib.output", "streaming"];
    match class.strip_prefix("org.apache.hadoop.").and_then(|rest| rest.rsplit_once('.')) {
        Some((package, name)) if PACKAGES.contains(&package) => name,
        _ => class,
    }
}
