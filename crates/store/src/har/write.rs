//! Writing `_index` and `_masterindex`.

use std::io::{BufWriter, Write};

use howdah_core::Result;
use howdah_core::partition::hash_string;

use super::lines::encode;
use super::{INDEX, MASTER_INDEX, VERSION};
use crate::new_file::COPY_BUFFER;
use crate::{CreateOptions, FileStatus, FileSystem, Path};

/// How many lines of `_index` make one range of `_masterindex`, as in Hadoop's `HadoopArchives`.
const LINES_IN_RANGE: usize = 1000;

/// Gathers the index of a new archive. Paths start with a slash, at the archive's root.
#[derive(Default)]
pub struct IndexWriter {
    /// Each line, after the hash code of its path.
    lines: Vec<(i32, String)>,
}

impl IndexWriter {
    /// Adds a directory that holds the entries `names`.
    pub fn add_directory(&mut self, path: &str, original: &FileStatus, names: &[String]) {
        let mut fields = format!("dir {} 0 0", properties(original));
        for name in names {
            fields.push(' ');
            fields.push_str(&encode(name));
        }
        self.add(path, &fields);
    }

    /// Adds a file whose content is the `len` bytes from `start` in the file `part`.
    pub fn add_file(&mut self, path: &str, original: &FileStatus, part: &str, start: u64, len: u64) {
        self.add(path, &format!("file {part} {start} {len} {}", properties(original)));
    }

    fn add(&mut self, path: &str, fields: &str) {
        self.lines.push((hash_string(path) & i32::MAX, format!("{} {fields} \n", encode(path))));
    }

    /// Writes both files into `dir`. Older readers find a path by its hash code, so the lines are in that order.
    pub fn write(mut self, fs: &dyn FileSystem, dir: &Path, options: CreateOptions) -> Result {
        self.lines.sort_unstable();
        let mut file = fs.create(&dir.join(INDEX), options)?;
        let mut index = BufWriter::with_capacity(COPY_BUFFER, &mut file);
        let mut master = format!("{VERSION} \n");
        let (mut first_hash, mut start) = (0, 0);
        for range in self.lines.chunks(LINES_IN_RANGE) {
            let (mut last_hash, mut end) = (first_hash, start);
            for (hash, line) in range {
                index.write_all(line.as_bytes())?;
                (last_hash, end) = (*hash, end + line.len());
            }
            master += &format!("{first_hash} {last_hash} {start} {end} \n");
            (first_hash, start) = (last_hash, end);
        }
        index.flush()?;
        drop(index);
        file.close()?;
        fs.write(&dir.join(MASTER_INDEX), master.as_bytes(), options)
    }
}

fn properties(file: &FileStatus) -> String {
    encode(&format!("{} {} {} {}", file.modified, file.mode, encode(&file.owner), encode(&file.group)))
}
