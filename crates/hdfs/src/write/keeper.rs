//! Keeps leases and pipelines alive while their writers are busy with other things.

use std::collections::HashSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use howdah_core::{Context, Result};
use parking_lot::Mutex;

use super::pipeline::Pipeline;
use crate::connection::Connection;
use crate::messages::Named;

/// Another client may take over a file whose lease has not been renewed for a minute.
const RENEWAL: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(crate) struct Keeper {
    /// The ids of the files that are open for writing.
    files: Mutex<HashSet<u64>>,
    pipelines: Mutex<Vec<Weak<Mutex<Pipeline>>>>,
    has_threads: Mutex<bool>,
}

impl Keeper {
    pub(super) fn add_file(connection: &Arc<Connection>, id: u64) -> Result {
        connection.keeper.files.lock().insert(id);
        let mut has_threads = connection.keeper.has_threads.lock();
        if !*has_threads {
            // Each has a thread, since a renewal waits for as long as the NameNode is away.
            repeat(connection, "hdfs-lease", RENEWAL, renew_lease)?;
            repeat(connection, "hdfs-heartbeat", connection.settings.heartbeat_interval(), send_heartbeats)?;
            *has_threads = true;
        }
        Ok(())
    }

    pub(super) fn has_file(&self, id: u64) -> bool {
        self.files.lock().contains(&id)
    }

    pub(super) fn remove_file(&self, id: u64) {
        self.files.lock().remove(&id);
    }

    /// Sends heartbeats on `pipeline` whenever it is idle, until the result is dropped.
    pub(super) fn watch(&self, pipeline: Pipeline) -> Arc<Mutex<Pipeline>> {
        let pipeline = Arc::new(Mutex::new(pipeline));
        self.pipelines.lock().push(Arc::downgrade(&pipeline));
        pipeline
    }
}

/// Runs `chore` on a new thread at each `interval`, for as long as the connection lives.
fn repeat(connection: &Arc<Connection>, name: &str, interval: Duration, chore: fn(&Connection)) -> Result {
    let connection = Arc::downgrade(connection);
    let work = move || {
        loop {
            std::thread::sleep(interval);
            let Some(connection) = connection.upgrade() else { return };
            chore(&connection);
        }
    };
    std::thread::Builder::new().name(name.to_owned()).spawn(work).context(|| "cannot start a thread for HDFS")?;
    Ok(())
}

fn renew_lease(connection: &Connection) {
    if connection.keeper.files.lock().is_empty() {
        return;
    }
    // A writer that has lost its lease hears so at its next call.
    if let Err(error) = connection.name_node.call::<()>("renewLease", &Named { name: connection.client.clone() }) {
        log::warn!(target: "hdfs.LeaseRenewer", "cannot renew the lease of the files being written: {error}");
    }
}

fn send_heartbeats(connection: &Connection) {
    let pipelines: Vec<_> = {
        let mut watched = connection.keeper.pipelines.lock();
        watched.retain(|pipeline| pipeline.strong_count() > 0);
        watched.clone()
    };
    for pipeline in pipelines.iter().filter_map(Weak::upgrade) {
        // One that is locked is in use.
        if let Some(mut pipeline) = pipeline.try_lock() {
            pipeline.keep_alive();
        }
    }
}
