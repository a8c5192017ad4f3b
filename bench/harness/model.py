"""What a suite is made of: cases, the programs that contend in each, and the goals that their results must meet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]
#: The counters of each job that a command ran, in an order that does not depend on which job ended first.
Counters = list[dict[str, int]]

HOWDAH = "howdah"
FAST_PEERS = ("DuckDB", "Polars", "Spark", "GNU sort", "s5cmd", "rclone")


@dataclass(frozen=True)
class Contender:
    """One program's way to do a case's work."""

    name: str
    command: Command
    #: A shell command that prints the result, or None for a yardstick that does other work.
    show: str | None
    #: Takes so long that it runs `--slow-runs` times.
    slow: bool = False
    #: Failing is a result, as when a peer cannot work within a memory budget.
    may_fail: bool = False
    #: The process that does the work, and whose memory counts, where the command is only its client.
    server: int | None = None
    #: Has its output on the disk when it exits, as howdah does. For any other, the harness syncs it, on the clock.
    syncs: bool = False
    #: Reads the counters of the run that has just ended. They must equal those of the other contenders.
    counters: Callable[[], Counters] | None = None
    #: Fills a cache when it first runs. Where several runs are asked for, one that does not count comes before them.
    warms_up: bool = False


@dataclass
class Result:
    """A contender's runs."""

    times: list[float] = field(default_factory=list)
    #: User and system time of the command and of every process under it that was waited for.
    cpu_times: list[float] = field(default_factory=list)
    #: The most memory that any one of its processes had resident, in any run.
    peak_bytes: int = 0
    digest: str | None = None
    counters: Counters | None = None
    failure: str | None = None

    @property
    def seconds(self) -> float:
        """The median time."""
        return median(self.times)

    @property
    def cpu_seconds(self) -> float:
        """The median CPU time."""
        return median(self.cpu_times)


Results = Mapping[str, Result]


@dataclass(frozen=True)
class Goal:
    """A figure worked out from the contenders that finished, and its bound."""

    label: str
    #: Raises KeyError if it needs a contender that did not run.
    figure: Callable[[Results], float]
    bound: float
    unit: str = "x"
    at_most: bool = False


@dataclass(frozen=True)
class Case:
    """One row of a table."""

    title: str
    inputs: Sequence[Path]
    contenders: Sequence[Contender]
    goals: Sequence[Goal] = ()
    #: Removes an earlier run's output, where that is not just the local `out`.
    reset: Command | None = None
    #: Multiplies `--runs`, for cases so short that they are noisy.
    repeat: int = 1
    #: Its commands do all their work themselves, with no server, so their CPU times can be compared.
    shows_cpu: bool = False


def lead_over(name: str, bound: float) -> Goal:
    """howdah is `bound` times as fast as the named contender."""
    return Goal(f"lead over {name}", lambda results: results[name].seconds / results[HOWDAH].seconds, bound)


def cpu_within(name: str, bound: float) -> Goal:
    """howdah takes at most `bound` times the CPU time of the named contender."""

    def share(results: Results) -> float:
        return results[HOWDAH].cpu_seconds / results[name].cpu_seconds

    return Goal(f"CPU time against {name}", share, bound, at_most=True)


def lead_over_fastest(bound: float) -> Goal:
    """howdah is `bound` times as fast as the fastest peer that finished."""

    def lead(results: Results) -> float:
        times = [results[name].seconds for name in FAST_PEERS if name in results]
        if not times:
            raise KeyError("no peer finished")
        return min(times) / results[HOWDAH].seconds

    return Goal("lead over the fastest peer", lead, bound)


def peak_within(mebibytes: float) -> Goal:
    """howdah's resident memory stays under a bound."""
    return Goal("peak memory", lambda results: results[HOWDAH].peak_bytes / 2**20, mebibytes, " MiB", at_most=True)


def time_within(milliseconds: float) -> Goal:
    """howdah's time stays under a bound."""
    return Goal("time", lambda results: results[HOWDAH].seconds * 1000, milliseconds, " ms", at_most=True)
