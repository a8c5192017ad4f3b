#!/usr/bin/env bash
# A fat jar.
set -euo pipefail
hadoop=$1 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/fat.jar" bench.orc.Totals "$sales" out
