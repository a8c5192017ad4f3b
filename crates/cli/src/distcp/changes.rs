//! The rule by which `-update` tells whether a file has changed. `docs/distcp.md` gives it as a table.

use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering};

use howdah_core::Result;
use howdah_store::copy::{FileCopy, has_checksums, same_content};
use howdah_store::{FileStatus, Item};
use md5::{Digest, Md5};

use super::options::FileOptions;

/// Times may be cut to whole seconds, and a server tells its clock no better. In milliseconds.
const ROUNDING: i64 = 2_000;
/// How far the clock of a store that does not tell it, such as HDFS, may be from this machine's.
const UNKNOWN_CLOCK: i64 = 60_000;

/// What the listings say of a file and its copy.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Same,
    Changed,
    /// Their contents must be [compared](Changes::have_same_content).
    Unsure,
}

/// The rule, and what it has learnt of the stores.
pub struct Changes {
    options: FileOptions,
    /// Whether an entity tag that looks like an MD5 digest has turned out to be none, as under encryption by KMS.
    distrusts_tags: AtomicBool,
}

impl Changes {
    pub fn new(options: FileOptions) -> Self {
        Self { options, distrusts_tags: AtomicBool::new(false) }
    }

    /// Judges without a request. The source's directory was last changed at `dir_modified`.
    pub fn judge(&self, FileCopy { source, target }: &FileCopy, dir_modified: i64) -> Result<Verdict> {
        let (new, old) = (source.status()?, target.status()?);
        let keeps_blocks = self.options.copy.preserve.block_size && has_checksums(target);
        if new.len != old.len || (keeps_blocks && new.len > 0 && new.block_size != old.block_size) {
            return Ok(Verdict::Changed);
        }
        if new.len == 0 || (new.version.is_some() && new.version == old.version) {
            return Ok(Verdict::Same);
        }
        if !self.options.compares_contents {
            // An object's time cannot be set, so there equal times only mean that both were written in one second.
            let has_same_time = new.modified == old.modified && !target.fs.creates_atomically();
            let is_same = has_same_time || is_older_than_its_copy(source, target, i64::MIN)?;
            return Ok(if is_same { Verdict::Same } else { Verdict::Changed });
        }
        let has_digest = |file: &Item| file.path.is_local() || self.digest_in_tag(file).is_some();
        let is_cheap = (has_digest(source) && has_digest(target)) || (has_checksums(source) && has_checksums(target));
        if !is_cheap && (has_kept_its_time(source, target)? || is_older_than_its_copy(source, target, dir_modified)?) {
            return Ok(Verdict::Same);
        }
        Ok(Verdict::Unsure)
    }

    /// Compares contents, with no request if one file is local and the other's tag is its digest.
    pub fn have_same_content(
        &self,
        FileCopy { source, target }: &FileCopy,
        on_progress: &dyn Fn(u64) -> Result,
    ) -> Result<bool> {
        let tags = [source, target].map(|file| self.digest_in_tag(file));
        let digests_differ = match tags {
            [Some(tag), None] if target.path.is_local() => Some(digest(target)? != tag),
            [None, Some(tag)] if source.path.is_local() => Some(digest(source)? != tag),
            [Some(one), Some(other)] => Some(one != other),
            _ => None,
        };
        if digests_differ == Some(false) {
            return Ok(true);
        }
        let is_same = same_content(source, target, on_progress)?;
        if is_same && digests_differ.is_some() {
            self.distrusts_tags.store(true, Ordering::Relaxed);
        }
        Ok(is_same)
    }

    /// The tag of an object that was uploaded in one piece is usually its MD5 digest, in hexadecimal.
    fn digest_in_tag(&self, file: &Item) -> Option<u128> {
        let tag = file.status.as_ref()?.version.as_ref().filter(|tag| tag.len() == 32)?;
        u128::from_str_radix(tag, 16).ok().filter(|_| !self.distrusts_tags.load(Ordering::Relaxed))
    }
}

fn digest(file: &Item) -> Result<u128> {
    let mut content = file.open(true)?.into_read();
    let mut buffer = vec![0; file.status()?.len.clamp(1, 256 << 10) as usize];
    let mut digest = Md5::new();
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(u128::from_be_bytes(digest.finalize().into())),
            count => digest.update(&buffer[..count]),
        }
    }
}

/// Whether the source was last touched before the copy was written, whatever the rounding and the clocks.
fn is_older_than_its_copy(source: &Item, target: &Item, dir_modified: i64) -> Result<bool> {
    let mut touched = last_touched(source.status()?)?;
    // On HDFS, an old file that is put in the place of another shows only in the time of its directory.
    if has_checksums(source) {
        touched = touched.max(dir_modified);
    }
    let (source_clock, target_clock) = (Clock::of(source), Clock::of(target));
    Ok(source_clock.latest(touched) < target_clock.earliest(target.status()?.modified))
}

/// Whether the copy was given the source's time, as by `-pt`, and the source has not been touched since that time.
fn has_kept_its_time(source: &Item, target: &Item) -> Result<bool> {
    let (new, old) = (source.status()?, target.status()?);
    if new.modified != old.modified || target.fs.creates_atomically() {
        return Ok(false);
    }
    // An object that is written again within a second may get the same time, so the copy must be later than that.
    if new.version.is_some() && target.path.is_local() {
        return Ok(Clock::of(source).latest(new.modified) < last_touched(old)?);
    }
    Ok(last_touched(new)? <= new.modified + ROUNDING)
}

/// Anyone can set back the time of a local file, but not the time at which its inode changed.
fn last_touched(file: &FileStatus) -> Result<i64> {
    if !file.path.is_local() {
        return Ok(file.modified);
    }
    let metadata = file.path.as_std().metadata()?;
    Ok(file.modified.max(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000))
}

/// Turns the times of a store into those of this machine.
struct Clock {
    lead: i64,
    doubt: i64,
}

impl Clock {
    fn of(file: &Item) -> Self {
        match file.fs.clock_lead() {
            _ if file.path.is_local() => Self { lead: 0, doubt: 0 },
            Some(lead) => Self { lead, doubt: ROUNDING },
            None => Self { lead: 0, doubt: UNKNOWN_CLOCK },
        }
    }

    fn earliest(&self, time: i64) -> i64 {
        time.saturating_sub(self.lead + self.doubt)
    }

    fn latest(&self, time: i64) -> i64 {
        time.saturating_add(self.doubt - self.lead)
    }
}
