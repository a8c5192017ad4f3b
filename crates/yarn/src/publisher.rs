//! A master's part in publishing, where Hadoop commits only [manifests](crate::manifests) or a [draft](crate::draft).

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

use howdah_core::{Context, Error, Result};
use howdah_store::Files;

use crate::staging::ContainerPlan;
use crate::{draft, manifests, marks};

/// How often the master looks whether Hadoop has committed. The cluster calls the job finished just after that.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// A master's hold on the output. A thread publishes that as soon as Hadoop has committed.
pub(super) struct Publisher<'scope> {
    /// Dropping it tells the thread that Hadoop's master has ended.
    running: Sender<()>,
    thread: ScopedJoinHandle<'scope, Result<bool>>,
}

impl<'scope> Publisher<'scope> {
    /// It is `None` if Hadoop's commit is all that the job needs. An output with manifests is claimed first.
    pub fn start<'job>(
        scope: &'scope Scope<'scope, 'job>,
        files: &'job Files,
        plan: &'job ContainerPlan,
    ) -> Result<Option<Self>> {
        if let Some(dir) = &plan.draft {
            let publish = move || draft::publish_as_master(files, plan, dir);
            return Self::watch(scope, move || draft::is_released(files, plan), publish).map(Some);
        }
        let Some((output, dir)) = manifests::open(files, plan)? else { return Ok(None) };
        // An earlier master may have published the output, or a part of it.
        if !marks::is_committed(files, plan)? {
            output.claim()?;
        }
        let publish = move || output.publish(&|| manifests::read_all(files, &dir)).map(|()| true);
        Self::watch(scope, move || marks::has_success_file(files, plan), publish).map(Some)
    }

    fn watch(
        scope: &'scope Scope<'scope, '_>,
        is_ready: impl Fn() -> Result<bool> + Send + 'scope,
        publish: impl FnOnce() -> Result<bool> + Send + 'scope,
    ) -> Result<Self> {
        let (running, ended) = mpsc::channel();
        let publish_when_ready = move || {
            loop {
                let is_last_look = ended.recv_timeout(WATCH_INTERVAL) != Err(RecvTimeoutError::Timeout);
                match is_ready() {
                    Ok(true) => return publish(),
                    last if is_last_look => return last,
                    _ => {}
                }
            }
        };
        let thread = thread::Builder::new().spawn_scoped(scope, publish_when_ready);
        Ok(Self { running, thread: thread.context(|| "cannot start a thread")? })
    }

    /// After Hadoop's master has ended: whether the output is whole.
    pub fn finish(self) -> bool {
        drop(self.running);
        let published = self.thread.join().unwrap_or_else(|_| Err(Error::msg("the thread has panicked")));
        published.unwrap_or_else(|error| {
            log::error!(target: "howdah.Master", "cannot publish the output: {error}");
            false
        })
    }
}
