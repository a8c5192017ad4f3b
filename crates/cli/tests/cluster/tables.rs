//! Tables on HDFS and in buckets, read and written in containers.

use howdah_testkit::{Outcome, buckets};

use crate::client::{Client, MANY, SINGLE};
use crate::library::example;

/// Runs the nightly job for two days and then for the first again, with its logs and its tables in `dir`.
fn run_nights(client: &Client, dir: &str, options: &[&str], nights: usize) {
    // The client would take the `@` in Azure's URIs for its home directory.
    let fs = |args: &[&str]| {
        let mut command = client.scratch.howdah([&["fs"], options, args].concat());
        Outcome::of(client.sandbox.configure(&mut command)).success().text()
    };
    fs(&["-mkdir", "-p", dir]);
    for (day, visitor) in [("2027-01-03", "ada"), ("2027-01-04", "alan"), ("2027-01-03", "grace")].iter().take(nights) {
        let (log, output) = (format!("{dir}/{visitor}.log"), format!("{dir}/site"));
        client.scratch.write("log", format!("{day}T09:00:00Z {visitor} /tea\nnonsense\n"));
        fs(&["-put", "log", &log]);
        let mut job = example(client, "visits");
        Outcome::of(client.sandbox.configure(job.args(options).args([*day, &log, &output]))).success();
    }
    let visits = fs(&["-text", &format!("{dir}/site/visits.parquet/*/*")]);
    let visitors: Vec<_> = visits.lines().map(|row| row.split('"').nth(3).unwrap()).collect();
    assert_eq!(visitors, if nights == 1 { &["ada"][..] } else { &["grace", "alan"] }, "{visits}");
    assert!(fs(&["-cat", &format!("{dir}/site/_rejects/*")]).contains("nonsense"));
}

#[test]
fn the_nightly_job_writes_its_tables_from_a_container() {
    let client = Client::new();
    run_nights(&client, &client.home, &[SINGLE], 1);
}

#[test]
fn the_nightly_job_replaces_a_day_on_hdfs_and_in_each_cloud() {
    let client = Client::new();
    run_nights(&client, &client.home, &["-jt", "local"], 3);
    for bucket in [buckets::s3(), buckets::azure()] {
        let settings = bucket.options();
        let options: Vec<_> = settings.iter().map(String::as_str).chain(["-jt", "local"]).collect();
        run_nights(&client, &bucket.uri("nights"), &options, 3);
    }
}

#[test]
#[ignore = "twelve jobs in many containers take minutes"]
fn the_nightly_job_replaces_a_day_from_many_containers() {
    let client = Client::new();
    run_nights(&client, &client.home, &[MANY], 3);
}

#[test]
fn many_containers_share_one_csv_file_and_write_parquet() {
    let client = Client::new();
    let rows: String = (0..3000).map(|n| format!("\"line\n{},x\",{n}\n", n % 2)).collect();
    client.scratch.write("big.csv", format!("note,n\n{rows}"));
    client.run(&["fs", "-put", "big.csv", "@"]).success();
    let small_splits = ["-Dmapreduce.input.fileinputformat.split.maxsize=20000", "-Dhowdah.container.many.input=0"];
    let job = [&["example", "sum", MANY], &small_splits[..], &["@/big.csv", "@/out.parquet", "note", "n"]].concat();
    assert_eq!(client.run(&job).success().counter("Launched map tasks"), 3);
    let sums = client.run(&["fs", "-text", "@/out.parquet/part-*"]).success().text().replace(".000000000000000000", "");
    assert_eq!(sums, "{\"note\":\"line\\n0,x\",\"n\":2248500}\n{\"note\":\"line\\n1,x\",\"n\":2250000}\n");
}
