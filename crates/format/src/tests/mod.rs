//! Reads and writes real files through the public interface.

mod binary;
mod compressed;
mod csv;
mod held;
mod output;
mod sequence;
mod text;
mod xml;

use howdah_core::counters::Counters;
use howdah_store::{Files, Path};

use super::*;
use crate::split::FileRange;

const INPUT_FORMAT: &str = "mapred.input.format.class";
const OUTPUT_FORMAT: &str = "mapred.output.format.class";
const DELIMITER: &str = "textinputformat.record.delimiter";
const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";

type Settings<'a> = &'a [(&'a str, &'a str)];

fn conf(settings: Settings) -> Configuration {
    Configuration::from_pairs(settings.iter().copied())
}

fn files() -> Files {
    Files::new(&Configuration::empty()).unwrap()
}

/// A file, and a reader for it.
struct Input {
    _dir: tempfile::TempDir,
    path: Path,
    len: u64,
    reader: Reader,
}

impl Input {
    fn new(name: &str, content: impl AsRef<[u8]>, settings: Settings) -> Self {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(name), &content).unwrap();
        let reader = InputFormat::from_conf(&conf(settings)).unwrap().reader(&files());
        Self { path: Path::local(&dir.path().join(name)), _dir: dir, len: content.as_ref().len() as u64, reader }
    }

    /// The records of one range, as `key:value`.
    fn read_range(&mut self, start: u64, length: u64) -> Result<Vec<String>> {
        self.reader.open(&FileRange {
            path: self.path.clone(),
            start,
            length,
            file_length: self.len,
            version: None,
        })?;
        let mut records = Vec::new();
        while let Some(batch) = self.reader.next_batch()? {
            assert!(!batch.spans.is_empty() || batch.table.is_some());
            if let Some(bad) = batch.table.and_then(|table| table.bad_rows.first()) {
                return Err(bad.error.clone().context(&self.path));
            }
            let mut lines = Vec::new();
            for span in batch.spans {
                let mut record = Vec::new();
                batch.types.0.print(batch.key(span, &mut [0; 8]), &mut record)?;
                record.push(b':');
                batch.types.1.print(batch.value(span), &mut record)?;
                records.push(String::from_utf8(record).unwrap_or_else(|bad| bad.as_bytes().escape_ascii().to_string()));
                lines.extend_from_slice(batch.value(span));
                lines.push(b'\n');
            }
            assert!(!batch.plain || batch.bytes == lines);
        }
        assert_eq!(self.reader.bytes_read(), length);
        Ok(records)
    }

    /// The records of all ranges of `size` bytes.
    fn read_split(&mut self, size: u64) -> Result<Vec<String>> {
        let mut records = Vec::new();
        for start in (0..self.len.max(1)).step_by(size as usize) {
            records.extend(self.read_range(start, size.min(self.len - start))?);
        }
        Ok(records)
    }

    fn read(&mut self) -> Result<Vec<String>> {
        self.read_range(0, self.len)
    }

    /// The records, which must be the same at every split size.
    #[track_caller]
    fn read_every_way(&mut self) -> Vec<String> {
        let whole = self.read().unwrap();
        for size in 1..self.len {
            assert_eq!(self.read_split(size).unwrap(), whole, "at split size {size}");
        }
        whole
    }

    /// The error of reading in ranges of `size` bytes, which must name the file.
    #[track_caller]
    fn failure_at(&mut self, size: u64) -> String {
        let error = self.read_split(size).map(|records| records.len()).unwrap_err().to_string();
        assert!(error.starts_with(&self.path.to_string()), "{error}");
        error
    }

    #[track_caller]
    fn failure(&mut self) -> String {
        self.failure_at(self.len.max(1))
    }

    /// The counters since the last call.
    fn counters(&mut self) -> Counters {
        let mut counters = Counters::new();
        self.reader.report(&mut counters);
        counters
    }
}

fn values(records: Vec<String>) -> Vec<String> {
    records.iter().map(|record| record.split_once(':').unwrap().1.to_owned()).collect()
}

type Record<'a> = (Option<&'a [u8]>, Option<&'a [u8]>);

fn pair<'a>(key: &'a str, value: &'a str) -> Record<'a> {
    (Some(key.as_bytes()), Some(value.as_bytes()))
}

/// Writes `part-0`, each run of records from an encoder of its own. Returns all files by their relative names.
fn write_part(settings: Settings, runs: &[&[Record]]) -> Result<Vec<(String, Vec<u8>)>> {
    let (dir, format) =
        (tempfile::tempdir()?, OutputFormat::from_conf(&conf(settings), &Path::local("/out".as_ref()))?);
    let (mut part, mut chunk) = (format.part(&files(), &Path::local(dir.path()), "part-0")?, Chunk::default());
    for run in runs {
        let mut encoder = format.encoder();
        run.iter().for_each(|&(key, value)| encoder.write(key, value));
        encoder.seal(&mut chunk)?;
        assert!(encoder.is_empty());
        part.append(&chunk)?;
    }
    let written = part.close()?;
    let found = tree(dir.path(), dir.path());
    assert_eq!(found.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>(), written);
    Ok(found)
}

fn tree(root: &std::path::Path, path: &std::path::Path) -> Vec<(String, Vec<u8>)> {
    if path.is_file() {
        return vec![(path.strip_prefix(root).unwrap().display().to_string(), std::fs::read(path).unwrap())];
    }
    let mut found: Vec<_> = path.read_dir().unwrap().flat_map(|entry| tree(root, &entry.unwrap().path())).collect();
    found.sort();
    found
}
