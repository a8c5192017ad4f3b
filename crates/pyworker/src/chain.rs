//! Putting each record through a chain of the job's functions.

use howdah_pywire::message::{Shape, Start};
use pyo3::exceptions::{PyException, PyMemoryError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::channel::{self, Shared};
use crate::{decode, streams};

/// How a function is called, and what becomes of its result. `howdah/_flow.py` has the calls of these names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Call {
    Map,
    MapPairs,
    MapTask,
    Reduce,
    ReduceTask,
    Filter,
    FilterPairs,
    /// The result takes the record's place.
    Convert,
    /// The same, and the record is a dictionary of arguments.
    Construct,
    /// The result goes in front of the pair's value.
    Rank,
}

pub struct Link<'py> {
    call: Call,
    function: Bound<'py, PyAny>,
}

/// Reads chains as `howdah/_worker.py` gives them.
pub fn read_all<'py>(chains: &Bound<'py, PyAny>) -> PyResult<Vec<Vec<Link<'py>>>> {
    let chains: Vec<Vec<(String, Bound<PyAny>)>> = chains.extract()?;
    let link = |(name, function): (String, _)| {
        let call = match name.as_str() {
            "map" => Call::Map,
            "map_pairs" => Call::MapPairs,
            "map_task" => Call::MapTask,
            "reduce" => Call::Reduce,
            "reduce_task" => Call::ReduceTask,
            "filter" => Call::Filter,
            "filter_pairs" => Call::FilterPairs,
            "convert" => Call::Convert,
            "construct" => Call::Construct,
            "rank" => Call::Rank,
            _ => return Err(PyValueError::new_err(format!("no call is named {name}"))),
        };
        Ok(Link { call, function })
    };
    chains.into_iter().map(|chain| chain.into_iter().map(link).collect()).collect()
}

pub struct Chain<'a, 'py> {
    pub py: Python<'py>,
    pub channel: Shared,
    /// Gives the text of an exception.
    pub describe: &'a Bound<'py, PyAny>,
}

impl<'py> Chain<'_, 'py> {
    /// Does one piece of work.
    pub fn run(&self, links: &[Link<'py>], start: &Start) -> PyResult<()> {
        let (py, first, rest) = (self.py, &links[0], &links[1..]);
        if first.call == Call::MapTask {
            let path = decode::text(py, start.path)?;
            return self.drain(first, first.function.call1((streams::Records, path, start.offset))?, rest);
        }
        if first.call == Call::ReduceTask {
            return self.drain(first, first.function.call1((streams::Groups,))?, rest);
        }
        if start.shape == Shape::Groups {
            loop {
                let Some(group) = streams::next_group(py, &mut self.channel.borrow_mut())? else { return Ok(()) };
                self.drain(first, first.function.call1(group)?, rest)?;
            }
        }
        loop {
            let next = self.channel.borrow_mut().next_record(py);
            let Some(record) = next.transpose() else { return Ok(()) };
            match record.and_then(|record| self.push(record, links)) {
                Err(error) if start.may_reject && self.may_be_due_to_record(&error) => {
                    channel::report_failure(self.channel, self.describe, error, true)?;
                }
                result => result?,
            }
        }
    }

    fn may_be_due_to_record(&self, error: &PyErr) -> bool {
        error.is_instance_of::<PyException>(self.py) && !error.is_instance_of::<PyMemoryError>(self.py)
    }

    fn push(&self, record: Bound<'py, PyAny>, links: &[Link<'py>]) -> PyResult<()> {
        let Some((link, rest)) = links.split_first() else { return self.emit(&record) };
        let function = &link.function;
        match link.call {
            Call::Map => self.drain(link, function.call1((record,))?, rest),
            Call::MapPairs => self.drain(link, function.call1(as_pair(&record)?)?, rest),
            Call::Filter if function.call1((&record,))?.is_truthy()? => self.push(record, rest),
            Call::FilterPairs if function.call1(as_pair(&record)?)?.is_truthy()? => self.push(record, rest),
            Call::Filter | Call::FilterPairs => Ok(()),
            Call::Convert => self.push(function.call1((record,))?, rest),
            Call::Construct => self.push(function.call((), Some(record.cast::<PyDict>()?))?, rest),
            Call::Rank => {
                let pair = as_pair(&record)?;
                let ranked = (pair.get_item(0)?, (function.call1(pair)?, pair.get_item(1)?));
                self.push(ranked.into_pyobject(self.py)?.into_any(), rest)
            }
            Call::MapTask | Call::Reduce | Call::ReduceTask => unreachable!("these calls start a chain"),
        }
    }

    /// Passes on each pair that the function of `link` has returned as `pairs`.
    fn drain(&self, link: &Link<'py>, pairs: Bound<'py, PyAny>, rest: &[Link<'py>]) -> PyResult<()> {
        if pairs.is_none() {
            return Ok(());
        }
        let Ok(iterator) = pairs.try_iter() else { return Err(not_pairs(link, &pairs)) };
        for pair in iterator {
            let pair = pair?;
            if !rest.is_empty() {
                as_pair(&pair).map_err(|error| blame(link, &pairs, error))?;
                self.push(pair, rest)?;
            } else if let Err(error) = self.emit(&pair) {
                return Err(blame(link, &pairs, error));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn emit(&self, pair: &Bound<'py, PyAny>) -> PyResult<()> {
        let pair = as_pair(pair)?;
        // SAFETY: the tuple has both items, and keeps them for as long as it is borrowed. `get_borrowed_item` is slower.
        let item = |index| unsafe { Borrowed::from_ptr(self.py, ffi::PyTuple_GetItem(pair.as_ptr(), index)) };
        self.channel.borrow_mut().emit(&item(0), &item(1))
    }
}

#[inline(always)]
fn as_pair<'a, 'py>(pair: &'a Bound<'py, PyAny>) -> PyResult<&'a Bound<'py, PyTuple>> {
    match pair.cast_exact::<PyTuple>().or_else(|_| pair.cast::<PyTuple>()) {
        // SAFETY: a tuple has a size. Under the stable ABI, `len` is a call into the interpreter.
        Ok(tuple) if unsafe { ffi::Py_SIZE(tuple.as_ptr()) } == 2 => Ok(tuple),
        _ => Err(not_a_pair(pair)),
    }
}

#[cold]
fn not_a_pair(found: &Bound<PyAny>) -> PyErr {
    PyTypeError::new_err(format!("expected a (key, value) tuple, but got {}", excerpt(found)))
}

#[cold]
fn not_pairs(link: &Link, found: &Bound<PyAny>) -> PyErr {
    let (name, found) = (excerpt(&link.function), excerpt(found));
    PyTypeError::new_err(format!(
        "{name} must yield (key, value) tuples or return a list of them, but returned {found}"
    ))
}

/// Gives an error about a pair the traceback of the `yield` that made it.
#[cold]
fn blame(link: &Link, pairs: &Bound<PyAny>, error: PyErr) -> PyErr {
    let py = pairs.py();
    if pairs.cast::<PyTuple>().is_ok_and(|tuple| tuple.iter().any(|item| !item.is_instance_of::<PyTuple>())) {
        return not_pairs(link, pairs);
    }
    let exception = error.into_value(py);
    match pairs.call_method1("throw", (&exception,)) {
        Err(thrown) if thrown.value(py).is(&exception) => thrown,
        _ => PyErr::from_value(exception.into_bound(py).into_any()),
    }
}

fn excerpt(object: &Bound<PyAny>) -> String {
    format!("{object:?}").chars().take(80).collect()
}
