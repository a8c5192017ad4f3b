"""Runs a case's contenders as whole processes, and takes their time, memory, counters and a digest of their output."""

import hashlib
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from . import inputs
from .context import OUT, Bench, quoted, shell
from .model import Case, Contender, Counters, Result


def digest(bench: Bench, show: str) -> str | None:
    """A digest of what the shell command prints, or None if it fails or prints nothing."""
    state, length = hashlib.sha1(usedforsecurity=False), 0
    with subprocess.Popen(shell(show), cwd=bench.scratch, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while block := process.stdout.read(1 << 20):
            state.update(block)
            length += len(block)
    if process.returncode or not length:
        return None
    return f"{state.hexdigest()} ({length} bytes)"


def peak_kibibytes(pid: int) -> int:
    """The most memory that a living process has had resident."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])


def sync_output(output: Path) -> None:
    """Waits until a file, or a directory and all in it, is on the disk under its name. There may be no output."""
    if not output.exists():
        return
    for path in [*output.rglob("*"), output, output.parent]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def keep_log(bench: Bench, case: Case, contender: Contender) -> Path:
    """Saves a failed command and all that it logged, since the scratch directory will be removed."""
    name = re.sub(r"\W+", "-", f"{case.title} {contender.name}".lower())
    log = bench.options.directory / "results" / f"failed-{name}.log"
    log.write_bytes(f"{quoted(*contender.command)}\n".encode() + (bench.scratch / "stderr").read_bytes())
    return log


def run_once(bench: Bench, case: Case, contender: Contender, result: Result) -> None:
    """Adds one run to `result`."""
    scratch = bench.scratch
    inputs.remove(scratch / OUT)
    if case.reset:
        subprocess.run(case.reset, check=True, capture_output=True)
    for path in case.inputs:
        inputs.warm(path)
    # No contender pays for the pages that an earlier one left unwritten.
    os.sync()
    # A child forked from this process would start with this process's peak memory as its own; GNU time is small.
    command = ["time", "--quiet", "--format=%M %U %S", "--output=usage", *contender.command]
    with (scratch / "stdout").open("wb") as stdout, (scratch / "stderr").open("wb") as stderr:
        start = time.perf_counter()
        status = subprocess.call(command, cwd=scratch, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        if not contender.syncs:
            sync_output(scratch / OUT)
        seconds = time.perf_counter() - start
    if status:
        ending = (scratch / "stderr").read_text(errors="replace")[-1500:]
        result.failure = f"exit status {status}, logged in {keep_log(bench, case, contender)}\n{ending}"
        print(f"  {contender.name}: {result.failure}", file=sys.stderr)
        return
    kibibytes, user_seconds, system_seconds = (scratch / "usage").read_text().split()
    peak = 1024 * (peak_kibibytes(contender.server) if contender.server else int(kibibytes))
    print(f"  {contender.name}: {seconds:.3f} s, {peak / 2**20:.0f} MiB", file=sys.stderr)
    result.times.append(seconds)
    result.cpu_times.append(float(user_seconds) + float(system_seconds))
    result.peak_bytes = max(result.peak_bytes, peak)
    if contender.counters:
        counted = contender.counters()
        if not any(counted):
            result.failure = "it left no counters to compare"
        elif result.counters not in (None, counted):
            result.failure = "its counters differ from run to run"
        result.counters = counted
    if contender.show:
        found = digest(bench, contender.show)
        if not found:
            result.failure = f"no output to compare: `{contender.show}` failed or printed nothing"
        elif result.digest not in (None, found):
            result.failure = "its output differs from run to run"
        result.digest = found


def measure(bench: Bench, case: Case) -> dict[str, Result]:
    """Runs the contenders in turn, round after round, so that a slow spell of the machine falls on all of them."""
    print(case.title, file=sys.stderr)
    options = bench.options
    results = {contender.name: Result() for contender in case.contenders}
    for contender in case.contenders:
        if contender.warms_up and options.runs > 1:
            unchecked = replace(contender, name=f"{contender.name}, warming up", show=None, counters=None)
            run_once(bench, case, unchecked, Result())
    for round_ in range(max(options.runs * case.repeat, options.slow_runs)):
        # Whoever runs first pays for memory that the machine has given away, so each round has another go first.
        first = round_ % len(case.contenders)
        for contender in [*case.contenders[first:], *case.contenders[:first]]:
            runs = options.slow_runs if contender.slow else options.runs * case.repeat
            if round_ < runs and not results[contender.name].failure:
                run_once(bench, case, contender, results[contender.name])
    inputs.remove(bench.scratch / OUT)
    return results


def unshared_jobs(counters: dict[str, Counters]) -> str:
    """For each contender, the counters of those jobs that the others do not all have as often."""
    lines = ""
    for name, jobs in counters.items():
        for job in jobs:
            if any(others.count(job) != jobs.count(job) for others in counters.values()):
                lines += f"\n  {name}: {job}"
    return lines


def faults(case: Case, results: dict[str, Result]) -> list[str]:
    """Why the case's figures cannot be trusted: failures, and outputs or counters that differ."""
    found = [
        f"{case.title}: {contender.name} failed: {failure}"
        for contender in case.contenders
        if (failure := results[contender.name].failure) and not contender.may_fail
    ]
    digests = {name: result.digest for name, result in results.items() if result.digest}
    if len(set(digests.values())) > 1:
        found.append(f"{case.title}: the outputs differ: {digests}")
    counters = {name: result.counters for name, result in results.items() if result.counters}
    if differences := unshared_jobs(counters):
        found.append(f"{case.title}: the counters differ:{differences}")
    return found
