//! The settings of `job.xml`: the job's own, and what Hadoop's application master and Pipes need.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result, os};
use howdah_format::split::Split;
use howdah_runtime::spec::{self, StepSpec};
use howdah_runtime::task::{TaskKind, variables};

use super::address_space::{GLIBC_TUNABLES, MASTER_JVM, TASK_JVM, malloc_arenas};
use super::layout::TaskSize;
use super::{CacheFile, ContainerLayout, Placement, cache, places, plan};

const BYTES: &str = "org.apache.hadoop.io.BytesWritable";

/// The JVM only carries opaque blocks from the map tasks to the reducers. The master commits the job.
const PIPES: [(&str, &str); 20] = [
    ("mapred.mapper.new-api", "false"),
    ("mapred.reducer.new-api", "false"),
    ("mapred.map.runner.class", "org.apache.hadoop.mapred.pipes.PipesMapRunner"),
    ("mapred.partitioner.class", "org.apache.hadoop.mapred.pipes.PipesPartitioner"),
    ("mapred.reducer.class", "org.apache.hadoop.mapred.pipes.PipesReducer"),
    ("mapred.input.format.class", "org.apache.hadoop.mapred.pipes.PipesNonJavaInputFormat"),
    ("mapred.output.format.class", "org.apache.hadoop.mapred.lib.NullOutputFormat"),
    ("mapred.output.committer.class", "org.apache.hadoop.mapred.FileOutputCommitter"),
    // Version 2 shows each task's files at once, and leaves them when the job fails.
    ("mapreduce.fileoutputcommitter.algorithm.version", "1"),
    // Otherwise the output would keep `_temporary`, with the files of failed attempts.
    ("mapreduce.fileoutputcommitter.cleanup.skipped", "false"),
    ("mapreduce.map.output.key.class", BYTES),
    ("mapreduce.map.output.value.class", BYTES),
    ("mapreduce.job.output.key.class", BYTES),
    ("mapreduce.job.output.value.class", BYTES),
    ("mapreduce.pipes.isjavarecordreader", "false"),
    ("mapreduce.pipes.isjavarecordwriter", "false"),
    // A job that small runs in one container of its own, unless the user has asked for many.
    ("mapreduce.job.ubertask.enable", "false"),
    ("mapreduce.map.skip.maxrecords", "0"),
    ("mapreduce.reduce.skip.maxgroups", "0"),
    ("hadoop.http.filter.initializers", "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer"),
];

/// The engine does these jobs, and a JVM that saw the keys would do them again, to blocks.
const ENGINE_KEYS: [&str; 9] = [
    "mapred.mapper.class",
    "mapred.combiner.class",
    "mapreduce.job.combine.class",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.job.output.group.comparator.class",
    "mapreduce.job.combiner.group.comparator.class",
    "mapreduce.pipes.partitioner",
    "mapreduce.pipes.executable.interpretor",
    "mapreduce.job.jar",
];

/// Above this many tasks, start-up no longer matters, and Hadoop's own pace spares the ResourceManager.
const SHORT_JOB_TASKS: usize = 200;
/// Up to this many maps, reducers start with the maps, and not once the first has finished.
const FEW_MAPS: usize = 20;
/// The pause doubles with each retry, so five more retries give a shorter first pause the same patience.
const CLOSE_PAUSE: &str = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
const CLOSE_RETRIES: &str = "dfs.client.block.write.locateFollowingBlock.retries";

