#!/usr/bin/env bash
# A jar that has Crunch in its lib/.
set -euo pipefail
hadoop=$1 sales=$3 here=$(dirname "$0")

"$hadoop" jar "$here/with-lib.jar" bench.crunch.Branches -D "crunch.tmp.dir=$PWD/tmp" "$sales" out
