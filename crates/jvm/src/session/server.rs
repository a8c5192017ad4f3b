//! Answers the JVM's requests, on a thread for each link.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use howdah_core::conf::{Configuration, is_secret};
use howdah_core::{Context, Error, Result, os};
use howdah_engine::Writer;
use howdah_format::codec::binary::Sample;
use howdah_runtime::history::{JobHistory, Runner};
use howdah_runtime::spec::Limits;
use howdah_runtime::spec::{DRY_RUN, Framework};
use howdah_runtime::task::{Cancel, JobId, JobState, archive};
use parking_lot::Mutex;

use super::exchange::Exchange;
use super::job::DriverJob;
use super::link::{Link, PendingLink};
use super::request::{Report, Request, Submitted};
use super::side_links::{Linking, SideLinks};
use super::{LOGGER, Reporting, text_input};
use crate::Installation;
use crate::classfile::{self, Instruction};
use crate::code::Code;

pub(super) struct Server {
    directory: PathBuf,
    site: Configuration,
    hadoop: Installation,
    reporting: Reporting,
    /// The reply to [`Request::Start`].
    greeting: Vec<String>,
    /// The words that start a worker JVM, up to its arguments.
    worker_command: Vec<String>,
    /// How many links have been offered.
    links: AtomicUsize,
    /// Stops long work for the JVM once that has been asked to end.
    pub cancel: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The jobs that have not ended.
    jobs: BTreeMap<JobId, DriverJob>,
    side_links: SideLinks,
    /// How the latest job to end did so, if it ran here and did not succeed.
    last_failure: Option<String>,
    ending: Ending,
}

/// What the JVM's exit status does not tell.
#[derive(Default)]
pub(super) struct Ending {
    /// Why the main class could not be run.
    pub no_main: Option<String>,
    /// Whether a job was still running here.
    pub cut_short: bool,
}

/// The map whose output a link is carrying. A failure to store its records is kept for the next request.
type Mapping = Option<(Arc<Exchange>, Result<Writer>)>;

impl Server {
    pub fn new(
        directory: &Path,
        site: Configuration,
        hadoop: Installation,
        reporting: Reporting,
        code: &Code,
        user_entries: &[PathBuf],
        worker: &Command,
    ) -> Self {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let job_jar = code.job_jar.as_ref().map(text).unwrap_or_default();
        let mut greeting = vec![job_jar, site.raw(DRY_RUN).is_some().to_string(), user_entries.len().to_string()];
        greeting.extend(user_entries.iter().chain(&code.classpath).map(text));
        let worker_words = [worker.get_program()].into_iter().chain(worker.get_args());
        Self {
            worker_command: worker_words.map(|word| word.to_string_lossy().into_owned()).collect(),
            directory: directory.to_owned(),
            site,
            hadoop,
            reporting,
            greeting,
            links: 0.into(),
            cancel: Cancel::new(),
            state: Mutex::default(),
        }
    }

    /// Offers a new link, and returns its name. Its thread ends when the JVM closes it, or with this process.
    pub fn connect(self: &Arc<Self>) -> Result<usize> {
        let name = self.links.fetch_add(1, Ordering::Relaxed);
        let pending = PendingLink::new(&self.directory, name).context(|| self.directory.display())?;
        let server = self.clone();
        std::thread::Builder::new().spawn(move || server.serve(&mut pending.accept()?))?;
        Ok(name)
    }

    fn serve(self: &Arc<Self>, link: &mut Link) -> std::io::Result<()> {
        let mut json = Vec::new();
        let mut data = Vec::new();
        let mut mapping = Mapping::None;
        loop {
            let request = serde_json::from_slice(link.receive(&mut json)?);
            let data = link.receive(&mut data)?;
            match (request, &mut mapping) {
                (Ok(Request::Records), Some((exchange, storing))) => {
                    // The JVM goes on mapping while these are stored.
                    link.reply(storing.as_ref().map(|_| Vec::new()).map_err(Error::clone))?;
                    if let Ok(Err(error)) = storing.as_mut().map(|writer| exchange.push(writer, data)) {
                        *storing = Err(error);
                    }
                }
                (Ok(request), _) => {
                    let reply = self.answer(request, data, &mut mapping, link);
                    link.reply(reply)?;
                }
                (Err(error), _) => link.reply(Err(error.into()))?,
            }
        }
    }

