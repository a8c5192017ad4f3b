//! `howdah distcp`: copies trees between any two stores, by the rules of Hadoop's DistCp.
//!
//! [`layout`] says what goes where, [`plan`] walks both sides, and [`copying`] copies what the walk finds, here or in
//! the tasks of a [`cluster`]. [`run`] ties them together.

mod changes;
pub mod cluster;
mod copying;
mod filters;
mod layout;
mod options;
mod plan;
mod run;
mod spool;
mod tally;
mod tree;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use howdah_core::conf::{Configuration, apply_generic_options};
use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::launch;
use howdah_runtime::spec::Framework;
use howdah_runtime::task::JobId;
use howdah_store::commit::TempDir;
use howdah_store::{Files, Item, Path, Unsynced, delete_drafts_on_signal};

use self::filters::Filters;
use self::layout::{Layout, Shape};
use self::options::Options;
use self::run::Run;
use crate::{Global, help};

const LOGGER: &str = "tools.DistCp";

/// Hadoop's exit codes: -1, -2 and -999.
const INVALID_ARGUMENT: u8 = 255;
const DUPLICATE_INPUT: u8 = 254;
const FAILURE: u8 = 25;

const OPTIONS: &str = "\
Options, which come before the paths:
  -update            copy the contents of the sources, and only the files that have changed
  -overwrite         copy the contents of the sources, over the files that exist
  -delete            with either of those, delete from the target what the sources lack
  -p[rbugpct]        keep replication, block size, user, group, permissions and times
  -updateRoot        with -update or -overwrite, let -p apply to the target itself
  -f FILE            read the sources from FILE, one on each line
  -filters FILE      leave out the URIs that match a regular expression in FILE
  -atomic [-tmp DIR] copy to a hidden directory, and then rename it
  -m N               use N map tasks on a cluster, or copy N files at once here
  -bandwidth MB      let each of those copy at most MB mebibytes a second
  -i                 go on when a file cannot be read
  -skipcrccheck      let -update go by lengths and times alone
  -log DIR [-v]      list the skipped and failed files in DIR; with -v the copied ones too
  --dry-run          print what would be copied and deleted, and change nothing";

/// The command's help and completions.
pub fn describe() -> clap::Command {
    clap::Command::new("distcp")
        .about("Copy trees between local files, HDFS and object stores")
        .override_usage("howdah distcp [generic options] [options] SOURCE... TARGET")
        .arg(help::hadoop_words("ARGS").hide(true))
        .after_help(format!("{OPTIONS}\n\n{}", help::GENERIC_OPTIONS))
}

/// Runs the command.
pub fn run(global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
    if matches!(&args[..], [only] if only == "--help" || only == "-h" || only == "-help") {
        describe().print_help()?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut conf = global.configuration()?;
    let options = match parse(&mut conf, args) {
        Ok(options) => options,
        Err(error) => {
            let _ = write!(io::stderr(), "Invalid arguments: {error}\n\n{}", describe().render_help());
            return Ok(ExitCode::from(INVALID_ARGUMENT));
        }
    };
    match copy(global, &conf, options) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe || !crate::is_output_closed() => {
            let _ = writeln!(io::stderr(), "distcp: {error}");
            Ok(ExitCode::from(if error.kind() == ErrorKind::Usage { INVALID_ARGUMENT } else { FAILURE }))
        }
        outcome => outcome,
    }
}

fn parse(conf: &mut Configuration, mut args: Vec<OsString>) -> Result<Options> {
    // It is not Hadoop's, so it may also stand before the generic options.
    let first = if args.first().is_some_and(|word| word == "--dry-run") { vec![args.remove(0)] } else { Vec::new() };
    let words = apply_generic_options(conf, args)?;
    launch::refuse_report(conf, &[], "distcp")?;
    Options::parse(conf, [first, words].concat())
}

