#!/usr/bin/env bash
# Prints the cells, since an HFile has a random name and holds the time of its making.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

export HADOOP_OPTS=--add-opens=java.base/java.nio=ALL-UNNAMED
HADOOP_CLASSPATH="$here/classes:$here/lib/*" "$hadoop" bench.hbase.Show out/sale/*
