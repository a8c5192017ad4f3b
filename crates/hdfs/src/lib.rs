//! HDFS as a [`FileSystem`].

mod checksum;
mod connection;
mod datanode;
mod erasure;
mod kms;
mod listing;
mod messages;
mod namespace;
mod read;
pub mod rpc;
mod settings;
pub mod web;
mod write;

use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::{
    Capacity, CreateOptions, FileStatus, FileSystem, Path, ReadFile, Store, Summary, WriteFile, commit,
};

use connection::{Connection, name};
pub use kms::add_credentials as add_kms_credentials;
use messages::{
    AccessRequest, MkdirsRequest, Named, OwnerRequest, Permission, PermissionRequest, PolicyRequest,
    ReplicationRequest, Space, TimesRequest, TokenAnswer, TotalsAnswer,
};
use namespace::Rename;

const SCHEME: &str = "hdfs";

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
    Ok(Arc::new(Hdfs { home, connection: Arc::new(connection) }))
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

impl FileSystem for Hdfs {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        Ok(self.connection.status(path)?.map(|status| listing::describe(path.clone(), status)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        listing::list(&self.connection, dir, false)
    }

    fn list_located(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        listing::list(&self.connection, dir, true)
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        read::open(&self.connection, path)
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        write::create(&self.connection, path, options)
    }

    fn append(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        write::append(&self.connection, path)
    }

    fn mkdirs(&self, dir: &Path, mode: Option<u32>) -> Result {
        let bits = mode.unwrap_or(0o777);
        let request = MkdirsRequest {
            path: name(dir)?.to_owned(),
            masked: self.connection.masked(bits),
            creates_parents: true,
            unmasked: Permission { bits },
        };
        self.connection.name_node.call("mkdirs", &request)
    }

    fn keep_replicated(&self, dir: &Path) -> Result {
        let request = PolicyRequest { path: name(dir)?.to_owned(), policy: "replication".to_owned() };
        match self.connection.name_node.call_or_exception("setErasureCodingPolicy", &request)? {
            // Before Hadoop 3 every file is replicated.
            Err(exception) if exception.class != "RpcNoSuchMethodException" => Err(exception.into_error()),
            Err(_) | Ok(()) => Ok(()),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> Result {
        namespace::rename(&self.connection, from, to, Rename::Plain)
    }

    fn move_to_trash(&self, from: &Path, to: &Path) -> Result {
        namespace::rename(&self.connection, from, to, Rename::ToTrash)
    }

    fn replace(&self, from: &Path, to: &Path) -> Result {
        // A rename overwrites without regard to the sticky bit. A delete, which Hadoop's shell always uses, heeds it.
        if self.is_guarded(to)? {
            self.delete(to, false)?;
        }
        namespace::rename(&self.connection, from, to, Rename::Overwrite)
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        namespace::delete(&self.connection, path, recursive)
    }

    fn truncate(&self, path: &Path, length: u64) -> Result<bool> {
        namespace::truncate(&self.connection, path, length)
    }

    fn set_permission(&self, path: &Path, mode: u32) -> Result {
        let request = PermissionRequest { path: name(path)?.to_owned(), permission: Permission { bits: mode } };
        self.connection.name_node.call("setPermission", &request)
    }

    fn set_owner(&self, path: &Path, owner: Option<&str>, group: Option<&str>) -> Result {
        let (owner, group) = (owner.map(str::to_owned), group.map(str::to_owned));
        self.connection.name_node.call("setOwner", &OwnerRequest { path: name(path)?.to_owned(), owner, group })
    }

    fn set_replication(&self, path: &Path, replication: u32) -> Result {
        let request = ReplicationRequest { path: name(path)?.to_owned(), replication };
        let is_set: bool = self.connection.name_node.call("setReplication", &request)?;
        if !is_set {
            return Err(Error::msg(format!("{path} is not a replicated file")));
        }
        Ok(())
    }

    fn set_times(&self, path: &Path, modified: Option<i64>, accessed: Option<i64>) -> Result {
        let (modified, accessed) = (modified.unwrap_or(-1), accessed.unwrap_or(-1));
        self.connection.name_node.call("setTimes", &TimesRequest { path: name(path)?.to_owned(), modified, accessed })
    }

    fn block_hosts(&self, file: &FileStatus) -> Result<Vec<Vec<String>>> {
        listing::block_hosts(&self.connection, file)
    }

    fn checksum(&self, path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        checksum::of_file(&self.connection, path)
    }

    fn identity(&self, path: &Path) -> Result<String> {
        // The NameNode never gives an id to another file or directory.
        Ok(self.connection.status(path)?.ok_or_else(|| missing(path))?.file_id.to_string())
    }

    fn home(&self) -> Path {
        self.home.clone()
    }

    fn summary(&self, path: &Path) -> Result<Summary> {
        let request = Named { name: name(path)?.to_owned() };
        let TotalsAnswer { totals } = self.connection.name_node.call("getContentSummary", &request)?;
        Ok(Summary {
            directories: totals.directories,
            files: totals.files,
            len: totals.length,
            space: totals.space,
            quota: totals.quota.try_into().ok(),
            space_quota: totals.space_quota.try_into().ok(),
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
        namespace::concat(&self.connection, target, sources)
    }

    fn trash_interval(&self) -> Result<u64> {
        Ok(self.connection.defaults()?.trash_minutes)
    }

    fn own_trash(&self, path: &Path) -> Result<Option<Path>> {
        kms::zones::trash_for(&self.connection.name_node, path)
    }

    fn other_trashes(&self) -> Result<Vec<Path>> {
        kms::zones::all_trashes(&self.connection.name_node, &self.home)
    }
}
