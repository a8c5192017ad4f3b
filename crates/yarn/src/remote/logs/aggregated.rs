//! The logs that NodeManagers gather once a job has ended, or in rounds while it runs: a file or more for each node.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_runtime::task::{JobId, JobStatus};
use howdah_store::{FileStatus, Files, Path, ReadFile};

use super::{directories, indexed, tfile};

/// Collects the end of each log that is wanted.
pub(super) struct Tails<'a> {
    limit: u64,
    /// Picks logs by container and name.
    pub wanted: &'a dyn Fn(&str, &str) -> bool,
    /// By container and name.
    pub found: BTreeMap<(String, String), Vec<u8>>,
}

impl<'a> Tails<'a> {
    /// Keeps the last `limit` bytes of each log.
    pub fn new(limit: u64, wanted: &'a dyn Fn(&str, &str) -> bool) -> Self {
        Self { limit, wanted, found: BTreeMap::new() }
    }

    /// How much of the start of a piece of `length` bytes is of no interest.
    pub fn surplus(&self, length: u64) -> u64 {
        length.saturating_sub(self.limit)
    }

    /// Reads the next `length` bytes of a log. One that was gathered in rounds comes in several such pieces.
    pub fn append(&mut self, container: &str, name: &str, mut input: impl Read, length: u64) -> io::Result<()> {
        let surplus = self.surplus(length);
        io::copy(&mut input.by_ref().take(surplus), &mut io::sink())?;
        let tail = self.found.entry((container.to_owned(), name.to_owned())).or_default();
        input.take(length - surplus).read_to_end(tail)?;
        tail.drain(..tail.len().saturating_sub(self.limit as usize));
        Ok(())
    }
}

/// Adds the job's aggregated logs to `tails`. Returns why any directory or file could not be read; the others still are.
pub(super) fn read(conf: &Configuration, files: &Files, job: &JobStatus, tails: &mut Tails) -> Vec<Error> {
    let directories = match directories::of_job(conf, job.id, &job.user) {
        Ok(directories) => directories,
        Err(error) => return vec![error],
    };
    let mut failures = Vec::new();
    for directory in directories {
        match list(files, &directory) {
            Ok(listing) => {
                for FileStatus { path, .. } in &listing {
                    failures.extend(read_file(files, path, &listing, job.id, tails).context(|| path).err());
                }
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => failures.push(error),
        }
    }
    failures
}

/// The order of the names is that of each node's rounds, since a round's name ends with its time.
fn list(files: &Files, directory: &Path) -> Result<Vec<FileStatus>> {
    files.of(directory)?.list(&files.qualify(directory)?)
}

fn read_file(files: &Files, path: &Path, neighbours: &[FileStatus], job: JobId, tails: &mut Tails) -> Result {
    // A NodeManager is still writing a file with this extension.
    if path.as_std().extension().is_some_and(|extension| extension == "tmp") || indexed::is_marker(path) {
        return Ok(());
    }
    let fs = files.of(path)?;
    let complete_length = indexed::complete_length(&*fs, path, neighbours)?;
    if complete_length == Some(0) {
        return Ok(());
    }
    // Two formats can share a directory, and a site may call them anything, so the file itself says which it has.
    let file = fs.open(path)?;
    if indexed::is_indexed(&file, job)? {
        indexed::read(&file, complete_length.unwrap_or(file.len()), job, tails)
    } else {
        read_tfile(&file, tails)
    }
}

/// Each record holds all logs of one container.
fn read_tfile(file: &Arc<dyn ReadFile>, tails: &mut Tails) -> Result {
    tfile::scan(file, |mut key, mut value| {
        // The other keys hold the file's version, owner and ACLs.
        let Some(container) = read_utf(&mut key)?.filter(|key| key.starts_with("container_")) else { return Ok(()) };
        while let Some(name) = read_utf(&mut value)? {
            let length: u64 = read_utf(&mut value)?.unwrap_or_default().parse()?;
            if (tails.wanted)(&container, &name) {
                tails.append(&container, &name, &mut value, length)?;
            } else {
                io::copy(&mut value.take(length), &mut io::sink())?;
            }
        }
        Ok(())
    })
}

/// A string of Java's `writeUTF`; `None` at the end of the input.
fn read_utf(input: &mut impl Read) -> io::Result<Option<String>> {
    let mut length = [0; 2];
    if input.read(&mut length[..1])? == 0 {
        return Ok(None);
    }
    input.read_exact(&mut length[1..])?;
    let mut bytes = vec![0; usize::from(u16::from_be_bytes(length))];
    input.read_exact(&mut bytes)?;
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rounds_of_a_log_are_joined_and_cut_to_the_limit() {
        let mut tails = Tails::new(5, &|_, _| true);
        tails.append("c", "stderr", &b"abcdefg and the next log"[..], 7).unwrap();
        tails.append("c", "stderr", &b"hi"[..], 2).unwrap();
        assert_eq!(tails.found.into_values().collect::<Vec<_>>(), [b"efghi"]);
    }
}
