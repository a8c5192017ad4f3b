"""`spark-submit tables_spark.py QUERY FORMAT IN OUT`: writes Parquet in another format, or sums from that format."""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as f


def main(query: str, kind: str, source: str, target: str) -> None:
    """Writes the query's rows."""
    # Spark has the class, but knows it by its short name only with another jar.
    kind = "org.apache.spark.sql.avro.AvroFileFormat" if kind == "avro" else kind
    spark = SparkSession.builder.getOrCreate()
    if query == "convert":
        spark.read.parquet(source).write.format(kind).save(target)
        return
    totals = spark.read.format(kind).load(source).groupBy("customer").sum("amount").sort("customer")
    totals.select(f.concat_ws("\t", *totals.columns)).write.text(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
