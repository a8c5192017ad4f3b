# Keeps each customer's first amount.
BEGIN { FS = "\t" }
$1 != key { key = $1; print key "\t" $2 }
