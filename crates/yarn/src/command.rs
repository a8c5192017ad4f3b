//! The command line and the environment of the application master's container.

use std::collections::BTreeMap;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::MASTER_FLAG;
use super::side_files::FRAMEWORK;
use crate::staging::address_space::{GLIBC_TUNABLES, malloc_arenas};
use crate::staging::{CacheFile, CacheUse, EXECUTABLE};

const MAPREDUCE_CLASSPATH: &str = "mapreduce.application.classpath";

/// The NodeManager fills in `<LOG_DIR>`, and gives the line to a shell.
pub(super) fn line(conf: &Configuration, with_jvm: bool) -> Result<String> {
    let mut words = vec![format!("exec $PWD/{EXECUTABLE} {MASTER_FLAG}")];
    if with_jvm {
        let level = conf.get_or("yarn.app.mapreduce.am.log.level", "INFO")?;
        words.push(format!(
            "$JAVA_HOME/bin/java -Djava.io.tmpdir=$PWD/tmp -Dlog4j.configuration=container-log4j.properties \
             -Dyarn.app.container.log.dir=<LOG_DIR> -Dyarn.app.container.log.filesize=0 \
             -Dhadoop.root.logger={level},CLA -Dhadoop.root.logfile=syslog"
        ));
        for key in ["yarn.app.mapreduce.am.admin-command-opts", "yarn.app.mapreduce.am.command-opts"] {
            words.extend(conf.get(key)?.map(|options| options.replace('\n', " ")));
        }
        if conf.get_bool("mapreduce.jvm.add-opens-as-default", false)? {
            words.push("<ADD_OPENS>".to_owned());
        }
        words.push("org.apache.hadoop.mapreduce.v2.app.MRAppMaster".to_owned());
    }
    Ok(words.join(" ") + " 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr")
}

/// For a container in which so many `workers` run. `$NAME` in a value is expanded on the node.
pub(super) fn environment(
    conf: &Configuration,
    cache: &[CacheFile],
    with_jvm: bool,
    workers: u64,
) -> Result<BTreeMap<String, String>> {
    let mut variables = BTreeMap::from([
        ("SHELL".to_owned(), conf.get_or("mapreduce.admin.user.shell", "/bin/bash")?),
        (GLIBC_TUNABLES.to_owned(), malloc_arenas(workers.max(1))),
    ]);
    if with_jvm {
        variables.insert("CLASSPATH".to_owned(), class_path(conf, cache)?);
        variables.insert("LD_LIBRARY_PATH".to_owned(), "$PWD:{{HADOOP_COMMON_HOME}}/lib/native".to_owned());
    }
    for key in ["yarn.app.mapreduce.am.admin.user.env", "yarn.app.mapreduce.am.env"] {
        for (name, value) in BTreeMap::from_iter(conf.get_variables(key)?) {
            variables.entry(name).and_modify(|old| *old = format!("{old}:{value}")).or_insert(value);
        }
    }
    Ok(variables)
}

fn class_path(conf: &Configuration, cache: &[CacheFile]) -> Result<String> {
    let installed =
        |home: &str, part: &str| ["", "/lib"].map(|lib| format!("$HADOOP_{home}_HOME/share/hadoop/{part}{lib}/*"));
    let listed_or =
        |key, default: Vec<String>| conf.get_list(key).map(|listed| if listed.is_empty() { default } else { listed });
    let mut hadoop = Vec::new();
    if conf.get_or(FRAMEWORK, "")?.trim().is_empty() {
        let yarn = [installed("COMMON", "common"), installed("HDFS", "hdfs"), installed("YARN", "yarn")].concat();
        hadoop = listed_or("yarn.application.classpath", [vec!["$HADOOP_CONF_DIR".to_owned()], yarn].concat())?;
    }
    hadoop.extend(listed_or(MAPREDUCE_CLASSPATH, installed("MAPRED", "mapreduce").into())?);

    let libraries = cache.iter().filter(|file| file.role == CacheUse::Library && !file.link.ends_with(".jar"));
    let job = std::iter::once("$PWD/*".to_owned()).chain(libraries.map(|file| format!("$PWD/{}", file.link))).collect();
    let ordered =
        if conf.get_bool("mapreduce.job.user.classpath.first", false)? { [job, hadoop] } else { [hadoop, job] };
    Ok(format!("$PWD:{}", ordered.concat().join(":")))
}

/// Fails if the site ships Hadoop's classes in an archive, and leaves it off the class path.
pub(super) fn check_framework(conf: &Configuration) -> Result {
    let uri = conf.get_or(FRAMEWORK, "")?;
    if uri.contains("${") {
        return Err(Error::usage(format!("{FRAMEWORK} is {uri}, with a variable that nothing sets"))
            .with_hint("set it with -D NAME=VALUE; for hdp.version, export HDP_VERSION"));
    }
    let link = uri.trim().rsplit(['#', '/']).next().unwrap_or_default();
    if conf.get_or(MAPREDUCE_CLASSPATH, "")?.contains(link) {
        return Ok(());
    }
    Err(Error::usage(format!("{FRAMEWORK} is {uri}, and no entry of {MAPREDUCE_CLASSPATH} names {link}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_variables_in_both_forms() {
        let conf = Configuration::from_pairs([
            ("yarn.app.mapreduce.am.env", "A=x,y, SHELL=z,B=old"),
            ("yarn.app.mapreduce.am.env.B", "p=q,r=s"),
        ]);
        let variables: Vec<_> =
            environment(&conf, &[], false, 2).unwrap().iter().map(|(k, v)| format!("{k}={v}")).collect();
        assert_eq!(variables, ["A=x,y", "B=p=q,r=s", "GLIBC_TUNABLES=glibc.malloc.arena_max=3", "SHELL=/bin/bash:z"]);
    }

    #[test]
    fn a_framework_archive_replaces_the_installed_classes() {
        let mut conf = Configuration::from_pairs([("yarn.application.classpath", "/a,\n /b/*")]);
        assert!(
            class_path(&conf, &[]).unwrap().starts_with("$PWD:/a:/b/*:$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*:")
        );
        check_framework(&conf).unwrap();

        conf.set(FRAMEWORK, "hdfs:///apps/mr.tar.gz#mr");
        assert!(check_framework(&conf).unwrap_err().message().ends_with("names mr"));
        conf.set(MAPREDUCE_CLASSPATH, "$PWD/mr/*");
        check_framework(&conf).unwrap();
        assert_eq!(class_path(&conf, &[]).unwrap(), "$PWD:$PWD/mr/*:$PWD/*");
    }
}
