//! The settings for reading tables.

use encoding_rs::{Encoding, UTF_8};
use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_table::{DecimalMark, Field, csv, parse_fields};
use serde::{Deserialize, Serialize};

/// The key that lists the columns to read.
pub const COLUMNS: &str = "howdah.input.columns";
pub(super) const ROW: &str = "howdah.input.row";
const ENCODING: &str = "howdah.input.encoding";
pub(super) const MAX_ROW_SIZE: &str = "howdah.csv.max-row-size";
const SEPARATOR: &str = "howdah.csv.separator";
const DECIMAL_MARK: &str = "howdah.csv.decimal-mark";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Settings {
    pub csv: csv::Settings,
    pub csv_row_limit: usize,
    pub record_limit: usize,
    /// The label of the text's encoding, unless that is UTF-8.
    encoding: Option<String>,
    /// Whether a program gets a row as Hive's `TRANSFORM` gives it, and not as JSON.
    pub prints_fields: bool,
}

/// Whether the settings ask for rows, so that a text file is read as a table and not as lines.
pub(crate) fn asks_for_rows(conf: &Configuration) -> Option<&'static str> {
    [COLUMNS, ROW].into_iter().find(|key| conf.raw(key).is_some())
}

pub(super) fn columns(conf: &Configuration) -> Result<Option<Vec<Field>>> {
    conf.get(COLUMNS)?.map(|list| parse_fields(&list).context(|| COLUMNS)).transpose()
}

impl Settings {
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let record_limit = crate::record_limit(conf)?;
        let csv = csv::Settings {
            separator: conf.get(SEPARATOR)?.map(|text| separator(&text)).transpose()?,
            has_quotes: conf.get_bool("howdah.csv.quotes", true)?,
            has_header: conf.get_bool("howdah.csv.header", true)?,
            skip_lines: conf.get_parsed("howdah.csv.skip-lines")?,
            decimal_mark: conf.get(DECIMAL_MARK)?.map(|text| decimal_mark(&text)).transpose()?,
            null: conf.get("howdah.csv.null")?,
        };
        let Ok(csv_row_limit @ 1..=0x4000_0000) = usize::try_from(conf.get_size(MAX_ROW_SIZE, 2 << 20)?) else {
            return Err(Error::usage(format!("{MAX_ROW_SIZE} must be between 1 and 1g")));
        };
        let encoding = conf.get(ENCODING)?;
        if let Some(label) =
            encoding.as_ref().filter(|label| Encoding::for_label_no_replacement(label.as_bytes()).is_none())
        {
            return Err(Error::usage(format!(
                "{ENCODING} is {label:?}, which is not an encoding such as windows-1252"
            )));
        }
        let prints_fields = super::super::write::is_tsv(conf, ROW)?.unwrap_or(false);
        Ok(Self { csv, csv_row_limit, record_limit, encoding, prints_fields })
    }

    pub fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label(self.encoding.as_ref()?.as_bytes()).filter(|&encoding| encoding != UTF_8)
    }
}

fn separator(text: &str) -> Result<u8> {
    match text.as_bytes() {
        br"\t" | b"tab" => Ok(b'\t'),
        br"\001" => Ok(1),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(Error::usage(format!(r"{SEPARATOR} is {text:?}: it must be one ASCII character, \t or \001"))),
    }
}

fn decimal_mark(text: &str) -> Result<DecimalMark> {
    match text.trim() {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err(Error::usage(format!("{DECIMAL_MARK} is {text:?}: it must be point or comma"))),
    }
}
