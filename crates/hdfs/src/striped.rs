//! Erasure-coded files, which `hdfs-native` reads and writes.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::{Buf, Bytes};
use futures::StreamExt;
use futures::stream::BoxStream;
use hdfs_native::file::{FileReader, FileWriter};
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions};
use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{CreateOptions, Path, ReadFile, WriteFile};

use crate::connection::{Connection, name};
use crate::missing;
use crate::rpc::{self, Exception, Identity};

/// The most that one call copies, which keeps the copy in the cache.
const MAX_WRITE: usize = 256 << 10;

/// The client of `hdfs-native`, which is built at the first erasure-coded file.
pub(crate) struct StripedClient {
    url: String,
    settings: HashMap<String, String>,
    client: OnceLock<Result<Client>>,
}

impl StripedClient {
    pub fn new(authority: &str, conf: &Configuration) -> Result<Self> {
        let service = rpc::name_service(conf, authority)?;
        let mut settings = rpc::native_settings(conf)?;
        // Only the active NameNode is asked: an observer may not yet know the files that a job has just written.
        settings.remove(&format!("dfs.client.failover.proxy.provider.{service}"));
        // `hdfs-native` does not trim the items of this list.
        let ids = format!("dfs.ha.namenodes.{service}");
        settings.insert(ids.clone(), conf.get_list(&ids)?.join(","));
        Ok(Self { url: format!("hdfs://{service}"), settings, client: OnceLock::new() })
    }

    fn build(&self, identity: &Identity) -> Result<Client> {
        let mut builder = ClientBuilder::new()
            .with_url(&self.url)
            .with_config_dir(rpc::NO_CONFIGURATION_DIRECTORY)
            .with_config(self.settings.clone())
            .with_io_runtime(rpc::runtime()?.clone());
        if let Some(user) = &identity.effective_user {
            builder = builder.with_user(user);
        }
        if let Some((principal, keytab)) = &identity.keytab {
            builder = builder.with_kerberos_principal(principal).with_kerberos_keytab(keytab);
        }
        builder.build().context(|| &self.url)
    }
}

fn client(connection: &Connection) -> Result<&Client> {
    let striped = &connection.striped;
    striped.client.get_or_init(|| striped.build(connection.name_node.identity())).as_ref().map_err(Clone::clone)
}

/// Waits for one step of `hdfs-native`. Not all of its own waits for a DataNode have a limit.
fn run<T>(connection: &Connection, path: &Path, step: impl Future<Output = hdfs_native::Result<T>>) -> Result<T> {
    let limit = connection.settings.write_timeout;
    match rpc::block_on(rpc::runtime()?, async { tokio::time::timeout(limit, step).await }) {
        Ok(result) => result.map_err(|error| explain(path, error)),
        Err(_) => Err(Error::msg(format!(
            "{path}: a DataNode of this erasure-coded file was silent for {limit:?} (dfs.datanode.socket.write.timeout)"
        ))),
    }
}

/// An error of `hdfs-native` in our terms. The NameNode's own messages name the path already.
fn explain(path: &Path, error: HdfsError) -> Error {
    let remote = |kind, text: &str| Error::new(kind, Exception::new("", text).message);
    match error {
        HdfsError::RPCError(class, text) | HdfsError::FatalRPCError(class, text) => {
            Exception::new(&class, &text).into_error()
        }
        HdfsError::AlreadyExists(text) => remote(ErrorKind::AlreadyExists, &text),
        HdfsError::FileNotFound(text) => remote(ErrorKind::NotFound, &text),
        HdfsError::PermissionDenied(text) => remote(ErrorKind::PermissionDenied, &text),
        other => Error::msg(format!("{path} (erasure-coded): {other}")),
    }
}

/// `hdfs-native` gives no access to the stored bytes of an encrypted file, so our cipher cannot be applied.
pub(crate) fn refuse_encrypted(path: &Path, is_encrypted: bool) -> Result {
    if !is_encrypted {
        return Ok(());
    }
    Err(Error::msg(format!("{path} is erasure-coded and in an encryption zone; howdah supports either, but not both"))
        .with_hint("use a replicated directory in the zone: hdfs ec -setPolicy -replicate -path DIR"))
}

pub(crate) fn create(connection: &Arc<Connection>, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
    let CreateOptions { overwrite, mode, replication, block_size, .. } = options;
    let permission = mode.unwrap_or(0o666);
    let options = WriteOptions { block_size, replication, permission, overwrite, create_parent: true };
    let writer = run(connection, path, client(connection)?.create(name(path)?, options))?;
    Ok(Box::new(Writer { connection: Arc::clone(connection), path: path.clone(), writer, failure: None }))
}

