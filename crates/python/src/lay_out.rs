//! From a job's description to the calls of the typed API.

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use howdah::job::foreign::{self, Closed};
use howdah::job::{Input, Job, Plan, Source, Until};
use howdah_core::{Error, Result};

use crate::plan::{self, Condition, DatasetId, Ending, Loop, Node, Origin, Shipped, Statement, Written};
use crate::session::Task;
use crate::tasks::{self, MapPairs, Records};
use crate::types::{Dataset, Flow, Mapped};
use crate::worker::Pool;
use crate::{calls, rows, sum, write};

/// Holds the description, as JSON in Base64, which nothing that expands or masks settings would change.
const DESCRIPTION: &str = "howdah.python.plan";

/// Notes the description in the job's settings, where its tasks will find it.
pub fn describe(job: &mut Job, description: &serde_json::Value) {
    job.conf_mut().set(DESCRIPTION, BASE64_STANDARD.encode(description.to_string()));
}

/// Defines the Python job that a task belongs to.
pub fn define(job: &mut Job) -> Result<Plan> {
    define_collecting(job, |_, _| Err(Error::msg("only the driver collects a result")))
}

/// As [`define`]. If the job ends in `collect`, its pairs go to `visit`.
pub fn define_collecting(job: &Job, visit: impl FnMut(&[u8], &[u8]) -> Result + Send + 'static) -> Result<Plan> {
    let description = job.conf().raw(DESCRIPTION).ok_or_else(|| Error::msg(format!("{DESCRIPTION} is not set")))?;
    let Shipped { plan, interpreter, code } = serde_json::from_slice(&BASE64_STANDARD.decode(description)?)?;
    if plan.has_read_args {
        job.args();
    }
    let keep = |bytes: &[u8]| Ok(bytes.to_vec());
    let mut files = vec![job.binary_side_file(&code, keep)];
    for plan::SideFile { path, is_text } in &plan.side_files {
        files.push(if *is_text { job.side_file(path, keep) } else { job.binary_side_file(path, keep) });
    }
    let counters = plan.counters.iter().map(|(group, name)| job.counter(group, name)).collect();
    let mut layout = Layout { job, pool: Arc::new(Pool::new(interpreter, files, counters)), datasets: HashMap::new() };
    layout.statements(&plan.statements)?;
    match &plan.ending {
        Ending::Write { written, directory } => layout.close(written)?.write(directory.as_deref()),
        Ending::WriteAll { outputs, directory } => layout.write_all(outputs, directory.as_deref()),
        Ending::Collect { pairs: Node::Dataset { id } } => layout.dataset(*id)?.collect(visit),
        Ending::Collect { pairs } => match layout.flow(pairs)? {
            Flow::Mapped(mapped) => mapped.collect(visit),
            Flow::Reduced(reduced) => reduced.collect(visit),
        },
    }
}

struct Layout<'a> {
    job: &'a Job,
    pool: Arc<Pool>,
    datasets: HashMap<DatasetId, Dataset>,
}

