//! Passes a task's progress, status, counters and blocks to the JVM.
//!
//! The JVM counts each block as a record. The reporter sends the opposite of those counts beside the true ones, so
//! that Hadoop's own counters show records to whoever reads them.

use std::fs::File;
use std::net::TcpStream;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use howdah_core::Result;
use howdah_core::counters::{self, Builtin, Counters};
use howdah_runtime::task::{AttemptId, AttemptReport, LargeKey, Observer, TaskKind};
use parking_lot::Mutex;

use super::protocol::Uplink;
use crate::staging::inside;

/// What a `BytesWritable` adds to its bytes.
const LENGTH_PREFIX: usize = 4;

pub(super) struct Reporter {
    /// The bytes of a map task's split. The JVM ignores a reducer's progress.
    split_bytes: Option<u64>,
    done: AtomicU64,
    state: Mutex<State>,
}

struct State {
    uplink: Uplink<TcpStream>,
    unsent: Counters,
    status: String,
    largest_key: Option<LargeKey>,
    /// A reducer that has had no input has no counters in its JVM, and fails if it is sent one.
    can_count: bool,
}

impl State {
    fn take_back(&mut self, counter: Builtin, amount: usize) {
        self.unsent.add(counter.group, counter.name, -(amount as i64));
    }

    fn send_counters(&mut self) -> Result {
        let unsent = std::mem::take(&mut self.unsent);
        unsent.check()?;
        for entry in unsent.iter() {
            // The JVM overwrites the file system's counters with its own.
            if self.can_count && entry.group != counters::FILE_SYSTEM_GROUP {
                self.uplink.count(entry.group, entry.name, entry.value)?;
            }
        }
        Ok(())
    }
}

impl Reporter {
    pub fn new(uplink: Uplink<TcpStream>, split_bytes: Option<u64>) -> Self {
        let state = State {
            uplink,
            unsent: Counters::new(),
            status: String::new(),
            largest_key: None,
            can_count: split_bytes.is_some(),
        };
        Self { split_bytes, done: AtomicU64::new(0), state: Mutex::new(state) }
    }

    pub fn send_block(&self, partition: u32, key: &[u8], block: &[u8]) -> Result {
        let mut state = self.state.lock();
        state.take_back(counters::MAP_OUTPUT_RECORDS, 1);
        state.take_back(counters::MAP_OUTPUT_BYTES, key.len() + block.len() + 2 * LENGTH_PREFIX);
        state.uplink.output(partition, key, block)
    }

    /// Notes that a reducer has been given `blocks`, each under a key of its own.
    pub fn received(&self, blocks: usize) {
        let mut state = self.state.lock();
        state.can_count = blocks > 0;
        state.take_back(counters::REDUCE_INPUT_GROUPS, blocks);
        state.take_back(counters::REDUCE_INPUT_RECORDS, blocks);
    }

    /// Says that the task is alive, and how far it is.
    pub fn report(&self) -> Result {
        let state = &mut *self.state.lock();
        state.uplink.status(&state.status)?;
        if let Some(total) = self.split_bytes {
            state.uplink.progress((self.done.load(Relaxed) as f32 / total.max(1) as f32).min(1.0))?;
            state.take_back(counters::MAP_INPUT_RECORDS, 1);
        }
        if state.can_count { state.send_counters() } else { Ok(()) }
    }

    /// Tells the JVM that the task has succeeded.
    pub fn finish(&self) -> Result {
        let state = &mut *self.state.lock();
        if let Some(key) = &state.largest_key {
            state.status = key.tagged_status(&state.status);
        }
        state.uplink.status(&state.status)?;
        state.send_counters()?;
        state.uplink.done()
    }
}

impl Observer for Reporter {
    fn advance(&self, _: TaskKind, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    fn add_counters(&self, counters: &Counters) {
        self.state.lock().unsent.merge(counters);
    }

    fn large_key(&self, key: LargeKey) {
        key.keep_if_larger(&mut self.state.lock().largest_key);
    }

    fn attempt(&self, report: &AttemptReport) {
        self.state.lock().status = report.status.clone().unwrap_or_default();
    }

    fn log_file(&self, _: AttemptId) -> Option<File> {
        inside::attempt_log()
    }
}
