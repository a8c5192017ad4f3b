//! Copies the bytes of one file, and checks the copy.

use std::io::{self, Read, Write};
use std::thread;
use std::time::{Duration, Instant};

use howdah_core::{Error, Result};

use super::{CopyOptions, Failure, FileCopy, has_checksums, is_unchanged, same_content};
use crate::new_file::COPY_BUFFER;
use crate::{Content, Item, NewFile, Node, WholeFile};

/// How often a file that keeps changing is copied before it counts as failed. Hadoop's DistCp tries as often.
const ATTEMPTS: u32 = 3;

/// What one thread copies with.
pub(super) struct Copier<'a> {
    options: &'a CopyOptions,
    on_progress: &'a dyn Fn(u64) -> Result,
    buffer: Vec<u8>,
    /// When the bytes so far will have been paid for, at the allowed bandwidth.
    paid_until: Instant,
}

impl<'a> Copier<'a> {
    pub fn new(options: &'a CopyOptions, on_progress: &'a dyn Fn(u64) -> Result) -> Self {
        Self { options, on_progress, buffer: vec![0; COPY_BUFFER], paid_until: Instant::now() }
    }

    /// Copies a file, and leaves the copy hidden. It is `None` if the copy is an object that has its name already.
    ///
    /// If the source has to be steady and has changed, `copy` gets its new status, and it is copied again.
    pub fn copy(&mut self, copy: &mut FileCopy) -> Result<Option<WholeFile>, Failure> {
        if !self.options.needs_steady_source {
            return self.copy_once(copy);
        }
        for _ in 0..ATTEMPTS {
            let outcome = self.copy_once(copy);
            // An object is read only in the version that was listed.
            let is_object = copy.source.status.as_ref().is_some_and(|status| status.version.is_some());
            if is_object && outcome.is_ok() {
                return outcome;
            }
            if has_changed(&mut copy.source)? {
                continue;
            }
            match outcome? {
                // An upload is dated when it ends. A change before that would later pass for older than the copy.
                Some(upload) if copy.target.fs.creates_atomically() => upload.commit().map_err(Failure::Target)?,
                file => return Ok(file),
            }
            if !has_changed(&mut copy.source)? {
                return Ok(None);
            }
        }
        Err(Failure::Source(copy.source.error("Keeps changing while it is copied")))
    }

    fn copy_once(&mut self, FileCopy { source, target }: &FileCopy) -> Result<Option<WholeFile>, Failure> {
        let status = source.status().map_err(Failure::Source)?;
        // A pipe is read if it was named, but one that lies in a tree could block for ever.
        if source.is_found && status.node == Node::Special {
            return Err(Failure::Source(source.error("Is not a regular file")));
        }
        if target.fs.copy_on_server(status, &target.path, self.options.overwrite).map_err(Failure::Target)? {
            // The copy is there, so it counts even if the run has been stopped meanwhile.
            let _ = (self.on_progress)(status.len);
            return Ok(None);
        }
        let content = source.open(self.options.verify).map_err(Failure::Source)?;
        let mut file = self.options.create(target, Some(status)).map_err(Failure::Target)?;
        match content {
            Content::File(from) if file.is_filled_by_kernel(&*from) && self.options.bandwidth.is_none() => {
                file.copy_by_kernel(&*from, self.on_progress).map_err(Failure::Target)?;
            }
            Content::File(from) => {
                file.expect_len(from.len());
                self.pour(&mut from.stream(0..u64::MAX), &mut file)?;
            }
            Content::Stream(mut from) => self.pour(&mut from, &mut file)?,
        }
        let draft = file.draft().cloned();
        let whole = file.close().map_err(Failure::Target)?;
        if let Some(path) = draft
            && self.options.compares_checksums
            && has_checksums(source)
            && has_checksums(target)
        {
            check(source, &Item { path, ..target.clone() }, self.on_progress).map_err(Failure::Target)?;
        }
        Ok(Some(whole))
    }

    fn pour(&mut self, from: &mut dyn Read, to: &mut NewFile) -> Result<(), Failure> {
        loop {
            let count = match from.read(&mut self.buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(Failure::Source(error.into())),
            };
            self.keep_to_bandwidth(count);
            to.write_all(&self.buffer[..count]).map_err(|error| Failure::Target(error.into()))?;
            (self.on_progress)(count as u64).map_err(Failure::Target)?;
        }
    }

    fn keep_to_bandwidth(&mut self, bytes: usize) {
        /// Time that was spent on other things is made up for, but only so much of it.
        const CREDIT: Duration = Duration::from_millis(100);

        let Some(per_second) = self.options.bandwidth else { return };
        let now = Instant::now();
        let start = self.paid_until.max(now.checked_sub(CREDIT).unwrap_or(now));
        self.paid_until = start + Duration::from_secs_f64(bytes as f64 / per_second as f64);
        thread::sleep(self.paid_until.saturating_duration_since(now));
    }
}

/// Whether `source` has changed since its status was taken. It gets the new one.
fn has_changed(source: &mut Item) -> Result<bool, Failure> {
    let now = source.fs.existing(&source.path).map_err(Failure::Source)?;
    let is_same = is_unchanged(source.status().map_err(Failure::Source)?, &now);
    if !is_same {
        source.status = Some(now);
    }
    Ok(!is_same)
}

/// Compares a copy with its source. Their checksums can agree only if their blocks have one size. Otherwise it is
/// enough that each packet was checked on its way in and on its way out.
fn check(source: &Item, copy: &Item, on_progress: &dyn Fn(u64) -> Result) -> Result {
    let copy = copy.refreshed()?;
    if source.status()?.block_size != copy.status()?.block_size || same_content(source, &copy, &|_| on_progress(0))? {
        return Ok(());
    }
    Err(Error::msg(format!("Checksum mismatch between {} and its copy {copy}", source.path)))
}
