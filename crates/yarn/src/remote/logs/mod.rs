//! A job's logs: from the nodes while they keep them, and from a shared file system once they are aggregated.

mod aggregated;
mod directories;
mod indexed;
mod serialized;
mod tfile;
mod web;

use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::task::JobStatus;

use super::Cluster;
use super::source::{Attempt, ContainerLocation};

const NAMES: [&str; 3] = ["stderr", "stdout", "syslog"];
/// How much of the end of each file is fetched.
const LOG_LIMIT: u64 = 1 << 20;
/// How much of a failed attempt's standard error goes with its failure.
const CAUSE_LIMIT: u64 = 16 << 10;
/// How the lines start that a task's JVM prints by itself.
const JVM_NOISE: [&str; 5] = ["Picked up ", "log4j:", "SLF4J", "OpenJDK ", "NOTE: Picked up "];

/// The end of one log file that is not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    /// Whose it is: an attempt's id, or for an application master its container's.
    pub source: String,
    /// `stderr`, `stdout` or `syslog`.
    pub name: String,
    /// Its last mebibyte.
    pub text: String,
}

/// The logs of `attempts`, after those of the job's application masters if `with_masters`.
pub(super) fn of_job(cluster: &Cluster, job: &JobStatus, attempts: &[Attempt], with_masters: bool) -> Result<Vec<Log>> {
    let masters = if with_masters { web::masters(cluster, job.id) } else { Ok(Vec::new()) };
    let mut locations: Vec<_> =
        masters.iter().flatten().map(|location| (location.container.clone(), location)).collect();
    for Attempt { report, location } in attempts {
        // The tasks of an uber job share their master's container.
        if let Some(location) = location
            && locations.iter().all(|(_, seen)| seen.container != location.container)
        {
            locations.push((report.id.to_string(), location));
        }
    }
    let logs = fetch(cluster, job, &locations, with_masters, &NAMES, LOG_LIMIT)?;
    if logs.is_empty() {
        masters.map_err(|error| error.context(format!("cannot find the logs of {}", job.id)))?;
    }
    Ok(logs)
}

/// Why an attempt failed: what Hadoop recorded, and the end of the task's standard error.
pub(super) fn cause(cluster: &Cluster, job: &JobStatus, attempt: &Attempt) -> String {
    let recorded = attempt.report.failure.clone().unwrap_or_default();
    // A job that ran in its master's container, always the first, recorded the whole cause itself.
    let is_master = attempt.location.as_ref().is_some_and(|location| location.container.ends_with("_000001"));
    if is_master && !recorded.contains("\tat ") {
        return recorded;
    }
    let locations: Vec<_> = attempt.location.iter().map(|location| (String::new(), location)).collect();
    let stderr = match fetch(cluster, job, &locations, false, &["stderr"], CAUSE_LIMIT) {
        Ok(logs) => logs.into_iter().map(|log| log.text).collect::<String>(),
        Err(error) => return format!("{recorded}\nThe task's stderr cannot be read: {}", error.message()),
    };
    let own: Vec<_> = stderr.lines().filter(|line| !JVM_NOISE.iter().any(|noise| line.starts_with(noise))).collect();
    match own.join("\n").trim() {
        "" => recorded,
        // Of a Pipes task that failed, the JVM knows only that the connection closed. A howdah task prints the cause
        // last.
        stderr if recorded.contains("org.apache.hadoop.mapred.pipes.") => {
            format!("\n{stderr}").rsplit("\nhowdah: ").next().unwrap_or_default().trim().to_owned()
        }
        stderr => format!("{recorded}\nThe end of the task's stderr:\n{stderr}"),
    }
}

/// The files `names` of the containers at `locations`, each under its label. With `others`, aggregated logs of
/// containers that nobody remembers come too.
fn fetch(
    cluster: &Cluster,
    job: &JobStatus,
    locations: &[(String, &ContainerLocation)],
    others: bool,
    names: &[&str],
    limit: u64,
) -> Result<Vec<Log>> {
    let mut logs = Vec::new();
    let mut add = |source: &str, name: &str, bytes: &[u8]| {
        if !bytes.is_empty() {
            let text = String::from_utf8_lossy(bytes).into_owned();
            logs.push(Log { source: source.to_owned(), name: name.to_owned(), text });
        }
    };
    let mut served = Vec::new();
    let mut failure = None;
    let mut unreadable = Vec::new();
    for (label, location) in locations {
        // Every container has the first file, so without it the node has no logs of the container, or is down.
        match web::log(cluster, location, names[0], limit) {
            Ok(bytes) => add(label, names[0], &bytes),
            Err(error) => {
                failure = Some(error);
                continue;
            }
        }
        served.push(location.container.as_str());
        for name in &names[1..] {
            add(label, name, &web::log(cluster, location, name, limit).unwrap_or_default());
        }
    }
    if failure.is_some() || (others && job.state.is_finished()) {
        let label = |container: &str| {
            locations.iter().find(|(_, location)| location.container == container).map(|(label, _)| label)
        };
        let wanted = |container: &str, name: &str| {
            names.contains(&name) && !served.contains(&container) && (others || label(container).is_some())
        };
        let mut tails = aggregated::Tails::new(limit, &wanted);
        unreadable = aggregated::read(cluster.conf(), cluster.files(), job, &mut tails);
        for ((container, name), bytes) in &tails.found {
            add(label(container).unwrap_or(container), name, bytes);
        }
    }
    for error in unreadable {
        if logs.is_empty() {
            return Err(error);
        }
        log::warn!(target: "mapreduce.Job", "some logs of {} are missing: {}", job.id, error.message());
    }
    match failure {
        Some(error) if logs.is_empty() => Err(Error::new(ErrorKind::NotFound, error.message()).with_hint(
            error.hint().unwrap_or("a node keeps logs for three hours unless yarn.log-aggregation-enable is set"),
        )),
        Some(error) if !job.state.is_finished() => {
            log::warn!(target: "mapreduce.Job", "some logs of {} are missing: {}", job.id, error.message());
            Ok(logs)
        }
        _ => Ok(logs),
    }
}
