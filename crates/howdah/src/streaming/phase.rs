//! Runs the tasks of one phase on the job's workers: attempts, their directories and their processes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::child::Rules;
use super::environment::Environment;
use super::executable::Executable;
use super::lookup::{self, Found, Places};
use super::plan::Plan;
use super::stage::Role;
use super::{beside, part, words};
use crate::counters::Counters;
use crate::fs::Path;
use crate::os::{self, ProcessGroup};
use crate::task::{Attempt, TaskContext, TaskKind, Volume};
use crate::{Context, Error, ErrorKind, Result, commit};

/// What the map tasks of a job share, or its reduce tasks.
pub struct Phase<'a> {
    pub plan: &'a Plan,
    pub ctx: &'a TaskContext,
    kind: TaskKind,
    places: Places,
    /// Each role that is a command, with its line and the words that start it.
    commands: Vec<(Role, &'a str, Vec<OsString>)>,
    /// What each working directory starts with.
    links: BTreeMap<String, PathBuf>,
    environment: Environment,
}

/// One attempt at a task.
pub struct Task<'a> {
    phase: &'a Phase<'a>,
    attempt: Attempt,
    /// `None` if the phase has no commands.
    group: Option<&'a ProcessGroup>,
    directory: PathBuf,
    /// Where it writes. What is there when it succeeds joins the job's output.
    output: Path,
    /// The keys that describe it to its children.
    keys: Vec<(&'static str, OsString)>,
}

/// What an attempt has done.
pub struct Done {
    pub volume: Volume,
    pub counters: Counters,
}

/// The state of one thread, and its way of doing a task.
pub trait Worker {
    /// The number of the `nth` task of this phase, and the keys that describe its input.
    fn describe(&self, nth: usize) -> (u32, Vec<(&'static str, OsString)>);

    /// Makes one attempt at the `nth` task.
    fn attempt(&mut self, nth: usize, task: &Task<'_>) -> Result<Done>;

    /// Undoes the attempt that has just failed, and says more of its `error`.
    fn abandon(&mut self, nth: usize, error: Error) -> Error;

    /// Follows the thread's last task.
    fn finish(self) -> Result;
}

impl<'a> Phase<'a> {
    pub fn new(plan: &'a Plan, ctx: &'a TaskContext, kind: TaskKind) -> Result<Self> {
        let places = Places::of_task(ctx.spec(), ctx.side_files());
        let (mut commands, mut links) = (Vec::new(), ctx.side_files().clone());
        for (role, line) in plan.commands().filter(|(role, _)| role.kind() == kind) {
            commands.push((role, line, arguments(role, line, &places, ctx)?));
            links.extend(places.named_beside_client(line, &ctx.scratch_dir().join("beside"))?);
        }
        let temporary = ctx.scratch_dir().join("tmp");
        if !commands.is_empty() {
            std::fs::create_dir_all(&temporary).context(|| temporary.display())?;
        }
        let environment = Environment::new(ctx, kind, plan.local_maps.get().copied(), temporary.as_os_str())?;
        Ok(Self { plan, ctx, kind, places, commands, links, environment })
    }

    /// Runs `count` tasks, each on the next free thread, and each again if it fails and may be retried.
    pub fn run<W: Worker>(&self, count: usize, new_worker: impl Fn() -> W + Sync) -> Result {
        let (next, attempts) = (AtomicUsize::new(0), self.ctx.max_attempts(self.kind)?);
        self.ctx.parallel(self.ctx.workers().min(count), |_| {
            let (mut worker, mut group) = (new_worker(), None);
            for nth in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&nth| nth < count) {
                for number in 0.. {
                    self.ctx.check()?;
                    match self.attempt(&mut worker, &mut group, nth, number) {
                        Ok(()) => break,
                        Err(error) if number + 1 == attempts || error.kind() == ErrorKind::Cancelled => {
                            return Err(error);
                        }
                        Err(_) => {}
                    }
                }
            }
            worker.finish()
        })
    }

    fn attempt(&self, worker: &mut impl Worker, group: &mut Option<ProcessGroup>, nth: usize, number: u32) -> Result {
        if group.is_none() && !self.commands.is_empty() {
            *group = Some(ProcessGroup::start().context(|| "cannot start /bin/sh")?);
        }
        let (index, mut keys) = worker.describe(nth);
        let attempt = self.ctx.attempt(self.kind, index, number);
        let id = attempt.id().to_string();
        let output = self.ctx.output_dir().join(commit::ATTEMPTS).join(&id);
        keys.extend([
            ("mapreduce.task.attempt.id", id.clone().into()),
            ("mapreduce.task.id", attempt.id().task().into()),
            ("mapreduce.task.partition", index.to_string().into()),
            ("mapreduce.task.output.dir", output.to_os_string()),
        ]);
        let directory = self.ctx.scratch_dir().join(id);
        let task = Task { phase: self, attempt, group: group.as_ref(), directory, output, keys };
        let done = task.prepare().and_then(|()| worker.attempt(nth, &task));
        let done = done.and_then(|done| part::promote(self.ctx, &task.output).map(|()| done));
        if done.is_err() {
            task.kill_children();
        }
        // The scratch directory goes with the job, and unfinished output is never published.
        let _ = task.group.map(|_| os::remove_tree(&task.directory));
        let result = done.map_err(|error| worker.abandon(nth, error)).map(|done| {
            self.ctx.add_counters(&done.counters);
            done.volume
        });
        task.attempt.finish(result).inspect_err(|_| *group = None)
    }
}

/// The words that start a command in a task's working directory.
fn arguments(role: Role, line: &str, places: &Places, ctx: &TaskContext) -> Result<Vec<OsString>> {
    let mut words = words::split(line).into_iter().map(|word| word.text);
    let name = words.next().unwrap_or_default();
    let mut arguments = match places.program(name) {
        Some(Found::Shipped(Some(path))) => {
            Executable::inspect(&path, name)?.launcher(&path, format!("./{name}").into())
        }
        Some(Found::Unshipped(path) | Found::Installed(path)) => {
            Executable::inspect(&path, name)?.launcher(&path, path.clone().into())
        }
        _ => return Err(lookup::missing_program(role, name)),
    };
    // No link in the working directory can stand for a path that leaves it.
    for (number, word) in words.enumerate() {
        arguments.push(match word.starts_with("../").then(|| places.file(word)).flatten() {
            Some(Found::Unshipped(path)) => {
                beside::stand_in(word, path, &ctx.scratch_dir().join(format!("{}-{number}", role.option())))?.into()
            }
            _ => OsString::from(word),
        });
    }
    Ok(arguments)
}

impl<'a> Task<'a> {
    pub fn ctx(&self) -> &'a TaskContext {
        self.phase.ctx
    }

    pub fn rules(&self) -> &'a Rules {
        &self.phase.plan.rules
    }

