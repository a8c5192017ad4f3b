//! Compares tables with pyarrow, DuckDB, fastavro and Spark. Each test is a function in one of the scripts here.

use howdah_testkit::{Outcome, Scratch, howdah_exe, python};

pub const ORACLES: &[&str] = &[
    "pyarrow==27.0.0",
    "duckdb==2.0.1",
    "fastavro==1.16.0",
    "cramjam==2.15.1",
    "backports.zstd==1.9.0; python_version<'3.14'",
];

fn run(packages: &[&str], script: &str, function: &str) {
    let scratch = Scratch::new();
    let mut command = scratch.command(python::with_packages(packages));
    command.env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/tables")).env("HOWDAH", howdah_exe());
    command.env_remove("RUST_BACKTRACE");
    Outcome::of(command.args(["-B", "-c", &format!("import {script}; {script}.{function}()")])).success();
}

macro_rules! tests {
    ($($script:ident: $($function:ident),*;)*) => {$($(
        #[test]
        fn $function() {
            run(ORACLES, stringify!($script), stringify!($function));
        }
    )*)*};
}

tests! {
    reading: parquet_is_read_exactly, orc_is_read_exactly, avro_is_read_exactly, any_split_size_gives_each_row_once,
        files_that_differ_are_read_by_name, partitions_are_columns;
    writing: written_tables_open_elsewhere, each_codec_is_written, ten_thousand_partitions_are_written,
        a_program_gets_and_gives_fields, a_program_writes_several_outputs, sum_writes_a_table;
    damage: a_wrong_column_is_refused_before_the_start, a_cut_or_changed_file_never_crashes, absurd_claims_are_refused;
}

#[test]
#[ignore = "installs Spark, which is 450 MB"]
fn spark_and_howdah_read_each_others_tables() {
    run(&[ORACLES, &["pyspark==4.3.0"]].concat(), "with_spark", "both_ways");
}
