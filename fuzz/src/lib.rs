//! What the fuzz targets share: seeds, a directory, and reading and writing records.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_format::split::FileRange;
use howdah_format::{Chunk, InputFormat, OutputFormat};
use howdah_store::{Files, Path};

/// The codecs that can be written.
pub const CODECS: [&str; 6] = ["GzipCodec", "DefaultCodec", "BZip2Codec", "SnappyCodec", "Lz4Codec", "ZStandardCodec"];

/// A directory of this process's own.
pub static DIR: LazyLock<PathBuf> = LazyLock::new(|| {
    let parent = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("target");
    tempfile::Builder::new().prefix("scratch-").tempdir_in(parent).unwrap().keep()
});

static FILES: LazyLock<Files> = LazyLock::new(|| Files::new(&Configuration::empty()).unwrap());

/// Puts valid inputs in the corpus that `fuzz/run` names, before the fuzzer loads it.
pub fn seed(inputs: impl IntoIterator<Item: AsRef<[u8]>>) {
    let Some(corpus) = env::var_os("HOWDAH_FUZZ_CORPUS").map(PathBuf::from) else { return };
    for (i, input) in inputs.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{i}")), input).unwrap();
    }
}

/// Writes a file in [`DIR`].
pub fn store(name: &str, content: &[u8]) -> PathBuf {
    let path = DIR.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Some file systems flush a file that is truncated and written again.
    let _ = fs::remove_file(&path);
    fs::write(&path, content).unwrap();
    path
}

/// The suffix and the bytes of a small part with numbers as keys, compressed with `codec`.
pub fn part(codec: &str, settings: &[(&str, &str)]) -> (String, Vec<u8>) {
    let mut conf = Configuration::from_pairs(settings.iter().copied());
    conf.set("mapreduce.output.fileoutputformat.compress", true);
    conf.set("mapreduce.output.fileoutputformat.compress.codec", codec);
    conf.set("mapreduce.job.output.key.class", Type::Int.class());
    let dir = tempfile::tempdir().unwrap();
    let format = OutputFormat::from_conf(&conf, &Path::local("/out".as_ref())).unwrap();
    let mut part = format.part(&FILES, &Path::local(dir.path()), "part").unwrap();
    let mut encoder = format.encoder();
    let mut chunk = Chunk::default();
    for key in 0..3i32 {
        encoder.write_typed((Type::Int, Type::Text), &key.to_be_bytes(), b"some text, some text").unwrap();
        encoder.seal(&mut chunk).unwrap();
        part.append(&chunk).unwrap();
    }
    part.close().unwrap();
    let file = dir.path().read_dir().unwrap().next().unwrap().unwrap();
    (file.file_name().to_str().unwrap()["part".len()..].to_owned(), fs::read(file.path()).unwrap())
}

/// The keys and values of a file that is read in ranges of `size` bytes.
pub fn read(file: &std::path::Path, size: u64, settings: &[(&str, &str)]) -> Result<Vec<[Vec<u8>; 2]>> {
    let mut conf = Configuration::from_pairs(settings.iter().copied());
    conf.set("howdah.record.max-size", "64k");
    let mut reader = InputFormat::from_conf(&conf)?.reader(&FILES);
    let file_length = file.metadata()?.len();
    let mut records = Vec::new();
    for start in (0..file_length.max(1)).step_by(size as usize) {
        reader.open(&FileRange {
            version: None,
            path: Path::local(file),
            start,
            length: size.min(file_length - start),
            file_length,
        })?;
        while let Some(batch) = reader.next_batch()? {
            records.extend(
                batch.spans.iter().map(|span| [batch.key(span, &mut [0; 8]).to_vec(), batch.value(span).to_vec()]),
            );
            if records.len() > 100_000 {
                return Err(howdah_core::Error::msg("more records than are worth comparing"));
            }
        }
    }
    Ok(records)
}
