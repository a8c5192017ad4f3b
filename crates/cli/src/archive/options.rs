//! The command line of `archive`, read as Hadoop's `HadoopArchives` reads it.

use std::ffi::OsString;

use howdah_core::conf::Configuration;
use howdah_core::options::{Dialect, OptionSpec, Syntax, Takes};
use howdah_core::{Error, Result};
use howdah_store::{Files, Path, har};

const SYNTAX: Syntax = Syntax {
    dialect: Dialect::Generic,
    options: &[
        OptionSpec::new("archiveName", Takes::Value),
        OptionSpec::new("p", Takes::Value),
        OptionSpec::new("r", Takes::Value),
        OptionSpec::new("help", Takes::Nothing),
    ],
};

const PART_SIZE: &str = "har.partfile.size";
const BLOCK_SIZE: &str = "har.block.size";

/// What a command line asks for.
pub enum Request {
    Help,
    Archive(Options),
    /// It has a mistake that Hadoop answers with the usage, and then this message.
    Misuse(String),
    /// It has a mistake that Hadoop does not catch, and reports under the name of this exception.
    Exception(&'static str, Error),
}

pub struct Options {
    /// The directory that becomes the archive's root.
    pub parent: Path,
    /// Paths or patterns. With none, all of the parent is archived.
    pub sources: Vec<Path>,
    pub destination: Path,
    pub name: String,
    pub replication: u32,
    pub part_size: u64,
    pub block_size: u64,
}

/// `words` are those after the generic options.
pub fn parse(conf: &Configuration, files: &Files, words: Vec<OsString>) -> Result<Request> {
    let misuse = |message: &str| Ok(Request::Misuse(message.to_owned()));
    let (given, mut operands) = match SYNTAX.parse(words) {
        Ok(parsed) => parsed,
        Err(error) => return Ok(Request::Exception("MissingArgumentException", error)),
    };
    if given.has("help") {
        return Ok(Request::Help);
    }
    let Some(name) = given.first("archiveName") else { return misuse("Archive Name not specified.") };
    if name.contains('/') || !name.ends_with(har::SUFFIX) {
        return misuse(&format!("Invalid name for archives. {name}"));
    }
    let Some(parent) = given.first("p") else { return misuse("Parent path not specified.") };
    let parent = Path::parse(parent)?;
    let qualified_parent = files.qualify(&parent)?;
    let replication = given.first("r").unwrap_or("3");
    let Ok(replication @ 1..) = replication.parse::<i16>() else {
        let error = Error::usage(format!("For input string: \"{replication}\""));
        return Ok(Request::Exception("NumberFormatException", error));
    };
    let Some(destination) = operands.pop() else { return misuse("Destination path not specified.") };
    let mut sources = Vec::new();
    for operand in operands {
        let source = Path::parse(operand)?;
        let full = qualified_parent.join(source.as_std());
        if source.as_std().is_absolute() || !full.starts_with(&qualified_parent) {
            let shown = if parent.as_std().is_absolute() { &parent } else { &qualified_parent };
            return misuse(&format!("Source path {source} is not relative to {shown}"));
        }
        sources.push(full);
    }
    Ok(Request::Archive(Options {
        parent: qualified_parent,
        sources,
        destination: files.qualify(&Path::parse(destination)?)?,
        name: name.to_owned(),
        replication: replication.unsigned_abs().into(),
        part_size: size(conf, PART_SIZE, 2 << 30)?,
        block_size: size(conf, BLOCK_SIZE, 512 << 20)?,
    }))
}

fn size(conf: &Configuration, key: &str, default: u64) -> Result<u64> {
    match conf.get_size(key, default)? {
        0 => Err(Error::usage(format!("{key} must be at least 1"))),
        size => Ok(size),
    }
}
