//! Requests to a running sandbox from another terminal: a line of JSON each way, over a socket in its directory.

use std::fmt::{self, Display};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use clap::Args;
use howdah_core::{Context, Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::directory::SandboxDir;

/// The socket's name in `run/`, which only the sandbox's owner can enter.
const SOCKET: &str = "control";
/// How long the sandbox waits for a caller to state its request.
const REQUEST_LIMIT: Duration = Duration::from_secs(5);

// A doc comment here would replace the command's own in its help.
#[derive(Args)]
#[group(multiple = false, conflicts_with_all = ["hadoop", "nodes", "hdfs_only", "failover", "settings"])]
#[command(next_help_heading = "Faults, for a sandbox that is running")]
pub(super) struct RequestOptions {
    /// Kill a daemon, such as datanode-2; a NodeManager's containers die with it
    #[arg(long, value_name = "DAEMON")]
    stop: Option<String>,
    /// Freeze a daemon, so that it answers nothing; a NodeManager's containers freeze with it
    #[arg(long, value_name = "DAEMON")]
    freeze: Option<String>,
    /// Let a frozen daemon go on
    #[arg(long, value_name = "DAEMON")]
    thaw: Option<String>,
    /// Kill a daemon if it runs, start it again, and wait until it is ready
    #[arg(long, value_name = "DAEMON")]
    restart: Option<String>,
}

impl RequestOptions {
    pub(super) fn request(&self) -> Option<Request> {
        let options = [
            (Action::Stop, &self.stop),
            (Action::Freeze, &self.freeze),
            (Action::Thaw, &self.thaw),
            (Action::Restart, &self.restart),
        ];
        options.into_iter().find_map(|(action, daemon)| Some(Request { action, daemon: daemon.clone()? }))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Action {
    Stop,
    Freeze,
    Thaw,
    Restart,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) action: Action,
    pub(super) daemon: String,
}

impl Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.action {
            Action::Stop => "Stopping",
            Action::Freeze => "Freezing",
            Action::Thaw => "Thawing",
            Action::Restart => "Restarting",
        };
        write!(f, "{verb} {}", self.daemon)
    }
}

/// An error on its way to the caller. The answer to a request is `null` or one of these.
#[derive(Serialize, Deserialize)]
struct Failure {
    is_usage: bool,
    message: String,
    hint: Option<String>,
}

/// Has the sandbox in `directory` carry out `request`, and waits until that is done.
pub(super) fn send(directory: &Path, request: &Request) -> Result {
    let stream = match at_socket(directory, UnixStream::connect) {
        Ok(stream) => stream,
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
            return Err(Error::new(ErrorKind::NotFound, format!("no sandbox is running in {}", directory.display())));
        }
        Err(error) => return Err(error).context(|| directory.display()),
    };
    let answer: Option<Failure> = write_line(&stream, request)
        .and_then(|()| read_line(&stream))
        .map_err(|_| Error::msg(format!("the sandbox in {} ended before it answered", directory.display())))?;
    let Some(failure) = answer else { return Ok(()) };
    let mut error = if failure.is_usage { Error::usage(failure.message) } else { Error::msg(failure.message) };
    if let Some(hint) = failure.hint {
        error = error.with_hint(hint);
    }
    Err(error)
}

/// The sandbox's end of the socket.
pub(super) struct Listener(UnixListener);

impl Listener {
    pub(super) fn bind(dir: &SandboxDir) -> Result<Self> {
        let bind = |name| {
            let _ = fs::remove_file(name);
            UnixListener::bind(name)
        };
        let listener = at_socket(&dir.join(""), bind).context(|| dir.path_text("run"))?;
        listener.set_nonblocking(true)?;
        Ok(Self(listener))
    }

    /// A request that is waiting, if there is one.
    pub(super) fn next_request(&self) -> Option<(Request, Caller)> {
        let (stream, _) = self.0.accept().ok()?;
        stream.set_nonblocking(false).ok()?;
        stream.set_read_timeout(Some(REQUEST_LIMIT)).ok()?;
        Some((read_line(&stream).ok()?, Caller(stream)))
    }
}

/// Whoever made a request, and waits for its outcome.
pub(super) struct Caller(UnixStream);

impl Caller {
    pub(super) fn answer(self, outcome: Result) {
        let failure = outcome.err().map(|error| Failure {
            is_usage: error.kind() == ErrorKind::Usage,
            message: error.message().to_owned(),
            hint: error.hint().map(str::to_owned),
        });
        // A caller that has left needs no answer.
        let _ = write_line(&self.0, &failure);
    }
}

/// Calls `open` from within `run/`, because a socket's whole path may have only about 100 bytes.
fn at_socket<T>(directory: &Path, open: impl FnOnce(&'static str) -> io::Result<T>) -> io::Result<T> {
    let before = env::current_dir();
    env::set_current_dir(directory.join("run"))?;
    let opened = open(SOCKET);
    if let Ok(before) = before {
        env::set_current_dir(before)?;
    }
    opened
}

fn write_line(mut stream: &UnixStream, message: &impl Serialize) -> Result {
    Ok(writeln!(stream, "{}", serde_json::to_string(message)?)?)
}

fn read_line<T: DeserializeOwned>(stream: &UnixStream) -> Result<T> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
