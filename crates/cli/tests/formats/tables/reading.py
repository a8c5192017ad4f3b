"""howdah reads what others have written."""

import datetime as dt
import json
from pathlib import Path

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
from common import COLUMNS, NANOS, equal, howdah, lines_of, parse_rows, refusal, rows, schema, streaming, table


def check(path, names=COLUMNS):
    equal(parse_rows(howdah("fs", "-text", path)), rows(names), path)


def parquet_is_read_exactly():
    for codec in ("none", "snappy", "gzip", "zstd", "lz4", "brotli"):
        for pages, dictionary in (("1.0", True), ("2.0", False)):
            pq.write_table(
                table(), name := codec + pages, compression=codec, data_page_version=pages, use_dictionary=dictionary
            )
            check(name)
    equal(howdah("fs", "-text", "-schema", "none1.0"), schema() + "\n")

    # The days that Spark 2 stores for 0001-01-01, 1582-10-04 and 1582-10-15.
    days = pa.table({"day": pa.array([-719164, -141428, -141427], pa.date32())})
    pq.write_table(days.replace_schema_metadata({"org.apache.spark.version": "2.4.8"}), "julian")
    found = [json.loads(line)["day"] for line in howdah("fs", "-text", "julian").splitlines()]
    equal(found, ["0001-01-01", "1582-10-04", "1582-10-15"])
    duckdb.from_arrow(table()).write_parquet("duck.parquet")
    check("duck.parquet")

    far = [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999999)]
    times = pa.table({"far": pa.array(far, pa.timestamp("us")), "fine": pa.array([NANOS, -1], pa.timestamp("ns"))})
    pq.write_table(times, "int96", use_deprecated_int96_timestamps=True)
    found = [
        [time.rstrip("Z") for time in json.loads(line).values()] for line in howdah("fs", "-text", "int96").splitlines()
    ]
    equal(found[0], ["0001-01-01T00:00:00", "2024-01-31T09:30:00.123456789"])
    equal(found[1], ["9999-12-31T23:59:59.999999", "1969-12-31T23:59:59.999999999"])


def orc_is_read_exactly():
    for codec in ("uncompressed", "zlib", "snappy", "lz4", "zstd"):
        pa.orc.write_table(table(), codec, compression=codec)
        check(codec)
    equal(howdah("fs", "-text", "-schema", "zlib").replace("timestamp_ns", "timestamp"), schema() + "\n")

    early = [dt.datetime(1, 1, 1, 0, 0, 0, 5), dt.datetime(1969, 12, 31, 23, 59, 58, 500000), dt.datetime(9999, 12, 31)]
    pa.orc.write_table(pa.table({"t": [early]}), "early")
    found = json.loads(howdah("fs", "-text", "early"))["t"]
    equal([dt.datetime.fromisoformat(time) for time in found], early)
    pa.orc.write_table(pa.table({"t": pa.array([-NANOS], pa.timestamp("ns"))}), "fine")
    assert "in microseconds" in refusal("fs", "-text", "fine")


def avro_schema():
    def optional(kind):
        return ["null", kind]

    def array(item):
        return {"type": "array", "items": optional(item)}

    def record(name, types):
        return {"type": "record", "name": name, "fields": [{"name": n, "type": optional(t)} for n, t in types.items()]}

    types = {"flag": "boolean", "tiny": "int", "whole": "long", "single": "float", "double": "double"}
    types |= {"text": "string", "blob": "bytes", "day": {"type": "int", "logicalType": "date"}}
    types["time"] = {"type": "long", "logicalType": "timestamp-micros"}
    types["price"] = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    types["huge"] = {"type": "fixed", "name": "f", "size": 16, "logicalType": "decimal", "precision": 38, "scale": 10}
    types |= {"tags": array("string"), "counts": {"type": "map", "values": optional("int")}}
    return record("row", types | {"place": record("place", {"name": "string", "grid": array(array("int"))})})


def avro_is_read_exactly():
    for codec in ("null", "deflate", "snappy", "zstandard", "bzip2", "xz"):
        with open(codec, "wb") as file:
            fastavro.writer(file, avro_schema(), rows(), codec=codec)
        check(codec)
    howdah(*streaming("null", "out", "howdah.input.columns=place,tiny"))
    equal(parse_rows("\n".join(lines_of("out"))), rows(["place", "tiny"]))


def write_numbers(count):
    """Returns the names of files in each format, whose rows count from 0."""
    numbers = pa.table({"n": range(count), "text": [f"row\n{n * 7919 % 10007}" for n in range(count)]})
    pq.write_table(numbers, "n.parquet", row_group_size=count // 7)
    pa.orc.write_table(numbers, "n.orc", stripe_size=1024, batch_size=count // 20, compression="snappy")
    pa.csv.write_csv(numbers, "n.csv")
    Path("n.jsonl").write_text("".join(json.dumps(row) + "\n" for row in numbers.to_pylist()))
    fields = [{"name": "n", "type": "long"}, {"name": "text", "type": "string"}]
    with open("n.avro", "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": fields}, numbers.to_pylist(), "deflate", 2000)
    return [f"n.{kind}" for kind in ("parquet", "orc", "avro", "csv", "jsonl")]


def any_split_size_gives_each_row_once():
    for name in write_numbers(20_000):
        for maps in (1, 5, 43):
            settings = [f"mapreduce.job.maps={maps}", "howdah.input.columns=n", "howdah.input.row=tsv"]
            howdah(*streaming(name, out := f"out-{name}-{maps}", *settings))
            equal(sorted(map(int, lines_of(out))), list(range(20_000)), out)
            busy = [part for part in Path(out).glob("part-*") if part.stat().st_size]
            assert len(busy) >= min(maps, 2), out


def files_that_differ_are_read_by_name():
    Path("in").mkdir()
    pq.write_table(pa.table({"a": [1], "b": ["x"]}), "in/1.parquet")
    pq.write_table(pa.table({"c": [True], "B": ["y"], "a": pa.array([2], pa.int32())}), "in/2.parquet")
    howdah(*streaming("in", "out", "howdah.input.row=tsv"))
    equal(sorted(lines_of("out")), ["1\tx\t\\N", "2\ty\ttrue"])
    howdah(*streaming("in", "json"))
    equal(sorted(lines_of("json")), ['{"a":1,"b":"x","c":null}', '{"a":2,"b":"y","c":true}'])


def partitions_are_columns():
    sales = pa.table({"n": [1, 2, 4], "dt": ["2026-01-01", "2026-01-01", None], "city": ["007", "a/b c%", "007"]})
    pq.write_to_dataset(sales, "in", partition_cols=["dt", "city"])
    howdah("example", "sum", "in", "cities", "city", "n")
    equal(lines_of("cities"), ["007\t5", "a/b c%\t2"])
    howdah(*streaming("in", "out", "howdah.input.columns=n,dt:date"))
    equal(sorted(lines_of("out")), ['{"n":1,"dt":"2026-01-01"}', '{"n":2,"dt":"2026-01-01"}', '{"n":4,"dt":null}'])
    equal(howdah("fs", "-text", "-schema", "in"), "n:long,dt:string,city:string\n")
