//! One running command. A single thread serves its three pipes, so none of them can block the others.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use howdah_core::conf::Configuration;
use howdah_core::counters::{Builtin, Counters};
use howdah_core::{Context, Error, Result, os};
use howdah_runtime::task::IoCounts;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use super::backlog::Backlog;
use super::failure;
use super::phase::StreamingAttempt;
use super::pipe::{Parser, PipeOutput, Sink};
use super::processor::Role;
use super::rejects::Rejections;
use super::stderr::{self, Stderr};

/// A child may leave this much of its input unread, which is what Hadoop's buffer and a pipe hold.
const MAY_LEAVE_UNREAD: u64 = 192 << 10;
/// How soon a waiting thread notices that the job has been stopped.
const TICK: Duration = Duration::from_millis(50);
/// Scripts read and write 4 KiB at a time. Waking for each piece would cost as much as the script itself, so after a
/// round that moved less than this, we let the pipes fill for a moment.
const WORTH_WAKING: usize = 64 << 10;
const NAP: Duration = Duration::from_millis(1);
/// No nap comes before this many rounds, so a small task has none.
const EAGER_ROUNDS: u64 = 8;
/// How often a running child's progress, counters and status are passed on.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// What a job asks of its children.
pub struct Rules {
    must_exit_well: bool,
    /// A child that has written this many records may stop reading.
    may_stop_after: u64,
    record_limit: usize,
    pub stderr: stderr::Settings,
}

impl Rules {
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(Self {
            must_exit_well: conf.get_bool("stream.non.zero.exit.is.failure", true)?,
            may_stop_after: conf.get_int(failure::MAY_STOP_AFTER, i64::MAX)?.max(0).unsigned_abs(),
            record_limit: howdah_format::record_limit(conf)?,
            stderr: stderr::Settings::from_conf(conf)?,
        })
    }
}

/// A child process. Dropping it before it has ended kills its process group.
pub struct Child<'a> {
    task: &'a StreamingAttempt<'a>,
    role: Role,
    process: std::process::Child,
    status: Option<ExitStatus>,
    exit_notice: Option<OwnedFd>,
    stdin: Option<PipeWriter>,
    /// Its end of its stdin. Holding it too lets us count what it left unread, whatever the timing was.
    stdin_backlog: PipeReader,
    /// What it was offered after it had ended.
    unwritten: u64,
    stdout: Option<PipeReader>,
    stderr: Option<PipeReader>,
    parser: Parser<'a>,
    messages: Stderr<'a>,
    rounds: u64,
    /// The most bytes that one read or write has moved in this round.
    moved: usize,
    backlog: Backlog,
    /// What has been counted for it since the last report.
    unreported: Counters,
    reported_at: Instant,
    /// Whether it has been given any input. The counters of a reducer that gets none are dropped.
    is_fed: bool,
}

impl<'a> Child<'a> {
    /// Starts the command of `role`, which writes records laid out as `output`.
    pub fn start(task: &'a StreamingAttempt<'a>, role: Role, output: &'a PipeOutput) -> Result<Self> {
        let ctx = task.ctx();
        // Past 64 MiB in all, Linux gives a user only tiny pipes.
        let capacity = ((8 << 20) / ctx.workers()).clamp(64 << 10, 1 << 20);
        let (stdin_backlog, stdin) = os::large_pipe(capacity)?;
        let (stdout, its_stdout) = os::large_pipe(capacity)?;
        let (stderr, its_stderr) = io::pipe()?;
        for ours in [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()] {
            ioctl_fionbio(ours, true)?;
        }
        let process = task.spawn(role, stdin_backlog.try_clone()?, its_stdout, its_stderr)?;
        Ok(Self {
            task,
            role,
            exit_notice: os::exit_notice(&process),
            process,
            status: None,
            stdin: Some(stdin),
            stdin_backlog,
            unwritten: 0,
            stdout: Some(stdout),
            stderr: Some(stderr),
            parser: Parser::new(output, task.rules().record_limit),
            messages: Stderr::new(&task.rules().stderr, task.attempt(), role),
            rounds: 0,
            moved: 0,
            backlog: Backlog::default(),
            unreported: Counters::new(),
            reported_at: Instant::now(),
            is_fed: false,
        })
    }

