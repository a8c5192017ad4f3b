//! The files of a part that there is no room to keep open.
//!
//! Their bytes gather in memory. When that is full, the bytes of local files are appended to the files themselves.
//! On a server, opening a file again costs several round trips, or cannot be done at all. So those bytes go to one
//! spill file on this machine, and each file is written in one go when the part is closed.
//!
//! The chunks of a format that encodes in its writer always wait in the spill file, and are encoded at that point.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use howdah_core::os::Threads;
use howdah_core::{Context, Error, Result};
use howdah_store::{CreateOptions, FileSystem, Path, WriteFile};

use super::{FileWriter, OutputFormat};

/// How many files are written at once. Each spends most of its time waiting for the server.
const WRITERS: usize = 16;

/// The least memory for each file that is encoded at once.
const ENCODER_MEMORY: usize = 8 << 20;

/// The size of the writes to the spill file and to the store.
const WRITE_SIZE: usize = 256 << 10;

/// What a part may use to hold back its files.
#[derive(Clone)]
pub struct Workspace {
    /// A local directory for the spill file.
    pub dir: PathBuf,
    /// The most bytes to keep in memory.
    pub memory: usize,
    /// Called before each file is written. An error, such as that the job was killed, ends the writing.
    pub check: Arc<dyn Fn() -> Result + Send + Sync>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self { dir: std::env::temp_dir(), memory: 8 << 20, check: Arc::new(|| Ok(())) }
    }
}

/// Files that are written late.
pub(super) struct HeldFiles {
    system: Arc<dyn FileSystem>,
    pub workspace: Workspace,
    files: Vec<HeldFile>,
    /// The memory that the files' buffers take together.
    buffered: usize,
    spill: Option<Spill>,
    /// The format whose writer the bytes have yet to go through, if any.
    encodes_late: Option<OutputFormat>,
    /// The bytes that have been added.
    added: u64,
}

struct HeldFile {
    path: Path,
    /// The bytes that come after all that has been spilled or written.
    buffer: Vec<u8>,
    /// The last of its pieces in the spill file.
    last_piece: Piece,
    is_created: AtomicBool,
}

impl HeldFiles {
    pub fn new(system: Arc<dyn FileSystem>, encodes_late: Option<OutputFormat>) -> Self {
        Self {
            system,
            workspace: Workspace::default(),
            files: Vec::new(),
            buffered: 0,
            spill: None,
            encodes_late,
            added: 0,
        }
    }

    /// Adds an empty file, and returns its number.
    pub fn add(&mut self, path: Path) -> usize {
        self.files.push(HeldFile { path, buffer: Vec::new(), last_piece: Piece::NONE, is_created: false.into() });
        self.files.len() - 1
    }

    /// Adds `bytes` to the end of a file.
    pub fn append(&mut self, number: usize, bytes: &[u8]) -> Result {
        self.added += bytes.len() as u64;
        let buffer = &mut self.files[number].buffer;
        let capacity = buffer.capacity();
        buffer.extend_from_slice(bytes);
        self.buffered += buffer.capacity() - capacity;
        if self.buffered > self.workspace.memory {
            self.empty_buffers()?;
        }
        Ok(())
    }

    fn empty_buffers(&mut self) -> Result {
        for file in &mut self.files {
            let bytes = std::mem::take(&mut file.buffer);
            if bytes.is_empty() {
                continue;
            }
            if file.path.is_local() && self.encodes_late.is_none() {
                let mut out = file.open(&*self.system)?;
                out.write_all(&bytes)?;
                out.close()?;
            } else {
                let spill = match &mut self.spill {
                    Some(spill) => spill,
                    None => self.spill.insert(Spill::create(&self.workspace.dir)?),
                };
                file.last_piece = spill.add(file.last_piece, &bytes)?;
            }
        }
        self.buffered = 0;
        Ok(())
    }

    /// Writes all that is still held, and returns how many bytes the files have.
    pub fn close(&mut self) -> Result<u64> {
        if let Some(spill) = &mut self.spill {
            spill.flush()?;
        }
        let Some(format) = &self.encodes_late else {
            Threads::up_to(WRITERS).try_map(&self.files, |file| self.write(file, |out| self.copy(file, out)))?;
            return Ok(self.added);
        };
        let threads = (self.workspace.memory / ENCODER_MEMORY).clamp(1, WRITERS);
        let encode = |file: &HeldFile| {
            self.write(file, |out| {
                let mut encoding =
                    Encoding { writer: format.format.writer(format.types), out: Counted { out, len: 0 } };
                encoding.writer.limit_memory(self.workspace.memory / threads);
                encoding.out.write_all(&encoding.writer.header()?)?;
                self.copy(file, &mut encoding)?;
                encoding.out.write_all(&encoding.writer.footer()?)?;
                Ok(encoding.out.len)
            })
        };
        Ok(Threads::up_to(threads).try_map(&self.files, encode)?.into_iter().sum())
    }