impl Layout<'_> {
    fn statements(&mut self, statements: &[Statement]) -> Result {
        for statement in statements {
            let (id, dataset) = match statement {
                Statement::Store { id, pairs } => (id, self.stored(pairs)?),
                Statement::Loop(repeated) => (&repeated.id, self.repeat(repeated)?),
            };
            self.datasets.insert(*id, dataset);
        }
        Ok(())
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<Dataset> {
        let first = self.dataset(repeated.first)?;
        // A round cannot fail, so its error waits here.
        let mut failure = None;
        let mut round = |data: Dataset| {
            self.round(repeated, data.clone()).unwrap_or_else(|error| {
                failure = Some(error);
                (data.clone(), Some(Until::all(data, |_, _| true)))
            })
        };
        let result = if repeated.until.is_some() {
            first.repeat_until(repeated.limit, |data| {
                let (next, until) = round(data);
                (next, until.expect("the loop has a condition"))
            })
        } else {
            first.repeat(repeated.limit, |data| round(data).0)
        };
        failure.map_or(Ok(result), Err)
    }

    fn round(&mut self, repeated: &Loop, data: Dataset) -> Result<(Dataset, Option<Until>)> {
        self.datasets.insert(repeated.round, data);
        self.statements(&repeated.body)?;
        let next = self.stored(&repeated.next)?;
        let until = match &repeated.until {
            None => None,
            Some(Condition::Zero(number)) => {
                let counter = self.pool.counters.get(*number);
                Some(Until::zero(*counter.ok_or_else(|| Error::usage("a loop ends by another job's counter"))?))
            }
            Some(Condition::Empty(pairs)) => Some(Until::all(self.stored(pairs)?, |_, _| false)),
        };
        Ok((next, until))
    }

    fn write_all(&self, outputs: &[plan::Output], directory: Option<&str>) -> Result<Plan> {
        let mut laid_out = Vec::new();
        for plan::Output { name, written, settings } in outputs {
            let mut output = self.close(written)?.output(name);
            for (key, value) in settings {
                output = output.set(key, value);
            }
            laid_out.push(output);
        }
        match directory {
            Some(directory) => self.job.write_all_to(directory, laid_out),
            None => self.job.write_all(laid_out),
        }
    }

    fn close(&self, written: &Written) -> Result<Closed> {
        write::close(self.flow(&written.pairs)?, written.columns.as_deref(), &self.pool)
    }

    fn dataset(&self, id: DatasetId) -> Result<Dataset> {
        self.datasets.get(&id).cloned().ok_or_else(|| Error::usage("the job reads the pairs of another job"))
    }

    fn stored(&self, node: &Node) -> Result<Dataset> {
        if let Node::Dataset { id } = node {
            return self.dataset(*id);
        }
        Ok(match self.flow(node)? {
            Flow::Mapped(mapped) => mapped.then(),
            Flow::Reduced(reduced) => reduced.then(),
        })
    }

    /// The pairs, ready for a shuffle. Those of a reducer start another step.
    fn mapped(&self, node: &Node) -> Result<Mapped> {
        Ok(match self.flow(node)? {
            Flow::Mapped(mapped) => mapped,
            Flow::Reduced(reduced) => reduced.into(),
        })
    }

    fn flow(&self, node: &Node) -> Result<Flow> {
        let task = |chain: &u32| Task::new(&self.pool, *chain);
        Ok(match node {
            Node::Map { origin, whole_tasks, chain } => Flow::Mapped(self.map(origin, *whole_tasks, task(chain))?),
            Node::Dataset { id } => Flow::Mapped(self.dataset(*id)?.into()),
            Node::MapPairs { pairs, chain } => self.flow(pairs)?.adapt(MapPairs(task(chain))),
            Node::Reduce { pairs, whole_tasks, chain } => {
                let task = task(chain);
                Flow::Reduced(foreign::reduce_groups(self.mapped(pairs)?, *whole_tasks, move |groups, out| {
                    tasks::reduce(&task, groups, out)
                }))
            }
            Node::Union { pairs, other } => Flow::Mapped(self.mapped(pairs)?.union(self.mapped(other)?)),
            Node::Reducers { pairs, count } => Flow::Mapped(self.mapped(pairs)?.reducers(*count)),
            Node::TotalOrder { pairs } => Flow::Mapped(self.mapped(pairs)?.total_order()),
            Node::SortValues { pairs } => Flow::Mapped(calls::sort_values(self.mapped(pairs)?)),
            Node::Shuffle { pairs } => Flow::Reduced(self.mapped(pairs)?.shuffle()),
            Node::Sum { pairs } => Flow::Reduced(sum::sum(self.mapped(pairs)?)),
            Node::Extreme { pairs, greatest } => Flow::Reduced(calls::extreme(self.mapped(pairs)?, *greatest)),
            Node::Distinct { pairs } => Flow::Reduced(calls::distinct(self.mapped(pairs)?)),
            Node::Count { pairs } => Flow::Reduced(calls::count(self.mapped(pairs)?)),
            Node::CountPerKey { pairs } => Flow::Reduced(sum::count_per_key(self.mapped(pairs)?)),
            Node::Top { pairs, count, per_key, greatest } => {
                Flow::Reduced(calls::top(self.mapped(pairs)?, *count, *per_key, *greatest))
            }
            Node::Join { pairs, right, kind } => calls::join(self.mapped(pairs)?, self.mapped(right)?, *kind),
            Node::JoinSmall { pairs, small, keeps_all } => {
                Flow::Mapped(calls::join_small(self.mapped(pairs)?, self.stored(small)?, *keeps_all))
            }
        })
    }

    fn map(&self, origin: &Origin, whole_tasks: bool, task: Task) -> Result<Mapped> {
        fn read<I: Input>(source: Source<I>, records: Records, whole_tasks: bool, task: Task) -> Mapped {
            foreign::map_batches(source, whole_tasks, move |batches, out| tasks::map(&task, records, batches, out))
        }
        let job = self.job;
        Ok(match origin {
            Origin::Lines { paths } => {
                let source = paths.as_ref().map_or_else(|| job.lines(), |paths| job.lines_of(paths));
                read(source, Records::Lines, whole_tasks, task)
            }
            Origin::Pairs { paths } => {
                let source = paths.as_ref().map_or_else(|| job.pairs(), |paths| job.pairs_of(paths));
                read(source, Records::Pairs, whole_tasks, task)
            }
            Origin::Rows { paths, columns } | Origin::Batches { paths, columns } => {
                let source = foreign::tables(job, paths.as_deref(), columns.as_ref().map(rows::fields).transpose()?);
                let records = if matches!(origin, Origin::Rows { .. }) { Records::Rows } else { Records::Arrow };
                read(source, records, whole_tasks, task)
            }
            Origin::Generated { count } => job.generate(*count, move |number, out| tasks::generate(&task, number, out)),
        })
    }
}
