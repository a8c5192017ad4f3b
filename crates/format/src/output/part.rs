//! Appends chunks to a task's output files.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use foldhash::HashMap;
use howdah_core::os::Threads;
use howdah_core::{Error, Result};
use howdah_store::{CreateOptions, FileSystem, Path, WriteFile};
use parking_lot::Mutex;

use super::held::{HeldFiles, Workspace};
use super::{BY_KEY, Chunk, FileWriter, OutputFormat, key_directory};
use crate::table::PARTITION_BY;

/// How many files a part keeps open. Those that it starts later are [held back](HeldFiles).
const MAX_OPEN: usize = 16;

/// How many directories the keys of one part may name.
const MAX_DIRECTORIES: usize = 100_000;

/// One part of a job's output: a file, or for output by key a file of that name in each key's directory.
///
/// Dropping it without [`close`](Self::close) removes its files, so that a failed attempt leaves nothing behind.
pub struct PartWriter {
    output: OutputFormat,
    dir: Path,
    name: String,
    /// The format's writer for each file, in the order in which the files were started. A held file has none if its
    /// format encodes in the writer: its chunks then wait as they are.
    writers: Vec<(Option<Box<dyn FileWriter>>, Place)>,
    /// For output by key, the index in `writers` of each directory's file.
    directories: HashMap<Vec<u8>, usize>,
    files: PartFiles,
    /// One for each output, if there are several.
    named: Vec<PartWriter>,
}

/// Where a file's bytes go.
#[derive(Clone, Copy)]
enum Place {
    Open(usize),
    Held(usize),
}

impl PartWriter {
    pub(super) fn new(output: &OutputFormat, system: Arc<dyn FileSystem>, dir: &Path, name: &str) -> Result<Self> {
        let held = HeldFiles::new(system.clone(), output.format.encodes_in_writer().then(|| output.clone()));
        let named = output
            .named
            .iter()
            .map(|(subdirectory, output)| Self::new(output, system.clone(), &dir.join(subdirectory), name));
        let named = named.collect::<Result<_>>()?;
        let mut part = Self {
            output: output.clone(),
            dir: dir.clone(),
            name: format!("{name}{}", output.format.file_suffix()),
            writers: Vec::new(),
            directories: HashMap::default(),
            files: PartFiles { system, open: Vec::new(), opened: Vec::new(), held, written: 0, is_complete: false },
            named,
        };
        if !output.lazy {
            part.writer_index(None)?;
        }
        Ok(part)
    }

    /// Says where output by key may hold back its files. Without this, it takes a few megabytes and `TMPDIR`.
    pub fn with_workspace(mut self, workspace: Workspace) -> Self {
        let share = Workspace { memory: workspace.memory / self.named.len().max(1), ..workspace.clone() };
        self.named = self.named.into_iter().map(|part| part.with_workspace(share.clone())).collect();
        self.files.held.workspace = workspace;
        self.share_memory();
        self
    }

    /// Writes the records of `chunk` after those before.
    pub fn append(&mut self, chunk: &Chunk) -> Result {
        for section in &chunk.sections {
            let index = self.writer_index(section.directory.as_deref())?;
            let (writer, place) = &mut self.writers[index];
            let encoded = &chunk.bytes[section.range.clone()];
            let mut end = self.files.end_of(*place);
            match writer {
                Some(writer) => writer.append(encoded, section.metadata.as_ref(), &mut end)?,
                None => end.write_all(encoded)?,
            }
        }
        self.named.iter_mut().zip(&chunk.named).try_for_each(|(part, chunk)| part.append(chunk))
    }

    /// Finishes the files, and returns how many bytes they have.
    pub fn close(mut self) -> Result<u64> {
        for (writer, place) in &mut self.writers {
            if let Some(mut writer) = writer.take() {
                self.files.end_of(*place).write_all(&writer.footer()?)?;
            }
        }
        let in_named: u64 = self.named.into_iter().map(Self::close).sum::<Result<_>>()?;
        Ok(in_named + self.files.close()?)
    }

