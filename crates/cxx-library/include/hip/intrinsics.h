// HIP's functions on integers and bits, its fast approximations, and its conversions with a stated rounding.

// Integers.

DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
DEVICE int __ffs(unsigned x) { return __builtin_ffs(x); }
DEVICE int __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
DEVICE unsigned __lastbit_u32_u64(unsigned long x) { return __builtin_ctzg(x, -1); }

DEVICE int __mulhi(int x, int y) { return __builtin_elementwise_mul_hi(x, y); }
DEVICE unsigned __umulhi(unsigned x, unsigned y) { return __builtin_elementwise_mul_hi(x, y); }
DEVICE long long __mul64hi(long long x, long long y) { return __builtin_elementwise_mul_hi(x, y); }
DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __builtin_elementwise_mul_hi(x, y);
}
DEVICE int __mul24(int x, int y) { return unsigned(x << 8 >> 8) * unsigned(y << 8 >> 8); }
DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

// Halved sums, which cannot overflow.
DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
DEVICE unsigned __sad(int x, int y, unsigned sum) { return sum + (x > y ? unsigned(x) - y : unsigned(y) - x); }
DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) { return sum + (x > y ? x - y : y - x); }

DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return __builtin_elementwise_fshl(high, low, by);
}
DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __builtin_elementwise_fshr(high, low, by);
}
DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
  return by >= 32 ? low : __funnelshift_l(low, high, by);
}
DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
  return by >= 32 ? high : __funnelshift_r(low, high, by);
}

// Each of the four low digits of `picks` chooses one of the eight bytes.
DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  unsigned spread = (picks & 0x7) | (picks & 0x70) << 4 | (picks & 0x700) << 8 | (picks & 0x7000) << 12;
  if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_perm)) return __builtin_amdgcn_perm(high, low, spread);
  unsigned long both = (unsigned long)high << 32 | low;
  unsigned result = 0;
#pragma unroll
  for (int shift = 0; shift < 32; shift += 8) result |= (both >> 8 * (spread >> shift & 7) & 0xff) << shift;
  return result;
}

#define BIT_FIELD_ACCESS(T, suffix)                                                 \
  DEVICE T __bitextract_##suffix(T x, unsigned offset, unsigned width) {            \
    return x >> offset % (8 * sizeof(T)) & (((T)1 << width % (8 * sizeof(T))) - 1); \
  }                                                                                 \
  DEVICE T __bitinsert_##suffix(T x, T field, unsigned offset, unsigned width) {    \
    offset %= 8 * sizeof(T);                                                        \
    T mask = (((T)1 << width % (8 * sizeof(T))) - 1) << offset;                     \
    return (x & ~mask) | (field << offset & mask);                                  \
  }
BIT_FIELD_ACCESS(unsigned, u32)
BIT_FIELD_ACCESS(unsigned long, u64)

// The place of the `count`th set bit from `start` on, going down if that is negative, or all ones if there is none.
DEVICE unsigned __fns64(unsigned long mask, unsigned start, int count) {
  if (count == 0) return mask >> start & 1 ? start : ~0u;
  int step = count < 0 ? -1 : 1;
  for (unsigned place = start; place < 64; place += step)
    if (mask >> place & 1 && (count -= step) == 0) return place;
  return ~0u;
}
DEVICE unsigned __fns32(unsigned long mask, unsigned start, int count) { return __fns64(unsigned(mask), start, count); }
DEVICE unsigned __fns(unsigned mask, unsigned start, int count) { return __fns64(mask, start, count); }

// The same bits as another type.

#define SAME_BITS(To, name, From) \
  To name(From x) { return __builtin_bit_cast(To, x); }
SAME_BITS(int, __float_as_int, float)
SAME_BITS(unsigned, __float_as_uint, float)
SAME_BITS(float, __int_as_float, int)
SAME_BITS(float, __uint_as_float, unsigned)
SAME_BITS(long long, __double_as_longlong, double)
SAME_BITS(double, __longlong_as_double, long long)
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, int low) { return __longlong_as_double((long long)high << 32 | unsigned(low)); }

// The hardware's approximations.

DEVICE float __expf(float x) { return __builtin_amdgcn_exp2f(float(M_LOG2E) * x); }
DEVICE float __exp2f(float x) { return __builtin_amdgcn_exp2f(x); }
DEVICE float __exp10f(float x) { return __builtin_amdgcn_exp2f(float(M_LN10 * M_LOG2E) * x); }
DEVICE float __logf(float x) { return __builtin_native_log(x); }
DEVICE float __log2f(float x) { return __builtin_amdgcn_logf(x); }
DEVICE float __log10f(float x) { return __builtin_native_log10(x); }
DEVICE float __sinf(float x) { return __builtin_native_sin(x); }
DEVICE float __cosf(float x) { return __builtin_native_cos(x); }
DEVICE float __tanf(float x) { return __sinf(x) * __builtin_amdgcn_rcpf(__cosf(x)); }
DEVICE float __powf(float x, float y) { return powf(x, y); }
DEVICE float __fdividef(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }
DEVICE float fdividef(float x, float y) { return x / y; }
DEVICE float __saturatef(float x) { return __builtin_fminf(__builtin_fmaxf(x, 0), 1); }

DEVICE void __sincosf(float x, float *sine, float *cosine) {
  *sine = __sinf(x);
  *cosine = __cosf(x);
}

