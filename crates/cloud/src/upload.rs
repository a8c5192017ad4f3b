//! Writing an object: its bytes gather in a part, and full parts are sent while the writer goes on.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use howdah_core::{Context, Error, Result};
use howdah_store::WriteFile;
use object_store::PutPayload;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::bucket::Bucket;
use crate::memory::{self, BLOCK, Block, Room, Sending};
use crate::multipart::{Unfinished, UploadId};
use crate::object::{Condition, fresh_mark};
use crate::runtime::{self, Task};

/// An upload has at most 10,000 parts, so their size doubles after this many. Ten doublings of 8 MiB hold 7 TiB.
const PARTS_OF_ONE_SIZE: usize = 1000;

/// Azure takes no larger block.
const LARGEST_PART: u64 = 4000 << 20;

/// A part that has waited on the disk is read back whole to be sent, so only one is at a time.
static SENDING_FROM_DISK: Semaphore = Semaphore::const_new(1);

/// The size of the part at `index`, counted from 0.
fn part_size(first: u64, index: usize) -> u64 {
    first.saturating_mul(1 << (index / PARTS_OF_ONE_SIZE).min(16)).min(LARGEST_PART)
}

/// The bytes of one part. They are in memory, or on the disk if so many files are open that the memory is used up.
#[derive(Default)]
struct Part {
    len: u64,
    blocks: Vec<Block>,
    spilled: Option<File>,
}

impl Part {
    /// Adds some of `bytes`, and returns how many.
    fn add(&mut self, bytes: &[u8]) -> Result<usize> {
        if self.spilled.is_none() && self.blocks.last().is_none_or(Block::is_full) {
            match Room::wait_for_block() {
                Some(room) => self.blocks.push(Block::new(BLOCK, Some(room))),
                None => self.spill()?,
            }
        }
        let mut count = 0;
        if let Some(file) = &mut self.spilled {
            count = file.write(bytes).context(|| memory::spill_dir().display().to_string())?;
        } else if let Some(block) = self.blocks.last_mut() {
            count = block.fill(bytes);
        }
        self.len += count as u64;
        Ok(count)
    }

    fn spill(&mut self) -> Result {
        let dir = memory::spill_dir();
        let mut file = tempfile::tempfile_in(&dir).context(|| dir.display())?;
        for block in &self.blocks {
            file.write_all(block.as_ref()).context(|| dir.display())?;
        }
        self.blocks.clear();
        self.spilled = Some(file);
        Ok(())
    }

    /// The part as the body of a request. The permit is to be held until that has been sent.
    async fn into_payload(self) -> Result<(PutPayload, Option<SemaphorePermit<'static>>)> {
        let Some(file) = self.spilled else {
            return Ok((self.blocks.into_iter().map(Bytes::from_owner).collect(), None));
        };
        let turn = SENDING_FROM_DISK.acquire().await?;
        let read = move || {
            let mut bytes = vec![0; self.len as usize];
            file.read_exact_at(&mut bytes, 0).map(|()| bytes)
        };
        Ok((tokio::task::spawn_blocking(read).await??.into(), Some(turn)))
    }
}

/// A file on its way to the server. Dropping it aborts the upload, unless it has been [kept](Self::keep).
pub struct Upload {
    bucket: Arc<Bucket>,
    key: String,
    mark: String,
    len: u64,
    first_part_size: u64,
    filling: Part,
    started: Option<Shared<BoxFuture<'static, Result<UploadId>>>>,
    /// What names the parts that have arrived. Those in `sending` follow them.
    arrived: Vec<String>,
    sending: VecDeque<Task<String>>,
    /// Why a part is missing, so that the upload must never be completed.
    failure: Option<Error>,
}

