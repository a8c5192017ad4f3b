"""Keeps each customer's first amount."""

import sys


def main() -> None:
    """Filters standard input."""
    write = sys.stdout.write
    key = None
    for line in sys.stdin:
        customer, amount, _ = line.split("\t")
        if customer != key:
            key = customer
            write(f"{customer}\t{amount}\n")


main()
