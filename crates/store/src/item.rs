//! A path that a command works on: its place, its status, and the name by which messages call it.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use howdah_core::{Context, Error, ErrorKind, Result};

use crate::{FileStatus, FileSystem, Files, NewFile, Node, Path, ReadFile, copy_stream};

/// A path that has been looked up, and need not exist. It is Hadoop's `PathData`.
#[derive(Clone)]
pub struct Item {
    /// The path in the user's form: relative, absolute or a URI. Scripts that read our output cut it by its length.
    pub shown: OsString,
    /// The qualified path.
    pub path: Path,
    /// The file system that holds it.
    pub fs: Arc<dyn FileSystem>,
    /// What was there when it was looked up.
    pub status: Option<FileStatus>,
    /// Whether a pattern or a listing found it, rather than its own name.
    pub is_found: bool,
}

impl Item {
    /// Looks up the path `word`, which is no pattern.
    pub fn literal(files: &Files, word: &OsStr) -> Result<Self> {
        Self::at(files, word, files.qualify(&Path::parse(word)?)?)
    }

    /// Looks up the qualified `path`, which messages will call `shown`.
    pub fn at(files: &Files, shown: &OsStr, path: Path) -> Result<Self> {
        let fs = files.of(&path)?;
        Ok(Self { shown: shown.into(), status: fs.status(&path)?, path, fs, is_found: false })
    }

    /// What a listing of `fs` has found, which messages will call by its URI.
    pub fn found(fs: &Arc<dyn FileSystem>, status: FileStatus) -> Self {
        let path = status.path.clone();
        Self { shown: path.to_os_string(), path, fs: fs.clone(), status: Some(status), is_found: true }
    }

    /// Another path on the same file system, where nothing is known to be. Messages will call it by its URI.
    pub fn at_path(&self, path: Path) -> Self {
        Self { shown: path.to_os_string(), path, fs: self.fs.clone(), status: None, is_found: false }
    }

    /// The same path, looked up again.
    pub fn refreshed(&self) -> Result<Self> {
        Ok(Self { status: self.fs.status(&self.path)?, ..self.clone() })
    }

    /// The entry `name` of this directory.
    pub fn child(&self, name: &OsStr) -> Result<Self> {
        let path = self.path.join(name);
        Ok(self.below(self.fs.status(&path)?, path))
    }

    /// The entry `name` of this directory, where nothing is known to be.
    pub(crate) fn new_child(&self, name: &OsStr) -> Self {
        self.below(None, self.path.join(name))
    }

    /// The entries of this directory, by name.
    pub fn children(&self) -> Result<Vec<Self>> {
        self.status()?.refuse_loop()?;
        let mut children = Vec::new();
        for status in self.fs.list(&self.path)? {
            let path = status.path.clone();
            children.push(self.below(Some(status), path));
        }
        Ok(children)
    }

    fn below(&self, status: Option<FileStatus>, path: Path) -> Self {
        let shown = if self.shown == "." { path.name().into() } else { PathBuf::from(&self.shown).join(path.name()) };
        Self { shown: shown.into(), path, fs: self.fs.clone(), status, is_found: true }
    }

    /// The status of a path that must exist.
    pub fn status(&self) -> Result<&FileStatus> {
        self.status.as_ref().ok_or_else(|| not_found(&self.shown))
    }

    /// The status of a path that must be a file.
    pub fn file(&self) -> Result<&FileStatus> {
        if self.is_dir() { Err(self.error("Is a directory")) } else { self.status() }
    }

    /// Whether it is a directory, or a link to one.
    pub fn is_dir(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.is_dir)
    }

    /// Whether it is a symbolic link.
    pub fn is_link(&self) -> bool {
        self.status.as_ref().is_some_and(|status| matches!(status.node, Node::Link | Node::BrokenLink))
    }

    /// Opens a file. Unless `verify` is set, the file system may skip its checksums.
    pub fn open(&self, verify: bool) -> Result<Content> {
        let status = self.file()?;
        // Files under /proc claim to be empty.
        if self.path.is_local() && (status.node == Node::Special || status.len == 0) {
            return Ok(Content::Stream(Box::new(File::open(self.path.as_std()).context(|| &self.path)?)));
        }
        let file = if verify { self.fs.open_known(status)? } else { self.fs.open_unverified(&self.path)? };
        Ok(Content::File(file))
    }

    /// An error in Hadoop's form, `` `PATH': PROBLEM``.
    pub fn error(&self, problem: impl Display) -> Error {
        Error::msg(format!("`{self}': {problem}"))
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.display().fmt(f)
    }
}

/// The bytes of an [`Item`].
pub enum Content {
    /// A file of known length.
    File(Arc<dyn ReadFile>),
    /// Something of unknown length, like a pipe.
    Stream(Box<dyn Read + Send>),
}

impl Content {
    /// Adds all the bytes to `target`.
    pub fn copy_to(self, target: &mut NewFile) -> Result {
        match self {
            Self::File(file) => target.copy_from(file),
            Self::Stream(mut stream) => copy_stream(&mut stream, target),
        }
    }

    /// A reader of all the bytes.
    pub fn into_read(self) -> Box<dyn Read + Send> {
        match self {
            Self::File(file) => file.stream(0..u64::MAX),
            Self::Stream(stream) => stream,
        }
    }
}

/// Hadoop's error for a path that does not exist.
pub fn not_found(shown: &OsStr) -> Error {
    Error::new(ErrorKind::NotFound, format!("`{}': No such file or directory", shown.display()))
}
