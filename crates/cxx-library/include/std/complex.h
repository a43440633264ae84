// <complex>. The functions are the textbook's formulas, and do not treat infinities as Annex G of C does.

namespace std {

template <class T> class complex {
  T __re;
  T __im;

public:
  using value_type = T;

  constexpr complex(const T &re = T(), const T &im = T()) : __re(re), __im(im) {}
  template <class U>
  constexpr explicit(sizeof(U) > sizeof(T)) complex(const complex<U> &other) : __re(other.real()), __im(other.imag()) {}

  constexpr T real() const { return __re; }
  constexpr T imag() const { return __im; }
  constexpr void real(T value) { __re = value; }
  constexpr void imag(T value) { __im = value; }

  constexpr complex &operator=(const T &value) { return *this = complex(value); }
  template <class U> constexpr complex &operator=(const complex<U> &other) { return *this = complex(other); }

  constexpr complex &operator+=(const T &value) { return *this = complex(__re + value, __im); }
  constexpr complex &operator-=(const T &value) { return *this = complex(__re - value, __im); }
  constexpr complex &operator*=(const T &value) { return *this = complex(__re * value, __im * value); }
  constexpr complex &operator/=(const T &value) { return *this = complex(__re / value, __im / value); }

  template <class U> constexpr complex &operator+=(const complex<U> &z) {
    return *this = complex(__re + z.real(), __im + z.imag());
  }
  template <class U> constexpr complex &operator-=(const complex<U> &z) {
    return *this = complex(__re - z.real(), __im - z.imag());
  }
  template <class U> constexpr complex &operator*=(const complex<U> &z) {
    return *this = complex(__re * z.real() - __im * z.imag(), __re * z.imag() + __im * z.real());
  }

  // Smith's method, which does not square the divisor and so does not overflow early.
  template <class U> constexpr complex &operator/=(const complex<U> &z) {
    T c = z.real();
    T d = z.imag();
    if constexpr (!__is_floating_point(T)) {
      return (*this *= complex(c, -d)) /= c * c + d * d;
    } else {
      // Both cases share their divisions, since the lanes of a wave seldom agree on the case.
      bool is_steep = ::abs(c) < ::abs(d);
      T large = is_steep ? d : c;
      T small = is_steep ? c : d;
      T ratio = small / large;
      complex turned = is_steep ? complex(__re * ratio + __im, __im * ratio - __re)
                                : complex(__re + __im * ratio, __im - __re * ratio);
      if (d != 0) *this = turned;
      return *this /= d == 0 ? c : large + small * ratio;
    }
  }
};

#define COMPLEX template <class T> constexpr complex<T>

#define COMPLEX_OPERATOR(op)                                                                       \
  COMPLEX operator op(const complex<T> &a, const complex<T> &b) { return complex<T>(a) op## = b; } \
  COMPLEX operator op(const complex<T> &a, const T &b) { return complex<T>(a) op## = b; }
COMPLEX_OPERATOR(+)
COMPLEX_OPERATOR(-)
COMPLEX_OPERATOR(*)
COMPLEX_OPERATOR(/)
COMPLEX operator+(const complex<T> &z) { return z; }
COMPLEX operator-(const complex<T> &z) { return {-z.real(), -z.imag()}; }
COMPLEX operator+(const T &a, const complex<T> &b) { return b + a; }
COMPLEX operator-(const T &a, const complex<T> &b) { return -b + a; }
COMPLEX operator*(const T &a, const complex<T> &b) { return b * a; }
COMPLEX operator/(const T &a, const complex<T> &b) { return complex<T>(a) /= b; }

#define COMPLEX_EQUALITY(op, joined)                                                                            \
  template <class T> constexpr bool operator op(const complex<T> &a, const complex<T> &b) {                     \
    return a.real() op b.real() joined a.imag() op b.imag();                                                    \
  }                                                                                                             \
  template <class T> constexpr bool operator op(const complex<T> &a, const T &b) { return a op complex<T>(b); } \
  template <class T> constexpr bool operator op(const T &a, const complex<T> &b) { return b op complex<T>(a); }
COMPLEX_EQUALITY(==, &&)
COMPLEX_EQUALITY(!=, ||)

template <class T> constexpr T real(const complex<T> &z) { return z.real(); }
template <class T> constexpr T imag(const complex<T> &z) { return z.imag(); }
template <class T> constexpr T norm(const complex<T> &z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <class T> T abs(const complex<T> &z) { return ::hypot(z.real(), z.imag()); }
template <class T> T arg(const complex<T> &z) { return ::atan2(z.imag(), z.real()); }
COMPLEX conj(const complex<T> &z) { return {z.real(), -z.imag()}; }

#define OF_REAL(name) \
  ARITHMETIC(T) constexpr auto name(T x) { return std::name(complex<__hip::promoted<T>>(x)); }
OF_REAL(real)
OF_REAL(imag)
OF_REAL(norm)
OF_REAL(arg)
OF_REAL(conj)

COMPLEX polar(const T &length, const T &angle = T()) { return {length * ::cos(angle), length * ::sin(angle)}; }

COMPLEX proj(const complex<T> &z) {
  if (!::isinf(z.real()) && !::isinf(z.imag())) return z;
  return {T(__builtin_inf()), ::copysign(T(0), z.imag())};
}

COMPLEX exp(const complex<T> &z) {
  return z.imag() == 0 ? complex<T>(::exp(z.real()), z.imag()) : std::polar<T>(::exp(z.real()), z.imag());
}
COMPLEX log(const complex<T> &z) { return {::log(std::abs(z)), std::arg(z)}; }
COMPLEX log10(const complex<T> &z) { return std::log(z) * T(M_LOG10E); }

// The larger part is computed first, so that nothing cancels.
COMPLEX sqrt(const complex<T> &z) {
  if (z == T(0)) return {T(0), z.imag()};
  if (::isinf(z.imag())) return {T(__builtin_inf()), z.imag()};
  T larger = ::sqrt(::abs(z.real()) / 2 + std::abs(z) / 2);
  T smaller = ::abs(z.imag()) / (2 * larger);
  if (z.real() < 0) return {smaller, ::copysign(larger, z.imag())};
  return {larger, ::copysign(smaller, z.imag())};
}

COMPLEX pow(const complex<T> &base, const complex<T> &power) {
  if (power == T(0)) return T(1);
  return base == T(0) ? base : std::exp(power * std::log(base));
}

template <class T, class U>
  requires(__is_arithmetic(U))
constexpr auto pow(const complex<T> &base, U power) {
  if constexpr (__is_integral(U)) {
    complex<T> result(1);
    complex<T> square = base;
    for (auto bits = std::__magnitude<unsigned long>(power); bits != 0; bits /= 2, square *= square)
      if (bits % 2 != 0) result *= square;
    return power < 0 ? T(1) / result : result;
  } else {
    using Wide = complex<__hip::promoted<T, U>>;
    return std::pow(Wide(base), Wide(power));
  }
}

template <class U, class T>
  requires(__is_arithmetic(U))
constexpr auto pow(U base, const complex<T> &power) {
  using Wide = complex<__hip::promoted<T, U>>;
  return std::pow(Wide(base), Wide(power));
}

COMPLEX sinh(const complex<T> &z) { return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())}; }
COMPLEX cosh(const complex<T> &z) { return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())}; }

