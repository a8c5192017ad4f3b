"""`run_duckdb.py [--memory SIZE] QUERY IN… OUT`: one of the benchmark's queries in DuckDB."""

import argparse
from pathlib import Path

import duckdb

SALE = {"id": "BIGINT", "day": "VARCHAR", "customer": "VARCHAR", "amount": "BIGINT", "note": "VARCHAR"}


def read(source: Path, columns: dict[str, str], separator: str) -> str:
    """A table of a file's or a directory's lines, with sniffing and quoting off."""
    files = source / "*" if source.is_dir() else source
    literal = str(files).replace("'", "''")
    options = "auto_detect=false, header=false, quote='', escape=''"
    return f"read_csv('{literal}', columns={columns}, delim='{separator}', {options})"


def latest_ten(visits: str, key: str, shown: str) -> str:
    """The ten latest visits for each key. `arg_max` with a count is quicker than a window here."""
    ranked = f"SELECT {key} AS k, arg_max({{'time': time, 'shown': {shown}}}, time, 10) AS top FROM {visits} GROUP BY 1"
    return f"SELECT k, v.time, v.shown FROM (SELECT k, unnest(top) AS v FROM ({ranked})) ORDER BY k, v.time DESC"


def select(query: str, sources: list[Path]) -> str:
    """The query's SQL."""
    source = sources[-1]
    lines = read(source, {"line": "VARCHAR"}, "\x01")
    pairs = read(source, {"k": "VARCHAR", "v": "VARCHAR"}, "\t")
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {lines}"
    sales = read(source, SALE, ",")
    customers = read(sources[0], {"customer": "VARCHAR", "name": "VARCHAR"}, ",")
    joined = f"{sales} AS s JOIN {customers} AS c USING (customer)"
    visits = read(source, {"visitor": "VARCHAR", "time": "BIGINT", "page": "VARCHAR"}, "\t")
    texts = read(source, {"document": "INTEGER", "body": "VARCHAR"}, "\t")
    postings = f"SELECT document, unnest(string_split(body, ' ')) AS word FROM {texts}"
    documents = "array_to_string(list_sort(list_distinct(list(document))), ',')"
    queries = {
        "wordcount": f"SELECT word, count(*) FROM ({words}) GROUP BY word ORDER BY word",
        "sum": f"SELECT customer, sum(amount)::BIGINT FROM {sales} GROUP BY 1 ORDER BY 1",
        "sort": f"SELECT k, v FROM {pairs} ORDER BY k",
        "stable-sort": f"SELECT k, v FROM (SELECT *, row_number() OVER () AS n FROM {pairs}) ORDER BY k, n",
        "join": f"SELECT customer, name, amount FROM {joined} ORDER BY customer, id",
        "latest": f"SELECT visitor, arg_max(page, time) FROM {visits} GROUP BY 1 ORDER BY 1",
        "index": f"SELECT word, {documents} FROM ({postings}) GROUP BY 1 ORDER BY 1",
        "top": latest_ten(visits, "split_part(page, '/', 3)", "visitor"),
        "top_per_user": latest_ten(visits, "visitor", "page"),
        "small_join": f"SELECT customer, name, amount FROM {joined}",
    }
    # These jobs do the same work by other calls.
    return queries[{"last": "latest", "typed_join": "join"}.get(query, query)]


def main() -> None:
    """Writes the query's rows as tab-separated text."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--memory")
    parser.add_argument("query")
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("target")
    args = parser.parse_args()
    connection = duckdb.connect(config={"memory_limit": args.memory} if args.memory else {})
    connection.execute("SET enable_progress_bar = false")
    options = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"
    connection.execute(f"COPY ({select(args.query, args.sources)}) TO '{args.target}' ({options})")


if __name__ == "__main__":
    main()
