//! One step of a typed job, as back ends run it.

use std::ops::Range;
use std::sync::Arc;

use howdah_engine::{Shuffle, Sorted};

use super::reduce::Reducer;
use crate::conf::Configuration;
use crate::format::InputFormat;
use crate::fs::Path;
use crate::spec::JobSpec;
use crate::split::{self, Split};
use crate::task::{MapTask, Program, TaskContext};
use crate::wire::Type;
use crate::{Context, Error, Result};

/// Where one of a step's inputs comes from.
pub(super) enum Origin {
    Files(Vec<Path>),
    /// The output of the step with this number.
    Step(usize),
    /// So many tasks that read nothing.
    Generated(u32),
}

/// The key that lists the paths of a step's input.
pub(super) fn input_key(input: usize) -> String {
    format!("howdah.input.{input}")
}

/// A step's mappers, with their types erased.
pub(super) trait MapSide: Send + Sync {
    fn run(&self, stage: &Stage, ctx: &TaskContext, tasks: &[MapTask], shuffle: Option<&Shuffle>) -> Result;
}

/// Reads a side file's bytes into its [`Side`](super::Side), unless it has been.
pub(super) type SideLoader = dyn Fn(&dyn Fn() -> Result<Vec<u8>>) -> Result + Send + Sync;

/// What all steps of a job share.
#[derive(Default)]
pub(super) struct Declared {
    /// The group and the name of each [`Counter`](super::Counter).
    pub counters: Vec<(String, String)>,
    /// The path of each side file as the job gave it, and its loader.
    pub side_files: Vec<(String, Box<SideLoader>)>,
}

/// The name that tasks know a side file by.
pub(super) fn link_name(path: &str) -> &str {
    path.rsplit(['/', '#']).next().unwrap_or(path)
}

pub(super) struct Stage {
    pub origins: Vec<Origin>,
    pub mappers: Box<dyn MapSide>,
    /// `None` in a map-only step.
    pub reducer: Option<Reducer>,
    /// The number of reducers, if the job's code has fixed it.
    pub reducers: Option<u32>,
    pub sorts_values: bool,
    /// The Writables of the pairs that leave the mappers, and of those that leave the step.
    pub map_types: (Type, Type),
    pub types: (Type, Type),
    /// Whether a later step reads its output.
    pub is_stored: bool,
    pub declared: Arc<Declared>,
}

impl Stage {
    pub fn counter_names(&self) -> &[(String, String)] {
        &self.declared.counters
    }

    /// The format of each input.
    pub fn input_formats(&self, spec: &JobSpec) -> Result<Vec<InputFormat>> {
        let stored = [("mapred.input.format.class", "SequenceFileInputFormat"), ("howdah.record.max-size", "1g")];
        let format = |origin: &Origin| match origin {
            Origin::Step(_) => InputFormat::from_conf(&Configuration::from_pairs(stored)),
            _ => Ok(spec.input_format.clone()),
        };
        self.origins.iter().map(format).collect()
    }

    fn load_side_files(&self, ctx: &TaskContext) -> Result {
        self.declared.side_files.iter().try_for_each(|(path, load)| {
            let local =
                ctx.side_files().get(link_name(path)).ok_or_else(|| Error::msg("it was not shipped with the job"));
            load(&|| read_text(local.clone()?)).context(|| format!("side file {path}"))
        })
    }
}

/// A file's bytes. A byte order mark is dropped, and after one UTF-16 becomes UTF-8.
fn read_text(path: &std::path::Path) -> Result<Vec<u8>> {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let (mut file, mut text) =
        (decoder.utf8_passthru(true).strip_bom(true).build(std::fs::File::open(path)?), Vec::new());
    std::io::Read::read_to_end(&mut file, &mut text)?;
    Ok(text)
}

impl Program for Stage {
    fn sorts_values(&self) -> bool {
        self.sorts_values
    }

    fn splits(&self, spec: &JobSpec) -> Result<Option<Vec<Split>>> {
        let mut all = Vec::new();
        for ((input, origin), format) in self.origins.iter().enumerate().zip(self.input_formats(spec)?) {
            let mut splits = match origin {
                Origin::Generated(count) => vec![Split::default(); *count as usize],
                _ => {
                    let paths = split::parse_inputs(&spec.conf.get_or(&input_key(input), "")?)?;
                    split::plan(&spec.files, &spec.conf, &paths, spec.api, format.splitting())?.splits
                }
            };
            splits.sort_by_key(|split| split.rank);
            // A generated task's number is its rank within its own input.
            all.extend((0..).zip(splits).map(|(rank, split)| Split { input: input as u32, rank, ..split }));
        }
        Ok(Some(all))
    }

    fn map(&self, ctx: &TaskContext, tasks: &[MapTask], shuffle: Option<&Shuffle>) -> Result {
        self.load_side_files(ctx)?;
        self.mappers.run(self, ctx, tasks, shuffle)
    }

    fn reduce(&self, ctx: &TaskContext, sorted: &Sorted, partitions: Range<u32>) -> Result {
        self.load_side_files(ctx)?;
        self.reducer.as_ref().ok_or_else(|| Error::msg("this step has no reducer"))?.run(self, ctx, sorted, partitions)
    }
}
