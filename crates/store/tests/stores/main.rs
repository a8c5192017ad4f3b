//! Globs, copies and commits work alike on the local file system and on a store with no rename and no directories.

mod committing;
mod copying;
mod memory;
mod replacing;

use howdah_core::conf::Configuration;
use howdah_store::{CreateOptions, Files, Path};
use tempfile::TempDir;

/// An empty place on one store.
struct Place {
    files: Files,
    root: Path,
    _local: Option<TempDir>,
}

fn files() -> Files {
    howdah_store::register(memory::STORE);
    Files::new(&Configuration::empty()).unwrap()
}

impl Place {
    fn local(files: &Files) -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { files: files.clone(), root: Path::local(dir.path()), _local: Some(dir) }
    }

    fn in_memory(files: &Files) -> Self {
        Self { files: files.clone(), root: Path::parse("mem://bucket/").unwrap(), _local: None }
    }

    fn on_each_store() -> [Self; 2] {
        let files = files();
        [Self::local(&files), Self::in_memory(&files)]
    }

    fn write(&self, name: &str, text: &str) {
        let fs = self.files.of(&self.root).unwrap();
        fs.write(&self.root.join(name), text.as_bytes(), CreateOptions::default()).unwrap();
    }

    fn exists(&self, name: &str) -> bool {
        self.files.of(&self.root).unwrap().status(&self.root.join(name)).unwrap().is_some()
    }

    fn name_of(&self, path: &Path) -> String {
        path.as_std().strip_prefix(self.root.as_std()).unwrap().display().to_string()
    }

    /// `NAME=TEXT` for each file and `NAME/` for each empty directory, hidden ones included, in order.
    fn contents(&self) -> Vec<String> {
        let fs = self.files.of(&self.root).unwrap();
        let mut lines = Vec::new();
        let mut pending = fs.list(&self.root).unwrap();
        while let Some(entry) = pending.pop() {
            let name = self.name_of(&entry.path);
            if !entry.is_dir {
                lines.push(format!("{name}={}", String::from_utf8(fs.read(&entry.path).unwrap()).unwrap()));
                continue;
            }
            let children = fs.list(&entry.path).unwrap();
            if children.is_empty() {
                lines.push(format!("{name}/"));
            }
            pending.extend(children);
        }
        lines.sort();
        lines
    }
}

#[test]
fn globs_and_totals_need_only_listings() {
    for place in Place::on_each_store() {
        for name in ["logs/a/1.txt", "logs/a/2.gz", "logs/b/3.txt", "logs/c/4.txt"] {
            place.write(name, "xy");
        }
        let glob = |pattern| -> Vec<String> {
            let matches = place.files.glob(&place.root.join(pattern)).unwrap();
            matches.iter().map(|status| place.name_of(&status.path)).collect()
        };
        assert_eq!(glob("logs/{a,b}/*.txt"), ["logs/a/1.txt", "logs/b/3.txt"]);
        assert_eq!(glob("l?gs/[^a]"), ["logs/b", "logs/c"]);
        assert!(glob("logs/d/*").is_empty());

        let totals = place.files.of(&place.root).unwrap().summary(&place.root.join("logs")).unwrap();
        assert_eq!((totals.directories, totals.files, totals.len), (4, 4, 8));
    }
}

#[test]
fn what_a_store_lacks_is_refused_by_name() {
    let place = Place::in_memory(&files());
    place.write("a", "x");
    let fs = place.files.of(&place.root).unwrap();
    let error = fs.rename(&place.root.join("a"), &place.root.join("b")).unwrap_err();
    assert_eq!(error.message(), "mem://bucket/a: howdah does not support renaming on this file system");
    assert!(fs.mkdirs(&place.root.join("a"), None).is_err());
    assert_eq!(place.contents(), ["a=x"]);
}

#[test]
fn any_store_can_be_the_default() {
    howdah_store::register(memory::STORE);
    let files = Files::new(&Configuration::from_pairs([("fs.defaultFS", "mem://bucket")])).unwrap();
    let qualify = |text| files.qualify(&Path::parse(text).unwrap()).map(|path| path.to_string());
    assert_eq!(qualify("/a").unwrap(), "mem://bucket/a");
    assert_eq!(qualify("mem:///a").unwrap(), "mem://bucket/a");
    assert!(qualify("a").unwrap().starts_with("mem://bucket/user/"));
    assert!(qualify("hdfs:///a").unwrap_err().message().starts_with("Incomplete HDFS URI"));
    assert!(qualify("other://b/a").unwrap_err().to_string().contains("file:, hdfs:, viewfs:, har: and mem: paths"));
}

#[test]
fn an_authority_does_not_decide_the_store() {
    let place = Place::in_memory(&files());
    place.write("a", "x");
    let on_hdfs = place.files.of(&Path::parse("hdfs://bucket/a").unwrap());
    assert!(on_hdfs.is_err_and(|error| error.message().contains("`cluster` feature")));
}
