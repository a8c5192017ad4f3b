//! Letting one job at a time change an output, on a store that has directories but no locks.
//!
//! Whoever wants the lock makes an entry of its own in a directory beside the output, and then lists that. It has the
//! lock if its entry is alone. If not, it takes the entry away again, and tries later. An entry's name says which
//! process has made it, and its time shows that the process lives.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use howdah_core::os::{self, Process};
use howdah_core::{Context, Error, ErrorKind, Result};

use super::{LOGGER, beside};
use crate::{FileStatus, FileSystem, Path};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(10);

/// A holder on another machine counts as dead once it has been silent for this long, by the store's clock.
const STALE_MILLIS: i64 = 180_000;

/// A holder stops once it has failed to renew for this long, well before others take it for dead.
const LAPSE_MILLIS: u64 = 120_000;

/// The pause between tries is random, so that rivals fall out of step. Its limit doubles up to this.
const MAX_PAUSE_MILLIS: u64 = 512;

/// How a try can fail because of a rival, and how many such failures are put down to that.
const RACES: [ErrorKind; 3] = [ErrorKind::NotFound, ErrorKind::AlreadyExists, ErrorKind::PermissionDenied];
const MAX_FAILURES: u32 = 12;

/// The right to change an output. Dropping it gives that up.
pub(super) struct Lock<'a> {
    fs: &'a dyn FileSystem,
    /// This holder's entry, as the store described it at first.
    entry: FileStatus,
    /// When the entry was made and when it was last renewed, by this machine's clock.
    taken: u64,
    renewed: AtomicU64,
}

/// Does `work` with the lock on `output`. It waits for a holder that lives.
pub(super) fn while_locked<T>(fs: &dyn FileSystem, output: &Path, work: impl FnOnce(&Lock) -> Result<T>) -> Result<T> {
    let lock = Lock::take(fs, output).context(|| format!("cannot lock {output}"))?;
    os::with_ticker(RENEWAL_INTERVAL, |_| lock.renew(), || work(&lock))
}

impl<'a> Lock<'a> {
    fn take(fs: &'a dyn FileSystem, output: &Path) -> Result<Self> {
        let dir = beside(output, "lock");
        let process = Process::current().map(|process| process.to_name()).unwrap_or_default();
        let mut pause_limit = 2;
        let mut failures = 0;
        loop {
            let random = getrandom::u64().map_err(Error::msg)?;
            let own = dir.join(format!("{random:016x}@{process}"));
            match Self::try_to_take(fs, &dir, &own) {
                Ok(Some(lock)) => return Ok(lock),
                Ok(None) => {}
                // The last holder may have removed the directory just as the entry was being made, or be another user.
                Err(error) if RACES.contains(&error.kind()) && failures < MAX_FAILURES => failures += 1,
                Err(error) => return Err(error),
            }
            std::thread::sleep(Duration::from_millis(random % pause_limit));
            if pause_limit * 2 == MAX_PAUSE_MILLIS {
                log::info!(target: LOGGER, "Waiting for another job to finish replacing {output}");
            }
            pause_limit = MAX_PAUSE_MILLIS.min(pause_limit * 2);
        }
    }

    fn try_to_take(fs: &'a dyn FileSystem, dir: &Path, own: &Path) -> Result<Option<Self>> {
        let taken = os::now_millis();
        if let Err(error) = fs.mkdirs(own, None) {
            // On a full disk there may have been room for the directory alone.
            let _ = fs.delete(dir, false);
            return Err(error);
        }
        let lock = Self { fs, entry: fs.existing(own)?, taken, renewed: AtomicU64::new(taken) };
        for other in fs.list(dir)? {
            if other.path == *own {
                continue;
            }
            if !lock.has_outlived(&other) {
                return Ok(None);
            }
            if let Err(error) = fs.delete(&other.path, true)
                && error.kind() != ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(Some(lock))
    }

    fn has_outlived(&self, other: &FileStatus) -> bool {
        let name = other.path.name().to_string_lossy();
        let process = name.split_once('@').and_then(|(_, process)| Process::from_name(process));
        process.is_some_and(|process| process.has_ended()) || self.entry.modified - other.modified > STALE_MILLIS
    }

    fn renew(&self) {
        let now = os::now_millis();
        let by_stores_clock = self.entry.modified + now.saturating_sub(self.taken) as i64;
        if self.check().is_ok() && self.fs.set_times(&self.entry.path, Some(by_stores_clock), None).is_ok() {
            self.renewed.store(now, Relaxed);
        }
    }

    /// Fails if others may have taken this process for dead. Call it before each change.
    pub fn check(&self) -> Result {
        // Unlike an `Instant`, the time of day also counts while the machine is suspended.
        if os::now_millis().saturating_sub(self.renewed.load(Relaxed)) > LAPSE_MILLIS {
            return Err(Error::msg(format!("this job could not renew its lock {} for minutes", self.entry.path)));
        }
        Ok(())
    }

    /// The user as whom the store knows this process.
    pub fn user(&self) -> &str {
        &self.entry.owner
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // An entry that stays is taken for a dead one in time. The directory goes only if nobody else is in it.
        let _ = self.fs.delete(&self.entry.path, true);
        let _ = self.fs.delete(&self.entry.path.join(".."), false);
    }
}
