"""A total order over 8 reducers, against the same job with hashed parts."""

from .. import inputs
from ..context import OUT, SHOW_PARTS, Bench
from ..model import HOWDAH, Case, Goal
from ..workloads import Workload, example
from . import each

REDUCERS = "mapreduce.job.reduces=8"
UNORDERED = "Unordered"
LARGEST_PART = 1.5

WORKLOADS = {
    "ordered-sort": Workload("Record sort", "sort", "records"),
    "ordered-sorted": Workload("Sort of sorted input", "sort", "records-sorted"),
    "ordered-hot": Workload("Sort, one hot key", "stable-sort", "records-hot"),
    "ordered-wordcount": Workload("Word count", "wordcount", "words"),
}
GOALS = [
    Goal(
        "time against the unordered job",
        lambda results: results[HOWDAH].seconds / results[UNORDERED].seconds,
        1.15,
        at_most=True,
    )
]

#: Prints nothing, and so fails the benchmark, if a part is too large.
SHOW_EVEN_PARTS = (
    f"stat -c %s {OUT}/part-* | awk '{{ sum += $1; if ($1 > most) most = $1 }} "
    f"END {{ exit most > {LARGEST_PART} * sum / NR }}'; {SHOW_PARTS}"
)
#: A key's records are all in one hashed part, so a stable merge by key gives the total order.
SHOW_MERGED = f"sort --merge --stable -t '\t' -k1,1 {OUT}/part-*"


def ordered(bench: Bench, workload: Workload, *, gzip: bool = False) -> Case:
    """The joined parts must equal the unordered job's merged ones, and none may pass 1.5 times the mean."""
    query, source = workload.query, bench.input(workload.generator)
    if gzip:
        source = inputs.filtered(source, ".gz", "gzip")
    contenders = [
        example(bench, query, source, REDUCERS, "howdah.output.total-order=true", show=SHOW_EVEN_PARTS),
        example(bench, query, source, REDUCERS, name=UNORDERED, show=SHOW_MERGED),
    ]
    title = f"{workload.title}, one gzip file" if gzip else workload.title
    return Case(f"{title}, in a total order", [source], contenders, GOALS)


CASES = {
    **each(WORKLOADS, ordered),
    "ordered-gzip": lambda bench: ordered(bench, WORKLOADS["ordered-sort"], gzip=True),
}
