//! The claim on an output: a small hidden object beside it, which only one job can create.
//!
//! Its holder writes it again every few seconds. Every write is conditional, so a holder that was taken for dead
//! learns at its next one that the claim is another's, and then publishes nothing.

use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::Duration;

use howdah_core::os::{self, Process};
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::commit;
use http::Method;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::output::Output;
use crate::bucket::LOGGER;
use crate::multipart::Unfinished;
use crate::object::{Condition, fresh_mark};
use crate::{key, runtime};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(10);

/// A holder on another machine counts as dead once it has been silent for this long, by the server's clock.
const STALE: Duration = Duration::from_secs(180);

/// A holder stops publishing once it has failed to renew for this long, well before others take it for dead.
const LAPSE: Duration = Duration::from_secs(120);

/// How often a claim is looked at while another process of the same job is publishing.
const POLL: Duration = Duration::from_millis(100);

/// What the holder of a claim is doing.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Writing,
    /// The job's other processes leave the output alone, unless the holder dies.
    Publishing,
    /// Nobody may publish any more, and anybody may help to remove what is there.
    Aborting,
}

/// The content of a claim.
#[derive(Clone, Serialize, Deserialize)]
struct Record {
    /// The job whose files are in the output.
    owner: String,
    /// Tells this holder from others that act for the same job.
    holder: String,
    host: String,
    process: Option<Process>,
    stage: Stage,
    /// Makes each write differ from the last, and so gives it a new entity tag.
    renewals: u64,
}

impl Record {
    fn new(owner: &str, stage: Stage) -> Self {
        let (owner, host, process) = (owner.to_owned(), os::host_name(), Process::current());
        Self { owner, holder: fresh_mark(), host, process, stage, renewals: 0 }
    }
}

/// A claim as it was read from the server.
struct Found {
    record: Record,
    revision: String,
    silent_for: Duration,
}

impl Found {
    fn is_dead(&self) -> bool {
        self.silent_for > STALE || self.record.process.as_ref().is_some_and(Process::has_ended)
    }
}

/// The claim lies beside the output. Inside, it would make the output exist.
fn key_of(output: &Output) -> Result<String> {
    key::of(&output.path.join("..").join(format!(".{}.howdah-claim", output.path.name().display())))
}

async fn read(output: &Output) -> Result<Option<Found>> {
    let (bucket, key) = (&output.bucket, key_of(output)?);
    let Some((head, answer)) = bucket.fetch(Method::GET, &key).await? else { return Ok(None) };
    let record = serde_json::from_slice(&answer.body).context(|| format!("{} is no claim", bucket.path(&key)))?;
    let now = os::now_millis() as i64 + bucket.clock_lead.lock().unwrap_or(0);
    let silent_for = Duration::from_millis((now - head.entry.modified).max(0) as u64);
    Ok(Some(Found { record, revision: head.revision, silent_for }))
}

/// Returns false if `condition` does not hold.
async fn write(output: &Output, record: &Record, condition: Condition<'_>) -> Result<bool> {
    let mark = format!("{}-{}", record.holder, record.renewals);
    match output.bucket.put(&key_of(output)?, serde_json::to_vec(record)?.into(), condition, &mark).await {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error.context(format!("cannot write {}", output.path))),
    }
}

/// The job that has claimed `output`, if it is dead.
pub async fn dead_owner(output: &Output) -> Result<Option<String>> {
    Ok(read(output).await?.filter(Found::is_dead).map(|found| found.record.owner))
}

/// The right to write an output. Dropping it only ends the renewals.
pub struct Claim {
    output: Output,
    owner: String,
    /// The lock keeps one write from overtaking another. It is `None` once the claim is given up or lost.
    record: Mutex<Option<Record>>,
    /// When the latest write that succeeded was sent, in milliseconds since 1970.
    renewed: AtomicU64,
}

impl Claim {
    /// Claims `output` for `owner`, after removing what a dead job has left there.
    pub async fn take(output: &Output, owner: &str) -> Result<Arc<Self>> {
        loop {
            if let Some(claim) = Self::try_to_write(output, owner, Stage::Writing, Condition::Absent).await? {
                return Ok(claim);
            }
            let Some(found) = read(output).await? else { continue };
            if found.record.owner == owner {
                if let Some(claim) = Self::take_from(output, owner, Stage::Writing).await? {
                    return Ok(claim);
                }
                continue;
            }
            if !found.is_dead() && found.record.stage != Stage::Aborting {
                return Err(taken_by(output, &found));
            }
            // The claim keeps the dead job's name until all is removed, in case this process dies too.
            let (dead, unchanged) = (&found.record.owner, Condition::Unchanged(&found.revision));
            if let Some(claim) = Self::try_to_write(output, dead, Stage::Aborting, unchanged).await? {
                log::info!(target: LOGGER, "Removing what {dead} has left unfinished of {}", output.path);
                claim.abort().await?;
            }
        }
    }

