//! A Python script runs on the cluster as it does here.

use std::process::Command;

use howdah_testkit::{Outcome, python};

use crate::client::{Client, MANY, SINGLE};

/// It has a module of its own, a class, a side file, a counter, a secondary sort and two steps.
const JOB: &str = r#"
from dataclasses import dataclass
import howdah
from parsing import parse

@dataclass
class Least:
    number: int

def define(job):
    unwanted, dropped = job.side_file("stop.txt", str.split), job.counter("Words", "Dropped")

    def least(word, numbers):
        if word in unwanted.value:
            dropped.add()
        else:
            yield (len(word), word[1]), Least(next(numbers))

    firsts = job.lines().map(parse).sort_values().reduce(least)
    return firsts.reducers(2).reduce(lambda key, all: [(key, [one.number for one in all])]).write()

howdah.main(define)
"#;

const PARSING: &str = r#"
def parse(line):
    word, rest = line.split("\t")
    yield word, int(rest.split(",")[0])
"#;

fn client() -> Client {
    let client = Client::new();
    client.scratch.write("job.py", JOB);
    client.scratch.write("parsing.py", PARSING);
    client.scratch.write("stop.txt", "w1é w2é");
    client
}

fn script(client: &Client, args: &[&str]) -> Command {
    let mut command = client.scratch.command(python::with_howdah().join("python"));
    command.arg("job.py").args(args);
    command
}

fn on_cluster(client: &Client, options: &[&str]) -> Outcome {
    let mut command = script(client, options);
    command.args([client.path("@/in"), client.path("@/out")]).env_remove("JAVA_HOME");
    Outcome::of(client.sandbox.configure(&mut command))
}

fn same_as_local(client: &Client, options: &[&str], layout: &str) {
    Outcome::of(&mut script(client, &["in", "out"])).success();
    let remote = on_cluster(client, options).success();
    assert!(remote.stderr.contains(layout) && remote.stderr.contains("Dropped=2"), "{}", remote.stderr);
    assert_eq!(client.scratch.output("out").lines().count(), 11);
    assert_eq!(client.parts("out"), client.scratch.parts("out"));
}

#[test]
fn in_many_containers() {
    same_as_local(&client(), &[MANY], "in many containers");
}

#[test]
fn in_one_container_with_a_packed_environment() {
    let client = client();
    // The environment has neither howdah nor cloudpickle. It has a library that the mapper finds nowhere else.
    let pack = "python3 -m venv --copies --without-pip env && touch $(echo env/lib/python3*/site-packages)/packed.py \
                && tar czf env.tar.gz -C env . && rm -r env";
    Outcome::of(client.scratch.command("sh").args(["-c", pack])).success();
    let needs_library = "    if 'CONTAINER_ID' in __import__('os').environ:\n        import packed\n    word, rest";
    client.scratch.write("parsing.py", PARSING.replace("    word, rest", needs_library));
    let options = [SINGLE, "-archives", "env.tar.gz#env", "-Dhowdah.python=env/bin/python"];
    same_as_local(&client, &options, "in one container");
}

#[test]
fn a_node_without_the_python_says_what_to_do() {
    let failed = on_cluster(&client(), &[SINGLE, "-Dhowdah.python=/opt/absent/bin/python"]);
    let log = failed.failure(1, "/opt/absent/bin/python cannot be run").stderr;
    assert!(log.contains("the job needs Python 3.") && log.contains("-archives env.tar.gz#env"), "{log}");
}

#[test]
fn an_exception_reaches_the_client_with_its_traceback() {
    let client = client();
    client.scratch.write("parsing.py", PARSING.replace("int(", "1 // 0 * int("));
    let log = on_cluster(&client, &[SINGLE, "-Dmapreduce.map.maxattempts=1"]).failure(1, "ZeroDivisionError").stderr;
    assert!(log.contains("parsing.py\", line 4, in parse") && log.contains("line 1"), "{log}");
}
