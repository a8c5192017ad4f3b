//! A small HTTP server on loopback that stands in for a login service, or for a store that only a real cloud has.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::TEXT;

/// A request that a mock has had.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub method: String,
    pub path: String,
    /// The fields of the query and of a form, decoded.
    pub fields: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

impl Call {
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub struct Mock {
    /// As in `http://127.0.0.1:1234`.
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Mock {
    /// `answer` gives the status and the body.
    pub fn start(answer: impl Fn(&Call) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), calls: Arc::default() };
        let calls = mock.calls.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(call) = read_call(&stream) else { continue };
                calls.lock().unwrap().push(call.clone());
                let (status, body) = answer(&call);
                let about = "etag: \"1\"\r\nlast-modified: Mon, 01 Jan 2024 00:00:00 GMT\r\nconnection: close";
                let head = format!("HTTP/1.1 {status} Mock\r\n{about}\r\ncontent-length: {}\r\n\r\n", body.len());
                let _ = stream.write_all((head + if call.method == "HEAD" { "" } else { &body }).as_bytes());
            }
        });
        mock
    }

    /// A store with one object, `a`, for those who bring `Bearer good-token`.
    pub fn store() -> Self {
        Self::start(|call| match call.header("authorization") {
            "Bearer good-token" => object(call),
            _ => (403, String::new()),
        })
    }

    /// An OAuth service that gives `good-token` to everybody.
    pub fn tokens() -> Self {
        Self::start(|_| (200, r#"{"access_token": "good-token", "expires_in": "3600"}"#.into()))
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// The one request that it has had since this was last asked.
    #[track_caller]
    pub fn take_call(&self) -> Call {
        let mut calls = std::mem::take(&mut *self.calls.lock().unwrap());
        assert_eq!(calls.len(), 1, "{calls:#?}");
        calls.remove(0)
    }
}

/// The answer of a store that has only the object `a`.
pub fn object(call: &Call) -> (u16, String) {
    if call.path.ends_with("/a") {
        (200, TEXT.into())
    } else if call.fields.contains_key("prefix") {
        (200, "<ListBucketResult/>".into())
    } else {
        (404, String::new())
    }
}

fn read_call(stream: &TcpStream) -> io::Result<Call> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let words: Vec<&str> = first.split(' ').collect();
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let mut call = Call { method: words[0].into(), path: path.into(), ..Call::default() };
    for line in lines {
        let (name, value) = line.split_once(':').unwrap();
        call.headers.insert(name.to_ascii_lowercase(), value.trim().into());
    }
    let mut body = String::new();
    reader.take(call.header("content-length").parse().unwrap_or(0)).read_to_string(&mut body)?;
    for (name, value) in query.split('&').chain(body.split('&')).filter_map(|field| field.split_once('=')) {
        call.fields.insert(name.into(), decode(value));
    }
    Ok(call)
}

fn decode(text: &str) -> String {
    let spaced = text.replace('+', " ");
    let mut pieces = spaced.split('%');
    let mut decoded = pieces.next().unwrap().to_owned();
    for piece in pieces {
        decoded.push(u8::from_str_radix(&piece[..2], 16).unwrap().into());
        decoded += &piece[2..];
    }
    decoded
}
