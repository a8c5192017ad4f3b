"""Tables, through `howdah example sum` and through jobs that are built from `bench/jobs`."""

import subprocess
import sys
from pathlib import Path

from .. import inputs, tables
from ..context import OUT, SHOW_PARTS, Bench, defines, quoted
from ..model import HOWDAH, Case, Command, Contender, lead_over, lead_over_fastest, peak_within
from ..options import BENCH
from ..workloads import spark_submit
from . import Suite, each
from .jobs import build

PEERS = BENCH / "peers"
#: Prints the columns, the number of rows and a sum of their hashes, which does not depend on their order.
SHOW_TABLE = quoted(sys.executable, PEERS / "tables_duckdb.py", "digest", OUT, "-")


def peers(bench: Bench, query: str, sources: list[Path], show: str) -> list[Contender]:
    """DuckDB and Polars."""
    return [
        Contender(name, [sys.executable, PEERS / f"tables_{name.lower()}.py", query, *sources, OUT], show)
        for name in ("DuckDB", "Polars")
        if bench.wants(name.lower())
    ]


def example_sum(bench: Bench, source: Path, *settings: str) -> Contender:
    """The amounts, summed by customer."""
    return bench.job(["example", "sum"], [source, OUT, "customer", "amount"], *settings)


def sum_by_key(bench: Bench, kind: str) -> Case:
    """From one file."""
    source = tables.orders(bench, kind)
    contenders = [example_sum(bench, source), *peers(bench, "sum", [source], f"cat {OUT}")]
    return Case(f"Sum by key, {kind}", [source], contenders, [lead_over_fastest(2)])


def rust_job(bench: Bench, title: str, query: str, *sources: Path) -> Case:
    """A query of the executable `tables`."""
    writes_table = query in ("convert", "join")
    settings = ["mapreduce.job.outputformat.class=parquet"] if writes_table else []
    command: Command = [build(bench) / "tables", *defines(*bench.options.properties, *settings), query, *sources, OUT]
    subject = Contender(HOWDAH, command, SHOW_TABLE if writes_table else SHOW_PARTS, syncs=True)
    others = peers(bench, query, list(sources), SHOW_TABLE if writes_table else f"cat {OUT}")
    return Case(title, sources, [subject, *others], [lead_over_fastest(2)])


def against_spark(bench: Bench, kind: str) -> Case:
    """From the files that Spark writes."""
    spark: Command = [*spark_submit(), PEERS / "tables_spark.py"]
    parquet = tables.orders(bench, "parquet")

    def write(path: Path) -> None:
        subprocess.run([*spark, "convert", kind, parquet, path], cwd=bench.scratch, check=True, capture_output=True)

    source = inputs.cached(parquet.with_name(f"{parquet.stem}-{kind}"), write)
    contenders = [example_sum(bench, source)]
    if bench.wants("spark"):
        contenders.append(Contender("Spark", [*spark, "sum", kind, source, OUT], SHOW_PARTS, slow=True))
    return Case(f"Sum by key, {kind}", [source], contenders, [lead_over("Spark", 5)])


def within_budget(bench: Bench) -> Case:
    """Ten times `--size` of Parquet."""
    source = tables.repeated(tables.orders(bench, "parquet"), 10 * bench.options.size)
    contenders = [example_sum(bench, source, "howdah.memory=1g"), *peers(bench, "sum", [source], f"cat {OUT}")]
    return Case("Sum by key, ten times the size in Parquet, in 1 GiB", [], contenders, [peak_within(1280)])


CASES: Suite = {
    **each({kind: kind for kind in tables.FORMATS}, sum_by_key),
    "convert": lambda bench: rust_job(bench, "CSV to Parquet", "convert", tables.orders(bench, "csv")),
    "join": lambda bench: rust_job(
        bench, "Join of two Parquet tables", "join", tables.customers(bench), tables.orders(bench, "parquet")
    ),
    "wide": lambda bench: rust_job(bench, "3 columns of 50", "daily", tables.wide(bench)),
    "small-files": lambda bench: rust_job(bench, "2,000 Parquet files", "sum", tables.small_files(bench, 2000)),
    **each({kind: kind for kind in ("avro", "orc")}, against_spark),
    "budget": within_budget,
}
