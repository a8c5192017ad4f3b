//! The iterators through which a job's function pulls its input.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::channel::{self, Channel};

/// The records of a map task.
#[pyclass(frozen, module = "howdah")]
pub struct Records;

#[pymethods]
impl Records {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        channel::with_current(|channel| channel.next_record(py))
    }
}

/// The keys of a reduce task, each with its values.
#[pyclass(frozen, module = "howdah")]
pub struct Groups;

type Group<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

#[pymethods]
impl Groups {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Group<'py>>> {
        channel::with_current(|channel| {
            let Some(key) = channel.next_key(py)? else { return Ok(None) };
            // Never a list, so that values which are kept too long fail for every key, and not only for large ones.
            Ok(Some((key, values(py, channel)?)))
        })
    }
}

/// The next key, and an iterator of its values.
pub fn next_group<'py>(py: Python<'py>, channel: &mut Channel) -> PyResult<Option<Group<'py>>> {
    let Some(key) = channel.next_key(py)? else { return Ok(None) };
    let values = match channel.whole_group(py)? {
        Some(list) => list.try_iter()?.into_any(),
        None => values(py, channel)?,
    };
    Ok(Some((key, values)))
}

fn values<'py>(py: Python<'py>, channel: &Channel) -> PyResult<Bound<'py, PyAny>> {
    Ok(Bound::new(py, Values { turn: channel.turn })?.into_any())
}

/// The values of one key, which arrive as they are read.
#[pyclass(frozen, module = "howdah")]
struct Values {
    turn: u64,
}

#[pymethods]
impl Values {
    fn __iter__(this: Bound<Self>) -> Bound<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        channel::with_current(|channel| {
            if channel.turn != self.turn {
                return Err(PyRuntimeError::new_err("a key's values are gone at the next key: keep them in a list"));
            }
            channel.next_value(py)
        })
    }
}
