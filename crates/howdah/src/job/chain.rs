//! The driver's side of a running job: which step comes next, and what it reads.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_core::counters::{self, Counters};
use howdah_core::{Error, Result, catch_panic};
use howdah_runtime::launch::{Scratch, StepFiles};
use howdah_runtime::links::CarriedFile;
use howdah_runtime::spec::{self, Step, StepInput, StepSpec};
use howdah_runtime::task::Cancel;

use super::lookup::DatasetReader;
use super::plan::Plan;
use super::schedule::{Action, Condition};
use super::stage::{DatasetId, FileInput, InputOrigin};

pub(super) const LOGGER: &str = "mapreduce.Job";

/// A job on its way through its plan. Its owner runs [the step](Self::step), and reports when that
/// [has succeeded](Self::step_succeeded).
pub(super) struct Chain {
    plan: Plan,
    /// One for each of the plan's steps.
    specs: Vec<StepSpec>,
    /// The index of the current action. Between calls that runs a step, unless the job has ended.
    position: usize,
    /// The loops that the position is in, the outermost first.
    loops: Vec<RunningLoop>,
    datasets: HashMap<DatasetId, HeldDataset>,
    /// What earlier steps have written for the job's output.
    carried: Vec<CarriedFile>,
    /// How many steps have succeeded. One in a loop counts for each round.
    finished: usize,
    /// Their counters, added up.
    totals: Counters,
    /// `None` in a job of one step. It is dropped after the datasets in it.
    scratch: Option<Scratch>,
}

struct RunningLoop {
    /// The index of its first action.
    begin: usize,
    limit: u32,
    /// The current one, from 1.
    round: u32,
    /// Those of the round's steps, or `None` if a cluster has not told those of some step.
    counters: Option<Counters>,
}

struct HeldDataset {
    /// They are removed when no dataset stands for them any more.
    files: Arc<StepFiles>,
    /// The index of the action that made it.
    made_at: usize,
}

