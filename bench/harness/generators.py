"""The seeded inputs. A generator yields whole lines without end; the size that it is told only scales its keys."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
from numpy.random import Generator as Random

from .columns import LOWER, Integers, Matrix, cut, digits, join, letters, pick, table, text, zipf

Generator = Callable[[Random, int], Iterator[bytes]]

ROWS = 20_000
VOCABULARY = 2_000_000
SALE_BYTES = 66


def word_lengths(rng: Random, words: int, longest: int) -> Integers:
    """Letters in each word by rank: as in real text, common words are short."""
    usual = 2 + 0.45 * np.log(np.arange(1, words + 1))
    lengths: Integers = np.minimum(usual.astype(np.int64) + rng.poisson(1.5, words), longest)
    return lengths


def vocabulary(rng: Random, words: int) -> Matrix:
    """Lower-case words, commonest first."""
    return cut(letters(rng, words, 19, LOWER), word_lengths(rng, words, 19))


def prose(rng: Random, known: Matrix) -> Iterator[bytes]:
    """Lines of twelve words on average, drawn by Zipf's law."""
    spaced = join(known, b" ")
    while True:
        drawn = spaced.take(zipf(rng, ROWS, len(known)), axis=0)
        drawn[rng.random(ROWS) < 1 / 12, -1] = drawn[-1, -1] = ord("\n")
        yield text(drawn)


def words(rng: Random, size: int) -> Iterator[bytes]:
    """Text with a vocabulary of two million words."""
    return prose(rng, vocabulary(rng, VOCABULARY))


def non_latin(rng: Random, size: int) -> Iterator[bytes]:
    """Text in which half the words are Cyrillic and half Chinese."""
    alphabet = table([chr(0x430 + n % 32) for n in range(2048)] + [chr(0x4E00 + n) for n in range(2048)])
    chinese = rng.integers(2, size=VOCABULARY)
    characters = rng.integers(2048, size=(VOCABULARY, 14), dtype=np.int16) + 2048 * chinese[:, None].astype(np.int16)
    lengths = word_lengths(rng, VOCABULARY, 14) // (1 + chinese)
    return prose(rng, cut(alphabet.take(characters, axis=0).reshape(VOCABULARY, -1), 3 * lengths))


