#!/usr/bin/env bash
# Prints the documents and postings, since each segment has a random id.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

HADOOP_CLASSPATH="$here/fat.jar" "$hadoop" bench.lucene.Show out/part-*
