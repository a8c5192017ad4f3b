//! Carries the requests of one connection to the server, and its answers back.

use std::io::{self, BufReader, ErrorKind, Write};
use std::net::TcpStream;
use std::ops::ControlFlow;

use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};

use super::wire::{Head, copy_exactly};
use super::{Fault, Request, Shared};

type Connection = BufReader<TcpStream>;

fn buffered(stream: TcpStream) -> io::Result<Connection> {
    stream.set_nodelay(true)?;
    Ok(BufReader::with_capacity(256 << 10, stream))
}

/// Returns when either side has closed the connection, or a fault has cut it.
pub(super) fn serve(client: TcpStream, server_address: &str, shared: &Shared) -> io::Result<()> {
    let mut client = buffered(client)?;
    let mut server: Option<Connection> = None;
    loop {
        let mut head = Head::read(&mut client)?;
        let (method, target) = (head.word(0).to_owned(), head.word(1).to_owned());
        let mut request = Request { number: 0, method, target, headers: head.headers.clone() };
        let fault = shared.admit(&mut request);
        if fault == Some(Fault::CutBefore) || (fault == Some(Fault::Hold) && !shared.hold(request.number)) {
            return Ok(());
        }
        if head.header("expect").is_some() {
            head.headers.retain(|(name, _)| name != "expect");
            client.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        if let Some((answer, body)) = fault.as_ref().and_then(own_answer) {
            head.copy_body(&mut client, &mut io::sink())?;
            answer.write(client.get_mut())?;
            if request.method != "HEAD" {
                client.get_mut().write_all(body.as_bytes())?;
            }
            continue;
        }
        let connection = match server.take().filter(is_open) {
            Some(connection) => connection,
            None => buffered(TcpStream::connect(server_address)?)?,
        };
        let hold = || shared.hold(request.number);
        if exchange(&head, &mut client, server.insert(connection), fault, hold)?.is_break() {
            return Ok(());
        }
    }
}

/// Servers close idle connections, which must not look like a fault to the client.
fn is_open(server: &Connection) -> bool {
    recv(server.get_ref(), &mut [0; 1], RecvFlags::PEEK | RecvFlags::DONTWAIT).err() == Some(Errno::AGAIN)
}

/// Passes one request on, and says whether the connection can take another.
fn exchange(
    request: &Head,
    client: &mut Connection,
    server: &mut Connection,
    fault: Option<Fault>,
    hold: impl Fn() -> bool,
) -> io::Result<ControlFlow<()>> {
    if fault == Some(Fault::CutRequestBody) {
        if request.length() > 0 {
            request.write(server.get_mut())?;
            copy_exactly(client, server.get_mut(), request.length() / 2)?;
        }
        return Ok(ControlFlow::Break(()));
    }
    request.write(server.get_mut())?;
    request.copy_body(client, &mut UntilClosed(server.get_mut()))?;

    let answer = Head::read(server)?;
    let has_body = request.word(0) != "HEAD" && !matches!(answer.word(1), "204" | "304");
    if matches!(fault, Some(Fault::CutAfter | Fault::HoldAfter)) {
        // A server may send its head before it has finished, as S3 does when it completes an upload.
        let mut body = Vec::new();
        if has_body {
            answer.copy_body(server, &mut body)?;
        }
        if fault == Some(Fault::HoldAfter) && hold() {
            answer.write(client.get_mut())?;
            client.get_mut().write_all(&body)?;
            return Ok(ControlFlow::Continue(()));
        }
        return Ok(ControlFlow::Break(()));
    }
    answer.write(client.get_mut())?;
    if has_body && fault == Some(Fault::CutResponseBody) {
        copy_exactly(server, client.get_mut(), answer.length() / 2)?;
        return Ok(ControlFlow::Break(()));
    }
    if has_body {
        answer.copy_body(server, client.get_mut())?;
    }
    Ok(if answer.header("connection") == Some("close") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

/// A server may refuse a request and close before it has read the body. Its answer must still reach the client.
struct UntilClosed<'a>(&'a mut TcpStream);

impl Write for UntilClosed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => Ok(bytes.len()),
            outcome => outcome,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The head and the body, if the fault is one that the proxy answers itself.
fn own_answer(fault: &Fault) -> Option<(Head, String)> {
    let error = |code| {
        format!("<?xml version=\"1.0\"?>\n<Error><Code>{code}</Code><Message>A fault of the test</Message></Error>")
    };
    let (status, mut headers, body) = match fault {
        Fault::InternalError => (500, Vec::new(), error("InternalError")),
        Fault::SlowDown => (503, Vec::new(), error("SlowDown")),
        Fault::ErrorIn200 => (200, Vec::new(), error("InternalError")),
        Fault::Answer { status, headers, body } => (*status, headers.clone(), body.clone()),
        _ => return None,
    };
    headers.push(("content-length".to_owned(), body.len().to_string()));
    Some((Head { first_line: format!("HTTP/1.1 {status} Test"), headers }, body))
}
