use serde_json::Value;

use super::*;
use crate::{Column, DataType, parse_fields};

fn rows(schema: &str) -> Column {
    Column::new(&DataType::Struct(parse_fields(schema).unwrap().into()))
}

fn printed(rows: &Column, row: usize) -> String {
    let mut out = Vec::new();
    print(rows, row, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn every_type_comes_back_as_it_was_written() {
    let mut rows =
        rows("s:string,n:ulong,d:decimal,f:float,b:binary,t:timestamp,l:array<struct<x:date>>,m:map<int,json>");
    let line = r#"{"s":"a\"\n\u0001é","n":18446744073709551615,"d":0.10,"f":0.1,"b":"AP8=","t":"2024-01-31T09:30:00.000001Z","l":[{"x":"2024-01-31"},null],"m":{"1":[true]}}"#;
    Parser::strict().push_row(&mut rows, line.as_bytes()).unwrap();
    assert_eq!(printed(&rows, 0), line);

    let (mut image, mut copy) = (Vec::new(), rows.clone());
    rows.take(&[0, 0]).save(&mut image);
    copy.load(&mut &image[..]);
    assert_eq!([printed(&copy, 1), printed(&copy, 2)], [line, line]);
}

#[test]
fn keys_may_come_in_any_order_case_or_number_and_a_bad_row_leaves_nothing() {
    let (mut rows, mut parser) = (rows("user_id:long,tags:array<string>"), Parser::default());
    for line in
        [r#"{"tags":["\ud83d\ude00"], "x":{"y":[1]}, "userId":"7"}"#, r#"{"USER_ID":1,"user_id":2,"User ID":3}"#]
    {
        parser.push_row(&mut rows, line.as_bytes()).unwrap();
        let error = parser.push_row(&mut rows, br#"{"user_id":1,"tags":["a",[]]}"#).unwrap_err();
        assert_eq!(error.message(), r#"column tags: "[]" is not of the type string"#);
    }
    assert_eq!(printed(&rows, 0), r#"{"user_id":7,"tags":["😀"]}"#);
    assert_eq!((rows.len(), printed(&rows, 1).as_str()), (2, r#"{"user_id":2,"tags":null}"#));
}

#[test]
fn damaged_lines_are_judged_as_serde_json_judges_them() {
    let whole = br#"{"a":"x\u00e9\\y","b":[1.5e3,-2,{"c":null}],"d":true, "e":{}}"#;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut parser, mut accepted) = (Parser::default(), 0);
    for _ in 0..20_000 {
        let mut line = whole.to_vec();
        let at = random.usize(..line.len());
        match random.u8(..3) {
            0 => drop(line.remove(at)),
            1 => line.insert(at, b"{}[]\",:\\1e.- "[random.usize(..13)]),
            _ => line[at] = b"{}[]\",:\\1e.- "[random.usize(..13)],
        }
        let mut rows = rows("a:json");
        let expected = serde_json::from_slice::<Value>(&line);
        // Only serde_json limits the size of a number.
        if expected.as_ref().is_err_and(|error| error.to_string().contains("out of range")) {
            continue;
        }
        assert_eq!(parser.push_row(&mut rows, &line).is_ok(), expected.is_ok(), "{}", String::from_utf8_lossy(&line));
        // A key such as "a " stands for the column too.
        if let Some(expected) = expected.ok().filter(|object| object.get("a").is_some()) {
            assert_eq!(serde_json::from_str::<Value>(&printed(&rows, 0)).unwrap()["a"], expected["a"]);
            accepted += 1;
        }
    }
    assert!(accepted > 1000);
}
