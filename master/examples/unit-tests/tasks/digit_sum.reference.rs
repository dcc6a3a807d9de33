pub fn digit_sum(n: i64) -> i64 {
    if n == 0 { 0 } else { (n % 10).abs() + digit_sum(n / 10) }
}
