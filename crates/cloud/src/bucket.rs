//! One bucket or container: its client, its settings, and what its server has shown of itself.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_store::Path;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::access::{Client, Cloud};
use crate::{key, runtime};

pub const LOGGER: &str = "howdah.ObjectStore";

/// How many requests one operation on many objects has under way at once.
const PARALLEL_REQUESTS: usize = 64;

/// S3 refuses smaller parts, but for the last.
const SMALLEST_PART: u64 = 5 << 20;
const DEFAULT_PART: u64 = 8 << 20;

/// The most keys that S3 deletes in one request.
const LARGEST_BULK_DELETE: i64 = 1000;

/// How long aborting uploads may hold up a command that has failed, perhaps because the server is gone.
const ABORT_PATIENCE: Duration = Duration::from_secs(20);

pub struct Bucket {
    pub client: Client,
    pub root: Path,
    /// The block size that files report, from which splits follow.
    pub block_size: u64,
    /// The size of an upload's first parts.
    pub part_size: u64,
    /// How many keys one request deletes.
    pub bulk_delete_size: usize,
    /// Whether the server can be asked to write only if an object is absent or unchanged.
    pub has_conditional_writes: bool,
    /// Set once the server has refused a request for its checksum header.
    pub refuses_checksums: AtomicBool,
    /// By how many milliseconds the server's clock was ahead of ours in its latest answer.
    pub clock_lead: Mutex<Option<i64>>,
    /// Bounds the connections that all requests but downloads have open together.
    pub connections: Semaphore,
    /// The requests that abort dropped uploads.
    aborts: Mutex<Vec<JoinHandle<()>>>,
}

impl Bucket {
    pub fn new(root: &Path, conf: &Configuration) -> Result<Arc<Self>> {
        let client = Client::new(root.scheme().unwrap_or_default(), root.authority().unwrap_or_default(), conf)?;
        runtime::start()?;
        let setting = |name| client.settings.key(name);
        let default_block_size = match client.cloud {
            Cloud::S3 => 32 << 20,
            Cloud::Gcs => 64 << 20,
            Cloud::Azure => 256 << 20,
        };
        let block_size = conf.get_size(&setting("block.size"), default_block_size)?;
        if block_size == 0 {
            return Err(Error::usage(format!("{} must be at least 1", setting("block.size"))));
        }
        let mut bulk_delete_size = 1;
        if client.cloud == Cloud::S3 && conf.get_bool(&setting("multiobjectdelete.enable"), true)? {
            bulk_delete_size = conf.get_int(&setting("bulk.delete.page.size"), LARGEST_BULK_DELETE)?;
        }
        Ok(Arc::new(Self {
            root: root.clone(),
            block_size,
            part_size: conf.get_size(&setting("multipart.size"), DEFAULT_PART)?.max(SMALLEST_PART),
            bulk_delete_size: bulk_delete_size.clamp(1, LARGEST_BULK_DELETE) as usize,
            has_conditional_writes: conf.get_bool(&setting("create.conditional.enabled"), true)?,
            refuses_checksums: AtomicBool::new(false),
            clock_lead: Mutex::default(),
            connections: Semaphore::new(2 * PARALLEL_REQUESTS),
            aborts: Mutex::default(),
            client,
        }))
    }

    pub fn cloud(&self) -> Cloud {
        self.client.cloud
    }

    pub fn path(&self, key: &str) -> Path {
        key::path(&self.root, key)
    }

    /// The name of one of this cloud's own headers, such as `x-amz-copy-source` for `copy-source`.
    pub fn header_name(&self, name: &str) -> String {
        match self.cloud() {
            Cloud::S3 => format!("x-amz-{name}"),
            Cloud::Gcs => format!("x-goog-{name}"),
            Cloud::Azure => format!("x-ms-{name}"),
        }
    }

    /// Runs `abort` in the background. [`wait_for_aborts`](Self::wait_for_aborts) keeps the process alive for it.
    pub fn start_abort(&self, abort: impl Future<Output = Result> + Send + 'static) {
        let task = runtime::detach(async {
            if let Err(error) = abort.await {
                log::warn!(target: LOGGER, "An unfinished upload is left behind: {error}");
            }
        });
        let mut aborts = self.aborts.lock();
        aborts.retain(|earlier| !earlier.is_finished());
        aborts.push(task);
    }

    pub async fn wait_for_aborts(&self) {
        let aborts = std::mem::take(&mut *self.aborts.lock());
        if tokio::time::timeout(ABORT_PATIENCE, futures::future::join_all(aborts)).await.is_err() {
            log::warn!(target: LOGGER, "Unfinished uploads are left behind: {} does not answer", self.root);
        }
    }
}

/// Does `work` for many items at once, and returns the results in the items' order.
///
/// After a failure it starts no more, but lets those finish that are under way. Whoever then tidies up can be sure
/// that no request is still about to take effect.
pub async fn in_parallel<I, T, F>(items: impl IntoIterator<Item = I>, work: impl Fn(I) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>>,
{
    let mut items = items.into_iter().enumerate();
    let mut under_way = FuturesUnordered::new();
    let mut results = Vec::new();
    let mut failure = None;
    loop {
        while failure.is_none()
            && under_way.len() < PARALLEL_REQUESTS
            && let Some((index, item)) = items.next()
        {
            let working = work(item);
            under_way.push(async move { (index, working.await) });
        }
        match under_way.next().await {
            Some((index, Ok(result))) => results.push((index, result)),
            Some((_, Err(error))) => failure = failure.or(Some(error)),
            None => break,
        }
    }
    if let Some(error) = failure {
        return Err(error);
    }
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
