//! A list that is written now and read later, and may be too long for memory.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::marker::PhantomData;

use howdah_core::{Context, Result, os};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Lines of JSON in an unnamed file, which is made with the first of them.
pub struct Spool<T>(Option<BufWriter<File>>, PhantomData<T>);

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Self(None, PhantomData)
    }
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn push(&mut self, record: &T) -> Result {
        let dir = os::disk_temp_dir;
        let file = match &mut self.0 {
            Some(file) => file,
            None => {
                self.0.insert(BufWriter::new(tempfile::tempfile_in(dir()).context(|| dir().display().to_string())?))
            }
        };
        write_record(file, record)
    }

    /// All that has been pushed, in order.
    pub fn read(&mut self) -> Result<impl Iterator<Item = Result<T>>> {
        let mut written = None;
        if let Some(file) = &mut self.0 {
            file.rewind()?;
            written = Some(read_records(file.get_ref()));
        }
        Ok(written.into_iter().flatten())
    }
}

pub fn write_record(out: &mut impl Write, record: &impl Serialize) -> Result {
    serde_json::to_writer(&mut *out, record)?;
    Ok(out.write_all(b"\n")?)
}

pub fn read_records<T: DeserializeOwned>(lines: impl Read) -> impl Iterator<Item = Result<T>> {
    BufReader::new(lines).lines().map(|line| Ok(serde_json::from_str(&line?)?))
}
