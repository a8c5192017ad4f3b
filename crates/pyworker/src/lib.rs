//! `howdah._native`: makes objects from batches, calls a job's functions, and drains what they yield into batches.
//!
//! It is here so that no Python code of howdah's runs for each record. It must not know of files, sorting or jobs.

mod chain;
mod channel;
mod decode;
mod encode;
mod streams;

use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;

use howdah_pywire::message::{Items, Kind, Start};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::chain::{Chain, Link};
use crate::channel::Channel;

/// Works for the howdah at the other end of the socket `descriptor`, and ends the process when that has gone.
#[pyfunction]
fn serve(descriptor: RawFd, load: Bound<PyAny>, describe: Bound<PyAny>, take_counts: Py<PyAny>) -> PyResult<()> {
    let py = load.py();
    // SAFETY: the caller has made the descriptor for this call, and does not use it again.
    let socket = unsafe { UnixStream::from_raw_fd(descriptor) };
    let channel = Channel::open(socket, take_counts);
    let (mut chains, mut body): (Vec<Vec<Link>>, _) = Default::default();
    loop {
        let kind = channel.borrow().receive(py, &mut body);
        let result = if kind == Kind::Load {
            let files: Vec<_> = Items(&std::mem::take(&mut body)).map(|file| PyBytes::new(py, file)).collect();
            load.call1((files,)).and_then(|loaded| chain::read_all(&loaded)).map(|loaded| chains = loaded)
        } else {
            let start = Start::read(&body);
            channel.borrow_mut().begin(&start);
            Chain { py, channel, describe: &describe }.run(&chains[start.chain as usize], &start)
        };
        match result {
            Ok(()) => channel.borrow_mut().reply(py, Kind::Done, &[])?,
            Err(error) => channel::report_failure(channel, &describe, error, false)?,
        }
    }
}

/// Tells howdah that the task is alive. Outside a task it does nothing.
#[pyfunction]
fn progress(py: Python) -> PyResult<()> {
    channel::with_current(|channel| Ok(channel.send_if_late(py))).unwrap_or(Ok(()))
}

/// The pairs of a batch that howdah has collected.
#[pyfunction]
fn decode_pairs<'py>(py: Python<'py>, encoded: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (mut items, mut pairs) = (Items(encoded), Vec::new());
    while let Some(key) = items.next() {
        pairs.push(decode::pair(py, key, items.expect())?);
    }
    Ok(pairs)
}

/// The module of `howdah/_objects.py`, which sees to the rarer types.
fn objects(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: pyo3::sync::PyOnceLock<Py<PyModule>> = pyo3::sync::PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("howdah._objects").map(Bound::unbind))?.bind(py))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(serve, module)?)?;
    module.add_function(wrap_pyfunction!(progress, module)?)?;
    module.add_function(wrap_pyfunction!(decode_pairs, module)?)
}
