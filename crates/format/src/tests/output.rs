use howdah_core::wire::Type;

use super::*;
use crate::codec::tests::{WRITABLE, unpack};

const SEPARATOR: &str = "mapreduce.output.textoutputformat.separator";
const BY_KEY: (&str, &str) = ("howdah.output.by-key", "true");

fn named(name: &str, text: &str) -> (String, Vec<u8>) {
    (name.into(), text.into())
}

#[test]
fn only_null_loses_the_separator() {
    let (key, value) = pair("k", "v");
    let records = [
        pair("k", ""),
        pair("", "v"),
        pair("", ""),
        (key, None),
        (None, value),
        (None, None),
        (None, Some(b"")),
        pair("a\tb", "c\nd"),
    ];
    for separator in ["\t", ",", "\u{1}", "", " => "] {
        let expected = "k|\n|v\n|\nk\nv\n\na\tb|c\nd\n".replace('|', separator);
        assert_eq!(write_part(&[(SEPARATOR, separator)], &[&records]).unwrap(), [named("part-0", &expected)]);
    }
}

#[test]
fn writables_are_printed() {
    let (dir, format) =
        (tempfile::tempdir().unwrap(), OutputFormat::from_conf(&conf(&[]), &Path::local("/out".as_ref())).unwrap());
    let (mut encoder, mut chunk) = (format.encoder(), Chunk::default());
    encoder.write_typed((Type::Bytes, Type::Double), b"a\xff", &1e-4f64.to_be_bytes()).unwrap();
    encoder.write_typed((Type::Null, Type::Long), b"", &7i64.to_be_bytes()).unwrap();
    encoder.seal(&mut chunk).unwrap();
    let mut part = format.part(&files(), &Path::local(dir.path()), "p").unwrap();
    part.append(&chunk).unwrap();
    part.close().unwrap();
    assert_eq!(tree(dir.path(), dir.path()), [named("p", "61 ff\t1.0E-4\n7\n")]);
}

#[test]
fn chunks_join_into_one_compressed_file() {
    for (codec, separator) in WRITABLE.into_iter().flat_map(|codec| [(codec, "\t"), (codec, "::")]) {
        let class = codec.class().unwrap();
        let settings = [(COMPRESS, "true"), (CODEC, &class), (SEPARATOR, separator)];
        let (name, bytes) = write_part(&settings, &[&[pair("a", "1")], &[], &[pair("b", "2")]]).unwrap().remove(0);
        assert_eq!(name, format!("part-0{}", codec.suffix()));
        assert_eq!(unpack(codec, &bytes).unwrap(), format!("a{separator}1\nb{separator}2\n").as_bytes());
        let (_, empty) = write_part(&settings, &[&[]]).unwrap().remove(0);
        assert!(!empty.is_empty() && unpack(codec, &empty).unwrap().is_empty());
    }
}

#[test]
fn compression_needs_its_switch_and_honours_its_level() {
    assert_eq!(write_part(&[(COMPRESS, "true")], &[]).unwrap()[0].0, "part-0.deflate");
    assert_eq!(write_part(&[(CODEC, "GzipCodec")], &[]).unwrap(), [named("part-0", "")]);
    let value = "x".repeat(1000);
    let size = |level| write_part(&[(COMPRESS, "true"), ("zlib.compress.level", level)], &[&[pair("k", &value)]]);
    assert!(size("NO_COMPRESSION").unwrap()[0].1.len() > 1000 && size("BEST_SPEED").unwrap()[0].1.len() < 100);
    assert!(size("11").is_err());
    assert!(write_part(&[(COMPRESS, "true"), (CODEC, "my.Lzo")], &[]).unwrap_err().message().contains("my.Lzo"));
}

#[test]
fn lazy_and_null_formats_write_no_empty_file() {
    let mut lazy = conf(&[]);
    OutputFormat::make_lazy(&mut lazy).unwrap();
    for settings in
        [Vec::from_iter(lazy.iter()), vec![(OUTPUT_FORMAT, "org.apache.hadoop.mapred.lib.MultipleTextOutputFormat")]]
    {
        assert_eq!(write_part(&settings, &[&[]]).unwrap(), []);
        assert_eq!(write_part(&settings, &[&[pair("a", "b")]]).unwrap(), [named("part-0", "a\tb\n")]);
    }
    assert_eq!(write_part(&[(OUTPUT_FORMAT, "NullOutputFormat")], &[&[pair("a", "b")]]).unwrap(), []);
    assert!(write_part(&[(OUTPUT_FORMAT, "my.Format")], &[]).unwrap_err().message().contains("my.Format"));
}

#[test]
fn keys_route_values_to_directories_in_order() {
    let runs: [&[Record]; 2] = [&[pair("b", "1"), pair("a/é x", "2"), pair("b", "")], &[pair("b", "0")]];
    assert_eq!(write_part(&[BY_KEY], &runs).unwrap(), [named("a/é x/part-0", "2\n"), named("b/part-0", "1\n\n0\n")]);
}

#[test]
fn more_directories_than_open_files_are_whole() {
    let keys: Vec<String> = (100..200).map(|key| key.to_string()).collect();
    let run: Vec<_> = keys.iter().map(|key| pair(key, "v")).collect();
    let settings = [BY_KEY, (OUTPUT_FORMAT, "SequenceFileOutputFormat"), (COMPRESS, "true")];
    let written = write_part(&settings, &[&run, &run]).unwrap();
    assert_eq!(written.len(), keys.len());
    for ((name, bytes), key) in written.iter().zip(&keys) {
        assert_eq!(*name, format!("{key}/part-0"));
        let records = Input::new("in", bytes, &[(INPUT_FORMAT, "SequenceFileInputFormat")]).read().unwrap();
        assert_eq!(records, vec![format!("{key}:v"); 2]);
    }
}

#[test]
fn keys_cannot_leave_the_output_or_hide_in_it() {
    for key in
        ["", "..", "../x", "a/../../x", "/x", "a//b", "a/", ".", "_SUCCESS", "a/_b", "a\0b", "a\nb", &"x".repeat(256)]
    {
        let error = write_part(&[BY_KEY], &[&[pair(key, "v")]]).unwrap_err();
        assert!(error.message().contains("cannot name an output directory"), "{key}");
    }
}

#[test]
fn an_abandoned_part_leaves_no_file() {
    let (dir, format) =
        (tempfile::tempdir().unwrap(), OutputFormat::from_conf(&conf(&[]), &Path::local("/out".as_ref())).unwrap());
    let part = format.part(&files(), &Path::local(dir.path()), "p").unwrap();
    assert_eq!(tree(dir.path(), dir.path()).len(), 1);
    drop(part);
    assert_eq!(tree(dir.path(), dir.path()), []);
}
