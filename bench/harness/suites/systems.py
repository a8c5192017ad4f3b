"""Real systems on 1 MB, where starting up and loading classes take most of the time."""

from ..context import Bench
from ..model import Case, cpu_within, lead_over
from ..systems import cases, catalog
from . import each

SIZE = 10**6
GOALS = [lead_over("Hadoop", 2), cpu_within("Hadoop", 1)]


def small(bench: Bench, workload: catalog.Workload) -> Case:
    """One system's job. `--size` plays no part."""
    return cases.case(bench, workload, SIZE, GOALS)


CASES = each(catalog.ALL, small)
