//! The settings that decide which files a job reads, and how large its splits are.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_store::{FileStatus, Files, Path};
use serde::{Deserialize, Serialize};

use super::listing::{self, IsTable};
use super::{Api, INPUT};

pub(super) const MIN_SIZE: &str = "mapreduce.input.fileinputformat.split.minsize";
pub(super) const MAX_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
pub(super) const MAPS: &str = "mapreduce.job.maps";
pub(super) const MAX_SPLITS: &str = "howdah.splits.max";
pub(super) const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";
pub(super) const IGNORE_SUBDIRS: &str = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SplitSettings {
    pub(super) recursive: bool,
    pub(super) ignore_subdirs: bool,
    /// Whether the input paths were written with `${…}`. Only the hint for a missing input depends on it.
    pub(crate) inputs_had_variables: bool,
    /// Whether they were written as one list, with commas. That too only gives a hint.
    pub(super) inputs_were_list: bool,
    pub(super) min_size: u64,
    max_size: MaxSize,
    /// How many map tasks the old API aims for.
    pub(super) maps: u64,
    pub(super) max_splits: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum MaxSize {
    Unset,
    Bytes(u64),
    /// The old API mostly ignores the setting, so a bad value is an error, with this message, only where it is used.
    Invalid(String),
}

impl SplitSettings {
    pub(crate) fn from_conf(conf: &Configuration) -> Result<Self> {
        let max_size = match (conf.get(MAX_SIZE)?, conf.get_size(MAX_SIZE, u64::MAX)) {
            (None, _) => MaxSize::Unset,
            (Some(_), Ok(bytes)) => MaxSize::Bytes(bytes),
            (Some(_), Err(error)) => MaxSize::Invalid(error.message().to_owned()),
        };
        // Hadoop's local runner replaces the default of 2 map tasks with 1.
        let on_cluster = conf.get_or("mapreduce.framework.name", "local")?.trim() == "yarn";
        let default_maps = if on_cluster { 2 } else { 1 };
        Ok(Self {
            recursive: conf.get_bool(RECURSIVE, false)?,
            ignore_subdirs: conf.get_bool(IGNORE_SUBDIRS, false)?,
            inputs_had_variables: conf.raw(INPUT).is_some_and(|list| list.contains("${")),
            inputs_were_list: conf.raw(INPUT).is_some(),
            min_size: conf.get_size(MIN_SIZE, 0)?.max(1),
            max_size,
            maps: conf.get_int(MAPS, default_maps)?.max(1) as u64,
            max_splits: conf.get_size(MAX_SPLITS, 1_000_000)?,
        })
    }

    pub(crate) fn has_max_size(&self) -> bool {
        !matches!(self.max_size, MaxSize::Unset)
    }

    /// The largest size of a split, which is `u64::MAX` if the job sets none.
    pub(super) fn max_size(&self) -> Result<u64> {
        match &self.max_size {
            MaxSize::Unset => Ok(u64::MAX),
            MaxSize::Bytes(bytes) => Ok(*bytes),
            MaxSize::Invalid(message) => Err(Error::usage(message)),
        }
    }

    /// The files behind `inputs`. It logs Hadoop's `Total input files to process`.
    pub(crate) fn list(&self, files: &Files, inputs: &[Path], api: Api, is_table: IsTable) -> Result<Vec<FileStatus>> {
        let listing = listing::list(files, self, inputs, api, is_table)?;
        listing.log();
        log::info!(target: api.logger(), "Total input files to process : {}", listing.found.len());
        Ok(listing.found)
    }

    pub(crate) fn list_quietly(&self, files: &Files, inputs: &[Path], is_table: IsTable) -> Result<Vec<FileStatus>> {
        Ok(listing::list(files, self, inputs, Api::New, is_table)?.found)
    }
}
