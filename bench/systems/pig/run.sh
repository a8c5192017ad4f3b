#!/usr/bin/env bash
# Pig's main class, with its jars on HADOOP_CLASSPATH.
set -euo pipefail
hadoop=$1 sales=$3 customers=$4 here=$(dirname "$0")

export HADOOP_CLASSPATH="$here/lib/*"
"$hadoop" org.apache.pig.Main -x local -param "sales=$sales" -param "customers=$customers" "$here/report.pig"
