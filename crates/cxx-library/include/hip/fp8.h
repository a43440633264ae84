// <hip/hip_fp8.h>: the floats of 8 bits, in the OCP's formats and in the "finite, no negative zero" ones of gfx942.

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

namespace __hip {

struct fp8_format {
  bool is_fnuz;
  int fraction_bits;
  int bias;
  unsigned largest;

  constexpr fp8_format(__hip_fp8_interpretation_t kind)
      : is_fnuz(kind >= __HIP_E4M3_FNUZ), fraction_bits(kind == __HIP_E4M3 || kind == __HIP_E4M3_FNUZ ? 3 : 2),
        bias((fraction_bits == 3 ? 7 : 15) + is_fnuz), largest(is_fnuz              ? 0x7f
                                                               : fraction_bits == 3 ? 0x7e
                                                                                    : 0x7b) {}

  constexpr bool has_infinity() const { return !is_fnuz && fraction_bits == 2; }
  constexpr unsigned nan(unsigned sign) const { return is_fnuz ? 0x80 : sign | 0x7f; }

  constexpr float value_of(unsigned magnitude) const {
    int exponent = magnitude >> fraction_bits;
    unsigned significand = (magnitude & ((1 << fraction_bits) - 1)) | (exponent != 0) << fraction_bits;
    return __builtin_ldexpf(significand, (exponent != 0 ? exponent : 1) - bias - fraction_bits);
  }

  // A chip that has the conversions has them for one of the two families.
  bool is_native() const { return is_fnuz == __builtin_amdgcn_processor_is("gfx942"); }
};

float from_fp8(unsigned bits, fp8_format format) {
  if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_cvt_f32_fp8)) {
    if (format.is_native())
      return format.fraction_bits == 3 ? __builtin_amdgcn_cvt_f32_fp8(bits, 0) : __builtin_amdgcn_cvt_f32_bf8(bits, 0);
  }
  unsigned magnitude = bits & 0x7f;
  float value = format.value_of(magnitude);
  if (magnitude > format.largest || (format.is_fnuz && (bits & 0xff) == 0x80))
    value = format.has_infinity() && magnitude == format.largest + 1 ? __builtin_inff() : __builtin_nanf("");
  return bits & 0x80 ? -value : value;
}

// Rounds to nearest even. Saturation is for finite values, so an infinity stays one or becomes NaN.
template <class T> unsigned to_fp8(T value, __hip_saturation_t saturation, fp8_format format) {
  T largest = format.value_of(format.largest);
  if (saturation == __HIP_SATFINITE && __builtin_isfinite(value)) value = ::min(::max(value, -largest), largest);
  if constexpr (__is_same(T, float)) {
    if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_cvt_pk_fp8_f32)) {
      if (format.is_native() && format.fraction_bits == 3)
        return __builtin_amdgcn_cvt_pk_fp8_f32(value, value, 0, false) & 0xff;
      if (format.is_native()) return __builtin_amdgcn_cvt_pk_bf8_f32(value, value, 0, false) & 0xff;
    }
  }
  unsigned sign = __builtin_signbit(value) ? 0x80 : 0;
  if (__builtin_isnan(value)) return format.nan(sign);
  // Scaled so that its last place is 1, it rounds as an integer. A carry then runs on into the exponent.
  T size = ::min(::abs(value), 2 * largest);
  int exponent;
  ::frexp(::max(size, T(format.value_of(1 << format.fraction_bits))), &exponent);
  unsigned significand = ::rint(::ldexp(size, format.fraction_bits + 1 - exponent));
  unsigned magnitude = ((exponent + format.bias - 2) << format.fraction_bits) + significand;
  if (magnitude > format.largest) return format.has_infinity() ? sign | (format.largest + 1) : format.nan(sign);
  return magnitude == 0 && format.is_fnuz ? 0 : sign | magnitude;
}

} // namespace __hip

#define FP8_OPTIONS __hip_saturation_t saturation, __hip_fp8_interpretation_t kind

// `one` widens the value `x`, and `low` and `high` the halves of the pair `x`.
#define TO_FP8(name, T, one, pair_name, Pair, low, high)                                                           \
  __hip_fp8_storage_t __hip_cvt_##name##_to_fp8(T x, FP8_OPTIONS) { return __hip::to_fp8(one, saturation, kind); } \
  __hip_fp8x2_storage_t __hip_cvt_##pair_name##_to_fp8x2(Pair x, FP8_OPTIONS) {                                    \
    return __hip::to_fp8(low, saturation, kind) | __hip::to_fp8(high, saturation, kind) << 8;                      \
  }

