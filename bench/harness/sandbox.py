"""A real cluster for a suite, run by `howdah sandbox`."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .context import Bench
from .model import Command

REMOTE_OUT = "/bench/out"


@dataclass(frozen=True)
class Sandbox:
    """A running cluster."""

    howdah: Path
    conf: Path

    def command(self, *words: str | Path) -> Command:
        """howdah's arguments for a command on the cluster."""
        return ["--config", self.conf, *words]

    def fs(self, *words: str | Path) -> Command:
        """A whole `howdah fs` command."""
        return [self.howdah, *self.command("fs", *words)]

    def upload(self, source: Path) -> str:
        """Copies a file to HDFS, and gives its path there."""
        remote = f"/bench/in/{source.name}"
        subprocess.run(self.fs("-put", "-f", source, remote), check=True)
        return remote

    @property
    def reset(self) -> Command:
        """Removes the output."""
        return self.fs("-rm", "-r", "-f", "-skipTrash", REMOTE_OUT)


def start(bench: Bench, directory: Path, *options: str) -> Sandbox:
    """Starts a cluster, which runs until the suite ends."""
    process = subprocess.Popen([bench.howdah, "sandbox", directory, *options], stdout=subprocess.PIPE, text=True)
    bench.cleanup.enter_context(process)
    bench.cleanup.callback(process.terminate)
    if not any("HADOOP_CONF_DIR=" in line for line in process.stdout or []):
        sys.exit("the sandbox did not start")
    sandbox = Sandbox(bench.howdah, directory / "conf")
    subprocess.run(sandbox.fs("-mkdir", "-p", "/bench/in"), check=True)
    return sandbox
