{ print sqrt($1 * $1 + $2 * $2) }
