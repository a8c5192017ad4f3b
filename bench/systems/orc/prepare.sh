#!/usr/bin/env bash
# Turns the CSV files into ORC.
set -euo pipefail
hadoop=$1 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/fat.jar" bench.orc.Import "$sales" out
