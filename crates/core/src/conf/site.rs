//! Finds the configuration directory as Hadoop's scripts do.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Context, Error, ErrorKind, Result};

/// In the order that Hadoop's client loads them.
const FILES: [&str; 4] = ["core-site.xml", "mapred-site.xml", "yarn-site.xml", "hdfs-site.xml"];

const CONF_DIR: &str = "HADOOP_CONF_DIR";

/// Looks up a variable of the environment.
type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// A configuration directory.
#[derive(Debug)]
pub(super) struct Site {
    pub directory: PathBuf,
    /// The option, variable or place that led to it.
    pub named_by: &'static str,
}

impl Site {
    /// The site files that the directory holds. A dangling link counts, so that reading it fails.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for file in FILES.map(|name| self.directory.join(name)) {
            match file.symlink_metadata() {
                Ok(_) => files.push(file),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error).context(|| file.display()),
            }
        }
        Ok(files)
    }
}

/// The directory that Hadoop's own `hadoop` would use. One that is named but missing is an error, since a command would
/// otherwise act on the wrong machine.
pub(super) fn find(option: Option<&Path>, environment: Environment) -> Result<Option<Site>> {
    let variable = |name| environment(name).filter(|value| !value.is_empty()).map(|value| (PathBuf::from(value), name));
    if let Some((directory, named_by)) =
        option.map(|directory| (directory.to_owned(), "--config")).or_else(|| variable(CONF_DIR))
    {
        return Ok(Some(Site { directory: existing(&directory, named_by)?, named_by }));
    }
    let libexec = variable("HADOOP_LIBEXEC_DIR").map(|(directory, _)| directory);
    if let Some((root, named_by)) = variable("HADOOP_PREFIX").or_else(|| variable("HADOOP_HOME"))
        && let Some(directory) = of_installation(&existing(&root, named_by)?, libexec.as_deref())?
    {
        return Ok(Some(Site { directory, named_by }));
    }
    if let Some(root) = installation_on_path(environment)
        && let Some(directory) = of_installation(&root, libexec.as_deref())?
        // A vendor's wrapper sits beside an `etc/hadoop` that holds only sample directories.
        && directory.join(FILES[0]).exists()
    {
        return Ok(Some(Site { directory, named_by: "the hadoop on the PATH" }));
    }
    Ok(of_packages()?.map(|directory| Site { directory, named_by: "Hadoop's packages" }))
}

/// The directory above the `bin` of the first `hadoop` on the `PATH`. A shim does not count: it leads to `howdah`.
fn installation_on_path(environment: Environment) -> Option<PathBuf> {
    for bin in std::env::split_paths(&environment("PATH")?).filter(|bin| bin.is_absolute()) {
        if let Ok(script) = bin.join("hadoop").canonicalize()
            && script.ends_with("hadoop")
            && script.is_file()
        {
            return script.ancestors().nth(2).map(Path::to_owned);
        }
    }
    None
}

/// The directory of the installation at `root`, by the steps of its `hadoop-config.sh`.
fn of_installation(root: &Path, libexec: Option<&Path>) -> Result<Option<PathBuf>> {
    let layout = libexec.map_or_else(|| root.join("libexec"), Path::to_owned).join("hadoop-layout.sh");
    let directory = match set_by_script(&layout, &[("HADOOP_HOME", root)])? {
        Some(directory) => directory,
        None if root.join("conf/hadoop-env.sh").exists() => root.join("conf"),
        None => root.join("etc/hadoop"),
    };
    if !directory.is_dir() {
        return Ok(None);
    }
    let moved = set_by_script(&directory.join("hadoop-env.sh"), &[("HADOOP_HOME", root), (CONF_DIR, &directory)])?;
    Ok(Some(moved.unwrap_or(directory)))
}

/// Where the packages of Bigtop, of the vendors and of Linux distributions keep the configuration.
fn of_packages() -> Result<Option<PathBuf>> {
    if let Some(directory) = set_by_script(Path::new("/etc/default/hadoop"), &[])? {
        return Ok(Some(directory));
    }
    let usual = Path::new("/etc/hadoop/conf");
    let flat = Path::new("/etc/hadoop");
    if usual.symlink_metadata().is_ok() {
        // It is a link that `alternatives` manages, and may lead nowhere.
        return existing(usual, "Hadoop's package").map(Some);
    }
    Ok(flat.join(FILES[0]).exists().then(|| flat.to_owned()))
}

/// What one of Hadoop's scripts sets `HADOOP_CONF_DIR` to, given `variables`.
fn set_by_script(script: &Path, variables: &[(&str, &Path)]) -> Result<Option<PathBuf>> {
    let directory = ask_script(script, "HADOOP_CONF_DIR=", &[CONF_DIR], variables)
        .map_err(|error| error.with_hint(format!("set {CONF_DIR}, and howdah does not need that script")))?;
    if directory.is_empty() {
        return Ok(None);
    }
    existing(Path::new(&directory), &script.to_string_lossy()).map(Some)
}

/// The values, joined by spaces, that one of Hadoop's scripts gives the variables `wanted`. Only a shell can tell, so
/// the script is run as Hadoop runs it, with `variables`. One that is missing, or lacks the text `sign`, is not run.
pub(super) fn ask_script(script: &Path, sign: &str, wanted: &[&str], variables: &[(&str, &Path)]) -> Result<OsString> {
    let text = match std::fs::read(script) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(OsString::new());
        }
        text => text.context(|| script.display())?,
    };
    let has_sign = |line: &str| !line.trim_start().starts_with('#') && line.contains(sign);
    if !String::from_utf8_lossy(&text).lines().any(has_sign) {
        return Ok(OsString::new());
    }
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!(r#". "$0" >&2; printf %s "${}""#, wanted.join(" $"))]).arg(script);
    for name in wanted {
        bash.env_remove(name);
    }
    bash.envs(variables.iter().copied()).stdin(Stdio::null());
    let output = bash.output().context(|| format!("cannot run bash to read {}", script.display()))?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Error::msg(format!("{} failed: {}", script.display(), cause.trim())));
    }
    Ok(OsString::from_vec(output.stdout))
}

fn existing(directory: &Path, named_by: &str) -> Result<PathBuf> {
    if directory.is_dir() {
        return Ok(std::path::absolute(directory)?);
    }
    let problem = if directory.exists() { "is not a directory" } else { "does not exist" };
    Err(Error::new(ErrorKind::NotFound, format!("{named_by} names {}, which {problem}", directory.display())))
}
