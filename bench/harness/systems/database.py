"""An HSQLDB server on loopback. Apache's `dbcount` would start one of its own on every interface."""

import socket
import subprocess
import sys
import time
from pathlib import Path

from ..context import Bench

HOST = "127.0.0.1"


def start(bench: Bench, build: Path) -> str:
    """The JDBC address of a database in memory, which lasts as long as the suite."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = ["java", "-cp", f"{build}/lib/*", "org.hsqldb.server.Server", "--address", HOST, "--port", str(port)]
    command += ["--database.0", "mem:pages", "--dbname.0", "pages"]
    server = bench.cleanup.enter_context(subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.DEVNULL))
    bench.cleanup.callback(server.kill)
    while server.poll() is None:
        try:
            socket.create_connection((HOST, port)).close()
        except ConnectionRefusedError:
            time.sleep(0.1)
        else:
            return f"jdbc:hsqldb:hsql://{HOST}:{port}/pages"
    sys.exit(f"HSQLDB ended with status {server.returncode} before it listened")
