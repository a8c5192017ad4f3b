#!/usr/bin/env bash
# Prints the rows, since a footer lists its encodings in no fixed order.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

HADOOP_CLASSPATH="$here/classes:$here/lib/*" "$hadoop" bench.parquet.Show out/part-*
