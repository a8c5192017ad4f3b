#!/usr/bin/env bash
# Makes pages of ten texts each. Every text links to a page, not all of which exist.
set -euo pipefail
texts=$3

mkdir out
cat "$texts"/* | awk '{
  page = "out/" int($1 / 10) ".txt"
  if (page != previous) close(previous)
  previous = page
  print $0, "[" $2 "](" ($1 * 7919 % 600) ".txt)" > page
}'
