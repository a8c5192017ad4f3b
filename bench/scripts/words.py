"""Maps a line to each of its words and a 1."""

import sys


def main() -> None:
    """Filters standard input."""
    write = sys.stdout.write
    for line in sys.stdin:
        for word in line.split():
            write(f"{word}\t1\n")


main()
