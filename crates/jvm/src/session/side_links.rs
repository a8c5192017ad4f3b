//! Links to side files in the working directory, where Java tasks look for them by name.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use howdah_core::{Context, Error, Result};
use howdah_runtime::task::JobId;

const LOGGER: &str = "howdah.SideFiles";

/// The links that this process has made, each with the jobs that need it and their copies.
#[derive(Default)]
pub(super) struct SideLinks(BTreeMap<PathBuf, Vec<(JobId, PathBuf)>>);

/// What has come of linking a job's side files.
pub(super) enum Linking {
    Done,
    /// A different side file of another job has one of the names, until that job ends.
    Taken,
    /// A different file of the user's has this name.
    Blocked(String),
}

impl SideLinks {
    /// Makes each name lead to the content of its file for as long as the job runs. Links all of them, or none.
    pub fn add(&mut self, job: JobId, files: &BTreeMap<String, PathBuf>) -> Result<Linking> {
        let mut linking = Linking::Done;
        for (name, target) in files {
            let link = Path::new(name);
            if !matches!(link.components().collect::<Vec<_>>()[..], [Component::Normal(_)]) {
                let message = format!("{name:?} cannot be the name of a side file: it is not a plain name");
                return Err(Error::usage(message));
            }
            let is_same_kind = link.is_dir() == target.is_dir();
            if !link.exists() || is_same_kind && same_content(link, target).context(|| name)? {
                continue;
            }
            if self.0.contains_key(link) {
                linking = Linking::Taken;
            } else if is_same_kind {
                return Ok(Linking::Blocked(name.clone()));
            }
        }
        if matches!(linking, Linking::Done) {
            for (name, target) in files {
                self.link(job, Path::new(name), target);
            }
        }
        Ok(linking)
    }

    fn link(&mut self, job: JobId, link: &Path, target: &Path) {
        if !link.exists() {
            self.create(job, link, target);
        } else if let Some(users) = self.0.get_mut(link) {
            users.push((job, target.to_owned()));
        } else if link.is_dir() != target.is_dir() {
            let name = link.display();
            log::warn!(target: LOGGER, "{name} is in the way of the link to a side file. Give that a name with #NAME");
        }
    }

    fn create(&mut self, job: JobId, link: &Path, target: &Path) {
        // A process that was killed leaves its links dangling.
        if link.read_link().is_ok_and(|old| old.to_string_lossy().contains("/.howdah-")) {
            let _ = fs::remove_file(link);
        }
        match symlink(target, link) {
            Ok(()) => {
                self.0.insert(link.to_owned(), vec![(job, target.to_owned())]);
            }
            // Tasks that ask Hadoop for the file's path do not need the link.
            Err(error) => log::warn!(target: LOGGER, "Cannot link the side file {}: {error}", link.display()),
        }
    }

    /// Removes a job's links, or points them at the copy of another job that needs them.
    pub fn release(&mut self, job: JobId) {
        self.0.retain(|link, users| {
            let leads_to_ours = users[0].0 == job && link.read_link().is_ok_and(|target| target == users[0].1);
            users.retain(|(user, _)| *user != job);
            if leads_to_ours {
                let _ = match users.first() {
                    Some((_, target)) => repoint(link, target),
                    None => fs::remove_file(link),
                };
            }
            !users.is_empty()
        });
    }
}

fn repoint(link: &Path, target: &Path) -> io::Result<()> {
    let new = link.with_added_extension(std::process::id().to_string());
    symlink(target, &new)?;
    fs::rename(new, link)
}

/// Whether `found` has all that `copy` has.
fn same_content(found: &Path, copy: &Path) -> io::Result<bool> {
    if copy.is_dir() {
        for entry in fs::read_dir(copy)? {
            let entry = entry?;
            if !entry.file_type()?.is_symlink() && !same_content(&found.join(entry.file_name()), &entry.path())? {
                return Ok(false);
            }
        }
        return Ok(true);
    }
    if !found.is_file() || found.metadata()?.len() != copy.metadata()?.len() {
        return Ok(false);
    }
    let mut found = BufReader::new(File::open(found)?);
    let mut copy = BufReader::new(File::open(copy)?);
    loop {
        let left = found.fill_buf()?;
        let right = copy.fill_buf()?;
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(length == 0);
        }
        found.consume(length);
        copy.consume(length);
    }
}
