//! Submitting jobs from a program. There is one test, because signals and the environment belong to the process.

use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::executor::{Attempt, MapInput, MapPhase, ReducePhase, Worker};
use howdah_runtime::launch::{self, Style};
use howdah_runtime::spec::{FRAMEWORK, OUTPUT, ProgramKind, Step, StepInput, StepSpec};
use howdah_runtime::task::{JobState, Program, TaskContext};
use signal_hook::consts::SIGTERM;
use signal_hook::low_level::raise;

/// A program whose first map runs a function, while its second waits.
#[derive(Clone, Copy)]
struct Doing(fn(&TaskContext) -> Result);

impl Program for Doing {
    fn map(&self, phase: &MapPhase) -> Result {
        phase.run(&phase.whole_tasks(), || Ok(*self))
    }

    fn reduce(&self, _: &ReducePhase) -> Result {
        unreachable!("no map succeeds")
    }
}

impl Worker<MapInput<'_>> for Doing {
    fn run(&mut self, attempt: &Attempt, input: MapInput<'_>) -> Result {
        if input.task.index == 0 { self.0(attempt.ctx()) } else { wait_until_stopped(attempt.ctx()) }
    }
}

fn wait_until_stopped(ctx: &TaskContext) -> Result {
    let (sender, stopped) = mpsc::channel();
    let _hook = ctx.on_cancel(move || sender.send(()).unwrap());
    stopped.recv()?;
    ctx.check()
}

#[test]
fn a_program_keeps_control_of_its_jobs_and_its_signals() {
    let dir = tempfile::tempdir().unwrap();
    // SAFETY: this is the process's only test, and it has started no thread.
    unsafe { std::env::set_var("HOWDAH_HOME", dir.path().join("home")) };
    howdah_yarn::register();
    let output = dir.path().join("out");
    let step = |work, settings: &[(&str, &str)]| {
        let conf = Configuration::from_pairs([&[(OUTPUT, output.to_str().unwrap())], settings].concat());
        let mut spec = StepSpec::from_conf(conf, ProgramKind::Compiled).unwrap();
        spec.inputs.push(StepInput::Generated(2));
        Step::new(spec, Arc::new(Doing(work)))
    };
    let handled = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTERM, handled.clone()).unwrap();

    // Submitting leaves the program's handler in place.
    let job = launch::submit(step(wait_until_stopped, &[])).unwrap();
    raise(SIGTERM).unwrap();
    assert!(handled.swap(false, Ordering::SeqCst));
    assert_eq!(job.status().unwrap().state, JobState::Running);
    job.kill().unwrap();
    assert_eq!(job.wait().unwrap().state, JobState::Killed);

    // So does waiting and printing. This job raises the signal once the wait has begun, which its first line shows.
    static WAITING: AtomicBool = AtomicBool::new(false);
    struct NoticeWait;
    impl log::Log for NoticeWait {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            WAITING.fetch_or(record.target() == "mapreduce.Job", Ordering::SeqCst);
        }
        fn flush(&self) {}
    }
    log::set_logger(&NoticeWait).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    static SEEN_AT_ONCE: AtomicBool = AtomicBool::new(false);
    static HANDLED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
    HANDLED.set(handled.clone()).unwrap();
    let raise_during_wait = |_: &TaskContext| {
        while !WAITING.load(Ordering::SeqCst) {
            std::thread::yield_now();
        }
        raise(SIGTERM)?;
        SEEN_AT_ONCE.store(HANDLED.get().unwrap().swap(false, Ordering::SeqCst), Ordering::SeqCst);
        Err(Error::msg("done"))
    };
    let job = launch::submit(step(raise_during_wait, &[])).unwrap();
    assert_eq!(job.wait_and_print(Style::Plain).unwrap().state, JobState::Failed);
    assert!(SEEN_AT_ONCE.load(Ordering::SeqCst));

    // In the foreground a signal kills the job, and reaches the handler afterwards.
    let waiting = step(wait_until_stopped, &[]);
    let run = launch::RunReporter::begin_in_foreground(&waiting.spec.conf, Style::Plain).unwrap();
    let job = run.submit(waiting).unwrap();
    raise(SIGTERM).unwrap();
    assert_eq!(run.wait_and_print(&job, Style::Plain).unwrap().state, JobState::Killed);
    assert!(!handled.load(Ordering::SeqCst));
    drop((job, run));
    assert!(handled.load(Ordering::SeqCst));

    // A panic stops the other workers, and is the job's cause of failure.
    let failed = launch::submit(step(|_| panic!("bad record"), &[])).unwrap().wait().unwrap();
    assert_eq!(failed.state, JobState::Failed);
    assert!(failed.failure.is_some_and(|cause| cause.contains(file!()) && cause.ends_with("bad record")));

    // This program does not serve tasks, so the cluster is never called.
    let cluster = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = cluster.local_addr().unwrap().to_string();
    let on_yarn = step(wait_until_stopped, &[(FRAMEWORK, "yarn"), ("yarn.resourcemanager.address", &address)]);
    assert!(launch::submit(on_yarn).is_err_and(|error| error.kind() == ErrorKind::Usage));
    cluster.set_nonblocking(true).unwrap();
    assert!(cluster.accept().is_err());

    assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 1, "only the records are left");
}
