#!/usr/bin/env bash
# Prints the records, since each file has a random marker between its blocks.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

HADOOP_CLASSPATH="$here/classes:$here/lib/*" "$hadoop" bench.avro.Show out/part-*
