"""`run_duckdb.py QUERY IN OUT [MEMORY]`: one of the benchmark's queries in DuckDB."""

import sys
from pathlib import Path

import duckdb

SALE = {"id": "VARCHAR", "day": "VARCHAR", "customer": "VARCHAR", "amount": "BIGINT", "note": "VARCHAR"}


def read(source: Path, columns: dict[str, str], separator: str) -> str:
    """A table of a file's or a directory's lines, with sniffing and quoting off."""
    files = source / "*" if source.is_dir() else source
    literal = str(files).replace("'", "''")
    options = "auto_detect=false, header=false, quote='', escape=''"
    return f"read_csv('{literal}', columns={columns}, delim='{separator}', {options})"


def select(query: str, source: Path) -> str:
    """The query's SQL."""
    lines = read(source, {"line": "VARCHAR"}, "\x01")
    pairs = read(source, {"k": "VARCHAR", "v": "VARCHAR"}, "\t")
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
    return {
        "wordcount": f"SELECT word, count(*) FROM ({words}) GROUP BY word ORDER BY word",
        "sum": f"SELECT customer, sum(amount)::BIGINT FROM {read(source, SALE, ',')} GROUP BY 1 ORDER BY 1",
        "sort": f"SELECT k, v FROM {pairs} ORDER BY k",
        "stable-sort": f"SELECT k, v FROM (SELECT *, row_number() OVER () AS n FROM {pairs}) ORDER BY k, n",
    }[query]


def main(query: str, source: str, target: str, memory: str | None = None) -> None:
    """Writes the query's rows as tab-separated text."""
    connection = duckdb.connect(config={"memory_limit": memory} if memory else {})
    connection.execute("SET enable_progress_bar = false")
    options = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"
    connection.execute(f"COPY ({select(query, Path(source))}) TO '{target}' ({options})")


if __name__ == "__main__":
    main(*sys.argv[1:])
