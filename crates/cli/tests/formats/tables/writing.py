"""Others read what howdah has written."""

import json
from decimal import Decimal
from pathlib import Path

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
from common import COLUMNS, PLAIN, equal, howdah, lines_of, parse_rows, refusal, rows, rows_of, schema, streaming, table


def convert(kind, names=COLUMNS, *settings):
    """Has a Streaming job write the table in a format, and returns its one part."""
    pq.write_table(table(names), "in.parquet")
    out = f"out-{len(list(Path().iterdir()))}"
    settings = [f"howdah.output.schema={schema(names)}", "mapreduce.job.maps=1", *settings]
    howdah(*streaming("in.parquet", out, *settings, options=["-outputformat", kind]))
    [part] = Path(out).glob("part-*")
    return part


def read_avro(path):
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        return list(reader), reader.codec


def written_tables_open_elsewhere():
    parquet = convert("parquet")
    assert pq.read_table(parquet).schema.types == table().schema.types, pq.read_table(parquet).schema
    equal(rows_of(pq.read_table(parquet)), rows())
    equal(rows_of(pa.table(duckdb.read_parquet(str(parquet)))), rows())
    equal(pq.read_metadata(parquet).row_group(0).column(0).compression, "SNAPPY")

    equal(read_avro(convert("avro")), (rows(), "deflate"))
    equal(parse_rows(convert("jsonl").read_text()), rows())

    orc = pa.orc.ORCFile(convert("orc", PLAIN))
    equal((rows_of(orc.read()), orc.compression), (rows(PLAIN), "SNAPPY"))
    settings = f"howdah.output.schema={schema()}"
    assert "price" in refusal(*streaming("in.parquet", "refused", settings, options=["-outputformat", "orc"]))

    names = [name for name in list(COLUMNS)[:11] if name != "blob"]
    csv, expected = convert("csv", names), rows(names)
    assert ',"",' in csv.read_text()
    # pyarrow takes the empty string for a null.
    expected[1]["text"] = None
    types = pa.csv.ConvertOptions(column_types=table(names).schema, strings_can_be_null=True)
    equal(rows_of(pa.csv.read_csv(csv, convert_options=types)), expected)


def each_codec_is_written():
    def compressed(kind, codec):
        key = "mapreduce.output.fileoutputformat.compress"
        return convert(kind, PLAIN, f"{key}=true", f"{key}.codec={codec}")

    for codec, name in (("GzipCodec", "GZIP"), ("ZStandardCodec", "ZSTD"), ("Lz4Codec", "LZ4")):
        part = compressed("parquet", codec)
        equal(rows_of(pq.read_table(part)), rows(PLAIN))
        equal(pq.read_metadata(part).row_group(0).column(0).compression, name)
        equal(rows_of(pa.orc.read_table(compressed("orc", codec))), rows(PLAIN))
    for codec, name in (("SnappyCodec", "snappy"), ("ZStandardCodec", "zstandard"), ("BZip2Codec", "bzip2")):
        equal(read_avro(compressed("avro", codec)), (rows(PLAIN), name))
    part = compressed("csv", "GzipCodec")
    equal((part.name, pa.csv.read_csv(part).column_names), ("part-00000.csv.gz", PLAIN))


def ten_thousand_partitions_are_written():
    Path("in").write_text("".join(f"{n % 10_000}\t{n}\n" for n in range(50_000)))
    settings = ["howdah.output.schema=k:int,n:long", "howdah.output.row=tsv", "howdah.output.partition-by=k"]
    howdah(
        *streaming(
            "in", "out.parquet", *settings, "howdah.memory=64m", "mapreduce.job.maps=1", "howdah.output.sync=false"
        )
    )
    equal(len(list(Path("out.parquet").glob("k=*/part-00000.parquet"))), 10_000)
    found = duckdb.sql("SELECT count(DISTINCT n), count(*), bool_and(n % 10000 = k) FROM 'out.parquet/*/*.parquet'")
    equal(found.fetchall(), [(50_000, 50_000, True)])


def a_program_gets_and_gives_fields():
    equal(rows_of(pq.read_table(convert("parquet", COLUMNS, "howdah.input.row=tsv", "howdah.output.row=tsv"))), rows())
    howdah(*streaming("in.parquet", "fields", "howdah.input.row=tsv", "howdah.input.columns=tiny,text"))
    equal(lines_of("fields"), ['-128\t007, "é"\\n\\t\\\\N', "127", "\\N\t\\N"])

    error = refusal(
        *streaming("in.parquet", "wrong.csv", "howdah.output.schema=flag:long", "howdah.input.columns=flag")
    )
    assert "column flag" in error and not Path("wrong.csv").exists(), error


def a_program_writes_several_outputs():
    Path("in").write_text('good.parquet\t{"n":1}\nnotes\tsome\ttext\ngood.parquet\t{"n":2}\n')
    settings = ["howdah.outputs=good.parquet,notes", "howdah.outputs.good.parquet.schema=n:int"]
    howdah(*streaming("in", "out", *settings, reducers=1))
    equal(sorted(pq.read_table("out/good.parquet")["n"].to_pylist()), [1, 2])
    equal(lines_of("out/notes"), ["some\ttext"])
    Path("in").write_text("nots\tx\n")
    assert "none of the outputs" in refusal(*streaming("in", "wrong", *settings))


def sum_writes_a_table():
    sales = [{"city": "a\tb", "paid": 1.5}, {"city": "a\tb", "paid": 2}, {"city": "z", "paid": None}]
    Path("in.jsonl").write_text("".join(json.dumps(sale) + "\n" for sale in sales))
    howdah("example", "sum", "in.jsonl", "out.parquet", "city", "paid")
    equal(rows_of(pq.read_table("out.parquet")), [{"city": "a\tb", "paid": Decimal("3.5")}, {"city": "z", "paid": 0}])
