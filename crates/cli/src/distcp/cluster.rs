//! Copying as a job on YARN.
//!
//! The client walks the trees, and writes a list of files for each map task. A task copies its files as this machine
//! would, and reports its totals as its output.

use std::io::{BufWriter, Write};
use std::thread;
use std::time::Duration;

use howdah::prelude::*;
use howdah_core::conf::{Configuration, NATIVE_KEYS, protect};
use howdah_runtime::task::JobId;
use howdah_store::commit::TempDir;
use howdah_store::copy::{Failure, FileCopy};
use howdah_store::{CreateOptions, Files, Item, Path};
use serde::{Deserialize, Serialize};

use super::changes::Verdict;
use super::copying::{Copying, Submit};
use super::options::FileOptions;
use super::plan::Decision;
use super::run::Run;
use super::spool::{Spool, read_records, write_record};
use super::tally::{GROUP, Totals};

/// The value of `howdah.program` that marks this job.
pub const PROGRAM: &str = "distcp";

/// Opening, creating and naming a file takes about as long as copying this many bytes.
const FILE_COST: u64 = 1 << 20;
/// How often a task looks whether its copies are getting on.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A line of a task's list.
#[derive(Serialize, Deserialize)]
struct Listed {
    source: Path,
    target: Path,
    len: u64,
    /// Whether the target has a file that may be the same.
    compares: bool,
}

/// What all tasks are told, as the job's one operand.
#[derive(Clone, Serialize, Deserialize)]
struct Brief {
    /// It holds a list for each task, named by the task's number.
    dir: Path,
    tasks: u32,
    /// The roots of the stores, which decide how many threads a task has.
    stores: Vec<Path>,
    options: FileOptions,
}

/// A line of a task's output.
#[derive(Serialize, Deserialize)]
enum Report {
    Totals(Totals),
    Log(String),
}

/// The files that need a task.
#[derive(Default)]
pub struct Backlog {
    files: Spool<Listed>,
    cost: u64,
}

impl Backlog {
    /// Adds a file, unless the listings show that it is to be skipped.
    pub fn add(&mut self, copying: &Copying, file: FileCopy, decision: Decision) -> Result {
        let verdict = match decision {
            Decision::Copy => Verdict::Changed,
            Decision::Skip => Verdict::Same,
            Decision::Update { dir_modified } => copying.changes.judge(&file, dir_modified)?,
        };
        if verdict == Verdict::Same {
            return copying.skip(&file, decision);
        }
        let len = file.source.status()?.len;
        self.cost += len + FILE_COST;
        let compares = verdict == Verdict::Unsure;
        self.files.push(&Listed { source: file.source.path, target: file.target.path, len, compares })
    }

    pub fn is_empty(&self) -> bool {
        self.cost == 0
    }

    /// Runs the job to its end, and adds what its tasks have done to `copying`.
    pub fn run_job(mut self, run: &Run, copying: &Copying) -> Result {
        let home = run.files.qualify(&Path::parse(PROGRAM)?)?;
        let dir = TempDir::near(run.files, &home, &format!("{PROGRAM}-{}", JobId::fresh()))?;
        let tasks = self.write_lists(run.files, dir.path(), run.options.maps as u64)?;
        let mut stores: Vec<_> = run.layout.ends().map(|end| end.path.with_path("/")).collect();
        stores.sort();
        stores.dedup();
        let conf = job_conf(run.conf, &stores)?;
        let brief = Brief { dir: dir.path().clone(), tasks, stores, options: run.options.per_file };
        let job = Job::new(conf, [serde_json::to_string(&brief)?]);
        let output =
            job.run_to_text(define, run.style)?.ok_or_else(|| Error::msg("DistCp failure: the job has failed"))?;
        let mut tally = copying.tally.lock();
        for report in read_records(&output[..]) {
            match report? {
                Report::Totals(totals) => tally.totals.merge(&totals),
                Report::Log(line) => tally.log.push(&line)?,
            }
        }
        Ok(())
    }

