//! The file from which a container makes the job again.
//!
//! `job.xml` cannot serve: it names Pipes' classes in place of the job's, and a task sees it mixed with Hadoop's
//! defaults. Nor do Hadoop's splits hold their place in input order.
//!
//! The file's first line is the [`ContainerPlan`]. The splits follow, as [`task_index`] lays them out.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::OnceLock;

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::{Context, Error, Result};
use howdah_runtime::spec::{ProgramKind, Rebuild, SideFile, SideFileKind, SideFileList, Step, StepSpec};
use howdah_runtime::task::{Failure, JobId, MapTask, TaskKind};
use howdah_store::Path;
use serde::{Deserialize, Serialize};

use super::layout::Share;
use super::{ContainerLayout, Placement, side_link, task_index, variables};

/// The file's name, in the staging directory and in a container.
pub(crate) const PLAN: &str = "howdah-plan.json";

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Settings that name files on the client.
const CLIENT_KEYS: [&str; 7] = [
    "tmpfiles",
    "tmparchives",
    "tmpjars",
    "mapreduce.job.cache.files",
    "mapreduce.job.cache.archives",
    "mapreduce.job.credentials.binary",
    "howdah.dry-run.dir",
];

#[derive(Serialize, Deserialize)]
pub(crate) struct ContainerPlan {
    /// Of the library that wrote it. `howdah.executable` may name a build with another.
    version: String,
    pub id: JobId,
    pub submitted: u64,
    pub dir: Path,
    pub output: Path,
    /// Where Hadoop's committer gathers the tasks' [manifests](crate::manifests), if it cannot commit the output itself.
    pub manifests: Option<Path>,
    /// Where it commits the output of a job that may replace an earlier one, on any other store. See [`crate::draft`].
    pub draft: Option<Path>,
    pub single: bool,
    /// The step, without what names files on the client.
    spec: StepSpec,
    /// Each side file's name, and its link in a container.
    side_file_links: Vec<(String, String)>,
    map: Share,
    reduce: Share,
    /// The client's environment variables that the master's refer to.
    pub(super) client_variables: BTreeMap<String, String>,
    #[serde(skip)]
    conf: OnceLock<Configuration>,
}

impl ContainerPlan {
    /// `spec` is the step to write down: the submission's own, or a masked copy.
    pub(super) fn new(maps: usize, spec: &StepSpec, placement: &Placement) -> Result<Self> {
        let mut side_file_links = Vec::new();
        for (number, side) in spec.side_files.iter().enumerate() {
            side_file_links.push((side.name.clone(), side_link(number, side)));
        }
        let mut spec = spec.clone();
        spec.side_files = SideFileList::default();
        spec.dry_run_dir = None;
        spec.conf = Configuration::from_pairs(shipped(&spec.conf));
        spec.conf.set("mapreduce.job.user.name", placement.user);
        spec.conf.set("mapreduce.job.maps", maps);
        let (map, reduce) = match placement.layout {
            ContainerLayout::Single { share, .. } => (share, share),
            ContainerLayout::Many { map, reduce, .. } => (map.share, reduce.share),
        };
        Ok(Self {
            version: VERSION.to_owned(),
            id: placement.id,
            submitted: placement.submitted,
            dir: placement.dir.clone(),
            output: spec.output.clone(),
            manifests: placement.manifests(&spec)?,
            draft: placement.draft(&spec)?,
            single: placement.layout.is_single(),
            spec,
            side_file_links,
            map,
            reduce,
            client_variables: placement.client_variables.clone(),
            conf: OnceLock::new(),
        })
    }

    /// The directory that Hadoop's committer takes for the job's output.
    pub fn hadoops_output(&self) -> &Path {
        self.manifests.as_ref().or(self.draft.as_ref()).unwrap_or(&self.output)
    }

    /// Reads the plan from the directory of the container that this process runs in.
    pub fn load() -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: String,
        }
        let mut json = Vec::new();
        open()?.read_until(b'\n', &mut json).context(|| PLAN)?;
        // The version comes first, because another one's step may not even parse.
        let Header { version } = serde_json::from_slice(&json).context(|| PLAN)?;
        if version != VERSION {
            return Err(Error::usage(format!("howdah {version} submitted the job, and its executable has {VERSION}")));
        }
        serde_json::from_slice(&json).context(|| PLAN)
    }

    /// Reads the tasks that Hadoop's map task `number` runs. A job in one container has all its tasks as number 0.
    pub fn load_tasks(&self, number: usize) -> Result<Vec<MapTask>> {
        let mut file = open()?;
        file.skip_until(b'\n').context(|| PLAN)?;
        task_index::read(&mut file, number).context(|| format!("{PLAN} of {} has no map task {number}", self.id))
    }

    /// The job's settings, as the client had them.
    pub fn conf(&self) -> &Configuration {
        self.conf.get_or_init(|| self.spec.to_conf())
    }

    /// `error` without the job's secrets, for the logs and the history that the cluster keeps.
    pub fn mask(&self, error: Error) -> Error {
        let mut secrets = Secrets::of(self.conf());
        for (name, value) in &self.client_variables {
            secrets.learn_variable(name, value);
        }
        // Only text gets to the client, so the kind of failure and its place go with the message.
        error.reworded(Failure::of_job(&error).masked(&secrets).tagged_message())
    }

    /// Whether each task is a program of its own, which Streaming starts with the task's variables.
    pub(super) fn runs_programs(&self) -> bool {
        self.spec.program.kind == ProgramKind::Commands
    }

    /// The job as this container runs it, sized for tasks of `kind`.
    pub fn step(&self, kind: TaskKind, rebuild: Rebuild) -> Result<Step> {
        let here = std::env::current_dir()?;
        let share = if kind == TaskKind::Map { self.map } else { self.reduce };
        let mut spec = self.spec.clone();
        for (name, link) in &self.side_file_links {
            let path = Path::local(&here.join(link));
            spec.side_files.add(SideFile { path, name: name.clone(), kind: SideFileKind::Ready })?;
        }
        if self.runs_programs() {
            variables::adapt_for_programs(&mut spec.conf, self.single)?;
        }
        // The NodeManager removes this directory with the container, however the container ends.
        spec.confine(share.memory, share.workers, here.join("tmp"));
        Step::rebuild(spec, rebuild)
    }
}

fn open() -> Result<BufReader<File>> {
    Ok(BufReader::new(File::open(PLAN).context(|| PLAN)?))
}

/// The settings that mean the same on the cluster.
pub(super) fn shipped(conf: &Configuration) -> impl Iterator<Item = (&str, &str)> {
    conf.iter().filter(|(key, _)| !CLIENT_KEYS.contains(key))
}
