//! Keeps the environment variables of tasks and masters out of the NodeManager's logs.
//!
//! A NodeManager writes a container's variables into its launch script, and keeps a copy of that script with the logs.
//! Any variable may hold a secret. So Hadoop gets only those without which the container could not start. The others
//! are *withheld*: they travel in the plan, and the executable sets them by starting itself again.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Result};
use regex::{Captures, Regex};

use super::ContainerPlan;

const MASTER_KEY: &str = "yarn.app.mapreduce.am.env";
const TASK_KEYS: [&str; 2] = ["mapreduce.map.env", "mapreduce.reduce.env"];
/// Hadoop reads this list in place of a task's own, if that is not set.
const CHILD_KEY: &str = "mapred.child.env";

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
    "mapreduce.admin.user.env",
    "yarn.app.mapreduce.am.admin.user.env",
    "yarn.app.mapreduce.am.command-opts",
    "yarn.app.mapreduce.am.admin-command-opts",
    "mapred.child.java.opts",
    "mapreduce.map.java.opts",
    "mapreduce.reduce.java.opts",
    "mapreduce.admin.map.child.java.opts",
    "mapreduce.admin.reduce.child.java.opts",
];

/// `$NAME`, `${NAME}` or YARN's own `{{NAME}}`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}|\{\{([A-Za-z_]\w*)\}\}").expect("the pattern is valid")
});

/// Takes the withheld variables out of `job_xml`. `settings` are those that the plan holds.
pub(super) fn withhold(job_xml: &mut Configuration, settings: &Configuration) -> Result {
    for key in TASK_KEYS.into_iter().chain([MASTER_KEY]) {
        let withheld = withheld(settings, key)?;
        if withheld.is_empty() {
            continue;
        }
        job_xml.set(format!("{key}.{PENDING}"), key);
        for (name, _) in &withheld {
            job_xml.unset(format!("{key}.{name}"));
        }

        let listed = settings.get_assignments(list_key(settings, key), ',')?;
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
    let mut variables: Vec<(String, String)> = Vec::new();
    for (name, value) in withheld(ContainerPlan::load()?.conf(), &key)? {
        let expanded = expand(&value, &variables);
        variables.push((name, expanded));
    }
    let mut arguments = env::args_os();
    let mut command = Command::new(env::current_exe()?);
    command.arg0(arguments.next().unwrap_or_default()).args(arguments).envs(variables).env_remove(PENDING);
    Err(command.exec()).context(|| format!("cannot set the variables of {key}"))
}

/// The variables of `key` that stay out of the launch script, in the order in which they are set.
fn withheld(settings: &Configuration, key: &str) -> Result<Vec<(String, String)>> {
    let mut variables = settings.get_variables(key)?;
    if list_key(settings, key) == CHILD_KEY {
        variables.splice(..0, settings.get_assignments(CHILD_KEY, ',')?);
    }

    let mut script_texts: Vec<&str> = SCRIPT_KEYS.iter().filter_map(|key| settings.raw(key)).collect();
    for (name, value) in &variables {
        if is_read_at_startup(name) {
            script_texts.push(value);
        }
    }
    let mut used_by_script = BTreeSet::new();
    for text in script_texts {
        used_by_script.extend(REFERENCE.captures_iter(text).map(|reference| name_in(&reference).to_owned()));
    }

    variables.retain(|(name, _)| !is_read_at_startup(name) && !used_by_script.contains(name));
    Ok(variables)
}

/// The key from which Hadoop takes the `A=x,B=y` list for `key`.
fn list_key<'a>(settings: &Configuration, key: &'a str) -> &'a str {
    let is_unset = settings.raw(key).is_none_or(str::is_empty);
    if is_unset && TASK_KEYS.contains(&key) { CHILD_KEY } else { key }
}

fn is_read_at_startup(name: &str) -> bool {
    let is_listed = STARTUP_NAMES.contains(&name) || STARTUP_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    is_listed && name != STORE_PASSWORD
}

/// Replaces each reference in `value` as the launch script would have: from `earlier`, or else from our environment.
fn expand(value: &str, earlier: &[(String, String)]) -> String {
    let look_up = |reference: &Captures| {
        let wanted = name_in(reference);
        match earlier.iter().rfind(|(name, _)| name == wanted) {
            Some((_, value)) => value.clone(),
            None => env::var(wanted).unwrap_or_default(),
        }
    };
    REFERENCE.replace_all(value, look_up).into_owned()
}

fn name_in<'a>(reference: &Captures<'a>) -> &'a str {
    let (_, [name]) = reference.extract();
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job_xml(pairs: &[(&str, &str)]) -> Vec<String> {
        let settings = Configuration::from_pairs(pairs.iter().copied());
        let mut job_xml = settings.clone();
        withhold(&mut job_xml, &settings).unwrap();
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
        for key in TASK_KEYS {
            assert!(rendered.contains(&format!("{key}: LANG=C")), "{rendered:?}");
        }
    }

    #[test]
    fn references_are_expanded_in_all_three_forms() {
        let earlier = [("A".to_owned(), "old".to_owned()), ("A".to_owned(), "a".to_owned())];
        assert_eq!(expand("$A/${A}b/{{A}}/$NO_SUCH_VARIABLE/$1$", &earlier), "a/ab/a//$1$");
        assert_eq!(expand("$PATH", &earlier), env::var("PATH").unwrap());
    }
}
