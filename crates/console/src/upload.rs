//! Streams request bodies into files.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use futures::StreamExt;
use howdah_core::{Context, Error, Result, os};
use howdah_jvm::Jar;
use howdah_store::{CreateOptions, NewFile, Path, Unsynced, wants_sync};
use serde_json::{Value, json};

use crate::browse::Entry;
use crate::reply::{HttpError, HttpResult};
use crate::state::{Console, KEPT_FOR, random_hex};

/// An upload that sends nothing for this long is given up.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// The programs that have been uploaded, each in a directory of its own so that it keeps its name.
pub struct Uploads {
    dir: PathBuf,
    /// The most bytes in one upload.
    pub limit: u64,
}

impl Uploads {
    /// Makes `dir` if it is missing.
    pub fn open(dir: &std::path::Path, limit: u64) -> Result<Self> {
        Ok(Self {
            dir: os::create_private_dir(dir).and_then(|()| dir.canonicalize()).context(|| dir.display())?,
            limit,
        })
    }

    /// Removes the uploads that no job has used for [`KEPT_FOR`].
    pub fn prune(&self) -> Result {
        for entry in fs::read_dir(&self.dir)? {
            let entry = entry?;
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR) {
                os::remove_tree(&entry.path())?;
            }
        }
        Ok(())
    }
}

/// Reads the path of a program or of a file that goes with one: an upload, or a file under a root.
pub fn resolve(console: &Console, text: &str) -> Result<PathBuf> {
    let path = Path::parse(text)?;
    if matches!(path.scheme(), None | Some("file"))
        && let Some(holder) = path.as_std().parent().filter(|holder| holder.parent() == Some(&console.uploads.dir))
    {
        let renew = || fs::File::open(holder)?.set_modified(std::time::SystemTime::now());
        let renewed = fs::metadata(path.as_std()).and_then(|_| renew()).context(|| text);
        return renewed.map(|()| path.as_std().to_owned()).map_err(|error| error.with_hint("upload it again"));
    }
    // As on the command line, a program without a scheme is on this machine whatever the default file system.
    let text = match path.scheme() {
        None => Path::local(&console.access.directory.join(path.as_std())).to_string(),
        Some(_) => text.to_owned(),
    };
    match console.access.readable(&text)?.1.path {
        path if path.is_local() => Ok(path.as_std().to_owned()),
        path => Err(Error::usage(format!("{path} is not on the console's machine")).with_hint("upload it")),
    }
}

/// Stores a jar, a script or an executable.
pub fn program(console: &Console, name: &str, body: Body) -> HttpResult<Entry> {
    if name.contains(['/', ',', '#']) || name.contains(char::is_control) || [".", ".."].contains(&name) {
        let error = Error::usage(format!("{name:?} cannot be the name of a job's file"));
        return Err(error.with_hint("Hadoop gives / , and # a meaning there; rename the file").into());
    }
    let holder = console.uploads.dir.join(random_hex::<6>()?);
    os::create_private_dir(&holder)?;
    let stored = store(console, &Path::local(&holder.join(name)), Some(0o700), body);
    if stored.is_err() {
        let _ = os::remove_tree(&holder);
    }
    stored
}

/// Stores a new file at a path of the user's choice.
pub fn file(console: &Console, path: &str, body: Body) -> HttpResult<Entry> {
    store(console, &console.access.resolve(path)?, None, body)
}

/// The classes of a jar that can be run.
pub fn main_classes(console: &Console, path: &str) -> Result<Value> {
    let mut jar = Jar::open(&resolve(console, path)?)?;
    Ok(json!({ "manifest": jar.manifest_main_class()?, "classes": jar.main_classes()? }))
}

fn store(console: &Console, path: &Path, mode: Option<u32>, body: Body) -> HttpResult<Entry> {
    let system = console.access.system(path)?;
    check_size(body.size_hint().lower(), console.uploads.limit)?;
    let mut unsynced = Unsynced::default();
    unsynced.add_name(path);
    let mut file = NewFile::create(system.clone(), path, CreateOptions { mode, ..CreateOptions::default() })?;
    receive(body, console.uploads.limit, &mut file)?;
    if wants_sync(&console.conf)? {
        file.commit_durably()?;
        unsynced.sync()?;
    } else {
        file.commit()?;
    }
    Ok(system.existing(path)?.into())
}

fn receive(body: Body, limit: u64, file: &mut impl Write) -> HttpResult<()> {
    let runtime = tokio::runtime::Handle::current();
    let mut chunks = body.into_data_stream();
    let mut size = 0;
    let timed_out = |_| {
        HttpError(
            StatusCode::REQUEST_TIMEOUT,
            Error::msg(format!("the upload sent nothing for {} s", IDLE_TIMEOUT.as_secs())),
        )
    };
    while let Some(chunk) = runtime.block_on(tokio::time::timeout(IDLE_TIMEOUT, chunks.next())).map_err(timed_out)? {
        let chunk = chunk.context(|| "the upload was cut off")?;
        size += chunk.len() as u64;
        check_size(size, limit)?;
        file.write_all(&chunk)?;
    }
    Ok(())
}

fn check_size(size: u64, limit: u64) -> HttpResult<()> {
    if size <= limit {
        return Ok(());
    }
    let error = Error::msg(format!("the upload is larger than the limit of {limit} bytes"));
    Err(HttpError(StatusCode::PAYLOAD_TOO_LARGE, error.with_hint("howdah serve --upload-limit SIZE raises it")))
}
