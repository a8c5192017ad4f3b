//! Archives on HDFS, and a job on the cluster that reads one.

use crate::client::{Client, SINGLE};

/// The reducer prints the side file, so that the output does not depend on the number of splits.
fn job<'a>(input: &'a str, side: &'a str) -> Vec<&'a str> {
    let commands = ["-mapper", "/bin/cat", "-reducer", "/bin/cat - a.txt"];
    [&["streaming", SINGLE, "-files", side, "-input", input, "-output", "@/out"][..], &commands].concat()
}

#[test]
fn a_job_takes_its_input_and_a_side_file_from_an_archive() {
    let client = Client::new();
    client.run(&["archive", "-archiveName", "x.har", "-p", "@", "-r", "2", "in", "@"]).success();
    assert_eq!(client.list("@"), ["in", "x.har"]);
    assert_eq!(client.run(&["fs", "-stat", "%r %o", "@/x.har/part-0"]).success().text(), "2 536870912\n");

    let stored = client.run(&["fs", "-df", "@"]).success().text();
    let name_node = stored.split("hdfs://").nth(1).unwrap().split(' ').next().unwrap();
    let dir = client.home.trim_start_matches(&format!("hdfs://{name_node}"));
    let (input, side) = (format!("har://{dir}/x.har/in"), format!("har://hdfs-{name_node}{dir}/x.har/in/a.txt"));
    let outcome = client.run(&job(&input, &side)).success();
    assert!(outcome.stderr.contains("runs on YARN"), "{}", outcome.stderr);
    client.run_locally(&job("in", "in/a.txt")).success();
    assert!(client.parts("out") == client.scratch.parts("out"));
}
