"""Reads lines, and writes each word with a tab and a 1."""

import sys
from collections.abc import Iterable, Iterator


def map_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Works on bytes, so that no input can fail to decode."""
    for line in lines:
        for word in line.split():
            yield word + b"\t1\n"


if __name__ == "__main__":
    sys.stdout.buffer.writelines(map_lines(sys.stdin.buffer))
