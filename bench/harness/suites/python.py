"""Jobs on the Python API, against PySpark, Dask and mrjob, and against the time of the user's functions alone."""

import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .. import inputs
from ..context import CORES, OUT, SHOW_PARTS, Bench, defines, quoted, shell
from ..model import HOWDAH, Case, Command, Contender, Goal, Results, time_within
from ..options import BENCH, ROOT
from ..workloads import example, spark_submit
from . import Suite, each

SCRIPTS = BENCH / "python"
ALONE = "Functions alone"
PEERS = {"spark": "PySpark", "dask": "Dask bag", "mrjob": "mrjob"}
#: Only howdah's output is in key order. The peers are not made to sort theirs.
SHOW_SORTED = f"sort {OUT}/part-*"
BUDGET_MIB = 128


@dataclass(frozen=True)
class Input:
    """A generated file, and the function that maps its lines."""

    generator: str
    #: Its share of `--size`.
    scale: float
    mapper: str


@dataclass(frozen=True)
class Job:
    """One of the jobs in `bench/python`."""

    name: str
    title: str
    inputs: Sequence[Input]
    lead: float
    has_reducer: bool = False


JOBS = [
    Job("wordcount", "Word count", [Input("words", 0.2, "words")], lead=8),
    Job("visits", "Visits from JSON logs", [Input("requests", 0.2, "hits")], lead=3, has_reducer=True),
    Job("join", "Join", [Input("sales", 0.1, "sales"), Input("customers", 0.01, "customers")], lead=3),
    Job("index", "Inverted index", [Input("texts", 0.02, "postings")], lead=3, has_reducer=True),
]


@cache
def install(executable: Path) -> None:
    """Installs this checkout's package beside the peers, with the executable and the module next to it."""
    command: Command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", ROOT]
    subprocess.run(command, env={**os.environ, "HOWDAH_WHEEL_FROM": str(executable.parent)}, check=True)


def with_howdah(bench: Bench, job: str, sources: Sequence[Path], *settings: str) -> Command:
    """The command that runs a job's script."""
    install(bench.howdah)
    return [sys.executable, SCRIPTS / f"howdah_{job}.py", *defines(*bench.options.properties, *settings), *sources, OUT]


def peers(bench: Bench, job: str, sources: Sequence[Path]) -> list[Contender]:
    """The same job in each peer that is wanted."""
    operands: Command = [job, *sources, OUT]
    runner = ["-r", "local", "--num-cores", str(CORES), "--no-conf", "--no-bootstrap-mrjob"]
    runner += ["--python-bin", sys.executable, "--local-tmp-dir", str(bench.scratch)]
    commands: dict[str, Command] = {
        "spark": [*spark_submit(), "--py-files", SCRIPTS / "functions.py", SCRIPTS / "with_spark.py", *operands],
        "dask": [sys.executable, SCRIPTS / "with_dask.py", *operands],
        "mrjob": [sys.executable, SCRIPTS / "with_mrjob.py", "--job", job, *runner, "--output-dir", OUT, *sources],
    }
    return [
        Contender(name, commands[peer], SHOW_SORTED, slow=True) for peer, name in PEERS.items() if bench.wants(peer)
    ]


def alone(job: Job, sources: Sequence[Path]) -> tuple[Contender, list[Path]]:
    """Each mapper on all cores, then the reducer on all cores, and the directories of input that are ready for them."""
    program = [sys.executable, str(SCRIPTS / "alone.py")]
    stages = []
    for side, source in zip(job.inputs, sources, strict=True):
        stages.append((["map", side.mapper], inputs.pieces(source, CORES)))
    if job.has_reducer:
        groups = inputs.cached(
            sources[0].with_name(f"{sources[0].stem}-grouped-in-{CORES}"),
            lambda path: subprocess.run([*program, "group", job.name, sources[0], path, str(CORES)], check=True),
        )
        stages.append((["reduce", job.name], groups))
    script = ""
    for arguments, directory in stages:
        pieces = [piece for piece in directory.iterdir() if not piece.suffix]
        script += f"printf '%s\\0' {quoted(*pieces)} | xargs -0 -n 1 -P {CORES} {quoted(*program, *arguments)}\n"
    return Contender(ALONE, shell(script), None), [directory for _arguments, directory in stages]


def lead_over_peers(results: Results) -> float:
    """The time of the fastest peer that finished, over howdah's."""
    times = [results[name].seconds for name in PEERS.values() if name in results]
    if not times:
        raise KeyError("no peer finished")
    return min(times) / results[HOWDAH].seconds


def compared(bench: Bench, job: Job) -> Case:
    """One job in every contender."""
    sources = [bench.input(side.generator, side.scale) for side in job.inputs]
    subject = Contender(HOWDAH, with_howdah(bench, job.name, sources), SHOW_SORTED, syncs=True)
    floor, ready = alone(job, sources)
    goals = [
        Goal("lead over the fastest peer", lead_over_peers, job.lead),
        Goal("time, against the functions alone", lambda r: r[HOWDAH].seconds / r[ALONE].seconds, 1.5, at_most=True),
    ]
    megabytes = sum(source.stat().st_size for source in sources) / 10**6
    contenders = [subject, floor, *peers(bench, job.name, sources)]
    return Case(f"{job.title}, {megabytes:.3g} MB", [*sources, *ready], contenders, goals)


def tiny(bench: Bench) -> Case:
    """The word count, where only the fixed costs count."""
    sources = [bench.input_of("words", 1000)]
    subject = Contender(HOWDAH, with_howdah(bench, "wordcount", sources), SHOW_SORTED, syncs=True)
    contenders = [subject, *peers(bench, "wordcount", sources)]
    return Case("Word count, 1 KB", sources, contenders, [time_within(200)], repeat=3)


def memory(bench: Bench) -> Case:
    """Every record passes through a mapper and a reducer. At the usual size they are ten times the budget."""
    source = bench.input("records", 10 * BUDGET_MIB * 2**20 / 10**9)
    # The harness takes the peak of the largest process. Here all of them count.
    peak = bench.options.directory / "results" / "python-peak.txt"
    job = with_howdah(bench, "sort", [source], f"howdah.memory={BUDGET_MIB}m")
    contenders = [
        Contender(HOWDAH, [sys.executable, SCRIPTS / "peak.py", peak, *job], SHOW_PARTS, slow=True, syncs=True),
        example(bench, "sort", source, name="Built-in sort"),
    ]

    def peak_mebibytes(results: Results) -> float:
        if HOWDAH not in results:
            raise KeyError("the job failed")
        return int(peak.read_text()) / 2**20

    goal = Goal(
        "peak of all processes, beyond the interpreters", peak_mebibytes, 1.25 * BUDGET_MIB, " MiB", at_most=True
    )
    return Case(f"Sort of {source.stat().st_size / 2**20:,.0f} MiB in {BUDGET_MIB} MiB", [source], contenders, [goal])


CASES: Suite = {**each({job.name: job for job in JOBS}, compared), "tiny": tiny, "memory": memory}
