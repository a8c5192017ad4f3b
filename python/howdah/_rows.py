"""Dataclasses as the columns of tables."""

from __future__ import annotations

import dataclasses
import types
import typing
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from ._tasks import UsageError

_TYPES: dict[object, str] = {
    str: "string",
    int: "long",
    float: "double",
    bool: "boolean",
    bytes: "binary",
    Decimal: "decimal",
    date: "date",
    datetime: "timestamp",
    Any: "json",
}
_UNIONS = (typing.Union, getattr(types, "UnionType", typing.Union))


def wanted(columns: type | str | Sequence[str] | None) -> dict[str, Any] | None:
    """The columns to read: their schema, and the names of those that may not be null."""
    if columns is None:
        return None
    if isinstance(columns, type):
        required = [name for name, hint in _hints(columns).items() if hint is not Any and _without_none(hint) is hint]
        return {"schema": schema_of(columns), "required": required}
    return {"schema": columns if isinstance(columns, str) else ",".join(map(_quoted, columns)), "required": []}


def schema_of(row: type) -> str:
    """The columns of a dataclass or a named tuple, as `howdah.output.schema` would have them."""
    return ",".join(f"{_quoted(name)}:{_type_of(hint, name)}" for name, hint in _hints(row).items())


def builder(row: type) -> Any:
    """What makes a `row` from its columns, given as keywords."""
    nested = {name: hint for name, hint in _hints(row).items() if "struct<" in _type_of(hint, name)}
    if not nested:
        return row
    converters = {name: _converter(hint) for name, hint in nested.items()}
    return lambda **columns: row(**{**columns, **{name: build(columns[name]) for name, build in converters.items()}})


def _converter(hint: Any) -> Any:
    """What turns the dictionaries inside a value into the classes that `hint` names."""
    hint = _without_none(hint)
    if hint in _TYPES:
        return lambda value: value
    if typing.get_origin(hint) is None:
        build = builder(hint)
        return lambda value: value and build(**value)
    convert = _converter(typing.get_args(hint)[-1])
    if typing.get_origin(hint) is list:
        return lambda items: items and [convert(item) for item in items]
    return lambda items: items and {key: convert(item) for key, item in items.items()}


def read_batch(stream: bytes) -> Any:
    """The one batch of a stream in Arrow's format."""
    import importlib

    return importlib.import_module("pyarrow.ipc").open_stream(stream).read_next_batch()


def _is_row(kind: Any) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


def _hints(row: Any) -> dict[str, Any]:
    if not _is_row(row):
        raise UsageError(f"columns must be a dataclass, a named tuple or a schema, but are {row!r}")
    try:
        hints = typing.get_type_hints(row)
    except TypeError as error:
        raise UsageError(f"cannot read the types of {row.__name__}: {error}. Before 3.10, write Optional[T]") from None
    names = [field.name for field in dataclasses.fields(row)] if dataclasses.is_dataclass(row) else row._fields
    return {name: hints.get(name, Any) for name in names}


def _without_none(hint: Any) -> Any:
    others = [choice for choice in typing.get_args(hint) if choice is not type(None)]
    return others[0] if typing.get_origin(hint) in _UNIONS and len(others) == 1 else hint


def _type_of(hint: Any, name: str) -> str:
    hint = _without_none(hint)
    if hint in _TYPES:
        return _TYPES[hint]
    if _is_row(hint):
        return f"struct<{schema_of(hint)}>"
    container = {list: "array", dict: "map"}.get(typing.get_origin(hint))
    if container is None or not typing.get_args(hint):
        raise UsageError(f"the field {name} has the type {hint}, which no column has")
    return f"{container}<{','.join(_type_of(item, name) for item in typing.get_args(hint))}>"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
