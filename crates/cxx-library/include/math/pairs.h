// Arithmetic on sums of two doubles, after Knuth and Dekker. The second is far smaller, so a pair carries about
// 100 bits.

double2 pair(double high, double low = 0) { return double2{high, low}; }

double2 two_sum(double a, double b) {
  double sum = a + b, part = sum - a;
  return pair(sum, (a - (sum - part)) + (b - part));
}

double2 plus(double2 a, double2 b) {
  double2 sum = two_sum(a.x, b.x);
  return two_sum(sum.x, sum.y + (a.y + b.y));
}

double2 times(double2 a, double2 b) {
  double product = a.x * b.x;
  return pair(product, fma(a.x, b.x, -product) + fma(a.x, b.y, a.y * b.x));
}

double2 over(double a, double2 b) {
  double inverse = 1 / b.x, quotient = a * inverse;
  return pair(quotient, (fma(-quotient, b.x, a) - quotient * b.y) * inverse);
}
