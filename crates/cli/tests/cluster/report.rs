//! What a task knows of a failure or of a skewed key gets from its container to the client's report.

use serde_json::{Value, json};

use crate::client::{Client, MANY, SINGLE};
use crate::held::{Held, kill};

const REPORT: &str = "-Dhowdah.report=report.json";

fn report(client: &Client) -> Value {
    serde_json::from_str(&client.scratch.read("report.json")).unwrap()
}

#[test]
fn bad_data_has_its_file_and_line() {
    for layout in [SINGLE, MANY] {
        let client = Client::new();
        client.scratch.write("sales.txt", "tea\t1\njam\t2\ntea\tmuch\n");
        client.run(&["fs", "-put", "sales.txt", "@"]).success();
        let job = ["example", "sum", layout, REPORT, "-Dmapreduce.map.maxattempts=1", "@/sales.txt", "@/out", "1", "2"];
        let failed = client.run(&job).failure(1, "line 3");
        assert!(!failed.stderr.contains("howdah.failure"), "{}", failed.stderr);

        let report = report(&client);
        let failure = &report["failure"];
        assert!(report["state"] == "FAILED" && report["steps"][0]["id"] == failed.job_id(), "{report:#}");
        assert_eq!((&failure["kind"], &failure["line"]), (&json!("bad_data"), &json!(3)), "{report:#}");
        assert!(failure["file"].as_str().unwrap().ends_with("/sales.txt"), "{report:#}");
    }
}

#[test]
fn a_lost_container_is_the_infrastructures_fault() {
    let mut job = Held::start(&[SINGLE, REPORT, "-Dmapreduce.am.max-attempts=1"]);
    kill(job.task());
    job.ends_with(1, "exitCode: 137");
    assert_eq!(report(&job.client)["failure"]["kind"], "infrastructure");
}

#[test]
fn a_report_on_hdfs_names_a_skewed_key() {
    for layout in [SINGLE, MANY] {
        let client = Client::new();
        client.scratch.write("keys", "hot\n".repeat(99_000) + &"cold\n".repeat(11_000));
        client.run(&["fs", "-put", "keys", "@"]).success();
        let place = format!("hdfs:{}/report.json", client.home);
        client.run(&["example", "sort", layout, &format!("-Dhowdah.report={place}"), "@/keys", "@/out"]).success();

        let report: Value = serde_json::from_str(&client.run(&["fs", "-cat", &place]).success().text()).unwrap();
        assert!(report["state"] == "SUCCEEDED" && report["framework"] == "yarn", "{report:#}");
        assert!(report["records_in"] == 110_000 && report["records_out"] == 110_000, "{report:#}");
        assert_eq!(report["steps"][0]["skewed_key"], json!({"key": "hot", "records": 99_000}), "{report:#}");
    }
}

#[test]
fn nobody_could_report_a_job_in_the_background() {
    let client = Client::new();
    let job = ["streaming", REPORT, "-input", "@/in", "-output", "@/out", "-mapper", "cat", "-background"];
    client.run(&job).failure(1, "howdah.report needs a client that waits");
    assert_eq!(report(&client)["failure"]["kind"], "usage");
}
