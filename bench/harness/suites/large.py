"""Ten times the input with ten times the budget: the time per byte should hardly grow."""

from dataclasses import replace

from .. import inputs
from ..context import Bench
from ..model import HOWDAH, Case, Goal, Results
from ..workloads import CORE, Workload, duckdb, example, plain_copy
from . import each

TENTH = "A tenth in 200 MiB"


def growth(results: Results) -> float:
    """howdah's time over the longer of ten small runs and a plain copy."""
    copy = results["Copy"].seconds if "Copy" in results else 0
    return results[HOWDAH].seconds / max(10 * results[TENTH].seconds, copy)


def tenfold(bench: Bench, workload: Workload) -> Case:
    """One workload. Only one large input is on the disk at a time, and none is kept."""
    directory = bench.scratch / "large"
    inputs.remove(directory)
    query, small = workload.query, bench.input(workload.generator)
    source = inputs.generated(directory, workload.generator, 10 * bench.options.size)
    contenders = [
        example(bench, query, source, "howdah.memory=2g"),
        example(bench, query, small, "howdah.memory=200m", name=TENTH, show=None),
        *(replace(peer, slow=True) for peer in duckdb(bench, query, [source], 2048)),
        *plain_copy(bench, source),
    ]
    goal = Goal("time per byte, against the small run or a copy", growth, 1.5, at_most=True)
    return Case(f"{workload.title}, ten times the size, in 2 GiB", [source, small], contenders, [goal])


CASES = each(CORE, tenfold)
