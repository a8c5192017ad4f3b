//! The environment variables of a child.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;

use howdah_core::conf::{self, Configuration};
use howdah_core::{Error, Result, os};
use howdah_runtime::spec;
use howdah_runtime::task::variables::{self, Reference};
use howdah_runtime::task::{TaskContext, TaskKind};

use super::{LOGGER, executable};

/// Linux starts no program with a longer `NAME=value`.
const MAX_VARIABLE: usize = (128 << 10) - 2;

/// These grow with the number of files in a job, which must not be what limits it. A task gets the files themselves.
const LISTS_OF_FILES: [&str; 3] = [spec::INPUT, "tmpfiles", "tmparchives"];

type Variables = BTreeMap<String, OsString>;

/// What the children of one phase get, beyond our own environment.
pub struct Environment {
    /// From the configuration.
    job: Variables,
    /// What the user asked for, which beats all else.
    added: Variables,
}

impl Environment {
    pub fn new(ctx: &TaskContext, kind: TaskKind, maps: Option<usize>) -> Result<Self> {
        let spec = ctx.spec();
        let mut conf = spec.to_conf();
        conf.set("mapreduce.job.id", ctx.job_id());
        conf.set("mapreduce.task.ismap", kind == TaskKind::Map);
        if let Some(maps) = maps {
            conf.set("mapreduce.job.maps", maps);
        }
        conf.set_default(spec::FRAMEWORK, spec.framework);
        conf.set_default("fs.defaultFS", spec.files.default_root());
        conf.set_default("mapreduce.job.user.name", os::user_name());
        conf.set_default("mapreduce.job.queuename", "default");
        conf.set_default("mapreduce.task.timeout", spec.limits.task_timeout.unwrap_or_default().as_millis());
        let limit = usize::try_from(conf.get_int("stream.jobconf.truncate.limit", -1)?).unwrap_or(usize::MAX);
        let mut job = Variables::new();
        for (key, _) in conf.iter() {
            let mut value = conf.get_quietly(key)?.unwrap_or_default();
            if let Some((end, _)) = value.char_indices().nth(limit) {
                value.truncate(end);
            }
            if key.len() + value.len() > MAX_VARIABLE - 64 || value.contains('\0') {
                if !LISTS_OF_FILES.contains(&key) {
                    return Err(Error::usage(format!("{key} does not fit in an environment variable"))
                        .with_hint("put its value in a file, and ship that with -files"));
                }
                log::warn!(target: LOGGER, "{key} does not fit in an environment variable, so tasks do not get it");
            } else {
                job.extend(names(key).map(|name| (name, value.clone().into())));
            }
        }
        job.insert("HADOOP_ROOT_LOGGER".to_owned(), OsString::new());
        Ok(Self { job, added: added(&conf, kind)? })
    }

    /// Gives `command` the variables, with those of the keys that describe one attempt.
    pub fn apply(&self, command: &mut Command, attempt: &[(&str, OsString)]) {
        command.envs(&self.job);
        for (key, value) in attempt {
            command.envs(names(key).map(|name| (name, value)));
        }
        command.envs(&self.added);
    }

    /// The `PATH` that children get.
    pub fn search_path(conf: &Configuration, kind: TaskKind) -> Result<OsString> {
        Ok(added(conf, kind)?.remove("PATH").unwrap_or_else(executable::own_path))
    }
}

/// The variables that stand for a key: one for its name, and one for each of its old names.
fn names(key: &str) -> impl Iterator<Item = String> {
    let variable = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    conf::old_names(key).map(variable).chain([variable(key)])
}

/// The variables of `mapreduce.map.env` or its like, then those of `-cmdenv`.
pub fn added(conf: &Configuration, kind: TaskKind) -> Result<Variables> {
    let mut added = Variables::new();
    for (name, value) in variables::of_tasks(conf, kind)? {
        let expanded = variables::expand(&value, |reference| look_up(reference, &added));
        added.insert(name, expanded);
    }
    for (name, value) in conf.get_cmdenv()? {
        added.insert(name, value.into());
    }
    Ok(added)
}

/// What a NodeManager would put for `reference`: the value of an `earlier` variable, or else of one of ours.
fn look_up(reference: &Reference, earlier: &Variables) -> OsString {
    match earlier.get(reference.name) {
        Some(value) => value.clone(),
        // The task's working directory is not ours.
        None if reference.name == "PWD" => ".".into(),
        None => std::env::var_os(reference.name).unwrap_or_default(),
    }
}
