"""A job: its settings and operands, and what its steps share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, Union, overload

from ._flow import Emitted, K, Node, Output, Pairs, Plan, Source, V, _count
from ._tasks import Counter, Link, Side, UsageError

T = TypeVar("T")
PathLike = Union[str, "os.PathLike[str]"]
Paths = Union[PathLike, Iterable[PathLike]]


class Configuration:
    """A job's settings: Hadoop's site files, and then the generic options such as ``-D``."""

    def __init__(self, values: dict[str, str]) -> None:
        self._values = values
        self._changes: list[Node] = []

    @staticmethod
    def _text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    @overload
    def get(self, key: str) -> str | None: ...
    @overload
    def get(self, key: str, default: T) -> str | T: ...
    def get(self, key: str, default: object = None) -> object:
        """The value of `key` as text, or else `default`."""
        return self._values.get(key, default)

    def __getitem__(self, key: str) -> str:
        if key not in self._values:
            raise UsageError(f"the job needs a setting: give it as -D {key}=VALUE")
        return self._values[key]

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def set(self, key: str, value: object) -> None:
        """Sets `key` for every step. The job is refused if its user has given the key another value."""
        self._values[key] = self._text(value)
        self._changes.append({"key": key, "value": self._text(value), "is_default": False})

    def set_default(self, key: str, value: object) -> None:
        """Sets `key`, unless it has a value."""
        self._values.setdefault(key, self._text(value))
        self._changes.append({"key": key, "value": self._text(value), "is_default": True})


class Job:
    """What a definition is given. Unless the definition says otherwise, the operands are ``IN… OUT``.

    Attributes:
        conf: The settings.
    """

    def __init__(self, settings: dict[str, str], operands: list[str]) -> None:
        self.conf = Configuration(settings)
        self._operands = operands
        self._has_read_args = False
        self._counters: list[tuple[str, str]] = []
        self._side_files: list[Node] = []
        self._loaders: list[Callable[[bytes], Any]] = []
        self._chains: list[tuple[Link, ...]] = []
        self._statements: list[Node] = []
        self._outputs: list[Output] = []
        self._dataset_count = 0
        self._plan: Plan | None = None

    def __reduce__(self) -> Any:
        raise UsageError("a mapper or a reducer uses the job itself: read its settings in the definition instead")

    def _add_chain(self, links: tuple[Link, ...]) -> int:
        self._chains.append(links)
        return len(self._chains) - 1

    @staticmethod
    def _path(path: PathLike) -> str:
        return os.fspath(path)

    def _source(self, kind: str, paths: Paths | None, links: tuple[Link, ...] = (), **more: Any) -> Source[Any]:
        if isinstance(paths, (str, os.PathLike)):
            paths = [paths]
        named = None if paths is None else [self._path(path) for path in paths]
        return Source(self, {"kind": kind, "paths": named, **more}, links)

    @property
    def args(self) -> list[str]:
        """The operands: the arguments after the generic options."""
        self._has_read_args = True
        return list(self._operands)

    def operands(self, usage: str) -> list[str]:
        """As many operands as `usage` has words, as in ``users, orders, out = job.operands("USERS ORDERS OUT")``."""
        if len(self._operands) != len(usage.split()):
            raise UsageError(f"the job takes [generic options] {usage}, but was given {self._operands}")
        return self.args

    def lines(self) -> Source[str]:
        """The lines of the files that all operands but the last name. Each is a file, a directory or a pattern.

        A line has no line end (LF, CRLF or CR), and a file's byte order mark is dropped. Bytes that are not UTF-8
        arrive as by ``surrogateescape``, and are written back unchanged.
        """
        return self._source("lines", None)

    def lines_of(self, paths: Paths) -> Source[str]:
        """The lines of `paths`."""
        return self._source("lines", paths)

    def pairs(self) -> Source[tuple[str, str]]:
        """Each record's key and value as text, in the format that ``mapreduce.job.inputformat.class`` names."""
        return self._source("pairs", None)

    def pairs_of(self, paths: Paths) -> Source[tuple[str, str]]:
        """The keys and values of `paths`."""
        return self._source("pairs", paths)

    @overload
    def rows(self, columns: type[T]) -> Source[T]: ...
    @overload
    def rows(self, columns: str | Sequence[str] | None = None) -> Source[dict[str, Any]]: ...
    def rows(self, columns: Any = None) -> Source[Any]:
        """The rows of the tables that all operands but the last name: CSV, JSON lines, Parquet, Avro or ORC.

        With a dataclass, each row is one of those, and its fields' types say how to read the columns. Otherwise rows
        are dictionaries. `columns` may then be a list of names, or a schema such as ``"city:string,paid:double"``.
        A column without a given type has the one in its file, which in CSV is text.
        """
        return self._rows(None, columns)

    @overload
    def rows_of(self, paths: Paths, columns: type[T]) -> Source[T]: ...
    @overload
    def rows_of(self, paths: Paths, columns: str | Sequence[str] | None = None) -> Source[dict[str, Any]]: ...
    def rows_of(self, paths: Paths, columns: Any = None) -> Source[Any]:
        """The rows of the tables at `paths`."""
        return self._rows(paths, columns)

    def _rows(self, paths: Paths | None, columns: Any) -> Source[Any]:
        from ._rows import builder, wanted

        links = (("construct", builder(columns)),) if isinstance(columns, type) else ()
        return self._source("rows", paths, links, columns=wanted(columns))

    def batches(self, columns: type | str | Sequence[str] | None = None) -> Source[Any]:
        """As `rows`, but each record is a ``pyarrow.RecordBatch`` of some thousand rows. It needs pyarrow."""
        return self._batches(None, columns)

    def batches_of(self, paths: Paths, columns: type | str | Sequence[str] | None = None) -> Source[Any]:
        """The batches of the tables at `paths`."""
        return self._batches(paths, columns)

    def _batches(self, paths: Paths | None, columns: Any) -> Source[Any]:
        from ._rows import read_batch, wanted

        return self._source("batches", paths, (("convert", read_batch),), columns=wanted(columns))

    def generate(self, count: int, mapper: Callable[[int], Emitted[K, V]]) -> Pairs[K, V]:
        """Runs `count` map tasks that read nothing. Each calls `mapper` with its number, from 0."""
        return self._source("generated", None, count=_count("generate", count)).map(mapper)

    def counter(self, group: str, name: str) -> Counter:
        """A counter, which mappers and reducers add to."""
        self._counters.append((group, name))
        return Counter(len(self._counters) - 1)

    def side_file(self, path: PathLike, load: Callable[[str], T]) -> Side[T]:
        """A text file that goes with the job, and that `load` turns into a value once in each process.

        A byte order mark is dropped, and UTF-16 is decoded. ``-files OTHER#NAME`` puts another file in its place.
        """
        return self._side(path, lambda data: load(data.decode("utf-8", "surrogateescape")), is_text=True)

    def binary_side_file(self, path: PathLike, load: Callable[[bytes], T]) -> Side[T]:
        """As `side_file`, but `load` gets the file's exact bytes."""
        return self._side(path, load, is_text=False)

    def _side(self, path: PathLike, load: Callable[[bytes], T], *, is_text: bool) -> Side[T]:
        self._side_files.append({"path": self._path(path), "is_text": is_text})
        self._loaders.append(load)
        return Side(len(self._loaders) - 1)

    def write_all(self, outputs: Iterable[Output]) -> Plan:
        """Ends the job with several outputs, inside the directory that the last operand names. All appear or none."""
        return self._write_all(None, list(outputs))

    def write_all_to(self, directory: PathLike, outputs: Iterable[Output]) -> Plan:
        """As `write_all`, inside `directory`."""
        return self._write_all(self._path(directory), list(outputs))

    def _write_all(self, directory: str | None, outputs: list[Output]) -> Plan:
        if not all(isinstance(output, Output) and output._job is self for output in outputs):
            raise UsageError("write_all takes what output() or output_rows() has returned in this job")
        self._outputs = [output for output in self._outputs if output not in outputs]
        described = [output._description for output in outputs]
        return Plan(self, {"ending": "write_all", "outputs": described, "directory": directory})

    def _described(self, plan: object) -> Node:
        """The job as `crates/python/src/plan.rs` reads it. `plan` is what the definition has returned."""
        if self._plan is None or plan is not self._plan:
            raise UsageError("the definition must return its plan, as in `return job.lines().map(f).sum().write()`")
        if self._outputs:
            name = self._outputs[0]._description["name"]
            raise UsageError(f"the job lays out its output {name}, and never writes it: give it to job.write_all")
        return {
            "has_read_args": self._has_read_args,
            "counters": self._counters,
            "side_files": self._side_files,
            "statements": self._statements,
            "ending": self._plan._ending,
        }
