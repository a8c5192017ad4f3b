//! From objects to bytes.

use std::ffi::c_char;

use howdah_pywire::message::{begin_item, end_item};
use howdah_pywire::{Writer, push_spelling};
use num_bigint::BigInt;
use pyo3::exceptions::{PyRecursionError, PyUnicodeEncodeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{ffi, intern};

use crate::objects;

/// A value that is nested deeper may hold itself, and is left to `pickle`.
const MAX_DEPTH: u32 = 64;

unsafe extern "C" {
    /// The stable ABI lists it from 3.10, but 3.9 has it too. Without it each string would be copied once more.
    fn PyUnicode_AsUTF8AndSize(text: *mut ffi::PyObject, size: *mut ffi::Py_ssize_t) -> *const c_char;
}

/// Appends a key and a value as two items.
#[inline(always)]
pub fn pair(key: &Bound<PyAny>, value: &Bound<PyAny>, out: &mut Vec<u8>) -> PyResult<()> {
    let key_start = begin_item(out);
    let mut writer = Writer::key(out);
    object(key, &mut writer, 0)?;
    let spelling = writer.spelling();
    end_item(out, key_start);

    let value_start = begin_item(out);
    if let Err(error) = object(value, &mut Writer::value(out), 0) {
        out.truncate(value_start);
        pickle_instead(value, error, out)?;
    }
    push_spelling(out, spelling);
    end_item(out, value_start);
    Ok(())
}

/// Pickles a value that is nested too deeply, or has a string with half a character.
#[cold]
fn pickle_instead(value: &Bound<PyAny>, error: PyErr, out: &mut Vec<u8>) -> PyResult<()> {
    let py = value.py();
    if !error.is_instance_of::<PyRecursionError>(py) && !error.is_instance_of::<PyUnicodeEncodeError>(py) {
        return Err(error);
    }
    Writer::value(out).pickle(&[], objects(py)?.call_method1("dumps", (value,))?.extract()?);
    Ok(())
}

#[inline(always)]
fn object(value: &Bound<PyAny>, to: &mut Writer, depth: u32) -> PyResult<()> {
    if value.is_exact_instance_of::<PyString>() {
        let mut size = 0;
        // SAFETY: the object is a string, and this thread is attached to the interpreter.
        let text = unsafe { PyUnicode_AsUTF8AndSize(value.as_ptr(), &mut size) };
        if text.is_null() {
            return text_with_surrogates(value, to);
        }
        // SAFETY: the string owns these bytes, and outlives the call.
        to.text(unsafe { std::slice::from_raw_parts(text.cast(), size as usize) });
        return Ok(());
    }
    if value.is_exact_instance_of::<PyInt>() {
        let mut overflow = 0;
        // SAFETY: the object is an integer, so the call raises nothing.
        let number = unsafe { ffi::PyLong_AsLongLongAndOverflow(value.as_ptr(), &mut overflow) };
        if overflow != 0 {
            return big_int(value, to);
        }
        to.int(number);
        return Ok(());
    }
    other(value, to, depth)
}

#[cold]
fn text_with_surrogates(text: &Bound<PyAny>, to: &mut Writer) -> PyResult<()> {
    drop(PyErr::take(text.py()));
    to.text(text.call_method1("encode", ("utf-8", "surrogateescape"))?.extract()?);
    Ok(())
}

#[cold]
fn big_int(number: &Bound<PyAny>, to: &mut Writer) -> PyResult<()> {
    let bytes = objects(number.py())?.call_method1("bytes_of_int", (number,))?;
    to.big_int(&BigInt::from_signed_bytes_le(bytes.extract()?));
    Ok(())
}

fn other(value: &Bound<PyAny>, to: &mut Writer, depth: u32) -> PyResult<()> {
    if depth > MAX_DEPTH {
        return Err(PyRecursionError::new_err("a key is nested too deeply"));
    }
    if let Ok(tuple) = value.cast_exact::<PyTuple>() {
        to.tuple();
        for item in tuple.iter_borrowed() {
            object(&item, to, depth + 1)?;
        }
        to.end();
    } else if value.is_none() {
        to.none();
    } else if let Ok(float) = value.cast_exact::<PyFloat>() {
        let float = float.value();
        if float.is_nan() && to.is_key() {
            return Err(PyValueError::new_err("a key cannot hold nan, which equals nothing: use None"));
        }
        to.float(float);
    } else if let Ok(truth) = value.cast_exact::<PyBool>() {
        to.bool(truth.is_true());
    } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
        to.bytes(bytes.as_bytes());
    } else if let (Ok(list), false) = (value.cast_exact::<PyList>(), to.is_key()) {
        to.list();
        for item in list {
            object(&item, to, depth + 1)?;
        }
        to.end();
    } else if let (Ok(dict), false) = (value.cast_exact::<PyDict>(), to.is_key()) {
        to.dict();
        for (key, item) in dict {
            object(&key, to, depth + 1)?;
            object(&item, to, depth + 1)?;
        }
        to.end();
    } else {
        return rare(value, to, depth);
    }
    Ok(())
}

fn rare(value: &Bound<PyAny>, to: &mut Writer, depth: u32) -> PyResult<()> {
    let py = value.py();
    let lowered = objects(py)?.call_method1(intern!(py, "lower"), (value, to.is_key()))?;
    let (form, content): (char, Bound<PyAny>) = lowered.extract()?;
    match form {
        '=' => object(&content, to, depth + 1)?,
        '-' => to.descending(|to| object(&content, to, depth + 1))?,
        'n' => to.decimal(&content.extract::<String>()?),
        'd' => to.date(content.extract()?),
        't' => {
            let (micros, is_instant, pickle): (i64, bool, Bound<PyBytes>) = content.extract()?;
            to.time(micros, is_instant, pickle.as_bytes());
        }
        _ => {
            let (order, pickle): (Bound<PyAny>, Bound<PyBytes>) = content.extract()?;
            let mut encoded_order = Vec::new();
            if !order.is_none() {
                object(&order, &mut Writer::value(&mut encoded_order), depth + 1)?;
            }
            to.pickle(&encoded_order, pickle.as_bytes());
        }
    }
    Ok(())
}
