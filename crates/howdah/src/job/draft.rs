//! A job while it is being defined, and the check that all of it reaches the output.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::Path;

use super::outputs::NamedOutput;
use super::plan::Plan;
use super::schedule::{Action, Collector, Condition};
use super::stage::{DatasetId, Declared, InputOrigin, Stage};

#[derive(Default)]
pub(super) struct JobDraft {
    pub args: Vec<String>,
    /// Whether the job's code has looked at the operands itself, and so may have any use for them.
    pub has_read_args: bool,
    /// Whether the last operand is no input even if the job has no output, as in a test, which offers one.
    pub offers_output: bool,
    pub declared: Declared,
    stages: Vec<Stage>,
    actions: Vec<Action>,
    outputs: Vec<NamedOutput>,
    /// The records that the definition has asked for, and that no step reads yet.
    unread: Vec<InputOrigin>,
    /// The datasets that a step may read now. Those made in a loop's body leave at its end.
    visible: Vec<DatasetId>,
    /// For each loop whose body is being laid out, how many datasets were visible before it.
    open_loops: Vec<usize>,
    loop_count: usize,
    /// How the job ends, for messages, once the definition has said.
    ending: Option<String>,
    /// The first mistake, kept until the plan is made so that calls can be chained.
    error: Option<Error>,
}

pub(super) type SharedDraft = Rc<RefCell<JobDraft>>;

