//! Local files: private ones, renames that never replace, syncing, and where there is a real disk.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use rustix::fs::{Access, CWD, RenameFlags};
use rustix::io::Errno;

use super::Threads;

/// A thread that only makes system calls needs little stack, and stacks count under `ulimit -v`.
const SMALL_STACK: usize = 128 << 10;

/// Creates a directory and its missing parents, for their owner alone. One that exists is left as it is.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file for appending, creating it for its owner alone if it is missing.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}

/// Removes a directory and all in it, even where a task or an archive left parts of it read-only.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            open_up(path)?;
            fs::remove_dir_all(path)
        }
        result => result,
    }
}

fn open_up(root: &Path) -> io::Result<()> {
    let mut pending = vec![root.to_owned()];
    while let Some(dir) = pending.pop() {
        fs::set_permissions(&dir, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(&dir)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    Ok(())
}

/// Renames a file or directory, failing with `AlreadyExists` if anything is at `to`.
pub fn rename_no_replace(from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // NFS and some FUSE file systems lack the flag. There the name is first claimed by an exclusive creation.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => claim_and_rename(from, to),
        result => Ok(result?),
    }
}

fn claim_and_rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_dir = fs::symlink_metadata(from)?.is_dir();
    if is_dir { fs::create_dir(to) } else { File::create_new(to).map(drop) }?;
    fs::rename(from, to).inspect_err(|_| {
        let _ = if is_dir { fs::remove_dir(to) } else { fs::remove_file(to) };
    })
}

/// Gives each of two paths the other's name, in one step. Returns false if the file system cannot, as NFS cannot.
pub fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    match rustix::fs::renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Waits until the names in `dir` are on the disk.
pub fn sync_directory(dir: &Path) -> io::Result<()> {
    sync_paths(&[dir.to_owned()])
}

/// Waits until `root` and every file and directory under it are on the disk. No link is followed.
pub fn sync_tree(root: &Path) -> io::Result<()> {
    let mut paths = Vec::new();
    let mut pending = vec![(root.to_owned(), fs::symlink_metadata(root)?.file_type())];
    while let Some((path, kind)) = pending.pop() {
        if kind.is_dir() {
            for entry in fs::read_dir(&path)? {
                let entry = entry?;
                pending.push((entry.path(), entry.file_type()?));
            }
        }
        // A link or a pipe has no content of its own. It reaches the disk with its directory.
        if kind.is_dir() || kind.is_file() {
            paths.push(path);
        }
    }
    sync_paths(&paths)
}

/// As [`sync_tree`], for a tree whose missing parents another program has made. Any parent that we may write to could
/// have gained a name, so those are synced too.
pub fn sync_tree_and_parents(root: &Path) -> io::Result<()> {
    sync_tree(root)?;
    let is_writable = |dir: &&Path| rustix::fs::access(*dir, Access::WRITE_OK).is_ok();
    let parents: Vec<_> = root.ancestors().skip(1).filter(is_writable).map(Path::to_owned).collect();
    sync_paths(&parents)
}

/// Waits until these files and directories are on the disk, in no particular order.
pub fn sync_paths(paths: &[PathBuf]) -> io::Result<()> {
    /// Syncs that wait at the same time share one journal commit and one flush of the disk's cache.
    const MAX_THREADS: usize = 32;
    /// So few are not worth a thread.
    const MIN_PER_THREAD: usize = 4;

    // Once every file has been given its blocks, the first journal commit covers them all.
    for path in paths {
        start_writeback(path);
    }
    let threads = Threads::up_to(paths.len().div_ceil(MIN_PER_THREAD).min(MAX_THREADS)).with_stack(SMALL_STACK);
    threads.try_map(paths, |path| sync_path(path))?;
    Ok(())
}

fn sync_path(path: &Path) -> io::Result<()> {
    let synced = match File::open(path) {
        Ok(file) => sync_file(&file),
        // What cannot be opened, such as a drop box, can be synced only together with everything else.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            rustix::fs::sync();
            Ok(())
        }
        Err(error) => Err(error),
    };
    synced.map_err(|error| io::Error::new(error.kind(), format!("cannot sync {}: {error}", path.display())))
}

/// Waits until an open file or directory is on the disk.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // Devices and pipes have nothing to sync, and neither have the directories of some network file systems.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Has another thread start writing the file at `path` to the disk, so that a later sync finds little left to do.
pub fn write_behind(path: &Path) {
    static QUEUE: LazyLock<SyncSender<PathBuf>> = LazyLock::new(|| {
        let (queue, paths) = mpsc::sync_channel::<PathBuf>(256);
        let _ = thread::Builder::new().stack_size(SMALL_STACK).spawn(move || {
            for path in paths {
                start_writeback(&path);
            }
        });
        queue
    });
    // If the disk is that far behind, or the thread did not start, the sync does the work.
    let _ = QUEUE.try_send(path.to_owned());
}

/// Asks the kernel to start writing a file to the disk. The sync that follows reports any failure.
#[cfg(target_os = "linux")]
fn start_writeback(path: &Path) {
    use std::os::fd::AsRawFd;
    if let Ok(file) = File::open(path) {
        // SAFETY: the call takes no pointers, and `file` keeps the descriptor open.
        unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_: &Path) {}

/// A directory for large temporary files: the first of `$TMPDIR`, `/var/tmp`, `/tmp` and the working directory that
/// can be written and is not held in memory. If all are in memory, the system's temporary directory.
pub fn disk_temp_dir() -> PathBuf {
    let asked = std::env::var_os("TMPDIR").and_then(|dir| std::path::absolute(dir).ok());
    let usable = |dir: &PathBuf| rustix::fs::access(dir, Access::WRITE_OK).is_ok() && !is_in_memory(dir);
    let usual = ["/var/tmp", "/tmp"].map(PathBuf::from);
    let last = std::iter::once_with(std::env::current_dir).flatten();
    asked.into_iter().chain(usual).chain(last).find(usable).unwrap_or_else(std::env::temp_dir)
}

#[cfg(target_os = "linux")]
fn is_in_memory(dir: &Path) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    rustix::fs::statfs(dir).is_ok_and(|found| [TMPFS, RAMFS].contains(&(found.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_way_of_renaming_replaces_even_an_empty_directory() {
        for rename in [rename_no_replace, claim_and_rename] {
            let root = tempfile::tempdir().unwrap();
            let [from, taken, free] = ["from", "taken", "free"].map(|name| root.path().join(name));
            fs::create_dir_all(from.join("part")).unwrap();
            fs::create_dir(&taken).unwrap();
            assert_eq!(rename(&from, &taken).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
            rename(&from, &free).unwrap();
            assert!(free.join("part").exists() && !from.exists() && !taken.join("part").exists());
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn shared_memory_is_no_disk() {
        assert!(is_in_memory(Path::new("/dev/shm")));
        assert!(!is_in_memory(&disk_temp_dir()));
    }
}
