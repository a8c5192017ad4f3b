"""The same jar under `howdah jar` and on Hadoop's local runner."""

from pathlib import Path

from .. import hadoop
from ..context import OUT, Bench
from ..model import Case, Contender, lead_over
from ..workloads import CORE, JAVA_CLASSES, Workload, stock_hadoop
from . import each


def under_howdah(bench: Bench, query: str, source: Path) -> Contender:
    """The query's Java job, at default settings."""
    return bench.job(["jar", hadoop.jar(bench), JAVA_CLASSES[query]], [source, OUT])


def same_jar(bench: Bench, workload: Workload) -> Case:
    """One workload."""
    query, source = workload.query, bench.input(workload.generator)
    contenders = [under_howdah(bench, query, source), *stock_hadoop(bench, query, source)]
    return Case(f"{workload.title} in Java", [source], contenders, [lead_over("Hadoop", 2)])


CASES = each({name: CORE[name] for name in JAVA_CLASSES}, same_jar)
