//! Finds the configuration directory as Hadoop's scripts do.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Context, Error, ErrorKind, Result};

/// In the order that Hadoop's client loads them.
const FILES: [&str; 4] = ["core-site.xml", "mapred-site.xml", "yarn-site.xml", "hdfs-site.xml"];

/// A configuration directory.
#[derive(Debug)]
pub(super) struct Site {
    pub directory: PathBuf,
    /// The option or variable that led to it.
    pub named_by: &'static str,
}

impl Site {
    /// The site files that the directory holds. A dangling link counts, so that reading it fails.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for file in FILES.map(|name| self.directory.join(name)) {
            match file.symlink_metadata() {
                Ok(_) => files.push(file),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => return Err(error).context(|| file.display()),
            }
        }
        Ok(files)
    }
}

/// The directory that `option` or the environment names. One that is named but missing is an error, since the job
/// would otherwise run on the wrong machine.
pub(super) fn find(option: Option<&Path>, environment: &dyn Fn(&str) -> Option<OsString>) -> Result<Option<Site>> {
    let variable = |name| environment(name).filter(|value| !value.is_empty()).map(|value| (PathBuf::from(value), name));
    if let Some((directory, named_by)) =
        option.map(|directory| (directory.to_owned(), "--config")).or_else(|| variable("HADOOP_CONF_DIR"))
    {
        return Ok(Some(Site { directory: existing(&directory, named_by)?, named_by }));
    }
    let Some((root, named_by)) = variable("HADOOP_PREFIX").or_else(|| variable("HADOOP_HOME")) else {
        return Ok(None);
    };
    let root = existing(&root, named_by)?;
    let directory = root.join(if root.join("conf/hadoop-env.sh").exists() { "conf" } else { "etc/hadoop" });
    Ok(directory.is_dir().then_some(Site { directory, named_by }))
}

fn existing(directory: &Path, named_by: &str) -> Result<PathBuf> {
    if directory.is_dir() {
        return Ok(std::path::absolute(directory)?);
    }
    let problem = if directory.exists() { "is not a directory" } else { "does not exist" };
    Err(Error::new(ErrorKind::NotFound, format!("{named_by} names {}, which {problem}", directory.display())))
}
