"""`tables_duckdb.py QUERY IN… OUT`: one of the benchmark's queries on tables in DuckDB."""

import sys
from pathlib import Path

import duckdb

ORDER = {"id": "BIGINT", "day": "DATE", "customer": "VARCHAR", "amount": "BIGINT", "note": "VARCHAR"}
TEXT = "FORMAT csv, HEADER false, DELIMITER '\t'"


def read(source: Path) -> str:
    """A table. The types of a text file are given, so that no time goes into finding them."""
    files = str(source / "*.parquet" if source.is_dir() else source).replace("'", "''")
    if source.suffix == ".csv":
        return f"""read_csv('{files}', columns={ORDER}, auto_detect=false, header=true, quote='"', escape='"')"""
    if source.suffix == ".jsonl":
        return f"read_json('{files}', columns={ORDER}, format='newline_delimited')"
    return f"read_parquet('{files}')"


def main(query: str, *paths: str) -> None:
    """Writes the query's rows."""
    first, last, target = read(Path(paths[0])), read(Path(paths[-2])), paths[-1]
    duckdb.execute("SET enable_progress_bar = false")
    if query == "digest":
        columns = [(name, kind) for name, kind, *_ in duckdb.execute(f"DESCRIBE FROM {last}").fetchall()]
        names = ", ".join(name for name, _ in columns)
        print(columns, duckdb.execute(f"SELECT count(*), sum(hash({names})) FROM {last}").fetchall())
        return
    select, options = {
        "sum": (f"SELECT customer, sum(amount)::BIGINT FROM {last} GROUP BY 1 ORDER BY 1", TEXT),
        "daily": (f"SELECT day, sum(amount)::BIGINT, max(c29) FROM {last} GROUP BY 1 ORDER BY 1", TEXT),
        "convert": (f"FROM {last}", "FORMAT parquet"),
        "join": (f"SELECT id, name, amount FROM {last} JOIN {first} USING (customer)", "FORMAT parquet"),
    }[query]
    duckdb.execute(f"COPY ({select}) TO '{target}' ({options})")


if __name__ == "__main__":
    main(*sys.argv[1:])
