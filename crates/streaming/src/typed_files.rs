//! `dumptb` and `loadtb`: files to and from a stream of typed bytes.

use std::io::{Read, Write};

use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_core::{Context, Result};
use howdah_format::split::{Api, FileRange};
use howdah_format::{Chunk, InputFormat, OutputFormat};
use howdah_store::commit::{self, TempDir};
use howdah_store::{CreateOptions, Files, Path, copy_stream};

use super::map::each_record;
use super::pipe::{Framing, Parser, PipeInput, PipeOutput};

/// Writes the keys and values of the text files and SequenceFiles that `pattern` names to `out`, as typed bytes.
pub fn dump_typed_bytes(conf: &Configuration, pattern: &Path, out: &mut dyn Write) -> Result {
    let (files, mut conf) = (Files::new(conf)?, conf.clone());
    conf.set("mapred.input.format.class", "org.apache.hadoop.streaming.AutoInputFormat");
    let format = InputFormat::from_conf(&conf)?;
    let mut reader = format.reader(&files);
    let (layout, mut piece) =
        (PipeInput { framing: Framing::TypedBytes, separator: Vec::new(), ignore_key: false }, Vec::new());
    for file in format.list(&files, std::slice::from_ref(pattern), Api::Old)? {
        reader.open(&FileRange::of(&file, 0, file.len))?;
        while let Some(batch) = reader.next_batch()? {
            piece.clear();
            each_record(&batch, |key, value| layout.write(batch.types, key, value, &mut piece))?;
            out.write_all(&piece)?;
        }
    }
    Ok(out.flush()?)
}

/// Stores the typed bytes of `input` in a new SequenceFile, which appears only when it is complete.
pub fn load_typed_bytes(conf: &Configuration, path: &Path, input: &mut dyn Read) -> Result {
    let files = Files::new(conf)?;
    let path = files.qualify(path)?;
    commit::check_absent(&files, &path)?;
    let target = files.of(&path)?;
    // In a bucket a rename would be a second copy, and an upload shows only when it is whole anyway.
    let temporary = if target.creates_atomically() {
        TempDir::inside(&howdah_core::os::disk_temp_dir())?
    } else {
        TempDir::near(&files, &path, &howdah_runtime::task::JobId::fresh().to_string())?
    };
    let format = OutputFormat::sequence_file(Type::TypedBytes, Type::TypedBytes);
    let (mut writer, mut encoder, mut chunk) =
        (format.part(&files, temporary.path(), "data")?, format.encoder(), Chunk::default());
    let layout = PipeOutput { framing: Framing::TypedBytes, separator: Vec::new(), key_fields: 1 };
    let mut parser = Parser::new(&layout, howdah_format::record_limit(conf)?);
    loop {
        let read = input.read(parser.space())?;
        let mut sink = |key: &[u8], value: &[u8]| encoder.write_typed(layout.types(), key, value);
        if read == 0 {
            parser.finish(&mut sink).context(|| "standard input")?;
            break;
        }
        parser.advance(read, &mut sink).context(|| "standard input")?;
        encoder.seal(&mut chunk)?;
        writer.append(&chunk)?;
    }
    writer.close()?;
    let draft = temporary.path().join("data");
    if target.creates_atomically() {
        let mut upload = target.create(&path, CreateOptions::default())?;
        copy_stream(&mut files.of(&draft)?.open(&draft)?.stream(0..u64::MAX), &mut upload)?;
        return upload.close();
    }
    commit::sync_output(conf, temporary.path())?;
    commit::put_in_place(&files, conf, &draft, &path)
}
