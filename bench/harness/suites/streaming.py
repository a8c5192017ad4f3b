"""Streaming jobs, against Hadoop, a shell pipeline, and the time that their scripts need with no framework."""

import sys
from dataclasses import dataclass
from pathlib import Path

from .. import hadoop, inputs
from ..context import CORES, OUT, SHOW_FILE, Bench, defines, quoted, shell
from ..model import HOWDAH, Case, Contender, Goal, lead_over
from ..options import BENCH
from ..workloads import gnu_sort
from . import each

ALONE, PIPELINE = "Scripts alone", "Pipeline"
BY_FIELDS = defines(
    "stream.num.map.output.key.fields=2",
    "mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator",
    "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
)


@dataclass(frozen=True)
class Scripts:
    """A job in one language: word count, or each customer's largest sale by key-field sorting."""

    title: str
    #: The scripts' file suffix.
    language: str
    combiner: bool = False
    by_fields: bool = False

    def command(self, script: str) -> str:
        """The command that runs one of `scripts/`."""
        interpreter = ["awk", "-f"] if self.language == "awk" else [sys.executable]
        return quoted(*interpreter, BENCH / "scripts" / f"{script}.{self.language}")

    @property
    def mapper(self) -> str:
        """The map command."""
        return self.command("amounts" if self.by_fields else "words")

    @property
    def reducer(self) -> str:
        """The reduce command, which is the combiner too."""
        return self.command("first" if self.by_fields else "total")

    @property
    def sort(self) -> str:
        """GNU sort, in the job's order."""
        return f"sort --parallel={CORES} -S 50%" + (" -t '\t' -k1,1 -k2,2nr" if self.by_fields else "")


JOBS = {
    "awk": Scripts("awk word count", "awk"),
    "awk-combiner": Scripts("awk word count with a combiner", "awk", combiner=True),
    "awk-fields": Scripts("awk with key-field sorting", "awk", by_fields=True),
    "python": Scripts("Python word count", "py"),
    "python-combiner": Scripts("Python word count with a combiner", "py", combiner=True),
    "python-fields": Scripts("Python with key-field sorting", "py", by_fields=True),
}


def side_by_side(command: str, files: list[Path]) -> str:
    """A script that runs `command` on every file at once."""
    return "".join(f"{command} < {quoted(file)} > /dev/null & " for file in files) + "wait\n"


def alone(scripts: Scripts, source: Path) -> tuple[Contender, list[Path]]:
    """Mappers on all cores, then combiners on all cores, then the reducer, each on input that is ready for it."""
    pieces = sorted(inputs.pieces(source, CORES).glob("piece-?????"))
    script, ready = side_by_side(scripts.mapper, pieces), list(pieces)
    sort = f"{scripts.mapper} | {scripts.sort}"
    if scripts.combiner:
        runs = [inputs.filtered(piece, ".mapped", sort) for piece in pieces]
        script += side_by_side(scripts.reducer, runs)
        combine = "; ".join(f"{scripts.reducer} < {quoted(run)}" for run in runs)
        ready += [*runs, inputs.filtered(source, f".combined-{CORES}", f"({combine}) | {scripts.sort}")]
    else:
        ready.append(inputs.filtered(source, ".mapped", sort))
    return Contender(ALONE, shell(f"{script}{scripts.reducer} < {quoted(ready[-1])} > {OUT}"), SHOW_FILE), ready


def scripted(bench: Bench, scripts: Scripts) -> Case:
    """One job, on a fifth of the usual size."""
    source = bench.input("sales" if scripts.by_fields else "words", 0.2)
    arguments = [*(BY_FIELDS if scripts.by_fields else []), "-input", str(source), "-output", OUT]
    arguments += ["-mapper", scripts.mapper, "-reducer", scripts.reducer]
    arguments += ["-combiner", scripts.reducer] if scripts.combiner else []
    floor, ready = alone(scripts, source)
    contenders = [bench.job(["streaming"], arguments), floor]
    goals = [Goal("time, against the scripts alone", lambda r: r[HOWDAH].seconds / r[ALONE].seconds, 1.2, at_most=True)]
    if scripts == JOBS["awk"]:
        pipeline = f"{scripts.mapper} < {quoted(source)} | {scripts.sort} | {scripts.reducer} > {OUT}"
        contenders += [Contender(PIPELINE, shell(pipeline), SHOW_FILE)] if bench.wants("sort") else []
        contenders += hadoop.streaming(bench, source, arguments, slow=True)
        goals += [lead_over(PIPELINE, 1.7), lead_over("Hadoop", 4)]
    return Case(scripts.title, [source, *ready], contenders, goals)


def cat(bench: Bench) -> Case:
    """A sort in which the scripts cost next to nothing."""
    source = bench.input("records")
    arguments = ["-input", str(source), "-output", OUT, "-mapper", "cat", "-reducer", "cat"]
    contenders = [
        bench.job(["streaming"], arguments),
        *gnu_sort(bench, "sort", source),
        *hadoop.streaming(bench, source, arguments, slow=True),
    ]
    return Case("cat and cat", [source], contenders, [lead_over("GNU sort", 2), lead_over("Hadoop", 10)])


CASES = {"cat": cat, **each(JOBS, scripted)}
