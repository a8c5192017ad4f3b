//! Adds a format from outside the crate, and stores the handles of formats.

mod grid;

use std::sync::Once;

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_format::split::{Api, FileRange};
use howdah_format::{Chunk, InputFormat, OutputFormat};
use howdah_store::{Files, Path};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use self::grid::Grid;

const INPUT_FORMAT: &str = "mapreduce.job.inputformat.class";
const OUTPUT_FORMAT: &str = "mapreduce.job.outputformat.class";
const MAX_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
const SCHEMA: (&str, &str) = ("grid.schema", "n,square,negative");

fn conf(settings: &[(&str, &str)]) -> Configuration {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        InputFormat::register::<Grid>().unwrap();
        OutputFormat::register::<Grid>().unwrap();
    });
    Configuration::from_pairs(settings.iter().copied())
}

fn files() -> Files {
    Files::new(&Configuration::empty()).unwrap()
}

/// What a handle is after it has been stored, which is how every test here gets its handles.
fn stored<T: Serialize + DeserializeOwned>(handle: T) -> T {
    serde_json::from_str(&serde_json::to_string(&handle).unwrap()).unwrap()
}

fn input(settings: &[(&str, &str)]) -> InputFormat {
    stored(InputFormat::from_conf(&conf(settings)).unwrap())
}

fn output(settings: &[(&str, &str)]) -> OutputFormat {
    stored(OutputFormat::from_conf(&conf(settings), &Path::local("/out".as_ref())).unwrap())
}

/// Writes the part `part`, with a chunk for each list of keys and values.
fn write(format: &OutputFormat, chunks: &[Vec<(String, String)>]) -> TempDir {
    let dir = TempDir::with_prefix("data-").unwrap();
    let mut part = format.part(&files(), &Path::local(dir.path()), "part").unwrap();
    let mut chunk = Chunk::default();
    for records in chunks {
        let mut encoder = format.encoder();
        for (key, value) in records {
            encoder.write(Some(key.as_bytes()), Some(value.as_bytes()));
        }
        encoder.seal(&mut chunk).unwrap();
        part.append(&chunk).unwrap();
    }
    part.close().unwrap();
    dir
}

fn row(n: i64) -> String {
    format!("{n},{},{}", n * n, -n)
}

/// The rows 0 to 49, in five row groups of 240 bytes.
fn table() -> TempDir {
    let group = |first: i64| (first..first + 10).map(|n| (String::new(), row(n))).collect();
    write(&output(&[(OUTPUT_FORMAT, "grid"), SCHEMA]), &[0, 10, 20, 30, 40].map(group))
}

/// The ranges of all splits, in input order.
fn plan(format: &InputFormat, path: &std::path::Path) -> Vec<FileRange> {
    let mut splits = format.plan(&files(), &[Path::local(path)], Api::New).unwrap().splits;
    splits.sort_by_key(|split| split.rank);
    splits.into_iter().flat_map(|split| split.ranges).collect()
}

/// Each record's key and value as they print, one after the other.
fn read(format: &InputFormat, ranges: &[FileRange]) -> Vec<String> {
    let mut reader = format.reader(&files());
    let mut records = Vec::new();
    for range in ranges {
        reader.open(range).unwrap();
        while let Some(batch) = reader.next_batch().unwrap() {
            for span in batch.spans {
                let mut text = Vec::new();
                if batch.types.0 != Type::Null {
                    batch.types.0.print(batch.key(span, &mut [0; 8]), &mut text).unwrap();
                    text.push(b':');
                }
                batch.types.1.print(batch.value(span), &mut text).unwrap();
                records.push(String::from_utf8(text).unwrap());
            }
        }
    }
    records
}

fn read_all(format: &InputFormat, path: &std::path::Path) -> Vec<String> {
    read(format, &plan(format, path))
}

#[test]
fn a_format_plans_its_splits_from_its_footer() {
    let dir = table();
    let format = input(&[(INPUT_FORMAT, "org.example.GridFormat"), (MAX_SIZE, "500")]);
    let ranges = plan(&format, dir.path());
    let places: Vec<_> = ranges.iter().map(|range| (range.start, range.length)).collect();
    assert_eq!(places, [(4, 480), (484, 480), (964, 240)]);
    assert_eq!(read(&format, &ranges), (0..50).map(row).collect::<Vec<_>>());
}

#[test]
fn workers_may_cut_a_split_anywhere() {
    let dir = table();
    let format = input(&[(INPUT_FORMAT, "grid")]);
    let [split] = &plan(&format, dir.path())[..] else { panic!("a small file is one split") };
    assert!(format.divisible(split));
    let starts = (split.start..split.end()).step_by(100);
    let pieces: Vec<_> = starts.map(|start| FileRange { start, length: 100, ..split.clone() }).collect();
    assert_eq!(read(&format, &pieces), (0..50).map(row).collect::<Vec<_>>());
}

