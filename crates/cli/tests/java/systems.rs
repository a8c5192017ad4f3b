//! Real libraries from Maven give what they give on stock Hadoop. `bench/run systems` runs the rest of them.

use std::fs;
use std::path::Path;

use howdah_testkit::{Outcome, Scratch, howdah_exe};

#[test]
fn avro_and_parquet_give_hadoops_outputs_and_counters() {
    let scratch = Scratch::new();
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("systems");
    let mut bench = scratch.command(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../bench/run"));
    bench.args(["systems", "--only", "avro-specific,parquet-snappy", "--runs", "1"]);
    bench.arg("--dir").arg(&directory).arg("--howdah").arg(howdah_exe());
    // No time is checked, and the quick compiler is enough for small inputs.
    bench.env("HADOOP_OPTS", "-XX:TieredStopAtLevel=1");
    Outcome::of(&mut bench).success();

    // The benchmark fails on any difference. This shows that both jobs ran under both, and were counted.
    let results = fs::read_to_string(directory.join("results/systems.json")).unwrap();
    assert_eq!(results.matches("\"Reduce input groups\"").count(), 4, "{results}");
}
