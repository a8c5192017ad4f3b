#!/usr/bin/env bash
# Prints both branches, and fails if one is empty.
set -euo pipefail

grep -H . out/customers/part-*
grep -H . out/days/part-*
