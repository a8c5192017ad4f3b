//! One task of a job under Hadoop's application master, as the child of a Pipes JVM.
//!
//! The task reads its own split and writes its own part. The JVM only carries sorted blocks from the map tasks to the
//! reducers.

mod auth;
mod names;
mod protocol;
mod rejects;
mod reporter;
mod task;

use std::env;
use std::fs::File;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use howdah_core::{Context, Error, Result};
use howdah_runtime::spec::Rebuild;

use self::protocol::{Downlink, Uplink};
use crate::staging::{ContainerPlan, EXECUTABLE, variables};

const PORT: &str = "mapreduce.pipes.command.port";
const SECRET_FILE: &str = "hadoop.pipes.shared.secret.location";

/// Whether Hadoop started this process as a task. What a task starts inherits its variables, but not its name.
pub fn is_task() -> bool {
    variable(PORT).is_ok() && env::args_os().next().is_some_and(|name| Path::new(&name).ends_with(EXECUTABLE))
}

/// Runs the task. The protocol has no message for a failure, so the caller writes the error to stderr, which the
/// client fetches.
pub fn serve(rebuild: Rebuild) -> Result<ExitCode> {
    // The JVM accepts one connection, which a restart would lose.
    let restart = variables::restart_with_withheld();
    // Before any failure is reported: the JVM would wait for the connection until the task timed out.
    let port: u16 = variable(PORT)?.parse().context(|| PORT)?;
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).context(|| "cannot reach the task's JVM")?;
    // The JVM kills this process when the connection closes, so it stays open until the cause has been written.
    std::mem::forget(stream.try_clone()?);
    stream.set_nodelay(true)?;
    take_over_stderr()?;
    restart?;
    let secret_file = variable(SECRET_FILE)?;
    let secret = std::fs::read(&secret_file).context(|| &secret_file)?;
    let mut downlink = Downlink::new(stream.try_clone()?);
    let mut uplink = Uplink::new(stream);
    let settings = downlink.open(&secret, &mut uplink)?;
    let plan = ContainerPlan::load()?;
    task::run(&plan, &settings, downlink, uplink, rebuild).map(|()| ExitCode::SUCCESS).map_err(|error| plan.mask(error))
}

/// The JVM writes to the container's `stderr` at an offset of its own, over what a task has appended. So that file
/// becomes `jvm.stderr`, and the task starts a new one.
fn take_over_stderr() -> Result {
    let path = PathBuf::from(variable("STDERR_LOGFILE_ENV")?);
    std::fs::rename(&path, path.with_file_name("jvm.stderr")).context(|| path.display())?;
    Ok(rustix::stdio::dup2_stderr(File::options().append(true).create(true).open(&path).context(|| path.display())?)?)
}

/// Hadoop 3.3 spells these variables with dots, and 3.5 with underscores.
fn variable(name: &str) -> Result<String> {
    env::var(name.replace('.', "_")).or_else(|_| env::var(name)).map_err(|_| Error::msg(format!("{name} is not set")))
}
