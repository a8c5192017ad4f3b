//! The one list of jobs: those on record, those on the cluster, and runs that have no job to stand for them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_core::Result;
use howdah_runtime::history::{JobHistory, JobRecord};
use howdah_runtime::task::{JobId, JobState, JobStatus};
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::reply::page;
use crate::request::Place;
use crate::runs;
use crate::state::Console;

/// The cluster is asked at most this often.
const CLUSTER_INTERVAL: Duration = Duration::from_secs(1);
/// A listing waits this long for the cluster, and then shows its earlier answer.
const CLUSTER_TIMEOUT: Duration = Duration::from_millis(100);

/// A job's state, or that of a run that waits for its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Queued,
    #[serde(untagged)]
    Job(JobState),
}

/// A line of the list.
#[derive(Clone, Serialize)]
pub struct Summary {
    pub id: String,
    pub name: String,
    pub user: String,
    pub state: State,
    pub place: Place,
    pub progress: f32,
    pub started: u64,
    pub finished: Option<u64>,
    /// For how long after `started` it waited in the console's queue.
    pub waited: u64,
}

impl From<&JobStatus> for Summary {
    fn from(status: &JobStatus) -> Self {
        Self {
            id: status.id.to_string(),
            name: status.name.clone(),
            user: status.user.clone(),
            state: State::Job(status.state),
            place: place_of(status),
            progress: status.progress(),
            started: status.started,
            finished: status.finished,
            waited: 0,
        }
    }
}

/// Where a job runs.
pub fn place_of(status: &JobStatus) -> Place {
    if status.id.is_local() { Place::Local } else { Place::Cluster }
}

/// What is kept of a record.
#[derive(Clone)]
pub struct Recorded {
    pub summary: Summary,
    /// The run that started the job.
    pub run: Option<String>,
    /// The process that submitted it.
    pub pid: u32,
    pub output: Option<String>,
    /// Its inputs and output, for searching.
    paths: String,
    detached: bool,
}

impl From<JobRecord> for Recorded {
    fn from(JobRecord { status, job, origin, detached, .. }: JobRecord) -> Self {
        let paths = job.inputs.into_iter().chain(job.output.clone()).collect::<Vec<_>>().join(" ");
        Self { summary: (&status).into(), run: origin.tag, pid: origin.pid, output: job.output, paths, detached }
    }
}

/// Remembers what is slow to learn.
pub struct Catalog {
    history: JobHistory,
    /// The records of finished jobs, which no longer change.
    finished: Mutex<HashMap<JobId, Arc<Recorded>>>,
    cluster: Mutex<ClusterListing>,
    answered: Condvar,
}

/// The cluster's last answer.
#[derive(Default)]
struct ClusterListing {
    jobs: Arc<[Summary]>,
    problem: Option<String>,
    asking: bool,
    answered_at: Option<Instant>,
}

impl Catalog {
    /// Reads nothing yet.
    pub fn new(history: JobHistory) -> Self {
        Self { history, finished: Mutex::default(), cluster: Mutex::default(), answered: Condvar::new() }
    }

    /// Every record that can be read, in no order.
    pub fn recorded(&self) -> Result<Vec<Arc<Recorded>>> {
        let mut finished = self.finished.lock();
        let ids = self.history.ids()?;
        let mut earlier = std::mem::replace(&mut *finished, HashMap::with_capacity(ids.len()));
        let mut records = Vec::with_capacity(ids.len());
        for id in ids {
            let entry = match earlier.remove(&id) {
                Some(entry) => entry,
                None => {
                    let Ok(Some(record)) = self.history.get(id) else { continue };
                    Arc::new(Recorded::from(record))
                }
            };
            if entry.summary.finished.is_some() {
                finished.insert(id, entry.clone());
            }
            records.push(entry);
        }
        Ok(records)
    }
}

