"""Makes a case of a workload: the same script under howdah and under stock Hadoop.

Each script is called with the command to use as `hadoop`, the variant, and the inputs:

    prepare.sh  if there is one, turns the generated input into the system's own format, in `out`. It runs once
    run.sh      is what a user would type, and is timed. It writes `out`, and may use `tmp`
    show.sh     prints the result, without what is random, timed or in no fixed order

Only `run.sh` is ever given howdah.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.sax.saxutils import escape

from .. import hadoop, inputs
from ..context import CORES, OUT, Bench, quoted
from ..model import HOWDAH, Case, Command, Contender, Goal
from . import build, counters
from .catalog import Workload

STOCK_HADOOP = build.SOURCES / "hadoop"
#: As in `log4j.properties` beside that script.
TASK_LOG = "tasks.log"


def conf_directory(bench: Bench, settings: Sequence[str]) -> Path:
    """A `HADOOP_CONF_DIR` that sets each `key=value`. Unlike generic options, it reaches every driver."""
    xml = ""
    for setting in settings:
        key, _, value = escape(setting).partition("=")
        xml += f"<property><name>{key}</name><value>{value}</value></property>\n"
    directory = Path(tempfile.mkdtemp(prefix="conf-", dir=bench.scratch))
    (directory / "core-site.xml").write_text("<configuration/>\n")
    (directory / "mapred-site.xml").write_text(f"<configuration>\n{xml}</configuration>\n")
    return directory


def under_hadoop(bench: Bench, script: Path, settings: Sequence[str] = (), options: Sequence[str] = ()) -> Command:
    """The start of a command that runs a script with stock Hadoop on all cores. `options` are for the JVM."""
    all_cores = [f"mapreduce.local.{kind}.tasks.maximum={CORES}" for kind in ("map", "reduce")]
    conf = conf_directory(bench, [*all_cores, f"hadoop.tmp.dir={bench.scratch}/hadoop", *settings])
    shutil.copy(build.SOURCES / "log4j.properties", conf)
    variables = [f"HADOOP_CONF_DIR={conf}", f"HADOOP_JARS={hadoop.classpath(bench)}"]
    return ["env", *variables, f"HADOOP_CLIENT_OPTS={' '.join([hadoop.HEAP, *options])}", script, STOCK_HADOOP]


def under_howdah(bench: Bench, script: Path) -> Command:
    """The start of a command that runs a script with howdah, at default settings but for the benchmark's `-D`."""
    if not bench.options.properties:
        return [script, bench.howdah]
    return ["env", f"HADOOP_CONF_DIR={conf_directory(bench, bench.options.properties)}", script, bench.howdah]


def larger_tasks(workload: Workload, size: int) -> list[str]:
    """The sort buffer and the splits that Hadoop gets in the other suites, unless the input is small."""
    if size <= 10**6:
        return []
    settings = [f"mapreduce.task.io.sort.mb={hadoop.SORT_BUFFER_MB}"]
    if not workload.keeps_splits:
        settings.append(f"mapreduce.input.fileinputformat.split.minsize={min(hadoop.BLOCK_BYTES, size // CORES + 1)}")
    return settings


def sources_of(bench: Bench, workload: Workload, system: Path, size: int) -> list[Path]:
    """The directories that the workload reads, made from `size` bytes of text."""
    generated = []
    for generator, share in workload.inputs.items():
        generated.append(inputs.pieces(bench.input_of(generator, round(size * share)), workload.files))
    script = system / "prepare.sh"
    if not script.exists():
        return generated

    def prepare(path: Path) -> None:
        one_map_a_file = [f"mapreduce.input.fileinputformat.split.minsize={size}"]
        command = [*under_hadoop(bench, script, one_map_a_file, build.QUICK_JVM), workload.variant, *generated]
        inputs.remove(bench.scratch / OUT)
        subprocess.run(command, cwd=bench.scratch, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
        (bench.scratch / OUT).rename(path)

    return [inputs.cached(system / "inputs" / f"{workload.variant}-{size}", prepare)]


def case(bench: Bench, workload: Workload, size: int, goals: Sequence[Goal], *, slow: bool = False) -> Case:
    """Sets up what the workload lacks. With `slow`, Hadoop runs `--slow-runs` times."""
    system = build.built(bench, workload.system)
    sources = sources_of(bench, workload, system, size)
    arguments: list[str | Path] = [workload.variant, *sources]
    if workload.system == "examples":
        arguments.insert(1, hadoop.examples_jar(bench))
    if workload.server:
        arguments.append(workload.server(bench, system))
    show = quoted(*under_hadoop(bench, system / "show.sh", options=build.QUICK_JVM), *arguments)
    home, task_log = bench.scratch / "home", bench.scratch / TASK_LOG
    ours = Contender(
        HOWDAH,
        [*under_howdah(bench, system / "run.sh"), *arguments],
        show,
        syncs=True,
        warms_up=True,
        counters=(lambda: counters.from_records(home, workload.varying)) if workload.has_counters else None,
    )
    stock = Contender(
        "Hadoop",
        [*under_hadoop(bench, system / "run.sh", larger_tasks(workload, size)), *arguments],
        show,
        slow=slow,
        counters=(lambda: counters.from_task_log(task_log, workload.varying)) if workload.has_counters else None,
    )
    contenders = [ours, stock] if bench.wants("hadoop") else [ours]
    reset: Command = ["rm", "-rf", home / "jobs", task_log, bench.scratch / "tmp"]
    return Case(workload.title, sources, contenders, goals, reset, shows_cpu=True)