    fn answer(
        self: &Arc<Self>,
        request: Request,
        data: &[u8],
        map: &mut Mapping,
        link: &mut Link,
    ) -> Result<Vec<String>> {
        let word = |word: &dyn ToString| Ok(vec![word.to_string()]);
        match request {
            Request::Start => return Ok(self.greeting.clone()),
            Request::NoMain { cause } => self.state.lock().ending.no_main = Some(cause),
            Request::Ping => {}
            Request::CutShort => self.state.lock().ending.cut_short = true,
            Request::Connect => return word(&self.connect()?),
            Request::Worker => return self.offer_worker(),
            Request::ReadClass => return describe_class(data),
            Request::Connector { name } => {
                return Ok(name.jars(&self.hadoop)?.iter().map(|jar| jar.display().to_string()).collect());
            }
            Request::SecretKeys { keys } => return Ok(keys.into_keys().filter(|key| is_secret(key)).collect()),
            Request::NewJob => return word(&JobId::fresh()),
            Request::DryRun(submitted) => self.dry_run(submitted)?,
            Request::Follow(submitted) => self.add(submitted, Runner::Yarn),
            Request::Open(submitted) => {
                let url = JobHistory::open().map(|store| format!("file://{}", store.dir_of(submitted.id).display()));
                self.add(submitted, Runner::Jvm);
                return word(&url.unwrap_or_default());
            }
            Request::HistoryDirectory { id } => return word(&JobHistory::open()?.dir_of(id).display()),
            Request::CheckText { file, head_length } => {
                let (head, tail) = data.split_at(head_length.min(data.len()));
                // The failure becomes one line of a log, so the hint joins it.
                text_input::check(&Sample { name: file.as_bytes(), head, tail }).map_err(|error| {
                    Error::msg(format!("{file} {}; {}", error.message(), error.hint().unwrap_or_default()))
                })?;
            }
            Request::WriteBack { path } => os::write_behind(&path),
            Request::Sync { path } => os::sync_tree_and_parents(&path)?,
            Request::SideFile { id, path, archive } => return word(&self.side_file(id, path, archive)?.display()),
            Request::Link { id, files } => return self.link_side_files(id, &files),
            Request::Output { id, path } => self.state.lock().job(id)?.output = Some(path),
            Request::Plan { id, key_class, comparator } => return self.plan(id, key_class.zip(comparator)),
            Request::Report(report) => return word(&self.state.lock().report(report)),
            Request::Attempt(report) => self.state.lock().job(report.id.job)?.attempt(&report),
            Request::Log { id } => return word(&self.state.lock().job(id.job)?.log(id, data)),
            Request::BeginMap { id, rank } => {
                let exchange = self.exchange(id)?;
                let writer = exchange.writer(rank);
                *map = Some((exchange, writer));
            }
            Request::Records | Request::EndMap => {
                let (_, writer) = map.take().ok_or_else(|| Error::msg("no map has begun"))?;
                writer?.finish()?;
            }
            Request::Spilled { id } => return Ok(self.exchange(id)?.spilled().map(|bytes| bytes.to_string()).into()),
            Request::Merge { id, partition } => {
                let exchange = self.exchange(id)?;
                link.reply(Ok(Vec::new()))?;
                exchange.merge(partition, link)?;
            }
        }
        Ok(Vec::new())
    }

    fn exchange(&self, id: JobId) -> Result<Arc<Exchange>> {
        self.state.lock().job(id)?.exchange.clone().ok_or_else(|| Error::msg(format!("the engine does not sort {id}")))
    }

    fn add(&self, submitted: Submitted, backend: Runner) {
        let mut job = DriverJob::new(submitted, backend, self.reporting);
        job.temp_dirs.push(self.directory.join(job.status.id.to_string()));
        if backend == Runner::Yarn {
            job.announce("runs on YARN", self.site.source());
        }
        self.state.lock().jobs.insert(job.status.id, job);
    }

    fn plan(&self, id: JobId, classes: Option<(String, String)>) -> Result<Vec<String>> {
        let mut state = self.state.lock();
        let job = state.job(id)?;
        let (reply, place) = job.plan(classes)?;
        if self.reporting == Reporting::On {
            job.announce(&place, self.site.source());
        }
        Ok(reply)
    }

    fn side_file(&self, id: JobId, mut path: PathBuf, is_archive: bool) -> Result<PathBuf> {
        let mut state = self.state.lock();
        if is_archive {
            let unpacked = path.with_added_extension("unpacked");
            let name = path.file_name().unwrap_or_default().display();
            archive::Format::of(&path)?
                .unpack(&path, &unpacked, Limits::from_conf(&state.job(id)?.conf)?.archive_size, &self.cancel)
                .context(|| format!("side file {name}"))?;
            path = unpacked;
        }
        Ok(path)
    }

    fn link_side_files(&self, id: JobId, files: &BTreeMap<String, PathBuf>) -> Result<Vec<String>> {
        let mut state = self.state.lock();
        // The links of a job that has ended would never be removed.
        state.job(id)?;
        Ok(match state.side_links.add(id, files)? {
            Linking::Done => vec!["linked".into()],
            Linking::Taken => vec!["taken".into()],
            Linking::Blocked(name) => {
                let hint = "run from another directory, or give the side file another name with #NAME";
                vec![
                    "blocked".into(),
                    format!("tasks would read ./{name} instead of the side file of that name; {hint}"),
                ]
            }
        })
    }

