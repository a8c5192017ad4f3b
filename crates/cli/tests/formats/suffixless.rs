//! Real columnar files, under the names that Hive gives them, are never read as lines.

use howdah_testkit::{Outcome, Scratch, python};

const WRITE_TABLES: &str = r#"
import fastavro, pyarrow as pa, pyarrow.feather, pyarrow.orc, pyarrow.parquet
for rows in (0, 1, 20000):
    words = [f"word {n}" for n in range(rows)]
    table = pa.table({"word": pa.array(words, pa.string())})
    for codec in ("uncompressed", "snappy", "zstd"):
        pa.orc.write_table(table, f"ORC_{rows}_{codec}", compression=codec)
        pa.parquet.write_table(table, f"Parquet_{rows}_{codec}", compression=codec.replace("uncompressed", "none"))
    pa.orc.write_table(table, f"ORC_{rows}_unindexed", row_index_stride=10**9, dictionary_key_size_threshold=0)
    with pa.ipc.new_file(f"Arrow_{rows}_file", table.schema) as file, pa.ipc.new_stream(f"Arrow_{rows}_stream", table.schema) as stream:
        file.write(table)
        stream.write(table)
    for codec in ("null", "deflate"):
        schema = {"type": "record", "name": "r", "doc": "long " * 2000, "fields": [{"name": "word", "type": "string"}]}
        with open(f"Avro_{rows}_{codec}", "wb") as out:
            fastavro.writer(out, schema, [{"word": word} for word in words], codec=codec)
"#;

#[test]
fn each_is_refused_by_name_unless_it_is_said_to_be_text() {
    let scratch = Scratch::new();
    let python = python::with_packages(crate::tables::ORACLES);
    Outcome::of(scratch.command(python).args(["-c", WRITE_TABLES])).success();
    let files = scratch.parts(".");
    assert_eq!(files.len(), 33);
    for name in files.keys() {
        let kind = name.split('_').next().unwrap();
        let outcome = scratch.run(["example", "wordcount", name, "out"]).failure(1, "howdah.input.as-text=true");
        assert!(outcome.stderr.contains(&format!(" {kind} ")), "{}", outcome.stderr);
        assert!(!scratch.join("out").exists());
    }
    scratch.run(["example", "wordcount", "-D", "howdah.input.as-text=true", "ORC_1_snappy", "out"]).success();
}
