//! Running a job for the Python process that has started this one.
//!
//! They talk over two pipes. howdah sends the settings and the operands as a line of JSON. Python calls the definition,
//! and answers with a line and the files of its code. If the job collects its pairs, howdah sends those in batches.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::process::ExitCode;
use std::sync::Arc;

use howdah::Job;
use howdah_core::conf::{Configuration, apply_generic_options};
use howdah_core::os::DeferredSignals;
use howdah_core::{Error, Result};
use howdah_pywire::message::{BATCH, push_item};
use howdah_runtime::history;
use howdah_runtime::launch::{self, Style};
use howdah_runtime::spec::Framework;
use parking_lot::Mutex;
use rustix::io::FdFlags;
use rustix::process::{Signal, getpid, kill_process};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::code::CodeFiles;
use crate::lay_out;
use crate::worker::PDB;

/// The first argument with which Python starts howdah. The next is `INPUT,OUTPUT`: the pipes' descriptors.
pub const FLAG: &str = "--howdah-python";

#[derive(Deserialize)]
struct Answer {
    /// The command line of the Python process.
    command: Vec<String>,
    /// What the definition has set.
    settings: Vec<Setting>,
    /// What it has raised. If it has not, there is a plan.
    mistake: Option<Mistake>,
    #[serde(default)]
    plan: Value,
    #[serde(default)]
    interpreter: Value,
    /// Those of the pickled functions, and of the archive of modules if there is one.
    file_sizes: Vec<usize>,
}

#[derive(Deserialize)]
struct Setting {
    key: String,
    value: String,
    is_default: bool,
}

#[derive(Deserialize)]
struct Mistake {
    text: String,
    is_usage: bool,
}

/// Runs the job. `args` are those after [`FLAG`].
pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let wrong_use = || Error::usage(format!("{FLAG} is for the Python package: run `python JOB.py` instead"));
    let (pipes, args) = args.split_first().ok_or_else(wrong_use)?;
    let (input, output) = pipes.to_str().and_then(|pipes| pipes.split_once(',')).ok_or_else(wrong_use)?;
    let (mut input, mut output) = (BufReader::new(inherit(input.parse()?)?), inherit(output.parse()?)?);

    let read = |mut conf: Configuration, args| Ok((apply_generic_options(&mut conf, args)?, conf));
    let (operands, mut conf) = launch::read_command_line(|| Configuration::load(None), args, Style::Auto, read)?;
    let operands: Option<Vec<_>> = operands.iter().map(|operand| operand.to_str()).collect();
    let operands = operands.ok_or_else(|| Error::usage("an argument is not UTF-8"))?;
    let expanded = |(key, raw): (_, &str)| (key, conf.get_quietly(key).ok().flatten().unwrap_or(raw.to_owned()));
    let settings: BTreeMap<_, _> = conf.iter().map(expanded).collect();
    output.write_all(format!("{}\n", json!({ "settings": settings, "operands": operands })).as_bytes())?;

    // Python has been interrupted, and says so itself.
    let Some((answer, files)) = read_answer(&mut input)? else { return Ok(ExitCode::FAILURE) };
    let signals = DeferredSignals::start();
    stop_with_python(input);
    history::set_parent_command(answer.command.clone());
    let code = CodeFiles::new()?;
    if let Some(modules) = files.get(1) {
        code.ship_modules(modules, &mut conf)?;
    }
    let collected = Arc::new(Mutex::new(Collected { output, batch: Vec::new() }));
    let define = |job: &mut Job| {
        apply(&answer, job.conf_mut())?;
        let functions = code.save_functions(&files[0])?;
        lay_out::describe(job, &json!({ "plan": answer.plan, "interpreter": answer.interpreter, "code": functions }));
        let collected = collected.clone();
        lay_out::define_collecting(job, move |key, value| collected.lock().push(key, value))
    };
    if Job::new(conf, operands).run(define, Style::Auto)? {
        collected.lock().send()?;
        return Ok(ExitCode::SUCCESS);
    }
    if signals.received().is_none() {
        code.keep();
    }
    Ok(ExitCode::FAILURE)
}

fn inherit(descriptor: RawFd) -> Result<File> {
    if descriptor < 3 || !std::path::Path::new(&format!("/proc/self/fd/{descriptor}")).exists() {
        return Err(Error::usage(format!("the descriptor {descriptor} is no pipe from Python")));
    }
    // SAFETY: it is open, and was inherited, since this process has opened nothing yet.
    let pipe = unsafe { File::from_raw_fd(descriptor) };
    rustix::io::fcntl_setfd(&pipe, FdFlags::CLOEXEC)?;
    Ok(pipe)
}

fn read_answer(input: &mut impl BufRead) -> Result<Option<(Answer, Vec<Vec<u8>>)>> {
    let mut line = String::new();
    if input.read_line(&mut line)? == 0 {
        return Ok(None);
    }
    let answer: Answer = serde_json::from_str(&line)?;
    let mut files = Vec::new();
    for &size in &answer.file_sizes {
        let mut file = vec![0; size];
        input.read_exact(&mut file)?;
        files.push(file);
    }
    Ok(Some((answer, files)))
}

/// Gives the job the definition's settings, or fails as the definition has.
fn apply(answer: &Answer, conf: &mut Configuration) -> Result {
    conf.set("howdah.program", crate::PROGRAM);
    for Setting { key, value, is_default } in &answer.settings {
        if *is_default { conf.set_default(key, value) } else { conf.set(key, value) }
    }
    // Python is as slow as Streaming's scripts, so more containers pay for their start-up as soon.
    conf.set_default("howdah.container.single.max-input", "256m");
    conf.set_default("howdah.container.many.input", "0");
    match &answer.mistake {
        Some(Mistake { text, is_usage: true }) => return Err(Error::usage(text)),
        Some(Mistake { text, is_usage: false }) => return Err(Error::user_code(text)),
        None => {}
    }
    if conf.get_bool(PDB, false)? && Framework::from_conf(conf)? != Framework::Local {
        return Err(Error::usage(format!("{PDB} needs a terminal, which a task on a cluster lacks"))
            .with_hint(format!("replay the task here: howdah job -D {PDB}=true -replay JOB TASK")));
    }
    Ok(())
}

/// Python closes its pipe when it is interrupted or killed. The job then stops as it does for a signal.
fn stop_with_python(mut input: impl Read + Send + 'static) {
    std::thread::spawn(move || {
        let _ = io::copy(&mut input, &mut io::sink());
        if DeferredSignals::pending().is_none() {
            let _ = kill_process(getpid(), Signal::TERM);
        }
    });
}

/// The pairs on their way to Python.
struct Collected {
    output: File,
    batch: Vec<u8>,
}

impl Collected {
    fn push(&mut self, key: &[u8], value: &[u8]) -> Result {
        push_item(&mut self.batch, key);
        push_item(&mut self.batch, value);
        if self.batch.len() >= BATCH { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result {
        if !self.batch.is_empty() {
            self.output.write_all(&(self.batch.len() as u32).to_le_bytes())?;
            self.output.write_all(&self.batch)?;
            self.batch.clear();
        }
        Ok(())
    }
}