impl Upload {
    pub fn new(bucket: Arc<Bucket>, key: String, mark: String) -> Self {
        Self {
            first_part_size: bucket.part_size,
            bucket,
            key,
            mark,
            len: 0,
            filling: Part::default(),
            started: None,
            arrived: Vec::new(),
            sending: VecDeque::new(),
            failure: None,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Asks the server for an upload, unless that has been done. It does not wait for the answer.
    pub fn start(&mut self) -> Shared<BoxFuture<'static, Result<UploadId>>> {
        let started = self.started.get_or_insert_with(|| {
            let (bucket, key, mark) = (self.bucket.clone(), self.key.clone(), self.mark.clone());
            // The request is never cancelled, because only its answer tells what to abort.
            let request = runtime::detach(async move { bucket.start_upload(&key, &mark).await });
            async { request.await? }.boxed().shared()
        });
        started.clone()
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        // A full part waits for the next byte, since a file of one part needs only one request.
        if self.room_in_part() == 0 {
            self.send_part();
            runtime::block_on(self.collect(Task::is_finished))?;
        }
        let fitting = self.room_in_part().min(bytes.len() as u64) as usize;
        let count = self.filling.add(&bytes[..fitting])?;
        self.len += count as u64;
        Ok(count)
    }

    fn next_index(&self) -> usize {
        self.arrived.len() + self.sending.len()
    }

    fn room_in_part(&self) -> u64 {
        part_size(self.first_part_size, self.next_index()).saturating_sub(self.filling.len)
    }

    /// Starts to send what has gathered, if anything has. Only the last part may be sent before it is full.
    pub fn send_part(&mut self) {
        if self.filling.len == 0 {
            return;
        }
        let (bucket, upload, number) = (self.bucket.clone(), self.start(), self.next_index() + 1);
        let (part, sending) = (std::mem::take(&mut self.filling), Sending::start());
        self.sending.push_back(Task::spawn(async move {
            let _sending = sending;
            let upload = upload.await?;
            let (body, _turn) = part.into_payload().await?;
            bucket.put_part(&upload, number, body).await
        }));
    }

    /// Waits for the parts in order, as long as the next is `wanted`.
    async fn collect(&mut self, wanted: impl Fn(&Task<String>) -> bool) -> Result {
        while self.failure.is_none()
            && let Some(part) = self.sending.pop_front_if(|part| wanted(part))
        {
            match part.join().await {
                Ok(name) => self.arrived.push(name),
                Err(error) => self.failure = Some(error),
            }
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Sends the rest, and waits until all has arrived.
    pub async fn finish(&mut self) -> Result<Unfinished> {
        self.send_part();
        self.collect(|_| true).await?;
        let upload = match self.started.clone() {
            Some(started) => started.await?,
            None => UploadId { key: self.key.clone(), id: String::new() },
        };
        Ok(Unfinished { upload, parts: self.arrived.clone() })
    }

    /// Notes that the upload has been completed, or that someone else will see to it.
    pub fn keep(&mut self) {
        self.started = None;
    }

    /// Starts to discard what has been sent.
    fn abort(&mut self) {
        self.sending.clear();
        let Some(started) = self.started.take() else { return };
        let bucket = self.bucket.clone();
        self.bucket.start_abort(async move {
            match started.await {
                Ok(upload) => bucket.abort(&upload).await,
                Err(_) => Ok(()),
            }
        });
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.abort();
    }
}

/// A file that shows as soon as it is closed.
pub struct NewObject {
    upload: Upload,
    condition: Condition<'static>,
}

impl NewObject {
    pub fn new(bucket: Arc<Bucket>, key: String, overwrite: bool) -> Self {
        Self { upload: Upload::new(bucket, key, fresh_mark()), condition: Condition::allowing_overwrite(overwrite) }
    }

    async fn publish(&mut self) -> Result {
        let upload = &mut self.upload;
        if upload.started.is_none() {
            let _sending = Sending::start();
            let (body, _turn) = std::mem::take(&mut upload.filling).into_payload().await?;
            return upload.bucket.put(&upload.key, body, self.condition, &upload.mark).await;
        }
        let unfinished = upload.finish().await?;
        upload.bucket.complete(&unfinished, self.condition, &upload.mark).await?;
        upload.keep();
        Ok(())
    }
}

impl Write for NewObject {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.write(bytes).map_err(Error::into_io)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for NewObject {
    fn close(mut self: Box<Self>) -> Result {
        runtime::block_on(self.publish())
    }

    fn expect_len(&mut self, len: u64) {
        if len > self.upload.first_part_size {
            drop(self.upload.start());
        }
    }
}

impl Drop for NewObject {
    fn drop(&mut self) {
        if self.upload.started.is_some() {
            self.upload.abort();
            runtime::block_on(self.upload.bucket.wait_for_aborts());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_thousand_parts_hold_five_terabytes() {
        let total: u64 = (0..10_000).map(|index| part_size(8 << 20, index)).sum();
        assert!(total > 5 << 40);
        assert_eq!(part_size(8 << 20, 999), 8 << 20);
        assert_eq!(part_size(1 << 30, 9_999), LARGEST_PART);
    }
}
