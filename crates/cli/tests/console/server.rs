//! A console for one test, and a client of its API.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use howdah_testkit::Scratch;
use howdah_testkit::sandbox::eventually;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

/// A running `howdah serve`. It is killed on drop.
pub struct Server {
    process: Child,
    /// As printed.
    pub address: String,
    /// Where it listens, without a slash at the end.
    pub site: String,
    pub token: String,
}

/// An HTTP response.
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    /// The body of a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.status < 300, "{}: {}", self.status, String::from_utf8_lossy(&self.body));
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Asserts the status and a part of the message of a refusal.
    #[track_caller]
    pub fn refused(self, status: u16, message: &str) {
        let error: Value = serde_json::from_slice(&self.body).unwrap();
        assert!(self.status == status && text(&error["error"]).contains(message), "{}: {error}", self.status);
    }
}

impl Server {
    /// A console in `scratch`, which is its root.
    pub fn start(scratch: &Scratch, options: &[&str]) -> Self {
        Self::spawn(scratch.howdah(["serve", "--port", "0"]).args(options))
    }

    /// Runs a `serve` command until it has printed its address.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(process.stderr.as_mut().unwrap()).lines().map(|line| line.unwrap());
        let socket = said.find_map(|line| Some(line.strip_prefix("Listening on ")?.split_once(". ")?.0.to_owned()));
        let address = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("it did not start").unwrap();
        let token = address.split_once("#token=").unwrap().1.to_owned();
        Self { process, address, site: format!("http://{}", socket.unwrap()), token }
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn terminate(mut self) {
        assert!(Command::new("kill").arg(self.process.id().to_string()).status().unwrap().success());
        self.process.wait().unwrap();
    }

    /// A request with exactly these headers.
    pub fn send(&self, method: &str, target: &str, headers: &[(&str, &str)], body: impl ureq::AsSendBody) -> Reply {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = Request::builder().method(method).uri(format!("{}{target}", self.site));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (head, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, body: body.read_to_vec().unwrap() }
    }

    /// A request to the API, with the token.
    pub fn call_with(&self, method: &str, resource: &str, body: impl ureq::AsSendBody) -> Reply {
        self.send(method, &format!("/api/{resource}"), &[("Authorization", &format!("Bearer {}", self.token))], body)
    }

    /// The same without a body.
    pub fn call(&self, method: &str, resource: &str) -> Reply {
        self.call_with(method, resource, ())
    }

    /// Starts a request to the API, with the token, and sends `rest` as it is: more headers, and any part of a body.
    pub fn begin(&self, method: &str, resource: &str, rest: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.site.strip_prefix("http://").unwrap()).unwrap();
        let headers = format!("Host: localhost\r\nConnection: close\r\nAuthorization: Bearer {}", self.token);
        stream.write_all(format!("{method} /api/{resource} HTTP/1.1\r\n{headers}\r\n{rest}").as_bytes()).unwrap();
        stream
    }

    /// What a GET that must succeed gives.
    #[track_caller]
    pub fn get(&self, resource: &str) -> Value {
        self.call("GET", resource).ok()
    }

    /// Posts JSON.
    pub fn post(&self, resource: &str, body: &Value) -> Reply {
        self.call_with("POST", resource, body.to_string())
    }

    /// Submits a job, and gives the id of its run.
    #[track_caller]
    pub fn submit(&self, request: &Value) -> String {
        text(&self.post("runs", request).ok()["id"]).to_owned()
    }

    /// Waits until a run is in `state`, and fails if it ends in another.
    #[track_caller]
    pub fn wait(&self, id: &str, state: &str) -> Value {
        let run = eventually(state, || {
            Some(self.get(&format!("runs/{id}"))).filter(|run| run["state"] == state || !run["finished"].is_null())
        });
        assert_eq!(run["state"], state, "{run}");
        run
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// A JSON string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

/// One string field of each object in an array.
pub fn column<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    array.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

/// A request for a word count of the file `in`.
pub fn word_count(output: &str) -> Value {
    json!({ "program": { "kind": "example", "name": "wordcount" }, "inputs": ["in"], "output": output })
}

/// A request for a Streaming job on the file `in`.
pub fn streaming(mapper: &str, output: &str) -> Value {
    json!({ "program": { "kind": "streaming", "mapper": mapper }, "inputs": ["in"], "output": output })
}
