#!/usr/bin/env bash
# Runs one program of Apache's examples jar.
set -euo pipefail
hadoop=$1 program=$2 jar=$3 input=${4:-} here=$(dirname "$0")

example() {
  "$hadoop" jar "$jar" "$@"
}

lib=org.apache.hadoop.mapreduce.lib
text=(-inFormat "$lib.input.KeyValueTextInputFormat" -outFormat "$lib.output.TextOutputFormat")
text+=(-outKey org.apache.hadoop.io.Text)

case $program in
  aggregatewordcount | aggregatewordhist) example "$program" "$input" out 2 textinputformat ;;
  bbp) example bbp 1 400 4 out ;;
  dbcount)
    # Under the driver's other name, the example would start a server of its own.
    HADOOP_CLASSPATH="$here/lib/*" example dbcount org.hsqldb.jdbcDriver "$input"
    ;;
  # By default it sleeps for ten seconds between jobs.
  distbbp) example distbbp -D pi.job.separation.seconds=0 1000 4 1 m 2 "$PWD/tmp" out ;;
  grep) example grep "$input" out 'a[a-z]*e' ;;
  join) example join -r 2 "${text[@]}" "$input" "$input" out ;;
  pentomino)
    example pentomino -D mapreduce.pentomino.class=org.apache.hadoop.examples.dancing.Pentomino \
      out -depth 2 -height 3 -width 20
    ;;
  pi) example pi 4 100000 ;;
  randomtextwriter)
    key=mapreduce.randomtextwriter
    example randomtextwriter -D $key.totalbytes=1000000 -D $key.bytespermap=1000000 \
      -D $key.minwordskey=5 -D $key.maxwordskey=5 -D $key.minwordsvalue=20 -D $key.maxwordsvalue=20 \
      -outFormat "$lib.output.TextOutputFormat" out
    ;;
  randomwriter)
    key=mapreduce.randomwriter
    example randomwriter -D $key.totalbytes=1000000 -D $key.bytespermap=1000000 \
      -D $key.minkey=10 -D $key.maxkey=10 -D $key.minvalue=90 -D $key.maxvalue=90 out
    ;;
  sort) example sort -r 2 "${text[@]}" -outValue org.apache.hadoop.io.Text "$input" out ;;
  sudoku) example sudoku "$here/sudoku.txt" ;;
  terasort)
    example teragen 10000 tmp/rows
    example terasort -D mapreduce.job.reduces=2 tmp/rows out/sorted
    example teravalidate out/sorted out/report
    ;;
  *) example "$program" "$input" out ;;
esac
