#!/usr/bin/env bash
# Prints the crawl's pages, links and texts, without times.
set -euo pipefail
hadoop=$1 here=$(dirname "$0")

export HADOOP_CLASSPATH="$here/lib/*"
records() {
  "$hadoop" org.apache.hadoop.fs.FsShell -text "$1/part-*/data"
}

records out/crawldb/current | grep -E '^(file:|Status:|Retries|Score:|Signature:)'
# A page's incoming links are a set.
records out/linkdb/current | awk '/^file:/ { page = $1 } /fromUrl/ { print page, $0 }' | sort | grep .
records 'out/segments/*/parse_text' | grep .
