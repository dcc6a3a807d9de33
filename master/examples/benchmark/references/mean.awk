{ for (i = 1; i <= NF; i++) sum += $i; print sum / NF }