/// The cluster's jobs, and why they may be out of date. A cluster that does not answer delays nobody.
fn cluster_jobs(console: &'static Console) -> (Arc<[Summary]>, Option<String>) {
    let Catalog { cluster, answered, .. } = &console.catalog;
    let mut known = cluster.lock();
    let is_stale = known.answered_at.is_none_or(|at| at.elapsed() > CLUSTER_INTERVAL);
    if console.place == Place::Cluster && !known.asking && is_stale {
        known.asking = true;
        std::thread::spawn(|| {
            let answer = console.jobs.cluster_jobs(true);
            let mut known = cluster.lock();
            known.asking = false;
            known.answered_at = Some(Instant::now());
            known.problem = answer.as_ref().err().map(ToString::to_string);
            if let Ok(jobs) = answer {
                known.jobs = jobs.iter().map(Summary::from).collect();
            }
            answered.notify_all();
        });
        answered.wait_while_for(&mut known, |known| known.asking, CLUSTER_TIMEOUT);
    }
    (known.jobs.clone(), known.problem.clone())
}

/// Every recorded job as it stands now, in no order.
pub fn current(console: &'static Console) -> Result<Vec<Arc<Recorded>>> {
    let mut records = console.catalog.recorded()?;
    // Nothing updates the record of a detached job, so only the cluster knows how that stands.
    if records.iter().any(|record| record.detached) {
        let (on_cluster, _) = cluster_jobs(console);
        let by_id: HashMap<_, _> = on_cluster.iter().map(|job| (&job.id, job)).collect();
        for record in records.iter_mut().filter(|record| record.detached) {
            if let Some(&job) = by_id.get(&record.summary.id) {
                Arc::make_mut(record).summary = job.clone();
            }
        }
    }
    Ok(records)
}

/// Which jobs to list.
#[derive(Deserialize)]
pub struct Search {
    /// Words that must all occur in the name, id, user or paths.
    #[serde(default)]
    search: String,
    /// States, separated by commas.
    #[serde(default)]
    state: String,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

/// A page of the list, newest first.
pub fn list(console: &'static Console, query: &Search) -> Result<Value> {
    let state = |name: &str| {
        serde_json::from_value(name.to_uppercase().into())
            .map_err(|_| howdah_core::Error::usage(format!("{name} is not a state")))
    };
    let states = query.state.split_terminator(',').map(state).collect::<Result<Vec<State>>>()?;
    let (on_cluster, problem) = cluster_jobs(console);
    // Runs are read first: a run that had ended by then has all its jobs on record.
    let mut runs = console.runs.summaries();
    let recorded = current(console)?;

    let mut unrecorded: HashMap<_, _> = on_cluster.iter().map(|job| (&job.id, job)).collect();
    let mut lines: Vec<(&Summary, &str)> = Vec::with_capacity(recorded.len());
    let mut jobs_by_run: HashMap<&str, Vec<Summary>> = HashMap::new();
    for entry in &recorded {
        unrecorded.remove(&entry.summary.id);
        lines.push((&entry.summary, &entry.paths));
        if let Some(run) = &entry.run {
            jobs_by_run.entry(run).or_default().push(entry.summary.clone());
        }
    }
    for job in unrecorded.into_values() {
        lines.push((job, ""));
    }
    for run in &mut runs {
        let jobs = jobs_by_run.remove(&*run.id).unwrap_or_default();
        runs::combine(run, &jobs);
        // A driver may go on, or fail, after all its jobs have succeeded, which the list must not hide.
        if !jobs.iter().any(|job| job.state == run.state || job.finished.is_none()) {
            lines.push((run, ""));
        }
    }

    let search = query.search.to_lowercase();
    let matches = |job: &Summary, paths: &str| {
        let text = [&job.name, &job.id, &job.user, paths].join(" ").to_lowercase();
        search.split_whitespace().all(|word| text.contains(word))
    };
    lines.retain(|(job, paths)| {
        (states.is_empty() || states.contains(&job.state)) && (search.is_empty() || matches(job, paths))
    });
    lines.sort_unstable_by(|(a, _), (b, _)| (b.started, &b.id).cmp(&(a.started, &a.id)));
    let total = lines.len();
    let jobs: Vec<_> = page(lines, query.offset, query.limit)?.map(|(job, _)| job).collect();
    Ok(json!({ "total": total, "jobs": jobs, "cluster_problem": problem }))
}
