//! Child processes that cannot outlive this one, and the pipes to them.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// Waits for the end of its input, then kills its own process group. It ignores what scripts send with `kill 0`.
const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

/// A process group that is killed when this is dropped, or when this process dies in any way.
///
/// The group's leader is a shell that waits on a pipe from us. `PR_SET_PDEATHSIG` would miss the children's own
/// children, and would cost a `fork` of all our page tables for each child.
pub struct ProcessGroup {
    guard: Child,
}

impl ProcessGroup {
    /// Starts an empty group.
    pub fn start() -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD]).env_clear().current_dir("/").process_group(0);
        Ok(Self { guard: shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()? })
    }

    /// Starts `command` in the group.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(Pid::from_child(&self.guard).as_raw_pid()).spawn()
    }

    /// Kills all that is in the group. Start no more in it afterwards.
    pub fn kill(&self) {
        // The guard is not reaped before the drop, so the group's number cannot have passed to another.
        let _ = kill_process_group(Pid::from_child(&self.guard), Signal::KILL);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        let _ = self.guard.wait();
    }
}

/// A pipe that holds `capacity` bytes, if the system allows that many.
pub fn large_pipe(capacity: usize) -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    super::enlarge_pipe(&writer, capacity);
    Ok((reader, writer))
}

/// A descriptor that becomes readable when `child` ends. Only Linux has them, from 5.3 on.
#[cfg(target_os = "linux")]
pub fn exit_notice(child: &Child) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_child(child), rustix::process::PidfdFlags::empty()).ok()
}

/// A descriptor that becomes readable when `child` ends. Only Linux has them.
#[cfg(not(target_os = "linux"))]
pub fn exit_notice(_child: &Child) -> Option<OwnedFd> {
    None
}
