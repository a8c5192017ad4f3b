//! Keeps the environment variables of tasks and masters out of the NodeManager's logs.
//!
//! A NodeManager writes a container's variables into its launch script, and keeps a copy of that script with the logs.
//! Any variable may hold a secret. So Hadoop gets only those without which the container could not start. The others
//! are *withheld*: they travel in the plan, and the executable sets them by starting itself again.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use howdah_core::conf::{Configuration, protect};
use howdah_core::{Context, Result};
use howdah_runtime::task::TaskKind;
use howdah_runtime::task::variables::{CHILD_KEY, Reference, expand, key_of, of_tasks, references};

use super::ContainerPlan;

const MASTER_KEY: &str = "yarn.app.mapreduce.am.env";
/// The site's variables for masters, and then the job's.
pub(super) const MASTER_KEYS: [&str; 2] = ["yarn.app.mapreduce.am.admin.user.env", MASTER_KEY];
/// The site's variables for tasks. Where the job gives one of them too, Hadoop joins the two values with a colon.
pub(super) const ADMIN_KEY: &str = "mapreduce.admin.user.env";
const KINDS: [TaskKind; 2] = [TaskKind::Map, TaskKind::Reduce];
/// A master's container gets these before the settings' variables, so a reference to one never means the client's.
const CONTAINERS_OWN: [&str; 4] = ["PWD", "SHELL", "CLASSPATH", "LD_LIBRARY_PATH"];

type Variables = Vec<(String, String)>;

/// In a container's environment, this names the key whose withheld variables have yet to be set.
const PENDING: &str = "HOWDAH_WITHHELD_VARIABLES";

/// The variables that the NodeManager, the dynamic loader or Hadoop's JVM reads.
const STARTUP_PREFIXES: [&str; 9] = ["YARN_", "HADOOP_", "JAVA_", "LD_", "GLIBC_", "MALLOC_", "NVIDIA_", "KRB5", "LC_"];
const STARTUP_NAMES: [&str; 6] = ["PATH", "CLASSPATH", "SHELL", "LANG", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// It opens the user's credential stores, which is the work of a task and not of the JVM beside it.
const STORE_PASSWORD: &str = "HADOOP_CREDSTORE_PASSWORD";

/// Settings that go into a launch script, where they may refer to variables.
const SCRIPT_KEYS: [&str; 11] = [
    "yarn.application.classpath",
    "mapreduce.application.classpath",
    ADMIN_KEY,
    MASTER_KEYS[0],
    "yarn.app.mapreduce.am.command-opts",
    "yarn.app.mapreduce.am.admin-command-opts",
    "mapred.child.java.opts",
    "mapreduce.map.java.opts",
    "mapreduce.reduce.java.opts",
    "mapreduce.admin.map.child.java.opts",
    "mapreduce.admin.reduce.child.java.opts",
];

/// The client's values for each `$NAME` in the master's variables, which Hadoop expands on the client. A name that the
/// client lacks is left to the node, where Hadoop would put nothing.
pub(crate) fn of_client(conf: &Configuration) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    let mut earlier = BTreeSet::from(CONTAINERS_OWN.map(str::to_owned));
    for key in MASTER_KEYS {
        for (name, value) in conf.get_variables(key)? {
            for reference in references(&value) {
                if reference.is_bare
                    && !earlier.contains(reference.name)
                    && let Ok(clients) = env::var(reference.name)
                {
                    values.insert(reference.name.to_owned(), clients);
                }
            }
            earlier.insert(name);
        }
    }
    Ok(values)
}

/// Takes the withheld variables out of `job_xml`, and puts the client's values into those that the master keeps.
pub(super) fn withhold(job_xml: &mut Configuration, plan: &ContainerPlan) -> Result {
    withhold_lists(job_xml, plan.conf())?;
    if !of_tasks_in_master(plan)?.is_empty() {
        job_xml.set(format!("{MASTER_KEY}.{PENDING}"), MASTER_KEY);
    }
    for key in MASTER_KEYS {
        for (name, value) in BTreeMap::from_iter(job_xml.get_variables(key)?) {
            let as_written = |reference: &Reference| value[reference.span.clone()].into();
            let expanded = expand(&value, |it| clients_value(plan, it).unwrap_or_else(|| as_written(it)));
            if expanded != *value {
                job_xml.set(format!("{key}.{name}"), protect(expanded.display()));
            }
        }
    }
    Ok(())
}

