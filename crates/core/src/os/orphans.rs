//! Keeps hold of processes whose parent has ended, so that none outlives this one. Only Linux can.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, kill_process_group, waitid, waitpid,
};

const PEEK: WaitIdOptions = WaitIdOptions::EXITED.union(WaitIdOptions::NOHANG).union(WaitIdOptions::NOWAIT);

/// The children that were there before any was adopted, such as the `tee` of a shell's `2> >(tee log)`.
static SPARED: OnceLock<Vec<Pid>> = OnceLock::new();

/// Makes this process the parent of every descendant that loses its own. The children that it has now are left alone.
pub fn adopt_orphans() -> std::io::Result<()> {
    let existing = if has_children() { children() } else { Vec::new() };
    SPARED.get_or_init(|| existing);
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(getpid()))?;
    Ok(())
}

/// Collects the adopted processes that have ended. The children in `own` are left to whoever waits for them.
pub fn reap_orphans(own: &[u32]) {
    if let Ok(Some(_)) = waitid(WaitId::All, PEEK) {
        for child in children().into_iter().filter(|child| !own.contains(&child.as_raw_pid().cast_unsigned())) {
            let _ = waitpid(Some(child), WaitOptions::NOHANG);
        }
    }
}

/// Kills every child but those that [`adopt_orphans`] found, then the children that it inherits from them, and so on.
pub fn kill_orphans() {
    let spared = SPARED.get().map_or(&[][..], Vec::as_slice);
    while has_children() {
        let mut children = children();
        children.retain(|child| !spared.contains(child) && kill_process(*child, Signal::KILL).is_ok());
        if children.is_empty() {
            return;
        }
        for child in children {
            let _ = waitpid(Some(child), WaitOptions::empty());
        }
    }
}

/// Sends `signal` to a process and all its descendants. Each is frozen first, so none escapes by starting another.
pub fn signal_tree(root: Pid, signal: Signal) {
    let mut tree = Vec::new();
    let mut found = vec![root];
    while !found.is_empty() {
        for pid in found {
            let _ = kill_process(pid, Signal::STOP);
            tree.push(pid);
        }
        found = children_of(&tree);
        found.retain(|child| !tree.contains(child));
    }
    for pid in tree {
        let _ = kill_process(pid, signal);
    }
}

/// Has the child continue, should it be frozen, when the thread that starts it ends. It can then see that it is alone.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn thaw_when_orphaned(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(rustix::process::set_parent_process_death_signal(Some(Signal::CONT))?)
        });
    }
}

/// Kills every process that was started with `mark` in its environment, and any group that such a process leads.
pub(super) fn kill_marked(mark: &str) {
    let is_marked = |environment: Vec<u8>| memchr::memmem::find(&environment, mark.as_bytes()).is_some();
    let mut killed = HashSet::new();
    // One may start another while we look, so we look until there is no new one.
    loop {
        let before = killed.len();
        for (pid, directory) in processes() {
            if fs::read(directory.join("environ")).is_ok_and(is_marked) && killed.insert(pid) {
                let _ = kill_process_group(pid, Signal::KILL);
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        if killed.len() == before {
            return;
        }
    }
}

/// One system call, where listing them reads all of `/proc`.
fn has_children() -> bool {
    waitid(WaitId::All, PEEK).is_ok()
}

fn children() -> Vec<Pid> {
    children_of(&[getpid()])
}

fn children_of(parents: &[Pid]) -> Vec<Pid> {
    let child = |(pid, directory): (Pid, PathBuf)| {
        // `pid (name) state parent …`, where the name may hold anything.
        let stat = fs::read(directory.join("stat")).ok()?;
        let parent = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        parents.contains(&Pid::from_raw(parent)?).then_some(pid)
    };
    processes().filter_map(child).collect()
}

/// Every process, with its directory in `/proc`.
fn processes() -> impl Iterator<Item = (Pid, PathBuf)> {
    let process = |entry: fs::DirEntry| Some((Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?, entry.path()));
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process)
}