#[test]
fn a_suffix_selects_the_format_only_if_none_is_named() {
    let by_suffix = stored(OutputFormat::from_conf(&conf(&[SCHEMA]), &Path::parse("out.grid").unwrap()).unwrap());
    let dir = write(&by_suffix, &[vec![(String::new(), row(3))]]);
    std::fs::write(dir.path().join("notes.txt"), "text\n").unwrap();
    assert_eq!(read_all(&input(&[]), dir.path()), ["0:text", "3,9,-3"]);

    let misnamed = dir.path().join("lines.GRID");
    std::fs::write(&misnamed, "some more text\n").unwrap();
    assert_eq!(read_all(&input(&[(INPUT_FORMAT, "TextInputFormat")]), &misnamed), ["0:some more text"]);
    let error = input(&[]).plan(&files(), &[Path::local(&misnamed)], Api::New).unwrap_err();
    assert!(error.to_string().ends_with("lines.GRID: the file has no footer"), "{error}");
}

#[test]
fn every_file_gets_its_footer() {
    let empty = write(&output(&[(OUTPUT_FORMAT, "grid"), SCHEMA]), &[]);
    assert!(plan(&input(&[]), &empty.path().join("part.grid")).is_empty());

    // There are more keys than a part keeps files open, so most files are opened again for their footer.
    let chunk = |extra: i64| (0..40).map(|n| (n.to_string(), row(n + extra))).collect();
    let dir =
        write(&output(&[(OUTPUT_FORMAT, "grid"), SCHEMA, ("howdah.output.by-key", "true")]), &[0, 100].map(chunk));
    for n in 0..40 {
        assert_eq!(read_all(&input(&[]), &dir.path().join(n.to_string())), [row(n), row(n + 100)]);
    }
}

#[test]
fn a_name_is_taken_once_and_an_unknown_one_is_refused() {
    let json = serde_json::to_string(&input(&[(INPUT_FORMAT, "grid")])).unwrap();
    assert_eq!(InputFormat::register::<Grid>().unwrap_err().message(), "there is already an input format for grid");
    let error = serde_json::from_str::<InputFormat>(&json.replace("grid", "mesh")).unwrap_err();
    assert!(error.to_string().starts_with("the input format mesh is not built in"), "{error}");
}

#[test]
fn built_in_input_formats_keep_their_options_when_stored() {
    let dir = TempDir::with_prefix("data-").unwrap();
    std::fs::write(dir.path().join("in"), "a=<p>1</p>;b=<q>2</q>").unwrap();
    let pairs = input(&[
        (INPUT_FORMAT, "KeyValueTextInputFormat"),
        ("textinputformat.record.delimiter", ";"),
        ("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "="),
    ]);
    assert_eq!(read_all(&pairs, dir.path()), ["a:<p>1</p>", "b:<q>2</q>"]);
    let elements = input(&[
        ("stream.recordreader.class", "StreamXmlRecordReader"),
        ("stream.recordreader.begin", "<[pq]>"),
        ("stream.recordreader.end", "</[pq]>"),
        ("stream.recordreader.slowmatch", "true"),
    ]);
    assert_eq!(read_all(&elements, dir.path()), ["<p>1</p>:", "<q>2</q>:"]);
}

#[test]
fn files_between_steps_need_no_keys() {
    let records = [vec![("\x07".to_owned(), "\x01\x02".to_owned())]];
    let named = output(&[(OUTPUT_FORMAT, OutputFormat::BETWEEN_STEPS)]);
    let between_steps = stored(input(&[(INPUT_FORMAT, "grid"), (MAX_SIZE, "20")]).between_steps());
    for format in [OutputFormat::between_steps(), named] {
        let dir = write(&stored(format), &records);
        assert!(plan(&between_steps, dir.path()).len() > 1);
        assert_eq!(read_all(&between_steps, dir.path()), ["07:01 02"]);
    }
    let dir = write(&output(&[]), &[vec![("k".into(), "v".into())]]);
    assert_eq!(std::fs::read(dir.path().join("part")).unwrap(), b"k\tv\n");
}

#[test]
fn a_bad_largest_split_size_fails_only_a_plan_that_uses_it() {
    let dir = write(&output(&[]), &[]);
    let format = input(&[(MAX_SIZE, "large")]);
    let inputs = [Path::local(dir.path())];
    assert_eq!(format.plan(&files(), &inputs, Api::Old).unwrap().splits.len(), 1);
    assert!(format.plan(&files(), &inputs, Api::New).unwrap_err().message().contains(MAX_SIZE));
}
