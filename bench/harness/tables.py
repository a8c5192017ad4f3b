"""The tables that the benchmark reads. Each value is a hash of its row's number, so every run makes the same."""

import os
from pathlib import Path

import duckdb

from . import inputs
from .context import Bench

#: How much of `--size` stands for one order. The default size gives 15 million.
BYTES_PER_ORDER = 200 / 3
ORDERS_PER_CUSTOMER = 30
WIDE_COLUMNS = 50

FORMATS = {"parquet": "FORMAT parquet", "csv": "FORMAT csv, FORCE_QUOTE (customer, note)", "jsonl": "FORMAT json"}


def count_orders(bench: Bench) -> int:
    """How many rows the table of orders has."""
    return round(bench.options.size / BYTES_PER_ORDER)


def customer(number: str) -> str:
    """SQL for the key of the customer with that number."""
    return f"'C' || lpad(({number})::VARCHAR, 8, '0')"


def select_orders(rows: int) -> str:
    """One note in eight holds a comma, one in fifty a quoted word, and one in a thousand a line break."""
    extra = """CASE WHEN hash(i, 5) % 1000 = 0 THEN chr(10) || 'urgent' WHEN hash(i, 5) % 50 = 1 THEN ' "gift"'
        WHEN hash(i, 5) % 8 = 2 THEN ', wrapped' ELSE '' END"""
    return f"""SELECT i AS id, DATE '2026-01-01' + (hash(i, 1) % 365)::INTEGER AS day,
        {customer(f"hash(i, 2) % {max(rows // ORDERS_PER_CUSTOMER, 1)}")} AS customer,
        (hash(i, 3) % 10000)::BIGINT AS amount, left(md5(i::VARCHAR), 8 + (hash(i, 4) % 16)::INTEGER) || {extra} AS note
        FROM range({rows}) AS numbers(i)"""


def made(bench: Bench, name: str, query: str, options: str) -> Path:
    """The query's rows, as DuckDB writes them."""

    def write(path: Path) -> None:
        literal = str(path).replace("'", "''")
        duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO '{literal}' ({options})")

    return inputs.cached(bench.options.directory / "inputs" / name, write)


def orders(bench: Bench, kind: str) -> Path:
    """The orders, in one file."""
    rows = count_orders(bench)
    return made(bench, f"orders-{rows}.{kind}", select_orders(rows), FORMATS[kind])


def customers(bench: Bench) -> Path:
    """A name for each customer."""
    rows = max(count_orders(bench) // ORDERS_PER_CUSTOMER, 1)
    query = f"SELECT {customer('i')} AS customer, left(md5(i::VARCHAR), 12) AS name FROM range({rows}) AS numbers(i)"
    return made(bench, f"customers-{rows}.parquet", query + " ORDER BY name", FORMATS["parquet"])


def wide(bench: Bench) -> Path:
    """A third of the orders, with more columns of numbers."""
    rows = count_orders(bench) // 3
    more = ", ".join(f"(hash(id, {n}) % {10 ** (1 + n % 6)})::BIGINT AS c{n}" for n in range(5, WIDE_COLUMNS))
    return made(bench, f"wide-{rows}.parquet", f"SELECT *, {more} FROM ({select_orders(rows)})", FORMATS["parquet"])


def small_files(bench: Bench, count: int) -> Path:
    """A fifth of the orders, in so many files."""
    rows = count_orders(bench) // 5

    def write(path: Path) -> None:
        path.mkdir()
        connection = duckdb.connect()
        connection.execute(f"CREATE TABLE orders AS {select_orders(rows)}")
        for number in range(count):
            part = f"FROM orders WHERE id >= {rows * number // count} AND id < {rows * (number + 1) // count}"
            connection.sql(part).write_parquet(str(path / f"part-{number:05}.parquet"))

    return inputs.cached(bench.options.directory / "inputs" / f"orders-{rows}-in-{count}", write)


def repeated(source: Path, size: int) -> Path:
    """A directory of `size` bytes, in which every file is a hard link to `source`."""

    def write(path: Path) -> None:
        path.mkdir()
        for number in range(-(-size // source.stat().st_size)):
            os.link(source, path / f"part-{number:05}{source.suffix}")

    return inputs.cached(source.with_name(f"{source.stem}-to-{size}"), write)
