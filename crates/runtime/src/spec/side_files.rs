//! The files and archives that a step's tasks need beside them.

use std::ops::Deref;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_store::{Files, Path};
use serde::{Deserialize, Serialize};

use super::{StepSpec, keys};

/// What must be done to a side file before tasks start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SideFileKind {
    /// A file or directory, to be copied.
    File,
    /// An archive, to be unpacked.
    Archive,
    /// Nothing: a NodeManager has fetched it already, and tasks use it where it is.
    Ready,
}

/// One item of `-files` or `-archives`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideFile {
    /// Where it is, qualified, on the store that holds it.
    pub path: Path,
    /// What tasks call it: its `#alias`, else its own name.
    pub name: String,
    /// What must be done to it.
    pub kind: SideFileKind,
}

impl SideFile {
    /// Reads one `PATH[#NAME]`.
    pub fn parse(item: &str, kind: SideFileKind, files: &Files) -> Result<SideFile> {
        let (path, alias) = item.rsplit_once('#').unwrap_or((item, ""));
        let path = files.qualify(&Path::parse(path)?)?;
        let own_name = path.name().to_string_lossy();
        let name = if alias.is_empty() { &own_name } else { alias }.to_owned();
        if matches!(name.as_str(), "" | "." | "..") || name.contains(['/', '\0']) {
            return Err(Error::usage(format!("{name:?} cannot be a name in a task's working directory")));
        }
        Ok(Self { path: files.resolve(&path)?, name, kind })
    }
}

/// The side files of a step. No two have one name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SideFileList {
    all: Vec<SideFile>,
    /// The names that were given as `PATH#NAME`.
    aliases: Vec<String>,
    /// The items that the job's code has added, which no key lists yet.
    added_items: Vec<String>,
}

const LISTS: [(&str, SideFileKind); 4] = [
    (keys::FILES, SideFileKind::File),
    ("mapreduce.job.cache.files", SideFileKind::File),
    ("tmparchives", SideFileKind::Archive),
    ("mapreduce.job.cache.archives", SideFileKind::Archive),
];

impl SideFileList {
    pub(super) fn from_conf(conf: &Configuration, files: &Files) -> Result<Self> {
        let mut list = Self::default();
        for (key, kind) in LISTS {
            for item in conf.get_pieces(key, &[','])? {
                if !item.is_empty() {
                    list.add_item(&item, kind, files)?;
                }
            }
        }
        Ok(list)
    }

    /// Adds a side file, unless it is there already. Another file of the same name is an error.
    pub fn add(&mut self, new: SideFile) -> Result {
        match self.named(&new.name) {
            None => self.all.push(new),
            Some(old) if *old == new => {}
            Some(old) => {
                let clash = format!("two side files are called {}: {} and {}", new.name, old.path, new.path);
                return Err(Error::usage(clash).with_hint("give one another name, as in PATH#NAME"));
            }
        }
        Ok(())
    }

    /// The side file that tasks call `name`.
    pub fn named(&self, name: &str) -> Option<&SideFile> {
        self.all.iter().find(|side| side.name == name)
    }

    /// Whether some side file was given as `PATH#name`, and so has that name by choice and not by chance.
    pub fn is_alias(&self, name: &str) -> bool {
        self.aliases.iter().any(|alias| alias == name)
    }

    fn add_item(&mut self, item: &str, kind: SideFileKind, files: &Files) -> Result {
        let side = SideFile::parse(item, kind, files).context(|| format!("side file {item}"))?;
        if item.ends_with(&format!("#{}", side.name)) {
            self.aliases.push(side.name.clone());
        }
        self.add(side)
    }

    /// Adds to the list of `-files` in `conf` what it lacks.
    pub(super) fn write_added(&self, conf: &mut Configuration) {
        for item in &self.added_items {
            let list = match conf.raw(keys::FILES) {
                Some(earlier) => format!("{earlier},{item}"),
                None => item.clone(),
            };
            conf.set(keys::FILES, list);
        }
    }
}

impl Deref for SideFileList {
    type Target = [SideFile];

    fn deref(&self) -> &[SideFile] {
        &self.all
    }
}

impl StepSpec {
    /// Ships one more file. `item` is a URI as [`qualify_side_file`](howdah_core::conf::qualify_side_file) gives it.
    pub fn ship(&mut self, item: String) -> Result {
        if self.conf.is_final(keys::FILES) {
            return Err(self.conf.contradiction(keys::FILES, "the job's definition, which ships a side file"));
        }
        let expanded = self.conf.substitute(keys::FILES, &item)?;
        self.side_files.add_item(&expanded, SideFileKind::File, &self.files)?;
        self.side_files.added_items.push(item);
        Ok(())
    }
}
