//! The tests that are quick enough for every run. Most take turns on one sandbox, and leave it healthy.

use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use howdah_testkit::Scratch;
use howdah_testkit::sandbox::{Sandbox, eventually};
use parking_lot::{Mutex, MutexGuard};

use crate::clients::Clients;
use crate::plan::{Action, Fault, Layout, Moment, Operation, Plan, Program, Target};
use crate::report::Report;
use crate::{cluster, containers, job, round, suite, transfer};

fn take_turn() -> MutexGuard<'static, Sandbox> {
    // As by default, the NameNode goes on offering a dead DataNode for ten minutes.
    static SANDBOX: LazyLock<Mutex<Sandbox>> = LazyLock::new(|| {
        Mutex::new(cluster::start_sandbox(120, &["-Ddfs.namenode.heartbeat.recheck-interval=300000"]))
    });
    SANDBOX.lock()
}

/// The letter by which Linux gives a process's state, or `None` if it has ended.
fn state(pid: i32) -> Option<char> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next().filter(|state| *state != 'Z')
}

#[test]
fn thirty_submissions_of_thirty_succeed_with_a_dead_data_node() {
    let sandbox = take_turn();
    let scratch = Scratch::new();
    scratch.write("words", "to be or not to be\n");
    let root = sandbox.upload(&scratch, &["words"]);
    sandbox.stop("datanode-2");
    let submit = |number: u32| {
        let output = format!("{root}/{number}");
        sandbox.run(&scratch, ["example", "wordcount", &format!("{root}/words"), &output]).success();
        assert_eq!(sandbox.parts(&output)["part-r-00000"], b"be\t2\nnot\t1\nor\t1\nto\t2\n");
    };
    let failures = thread::scope(|scope| {
        let submitters = [0, 10, 20].map(|first| scope.spawn(move || (first..first + 10).for_each(submit)));
        submitters.into_iter().filter_map(|submitter| submitter.join().err()).count()
    });
    sandbox.restart("datanode-2");
    assert_eq!(failures, 0);
}

#[test]
fn operations_outlive_a_few_faults_as_hadoops_do() {
    let fault = |moment, action, target| Fault { moment, delay: Duration::ZERO, target, action, node: 1 };
    let plan = |operation, faults: &[Fault]| Plan { operation, faults: faults.to_vec(), has_one_attempt: false };
    let streaming = Operation::Job(Program::Streaming, Layout::OneContainer);
    let plans = [
        plan(Operation::Put, &[fault(Moment::Percent(30), Action::Kill, Target::DataNode)]),
        plan(Operation::Get, &[fault(Moment::Percent(10), Action::Silence(None), Target::DataNode)]),
        plan(streaming, &[fault(Moment::Map, Action::Restart, Target::NodeManager)]),
        plan(streaming, &[fault(Moment::Reduce, Action::Restart, Target::ResourceManager)]),
    ];

    let sandbox = take_turn();
    let clients = Clients::new(&*sandbox);
    // Another test's master may not have tidied up yet.
    clients.hadoop(&["fs", "-rm", "-r", "-f", &format!("{}/*", round::STAGING)]).success();
    transfer::upload_source(&clients);
    job::upload_input(&clients);
    let (mut report, logs) = (Report::new(), suite::logs_dir());
    for plan in &plans {
        round::play(&clients, plan, &logs, &mut report);
    }
    let _ = fs::remove_dir(logs);
    report.assert_passed();
    assert_eq!(report.total.faults, 4);
    assert!(report.total.howdah_succeeded >= 3, "only a job that the ResourceManager has forgotten may fail");
}

#[test]
fn each_node_holds_a_replica() {
    let sandbox = take_turn();
    let scratch = Scratch::new();
    scratch.write("file", "on every node");
    let root = sandbox.upload(&scratch, &["file"]);
    assert_eq!(sandbox.run(&scratch, ["fs", "-stat", "%r", &format!("{root}/file")]).success().text(), "3\n");
    for blocks in ["blocks", "blocks-2", "blocks-3"] {
        let mut grep = scratch.command("grep");
        grep.args(["-r", "-q", "on every node"]).arg(sandbox.path().join("data").join(blocks));
        assert!(grep.status().unwrap().success(), "{blocks}");
    }
}

