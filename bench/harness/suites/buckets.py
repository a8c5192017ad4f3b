"""Jobs and `distcp` on S3, as MinIO serves it on this machine, against Hadoop's S3A, s5cmd and rclone."""

import subprocess
from pathlib import Path

from .. import hadoop, inputs, minio
from ..context import OUT, Bench, defines, quoted
from ..minio import BUCKET
from ..model import HOWDAH, Case, Command, Contender, Goal, lead_over, lead_over_fastest, peak_within
from ..workloads import CORE, JAVA_CLASSES, Workload
from . import Suite, each

DELAY_MS = 30
PROXIED, DELAYED = "Through a proxy", f"With {DELAY_MS} ms a request"
REMOTE_OUT = f"{BUCKET}/out"
SMALL_FILES, SMALL_BYTES = 5_000, 4_000
UNCHANGED_FILES = 100_000
#: As many requests at once as s5cmd makes.
RCLONE_TUNING = ["--transfers", "64", "--checkers", "64", "--fast-list"]


def uploaded(bench: Bench, source: Path) -> str:
    """The bucket and the key of a copy of a file or a directory."""
    remote = f"{BUCKET}/in/{source.name}"

    def upload(marker: Path) -> None:
        sources, target = (f"{source}/", f"s3://{remote}/") if source.is_dir() else (source, f"s3://{remote}")
        subprocess.run(minio.start(bench).s5cmd("cp", sources, target), check=True)
        marker.touch()

    inputs.cached(source.with_name(f"{source.name}.uploaded"), upload)
    return remote


def reset(bench: Bench) -> Command:
    """Removes the output, with the directory markers that Hadoop leaves."""
    settings = defines(*minio.start(bench).settings)
    return [bench.howdah, "fs", *settings, "-rm", "-r", "-f", "-skipTrash", f"s3a://{REMOTE_OUT}"]


def job(bench: Bench, workload: Workload) -> Case:
    """From S3 to S3. Hadoop gets the magic committer, which copies nothing."""
    server, source = minio.start(bench), bench.input(workload.generator)
    paths = [f"s3a://{uploaded(bench, source)}", f"s3a://{REMOTE_OUT}"]
    show = quoted(*server.rclone("cat", f":s3:{REMOTE_OUT}/part-r-00000"))
    servers = {HOWDAH: server, PROXIED: minio.behind_proxy(bench, 0), DELAYED: minio.behind_proxy(bench, DELAY_MS)}
    contenders = []
    for name, reached in servers.items():
        contenders.append(bench.job(["example", workload.query], paths, *reached.settings, name=name, show=show))
    options = [*hadoop.all_cores(source), *defines(*server.settings, "fs.s3a.committer.name=magic")]
    contenders += hadoop.jar_job(bench, JAVA_CLASSES[workload.query], [*options, *paths], show, slow=True, s3=True)
    delay = Goal("time with the delay", lambda r: r[DELAYED].seconds / r[HOWDAH].seconds, 1.3, at_most=True)
    return Case(f"{workload.title}, S3 to S3", [], contenders, [lead_over("Hadoop", 10), delay], reset=reset(bench))


def copiers(bench: Bench, source: str, target: str, show: str, *, is_tree: bool) -> list[Contender]:
    """howdah, s5cmd and rclone, each with the same copy. A path in the bucket starts with `s3://`."""
    server = minio.start(bench)
    found = [bench.job(["distcp"], [source, target], *server.settings, show=show)]
    if bench.wants("s5cmd"):
        paths = [f"{source}/*", f"{target}/"] if is_tree else [source, target]
        found.append(Contender("s5cmd", server.s5cmd("cp", *paths), show))
    if bench.wants("rclone"):
        paths = [path.replace("s3://", ":s3:") for path in (source, target)]
        found.append(Contender("rclone", server.rclone("copyto", *RCLONE_TUNING, *paths), show))
    return found


def copy(bench: Bench, title: str, local: Path, *, is_upload: bool) -> Case:
    """One file or one directory, to the bucket or from it."""
    server = minio.start(bench)
    if is_upload:
        source, target, copied = str(local), f"s3://{REMOTE_OUT}", f":s3:{REMOTE_OUT}"
    else:
        source, target, copied = f"s3://{uploaded(bench, local)}", str(bench.scratch / OUT), OUT
    # Hadoop leaves checksum files beside what it writes to a local disk.
    digests = ["md5sum", "--download", *(["--exclude", ".*.crc"] if local.is_dir() else []), copied]
    show = quoted(*server.rclone(*digests)) + " | sort"
    contenders = copiers(bench, source, target, show, is_tree=local.is_dir())
    goals = [lead_over_fastest(1)]
    if local.is_dir():
        options = defines(*server.settings, "mapreduce.local.map.tasks.maximum=20")
        paths = [path.replace("s3://", "s3a://") for path in (source, target)]
        contenders += hadoop.tool(bench, "tools.DistCp", [*options, "-direct", *paths], show, slow=True, s3=True)
        goals.append(lead_over("Hadoop", 10))
    return Case(title, [local] if is_upload else [], contenders, goals, reset=reset(bench))


def small_files(bench: Bench) -> Path:
    """A directory of them."""
    return inputs.pieces(bench.input_of("records", SMALL_FILES * SMALL_BYTES), SMALL_FILES)


def unchanged(bench: Bench) -> Case:
    """Nothing needs copying. rclone is told to go by the listing, or it would ask for each object's time."""
    server = minio.start(bench)
    local = inputs.pieces(bench.input_of("records", 200 * UNCHANGED_FILES), UNCHANGED_FILES)
    remote = uploaded(bench, local)
    # The objects' times show that none was written again.
    show = quoted(*server.rclone("lsl", "--use-server-modtime", f":s3:{remote}"))
    contenders = [bench.job(["distcp"], ["-update", local, f"s3://{remote}"], *server.settings, show=show)]
    if bench.wants("rclone"):
        command = server.rclone("copy", "--update", "--use-server-modtime", *RCLONE_TUNING, local, f":s3:{remote}")
        contenders.append(Contender("rclone", command, show))
    goals = [lead_over("rclone", 1), peak_within(200)]
    return Case(f"distcp -update of {UNCHANGED_FILES:,} unchanged files", [], contenders, goals)


CASES: Suite = {
    **each({name: CORE[name] for name in ("wordcount", "sort")}, job),
    "large-up": lambda bench: copy(bench, "distcp of one file, up", bench.input("records"), is_upload=True),
    "large-down": lambda bench: copy(bench, "distcp of one file, down", bench.input("records"), is_upload=False),
    "small-up": lambda bench: copy(bench, f"distcp of {SMALL_FILES:,} files, up", small_files(bench), is_upload=True),
    "small-down": lambda bench: copy(
        bench, f"distcp of {SMALL_FILES:,} files, down", small_files(bench), is_upload=False
    ),
    "update": unchanged,
}
