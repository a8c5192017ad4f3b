//! The `howdah` command.

mod archive;
mod classpath;
mod commands;
mod completions;
mod dispatch;
mod distcp;
mod doctor;
mod example;
mod fs;
mod global;
mod help;
mod jar;
mod job;
mod man;
mod new;
mod sandbox;
mod serve;
mod shims;
mod splits;
mod streaming;
mod version;

use std::io::{self, Write};
use std::process::ExitCode;

use howdah_core::{Error, ErrorKind};
use howdah_runtime::launch;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::global::Global;

/// What a shell reports for a process that SIGPIPE has ended.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    howdah_core::logging::init();
    howdah_yarn::register();
    howdah_cloud::register();
    launch::register_program(howdah_streaming::PROGRAM, howdah_streaming::program);
    howdah::serve_tasks(define_job);
    let words: Vec<_> = std::env::args_os().collect();
    let result = match &words[..] {
        [_, flag, args @ ..] if flag == howdah_python::FLAG => howdah_python::run(args),
        _ => dispatch::run(words.into_iter()),
    };
    result.unwrap_or_else(|error| report(&error))
}

/// Defines the job whose task this process was started to run.
fn define_job(job: &mut howdah::Job) -> howdah::Result<howdah::prelude::Plan> {
    match job.conf().raw("howdah.program") {
        Some(distcp::cluster::PROGRAM) => distcp::cluster::define(job),
        Some(howdah_python::PROGRAM) => howdah_python::define(job),
        _ => example::define(job),
    }
}

/// Prints a failure and picks the exit status. If whoever read the output has gone, as `head` does, there is no message.
fn report(error: &Error) -> ExitCode {
    if error.kind() == ErrorKind::BrokenPipe && is_output_closed() {
        return ExitCode::from(CLOSED_PIPE);
    }
    let _ = writeln!(io::stderr(), "howdah: {error}");
    ExitCode::from(if error.kind() == ErrorKind::Usage { 2 } else { 1 })
}

/// Whether standard output or standard error has lost its reader. The error's kind cannot tell, since a connection to
/// a cluster breaks with the same kind, and that must be reported.
fn is_output_closed() -> bool {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let mut streams = [PollFd::new(&stdout, PollFlags::OUT), PollFd::new(&stderr, PollFlags::OUT)];
    let no_wait = Timespec { tv_sec: 0, tv_nsec: 0 };
    if poll(&mut streams, Some(&no_wait)).is_err() {
        return false;
    }
    streams.iter().any(|stream| stream.revents().intersects(PollFlags::ERR | PollFlags::HUP))
}
