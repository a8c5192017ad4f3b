//! Submission, in the order of Hadoop's `JobSubmitter`.

use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::os::{self, DeferredSignals};
use howdah_core::{Error, ErrorKind, Result};
use howdah_hdfs::rpc::{Credentials, Exception, SerializedFormat};
use howdah_runtime::history::{Description, Recorder, ReplayNotes, Runner};
use howdah_runtime::task::{JobId, JobStatus, Submission};
use howdah_store::{CreateOptions, FileSystem};

use super::executable::Executable;
use super::job_dir::Staging;
use super::master_request::MasterRequest;
use super::messages::{NewApplication, Submit};
use super::submitted::Submitted;
use super::{application, area, command, concurrently, credentials, queue, side_files};
use crate::remote::Cluster;
use crate::remote::messages::ApplicationState;
use crate::staging::{
    self, CacheFile, CacheUse, ContainerLayout, JOB_XML, Limits, PLAN, Placement, SPLITS, Size, Staged, places,
    shared_output, sharing, variables,
};

const SUBMITTER: &str = "mapreduce.JobSubmitter";

/// Stages a job that has been checked and planned, and hands it to the ResourceManager. From then on the job needs
/// nothing of this process. On an error its staging directory is removed.
pub(super) fn submit(submission: &Submission) -> Result<Submitted> {
    let spec = &*submission.step.spec;
    check_map_count(&spec.conf, submission.tasks.len())?;
    let cluster = Cluster::connect(&spec.conf)?;
    let resource_manager = cluster.resource_manager();
    let user = resource_manager.identity().user();
    let executable = Executable::open(&spec.conf, resource_manager.identity().is_secure())?;

    let NewApplication { id: application_id, largest_container } = resource_manager.call("getNewApplication", &())?;
    log::info!(target: "client.DefaultNoHARMFailoverProxyProvider", "Connecting to ResourceManager at {}", resource_manager.address());
    let id = JobId::from(application_id);
    let mut request = Submit { application: application::describe(spec, application_id)? };
    let largest = Size { memory: largest_container.memory, cores: largest_container.cores.into() };
    let (layout, limits) = choose_layout(&cluster, submission, largest)?;
    let with_jvm = !layout.is_single();
    let master_request = MasterRequest::new(&cluster, submission, &layout, &largest_container)?;
    let side_files = side_files::wanted(spec, with_jvm)?;
    if with_jvm {
        command::check_framework(&spec.conf)?;
    }
    // A NodeManager need not have the client's mount table.
    let home = spec.files.resolve_for_writing(&places::user_directory(&spec.conf, &spec.files, user)?)?;
    let (executables, marks) = (home.join("../.howdah-executables"), home.join("../.howdah-submitting"));
    let inputs = submission.tasks.iter().flat_map(|task| &task.split.ranges).map(|range| &range.path);
    let credentials = credentials::gather(spec, resource_manager, inputs.chain([&spec.output, &home]))?;
    log::info!(target: "howdah.Submitter", "The job runs {layout}");

    let fs = spec.files.of(&home)?;
    concurrently(&[&home, &executables, &marks], |dir| area::claim(&*fs, dir, user))?;
    let staging = Staging { cluster: &cluster, fs: &*fs, jobs: &home, marks: &marks };
    let job_dir = staging.create(id)?;
    let (staged, tracking_url) = job_dir.while_in_use(|| {
        let dir = &job_dir.path;
        // Erasure coding would spread each small file over many nodes, and ignore the number of copies.
        if !spec.conf.get_bool("yarn.app.mapreduce.am.staging-dir.erasurecoding.enabled", false)? {
            fs.keep_replicated(dir)?;
        }
        let replication = spec.conf.get_parsed("mapreduce.client.submit.file.replication")?.unwrap_or(10);
        let options = CreateOptions { mode: Some(0o600), replication: Some(replication), ..CreateOptions::default() };
        let mut cache = vec![executable.ship(&*fs, &executables, dir, options)?];
        cache.extend(concurrently(&side_files, |file| file.ship(&spec.files, dir, options))?);

        let client_variables = variables::of_client(&spec.conf)?;
        let mut placement = Placement { id, user, submitted: os::now_millis(), dir, layout, cache, client_variables };
        request.application.master.credentials = credentials.to_bytes(SerializedFormat::Writable);
        let stage = |placement: &Placement, request: &mut Submit| {
            let staged = staging::render(submission, spec, placement, |plan| plan_time(&*fs, plan, placement))?;
            let hadoops_files = write(&*fs, &staged, placement, options)?;
            let files = staged.cache.iter().chain(hadoops_files.iter().filter(|_| with_jvm));
            let workers = placement.layout.workers_of_master();
            let application = &mut request.application;
            application.master_requests = master_request.of_size(placement.layout.master());
            application.master.files = files.map(|file| application::linked_file(file, dir)).collect();
            application.master.environment = command::environment(&staged.conf, &staged.cache, with_jvm, workers)?;
            application.master.command = command::line(&staged.conf, with_jvm)?;
            if let Some(signal) = DeferredSignals::pending() {
                return Err(Error::new(ErrorKind::Cancelled, format!("interrupted by {signal}")));
            }
            job_dir.renew().map(|()| staged)
        };
        let mut staged = stage(&placement, &mut request)?;
        let tracking_url = shared_output::mark_unless_failing(&spec.output, id, || {
            announce(id, &credentials);
            let mut answer = send(&cluster, &request)?;
            if let Err(refusal) = &answer
                && let Some(largest_container) = queue::largest_container(refusal)
                && !layout.master().fits_in(largest_container)
            {
                placement.layout = ContainerLayout::choose(submission, Limits { largest_container, ..limits })?;
                log::info!(target: "howdah.Submitter", "To fit its queue, the job runs {}", placement.layout);
                staged = stage(&placement, &mut request)?;
                answer = send(&cluster, &request)?;
            }
            answer.map_err(Exception::into_error)?;
            wait_until_accepted(&cluster, &request)
        })?;
        Ok((staged, tracking_url))
    })?;
    job_dir.hand_over();
    log::info!(target: "impl.YarnClientImpl", "Submitted application {application_id}");
    staging.reclaim();

    let status = JobStatus {
        user: user.to_owned(),
        queue: request.application.queue,
        maps: submission.tasks.len() as u32,
        reduces: spec.reducers,
        tracking_url: Some(tracking_url),
        ..JobStatus::new(id, &spec.name)
    };
    let settings = spec.to_conf();
    let recorder = Recorder::start(&status, Description::of(spec, Runner::Yarn), &settings, &submission.tasks);
    if let Some(recorder) = &recorder {
        recorder.prepare_replay(&ReplayNotes { map_groups: staged.map_groups, ..ReplayNotes::of(&settings) });
    }
    Ok(Submitted::new(cluster.submitted(status), spec.files.clone(), staged.plan, executable.needs, recorder))
}