impl Chain {
    pub fn new(plan: Plan, job: &StepSpec) -> Result<Self> {
        let scratch = if plan.is_one_step() { None } else { Some(Scratch::new(job)?) };
        let specs = plan.step_specs(job, scratch.as_ref().map_or(&job.output, Scratch::path))?;
        if let [_, .., last] = &specs[..]
            && plan.output.is_some()
        {
            // The last step would find this out only after all the others have run, and it knows only its own inputs.
            let mut whole_job = last.clone();
            whole_job.inputs.push(job.input_of(&plan.inputs(), job.input_format.clone())?);
            last.check_output([&whole_job])?;
        }
        check_later_tables(&plan, &specs)?;
        if specs.len() > 1 && job.dry_run_dir.is_some() {
            log::info!(target: LOGGER, "Only step 1 of {} is staged: the next is planned from its output", specs.len());
        }
        Ok(Self {
            plan,
            specs,
            position: 0,
            loops: Vec::new(),
            datasets: HashMap::new(),
            carried: Vec::new(),
            finished: 0,
            totals: Counters::new(),
            scratch,
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The settings of the step with this number.
    pub fn spec(&self, number: usize) -> &StepSpec {
        &self.specs[number]
    }

    /// How many steps have succeeded.
    pub fn finished(&self) -> usize {
        self.finished
    }

    /// Their counters, added up.
    pub fn totals(&self) -> &Counters {
        &self.totals
    }

    /// The step to run now, or `None` if the job has succeeded.
    pub fn step(&self) -> Result<Option<Step>> {
        let Some(&Action::Run(number)) = self.plan.actions.get(self.position) else { return Ok(None) };
        let stage = &self.plan.stages[number];
        let mut spec = self.specs[number].clone();
        if self.specs.len() > 1 && !spec.conf.is_final(spec::NAME) {
            let rounds: String = self.loops.iter().map(|running| format!(", round {}", running.round)).collect();
            spec.name = format!("{} (step {} of {}{rounds})", spec.name, number + 1, self.specs.len());
        }
        for origin in &stage.origins {
            spec.inputs.push(match origin {
                InputOrigin::Files(files) => spec.input_of(&files.paths, files.format(&spec)?)?,
                InputOrigin::Dataset(id) => spec.input_of_dataset(self.datasets[id].files.dir()),
                InputOrigin::Generated(count) => StepInput::Generated(*count),
            });
        }
        for lookup in &stage.lookups {
            spec.links.lookups.push(self.datasets[&lookup.dataset].files.dir().clone());
        }
        spec.limits.earlier_bad_records = self.totals.value(counters::MAP_SKIPPED_RECORDS);
        if let Some(scratch) = &self.scratch {
            if self.plan.publishes(number) {
                spec.links.carried = self.carried.clone();
            } else {
                spec.output = scratch.step_dir(self.finished + 1);
            }
            scratch.take_share(&mut spec);
        }
        Ok(Some(Step::new(spec, stage.clone())))
    }

    /// Moves on to the next step, and does the driver's own work on the way. An error is the end of the job.
    pub fn step_succeeded(&mut self, counters: &Counters) -> Result {
        let Action::Run(number) = self.plan.actions[self.position] else { unreachable!("a step has been running") };
        self.finished += 1;
        self.totals.merge(counters);
        for running in &mut self.loops {
            match &mut running.counters {
                Some(of_round) if !counters.is_empty() => of_round.merge(counters),
                unknown => *unknown = None,
            }
        }
        if self.specs[number].dry_run_dir.is_some() {
            self.position = self.plan.actions.len();
            return Ok(());
        }
        if !self.plan.publishes(number) {
            self.keep_files_of(number)?;
        }
        self.position += 1;
        loop {
            self.release_datasets();
            match self.plan.actions.get(self.position) {
                None | Some(Action::Run(_)) => return Ok(()),
                Some(&Action::BeginLoop { number, first, limit }) => self.begin_loop(number, first, limit),
                Some(&Action::EndRound { number, next, .. }) => self.end_round(number, next)?,
                Some(&Action::Collect(dataset, _)) => self.collect(dataset)?,
            }
        }
    }

    /// Notes what the step that has just run has left in the scratch directory.
    fn keep_files_of(&mut self, number: usize) -> Result {
        let scratch = self.scratch.as_ref().expect("a job of several steps has a scratch directory");
        let files = scratch.step_files(&self.specs[number], self.finished)?;
        self.carried.extend(files.rejects().iter().cloned());
        if self.plan.stages[number].is_stored {
            let held = HeldDataset { files: Arc::new(files), made_at: self.position };
            self.datasets.insert(DatasetId::Step(number), held);
        } else {
            self.carried.extend(files.carry()?);
        }
        Ok(())
    }

    fn begin_loop(&mut self, number: usize, first: DatasetId, limit: u32) {
        if limit == 0 {
            let is_end = |action: &Action| matches!(action, Action::EndRound { number: ended, .. } if *ended == number);
            self.position = self.plan.actions.iter().position(is_end).expect("a loop has an end");
            return self.go_on_with(first, DatasetId::AfterLoop(number));
        }
        self.loops.push(RunningLoop { begin: self.position, limit, round: 1, counters: Some(Counters::new()) });
        self.go_on_with(first, DatasetId::Round(number));
    }

    fn end_round(&mut self, number: usize, next: DatasetId) -> Result {
        let running = self.loops.pop().expect("the loop has begun");
        let Action::EndRound { until, .. } = &self.plan.actions[self.position] else {
            unreachable!("a round ends here")
        };
        let is_last = match until {
            Some(condition) => self.holds(condition, &running)?,
            None => running.round == running.limit,
        };
        if is_last {
            self.go_on_with(next, DatasetId::AfterLoop(number));
            return Ok(());
        }
        if running.round == running.limit {
            let cause =
                format!("loop {} has run for its limit of {} rounds, and has not ended", number + 1, running.limit);
            return Err(Error::user_code(cause).with_hint("raise the limit in repeat_until, or check its condition"));
        }
        self.position = running.begin;
        self.loops.push(RunningLoop { round: running.round + 1, counters: Some(Counters::new()), ..running });
        self.go_on_with(next, DatasetId::Round(number));
        Ok(())
    }

    fn holds(&self, condition: &Condition, running: &RunningLoop) -> Result<bool> {
        match condition {
            Condition::Passes(dataset, test) => {
                let mut pairs = self.open(*dataset)?;
                catch_panic(|| test(&mut pairs))
            }
            Condition::Zero(counter) => {
                let (group, name) = &self.plan.declared.counters[counter.0];
                let Some(counters) = &running.counters else {
                    return Err(Error::msg(format!("the cluster has not told the counter {name}, which ends a loop"))
                        .with_hint("check that the job's history can be read, or end the loop with Until::all"));
                };
                Ok(counters.get(group, name).unwrap_or(0) == 0)
            }
        }
    }

    /// Makes the files of `from` the dataset `to` as well, and moves past the current action.
    fn go_on_with(&mut self, from: DatasetId, to: DatasetId) {
        let files = self.datasets[&from].files.clone();
        self.datasets.insert(to, HeldDataset { files, made_at: self.position });
        self.position += 1;
    }

    fn collect(&mut self, dataset: DatasetId) -> Result {
        let mut pairs = self.open(dataset)?;
        let Action::Collect(_, collector) = &mut self.plan.actions[self.position] else { unreachable!("it collects") };
        self.position += 1;
        catch_panic(|| collector(&mut pairs))
    }

    fn open(&self, dataset: DatasetId) -> Result<DatasetReader> {
        DatasetReader::open(&self.specs[0], self.datasets[&dataset].files.dir(), Cancel::new())
    }

    /// Lets go of the datasets that no action will read again.
    fn release_datasets(&mut self) {
        self.datasets.retain(|id, held| {
            // A loop that began after the dataset was made may go back to its start, and read it in another round.
            let repeated = self.loops.iter().find(|running| running.begin > held.made_at);
            let from = repeated.map_or(self.position, |running| running.begin + 1);
            let is_of_earlier_round = held.made_at >= self.position;
            let mut later = self.plan.actions[from..].iter();
            !is_of_earlier_round && later.any(|action| action.reads(&self.plan.stages).contains(id))
        });
    }
}

/// A column that a later step misses is found before the first has run.
fn check_later_tables(plan: &Plan, specs: &[StepSpec]) -> Result {
    for (stage, spec) in plan.stages.iter().zip(specs).skip(1) {
        for origin in &stage.origins {
            if let InputOrigin::Files(files @ FileInput { adapter: Some(_), .. }) = origin
                && let StepInput::Files { paths, format, .. } = spec.input_of(&files.paths, files.format(spec)?)?
            {
                format.check_tables(&spec.files, &paths)?;
            }
        }
    }
    Ok(())
}
