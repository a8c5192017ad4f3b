//! Each example gives on the cluster what it gives locally.

use crate::client::{Client, MANY, SINGLE};

const TWO_REDUCERS: &str = "-Dmapreduce.job.reduces=2";

#[test]
fn a_small_job_gets_one_container_unasked() {
    Client::new().same_as_local(&["example", "wordcount", TWO_REDUCERS, "@/in", "@/out"]);
}

#[test]
fn sort_sum_and_grep_in_one_container() {
    Client::new().same_as_local(&["example", "sort", SINGLE, TWO_REDUCERS, "@/in", "@/out"]);
    Client::new().same_as_local(&["example", "sum", SINGLE, "@/in", "@/out", "1", "2", ","]);
    Client::new().same_as_local(&["example", "grep", SINGLE, "@/in", "@/out", "w1[0-9]"]);
}

#[test]
#[ignore = "starts JVMs for paths that the other examples take too"]
fn pi_in_one_container_and_in_many() {
    let client = Client::new();
    let expected = client.run_locally(&["example", "pi", "2", "5000"]).success().text();
    assert!(expected.contains("3.14"), "{expected}");
    for layout in [SINGLE, MANY] {
        assert_eq!(client.run(&["example", "pi", layout, "2", "5000"]).success().text(), expected);
    }
}

#[test]
fn sort_in_many_containers_keeps_equal_keys_in_input_order() {
    let client = Client::new();
    // Five splits, of which neighbours share a container.
    let split = ["-Dmapreduce.input.fileinputformat.split.maxsize=3000", "-Dhowdah.container.many.input=1g"];
    let outcome = client.same_as_local(&["example", "sort", MANY, TWO_REDUCERS, split[0], split[1], "@/in", "@/out"]);
    assert!(outcome.stderr.contains("number of splits:5"), "{}", outcome.stderr);
    assert_eq!(outcome.counter("Merged Map outputs"), 2 * 2);
}

#[test]
fn chained_steps_in_many_containers() {
    Client::new().same_as_local(&["example", "grep", MANY, "@/in/a.txt", "@/out", "w1[0-9]"]);
}

#[test]
#[ignore = "starts eight JVMs for paths that the other examples take too"]
fn wordcount_and_sum_in_many_containers() {
    Client::new().same_as_local(&["example", "wordcount", MANY, "@/in", "@/out"]);
    Client::new().same_as_local(&["example", "sum", MANY, "@/in", "@/out", "1", "2", ","]);
}

#[test]
fn an_input_without_files_gives_an_empty_part() {
    for layout in [SINGLE, MANY] {
        let client = Client::new();
        client.run(&["fs", "-mkdir", "@/nothing"]).success();
        client.run(&["example", "wordcount", layout, "@/nothing", "@/out"]).success();
        assert_eq!(client.parts("out"), [("part-r-00000".to_owned(), Vec::new())].into());
    }
}
