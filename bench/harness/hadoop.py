"""Stock Hadoop as a peer, run from the jars that `howdah classpath` names."""

import subprocess
from functools import cache
from pathlib import Path

from .context import CORES, SHOW_PARTS, Bench, defines
from .model import Command, Contender
from .options import BENCH

SORT_BUFFER_MB = 512
BLOCK_BYTES = 128 * 2**20
HEAP = f"-Xmx{2048 + CORES * 2 * SORT_BUFFER_MB}m"
#: The two exceptions are about Hadoop's jars, not about the sources.
JAVAC = ["javac", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]


@cache
def classpath(bench: Bench, jars: str = "client") -> str:
    """A set of Hadoop's jars."""
    return subprocess.check_output([bench.howdah, "classpath", "--jars", jars], text=True).strip()


def examples_jar(bench: Bench) -> Path:
    """Apache's jar of example jobs."""
    jars = subprocess.check_output([bench.howdah, "classpath", "--glob", "--jars", "tools"], text=True)
    return next(Path(jar) for jar in jars.strip().split(":") if "hadoop-mapreduce-examples" in jar)


@cache
def jar(bench: Bench) -> Path:
    """Builds the benchmark's Java jobs."""
    classes, path = bench.scratch / "classes", bench.scratch / "bench.jar"
    sources = sorted((BENCH / "java").rglob("*.java"))
    subprocess.run([*JAVAC, "-cp", classpath(bench), "-d", classes, *sources], check=True)
    subprocess.run(["jar", "cf", path, "-C", classes, "."], check=True)
    return path


def all_cores(source: Path) -> list[str]:
    """Generic options that give the local runner every core, large splits and a large sort buffer."""
    size = source.stat().st_size
    if size < 10**6:
        # More tasks, or a larger buffer to clear, would only slow a tiny job.
        return []
    return defines(
        f"mapreduce.local.map.tasks.maximum={CORES}",
        f"mapreduce.task.io.sort.mb={SORT_BUFFER_MB}",
        f"mapreduce.input.fileinputformat.split.minsize={min(BLOCK_BYTES, size // CORES + 1)}",
    )


def tool(
    bench: Bench,
    main: str,
    arguments: Command,
    show: str | None,
    *,
    slow: bool = False,
    conf: Path = BENCH / "conf",
    s3: bool = False,
) -> list[Contender]:
    """One of Hadoop's main classes, named from below `org.apache.hadoop`. With `s3` it has S3A and DistCp."""
    if not bench.wants("hadoop"):
        return []
    jars = [classpath(bench, name) for name in (["client", "s3", "distcp"] if s3 else ["client"])]
    java = ["java", HEAP, f"-Dbench.scratch={bench.scratch}"]
    java += ["-cp", ":".join([str(conf), *jars]), f"org.apache.hadoop.{main}"]
    return [Contender("Hadoop", [*java, *arguments], show, slow=slow)]


def jar_job(
    bench: Bench,
    main: str,
    arguments: Command,
    show: str = SHOW_PARTS,
    *,
    slow: bool,
    conf: Path = BENCH / "conf",
    s3: bool = False,
) -> list[Contender]:
    """`hadoop jar` with one of the benchmark's jobs."""
    if not bench.wants("hadoop"):
        return []
    return tool(bench, "util.RunJar", [jar(bench), main, *arguments], show, slow=slow, conf=conf, s3=s3)


def streaming(bench: Bench, source: Path, arguments: Command, *, slow: bool) -> list[Contender]:
    """Hadoop Streaming on the local runner."""
    return tool(bench, "streaming.HadoopStreaming", [*all_cores(source), *arguments], SHOW_PARTS, slow=slow)
