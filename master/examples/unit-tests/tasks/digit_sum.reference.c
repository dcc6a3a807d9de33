Int digit_sum(Int n) { return n == 0 ? 0 : magnitude(n % 10) + digit_sum(n / 10); }
