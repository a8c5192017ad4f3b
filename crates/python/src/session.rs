//! One piece of work for a worker, from our side of the socket.

use std::net::Shutdown;
use std::sync::Arc;

use howdah::job::foreign::attempt_of;
use howdah::job::{Datum, Emit};
use howdah_core::{Error, Result};
use howdah_pywire::message::{self, Items, Kind, Shape, Start, push_item};
use howdah_pywire::split_spelling;
use howdah_runtime::executor::Attempt;
use howdah_runtime::task::CancelHook;

use crate::plan::ChainId;
use crate::types::name_key;
use crate::worker::{PDB, Pool, Worker};

/// A chain of functions, and the workers that can run it.
pub struct Task {
    pool: Arc<Pool>,
    /// Its place in a worker's list, where two of howdah's own come before the job's.
    chain: u32,
}

impl Task {
    pub fn new(pool: &Arc<Pool>, chain: ChainId) -> Self {
        Self { pool: pool.clone(), chain: chain + 2 }
    }

    pub fn plain_for_lines(pool: &Arc<Pool>) -> Self {
        Self { pool: pool.clone(), chain: 0 }
    }

    pub fn plain_for_rows(pool: &Arc<Pool>) -> Self {
        Self { pool: pool.clone(), chain: 1 }
    }

    /// How a piece of it starts, unless it is a mapper's.
    pub fn start(&self, shape: Shape) -> Start<'static> {
        Start { chain: self.chain, shape, may_reject: false, path: b"", offset: 0 }
    }
}

/// Takes a pair that a worker has made.
pub trait Sink<K: Datum, V: Datum>: FnMut(&[u8], &[u8], &mut Emit<K, V>) -> Result {}

impl<K: Datum, V: Datum, F: FnMut(&[u8], &[u8], &mut Emit<K, V>) -> Result> Sink<K, V> for F {}

/// An exception in a worker.
pub struct Raised {
    /// Which record of the latest input it was given, from 1.
    pub number: usize,
    /// Whether it waits to hear that the record has been set aside.
    pub can_go_on: bool,
    pub error: Error,
}

/// Its worker goes back to the pool once the work is done, and is killed if this is dropped before.
pub struct Session<'a> {
    pool: &'a Pool,
    /// `None` once the work is done.
    worker: Option<Worker>,
    attempt: Arc<Attempt>,
    shape: Shape,
    /// Wakes this thread if the job is stopped.
    hook: Option<CancelHook>,
}

impl<'a> Session<'a> {
    /// Takes a worker, and has it begin. It is then to be [heard](Self::listen).
    pub fn begin<K: Datum, V: Datum>(task: &'a Task, start: &Start, out: &mut Emit<K, V>) -> Result<Self> {
        let (pool, attempt) = (&*task.pool, attempt_of(out));
        let idle = pool.idle.lock().pop();
        let is_new = idle.is_none();
        let worker = idle.map_or_else(|| pool.spawn(attempt.ctx()), Ok)?;
        let socket = worker.socket.clone();
        let hook = Some(attempt.ctx().on_cancel(move || drop(socket.shutdown(Shutdown::Both))));
        let mut session = Self { pool, worker: Some(worker), attempt, shape: start.shape, hook };
        let mut body = Vec::new();
        if is_new {
            for file in &pool.files {
                push_item(&mut body, file);
            }
            session.send(Kind::Load, &std::mem::take(&mut body))?;
            if session.receive_all(out, &mut |_, _, _| Ok(()))? == Kind::Failed {
                return Err(session.raised().error.context("loading the job's code and side files"));
            }
        }
        start.write(&mut body);
        session.send(Kind::Start, &body)?;
        Ok(session)
    }

    /// Whether the work is done. A function that runs its own loop may leave some of its input.
    pub fn is_done(&self) -> bool {
        self.worker.is_none()
    }

    pub fn send(&mut self, kind: Kind, body: &[u8]) -> Result {
        let Some(worker) = &self.worker else { return Ok(()) };
        message::send(&*worker.socket, kind, body).map_err(|error| self.explain(error))
    }

