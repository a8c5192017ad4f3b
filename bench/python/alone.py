"""The user's functions with no framework: what they yield is dropped.

python alone.py map FUNCTION FILE          calls a mapper for each line
python alone.py group JOB FILE DIR COUNT   writes a job's groups into COUNT files, before the clock starts
python alone.py reduce JOB FILE            calls the job's reducer for each group of such a file
"""

import marshal
import sys
from collections import defaultdict, deque
from itertools import chain, starmap
from pathlib import Path

import functions

#: Groups are loaded a few at a time, so that they stay in the processor's cache.
BATCH = 500


def run_mapper(name: str, source: str) -> None:
    """Calls the mapper for each line."""
    with Path(source).open(encoding="utf-8") as lines:
        deque(chain.from_iterable(map(getattr(functions, name), lines)), maxlen=0)


def write_groups(job: str, source: str, directory: str, count: str) -> None:
    """Deals the job's groups out to `count` files, each a list of marshalled batches."""
    mapper, _reducer = functions.GROUPING[job]
    values = defaultdict(list)
    with Path(source).open(encoding="utf-8") as lines:
        for line in lines:
            for key, value in mapper(line):
                values[key].append(value)
    groups = sorted(values.items())
    Path(directory).mkdir()
    for piece in range(int(count)):
        share = groups[piece :: int(count)]
        batches = [marshal.dumps(share[start : start + BATCH]) for start in range(0, len(share), BATCH)]
        Path(directory, f"piece-{piece}").write_bytes(marshal.dumps(batches))


def run_reducer(job: str, source: str) -> None:
    """Calls the reducer for each group."""
    _mapper, reducer = functions.GROUPING[job]
    for batch in marshal.loads(Path(source).read_bytes()):
        deque(chain.from_iterable(starmap(reducer, marshal.loads(batch))), maxlen=0)


if __name__ == "__main__":
    action, *arguments = sys.argv[1:]
    if action == "map":
        run_mapper(*arguments)
    elif action == "group":
        write_groups(*arguments)
    else:
        run_reducer(*arguments)
