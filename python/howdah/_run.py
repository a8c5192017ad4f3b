"""Running a job. The `howdah` executable does the work; this process defines the job and waits."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NoReturn

from . import _native
from ._executable import find_executable
from ._flow import Plan
from ._job import Job, PathLike
from ._tasks import UsageError

Definition = Callable[[Job], Plan]
Visitor = Callable[[Any, Any], object]


class JobError(Exception):
    """A job has failed or was refused. The message has the cause, with the traceback of a task that has raised."""


class Result:
    """What a job that has succeeded leaves.

    Attributes:
        output: The output directory, if there is one.
        pairs: The result of a job that ends in ``collect()``.
        counters: Each group's counters, added up over the steps.
    """

    def __init__(self, report: dict[str, Any], pairs: list[tuple[Any, Any]]) -> None:
        self.output: str | None = report.get("output")
        self.pairs = pairs
        self.counters: dict[str, dict[str, int]] = report["counters"]

    def counter(self, group: str, name: str) -> int:
        """One counter. It is 0 if nothing has added to it."""
        return self.counters.get(group, {}).get(name, 0)


def main(define: Definition) -> NoReturn:
    """Runs a job from the command line, ``[generic options] OPERANDS…``, and exits.

    The exit code is 0 if the job succeeds, 2 for a wrong command line, and otherwise 1.
    """
    driver = _Driver(define, os.path.basename(sys.argv[0]), lambda key, value: print(key, value, sep="\t"))
    try:
        code = driver.run(sys.argv[1:])
    except KeyboardInterrupt:
        code = -signal.SIGINT
    except BrokenPipeError:
        code = -signal.SIGPIPE
    if code < 0:
        # A shell stops its script only if the command has died of the signal itself.
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)


def run(define: Definition, *args: PathLike, conf: Mapping[str, object] | None = None) -> Result:
    """Runs a job from an application or a notebook, and waits for it.

    `args` are what the command line would have, and `conf` has settings as ``-D`` gives them.

    Raises:
        JobError: If the job fails.
        KeyboardInterrupt: After it has stopped the job and removed its files.
    """
    return run_with(define, [os.fspath(arg) for arg in args], conf or {}, {})


def run_with(define: Definition, args: list[str], conf: Mapping[str, object], variables: dict[str, str]) -> Result:
    """As `run`, with more `variables` in the executable's environment."""
    import tempfile

    from ._job import Configuration

    pairs: list[tuple[Any, Any]] = []
    options = [f"-D{key}={Configuration._text(value)}" for key, value in conf.items()]
    with tempfile.TemporaryDirectory(prefix="howdah-") as directory:
        driver = _Driver(define, getattr(define, "__name__", "python"), lambda key, value: pairs.append((key, value)))
        driver.report = os.path.join(directory, "report.json")
        code = driver.run([*options, *args], variables)
        if driver.mistake is not None:
            raise driver.mistake
        try:
            with open(driver.report, encoding="utf-8") as file:
                report = json.load(file)
        except FileNotFoundError:
            raise JobError(f"howdah has ended with the status {code}: its standard error says why") from None
    if code != 0:
        failure = report.get("failure") or {}
        message = failure.get("message", f"the job has ended as {report['state']}")
        raise JobError(f"{message}\nhint: {failure['hint']}" if failure.get("hint") else message)
    return Result(report, pairs)


def _command_line() -> list[str]:
    """The command that started this process, for the job's record. Python 3.9 does not keep its own options."""
    arguments = sys.orig_argv[1:] if sys.version_info >= (3, 10) else sys.argv
    return [os.fsencode(word).decode(errors="replace") for word in [sys.executable, *arguments]]


class _Driver:
    """This process's side of the conversation that `crates/python/src/driver.rs` describes."""

    def __init__(self, define: Definition, name: str, visit: Visitor) -> None:
        self.define = define
        self.name = name
        self.visit = visit
        # Where the run is to be reported, unless its settings name a place.
        self.report: str | None = None
        # What the definition has raised.
        self.mistake: Exception | None = None

    def run(self, args: Sequence[str], variables: dict[str, str] | None = None) -> int:
        """Returns the executable's exit status."""
        executable = find_executable()
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        with open(our_input, "rb") as reader, open(our_output, "wb") as writer:
            try:
                command = [executable, "--howdah-python", f"{their_input},{their_output}", *args]
                environment = {**os.environ, **(variables or {})}
                child = subprocess.Popen(command, pass_fds=(their_input, their_output), env=environment)
            finally:
                os.close(their_input)
                os.close(their_output)
            try:
                self._converse(reader, writer)
                return child.wait()
            finally:
                # At the end of its input the executable stops the job, and removes its files.
                writer.close()
                reader.close()
                child.wait()

    def _converse(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        # It is imported only now, while the executable starts.
        from ._shipping import pack

        greeting = reader.readline()
        if not greeting:
            return
        given = json.loads(greeting)
        job = Job(given["settings"], given["operands"])
        files: list[bytes] = []
        try:
            plan = self.define(job)
            message = {"plan": job._described(plan)}
            message["interpreter"], files = pack(job)
            self.visit = plan._visit or self.visit
        except Exception as error:  # noqa: BLE001
            from ._failures import describe

            self.mistake = error
            is_usage = isinstance(error, UsageError)
            message = {"mistake": {"text": str(error) if is_usage else describe(error), "is_usage": is_usage}}
        job.conf.set_default("mapreduce.job.name", self.name)
        if self.report is not None:
            job.conf.set_default("howdah.report", self.report)
            self.report = job.conf["howdah.report"]
        sizes = [len(file) for file in files]
        answer = {**message, "command": _command_line(), "settings": job.conf._changes, "file_sizes": sizes}
        writer.writelines([json.dumps(answer).encode(), b"\n", *files])
        writer.flush()
        while size := int.from_bytes(reader.read(4), "little"):
            for key, value in _native.decode_pairs(reader.read(size)):
                self.visit(key, value)
