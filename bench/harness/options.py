"""The command line. It needs only the standard library, as it is read before the environment exists."""

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent

SUITES = {
    "core": "word count, sum by key, record sort and URL sort against every peer",
    "tiny": "start-up: jobs on 1 KB and `fs -ls`, against Hadoop",
    "memory": "the core workloads within 256 MB, and twice the size within 128 MB",
    "large": "the core workloads at ten times the size",
    "streaming": "awk, Python and cat under Streaming",
    "java": "one jar under howdah and under Hadoop",
    "systems": "Pig, Crunch, Avro, Parquet, ORC, Mahout, Nutch and more on 1 MB, under howdah and under Hadoop",
    "systems_large": "Pig, Avro, Parquet and ORC on half of `--size`, under howdah and under Hadoop",
    "shapes": "skewed, ordered, wide and scattered inputs",
    "total_order": "sorts and a word count in a total order over 8 reducers, against hashed parts",
    "codecs": "compressed input and output",
    "scaling": "one worker against two",
    "cluster": "HDFS and YARN on `howdah sandbox`, against Hadoop's client",
    "scale": "planning 100,000 files on HDFS, and output by 1,000 keys",
    "buckets": "jobs and `distcp` on a local S3 server, against Hadoop, s5cmd and rclone",
    "jobs": "a join, a secondary sort and an inverted index on the Rust API, against DuckDB",
    "python": "jobs on the Python API, against PySpark, Dask bag and mrjob",
    "graphs": "connected components and PageRank as loops on the Rust API, against DuckDB",
    "tables": "CSV, JSON lines and Parquet against DuckDB and Polars; Avro and ORC against Spark",
    "calls": "the Rust API's calls for the last, the top 10 and joins, against DuckDB",
    "console": "`howdah serve` with many records, many files, many submissions and a large upload",
}
PEERS = ("duckdb", "polars", "sort", "spark", "hadoop", "copy", "s5cmd", "rclone", "dask", "mrjob")


@dataclass(frozen=True)
class Options:
    """What to run, and where."""

    suites: list[str]
    only: list[str]
    peers: list[str]
    size: int
    runs: int
    slow_runs: int
    directory: Path
    howdah: Path | None
    baseline: Path | None
    properties: list[str]


def byte_count(text: str) -> int:
    """Reads a size such as `200m`, in powers of ten."""
    match = re.fullmatch(r"(\d+)([kmg]?)b?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 200m or 1g")
    return int(match[1]) * {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}[match[2]]


def names(text: str) -> list[str]:
    """Reads a comma-separated list."""
    return [] if text == "none" else text.split(",")


def absolute(text: str) -> Path:
    """Reads a path."""
    return Path(text).resolve()


def parse() -> Options:
    """Reads this process's arguments, or exits with a message."""
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Times howdah and its peers as whole processes, and checks that their outputs are equal.",
        epilog="suites:\n" + "\n".join(f"  {name:13} {about}" for name, about in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", default=["core"], help="see below, or `all` (default: core)")
    add("--only", type=names, default=[], metavar="WORKLOADS", help="run only these, comma-separated")
    add("--peers", type=names, default=list(PEERS), metavar="LIST", help=f"some of {','.join(PEERS)}, or `none`")
    add("--size", type=byte_count, default="1g", help="the core inputs' size; others follow it (default: 1g)")
    add("--runs", type=int, default=3, metavar="N", help="report the median of N runs (default: 3)")
    add("--slow-runs", type=int, default=1, metavar="N", help="the same for long runs of a JVM peer (default: 1)")
    add(
        "--dir",
        dest="directory",
        type=absolute,
        default=os.environ.get("HOWDAH_BENCH_DIR", str(ROOT / "target" / "bench")),
        help="where peers, inputs and results are kept (default: $HOWDAH_BENCH_DIR, or target/bench)",
    )
    add("--howdah", type=absolute, metavar="PATH", help="the executable to time (default: build the release)")
    add("--baseline", type=absolute, metavar="PATH", help="another build of howdah, to time beside it")
    add("-D", dest="properties", action="append", default=[], metavar="KEY=VALUE", help="a setting for howdah's jobs")
    args = parser.parse_args()
    if args.suites == ["all"]:
        args.suites = list(SUITES)
    for kind, given, known in (("suite", args.suites, list(SUITES)), ("peer", args.peers, list(PEERS))):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"no {kind} is called {unknown[0]}; choose from {', '.join(known)}")
    if min(args.runs, args.slow_runs) < 1:
        parser.error("the number of runs must be at least 1")
    return Options(**vars(args))
