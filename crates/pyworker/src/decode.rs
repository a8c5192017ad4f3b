//! From bytes to objects.

use howdah_pywire::{Reader, Spelling, Token, split_spelling};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use pyo3::{IntoPyObjectExt, ffi, intern};

use crate::objects;

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// A `str`, in which each byte that is not UTF-8 is a lone surrogate.
#[inline(always)]
pub fn text<'py>(py: Python<'py>, text: &[u8]) -> Object<'py> {
    // SAFETY: the bytes outlive the call, which returns a new reference, or null with an exception set.
    unsafe {
        let decoded = ffi::PyUnicode_DecodeUTF8(text.as_ptr().cast(), text.len() as _, c"surrogateescape".as_ptr());
        Bound::from_owned_ptr_or_err(py, decoded)
    }
}

pub fn key<'py>(py: Python<'py>, key: &[u8], spelling: Spelling) -> Object<'py> {
    let mut reader = Reader::key(key, spelling);
    object(py, reader.token(), &mut reader)
}

/// A spelling may follow the value, and is not read.
#[inline]
pub fn value<'py>(py: Python<'py>, value: &[u8]) -> Object<'py> {
    let mut reader = Reader::new(value);
    object(py, reader.token(), &mut reader)
}

pub fn pair<'py>(py: Python<'py>, encoded_key: &[u8], spelt: &[u8]) -> Object<'py> {
    let (_, spelling) = split_spelling(spelt);
    (key(py, encoded_key, spelling)?, value(py, spelt)?).into_bound_py_any(py)
}

#[inline(always)]
fn object<'py>(py: Python<'py>, token: Token, rest: &mut Reader) -> Object<'py> {
    match token {
        Token::Text(bytes) => text(py, &bytes),
        Token::Int(number) => number.into_bound_py_any(py),
        other => other_object(py, other, rest),
    }
}

fn other_object<'py>(py: Python<'py>, token: Token, rest: &mut Reader) -> Object<'py> {
    let bytes = |bytes: &[u8]| PyBytes::new(py, bytes);
    match token {
        Token::None => Ok(py.None().into_bound(py)),
        Token::Bool(truth) => truth.into_bound_py_any(py),
        Token::Float(number) => number.into_bound_py_any(py),
        Token::Bytes(content) => Ok(bytes(&content).into_any()),
        Token::Tuple => Ok(PyTuple::new(py, items(py, rest)?)?.into_any()),
        Token::List => Ok(PyList::new(py, items(py, rest)?)?.into_any()),
        Token::Dict => {
            let dict = PyDict::new(py);
            while let Some(key) = rest.item() {
                dict.set_item(object(py, key, rest)?, object(py, rest.token(), rest)?)?;
            }
            Ok(dict.into_any())
        }
        Token::BigInt(number) => objects(py)?.call_method1("int_of_bytes", (bytes(&number.to_signed_bytes_le()),)),
        Token::Decimal(digits) => objects(py)?.call_method1(intern!(py, "Decimal"), (text(py, &digits)?,)),
        Token::Date(days) => objects(py)?.call_method1(intern!(py, "date_of"), (days,)),
        Token::Time { micros, is_instant, pickle } if pickle.is_empty() => {
            objects(py)?.call_method1(intern!(py, "time_of"), (micros, is_instant))
        }
        Token::Time { pickle, .. } | Token::Pickle { pickle, .. } => {
            objects(py)?.call_method1(intern!(py, "loads"), (bytes(&pickle),))
        }
        Token::Json(json) => objects(py)?.call_method1(intern!(py, "parse_json"), (text(py, &json)?,)),
        Token::Text(_) | Token::Int(_) | Token::End => unreachable!("the caller has seen to these"),
    }
}

fn items<'py>(py: Python<'py>, rest: &mut Reader) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let mut items = Vec::new();
    while let Some(token) = rest.item() {
        items.push(object(py, token, rest)?);
    }
    Ok(items)
}
