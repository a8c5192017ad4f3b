//! One round: both clients carry out an operation at once, the same faults strike both, and the results are judged.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use howdah_testkit::Outcome;

use crate::clients::{Client, Clients, Running};
use crate::faults::{self, Harm};
use crate::job::{self, Job};
use crate::plan::{Action, Fault, Moment, Operation, Plan, Program};
use crate::report::{Report, Verdict};
use crate::transfer::Transfer;
use crate::{HANG_LIMIT, containers, wait_until};

/// Where howdah's jobs stage their files, and mark a submission.
pub const STAGING: &str = "/tmp/hadoop-yarn/staging/*/{.staging,.howdah-submitting}";
/// How long a job's containers, and what they tidy up, may outlast its client.
const TIDY_LIMIT: Duration = Duration::from_secs(60);
/// A failure's message must speak of one of the things that can be struck.
const CAUSES: [&str; 5] = ["datanode", "resourcemanager", "master", "node ", "am container"];

/// One client's operation, which the suite can hold back and watch.
pub trait Paced {
    fn running(&self) -> &Running;
    /// Lets it go as far as `moment`, or to its end.
    fn allow(&self, moment: Option<Moment>);
    fn has_reached(&mut self, clients: &Clients, moment: Moment) -> bool;
    /// Checks the content of what it has produced.
    fn check_output(&mut self, clients: &Clients, has_succeeded: bool) -> Result<(), String>;
    /// All that a success leaves on HDFS, in order.
    fn output_paths(&self) -> Vec<String>;
    /// Runs howdah's command once more, with nothing to hold it back.
    fn run_again(&mut self, clients: &Clients) -> Outcome;
}

struct Round<'a> {
    clients: &'a Clients<'a>,
    plan: &'a Plan,
    howdah: Box<dyn Paced>,
    hadoop: Box<dyn Paced>,
    /// The directory on HDFS that only howdah's operation writes to.
    remote: String,
    unhealed: Vec<Harm>,
}

/// Plays a round and adds it to the report. If howdah does wrong, or fails alone, its logs stay under `logs`.
pub fn play(clients: &Clients, plan: &Plan, logs: &Path, report: &mut Report) {
    let name = format!("round-{}", report.begin_round(plan.operation));
    let (directory, remote) = (logs.join(&name), format!("/faults/{name}"));
    let mut round = Round::start(clients, plan, &directory, &remote);
    for fault in &plan.faults {
        round.strike(fault, report);
    }
    let verdict = round.finish();
    if verdict.problems.is_empty() && verdict.howdah_succeeded >= verdict.hadoop_succeeded {
        fs::remove_dir_all(&directory).unwrap();
    } else {
        // Files come and go meanwhile, which `cp` reports as a failure.
        Outcome::of(Command::new("cp").arg("-r").arg(clients.cluster.path().join("logs")).arg(&directory));
    }
    clients.hadoop(&["fs", "-rm", "-r", "-f", &remote, &format!("{STAGING}/*")]).success();
    report.end_round(plan.operation, verdict, &directory);
}

impl<'a> Round<'a> {
    fn start(clients: &'a Clients, plan: &'a Plan, directory: &Path, remote: &str) -> Self {
        let remote_of = |client: Client| format!("{remote}/{}", client.name());
        clients.hadoop(&["fs", "-mkdir", "-p", &remote_of(Client::Howdah), &remote_of(Client::Hadoop)]).success();
        let start = |client: Client| -> Box<dyn Paced> {
            let (directory, remote) = (directory.join(client.name()), remote_of(client));
            match plan.operation {
                Operation::Put => Box::new(Transfer::put(clients, client, &directory, &remote)),
                Operation::Get => Box::new(Transfer::get(clients, client, &directory)),
                Operation::Job(program, layout) => {
                    let mut options = job::options(client, layout);
                    if plan.has_one_attempt {
                        options.push("-Dmapreduce.am.max-attempts=1".to_owned());
                    }
                    Box::new(Job::start(clients, client, program, options, &directory, &remote))
                }
            }
        };
        let mut hadoop = start(Client::Hadoop);
        // Without a head start, Hadoop's job would have no master yet when howdah's has ended.
        if matches!(plan.operation, Operation::Job(..)) && plan.faults[0].moment > Moment::Submission {
            reach(clients, hadoop.as_mut(), Moment::Master);
        }
        let howdah = start(Client::Howdah);
        Self { clients, plan, howdah, hadoop, remote: remote_of(Client::Howdah), unhealed: Vec::new() }
    }

    fn allow(&self, moment: Option<Moment>) {
        self.howdah.allow(moment);
        self.hadoop.allow(moment);
    }

