# Maps a sale to its customer, amount and date.
BEGIN { FS = "," }
{ print $3 "\t" $4 "\t" $2 }
