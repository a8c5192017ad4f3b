#!/usr/bin/env bash
# A fat jar, in which Lucene finds its codecs and analysers as services.
set -euo pipefail
hadoop=$1 texts=$3 here=$(dirname "$0")

"$hadoop" jar "$here/fat.jar" bench.lucene.Index "$texts" out
