//! Compares the formats, codecs, partitioners and key orders with Hadoop's own classes.

mod keys;
mod sequence;
mod suffixless;
mod tables;
mod text;

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_format::split::FileRange;
use howdah_format::{Batch, Chunk, InputFormat, OutputFormat, Span};
use howdah_store::{Files, Path};
use howdah_testkit::{Scratch, hadoop};

const INPUT_FORMAT: &str = "mapred.input.format.class";
const COMPRESS: (&str, &str) = ("mapreduce.output.fileoutputformat.compress", "true");
const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";

/// Class names and suffixes. Hadoop needs a native library for zstd.
const CODECS: [(&str, &str); 5] = [
    ("GzipCodec", "gz"),
    ("DefaultCodec", "deflate"),
    ("BZip2Codec", "bz2"),
    ("SnappyCodec", "snappy"),
    ("Lz4Codec", "lz4"),
];

/// A split size that leaves any file whole.
const WHOLE: u64 = 1 << 40;

type Settings<'a> = &'a [(&'a str, &'a str)];

fn conf(settings: Settings) -> Configuration {
    Configuration::from_pairs(settings.iter().copied())
}

/// Collects requests to `Oracle.java`, so that one JVM answers them all.
struct Oracle {
    scratch: Scratch,
    requests: Vec<String>,
}

impl Oracle {
    fn new() -> Self {
        Self { scratch: Scratch::new(), requests: Vec::new() }
    }

    /// Returns the name of the file that will hold the answer.
    fn ask(&mut self, command: &str, file: &str, argument: impl ToString, settings: Settings) -> String {
        let settings: String =
            settings.iter().map(|(key, value)| format!("\t{key}\t{}", value.escape_default())).collect();
        self.requests.push(format!("{command}\t{file}\t{}{settings}\n", argument.to_string()));
        format!("answer-{}", self.requests.len() - 1)
    }

    fn run(self) -> Scratch {
        self.scratch.write("requests", self.requests.concat());
        hadoop::source(&self.scratch, "Oracle", include_str!("Oracle.java"), [""; 0]).success();
        self.scratch
    }
}

/// Calls `visit` with the start of its split and each record of `file`.
fn for_each_record(
    scratch: &Scratch,
    file: &str,
    size: u64,
    settings: Settings,
    mut visit: impl FnMut(u64, &Batch, &Span),
) {
    let (conf, path) = (conf(settings), scratch.join(file));
    let mut reader = InputFormat::from_conf(&conf).unwrap().reader(&Files::new(&conf).unwrap());
    let file_length = path.metadata().unwrap().len();
    for start in (0..file_length).step_by(size as usize) {
        let length = size.min(file_length - start);
        reader.open(&FileRange { path: Path::local(&path), start, length, file_length, version: None }).unwrap();
        while let Some(batch) = reader.next_batch().unwrap() {
            batch.spans.iter().for_each(|span| visit(start, &batch, span));
        }
    }
}

fn printed(kind: Type, payload: &[u8]) -> String {
    let mut text = Vec::new();
    kind.print(payload, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// howdah's answer to the oracle's `read`.
fn read(scratch: &Scratch, file: &str, size: u64, settings: Settings) -> String {
    let mut answer = String::new();
    for_each_record(scratch, file, size, settings, |start, batch, span| {
        let (key, value) =
            (printed(batch.types.0, batch.key(span, &mut [0; 8])), printed(batch.types.1, batch.value(span)));
        answer += &format!("{start}\t{key}\t{value}\n");
    });
    answer
}

/// An answer to `read` without its first `count` columns.
fn without_columns(answer: &str, count: usize) -> String {
    answer.lines().flat_map(|line| [line.splitn(count + 1, '\t').last().unwrap(), "\n"]).collect()
}

/// Writes `lines` by their numbers, in chunks of `chunk_lines`.
fn write(scratch: &Scratch, name: &str, settings: Settings, lines: &str, chunk_lines: usize) {
    let (conf, lines) = (conf(settings), Vec::from_iter((0i64..).zip(lines.lines())));
    let format = OutputFormat::from_conf(&conf, &Path::local("/out".as_ref())).unwrap();
    let mut part = format.part(&Files::new(&conf).unwrap(), &Path::local(scratch.path()), name).unwrap();
    let (mut encoder, mut chunk) = (format.encoder(), Chunk::default());
    for lines in lines.chunks(chunk_lines) {
        for (number, line) in lines {
            encoder.write_typed((Type::Long, Type::Text), &number.to_be_bytes(), line.as_bytes()).unwrap();
        }
        encoder.seal(&mut chunk).unwrap();
        part.append(&chunk).unwrap();
    }
    part.close().unwrap();
}

/// `lines`, each after its number and a tab.
fn numbered(lines: &str) -> String {
    lines.lines().enumerate().map(|(number, line)| format!("{number}\t{line}\n")).collect()
}

/// Lines that barely compress.
fn random_lines(count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = |_| (0..random.usize(..200)).map(|_| random.alphanumeric()).chain(['\n']).collect::<String>();
    (0..count).map(&mut line).collect()
}
