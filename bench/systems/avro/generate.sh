#!/usr/bin/env bash
# Has Avro's compiler write the classes of the specific records, before the sources are compiled.
set -euo pipefail

java -XX:TieredStopAtLevel=1 -cp "lib/*" \
  org.apache.avro.compiler.specific.SpecificCompiler sales.avpr generated
