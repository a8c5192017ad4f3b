//! What this process holds for one job of the JVM: its history, and for a local job its engine and files.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use howdah_core::Result;
use howdah_core::conf::{Configuration, Secrets};
use howdah_core::os::{self, Lease, Pool};
use howdah_engine::ShuffleOptions;
use howdah_format::split::Api;
use howdah_runtime::history::{Description, Recorder, Runner};
use howdah_runtime::spec::{ResourceRequest, Resources};
use howdah_runtime::task::{AttemptId, AttemptReport, JobState, JobStatus};
use howdah_store::{Files, Path};

use super::exchange::{Exchange, Keys};
use super::request::{Report, Submitted};
use super::settings::JobSettings;
use super::{LOGGER, Reporting};

/// The most that the job history keeps of what one attempt prints.
const MAX_LOG_BYTES: u64 = 16 << 20;

/// A job that the driver in the JVM has submitted, to run there or on a cluster.
pub(super) struct DriverJob {
    pub conf: Configuration,
    pub status: JobStatus,
    pub backend: Runner,
    pub exchange: Option<Arc<Exchange>>,
    /// The output directory, if the job made it.
    pub output: Option<String>,
    /// Directories to remove when the job ends.
    pub temp_dirs: Vec<PathBuf>,
    file_system: String,
    recorder: Option<Recorder>,
    secrets: Secrets,
    resources: Option<Resources>,
    spills: Vec<Lease>,
}

impl DriverJob {
    pub fn new(submitted: Submitted, backend: Runner, reporting: Reporting) -> Self {
        let Submitted { id, conf, file_system, new_api, maps, reduces, staging } = submitted;
        let conf = Configuration::from_pairs(conf);
        let JobSettings { name, queue, inputs, output } = JobSettings::read(&conf);
        let mut status = JobStatus { maps, reduces, ..JobStatus::new(id, name) };
        if let Some(queue) = queue {
            status.queue = queue;
        }
        status.state = if backend == Runner::Jvm { JobState::Running } else { JobState::Prep };
        let api = if new_api { Api::New } else { Api::Old };
        let description = Description { backend, api, inputs, output };
        let recorder = match reporting {
            Reporting::On => Recorder::start(&status, description, &conf, &[]),
            Reporting::Off => None,
        };
        let temp_dirs = staging.into_iter().collect();
        Self {
            secrets: Secrets::of(&conf),
            conf,
            status,
            backend,
            exchange: None,
            output: None,
            temp_dirs,
            file_system,
            recorder,
            resources: None,
            spills: vec![],
        }
    }

    /// Says where the job runs. `source` is where the site's configuration came from.
    pub fn announce(&self, place: &str, source: &str) {
        self.conf.warn_of_misspelt_keys();
        let root = &self.file_system;
        log::info!(target: LOGGER, "This job {place}; default file system {root}; configuration from {source}");
    }

    /// Chooses the workers and the sorter. Returns the reply to the JVM, and a description of the choice.
    pub fn plan(&mut self, classes: Option<(String, String)>) -> Result<(Vec<String>, String)> {
        let request = ResourceRequest::from_conf(&self.conf)?;
        let &mut Resources { memory, workers, .. } = self.resources.insert(Resources::reserve(&request)?);
        let directories = request.spill_directories()?;
        self.spills = directories.iter().map(|directory| Pool::inside(directory).lease()).collect::<Result<_>>()?;
        let spill_dirs: Vec<_> = self.spills.iter().map(|lease| lease.path().to_owned()).collect();
        let scratch = spill_dirs[0].to_string_lossy().into_owned();
        let keys = classes.as_ref().and_then(|(class, comparator)| Keys::of(&self.conf, class, comparator));
        let options =
            ShuffleOptions { memory, workers, partitions: self.status.reduces, sort_values: false, spill_dirs };
        self.exchange = keys.map(|keys| Arc::new(Exchange::new(keys, options)));
        let sorter = match (&self.exchange, classes) {
            (Some(_), _) => format!(", native engine, {} MiB", memory >> 20),
            (None, Some((class, _))) => format!(", sorted in Java by the comparator of {class}"),
            (None, None) => String::new(),
        };
        let reply = vec![workers.to_string(), scratch, self.exchange.is_some().to_string()];
        Ok((reply, format!("runs on this machine (Java tasks, {workers} workers{sorter})")))
    }

    /// Records how the job stands, and returns whether somebody has asked for it to be killed.
    pub fn report(&mut self, report: Report) -> bool {
        let Report { state, map_progress, reduce_progress, tracking_url, failure, counters, .. } = report;
        let tracking_url = tracking_url.filter(|url| self.backend == Runner::Yarn && !url.is_empty());
        self.status = JobStatus { map_progress, reduce_progress, tracking_url, counters, ..self.status.clone() };
        self.set_state(state, failure);
        self.recorder.as_ref().is_some_and(Recorder::kill_requested)
    }

    pub fn set_state(&mut self, state: JobState, failure: Option<String>) {
        self.status.state = state;
        self.status.failure = failure;
        self.status.finished = state.is_finished().then(os::now_millis);
        if let Some(recorder) = &self.recorder {
            recorder.update(&self.status);
        }
    }

    pub fn attempt(&self, report: &AttemptReport) {
        if let Some(recorder) = &self.recorder {
            recorder.attempt(report);
        }
    }

    /// Adds to an attempt's log, and returns whether that is full.
    pub fn log(&self, attempt: AttemptId, text: &[u8]) -> bool {
        let Some(mut file) = self.recorder.as_ref().and_then(|recorder| recorder.log_file(attempt)) else {
            return true;
        };
        let text = self.secrets.hide_values(text);
        match file.write_all(&text).and_then(|()| file.metadata()) {
            Ok(metadata) => metadata.len() >= MAX_LOG_BYTES,
            // A log that cannot be written counts as full, so that the JVM sends no more.
            Err(_) => true,
        }
    }

    /// Removes the output of a job whose JVM could not.
    pub fn remove_output(&self) -> Result {
        let Some(output) = self.output.as_ref().map(Path::parse).transpose()? else { return Ok(()) };
        Files::new(&self.conf)?.of(&output)?.delete(&output, true).map(drop)
    }
}

impl Drop for DriverJob {
    fn drop(&mut self) {
        if let Some(exchange) = &self.exchange {
            exchange.cancel();
        }
        for directory in &self.temp_dirs {
            let _ = os::remove_tree(directory);
        }
    }
}
