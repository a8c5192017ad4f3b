//! What `bin/hadoop` takes from the environment and from `hadoop-env.sh`.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};

use super::{Installation, Jdk, expand_classpath};

/// Sources the scripts with their output on stderr, then prints every exported variable.
const SOURCE: &str = r#"set -a; for script; do . "$script" >&2; done
for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name}"; done"#;

type Variables = BTreeMap<OsString, OsString>;

/// The variables that a Java driver starts with, and the Java and Hadoop that they name.
#[derive(Clone, Debug)]
pub struct Environment {
    variables: Variables,
    conf_dir: Option<PathBuf>,
    installation: Installation,
}

impl Environment {
    /// This process's environment, after `hadoop-env.sh` of the configuration directory and `~/.hadoop-env`.
    pub fn load(conf: &Configuration) -> Result<Self> {
        let variables = variables(conf)?;
        let installation = Installation::find(jdk_of(&variables)?)?;
        Ok(Self { variables, conf_dir: conf.directory().map(Path::to_owned), installation })
    }

    /// The Java that [`load`](Self::load) would choose. It fetches nothing.
    pub fn jdk(conf: &Configuration) -> Result<Jdk> {
        jdk_of(&variables(conf)?)
    }

    /// The Java and Hadoop in force.
    pub(super) fn installation(&self) -> &Installation {
        &self.installation
    }

    /// What `hadoop classpath` prints: the configuration directory, Hadoop's jars and `HADOOP_CLASSPATH`.
    pub fn classpath(&self) -> Vec<PathBuf> {
        self.with_user_entries(self.conf_dir.iter().chain(self.installation.classpath()).cloned().collect())
    }

    /// Adds `HADOOP_CLASSPATH` to Hadoop's own entries, at the end that `HADOOP_USER_CLASSPATH_FIRST` picks.
    pub(super) fn with_user_entries(&self, hadoop: Vec<PathBuf>) -> Vec<PathBuf> {
        match self.get("HADOOP_USER_CLASSPATH_FIRST") {
            Some(_) => [self.user_entries(), hadoop].concat(),
            None => [hadoop, self.user_entries()].concat(),
        }
    }

    /// `HADOOP_CLASSPATH`, expanded, without Hadoop's own jars, which `$(hadoop classpath)` often puts there.
    pub(super) fn user_entries(&self) -> Vec<PathBuf> {
        let Some(list) = self.get("HADOOP_CLASSPATH") else { return Vec::new() };
        let resolve =
            |entries: &[PathBuf]| expand_classpath(entries).into_iter().flat_map(|entry| entry.canonicalize());
        let mut seen: BTreeSet<_> = resolve(self.installation.classpath()).collect();
        resolve(&env::split_paths(list).collect::<Vec<_>>()).filter(|entry| seen.insert(entry.clone())).collect()
    }

    pub(super) fn conf_dir(&self) -> Option<&Path> {
        self.conf_dir.as_deref()
    }

    /// A variable, unless it is unset or empty.
    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.to_string_lossy().into_owned())
    }

    /// `java` with these variables and no arguments.
    pub(super) fn java(&self) -> Command {
        let mut java = Command::new(self.installation.java());
        java.env_clear().envs(&self.variables);
        // In the C locale Java cannot name a file that is not ASCII, and `getBytes()` turns such text into `?`.
        let chosen = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(|name| Some((name, self.get(name)?)));
        if chosen.is_none_or(|(_, locale)| locale == "C" || locale == "POSIX") {
            java.env(if self.get("LC_ALL").is_some() { "LC_ALL" } else { "LC_CTYPE" }, "C.UTF-8");
        }
        java
    }

    /// The JVM options that the variables ask for. Of two that clash, Java takes the later.
    pub(super) fn java_options(&self) -> Result<Vec<String>> {
        let level = self.text("HADOOP_LOGLEVEL").unwrap_or_else(|| "INFO".into());
        let logger = self.text("HADOOP_ROOT_LOGGER").unwrap_or_else(|| format!("{level},console"));
        let security = self.text("HADOOP_SECURITY_LOGGER").unwrap_or_else(|| "INFO,NullAppender".into());
        let mut options =
            vec![format!("-Dhadoop.root.logger={logger}"), format!("-Dhadoop.security.logger={security}")];
        if let Some(home) = self.installation.home() {
            let logs = self.text("HADOOP_LOG_DIR").unwrap_or_else(|| format!("{}/logs", home.display()));
            options.extend([format!("-Dhadoop.home.dir={}", home.display()), format!("-Dhadoop.log.dir={logs}")]);
            options.push(format!("-Djava.library.path={}/lib/native", home.display()));
        }
        for (name, flag) in [("HADOOP_HEAPSIZE", "x"), ("HADOOP_HEAPSIZE_MAX", "x"), ("HADOOP_HEAPSIZE_MIN", "s")] {
            let unit = |size: &str| if size.ends_with(|c: char| c.is_ascii_digit()) { "m" } else { "" };
            options.extend(self.text(name).map(|size| format!("-Xm{flag}{size}{}", unit(&size))));
        }
        for name in ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"] {
            let words = shlex::split(&self.text(name).unwrap_or_default());
            options.extend(words.ok_or_else(|| Error::usage(format!("{name} has a quote that is not closed")))?);
        }
        Ok(options)
    }
}

fn variables(conf: &Configuration) -> Result<Variables> {
    let mut variables: Variables = env::vars_os().collect();
    variables.extend(conf.directory().map(|dir| ("HADOOP_CONF_DIR".into(), dir.into())));
    if let Some(version) = howdah_core::conf::hdp_version() {
        // HDP's `hadoop` command does this before Hadoop's own scripts run.
        variables.entry("HADOOP_OPTS".into()).or_default().push(format!(" -Dhdp.version={version}"));
        variables.insert("HDP_VERSION".into(), version.into());
    }
    let site = conf.directory().map(|dir| dir.join("hadoop-env.sh"));
    let personal = env::home_dir().map(|home| home.join(".hadoop-env"));
    let scripts: Vec<_> = site.into_iter().chain(personal).filter(|script| script.is_file()).collect();
    if scripts.is_empty() {
        return Ok(variables);
    }
    let names = || scripts.iter().map(|script| script.display().to_string()).collect::<Vec<_>>().join(" or ");
    source(&scripts, &variables).context(names)
}

fn jdk_of(variables: &Variables) -> Result<Jdk> {
    Jdk::at(variables.get(OsStr::new("JAVA_HOME")).map(OsString::as_os_str))
}

fn source(scripts: &[PathBuf], variables: &Variables) -> Result<Variables> {
    let mut bash = Command::new("bash");
    bash.args(["-c", SOURCE, "hadoop"]).args(scripts).envs(variables).stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = bash.output().context(|| "bash")?;
    if output.stdout.is_empty() {
        return Err(Error::msg(format!("the script ended its shell, with {}", output.status)));
    }
    let pairs = output.stdout.split(|&byte| byte == 0).filter_map(|pair| {
        let (name, value) = pair.split_at(memchr::memchr(b'=', pair)?);
        Some((OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned()))
    });
    let sourced: Variables = pairs.collect();
    let has_cr = |(name, value): &(&OsString, &OsString)| {
        value.as_bytes().ends_with(b"\r") && variables.get(*name) != Some(value)
    };
    if let Some((name, _)) = sourced.iter().find(has_cr) {
        return Err(Error::usage(format!("{} ends in a carriage return, from a CRLF line end", name.display()))
            .with_hint("save the script with LF line ends, as `dos2unix` does"));
    }
    Ok(sourced)
}
