//! Submitting a job to YARN, and what the job's executable does as its application master.
//!
//! The client's side is `submit` and what it calls. In the master's container the executable either runs the whole
//! job (`single`), or starts Hadoop's own master and tidies up after it (`supervisor`).

mod application;
mod area;
mod backend;
mod command;
mod container;
mod credentials;
mod draft;
mod elf;
mod executable;
pub mod find;
mod jhist;
mod job_dir;
mod leftovers;
mod manifests;
mod marks;
mod master_request;
mod messages;
mod output_dir;
mod pipes;
mod publish;
mod publisher;
mod queue;
pub mod remote;
mod scheduler;
mod side_files;
mod single;
mod staging;
mod submit;
mod submitted;
mod supervisor;

use std::process::ExitCode;

use howdah_core::Result;
use howdah_core::os::{DeferredSignals, Threads};
use howdah_runtime::spec::Rebuild;

use self::container::Container;
use crate::staging::{ContainerPlan, variables};

/// Lets the jobs of this process use HDFS and YARN. Calling it again does no harm.
pub fn register() {
    howdah_hdfs::register();
    howdah_runtime::launch::register(&backend::YarnBackend);
}

/// The first argument of an executable that YARN has started as an application master.
const MASTER_FLAG: &str = "--howdah-master";

/// Runs this process as the application master of the job whose files are in the working directory.
fn master(rebuild: Rebuild) -> Result<ExitCode> {
    variables::restart_with_withheld()?;
    let signals = DeferredSignals::start();
    let (container, plan) = (Container::from_environment()?, ContainerPlan::load()?);
    if plan.single {
        single::run(&container, &plan, rebuild, &signals)
    } else {
        supervisor::run(&container, &plan, &signals)
    }
}

/// Does `work` on all `items`, several at once: each is a few round trips to HDFS, and takes almost no processor time.
fn concurrently<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    const THREADS: usize = 8;
    Threads::up_to(THREADS).try_map(items, work)
}