TO_FP8(float, float, x, float2, float2, x.x, x.y)
TO_FP8(double, double, x, double2, double2, x.x, x.y)
TO_FP8(halfraw, __half_raw, float(__half(x)), halfraw2, __half2_raw, __low2float(__half2(x)), __high2float(__half2(x)))
TO_FP8(bfloat16raw, __hip_bfloat16_raw, float(__hip_bfloat16(x)), bfloat16raw2, __hip_bfloat162_raw,
       __low2float(__hip_bfloat162(x)), __high2float(__hip_bfloat162(x)))

__half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t bits, __hip_fp8_interpretation_t kind) {
  return __half(__hip::from_fp8(bits, kind));
}

__half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t bits, __hip_fp8_interpretation_t kind) {
  return __half2(__hip::from_fp8(bits, kind), __hip::from_fp8(bits >> 8, kind));
}

// The classes saturate.
#define FP8_MEMBERS(Class, Storage, kind)                                               \
  Storage __x;                                                                          \
  static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;           \
  static constexpr __hip_fp8_interpretation_t __default_interpret = kind;               \
  Class() = default;                                                                    \
  template <class T> static unsigned __encode(T value, int lane) {                      \
    return __hip::to_fp8(__hip::promoted<T>(value), __HIP_SATFINITE, kind) << 8 * lane; \
  }                                                                                     \
  float __decode(int lane) const { return __hip::from_fp8(__x >> 8 * lane, kind); }

#define FP8_CLASSES(name, kind)                                                                           \
  struct __hip_fp8_##name {                                                                               \
    FP8_MEMBERS(__hip_fp8_##name, __hip_fp8_storage_t, kind)                                              \
    ARITHMETIC(T) __hip_fp8_##name(T value) : __x(__encode(value, 0)) {}                                  \
    __hip_fp8_##name(__half value) : __x(__encode(value.data, 0)) {}                                      \
    __hip_fp8_##name(__hip_bfloat16 value) : __x(__encode(value.data, 0)) {}                              \
    operator float() const { return __decode(0); }                                                        \
    operator __half() const { return __decode(0); }                                                       \
    operator __hip_bfloat16() const { return __decode(0); }                                               \
  };                                                                                                      \
  struct __hip_fp8x2_##name {                                                                             \
    FP8_MEMBERS(__hip_fp8x2_##name, __hip_fp8x2_storage_t, kind)                                          \
    __hip_fp8x2_##name(float2 both) : __x(__encode(both.x, 0) | __encode(both.y, 1)) {}                   \
    __hip_fp8x2_##name(double2 both) : __x(__encode(both.x, 0) | __encode(both.y, 1)) {}                  \
    __hip_fp8x2_##name(__half2 both) : __hip_fp8x2_##name(__half22float2(both)) {}                        \
    __hip_fp8x2_##name(__hip_bfloat162 both) : __hip_fp8x2_##name(__bfloat1622float2(both)) {}            \
    operator float2() const { return {__decode(0), __decode(1)}; }                                        \
    operator __half2() const { return {__decode(0), __decode(1)}; }                                       \
  };                                                                                                      \
  struct __hip_fp8x4_##name {                                                                             \
    FP8_MEMBERS(__hip_fp8x4_##name, __hip_fp8x4_storage_t, kind)                                          \
    template <class T>                                                                                    \
    __hip_fp8x4_##name(HIP_vector_type<T, 4> all)                                                         \
        : __x(__encode(all.x, 0) | __encode(all.y, 1) | __encode(all.z, 2) | __encode(all.w, 3)) {}       \
    template <class Pair>                                                                                 \
    __hip_fp8x4_##name(Pair low, Pair high) : __hip_fp8x4_##name(float4(low.x, low.y, high.x, high.y)) {} \
    operator float4() const { return {__decode(0), __decode(1), __decode(2), __decode(3)}; }              \
  };

FP8_CLASSES(e4m3, __HIP_E4M3)
FP8_CLASSES(e5m2, __HIP_E5M2)
FP8_CLASSES(e4m3_fnuz, __HIP_E4M3_FNUZ)
FP8_CLASSES(e5m2_fnuz, __HIP_E5M2_FNUZ)
