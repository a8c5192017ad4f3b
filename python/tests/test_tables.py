"""Tables, with pyarrow as the oracle."""

# Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045
from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Optional

import howdah
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import text_of

ROWS = [
    {
        "city": "Rome",
        "paid": Decimal("2.50"),
        "share": 0.1,
        "day": date(2020, 1, 2),
        "at": datetime(2020, 1, 2, 3, 4, 5, 6),
        "seen": datetime(1960, 1, 2, tzinfo=timezone.utc),
        "raw": b"\0\xff",
        "items": [{"name": "tea", "count": 2**62}],
        "new": True,
    },
    dict.fromkeys(["city", "paid", "share", "day", "at", "seen", "raw", "items", "new"]),
]
SALES = "city,cents,note\nRome,250,007\nOslo,400,\nRome,100,x\n"


@dataclass
class Item:
    name: str
    count: int


@dataclass
class Basket:
    city: Optional[str]
    paid: Optional[Decimal]
    share: Optional[float]
    day: Optional[date]
    at: Optional[datetime]
    raw: Optional[bytes]
    items: Optional[list[Item]]
    new: Optional[bool]


@dataclass
class Sale:
    city: str
    cents: int


def read(source):
    return howdah.run(lambda job: source(job).map(lambda row: [(None, row)]).collect(), "in.parquet").pairs


@pytest.fixture
def _parquet():
    pq.write_table(pa.Table.from_pylist(ROWS), "in.parquet")


@pytest.mark.usefixtures("_parquet")
def test_rows_are_dictionaries_dataclasses_or_batches():
    assert [row for _, row in read(lambda job: job.rows())] == ROWS
    assert [row for _, row in read(lambda job: job.rows(["paid"]))] == [{"paid": Decimal("2.50")}, {"paid": None}]
    assert [basket.items for _, basket in read(lambda job: job.rows(Basket))] == [[Item("tea", 2**62)], None]
    assert [batch.to_pylist() for _, batch in read(lambda job: job.batches())] == [ROWS]


@pytest.mark.usefixtures("_parquet")
def test_a_dataclass_is_written_with_its_types():
    howdah.run(lambda job: job.rows(Basket).write_rows(Basket), "in.parquet", "out.parquet")
    expected = [{name: value for name, value in row.items() if name != "seen"} for row in ROWS]
    # A field of this type is an instant, and a time without a zone is taken for UTC.
    expected[0]["at"] = expected[0]["at"].replace(tzinfo=timezone.utc)
    assert pq.read_table("out.parquet").to_pylist() == expected


@pytest.mark.usefixtures("_parquet")
def test_batches_are_written_as_their_rows():
    def define(job):
        return job.batches(["city", "share"]).write_rows("city:string,share:double")

    howdah.run(define, "in.parquet", "out.jsonl")
    assert text_of("out.jsonl").splitlines() == ['{"city":"Rome","share":0.1}', '{"city":null,"share":null}']


@pytest.mark.parametrize(
    "saved",
    [SALES, "\ufeff" + SALES.replace("\n", "\r\n"), SALES.replace(",", ";").title(), SALES.encode("utf-16")],
)
def test_csv_as_people_save_it(saved):
    def define(job):
        return job.rows(Sale).map(lambda sale: [(sale.city, sale.cents)]).sum().write()

    assert howdah.test(define).input_suffix(".csv").run(saved).text == "Oslo\t400\nRome\t350\n"


def test_a_csv_column_without_a_type_stays_text():
    output = (
        howdah.test(lambda job: job.rows().map(lambda row: [(None, row)]).collect()).input_suffix(".csv").run(SALES)
    )
    assert output.pairs[0][1] == {"city": "Rome", "cents": "250", "note": "007"}


def test_json_lines_are_what_json_loads_gives():
    test = howdah.test(lambda job: job.rows().map(lambda row: [(None, row)]).collect()).input_suffix(".jsonl")
    found = test.run('{"a": [1, 2.5, {"b": "\\u00e9"}]}\n{"c": 123456789012345678901234567890}\n').pairs
    assert [row for _, row in found] == [{"a": [1, 2.5, {"b": "é"}]}, {"c": 123456789012345678901234567890}]


def test_partitions_are_written_and_read_as_columns():
    Path("in.csv").write_text(SALES)
    conf = {"howdah.output.partition-by": "city"}
    howdah.run(lambda job: job.rows(Sale).write_rows(Sale), "in.csv", "out.parquet", conf=conf)
    assert pq.read_table("out.parquet/city=Oslo").to_pylist() == [{"cents": 400}]
    result = howdah.run(lambda job: job.rows(Sale).map(lambda s: [(s.city, s.cents)]).sum().collect(), "out.parquet")
    assert result.pairs == [("Oslo", 400), ("Rome", 350)]


@pytest.mark.parametrize(
    ("table", "message"),
    [("city,paid\nRome,1\n", "cents.*city, paid"), ("city,cents\nRome,much\n", "line 2.*cents")],
)
def test_a_table_that_does_not_fit_names_the_column(table, message):
    with pytest.raises(howdah.JobError, match=message):
        howdah.test(lambda job: job.rows(Sale).write_rows(Sale)).input_suffix(".csv").run(table)


@pytest.mark.parametrize(
    ("value", "message"), [((1, 2), "3 fields, but the table has 2"), ("much", "cents"), ({"cnets": 1}, "cnets")]
)
def test_a_pair_that_does_not_fit_names_its_key(value, message):
    with pytest.raises(howdah.JobError, match=f"Rome.*{message}"):
        howdah.test(lambda job: job.lines().map(lambda city: [(city, value)]).write_rows(Sale)).run("Rome")
