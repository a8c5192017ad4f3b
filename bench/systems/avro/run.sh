#!/usr/bin/env bash
# Specific records from a jar that has Avro in its lib/, or generic ones with -libjars.
set -euo pipefail
hadoop=$1 records=$2 sales=$3 here=$(dirname "$0")

if [[ $records == specific ]]; then
  "$hadoop" jar "$here/with-lib.jar" bench.avro.SpecificTotals "$sales" out
else
  # Under Hadoop, -libjars serves only the tasks.
  export HADOOP_CLASSPATH="$here/lib/*"
  libraries=("$here"/lib/*.jar)
  IFS=,
  "$hadoop" jar "$here/thin.jar" bench.avro.GenericTotals -libjars "${libraries[*]}" "$sales" out
fi
