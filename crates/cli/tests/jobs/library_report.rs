//! The report of a job that an application runs through the library.

use howdah::conf::Configuration;
use howdah::launch::Style;
use howdah::prelude::*;
use howdah_testkit::Outcome;
use serde_json::Value;

use crate::support::with_input;

const IS_APPLICATION: &str = "IS_APPLICATION";

fn job() -> Job {
    std::fs::write("report.json", r#"{"state": "SUCCEEDED"}"#).unwrap();
    let mut job = Job::new(Configuration::empty(), ["in", "out"]);
    job.report_to("report.json");
    job
}

fn report() -> Value {
    serde_json::from_slice(&std::fs::read("report.json").unwrap()).unwrap()
}

/// A job that passes each line to `map`, and then each key to `reduce`.
fn steps(job: &mut Job, map: fn(&[u8]) -> Result, reduce: fn(&[u8]) -> Result) -> Result<Plan> {
    job.lines()
        .map(move |line, out: &mut Emit<Text, u8>| map(line).and_then(|()| out.emit(line, 1)))
        .reduce(move |key, _, out: &mut Emit<Text, ()>| reduce(key).and_then(|()| out.emit(key, ())))
        .write()
}

fn accept(_: &[u8]) -> Result {
    Ok(())
}

fn application() {
    type Definition = fn(&mut Job) -> Result<Plan>;
    let cases: [(&str, Definition); 6] = [
        ("bad_data", |job| steps(job, |line| parse::<u8>(line).map(drop), accept)),
        ("user_code", |job| steps(job, |_| panic!("a bug"), accept)),
        ("user_code", |job| steps(job, accept, |_| Err(Error::msg("no such customer")))),
        ("user_code", |job| steps(job, accept, |_| Ok(std::fs::read("absent").map(drop)?))),
        ("user_code", |job| {
            let [_, output] = job.operands("IN OUT")?;
            job.generate(1, |_, _: &mut Emit<u8, u8>| Err(Error::msg("no seed"))).write_to(&output)
        }),
        ("user_code", |_| Err(Error::msg("there is no plan for Sundays"))),
    ];
    for (number, (kind, define)) in cases.into_iter().enumerate() {
        assert!(!job().run(define, Style::Plain).unwrap_or(false));
        assert_eq!(report()["failure"]["kind"], kind, "run {number}");
        assert!(!job().submit(define).and_then(|run| run.wait()).is_ok_and(|status| status.succeeded()));
        assert_eq!(report()["failure"]["kind"], kind, "submit {number}");
    }

    assert!(std::panic::catch_unwind(|| job().run(|_| panic!("a bug"), Style::Plain)).is_err());
    assert_eq!(report()["failure"]["kind"], "user_code");

    // Nobody waits for this one.
    drop(job().submit(|job| steps(job, accept, accept)).unwrap());
    assert!(report()["state"] == "SUCCEEDED" && report()["records_out"] == 3, "{:#}", report());
}

/// The jobs need a working directory and a place for their records, so this test runs itself again in a new process.
#[test]
fn tells_bad_data_from_bad_code() {
    if std::env::var_os(IS_APPLICATION).is_some() {
        return application();
    }
    let scratch = with_input();
    let mut again = scratch.command(std::env::current_exe().unwrap());
    again.args(["--exact", "library_report::tells_bad_data_from_bad_code", "--nocapture"]).env(IS_APPLICATION, "1");
    Outcome::of(&mut again).success();
    assert!(scratch.join("out/_SUCCESS").exists());
}