    fn write<T>(&self, file: &HeldFile, fill: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        (self.workspace.check)()?;
        let mut out = file.open(&*self.system)?;
        let filled = fill(&mut out)?;
        out.close()?;
        Ok(filled)
    }

    fn copy(&self, file: &HeldFile, out: &mut dyn Write) -> Result {
        if let Some(spill) = &self.spill {
            spill.copy(file.last_piece, out)?;
        }
        Ok(out.write_all(&file.buffer)?)
    }

    /// The files that exist in the store by now.
    pub fn created(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|file| file.is_created.load(Ordering::Relaxed)).map(|file| &file.path)
    }
}

impl HeldFile {
    fn open(&self, system: &dyn FileSystem) -> Result<Box<dyn WriteFile>> {
        if self.is_created.load(Ordering::Relaxed) {
            return system.append(&self.path);
        }
        let file = system.create(&self.path, CreateOptions { overwrite: true, ..CreateOptions::default() })?;
        self.is_created.store(true, Ordering::Relaxed);
        Ok(file)
    }
}

/// Passes held chunks through their format's writer.
struct Encoding<'a> {
    writer: Box<dyn FileWriter>,
    out: Counted<'a>,
}

impl Write for Encoding<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.append(bytes, None, &mut self.out).map_err(Error::into_io)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Counted<'a> {
    out: &'a mut dyn Write,
    len: u64,
}

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes)?;
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Where some bytes of one file lie in the spill file.
///
/// The place of the file's piece before is stored right after them. So memory holds one place for each file, however
/// much has been spilled.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Piece {
    offset: u64,
    len: u64,
}

impl Piece {
    /// What comes before a file's first piece.
    const NONE: Self = Self { offset: 0, len: 0 };
    const STORED_SIZE: u64 = 16;
}

/// An unlinked file of pieces.
struct Spill {
    file: BufWriter<File>,
    len: u64,
    /// What errors call it.
    description: String,
}

impl Spill {
    fn create(dir: &std::path::Path) -> Result<Self> {
        let description = format!("holding back output files in {}", dir.display());
        let file = tempfile::tempfile_in(dir).context(|| &description)?;
        Ok(Self { file: BufWriter::with_capacity(WRITE_SIZE, file), len: 0, description })
    }

    fn add(&mut self, previous: Piece, bytes: &[u8]) -> Result<Piece> {
        for part in [bytes, &previous.offset.to_le_bytes(), &previous.len.to_le_bytes()] {
            self.file.write_all(part).context(|| &self.description)?;
        }
        let piece = Piece { offset: self.len, len: bytes.len() as u64 };
        self.len += piece.len + Piece::STORED_SIZE;
        Ok(piece)
    }

    fn flush(&mut self) -> Result {
        self.file.flush().context(|| &self.description)
    }

    /// Writes to `out` the pieces of the file that ends with `last`.
    fn copy(&self, last: Piece, out: &mut dyn Write) -> Result {
        let mut pieces = Vec::new();
        let mut piece = last;
        while piece != Piece::NONE {
            pieces.push(piece);
            piece = self.piece_before(piece)?;
        }

        let mut buffer = Vec::new();
        for piece in pieces.iter().rev() {
            let end = piece.offset + piece.len;
            for offset in (piece.offset..end).step_by(WRITE_SIZE) {
                let filled = buffer.len();
                buffer.resize(filled + WRITE_SIZE.min((end - offset) as usize), 0);
                self.read_at(offset, &mut buffer[filled..])?;
                if buffer.len() >= WRITE_SIZE {
                    out.write_all(&buffer)?;
                    buffer.clear();
                }
            }
        }
        Ok(out.write_all(&buffer)?)
    }

    fn piece_before(&self, piece: Piece) -> Result<Piece> {
        let mut stored = [[0; 8]; 2];
        self.read_at(piece.offset + piece.len, stored.as_flattened_mut())?;
        Ok(Piece { offset: u64::from_le_bytes(stored[0]), len: u64::from_le_bytes(stored[1]) })
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result {
        self.file.get_ref().read_exact_at(into, offset).context(|| &self.description)
    }
}
