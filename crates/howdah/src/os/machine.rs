//! Facts about this machine and its user.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

/// The login name of the user, or their number where they have no account, as in many containers.
pub fn user_name() -> &'static str {
    static NAME: OnceLock<String> = OnceLock::new();
    NAME.get_or_init(|| match uzers::get_effective_username() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => uzers::get_effective_uid().to_string(),
    })
}

/// The name of this machine.
pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Milliseconds since 1970, the unit of all Hadoop's times.
pub fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

/// The cores that this process may use, after its affinity mask and cgroup quota.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The bytes of memory that this process could still take: the least that the machine, or any cgroup above the
/// process, has free. File cache counts as free.
pub fn free_memory() -> u64 {
    let machine = number_after(Path::new("/proc/meminfo"), "MemAvailable:").map_or_else(half_of_ram, |kib| kib << 10);
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_headroom(Path::new("/sys/fs/cgroup"), &membership).map_or(machine, |cgroup| cgroup.min(machine))
}

/// The most memory that this process has held at once, in bytes; 0 where there is no `/proc`.
pub fn peak_memory() -> u64 {
    number_after(Path::new("/proc/self/status"), "VmHWM:").unwrap_or(0) << 10
}

/// The estimate where there is no `/proc`.
fn half_of_ram() -> u64 {
    // SAFETY: `sysconf` takes no pointers and has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    pages.max(0) as u64 * rustix::param::page_size() as u64 / 2
}

fn cgroup_headroom(root: &Path, membership: &str) -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, limit, usage, cache) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
            _ => return None,
        };
        let headroom = |dir: &Path| {
            // For no limit, version 2 has a word and version 1 a huge number.
            let limit = number_after(&dir.join(limit), "").filter(|&limit| limit < 1 << 60)?;
            let stat = |name| number_after(&dir.join("memory.stat"), &format!("{cache}{name}_file ")).unwrap_or(0);
            let used = number_after(&dir.join(usage), "")?.saturating_sub(stat("active") + stat("inactive"));
            Some(limit.saturating_sub(used))
        };
        let leaf = mount.join(group.trim_start_matches('/'));
        leaf.ancestors().take_while(|dir| dir.starts_with(&mount)).filter_map(headroom).min()
    };
    membership.lines().filter_map(of_line).min()
}

/// The number that follows `label` at the start of a line of `file`.
fn number_after(file: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn the_tightest_cgroup_decides_and_file_cache_is_free() {
        let root = tree(&[
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "900\n"),
            ("a/memory.stat", "anon 600\ninactive_file 200\nactive_file 100\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/memory.current", "10\n"),
        ]);
        assert_eq!(cgroup_headroom(root.path(), "0::/a/b\n"), Some(400));
        assert_eq!(cgroup_headroom(root.path(), "0::/\n"), None);
    }

    #[test]
    fn reads_a_version_1_cgroup_mounted_at_its_own_root() {
        let root = tree(&[("memory/memory.limit_in_bytes", "500\n"), ("memory/memory.usage_in_bytes", "100\n")]);
        assert_eq!(cgroup_headroom(root.path(), "3:cpu:/x\n2:memory:/docker/abc\n"), Some(400));
    }

    #[test]
    fn every_machine_has_some_memory() {
        assert!(half_of_ram() > 1 << 20 && free_memory() > 1 << 20 && peak_memory() > 1 << 20);
    }
}
