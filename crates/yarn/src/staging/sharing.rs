//! Whether a job's tasks can share the master's container, and still get all that the settings promise them.

use std::collections::BTreeMap;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_runtime::spec::{ProgramKind, StepSpec};
use howdah_runtime::task::TaskKind;
use howdah_runtime::task::variables::{key_of, of_tasks};

use super::variables::{ADMIN_KEY, MASTER_KEYS};
use super::{END_NOTIFICATION, resources};

pub(crate) const JOB_LABEL: &str = "mapreduce.job.node-label-expression";
const MASTER_LABEL: &str = "mapreduce.job.am.node-label-expression";
const MAP_LABEL: &str = "mapreduce.map.node-label-expression";
const REDUCE_LABEL: &str = "mapreduce.reduce.node-label-expression";

/// The variables by which a NodeManager chooses and sets up a container's runtime, such as Docker.
const RUNTIME_PREFIX: &str = "YARN_CONTAINER_RUNTIME_";

/// The setting for which the job needs many containers, if there is one, as the subject of a sentence.
pub(super) fn obstacle(spec: &StepSpec) -> Result<Option<String>> {
    let conf = &spec.conf;
    // Only Hadoop's own application master sends the notification.
    if conf.raw(END_NOTIFICATION).is_some() {
        return Ok(Some(END_NOTIFICATION.to_owned()));
    }
    let mut kinds = vec![(TaskKind::Map, MAP_LABEL, resources::MAP)];
    if spec.reducers > 0 {
        kinds.push((TaskKind::Reduce, REDUCE_LABEL, resources::REDUCE));
    }
    let mut masters_variables = Vec::new();
    for key in MASTER_KEYS {
        masters_variables.extend(conf.get_variables(key)?);
    }
    let masters_runtime = runtime(masters_variables);

    for (kind, label_key, resource_prefix) in kinds {
        if let Some(amount) = resources::others(conf, resource_prefix)?.first() {
            return Ok(Some(amount.key.clone()));
        }
        if first_label(conf, &[label_key, JOB_LABEL])? != master_label(conf, true)? {
            let other_key = if first_label(conf, &[MASTER_LABEL])?.is_some() { MASTER_LABEL } else { MAP_LABEL };
            return Ok(Some(format!("a difference between {other_key} and {label_key}")));
        }
        if runtime([conf.get_variables(ADMIN_KEY)?, of_tasks(conf, kind)?].concat()) != masters_runtime {
            return Ok(Some(format!("a container runtime in {} that is not the master's", key_of(kind))));
        }
    }
    // Each Streaming program is a process with its own variables. Compiled tasks are threads of one process.
    if spec.program.kind == ProgramKind::Compiled && spec.reducers > 0 {
        let maps = BTreeMap::from_iter(of_tasks(conf, TaskKind::Map)?);
        if maps != BTreeMap::from_iter(of_tasks(conf, TaskKind::Reduce)?) {
            return Ok(Some("a difference between mapreduce.map.env and mapreduce.reduce.env".to_owned()));
        }
    }
    Ok(None)
}

/// The label of the master's node. One that `runs_tasks` goes where they must, unless it has a label of its own.
pub(crate) fn master_label(conf: &Configuration, runs_tasks: bool) -> Result<Option<String>> {
    first_label(conf, if runs_tasks { &[MASTER_LABEL, MAP_LABEL, JOB_LABEL] } else { &[MASTER_LABEL, JOB_LABEL] })
}

/// The label in the first of `keys` that has one.
fn first_label(conf: &Configuration, keys: &[&str]) -> Result<Option<String>> {
    for key in keys {
        let label = conf.get_or(key, "")?;
        if !label.trim().is_empty() {
            return Ok(Some(label.trim().to_owned()));
        }
    }
    Ok(None)
}

fn runtime(variables: Vec<(String, String)>) -> BTreeMap<String, String> {
    variables.into_iter().filter(|(name, _)| name.starts_with(RUNTIME_PREFIX)).collect()
}
