#!/usr/bin/env bash
# One round of a crawl, with the classes and the class path that bin/nutch would use.
set -euo pipefail
hadoop=$1 pages=$3 here=$(dirname "$0")

export HADOOP_CLASSPATH="$here/conf:$here/lib/*"
mkdir tmp
for page in "$pages"/*.txt; do
  echo "file:${page// /%20}"
done >tmp/seeds.txt

"$hadoop" org.apache.nutch.crawl.Injector out/crawldb tmp/seeds.txt
"$hadoop" org.apache.nutch.crawl.Generator out/crawldb out/segments
segment=$(echo out/segments/*)
"$hadoop" org.apache.nutch.fetcher.Fetcher "$segment"
"$hadoop" org.apache.nutch.parse.ParseSegment "$segment"
"$hadoop" org.apache.nutch.crawl.CrawlDb out/crawldb "$segment"
"$hadoop" org.apache.nutch.crawl.LinkDb out/linkdb "$segment"