// Arithmetic that rounds to nearest, as the operators do.

#define ROUNDED_ARITHMETIC(T, letter)                     \
  DEVICE T __##letter##add_rn(T x, T y) { return x + y; } \
  DEVICE T __##letter##sub_rn(T x, T y) { return x - y; } \
  DEVICE T __##letter##mul_rn(T x, T y) { return x * y; } \
  DEVICE T __##letter##div_rn(T x, T y) { return x / y; } \
  DEVICE T __##letter##rcp_rn(T x) { return 1 / x; }      \
  DEVICE T __##letter##sqrt_rn(T x) { return __builtin_elementwise_sqrt(x); }
ROUNDED_ARITHMETIC(float, f)
ROUNDED_ARITHMETIC(double, d)
DEVICE float __fmaf_rn(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
DEVICE double __fma_rn(double x, double y, double z) { return __builtin_fma(x, y, z); }
DEVICE float __frsqrt_rn(float x) { return rsqrt(double(x)); }

// The same, rounded down, up and toward zero.

#define DIRECTED_ARITHMETIC(T, letter, fma, t, suffix, toward)                                 \
  DEVICE T __##letter##add_##suffix(T x, T y) { return __ocml_add_##toward##_##t(x, y); }      \
  DEVICE T __##letter##sub_##suffix(T x, T y) { return __ocml_sub_##toward##_##t(x, y); }      \
  DEVICE T __##letter##mul_##suffix(T x, T y) { return __ocml_mul_##toward##_##t(x, y); }      \
  DEVICE T __##letter##div_##suffix(T x, T y) { return __ocml_div_##toward##_##t(x, y); }      \
  DEVICE T __##letter##rcp_##suffix(T x) { return __ocml_div_##toward##_##t(1, x); }           \
  DEVICE T __##letter##sqrt_##suffix(T x) { return __ocml_sqrt_##toward##_##t(x); }            \
  DEVICE T __##fma##_##suffix(T x, T y, T z) { return __ocml_fma_##toward##_##t(x, y, z); }
#define EACH_DIRECTION(...) \
  DIRECTED_ARITHMETIC(__VA_ARGS__, rd, rtn) DIRECTED_ARITHMETIC(__VA_ARGS__, ru, rtp) DIRECTED_ARITHMETIC(__VA_ARGS__, rz, rtz)
EACH_DIRECTION(float, f, fmaf, f32)
EACH_DIRECTION(double, d, fma, f64)

// Conversions, by the suffixes of their names: to nearest, down, up, and toward zero.

namespace __hip {

// To the floating type `To`, down or up. The nearest value is right, or else its neighbour is.
template <class To, class From> To round_toward(From x, bool is_down) {
  To nearest = To(x);
  // The nearest may be past every `From`, and then cannot be converted back.
  bool is_huge = __builtin_isinf(nearest);
  if constexpr (__is_integral(From))
    is_huge |= double(nearest) >= 2.0 * double(From(1) << (8 * sizeof(From) - 1 - __is_signed(From)));
  else is_huge = false;
  bool is_above = is_huge ? nearest > 0 : From(nearest) > x;
  bool is_below = is_huge ? nearest < 0 : From(nearest) < x;
  if (!(is_down ? is_above : is_below)) return nearest;
  using Bits = std::conditional_t<sizeof(To) == 2, short, std::conditional_t<sizeof(To) == 4, int, long>>;
  Bits bits = __builtin_bit_cast(Bits, nearest);
  return __builtin_bit_cast(To, Bits(is_down == (bits < 0) ? bits + 1 : bits - 1));
}

} // namespace __hip

// `Native` is the arithmetic type behind `From` or `To`.
#define TO_INTEGER(name, To, From, Native)                                      \
  To name##_rn(From x) { return (To)(__builtin_elementwise_rint(Native(x))); }  \
  To name##_rd(From x) { return (To)(__builtin_elementwise_floor(Native(x))); } \
  To name##_ru(From x) { return (To)(__builtin_elementwise_ceil(Native(x))); }  \
  To name##_rz(From x) { return (To)(Native(x)); }

#define TO_FLOAT(name, To, From, Native)                                     \
  To name##_rn(From x) { return (To)(Native(x)); }                           \
  To name##_rd(From x) { return To(__hip::round_toward<Native>(x, true)); }  \
  To name##_ru(From x) { return To(__hip::round_toward<Native>(x, false)); } \
  To name##_rz(From x) { return To(__hip::round_toward<Native>(x, x > 0)); }

#define INTEGER_CONVERSION(word, Integer, name, T, Native, Wide) \
  TO_INTEGER(__##name##2##word, Integer, T, Wide)                \
  TO_FLOAT(__##word##2##name, T, Integer, Native)

// `Wide` holds every value of the floating type `T`.
#define INTEGER_CONVERSIONS(...)                  \
  INTEGER_CONVERSION(int, int, __VA_ARGS__)       \
  INTEGER_CONVERSION(uint, unsigned, __VA_ARGS__) \
  INTEGER_CONVERSION(ll, long long, __VA_ARGS__)  \
  INTEGER_CONVERSION(ull, unsigned long long, __VA_ARGS__)

INTEGER_CONVERSIONS(float, float, float, float)
INTEGER_CONVERSIONS(double, double, double, double)
TO_FLOAT(__double2float, float, double, float)
