"""The rarer types of keys and values, which the extension module leaves to Python."""

from __future__ import annotations

import pickle
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from json import loads as parse_json
from pickle import loads
from typing import Any

from ._tasks import Desc

__all__ = ["Decimal", "loads", "parse_json"]

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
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
        if value.utcoffset() is None:
            return "t", ((value - _EPOCH) // _MICROSECOND, False, b"")
        # Keys that are one instant must be one key, whatever their zones.
        zoned = b"" if is_key or value.tzinfo is timezone.utc else dumps(value)
        return "t", ((value - _UTC_EPOCH) // _MICROSECOND, True, zoned)
    if kind is date:
        return "d", value.toordinal() - _EPOCH.toordinal()
    if kind.__module__ == "numpy" and isinstance(value, sys.modules["numpy"].generic) and value.dtype.kind in "biufSU":
        return "=", value.item()
    if is_key:
        return "=", _as_key(value)
    if kind is Decimal and value.is_finite():
        return "n", format(value, "f")
    return "p", dumps(value)


def _as_key(key: Any) -> Any:
    for base, convert in _BASES.items():
        if isinstance(key, base):
            return convert(key)
    hint = "use a tuple" if isinstance(key, list) else "use None, numbers, strings, bytes, dates, or tuples of those"
    raise TypeError(f"a key cannot be of the type {type(key).__name__}: {hint}")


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


def plain(value: Any, names_fields: bool) -> Any:
    """`value` in types that howdah can print. With `names_fields`, a named tuple becomes a dictionary."""
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields

        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif names_fields and isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {plain(key, False): plain(item, names_fields) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(plain(item, names_fields) for item in value)
    if isinstance(value, (list, set, frozenset)):
        return [plain(item, names_fields) for item in value]
    if value is None or type(value) in (str, int, float, bool, bytes, date, datetime):
        return value
    return value if type(value) is Decimal and value.is_finite() else str.__str__(str(value))
