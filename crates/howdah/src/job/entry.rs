//! The `main` of a job's executable, which is also its tasks' on a cluster.

use std::process::ExitCode;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::logging;
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::launch::{self, Style};
use howdah_runtime::spec::{self, StepSpec};
use howdah_runtime::task::Program;

use super::define::Job;
use super::plan::Plan;

/// Runs a job from the command line: `[generic options] OPERANDS…`, with Hadoop's site files for settings.
///
/// The exit code is 0 if the job succeeds, 2 for a wrong command line, and otherwise 1.
pub fn main(define: impl Fn(&mut Job) -> Result<Plan>) -> ExitCode {
    logging::init();
    register_cluster_support();
    if let Some(code) = launch::serve_if_task(&|step| program(step, &define)) {
        return code;
    }
    let run = || {
        let mut args = std::env::args_os();
        let executable = std::path::PathBuf::from(args.next().unwrap_or_default());
        let args: Vec<_> = args.collect();
        let mut job = launch::read_command_line(|| Configuration::load(None), &args, Style::Auto, Job::from_args)?;
        job.conf_mut().set_default(spec::NAME, executable.file_name().unwrap_or_default().display());
        job.run(&define, Style::Auto)
    };
    match run() {
        Ok(succeeded) => ExitCode::from(u8::from(!succeeded)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}

impl Job {
    /// Has the run write its outcome to `path` as JSON, for a scheduler. This sets `howdah.report`, unless the job's user
    /// has. Call it before the job is run or first in its definition, so that a refusal is reported too.
    pub fn report_to(&mut self, path: &str) {
        self.conf_mut().set_default(launch::REPORT, path);
    }
}

/// For an application with a `main` of its own that [submits](Job::submit) jobs: call this first. If the process was
/// started to run tasks of the job, it runs them and exits. Otherwise it returns at once.
///
/// An application with several jobs tells them apart in `define`, by an operand or a setting.
pub fn serve_tasks(define: impl Fn(&mut Job) -> Result<Plan>) {
    register_cluster_support();
    if let Some(code) = launch::serve_if_task(&|step| program(step, &define)) {
        std::process::exit(i32::from(code != ExitCode::SUCCESS));
    }
}

/// Finds the code of a submitted step, by defining its job again.
fn program(step: &StepSpec, define: impl FnOnce(&mut Job) -> Result<Plan>) -> Result<Arc<dyn Program>> {
    let foreign = || Error::msg("this executable does not define the submitted step");
    let number = step.program.step.ok_or_else(foreign)?;
    let plan = Job::new(step.conf.clone(), step.program.operands.clone()).lay_out(define)?;
    let stage = plan.stages.get(number).ok_or_else(foreign)?;
    Ok(stage.clone())
}

/// Makes HDFS, YARN and the object stores known, in a build that has them. Every way into the library calls this first.
pub(crate) fn register_cluster_support() {
    #[cfg(feature = "cluster")]
    howdah_yarn::register();
    #[cfg(feature = "cloud")]
    howdah_cloud::register();
}