/// Hadoop's limit counts splits, however many containers run them.
fn check_map_count(conf: &Configuration, maps: usize) -> Result {
    const KEY: &str = "mapreduce.job.max.map";
    match usize::try_from(conf.get_int(KEY, -1)?) {
        Ok(most) if maps > most => Err(Error::usage(format!("The number of map tasks {maps} exceeded limit {most}"))
            .with_hint(format!("raise {KEY}, or make the splits larger"))),
        _ => Ok(()),
    }
}

/// The tasks that [`submit`] would give each of many containers. The cluster's largest container has no part in that.
pub(super) fn choose_map_groups(submission: &Submission) -> Result<Option<Vec<Vec<u32>>>> {
    let cluster = Cluster::connect(&submission.step.spec.conf)?;
    let (layout, _) = choose_layout(&cluster, submission, Limits::NONE.largest_container)?;
    Ok(staging::bundles::of(submission, &layout))
}

/// Asks about the job's queue only if the answer can change the layout.
fn choose_layout(cluster: &Cluster, submission: &Submission, largest: Size) -> Result<(ContainerLayout, Limits)> {
    let conf = &submission.step.spec.conf;
    let mut limits = Limits { largest_container: largest, ..Limits::NONE };
    let mut layout = ContainerLayout::choose(submission, limits)?;
    if layout.has_large_master() {
        let label = sharing::master_label(conf, true)?;
        if let Some(share) = queue::masters_share(cluster, &application::queue(conf)?, label.as_deref()) {
            limits.masters_share = share;
            layout = ContainerLayout::choose(submission, limits)?;
        }
    }
    Ok((layout, limits))
}

