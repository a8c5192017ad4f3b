#!/usr/bin/env bash
# Prints the rows, since the size of the heap decides where a stripe ends.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

HADOOP_CLASSPATH="$here/fat.jar" "$hadoop" bench.orc.Show out/part-*
