"""The systems' jobs. Each is a variant of the scripts in one directory under `bench/systems`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..context import Bench
from . import database


@dataclass(frozen=True)
class Workload:
    """What one case runs."""

    title: str
    system: str
    #: Tells the scripts which of their jobs to run.
    variant: str = "default"
    #: The generator of each input, and its share of the case's size.
    inputs: Mapping[str, float] = field(default_factory=dict)
    #: The number of files in each input.
    files: int = 4
    #: Counters, or groups of them, that are timed or random, so that two runs under Hadoop differ in them too.
    varying: Sequence[str] = ()
    #: False where no job runs, or all its counters are random.
    has_counters: bool = True
    #: Its counters depend on the splits, so Hadoop gets no larger ones than howdah.
    keeps_splits: bool = False
    #: Starts a server from the system's build, and returns the address that the scripts get after the inputs.
    server: Callable[[Bench, Path], str] | None = None


SALES = {"sales": 1}
WORDS = {"words": 1}
#: Spills depend on when the heap is collected. Hadoop's local runner loses some of the counts of each input's records
#: when maps run at once.
PIG_GROUPS = ["org.apache.pig.PigCounters", "MultiInputCounters"]
PARQUET_TIMES = ["parquet: timeread"]
#: The fetcher adds only the bytes that arrive while its reporter sleeps.
NUTCH_SAMPLES = ["FetcherStatus: bytes_downloaded"]
SYSTEMML_TIMES = [
    "org.apache.sysml.runtime.matrix.mapred.MapperBase$Counters: MAP_TIME",
    "org.apache.sysml.runtime.matrix.mapred.ReduceBase$Counters: COMBINE_OR_REDUCE_TIME",
]
RANDOM_TEXT_COUNTS = ["Map output records", "org.apache.hadoop.examples.RandomTextWriter$Counters"]

#: These also run on large inputs.
FORMATS = {
    "pig": Workload("Pig", "pig", inputs={"sales": 0.9, "customers": 0.1}, varying=PIG_GROUPS, keeps_splits=True),
    "avro-generic": Workload("Avro, generic records", "avro", "generic", SALES),
    "avro-specific": Workload("Avro, specific records", "avro", "specific", SALES),
    "parquet-snappy": Workload("Parquet, Snappy", "parquet", "SNAPPY", SALES, varying=PARQUET_TIMES),
    "parquet-zstd": Workload("Parquet, zstd", "parquet", "ZSTD", SALES, varying=PARQUET_TIMES),
    "orc": Workload("ORC", "orc", inputs=SALES),
}

APPLICATIONS = {
    "crunch": Workload("Crunch", "crunch", inputs=SALES),
    "mahout": Workload("Mahout", "mahout", inputs={"ratings": 1}),
    "nutch": Workload("Nutch", "nutch", inputs={"texts": 1}, varying=NUTCH_SAMPLES),
    "hbase": Workload("HBase", "hbase", inputs=SALES),
    "lucene": Workload("Lucene", "lucene", inputs={"texts": 1}),
    "systemml": Workload("SystemML", "systemml", inputs={"ratings": 1}, varying=SYSTEMML_TIMES),
    "terasort": Workload("TeraGen, TeraSort and TeraValidate", "examples", "terasort"),
}

#: The rest of Apache's examples jar.
EXAMPLES = [
    Workload("Example aggregatewordcount", "examples", "aggregatewordcount", WORDS),
    Workload("Example aggregatewordhist", "examples", "aggregatewordhist", WORDS),
    Workload("Example bbp", "examples", "bbp"),
    Workload("Example dbcount", "examples", "dbcount", has_counters=False, server=database.start),
    Workload("Example distbbp", "examples", "distbbp"),
    Workload("Example grep", "examples", "grep", WORDS),
    Workload("Example join", "examples", "join", {"records-sorted": 1}, files=1),
    Workload("Example multifilewc", "examples", "multifilewc", WORDS),
    Workload("Example pentomino", "examples", "pentomino"),
    Workload("Example pi", "examples", "pi"),
    Workload("Example randomtextwriter", "examples", "randomtextwriter", varying=RANDOM_TEXT_COUNTS),
    Workload("Example randomwriter", "examples", "randomwriter"),
    Workload("Example secondarysort", "examples", "secondarysort", {"number-pairs": 1}),
    Workload("Example sort", "examples", "sort", {"records": 1}),
    Workload("Example sudoku", "examples", "sudoku", has_counters=False),
    Workload("Example wordcount", "examples", "wordcount", WORDS),
    Workload("Example wordmean", "examples", "wordmean", WORDS),
    Workload("Example wordmedian", "examples", "wordmedian", WORDS),
    Workload("Example wordstandarddeviation", "examples", "wordstandarddeviation", WORDS),
]

ALL = {**FORMATS, **APPLICATIONS, **{f"example-{example.variant}": example for example in EXAMPLES}}
