"""One worker against two."""

from ..context import Bench
from ..model import HOWDAH, Case, Goal, Results, lead_over
from ..workloads import CORE, Workload, example, plain_copy
from . import each

ONE = "One worker"


def serial_share(results: Results) -> float:
    """The percentage of the work that a second worker does not share, by Amdahl's law."""
    return 100 * (2 * results[HOWDAH].seconds / results[ONE].seconds - 1)


def two_workers(bench: Bench, workload: Workload) -> Case:
    """One workload."""
    query, source = workload.query, bench.input(workload.generator)
    contenders = [
        example(bench, query, source, "howdah.workers=2"),
        example(bench, query, source, "howdah.workers=1", name=ONE),
        *plain_copy(bench, source),
    ]
    goals = [lead_over(ONE, 1.8), Goal("serial share", serial_share, 11, "%", at_most=True)]
    return Case(f"{workload.title}, two workers", [source], contenders, goals)


CASES = each(CORE, two_workers)
