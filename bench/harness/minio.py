"""An S3 server on loopback with dummy keys, and the ways in which each contender reaches it."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from .context import Bench
from .model import Command
from .options import ROOT

KEY, SECRET, REGION = "benchkey", "benchsecret", "us-east-1"
BUCKET = "bench"
#: Each program, and the conda-forge package that has it.
PROGRAMS = {"minio": "minio-server", "rclone": "rclone", "s5cmd": "s5cmd"}


@dataclass(frozen=True)
class Server:
    """The server, as reached at one address."""

    address: str

    @property
    def settings(self) -> list[str]:
        """Hadoop's keys for it, which howdah reads too."""
        return [
            f"fs.s3a.endpoint=http://{self.address}",
            f"fs.s3a.endpoint.region={REGION}",
            "fs.s3a.path.style.access=true",
            f"fs.s3a.access.key={KEY}",
            f"fs.s3a.secret.key={SECRET}",
            "fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        ]

    def s5cmd(self, *words: str | Path) -> Command:
        """A whole s5cmd command."""
        return ["s5cmd", "--endpoint-url", f"http://{self.address}", "--log", "error", *words]

    def rclone(self, *words: str | Path) -> Command:
        """A whole rclone command. Its paths on the server start with `:s3:`."""
        reach = ["--s3-provider", "Minio", "--s3-env-auth", "--s3-endpoint", f"http://{self.address}"]
        return ["rclone", "--config", os.devnull, "--quiet", *reach, "--s3-no-check-bucket", *words]


def install(directory: Path) -> None:
    """Puts the server and the peers on the `PATH`."""
    os.environ["PATH"] += f"{os.pathsep}{directory / 'bin'}"
    if all(shutil.which(program) for program in PROGRAMS):
        return
    for installer in ("micromamba", "mamba", "conda"):
        if shutil.which(installer):
            channel = ["--override-channels", "--channel", "conda-forge"]
            command: Command = [installer, "create", "--yes", "--prefix", directory, *channel, *PROGRAMS.values()]
            subprocess.run(command, check=True, stdout=sys.stderr)
            return
    sys.exit(f"install {', '.join(PROGRAMS)}, or micromamba, with which the benchmark installs them")


def background(bench: Bench, command: Command) -> subprocess.Popen[str]:
    """Runs a server until the suite ends."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    bench.cleanup.enter_context(process)
    bench.cleanup.callback(process.terminate)
    return process


def is_ready(address: str) -> bool:
    """Whether the server takes requests."""
    try:
        with urllib.request.urlopen(f"http://{address}/minio/health/cluster", timeout=5):
            return True
    except urllib.error.URLError:
        return False


@cache
def start(bench: Bench) -> Server:
    """Starts the server. Its objects are kept with the inputs, since some take minutes to upload."""
    install(bench.options.directory / "s3-programs")
    for name in [name for name in os.environ if name.startswith(("AWS_", "RCLONE_"))]:
        del os.environ[name]
    os.environ.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET, AWS_REGION=REGION)
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", MINIO_ROOT_USER=KEY, MINIO_ROOT_PASSWORD=SECRET)
    os.environ.update(MINIO_UPDATE="off", MINIO_BROWSER="off", MINIO_CALLHOME_ENABLE="off")
    # Its scanner would take processor time from whichever contender happens to run.
    os.environ["MINIO_SCANNER_SPEED"] = "slowest"
    # It would admit as few requests at once as it thinks the memory allows, and answer the rest with 503.
    os.environ["MINIO_API_REQUESTS_MAX"] = "1000"
    data = bench.options.directory / "inputs" / "minio"
    (data / BUCKET).mkdir(parents=True, exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    certificates = bench.scratch / "certificates"
    server = background(bench, ["minio", "server", "--quiet", "--address", address, "--certs-dir", certificates, data])
    while not is_ready(address):
        if server.poll() is not None:
            sys.exit("MinIO did not start")
        time.sleep(0.1)
    return Server(address)


@cache
def behind_proxy(bench: Bench, milliseconds: int) -> Server:
    """The server, behind the tests' proxy, which adds a delay to each request."""
    target = bench.options.directory / "jobs"
    build: Command = ["cargo", "build", "--release", "--locked", "--target-dir", target]
    subprocess.run([*build, "--package", "howdah-testkit", "--example", "delay"], cwd=ROOT, check=True)
    server = start(bench)
    proxy = background(bench, [target / "release/examples/delay", "127.0.0.1:0", server.address, str(milliseconds)])
    assert proxy.stdout
    return replace(server, address=proxy.stdout.readline().strip())