    pub fn places(&self) -> &'a Places {
        &self.phase.places
    }

    pub fn attempt(&self) -> &Attempt {
        &self.attempt
    }

    pub fn output(&self) -> &Path {
        &self.output
    }

    /// Whether its working directory holds `name`.
    pub fn has_file(&self, name: &str) -> bool {
        self.directory.join(name).exists()
    }

    fn command(&self, role: Role) -> Option<&'a (Role, &'a str, Vec<OsString>)> {
        self.phase.commands.iter().find(|command| command.0 == role)
    }

    pub fn command_line(&self, role: Role) -> &'a str {
        self.command(role).map_or("", |command| command.1)
    }

    fn prepare(&self) -> Result {
        if self.group.is_none() {
            return Ok(());
        }
        os::create_private_dir(&self.directory).context(|| self.directory.display())?;
        for (name, target) in &self.phase.links {
            // Python looks for modules beside the real file of a script, which a symbolic link would put elsewhere.
            let linked = match target.starts_with(self.ctx().scratch_dir()) && target.is_file() {
                true => std::fs::hard_link(target, self.directory.join(name)),
                false => std::os::unix::fs::symlink(target, self.directory.join(name)),
            };
            linked.context(|| format!("cannot put {name} in the working directory"))?;
        }
        // A shell redirects only into a directory that exists. On a cluster's file system, writers make it themselves.
        if self.output.is_local() {
            self.ctx().spec().files.of(&self.output)?.mkdirs(&self.output, None)
        } else {
            Ok(())
        }
    }

    /// Starts the command of `role` on the given pipes.
    pub fn spawn(
        &self,
        role: Role,
        stdin: PipeReader,
        stdout: PipeWriter,
        stderr: PipeWriter,
    ) -> Result<std::process::Child> {
        let (Some(group), Some((_, _, words))) = (self.group, self.command(role)) else {
            return Err(Error::msg(format!("the {} is not a command", role.option())));
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.directory).stdin(stdin).stdout(stdout).stderr(stderr);
        self.phase.environment.apply(&mut command, &self.keys);
        group.spawn(&mut command).context(|| format!("Cannot run program {:?}, the {}", words[0], role.option()))
    }

    /// Waits for a child that has ended or been killed.
    pub fn reap(&self, child: &mut std::process::Child) -> std::io::Result<ExitStatus> {
        match self.group {
            Some(group) => group.reap(child),
            None => child.wait(),
        }
    }

    pub fn kill_children(&self) {
        self.group.inspect(|group| group.kill());
    }
}
