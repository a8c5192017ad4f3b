//! Runs Hadoop's own application master as a child, and does what it leaves undone.
//!
//! That master neither checks that the output is new nor removes it after a failure. And since the executable starts
//! first, one that cannot run on the nodes fails the job at once, where Pipes would wait for it until tasks timed out.
//!
//! The master of Hadoop 3.5 also deletes the output's `_temporary` whenever its JVM shuts down in order. By then the
//! directory may hold the finished parts of its successor, or of a new job, which would commit without them. So the
//! JVM is killed before it gets that far.

use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use howdah_core::os::DeferredSignals;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{Files, commit};

use super::container::Container;
use super::marks::{self, Order};
use super::publisher::Publisher;
use super::scheduler::Scheduler;
use super::{application, draft, leftovers, output_dir};
use crate::staging::{ContainerPlan, END_NOTIFICATION, inside, shared_output};

/// With this option a signal ends the JVM at once, and runs none of its shutdown hooks.
const NO_SHUTDOWN_ON_SIGNALS: &str = "-Xrs";
/// After the job's end the JVM waits 5 s for clients that want its counters. It is given this much of them.
const LAST_QUESTIONS: Duration = Duration::from_secs(2);

/// The JVM's command line follows the master's flag.
pub(super) fn run(container: &Container, plan: &ContainerPlan, signals: &DeferredSignals) -> Result<ExitCode> {
    let files = Files::new(plan.conf())?;
    thread::scope(|scope| {
        match claim_output(&files, container, plan).and_then(|()| Publisher::start(scope, &files, plan)) {
            Ok(publisher) => supervise(&files, container, plan, publisher, signals),
            Err(error) => fail_job(&files, container, plan, &error),
        }
    })
}

fn supervise(
    files: &Files,
    container: &Container,
    plan: &ContainerPlan,
    publisher: Option<Publisher>,
    signals: &DeferredSignals,
) -> Result<ExitCode> {
    let mut words = std::env::args_os().skip(2);
    let java = words.next().ok_or_else(|| Error::usage("the command of Hadoop's application master is missing"))?;
    let mut command = Command::new(&java);
    command.arg(NO_SHUTDOWN_ON_SIGNALS).args(words);
    let mut master = command.spawn().context(|| format!("cannot start {}", java.display()))?;
    let exit = wait(&mut master, &watch(files, plan, container.attempt), signals)?;
    let is_published = publisher.map(Publisher::finish);

    if let Some(signal) = signals.received() {
        leftovers::if_job_is_over(files, plan, container);
        return Err(Error::new(ErrorKind::Cancelled, format!("the container received {signal}")));
    }
    match marks::order_for(files, &plan.dir, container.attempt)? {
        Order::Stop => Err(Error::new(ErrorKind::Cancelled, "the container has been given up")),
        Order::JobHasEnded => {
            // Only `_SUCCESS` tells the outcome here. Where the job writes none, the output is left to the client.
            let has_failed = match is_published {
                Some(is_published) => !is_published,
                None => commit::marks_success(plan.conf())? && !marks::has_success_file(files, plan)?,
            };
            if !has_failed {
                leftovers::after_success(files, plan);
            } else if !draft::is_left_to_client(files, plan)? {
                leftovers::after_failure(files, plan, container.attempt);
            }
            Ok(ExitCode::SUCCESS)
        }
        Order::GoOn if exit.success() => Ok(ExitCode::SUCCESS),
        Order::GoOn => {
            let error = Error::msg(format!("Hadoop's application master ended with {exit}"));
            // The attempt's number cannot tell, because YARN does not count a master that was preempted or lost.
            let failures = marks::count_failure(files, plan, container.attempt)?;
            if failures >= application::allowed_failures(plan.conf())? && !marks::is_committed(files, plan)? {
                return fail_job(files, container, plan, &error);
            }
            Err(error)
        }
    }
}

fn claim_output(files: &Files, container: &Container, plan: &ContainerPlan) -> Result {
    shared_output::check(&plan.output, plan.id)?;
    let owner = leftovers::owner(plan, container.attempt);
    if container.attempt == 1 {
        draft::recover(files, plan)?;
        return output_dir::claim(files, plan, &owner);
    }
    marks::stop_masters(files, plan, container.attempt - 1)?;
    draft::recover(files, plan)?;
    output_dir::take_over(files, plan, &owner)
}

/// Ends the job for good. The ResourceManager refuses that to a master that it has given up, which so removes nothing.
fn fail_job(files: &Files, container: &Container, plan: &ContainerPlan, cause: &Error) -> Result<ExitCode> {
    eprintln!("{cause}");
    Scheduler::register(plan.conf())?.finish(Some(&plan.mask(cause.clone()).to_string()), None)?;
    leftovers::after_failure(files, plan, container.attempt);
    Ok(ExitCode::SUCCESS)
}

/// Waits until the JVM has ended, and kills it on a signal or a message from `stop`.
fn wait(master: &mut Child, stop: &Receiver<()>, signals: &DeferredSignals) -> Result<ExitStatus> {
    loop {
        if let Some(exit) = master.try_wait()? {
            return Ok(exit);
        }
        if signals.received().is_some() || stop.try_recv().is_ok() {
            master.kill()?;
            return Ok(master.wait()?);
        }
        thread::sleep(inside::SIGNAL_INTERVAL);
    }
}

/// Sends a message when the JVM must stop. A thread does the looking, because the file system may be slow to answer.
fn watch(files: &Files, plan: &ContainerPlan, attempt: i32) -> Receiver<()> {
    let (sender, stop) = mpsc::channel();
    let (files, dir) = (files.clone(), plan.dir.clone());
    // The JVM sends that notification last, and may need several tries.
    let has_more_to_do = plan.conf().raw(END_NOTIFICATION).is_some();
    thread::spawn(move || {
        loop {
            thread::sleep(marks::WATCH_INTERVAL);
            match marks::order_for(&files, &dir, attempt) {
                Ok(Order::GoOn) | Err(_) => continue,
                Ok(Order::JobHasEnded) if has_more_to_do => return,
                Ok(Order::JobHasEnded) => thread::sleep(LAST_QUESTIONS),
                Ok(Order::Stop) => {}
            }
            // Nobody listens if the JVM has ended meanwhile.
            sender.send(()).ok();
            return;
        }
    });
    stop
}
