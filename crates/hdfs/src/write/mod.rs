//! Writing a file.
//!
//! A [`Layout`] cuts the bytes into packets and blocks. A `BlockWriter` gets one replicated block onto its nodes, and
//! mends its pipeline when one fails. A `GroupWriter` does as much for the blocks of an erasure-coded group. All of that
//! runs on the caller's thread. Two threads, which all files share, keep the leases and the idle pipelines alive.

mod block;
mod file;
mod group;
mod keeper;
mod messages;
mod open;
mod pipeline;
mod replacement;
mod replicated;
mod striped;

use std::io::{self, Write};

use howdah_core::Result;
use howdah_store::WriteFile;

use file::LeasedFile;
pub(crate) use keeper::Keeper;
pub(crate) use open::{append, create};

/// How many packets' worth of one large write go out as one packet, which costs the DataNodes less.
const PACKETS_JOINED: usize = 4;

/// One way to store a file's bytes in blocks.
trait Layout: Send + 'static {
    /// Takes the start of `bytes`, and returns how many that was.
    fn take(&mut self, bytes: &[u8]) -> Result<usize>;

    /// Sends what is left, and completes the file.
    fn close(self) -> Result;
}

/// A file that is open for writing. After a failed write it has a gap, so only the error is kept.
struct Writer<L>(Result<L>);

impl<L: Layout> Write for Writer<L> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let layout = self.0.as_mut().map_err(|error| error.clone().into_io())?;
        layout.take(bytes).map_err(|error| {
            self.0 = Err(error.clone());
            error.into_io()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        match &self.0 {
            Err(error) => Err(error.clone().into_io()),
            Ok(_) => Ok(()),
        }
    }
}

impl<L: Layout> WriteFile for Writer<L> {
    fn close(self: Box<Self>) -> Result {
        self.0?.close()
    }
}
