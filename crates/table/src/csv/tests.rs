use super::*;
use crate::{DecimalMark, parse_fields};

fn layout(text: &str, wanted: &str) -> howdah_core::Result<Layout> {
    let settings = Settings {
        separator: None,
        has_quotes: true,
        has_header: true,
        skip_lines: None,
        decimal_mark: None,
        null: None,
    };
    let wanted = if wanted.is_empty() { Vec::new() } else { parse_fields(wanted).unwrap() };
    Layout::of(text.as_bytes(), b',', &settings, &wanted)
}

#[test]
fn the_header_is_found_as_people_save_it() {
    for wanted in ["", "city:string,amount:double"] {
        for text in [
            "city,amount\nOslo,1\n",
            "\u{feff}city;amount\r\nOslo;1,5\r\n",
            "Sales\n\ncity\tamount\nOslo\t1\n",
            "Sales,\n,\ncity,amount\nOslo,1\n",
            "sep=|\ncity|amount\nOslo|1\n",
            "city, \"amount\"\nOslo, 1\n",
            " city ,amount,\nOslo,1,\n",
        ] {
            let found = layout(text, wanted).unwrap();
            assert_eq!(found.names, ["city", "amount"], "{text:?}");
            assert!(text[found.data_start..].trim_start().starts_with("Oslo"), "{text:?}");
        }
    }
    assert_eq!(layout("By,Ann\nOn,Monday\nCITY,Amount,x\nOslo,1,2\n", "city,amount").unwrap().width, 3);
    assert_eq!(layout("name\nAda\nSmith, J\nAlan\n", "").unwrap().names, ["name"]);
}

#[test]
fn the_first_numbers_settle_the_decimal_mark() {
    let mark = |text| layout(text, "n:double").unwrap().decimal_mark;
    assert_eq!(mark("a;n\nx;1.234\ny;2,5\n"), DecimalMark::Comma);
    assert_eq!(mark("a;n\nx;1.234\n"), DecimalMark::Unknown);
    assert_eq!(mark("a,n\nx,1.234\n"), DecimalMark::LikelyPoint);
}

#[test]
fn two_separators_that_fit_equally_are_refused() {
    let error = layout("a;b,c\n1;2,5\n", "").unwrap_err();
    assert_eq!(error.hint(), Some("set howdah.csv.separator"));
    assert_eq!(layout("a;b,c\n1;2,5\n", "c").unwrap().dialect.separator, b',');
}
