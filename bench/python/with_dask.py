"""`python with_dask.py JOB IN… OUT`: a job on Dask's bags, with a process for each core."""

import os
import sys
from operator import itemgetter
from pathlib import Path
from typing import Any

import dask.bag
import functions

CORES = len(os.sched_getaffinity(0))


def mapped(source: str, mapper: functions.Mapper) -> Any:  # noqa: ANN401
    """The mapper's pairs, in a partition for each core. More partitions only add to the merging."""
    block = Path(source).stat().st_size // CORES + 1
    return dask.bag.read_text(source, blocksize=block).map(mapper).flatten()


def pairs(job: str, sources: list[str]) -> Any:  # noqa: ANN401
    """The job's result, in any order."""
    if job == "wordcount":
        # This skips adding up the ones, and is quicker than `foldby`.
        return mapped(sources[0], functions.words).pluck(0).frequencies()
    if job == "join":
        # A bag joins only against a side that is in memory.
        customers = mapped(sources[1], functions.customers).repartition(npartitions=1)
        joined = mapped(sources[0], functions.sales).join(customers, itemgetter(0))
        return joined.starmap(lambda customer, sale: (sale[0], (sale[1], customer[1])))
    mapper, reducer = functions.GROUPING[job]
    groups = mapped(sources[0], mapper).groupby(itemgetter(0))
    return groups.starmap(lambda key, group: reducer(key, map(itemgetter(1), group))).flatten()


if __name__ == "__main__":
    name, *inputs, output = sys.argv[1:]
    lines = pairs(name, inputs).map(functions.as_line)
    # By default one process takes six tasks at a time, which would leave the other cores idle.
    with dask.config.set(num_workers=CORES, chunksize=1):
        lines.to_textfiles(f"{output}/part-*", last_endline=True)
