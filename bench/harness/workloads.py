"""The work that howdah's examples and the peers all do: text in, one key-sorted text file out."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import hadoop
from .context import CORES, OUT, SHOW_FILE, SHOW_PARTS, Bench
from .model import HOWDAH, Contender
from .options import BENCH


@dataclass(frozen=True)
class Workload:
    """A query and the generator of its input."""

    title: str
    #: `wordcount`, `sum`, `sort`, or `stable-sort` where keys repeat and a peer has to keep their order.
    query: str
    generator: str


CORE = {
    "wordcount": Workload("Word count", "wordcount", "words"),
    "sum": Workload("Sum by key", "sum", "sales"),
    "sort": Workload("Record sort", "sort", "records"),
    "urls": Workload("URL sort", "sort", "urls"),
}
JAVA_CLASSES = {"wordcount": "bench.WordCount", "sum": "bench.Sum", "sort": "bench.Sort"}


def example(
    bench: Bench, query: str, source: Path, *settings: str, name: str = HOWDAH, show: str | None = SHOW_PARTS
) -> Contender:
    """howdah's example for the query."""
    fields = ["3", "4", ","] if query == "sum" else []
    program = ["example", query.removeprefix("stable-")]
    return bench.job(program, [source, OUT, *fields], *settings, name=name, show=show)


def duckdb(bench: Bench, query: str, sources: Sequence[Path], mebibytes: int | None = None) -> list[Contender]:
    """DuckDB, within a memory budget if one is given."""
    budget = [f"--memory={mebibytes}MiB"] if mebibytes else []
    command = [sys.executable, str(BENCH / "peers" / "run_duckdb.py"), *budget, query, *map(str, sources), OUT]
    return [Contender("DuckDB", command, SHOW_FILE, may_fail=bool(budget))] if bench.wants("duckdb") else []


def polars(bench: Bench, query: str, source: Path, mebibytes: int | None = None) -> list[Contender]:
    """Polars, within a memory budget if one is given."""
    budget = ["env", f"POLARS_OOC_MEMORY_BUDGET_MB={mebibytes}", "POLARS_OOC_SPILL_DIR=spill"] if mebibytes else []
    command = [*budget, sys.executable, str(BENCH / "peers" / "run_polars.py"), query, str(source), OUT]
    return [Contender("Polars", command, SHOW_FILE, may_fail=bool(budget))] if bench.wants("polars") else []


def gnu_sort(bench: Bench, query: str, source: Path, mebibytes: int | None = None) -> list[Contender]:
    """GNU sort, for the queries that are sorts."""
    if not query.endswith("sort") or not bench.wants("sort"):
        return []
    key = ["--stable", "-t", "\t", "-k1,1"] if query == "stable-sort" else []
    buffer = f"{mebibytes}M" if mebibytes else "50%"
    command = ["sort", f"--parallel={CORES}", "-S", buffer, "-T", ".", *key, "-o", OUT, str(source)]
    return [Contender("GNU sort", command, SHOW_FILE)]


def spark_submit() -> list[str]:
    """The command that runs a script on Spark in local mode, on all cores."""
    submit = Path(sys.executable).with_name("spark-submit")
    settings = ["ui.enabled=false", "driver.host=127.0.0.1", "local.dir=.", f"sql.shuffle.partitions={4 * CORES}"]
    command = [str(submit), "--master", f"local[{CORES}]", "--driver-memory", "6g"]
    return command + [word for setting in settings for word in ("--conf", f"spark.{setting}")]


def spark(bench: Bench, query: str, source: Path) -> list[Contender]:
    """Spark's way to do the query."""
    command = [*spark_submit(), str(BENCH / "peers" / "run_spark.py"), query, str(source), OUT]
    return [Contender("Spark", command, SHOW_PARTS, slow=True)] if bench.wants("spark") else []


def stock_hadoop(bench: Bench, query: str, source: Path, *, slow: bool = True) -> list[Contender]:
    """The benchmark's jar on Hadoop's local runner."""
    return hadoop.jar_job(bench, JAVA_CLASSES[query], [*hadoop.all_cores(source), source, OUT], slow=slow)


def plain_copy(bench: Bench, source: Path) -> list[Contender]:
    """Reading the input and writing it out again. `cp` would not do: it may share blocks instead."""
    return [Contender("Copy", ["dd", f"if={source}", f"of={OUT}", "bs=1M"], None)] if bench.wants("copy") else []


def native_peers(bench: Bench, query: str, source: Path) -> list[Contender]:
    """The peers that need no JVM."""
    return [*duckdb(bench, query, [source]), *polars(bench, query, source), *gnu_sort(bench, query, source)]
