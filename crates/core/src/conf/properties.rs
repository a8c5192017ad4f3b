//! What a variable stands for when no key defines it: Java's system properties, and Hadoop's default files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use super::{deprecated, site, warn_once};
use crate::os;

/// The property in which HDP's scripts pass its version. Its site files have that in most paths.
const HDP_VERSION: &str = "hdp.version";

/// The defaults that site files build on. Hadoop has them in `core-default.xml` and its three siblings.
const DEFAULTS: [(&str, &str); 18] = [
    ("dfs.blocksize", "134217728"),
    ("dfs.replication", "3"),
    ("dfs.user.home.dir.prefix", "/user"),
    ("fs.defaultFS", "file:///"),
    ("hadoop.tmp.dir", "/tmp/hadoop-${user.name}"),
    ("io.file.buffer.size", "4096"),
    ("mapreduce.cluster.local.dir", "${hadoop.tmp.dir}/mapred/local"),
    ("mapreduce.job.queuename", "default"),
    ("mapreduce.jobhistory.done-dir", "${yarn.app.mapreduce.am.staging-dir}/history/done"),
    ("mapreduce.jobhistory.intermediate-done-dir", "${yarn.app.mapreduce.am.staging-dir}/history/done_intermediate"),
    ("yarn.app.mapreduce.am.resource.mb", "1536"),
    ("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging"),
    ("yarn.nodemanager.hostname", "0.0.0.0"),
    ("yarn.nodemanager.local-dirs", "${hadoop.tmp.dir}/nm-local-dir"),
    ("yarn.nodemanager.remote-app-log-dir", "/tmp/logs"),
    ("yarn.resourcemanager.hostname", "0.0.0.0"),
    ("yarn.scheduler.minimum-allocation-mb", "1024"),
    ("yarn.timeline-service.hostname", "0.0.0.0"),
];

/// The variables whose words Hadoop's scripts pass to the client's JVM, in their order.
const OPTION_VARIABLES: [&str; 2] = ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"];

/// What a JVM started by Hadoop's scripts would hold as the system property `name`, going by this process alone.
pub(super) fn system_property(name: &str) -> Option<String> {
    static OPTIONS: LazyLock<String> =
        LazyLock::new(|| OPTION_VARIABLES.map(|name| std::env::var(name).unwrap_or_default()).join(" "));
    match (defined_by(&OPTIONS, name), name) {
        (Some(value), _) => Some(value),
        (_, "user.name") => Some(os::user_name().to_owned()),
        (_, "user.home") => Some(std::env::home_dir()?.to_str()?.to_owned()),
        (_, "user.dir") => Some(std::env::current_dir().ok()?.to_str()?.to_owned()),
        (_, "java.io.tmpdir") => Some("/tmp".to_owned()),
        (_, "file.separator") => Some("/".to_owned()),
        (_, "path.separator") => Some(":".to_owned()),
        _ => None,
    }
}

/// The value of a variable that neither a key nor [`system_property`] defines. `site` is the site files' directory.
pub(super) fn last_resort(name: &str, site: Option<&Path>) -> Option<String> {
    if let Some((_, value)) = DEFAULTS.iter().find(|(key, _)| *key == deprecated::current_name(name)) {
        return Some((*value).to_owned());
    }
    if name == HDP_VERSION
        && let Some(version) = hdp_version()
    {
        return Some(version);
    }
    from_script(&site?.join("hadoop-env.sh"), name)
}

/// The value that the JVM `options` give a property. The last one wins, as in Java.
fn defined_by(options: &str, name: &str) -> Option<String> {
    let prefix = format!("-D{name}=");
    options.split_whitespace().rev().find_map(|word| word.strip_prefix(&prefix)).map(str::to_owned)
}

/// The version that HDP's `hadoop` command would pass to Java: `$HDP_VERSION`, or else that of its own installation,
/// which is `/usr/hdp/VERSION/hadoop`.
pub fn hdp_version() -> Option<String> {
    if let Some(version) = std::env::var("HDP_VERSION").ok().filter(|version| !version.is_empty()) {
        return Some(version);
    }
    let home = std::env::var_os("HADOOP_HOME").map(PathBuf::from);
    for installation in home.into_iter().chain(["/usr/hdp/current/hadoop-client".into()]) {
        if let Ok(real) = installation.canonicalize()
            && let Some(release) = real.parent()
            && release.parent().is_some_and(|releases| releases.ends_with("hdp"))
        {
            return Some(release.file_name()?.to_str()?.to_owned());
        }
    }
    None
}

/// The value that `script` gives a property. A vendor's script is slow, so it runs only if it mentions a property
/// that is needed, and then only once for it.
fn from_script(script: &Path, name: &str) -> Option<String> {
    type Answers = HashMap<(PathBuf, String), Option<String>>;
    static ANSWERS: LazyLock<Mutex<Answers>> = LazyLock::new(Mutex::default);
    let ask = || match site::ask_script(script, &format!("-D{name}="), &OPTION_VARIABLES, &[]) {
        // The script may have built the value from a variable that only the vendor's own command sets.
        Ok(options) => defined_by(&options.to_string_lossy(), name).filter(|value| !value.is_empty()),
        Err(error) => {
            warn_once(format!("cannot tell what ${{{name}}} is: {}", error.message()));
            None
        }
    };
    ANSWERS.lock().ok()?.entry((script.to_owned(), name.to_owned())).or_insert_with(ask).clone()
}
