// <numeric>, <numbers> and <ratio>.

namespace std {

template <class It, class T> constexpr void iota(It first, It last, T value) {
  for (; first != last; ++first, void(++value)) *first = value;
}

template <class It, class T, class Add = plus<>> constexpr T accumulate(It first, It last, T total, Add add = Add()) {
  for (; first != last; ++first) total = add(std::move(total), *first);
  return total;
}

template <class It, class T = iter_value_t<It>, class Add = plus<>>
constexpr T reduce(It first, It last, T total = T(), Add add = Add()) {
  return std::accumulate(first, last, std::move(total), add);
}

template <class A, class B, class T, class Add = plus<>, class Multiply = multiplies<>>
constexpr T inner_product(A a, A a_end, B b, T total, Add add = Add(), Multiply multiply = Multiply()) {
  for (; a != a_end; ++a, void(++b)) total = add(std::move(total), multiply(*a, *b));
  return total;
}

template <class A, class B, class T> constexpr T transform_reduce(A a, A a_end, B b, T total) {
  return std::inner_product(a, a_end, b, std::move(total));
}

template <class A, class B, class T, class Add, class Multiply>
constexpr T transform_reduce(A a, A a_end, B b, T total, Add add, Multiply multiply) {
  return std::inner_product(a, a_end, b, std::move(total), add, multiply);
}

template <class It, class T, class Add, class F>
constexpr T transform_reduce(It first, It last, T total, Add add, F function) {
  for (; first != last; ++first) total = add(std::move(total), function(*first));
  return total;
}

template <class It, class Out, class Add, class T>
constexpr Out inclusive_scan(It first, It last, Out out, Add add, T total) {
  for (; first != last; ++first, void(++out)) *out = total = add(std::move(total), *first);
  return out;
}

template <class It, class Out, class Add = plus<>>
constexpr Out inclusive_scan(It first, It last, Out out, Add add = Add()) {
  if (first == last) return out;
  iter_value_t<It> total = *first;
  *out = total;
  return std::inclusive_scan(++first, last, ++out, add, std::move(total));
}

template <class It, class Out, class Add = plus<>>
constexpr Out partial_sum(It first, It last, Out out, Add add = Add()) {
  return std::inclusive_scan(first, last, out, add);
}

template <class It, class Out, class T, class Add = plus<>>
constexpr Out exclusive_scan(It first, It last, Out out, T total, Add add = Add()) {
  for (; first != last; ++first, void(++out)) *out = std::exchange(total, add(total, *first));
  return out;
}

template <class It, class Out, class Subtract = minus<>>
constexpr Out adjacent_difference(It first, It last, Out out, Subtract subtract = Subtract()) {
  if (first == last) return out;
  iter_value_t<It> previous = *first;
  *out = previous;
  while (++first != last) {
    iter_value_t<It> current = *first;
    *++out = subtract(current, previous);
    previous = std::move(current);
  }
  return ++out;
}

template <class Unsigned, class T> constexpr Unsigned __magnitude(T value) {
  return value < 0 ? Unsigned(0) - Unsigned(value) : Unsigned(value);
}

template <class A, class B> constexpr common_type_t<A, B> gcd(A first, B second) {
  using Unsigned = make_unsigned_t<common_type_t<A, B>>;
  Unsigned a = std::__magnitude<Unsigned>(first);
  Unsigned b = std::__magnitude<Unsigned>(second);
  while (b != 0) {
    Unsigned remainder = a % b;
    a = b;
    b = remainder;
  }
  return a;
}

template <class A, class B> constexpr common_type_t<A, B> lcm(A a, B b) {
  using Unsigned = make_unsigned_t<common_type_t<A, B>>;
  if (a == 0 || b == 0) return 0;
  return std::__magnitude<Unsigned>(a) / std::gcd(a, b) * std::__magnitude<Unsigned>(b);
}

template <class T> constexpr T midpoint(T a, T b) noexcept {
  if constexpr (__is_pointer(T)) {
    return a + (b - a) / 2;
  } else if constexpr (__is_integral(T)) {
    using Unsigned = __make_unsigned(T);
    return a > b ? T(a - Unsigned(Unsigned(a) - Unsigned(b)) / 2) : T(a + Unsigned(Unsigned(b) - Unsigned(a)) / 2);
  } else {
    // Halving first would lose the last bit of a tiny number, and adding first would overflow for a huge one.
    bool is_small = a > -1 && a < 1 && b > -1 && b < 1;
    return is_small ? (a + b) / 2 : a / 2 + b / 2;
  }
}

namespace numbers {

#define NUMBER(name, value)                                  \
  template <class T> inline constexpr T name##_v = T(value); \
  inline constexpr double name = value;

NUMBER(e, 2.718281828459045)
NUMBER(log2e, 1.4426950408889634)
NUMBER(log10e, 0.4342944819032518)
NUMBER(pi, 3.141592653589793)
NUMBER(inv_pi, 0.3183098861837907)
NUMBER(inv_sqrtpi, 0.5641895835477563)
NUMBER(ln2, 0.6931471805599453)
NUMBER(ln10, 2.302585092994046)
NUMBER(sqrt2, 1.4142135623730951)
NUMBER(sqrt3, 1.7320508075688772)
NUMBER(inv_sqrt3, 0.5773502691896257)
NUMBER(egamma, 0.5772156649015329)
NUMBER(phi, 1.618033988749895)

} // namespace numbers

template <intmax_t Numerator, intmax_t Denominator = 1> struct ratio {
  static_assert(Denominator != 0, "a ratio's denominator cannot be zero");
  static constexpr intmax_t num = (Denominator < 0 ? -Numerator : Numerator) / std::gcd(Numerator, Denominator);
  static constexpr intmax_t den = (Denominator < 0 ? -Denominator : Denominator) / std::gcd(Numerator, Denominator);
  using type = ratio<num, den>;
};

// Common factors go first, so that only a result that is too large overflows.
template <class A, class B>
using ratio_multiply = typename ratio<(A::num / std::gcd(A::num, B::den)) * (B::num / std::gcd(B::num, A::den)),
                                      (A::den / std::gcd(B::num, A::den)) * (B::den / std::gcd(A::num, B::den))>::type;
template <class A, class B> using ratio_divide = ratio_multiply<A, ratio<B::den, B::num>>;
template <class A, class B>
using ratio_add =
    typename ratio<A::num *(B::den / std::gcd(A::den, B::den)) + B::num *(A::den / std::gcd(A::den, B::den)),
                   std::lcm(A::den, B::den)>::type;
template <class A, class B> using ratio_subtract = ratio_add<A, ratio<-B::num, B::den>>;

#define RATIO_RELATION(name, op) RELATION(ratio_##name, (__int128(T::num) * U::den op __int128(U::num) * T::den))
RATIO_RELATION(equal, ==)
RATIO_RELATION(not_equal, !=)
RATIO_RELATION(less, <)
RATIO_RELATION(less_equal, <=)
RATIO_RELATION(greater, >)
RATIO_RELATION(greater_equal, >=)

#define SI_PREFIXES(small, large, factor) \
  using small = ratio<1, factor>;         \
  using large = ratio<factor, 1>;
SI_PREFIXES(deci, deca, 10)
SI_PREFIXES(centi, hecto, 100)
SI_PREFIXES(milli, kilo, 1000)
SI_PREFIXES(micro, mega, 1000000)
SI_PREFIXES(nano, giga, 1000000000)
SI_PREFIXES(pico, tera, 1000000000000)
SI_PREFIXES(femto, peta, 1000000000000000)
SI_PREFIXES(atto, exa, 1000000000000000000)

} // namespace std
