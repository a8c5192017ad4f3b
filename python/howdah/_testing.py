"""Running a definition in a unit test."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from ._executable import find_executable
from ._flow import Plan
from ._job import Job
from ._run import Definition, Result, run_with


class TestOutput:
    """What a job has made in a test.

    Attributes:
        text: The records of all parts, as lines. Compressed parts and binary tables are decoded.
        parts: The same, part by part.
        files: Each part's exact bytes, by its path in the output.
        rejects: The lines of ``_rejects``.
        pairs: The result of a job that ends in ``collect()``.
        log: What the job's functions have printed.
    """

    __test__ = False

    def __init__(self, result: Result, output: str, home: str) -> None:
        self._result = result
        written = _read_files(output)
        self.files = {name: data for name, data in written.items() if not name.startswith(("_", "."))}
        self.parts = [_text_of(os.path.join(output, name), data) for name, data in self.files.items()]
        self.text = "".join(self.parts)
        rejects = b"".join(data for name, data in written.items() if name.startswith("_rejects/"))
        self.rejects = [line.decode() for line in rejects.splitlines()]
        self.pairs: list[tuple[Any, Any]] = result.pairs
        self.log = b"".join(data for name, data in _read_files(home).items() if "/logs/" in name).decode(
            errors="replace"
        )

    def text_of(self, directory: str) -> str:
        """The text of one of several outputs, or of one partition."""
        return "".join(text for name, text in zip(self.files, self.parts) if name.startswith(directory + "/"))

    def counter(self, group: str, name: str) -> int:
        """A counter, added up over the steps."""
        return self._result.counter(group, name)


class Test:
    """A job that is about to be tested. Its operands are its inputs, its output, and then those of `arg`."""

    __test__ = False

    def __init__(self, define: Definition) -> None:
        self._define = define
        self._conf: dict[str, object] = {"mapreduce.framework.name": "local", "fs.defaultFS": "file:///"}
        self._files: dict[str, str | bytes] = {}
        self._inputs: list[str | bytes] = []
        self._args: list[str] = []
        self._suffix = ""

    def set(self, key: str, value: object) -> Test:
        """Adds a setting, as ``-D`` does."""
        self._conf[key] = value
        return self

    def file(self, name: str, contents: str | bytes) -> Test:
        """Supplies the side file called `name`."""
        self._files[name] = contents
        return self

    def input(self, contents: str | bytes) -> Test:
        """Adds an input, before the one that `run` is given."""
        self._inputs.append(contents)
        return self

    def input_suffix(self, suffix: str) -> Test:
        """Gives the inputs' names a suffix, such as ``.jsonl``."""
        self._suffix = suffix
        return self

    def arg(self, operand: object) -> Test:
        """Adds an operand."""
        self._args.append(str(operand))
        return self

    def run(self, contents: str | bytes) -> TestOutput:
        """Runs the job on the real engine, in a temporary directory. It raises `JobError` if the job fails."""
        import tempfile

        with tempfile.TemporaryDirectory(prefix="howdah-test-") as directory:
            output, home = os.path.join(directory, "out"), os.path.join(directory, "home")
            args = []
            if self._files:
                shipped = [
                    f"{_write(directory, f'side-{number}', data)}#{os.path.basename(name)}"
                    for number, (name, data) in enumerate(self._files.items())
                ]
                args += ["-files", ",".join(shipped)]
            for number, data in enumerate([*self._inputs, contents]):
                args.append(_write(directory, f"input-{number}{self._suffix}", data))

            def define(job: Job) -> Plan:
                plan = self._define(job)
                if isinstance(plan, Plan) and plan._ending["ending"] == "collect":
                    # Such a job reads its last operand too, and finds nothing in it.
                    os.mkdir(output)
                return plan

            conf = {"howdah.output.sync": False, **self._conf}
            result = run_with(define, [*args, output, *self._args], conf, {"HOWDAH_HOME": home})
            return TestOutput(result, output, home)


def test(define: Definition) -> Test:
    """Starts a test of a definition, as in ``assert howdah.test(word_count).run("a a").text == "a\\t2\\n"``."""
    return Test(define)


# pytest would otherwise take it for a test, in a module that imports it by name.
test.__test__ = False  # type: ignore[attr-defined]


def _write(directory: str, name: str, contents: str | bytes) -> str:
    path = os.path.join(directory, name)
    with open(path, "wb") as file:
        file.write(contents.encode("utf-8", "surrogateescape") if isinstance(contents, str) else contents)
    return path


def _read_files(root: str) -> dict[str, bytes]:
    files = {}
    for directory, _, names in os.walk(root):
        for name in names:
            path = os.path.join(directory, name)
            with open(path, "rb") as file:
                files[os.path.relpath(path, root)] = file.read()
    return dict(sorted(files.items()))


def _text_of(path: str, data: bytes) -> str:
    if os.path.splitext(path)[1] not in ("", ".csv", ".tsv", ".jsonl") or data.startswith(b"SEQ"):
        data = subprocess.run(
            [find_executable(), "fs", "-text", "file:" + path], stdout=subprocess.PIPE, check=True
        ).stdout
    return data.decode("utf-8", "surrogateescape")
