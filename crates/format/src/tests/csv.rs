//! CSV gives the same rows wherever it is cut, and however it was saved.

use super::{INPUT_FORMAT, Input, Settings, values};

const COLUMNS: &str = "howdah.input.columns";

/// Pieces of fields that are meant to mislead a reader that starts in the middle.
const PIECES: [&str; 12] = ["a", "bc", "1,2,3", "\n", "\r\n", "\"", "\"\"", ",", "\n4,5,6\n", "\",\"", "\n\"x\",", "é"];

/// A field as it stands in the file.
fn random_field(random: &mut fastrand::Rng, quote_rarity: usize) -> String {
    let text: String = (0..random.usize(..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
    match random.usize(..quote_rarity) {
        0 | 1 => format!("\"{}\"", text.replace('"', "\"\"")),
        // A quote that does not start a field is only a character.
        2 => format!("5{}", text.replace(['\n', '\r', ','], "")),
        _ => random.u16(..).to_string(),
    }
}

/// The rows after the header as JSON, by the `csv-core` crate, which reads from the start.
fn read_serially(text: &str) -> Vec<String> {
    let (mut reader, mut rest) = (csv_core::Reader::new(), text.as_bytes());
    let (mut bytes, mut ends) = (vec![0; text.len()], [0; 4]);
    let mut rows = Vec::new();
    loop {
        let (state, read, _, count) = reader.read_record(rest, &mut bytes, &mut ends[1..]);
        if state != csv_core::ReadRecordResult::Record {
            return rows.split_off(1);
        }
        assert_eq!(count, 3);
        rest = &rest[read..];
        let field = |at: usize| serde_json::Value::from(str::from_utf8(&bytes[ends[at]..ends[at + 1]]).unwrap());
        rows.push(format!(r#"{{"a":{},"b":{},"c":{}}}"#, field(0), field(1), field(2)));
    }
}

fn random_file(random: &mut fastrand::Rng, rows: usize, quote_rarity: usize) -> String {
    let mut text = "a,b,c\n".to_owned();
    for _ in 0..rows {
        text += &[(); 3].map(|()| random_field(random, quote_rarity)).join(",");
        text += ["\n", "\r\n"][random.usize(..2)];
    }
    text
}

/// Every range has a reader of its own, which knows nothing of the others.
fn read_apart(input: &mut Input, settings: Settings, size: u64) -> Vec<String> {
    let mut rows = Vec::new();
    for start in (0..input.len).step_by(size as usize) {
        input.reader = crate::InputFormat::from_conf(&super::conf(settings)).unwrap().reader(&super::files());
        rows.extend(values(input.read_range(start, size.min(input.len - start)).unwrap()));
    }
    rows
}

#[test]
fn rows_are_those_of_a_serial_reader_at_every_split_size() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..25 {
        let text = random_file(&mut random, 8, 4);
        let mut input = Input::new("in.csv", &text, &[(INPUT_FORMAT, "csv"), ("howdah.csv.separator", ",")]);
        assert_eq!(values(input.read_every_way()), read_serially(&text), "{text:?}");
    }
}

/// With a low limit on a row's size, a reader decides from the text just before its range.
#[test]
fn a_reader_that_starts_in_the_middle_finds_the_same_rows() {
    let mut random = fastrand::Rng::with_seed(2);
    for (rows, quote_rarity, limit) in [(60, 4, "160"), (200, 40, "160"), (300, 400, "160"), (3000, 6, "2m")] {
        let settings = [(INPUT_FORMAT, "csv"), ("howdah.csv.max-row-size", limit)];
        for _ in 0..4 {
            let text = random_file(&mut random, rows, quote_rarity);
            let mut input = Input::new("in.csv", &text, &settings);
            let size = random.u64(input.len / 100..input.len / 20);
            assert_eq!(read_apart(&mut input, &settings, size), read_serially(&text), "{size} {text:?}");
        }
    }
}

const SALES: Settings = &[(COLUMNS, "zip:string,unit_price:decimal")];

#[test]
fn files_as_people_save_them_give_the_clean_files_rows() {
    let clean = "zip,unit_price\n007,1.50\n120,20.25\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [
        clean.into(),
        format!("\u{feff}{clean}").into(),
        utf16,
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().into(),
        clean.replace(',', "\t").into(),
        clean.replace(',', ", ").into(),
        clean.replace('\n', ",\n").into(),
        clean.replace('\n', "\n\n,\n").into(),
        format!("Sales, 2026\n\n{clean}").into(),
        "sep=;\nzip;unit_price\n007;1,50\n120;20,25\n".into(),
        "Report;\n Unit Price ;ZIP\n1,50;007\n20,25;120\n".into(),
        "\"zip\",\"unit_price\"\n\"007\",\"1,50\"\n\"120\",\"20,25\"\n".into(),
    ];
    for text in saved {
        let rows = values(Input::new("in.csv", &text, SALES).read_every_way());
        let expected = [r#"{"zip":"007","unit_price":1.50}"#, r#"{"zip":"120","unit_price":20.25}"#];
        assert_eq!(rows, expected, "{}", text.escape_ascii());
    }
}

#[test]
fn what_is_ambiguous_or_wrong_names_its_cause() {
    for (text, cause) in [
        ("zip;unit_price\n007;1,500\n", "howdah.csv.decimal-mark"),
        ("zip,unit_price\n007,NA\n", "howdah.csv.null=NA"),
        ("zip,unit_price\n007,cheap\n", "column unit_price: \"cheap\" is not a number"),
        ("zip,unit_price\n1,2\n007\n3,4\n", "it ends before the column unit_price"),
        ("zip,unit_price\n1,2\n0,0,7\n3,4\n", "it goes on after the column unit_price"),
        ("zip,unit_price\n\"007,2\n3,4\n", "a quote is never closed"),
    ] {
        let error = Input::new("in.csv", text, SALES).failure();
        assert!(error.contains(cause), "{error}");
    }
    let error = Input::new("in.csv", "a,b;c\n1,2;3\n", &[(INPUT_FORMAT, "csv")]).failure();
    assert!(error.contains("howdah.csv.separator"), "{error}");
}

#[test]
fn json_lines_are_the_same_at_every_split_size() {
    let text = "\u{feff}{\"zip\":\"a\\n\",\"x\":[{\"zip\":1}],\"unit_price\":1.50}\r\n\n{ \"unit_price\" : null }";
    let rows = values(Input::new("in.jsonl", text, SALES).read_every_way());
    assert_eq!(rows, [r#"{"zip":"a\n","unit_price":1.50}"#, r#"{"zip":null,"unit_price":null}"#]);
}
