//! A job asks the real scheduler for what its settings say, and for no more than its queue allows.

use howdah_testkit::Outcome;
use howdah_testkit::sandbox::eventually;

use crate::client::{Client, SINGLE};
use crate::crowded::{SMALL, take_turn};
use crate::held::Held;

/// Runs a job whose mapper, and whose reducer if it has one, each add the port of their NodeManager to a line.
fn tell_ports(client: &Client, output: &str, options: &[&str]) -> Outcome {
    client.scratch.write("map.sh", "#!/bin/sh\ncat >/dev/null\necho $NM_PORT\n");
    client.scratch.write("reduce.sh", "#!/bin/sh\necho $(cat) $NM_PORT\n");
    let files = ["streaming", "-files", "map.sh,reduce.sh", "-Dmapreduce.job.maps=1"];
    let job = ["-input", "@/in/a.txt", "-output", output, "-mapper", "map.sh", "-reducer", "reduce.sh"];
    client.run(&[&files, options, &job].concat())
}

fn ports(client: &Client, output: &str) -> String {
    String::from_utf8(client.parts(output)["part-00000"].clone()).unwrap().trim().to_owned()
}

#[test]
#[ignore = "runs several jobs while it has a cluster to itself"]
fn tasks_run_on_nodes_with_their_labels() {
    let (cluster, _turn) = take_turn();
    let (client, plain, blue) = (Client::on(&cluster.sandbox), &cluster.plain_port, &cluster.blue_port);
    let [map, reduce] = ["-Dmapreduce.map.node-label-expression=blue", "-Dmapreduce.reduce.node-label-expression=blue"];

    assert!(tell_ports(&client, "@/both", &[map, reduce]).success().stderr.contains("in one container"));
    assert_eq!(ports(&client, "both"), format!("{blue} {blue}"));
    tell_ports(&client, "@/job", &["-Dmapreduce.job.node-label-expression=blue"]).success();
    assert_eq!(ports(&client, "job"), format!("{blue} {blue}"));

    // A resource of another type comes along, since it too needs many containers.
    let log = tell_ports(&client, "@/maps", &[map, "-Dmapreduce.reduce.resource.widget=1"]).success().stderr;
    assert!(log.contains("in many containers"), "{log}");
    assert_eq!(ports(&client, "maps"), format!("{blue} {plain}"));
}

#[test]
fn the_scheduler_hears_of_other_types_of_resource() {
    let (cluster, _turn) = take_turn();
    let client = Client::on(&cluster.sandbox);
    tell_ports(&client, "@/out", &["-Dyarn.app.mapreduce.am.resource.widget=3"]).failure(5, "resource type=[widget]");
    tell_ports(&client, "@/out", &["-Dmapreduce.map.resource.gadget=1"])
        .failure(1, "resource.gadget: the cluster has no");
    tell_ports(&client, "@/out", &["-Dyarn.app.mapreduce.am.resource.widget=2"]).success();
}

#[test]
fn one_container_fits_the_queues_limits() {
    let (cluster, _turn) = take_turn();
    let client = Client::on(&cluster.sandbox);
    let pi = |options: &[&str]| client.run(&[&["example", "pi"], options, &["4", "10"]].concat()).success().stderr;

    let log = pi(&[SMALL]);
    assert!(log.contains("To fit its queue, the job runs in one container (memory 2048 MiB, cores 4)"), "{log}");
    assert_eq!(log.matches("Submitting tokens for job").count(), 1);
    // Masters may use a tenth of this queue, which is less than Hadoop's own master needs.
    let log = pi(&[]);
    assert!(log.contains("in one container (memory 1536 MiB, cores 4)"), "{log}");

    let large = ["-Dmapreduce.map.resource.memory=2Gi", "-Dmapreduce.job.reduces=0"];
    assert!(tell_ports(&client, "@/small", &[large[0], large[1], SMALL]).success().stderr.contains("in one container"));
    assert!(tell_ports(&client, "@/default", &large).success().stderr.contains("in many containers"));
}

#[test]
fn a_waiting_job_says_why() {
    let (cluster, _turn) = take_turn();
    let start = |options| Held::start_with(Client::on(&cluster.sandbox), "@/out", options);
    let mut first = start(&[SINGLE, "-Dmapreduce.job.am.strict-locality=localhost"]);
    first.task();
    let mut second = start(&[SINGLE]);
    let mut confined = start(&[SMALL, "-Dmapreduce.job.am.strict-locality=/no-such-rack"]);
    for (job, reason) in [(&second, "AM resource limit exceeded"), (&confined, "waiting for resources to be assigned")]
    {
        eventually("the client says why", || job.client.log().contains(reason).then_some(()));
    }

    confined.client.run(&["job", "-kill", &confined.id]).success();
    confined.ends_with(1, "waits in the queue");
    for job in [&mut first, &mut second] {
        job.release("cat");
        job.ends_with(0, "completed successfully");
    }
    assert_eq!(second.client.log().matches("AM resource limit exceeded").count(), 1);
}
