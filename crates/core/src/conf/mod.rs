//! Hadoop's configuration: site files, `final`, `${…}`, deprecated names and the generic options.
//!
//! No defaults are stored here. Each caller gives the default of the key that it reads.

pub mod commands;
mod deprecated;
mod expand;
mod finals;
mod generic;
mod native_keys;
mod properties;
mod secrets;
mod site;
mod spelling;
#[cfg(test)]
mod tests;
mod values;
mod variables;
mod xml;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;
pub use deprecated::old_names;
pub use expand::protect;
pub use generic::apply_generic_options;
pub use generic::{is_generic_option, qualify_side_file};
pub use native_keys::NATIVE_KEYS;
pub use properties::hdp_version;
pub use secrets::{MASK, Secrets, is_secret, redact_arguments};
pub use values::parse_size;
pub use variables::is_variable_name;

/// The logger that Hadoop reports configuration problems under.
const LOGGER: &str = "conf.Configuration";

/// Warns of a problem with the configuration, unless this process has done so before.
fn warn_once(message: String) {
    crate::logging::log_once(log::Level::Warn, LOGGER, message);
}

/// A set of keys and values. A deprecated name and its current name are one key.
#[derive(Clone, Default)]
pub struct Configuration {
    entries: BTreeMap<String, Entry>,
    /// The keys that a file has declared final, with or without a value, and that file.
    finals: BTreeMap<String, Arc<str>>,
    /// The final keys that something has tried to change.
    overruled: BTreeSet<String>,
    /// The site files that have set a key, and the files that they include.
    site_files: BTreeSet<Arc<str>>,
    directory: Option<PathBuf>,
    source: Option<String>,
}

#[derive(Clone)]
struct Entry {
    value: String,
    origin: Option<Arc<str>>,
}

impl Configuration {
    /// A configuration with no keys.
    pub fn empty() -> Self {
        Self::default()
    }

    /// Reads the site files of `config_dir`, else of the directory that Hadoop's own scripts would use.
    pub fn load(config_dir: Option<&Path>) -> Result<Self> {
        let mut conf = Self::empty();
        if let Some(site) = site::find(config_dir, &|name| std::env::var_os(name))? {
            for file in site.files()? {
                conf.add_file(file)?;
            }
            conf.site_files = conf.entries.values().filter_map(|entry| entry.origin.clone()).collect();
            conf.source = Some(format!("{} ({})", site.directory.display(), site.named_by));
            conf.directory = Some(site.directory);
        }
        Ok(conf)
    }

    /// A configuration of the given keys and values.
    pub fn from_pairs<K: AsRef<str>, V: Into<String>>(pairs: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut conf = Self::empty();
        for (key, value) in pairs {
            conf.put(deprecated::current_name(key.as_ref().trim()), value.into(), None);
        }
        conf
    }

    /// The same keys, with the variables that the scripts in `other`'s directory define.
    pub fn with_scripts_of(self, other: &Self) -> Self {
        Self { directory: other.directory.clone(), ..self }
    }

    /// Where the configuration came from, for messages.
    pub fn source(&self) -> &str {
        self.source.as_deref().unwrap_or("built-in defaults")
    }

    /// The directory that the site files were read from.
    pub fn directory(&self) -> Option<&Path> {
        self.directory.as_deref()
    }

    /// Reads an XML file. Its values replace earlier ones, except those that are final.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result {
        for property in xml::read(path.as_ref(), self.directory.as_deref())? {
            let key = deprecated::current_name(&property.name);
            match property.value {
                Some(value) => self.put(key, value, Some(property.file.clone())),
                None if self.entries.contains_key(key) && !property.is_final => {
                    warn_once(format!("{}: {key} has an empty value, so the earlier value stays", property.file));
                }
                None => {}
            }
            if property.is_final {
                self.finals.entry(key.to_owned()).or_insert(property.file);
            }
        }
        Ok(())
    }

    /// Sets a key, unless a file has declared it final. Where the value must hold, use [`require`](Self::require).
    pub fn set(&mut self, key: impl AsRef<str>, value: impl fmt::Display) {
        self.put(deprecated::announce(key.as_ref().trim()), value.to_string(), None);
    }

    /// Sets a key that has no value yet.
    pub fn set_default(&mut self, key: impl AsRef<str>, value: impl fmt::Display) {
        if self.raw(key.as_ref()).is_none() && !self.is_final(key.as_ref()) {
            self.set(key, value);
        }
    }

    /// Removes a key, unless a file has declared it final.
    pub fn unset(&mut self, key: impl AsRef<str>) {
        let key = deprecated::current_name(key.as_ref());
        if !self.finals.contains_key(key) {
            self.entries.remove(key);
        } else if self.entries.contains_key(key) {
            self.overruled.insert(key.to_owned());
        }
    }

    fn put(&mut self, key: &str, value: String, origin: Option<Arc<str>>) {
        match self.finals.get(key) {
            Some(_) if self.raw(key) == Some(&value) => {}
            Some(file) => {
                warn_once(format!("{file}: an attempt to override final parameter: {key};  Ignoring."));
                self.overruled.insert(key.to_owned());
            }
            None => {
                self.entries.insert(key.to_owned(), Entry { value, origin });
            }
        }
    }

    /// The value of a key as it was written, with its `${…}` unexpanded.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.entries.get(deprecated::current_name(key)).map(|entry| entry.value.as_str())
    }

    /// The file that set a key. `None` if it is unset, or was set by `-D` or in code.
    pub fn origin(&self, key: &str) -> Option<&str> {
        self.entries.get(deprecated::current_name(key))?.origin.as_deref()
    }

    /// Whether a key has its value from the site's files, and not from the job: by `-D`, by `-conf` or in code.
    pub fn is_from_site(&self, key: &str) -> bool {
        self.origin(key).is_some_and(|file| self.site_files.contains(file))
    }

    /// Every key under its current name, with its unexpanded value, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(key, entry)| (key.as_str(), entry.value.as_str()))
    }

    /// The configuration as a file that Hadoop and [`add_file`](Self::add_file) read.
    pub fn to_xml(&self) -> String {
        xml::write(self.iter().map(|(key, value)| (key, value, self.finals.contains_key(key))))
    }
}

/// A configuration travels as its keys and their unexpanded values. Which file set a key, and whether it was final,
/// matter only to the client, which has checked them.
impl serde::Serialize for Configuration {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> serde::Deserialize<'de> for Configuration {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<String, String>::deserialize(deserializer).map(Self::from_pairs)
    }
}

/// Shows no secrets.
impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.redacted().iter()).finish()
    }
}
