#!/usr/bin/env bash
# SystemML's own jar, told to compile every step of the script to MapReduce.
set -euo pipefail
hadoop=$1 ratings=$3 here=$(dirname "$0")

jars=("$here"/lib/commons-lang-*.jar)
export HADOOP_CLASSPATH=${jars[0]}
"$hadoop" jar "$here"/lib/systemml-*.jar -f "$here/films.dml" -exec hadoop -nvargs "ratings=$ratings" out=out/films
