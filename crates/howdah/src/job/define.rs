//! A job: its settings and operands, and what its steps share.

use std::ffi::OsString;

use howdah_core::conf::{self, Configuration};
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::launch::{RunReporter, Style};
use howdah_runtime::spec::{self, StepSpec};
use howdah_store::Path;

use super::contradictions;
use super::datum::Datum;
use super::draft::{SharedDraft, wrong_operands};
use super::emit::{Counter, Emit};
use super::flow::{Mapped, Source};
use super::input::{Input, Lines, Pairs};
use super::plan::Plan;
use super::run::Run;
use super::side_files::{Declaration, Side, read_text};
use super::stage::{FileInput, InputAdapter, InputOrigin};

/// The most tasks that a job may generate.
const MAX_GENERATED: u32 = 1_000_000;

/// A job, to be defined and then submitted once.
///
/// A definition is a function from `&mut Job` to a [`Plan`]. On a cluster every task calls it again, with the same
/// configuration and operands, so it must do nothing but lay out the same steps. All that it lays out must lead to
/// the plan that it returns, and it writes once.
pub struct Job {
    /// The settings before the job's code has changed any.
    given: Configuration,
    conf: Configuration,
    pub(super) draft: SharedDraft,
}

impl Job {
    /// A job with these settings. Unless its definition says otherwise, the operands are `IN… OUT`.
    pub fn new(mut conf: Configuration, operands: impl IntoIterator<Item: Into<String>>) -> Self {
        super::entry::register_cluster_support();
        let draft = SharedDraft::default();
        draft.borrow_mut().args = operands.into_iter().map(Into::into).collect();
        // As in Hadoop, a `-D` that a final key has overruled is only warned of.
        conf.take_overruled();
        Self { given: conf.clone(), conf, draft }
    }

    /// A job from a command line: Hadoop's generic options, which are added to `conf`, and then the operands.
    pub fn from_args(mut conf: Configuration, args: impl IntoIterator<Item: Into<OsString>>) -> Result<Self> {
        let operands = conf::apply_generic_options(&mut conf, args.into_iter().map(Into::into).collect())?;
        let text = |operand: OsString| {
            let refuse = |operand: OsString| Error::usage(format!("the argument {} is not UTF-8", operand.display()));
            operand.into_string().map_err(|operand| refuse(operand).with_hint("name its directory, or use a pattern"))
        };
        Ok(Self::new(conf, operands.into_iter().map(text).collect::<Result<Vec<_>>>()?))
    }

    /// The job's settings.
    pub fn conf(&self) -> &Configuration {
        &self.conf
    }

    /// The job's settings, to change: those of every step.
    ///
    /// The job is refused if this changes a final key, or one that was set for the job, as by `-D`. To leave the choice
    /// to the job's user, call [`set_default`](Configuration::set_default).
    pub fn conf_mut(&mut self) -> &mut Configuration {
        &mut self.conf
    }

    /// The operands: the arguments after the generic options.
    pub fn args(&self) -> Vec<String> {
        let mut draft = self.draft.borrow_mut();
        draft.has_read_args = true;
        draft.args.clone()
    }

    /// Exactly `N` operands. `usage` names them, for the error if there are more or fewer.
    pub fn operands<const N: usize>(&self, usage: &str) -> Result<[String; N]> {
        self.args().try_into().map_err(|args: Vec<_>| wrong_operands(usage, &args))
    }

    /// The lines of the files that all operands but the last name. Each is a file, a directory or a pattern.
    /// A job that ends in [`collect`](Source::collect) has no output, and reads its last operand too.
    pub fn lines(&self) -> Source<Lines> {
        self.source_of_operands(None)
    }

    /// The lines of `paths`.
    pub fn lines_of(&self, paths: impl IntoIterator<Item: AsRef<str>>) -> Source<Lines> {
        self.source(paths, None)
    }

    /// The keys and values of the files that all operands but the last name, in the input format that
    /// `mapreduce.job.inputformat.class` names, such as `SequenceFileInputFormat`.
    pub fn pairs(&self) -> Source<Pairs> {
        self.source_of_operands(None)
    }

    /// The keys and values of `paths`.
    pub fn pairs_of(&self, paths: impl IntoIterator<Item: AsRef<str>>) -> Source<Pairs> {
        self.source(paths, None)
    }

