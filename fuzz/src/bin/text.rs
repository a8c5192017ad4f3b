//! The readers of text: any split size gives the records of the whole file.
#![no_main]

use howdah_fuzz::{read, seed, store};

const DELIMITER: &str = "textinputformat.record.delimiter";
const XML: [(&str, &str); 4] = [
    ("stream.recordreader.class", "StreamXmlRecordReader"),
    ("stream.recordreader.begin", "<p>"),
    ("stream.recordreader.end", "</p>"),
    ("stream.recordreader.slowmatch", "true"),
];
const VARIANTS: [&[(&str, &str)]; 8] = [
    &[],
    &[("mapreduce.input.linerecordreader.line.maxlength", "4")],
    &[("mapred.input.format.class", "KeyValueTextInputFormat")],
    &[(DELIMITER, "\n\n")],
    &[(DELIMITER, "aba"), ("mapreduce.input.linerecordreader.line.maxlength", "6")],
    &[(DELIMITER, "\u{feff}")],
    XML.split_at(3).0,
    &XML,
];

fn seeds() {
    let text = "\u{feff}a\tb\r\n\n\n\rababa<p><![CDATA[</p>]]></p>\n".as_bytes();
    seed((0..8).flat_map(|variant| [[&[variant, 3], text].concat(), vec![variant, 1, 0xff, 0xfe, b'a', 0, b'\n', 0]]));
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let [variant, size, content @ ..] = data else { return };
    let (file, settings) = (store("in", content), VARIANTS[usize::from(*variant) % VARIANTS.len()]);
    assert_eq!(read(&file, u64::MAX, settings).ok(), read(&file, u64::from(*size) + 1, settings).ok());
});
