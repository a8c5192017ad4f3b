//! HDFS as a [`FileSystem`].

mod connection;
mod messages;
mod reader;
pub mod rpc;
mod writer;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use hdfs_native::WriteOptions;
use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::{
    Capacity, CreateOptions, FileStatus, FileSystem, Node, Path, ReadFile, Store, Summary, WriteFile, commit,
};

use connection::{Connection, encrypted, name};
use messages::{
    AccessRequest, ConcatRequest, DefaultsAnswer, ListingAnswer, ListingRequest, Named, RenameRequest, Space, Status,
    TokenAnswer, TruncateRequest, ZoneAnswer,
};
use reader::OpenFile;
use writer::Writer;

const SCHEME: &str = "hdfs";

/// The `kind` of a directory's [`Status`].
const DIRECTORY: i32 = 1;

/// The mode bit of a directory, such as `/tmp`, from which users may delete only their own files.
const STICKY: u32 = 0o1000;

/// Makes `hdfs:` paths usable in this process.
pub fn register() {
    howdah_store::register(Store { scheme: SCHEME, connect, commit: commit::BY_RENAME });
}

/// The NameNode or name service of a qualified `path`; `None` if it is not on HDFS.
pub fn name_node_of(path: &Path) -> Option<&str> {
    if path.scheme() == Some(SCHEME) { path.authority() } else { None }
}

/// The file system whose root is `root`. The first operation makes the connection.
fn connect(root: &Path, conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    let connection = Connection::new(root.authority().unwrap_or_default(), conf)?;
    let homes = root.join(conf.get_or("dfs.user.home.dir.prefix", "/user")?);
    let home = homes.join(connection.name_node.identity().user());
    Ok(Arc::new(Hdfs { home, connection: Arc::new(connection), syncs: howdah_store::wants_sync(conf)? }))
}

/// A token with which a job's tasks act as the user on `hdfs://authority`; `None` if that HDFS needs none.
///
/// A user who has only a token cannot get another, so one from the process's token file is passed on.
pub fn delegation_token(authority: &str, conf: &Configuration, renewer: &str) -> Result<Option<rpc::Token>> {
    let name_node = rpc::Client::name_node(conf, authority)?;
    let service = name_node.token_service();
    if let Some(held) = rpc::Identity::credentials()?.tokens().iter().find(|token| token.service() == service) {
        return Ok(Some(held.clone()));
    }
    let answer: TokenAnswer = name_node.call("getDelegationToken", &Named { name: renewer.to_owned() })?;
    Ok(answer.token.map(|token| rpc::TokenMessage { service, ..token }.into()))
}

fn missing(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("File {path} does not exist"))
}

struct Hdfs {
    connection: Arc<Connection>,
    home: Path,
    /// Whether the DataNodes are asked to sync what is written.
    syncs: bool,
}

impl Hdfs {
    /// Whether `path` is another user's file in a sticky directory.
    fn is_guarded(&self, path: &Path) -> Result<bool> {
        let user = self.connection.name_node.identity().user();
        if !self.status(path)?.is_some_and(|file| !file.is_dir && file.owner != user) {
            return Ok(false);
        }
        Ok(self.existing(&path.join(".."))?.mode & STICKY != 0)
    }
}

fn describe(path: Path, status: Status) -> FileStatus {
    FileStatus {
        path,
        len: status.length,
        is_dir: status.kind == DIRECTORY,
        block_size: status.block_size,
        replication: status.replication,
        modified: status.modified,
        accessed: status.accessed,
        // Higher bits flag ACLs, encryption and erasure coding.
        mode: status.permission.bits & 0o1777,
        owner: status.owner,
        group: status.group,
        node: Node::Plain,
        version: None,
        block_hosts: None,
    }
}

impl FileSystem for Hdfs {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        Ok(self.connection.status(path)?.map(|status| describe(path.clone(), status)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        let mut request = ListingRequest { path: name(dir)?.to_owned(), ..Default::default() };
        let mut entries = Vec::new();
        loop {
            let answer: ListingAnswer = self.connection.name_node.call("getListing", &request)?;
            let page = answer.listing.ok_or_else(|| missing(dir))?;
            let Some(last) = page.entries.last() else { break };
            if last.name.is_empty() {
                return Err(Error::msg(format!("{dir}: Not a directory")));
            }
            request.start_after.clone_from(&last.name);
            for entry in page.entries {
                entries.push(describe(dir.join(OsStr::from_bytes(&entry.name)), entry));
            }
            if page.remaining == 0 {
                break;
            }
        }
        // The NameNode orders names as signed bytes.
        entries.sort_by(|a, b| a.path.name().cmp(b.path.name()));
        Ok(entries)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        Ok(Arc::new(OpenFile::open(&self.connection, path)?))
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        let CreateOptions { overwrite, mode, replication, block_size } = options;
        let options =
            WriteOptions { block_size, replication, permission: mode.unwrap_or(0o666), overwrite, create_parent: true };
        let writer = self.connection.run(path, |hdfs, name| hdfs.create(name, options))?;
        Ok(Box::new(Writer::new(&self.connection, path, writer, 0, self.syncs)?))
    }

    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        let writer = self.connection.run(path, |hdfs, name| hdfs.append(name))?;
        Ok(Box::new(Writer::new(&self.connection, path, writer, self.existing(path)?.len, self.syncs)?))
    }

