//! The threads on which all requests to object stores run.

use std::sync::LazyLock;

use howdah_core::{Error, Result, os};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

/// They only move bytes and compute checksums, so a few keep up with many workers.
const MOST_THREADS: usize = 16;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let threads = os::cores().min(MOST_THREADS);
    Builder::new_multi_thread().worker_threads(threads).thread_name("object-store").enable_all().build()
});

/// Starts the threads, unless they run already. Every bucket does this first.
pub fn start() -> Result {
    match &*RUNTIME {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::msg(format!("cannot start the threads for object stores: {error}"))),
    }
}

fn started() -> &'static Runtime {
    RUNTIME.as_ref().expect("no bucket is made unless the threads have started")
}

/// Runs `work` to its end. Async code must not call this.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    started().block_on(work)
}

/// Runs `work` in the background, whatever becomes of the handle.
pub fn detach<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    started().spawn(work)
}

/// Work in the background that stops when this is dropped.
pub struct Task<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Task<T> {
    pub fn spawn(work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        Self(detach(work))
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub async fn join(mut self) -> Result<T> {
        (&mut self.0).await?
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}
