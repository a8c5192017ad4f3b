"""`tables_polars.py QUERY IN… OUT`: one of the benchmark's queries on tables in Polars."""

import sys
from pathlib import Path

import polars as pl

ORDER = pl.Schema({"id": pl.Int64, "day": pl.Date, "customer": pl.String, "amount": pl.Int64, "note": pl.String})


def read(source: Path) -> pl.LazyFrame:
    """A table. The types of a text file are given, so that no time goes into finding them."""
    if source.suffix == ".csv":
        return pl.scan_csv(source, schema=ORDER)
    if source.suffix == ".jsonl":
        return pl.scan_ndjson(source, schema=ORDER)
    return pl.scan_parquet(source / "*.parquet" if source.is_dir() else source)


def main(query: str, *paths: str) -> None:
    """Writes the query's rows. Parquet has Snappy, as the others' has."""
    orders, target = read(Path(paths[-2])), paths[-1]
    if query == "convert":
        orders.sink_parquet(target, compression="snappy")
    elif query == "join":
        joined = orders.join(read(Path(paths[0])), on="customer")
        joined.select("id", "name", "amount").sink_parquet(target, compression="snappy")
    else:
        key, others = ("day", [pl.col("c29").max()]) if query == "daily" else ("customer", [])
        totals = orders.group_by(key).agg(pl.col("amount").sum(), *others).sort(key)
        totals.sink_csv(target, include_header=False, separator="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