    fn mkdirs(&self, dir: &Path, mode: Option<u32>) -> Result {
        self.connection.run(dir, |hdfs, name| hdfs.mkdirs(name, mode.unwrap_or(0o777), true))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result {
        let to = name(to)?;
        self.connection.run(from, |hdfs, from| hdfs.rename(from, to, false))
    }

    fn move_to_trash(&self, from: &Path, to: &Path) -> Result {
        // The flag makes the NameNode check the permissions of a delete, on every directory under `from`.
        let from = name(from)?.to_owned();
        let to = name(to)?.to_owned();
        self.connection.name_node.call("rename2", &RenameRequest { from, to, overwrite: false, to_trash: true })
    }

    fn replace(&self, from: &Path, to: &Path) -> Result {
        // A rename overwrites without regard to the sticky bit. A delete, which Hadoop's shell always uses, heeds it.
        if self.is_guarded(to)? {
            self.delete(to, false)?;
        }
        let to = name(to)?;
        self.connection.run(from, |hdfs, from| hdfs.rename(from, to, true))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        self.connection.run(path, |hdfs, name| hdfs.delete(name, recursive))
    }

    fn truncate(&self, path: &Path, length: u64) -> Result<bool> {
        let client = format!("howdah_{:016x}", getrandom::u64().map_err(Error::msg)?);
        self.connection.name_node.call("truncate", &TruncateRequest { path: name(path)?.to_owned(), length, client })
    }

    fn set_permission(&self, path: &Path, mode: u32) -> Result {
        self.connection.run(path, |hdfs, name| hdfs.set_permission(name, mode))
    }

    fn set_owner(&self, path: &Path, owner: Option<&str>, group: Option<&str>) -> Result {
        self.connection.run(path, |hdfs, name| hdfs.set_owner(name, owner, group))
    }

    fn set_replication(&self, path: &Path, replication: u32) -> Result {
        let is_set = self.connection.run(path, |hdfs, name| hdfs.set_replication(name, replication))?;
        if !is_set {
            return Err(Error::msg(format!("{path} is not a replicated file")));
        }
        Ok(())
    }

    fn set_times(&self, path: &Path, modified: Option<i64>, accessed: Option<i64>) -> Result {
        let or_unchanged = |time: Option<i64>| time.unwrap_or(-1).cast_unsigned();
        self.connection.run(path, |hdfs, name| hdfs.set_times(name, or_unchanged(modified), or_unchanged(accessed)))
    }

    fn block_hosts(&self, file: &FileStatus) -> Result<Vec<Vec<String>>> {
        let located = self.connection.blocks(&file.path, 0)?;
        if located.encryption.is_some() {
            return Err(encrypted(&file.path));
        }
        // An erasure-coded group, or a block of a concatenated file, is not one block size long.
        let hosts_at = |offset| {
            let after = located.blocks.partition_point(|block| block.offset <= offset);
            let nodes = located.blocks[..after].last().map_or(&[][..], |block| &block.nodes);
            nodes.iter().map(|node| node.id.host.clone()).collect()
        };
        Ok((0..file.len.max(1)).step_by(file.block_size.max(1) as usize).map(hosts_at).collect())
    }

    fn identity(&self, path: &Path) -> Result<String> {
        // The NameNode never gives an id to another file or directory.
        Ok(self.connection.status(path)?.ok_or_else(|| missing(path))?.file_id.to_string())
    }

    fn home(&self) -> Path {
        self.home.clone()
    }

    fn summary(&self, path: &Path) -> Result<Summary> {
        let summary = self.connection.run(path, |hdfs, name| hdfs.get_content_summary(name))?;
        let quota = |value: u64| (value.cast_signed() >= 0).then_some(value);
        Ok(Summary {
            directories: summary.directory_count,
            files: summary.file_count,
            len: summary.length,
            space: summary.space_consumed,
            quota: quota(summary.quota),
            space_quota: quota(summary.space_quota),
        })
    }

    fn capacity(&self, _path: &Path) -> Result<Capacity> {
        let Space { total, used, available } = self.connection.name_node.call("getFsStats", &())?;
        Ok(Capacity { total, used, available })
    }

    fn permits(&self, path: &Path, access: u32) -> Result<bool> {
        let request = AccessRequest { path: name(path)?.to_owned(), access };
        match self.connection.name_node.call_or_exception::<()>("checkAccess", &request)? {
            Err(exception) if exception.class == "AccessControlException" => Ok(false),
            Err(exception) => Err(exception.into_error()),
            Ok(()) => Ok(true),
        }
    }

    fn concat(&self, target: &Path, sources: &[Path]) -> Result {
        let sources = sources.iter().map(|source| name(source).map(str::to_owned)).collect::<Result<_>>()?;
        self.connection.name_node.call("concat", &ConcatRequest { target: name(target)?.to_owned(), sources })
    }

    fn trash_interval(&self) -> Result<u64> {
        Ok(self.connection.name_node.call::<DefaultsAnswer>("getServerDefaults", &())?.defaults.trash_minutes)
    }
}

/// Fails if `path`, which need not exist, is in an encryption zone: the tasks could not write there.
pub fn refuse_encryption_zone(path: &Path, conf: &Configuration) -> Result {
    let Some(authority) = name_node_of(path) else { return Ok(()) };
    let request = Named { name: name(path)?.to_owned() };
    // A user who may not ask learns of the zone from the first write.
    match rpc::Client::name_node(conf, authority)?.call_or_exception("getEZForPath", &request)? {
        Ok(ZoneAnswer { zone: Some(()) }) => Err(encrypted(path)),
        _ => Ok(()),
    }
}
