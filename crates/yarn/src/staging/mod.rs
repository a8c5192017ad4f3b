//! The contents of a job's staging directory, as a pure function of the job. Uploading is not done here.
//!
//! A container reads them back through `ContainerPlan`.

pub(crate) mod address_space;
pub(crate) mod bundles;
mod cache;
pub(crate) mod inside;
mod job_conf;
mod layout;
pub(crate) mod places;
mod plan;
mod request;
pub(crate) mod resources;
pub(crate) mod shared_output;
pub(crate) mod sharing;
mod task_index;
pub(crate) mod variables;

use std::collections::BTreeMap;
use std::io::Write;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Result, os};
use howdah_format::split::{Api, job_split};
use howdah_runtime::spec::StepSpec;
use howdah_runtime::task::{JobId, Submission};
use howdah_store::Path;
use howdah_store::commit::{self, Mode, Replaceable};

pub(crate) use cache::{CacheFile, CacheUse, EXECUTABLE, is_plain_name, side_link};
pub(crate) use layout::{ContainerLayout, Limits, Size};
pub(crate) use plan::{ContainerPlan, PLAN};

pub(crate) const END_NOTIFICATION: &str = "mapreduce.job.end-notification.url";

pub(crate) const JOB_XML: &str = "job.xml";
pub(crate) const SPLITS: &str = "job.split";
pub(crate) const SPLIT_INDEX: &str = "job.splitmetainfo";

/// What the cluster has decided about a job, and what is already there for it.
pub(crate) struct Placement<'a> {
    pub id: JobId,
    pub user: &'a str,
    /// In milliseconds since 1970. The plan's file must be given this time, which `job.xml` states.
    pub submitted: u64,
    pub dir: &'a Path,
    pub layout: ContainerLayout,
    /// The executable first, then the other files that containers fetch.
    pub cache: Vec<CacheFile>,
    /// The client's environment variables that the master's refer to.
    pub client_variables: BTreeMap<String, String>,
}

impl Placement<'_> {
    /// See [`ContainerPlan::manifests`]. It is beside the staging directory, which Hadoop's master removes too soon.
    fn manifests(&self, spec: &StepSpec) -> Result<Option<Path>> {
        let is_needed = !self.layout.is_single() && commit::needs_manifests(&spec.files, &spec.output)?;
        Ok(is_needed.then(|| self.dir.join(format!("../{}.manifests", self.id))))
    }

    /// See [`ContainerPlan::draft`].
    fn draft(&self, spec: &StepSpec) -> Result<Option<Path>> {
        if self.layout.is_single() || Mode::from_conf(&spec.conf)? == Mode::Create || self.manifests(spec)?.is_some() {
            return Ok(None);
        }
        let output = Replaceable::at(&spec.files, &spec.output)?;
        Ok(Some(output.path().join(format!("../.howdah-{}.draft", self.id))))
    }
}

