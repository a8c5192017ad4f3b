//! The records that an attempt sets aside, and the job's limit on them.

use std::borrow::Cow;
use std::io::{BufWriter, IntoInnerError, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use howdah_core::error::Position;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::commit::REJECTS;
use howdah_store::{CreateOptions, Files, Path, WriteFile};
use serde::Serialize;

use crate::spec::{MAX_BAD_RECORDS, StepSpec};

/// Fails if a step that has set `count` records aside takes its job past the limit. The error names the `latest` of
/// those records, if that is given.
pub fn check_bad_records(spec: &StepSpec, count: u64, latest: Option<&Error>) -> Result {
    let limit = spec.limits.bad_records;
    if spec.limits.earlier_bad_records + count <= limit {
        return Ok(());
    }
    let cause = format!("the job has more bad records than the {limit} that {MAX_BAD_RECORDS} allows");
    let error = match latest {
        Some(latest) => latest.clone().context(cause),
        None => Error::msg(cause),
    };
    Err(error.with_kind(ErrorKind::BadData).with_hint(format!("mend the input, or raise {MAX_BAD_RECORDS}")))
}

/// One attempt's file in [`REJECTS`], with a line of JSON for each record.
pub(super) struct RejectsFile {
    path: Path,
    writer: BufWriter<Box<dyn WriteFile>>,
    count: u64,
    latest: Option<Error>,
}

#[derive(Default, Serialize)]
struct Line<'a> {
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    byte: Option<u64>,
    cause: &'a str,
    record: Cow<'a, str>,
    /// JSON holds only Unicode, so `record` is not exact if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl RejectsFile {
    /// Makes the file for the task whose part is called `part_name`, under the attempt's `dir`.
    pub fn create(files: &Files, dir: &Path, part_name: &str) -> Result<Self> {
        let path = dir.join(REJECTS).join(format!("{part_name}.jsonl"));
        let writer = BufWriter::new(files.of(&path)?.create(&path, CreateOptions::default())?);
        Ok(Self { path, writer, count: 0, latest: None })
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Why the last record was set aside.
    pub fn latest(&self) -> Option<&Error> {
        self.latest.as_ref()
    }

    pub fn append(&mut self, error: Error, record: &[u8]) -> Result {
        let cause = error.clone().without_record();
        let mut line = Line { cause: cause.message(), record: String::from_utf8_lossy(record), ..Line::default() };
        if line.record.as_bytes() != record {
            line.base64 = Some(BASE64_STANDARD.encode(record));
        }
        if let Some(location) = error.record() {
            line.file = Some(&location.file);
            match location.position {
                Position::Line(number) => line.line = Some(number),
                Position::Record(number) => line.row = Some(number),
                Position::Byte(offset) => line.byte = Some(offset),
            }
        }
        let mut json = serde_json::to_vec(&line)?;
        json.push(b'\n');
        self.writer.write_all(&json).context(|| &self.path)?;
        self.count += 1;
        self.latest = Some(error);
        Ok(())
    }

    pub fn close(self) -> Result {
        self.writer.into_inner().map_err(IntoInnerError::into_error).context(|| &self.path)?.close()
    }
}
