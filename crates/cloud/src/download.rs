//! Reading an object: a range is cut into chunks, several of which are fetched at once, ahead of the reader.
//!
//! Every request names the version that was opened, so no reader ever gets bytes of two versions.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use futures::StreamExt;
use howdah_core::{Error, Result};
use howdah_store::ReadFile;
use http::{Method, StatusCode};
use object_store::client::HttpResponse;
use tokio::sync::mpsc;

use crate::access::Purpose;
use crate::bucket::Bucket;
use crate::memory::{self, BLOCK, Block, Room, Use};
use crate::object::unquoted;
use crate::request::{Backoff, Failure, Request, header};
use crate::runtime::{self, Task};

/// Large enough that a request's own cost vanishes.
const LARGEST_CHUNK: usize = 8 << 20;

/// How many chunks of one range are under way at first, and at most. Each time that the reader has to wait for a
/// chunk, one more is allowed.
const FIRST_WINDOW: usize = 3;
const LARGEST_WINDOW: usize = 16;

/// One version of an object.
pub struct Object {
    pub bucket: Arc<Bucket>,
    pub key: String,
    pub len: u64,
    pub version: Option<String>,
}

impl ReadFile for Object {
    fn len(&self) -> u64 {
        self.len
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        Box::new(Download::new(self, range))
    }

    fn stream_early(self: Arc<Self>, range: Range<u64>) -> Option<Box<dyn Read + Send>> {
        let mut download = Download::new(self, range);
        if download.unasked.is_empty() || download.ask_if_room(Use::Early) {
            return Some(Box::new(download));
        }
        None
    }
}

struct Download {
    object: Arc<Object>,
    /// The part of the range that no chunk covers yet.
    unasked: Range<u64>,
    chunk_size: u64,
    chunks: VecDeque<Chunk>,
    window: usize,
    /// The block that is being read, and how much of it has been.
    block: Block,
    taken: usize,
    /// After an error, reading on would skip the rest of a chunk.
    failure: Option<Error>,
}

/// One request's share of a range.
struct Chunk {
    blocks: mpsc::Receiver<Block>,
    task: Task<()>,
}

impl Download {
    fn new(object: Arc<Object>, range: Range<u64>) -> Self {
        Self {
            unasked: range.start..range.end.min(object.len),
            object,
            chunk_size: (memory::limit() / 16).clamp(BLOCK, LARGEST_CHUNK) as u64,
            chunks: VecDeque::new(),
            window: FIRST_WINDOW,
            block: Block::default(),
            taken: 0,
            failure: None,
        }
    }

    fn next_chunk_len(&self) -> u64 {
        let rest = self.unasked.end - self.unasked.start;
        // A sliver is not worth a request of its own.
        if rest <= self.chunk_size + self.chunk_size / 8 { rest } else { self.chunk_size }
    }

    fn ask_if_room(&mut self, purpose: Use) -> bool {
        let len = self.next_chunk_len();
        let Some(room) = Room::take(purpose, len as usize) else { return false };
        self.ask(len, Some(room));
        true
    }

    /// Starts on the next `len` bytes. Without `room`, they come only as fast as they are read.
    fn ask(&mut self, len: u64, room: Option<Room>) {
        let range = self.unasked.start..self.unasked.start + len;
        self.unasked.start = range.end;
        let most_waiting = if room.is_some() { (len as usize).div_ceil(BLOCK) } else { 1 };
        let (sender, blocks) = mpsc::channel(most_waiting);
        let fetch = Fetch { object: self.object.clone(), range, room, sender };
        self.chunks.push_back(Chunk { blocks, task: Task::spawn(fetch.run()) });
    }

    fn ask_ahead(&mut self) {
        while !self.unasked.is_empty() && self.chunks.len() < self.window && self.ask_if_room(Use::Reading) {}
        if self.chunks.is_empty() && !self.unasked.is_empty() {
            let rest = self.unasked.end - self.unasked.start;
            self.ask(rest.min(LARGEST_CHUNK as u64), None);
        }
    }

    fn next_block(&mut self) -> Result<Option<Block>> {
        loop {
            self.ask_ahead();
            let Some(chunk) = self.chunks.front_mut() else { return Ok(None) };
            if let Some(block) = chunk.blocks.blocking_recv() {
                return Ok(Some(block));
            }
            // The chunk has ended, at its last byte or by an error.
            if let Some(ended) = self.chunks.pop_front() {
                runtime::block_on(ended.task.join())?;
            }
            if self.chunks.front().is_some_and(|next| !next.task.is_finished()) {
                self.window = (self.window + 1).min(LARGEST_WINDOW);
            }
        }
    }
}

