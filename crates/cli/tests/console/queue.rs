//! The queue: its bounds, killing, and a restart of the console.

use std::thread;

use howdah_testkit::Scratch;
use howdah_testkit::sandbox::eventually;
use serde_json::Value;

use crate::server::{Server, column, streaming, text, word_count};

/// A job whose mapper waits for the file `go`, or for the end of the test.
fn held(scratch: &Scratch, output: &str) -> Value {
    let (dir, go) = (scratch.path().display(), scratch.join("go"));
    streaming(&format!("sh -c 'while [ -d {dir} -a ! -e {} ]; do sleep 0.1; done; cat'", go.display()), output)
}

#[test]
fn fifty_submissions_at_once_all_run() {
    let scratch = Scratch::new();
    scratch.write("in", "a b a\n");
    let server = &Server::start(&scratch, &[]);
    let ids: Vec<_> = thread::scope(|scope| {
        let clients: Vec<_> =
            (0..50).map(|n| scope.spawn(move || server.submit(&word_count(&format!("out-{n}"))))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    for (n, id) in ids.iter().enumerate() {
        server.wait(id, "SUCCEEDED");
        assert_eq!(scratch.output(format!("out-{n}")), "a\t2\nb\t1\n");
    }
    assert_eq!(column(&server.get("jobs")["jobs"], "state"), ["SUCCEEDED"; 50]);
}

#[test]
fn a_full_queue_refuses_and_a_kill_makes_room() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &["--parallel", "1", "--queue", "2"]);
    let [first, second, third] = ["1", "2", "3"].map(|output| server.submit(&held(&scratch, output)));
    server.post("runs", &word_count("4")).refused(429, "the queue is full");
    server.wait(&first, "RUNNING");
    assert_eq!(column(&server.get("jobs?state=queued")["jobs"], "id"), [&third, &second]);
    server.post("runs?check=true", &word_count("3")).refused(409, "another run is writing");

    server.call("POST", &format!("runs/{second}/kill")).ok();
    server.call("POST", &format!("runs/{first}/kill")).ok();
    assert_eq!(column(&server.wait(&first, "KILLED")["jobs"], "state"), ["KILLED"]);
    let unstarted = server.wait(&second, "KILLED");
    assert!(column(&unstarted["jobs"], "id").is_empty());
    let [started, waited, finished] = ["started", "waited", "finished"].map(|time| unstarted[time].as_u64().unwrap());
    assert_eq!(started + waited, finished);

    let run = server.wait(&third, "RUNNING");
    server.call("POST", &format!("jobs/{}/kill", text(&run["jobs"][0]["id"]))).ok();
    server.wait(&third, "KILLED");
    assert_eq!(column(&server.get("files?path=.")["entries"], "name"), ["in"]);
}

#[test]
fn running_and_waiting_jobs_outlive_the_console() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &["--parallel", "1"]);
    let [first, second] = ["1", "2"].map(|output| server.submit(&held(&scratch, output)));
    server.wait(&first, "RUNNING");
    drop(server);

    let server = Server::start(&scratch, &["--parallel", "1"]);
    assert_eq!(column(&server.get("jobs")["jobs"], "state").iter().filter(|state| **state == "QUEUED").count(), 1);
    server.wait(&first, "RUNNING");
    drop(server);

    scratch.write("go", "");
    eventually("the first job's output", || scratch.join("1/_SUCCESS").exists().then_some(()));
    let server = Server::start(&scratch, &[]);
    for (id, output) in [(first, "1"), (second, "2")] {
        assert_eq!(column(&server.wait(&id, "SUCCEEDED")["jobs"], "state"), ["SUCCEEDED"]);
        assert_eq!(scratch.output(output), "a\t\n");
    }
}

#[test]
fn a_run_that_a_crash_left_half_made_is_removed_with_its_secrets() {
    let scratch = Scratch::new();
    let command = scratch.write(scratch.home().join("console/runs/run_1_00/command.json"), "hunter2");
    assert_eq!(Server::start(&scratch, &[]).get("jobs")["total"], 0);
    assert!(!command.exists());
}

#[test]
fn a_run_whose_supervisor_dies_fails_and_frees_its_place() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &["--parallel", "1"]);
    let path = server.call_with("PUT", "uploads/job", "#!/bin/sh\nkill -9 $PPID\n").ok()["path"].clone();
    let doomed = server.submit(&serde_json::json!({ "program": { "kind": "executable", "path": path } }));
    server.wait(&server.submit(&word_count("out")), "SUCCEEDED");
    assert!(text(&server.wait(&doomed, "FAILED")["failure"]).contains("died"));
}