fn withhold_lists(job_xml: &mut Configuration, settings: &Configuration) -> Result {
    for key in KINDS.map(key_of).iter().map(String::as_str).chain([MASTER_KEY]) {
        let withheld = withheld(settings, key)?;
        if withheld.is_empty() {
            continue;
        }
        job_xml.set(format!("{key}.{PENDING}"), key);
        for (name, _) in &withheld {
            job_xml.unset(format!("{key}.{name}"));
        }

        let is_unset = settings.raw(key).is_none_or(str::is_empty);
        let listed = settings.get_assignments(if is_unset && key != MASTER_KEY { CHILD_KEY } else { key }, ',')?;
        let mut kept = Vec::new();
        for (name, value) in &listed {
            if withheld.iter().all(|(other, _)| other != name) {
                kept.push(format!("{name}={value}"));
            }
        }
        if kept.len() < listed.len() {
            // Hadoop would take an empty list for an unset one, and fall back on `CHILD_KEY`. A comma lists nothing.
            job_xml.set(key, if kept.is_empty() { ",".to_owned() } else { kept.join(",") });
        }
    }
    Ok(())
}

/// If variables were withheld from this container, starts this executable again with them, and returns only an error.
pub(crate) fn restart_with_withheld() -> Result {
    let Ok(key) = env::var(PENDING) else { return Ok(()) };
    let plan = ContainerPlan::load()?;
    let is_master = key == MASTER_KEY;
    let mut variables = BTreeMap::new();
    let admin_key = if is_master { MASTER_KEYS[0] } else { ADMIN_KEY };
    for (name, value) in after_admins(withheld(plan.conf(), &key)?, &plan.conf().get_variables(admin_key)?) {
        let from_client = |reference: &Reference| clients_value(&plan, reference).filter(|_| is_master);
        let expanded = expand(&value, |it| look_up(it, &variables, from_client(it)));
        variables.insert(name, expanded);
    }
    for (name, value) in of_tasks_in_master(&plan)? {
        let expanded = expand(&value, |reference| look_up(reference, &variables, None));
        variables.insert(name, expanded);
    }
    let mut arguments = env::args_os();
    let mut command = Command::new(env::current_exe()?);
    command.arg0(arguments.next().unwrap_or_default()).args(arguments).envs(variables).env_remove(PENDING);
    Err(command.exec()).context(|| format!("cannot set the variables of {key}"))
}

/// Streaming gives a program its task's variables, on top of those of the container. This keeps it from dropping the
/// site's part of a value, and from extending a second time one that a task's own container has extended.
pub(super) fn adapt_for_programs(conf: &mut Configuration, is_single: bool) -> Result {
    let admins = conf.get_variables(ADMIN_KEY)?;
    for kind in KINDS {
        for (name, value) in of_tasks(conf, kind)? {
            let refers_to = |wanted: &str| references(&value).iter().any(|reference| reference.name == wanted);
            let is_admins = admins.iter().any(|(other, _)| *other == name);
            let key = format!("{}.{name}", key_of(kind));
            // Only Streaming knows the program's working directory.
            if !is_single && (is_admins || refers_to(&name)) && !refers_to("PWD") {
                conf.set(key, format!("${name}"));
            } else if is_admins {
                conf.set(key, protect(format!("${name}:{value}")));
            }
        }
    }
    Ok(())
}

/// The variables that the master of a one-container job sets on behalf of its tasks.
fn of_tasks_in_master(plan: &ContainerPlan) -> Result<Variables> {
    if !plan.single {
        return Ok(Vec::new());
    }
    let mut variables = plan.conf().get_variables(ADMIN_KEY)?;
    if !plan.runs_programs() {
        // The reducers have the same, or the job would not be in one container.
        variables.extend(after_admins(of_tasks(plan.conf(), TaskKind::Map)?, &variables));
    }
    Ok(variables)
}

