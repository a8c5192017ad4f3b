#!/usr/bin/env bash
# Turns the CSV files into Avro.
set -euo pipefail
hadoop=$1 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/with-lib.jar" bench.avro.Import "$sales" out