    /// Runs `count` map tasks that read nothing. Each calls `generate` with its number, from 0.
    pub fn generate<K: Datum, V: Datum>(
        &self,
        count: u32,
        generate: impl Fn(u32, &mut Emit<K, V>) -> Result + Send + Sync + 'static,
    ) -> Mapped<K, V> {
        if count > MAX_GENERATED {
            self.refuse(Error::usage(format!("{count} map tasks are more than the limit of {MAX_GENERATED}")));
        }
        let origin = self.draft.borrow_mut().open(InputOrigin::Generated(count));
        Mapped::new(self.draft.clone(), origin, true, move |feed, out| {
            feed.records += 1;
            generate(feed.rank, out)
        })
    }

    /// A counter, which mappers and reducers add to by [`Emit::count`].
    pub fn counter(&self, group: &str, name: &str) -> Counter {
        let counters = &mut self.draft.borrow_mut().declared.counters;
        counters.push((group.to_owned(), name.to_owned()));
        Counter(counters.len() - 1)
    }

    /// A text file that goes with the job, and that `load` turns into a value once in each process, before its tasks
    /// start. A byte order mark is dropped, and UTF-16 arrives as UTF-8.
    ///
    /// `-files OTHER#NAME` puts another file in its place. `NAME` is the file's own name, or the one that `path` gives
    /// it as `PATH#NAME`.
    pub fn side_file<T: Send + Sync + 'static>(
        &self,
        path: &str,
        load: impl Fn(&[u8]) -> Result<T> + Send + Sync + 'static,
    ) -> Side<T> {
        self.declare(Declaration::new(path, read_text, load))
    }

    /// As [`side_file`](Self::side_file), but `load` gets the file's exact bytes.
    ///
    /// ```
    /// use howdah::prelude::*;
    ///
    /// fn look_up(job: &mut Job) -> Result<Plan> {
    ///     let table = job.binary_side_file("table.bin", |bytes| Ok(bytes.to_vec()));
    ///     job.lines().map(move |line, out: &mut Emit<u8, ()>| out.emit(table[parse::<usize>(line)?], ())).write()
    /// }
    ///
    /// assert_eq!(howdah::test(look_up).file("table.bin", [0xff, 0xfe, 7]).run("2\n0")?.text, "7\n255\n");
    /// # Ok::<(), howdah::Error>(())
    /// ```
    pub fn binary_side_file<T: Send + Sync + 'static>(
        &self,
        path: &str,
        load: impl Fn(&[u8]) -> Result<T> + Send + Sync + 'static,
    ) -> Side<T> {
        self.declare(Declaration::new(path, |copy| Ok(std::fs::read(copy)?), load))
    }

    /// Defines the job and starts it, here or on the cluster that its configuration names.
    ///
    /// ```
    /// use howdah::conf::Configuration;
    /// use howdah::prelude::*;
    ///
    /// fn distinct(job: &mut Job) -> Result<Plan> {
    ///     job.lines().map(|line, out: &mut Emit<Text, Sum<u64>>| out.emit(line, 1)).shuffle().write()
    /// }
    ///
    /// fn main() -> Result {
    ///     // On a cluster, this same executable runs the tasks.
    ///     howdah::serve_tasks(distinct);
    /// #   let dir = tempfile::tempdir()?;
    /// #   std::env::set_current_dir(&dir)?;
    /// #   // SAFETY: no other thread has started.
    /// #   unsafe { std::env::set_var("HOWDAH_HOME", dir.path().join("home")) };
    /// #   std::fs::write("visits.log", "a\nb\na\n")?;
    ///     let run = Job::new(Configuration::load(None)?, ["visits.log", "counts"]).submit(distinct)?;
    ///     println!("started {}", run.id());
    ///     let status = run.wait()?;
    ///     assert!(status.succeeded());
    ///     assert_eq!(status.counters.get("Map-Reduce Framework", "Reduce output records"), Some(2));
    ///     Ok(())
    /// }
    /// ```
    pub fn submit(self, define: impl FnOnce(&mut Self) -> Result<Plan>) -> Result<Run> {
        let reporter = RunReporter::begin(&self.conf)?;
        match self.define_reported(define, &reporter, true) {
            Ok((plan, job)) => Run::start(plan, &job, reporter),
            Err(error) => reporter.conclude(Err(error)),
        }
    }

    /// [Submits](Self::submit) the job, prints its progress and counters until it ends, and returns whether it succeeded.
    ///
    /// This is for a command's `main`, as [`howdah::main`](crate::main) is: while it runs, a signal that ends the process
    /// first kills the job and removes its files. An application that keeps its signals to itself calls `submit`.
    pub fn run(self, define: impl FnOnce(&mut Self) -> Result<Plan>, style: Style) -> Result<bool> {
        let reporter = RunReporter::begin_in_foreground(&self.conf, style)?;
        let defined = self.define_reported(define, &reporter, true);
        reporter.conclude(defined.and_then(|(plan, job)| Run::in_foreground(plan, &job, &reporter, style)))
    }

    /// As [`run`](Self::run), for a job whose result is small and is wanted here. The output goes to a temporary
    /// directory in place of the one that the definition names, and its text is returned: `None` if the job fails, and
    /// nothing after a dry run.
    pub fn run_to_text(
        mut self,
        define: impl FnOnce(&mut Self) -> Result<Plan>,
        style: Style,
    ) -> Result<Option<Vec<u8>>> {
        spec::use_temporary_output(&mut self.given);
        spec::use_temporary_output(&mut self.conf);
        let reporter = RunReporter::begin_in_foreground(&self.conf, style)?;
        let defined = self.define_reported(define, &reporter, false);
        reporter.conclude(defined.and_then(|(plan, job)| Run::to_text(plan, job, &reporter, style)))
    }

    /// As [`define`](Self::define), and tells `reporter` of the job. `keeps_output` is false if the output that the
    /// definition names will not be made.
    fn define_reported(
        self,
        define: impl FnOnce(&mut Self) -> Result<Plan>,
        reporter: &RunReporter,
        keeps_output: bool,
    ) -> Result<(Plan, StepSpec)> {
        let (plan, job) = self.define(|job| {
            let plan = define(job).map_err(|error| error.or_kind(ErrorKind::UserCode));
            // Even a definition that fails may have named the report's file.
            reporter.use_settings(&job.conf).and(plan)
        })?;
        reporter.describe(&job, keeps_output && plan.output.is_some())?;
        if !plan.has_loop() {
            reporter.expect_steps(plan.stages.len());
        }
        Ok((plan, job))
    }

    /// The plan, and what the settings say of the job. It fails if the two contradict each other.
    pub(super) fn define(mut self, define: impl FnOnce(&mut Self) -> Result<Plan>) -> Result<(Plan, StepSpec)> {
        let plan = self.lay_out(define)?;
        self.draft.borrow().check_operands(&plan)?;
        contradictions::check(&plan, &self.given, &mut self.conf)?;
        let operands = self.args();
        let job = plan.job_spec(self.conf, operands)?;
        Ok((plan, job))
    }

    /// The plan alone. A task needs no more: the client has checked the settings.
    pub(super) fn lay_out(&mut self, define: impl FnOnce(&mut Self) -> Result<Plan>) -> Result<Plan> {
        let plan = define(self)?;
        self.draft.borrow().check_complete()?;
        Ok(plan)
    }

    fn declare<T>(&self, (declaration, side): (Declaration, Side<T>)) -> Side<T> {
        self.draft.borrow_mut().declared.side_files.push(declaration);
        side
    }

    /// The records of the files that the operands name. `adapter` changes the format in which they are read.
    pub(super) fn source_of_operands<I: Input>(&self, adapter: Option<InputAdapter>) -> Source<I> {
        let mut args = self.draft.borrow().args.clone();
        // Read as a path, it would name an input or, worse, the output.
        if let Some(late) = args.iter().find(|operand| conf::is_generic_option(operand)) {
            self.refuse(Error::usage(format!("{late} must come before the paths")));
        }
        // Only the job's end shows whether the last operand is an output.
        args.pop();
        self.open(FileInput { paths: self.parse_paths(args), are_operands: true, adapter })
    }

    /// As [`source_of_operands`](Self::source_of_operands), for `paths`.
    pub(super) fn source<I: Input>(
        &self,
        paths: impl IntoIterator<Item: AsRef<str>>,
        adapter: Option<InputAdapter>,
    ) -> Source<I> {
        self.open(FileInput { paths: self.parse_paths(paths), are_operands: false, adapter })
    }

    fn parse_paths(&self, paths: impl IntoIterator<Item: AsRef<str>>) -> Vec<Path> {
        let paths = paths.into_iter().map(|path| Path::parse(path.as_ref())).collect::<Result<_>>();
        paths.map_err(|error| self.refuse(error)).unwrap_or_default()
    }

    fn open<I: Input>(&self, files: FileInput) -> Source<I> {
        let origin = self.draft.borrow_mut().open(InputOrigin::Files(files));
        Source::new(self.draft.clone(), origin)
    }

    pub(super) fn refuse(&self, error: Error) {
        self.draft.borrow_mut().refuse(error);
    }
}
