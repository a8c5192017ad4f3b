#!/usr/bin/env bash
# Mahout's item-based recommender, a chain of nine jobs, from its own fat jar.
set -euo pipefail
hadoop=$1 ratings=$3 here=$(dirname "$0")

# There are as many recommendations as a genre has films, so that no tie decides which are kept.
"$hadoop" jar "$here"/lib/mahout-mr-*-job.jar org.apache.mahout.cf.taste.hadoop.item.RecommenderJob \
  --input "$ratings" --output out --tempDir tmp --similarityClassname SIMILARITY_COOCCURRENCE --numRecommendations 40
