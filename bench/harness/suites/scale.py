"""Very many files on HDFS: planning over them, and writing them by key."""

import subprocess
from functools import cache

from .. import hadoop, inputs, sandbox
from ..context import Bench, quoted
from ..model import HOWDAH, Case, Goal, lead_over
from ..sandbox import REMOTE_OUT, Sandbox
from . import Suite

ONE_PART = "One part"
#: One split on each line, in an order that does not depend on the planner.
SHOW_SPLITS = "tr -d '[]' <stdout | sed 's/},{/}\\n{/g' | sort"


@cache
def cluster(bench: Bench) -> Sandbox:
    """HDFS alone. It is kept with the inputs, since filling it takes minutes."""
    return sandbox.start(bench, bench.options.directory / "inputs" / "hdfs", "--hdfs-only")


def plan(bench: Bench, count: int) -> Case:
    """The splits of a directory, with their hosts."""
    hdfs = cluster(bench)
    remote = f"/bench/in/{count}-files"
    if subprocess.call(hdfs.fs("-test", "-d", remote)):
        local = inputs.pieces(bench.input_of("records", 200 * count), count)
        subprocess.run(hdfs.reset, check=True)
        subprocess.run(hdfs.fs("-Dhowdah.output.sync=false", "-put", "-t", "16", local, REMOTE_OUT), check=True)
        subprocess.run(hdfs.fs("-mv", REMOTE_OUT, remote), check=True)
    contenders = [
        bench.job(hdfs.command("splits"), ["--json", remote], show=SHOW_SPLITS),
        *hadoop.jar_job(bench, "bench.Plan", [remote], SHOW_SPLITS, slow=False, conf=hdfs.conf),
    ]
    return Case(f"Planning {count:,} files", [], contenders, [lead_over("Hadoop", 2)])


def by_key(bench: Bench) -> Case:
    """One map task copies local records to HDFS, where they go to the directories of 1,000 keys or to one part."""
    hdfs = cluster(bench)
    source = bench.input("records-thousand")
    program = hdfs.command("streaming")
    arguments = ["-input", source.as_uri(), "-output", REMOTE_OUT, "-mapper", "cat", "-numReduceTasks", "0"]
    settings = ["mapreduce.framework.name=local", f"mapreduce.input.fileinputformat.split.minsize={2**40}"]
    # The files by key hold the values alone, key after key, and those of one key in the order of the input.
    show_by_key = quoted(*hdfs.fs("-cat", f"{REMOTE_OUT}/*/part-*"))
    show_part = quoted(*hdfs.fs("-cat", f"{REMOTE_OUT}/part-*")) + " | sort --stable -k1,1 -S 25% -T . | cut -f2"
    contenders = [
        bench.job(program, arguments, *settings, "howdah.output.by-key=true", show=show_by_key),
        bench.job(program, arguments, *settings, name=ONE_PART, show=show_part),
    ]
    goal = Goal("time over one part's", lambda r: r[HOWDAH].seconds / r[ONE_PART].seconds, 2, at_most=True)
    return Case("Output by 1,000 interleaved keys", [source], contenders, [goal], reset=hdfs.reset)


CASES: Suite = {
    "plan-small": lambda bench: plan(bench, 10_000),
    "plan": lambda bench: plan(bench, 100_000),
    "by-key": by_key,
}
