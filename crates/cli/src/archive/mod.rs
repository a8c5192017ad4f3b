//! `howdah archive`: packs a tree into a Hadoop archive, which `har:` paths then read.
//!
//! [`tree`] finds the files, [`parts`] copies them, and the committer of the destination's store publishes the whole.

mod options;
mod parts;
mod tree;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use howdah_core::conf::{Configuration, apply_generic_options};
use howdah_core::os::DeferredSignals;
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::launch;
use howdah_runtime::task::JobId;
use howdah_store::commit::{self, AttemptOutput, Mode, Writers};
use howdah_store::har::IndexWriter;
use howdah_store::{CreateOptions, FileSystem, Files, Path};

use self::options::{Options, Request};
use self::tree::Tree;
use crate::{Global, help};

const LOGGER: &str = "tools.HadoopArchives";

/// Hadoop exits with -1.
const FAILURE: u8 = 255;

const USAGE: &str = "archive <-archiveName <NAME>.har> <-p <parent path>> [-r <replication factor>] <src>* <dest>\n";

const OPTIONS: &str = "\
Options, which come before the paths:
  -archiveName NAME.har  write the archive DEST/NAME.har
  -p PARENT              take the sources from this directory; with no SOURCE, take all of it
  -r N                   keep N copies of the archive on HDFS (default: 3)

Read the result as har:///DEST/NAME.har/SOURCE.";

/// The command's help and completions.
pub fn describe() -> clap::Command {
    clap::Command::new("archive")
        .about("Pack many files into a Hadoop archive")
        .override_usage("howdah archive [generic options] -archiveName NAME.har -p PARENT [-r N] [SOURCE...] DEST")
        .arg(help::hadoop_words("ARGS").hide(true))
        .after_help(format!("{OPTIONS}\n\n{}", help::GENERIC_OPTIONS))
}

/// Runs the command.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    let mut conf = global.configuration()?;
    let words = apply_generic_options(&mut conf, args)?;
    launch::refuse_report(&conf, &[], "archive")?;
    conf.warn_of_misspelt_keys();
    serve(&conf, words).or_else(|error| fail(error, FAILURE))
}

fn serve(conf: &Configuration, words: Vec<OsString>) -> Result<ExitCode> {
    let files = Files::new(conf)?;
    let request = if words == ["-h"] { Request::Help } else { options::parse(conf, &files, words)? };
    match request {
        Request::Help => describe().print_help()?,
        Request::Archive(options) => archive(conf, &files, &options)?,
        Request::Misuse(message) => {
            writeln!(io::stdout(), "{USAGE}")?;
            return fail(message, FAILURE);
        }
        Request::Exception(name, error) => return fail(format!("{name} in archives\n{error}"), 1),
    }
    Ok(ExitCode::SUCCESS)
}

fn fail(message: impl std::fmt::Display, code: u8) -> Result<ExitCode> {
    let _ = writeln!(io::stderr(), "{message}");
    Ok(ExitCode::from(code))
}

fn archive(conf: &Configuration, files: &Files, options: &Options) -> Result {
    let output = check_output(conf, files, options)?;
    // The walk comes first, as the unfinished archive may lie among the sources.
    let tree = Tree::walk(files, options)?;
    log::info!(target: LOGGER, "Archiving {} files and directories on this machine", tree.entries.len());

    let _signals = DeferredSignals::start();
    let committer = commit::begin(files, conf, &output, &format!("archive-{}", JobId::fresh()))?;
    let attempt = committer.begin_attempt("archive", Writers::Howdah)?;
    write(&*files.of(&options.parent)?, &tree, options, &*attempt)?;
    attempt.commit()?;
    committer.finish()?;
    check_signals()?;
    committer.publish()
}

/// The path of the archive on its store, which must be free.
fn check_output(conf: &Configuration, files: &Files, options: &Options) -> Result<Path> {
    if Mode::from_conf(conf)? != Mode::Create {
        let error = Error::usage(format!("{} does not apply to archive", Mode::KEY));
        return Err(error.with_hint("write the new archive under another name, and then delete the old one"));
    }
    let destination = &options.destination;
    let named = destination.join(&options.name);
    let output = files.resolve_for_writing(&named)?;
    if files.of(destination)?.status(destination)?.is_some_and(|found| !found.is_dir) {
        return Err(Error::msg(format!("Destination {destination} should be a directory but is a file")));
    }
    match commit::check_absent(files, &output) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(error.reworded(format!("Archive path: {named} already exists")))
        }
        outcome => outcome.map(|()| output),
    }
}

fn write(source: &dyn FileSystem, tree: &Tree, options: &Options, attempt: &dyn AttemptOutput) -> Result {
    let mut index = IndexWriter::default();
    let mut files = Vec::new();
    let mut names = tree.names();
    for (path, status) in &tree.entries {
        if status.is_dir {
            index.add_directory(path, status, &names.remove(path.as_str()).unwrap_or_default());
        } else {
            files.push((path.as_str(), status));
        }
    }

    let target = attempt.files().of(attempt.dir())?;
    let for_index = CreateOptions { replication: Some(options.replication), ..CreateOptions::default() };
    let for_parts = CreateOptions { block_size: Some(options.block_size), ..for_index };
    for (number, files) in parts::divide(&files, options.part_size).into_iter().enumerate() {
        let name = format!("part-{number}");
        let part = target.create(&attempt.dir().join(&name), for_parts)?;
        parts::write(source, files, &name, part, &mut index)?;
    }
    index.write(&*target, attempt.dir(), for_index)
}

/// Fails once the process has been told to stop, so that what it has written is removed first.
fn check_signals() -> Result {
    match DeferredSignals::pending() {
        Some(signal) => Err(Error::new(ErrorKind::Cancelled, format!("The archive was given up on {signal}"))),
        None => Ok(()),
    }
}
