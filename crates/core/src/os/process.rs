//! Naming a process so that another, which finds the name on a server, can tell whether it has ended.

use std::{fs, io};

use serde::{Deserialize, Serialize};

/// One process, on any machine and at any time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Those who share this see the same processes in `/proc`: one boot of one kernel, one namespace and one user.
    view: String,
    id: u32,
    /// When it started, in ticks since the boot. An id is used again, but not with the same time.
    started: u64,
}

impl Process {
    /// This process, if the system tells enough about it.
    pub fn current() -> Option<Self> {
        let id = std::process::id();
        // In a container, `/proc` may be that of another namespace, where the id is another process's.
        if fs::read_link("/proc/self").ok()?.as_os_str() != id.to_string().as_str() {
            return None;
        }
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let namespace = fs::read_link("/proc/self/ns/pid").ok()?;
        let view = format!("{} {} {}", boot.trim(), namespace.display(), uzers::get_effective_uid());
        Some(Self { view, id, started: start_time(id).ok()?? })
    }

    /// The process as the name of a file, on any store.
    pub fn to_name(&self) -> String {
        // HDFS allows no colon in a name.
        format!("{}_{}_{}", self.id, self.started, self.view.replace(':', "="))
    }

    /// Reads what [`to_name`](Self::to_name) has written.
    pub fn from_name(name: &str) -> Option<Self> {
        let (id, rest) = name.split_once('_')?;
        let (started, view) = rest.split_once('_')?;
        Some(Self { view: view.replace('=', ":"), id: id.parse().ok()?, started: started.parse().ok()? })
    }

    /// Whether it is known to have ended. Nothing is known of a process on another machine.
    pub fn has_ended(&self) -> bool {
        let is_visible = Self::current().is_some_and(|current| current.view == self.view);
        is_visible && start_time(self.id).is_ok_and(|started| started != Some(self.started))
    }
}

/// When the process with `id` started; `None` if there is none, or it only waits for its parent.
fn start_time(id: u32) -> io::Result<Option<u64>> {
    let stat = match fs::read(format!("/proc/{id}/stat")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        stat => stat?,
    };
    // The fields follow the command's name, which is in brackets and may hold any bytes.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    match (fields.first(), fields.get(19).and_then(|ticks| ticks.parse().ok())) {
        (Some(&"Z" | &"X"), _) => Ok(None),
        (_, Some(started)) => Ok(Some(started)),
        (_, None) => Err(io::ErrorKind::InvalidData.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_process_of_this_machine_is_known_to_have_ended() {
        let current = Process::current().unwrap();
        assert!(!current.has_ended());
        assert_eq!(Process::from_name(&current.to_name()), Some(current.clone()));
        let earlier = Process { started: current.started + 1, ..current };
        assert!(earlier.has_ended());
        assert!(!Process { view: "elsewhere".into(), ..earlier }.has_ended());
    }
}
