"""`run_polars.py QUERY IN OUT`: one of the benchmark's queries in Polars."""

import sys
from pathlib import Path

import polars as pl

SALE = {"id": pl.String, "day": pl.String, "customer": pl.String, "amount": pl.Int64, "note": pl.String}


def read(source: Path, columns: pl.Schema, separator: str) -> pl.LazyFrame:
    """A table of a file's or a directory's lines, with inference and quoting off."""
    files = source / "*" if source.is_dir() else source
    return pl.scan_csv(files, has_header=False, separator=separator, quote_char=None, schema=columns)


def select(query: str, source: Path) -> pl.LazyFrame:
    """The query's plan."""
    if query == "wordcount":
        lines = read(source, pl.Schema({"line": pl.String}), "\x01")
        return lines.select(word=pl.col("line").str.split(" ")).explode("word").group_by("word").len().sort("word")
    if query == "sum":
        return read(source, pl.Schema(SALE), ",").group_by("customer").agg(pl.col("amount").sum()).sort("customer")
    pairs = read(source, pl.Schema({"k": pl.String, "v": pl.String}), "\t")
    return pairs.sort("k", maintain_order=query == "stable-sort")


def main(query: str, source: str, target: str) -> None:
    """Writes the query's rows as tab-separated text."""
    select(query, Path(source)).sink_csv(target, include_header=False, separator="\t", quote_style="never")


if __name__ == "__main__":
    main(*sys.argv[1:])
