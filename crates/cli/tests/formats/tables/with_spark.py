"""Spark reads what howdah has written, and the other way round."""

import json
import os
import sys
from pathlib import Path

import pyarrow.parquet as pq
from common import COLUMNS, PLAIN, equal, howdah, lines_of, parse_rows, rows, rows_of, schema, streaming, table
from pyspark.sql import SparkSession
from writing import convert

AVRO = "org.apache.spark.sql.avro.AvroFileFormat"


def both_ways():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    for kind in ("parquet", "avro", "orc"):
        names = PLAIN if kind == "orc" else list(COLUMNS)
        found = spark.read.format(AVRO if kind == "avro" else kind).load(str(convert(kind, names).parent))
        types = schema(names).replace("byte", "int" if kind == "avro" else "tinyint").replace("long", "bigint")
        equal(found.schema.simpleString(), f"struct<{types}>")
        equal(rows_of(found.toArrow()), rows(names), kind)

    # Spark counts days before 1582 by the Julian calendar: in ORC always, and in the others as Spark 2 did if told to.
    days = ["0001-01-01", "0100-02-28", "0100-03-01", "0400-03-01", "1500-03-01", "1582-10-04", "1582-10-15"]
    texts = spark.createDataFrame([[day] for day in days], "text string")
    early = texts.selectExpr("date(text) as day", "array(timestamp(text)) as times").coalesce(1)
    for mode in ("LEGACY", "CORRECTED"):
        for setting in ("parquet.datetime", "parquet.int96", "avro.datetime"):
            spark.conf.set(f"spark.sql.{setting}RebaseModeInWrite", mode)
        for kind in ("parquet", "avro", "orc"):
            early.write.format(AVRO if kind == "avro" else kind).save(mode + kind)
            found = [json.loads(line) for line in howdah("fs", "-text", f"{mode}{kind}/part-*").splitlines()]
            equal([(row["day"], row["times"][0][:10]) for row in found], [(day, day) for day in days], mode + kind)

    names = list(COLUMNS)
    pq.write_table(table(names), "source.parquet")
    for kind in ("parquet", "avro", "orc"):
        source = spark.read.parquet("source.parquet")
        source.write.partitionBy("tiny").format(AVRO if kind == "avro" else kind).save(kind)
        howdah(*streaming(kind, f"{kind}-out", f"howdah.input.columns={schema(names)}"))
        found = sorted(parse_rows("\n".join(lines_of(f"{kind}-out"))), key=lambda row: str(row["tiny"]))
        equal(found, rows(names), kind)

    settings = [f"howdah.output.schema={schema(names)}", "howdah.output.partition-by=flag,price"]
    howdah(*streaming("source.parquet", "parts.parquet", *settings))
    equal(len(list(Path("parts.parquet").glob("flag=*/price=*"))), 3)
    equal(spark.read.parquet("parts.parquet").where("price is null and flag is null").count(), 1)