/// The time of the plan's file. A bucket cannot be told an object's time, so there the plan is written first.
fn plan_time(fs: &dyn FileSystem, plan: &[u8], placement: &Placement) -> Result<i64> {
    if !fs.creates_atomically() {
        return Ok(placement.submitted as i64);
    }
    let path = placement.dir.join(PLAN);
    fs.write(&path, plan, CreateOptions { overwrite: true, ..CreateOptions::default() })?;
    Ok(fs.existing(&path)?.modified)
}

/// Writes the staging files, all at once. Returns those that Hadoop's master reads, under the links that it expects.
fn write(
    fs: &dyn FileSystem,
    staged: &Staged,
    placement: &Placement,
    options: CreateOptions,
) -> Result<Vec<CacheFile>> {
    let written = concurrently(&staged.files, |&(name, ref contents)| {
        if name == PLAN && fs.creates_atomically() {
            return Ok(None);
        }
        let path = placement.dir.join(name);
        // Only the files that every task reads need many copies.
        let replication = options.replication.filter(|_| [PLAN, SPLITS].contains(&name));
        fs.write(&path, contents, CreateOptions { replication, overwrite: true, ..options })?;
        // `job.xml` states the plan's time, and was rendered before the plan was written.
        if name == PLAN {
            return fs.set_times(&path, Some(placement.submitted as i64), None).map(|()| None);
        }
        let link = if name == JOB_XML { name.to_owned() } else { format!("jobSubmitDir/{name}") };
        Ok(Some(CacheFile::new(fs.existing(&path)?, link, CacheUse::File, false)))
    })?;
    Ok(written.into_iter().flatten().collect())
}

/// Logs Hadoop's two lines, which say what each token is for and nothing of its secret.
fn announce(id: JobId, credentials: &Credentials) {
    let tokens: Vec<_> =
        credentials.tokens().iter().map(|it| format!("Kind: {}, Service: {}", it.kind(), it.service())).collect();
    log::info!(target: SUBMITTER, "Submitting tokens for job: {id}");
    log::info!(target: SUBMITTER, "Executing with tokens: [{}]", tokens.join(", "));
}

/// Submits. The inner error is the ResourceManager's refusal, after which the job's id can be used again.
fn send(cluster: &Cluster, request: &Submit) -> Result<Result<(), Exception>> {
    cluster.resource_manager().call_or_exception("submitApplication", request)
}

/// Waits until the ResourceManager has stored the application. Returns its tracking URL.
fn wait_until_accepted(cluster: &Cluster, request: &Submit) -> Result<String> {
    let id = request.application.id;
    let mut pause = Duration::from_millis(2);
    loop {
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(200));
        match cluster.report(id) {
            // The ResourceManager failed over before it had stored the application.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                send(cluster, request)?.map_err(Exception::into_error)?
            }
            Err(error) => return Err(error),
            Ok(report) if report.state() < ApplicationState::Accepted => {}
            Ok(report) if report.state() == ApplicationState::Failed && report.attempt.is_none() => {
                return Err(Error::msg(format!("Failed to submit {id} to YARN : {}", report.diagnostics.trim())));
            }
            Ok(report) => return Ok(report.tracking_url),
        }
    }
}
