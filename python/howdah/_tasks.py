"""What a job's functions use while they run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from . import _native

T = TypeVar("T")

# What has been counted in this process since it last reported, by the counter's number.
counts: dict[int, int] = {}
# The value of each side file, in a worker.
side_values: list[Any] = []


class UsageError(Exception):
    """A mistake in a job's definition or in its command line."""


class Desc:
    """Makes a key, a value or a field of either sort from greatest to least. Later code gets the plain value."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


class Counter:
    """A counter from `Job.counter`. It adds up over all tasks and steps."""

    def __init__(self, number: int) -> None:
        self._number = number

    def add(self, amount: int = 1) -> None:
        """Adds to the counter. Call it in a mapper or a reducer."""
        counts[self._number] = counts.get(self._number, 0) + amount.__index__()
        _native.progress()


class Side(Generic[T]):
    """A file from `Job.side_file`."""

    def __init__(self, number: int) -> None:
        self._number = number

    @property
    def value(self) -> T:
        """What the file has been loaded as. Use it in a mapper or a reducer."""
        try:
            loaded: T = side_values[self._number]
        except IndexError:
            raise UsageError("a side file can be used only inside a mapper or a reducer") from None
        return loaded


class Records(Generic[T]):
    """The records of one map task, in order.

    Attributes:
        path: The file in which the task starts.
        start: The task's offset in that file. The task at 0 is the one that reads a header line.
    """

    def __init__(self, records: Iterator[T], path: str, start: int) -> None:
        self._records = records
        self.path = path
        self.start = start

    def __iter__(self) -> Iterator[T]:
        return self._records

    def __next__(self) -> T:
        return next(self._records)


def progress() -> None:
    """Says that the task is alive, in code that may go for `mapreduce.task.timeout` without yielding or counting."""
    _native.progress()


# One link of the chain of functions that a worker puts each record through: how to call it, and the function.
Link = tuple[str, Callable[..., Any]]