    /// Writes `bytes` to the child, and meanwhile passes its records to `sink`. Returns whether it takes more.
    pub fn feed(&mut self, bytes: &[u8], sink: &mut impl Sink) -> Result<bool> {
        self.write(bytes, sink).map_err(|error| self.explain(error))
    }

    /// Says what the input so far is worth as the phase's progress. That is reported as the child reads it.
    pub fn add_progress(&mut self, amount: u64) {
        self.backlog.progress += amount;
    }

    /// Counts one of Hadoop's counters along with the child's own.
    pub fn count(&mut self, counter: Builtin, amount: u64) {
        self.unreported.count(counter, amount);
    }

    /// Ends the child's input, and waits for it to end well. Returns the counters that it has not yet passed on.
    pub fn finish(&mut self, sink: &mut impl Sink) -> Result<Counters> {
        self.wait_for_end(sink).map_err(|error| self.explain(error))?;
        self.advance(0);
        Ok(self.take_new_counts())
    }

    /// The records that it has refused since the last call.
    pub fn take_rejections(&mut self) -> Rejections {
        std::mem::take(&mut self.messages.rejections)
    }

    fn write(&mut self, mut bytes: &[u8], sink: &mut impl Sink) -> Result<bool> {
        self.task.ctx().check()?;
        while let Some(stdin) = self.stdin.as_mut().filter(|_| !bytes.is_empty()) {
            let written = ready(stdin.write(bytes))?.unwrap_or(0);
            bytes = &bytes[written..];
            self.backlog.bytes += written as u64;
            self.is_fed = true;
            self.moved = self.moved.max(written);
            if bytes.is_empty() { self.read_stdout(sink)? } else { self.serve(sink)? }
        }
        self.report_if_due()?;
        self.unwritten += bytes.len() as u64;
        if self.unwritten > MAY_LEAVE_UNREAD {
            return self.wait_for_end(sink).map(|()| false);
        }
        Ok(true)
    }

    fn report_if_due(&mut self) -> Result {
        if self.reported_at.elapsed() < REPORT_INTERVAL {
            return Ok(());
        }
        self.reported_at = Instant::now();
        self.advance(ioctl_fionread(&self.stdin_backlog)?);
        let attempt = self.task.attempt();
        attempt.send_status_if_due();
        if self.is_fed {
            attempt.add_counts(IoCounts::default(), &self.take_new_counts());
        }
        Ok(())
    }

    fn take_new_counts(&mut self) -> Counters {
        let mut counts = self.messages.take_new_counts();
        counts.merge(&std::mem::take(&mut self.unreported));
        counts
    }

    /// Reports the progress of all input but the `unread` bytes.
    fn advance(&mut self, unread: u64) {
        self.task.ctx().advance(self.role.kind(), self.backlog.settle(unread));
    }

    fn wait_for_end(&mut self, sink: &mut impl Sink) -> Result {
        self.stdin = None;
        while !self.has_ended() {
            self.serve(sink)?;
        }
        self.drain_stderr()?;
        self.parser.finish(sink)?;
        let unread = self.unwritten + ioctl_fionread(&self.stdin_backlog)?;
        if unread > MAY_LEAVE_UNREAD && self.parser.records() < self.task.rules().may_stop_after {
            return Err(failure::stopped_reading(self.role));
        }
        Ok(())
    }

    /// Its own children may write on after it has exited, and none of that may be lost.
    fn has_ended(&self) -> bool {
        self.status.is_some() && self.stdout.is_none()
    }

