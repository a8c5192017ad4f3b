//! Runs one map or reduce task on the same engine and program as a local job.
//!
//! A block's key is the rank of its map's first split and then its number, so Hadoop hands a reducer the blocks in
//! input order. The reducer's own shuffle merges them, and a key's values arrive as they do locally.
//!
//! A task only writes into its attempt's directory, and never commits it. It cannot know that the attempt is good: a
//! reducer's JVM that fails between two records still ends the input normally, and an attempt that the master has given
//! up may run on. The JVM commits, once it has succeeded itself and the master has allowed it.

use std::collections::HashMap;
use std::net::TcpStream;
use std::sync::Arc;
use std::thread;

use howdah_core::os::DeferredSignals;
use howdah_core::{Error, Result, counters};
use howdah_runtime::executor::{Executor, Scope};
use howdah_runtime::spec::Rebuild;
use howdah_runtime::task::{AttemptId, Cancel, MapTask, TaskContext, TaskKind, finish_shuffle};
use howdah_store::Path;
use howdah_store::commit::{Committer, DirectoryCommitter};

use super::protocol::{Downlink, Uplink};
use super::reporter::Reporter;
use super::{names, rejects};
use crate::manifests;
use crate::output_dir::check_claim;
use crate::staging::{ContainerPlan, inside, shared_output};

/// Large enough that the JVM's cost for each record vanishes, and far below its sort buffer.
const BLOCK_BYTES: usize = 256 << 10;

pub(super) fn run(
    plan: &ContainerPlan,
    settings: &HashMap<String, String>,
    downlink: Downlink<TcpStream>,
    uplink: Uplink<TcpStream>,
    rebuild: Rebuild,
) -> Result {
    let setting = |key| settings.get(key).ok_or_else(|| Error::msg(format!("the task's JVM did not send {key}")));
    let id: AttemptId = setting("mapreduce.task.attempt.id")?.parse()?;
    let step = plan.step(id.kind, rebuild)?;
    let is_map = id.kind == TaskKind::Map;
    let tasks = if is_map { plan.load_tasks(id.index as usize)? } else { Vec::new() };

    shared_output::check(&plan.output, plan.id)?;
    let output_dir = Path::parse(setting("mapreduce.task.output.dir")?)?;
    let carries = is_map && id.index == 0 && !step.spec.links.carried.is_empty();
    let writes_part = !is_map || step.spec.reducers == 0 || carries;
    if writes_part {
        check_claim(&step.spec.files, plan)?;
        step.spec.files.of(&output_dir)?.mkdirs(&output_dir, None)?;
    }
    let reporter = Arc::new(Reporter::new(uplink, is_map.then(|| tasks.iter().map(|it| it.split.length()).sum())));
    let cancel = Cancel::new();
    let committer = match manifests::task_committer(&step.spec.files, plan, id, &output_dir)? {
        Some(committer) => committer,
        None => Arc::new(DirectoryCommitter::new(&step.spec.files, &step.spec.conf, &output_dir)?),
    };
    let executor = Executor::set_up(&step, id.job, &cancel)?;
    let context = executor.context(&committer, reporter.clone(), Scope::OneAttempt { number: id.number });
    let task = PipesTask { plan, executor: &executor, context: &context, reporter: &reporter };
    let work = || {
        if carries {
            step.spec.links.carry(&step.spec.files, &*committer, &cancel)?;
        }
        if is_map {
            task.map(&tasks, downlink)?;
            rejects::check_whole_job(&context, &plan.dir, id)?;
        } else {
            task.reduce(id.index, downlink)?;
        }
        task.finish_output(id, &*committer, &output_dir, writes_part)
    };
    let result = inside::while_reporting(&cancel, &DeferredSignals::start(), || reporter.report(), work);
    cancel.explain(result)?;
    reporter.finish()
}

struct PipesTask<'a> {
    plan: &'a ContainerPlan,
    executor: &'a Executor<'a>,
    context: &'a TaskContext,
    reporter: &'a Reporter,
}

impl PipesTask<'_> {
    /// `tasks` are neighbours in input order.
    fn map(&self, tasks: &[MapTask], downlink: Downlink<TcpStream>) -> Result {
        let rank = tasks.first().ok_or_else(|| Error::msg("the job's plan has no split for this task"))?.rank;
        self.stop_with_the_jvm(downlink);
        let Some(shuffle) = self.executor.map(self.context, tasks)? else { return Ok(()) };
        let sorted = self.executor.sort_some(shuffle, tasks)?;
        for partition in 0..self.context.spec().reducers {
            let mut number = 0;
            let mut send = |block: &[u8]| {
                number += 1;
                self.reporter.send_block(partition, &(u64::from(rank) << 32 | number).to_be_bytes(), block)
            };
            // So that every reducer has input, without which it could not report counters.
            if rank == 0 {
                send(&[])?;
            }
            sorted.blocks(partition, BLOCK_BYTES, send)?;
        }
        Ok(())
    }

    fn reduce(&self, partition: u32, mut downlink: Downlink<TcpStream>) -> Result {
        let shuffle = self.executor.new_shuffle().ok_or_else(|| Error::msg("the job has no reducers"))?;
        let mut writer = shuffle.writer();
        let mut key = Vec::new();
        let mut block = Vec::new();
        let mut source = None;
        let mut blocks = 0;
        while downlink.record(&mut key, &mut block)? {
            let rank = u32::from_be_bytes(*key.first_chunk().ok_or_else(|| Error::msg("a block has no rank"))?);
            if source.replace(rank) != Some(rank) {
                writer.begin(rank.into())?;
            }
            writer.push_block(partition, &block)?;
            blocks += 1;
        }
        writer.finish()?;
        self.reporter.received(blocks);
        self.stop_with_the_jvm(downlink);
        let sorted = Arc::new(finish_shuffle(shuffle, self.context.cancel())?);
        // Much time may have passed, and creating the part would make its parents again.
        check_claim(&self.context.spec().files, self.plan)?;
        self.executor.reduce(self.context, &sorted, partition..partition + 1)
    }

    /// Makes the attempt's directory ready for the JVM to commit.
    fn finish_output(&self, id: AttemptId, committer: &dyn Committer, dir: &Path, writes_part: bool) -> Result {
        // A task without a part may still have side files, whose manifest then makes the directory.
        let may_make_dir = !writes_part && self.plan.manifests.is_some();
        if !may_make_dir && self.context.spec().files.of(dir)?.status(dir)?.is_none() {
            // The JVM would take the missing directory for a task that has nothing to commit.
            return if writes_part { Err(Error::msg(format!("{dir} was removed while the task ran"))) } else { Ok(()) };
        }
        committer.finish()?;
        if self.plan.manifests.is_none() {
            names::register(&*self.context.spec().files.of(dir)?, id, dir)?;
        }
        let mut written = counters::Counters::new();
        written.count(counters::BYTES_WRITTEN, committer.bytes()?);
        self.context.add_counters(&written);
        Ok(())
    }

    /// The thread is left blocked when the task ends first; the process ends with the task.
    fn stop_with_the_jvm(&self, downlink: Downlink<TcpStream>) {
        let cancel = self.context.cancel().clone();
        thread::spawn(move || cancel.fail(downlink.wait_for_end()));
    }
}