    fn offer_worker(self: &Arc<Self>) -> Result<Vec<String>> {
        let link = self.connect()?.to_string();
        let pipe = self.directory.join(format!("{link}.reports"));
        os::create_fifo(&pipe).context(|| pipe.display())?;
        let pipe = pipe.to_string_lossy().into_owned();
        Ok([vec![pipe.clone()], self.worker_command.clone(), vec![link, pipe]].concat())
    }

    fn dry_run(&self, submitted: Submitted) -> Result {
        let target = PathBuf::from(self.site.get_or(DRY_RUN, "")?);
        let job = DriverJob::new(submitted, Runner::Jvm, Reporting::Off);
        let place = match Framework::from_conf(&job.conf)? {
            Framework::Local => "would run on this machine (Java tasks)",
            Framework::Yarn => "would run on YARN",
        };
        job.announce(place, self.site.source());
        for staging in &job.temp_dirs {
            mask_settings(&staging.join("job.xml"))?;
            copy_private(staging, &target).context(|| target.display())?;
        }
        log::info!(target: LOGGER, "Its staging files are in {}. The driver stops here", target.display());
        Ok(())
    }

    /// Cleans up after a JVM that has ended.
    pub fn end(&self, status: ExitStatus) -> Ending {
        self.cancel.kill("its JVM has ended");
        let mut state = self.state.lock();
        let mut running = std::mem::take(&mut state.jobs);
        for (id, _) in running.extract_if(.., |_, job| job.backend == Runner::Yarn) {
            log::info!(target: LOGGER, "{id} goes on without its driver. To stop it: howdah job -kill {id}");
        }
        if !running.is_empty() || state.last_failure.is_some() {
            os::kill_orphans();
        }
        for (id, mut job) in running {
            if let Err(error) = job.remove_output() {
                log::warn!(target: LOGGER, "Cannot remove the output of {id}: {error}");
            }
            job.set_state(JobState::Failed, Some(format!("its JVM ended with {status}")));
            state.retire(&job);
            state.ending.cut_short = true;
        }
        if let Some(failure) = &state.last_failure
            && self.reporting == Reporting::On
        {
            log::error!(target: LOGGER, "{failure}");
        }
        std::mem::take(&mut state.ending)
    }
}

impl State {
    fn job(&mut self, id: JobId) -> Result<&mut DriverJob> {
        self.jobs.get_mut(&id).ok_or_else(|| Error::msg(format!("{id} has ended")))
    }

    fn report(&mut self, report: Report) -> bool {
        let id = report.id;
        let finished = report.state.is_finished();
        // A driver may follow a job from several threads.
        let Some(job) = self.jobs.get_mut(&id) else { return false };
        let kill = job.report(report);
        if finished && let Some(job) = self.jobs.remove(&id) {
            self.retire(&job);
        }
        kill
    }

    fn retire(&mut self, job: &DriverJob) {
        let status = &job.status;
        self.side_links.release(status.id);
        let verb = if status.state == JobState::Killed { "was killed" } else { "failed" };
        let failure = status.failure.as_ref().filter(|_| job.backend == Runner::Jvm);
        self.last_failure = failure.map(|cause| format!("Job {} {verb}: {cause}", status.id));
    }
}

/// The reply to [`Request::ReadClass`].
fn describe_class(class: &[u8]) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for method in classfile::methods(class).ok_or_else(|| Error::msg("this is not a class file"))? {
        let mut lines = format!("{}\t{}\t{}", method.modifiers, method.name, method.descriptor);
        for Instruction { operation, class, name, descriptor } in method.instructions {
            lines += &format!("\n{operation:?}\t{class}\t{name}\t{descriptor}");
        }
        words.push(lines);
    }
    Ok(words)
}

/// Rewrites a file of settings with its secrets masked.
fn mask_settings(file: &Path) -> Result {
    let mut conf = Configuration::empty();
    conf.add_file(file)?;
    fs::write(file, conf.redacted().to_xml()).context(|| file.display())?;
    // A checksum of the old content would make Hadoop refuse the file.
    let _ = fs::remove_file(file.with_file_name(".job.xml.crc"));
    Ok(())
}

/// Copies a file or a tree so that only the user can read it, since staging files may hold secrets.
fn copy_private(from: &Path, to: &Path) -> std::io::Result<()> {
    if from.is_dir() {
        os::create_private_dir(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            copy_private(&entry.path(), &to.join(entry.file_name()))?;
        }
        return Ok(());
    }
    let mut copy = os::create_private_file(to)?;
    copy.set_len(0)?;
    std::io::copy(&mut fs::File::open(from)?, &mut copy).map(drop)
}
