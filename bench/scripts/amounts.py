"""Maps a sale to its customer, amount and date."""

import sys


def main() -> None:
    """Filters standard input."""
    write = sys.stdout.write
    for line in sys.stdin:
        _, date, customer, amount, _ = line.split(",")
        write(f"{customer}\t{amount}\t{date}\n")


main()
