//! Collects the splits of a job's files.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use howdah_core::{Context, Error, Result};
use howdah_store::{FileStatus, Files};

use super::settings::{MAPS, MAX_SIZE, MAX_SPLITS};
use super::{Api, FileRange, Split, SplitPlan, SplitSettings, Splitting, blocks, combine, is_splittable, lines};

/// A [`SplitPlan`] in the making.
pub(crate) struct Planner<'a> {
    pub(super) files: &'a Files,
    pub(super) settings: &'a SplitSettings,
    pub(super) api: Api,
    /// The bytes in all input files, which the old API shares among its map tasks.
    pub(super) total_size: u64,
    /// The splits in input order, each with the reason for its size.
    splits: Vec<(Split, Arc<str>)>,
}

impl<'a> Planner<'a> {
    /// Starts the plan for the files `listed`. It checks the settings that `splitting` uses, even if there is no file.
    pub(crate) fn new(
        files: &'a Files,
        settings: &'a SplitSettings,
        api: Api,
        listed: &[FileStatus],
        splitting: Splitting,
    ) -> Result<Self> {
        let total_size = listed.iter().map(|file| file.len).sum();
        let mut planner = Self { files, settings, api, total_size, splits: Vec::new() };
        // Cutting no files checks the settings and adds nothing.
        planner.cut(&[], splitting, |_, _| Ok(Vec::new()))?;
        let uses_map_count = api == Api::Old && !matches!(splitting, Splitting::Lines(_) | Splitting::Combine);
        if uses_map_count && settings.has_max_size() {
            log::warn!(target: api.logger(), "{MAX_SIZE} has no effect in the old API; for more splits set {MAPS}");
        }
        Ok(planner)
    }

    /// Adds the splits of `listed`. For [`Splitting::ByFormat`], `ask_format` gives those of a file at a split size.
    pub(crate) fn cut(
        &mut self,
        listed: &[FileStatus],
        splitting: Splitting,
        ask_format: impl Fn(&FileStatus, u64) -> Result<Vec<Range<u64>>>,
    ) -> Result {
        match splitting {
            Splitting::Blocks => blocks::cut(self, listed, is_splittable),
            Splitting::Whole => blocks::cut(self, listed, |_| false),
            Splitting::Lines(count) => lines::cut(self, listed, count),
            Splitting::Combine => combine::cut(self, listed),
            Splitting::ByFormat => self.cut_by_format(listed, ask_format),
        }
    }

    fn cut_by_format(
        &mut self,
        listed: &[FileStatus],
        ask_format: impl Fn(&FileStatus, u64) -> Result<Vec<Range<u64>>>,
    ) -> Result {
        let bounds = blocks::SizeBounds::new(self)?;
        for file in listed {
            let (size, why) = bounds.split_size(file);
            let reason: Arc<str> = format!("where its format can be cut, near the split size, {size} ({why})").into();
            let block_hosts = self.block_hosts(file)?;
            for range in ask_format(file, size).context(|| &file.path)? {
                let length = range.end - range.start;
                let hosts = blocks::hosts(&block_hosts, file.block_size, range.start, length);
                self.push(vec![FileRange::of(file, range.start, length)], hosts, reason.clone())?;
            }
        }
        Ok(())
    }

    /// The hosts of each block of `file`. The store is asked only if its listing has not told.
    pub(super) fn block_hosts<'f>(&self, file: &'f FileStatus) -> Result<Cow<'f, [Vec<String>]>> {
        match &file.block_hosts {
            Some(hosts) => Ok(Cow::Borrowed(hosts)),
            None => Ok(Cow::Owned(self.files.of(&file.path)?.block_hosts(file)?)),
        }
    }

    /// Fails if `more` splits would pass the limit.
    pub(super) fn check_room(&self, more: u64) -> Result {
        let limit = self.settings.max_splits;
        if (self.splits.len() as u64).saturating_add(more) <= limit {
            return Ok(());
        }
        Err(Error::usage(format!("the input would have more than {limit} splits"))
            .with_hint(format!("make the splits larger, or raise {MAX_SPLITS}")))
    }

    pub(super) fn push(&mut self, ranges: Vec<FileRange>, hosts: Vec<String>, reason: Arc<str>) -> Result {
        self.check_room(1)?;
        let rank = self.splits.len() as u32;
        self.splits.push((Split { ranges, hosts, input: 0, rank }, reason));
        Ok(())
    }

    /// Puts the longest splits first, as Hadoop does when it submits a job.
    pub(crate) fn finish(mut self, listed: Vec<FileStatus>) -> SplitPlan {
        self.splits.sort_by_key(|(split, _)| Reverse(split.length()));
        let (splits, reasons) = self.splits.into_iter().unzip();
        SplitPlan { splits, files: listed, reasons, all_columns: None }
    }
}
