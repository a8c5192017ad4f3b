"""Builds text quickly as byte matrices: one row a record, with zero bytes as padding that `text` removes."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.uint8]
Integers = NDArray[np.int64]

LOWER = b"abcdefghijklmnopqrstuvwxyz"
ALPHANUMERIC = b"0123456789" + LOWER.upper() + LOWER


def letters(rng: np.random.Generator, rows: int, width: int, alphabet: bytes = ALPHANUMERIC) -> Matrix:
    """Random characters."""
    table = (alphabet * 256)[:256]
    return np.frombuffer(rng.bytes(rows * width).translate(table), np.uint8).reshape(rows, width)


def cut(matrix: Matrix, lengths: Integers) -> Matrix:
    """Each row's first `lengths[row]` bytes."""
    return np.where(np.arange(matrix.shape[1]) < lengths[:, None], matrix, np.uint8(0))


def digits(numbers: Integers, width: int, *, padded: bool = True) -> Matrix:
    """Decimal numbers, with leading zeros if `padded`."""
    matrix = np.empty((len(numbers), width), np.uint8)
    for place in reversed(range(width)):
        shown = True if padded or place == width - 1 else numbers > 0
        numbers, digit = np.divmod(numbers, 10)
        matrix[:, place] = (digit + ord("0")) * shown
    return matrix


def table(strings: list[str]) -> Matrix:
    """One row for each string."""
    return np.array([string.encode() for string in strings]).view(np.uint8).reshape(len(strings), -1)


def pick(rng: np.random.Generator, rows: int, choices: Matrix) -> Matrix:
    """Rows of `choices`, all equally likely."""
    return choices.take(rng.integers(len(choices), size=rows), axis=0)


def zipf(rng: np.random.Generator, rows: int, ranks: int) -> Integers:
    """Ranks below `ranks`, the chance of each inversely proportional to it."""
    return np.asarray(np.exp(rng.random(rows) * np.log(ranks + 1)) - 1, dtype=np.int64)


def join(*parts: Matrix | bytes) -> Matrix:
    """The parts side by side. Bytes are repeated on every row."""
    rows = next(len(part) for part in parts if not isinstance(part, bytes))
    return np.hstack(
        [np.broadcast_to(np.frombuffer(p, np.uint8), (rows, len(p))) if isinstance(p, bytes) else p for p in parts]
    )


def text(*parts: Matrix | bytes) -> bytes:
    """The parts side by side, row after row, without padding."""
    return join(*parts).tobytes().translate(None, b"\0")
