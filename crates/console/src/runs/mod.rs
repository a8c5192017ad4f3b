//! Runs: the commands that the console starts. A run submits any number of jobs, which carry its id as their tag.
//!
//! All that is known of a run is in its directory, and its process is not the console's to lose, so a console that
//! starts again goes on where the last one stopped.

mod directory;
mod queue;
mod supervisor;

use std::time::{Duration, Instant};

use howdah_core::{Error, Result, os};
use howdah_runtime::task::JobState;
use serde::{Deserialize, Serialize};

use self::directory::Description;
pub use self::queue::Runs;
pub use self::supervisor::supervise;
use crate::catalog::{self, State, Summary};
use crate::jobs::{self, LogTail};
use crate::reply::HttpResult;
use crate::request::JobRequest;
use crate::state::{Console, random_hex};
use crate::{check, command};

/// How many of the last lines of a command's log are shown on its page.
const LINES_SHOWN: usize = 40;
/// How long a request to kill waits for the command to end.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_KEY: usize = 100;

/// A run and its jobs.
#[derive(Serialize)]
pub struct RunDetail {
    #[serde(flatten)]
    summary: Summary,
    command: String,
    failure: Option<String>,
    /// What a command that has succeeded has printed, besides its routine messages.
    printed: Option<String>,
    /// Oldest first.
    jobs: Vec<Summary>,
}

/// How to submit.
#[derive(Deserialize)]
pub struct SubmitOptions {
    /// Whether to refuse what the plan objects to. Without it, a run may be queued before its input exists.
    #[serde(default)]
    check: bool,
    /// A second submission with the same key gives the run of the first.
    key: Option<String>,
}

/// Puts a request in the queue.
pub fn submit(console: &'static Console, request: &JobRequest, options: SubmitOptions) -> HttpResult<RunDetail> {
    if options.key.as_ref().is_some_and(|key| key.len() > LONGEST_KEY) {
        return Err(Error::usage(format!("a key has at most {LONGEST_KEY} bytes")).into());
    }
    let invocation = command::of(console, request)?.with_secrets(&request.secrets)?;
    if options.check
        && let Err(objection) = check::all(console, request)
    {
        // The first of two equal submissions is itself a reason to object to the second.
        let earlier = console.runs.with_key(options.key.as_deref()).ok_or(objection)?;
        return Ok(show(console, &earlier.id)?);
    }
    let started = os::now_millis();
    let redacted = request.redacted(console);
    let description = Description {
        version: directory::VERSION,
        id: format!("run_{started}_{}", random_hex::<4>()?),
        name: redacted.name(),
        place: request.place.unwrap_or(console.place),
        started,
        command: command::for_shell(console, request)?,
        request: redacted,
        key: options.key,
        output: request.output(console)?.map(|output| output.to_string()),
    };
    let run = console.runs.add(&description, &invocation)?;
    if run.id != description.id {
        return Ok(show(console, &run.id)?);
    }
    let command = description.command;
    Ok(RunDetail { summary: run.summary(), command, failure: None, printed: None, jobs: Vec::new() })
}

/// Turns the summary of a run's command into that of the whole run.
///
/// It runs until its command and all its jobs have ended, and has succeeded only if they all have.
pub fn combine(run: &mut Summary, jobs: &[Summary]) {
    let Some(latest) = jobs.iter().max_by_key(|job| (job.finished.is_none(), job.started)) else { return };
    if run.finished.is_none() || latest.finished.is_none() {
        (run.state, run.progress, run.finished) = (State::Job(JobState::Running), latest.progress, None);
        return;
    }
    run.finished = jobs.iter().map(|job| job.finished).max().flatten().max(run.finished);
    if run.state == State::Job(JobState::Killed) {
        return;
    }
    // A command fails when its job is killed, so the jobs say it better.
    for state in [JobState::Killed, JobState::Failed].map(State::Job) {
        if jobs.iter().any(|job| job.state == state) {
            (run.state, run.progress) = (state, 0.0);
        }
    }
}

/// One run.
pub fn show(console: &'static Console, id: &str) -> Result<RunDetail> {
    let run = console.runs.get(id)?;
    // The command is looked at first: if it had ended by then, all its jobs are on record.
    let mut summary = run.summary();
    let recorded = catalog::current(console)?;
    let own = recorded.iter().filter(|job| job.run.as_deref() == Some(id));
    let mut jobs: Vec<_> = own.map(|job| job.summary.clone()).collect();
    jobs.sort_by(|a, b| (a.started, &a.id).cmp(&(b.started, &b.id)));
    combine(&mut summary, &jobs);

    let (mut failure, mut printed) = (None, None);
    if let Some(ending) = run.ending().filter(|_| summary.finished.is_some()) {
        let log = run.log()?.map(|log| log.text).unwrap_or_default();
        let mut lines = notable_lines(&log);
        match summary.state {
            State::Job(JobState::Succeeded) => printed = Some(last(&lines)).filter(|text| !text.is_empty()),
            State::Job(JobState::Failed) => {
                let has_succeeded = ending.state == JobState::Succeeded;
                lines.push(if has_succeeded { "One of the command's jobs has failed." } else { &ending.how });
                failure = Some(last(&lines));
            }
            _ => {}
        }
    }
    Ok(RunDetail { summary, command: run.description()?.command, failure, printed, jobs })
}

/// A command's log without the routine messages and their indented lines, such as counters.
fn notable_lines(log: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut is_routine = false;
    for line in log.lines() {
        // A message starts with its date, time and level.
        let is_info = line.split(' ').nth(2) == Some("INFO");
        is_routine = is_info || (is_routine && line.starts_with('\t'));
        if !is_routine {
            lines.push(line);
        }
    }
    lines
}

fn last(lines: &[&str]) -> String {
    let left_out = lines.len().saturating_sub(LINES_SHOWN);
    let mark = if left_out > 0 { "[Earlier lines are in the log.]\n" } else { "" };
    format!("{mark}{}", lines[left_out..].join("\n"))
}

/// What the command has printed.
pub fn logs(console: &Console, id: &str) -> Result<Vec<LogTail>> {
    Ok(console.runs.get(id)?.log()?.into_iter().collect())
}

/// The request, with its secrets masked.
pub fn request(console: &Console, id: &str) -> Result<JobRequest> {
    Ok(console.runs.get(id)?.description()?.request)
}

/// Ends the command first, so that it submits nothing more, and then the jobs that it has left running.
pub fn kill(console: &'static Console, id: &str) -> Result {
    let run = console.runs.kill(id)?;
    let asked = Instant::now();
    while run.ending().is_none() && asked.elapsed() < KILL_TIMEOUT {
        std::thread::sleep(Duration::from_millis(20));
    }
    for job in show(console, id)?.jobs {
        if job.finished.is_none() {
            jobs::kill(console, &job.id)?;
        }
    }
    Ok(())
}
