#!/usr/bin/env bash
# A random sample decides where the parts meet, so only their joined lines are fixed.
set -euo pipefail

cat out/part-*
