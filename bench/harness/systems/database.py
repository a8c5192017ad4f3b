"""An HSQLDB server on loopback. Apache's `dbcount` would start one of its own on every interface."""

import socket
import subprocess
import sys
from pathlib import Path

from ..context import Bench

HOST = "127.0.0.1"


def start(bench: Bench, build: Path) -> str:
    """The JDBC address of a database in memory, which lasts as long as the suite."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = ["java", "-cp", f"{build}/lib/*", "org.hsqldb.server.Server", "--address", HOST, "--port", str(port)]
    command += ["--database.0", "mem:pages", "--dbname.0", "pages"]
    server = subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.PIPE, text=True)
    bench.cleanup.enter_context(server)
    bench.cleanup.callback(server.kill)
    assert server.stdout
    for line in server.stdout:
        if " is online " in line:
            return f"jdbc:hsqldb:hsql://{HOST}:{port}/pages"
    sys.exit(f"HSQLDB ended with status {server.wait()} before it listened")
