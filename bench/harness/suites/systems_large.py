"""Pig, Avro, Parquet and ORC on inputs that are large enough for the shuffle and the formats to count."""

from dataclasses import replace

from ..context import Bench
from ..model import Case, lead_over
from ..systems import cases, catalog
from . import each


def large(bench: Bench, workload: catalog.Workload) -> Case:
    """One system's job on half of `--size`."""
    size = bench.options.size // 2
    titled = replace(workload, title=f"{workload.title}, {size / 10**6:g} MB")
    return cases.case(bench, titled, size, [lead_over("Hadoop", 2)], slow=True)


CASES = each(catalog.FORMATS, large)
