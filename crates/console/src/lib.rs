//! howdah's web console: the pages under `web/`, and the REST API that they call.
//!
//! The API reads jobs, files and split plans with the same libraries as the command line. It never runs a job itself:
//! it starts the command line that it shows to the user, and finds the job by its record.
//!
//! It must not know how a job is defined or executed, nor how the `howdah` command reads its arguments. What it needs
//! of that command, it is given as a [`Host`].

mod access;
mod again;
mod browse;
mod catalog;
mod check;
mod command;
mod download;
mod guard;
mod jobs;
mod output;
mod pages;
mod plan;
mod reply;
mod request;
mod routes;
mod runs;
mod state;
mod text;
mod upload;

use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Result};
use howdah_store::{FileStatus, Files};
use serde::Serialize;

use self::guard::Guard;
pub use self::runs::supervise;
use self::state::Console;

/// How many requests may read or write files at once. The others wait.
const BLOCKING_THREADS: usize = 64;

/// How the user wants the console to run.
pub struct Settings {
    /// Hadoop's configuration.
    pub conf: Configuration,
    /// The directory that `conf` was read from, if jobs would not find it by themselves.
    pub config_dir: Option<PathBuf>,
    /// Where to listen. Port 0 takes any free one.
    pub address: SocketAddr,
    /// The address at which a reverse proxy offers the console.
    pub public_url: Option<String>,
    /// The directories whose files the console may read and change.
    pub roots: Vec<PathBuf>,
    /// How many jobs run at once.
    pub parallel: NonZeroUsize,
    /// How many more may wait.
    pub queue: NonZeroUsize,
    /// The size of the largest file that may be uploaded, in bytes.
    pub upload_limit: u64,
}

/// What the console needs of the executable that it is part of.
///
/// That executable must also call [`supervise`] when it is started as `serve --supervise DIR`, and take `--dry-run`.
pub struct Host {
    /// Its version.
    pub version: &'static str,
    /// The jobs that it runs as `example NAME`.
    pub examples: Vec<Example>,
    /// Turns the bytes of a file into the text that `fs -text` prints.
    pub decode: fn(&Files, &FileStatus, Stream) -> Result<FileText>,
}

/// A built-in job, as the pages offer it.
#[derive(Serialize)]
pub struct Example {
    /// What it is called.
    pub name: &'static str,
    /// Its operands.
    pub usage: &'static str,
    /// What it does.
    pub about: &'static str,
}

/// Bytes that are read once, from start to end.
pub type Stream = Box<dyn Read + Send>;

/// The text of a file.
pub struct FileText {
    /// The text.
    pub stream: Stream,
    /// Whether it differs from the file's own bytes, as it does for a compressed file.
    pub is_decoded: bool,
    /// How many of the file's own bytes have been decoded so far.
    pub bytes_read: Arc<AtomicU64>,
}

/// Prints the console's address, and serves it until the process ends.
pub fn serve(settings: Settings, host: Host) -> Result {
    let guard = Guard::new(settings.public_url.as_deref())?;
    let listener = TcpListener::bind(settings.address)
        .context(|| format!("cannot listen on {} port {}", settings.address.ip(), settings.address.port()))
        .map_err(|error| error.with_hint("choose another port with --port"))?;
    listener.set_nonblocking(true)?;
    let console = Console::start(settings, host)?;
    howdah_store::delete_drafts_on_signal();

    let roots = console.access.root_names();
    eprintln!("Jobs run as {}. Configuration: {}.", howdah_core::os::user_name(), console.conf.source());
    eprintln!("The console can read and change files under {}.", roots.join(", "));
    eprintln!("Listening on {}. Whoever has this address can run code as you:", listener.local_addr()?);
    println!("{}", guard.address(listener.local_addr()?));

    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(BLOCKING_THREADS).build()?;
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        axum::serve(listener, routes::router(console, guard)).await
    })?;
    Ok(())
}
