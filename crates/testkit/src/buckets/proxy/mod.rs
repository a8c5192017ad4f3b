//! An HTTP proxy in front of one server, which delays, breaks and notes requests.

mod relay;
mod wire;

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// A request, as it reached the proxy.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its place among all the requests to this proxy, from 0.
    pub number: usize,
    /// `GET`, `PUT` and so on.
    pub method: String,
    /// The path and the query, still encoded.
    pub target: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl Request {
    /// The value of a header, whose name is given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        wire::find_header(&self.headers, name)
    }
}

/// What the proxy does in place of passing a request on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answers 500. The server sees nothing.
    InternalError,
    /// Answers 503 `SlowDown`. The server sees nothing.
    SlowDown,
    /// Answers 200 with an error in the body, as S3 may to a copy or a completion. The server sees nothing.
    ErrorIn200,
    /// Gives this answer. The server sees nothing.
    Answer {
        /// The status code.
        status: u16,
        /// Names and values.
        headers: Vec<(String, String)>,
        /// The body.
        body: String,
    },
    /// Closes the connection. The server sees nothing.
    CutBefore,
    /// Closes the connection when the server has half of the request's body.
    CutRequestBody,
    /// Closes the connection when the client has half of the answer's body.
    CutResponseBody,
    /// Closes the connection when the server has acted. The client gets no answer.
    CutAfter,
    /// Keeps the request from the server until [`Proxy::release`] or [`Proxy::discard_held`].
    Hold,
    /// Lets the server act, and holds its answer in the same way.
    HoldAfter,
}

impl Fault {
    /// The faults that a client gets past by trying again.
    pub const PASSING: [Self; 6] = [
        Self::InternalError,
        Self::SlowDown,
        Self::CutBefore,
        Self::CutRequestBody,
        Self::CutResponseBody,
        Self::CutAfter,
    ];
}

type Rule = Arc<dyn Fn(&Request) -> Option<Fault> + Send + Sync>;

#[derive(Default)]
struct State {
    latency: Duration,
    rule: Option<Rule>,
    count: usize,
    log: Vec<Request>,
    keeps_no_log: bool,
    /// Each held request's number, and whether to go on with it once that is decided.
    held: Vec<(usize, Option<bool>)>,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Numbers and notes a request, waits for the latency, and asks the rule.
    fn admit(&self, request: &mut Request) -> Option<Fault> {
        let mut state = self.state();
        request.number = state.count;
        state.count += 1;
        if !state.keeps_no_log {
            state.log.push(request.clone());
        }
        let (latency, rule) = (state.latency, state.rule.clone());
        drop(state);
        thread::sleep(latency);
        rule?(request)
    }

    /// Waits for the test to decide, and says whether to go on with the request.
    fn hold(&self, number: usize) -> bool {
        let mut state = self.state();
        state.held.push((number, None));
        self.changed.notify_all();
        let is_undecided = |state: &mut State| !state.is_closed && state.held.contains(&(number, None));
        self.changed.wait_while(state, is_undecided).unwrap().held.contains(&(number, Some(true)))
    }
}

/// A running proxy. It stops on drop, and discards what it holds.
pub struct Proxy {
    address: String,
    shared: Arc<Shared>,
}

impl Proxy {
    /// Starts one on a free port of loopback. `server` is a host and a port.
    pub fn start(server: &str) -> Self {
        Self::start_at("127.0.0.1:0", server)
    }

    /// Starts one at a given host and port.
    pub fn start_at(address: &str, server: &str) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        // The default queue of 128 overflows when a client opens all its connections at once.
        rustix::net::listen(&listener, 1024).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), shared: Arc::default() };
        let (shared, server) = (proxy.shared.clone(), server.to_owned());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if shared.state().is_closed {
                    return;
                }
                let (shared, server) = (shared.clone(), server.clone());
                thread::spawn(move || relay::serve(client, &server, &shared));
            }
        });
        proxy
    }

    /// Its host and port.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Makes each request wait this long.
    pub fn set_latency(&self, latency: Duration) {
        self.shared.state().latency = latency;
    }

    /// Sets what decides each request's fault. The rule may block: other connections go on.
    pub fn set_rule(&self, rule: impl Fn(&Request) -> Option<Fault> + Send + Sync + 'static) {
        self.shared.state().rule = Some(Arc::new(rule));
    }

    /// Passes every later request on.
    pub fn clear_rule(&self) {
        self.shared.state().rule = None;
    }

    /// The requests so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state().log.clone()
    }

    /// Notes no more requests, for a proxy that runs for long.
    pub fn stop_logging(&self) {
        self.shared.state().keeps_no_log = true;
    }

    /// Whether a request is being held.
    pub fn is_holding(&self) -> bool {
        self.shared.state().held.iter().any(|(_, decision)| decision.is_none())
    }

    /// Waits until a request is being held.
    #[track_caller]
    pub fn wait_until_held(&self) {
        let holds_none = |state: &mut State| state.held.iter().all(|(_, decision)| decision.is_some());
        let waited = self.shared.changed.wait_timeout_while(self.shared.state(), Duration::from_secs(120), holds_none);
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "no request was held among {:#?}", self.requests());
    }

    /// Goes on with the requests that are being held.
    pub fn release(&self) {
        self.decide(true);
    }

    /// Closes the connections of the requests that are being held.
    pub fn discard_held(&self) {
        self.decide(false);
    }

    fn decide(&self, goes_on: bool) {
        for (_, decision) in &mut self.shared.state().held {
            decision.get_or_insert(goes_on);
        }
        self.shared.changed.notify_all();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.state().is_closed = true;
        self.shared.changed.notify_all();
        // This wakes the thread that accepts connections.
        let _ = TcpStream::connect(&self.address);
    }
}
