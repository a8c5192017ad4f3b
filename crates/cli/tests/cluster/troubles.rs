//! Jobs outlive the scheduler's and the ResourceManager's troubles, or fail so that they can be run again.

use howdah_testkit::sandbox::eventually;
use rustix::process::Signal;

use crate::client::{Client, MANY, SINGLE};
use crate::crowded::{SMALL, SPARE, take_turn};
use crate::held::{Held, is_alive, kill, parent_of, send};

#[test]
#[ignore = "a long fault run: it waits for YARN to preempt two masters"]
fn a_preempted_master_is_no_attempt() {
    let (cluster, _turn) = take_turn();
    // Either job fills the node.
    for (layout, master) in [(SINGLE, 8192), (MANY, 7168)] {
        let size = format!("-Dyarn.app.mapreduce.am.resource.mb={master}");
        let options = [layout, SPARE, &size, "-Dmapreduce.am.max-attempts=2"];
        let mut job = Held::start_with(Client::on(&cluster.sandbox), "@/out", &options);
        job.task();
        let urgent = ["example", "wordcount", "-Dyarn.app.mapreduce.am.resource.mb=7168", "@/in", "@/out"];
        Client::on(&cluster.sandbox).run(&urgent).success();

        // The second master is only the first to fail, so YARN starts a third.
        let task = job.task();
        kill(if layout == MANY { job.hadoops_master() } else { task });
        job.task();
        job.release("cat");
        job.ends_with(0, "Master 2 of job_");
        assert!(job.client.log().contains("preempted"), "{}", job.client.log());
        job.leaves(&["in", "out"]);
    }
}

#[test]
#[ignore = "a long fault run: it restarts the ResourceManager"]
fn a_job_that_the_resource_manager_forgets_has_committed_or_leaves_nothing() {
    let (cluster, _turn) = take_turn();
    let sandbox = &cluster.sandbox;
    let start = |layout, options: &[&str]| {
        Held::start_with(Client::on(sandbox), "@/out", &[&[layout, SMALL], options].concat())
    };
    // Its history is put where the client does not look, so that only the staging directory tells of the commit.
    let committing = [
        "-Dyarn.app.mapreduce.am.job.committer.commit-window=600000",
        "-Dmapreduce.jobhistory.intermediate-done-dir=@/history",
    ];
    let mut jobs = [start(SINGLE, &[]), start(MANY, &[]), start(MANY, &committing)];
    let tasks = jobs.each_ref().map(Held::task);
    let [single, many, committed] = &mut jobs;

    sandbox.stop("resourcemanager");
    committed.release("cat");
    let client = &committed.client;
    eventually("the job commits", || (client.run(&["fs", "-test", "-e", "@/out/_SUCCESS"]).code == 0).then_some(()));
    client.run(&["fs", "-rm", "-r", "-f", "-skipTrash", "@/history"]).success();
    sandbox.restart("resourcemanager");

    committed.ends_with(0, "completed successfully");
    assert_eq!(committed.client.list("@/out"), ["_SUCCESS", "part-00000"]);
    for (job, task) in [single, many].into_iter().zip(tasks) {
        job.ends_with(1, "the ResourceManager no longer knows the job");
        job.release("cat");
        eventually("its task has ended", || (!is_alive(task)).then_some(()));
        assert_eq!(job.client.list("@"), ["in"]);
        job.client.run(&["example", "wordcount", SMALL, "@/in", "@/out"]).success();
    }
}

/// Hadoop's next master would count a finished task as done, and commit the job without its part.
#[test]
#[ignore = "a long fault run: it waits for a second master"]
fn tasks_whose_parts_went_with_their_master_run_again() {
    let flush = "-Dmapreduce.jobhistory.max-unflushed-events=0";
    let client = Client::new();
    let script = "#!/bin/sh\ncase $mapreduce_map_input_file in *a.txt) ;; *)\n\
        while [ -d $DIR ] && [ ! -e $DIR/go ]; do sleep 0.1; done;; esac\ncat\n";
    client.scratch.write("second-waits.sh", script);
    let dir = format!("DIR={}", client.scratch.path().display());
    let generic = ["streaming", MANY, flush, "-Dmapreduce.job.reduces=0", "-files", "second-waits.sh"];
    let rest = ["-input", "@/in", "-output", "@/out", "-mapper", "second-waits.sh", "-cmdenv", &dir];
    let mut job = Held::of(client, &[&generic[..], &["-Dmapreduce.job.maps=1"], &rest].concat());
    eventually("the first task has finished", || {
        job.client.run(&["job", "-logs", &job.id]).text().contains("Num completed Tasks: 1").then_some(())
    });

    let master = job.hadoops_master();
    send(Signal::STOP, master);
    job.client.run(&["fs", "-rm", "-r", "-skipTrash", "@/out/_temporary"]).success();
    kill(master);
    job.release("");
    job.ends_with(0, "completed successfully");
    let lines: usize =
        job.client.parts("out").values().map(|part| part.iter().filter(|it| **it == b'\n').count()).sum();
    assert_eq!(lines, 800);
}

/// Its shutdown would delete the `_temporary` of whichever job has the output's path by then.
#[test]
fn hadoops_master_is_killed_before_it_can_harm_the_next_job() {
    let mut job = Held::start(&[MANY]);
    job.task();
    let supervisor = parent_of(job.hadoops_master());
    job.release("cat");
    job.ends_with(0, "completed successfully");
    job.client.run(&["fs", "-mkdir", "-p", "@/out/_temporary/of-the-next-job"]).success();
    eventually("the master's container has ended", || (!is_alive(supervisor)).then_some(()));
    assert_eq!(job.client.list("@/out/_temporary"), ["of-the-next-job"]);
}

#[test]
fn a_master_that_died_just_after_it_published_has_succeeded() {
    for attempts in ["-Dmapreduce.am.max-attempts=1", "-Dmapreduce.am.max-attempts=2"] {
        let mut job = Held::start(&[SINGLE, attempts]);
        let task = job.task();
        // No signal can be timed to fall just after the rename, so this leaves what such a master would.
        let mark = format!("{}/{}/COMMIT_STARTED", job.client.staging_root(), job.id);
        job.client.run(&["fs", "-mkdir", &mark, "@/out"]).success();
        job.client.run(&["fs", "-touchz", "@/out/_SUCCESS"]).success();
        kill(task);
        job.ends_with(0, "completed successfully");
        assert_eq!(job.client.list("@"), ["in", "out"]);
    }
}