/// A job, ready to be written and submitted.
pub(crate) struct Staged {
    /// What `job.xml` holds.
    pub conf: Configuration,
    /// The placement's files, and the plan.
    pub cache: Vec<CacheFile>,
    pub plan: ContainerPlan,
    /// In many containers, the indices of the tasks that each of Hadoop's map tasks runs.
    pub map_groups: Option<Vec<Vec<u32>>>,
    /// Each file's name and contents.
    pub files: [(&'static str, Vec<u8>); 4],
}

/// `written` is the step to write down: the submission's own, or a masked copy. `plan_time` is given the plan's bytes,
/// and tells the time that its file has or will have, which `job.xml` states.
pub(crate) fn render(
    submission: &Submission,
    written: &StepSpec,
    placement: &Placement,
    plan_time: impl FnOnce(&[u8]) -> Result<i64>,
) -> Result<Staged> {
    let spec = &submission.step.spec;
    let tasks = &submission.tasks;
    let map_groups = bundles::of(submission, &placement.layout);
    let plan = ContainerPlan::new(tasks.len(), written, placement)?;
    let mut plan_bytes = serde_json::to_vec(&plan)?;
    plan_bytes.push(b'\n');
    let splits: Vec<_> = if let Some(groups) = &map_groups {
        task_index::write(&mut plan_bytes, tasks, groups)?;
        groups.iter().map(|group| bundles::split(tasks, group)).collect()
    } else {
        task_index::write(&mut plan_bytes, tasks, &[tasks.iter().map(|task| task.index).collect()])?;
        tasks.iter().map(|task| task.split.clone()).collect()
    };
    let mut cache = placement.cache.clone();
    cache.push(CacheFile {
        path: placement.dir.join(PLAN),
        link: PLAN.to_owned(),
        role: CacheUse::File,
        len: plan_bytes.len() as u64,
        modified: plan_time(&plan_bytes)?,
        public: false,
    });
    let mut conf = job_conf::render(spec, &written.to_conf(), &splits, placement, &cache)?;
    variables::withhold(&mut conf, &plan)?;

    // Pipes is part of the old API, so its JVM can read only that API's splits.
    let api = if placement.layout.is_single() { spec.api } else { Api::Old };
    let max_hosts = spec.conf.get_parsed("mapreduce.job.max.split.locations")?.unwrap_or(15);
    let (bodies, index) = job_split::render(splits.iter(), api, max_hosts);
    let files = [(JOB_XML, conf.to_xml().into_bytes()), (SPLITS, bodies), (SPLIT_INDEX, index), (PLAN, plan_bytes)];
    Ok(Staged { conf, cache, plan, map_groups, files })
}

/// Writes into the local directory `dir` the staging files that a cluster would get, without contacting YARN.
///
/// The job's id is a placeholder, secrets are masked, and the executable and the side files are named where they are now.
pub fn write_dry_run(submission: &Submission, dir: &std::path::Path) -> Result {
    let spec = &submission.step.spec;
    let in_place = |path: &Path, link: String, role| -> Result<_> {
        Ok(CacheFile::new(spec.files.of(path)?.existing(path)?, link, role, false))
    };
    let mut cache = vec![in_place(&executable(&spec.conf)?, EXECUTABLE.to_owned(), CacheUse::File)?];
    for (number, side) in spec.side_files.iter().enumerate() {
        cache.push(in_place(&side.path, side_link(number, side), side.kind.into())?);
    }
    let placement = Placement {
        id: JobId { cluster: 0, sequence: 0 },
        user: os::user_name(),
        submitted: os::now_millis(),
        dir: &Path::local(dir),
        layout: ContainerLayout::choose(submission, Limits::NONE)?,
        cache,
        // They may hold secrets.
        client_variables: BTreeMap::new(),
    };
    os::create_private_dir(dir).context(|| dir.display())?;
    for (name, contents) in render(submission, &spec.masked(), &placement, |_| Ok(placement.submitted as i64))?.files {
        let mut file = tempfile::NamedTempFile::new_in(dir).context(|| dir.display())?;
        file.write_all(&contents).context(|| dir.display())?;
        file.persist(dir.join(name)).context(|| dir.join(name).display().to_string())?;
    }
    log::info!(target: "mapreduce.JobSubmitter", "On a cluster the job would run {}", placement.layout);
    Ok(())
}

/// For each map task that Hadoop knows of, in order of task number, the indices of the job's map tasks that it runs.
/// A job in one container has no such groups. This serves records that lack them, so it knows nothing of the queue.
pub(crate) fn map_groups(submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
    Ok(bundles::of(submission, &ContainerLayout::choose(submission, Limits::NONE)?))
}

/// The local file that runs on the nodes: this executable, unless `howdah.executable` names another build of it.
pub(crate) fn executable(conf: &Configuration) -> Result<Path> {
    Ok(Path::local(&match conf.get("howdah.executable")? {
        Some(path) => path.into(),
        None => std::env::current_exe().context(|| "cannot find this program's executable")?,
    }))
}