    /// Cuts the files into at most `maps` lists of about equal cost, and returns how many there are. A file goes where
    /// its middle lies.
    fn write_lists(&mut self, files: &Files, dir: &Path, maps: u64) -> Result<u32> {
        let fs = files.of(dir)?;
        let share = self.cost.div_ceil(maps);
        let mut listed = self.files.read()?;
        let mut next = listed.next().transpose()?;
        let (mut before, mut tasks) = (0, 0);
        while let Some(first) = &next {
            let share_of = |file: &Listed, before: u64| (before + (file.len + FILE_COST) / 2) / share;
            let number = share_of(first, before);
            let mut list = fs.create(&dir.join(tasks.to_string()), CreateOptions::default())?;
            let mut out = BufWriter::new(&mut list);
            while let Some(file) = next.take_if(|file| share_of(file, before) == number) {
                write_record(&mut out, &file)?;
                before += file.len + FILE_COST;
                next = listed.next().transpose()?;
            }
            out.flush()?;
            drop(out);
            list.close()?;
            tasks += 1;
        }
        Ok(tasks)
    }
}

fn job_conf(conf: &Configuration, stores: &[Path]) -> Result<Configuration> {
    const SERVERS: &str = "mapreduce.job.hdfs-servers";
    let mut conf = conf.clone();
    // Any of these is the site's, and is not meant for a copy.
    for (key, _) in NATIVE_KEYS {
        conf.forget(key);
    }
    conf.set("howdah.program", PROGRAM);
    conf.set_default("mapreduce.job.name", PROGRAM);
    // A second attempt would copy the same bytes again, and one that is killed leaves its drafts.
    conf.set("mapreduce.map.speculative", false);
    // On a secure cluster, the tasks get tokens for the NameNodes that this key names.
    let mut servers = conf.get_list(SERVERS)?;
    servers.extend(stores.iter().map(protect));
    conf.set(SERVERS, servers.join(","));
    Ok(conf)
}

/// Defines the job, for the client and for each task.
pub fn define(job: &mut Job) -> Result<Plan> {
    let [brief] = job.operands("BRIEF")?;
    let brief: Brief = serde_json::from_str(&brief)?;
    let files = Files::new(job.conf())?;
    let counters = Totals::default().named().map(|(name, _)| job.counter(GROUP, name));
    job.generate(brief.tasks, move |task, out: &mut Emit<Text, ()>| {
        let copying = Copying::new(brief.options, false);
        copy_and_report_progress(&copying, out, || copy_list(&files, &brief, task, &copying))?;
        let mut tally = copying.tally.into_inner();
        for (counter, (_, count)) in counters.into_iter().zip(tally.totals.named()) {
            out.count(counter, count as i64);
        }
        out.emit(&serde_json::to_vec(&Report::Totals(tally.totals))?, ())?;
        for line in tally.log.read()? {
            out.emit(&serde_json::to_vec(&Report::Log(line?))?, ())?;
        }
        Ok(())
    })
    .write_to(PROGRAM)
}

/// Runs `copy` on another thread, and tells Hadoop that the task is alive for as long as it gets on.
fn copy_and_report_progress(copying: &Copying, out: &Emit<Text, ()>, copy: impl FnOnce() -> Result + Send) -> Result {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, copy)?;
        let mut last_seen = 0;
        while !worker.is_finished() {
            thread::sleep(PROGRESS_INTERVAL);
            let tally = copying.tally.lock();
            let seen = tally.moved + tally.compared + tally.totals.copied.files + tally.totals.skipped.files;
            if std::mem::replace(&mut last_seen, seen) != seen {
                out.progress();
            }
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn copy_list(files: &Files, brief: &Brief, task: u32, copying: &Copying) -> Result {
    // The bandwidth is that of the whole task, and each thread would have all of it.
    let mut threads = 1;
    if brief.options.copy.bandwidth.is_none() {
        for store in &brief.stores {
            threads = threads.max(files.of(store)?.parallel_files());
        }
    }
    let path = brief.dir.join(task.to_string());
    let list = files.of(&path)?.open(&path)?.stream(0..u64::MAX);
    copying.run(threads, |submit| read_records(list).try_for_each(|listed| look_up(files, copying, listed?, submit)))
}

/// A task may start long after the walk, so it looks at its files again.
fn look_up(files: &Files, copying: &Copying, listed: Listed, submit: Submit) -> Result {
    let item = |path: Path| -> Result<Item> {
        Ok(Item { shown: path.to_os_string(), fs: files.of(&path)?, path, status: None, is_found: true })
    };
    let mut file = FileCopy { source: item(listed.source)?, target: item(listed.target)? };
    match file.source.fs.existing(&file.source.path) {
        Ok(status) => file.source.status = Some(status),
        Err(error) => return copying.fail(&file, Failure::Source(error)),
    }
    if listed.compares {
        file.target = file.target.refreshed()?;
    }
    let decision =
        if file.target.status.is_some() { Decision::Update { dir_modified: i64::MAX } } else { Decision::Copy };
    submit(file, decision)
}
