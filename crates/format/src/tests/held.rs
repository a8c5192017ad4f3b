//! Output by key with more files than a part keeps open.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use howdah_core::Error;
use howdah_store::{CreateOptions, FileStatus, FileSystem, ReadFile, WriteFile};
use parking_lot::Mutex;

use super::*;

/// A store on which each file can be created once, and never appended to.
#[derive(Clone, Default)]
struct WriteOnce(Arc<Mutex<BTreeMap<Path, Vec<u8>>>>);

struct Upload(WriteOnce, Path);

impl FileSystem for WriteOnce {
    fn status(&self, _: &Path) -> Result<Option<FileStatus>> {
        unreachable!("a part only writes")
    }

    fn list(&self, _: &Path) -> Result<Vec<FileStatus>> {
        unreachable!("a part only writes")
    }

    fn open(&self, _: &Path) -> Result<Arc<dyn ReadFile>> {
        unreachable!("a part only writes")
    }

    fn create(&self, path: &Path, _: CreateOptions) -> Result<Box<dyn WriteFile>> {
        assert_eq!(self.0.lock().insert(path.clone(), Vec::new()), None, "{path} was opened twice");
        Ok(Box::new(Upload(self.clone(), path.clone())))
    }

    fn delete(&self, path: &Path, _: bool) -> Result<bool> {
        Ok(self.0.lock().remove(path).is_some())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.0.lock().get_mut(&self.1).unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Upload {
    fn close(self: Box<Self>) -> Result {
        Ok(())
    }
}

/// Writes seeded records under 100 keys, and returns the part with what each file must hold.
fn interleave(files: &Files, dir: &Path, workspace: Workspace) -> (PartWriter, BTreeMap<Path, Vec<u8>>) {
    let format = OutputFormat::from_conf(&conf(&[("howdah.output.by-key", "true")]), dir).unwrap();
    let mut part = format.part(files, dir, "p").unwrap().with_workspace(workspace);
    let (mut encoder, mut chunk) = (format.encoder(), Chunk::default());
    let mut random = fastrand::Rng::with_seed(7);
    let mut expected = BTreeMap::<Path, Vec<u8>>::new();
    for round in 0..20 {
        for number in 0..300 {
            let key = random.u8(..100).to_string();
            // A few values are longer than one write.
            let padding = if number == 299 && round % 7 == 0 { 600_000 } else { random.usize(..20) };
            let value = format!("{round}.{number}{}", "x".repeat(padding));
            encoder.write(Some(key.as_bytes()), Some(value.as_bytes()));
            writeln!(expected.entry(dir.join(&key).join("p")).or_default(), "{value}").unwrap();
        }
        encoder.seal(&mut chunk).unwrap();
        part.append(&chunk).unwrap();
    }
    (part, expected)
}

fn on_a_server() -> (WriteOnce, Files, Path) {
    let (store, dir) = (WriteOnce::default(), Path::parse("hdfs://server/out").unwrap());
    (store.clone(), files().with_mount(&dir, Arc::new(store)), dir)
}

#[test]
fn a_file_on_a_server_is_opened_once_whatever_the_memory() {
    for memory in [0, 5_000, 100 << 20] {
        let (store, files, dir) = on_a_server();
        let (part, expected) = interleave(&files, &dir, Workspace { memory, ..Workspace::default() });
        assert_eq!(part.close().unwrap(), expected.values().map(|bytes| bytes.len() as u64).sum::<u64>());
        assert!(*store.0.lock() == expected, "with {memory} bytes");
    }
}

#[test]
fn local_files_are_whole_whatever_the_memory_and_need_no_spill_file() {
    for memory in [0, 5_000, 100 << 20] {
        let dir = tempfile::tempdir().unwrap();
        let workspace = Workspace { memory, dir: dir.path().join("missing"), ..Workspace::default() };
        let (part, expected) = interleave(&files(), &Path::local(dir.path()), workspace);
        part.close().unwrap();
        for (path, bytes) in expected {
            assert!(std::fs::read(path.as_std()).unwrap() == bytes, "{path} with {memory} bytes");
        }
    }
}

#[test]
fn a_part_that_is_stopped_while_it_closes_leaves_no_file() {
    let (store, files, dir) = on_a_server();
    let seen = store.clone();
    let check = Arc::new(move || if seen.0.lock().len() < 50 { Ok(()) } else { Err(Error::msg("killed")) });
    let (part, _) = interleave(&files, &dir, Workspace { check, ..Workspace::default() });
    assert_eq!(part.close().unwrap_err().message(), "killed");
    assert!(store.0.lock().is_empty());
}
