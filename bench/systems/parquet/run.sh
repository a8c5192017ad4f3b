#!/usr/bin/env bash
# A jar that has Parquet in its lib/.
set -euo pipefail
hadoop=$1 codec=$2 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/with-lib.jar" bench.parquet.Totals -D "parquet.compression=$codec" "$sales" out