// By the addition theorem, in which nothing overflows.
COMPLEX tanh(const complex<T> &z) {
  T hyperbolic = ::tanh(z.real());
  T circular = ::tan(z.imag());
  return complex<T>(hyperbolic, circular) / complex<T>(1, hyperbolic * circular);
}

// These three are from Kahan, "Branch cuts for complex elementary functions" (1987).
COMPLEX acos(const complex<T> &z) {
  complex<T> below = std::sqrt(T(1) - z);
  complex<T> above = std::sqrt(T(1) + z);
  return {2 * ::atan2(below.real(), above.real()), ::asinh((std::conj(above) * below).imag())};
}

COMPLEX asin(const complex<T> &z) {
  complex<T> below = std::sqrt(T(1) - z);
  complex<T> above = std::sqrt(T(1) + z);
  return {::atan2(z.real(), (below * above).real()), ::asinh((std::conj(below) * above).imag())};
}

COMPLEX acosh(const complex<T> &z) {
  complex<T> below = std::sqrt(z - T(1));
  complex<T> above = std::sqrt(z + T(1));
  return {::asinh((std::conj(below) * above).real()), 2 * ::atan2(below.imag(), above.real())};
}

COMPLEX atanh(const complex<T> &z) {
  T x = z.real();
  T y = z.imag();
  return {::log1p(4 * x / std::norm(T(1) - z)) / 4, ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// f(z) = -i g(iz).
#define ROTATED(name, other)                                         \
  COMPLEX name(const complex<T> &z) {                                \
    complex<T> turned = std::other(complex<T>(-z.imag(), z.real())); \
    return {turned.imag(), -turned.real()};                          \
  }
ROTATED(sin, sinh)
ROTATED(tan, tanh)
ROTATED(atan, atanh)
ROTATED(asinh, asin)
COMPLEX cos(const complex<T> &z) { return std::cosh(complex<T>(-z.imag(), z.real())); }

#define IMAGINARY_LITERAL(suffix, T)                                                       \
  constexpr complex<T> operator suffix(long double value) { return {0, T(value)}; }        \
  constexpr complex<T> operator suffix(unsigned long long value) { return {0, T(value)}; } \
  LITERAL_IN(complex_literals, suffix)
IMAGINARY_LITERAL(""if, float)
IMAGINARY_LITERAL(""i, double)

} // namespace std
