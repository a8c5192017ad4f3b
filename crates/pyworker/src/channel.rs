//! The worker's end of the socket: the input that it reads, and the pairs that wait to be sent.

use std::cell::{Cell, RefCell};
use std::os::unix::net::UnixStream;

use howdah_pywire::message::{self, BATCH, Items, Kind, Shape, Start, push_item};
use howdah_pywire::{push_spelling, split_spelling};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::{decode, encode};

/// It is borrowed for a moment at a time, because a job's function reads from it while its pairs are written to it.
pub type Shared = &'static RefCell<Channel>;

thread_local! {
    static CURRENT: Cell<Option<Shared>> = const { Cell::new(None) };
}

/// Lends the channel to code that a job's function has called.
#[inline]
pub fn with_current<T>(work: impl FnOnce(&mut Channel) -> PyResult<T>) -> PyResult<T> {
    match CURRENT.get().and_then(|channel| channel.try_borrow_mut().ok()) {
        Some(mut channel) => work(&mut channel),
        None => Err(PyRuntimeError::new_err("records and values can be read only by the thread that was given them")),
    }
}

/// Tells howdah of an exception. It returns only if the task `can_go_on`, and howdah has set the record aside.
pub fn report_failure(channel: Shared, describe: &Bound<PyAny>, error: PyErr, can_go_on: bool) -> PyResult<()> {
    let py = describe.py();
    let text: String = describe.call1((error.into_value(py),))?.extract()?;
    let channel = &mut *channel.borrow_mut();
    let mut body = Vec::new();
    for item in [&channel.taken.to_le_bytes()[..], &[can_go_on.into()], &channel.key, text.as_bytes()] {
        push_item(&mut body, item);
    }
    channel.output.truncate(channel.held_from.unwrap_or(0));
    channel.held_from = None;
    channel.reply(py, Kind::Failed, &body)?;
    channel.receive(py, &mut body);
    Ok(())
}

pub struct Channel {
    socket: UnixStream,
    /// Flushes what has been printed, and returns what has been counted.
    take_counts: Py<PyAny>,
    shape: Shape,
    input: Vec<u8>,
    /// How many bytes of the input have been read.
    position: usize,
    /// How many records that is.
    taken: u64,
    has_ended: bool,
    /// The key at hand with its spelling, if the input has keys.
    key: Vec<u8>,
    /// It changes with each group and each piece of work, which ends the iterators of the last.
    pub turn: u64,
    output: Vec<u8>,
    may_reject: bool,
    /// Where the pairs start that will be dropped if the record at hand is set aside.
    held_from: Option<usize>,
    /// The second in which howdah last heard from this process.
    last_sent: libc::time_t,
}

impl Channel {
    /// Makes the channel of this thread, for as long as the process lives.
    pub fn open(socket: UnixStream, take_counts: Py<PyAny>) -> Shared {
        let channel = Self {
            socket,
            take_counts,
            shape: Shape::Lines,
            input: Vec::new(),
            position: 0,
            taken: 0,
            has_ended: false,
            key: Vec::new(),
            turn: 0,
            output: Vec::new(),
            may_reject: false,
            held_from: None,
            last_sent: now(),
        };
        let shared = &*Box::leak(Box::new(RefCell::new(channel)));
        CURRENT.set(Some(shared));
        shared
    }

    pub fn begin(&mut self, start: &Start) {
        (self.shape, self.may_reject) = (start.shape, start.may_reject);
        (self.position, self.taken, self.has_ended) = (0, 0, false);
        self.input.clear();
        self.key.clear();
        self.turn += 1;
    }

    pub fn receive(&self, py: Python, body: &mut Vec<u8>) -> Kind {
        let socket = &self.socket;
        py.detach(|| message::receive(socket, body)).unwrap_or_else(|_| leave())
    }

    /// Sends all that is pending, and then a message that howdah must answer.
    pub fn reply(&mut self, py: Python, kind: Kind, body: &[u8]) -> PyResult<()> {
        self.send_counts(py)?;
        if !self.output.is_empty() {
            self.send_pairs();
        }
        message::send(&self.socket, kind, body).unwrap_or_else(|_| leave());
        Ok(())
    }

    /// Shows that the task is alive, if nothing has done so in this second.
    #[inline]
    pub fn send_if_late(&mut self, py: Python) -> PyResult<()> {
        if now() != self.last_sent {
            self.send_counts(py)?;
            self.send_pairs();
        }
        Ok(())
    }

