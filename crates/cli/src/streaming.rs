//! `howdah streaming`, with the messages and exit codes of Hadoop's Streaming jar.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use howdah_core::conf::{self, Configuration};
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::launch::{self, RunReporter, Style};
use howdah_runtime::spec::{CHECK_ONLY, DRY_RUN, ProgramKind, Step, StepSpec};
use howdah_store::Path;
use howdah_streaming::{LOGGER, Request, StreamingJob};

use crate::Global;
use crate::help::{self, GENERIC_OPTIONS};

/// The job failed, or could never have worked.
const FAILED: u8 = 1;
/// The job could not be submitted: its input is missing, its output exists, or the cluster refused it.
const NOT_LAUNCHED: u8 = 5;

/// The key that has the tasks' stderr logged, as `-verbose` does.
const ECHO_STDERR: &str = "howdah.streaming.echo-stderr";

/// The command's help and completions.
pub fn describe() -> clap::Command {
    clap::Command::new("streaming")
        .about("Run a job whose mapper and reducer read and write lines")
        .arg(help::hadoop_words("OPTIONS"))
        .after_help(GENERIC_OPTIONS)
}

/// Runs the command.
pub fn run(global: &Global, mut args: Vec<OsString>) -> Result<ExitCode> {
    // Reading the rest of the line waits for `job`, whose failures have Streaming's own exit codes.
    let conf = launch::read_command_line(|| global.configuration(), &args, global.style(), |conf, _| Ok(conf))?;
    let tool = args.first().map(|word| word.to_string_lossy().to_ascii_lowercase()).unwrap_or_default();
    if matches!(tool.as_str(), "streamjob" | "dumptb" | "loadtb") {
        args.remove(0);
    }
    let outcome = match tool.as_str() {
        "dumptb" => {
            with_path(conf, args, |conf, path| howdah_streaming::dump_typed_bytes(conf, path, &mut io::stdout().lock()))
        }
        "loadtb" => {
            with_path(conf, args, |conf, path| howdah_streaming::load_typed_bytes(conf, path, &mut io::stdin().lock()))
        }
        _ => job(global, conf, args),
    };
    let code = match outcome {
        Ok(code) => code,
        Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(error),
        Err(error) => {
            log::error!(target: LOGGER, "{error}");
            ExitCode::from(FAILED)
        }
    };
    if code != ExitCode::SUCCESS {
        eprintln!("Streaming Command Failed!");
    }
    Ok(code)
}

fn with_path(
    mut conf: Configuration,
    args: Vec<OsString>,
    tool: impl FnOnce(&Configuration, &Path) -> Result,
) -> Result<ExitCode> {
    match &conf::apply_generic_options(&mut conf, args)?[..] {
        [path] => tool(&conf, &Path::parse(path)?).map(|()| ExitCode::SUCCESS),
        _ => Err(Error::usage("dumptb and loadtb take one path")),
    }
}

fn job(global: &Global, conf: Configuration, mut args: Vec<OsString>) -> Result<ExitCode> {
    let request = launch::read_command_line(|| Ok(conf.clone()), &args, global.style(), howdah_streaming::configure)?;
    let run = match request {
        Request::Native(run) => run,
        Request::Java(class, run) => {
            launch::refuse_report(&run.conf, &[], &format!("a job that needs Java, as {class} does"))?;
            if run.conf.raw(DRY_RUN) == Some(CHECK_ONLY) {
                return Ok(ExitCode::SUCCESS);
            }
            log::info!(target: LOGGER, "{class} is not built in, so this job needs Java");
            if run.verbose {
                // Hadoop's own `-verbose` would print the secrets too.
                args.retain(|word| word != "-verbose" && word != "--verbose");
                print_settings(&run.conf)?;
            }
            return howdah_jvm::run_streaming(&conf, args);
        }
        Request::Help => {
            writeln!(io::stdout(), "{}\n{GENERIC_OPTIONS}", howdah_streaming::USAGE)?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    // Whoever asks for the tasks' stderr, or for the id of a job in the background, reads the log's own lines.
    let wants_lines = run.background || run.conf.get_bool(ECHO_STDERR, false).unwrap_or(false);
    let style = if wants_lines { Style::Plain } else { global.style() };
    let reporter = RunReporter::begin_in_foreground(&run.conf, style)?;
    reporter.conclude(native_job(run, &reporter, style))
}

fn native_job(job: StreamingJob, reporter: &RunReporter, style: Style) -> Result<ExitCode> {
    let StreamingJob { conf, output, background, verbose } = job;
    if verbose {
        print_settings(&conf)?;
    }
    let spec = StepSpec::from_conf(conf, ProgramKind::Commands)?;
    reporter.describe(&spec, true)?;
    reporter.expect_steps(1);
    let is_dry_run = spec.dry_run_dir.is_some();
    let program = howdah_streaming::program(&spec)?;
    let step = Step::new(spec, program);
    if background && !is_dry_run {
        let Some(id) = launched(reporter, reporter.submit_in_background(step))? else { return Ok(NOT_LAUNCHED.into()) };
        log::info!(target: "mapreduce.Job", "Running job: {id}");
        log::info!(target: LOGGER, "Job is running in background.");
        writeln!(io::stdout(), "{id}")?;
    } else {
        let Some(job) = launched(reporter, reporter.submit(step))? else { return Ok(NOT_LAUNCHED.into()) };
        if !reporter.wait_and_print(&job, style)?.succeeded() {
            log::error!(target: LOGGER, "Job not successful!");
            return Ok(FAILED.into());
        }
    }
    if !is_dry_run {
        log::info!(target: LOGGER, "Output directory: {output}");
    }
    Ok(ExitCode::SUCCESS)
}

fn print_settings(conf: &Configuration) -> io::Result<()> {
    for (key, value) in conf.redacted().iter() {
        writeln!(io::stdout(), "STREAM: {key}={value}")?;
    }
    Ok(())
}

/// What a submission gave; `None`, with the cause logged and reported, if it failed where Hadoop's would have.
/// A wrong setting stays an error, since on Hadoop it would have failed the job itself.
fn launched<T>(reporter: &RunReporter, submission: Result<T>) -> Result<Option<T>> {
    match submission {
        Err(error) if error.kind() != ErrorKind::Usage => {
            log::error!(target: LOGGER, "Error Launching job : {error}");
            // The exit code says the rest.
            let _ = reporter.conclude::<()>(Err(error));
            Ok(None)
        }
        other => other.map(Some),
    }
}