def long_words(rng: Random, size: int) -> Iterator[bytes]:
    """Text whose words have 200 bytes."""
    return prose(rng, letters(rng, max(size // 2000, 1), 200))


def scattered(numbers: Integers) -> Matrix:
    """Nine digits for each number, in no order. The factor is prime to ten, so no two numbers get the same."""
    return digits(numbers * 387_420_489 % 10**9, 9)


def sales_of(customers: Callable[[Random, int, int], Integers]) -> Generator:
    """CSV rows of id, date, customer, amount and note. `customers` is told the first row and the row count."""

    def generate(rng: Random, size: int) -> Iterator[bytes]:
        dates = table([f"2026-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 29)])
        for first in count(0, ROWS):
            customer = scattered(customers(rng, first, size // SALE_BYTES))
            amount = digits(rng.integers(1, 100_000, ROWS), 5, padded=False)
            note = cut(letters(rng, ROWS, 37, LOWER), rng.integers(19, 38, ROWS))
            row = digits(np.arange(first, first + ROWS), 9)
            yield text(row, b",", pick(rng, ROWS, dates), b",C", customer, b",", amount, b",", note, b"\n")

    return generate


def any_customer(rng: Random, first: int, rows: int) -> Integers:
    """Five rows a customer, on average."""
    return rng.integers(rows // 5 + 1, size=ROWS)


def records_of(keys: Callable[[Random, int, int], Matrix], length: int = 100) -> Generator:
    """Lines of `length` bytes: key, tab, random value. `keys` is told the first row and the row count."""

    def generate(rng: Random, size: int) -> Iterator[bytes]:
        for first in count(0, ROWS):
            key = keys(rng, first, size // length)
            yield text(key, b"\t", letters(rng, len(key), length - key.shape[1] - 2), b"\n")

    return generate


def hot_keys(rng: Random, first: int, rows: int) -> Matrix:
    """Random keys, of which every second one, on average, is the same."""
    return np.where(rng.random((ROWS, 1)) < 0.5, table(["HotHotHot0"]), letters(rng, ROWS, 10))


def urls(rng: Random, size: int) -> Iterator[bytes]:
    """Distinct URLs with long shared prefixes, each with a tab and a number."""
    hosts = table([f"https://www.{name}.example.com/" for name in ("shop", "shopping", "news", "docs", "media")])
    sections = table([f"{a}/{b}/" for a in ("catalog/products", "catalog/reviews", "archive") for b in ("en", "de")])
    topics = vocabulary(rng, 5000)
    while True:
        topic, page = (topics.take(zipf(rng, ROWS, ranks), axis=0) for ranks in (50, 5000))
        place = join(pick(rng, ROWS, hosts), pick(rng, ROWS, sections), topic, b"/", page)
        length = digits(rng.integers(100_000, size=ROWS), 5, padded=False)
        yield text(place, b"/item?id=", letters(rng, ROWS, 12), b"\t", length, b"\n")


def customer_names(rng: Random, size: int) -> Iterator[bytes]:
    """CSV rows of customer and name. A tenth of the sales' size covers all their customers."""
    for first in count(0, ROWS):
        name = cut(letters(rng, ROWS, 24, LOWER), rng.integers(10, 25, ROWS))
        yield text(b"C", scattered(first + np.arange(ROWS)), b",", name, b"\n")


def visits(rng: Random, size: int) -> Iterator[bytes]:
    """User, time and page: about ten visits a user, at times that are all different and in no order."""
    topics = vocabulary(rng, 5000)
    for first in count(0, ROWS):
        user, time = scattered(rng.integers(size // 600 + 1, size=ROWS)), scattered(first + np.arange(ROWS))
        topic = topics.take(zipf(rng, ROWS, 5000), axis=0)
        yield text(b"U", user, b"\t1790", time, b"\t/catalog/", topic, b"/item?id=", letters(rng, ROWS, 8), b"\n")


def requests(rng: Random, size: int) -> Iterator[bytes]:
    """A web server's log of one day, as JSON lines: about twenty requests a user, of which one in ten failed."""
    topics, statuses = vocabulary(rng, 5000), table(["200"] * 9 + ["404"])
    agents = table([f"Mozilla/5.0 ({system})" for system in ("X11; Linux x86_64", "Windows NT 10.0", "iPhone")])
    while True:
        user = scattered(rng.integers(size // 3000 + 1, size=ROWS))
        time = digits(1_790_000_000 + rng.integers(86_400, size=ROWS), 10)
        topic = topics.take(zipf(rng, ROWS, 5000), axis=0)
        length = digits(rng.integers(100_000, size=ROWS), 5, padded=False)
        request = join(b'{"time": ', time, b', "user": "U', user, b'", "method": "GET", "page": "/catalog/', topic)
        answer = join(b'", "status": ', pick(rng, ROWS, statuses), b', "bytes": ', length)
        yield text(request, answer, b', "agent": "', pick(rng, ROWS, agents), b'"}\n')


def texts(rng: Random, size: int) -> Iterator[bytes]:
    """Numbered documents of fifty words, one a line."""
    spaced, rows = join(vocabulary(rng, VOCABULARY), b" "), ROWS // 50
    for first in count(0, rows):
        drawn = spaced.take(zipf(rng, rows * 50, VOCABULARY), axis=0).reshape(rows, -1)
        yield text(digits(first + np.arange(rows), 9, padded=False), b"\t", drawn[:, :-1], b"\n")


def ratings(rng: Random, size: int) -> Iterator[bytes]:
    """CSV rows of user, film, stars and time. A user rates ten different films, all among the forty of one genre."""
    users = ROWS // 10
    for first in count(0, ROWS):
        user = 1 + (first + np.arange(ROWS)) // 10
        chosen = rng.permuted(np.tile(np.arange(40), (users, 1)), axis=1)[:, :10]
        film = 1 + (40 * rng.integers(25, size=(users, 1)) + chosen).ravel()
        stars, time = digits(rng.integers(1, 6, ROWS), 1), scattered(first + np.arange(ROWS))
        yield text(digits(user, 9, padded=False), b",", digits(film, 4, padded=False), b",", stars, b",1", time, b"\n")


def number_pairs(rng: Random, size: int) -> Iterator[bytes]:
    """Two numbers a line, of which the first has a thousand values."""
    while True:
        first, second = rng.integers(1000, size=ROWS), rng.integers(10**9, size=ROWS)
        yield text(digits(first, 3, padded=False), b" ", digits(second, 9, padded=False), b"\n")


GENERATORS: dict[str, Generator] = {
    "words": words,
    "non-latin": non_latin,
    "long-words": long_words,
    "sales": sales_of(any_customer),
    "sales-equal": sales_of(lambda rng, first, rows: np.ones(ROWS, np.int64)),
    "sales-distinct": sales_of(lambda rng, first, rows: np.arange(first, first + ROWS)),
    "sales-hot": sales_of(lambda rng, first, rows: any_customer(rng, first, rows) * rng.integers(2, size=ROWS)),
    "records": records_of(lambda rng, first, rows: letters(rng, ROWS, 10)),
    "records-sorted": records_of(lambda rng, first, rows: digits(first + np.arange(ROWS), 10)),
    "records-reversed": records_of(lambda rng, first, rows: digits(rows + ROWS - first - np.arange(ROWS), 10)),
    "records-equal": records_of(lambda rng, first, rows: digits(np.ones(ROWS, np.int64), 10)),
    "records-hot": records_of(hot_keys),
    "records-thousand": records_of(lambda rng, first, rows: digits(rng.integers(1000, size=ROWS), 3)),
    "long-keys": records_of(lambda rng, first, rows: letters(rng, ROWS, 200), length=220),
    "large-values": records_of(lambda rng, first, rows: letters(rng, 4, 10), length=1_000_012),
    "urls": urls,
    "customers": customer_names,
    "visits": visits,
    "requests": requests,
    "texts": texts,
    "ratings": ratings,
    "number-pairs": number_pairs,
}
