//! DistCp's command line.

use std::ffi::OsString;

use howdah_core::conf::Configuration;
use howdah_core::options::{Dialect, OptionSpec, ParsedOptions, Syntax, Takes};
use howdah_core::{Error, Result};
use howdah_store::copy::{CopyOptions, Preserve};
use howdah_store::{Path, wants_sync};
use serde::{Deserialize, Serialize};

/// Hadoop's default for `-m`.
pub const DEFAULT_MAPS: usize = 20;
const MAX_THREADS: usize = 256;

const OPTIONS: &[OptionSpec] = &[
    OptionSpec::new("update", Takes::Nothing),
    OptionSpec::new("overwrite", Takes::Nothing),
    OptionSpec::new("delete", Takes::Nothing),
    OptionSpec::new("p", Takes::Property),
    OptionSpec::new("updateRoot", Takes::Nothing),
    OptionSpec::new("f", Takes::Value),
    OptionSpec::new("filters", Takes::Value),
    OptionSpec::new("atomic", Takes::Nothing),
    OptionSpec::new("tmp", Takes::Value),
    OptionSpec::new("bandwidth", Takes::Value),
    OptionSpec::new("m", Takes::Value),
    OptionSpec::new("i", Takes::Nothing),
    OptionSpec::new("skipcrccheck", Takes::Nothing),
    OptionSpec::new("log", Takes::Value),
    OptionSpec::new("v", Takes::Nothing),
    OptionSpec::new("dry-run", Takes::Nothing),
    // These change how Hadoop works, and not what it leaves in the target.
    OptionSpec::new("append", Takes::Nothing),
    OptionSpec::new("direct", Takes::Nothing),
    OptionSpec::new("useiterator", Takes::Nothing),
    OptionSpec::new("strategy", Takes::Value),
    OptionSpec::new("blocksperchunk", Takes::Value),
    OptionSpec::new("copybuffersize", Takes::Value),
    OptionSpec::new("numListstatusThreads", Takes::Value),
    OptionSpec::new("filelimit", Takes::Value),
    OptionSpec::new("sizelimit", Takes::Value),
    // These are in `REFUSED`.
    OptionSpec::new("diff", Takes::Nothing),
    OptionSpec::new("rdiff", Takes::Nothing),
    OptionSpec::new("async", Takes::Nothing),
    OptionSpec::new("xtrack", Takes::Nothing),
    OptionSpec::new("favoredNodes", Takes::Nothing),
];

/// Each option that howdah lacks, and what to do without it.
const REFUSED: [(&str, &str); 5] = [
    ("diff", "copy from the newer snapshot with -update -delete"),
    ("rdiff", "copy from the older snapshot with -update -delete"),
    ("async", "run the command in the background"),
    ("xtrack", "--dry-run -update -delete lists the files that the source lacks"),
    ("favoredNodes", "leave it out, and HDFS chooses the nodes"),
];

/// Keys that put Java classes in the place of DistCp's own.
const REFUSED_KEYS: [&str; 2] = ["distcp.filters.class", "distcp.copy.listing.class"];

/// What becomes of a file that the target has already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    Kept,
    /// `-update`
    Updated,
    /// `-overwrite`
    Overwritten,
}

/// What the command line asks for.
pub struct Options {
    /// Patterns.
    pub sources: Vec<Path>,
    /// `-f`
    pub source_list: Option<Path>,
    pub target: Path,
    pub existing: Existing,
    pub deletes: bool,
    pub updates_root: bool,
    pub filters: Option<Path>,
    pub is_atomic: bool,
    /// `-tmp`
    pub work_dir: Option<Path>,
    pub maps: usize,
    pub log_dir: Option<Path>,
    pub is_dry_run: bool,
    pub per_file: FileOptions,
}

/// The options that bear on one file, which is all that a task on a cluster needs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FileOptions {
    pub copy: CopyOptions,
    /// Whether this may be taking up a run that was killed, as with `-update` and `-overwrite`.
    pub may_resume: bool,
    /// `-i`
    pub ignores_unreadable: bool,
    /// Whether `-update` may look at contents, as it does without `-skipcrccheck`.
    pub compares_contents: bool,
    /// `-log`, and `-v` with it.
    pub logs: bool,
    pub logs_copies: bool,
}

impl Options {
    /// Reads the words after the generic options.
    pub fn parse(conf: &Configuration, mut words: Vec<OsString>) -> Result<Self> {
        let syntax = Syntax { dialect: Dialect::Generic, options: OPTIONS };
        for word in words.iter_mut().filter(|word| *word == "-p") {
            *word = "-prbugpct".into();
        }
        let (given, operands) = syntax.parse(words)?;
        refuse_unsupported(conf, &given)?;
        check_combinations(&given)?;

        // Hadoop would take such a word for a path, and so might copy into a directory called `--dry-run`.
        if let Some(word) = operands.iter().find(|word| word.as_encoded_bytes().starts_with(b"-")) {
            let problem = if syntax.is_option(word) { "must come before the paths" } else { "is not an option" };
            return Err(Error::usage(format!("{} {problem}", word.display())));
        }
        let mut sources = operands.iter().map(Path::parse).collect::<Result<Vec<_>>>()?;
        let target = sources.pop().ok_or_else(|| Error::usage("Target path not specified"))?;
        match (sources.is_empty(), given.has("f")) {
            (true, false) => return Err(Error::usage("Neither source file listing nor source paths present")),
            (false, true) => return Err(Error::usage("Both source file listing and source paths present")),
            _ => {}
        }

        let path = |name| given.first(name).map(|text| Path::parse(text.trim())).transpose();
        let maps = number::<i64>(&given, "m")?.map(|maps| maps.max(1) as usize);
        Ok(Self {
            sources,
            source_list: path("f")?,
            target,
            existing: match (given.has("update"), given.has("overwrite")) {
                (true, _) => Existing::Updated,
                (_, true) => Existing::Overwritten,
                _ => Existing::Kept,
            },
            deletes: given.has("delete"),
            updates_root: given.has("updateRoot"),
            filters: match path("filters")? {
                None => conf.get("distcp.filters.file")?.map(Path::parse).transpose()?,
                named => named,
            },
            is_atomic: given.has("atomic"),
            work_dir: path("tmp")?,
            maps: maps.unwrap_or(DEFAULT_MAPS),
            log_dir: path("log")?,
            is_dry_run: given.has("dry-run"),
            per_file: FileOptions::new(conf, &given, maps)?,
        })
    }
}