#[test]
fn containers_freeze_and_die_with_their_node_manager() {
    let sandbox = take_turn();
    let scratch = Scratch::new();
    scratch.write("line", "a\n");
    let root = sandbox.upload(&scratch, &["line"]);
    let mapper = format!("sh -c 'echo $$ > {}; exec sleep 900'", scratch.join("pid").display());
    let mut job = sandbox.howdah(&scratch, ["streaming", "-Dmapreduce.job.maps=1", "-mapper", &mapper, "-background"]);
    job.args(["-input", &format!("{root}/line"), "-output", &format!("{root}/out")]);
    let log = howdah_testkit::Outcome::of(&mut job).success().stderr;
    let id = log.split_whitespace().find(|word| word.starts_with("job_")).unwrap();
    let task: i32 = eventually("the mapper runs", || fs::read_to_string(scratch.join("pid")).ok()?.trim().parse().ok());
    let daemon = format!("nodemanager-{}", containers::of_job(&*sandbox, id)[0].node);
    let processes = [sandbox.pid(&daemon), task];
    let all_are = |wanted: fn(Option<char>) -> bool| processes.iter().all(|pid| wanted(state(*pid))).then_some(());

    sandbox.freeze(&daemon);
    eventually("both are frozen", || all_are(|state| state == Some('T')));
    sandbox.thaw(&daemon);
    eventually("both go on", || all_are(|state| state.is_some_and(|state| state != 'T')));
    sandbox.stop(&daemon);
    eventually("both have ended", || all_are(|state| state.is_none()));

    let directory = sandbox.path().to_str().unwrap();
    scratch.run(["sandbox", directory, "--freeze", &daemon]).failure(1, &format!("{daemon} is stopped"));
    sandbox.run(&scratch, ["job", "-kill", id]).success();
    sandbox.restart(&daemon);
    assert!(state(sandbox.pid(&daemon)).is_some());
    let log = fs::read_to_string(sandbox.path().join(format!("logs/{daemon}.log"))).unwrap();
    assert!(log.matches("Starting NodeManager").count() >= 2, "a restart continues the log");
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    let scratch = Scratch::new();
    scratch.run(["sandbox", "box", "--stop", "datanode"]).failure(1, "no sandbox is running in box");
    scratch.run(["sandbox", "box", "--stop", "datanode", "--nodes", "2"]).failure(2, "cannot be used with");
    scratch.run(["sandbox", "box", "--nodes", "0"]).failure(2, "0 is not in 1..=32");
    assert!(!scratch.join("box").exists());
    let shared_port = ["sandbox", "box", "--nodes", "2", "-Dmapreduce.shuffle.port=13562"];
    scratch.run(shared_port).failure(2, "mapreduce.shuffle.port cannot be set with --nodes");
    scratch.write("box/data/blocks-2/current/VERSION", "");
    scratch.run(["sandbox", "box"]).failure(2, "keeps its files on 2 nodes, and cannot run on 1");

    let sandbox = take_turn();
    let unknown = scratch.run(["sandbox", sandbox.path().to_str().unwrap(), "--stop", "datanode"]);
    unknown.failure(2, "the sandbox has no daemon \"datanode\"").failure(2, "datanode-1, datanode-2, datanode-3");
}

#[test]
#[ignore = "starts one more cluster; the suite `production` also hands over between NameNodes"]
fn hdfs_alone_serves_local_jobs_and_hands_over_between_name_nodes() {
    let sandbox = Sandbox::start(&["--hdfs-only", "--failover"]);
    assert!(!sandbox.path().join("logs/nodemanager.log").exists());
    let scratch = Scratch::new();
    scratch.write("words", "a b a\n");
    let root = sandbox.upload(&scratch, &["words"]);
    // The second takes over from the first, which comes back as a standby and then takes over in turn.
    sandbox.restart("namenode-nn1");
    sandbox.stop("namenode-nn2");
    sandbox.run(&scratch, ["example", "wordcount", &format!("{root}/words"), &format!("{root}/out")]).success();
    assert_eq!(sandbox.parts(&format!("{root}/out"))["part-r-00000"], b"a\t2\nb\t1\n");

    sandbox.freeze("datanode");
    let frozen = sandbox.pid("datanode");
    drop(sandbox);
    assert_eq!(state(frozen), None);
}