    /// Divides the memory among the writers of the open files.
    fn share_memory(&mut self) {
        let share = self.files.held.workspace.memory / self.files.open.len().max(1);
        for writer in self.writers.iter_mut().filter_map(|(writer, _)| writer.as_mut()) {
            writer.limit_memory(share);
        }
    }

    /// Finds the file of a key's `directory`, or without one the part's only file. It is started if it is new.
    fn writer_index(&mut self, directory: Option<&[u8]>) -> Result<usize> {
        let Some(directory) = directory else {
            if self.writers.is_empty() {
                self.start_file(self.dir.join(&self.name))?;
            }
            return Ok(0);
        };
        if let Some(&index) = self.directories.get(directory) {
            return Ok(index);
        }
        key_directory::check(directory)?;
        let index = self.writers.len();
        if index == MAX_DIRECTORIES {
            return Err(Error::user_code(format!("the keys of one task name more than {MAX_DIRECTORIES} directories"))
                .with_hint(format!("with {BY_KEY} or {PARTITION_BY}, every distinct value gets a directory")));
        }
        self.start_file(self.dir.join(OsStr::from_bytes(directory)).join(&self.name))?;
        self.directories.insert(directory.to_vec(), index);
        Ok(index)
    }

    fn start_file(&mut self, path: Path) -> Result {
        let place = self.files.add(path)?;
        if matches!(place, Place::Held(_)) && self.output.format.encodes_in_writer() {
            self.writers.push((None, place));
            return Ok(());
        }
        let mut writer = self.output.format.writer(self.output.types);
        self.files.end_of(place).write_all(&writer.header()?)?;
        self.writers.push((Some(writer), place));
        if matches!(place, Place::Open(_)) {
            self.share_memory();
        }
        Ok(())
    }
}

/// The files of a part, as bytes.
struct PartFiles {
    system: Arc<dyn FileSystem>,
    open: Vec<Box<dyn WriteFile>>,
    /// The paths of the files that are or were `open`.
    opened: Vec<Path>,
    held: HeldFiles,
    /// The bytes in the open files.
    written: u64,
    is_complete: bool,
}

impl PartFiles {
    fn add(&mut self, path: Path) -> Result<Place> {
        if self.open.len() == MAX_OPEN {
            return Ok(Place::Held(self.held.add(path)));
        }
        self.open.push(self.system.create(&path, CreateOptions { overwrite: true, ..CreateOptions::default() })?);
        self.opened.push(path);
        Ok(Place::Open(self.open.len() - 1))
    }

    fn end_of(&mut self, place: Place) -> FileEnd<'_> {
        FileEnd { files: self, place }
    }

    fn close(&mut self) -> Result<u64> {
        // Closing a file on a server is mostly waiting, so all are closed at once.
        let open: Vec<_> = self.open.drain(..).map(|file| Mutex::new(Some(file))).collect();
        Threads::up_to(MAX_OPEN).try_map(&open, |file| file.lock().take().map_or(Ok(()), WriteFile::close))?;
        self.written += self.held.close()?;
        self.is_complete = true;
        Ok(self.written)
    }
}

impl Drop for PartFiles {
    fn drop(&mut self) {
        if self.is_complete {
            return;
        }
        self.open.clear();
        for path in self.opened.iter().chain(self.held.created()) {
            // If this fails, so does the job for the same cause, and its whole output is removed.
            let _ = self.system.delete(path, false);
        }
    }
}

/// Writes to the end of one file.
struct FileEnd<'a> {
    files: &'a mut PartFiles,
    place: Place,
}

impl Write for FileEnd<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.place {
            Place::Open(index) => {
                self.files.open[index].write_all(bytes)?;
                self.files.written += bytes.len() as u64;
            }
            Place::Held(number) => self.files.held.append(number, bytes).map_err(Error::into_io)?,
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
