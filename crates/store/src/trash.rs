//! Hadoop's trash: `.Trash/Current` in the home directory or an encryption zone, and its dated checkpoints.

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result, os};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime, civil};

use super::{FileStatus, FileSystem, Node, Path};

const LOGGER: &str = "fs.TrashPolicyDefault";
const POLICY: &str = "fs.trash.classname";
const DEFAULT_POLICY: &str = "org.apache.hadoop.fs.TrashPolicyDefault";
const CHECKPOINT_NAME: &str = "%y%m%d%H%M%S";

/// The user's trash on one file system.
pub struct Trash<'a> {
    fs: &'a dyn FileSystem,
    root: Path,
    /// The trash is on if this is above 0.
    minutes: f64,
    /// The age in minutes from which a checkpoint is expunged.
    expiry: f64,
}

impl<'a> Trash<'a> {
    /// The server's `fs.trash.interval` wins over the client's, unless it is 0.
    pub fn new(fs: &'a dyn FileSystem, conf: &Configuration) -> Result<Self> {
        if let Some(policy) = conf.get(POLICY)?.filter(|class| class.trim() != DEFAULT_POLICY) {
            return Err(Error::msg(format!(
                "{POLICY} is {policy}, and howdah cannot know what that policy would keep"
            ))
            .with_hint(format!("use Hadoop's own client, or the usual trash with -D {POLICY}={DEFAULT_POLICY}")));
        }
        let clients = conf.get_parsed("fs.trash.interval")?.unwrap_or(0.0);
        let minutes = match fs.trash_interval()? {
            0 => clients,
            servers => servers as f64,
        };
        // Hadoop's `-expunge` goes by the client's interval alone, so nothing younger than that may go.
        Ok(Self { fs, root: fs.home().join(".Trash"), minutes, expiry: minutes.max(clients) })
    }

    /// The trash that would take `path`. There is none if the trash is off or holds `path` already.
    pub fn root_for(&self, path: &Path) -> Result<Option<Path>> {
        if self.minutes <= 0.0 {
            return Ok(None);
        }
        let root = self.fs.own_trash(path)?.unwrap_or_else(|| path.with_path(self.root.as_std()));
        Ok(Some(root).filter(|root| !path.starts_with(root)))
    }

    /// Moves `path` into the trash. Returns false, having done nothing, if [none would take it](Self::root_for).
    pub fn keep(&self, path: &Path) -> Result<bool> {
        let Some(root) = self.root_for(path)? else { return Ok(false) };
        if root.starts_with(path) {
            return Err(Error::msg(format!("Cannot move \"{path}\" to the trash, as it contains the trash")));
        }
        let mut place = root.join("Current");
        let mut names = path.as_std().iter().skip(1).peekable();
        while let Some(name) = names.next() {
            place = place.join(name);
            // Something deleted earlier may have this name, or be a file where a directory is needed now. A link would
            // lead out of the trash.
            let is_last = names.peek().is_none();
            let is_in_the_way = |taken: FileStatus| is_last || !taken.is_dir || taken.node != Node::Plain;
            while self.fs.status(&place)?.is_some_and(is_in_the_way) {
                let mut numbered = place.as_std().as_os_str().to_owned();
                numbered.push(os::now_millis().to_string());
                place = place.with_path(numbered);
            }
        }
        self.fs.mkdirs(&place.join(".."), Some(0o700))?;
        self.fs.move_to_trash(path, &place).context(|| format!("Failed to move {path} to trash {place}"))?;
        log::info!(target: LOGGER, "Moved: '{path}' to trash at: {place}");
        Ok(true)
    }

    /// Makes a checkpoint of what was deleted lately, after deleting the expired ones. With `everything`, none stays.
    pub fn expunge(&self, everything: bool) -> Result {
        self.expunge_in(&self.root, everything)?;
        for root in self.fs.other_trashes()? {
            self.expunge_in(&root, everything)?;
        }
        Ok(())
    }

    fn expunge_in(&self, root: &Path, everything: bool) -> Result {
        if self.fs.status(root)?.is_none() {
            return Ok(());
        }
        for entry in self.fs.list(root)? {
            let is_expired = match checkpoint_age(&entry.path) {
                Some(minutes) => everything || minutes > self.expiry,
                None => everything && entry.path.name() == "Current",
            };
            if is_expired {
                self.fs.delete(&entry.path, true)?;
                log::info!(target: LOGGER, "Deleted trash checkpoint: {}", entry.path);
            }
        }
        let checkpoint = root.join(ZonedDateTime::now().strftime(CHECKPOINT_NAME).to_string());
        match self.fs.rename(&root.join("Current"), &checkpoint) {
            Ok(()) => log::info!(target: LOGGER, "Created trash checkpoint: {checkpoint}"),
            // Nothing was deleted lately, or a checkpoint was made this very second.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// The age in minutes of a checkpoint, going by its name. `None` if the name is not that of a checkpoint.
fn checkpoint_age(path: &Path) -> Option<f64> {
    let time = civil::DateTime::strptime(CHECKPOINT_NAME, path.name().as_encoded_bytes()).ok()?;
    let made = time.to_zoned_datetime(TimeZone::system()).ok()?;
    Some((Timestamp::now().as_second() - made.timestamp().as_second()) as f64 / 60.0)
}
