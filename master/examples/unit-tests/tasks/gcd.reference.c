Int gcd(Int a, Int b) { return b == 0 ? magnitude(a) : gcd(b, a % b); }
