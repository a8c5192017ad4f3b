//! Streams a file, or a directory as a tar archive, into a response.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::Response;
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::{FileStatus, FileSystem, Node};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde_json::{Value, json};
use tar::{EntryType, Header};
use tokio::sync::mpsc;

use crate::reply::{HttpResult, blocking};
use crate::state::{Console, random_hex};

/// How long a ticket waits to be used, and how long its outcome is kept.
const TICKET_LIFE: Duration = Duration::from_secs(60);
const CHUNK: usize = 256 << 10;

/// Each ticket lets its holder download one path once. A link cannot carry the token, and a cookie would reach the
/// host's other ports. A browser does not say why a download has failed, so the page asks the ticket.
#[derive(Default)]
pub struct Tickets(Mutex<HashMap<String, Ticket>>);

struct Ticket {
    path: String,
    stage: Stage,
    /// When it reached that stage.
    since: Instant,
}

/// How far a download is.
#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "stage", content = "error", rename_all = "lowercase")]
pub enum Stage {
    Issued,
    Sending,
    Sent,
    Failed(String),
}

impl Tickets {
    /// The tickets that have not expired.
    fn current(&self) -> MutexGuard<'_, HashMap<String, Ticket>> {
        let mut tickets = self.0.lock();
        tickets.retain(|_, ticket| ticket.stage == Stage::Sending || ticket.since.elapsed() < TICKET_LIFE);
        tickets
    }

    fn end(&self, id: &str, outcome: Result<(), &Error>) {
        if let Some(ticket) = self.0.lock().get_mut(id) {
            ticket.stage = outcome.map_or_else(|error| Stage::Failed(error.to_string()), |()| Stage::Sent);
            ticket.since = Instant::now();
        }
    }
}

/// Issues a ticket.
pub fn ticket(console: &Console, path: String) -> Result<Value> {
    console.access.readable(&path)?;
    let id = random_hex::<16>()?;
    console.tickets.current().insert(id.clone(), Ticket { path, stage: Stage::Issued, since: Instant::now() });
    Ok(json!({ "ticket": id }))
}

/// How far the download of a ticket is.
pub fn stage(console: &Console, id: &str) -> Result<Stage> {
    let stage = console.tickets.current().get(id).map(|ticket| ticket.stage.clone());
    stage.ok_or_else(|| Error::new(ErrorKind::NotFound, "this ticket has expired"))
}

/// Sends what a ticket is for.
pub async fn redeem(console: &'static Console, id: String) -> HttpResult<Response> {
    let path = match console.tickets.current().get_mut(&id) {
        Some(ticket) if ticket.stage == Stage::Issued => {
            ticket.stage = Stage::Sending;
            ticket.path.clone()
        }
        _ => return Err(Error::new(ErrorKind::NotFound, "this link is used up").into()),
    };
    send(console, path, move |outcome| console.tickets.end(&id, outcome)).await
}

/// Always an attachment, so that no file is ever drawn as a page of the console. A failure on the way breaks the
/// connection, so a part cannot pass for the whole. `ended` hears how it went.
pub async fn send(
    console: &'static Console,
    path: String,
    ended: impl Fn(Result<(), &Error>) + Send + 'static,
) -> HttpResult<Response> {
    blocking(move || {
        let open = || {
            let (system, status) = console.access.readable(&path)?;
            let file = if status.is_dir { None } else { Some(system.open(&status.path)?) };
            Result::<_>::Ok((system, status, file))
        };
        let (system, status, file) = open().inspect_err(|error| ended(Err(error)))?;
        let name = if status.path.name().is_empty() { "root".into() } else { status.path.name().to_owned() };
        let encoded: String = name.as_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
        let suffix = if status.is_dir { ".tar" } else { "" };
        let mut response = Response::builder()
            .header(CONTENT_TYPE, "application/octet-stream")
            .header(CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{encoded}{suffix}"));
        if let Some(file) = &file {
            response = response.header(CONTENT_LENGTH, file.len());
        }
        let (sender, mut receiver) = mpsc::channel(2);
        // A thread of its own, as a paused download would keep one of the pool's for ever.
        std::thread::Builder::new().spawn(move || {
            let mut out = BufWriter::with_capacity(CHUNK, Pipe(sender.clone()));
            let written = match file {
                Some(file) => io::copy(&mut file.stream(0..u64::MAX), &mut out).map(drop).map_err(Error::from),
                None => archive(console, &*system, status, &name, &mut out),
            };
            let written = written.and_then(|()| Ok(out.flush()?));
            ended(written.as_ref().copied());
            if let Err(error) = written {
                drop(sender.blocking_send(Err(error.into_io())));
            }
        })?;
        Ok(response.body(Body::from_stream(futures::stream::poll_fn(move |context| receiver.poll_recv(context))))?)
    })
    .await
}

/// Hands what is written to the response's body.
struct Pipe(mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .blocking_send(Ok(Bytes::copy_from_slice(bytes)))
            .map_err(|_| io::Error::other("the browser has stopped it"))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Links below the top are stored as links, and never followed. Pipes and devices are left out.
fn archive(console: &Console, system: &dyn FileSystem, top: FileStatus, name: &OsStr, out: impl Write) -> Result {
    // Dropping the builder would write the end marker, and so make a cut archive look whole.
    let mut tar = std::mem::ManuallyDrop::new(tar::Builder::new(out));
    let mut pending = vec![(std::path::PathBuf::from(name), FileStatus { node: Node::Plain, ..top })];
    while let Some((name, status)) = pending.pop() {
        let mut header = Header::new_gnu();
        header.set_mode(status.mode);
        header.set_mtime((status.modified / 1000).try_into().unwrap_or(0));
        header.set_size(0);
        match status.node {
            Node::Link | Node::BrokenLink => {
                header.set_entry_type(EntryType::Symlink);
                tar.append_link(&mut header, name, status.path.as_std().read_link()?)?;
            }
            Node::Plain if !status.is_dir => {
                let file = system.open(&status.path)?;
                header.set_size(file.len());
                tar.append_data(&mut header, name, file.stream(0..u64::MAX))?;
            }
            Node::Plain if console.access.allows(&status.path) => {
                header.set_entry_type(EntryType::Directory);
                tar.append_data(&mut header, &name, io::empty())?;
                let entries = system.list(&status.path)?.into_iter().rev();
                pending.extend(entries.map(|entry| (name.join(entry.path.name()), entry)));
            }
            // The console's own directory is left out. One that is refused because it cannot be reached is a failure.
            Node::Plain => drop(system.status(&status.path)?),
            Node::Special => {}
        }
    }
    Ok(tar.finish()?)
}
