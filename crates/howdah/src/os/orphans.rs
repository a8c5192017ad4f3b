//! Keeps hold of processes whose parent has ended, so that none outlives this one. Only Linux can.

use std::fs;
use std::sync::OnceLock;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions, getpid, kill_process, waitid, waitpid};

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

/// One system call, where listing them reads all of `/proc`.
fn has_children() -> bool {
    waitid(WaitId::All, PEEK).is_ok()
}

fn children() -> Vec<Pid> {
    let child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        // `pid (name) state parent …`, where the name may hold anything.
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let parent = String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        (Pid::from_raw(parent) == Some(getpid())).then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}