    fn send_counts(&mut self, py: Python) -> PyResult<()> {
        let counts: Vec<(u64, i64)> = self.take_counts.bind(py).call0()?.extract()?;
        let mut body = Vec::new();
        for (number, amount) in counts {
            push_item(&mut body, &number.to_le_bytes());
            push_item(&mut body, &amount.to_le_bytes());
        }
        if !body.is_empty() {
            message::send(&self.socket, Kind::Counts, &body).unwrap_or_else(|_| leave());
        }
        Ok(())
    }

    fn send_pairs(&mut self) {
        let ready = self.held_from.unwrap_or(self.output.len());
        message::send(&self.socket, Kind::Pairs, &self.output[..ready]).unwrap_or_else(|_| leave());
        self.output.drain(..ready);
        self.held_from = self.held_from.map(|_| 0);
        self.last_sent = now();
    }

    #[inline(always)]
    pub fn emit(&mut self, key: &Bound<PyAny>, value: &Bound<PyAny>) -> PyResult<()> {
        let start = self.output.len();
        if let Err(error) = encode::pair(key, value, &mut self.output) {
            self.output.truncate(start);
            return Err(error);
        }
        if self.held_from.unwrap_or(self.output.len()) >= BATCH {
            self.send_pairs();
        }
        Ok(())
    }

    /// Whether there is more input, for which it may have to ask.
    #[inline(always)]
    fn has_more(&mut self, py: Python) -> PyResult<bool> {
        self.held_from = None;
        while self.position == self.input.len() && !self.has_ended {
            self.reply(py, Kind::Need, &[])?;
            let mut input = std::mem::take(&mut self.input);
            self.has_ended = self.receive(py, &mut input) == Kind::End;
            (self.input, self.position, self.taken) = (input, 0, 0);
        }
        Ok(!self.has_ended)
    }

    fn items(&self) -> Items<'_> {
        Items(&self.input[self.position..])
    }

    /// Takes the next item, and returns its place in the input.
    #[inline(always)]
    fn take_item(&mut self) -> std::ops::Range<usize> {
        let mut items = self.items();
        let length = items.expect().len();
        self.position = self.input.len() - items.0.len();
        self.position - length..self.position
    }

    /// Takes a key, and notes it with the spelling that the value behind it has.
    fn take_key(&mut self) -> std::ops::Range<usize> {
        let key = self.take_item();
        let (_, spelling) = split_spelling(self.items().expect());
        self.input[key.clone()].clone_into(&mut self.key);
        push_spelling(&mut self.key, spelling);
        key
    }

    #[inline]
    pub fn next_record<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if !self.has_more(py)? {
            return Ok(None);
        }
        self.send_if_late(py)?;
        self.held_from = self.may_reject.then_some(self.output.len());
        self.taken += 1;
        if self.shape == Shape::Pairs {
            let (key, value) = (self.take_key(), self.take_item());
            return decode::pair(py, &self.input[key], &self.input[value]).map(Some);
        }
        let item = self.take_item();
        let item = &self.input[item];
        if self.shape == Shape::Lines { decode::text(py, item) } else { decode::value(py, item) }.map(Some)
    }

    /// The key of the next group. What is left of the last group is passed over.
    pub fn next_key<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.turn += 1;
        while self.has_more(py)? {
            if self.take_item().is_empty() {
                self.send_if_late(py)?;
                self.take_key();
                let (key, spelling) = split_spelling(&self.key);
                return decode::key(py, key, spelling).map(Some);
            }
        }
        self.key.clear();
        Ok(None)
    }

    /// All values of the group that has just begun, if they have all arrived. A list is the quickest thing to iterate.
    pub fn whole_group<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        let Some(count) = self.items().position(<[u8]>::is_empty) else { return Ok(None) };
        let values = PyList::empty(py);
        for _ in 0..count {
            let item = self.take_item();
            values.append(decode::value(py, &self.input[item])?)?;
        }
        Ok(Some(values))
    }

    pub fn next_value<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if !self.has_more(py)? || self.items().expect().is_empty() {
            return Ok(None);
        }
        self.send_if_late(py)?;
        let item = self.take_item();
        decode::value(py, &self.input[item]).map(Some)
    }
}

/// The clock in seconds, which is cheap enough to read for each record.
#[inline(always)]
fn now() -> libc::time_t {
    // SAFETY: with a null pointer it writes nothing.
    unsafe { libc::time(std::ptr::null_mut()) }
}

/// howdah has gone, so nobody wants the work.
fn leave() -> ! {
    std::process::exit(0)
}