/// `splits` has the input of each map task that Hadoop knows of.
pub(super) fn render(
    spec: &StepSpec,
    settings: &Configuration,
    splits: &[Split],
    placement: &Placement,
    cache: &[CacheFile],
) -> Result<Configuration> {
    // A fresh copy, in which no key is final: a site's final classes or sizes would not work with Pipes.
    let mut conf = Configuration::from_pairs(plan::shipped(settings)).with_scripts_of(settings);
    conf.set(spec::FRAMEWORK, "yarn");
    conf.set("mapreduce.job.maps", splits.len());
    conf.set("mapreduce.job.dir", placement.dir);
    // Hadoop's master removes that directory through the default file system, which may be a mount table.
    let named_dir = places::job_directory(&spec.conf, &spec.files, placement.user, placement.id)?;
    if spec.files.resolve(&named_dir)? == *placement.dir {
        conf.set("mapreduce.job.dir", named_dir);
    }
    conf.set("mapreduce.job.user.name", placement.user);
    conf.set("mapreduce.job.submithostname", os::host_name());
    cache::describe(&mut conf, cache);

    if let ContainerLayout::Many { master, map, reduce, .. } = placement.layout {
        let stand_in = placement.manifests(spec)?.or(placement.draft(spec)?);
        if let Some(dir) = &stand_in {
            conf.set(spec::OUTPUT, dir);
            conf.set("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
        }
        if stand_in.as_ref().unwrap_or(&spec.output).to_string().contains("${") {
            // Hadoop's master commits the job, and its configuration has no way to keep a variable from expanding.
            return Err(Error::usage(format!(
                "a job in many containers cannot write to {}: it holds ${{",
                spec.output
            ))
            .with_hint("choose another output directory, or set -D howdah.container=single"));
        }
        list_secrets(&mut conf, &spec.to_conf())?;
        for (key, value) in PIPES {
            conf.set(key, value);
        }
        for key in ENGINE_KEYS {
            conf.unset(key);
        }
        size_task(&mut conf, settings, TaskKind::Map, map)?;
        size_task(&mut conf, settings, TaskKind::Reduce, reduce)?;
        size_sort_buffer(&mut conf, splits, map)?;
        conf.set_default("mapreduce.task.progress-report.interval", 1000);
        // Fetched blocks stay in the heap, which the reducer's JVM has no other use for.
        conf.set_default("mapreduce.reduce.input.buffer.percent", 0.7);
        if splits.len() <= FEW_MAPS {
            conf.set_default("mapreduce.job.reduce.slowstart.completedmaps", 0);
        }
        // The master closes several small files on HDFS, and by default may sleep 400 ms for each.
        if spec.conf.raw(CLOSE_RETRIES).is_none() && spec.conf.raw(CLOSE_PAUSE).is_none() {
            conf.set(CLOSE_PAUSE, 12);
            conf.set(CLOSE_RETRIES, 10);
        }
        let mut options = format!("-Xmx{}m {MASTER_JVM}", master.memory * 2 / 3);
        if splits.len() + spec.reducers as usize <= SHORT_JOB_TASKS {
            conf.set_default("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
            options = format!("{options} {}", quick_start(&conf, "yarn.app.mapreduce.am.admin-command-opts")?);
        }
        conf.set_default("yarn.app.mapreduce.am.command-opts", options);
    }
    Ok(conf)
}

/// Names the keys that Hadoop's master must mask in the job's history and on its page of settings.
fn list_secrets(conf: &mut Configuration, given: &Configuration) -> Result {
    const KEY: &str = "mapreduce.job.redacted-properties";
    let masked = given.redacted();
    let mut keys = given.get_list(KEY)?;
    for (key, value) in plan::shipped(given) {
        if masked.raw(key) != Some(value) {
            keys.push(key.to_owned());
        }
    }
    if !keys.is_empty() {
        conf.set(KEY, keys.join(","));
    }
    Ok(())
}

/// Options for a short-lived JVM. The site's own, under `admin_key`, come first and may have chosen a collector.
fn quick_start(conf: &Configuration, admin_key: &str) -> Result<&'static str> {
    let has_collector = conf.get_or(admin_key, "")?.contains("GC");
    Ok(if has_collector { "-XX:TieredStopAtLevel=1" } else { "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC" })
}

fn size_task(conf: &mut Configuration, given: &Configuration, kind: TaskKind, size: TaskSize) -> Result {
    let key = format!("mapreduce.{kind}.java.opts");
    let options = match given.raw(&key).or(given.raw("mapred.child.java.opts")) {
        Some(options) => without_heap(options),
        None => quick_start(given, &format!("mapreduce.admin.{kind}.child.java.opts"))?.to_owned(),
    };
    // Of an option that is given twice, the JVM takes the last.
    conf.set(key, format!("{TASK_JVM} {options} -Xmx{}m", size.heap));
    conf.set(format!("mapreduce.{kind}.memory.mb"), size.memory);
    if variables::of_tasks(given, kind)?.iter().all(|(name, _)| name != GLIBC_TUNABLES) {
        conf.set(format!("{}.{GLIBC_TUNABLES}", variables::key_of(kind)), malloc_arenas(size.share.workers));
    }
    Ok(())
}

fn without_heap(options: &str) -> String {
    let sizes_heap = |option: &str| ["-Xmx", "-Xms", "-Xmn"].iter().any(|flag| option.starts_with(flag));
    options.split(' ').filter(|option| !sizes_heap(option)).collect::<Vec<_>>().join(" ")
}

/// Output that fits the buffer is written once. A JVM clears all of the buffer first, so a small job gets a small one.
fn size_sort_buffer(conf: &mut Configuration, splits: &[Split], map: TaskSize) -> Result {
    const KEY: &str = "mapreduce.task.io.sort.mb";
    let largest_split = splits.iter().map(Split::length).max().unwrap_or(0) >> 20;
    let wanted = conf.get_parsed(KEY)?.unwrap_or(largest_split * 2 + 16);
    conf.set(KEY, wanted.min(map.heap * 55 / 100).clamp(1, 2047));
    conf.set_default("mapreduce.map.sort.spill.percent", 0.98);
    Ok(())
}
