//! The side files that a definition declares: their names, and how they are shipped and loaded.

use std::collections::BTreeSet;
use std::io::Read;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use howdah_core::conf;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_runtime::spec::{SideFile, SideFileKind, StepSpec};
use howdah_runtime::task::TaskContext;
use howdah_store::Files;

/// The contents of a [side file](super::Job::side_file). Mappers and reducers use it as the value itself.
pub struct Side<T>(Arc<OnceLock<T>>);

impl<T> Clone for Side<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Side<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.get().expect("a side file can be used only inside a mapper or a reducer")
    }
}

/// Reads a local copy into its [`Side`], unless that has been done.
type Loader = dyn Fn(&std::path::Path) -> Result + Send + Sync;

/// One side file of a definition.
pub(super) struct Declaration {
    /// As the definition gave it.
    pub path: String,
    load: Box<Loader>,
}

impl Declaration {
    /// `read` gets the bytes of a local copy, and `load` makes the value from them.
    pub fn new<T: Send + Sync + 'static>(
        path: &str,
        read: fn(&std::path::Path) -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T> + Send + Sync + 'static,
    ) -> (Self, Side<T>) {
        let side = Side(Arc::default());
        let slot = side.0.clone();
        let loader = move |copy: &std::path::Path| {
            if slot.get().is_none() {
                let value = load(&read(copy)?)?;
                slot.get_or_init(|| value);
            }
            Ok(())
        };
        (Self { path: path.to_owned(), load: Box::new(loader) }, side)
    }
}

/// A file's bytes. A byte order mark is dropped, and after one UTF-16 becomes UTF-8.
pub(super) fn read_text(path: &std::path::Path) -> Result<Vec<u8>> {
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let mut text = Vec::new();
    decoder.utf8_passthru(true).strip_bom(true).build(std::fs::File::open(path)?).read_to_end(&mut text)?;
    Ok(text)
}

/// The name after the `#` of a path, or else the file's own.
fn own_name(path: &str) -> &str {
    path.rsplit(['/', '#']).next().unwrap_or(path)
}

/// The name under which the side file at `path` is shipped: its own, unless another of the `declared` has that too.
///
/// A task on a cluster must find the same name, so it depends neither on any file nor on the order of the calls.
pub(super) fn shipped_name(declared: &[Declaration], path: &str) -> String {
    let name = own_name(path);
    let paths: BTreeSet<&str> = declared.iter().map(|side| side.path.as_str()).collect();
    let has_namesake = paths.iter().any(|&other| other != path && own_name(other) == name);
    match paths.iter().position(|&other| other == path) {
        Some(rank) if has_namesake && path != name => format!("howdah-file-{rank}"),
        _ => name.to_owned(),
    }
}

/// Adds each declared file to `-files`, unless one that is there already stands in for it.
pub(super) fn ship(declared: &[Declaration], job: &mut StepSpec) -> Result {
    let given = job.side_files.clone();
    for Declaration { path, .. } in declared {
        let name = shipped_name(declared, path);
        if let Some(other) = given.named(&name) {
            // A bare name asks for whatever is shipped under it. A path is replaced only on request.
            if *path != name && !given.is_alias(&name) && !is_same_file(path, other, &job.files) {
                let cause = format!("two side files are called {name}: the job's {path}, and {}", other.path);
                let hint = format!("to put one in the other's place, write -files {}#{name}", other.path);
                return Err(Error::usage(cause).with_hint(hint));
            }
            continue;
        }
        if name == own_name(path) {
            job.ship(conf::qualify_side_file(path)?)?;
        } else {
            refuse_unclear_stand_in(declared, own_name(path), &given)?;
            let item = conf::qualify_side_file(path)?;
            let uri = item.rsplit_once('#').map_or(item.as_str(), |(uri, _)| uri);
            job.ship(format!("{uri}#{name}"))?;
        }
    }
    Ok(())
}

fn is_same_file(path: &str, other: &SideFile, files: &Files) -> bool {
    let own = conf::qualify_side_file(path).and_then(|item| SideFile::parse(&item, SideFileKind::File, files));
    own.is_ok_and(|own| own == *other)
}

/// Fails if `-files` gives a file the `name` that several of the `declared` share, and none of them is just that name.
fn refuse_unclear_stand_in(declared: &[Declaration], name: &str, given: &[SideFile]) -> Result {
    let paths: Vec<_> = declared.iter().map(|side| side.path.as_str()).filter(|path| own_name(path) == name).collect();
    match given.iter().find(|other| other.name == name) {
        Some(other) if !paths.contains(&name) => {
            let cause = format!("{} is shipped as {name}, which could mean {}", other.path, paths.join(" or "));
            Err(Error::usage(cause).with_hint("in the definition, give each a name of its own, as in PATH#NAME"))
        }
        _ => Ok(()),
    }
}

/// Loads the copies that a task has been given.
pub(super) fn load(declared: &[Declaration], ctx: &TaskContext) -> Result {
    for side in declared {
        let loaded = match ctx.side_files().get(&shipped_name(declared, &side.path)) {
            Some(copy) => (side.load)(copy).map_err(|error| error.or_kind(ErrorKind::BadData)),
            None => Err(Error::msg("it was not shipped with the job")),
        };
        loaded.context(|| format!("side file {}", side.path))?;
    }
    Ok(())
}
