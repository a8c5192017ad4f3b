//! Telling a job's output, which may be replaced, from any other directory.

use std::os::unix::fs::MetadataExt;

use howdah_core::{Context, Error, ErrorKind, Result};

use super::{ATTEMPTS, Mode, REJECTS, SUCCESS, beside, swap};
use crate::{FileStatus, FileSystem, Node, Path};

/// What [`beside`] calls the object by which a job claims an output in a bucket.
pub const CLAIM: &str = "claim";

/// The hidden names that jobs leave in their output. Any other, such as `.git` or `_delta_log`, is another program's.
const HIDDEN_NAMES: [&str; 6] = [SUCCESS, ATTEMPTS, REJECTS, "_logs", "_metadata", "_common_metadata"];

/// Fails unless `output` is missing, is empty, has a `_SUCCESS`, or holds only files that are named as parts.
pub fn check_replaceable(fs: &dyn FileSystem, output: &Path, mode: Mode) -> Result {
    let Some(found) = fs.status(output)? else { return Ok(()) };
    if !found.is_dir {
        return Err(not_an_output(output, "it is no directory".to_owned()));
    }
    if fs.status(&output.join(SUCCESS))?.is_some() {
        return Ok(());
    }
    let mut pending = vec![output.clone()];
    while let Some(dir) = pending.pop() {
        for entry in fs.list(&dir)? {
            if !is_a_jobs(&entry) {
                return Err(not_an_output(output, format!("it has no {SUCCESS}, and {} is no part", entry.path)));
            }
            // An empty variable, as in `visits/$DAY`, must not cost all other days.
            if mode == Mode::Replace && dir != *output && entry.path.name() == SUCCESS {
                return Err(not_an_output(output, format!("it has no {SUCCESS}, and holds the output {dir}")));
            }
            if entry.is_dir && !entry.path.is_hidden() {
                pending.push(entry.path);
            }
        }
    }
    Ok(())
}

/// As [`check_replaceable`], while another job may be replacing the output, or may have died doing so.
pub(super) fn check_before_job(fs: &dyn FileSystem, output: &Path, mode: Mode) -> Result {
    check_movable(fs, output)?;
    if check_replaceable(fs, output, mode).is_ok() {
        return Ok(());
    }
    // That job has taken `_SUCCESS` away. The check that comes before publishing will have the last word.
    for marker in [swap::JOURNAL, CLAIM] {
        if fs.status(&beside(output, marker))?.is_some() {
            return Ok(());
        }
    }
    // It may also have finished just now.
    check_replaceable(fs, output, mode)
}

/// Fails if a draft that is made beside `dir` could not take its place, or that of anything in it.
pub(super) fn check_movable(fs: &dyn FileSystem, dir: &Path) -> Result {
    let refuse = |what| {
        Err(Error::usage(format!("cannot replace {dir}: it is {what}")).with_hint("write to a directory inside it"))
    };
    if dir.is_local() && dir.as_std().symlink_metadata().is_ok_and(|found| found.is_dir()) {
        let device = |path: &Path| path.as_std().metadata().map(|found| found.dev()).context(|| path);
        if device(dir)? != device(&dir.join(".."))? {
            return refuse("a mount point");
        }
    }
    // Each zone has its own trash. HDFS would let the zone be renamed, and what took its place would be in clear.
    if fs.own_trash(&dir.join(SUCCESS))?.is_some_and(|trash| trash.starts_with(dir)) {
        return refuse("the root of an encryption zone");
    }
    Ok(())
}

fn is_a_jobs(entry: &FileStatus) -> bool {
    let name = entry.path.name().to_string_lossy();
    if entry.path.is_hidden() {
        return HIDDEN_NAMES.contains(&&*name) || name.contains(".howdah-") || name.ends_with(".crc");
    }
    entry.node == Node::Plain && (entry.is_dir || is_part(&name))
}

/// Whether `name` is like `part-00000` or, with any prefix, `part-r-00000`. Anything may follow the number.
fn is_part(name: &str) -> bool {
    let starts_with_number = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count() >= 5;
    let follows = |kind: &str| name.split(kind).skip(1).any(starts_with_number);
    name.strip_prefix("part-").is_some_and(starts_with_number) || follows("-m-") || follows("-r-")
}

fn not_an_output(output: &Path, why: String) -> Error {
    Error::new(ErrorKind::AlreadyExists, format!("cannot replace {output}, which is not a job's output: {why}"))
        .with_hint("choose another output directory, or remove this one yourself")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_names_of_parts() {
        for name in ["part-00000", "part-r-00012.gz", "visits-m-00000", "part-00000-job_1_0001.snappy.parquet"] {
            assert!(is_part(name), "{name}");
        }
        for name in ["part-1.txt", "party-00000", "report-r-1", "00000", "notes.txt"] {
            assert!(!is_part(name), "{name}");
        }
    }
}
