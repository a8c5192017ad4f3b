#!/usr/bin/env bash
# A thin jar with HBase on HADOOP_CLASSPATH, as with `hbase mapredcp`. The driver ships what tasks need.
set -euo pipefail
hadoop=$1 sales=$3 here=$(dirname "$0")

export HADOOP_CLASSPATH="$here/lib/*"
# Without these, HBase warns and compares bytes more slowly.
export HADOOP_OPTS="--add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/sun.nio.ch=ALL-UNNAMED"
# There is no HBase to ask where its regions are served. With no registry, a client fails before it looks for one.
"$hadoop" jar "$here/thin.jar" bench.hbase.BulkLoad -D hbase.client.registry.impl=none \
  -D hbase.bulkload.locality.sensitive.enabled=false -D "hbase.fs.tmp.dir=$PWD/tmp" "$sales" out
