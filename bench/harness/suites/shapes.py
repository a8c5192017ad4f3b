"""Inputs that an engine tuned on random keys may handle badly."""

from .. import inputs
from ..context import OUT, Bench
from ..model import Case, lead_over_fastest
from ..workloads import CORE, Workload, example, native_peers
from . import each

SHAPES = {
    "sorted": Workload("Sort of sorted input", "sort", "records-sorted"),
    "reversed": Workload("Sort of reversed input", "sort", "records-reversed"),
    "sort-equal": Workload("Sort, all keys equal", "stable-sort", "records-equal"),
    "sum-equal": Workload("Sum, all keys equal", "sum", "sales-equal"),
    "sum-distinct": Workload("Sum, all keys distinct", "sum", "sales-distinct"),
    "sort-hot": Workload("Sort, one hot key", "stable-sort", "records-hot"),
    "sum-hot": Workload("Sum, one hot key", "sum", "sales-hot"),
    "long-keys": Workload("Sort, 200-byte keys", "sort", "long-keys"),
    "long-words": Workload("Word count, 200-byte words", "wordcount", "long-words"),
    "large-values": Workload("Sort, 1 MB values", "sort", "large-values"),
    "non-latin": Workload("Word count, non-Latin text", "wordcount", "non-latin"),
}
GOALS = [lead_over_fastest(2)]


def shaped(bench: Bench, workload: Workload) -> Case:
    """One generator's input."""
    query, source = workload.query, bench.input(workload.generator)
    return Case(workload.title, [source], [example(bench, query, source), *native_peers(bench, query, source)], GOALS)


def small_files(bench: Bench) -> Case:
    """The word count's input, in 10,000 files."""
    source = inputs.pieces(bench.input("words"), 10_000)
    contenders = [example(bench, "wordcount", source), *native_peers(bench, "wordcount", source)]
    return Case("Word count, 10,000 files", [source], contenders, GOALS)


def many_reducers(bench: Bench, workload: Workload) -> Case:
    """64 part files, which are merged to compare them with the peers' one file."""
    query, source = workload.query, bench.input(workload.generator)
    merge = f"sort --merge --batch-size=64 {OUT}/part-*"
    subject = example(bench, query, source, "mapreduce.job.reduces=64", show=merge)
    return Case(f"{workload.title}, 64 reducers", [source], [subject, *native_peers(bench, query, source)], GOALS)


CASES = {
    **each(SHAPES, shaped),
    "small-files": small_files,
    **each({name: CORE[name] for name in ("wordcount", "sort")}, many_reducers, "-64"),
}