impl JobDraft {
    /// Notes a mistake, which fails the definition.
    pub fn refuse(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Notes records that some step must read.
    pub fn open(&mut self, origin: InputOrigin) -> InputOrigin {
        if let InputOrigin::Dataset(id) = origin {
            self.visible.push(id);
        }
        self.unread.push(origin.clone());
        origin
    }

    /// Adds a step whose pairs later steps read, and returns where they are.
    pub fn store(&mut self, stage: Stage) -> InputOrigin {
        let number = self.add(Stage { is_stored: true, ..stage });
        self.open(InputOrigin::Dataset(DatasetId::Step(number)))
    }

    /// Starts the body of a loop, and returns the loop's number and the data of each round.
    pub fn begin_loop(&mut self, first: DatasetId, limit: u32) -> (usize, InputOrigin) {
        let number = self.loop_count;
        self.loop_count += 1;
        self.read(&InputOrigin::Dataset(first));
        self.actions.push(Action::BeginLoop { number, first, limit });
        self.open_loops.push(self.visible.len());
        (number, self.open(InputOrigin::Dataset(DatasetId::Round(number))))
    }

    /// Ends the body of a loop, and returns the data of its last round.
    pub fn end_loop(&mut self, number: usize, next: DatasetId, until: Option<Condition>) -> InputOrigin {
        self.read(&InputOrigin::Dataset(next));
        if let Some(Condition::Passes(tested, _)) = until {
            self.read(&InputOrigin::Dataset(tested));
        }
        self.actions.push(Action::EndRound { number, next, until });
        let visible_before = self.open_loops.pop().expect("the loop has begun");
        self.visible.truncate(visible_before);
        self.open(InputOrigin::Dataset(DatasetId::AfterLoop(number)))
    }

    /// Adds a step that writes one of several outputs, and returns that output's index.
    pub fn add_output(&mut self, stage: Stage, name: &str) -> usize {
        self.refuse_in_loop(&format!("lays out its output {name}"));
        if self.outputs.iter().any(|other| other.name == name) {
            self.refuse(Error::usage(format!("two of the job's outputs are called {name}")));
        }
        let stage = self.add(stage);
        self.outputs.push(NamedOutput { stage, name: name.to_owned(), settings: Vec::new() });
        self.outputs.len() - 1
    }

    /// Adds the last step, which writes the job's only output.
    pub fn finish(&mut self, last: Stage, output: Option<&str>) -> Result<Plan> {
        self.add(last);
        self.finish_outputs(&[], output)
    }

    /// Ends a job whose steps have all been added. `written` has the indices of the outputs that it is to write, each
    /// with its own settings.
    pub fn finish_outputs(&mut self, written: &[(usize, Vec<(String, String)>)], dir: Option<&str>) -> Result<Plan> {
        self.check_calls()?;
        if self.reads_operands() && self.args.len() < 2 {
            return Err(wrong_operands("IN… OUT", &self.args));
        }
        let dir = dir.or(self.args.last().map(String::as_str));
        let dir = Path::parse(dir.ok_or_else(|| Error::usage("the job needs an output directory"))?)?;
        self.end(written, Some(dir))
    }

    /// Ends a job that hands `dataset` to the driver. It has no output, so its last operand is an input too.
    pub fn finish_by_collecting(&mut self, dataset: DatasetId, collector: Collector) -> Result<Plan> {
        self.read(&InputOrigin::Dataset(dataset));
        self.actions.push(Action::Collect(dataset, collector));
        if self.reads_operands() && !self.offers_output {
            let last = Path::parse(self.args.last().ok_or_else(|| wrong_operands("IN…", &self.args))?)?;
            for origin in self.stages.iter_mut().flat_map(|stage| &mut stage.origins) {
                if let InputOrigin::Files(files) = origin
                    && files.are_operands
                {
                    files.paths.push(last.clone());
                }
            }
        }
        self.end(&[], None)
    }

    fn end(&mut self, written: &[(usize, Vec<(String, String)>)], output: Option<Path>) -> Result<Plan> {
        self.refuse_in_loop("ends");
        let ending = output.as_ref().map_or("the driver".to_owned(), Path::to_string);
        if let Some(first) = self.ending.replace(ending.clone()) {
            let cause = format!("the job writes twice, to {first} and to {ending}, but a job has one output");
            let hint = "for several directories inside it, end with job.write_all([a.output(\"a\"), b.output(\"b\")])";
            self.refuse(Error::usage(cause).with_hint(hint));
        }
        self.check_calls()?;
        let mut outputs = std::mem::take(&mut self.outputs);
        for (index, named) in outputs.iter_mut().enumerate() {
            let Some((_, settings)) = written.iter().find(|(listed, _)| *listed == index) else {
                let error = Error::usage(format!("the job lays out its output {}, and never writes it", named.name));
                return Err(error.with_hint("give it to job.write_all, or remove it from the definition"));
            };
            named.settings = settings.clone();
        }
        let declared = Arc::new(std::mem::take(&mut self.declared));
        let stages = self.stages.drain(..).map(|stage| Arc::new(Stage { declared: declared.clone(), ..stage }));
        let actions = std::mem::take(&mut self.actions);
        Ok(Plan { stages: stages.collect(), actions, declared: declared.clone(), output, outputs })
    }

    /// Fails if the definition, which has returned, has laid out anything that its plan would not run.
    pub fn check_complete(&self) -> Result {
        self.check_calls()?;
        if self.ending.is_none() {
            return Err(Error::usage("the definition returns the plan of another job"));
        }
        let late_output = self.outputs.first().map(|late| format!("its output {}", late.name));
        match self.unread.first().map(InputOrigin::to_string).or(late_output) {
            None => Ok(()),
            Some(part) => Err(Error::usage(format!("the job lays out {part}, which never reaches its output"))
                .with_hint("join it to the rest with union, or remove it from the definition")),
        }
    }

    /// Fails on an operand that the job neither reads nor writes. Most likely it was meant as an input.
    pub fn check_operands(&self, plan: &Plan) -> Result {
        if self.has_read_args {
            return Ok(());
        }
        let mut used: HashSet<Path> = plan.inputs().into_iter().collect();
        used.extend(plan.output.clone());
        for operand in &self.args {
            if !used.contains(&Path::parse(operand)?) {
                return Err(Error::usage(format!("the job neither reads nor writes its operand {operand}"))
                    .with_hint("lines() leaves the last operand to write(); lines_of(job.args()) reads them all"));
            }
        }
        Ok(())
    }

    fn check_calls(&self) -> Result {
        self.error.clone().map_or(Ok(()), Err)
    }

    fn reads_operands(&self) -> bool {
        let mut origins = self.stages.iter().flat_map(|stage| &stage.origins);
        origins.any(|origin| matches!(origin, InputOrigin::Files(files) if files.are_operands))
    }

    fn refuse_in_loop(&mut self, action: &str) {
        if !self.open_loops.is_empty() {
            let error = Error::usage(format!("the job {action} inside a loop"));
            self.refuse(error.with_hint("write the dataset that the loop returns"));
        }
    }

    /// Adds a step, and returns its number.
    fn add(&mut self, stage: Stage) -> usize {
        for origin in &stage.origins {
            self.read(origin);
        }
        for lookup in &stage.lookups {
            self.read(&InputOrigin::Dataset(lookup.dataset));
        }
        self.actions.push(Action::Run(self.stages.len()));
        self.stages.push(stage);
        self.stages.len() - 1
    }

    fn read(&mut self, origin: &InputOrigin) {
        if let InputOrigin::Dataset(id) = origin
            && !self.visible.contains(id)
        {
            let error = Error::usage(format!("the job reads {id} outside the loop that makes it"));
            self.refuse(error.with_hint("only the dataset that a loop returns outlasts its round"));
        }
        if let Some(at) = self.unread.iter().position(|unread| unread == origin) {
            self.unread.remove(at);
        }
    }
}

pub(super) fn wrong_operands(usage: &str, given: &[String]) -> Error {
    Error::usage(format!("the job takes [generic options] {usage}, but was given {given:?}"))
}
