//! One run of a JVM, and what this process does for it: sorting, the job history, and cleaning up.
//!
//! The JVM asks and this process answers, over [links](link). `java/howdah/Session.java` is the other end.

mod exchange;
mod job;
mod link;
mod request;
mod server;
mod settings;
mod side_links;
mod text_input;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use howdah_core::conf::{Configuration, NATIVE_KEYS};
use howdah_core::os::{self, DeferredSignals, Lease, Pool};
use howdah_core::{Context, Result};
use howdah_runtime::task::Cancel;
use rustix::process::{Pid, Signal, kill_process};

use self::server::Server;
use super::bridge::option;
use super::code::Code;
use super::compile::write_all;
use super::{Installation, connectors};

const LOGGER: &str = "howdah.Launcher";

/// How long a JVM gets to clean up after a signal.
const GRACE: Duration = Duration::from_secs(15);

/// Whether a session's jobs are announced in the log and kept in the job history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reporting {
    /// For the user's jobs.
    On,
    /// For dry runs, and for the job that howdah runs to make a class-data archive.
    Off,
}

/// A private directory for one JVM's pipes, staging files and job jar. Signals wait until it has been removed.
pub(super) struct Session {
    lease: Lease,
    conf: Configuration,
    hadoop: Installation,
    reporting: Reporting,
    signals: DeferredSignals,
}

/// `java` with all its options, for the driver and for the workers that the driver starts with its own variables.
pub(super) struct Jvms {
    pub driver: Command,
    pub worker: Command,
}

/// How a JVM ended.
#[derive(PartialEq, Eq)]
pub(super) enum Exit {
    Code(u8),
    /// Java's exception says why the main class could not be run.
    NoMain(String),
}

impl Session {
    pub fn new(conf: &Configuration, hadoop: &Installation, reporting: Reporting) -> Result<Self> {
        let signals = DeferredSignals::start();
        let lease = Pool::inside(&os::disk_temp_dir()).lease()?;
        let defaults = connectors::defaults(conf, hadoop).to_xml();
        write_all(&lease.path().join("defaults"), &[(connectors::DEFAULTS_FILE, &defaults)])?;
        Ok(Self { lease, conf: conf.clone(), hadoop: hadoop.clone(), reporting, signals })
    }

    pub fn directory(&self) -> &Path {
        self.lease.path()
    }

    /// Runs `class` in the driver's JVM. The class path of each JVM has the bridge and `user_entries`.
    pub fn run(
        &self,
        jvms: Jvms,
        code: &Code,
        user_entries: &[PathBuf],
        class: &str,
        args: &[OsString],
    ) -> Result<Exit> {
        let (site, hadoop) = (self.conf.clone(), self.hadoop.clone());
        let Jvms { driver: mut java, mut worker } = jvms;
        let session = option("-Dhowdah.session=", self.directory());
        worker.arg(&session).arg("howdah.WorkerMain");
        let server = Arc::new(Server::new(self.directory(), site, hadoop, self.reporting, code, user_entries, &worker));
        server.connect()?;
        let native_keys = NATIVE_KEYS.map(|(key, idle)| format!("{key}={idle}"));
        java.arg(format!("-Dhowdah.native-keys={}", native_keys.join(",")));
        java.arg(session).args(["howdah.Main", class]).args(args);
        os::adopt_orphans()?;
        let child = java.spawn().context(|| java.get_program().display().to_string())?;
        let status = wait(child, &self.signals, &server.cancel)?;
        let ending = server.end(status);
        if let Some(cause) = ending.no_main {
            return Ok(Exit::NoMain(cause));
        }
        // A shell reports a process that a signal ended as 128 plus the signal's number.
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8;
        Ok(Exit::Code(if code == 0 && ending.cut_short { 1 } else { code }))
    }
}

/// Waits for the JVM, and passes on a request to end.
fn wait(mut child: Child, signals: &DeferredSignals, cancel: &Cancel) -> Result<ExitStatus> {
    let pid = Pid::from_child(&child);
    let own = [child.id()];
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    let mut asked: Option<Instant> = None;
    loop {
        if let Ok(status) = ended.recv_timeout(Duration::from_millis(100)) {
            return Ok(status?);
        }
        os::reap_orphans(&own);
        // An error here means that the JVM has just ended.
        match asked {
            None if signals.received().is_some() => {
                asked = Some(Instant::now());
                cancel.kill("interrupted by a signal");
                let _ = kill_process(pid, Signal::TERM);
            }
            Some(asked) if asked.elapsed() > GRACE => {
                let _ = kill_process(pid, Signal::KILL);
            }
            _ => {}
        }
    }
}
