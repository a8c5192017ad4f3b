"""Compressed input and output: no slower than the plain job plus the codec's own time."""

from dataclasses import dataclass

from .. import inputs
from ..context import CORES, OUT, SHOW_PARTS, Bench, quoted, shell
from ..model import HOWDAH, Case, Contender, Goal, Results
from ..workloads import duckdb, example
from . import each

PLAIN, ALONE = "Plain job", "Codec alone"


@dataclass(frozen=True)
class Codec:
    """A compression format, and its usual program."""

    program: str
    suffix: str
    hadoop_class: str
    splittable: bool = False


CODECS = {
    "gzip": Codec("gzip", ".gz", "GzipCodec"),
    "bzip2": Codec("bzip2", ".bz2", "BZip2Codec", splittable=True),
    "zstd": Codec("zstd", ".zst", "ZStandardCodec"),
}


def no_slower(cores: int) -> Goal:
    """The goal, where the format lets `cores` share the codec's work."""

    def figure(results: Results) -> float:
        return results[HOWDAH].seconds / (results[PLAIN].seconds + results[ALONE].seconds / cores)

    return Goal("time, against the plain job plus the codec", figure, 1, at_most=True)


def reading(bench: Bench, codec: Codec) -> Case:
    """Word count of one compressed file."""
    plain = bench.input("words")
    source = inputs.filtered(plain, codec.suffix, codec.program)
    contenders = [
        example(bench, "wordcount", source),
        example(bench, "wordcount", plain, name=PLAIN),
        Contender(ALONE, [codec.program, "--test", source], None, slow=True),
        *(duckdb(bench, "wordcount", [source]) if codec.program != "bzip2" else []),
    ]
    goal = no_slower(CORES if codec.splittable else 1)
    return Case(f"Word count of {codec.program}", [plain, source], contenders, [goal])


def writing(bench: Bench, codec: Codec) -> Case:
    """Record sort to one compressed file."""
    source, key = bench.input("records"), "mapreduce.output.fileoutputformat.compress"
    settings = [f"{key}=true", f"{key}.codec=org.apache.hadoop.io.compress.{codec.hadoop_class}"]
    contenders = [
        example(bench, "sort", source, *settings, show=f"{SHOW_PARTS} | {codec.program} -d"),
        example(bench, "sort", source, name=PLAIN),
        Contender(ALONE, shell(f"{codec.program} < {quoted(source)} > {OUT}"), None, slow=True),
    ]
    return Case(f"Record sort to {codec.program}", [source], contenders, [no_slower(CORES)])


CASES = {**each(CODECS, reading, "-in"), **each(CODECS, writing, "-out")}
