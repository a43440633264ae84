// <limits>.

namespace std {

enum float_round_style {
  round_indeterminate = -1,
  round_toward_zero,
  round_to_nearest,
  round_toward_infinity,
  round_toward_neg_infinity
};

enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };

// What is known of a format. A type that is no number has only zeros.
struct __number_format {
  int digits, digits10, max_digits10, min_exponent, min_exponent10, max_exponent, max_exponent10;
};

template <class T> constexpr __number_format __format_of() {
  if constexpr (__is_integral(T)) {
    int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - __is_signed(T);
    return {digits, digits * 30103 / 100000};
  } else if constexpr (__is_same(T, float)) {
    return {24, 6, 9, -125, -37, 128, 38};
  } else if constexpr (__is_same(T, _Float16)) {
    return {11, 3, 5, -13, -4, 16, 4};
  } else if constexpr (__is_same(T, __bf16)) {
    return {8, 2, 4, -125, -37, 128, 38};
  } else if constexpr (__is_floating_point(T)) {
    return {53, 15, 17, -1021, -307, 1024, 308};
  } else {
    return {};
  }
}

// `if_float` is an expression in doubles, which hold every value of each floating type.
#define LIMIT(name, if_integer, if_float)             \
  static constexpr T name() noexcept {                \
    if constexpr (is_integer) return T(if_integer);   \
    else if constexpr (is_iec559) return T(if_float); \
    else return T();                                  \
  }

template <class T> struct numeric_limits {
  static constexpr bool is_specialized = __is_arithmetic(T);
  static constexpr bool is_signed = __is_signed(T);
  static constexpr bool is_integer = __is_integral(T);
  static constexpr bool is_exact = is_integer;
  static constexpr bool is_iec559 = __is_floating_point(T);
  static constexpr bool is_bounded = is_specialized;
  static constexpr bool is_modulo = __is_unsigned(T) && !__is_same(T, bool);
  static constexpr bool has_infinity = is_iec559;
  static constexpr bool has_quiet_NaN = is_iec559;
  static constexpr bool has_signaling_NaN = is_iec559;
  static constexpr bool has_denorm_loss = false;
  static constexpr bool traps = false;
  static constexpr bool tinyness_before = false;
  static constexpr float_denorm_style has_denorm = is_iec559 ? denorm_present : denorm_absent;
  static constexpr float_round_style round_style = is_iec559 ? round_to_nearest : round_toward_zero;
  static constexpr int radix = is_specialized ? 2 : 0;
  static constexpr int digits = std::__format_of<T>().digits;
  static constexpr int digits10 = std::__format_of<T>().digits10;
  static constexpr int max_digits10 = std::__format_of<T>().max_digits10;
  static constexpr int min_exponent = std::__format_of<T>().min_exponent;
  static constexpr int min_exponent10 = std::__format_of<T>().min_exponent10;
  static constexpr int max_exponent = std::__format_of<T>().max_exponent;
  static constexpr int max_exponent10 = std::__format_of<T>().max_exponent10;

  LIMIT(max, __largest_integer, __largest_float)
  LIMIT(min, __lowest_integer, __smallest_normal)
  LIMIT(lowest, __lowest_integer, -__largest_float)
  LIMIT(epsilon, 0, __epsilon)
  LIMIT(round_error, 0, 0.5)
  LIMIT(denorm_min, 0, __smallest_subnormal)
  LIMIT(infinity, 0, __builtin_inf())
  LIMIT(quiet_NaN, 0, __builtin_nan(""))

  static constexpr T signaling_NaN() noexcept {
    if constexpr (__is_same(T, float)) return __builtin_nansf("");
    else if constexpr (__is_same(T, _Float16)) return __builtin_nansf16("");
    else if constexpr (__is_same(T, __bf16)) return __builtin_bit_cast(T, (unsigned short)0x7fa0);
    else if constexpr (is_iec559) return __builtin_nans("");
    else return T();
  }

private:
  static constexpr double __power_of_two(int exponent) { return __builtin_bit_cast(double, (exponent + 1023ul) << 52); }
  static constexpr unsigned __int128 __largest_integer = is_integer ? ~(unsigned __int128)0 >> (128 - digits) : 0;
  static constexpr unsigned __int128 __lowest_integer = is_signed ? ~__largest_integer : 0;
  static constexpr double __epsilon = __power_of_two(1 - digits);
  static constexpr double __largest_float = (2 - __epsilon) * __power_of_two(max_exponent - 1);
  static constexpr double __smallest_normal = __power_of_two(min_exponent - 1);
  static constexpr double __smallest_subnormal = __smallest_normal * __epsilon;
};

template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};

} // namespace std
