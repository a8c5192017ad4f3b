"""Jobs and file transfers on `howdah sandbox`, against Hadoop's own client on the same cluster."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from .. import hadoop, sandbox
from ..context import OUT, SHOW_FILE, SHOW_STDOUT, Bench, defines, quoted
from ..model import Case, Command, Goal, lead_over
from ..sandbox import REMOTE_OUT, Sandbox
from . import Suite
from .tiny import kilobyte

MANY = "Many containers"


@cache
def start(bench: Bench) -> Sandbox:
    """Starts the cluster, which runs until the suite ends."""
    # The harness cannot sync a file on HDFS, so the DataNode syncs every client's blocks.
    syncing = "-Ddfs.datanode.synconclose=true"
    # Hadoop's master lingers for seconds after its job, and the next contender must not wait for its room.
    room = "-Dyarn.scheduler.capacity.maximum-am-resource-percent=0.7"
    return sandbox.start(bench, bench.scratch / "sandbox", syncing, room)


def word_count(bench: Bench, title: str, source: Path, tuning: list[str], leads: tuple[float, float]) -> Case:
    """Word count in one container and in many; `leads` are their goals."""
    cluster = start(bench)
    paths, program = [cluster.upload(source), REMOTE_OUT], cluster.command("example", "wordcount")
    show = quoted(*cluster.fs("-cat", f"{REMOTE_OUT}/part-*"))
    contenders = [
        bench.job(program, paths, "howdah.container=single", show=show),
        bench.job(program, paths, "howdah.container=many", name=MANY, show=show),
        *hadoop.jar_job(bench, "bench.WordCount", [*tuning, *paths], show, slow=True, conf=cluster.conf),
    ]
    in_many = Goal("lead over Hadoop in many containers", lambda r: r["Hadoop"].seconds / r[MANY].seconds, leads[1])
    return Case(title, [], contenders, [lead_over("Hadoop", leads[0]), in_many], reset=cluster.reset)


def tiny(bench: Bench) -> Case:
    """From command to exit."""
    return word_count(bench, "Word count of 1 KB on YARN", kilobyte(bench), [], (15, 2))


def large(bench: Bench) -> Case:
    """Hadoop gets a large sort buffer and the heap to hold it."""
    tuning = defines(f"mapreduce.task.io.sort.mb={hadoop.SORT_BUFFER_MB}", "mapreduce.map.memory.mb=1536")
    return word_count(bench, "Word count on YARN", bench.input("words"), tuning, (20, 7))


def fs_command(bench: Bench, arguments: Command, show: str, lead: float) -> Case:
    """One `fs` command under both clients."""
    cluster = start(bench)
    contenders = [
        bench.job(cluster.command("fs"), arguments, show=show),
        *hadoop.tool(bench, "fs.FsShell", arguments, show, conf=cluster.conf),
    ]
    return Case(f"fs {arguments[0]} on HDFS", [], contenders, [lead_over("Hadoop", lead)], reset=cluster.reset)


def listing(bench: Bench) -> Case:
    """A small directory."""
    return fs_command(bench, ["-ls", "/bench"], SHOW_STDOUT, 20)


def put(bench: Bench) -> Case:
    """An upload."""
    source, show = bench.input("words"), quoted(*start(bench).fs("-cat", REMOTE_OUT))
    return replace(fs_command(bench, ["-put", source, REMOTE_OUT], show, 1), inputs=[source])


def get(bench: Bench) -> Case:
    """A download."""
    return fs_command(bench, ["-get", start(bench).upload(bench.input("words")), OUT], SHOW_FILE, 1)


CASES: Suite = {"tiny": tiny, "wordcount": large, "ls": listing, "put": put, "get": get}
