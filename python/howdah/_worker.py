"""The process that runs a job's functions. `crates/python/src/worker.rs` starts it, with a socket as its input."""

from __future__ import annotations

import faulthandler
import linecache
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any

from . import _native, _tasks
from ._tasks import Link, Records


def main(terminal: int) -> None:
    """Serves until howdah has gone. `terminal` is a descriptor from which pdb is to read, or else -1."""
    socket = os.dup(0)
    os.dup2(terminal if terminal >= 0 else os.open(os.devnull, os.O_RDONLY), 0)
    # howdah learns of a crash from the socket's end, which a forked child must not put off.
    os.register_at_fork(after_in_child=lambda: os.dup2(0, socket))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    faulthandler.enable()
    _native.serve(socket, _load, _debug if terminal >= 0 else _describe, _take_counts)


def _load(files: list[bytes]) -> list[Sequence[Link]]:
    import io

    # One unpickler reads both parts, since the second refers to the first.
    unpickler = pickle.Unpickler(io.BytesIO(files[0]))
    chains, loaders = unpickler.load()
    classes, sources, sys.argv = unpickler.load()
    # With these in their places, values of the script's classes are pickled by name, which is much quicker.
    vars(sys.modules["__main__"]).update(classes)
    linecache.cache.update(sources)
    _tasks.side_values[:] = [load(data) for load, data in zip(loaders, files[1:])]
    return [_making_plain(False), _making_plain(True), *map(_with_task_first, chains)]


def _making_plain(names_fields: bool) -> list[Link]:
    def convert(key: Any, value: Any) -> Any:
        # Most jobs never get here, and are spared the import.
        from ._objects import plain_pairs

        return plain_pairs(key, value, names_fields)

    return [("map_pairs", convert)]


def _with_task_first(chain: Sequence[Link]) -> Sequence[Link]:
    """The links before a `map_task` become a part of the records that it iterates."""
    calls = [call for call, _ in chain]
    if "map_task" not in calls:
        return chain
    place = calls.index("map_task")

    def run(records: Any, path: str, start: int) -> Any:
        for call, function in chain[:place]:
            if call == "filter":
                records = filter(function, records)
            else:
                records = map(_by_keywords(function) if call == "construct" else function, records)
        return chain[place][1](Records(records, path, start))

    return [("map_task", run), *chain[place + 1 :]]


def _by_keywords(function: Callable[..., Any]) -> Callable[[dict[str, Any]], Any]:
    return lambda row: function(**row)


def _take_counts() -> list[tuple[int, int]]:
    sys.stdout.flush()
    sys.stderr.flush()
    return [_tasks.counts.popitem() for _ in range(len(_tasks.counts))]


def _describe(error: BaseException) -> str:
    from ._failures import describe

    return describe(error)


def _debug(error: BaseException) -> str:
    import fcntl
    import pdb  # noqa: T100

    from ._failures import users_frames

    text, frames = _describe(error), users_frames(error)
    if frames is not None:
        # The workers of one job share a terminal, so they take turns by a lock on their parent.
        parent = os.open(f"/proc/{os.getppid()}", os.O_RDONLY)
        fcntl.flock(parent, fcntl.LOCK_EX)
        print(text, file=sys.stderr)
        pdb.post_mortem(frames)
        os.close(parent)
    return text
