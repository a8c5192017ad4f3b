# Maps a line to each of its words and a 1.
{ for (i = 1; i <= NF; i++) print $i "\t1" }
