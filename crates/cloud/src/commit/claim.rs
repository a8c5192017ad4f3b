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
use super::swap::Swap;
use crate::bucket::LOGGER;
use crate::multipart::Unfinished;
use crate::object::{Condition, fresh_mark};
use crate::runtime;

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
    /// A [`Swap`] makes new files show beside the old. If the holder dies, it is undone.
    Adding,
    /// All new files of a [`Swap`] show. If the holder dies, it is finished.
    Replacing,
}

impl Stage {
    /// A swap also deletes others' files, so nobody may help with it, and it keeps its stage to the end.
    fn is_of_swap(self) -> bool {
        matches!(self, Self::Adding | Self::Replacing)
    }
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
    /// It is `None` until a swap is about to change the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    swap: Option<Swap>,
    /// Makes each write differ from the last, and so gives it a new entity tag.
    renewals: u64,
}

impl Record {
    fn new(owner: &str, stage: Stage) -> Self {
        let (owner, host, process) = (owner.to_owned(), os::host_name(), Process::current());
        Self { owner, holder: fresh_mark(), host, process, stage, swap: None, renewals: 0 }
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

    /// The record with which this process goes on for the same job: at `stage`, unless there is no way back to that.
    fn successor(&self, stage: Stage) -> Record {
        let Record { owner, stage: reached, swap, .. } = &self.record;
        let next = if *reached == Stage::Aborting || reached.is_of_swap() { *reached } else { stage };
        Record { swap: swap.clone(), ..Record::new(owner, next) }
    }
}

async fn read(output: &Output) -> Result<Option<Found>> {
    let (bucket, key) = (&output.bucket, output.claim_key()?);
    let Some((head, answer)) = bucket.fetch(Method::GET, &key).await? else { return Ok(None) };
    let record = serde_json::from_slice(&answer.body).context(|| format!("{} is no claim", bucket.path(&key)))?;
    let now = os::now_millis() as i64 + bucket.clock_lead.lock().unwrap_or(0);
    let silent_for = Duration::from_millis((now - head.entry.modified).max(0) as u64);
    Ok(Some(Found { record, revision: head.revision, silent_for }))
}

/// Returns false if `condition` does not hold.
async fn write(output: &Output, record: &Record, condition: Condition<'_>) -> Result<bool> {
    let mark = format!("{}-{}", record.holder, record.renewals);
    match output.bucket.put(&output.claim_key()?, serde_json::to_vec(record)?.into(), condition, &mark).await {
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
    pub output: Output,
    pub owner: String,
    /// The lock keeps one write from overtaking another. It is `None` once the claim is given up or lost.
    record: Mutex<Option<Record>>,
    /// When the latest write that succeeded was sent, in milliseconds since 1970.
    renewed: AtomicU64,
}

impl Claim {
    /// Claims `output` for `owner`, after removing what a dead job has left there.
    pub async fn take(output: &Output, owner: &str) -> Result<Arc<Self>> {
        loop {
            if let Some(claim) =
                Self::try_to_write(output, Record::new(owner, Stage::Writing), Condition::Absent).await?
            {
                return Ok(claim);
            }
            let Some(found) = read(output).await? else { continue };
            if found.record.owner == owner {
                if let Some(claim) = Self::take_from(output, owner, Stage::Writing).await? {
                    return Ok(claim);
                }
                continue;
            }
            Self::clear_away(output, &found).await?;
        }
    }

    /// Claims `output` for a [`Swap`]. It waits for that of another job, and takes over one that `owner` has begun.
    pub async fn take_for_swap(output: &Output, owner: &str) -> Result<Arc<Self>> {
        let fresh = || Record::new(owner, Stage::Adding);
        loop {
            let taken = match read(output).await? {
                None => Self::try_to_write(output, fresh(), Condition::Absent).await?,
                Some(found) if found.record.stage.is_of_swap() && !found.is_dead() => {
                    tokio::time::sleep(POLL).await;
                    None
                }
                Some(found) if found.record.owner == owner => Self::succeed(output, &found, Stage::Adding).await?,
                Some(found) => {
                    Self::clear_away(output, &found).await?;
                    None
                }
            };
            if let Some(claim) = taken {
                return Ok(claim);
            }
        }
    }

    /// Aborts another job's claim, or fails if that job is still at work.
    async fn clear_away(output: &Output, found: &Found) -> Result {
        if !found.is_dead() && found.record.stage != Stage::Aborting {
            return Err(taken_by(output, found));
        }
        // The claim keeps the dead job's name until all is removed, in case this process dies too.
        if let Some(claim) = Self::succeed(output, found, Stage::Aborting).await? {
            log::info!(target: LOGGER, "Removing what {} has left unfinished of {}", claim.owner, output.path);
            claim.abort().await?;
        }
        Ok(())
    }

    /// [Aborts](Self::abort) the claim of `owner`, if it has one, from any process.
    pub async fn abort_for(output: &Output, owner: &str) -> Result {
        match Self::take_from(output, owner, Stage::Aborting).await? {
            Some(claim) => claim.abort().await,
            None => Ok(()),
        }
    }

    /// Takes the claim from another process of the job `owner`, to go on with `stage`. If that process is publishing,
    /// this waits until it has finished or died. Returns `None` if the job has no claim, or none any more.
    pub async fn take_from(output: &Output, owner: &str, stage: Stage) -> Result<Option<Arc<Self>>> {
        loop {
            let Some(found) = read(output).await?.filter(|found| found.record.owner == owner) else { return Ok(None) };
            let reached = found.record.stage;
            if (reached == Stage::Publishing || reached.is_of_swap()) && !found.is_dead() {
                tokio::time::sleep(POLL).await;
                continue;
            }
            match Self::succeed(output, &found, stage).await? {
                Some(claim) if found.successor(stage).stage == stage => return Ok(Some(claim)),
                Some(claim) => claim.abort().await?,
                None => {}
            }
        }
    }

    async fn succeed(output: &Output, found: &Found, stage: Stage) -> Result<Option<Arc<Self>>> {
        Self::try_to_write(output, found.successor(stage), Condition::Unchanged(&found.revision)).await
    }

    async fn try_to_write(output: &Output, record: Record, condition: Condition<'_>) -> Result<Option<Arc<Self>>> {
        let sent = os::now_millis();
        if !write(output, &record, condition).await? {
            return Ok(None);
        }
        let (output, owner) = (output.clone(), record.owner.clone());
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

    /// How far the holders of this claim have got.
    pub async fn progress(&self) -> Result<(Stage, Option<Swap>)> {
        let held = self.record.lock().await;
        held.as_ref().map(|record| (record.stage, record.swap.clone())).ok_or_else(|| self.lost())
    }

    /// Records `swap` and its `stage` on the server.
    pub async fn note(&self, stage: Stage, swap: &Swap) -> Result {
        if let Some(record) = &mut *self.record.lock().await {
            record.swap = Some(swap.clone());
        }
        if self.renew(Some(stage)).await? { Ok(()) } else { Err(self.lost()) }
    }

    /// Undoes or finishes the swap, as its stage says, and gives up the claim. Returns whether it was finished.
    pub async fn settle_swap(&self) -> Result<bool> {
        // The server must have the stage that is acted on, even if an earlier write of it has failed.
        if !self.renew(None).await? {
            return Err(self.lost());
        }
        let mut is_finished = false;
        match self.progress().await? {
            (Stage::Replacing, Some(swap)) => {
                is_finished = self.while_held(swap.finish(&self.output, &self.owner)).await?
            }
            (_, Some(swap)) => self.while_held(swap.undo(&self.output, &self.owner)).await?,
            (_, None) => {}
        }
        match self.release().await {
            Err(error) if is_finished => {
                log::warn!(target: LOGGER, "The output is whole, but its claim stays: {error}")
            }
            released => released?,
        }
        Ok(is_finished)
    }

    /// Removes what the job has written and gives up the claim, unless that is another's by now. A swap that is past
    /// undoing is finished instead.
    pub async fn abort(&self) -> Result {
        let stage = self.record.lock().await.as_ref().map(|record| record.stage);
        if stage.is_some_and(Stage::is_of_swap) {
            return self.settle_swap().await.map(drop);
        }
        if stage != Some(Stage::Aborting) && !self.renew(Some(Stage::Aborting)).await? {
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
        self.while_held(self.output.bucket.delete_key(&self.output.claim_key()?)).await
    }

    /// Does `work`, but stops before its next request if others may have taken this process for dead.
    pub async fn while_held<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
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
