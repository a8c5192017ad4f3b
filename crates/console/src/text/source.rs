//! Reading any range of a file's text.
//!
//! Plain text is read where it lies. Any other has to be decoded from its start, so its decoder is kept between
//! requests, together with the last stretch that it has decoded.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use howdah_core::{Context, Error, Result};
use howdah_store::{FileStatus, FileSystem, ReadFile};
use parking_lot::Mutex;

use super::encoding::Encoding;
use crate::FileText;
use crate::state::Console;

/// How many decoders are kept. Each holds its codec's window.
const DECODERS_KEPT: usize = 4;
const LENGTHS_KEPT: usize = 100;
/// A decoder keeps at least this much of its text, so that most steps back need no new start.
const TEXT_KEPT: usize = 1 << 20;
const CHUNK: u64 = 256 << 10;
/// How much one request may decode, unless it has a deadline.
const LONGEST_JUMP: u64 = 1 << 30;

/// What is remembered of the files that were decoded lately, newest first.
#[derive(Default)]
pub struct Decoders {
    idle: Mutex<Vec<(FileStatus, Encoding, Decoder)>>,
    lengths: Mutex<VecDeque<(FileStatus, u64)>>,
}

struct Decoder {
    text: FileText,
    /// The offset of `kept` in the text.
    start: u64,
    kept: Vec<u8>,
}

impl Decoder {
    fn end(&self) -> u64 {
        self.start + self.kept.len() as u64
    }
}

enum Reader {
    Plain(Arc<dyn ReadFile>),
    Decoded(Decoder),
}

/// The text of one file, for one request.
pub struct Source {
    pub encoding: Encoding,
    /// The length of the text, if it is known.
    pub length: Option<u64>,
    file: FileStatus,
    reader: Reader,
}

impl Source {
    /// A source that can read from `offset` on.
    pub fn open(console: &Console, system: &dyn FileSystem, file: FileStatus, offset: u64) -> Result<Self> {
        let Decoders { idle, lengths } = &console.decoders;
        let length = lengths.lock().iter().find(|(known, _)| is_same(known, &file)).map(|&(_, length)| length);
        let mut idle = idle.lock();
        let usable = (0..idle.len()).filter(|&n| is_same(&idle[n].0, &file) && idle[n].2.start <= offset);
        if let Some(nearest) = usable.max_by_key(|&n| idle[n].2.end()) {
            let (_, encoding, decoder) = idle.remove(nearest);
            return Ok(Self { encoding, length, file, reader: Reader::Decoded(decoder) });
        }
        drop(idle);

        let raw = system.open(&file.path)?;
        let mut text = (console.host.decode)(&console.access.files, &file, raw.clone().stream(0..u64::MAX))?;
        let mut mark = Vec::new();
        text.stream.by_ref().take(2).read_to_end(&mut mark).context(|| &file.path)?;
        let encoding = Encoding::of(&mark);
        Ok(if text.is_decoded {
            Self { encoding, length, file, reader: Reader::Decoded(Decoder { text, start: 0, kept: mark }) }
        } else {
            Self { encoding, length: Some(raw.len()), file, reader: Reader::Plain(raw) }
        })
    }

    /// Whether the text is the file's own bytes.
    pub fn is_seekable(&self) -> bool {
        matches!(self.reader, Reader::Plain(_))
    }

    /// The bytes of a range of up to a page or two, as far as the text goes.
    pub fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        if let Reader::Decoded(decoder) = &self.reader
            && range.start.min(self.length.unwrap_or(u64::MAX)).saturating_sub(decoder.end()) > LONGEST_JUMP
        {
            let error = Error::usage(format!("one request may go at most {LONGEST_JUMP} bytes into a compressed file"));
            return Err(error.with_hint("get there in steps with files/seek"));
        }
        self.advance(range.end, None)?;
        let mut bytes = Vec::new();
        match &self.reader {
            Reader::Plain(raw) => {
                let inside = range.start.min(raw.len())..range.end;
                raw.clone().stream(inside).read_to_end(&mut bytes).context(|| &self.file.path)?;
            }
            Reader::Decoded(decoder) => {
                let index = |offset: u64| (offset.clamp(decoder.start, decoder.end()) - decoder.start) as usize;
                bytes.extend_from_slice(&decoder.kept[index(range.start)..index(range.end)]);
            }
        }
        Ok(bytes)
    }

    /// Decodes up to `offset` or the end of the text. If the deadline comes first, it returns how much of the way is
    /// done, from 0 to 1.
    pub fn advance(&mut self, offset: u64, deadline: Option<Instant>) -> Result<Option<f64>> {
        let Reader::Decoded(decoder) = &mut self.reader else { return Ok(None) };
        while decoder.end() < offset.min(self.length.unwrap_or(u64::MAX)) {
            if decoder.kept.len() > 2 * TEXT_KEPT {
                decoder.start += decoder.kept.drain(..decoder.kept.len() - TEXT_KEPT).len() as u64;
            }
            let wanted = CHUNK.min(offset - decoder.end());
            let count = decoder.text.stream.by_ref().take(wanted).read_to_end(&mut decoder.kept);
            if (count.context(|| &self.file.path)? as u64) < wanted {
                self.length = Some(decoder.end());
            } else if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                let of_text = decoder.end() as f64 / offset.min(self.length.unwrap_or(u64::MAX)) as f64;
                let of_file = decoder.text.bytes_read.load(Relaxed) as f64 / self.file.len as f64;
                return Ok(Some(of_text.max(of_file).min(1.0)));
            }
        }
        Ok(None)
    }

    /// Leaves the decoder, and what it has learnt, to a later request.
    pub fn keep(self, decoders: &Decoders) {
        let Reader::Decoded(decoder) = self.reader else { return };
        if let Some(length) = self.length {
            let mut lengths = decoders.lengths.lock();
            lengths.retain(|(known, _)| known.path != self.file.path);
            lengths.push_front((self.file.clone(), length));
            lengths.truncate(LENGTHS_KEPT);
        }
        let mut idle = decoders.idle.lock();
        idle.insert(0, (self.file, self.encoding, decoder));
        idle.truncate(DECODERS_KEPT);
    }
}

fn is_same(a: &FileStatus, b: &FileStatus) -> bool {
    (&a.path, a.len, a.modified, &a.version) == (&b.path, b.len, b.modified, &b.version)
}