fn copy(global: &Global, conf: &Configuration, mut options: Options) -> Result<ExitCode> {
    conf.warn_of_misspelt_keys();
    let files = Files::new(conf)?;
    let filters = match &options.filters {
        Some(file) => Filters::read(&files, file)?,
        None => Filters::default(),
    };
    let mut layout = Layout::new(&files, &options, &filters)?;
    if let Shape::Clash(one, other) = &layout.shape {
        let _ = writeln!(io::stderr(), "distcp: File {one} and {other} would cause duplicates. Aborting");
        return Ok(ExitCode::from(DUPLICATE_INPUT));
    }
    options.per_file.copy.draft_tag = Some(layout.tag);
    if layout.target.fs.creates_atomically() {
        // An object has none of the attributes.
        options.per_file.copy.preserve = Default::default();
    }
    let is_on_cluster = announce(conf, &files, &options, &layout)? && !options.is_dry_run;
    if !is_on_cluster {
        delete_drafts_on_signal();
    }

    let target = layout.target.clone();
    let mut work_dir = None;
    if options.is_atomic && !options.is_dry_run {
        let dir = work_dir.insert(make_work_dir(&files, &options, &target)?);
        layout.target = target.at_path(dir.path().join(target.path.name()));
    }
    let style = global.style();
    Run { conf, files: &files, options: &options, filters: &filters, layout: &layout, style, is_on_cluster }
        .execute()?;
    if work_dir.is_some() {
        publish(&layout.target, &target, options.per_file.copy.syncs)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Says where the copy runs, and returns whether that is on a cluster.
fn announce(conf: &Configuration, files: &Files, options: &Options, layout: &Layout) -> Result<bool> {
    let verb = if options.is_dry_run { "would run" } else { "runs" };
    let wants_cluster = Framework::from_conf(conf)? == Framework::Yarn;
    // On a node, a local path may be missing, or be some other file.
    let mut local = None;
    for end in layout.ends() {
        let real = files.resolve(&files.outside_archive(&end.path)?)?;
        if files.stores_behind(&real)?.iter().any(Path::is_local) {
            local.get_or_insert(end);
        }
    }
    let place = match local {
        _ if !wants_cluster => "on this machine".to_owned(),
        Some(local) => format!("on this machine and not on YARN, because {local} is on this machine"),
        None => "on YARN".to_owned(),
    };
    log::info!(target: LOGGER, "This copy {verb} {place}");
    Ok(wants_cluster && local.is_none())
}

/// A hidden directory for `-atomic`. It is removed on drop or, after a kill, by a later run.
fn make_work_dir(files: &Files, options: &Options, target: &Item) -> Result<TempDir> {
    let mut beside = target.path.clone();
    if let Some(dir) = &options.work_dir {
        let dir = files.qualify(dir)?;
        if !dir.same_file_system(&target.path) {
            return Err(Error::usage(format!("Work path {dir} and target path {target} are in different file system")));
        }
        target.fs.mkdirs(&dir, None)?;
        beside = dir.join("copy");
    }
    TempDir::near(files, &beside, &format!("distcp-{}", JobId::fresh()))
}

fn publish(copy: &Item, target: &Item, syncs: bool) -> Result {
    // The one source may have been filtered out, or been unreadable.
    if copy.refreshed()?.status.is_none() {
        return Ok(());
    }
    let mut unsynced = Unsynced::default();
    unsynced.add_name(&target.path);
    target.fs.mkdirs(&target.path.join(".."), None)?;
    target.fs.rename(&copy.path, &target.path)?;
    if syncs { unsynced.sync() } else { Ok(()) }
}

/// The lines of a small file that are not empty.
fn read_lines(files: &Files, path: &Path) -> Result<Vec<OsString>> {
    let file = Item::at(files, &path.to_os_string(), path.clone())?;
    if file.status.is_none() {
        return Err(Error::usage(format!("{path} doesn't exist")));
    }
    let mut text = Vec::new();
    file.open(true)?.into_read().read_to_end(&mut text)?;
    // An editor's byte order mark would keep the first pattern from matching anything.
    let lines = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).split(|&byte| byte == b'\n' || byte == b'\r');
    Ok(lines.filter(|line| !line.is_empty()).map(|line| as_name(line).to_owned()).collect())
}

fn as_name(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}
