#!/usr/bin/env bash
# Turns the CSV files into Parquet.
set -euo pipefail
hadoop=$1 codec=$2 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/with-lib.jar" bench.parquet.Import -D "parquet.compression=$codec" "$sales" out
