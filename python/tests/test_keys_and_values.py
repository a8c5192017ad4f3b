"""Objects cross the engine unchanged, and keys group and sort as Python's own do."""

import enum
import math
import random
from collections import Counter, OrderedDict, namedtuple
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import howdah
import pytest
from helpers import collected


def number(rng):
    size = rng.choice([1, 4, 8, 31, 53, 63, 64, 65, 200])
    whole = rng.randint(-(2**size), 2**size)
    extreme = rng.choice([math.inf, -math.inf, 5e-324, -5e-324, 1.7e308, -0.0, True, False])
    return rng.choice([whole, whole, float(whole), whole / 7, rng.uniform(-2, 2), extreme])


def text(rng):
    return "".join(rng.choices("\0\1\2\tabé\uffff😀", k=rng.randrange(4)))


def moment(rng):
    return datetime(1970, 1, 1) + timedelta(microseconds=rng.randint(-(10**16), 10**16))


def instant(rng):
    return moment(rng).replace(tzinfo=timezone(timedelta(hours=rng.randint(-11, 11))))


def nested(rng):
    fields = (text(rng), number(rng), (text(rng).encode(), rng.randrange(3))[: rng.randrange(3)])
    return fields[: rng.randrange(4)]


KEYS = [number, text, lambda rng: text(rng).encode(), lambda rng: moment(rng).date(), moment, instant, nested]


@pytest.mark.parametrize("make", KEYS)
def test_keys_group_and_sort_by_value(make):
    rng = random.Random(1)
    keys = [make(rng) for _ in range(3000)]
    found = collected([(key, 1) for key in keys], lambda pairs: pairs.reduce(lambda key, ones: [(key, sum(ones))]))
    assert found == sorted(Counter(keys).items())


@pytest.mark.parametrize("make", [number, text, nested])
def test_desc_reverses_the_order(make):
    rng = random.Random(2)
    pairs = [(make(rng), rng.randrange(3)) for _ in range(1000)]
    found = collected([((howdah.Desc(first), second), None) for first, second in pairs], howdah.Pairs.shuffle)
    by_second = sorted(pairs, key=lambda pair: pair[1])
    assert [key for key, _ in found] == sorted(by_second, key=lambda pair: pair[0], reverse=True)


def test_a_key_keeps_the_type_of_its_number():
    keys = [(0, -0.0), (True, 2.0), (3.0, 4)]
    found = collected([(key, 1) for key in keys], howdah.Pairs.sum)
    assert repr([key for key, _ in found]) == repr(keys)


def test_equal_numbers_are_one_key_in_any_number_of_parts():
    found = collected([(1, 1), (1.0, 1), (True, 1)], lambda pairs: pairs.reducers(7).sum())
    assert found == [(1, 3)]


def test_none_sorts_first():
    found = collected([("a", 1), (None, 2), (5, 3)], howdah.Pairs.shuffle)
    assert found == [(None, 2), (5, 3), ("a", 1)]


@pytest.mark.parametrize(
    ("key", "message"),
    [([1], "list: use a tuple"), ({}, "type dict"), (math.nan, "cannot hold nan"), (Decimal(1), "Decimal: use str")],
)
def test_a_key_without_an_order_is_refused(key, message):
    with pytest.raises(howdah.JobError, match=message):
        collected([(key, 1)], howdah.Pairs.shuffle)


@dataclass
class Sale:
    city: str
    paid: Decimal


class Colour(enum.IntEnum):
    RED = 1


Point = namedtuple("Point", "x y")


def test_values_come_back_as_they_were():
    deep = []
    for _ in range(100):
        deep = [deep]
    in_rome = datetime(2020, 1, 2, 3, tzinfo=timezone(timedelta(hours=1)))
    values = [None, True, -0.0, 2**100, "", "\0", "half \ud83d", "\udcff", b"\xff\0", (), [1, (2, {3: None})]]
    values += [deep, {"b": 1, "a": 2}, {1}, OrderedDict(a=1), Sale("Rome", Decimal("2.50")), Colour.RED, Point(1, 2)]
    values += [Decimal("-1.10"), Decimal("NaN"), Decimal("1E+999999"), Fraction(1, 3), 1j]
    values += [date.min, datetime.max, in_rome, datetime(2020, 11, 1, 1, 30, fold=1)]
    found = collected([(0, value) for value in values], lambda pairs: pairs.reduce(lambda _, same: enumerate(same)))
    assert [repr(value) for _, value in found] == [repr(value) for value in values]


@dataclass(order=True)
class Version:
    major: int
    minor: int


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: Point(text(rng), rng.randint(-300, 300)),
        lambda rng: Version(rng.randrange(3), rng.randrange(300)),
        lambda rng: timedelta(seconds=rng.uniform(-1e6, 1e6)),
        lambda rng: time(rng.randrange(24), rng.randrange(60)),
        lambda rng: Decimal(rng.randint(-(10**6), 10**6)).scaleb(-rng.randrange(5)),
        instant,
    ],
)
def test_values_sort_as_in_python(make):
    rng = random.Random(5)
    values = [(rng.randrange(2), make(rng)) for _ in range(300)]
    found = collected([(0, value) for value in values], lambda pairs: pairs.sort_values().shuffle())
    assert [value for _, value in found] == sorted(values)


def test_a_value_is_taken_when_it_is_yielded():
    def growing(_):
        items = []
        for item in range(3):
            items.append(item)
            yield item, items

    result = howdah.run(lambda job: job.generate(1, growing).shuffle().collect())
    assert result.pairs == [(0, [0]), (1, [0, 1]), (2, [0, 1, 2])]


def test_values_print_as_the_manual_says():
    values = [None, 1e22, 1e-5, (1, None, "x"), [1, "é", None], {"a": (1,)}, Sale("Rome", Decimal("2.50"))]
    values += [date(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5, 6), Fraction(1, 3), True]
    output = howdah.test(lambda job: job.lines().map(lambda _: enumerate(values)).write()).run("x")
    assert output.text.splitlines() == [
        "0",
        "1\t1e+22",
        "2\t1e-05",
        "3\t1\t\tx",
        '4\t[1,"é",null]',
        '5\t{"a":[1]}',
        '6\t{"city":"Rome","paid":2.50}',
        "7\t2020-01-02",
        "8\t2020-01-02 03:04:05.000006",
        "9\t1/3",
        "10\tTrue",
    ]


def test_floats_print_as_repr_does():
    rng = random.Random(3)
    floats = [rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30) for _ in range(2000)]
    floats += [math.inf, -math.inf, math.nan, -0.0, 1e-4, -1e-5, 1e15, 1e16]
    output = howdah.test(lambda job: job.lines().map(lambda _: [(None, value) for value in floats]).write()).run("x")
    assert output.text.split() == [repr(value) for value in floats]


def test_bytes_that_are_not_utf8_are_written_back():
    output = howdah.test(lambda job: job.lines().map(lambda line: [(line, None)]).shuffle().write()).run(b"caf\xe9\n")
    assert output.files == {"part-r-00000": b"caf\xe9\n"}


def test_half_a_character_cannot_be_written():
    with pytest.raises(howdah.JobError, match="surrogate"):
        howdah.test(lambda job: job.lines().map(lambda line: [(line, "\ud83d")]).write()).run("a")