    /// Passes on the worker's pairs until it needs input, is done, or has raised.
    pub fn listen<K: Datum, V: Datum>(
        &mut self,
        out: &mut Emit<K, V>,
        sink: &mut impl Sink<K, V>,
    ) -> Result<Option<Raised>> {
        if self.is_done() {
            return Ok(None);
        }
        match self.receive_all(out, sink)? {
            Kind::Failed => return Ok(Some(self.raised())),
            Kind::Done => {
                // With the hook gone, nothing can close the socket of an idle worker.
                self.hook = None;
                self.attempt.ctx().check()?;
                self.pool.idle.lock().extend(self.worker.take());
            }
            _ => {}
        }
        Ok(None)
    }

    /// As [`listen`](Self::listen), for work that an exception ends. The error names its key itself, since the key
    /// that this thread has reached is a later one.
    pub fn hear<K: Datum, V: Datum>(&mut self, out: &mut Emit<K, V>, sink: &mut impl Sink<K, V>) -> Result {
        match self.listen(out, sink) {
            Ok(None) => Ok(()),
            Ok(Some(Raised { error, .. })) | Err(error) => Err(out.fail(error)),
        }
    }

    /// Sends `input` and empties it, and then [hears](Self::hear) the answer.
    pub fn exchange<K: Datum, V: Datum>(
        &mut self,
        input: &mut Vec<u8>,
        out: &mut Emit<K, V>,
        sink: &mut impl Sink<K, V>,
    ) -> Result {
        self.send(Kind::Input, input).map_err(|error| out.fail(error))?;
        input.clear();
        self.hear(out, sink)
    }

    /// Sends the last `input`, and hears the rest.
    pub fn finish<K: Datum, V: Datum>(
        mut self,
        input: &mut Vec<u8>,
        out: &mut Emit<K, V>,
        sink: &mut impl Sink<K, V>,
    ) -> Result {
        if !input.is_empty() {
            self.exchange(input, out, sink)?;
        }
        self.send(Kind::End, &[]).map_err(|error| out.fail(error))?;
        self.hear(out, sink)
    }

    /// Returns the first message after which the worker waits.
    fn receive_all<K: Datum, V: Datum>(&mut self, out: &mut Emit<K, V>, sink: &mut impl Sink<K, V>) -> Result<Kind> {
        loop {
            let worker = self.worker.as_mut().expect("the work is not done");
            let kind = match message::receive(&*worker.socket, &mut worker.received) {
                Ok(kind) => kind,
                Err(error) => return Err(self.explain(error)),
            };
            out.progress();
            let mut items = Items(&worker.received);
            match kind {
                Kind::Pairs => {
                    while let Some(key) = items.next() {
                        sink(key, items.expect(), out)?;
                    }
                }
                Kind::Counts => {
                    while !items.0.is_empty() {
                        let counter = self.pool.counters.get(items.number() as usize);
                        let counter = counter.ok_or_else(|| Error::user_code("a counter belongs to another job"))?;
                        out.count(*counter, items.number() as i64);
                    }
                }
                _ => {
                    worker.log.move_to(&self.attempt)?;
                    return Ok(kind);
                }
            }
        }
    }

    fn raised(&self) -> Raised {
        let mut items = Items(&self.worker.as_ref().expect("the work is not done").received);
        let (number, can_go_on, spelt_key) = (items.number() as usize, items.expect() == [1], items.expect());
        let text = String::from_utf8_lossy(items.expect());
        if can_go_on {
            // The first line is the exception itself, which is enough for a cause in `_rejects`.
            return Raised { number, can_go_on, error: Error::user_code(text.lines().next().unwrap_or_default()) };
        }
        let mut error = Error::user_code(text);
        if !spelt_key.is_empty() {
            let doing = if self.shape == Shape::Groups { "reducing" } else { "mapping" };
            error = name_key(error, doing, split_spelling(spelt_key).0, spelt_key);
        }
        if self.attempt.ctx().spec().conf.raw(PDB).is_none() {
            error = error.with_hint(format!("to stop there in pdb, run the job or its replay with -D {PDB}=true"));
        }
        Raised { number, can_go_on, error }
    }

    /// Says why the socket has failed.
    fn explain(&mut self, error: std::io::Error) -> Error {
        use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        if let Err(stopped) = self.attempt.ctx().check() {
            return stopped;
        }
        match &mut self.worker {
            Some(worker) if matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof) => {
                self.pool.cause_of_death(worker, &self.attempt)
            }
            _ => Error::from(error).context("talking to a Python worker"),
        }
    }
}

/// The last words of a worker that is about to be killed may say why it hung.
impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(worker) = &mut self.worker {
            let _ = worker.log.move_to(&self.attempt);
        }
    }
}
