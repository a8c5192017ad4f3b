"""`python peak.py FILE COMMAND…`: runs a command, and writes to FILE the peak bytes of all its processes together.

Each Python process counts for what it holds beyond an idle interpreter, such as this one.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

INTERVAL = 0.02
PAGE = os.sysconf("SC_PAGE_SIZE")


def resident(process: Path) -> int:
    """The bytes that a process has in memory."""
    return PAGE * int((process / "statm").read_text().split()[1])


def held(pid: int, idle: int) -> int:
    """The bytes of a process and of all its descendants."""
    process = Path(f"/proc/{pid}")
    try:
        total = resident(process)
        if (process / "exe").samefile(sys.executable):
            total = max(total - idle, 0)
        for thread in (process / "task").iterdir():
            for child in (thread / "children").read_text().split():
                total += held(int(child), idle)
    except (FileNotFoundError, ProcessLookupError):
        # It ended, or one of its threads did. The next sample counts what is left.
        return 0
    return total


def main(report: str, *command: str) -> int:
    """Returns the command's exit status."""
    idle = resident(Path("/proc/self"))
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            peak = max(peak, held(process.pid, idle))
            time.sleep(INTERVAL)
    Path(report).write_text(str(peak))
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
