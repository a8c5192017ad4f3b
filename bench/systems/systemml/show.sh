#!/usr/bin/env bash
# Prints the matrix's description and its cells, which are in no fixed order.
set -euo pipefail

grep -E '"(rows|cols|nnz)"' out/films.mtd
find out/films -type f -name '[!._]*' -exec cat {} + | sort | grep .