pub(crate) fn append(connection: &Arc<Connection>, path: &Path) -> Result<Box<dyn WriteFile>> {
    let writer = run(connection, path, client(connection)?.append(name(path)?))?;
    Ok(Box::new(Writer { connection: Arc::clone(connection), path: path.clone(), writer, failure: None }))
}

/// No client can sync an erasure-coded file, so this does not.
struct Writer {
    connection: Arc<Connection>,
    path: Path,
    writer: FileWriter,
    /// After a failed write the file has a gap, so it must not be closed as if it were whole.
    failure: Option<Error>,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flush()?;
        let piece = Bytes::copy_from_slice(&bytes[..bytes.len().min(MAX_WRITE)]);
        run(&self.connection, &self.path, self.writer.write_bytes(piece)).map_err(|error| {
            self.failure = Some(error.clone());
            error.into_io()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.failure.clone().map_or(Ok(()), |error| Err(error.into_io()))
    }
}

impl WriteFile for Writer {
    fn close(mut self: Box<Self>) -> Result {
        self.flush()?;
        run(&self.connection, &self.path, self.writer.close())
    }
}

pub(crate) fn open(connection: &Arc<Connection>, path: &Path) -> Result<Arc<dyn ReadFile>> {
    Ok(Arc::new(OpenFile::open(connection, path)?))
}

struct OpenFile {
    connection: Arc<Connection>,
    path: Path,
    /// Tells the file from another that takes its name.
    id: u64,
    reader: FileReader,
}

type Packets = BoxStream<'static, hdfs_native::Result<Bytes>>;

impl OpenFile {
    fn open(connection: &Arc<Connection>, path: &Path) -> Result<Self> {
        let id = connection.status(path)?.ok_or_else(|| missing(path))?.file_id;
        let reader = run(connection, path, client(connection)?.read(name(path)?))?;
        Ok(Self { connection: Arc::clone(connection), path: path.clone(), id, reader })
    }

    /// `range` must lie inside the file: `hdfs-native` panics otherwise.
    fn packets(&self, range: &Range<u64>) -> Result<Packets> {
        let _context = rpc::runtime()?.enter();
        Ok(self.reader.read_range_stream(range.start as usize, (range.end - range.start) as usize).boxed())
    }

    /// A reader never asks for locations again, and never returns to a DataNode that failed it. A new one does.
    fn reopen(&self) -> Result<Self> {
        let again = Self::open(&self.connection, &self.path)?;
        if again.id != self.id || again.len() < self.len() {
            return Err(Error::msg(format!("{} was replaced or cut while it was being read", self.path)));
        }
        Ok(again)
    }
}

impl ReadFile for OpenFile {
    fn len(&self) -> u64 {
        self.reader.file_length() as u64
    }

    fn stream(self: Arc<Self>, range: Range<u64>) -> Box<dyn Read + Send> {
        let end = range.end.min(self.len());
        Box::new(Stream { file: self, wanted: range.start.min(end)..end, packets: None, packet: Bytes::new() })
    }
}

struct Stream {
    file: Arc<OpenFile>,
    /// The bytes that have not arrived yet.
    wanted: Range<u64>,
    packets: Option<Packets>,
    packet: Bytes,
}

impl Stream {
    fn next_packet(&mut self) -> Result<Bytes> {
        let mut retries = 0;
        loop {
            let OpenFile { connection, path, .. } = &*self.file;
            let mut packets = match self.packets.take() {
                Some(packets) => packets,
                None => self.file.packets(&self.wanted)?,
            };
            let error = match run(connection, path, async { packets.next().await.transpose() }) {
                Ok(Some(packet)) => {
                    self.packets = Some(packets);
                    return Ok(packet);
                }
                Ok(None) => Error::msg(format!("{path}: its blocks end before its length")),
                Err(error) => error,
            };
            if retries >= connection.settings.read_retries {
                return Err(error.context(format!("at byte {}", self.wanted.start)));
            }
            rpc::pause(connection.settings.read_pause * retries)?;
            retries += 1;
            self.file = Arc::new(self.file.reopen()?);
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.packet.is_empty() && !self.wanted.is_empty() {
            self.packet = self.next_packet().map_err(Error::into_io)?;
            self.wanted.start += self.packet.len() as u64;
        }
        let count = self.packet.len().min(buffer.len());
        self.packet.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}
