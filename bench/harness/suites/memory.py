"""Small memory budgets. Spark does not start in one, so it takes no part."""

from ..context import Bench
from ..model import Case, lead_over_fastest, peak_within
from ..workloads import CORE, Workload, duckdb, example, gnu_sort, polars
from . import each


def same_budget(bench: Bench, workload: Workload) -> Case:
    """256 MiB for every program."""
    query, source = workload.query, bench.input(workload.generator)
    contenders = [
        example(bench, query, source, "howdah.memory=256m"),
        *duckdb(bench, query, [source], 256),
        *polars(bench, query, source, 256),
        *gnu_sort(bench, query, source, 256),
    ]
    return Case(f"{workload.title} in 256 MiB", [source], contenders, [lead_over_fastest(2), peak_within(320)])


def tight_budget(bench: Bench, workload: Workload) -> Case:
    """Twice the input in 128 MiB, which must give the same bytes as the default budget."""
    query, source = workload.query, bench.input(workload.generator, 2)
    contenders = [
        example(bench, query, source, "howdah.memory=128m"),
        example(bench, query, source, name="Default budget"),
    ]
    return Case(f"{workload.title}, twice the size, in 128 MiB", [source], contenders, [peak_within(192)])


CASES = {
    **each(CORE, same_budget, "-256m"),
    **each({name: CORE[name] for name in ("wordcount", "sort")}, tight_budget, "-128m"),
}
