# Adds up each key's counts. Appending "" compares keys as text, even those that look like numbers.
BEGIN { FS = "\t" }
$1 "" != key { if (NR > 1) print key "\t" total; key = $1 ""; total = 0 }
{ total += $2 }
END { if (NR) print key "\t" total }
