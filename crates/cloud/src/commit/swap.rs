//! Swapping new files for old ones in a bucket.
//!
//! Each new file has its job's id in its name, so it can show beside the old. `_SUCCESS` is away for as long as both
//! are there. Until all new files show, the way out is back, and from then on it is forward.

use std::collections::HashSet;
use std::path::PathBuf;

use howdah_core::{Error, Result};
use howdah_store::Files;
use howdah_store::commit::{self, Mode, REJECTS};
use object_store::PutPayload;
use serde::{Deserialize, Serialize};

use super::output::Output;
use crate::bucket::in_parallel;
use crate::listing::Depth;
use crate::multipart::Unfinished;
use crate::object::{Condition, Entry, fresh_mark};
use crate::runtime::block_on;

/// `key` with `-OWNER` before the suffixes of its name, which is `part-00000-job_1_0001.gz` for `part-00000.gz`.
pub fn signed(key: &str, owner: &str) -> String {
    let (stem, suffixes) = split_at_suffixes(key);
    format!("{stem}-{owner}{suffixes}")
}

pub fn is_signed(key: &str, owner: &str) -> bool {
    split_at_suffixes(key).0.strip_suffix(owner).is_some_and(|rest| rest.ends_with('-'))
}

fn split_at_suffixes(key: &str) -> (&str, &str) {
    let name = key.rfind('/').map_or(0, |slash| slash + 1);
    // A dot that starts the name hides the file, and must stay in front.
    let dot = key[name..].match_indices('.').find(|&(place, _)| place > 0);
    key.split_at(dot.map_or(key.len(), |(place, _)| name + place))
}

/// All that another process needs to undo or finish a swap. It is kept in the claim.
#[derive(Clone, Serialize, Deserialize)]
pub struct Swap {
    /// How the keys to be replaced go on after the output's prefix.
    prefixes: Vec<String>,
    new_files: usize,
    had_success: bool,
    /// Whether the output had anything apart from that.
    had_data: bool,
    marks_success: bool,
}

impl Swap {
    /// Fails if `output` must not be replaced by `new`.
    pub fn plan(files: &Files, output: &Output, new: &[Unfinished], mode: Mode, marks_success: bool) -> Result<Self> {
        let fs = files.of(&output.path)?;
        commit::check_replaceable(&*fs, &output.path, mode)?;
        let mut prefixes = vec![String::new()];
        if mode == Mode::ReplacePartitions {
            let names: Vec<_> = new.iter().map(|file| PathBuf::from(&file.upload.key[output.prefix.len()..])).collect();
            let mut partitions = commit::partitions_to_replace(&*fs, &output.path, &names)?;
            partitions.retain(|partition| !partition.starts_with(REJECTS));
            partitions.push(REJECTS.into());
            prefixes = partitions.iter().map(|partition| format!("{}/", partition.display())).collect();
        }
        let (had_success, had_data) = block_on(look_at(output))?;
        Ok(Self { prefixes, new_files: new.len(), had_success, had_data, marks_success })
    }

    /// Makes the `new` files show. It goes on from where an earlier call for `owner` has stopped.
    pub async fn add(&self, output: &Output, owner: &str, new: &[Unfinished]) -> Result {
        if self.had_success {
            output.bucket.delete_key(&output.success_key()).await?;
        }
        in_parallel(new, |file| output.bucket.complete(file, Condition::Absent, owner)).await?;
        Ok(())
    }

    /// Takes back what [`add`](Self::add) has done.
    pub async fn undo(&self, output: &Output, owner: &str) -> Result {
        // The server may still be completing an upload for a process that has died.
        output.abort_signed_uploads(owner).await?;
        delete_all_but(output, self.list(output).await?, |key| !is_signed(key, owner)).await?;
        let (has_success, has_data) = look_at(output).await?;
        // Somebody may have removed the old output since.
        if self.had_success && !has_success && has_data == self.had_data {
            output.bucket.put(&output.success_key(), PutPayload::new(), Condition::Anything, &fresh_mark()).await?;
        }
        Ok(())
    }

    /// Removes the old files and writes `_SUCCESS`. It returns false, having done nothing, if somebody has removed
    /// new files or has written another output there since.
    pub async fn finish(&self, output: &Output, owner: &str) -> Result<bool> {
        let success_key = output.success_key();
        let (entries, success) = futures::try_join!(self.list(output), output.bucket.head(&success_key))?;
        if let Some(success) = success {
            return Ok(success.mark.as_deref() == Some(owner));
        }
        if entries.iter().filter(|entry| is_signed(&entry.key, owner)).count() != self.new_files {
            return Ok(false);
        }
        delete_all_but(output, entries, |key| is_signed(key, owner)).await?;
        if self.marks_success {
            output.bucket.put(&success_key, PutPayload::new(), Condition::Absent, owner).await?;
        } else if self.new_files == 0 {
            output.bucket.put_marker(&output.prefix).await?;
        }
        Ok(true)
    }

    async fn list(&self, output: &Output) -> Result<Vec<Entry>> {
        let list = async |rest: &String| output.bucket.list(&format!("{}{rest}", output.prefix), Depth::All).await;
        Ok(in_parallel(&self.prefixes, list).await?.into_iter().flatten().collect())
    }
}

/// Whether the output has a `_SUCCESS`, and whether it has anything else.
async fn look_at(output: &Output) -> Result<(bool, bool)> {
    let entries = output.bucket.list(&output.prefix, Depth::Children).await?;
    let success = output.success_key();
    let has_data = entries.iter().any(|entry| entry.key != success && entry.key != output.prefix);
    Ok((entries.iter().any(|entry| entry.key == success), has_data))
}

/// Deletes the files that are not to be kept, and the markers of the directories in which nothing is left.
async fn delete_all_but(output: &Output, mut entries: Vec<Entry>, is_kept: impl Fn(&str) -> bool) -> Result {
    let mut in_use = HashSet::new();
    for file in entries.iter().filter(|entry| !entry.is_dir && is_kept(&entry.key)) {
        in_use.extend(file.key.match_indices('/').map(|(slash, _)| file.key[..slash].to_owned()));
    }
    entries.retain(
        |entry| if entry.is_dir { !in_use.contains(entry.key.trim_end_matches('/')) } else { !is_kept(&entry.key) },
    );
    output.bucket.delete_entries(entries).await
}

pub fn disturbed(output: &Output) -> Error {
    Error::msg(format!("another program changed {} while this job was replacing it", output.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signed_name_keeps_its_suffixes_and_stays_hidden() {
        for (key, expected) in [
            ("t.csv/part-00000", "t.csv/part-00000-job_1"),
            ("t/dt=1.5/part-r-00000.snappy.parquet", "t/dt=1.5/part-r-00000-job_1.snappy.parquet"),
            ("t/.side.txt", "t/.side-job_1.txt"),
        ] {
            assert_eq!(signed(key, "job_1"), expected);
            assert!(is_signed(expected, "job_1") && !is_signed(expected, "1") && !is_signed(key, "job_1"));
        }
    }
}