impl Read for Download {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if let Some(error) = &self.failure {
            return Err(error.clone().into_io());
        }
        if self.taken == self.block.as_ref().len() && !out.is_empty() {
            (self.block, self.taken) = (Block::default(), 0);
            match self.next_block() {
                Ok(block) => self.block = block.unwrap_or_default(),
                Err(error) => return Err(self.failure.insert(error).clone().into_io()),
            }
        }
        let count = (&self.block.as_ref()[self.taken..]).read(out)?;
        self.taken += count;
        Ok(count)
    }
}

/// The work of fetching one chunk.
struct Fetch {
    object: Arc<Object>,
    /// What has yet to come.
    range: Range<u64>,
    room: Option<Room>,
    sender: mpsc::Sender<Block>,
}

impl Fetch {
    /// Goes on from where a connection was cut, as often as that brings progress.
    async fn run(mut self) -> Result {
        let bucket = self.object.bucket.clone();
        let mut backoff = Backoff::new(&bucket);
        let mut block = None;
        loop {
            let start = self.range.start;
            let Err(failure) = self.receive(&bucket, &mut block).await else { return Ok(()) };
            if self.range.start > start {
                backoff = Backoff::new(&bucket);
            }
            backoff.wait_after(failure).await?;
        }
    }

    /// Makes one request. `block` holds the bytes that have come and do not fill a block yet.
    async fn receive(&mut self, bucket: &Bucket, block: &mut Option<Block>) -> Result<(), Failure> {
        let mut request = Request::new(Method::GET, &self.object.key)
            .header("range", format!("bytes={}-{}", self.range.start, self.range.end - 1))
            .encrypted(Purpose::Access);
        if let Some(version) = &self.object.version {
            request = request.header("if-match", format!("\"{version}\""));
        }
        let response = bucket.send_once(&request).await?;
        if !response.status().is_success() {
            return Err(self.refused(&request, response).await);
        }
        self.check_headers(&response).map_err(Failure::Lasting)?;

        let mut body = response.into_body().bytes_stream();
        while let Some(frame) = body.next().await {
            let frame = match frame {
                Ok(frame) => frame,
                Err(_) if self.range.is_empty() => break,
                Err(error) => return Err(bucket.transport_failure(&request, &error)),
            };
            let mut rest = &frame[..];
            while !rest.is_empty() && !self.range.is_empty() {
                let mut filling = block.take().unwrap_or_else(|| self.new_block());
                let count = filling.fill(rest);
                rest = &rest[count..];
                self.range.start += count as u64;
                if !filling.is_full() {
                    *block = Some(filling);
                } else if self.sender.send(filling).await.is_err() {
                    // The reader has gone.
                    return Ok(());
                }
            }
        }
        if !self.range.is_empty() {
            return Err(Failure::Passing(self.error("the server's answer ended early")));
        }
        Ok(())
    }

    fn new_block(&mut self) -> Block {
        let size = (self.range.end - self.range.start).min(BLOCK as u64) as usize;
        Block::new(size, self.room.as_mut().map(|room| room.split_off(size)))
    }

    async fn refused(&self, request: &Request, response: HttpResponse) -> Failure {
        let answer = match self.object.bucket.read_answer(request, response).await {
            Ok(answer) => answer,
            Err(failure) => return failure,
        };
        match answer.status {
            StatusCode::PRECONDITION_FAILED | StatusCode::RANGE_NOT_SATISFIABLE => Failure::Lasting(self.changed()),
            _ => answer.into_failure(),
        }
    }

    /// Not every server heeds `If-Match` and `Range`.
    fn check_headers(&self, response: &HttpResponse) -> Result {
        let version = header(response.headers(), "etag").map(unquoted);
        if version.is_some() && self.object.version.is_some() && version != self.object.version {
            return Err(self.changed());
        }
        let Range { start, end } = self.range;
        let is_as_asked = match header(response.headers(), "content-range") {
            Some(sent) => sent == format!("bytes {start}-{}/{}", end - 1, self.object.len),
            None => start == 0 && header(response.headers(), "content-length") == Some(&end.to_string()),
        };
        if !is_as_asked {
            return Err(self.error(&format!("the server did not send the bytes from {start} to {end}, as was asked")));
        }
        Ok(())
    }

    fn changed(&self) -> Error {
        self.error("the object changed while it was being read")
            .with_hint("run the command again when the object is complete, or on a copy of it")
    }

    fn error(&self, cause: &str) -> Error {
        Error::msg(cause).context(self.object.bucket.path(&self.object.key))
    }
}
