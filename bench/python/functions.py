"""The user's functions, which every contender of the `python` suite calls."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Mapper = Callable[[str], Iterator[tuple[str, Any]]]
Reducer = Callable[[str, Iterable[Any]], Iterator[tuple[str, Any]]]

#: A longer pause, in seconds, ends a visit.
PAUSE = 1800


def words(line: str) -> Iterator[tuple[str, int]]:
    """Each word, with a 1."""
    for word in line.split():
        yield word, 1


def hits(line: str) -> Iterator[tuple[str, tuple[int, str]]]:
    """The user, time and page of a request that succeeded."""
    request = json.loads(line)
    if request["status"] == 200:
        yield request["user"], (request["time"], request["page"])


def visits(user: str, pages: Iterable[tuple[int, str]]) -> Iterator[tuple[str, tuple[int, str, int]]]:
    """The start, first page and number of pages of each of a user's visits."""
    ordered = sorted(pages)
    start, first_page = ordered[0]
    previous, count = start, 0
    for time, page in ordered:
        if time - previous > PAUSE:
            yield user, (start, first_page, count)
            start, first_page, count = time, page, 0
        previous = time
        count += 1
    yield user, (start, first_page, count)


def customers(line: str) -> Iterator[tuple[str, str]]:
    """A customer and their name."""
    customer, name = line.rstrip().split(",")
    yield customer, name


def sales(line: str) -> Iterator[tuple[str, int]]:
    """A sale's customer and amount."""
    _id, _day, customer, amount, _note = line.split(",")
    yield customer, int(amount)


def postings(line: str) -> Iterator[tuple[str, int]]:
    """Each distinct word of a document, with the document's number."""
    number, text = line.split("\t")
    document = int(number)
    for word in set(text.split()):
        yield word, document


def posting_list(word: str, documents: Iterable[int]) -> Iterator[tuple[str, str]]:
    """A word's documents, in order."""
    yield word, ",".join(map(str, sorted(documents)))


def records(line: str) -> Iterator[tuple[str, str]]:
    """A record's key and value."""
    key, _tab, value = line.partition("\t")
    yield key, value


def each_value(key: str, values: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A key's records, unchanged."""
    for value in values:
        yield key, value


def as_line(pair: tuple[str, object]) -> str:
    """A pair as howdah writes it, for the peers, which write only text."""
    key, value = pair
    if isinstance(value, tuple):
        return "\t".join([key, *map(str, value)])
    return f"{key}\t{value}"


#: The mapper and the reducer of each job that groups its values.
GROUPING: dict[str, tuple[Mapper, Reducer]] = {"visits": (hits, visits), "index": (postings, posting_list)}
