"""Reads words and counts, and writes each word's total."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby


def reduce_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The lines come sorted by word, so each word's are together."""
    pairs = (line.split(b"\t") for line in lines)
    for word, group in groupby(pairs, key=lambda pair: pair[0]):
        yield b"%s\t%d\n" % (word, sum(int(count) for _, count in group))


if __name__ == "__main__":
    sys.stdout.buffer.writelines(reduce_lines(sys.stdin.buffer))