impl FileOptions {
    fn new(conf: &Configuration, given: &ParsedOptions, maps: Option<usize>) -> Result<Self> {
        let bandwidth = bandwidth(conf, given)?;
        // The bandwidth is that of one map, and on this machine a thread stands for a map.
        let threads = if bandwidth.is_some() { maps.or(Some(DEFAULT_MAPS)) } else { maps };
        let copy = CopyOptions {
            // Files that are to be kept never get as far as being copied.
            overwrite: true,
            preserve: preserve(given)?,
            compares_checksums: !given.has("skipcrccheck"),
            needs_steady_source: true,
            bandwidth,
            threads: threads.map(|threads| threads.min(MAX_THREADS)),
            syncs: wants_sync(conf)?,
            ..CopyOptions::default()
        };
        Ok(Self {
            copy,
            may_resume: given.has("update") || given.has("overwrite"),
            ignores_unreadable: given.has("i"),
            compares_contents: !given.has("skipcrccheck"),
            logs: given.has("log"),
            logs_copies: given.has("v"),
        })
    }
}

fn refuse_unsupported(conf: &Configuration, given: &ParsedOptions) -> Result {
    if let Some((name, remedy)) = REFUSED.iter().find(|(name, _)| given.has(name)) {
        return Err(Error::usage(format!("howdah does not support -{name}")).with_hint(remedy));
    }
    if let Some(setting) = conf.native_setting()? {
        return Err(Error::usage(format!("{setting} is not supported in distcp")).with_hint(
            "distcp copies files as they are; -overwrite, -update and -delete change a target that exists",
        ));
    }
    for key in REFUSED_KEYS {
        if let Some(class) = conf.get(key)? {
            return Err(Error::usage(format!("howdah does not support {key}={class}")).with_hint("use -filters or -f"));
        }
    }
    Ok(())
}

fn check_combinations(given: &ParsedOptions) -> Result {
    let (updates, overwrites) = (given.has("update"), given.has("overwrite"));
    let problem = if updates && overwrites {
        "Overwrite and update options are mutually exclusive"
    } else if given.has("atomic") && (updates || overwrites) {
        "Atomic commit can't be used with sync folder or overwrite options"
    } else if given.has("delete") && !updates && !overwrites {
        "Delete missing is applicable only with update or overwrite options"
    } else if given.has("append") && !updates {
        "Append is valid only with update options"
    } else if given.has("tmp") && !given.has("atomic") {
        "-tmp work-path can only be specified along with -atomic"
    } else if given.has("v") && !given.has("log") {
        "-v is valid only with -log option"
    } else {
        return Ok(());
    };
    Err(Error::usage(problem))
}

fn number<T: std::str::FromStr>(given: &ParsedOptions, name: &str) -> Result<Option<T>> {
    let Some(text) = given.first(name) else { return Ok(None) };
    let number = text.trim().parse().map_err(|_| Error::usage(format!("-{name} needs a number, not {text:?}")))?;
    Ok(Some(number))
}

/// In bytes a second.
fn bandwidth(conf: &Configuration, given: &ParsedOptions) -> Result<Option<u64>> {
    let megabytes = match number::<f64>(given, "bandwidth")? {
        None => conf.get_parsed("distcp.map.bandwidth.mb")?,
        asked => asked,
    };
    match megabytes {
        None => Ok(None),
        Some(megabytes) if megabytes > 0.0 => Ok(Some((megabytes * f64::from(1 << 20)).ceil() as u64)),
        Some(megabytes) => Err(Error::usage(format!("Bandwidth specified is not positive: {megabytes}"))),
    }
}

fn preserve(given: &ParsedOptions) -> Result<Preserve> {
    // Hadoop can join chunks only if they have the source's block size.
    let has_chunks = number::<i64>(given, "blocksperchunk")?.is_some_and(|blocks| blocks > 0);
    let mut preserve = Preserve { block_size: has_chunks, ..Preserve::default() };
    for letter in given.all("p").flat_map(str::chars) {
        let unsupported = |what| Err(Error::usage(format!("howdah does not support -p{letter}, which keeps {what}")));
        match letter.to_ascii_lowercase() {
            'r' => preserve.replication = true,
            'b' => preserve.block_size = true,
            'u' => preserve.owner = true,
            'g' => preserve.group = true,
            'p' => preserve.mode = true,
            't' => preserve.times = true,
            // Hadoop needs one type of checksum on both sides to compare them. howdah can compare files of any two.
            'c' => {}
            'a' => return unsupported("access control lists"),
            'x' => return unsupported("extended attributes"),
            'e' => return unsupported("erasure coding policies"),
            _ => return Err(Error::usage(format!("-p has no attribute {letter}; it takes any of rbugpct"))),
        }
    }
    Ok(preserve)
}
