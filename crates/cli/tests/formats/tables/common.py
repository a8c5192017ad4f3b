"""Runs howdah, and holds a table with every type."""

import base64
import datetime as dt
import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow as pa

UTC = dt.UTC
NANOS = 1_706_693_400_123_456_789

#: Each column's type in howdah and in Arrow, and its values.
COLUMNS = {
    "flag": ("boolean", pa.bool_(), [True, False, None]),
    "tiny": ("byte", pa.int8(), [-128, 127, None]),
    "whole": ("long", pa.int64(), [-(2**63), 2**63 - 1, None]),
    "single": ("float", pa.float32(), [0.5, -2.25, None]),
    "double": ("double", pa.float64(), [0.1, -1e300, None]),
    "text": ("string", pa.string(), ['007, "é"\n\t\\N', "", None]),
    "blob": ("binary", pa.binary(), [b"\0\xff", b"x", None]),
    "day": ("date", pa.date32(), [dt.date(1, 1, 1), dt.date(9999, 12, 31), None]),
    "time": (
        "timestamp",
        pa.timestamp("us", "UTC"),
        [dt.datetime(1900, 1, 1, 0, 0, 1, 1, UTC), dt.datetime(2200, 2, 3, 4, 5, 6, 789012, UTC), None],
    ),
    "price": ("decimal(9,2)", pa.decimal128(9, 2), [Decimal("-0.05"), Decimal("9999999.99"), None]),
    "huge": ("decimal(38,10)", pa.decimal128(38, 10), [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal(0), None]),
    "tags": ("array<string>", pa.list_(pa.string()), [["a", None], [], None]),
    "counts": ("map<string,int>", pa.map_(pa.string(), pa.int32()), [{"x": 1, "y": None}, {}, None]),
    "place": (
        "struct<name:string,grid:array<array<int>>>",
        pa.struct([("name", pa.string()), ("grid", pa.list_(pa.list_(pa.int32())))]),
        [{"name": "n", "grid": [[1], [], None]}, {"name": None, "grid": None}, None],
    ),
}
#: The columns that ORC's library can write.
PLAIN = list(COLUMNS)[:9]


def table(names=COLUMNS):
    return pa.table({name: pa.array(COLUMNS[name][2], COLUMNS[name][1]) for name in names})


def rows(names=COLUMNS):
    return [{name: COLUMNS[name][2][row] for name in names} for row in range(3)]


def schema(names=COLUMNS):
    return ",".join(f"{name}:{COLUMNS[name][0]}" for name in names)


def rows_of(arrow_table):
    return arrow_table.to_pylist(maps_as_pydicts="strict")


def parse_rows(text):
    """JSON lines with the columns above, as Python's values."""
    readers = {"single": float, "double": float, "blob": base64.b64decode}
    readers |= {"day": dt.date.fromisoformat, "time": dt.datetime.fromisoformat}
    parsed = [json.loads(line, parse_float=Decimal) for line in text.splitlines()]
    for row in parsed:
        row.update({name: read(row[name]) for name, read in readers.items() if row.get(name) is not None})
    return parsed


def run(*args, prefix=()):
    return subprocess.run(
        [*prefix, os.environ["HOWDAH"], *map(str, args)], check=False, capture_output=True, text=True, timeout=600
    )


def howdah(*args):
    done = run(*args)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*args):
    done = run(*args)
    assert done.returncode in (1, 2), done.stderr
    return done.stderr


def streaming(source, target, *settings, mapper="cat", reducers=0, options=()):
    """The arguments of a Streaming job."""
    generic = [f"-D{setting}" for setting in settings]
    paths = ["-input", source, "-output", target]
    return ["streaming", *generic, *paths, "-mapper", mapper, "-numReduceTasks", reducers, *options]


def lines_of(directory):
    """The lines of a job's parts, without the tab that follows a line that is all key."""
    parts = sorted(Path(directory).glob("part-*"))
    return [line.removesuffix("\t") for part in parts for line in part.read_text().split("\n")[:-1]]


def equal(found, expected, what=""):
    assert found == expected, f"{what}\nfound    {str(found)[:2000]}\nexpected {str(expected)[:2000]}"