    /// Waits until the child can be written to, has written or has exited, and takes what it wrote.
    fn serve(&mut self, sink: &mut impl Sink) -> Result {
        self.rounds += 1;
        if std::mem::take(&mut self.moved) < WORTH_WAKING && self.rounds > EAGER_ROUNDS {
            self.poll(PollFlags::empty(), NAP)?;
        }
        let started = Instant::now();
        let [_, stdout, stderr, exit] = loop {
            self.task.ctx().check()?;
            self.report_if_due()?;
            // Where the system gives no descriptor that signals the exit, we have to keep asking for it.
            let must_ask = self.exit_notice.is_none() && self.status.is_none();
            let patience = if must_ask && self.stdout.is_none() { NAP } else { TICK };
            let mut events = self.poll(PollFlags::all(), patience)?;
            let [.., exit] = &mut events;
            *exit |= must_ask && self.process.try_wait()?.is_some();
            if events.contains(&true) {
                break events;
            }
            if let Some(timeout) = self.task.ctx().timeout()
                && started.elapsed() > timeout
            {
                return Err(match self.status {
                    Some(_) => failure::outlived(self.role, timeout),
                    None => failure::timed_out(self.role, timeout),
                });
            }
        };
        if stderr {
            self.read_stderr()?;
        }
        if exit {
            let status = *self.status.insert(self.task.reap(&mut self.process)?);
            self.exit_notice = None;
            if !status.success() && self.task.rules().must_exit_well {
                return Err(failure::exited(status, self.task.command_line(self.role)));
            }
        }
        if stdout {
            self.read_stdout(sink)?;
        }
        if self.has_ended() {
            self.stdin = None;
        }
        Ok(())
    }

    /// Which of stdin, stdout, stderr and the exit need attention. Without `interest`, only a closed pipe, stderr and
    /// the exit end the wait.
    fn poll(&self, interest: PollFlags, patience: Duration) -> Result<[bool; 4]> {
        let watched = [
            self.stdin.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::OUT & interest)),
            self.stdout.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN & interest)),
            self.stderr.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            self.exit_notice.as_ref().map(|notice| (notice.as_fd(), PollFlags::IN)),
        ];
        let mut fds: Vec<_> = watched.iter().flatten().map(|(fd, flags)| PollFd::new(fd, *flags)).collect();
        match poll(&mut fds, Some(&Timespec::try_from(patience)?)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error).context(|| "poll"),
        }
        let mut answers = fds.iter().map(|fd| !fd.revents().is_empty());
        Ok(watched.map(|slot| slot.is_some() && answers.next() == Some(true)))
    }

    /// Empties the pipe, but goes back to the other pipes if the child keeps it full.
    fn read_stdout(&mut self, sink: &mut impl Sink) -> Result {
        for _ in 0..8 {
            let Some(stdout) = &mut self.stdout else { break };
            let space = self.parser.space();
            let room = space.len();
            match ready(stdout.read(space))? {
                None => break,
                Some(0) => self.stdout = None,
                Some(read) => {
                    self.moved = self.moved.max(read);
                    self.parser.advance(read, sink)?;
                    if read < room {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn read_stderr(&mut self) -> Result {
        let mut buffer = [0; 64 << 10];
        match self.stderr.as_mut().map(|pipe| ready(pipe.read(&mut buffer))).transpose()?.flatten() {
            None => {}
            Some(0) => self.stderr = None,
            Some(read) => self.messages.accept(&buffer[..read])?,
        }
        Ok(())
    }

    /// Takes what is in the pipe now. A daemon that the child left behind may hold it open for ever.
    fn drain_stderr(&mut self) -> Result {
        let mut rest = Vec::new();
        if let Some(pipe) = self.stderr.take() {
            let waiting = ioctl_fionread(&pipe)?;
            pipe.take(waiting).read_to_end(&mut rest)?;
        }
        self.messages.accept(&rest).and(self.messages.finish())
    }

    #[cold]
    fn explain(&mut self, error: Error) -> Error {
        // The first error is the one to report.
        let _ = self.drain_stderr();
        failure::with_evidence(error, self.role, self.task, self.messages.last_lines())
    }
}

impl Drop for Child<'_> {
    fn drop(&mut self) {
        if self.status.is_none() {
            self.task.kill_children();
            let _ = self.task.reap(&mut self.process);
        }
    }
}

/// The result of a read or a write that does not wait; `None` if it would have had to.
fn ready(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => Ok(None),
        other => other.map(Some),
    }
}