/// Makes each of `variables` that is also one of the site's, `admins`, extend the value that is already set.
fn after_admins(mut variables: Variables, admins: &[(String, String)]) -> Variables {
    for (name, value) in &mut variables {
        if admins.iter().any(|(other, _)| other == name) {
            *value = format!("${{{name}}}:{value}");
        }
    }
    variables
}

/// The variables of `key` that stay out of the launch script, in the order in which they are set.
fn withheld(settings: &Configuration, key: &str) -> Result<Variables> {
    let mut variables = match KINDS.into_iter().find(|&kind| key_of(kind) == key) {
        Some(kind) => of_tasks(settings, kind)?,
        None => settings.get_variables(key)?,
    };

    // A NodeManager runs the commands around the launch script with `PATH` unexpanded, and would find none of them.
    let is_unusable = |name: &str, value: &str| name == "PATH" && !references(value).is_empty();
    let mut script_texts: Vec<&str> = SCRIPT_KEYS.iter().filter_map(|key| settings.raw(key)).collect();
    for (name, value) in &variables {
        if is_read_at_startup(name) && !is_unusable(name, value) {
            script_texts.push(value);
        }
    }
    let mut used_by_script = BTreeSet::new();
    for text in script_texts {
        used_by_script.extend(references(text).iter().map(|reference| reference.name.to_owned()));
    }

    variables.retain(|(name, value)| {
        is_unusable(name, value) || !(is_read_at_startup(name) || used_by_script.contains(name))
    });
    Ok(variables)
}

fn is_read_at_startup(name: &str) -> bool {
    let is_listed = STARTUP_NAMES.contains(&name) || STARTUP_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    is_listed && name != STORE_PASSWORD
}

fn clients_value(plan: &ContainerPlan, reference: &Reference) -> Option<OsString> {
    plan.client_variables.get(reference.name).filter(|_| reference.is_bare).map(OsString::from)
}

/// What a launch script would have put for `reference`.
fn look_up(reference: &Reference, earlier: &BTreeMap<String, OsString>, from_client: Option<OsString>) -> OsString {
    earlier.get(reference.name).cloned().or(from_client).or_else(|| env::var_os(reference.name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job_xml(pairs: &[(&str, &str)]) -> Vec<String> {
        let settings = Configuration::from_pairs(pairs.iter().copied());
        let mut job_xml = settings.clone();
        withhold_lists(&mut job_xml, &settings).unwrap();
        job_xml.iter().map(|(key, value)| format!("{key}: {value}")).collect()
    }

    #[test]
    fn hadoop_gets_only_what_a_container_needs_to_start() {
        let given = [
            ("mapreduce.application.classpath", "{{MR}}/*"),
            ("mapreduce.map.env", "A=1,HADOOP_MAPRED_HOME=$ROOT/mr,ROOT=/opt,MR=/mr,HADOOP_CREDSTORE_PASSWORD=2"),
            ("mapreduce.map.env.B", "3"),
            ("mapreduce.map.env.YARN_CONTAINER_RUNTIME_TYPE", "docker"),
            ("mapreduce.reduce.env", "LD_LIBRARY_PATH=/x"),
        ];
        let expected = [
            "mapreduce.application.classpath: {{MR}}/*",
            "mapreduce.map.env: HADOOP_MAPRED_HOME=$ROOT/mr,ROOT=/opt,MR=/mr",
            "mapreduce.map.env.HOWDAH_WITHHELD_VARIABLES: mapreduce.map.env",
            "mapreduce.map.env.YARN_CONTAINER_RUNTIME_TYPE: docker",
            "mapreduce.reduce.env: LD_LIBRARY_PATH=/x",
        ];
        assert_eq!(job_xml(&given), expected);
    }

    #[test]
    fn the_list_for_both_kinds_of_task_is_hidden_by_one_for_each() {
        let rendered = job_xml(&[(CHILD_KEY, "A=1,LANG=C")]);
        for key in KINDS.map(key_of) {
            assert!(rendered.contains(&format!("{key}: LANG=C")), "{rendered:?}");
        }
    }
}
