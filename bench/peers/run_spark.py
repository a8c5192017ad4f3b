"""`spark-submit run_spark.py QUERY IN OUT`: one of the benchmark's queries in Spark SQL.

No row passes through Python. Spark may write several part files, which are in order when joined end to end.
"""

import sys

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

SALE = "id string, day string, customer string, amount long, note string"


def select(spark: SparkSession, query: str, source: str) -> DataFrame:
    """The query's output lines."""
    if query == "sort":
        return spark.read.text(source).sort("value")
    if query == "wordcount":
        totals = spark.read.text(source).select(f.explode(f.split("value", " ")).alias("key")).groupBy("key").count()
    else:
        totals = spark.read.csv(source, schema=SALE).groupBy(f.col("customer").alias("key")).sum("amount")
    return totals.sort("key").select(f.concat_ws("\t", *totals.columns))


def main(query: str, source: str, target: str) -> None:
    """Writes the query's lines."""
    select(SparkSession.builder.getOrCreate(), query, source).write.text(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
