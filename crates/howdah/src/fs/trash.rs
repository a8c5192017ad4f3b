//! Hadoop's trash: `.Trash/Current` in the home directory, and its dated checkpoints.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime, civil};

use super::{FileSystem, Path};
use crate::conf::Configuration;
use crate::{Error, ErrorKind, Result, os};

const LOGGER: &str = "fs.TrashPolicyDefault";
const CHECKPOINT_NAME: &str = "%y%m%d%H%M%S";

/// The user's trash on one file system.
pub struct Trash<'a> {
    fs: &'a dyn FileSystem,
    root: Path,
    minutes: f64,
}

impl<'a> Trash<'a> {
    /// The server's `fs.trash.interval` wins over the client's, unless it is 0.
    pub fn new(fs: &'a dyn FileSystem, conf: &Configuration) -> Result<Self> {
        let minutes = match fs.trash_interval()? {
            0 => conf.get_parsed("fs.trash.interval")?.unwrap_or(0.0),
            minutes => minutes as f64,
        };
        Ok(Self { fs, root: fs.home().join(".Trash"), minutes })
    }

    /// Moves `path` into the trash. Returns false, having done nothing, if the trash is off or holds `path` already.
    pub fn keep(&self, path: &Path) -> Result<bool> {
        if self.minutes <= 0.0 || path.starts_with(&self.root) {
            return Ok(false);
        }
        if self.root.starts_with(path) {
            return Err(Error::msg(format!("Cannot move \"{path}\" to the trash, as it contains the trash")));
        }
        let mut place = self.root.join("Current");
        let mut names = path.as_std().iter().skip(1).peekable();
        while let Some(name) = names.next() {
            place = place.join(name);
            // Something deleted earlier may have this name, or be a file where a directory is needed now.
            while self.fs.status(&place)?.is_some_and(|taken| !taken.is_dir || names.peek().is_none()) {
                let mut numbered = place.as_std().as_os_str().to_owned();
                numbered.push(os::now_millis().to_string());
                place = place.with_path(numbered);
            }
        }
        self.fs.mkdirs(&place.join(".."), Some(0o700))?;
        self.fs.rename(path, &place)?;
        log::info!(target: LOGGER, "Moved: '{path}' to trash at: {place}");
        Ok(true)
    }

    /// Makes a checkpoint of what was deleted lately, after deleting the expired ones. With `everything`, none stays.
    pub fn expunge(&self, everything: bool) -> Result {
        if self.fs.status(&self.root)?.is_none() {
            return Ok(());
        }
        for entry in self.fs.list(&self.root)? {
            let made = civil::DateTime::strptime(CHECKPOINT_NAME, entry.path.name().as_encoded_bytes())
                .and_then(|time| time.to_zoned_datetime(TimeZone::system()));
            let age = made.map(|made| (Timestamp::now().as_second() - made.timestamp().as_second()) as f64 / 60.0);
            if age.is_ok_and(|age| everything || age > self.minutes) || everything && entry.path.name() == "Current" {
                self.fs.delete(&entry.path, true)?;
                log::info!(target: LOGGER, "Deleted trash checkpoint: {}", entry.path);
            }
        }
        let checkpoint = self.root.join(ZonedDateTime::now().strftime(CHECKPOINT_NAME).to_string());
        match self.fs.rename(&self.root.join("Current"), &checkpoint) {
            Ok(()) => log::info!(target: LOGGER, "Created trash checkpoint: {checkpoint}"),
            // Nothing was deleted lately, or a checkpoint was made this very second.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
