"""`spark-submit --py-files functions.py with_spark.py JOB IN… OUT`: a job on PySpark's RDDs."""

import sys
from operator import add
from typing import Any

import functions
from pyspark import RDD, SparkContext


def pairs(spark: SparkContext, job: str, sources: list[str]) -> RDD[tuple[str, Any]]:
    """The job's result, in any order."""
    lines = spark.textFile(sources[0])
    if job == "wordcount":
        return lines.flatMap(functions.words).reduceByKey(add)
    if job == "join":
        return lines.flatMap(functions.sales).join(spark.textFile(sources[1]).flatMap(functions.customers))
    mapper, reducer = functions.GROUPING[job]
    return lines.flatMap(mapper).groupByKey().flatMap(lambda group: reducer(*group))


if __name__ == "__main__":
    name, *inputs, output = sys.argv[1:]
    pairs(SparkContext.getOrCreate(), name, inputs).map(functions.as_line).saveAsTextFile(output)
