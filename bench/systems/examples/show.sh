#!/usr/bin/env bash
# Prints what is fixed in the result of one program of Apache's examples jar.
set -euo pipefail
hadoop=$1 program=$2 input=${4:-} here=$(dirname "$0")

case $program in
  bbp)
    grep . out/pi.txt
    od -An -tx1 out/pi_*.hex
    ;;
  # Its accesses are random, but the counts must be theirs.
  dbcount) HADOOP_CLASSPATH="$here/classes:$here/lib/*" "$hadoop" bench.examples.CheckPageviews "$input" ;;
  distbbp) grep 'hex digits' stdout ;;
  # Words of one count are the values of one key, whose order Hadoop leaves open.
  grep)
    cut -f 1 out/part-*
    sort out/part-*
    ;;
  # So are the solutions that start alike. Each becomes one line.
  pentomino) awk -v RS= '{ gsub("\n", "/"); print }' out/part-* | sort ;;
  pi) grep 'Estimated value' stdout ;;
  # The number of words in the keys and values.
  randomtextwriter) awk -F '\t' '{ print FILENAME, split($1, key, " "), split($2, value, " ") }' out/part-* | uniq ;;
  # The number of records with each length of key and value.
  randomwriter) "$hadoop" org.apache.hadoop.fs.FsShell -text out/part-* | tr 0-9a-f x | uniq -c ;;
  sudoku)
    grep -q 'Found [1-9]' stdout
    tail -n +2 stdout
    ;;
  # TeraValidate reports a misorder in its output, and still succeeds.
  terasort)
    awk '$1 != "checksum" { exit 1 } { print }' out/report/part-*
    cksum out/sorted/part-*
    ;;
  wordmean | wordmedian | wordstandarddeviation)
    grep '^The ' stdout
    cat out/part-*
    ;;
  *) grep -H '' out/part-* ;;
esac