    fn strike(&mut self, fault: &Fault, report: &mut Report) {
        let cluster = self.clients.cluster;
        self.allow(Some(fault.moment));
        reach(self.clients, self.howdah.as_mut(), fault.moment);
        if self.howdah.running().has_ended() {
            return report.miss(fault);
        }
        // Where howdah is held back, Hadoop's client has time to come as far.
        let is_held = match self.plan.operation {
            Operation::Put | Operation::Get => true,
            Operation::Job(program, _) => program == Program::Streaming && fault.moment >= Moment::Map,
        };
        if is_held {
            reach(self.clients, self.hadoop.as_mut(), fault.moment);
        }
        // A transfer has come past the last fault, and only one node is harmed at a time.
        if matches!(fault.moment, Moment::Percent(_)) {
            self.heal();
        }
        if fault.moment == Moment::Commit {
            self.allow(None);
        }
        thread::sleep(fault.delay);

        let job = self.howdah.running().job_id();
        let jobs: Vec<_> = job.iter().cloned().chain(self.hadoop.running().job_id()).collect();
        let harm = faults::strike(cluster, fault, &jobs);
        if harm.touches(job.as_ref()) && !self.howdah.running().has_ended() {
            report.count(fault, &harm);
        } else {
            report.miss(fault);
        }
        // A transfer goes on at once, so that it meets even a fault that is soon over.
        if let Moment::Percent(percent) = fault.moment {
            let next =
                self.plan.faults.iter().map(|later| later.moment).find(|later| *later > Moment::Percent(percent));
            self.allow(next);
        }
        match fault.action {
            Action::Restart => harm.heal(cluster),
            Action::Silence(Some(length)) => {
                thread::sleep(length);
                harm.heal(cluster);
            }
            Action::Kill | Action::Silence(None) => self.unhealed.push(harm),
        }
    }

    fn heal(&mut self) {
        for harm in self.unhealed.drain(..) {
            harm.heal(self.clients.cluster);
        }
    }

    fn finish(mut self) -> Verdict {
        self.allow(None);
        wait_until(HANG_LIMIT, || self.howdah.running().has_ended() && self.hadoop.running().has_ended());
        let [howdah_code, hadoop_code] = [&self.howdah, &self.hadoop].map(|operation| {
            let code = operation.running().code();
            if code.is_none() {
                self.clients.abandon(operation.running());
            }
            code
        });
        self.heal();
        for (operation, code) in [(&self.howdah, howdah_code), (&self.hadoop, hadoop_code)] {
            if let (Some(job), None) = (operation.running().job_id(), code) {
                self.clients.run_with_input(Client::Howdah, &["job", "-kill", &job], b"");
            }
        }

        let hadoop_succeeded = hadoop_code == Some(0) && self.hadoop.check_output(self.clients, true).is_ok();
        let mut verdict = Verdict { howdah_succeeded: howdah_code == Some(0), hadoop_succeeded, ..Verdict::default() };
        if howdah_code.is_none() {
            verdict.problems.push("it hung".to_owned());
            return verdict;
        }
        verdict.problems = self.inspect(verdict.howdah_succeeded, self.howdah.running().job_id());
        if !verdict.howdah_succeeded {
            verdict.cause = cause_in(&self.howdah.running().log());
            if !CAUSES.iter().any(|cause| verdict.cause.to_lowercase().contains(cause)) {
                verdict.problems.push("it did not name the cause".to_owned());
            }
            let again = self.howdah.run_again(self.clients);
            if again.code == 0 {
                let problems = self.inspect(true, howdah_testkit::running_job(&again.stderr));
                verdict.problems.extend(problems.iter().map(|problem| format!("after a second run, {problem}")));
            } else {
                verdict.problems.push(format!("a second run failed: {}", cause_in(&again.stderr)));
            }
        }
        verdict
    }

    /// What is wrong with what howdah has left.
    fn inspect(&mut self, has_succeeded: bool, job: Option<String>) -> Vec<String> {
        let mut problems = Vec::new();
        // A master that was given up could still do harm, so the output is judged only when none is left.
        if let Some(job) = job
            && !wait_until(TIDY_LIMIT, || containers::of_job(self.clients.cluster, &job).is_empty())
        {
            problems.push(format!("{job} still has a container"));
        }
        problems.extend(self.howdah.check_output(self.clients, has_succeeded).err());
        let expected = if has_succeeded { self.howdah.output_paths() } else { Vec::new() };
        let found = self.clients.list(&self.remote);
        if found != expected {
            problems.push(format!("the output is {found:?}, not {expected:?}"));
        }
        if let Some(staged) = self.clients.list(STAGING).first() {
            problems.push(format!("it left {staged}"));
        }
        let temporary: Vec<PathBuf> =
            fs::read_dir(self.clients.temporary_dir()).unwrap().map(|entry| entry.unwrap().path()).collect();
        for path in temporary {
            problems.push(format!("it left {}", path.display()));
            fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
        }
        problems
    }
}

/// Waits until an operation has come to `moment`, or has ended. If it hangs instead, the round's end will show that.
fn reach(clients: &Clients, operation: &mut dyn Paced, moment: Moment) {
    wait_until(HANG_LIMIT, || operation.running().has_ended() || operation.has_reached(clients, moment));
}

/// What a client's log gives as the reason for its failure, on one line.
fn cause_in(log: &str) -> String {
    let is_reason = |line: &&str| {
        let is_chatter = line.contains(" INFO ") || line.contains(" WARN ") || line.starts_with('\t');
        !is_chatter || line.contains("failed with state")
    };
    log.lines().filter(is_reason).collect::<Vec<_>>().join(" ")
}
