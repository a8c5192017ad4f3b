"""The rarer types of keys and values, which the extension module leaves to Python."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from json import loads as parse_json
from pickle import loads
from typing import Any

from ._tasks import Desc

__all__ = ["Decimal", "loads", "parse_json"]

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
# A decimal is written out in full, so one with a greater exponent is pickled instead.
_MAX_EXPONENT = 1000
_BASES: dict[type, Any] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: lambda key: bytes(memoryview(key)),
    tuple: tuple,
}


def lower(value: Any, is_key: bool) -> tuple[str, Any]:
    """Says how to encode `value`: a letter that `crates/pyworker/src/encode.rs` knows, and what to encode."""
    kind = type(value)
    if kind is Desc:
        return "-", value.value
    if kind is datetime or (is_key and isinstance(value, datetime)):
        is_instant = value.utcoffset() is not None
        micros = (value - (_UTC_EPOCH if is_instant else _EPOCH)) // _MICROSECOND
        # Keys that are one instant must be one key, whatever their zones.
        says_all = is_key or (value.tzinfo in (None, timezone.utc) and not value.fold)
        return "t", (micros, is_instant, b"" if says_all else dumps(value))
    if kind is date:
        return "d", value.toordinal() - _EPOCH.toordinal()
    if _is_numpy(value, "generic") and value.dtype.kind in "biufSU":
        return "=", value.item()
    if is_key:
        return "=", _as_key(value)
    if _is_usual_decimal(value):
        return "n", format(value, "f")
    return "p", (_order_of(value), dumps(value))


def _is_numpy(value: Any, class_name: str) -> bool:
    return type(value).__module__ == "numpy" and isinstance(value, getattr(sys.modules["numpy"], class_name))


def _is_usual_decimal(value: Any) -> bool:
    return type(value) is Decimal and value.is_finite() and abs(value.adjusted()) <= _MAX_EXPONENT


def _as_key(key: Any) -> Any:
    for base, convert in _BASES.items():
        if isinstance(key, base):
            return convert(key)
    hints = {list: "use a tuple", Decimal: "use str(key), or a whole number of cents or the like"}
    hint = hints.get(type(key), "use None, an int, a float, a string, bytes, a date, a datetime, or a tuple of those")
    raise TypeError(f"a key cannot be of the type {type(key).__name__}: {hint}")


def _order_of(value: Any) -> tuple[Any, ...] | None:
    """Plain fields that sort as `value` does among objects of its class, if the class is one whose order is known."""
    for base, convert in _BASES.items():
        if isinstance(value, base):
            return (convert(value),)
    if isinstance(value, timedelta):
        return (value // _MICROSECOND,)
    if isinstance(value, time):
        return (datetime.combine(_EPOCH, value),)
    if isinstance(value, datetime):
        return (datetime.combine(value.date(), value.timetz()), getattr(value, "nanosecond", 0))
    if getattr(getattr(value, "__dataclass_params__", None), "order", False):
        from dataclasses import fields

        return tuple(getattr(value, field.name) for field in fields(value) if field.compare)
    return None


def dumps(value: Any) -> bytes:
    """Pickles a value. Only one that needs it, such as an object of a local class, pays for cloudpickle."""
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        import cloudpickle

    pickled: bytes = cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return pickled


def date_of(days: int) -> date:
    return date.fromordinal(days + _EPOCH.toordinal())


def time_of(micros: int, is_instant: bool) -> datetime:
    return (_UTC_EPOCH if is_instant else _EPOCH) + micros * _MICROSECOND


def bytes_of_int(number: int) -> bytes:
    return number.to_bytes(number.bit_length() // 8 + 1, "little", signed=True)


def int_of_bytes(encoded: bytes) -> int:
    return int.from_bytes(encoded, "little", signed=True)


def plain_pairs(key: Any, value: Any, names_fields: bool) -> Iterator[tuple[Any, Any]]:
    """A pair in types that howdah can print. A batch or a table of Arrow's gives a pair for each of its rows."""
    pyarrow = sys.modules.get("pyarrow")
    is_table = pyarrow is not None and isinstance(value, (pyarrow.RecordBatch, pyarrow.Table))
    for item in value.to_pylist() if is_table else [value]:
        yield key, _plain(item, names_fields)


def _plain(value: Any, names_fields: bool) -> Any:
    """With `names_fields`, a named tuple becomes a dictionary."""
    if value is None or type(value) in (int, float, bool, bytes, date, datetime) or _is_usual_decimal(value):
        return value
    if _is_numpy(value, "generic") or _is_numpy(value, "ndarray"):
        return value.tolist()
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif names_fields and isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {_plain(key, False): _plain(item, names_fields) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_plain(item, names_fields) for item in value)
    if isinstance(value, (list, set, frozenset)):
        return [_plain(item, names_fields) for item in value]
    text = str.__str__(str(value))
    # This raises for half a character, which no file can hold.
    text.encode("utf-8", "surrogateescape")
    return text
