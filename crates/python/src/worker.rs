//! Python processes. Each serves one thread at a time, and lasts for the whole job unless it fails.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::Arc;

use howdah::job::{Counter, Side};
use howdah_core::conf::Secrets;
use howdah_core::os::ProcessGroup;
use howdah_core::{Error, Result};
use howdah_pywire::message::BATCH;
use howdah_runtime::executor::Attempt;
use howdah_runtime::task::TaskContext;
use parking_lot::Mutex;
use rustix::fs::OFlags;

use crate::interpreter::{Interpreter, WRONG_VERSION};

/// Gives workers the terminal, and has them stop in `pdb` at an exception.
pub const PDB: &str = "howdah.python.pdb";

/// How many of a crashed worker's last lines its error shows.
const LAST_LINES: usize = 20;

/// A job's workers, and what each must be given.
pub struct Pool {
    interpreter: Interpreter,
    /// The pickled functions, and then the job's own side files.
    pub files: Vec<Side<Vec<u8>>>,
    pub counters: Vec<Counter>,
    pub idle: Mutex<Vec<Worker>>,
    /// It is started with the first worker.
    group: Mutex<Option<Arc<ProcessGroup>>>,
}

impl Pool {
    pub fn new(interpreter: Interpreter, files: Vec<Side<Vec<u8>>>, counters: Vec<Counter>) -> Self {
        Self { interpreter, files, counters, idle: Mutex::default(), group: Mutex::default() }
    }

    /// Starts a process, which has yet to be given the files.
    pub fn spawn(&self, ctx: &TaskContext) -> Result<Worker> {
        let (socket, their_socket) = UnixStream::pair()?;
        for end in [&socket, &their_socket] {
            rustix::net::sockopt::set_socket_send_buffer_size(end, 8 * BATCH)?;
        }
        let printed = tempfile::tempfile_in(ctx.scratch_dir())?;
        rustix::fs::fcntl_setfl(&printed, OFlags::APPEND)?;
        // A copy made by `dup` is inherited.
        let terminal = ctx.spec().conf.get_bool(PDB, false)?.then(|| rustix::io::dup(std::io::stdin())).transpose()?;
        let mut command = self.interpreter.command(ctx, terminal.as_ref().map_or(-1, AsRawFd::as_raw_fd))?;
        command.stdin(OwnedFd::from(their_socket));
        // Only our own process group may read from the terminal.
        let group = if terminal.is_some() { None } else { Some(self.group()?) };
        let child = match &group {
            Some(group) => group.spawn(command.stdout(printed.try_clone()?).stderr(printed.try_clone()?)),
            None => command.spawn(),
        };
        let program = PathBuf::from(command.get_program());
        let child = child.map_err(|error| self.interpreter.unfit(&program, &format!("cannot be run: {error}")))?;
        let log = Log { printed, secrets: Secrets::of(&ctx.spec().conf), last_lines: VecDeque::new() };
        Ok(Worker { child, program, group, socket: Arc::new(socket), received: Vec::new(), log })
    }

    fn group(&self) -> Result<Arc<ProcessGroup>> {
        let mut slot = self.group.lock();
        let group = match slot.take() {
            Some(group) => group,
            None => Arc::new(ProcessGroup::start()?),
        };
        Ok(slot.insert(group).clone())
    }

    /// Says why `worker` has closed its socket.
    pub fn cause_of_death(&self, worker: &mut Worker, attempt: &Attempt) -> Error {
        let status = match worker.reap() {
            Ok(status) => status,
            Err(error) => return error.into(),
        };
        let _ = worker.log.move_to(attempt);
        let last_lines = Vec::from(std::mem::take(&mut worker.log.last_lines));
        if status.code() == Some(WRONG_VERSION)
            && let [version] = &last_lines[..]
        {
            return self.interpreter.unfit(&worker.program, &format!("is Python {version}"));
        }
        let is_killed = status.signal() == Some(rustix::process::Signal::KILL.as_raw());
        let mut cause = match status.code() {
            Some(code) => format!("the Python worker has exited with the status {code}"),
            None if is_killed => "the Python worker was killed by SIGKILL, most likely for lack of memory".to_owned(),
            None => format!("the Python worker has crashed, with {status}"),
        };
        if !last_lines.is_empty() {
            cause += &format!("\nthe end of its log:\n    {}", last_lines.join("\n    "));
        }
        let error = Error::user_code(cause);
        if is_killed {
            return error.with_hint("hold less in the job's functions, or lower howdah.workers or howdah.memory");
        }
        error
    }
}

/// A process, which is killed when this is dropped.
pub struct Worker {
    child: Child,
    program: PathBuf,
    group: Option<Arc<ProcessGroup>>,
    pub socket: Arc<UnixStream>,
    /// The body of its latest message.
    pub received: Vec<u8>,
    pub log: Log,
}

impl Worker {
    fn reap(&mut self) -> std::io::Result<ExitStatus> {
        match &self.group {
            Some(group) => group.reap(&mut self.child),
            None => self.child.wait(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.reap();
    }
}

/// What a worker prints. It goes to a file, which unlike a pipe never blocks, and so needs no thread to drain it.
pub struct Log {
    printed: File,
    secrets: Secrets,
    last_lines: VecDeque<String>,
}

impl Log {
    /// Moves what is new to the log of `attempt`. The worker must be waiting, or have ended.
    pub fn move_to(&mut self, attempt: &Attempt) -> Result {
        if self.printed.metadata()?.len() == 0 {
            return Ok(());
        }
        self.printed.seek(SeekFrom::Start(0))?;
        let mut log = attempt.log_file().map(std::io::BufWriter::new);
        for line in BufReader::new(&self.printed).split(b'\n') {
            let line = line?;
            let line = self.secrets.hide_values(&line);
            if let Some(log) = &mut log {
                // A job does not fail for the sake of its log.
                let _ = log.write_all(&line).and_then(|()| log.write_all(b"\n"));
            }
            if self.last_lines.len() == LAST_LINES {
                self.last_lines.pop_front();
            }
            self.last_lines.push_back(String::from_utf8_lossy(&line).chars().take(300).collect());
        }
        Ok(self.printed.set_len(0)?)
    }
}
