"""The calls that lay out a job. They only build a description, which `crates/python` turns into steps."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Optional, TypeVar

from ._tasks import Counter, Link, Records, UsageError

if TYPE_CHECKING:
    from ._job import Job, PathLike

R = TypeVar("R")
K = TypeVar("K")
V = TypeVar("V")
W = TypeVar("W")
K2 = TypeVar("K2")
V2 = TypeVar("V2")

# What a mapper or a reducer returns. Mostly it is a generator.
Emitted = Optional[Iterable[tuple[K, V]]]
Node = dict[str, Any]


def _link(how: str, function: Callable[..., Any]) -> Link:
    if not callable(function):
        raise TypeError(f"expected a function, but got {function!r}")
    return how, function


def _count(name: str, number: int) -> int:
    if not isinstance(number, int) or not 0 <= number < 2**31:
        raise UsageError(f"{name} needs a whole number that is not negative, but got {number!r}")
    return int(number)


class Plan:
    """A whole job: what a definition returns. `write`, `collect` and the like make it."""

    def __init__(self, job: Job, ending: Node, visit: Callable[[Any, Any], object] | None = None) -> None:
        if job._plan is not None:
            raise UsageError("the job ends twice: for several outputs, end it with job.write_all([a.output('a'), …])")
        job._plan = self
        self._ending = ending
        self._visit = visit


class Output:
    """One of several outputs, which waits for `Job.write_all`."""

    def __init__(self, job: Job, description: Node) -> None:
        self._job = job
        self._description = description
        job._outputs.append(self)

    def set(self, key: str, value: object) -> Output:
        """Sets a key for this output alone: its format, its compression, or how it is partitioned."""
        self._description["settings"].append((key, self._job.conf._text(value)))
        return self


class Source(Generic[R]):
    """Records that wait for a mapper."""

    def __init__(self, job: Job, origin: Node, links: tuple[Link, ...] = ()) -> None:
        self._job = job
        self._origin = origin
        self._links = links

    def filter(self, keep: Callable[[R], object]) -> Source[R]:
        """Drops the records for which `keep` is false."""
        return Source(self._job, self._origin, (*self._links, _link("filter", keep)))

    def map(self, mapper: Callable[[R], Emitted[K, V]]) -> Pairs[K, V]:
        """Calls `mapper` for each record, on all cores. It yields pairs, or returns a list of them, or None."""
        node = {"call": "map", "origin": self._origin, "whole_tasks": False}
        return Pairs(self._job, node, (*self._links, _link("map", mapper)))

    def map_task(self, mapper: Callable[[Records[R]], Emitted[K, V]]) -> Pairs[K, V]:
        """Calls `mapper` once for each split, to run the loop itself: for set-up, for state, or to know the file."""
        node = {"call": "map", "origin": self._origin, "whole_tasks": True}
        return Pairs(self._job, node, (*self._links, _link("map_task", mapper)))

    def write_rows(self, columns: type | str) -> Plan:
        """Ends the job with a table of these rows, as `Pairs.write_rows` does."""
        return self.map(lambda row: ((None, row),)).write_rows(columns)


class Pairs(Generic[K, V]):
    """The pairs of a mapper or of a reducer. Used twice they are computed twice, unless `then` has stored them."""

    def __init__(self, job: Job, node: Node, links: tuple[Link, ...] = ()) -> None:
        self._job = job
        self._node = node
        # The functions that the node's worker runs. Later ones join them, so that pairs stay in Python in between.
        self._links = links

    def _described(self) -> Node:
        if not self._links:
            return self._node
        return {**self._node, "chain": self._job._add_chain(self._links)}

    def _call(self, call: str, **arguments: Any) -> Pairs[Any, Any]:
        return Pairs(self._job, {"call": call, "pairs": self._described(), **arguments})

    def _with(self, link: Link) -> Pairs[Any, Any]:
        if self._links:
            return Pairs(self._job, self._node, (*self._links, link))
        return Pairs(self._job, {"call": "map_pairs", "pairs": self._node}, (link,))

    def _of_this_job(self, other: Pairs[Any, Any]) -> Node:
        if not isinstance(other, Pairs) or other._job is not self._job:
            raise UsageError(f"expected pairs of the same job, but got {other!r}: call map first")
        return other._described()

    def map(self, mapper: Callable[[tuple[K, V]], Emitted[K2, V2]]) -> Pairs[K2, V2]:
        """Calls `mapper` with each pair, as one tuple."""
        return self._with(_link("map", mapper))

    def map_pairs(self, mapper: Callable[[K, V], Emitted[K2, V2]]) -> Pairs[K2, V2]:
        """Calls `mapper` with each key and value, in the same step. What it yields is not sorted again."""
        return self._with(_link("map_pairs", mapper))

    def filter(self, keep: Callable[[K, V], object]) -> Pairs[K, V]:
        """Drops the pairs for which `keep` is false."""
        return self._with(_link("filter_pairs", keep))

    def union(self, other: Pairs[K, V]) -> Pairs[K, V]:
        """Adds other pairs. Under each key, these values come before those of `other`."""
        return self._call("union", other=self._of_this_job(other))

    def reducers(self, count: int) -> Pairs[K, V]:
        """Fixes the number of reducers of the next shuffle, and so of parts."""
        return self._call("reducers", count=_count("reducers", count))

    def total_order(self) -> Pairs[K, V]:
        """Gives each reducer of the next shuffle a range of keys, so that the parts, joined in order, are sorted."""
        return self._call("total_order")

    def sort_values(self) -> Pairs[K, V]:
        """Has the next shuffle sort each key's values too: a secondary sort. `Desc` reverses a field."""
        return self._call("sort_values")

    def shuffle(self) -> Pairs[K, V]:
        """Sorts the pairs by key."""
        return self._call("shuffle")

    def reduce(self, reducer: Callable[[K, Iterator[V]], Emitted[K2, V2]]) -> Pairs[K2, V2]:
        """Calls `reducer` with each key and its values, on all cores. The output is in key order all the same.

        The values come in input order, and can be read once. A key may have more of them than memory holds.
        """
        node = {"call": "reduce", "pairs": self._described(), "whole_tasks": False}
        return Pairs(self._job, node, (_link("reduce", reducer),))

    def reduce_task(self, reducer: Callable[[Iterator[tuple[K, Iterator[V]]]], Emitted[K2, V2]]) -> Pairs[K2, V2]:
        """Calls `reducer` once for each part, with its keys in order, each with its values."""
        node = {"call": "reduce", "pairs": self._described(), "whole_tasks": True}
        return Pairs(self._job, node, (_link("reduce_task", reducer),))

    def sum(self) -> Pairs[K, V]:
        """The sum of each key's numbers. Tuples of numbers are added field by field.

        Integers and decimals are exact at any size. Floats are rounded only once, as by `math.fsum`.
        """
        return self._call("sum")

    def fold(self, combine: Callable[[V, V], V]) -> Pairs[K, V]:
        """Makes one value of each key's values, by calling `combine` with the result so far and the next value.

        It goes in input order, in the reducer. `sum`, `min` and `max` are quicker, since they begin in the mappers.
        """
        combine = _link("fold", combine)[1]
        return self.reduce(lambda key, values: [(key, functools.reduce(combine, values))])

    def min(self) -> Pairs[K, V]:
        """The least value of each key."""
        return self._call("extreme", greatest=False)

    def max(self) -> Pairs[K, V]:
        """The greatest value of each key."""
        return self._call("extreme", greatest=True)

    def distinct(self) -> Pairs[K, V]:
        """Each pair once, in the order of keys and then of values."""
        return self._call("distinct")

    def count(self) -> Pairs[None, int]:
        """How many pairs there are: one number, in one part."""
        return self._call("count")

    def count_per_key(self) -> Pairs[K, int]:
        """How many values each key has."""
        return self._call("count_per_key")

    def _top(self, count: int, field: Callable[[K, V], Any], *, per_key: bool, greatest: bool) -> Pairs[K, V]:
        ranked = self._with(_link("rank", field))
        return ranked._call("top", count=_count("top", count), per_key=per_key, greatest=greatest)

    def top_by(self, count: int, field: Callable[[K, V], Any]) -> Pairs[K, V]:
        """The `count` pairs with the greatest `field`, greatest first, in one part. Ties go to the lesser key."""
        return self._top(count, field, per_key=False, greatest=True)

    def top_per_key(self, count: int, field: Callable[[K, V], Any]) -> Pairs[K, V]:
        """For each key, the `count` values with the greatest `field`, greatest first. Ties go to the lesser value."""
        return self._top(count, field, per_key=True, greatest=True)

    def first_per_key(self, field: Callable[[K, V], Any]) -> Pairs[K, V]:
        """For each key, the value with the least `field`."""
        return self._top(1, field, per_key=True, greatest=False)

    def last_per_key(self, field: Callable[[K, V], Any]) -> Pairs[K, V]:
        """For each key, the value with the greatest `field`."""
        return self._top(1, field, per_key=True, greatest=True)

    def join(self, right: Pairs[K, W]) -> Pairs[K, tuple[V, W]]:
        """Each value with each value that `right` has for the same key, in key order."""
        return self._call("join", right=self._of_this_job(right), kind="inner")

    def left_join(self, right: Pairs[K, W]) -> Pairs[K, tuple[V, W | None]]:
        """As `join`, and a value whose key `right` lacks comes once, with None."""
        return self._call("join", right=self._of_this_job(right), kind="left")

    def outer_join(self, right: Pairs[K, W]) -> Pairs[K, tuple[V | None, W | None]]:
        """As `join`, and a value of either side whose key the other lacks comes once, with None."""
        return self._call("join", right=self._of_this_job(right), kind="outer")

    def join_small(self, small: Pairs[K, W]) -> Pairs[K, tuple[V, W]]:
        """The pairs of `join` without a shuffle, in this side's order. `small` must fit in a third of the memory."""
        return self._call("join_small", small=self._of_this_job(small), keeps_all=False)

    def left_join_small(self, small: Pairs[K, W]) -> Pairs[K, tuple[V, W | None]]:
        """As `join_small`, and a value whose key `small` lacks comes once, with None."""
        return self._call("join_small", small=self._of_this_job(small), keeps_all=True)

    def then(self) -> Dataset[K, V]:
        """Ends the step and stores its pairs, so that they are computed once however many steps read them."""
        stored: Dataset[K, V] = Dataset(self._job)
        self._job._statements.append({"statement": "store", "id": stored._id, "pairs": self._described()})
        return stored

    def repeat(self, rounds: int, body: Callable[[Dataset[K, V]], Pairs[K, V]]) -> Dataset[K, V]:
        """Runs the steps that `body` lays out so many times. Each round starts with what the last has returned.

        `body` itself is called once. Call `then` on other pairs that it uses, or each round computes them again.
        """
        return self._loop(_count("repeat", rounds), lambda data: (body(data), None))

    def repeat_until(self, limit: int, body: Callable[[Dataset[K, V]], tuple[Pairs[K, V], Until]]) -> Dataset[K, V]:
        """As `repeat`, until the condition that `body` returns holds. The job fails after `limit` rounds."""
        return self._loop(_count("repeat_until", limit), body)

    def _loop(self, limit: int, body: Callable[[Dataset[K, V]], tuple[Pairs[K, V], Until | None]]) -> Dataset[K, V]:
        job = self._job
        loop: Node = {"statement": "loop", "first": self.then()._id, "limit": limit, "body": []}
        data: Dataset[K, V] = Dataset(job)
        outside, job._statements = job._statements, loop["body"]
        following, until = body(data)
        loop.update(round=data._id, next=self._of_this_job(following), until=until and until._condition)
        job._statements = outside
        result: Dataset[K, V] = Dataset(job)
        outside.append({**loop, "id": result._id})
        return result

    def _written(self, columns: type | str | None) -> Node:
        if columns is None or isinstance(columns, str):
            return {"pairs": self._described(), "columns": columns}
        from ._rows import schema_of

        return {"pairs": self._described(), "columns": schema_of(columns)}

    def _write(self, directory: PathLike | None, columns: type | str | None) -> Plan:
        path = None if directory is None else self._job._path(directory)
        return Plan(self._job, {"ending": "write", "written": self._written(columns), "directory": path})

    def write(self) -> Plan:
        """Ends the job: a line for each pair goes to the directory that the last operand names.

        A tab stands between key and value, and between the fields of a tuple. None prints as nothing. Lists,
        dictionaries and dataclasses print as JSON, and other objects as by `str`.
        """
        return self._write(None, None)

    def write_to(self, directory: PathLike) -> Plan:
        """As `write`, to `directory`."""
        return self._write(directory, None)

    def write_rows(self, columns: type | str) -> Plan:
        """Ends the job with a table. The directory's suffix gives its format, and the default is JSON lines.

        `columns` is a dataclass, or a schema such as ``"city:string,total:long"``. A pair gives a row the fields of
        its key and then those of its value. Dictionaries and dataclasses go by name, other values by position, and a
        key that is None gives no field.
        """
        return self._write(None, columns)

    def write_rows_to(self, directory: PathLike, columns: type | str) -> Plan:
        """As `write_rows`, to `directory`."""
        return self._write(directory, columns)

    def output(self, name: str) -> Output:
        """Makes the pairs one of several outputs, in the sub-directory `name`. Give it to `Job.write_all`."""
        return Output(self._job, {"name": name, "written": self._written(None), "settings": []})

    def output_rows(self, name: str, columns: type | str) -> Output:
        """As `output`, for a table as `write_rows` makes it."""
        return Output(self._job, {"name": name, "written": self._written(columns), "settings": []})

    def collect(self, visit: Callable[[K, V], object] | None = None) -> Plan:
        """Ends a job that has no output directory, so that all its operands are inputs.

        This process calls `visit` with each key and value, in order. Without `visit`, `run` and `test` return the
        pairs, and `main` prints them.
        """
        return Plan(self._job, {"ending": "collect", "pairs": self._described()}, visit)


class Dataset(Pairs[K, V]):
    """Pairs that a step has stored. They are removed when no later step needs them."""

    def __init__(self, job: Job) -> None:
        self._id = job._dataset_count
        job._dataset_count += 1
        super().__init__(job, {"call": "dataset", "id": self._id})

    def then(self) -> Dataset[K, V]:
        """These same pairs, which are stored already."""
        return self


class Until:
    """What ends the loop of `Pairs.repeat_until`. It is looked at after each round."""

    def __init__(self, condition: Node) -> None:
        self._condition = condition

    @staticmethod
    def zero(counter: Counter) -> Until:
        """Ends the loop after a round that has added nothing to `counter`."""
        return Until({"zero": counter._number})

    @staticmethod
    def all(pairs: Pairs[K, V], test: Callable[[K, V], object]) -> Until:
        """Ends the loop after a round in which `test` is true of all `pairs`, or in which there are none."""
        return Until({"empty": pairs.filter(lambda key, value: not test(key, value))._described()})
