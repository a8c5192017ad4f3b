#!/usr/bin/env bash
# Prints each user, film and score. Films with equal scores are in no fixed order.
set -euo pipefail

cat out/part-* | tr -d '[]' | awk -F '[\t,]' '{ for (i = 2; i <= NF; i++) print $1, $i }' | sort
