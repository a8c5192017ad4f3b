"""A suite's results as Markdown and as JSON."""

import json
import os
import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import distributions
from pathlib import Path
from statistics import geometric_mean

from .context import CORES
from .model import HOWDAH, Case, Goal, Result, Results


@dataclass(frozen=True)
class Row:
    """A case and how it went."""

    case: Case
    results: Results

    @property
    def finished(self) -> Results:
        """The results of the contenders that did not fail."""
        return {name: result for name, result in self.results.items() if not result.failure}

    def ratio(self, name: str) -> float | None:
        """The named contender's time over howdah's."""
        finished = self.finished
        return finished[name].seconds / finished[HOWDAH].seconds if {name, HOWDAH} <= finished.keys() else None

    def figures(self) -> Iterator[tuple[Goal, float]]:
        """The goals whose contenders all ran, each with its figure."""
        for goal in self.case.goals:
            try:
                yield goal, goal.figure(self.finished)
            except KeyError:
                continue


def machine() -> str:
    """The hardware and the versions of the peers that are installed."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    hardware = f"{CORES} cores of {model}, {memory:.0f} GiB"
    installed = {package.name: package.version for package in distributions()}
    peers = ", ".join(f"{name} {installed[name]}" for name in ("duckdb", "polars", "pyspark") if name in installed)
    return f"{hardware}; {peers}" if peers else hardware


def contenders(rows: Sequence[Row]) -> list[str]:
    """Every contender's name, in order of appearance."""
    return list(dict.fromkeys(name for row in rows for name in row.results))


def duration(seconds: float) -> str:
    """A time to about three digits."""
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.{2 if seconds < 10 else 1}f} s"


def table(header: Sequence[str], body: Sequence[Sequence[str]], labels: int = 1) -> str:
    """A Markdown table whose columns, after the first `labels`, hold numbers."""
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    lines = ([cell.replace("|", r"\|") for cell in line] for line in [header, rule, *body])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def time_cell(row: Row, name: str) -> str:
    """A contender's time, and how many times howdah's it is."""
    if name not in row.finished:
        return "failed" if name in row.results else ""
    ratio = row.ratio(name)
    return duration(row.results[name].seconds) + (f" ({ratio:.2f}x)" if ratio and name != HOWDAH else "")


def cpu_cell(result: Result | None) -> str:
    """A contender's CPU time."""
    return duration(result.cpu_seconds) if result else ""


def memory_cell(result: Result | None) -> str:
    """A contender's peak memory."""
    return f"{result.peak_bytes / 2**20:,.0f}" if result else ""


def goal_cells(goal: Goal, figure: float) -> list[str]:
    """A goal, its figure and whether that is good enough."""
    met = figure <= goal.bound if goal.at_most else figure >= goal.bound
    target = f"{'at most' if goal.at_most else 'at least'} {goal.bound:g}{goal.unit}"
    return [goal.label, f"{figure:.{2 if figure < 10 else 0}f}{goal.unit}", target, "met" if met else "**missed**"]


def markdown(suite: str, rows: Sequence[Row]) -> str:
    """Tables of time, memory, CPU time and goals."""
    names = contenders(rows)
    times = [[row.case.title, *(time_cell(row, name) for name in names)] for row in rows]
    if len(rows) > 1 and len(names) > 1:
        ratios = [[ratio for row in rows if name != HOWDAH and (ratio := row.ratio(name))] for name in names]
        times.append(["Geometric mean", *(f"{geometric_mean(each):.2f}x" if each else "" for each in ratios)])
    memory = [[row.case.title, *(memory_cell(row.finished.get(name)) for name in names)] for row in rows]
    goals = [[row.case.title, *goal_cells(*figure)] for row in rows for figure in row.figures()]
    tables = [table(["Time", *names], times), table(["Peak memory, MiB", *names], memory)]
    cpu = []
    for row in rows:
        if row.case.shows_cpu:
            cpu.append([row.case.title, *(cpu_cell(row.finished.get(name)) for name in names)])
    if cpu:
        tables.append(table(["CPU time", *names], cpu))
    if goals:
        tables.append(table(["Workload", "Goal", "Result", "Target", ""], goals, labels=2))
    return "\n".join([f"## {suite}\n", *tables])


def as_json(rows: Sequence[Row]) -> str:
    """Every run's figures."""
    cases = [
        {
            "title": row.case.title,
            "results": {name: asdict(result) for name, result in row.results.items()},
            "goals": [{"goal": goal.label, "result": figure, "bound": goal.bound} for goal, figure in row.figures()],
        }
        for row in rows
    ]
    return json.dumps({"machine": machine(), "cases": cases}, indent=2) + "\n"
