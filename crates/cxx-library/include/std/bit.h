// <bit>.

#define UNSIGNED_ONLY \
  template <class T>  \
    requires(__is_unsigned(T) && !__is_same(T, bool))

namespace std {

enum class endian { little = 1234, big = 4321, native = little };

template <class To, class From>
  requires(sizeof(To) == sizeof(From) && __is_trivially_copyable(To) && __is_trivially_copyable(From))
constexpr To bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}

UNSIGNED_ONLY constexpr int popcount(T value) noexcept { return __builtin_popcountg(value); }
UNSIGNED_ONLY constexpr int countl_zero(T value) noexcept { return __builtin_clzg(value, int(8 * sizeof(T))); }
UNSIGNED_ONLY constexpr int countr_zero(T value) noexcept { return __builtin_ctzg(value, int(8 * sizeof(T))); }
UNSIGNED_ONLY constexpr int countl_one(T value) noexcept { return std::countl_zero(T(~value)); }
UNSIGNED_ONLY constexpr int countr_one(T value) noexcept { return std::countr_zero(T(~value)); }
UNSIGNED_ONLY constexpr int bit_width(T value) noexcept { return 8 * sizeof(T) - std::countl_zero(value); }
UNSIGNED_ONLY constexpr bool has_single_bit(T value) noexcept { return __builtin_popcountg(value) == 1; }
UNSIGNED_ONLY constexpr T bit_floor(T value) noexcept { return value == 0 ? 0 : T(1) << (std::bit_width(value) - 1); }
UNSIGNED_ONLY constexpr T bit_ceil(T value) noexcept { return value <= 1 ? 1 : T(1) << std::bit_width(T(value - 1)); }
UNSIGNED_ONLY constexpr T rotl(T value, int by) noexcept { return __builtin_elementwise_fshl(value, value, T(by)); }
UNSIGNED_ONLY constexpr T rotr(T value, int by) noexcept { return __builtin_elementwise_fshr(value, value, T(by)); }

template <class T>
  requires(__is_integral(T))
constexpr T byteswap(T value) noexcept {
  if constexpr (sizeof(T) == 1) return value;
  else return __builtin_bswapg(value);
}

} // namespace std
