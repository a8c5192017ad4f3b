"""Adds up each key's counts."""

import sys


def main() -> None:
    """Filters standard input."""
    write = sys.stdout.write
    key, total = None, 0
    for line in sys.stdin:
        word, _, count = line.partition("\t")
        if word != key:
            if key is not None:
                write(f"{key}\t{total}\n")
            key, total = word, 0
        total += int(count)
    if key is not None:
        write(f"{key}\t{total}\n")


main()