    /// Takes the claim from another process of the job `owner`, to go on with `stage`. If that process is publishing,
    /// this waits until it has finished or died. Returns `None` if the job has no claim, or none any more.
    pub async fn take_from(output: &Output, owner: &str, stage: Stage) -> Result<Option<Arc<Self>>> {
        loop {
            let Some(found) = read(output).await?.filter(|found| found.record.owner == owner) else { return Ok(None) };
            if found.record.stage == Stage::Publishing && !found.is_dead() {
                tokio::time::sleep(POLL).await;
                continue;
            }
            let next = if found.record.stage == Stage::Aborting { Stage::Aborting } else { stage };
            match Self::try_to_write(output, owner, next, Condition::Unchanged(&found.revision)).await? {
                Some(claim) if next == stage => return Ok(Some(claim)),
                Some(claim) => claim.abort().await?,
                None => {}
            }
        }
    }

    async fn try_to_write(
        output: &Output,
        owner: &str,
        stage: Stage,
        condition: Condition<'_>,
    ) -> Result<Option<Arc<Self>>> {
        let (record, sent) = (Record::new(owner, stage), os::now_millis());
        if !write(output, &record, condition).await? {
            return Ok(None);
        }
        let (output, owner) = (output.clone(), owner.to_owned());
        let claim = Arc::new(Self { output, owner, record: Mutex::new(Some(record)), renewed: AtomicU64::new(sent) });
        runtime::detach(keep_renewing(Arc::downgrade(&claim)));
        Ok(Some(claim))
    }

    /// Returns whether the claim is still held.
    async fn renew(&self, stage: Option<Stage>) -> Result<bool> {
        let mut held = self.record.lock().await;
        let Some(record) = &mut *held else { return Ok(false) };
        record.stage = stage.unwrap_or(record.stage);
        record.renewals += 1;
        let sent = os::now_millis();
        // The claim is read first, because some servers ignore a condition on an object that has been deleted.
        if let Some(found) = read(&self.output).await?
            && found.record.holder == record.holder
            && write(&self.output, record, Condition::Unchanged(&found.revision)).await?
        {
            self.renewed.store(sent, Relaxed);
            return Ok(true);
        }
        *held = None;
        self.renewed.store(0, Relaxed);
        Ok(false)
    }

    /// Tells the job's other processes to leave the output alone from now on. Returns whether the claim is still held.
    pub async fn start_publishing(&self) -> Result<bool> {
        self.renew(Some(Stage::Publishing)).await
    }

    /// Publishes `files` and gives up the claim. It must be at [`Stage::Publishing`].
    pub async fn publish(&self, files: &[Unfinished], marks_success: bool) -> Result {
        self.while_held(self.output.publish(&self.owner, files, marks_success)).await?;
        match self.release().await {
            // `_SUCCESS` tells whoever finds the claim to keep the output.
            Err(error) if marks_success => {
                log::warn!(target: LOGGER, "The output is whole, but its claim stays: {error}")
            }
            released => released?,
        }
        Ok(())
    }

    /// Removes what the job has written and gives up the claim, unless that is another's by now.
    pub async fn abort(&self) -> Result {
        let is_aborting = self.record.lock().await.as_ref().is_some_and(|record| record.stage == Stage::Aborting);
        if !is_aborting && !self.renew(Some(Stage::Aborting)).await? {
            return Ok(());
        }
        self.while_held(self.output.remove_unfinished(&self.owner)).await?;
        // Someone who has helped may have been quicker, and the claim may be the next job's.
        if read(&self.output).await?.is_none_or(|found| found.record.owner != self.owner) {
            return Ok(());
        }
        self.release().await
    }

    async fn release(&self) -> Result {
        *self.record.lock().await = None;
        self.while_held(self.output.bucket.delete_key(&key_of(&self.output)?)).await
    }

    /// Does `work`, but stops before its next request if others may have taken this process for dead.
    async fn while_held(&self, work: impl Future<Output = Result>) -> Result {
        let mut work = pin!(work);
        let step = |context: &mut std::task::Context<'_>| {
            // Unlike an `Instant`, the time of day also counts while the machine is suspended.
            if os::now_millis().saturating_sub(self.renewed.load(Relaxed)) > LAPSE.as_millis() as u64 {
                return Poll::Ready(Err(self.lost()));
            }
            work.as_mut().poll(context)
        };
        std::future::poll_fn(step).await
    }

    pub fn lost(&self) -> Error {
        Error::msg(format!("this job has lost its claim on {}", self.output.path))
            .with_hint("the claim was deleted, or the job could not renew it for minutes and was taken for dead")
    }
}

async fn keep_renewing(claim: Weak<Claim>) {
    loop {
        tokio::time::sleep(RENEWAL_INTERVAL).await;
        let Some(claim) = claim.upgrade() else { return };
        match claim.renew(None).await {
            Ok(true) => {}
            Ok(false) => return,
            Err(error) => log::warn!(target: LOGGER, "Cannot renew the claim on the output: {error}"),
        }
    }
}

fn taken_by(output: &Output, found: &Found) -> Error {
    let Record { owner, host, .. } = &found.record;
    let wait = STALE.saturating_sub(found.silent_for).as_secs() + 1;
    commit::already_exists(&output.path)
        .with_hint(format!("{owner} is writing it from {host}; if that job has died, try again in {wait} s"))
}
