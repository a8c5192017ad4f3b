//! Copies files, end to end, into the parts of an archive.

use std::io::{BufWriter, Read, Write};

use howdah_core::Result;
use howdah_core::os::Threads;
use howdah_store::har::IndexWriter;
use howdah_store::{FileStatus, FileSystem, WriteFile};

use super::check_signals;

/// Files are fetched several at once, in batches of at most this many bytes. A larger one is streamed.
const BATCH_BYTES: u64 = 16 << 20;
const BATCH_FILES: usize = 4096;

const BUFFER: usize = 256 << 10;

/// A file to be archived, after its path in the archive.
pub type Source<'a> = (&'a str, &'a FileStatus);

/// The files of each part; there is always one. As in Hadoop, parts are about equal, and so up to twice `part_size`.
pub fn divide<'a>(files: &'a [Source<'a>], part_size: u64) -> Vec<&'a [Source<'a>]> {
    let total: u64 = files.iter().map(|(_, file)| file.len).sum();
    let share = total / (total / part_size).max(1);
    let mut parts = runs(files, share, usize::MAX);
    if parts.is_empty() {
        parts.push(&[]);
    }
    parts
}

/// Cuts `files` into runs within both limits. A file of more than `most_bytes` shares its run only with empty ones.
fn runs<'a>(files: &'a [Source<'a>], most_bytes: u64, most_files: usize) -> Vec<&'a [Source<'a>]> {
    let mut runs = Vec::new();
    let (mut start, mut bytes) = (0, 0);
    for (place, (_, file)) in files.iter().enumerate() {
        if (bytes > 0 && bytes + file.len > most_bytes) || place - start == most_files {
            runs.push(&files[start..place]);
            (start, bytes) = (place, 0);
        }
        bytes += file.len;
    }
    if start < files.len() {
        runs.push(&files[start..]);
    }
    runs
}

/// Fills and closes the part `name`, and adds its files to `index` with the lengths that they had when they were read.
pub fn write(
    source: &dyn FileSystem,
    files: &[Source],
    name: &str,
    mut part: Box<dyn WriteFile>,
    index: &mut IndexWriter,
) -> Result {
    part.expect_len(files.iter().map(|(_, file)| file.len).sum());
    let mut buffered = BufWriter::with_capacity(BUFFER, &mut part);
    let mut start = 0;
    for batch in runs(files, BATCH_BYTES, BATCH_FILES) {
        let fetched = Threads::up_to(source.parallel_files()).try_map(batch, |(_, file)| fetch(source, file))?;
        for ((path, file), content) in batch.iter().zip(fetched) {
            let len = match content {
                Some(bytes) => {
                    buffered.write_all(&bytes)?;
                    bytes.len() as u64
                }
                None => stream(source, file, &mut buffered)?,
            };
            index.add_file(path, file, name, start, len);
            start += len;
        }
    }
    buffered.flush()?;
    drop(buffered);
    part.close()
}

/// The content of a file, unless it is too large to hold.
fn fetch(source: &dyn FileSystem, file: &FileStatus) -> Result<Option<Vec<u8>>> {
    check_signals()?;
    if file.len > BATCH_BYTES {
        return Ok(None);
    }
    let open = source.open_known(file)?;
    // It has grown, by any amount.
    if open.len() > file.len {
        return Ok(None);
    }
    let mut content = vec![0; open.len() as usize];
    open.stream(0..u64::MAX).read_exact(&mut content)?;
    Ok(Some(content))
}

/// Copies a file, and returns its length.
fn stream(source: &dyn FileSystem, file: &FileStatus, part: &mut dyn Write) -> Result<u64> {
    let mut content = source.open_known(file)?.stream(0..u64::MAX);
    let mut buffer = vec![0; BUFFER];
    let mut len = 0;
    loop {
        check_signals()?;
        let count = content.read(&mut buffer)?;
        if count == 0 {
            return Ok(len);
        }
        part.write_all(&buffer[..count])?;
        len += count as u64;
    }
}
