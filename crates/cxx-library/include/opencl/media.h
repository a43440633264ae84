// AMD's media operations (`cl_amd_media_ops` and `cl_amd_media_ops2`), and Khronos's on bits and packed bytes.

template <class A, class B, class C> auto amd_bitalign(A high, B low, C bits) {
  typedef SHARED(__builtin_elementwise_max(high, low), bits) Shared;
  typedef __like<uint, Shared> U;
  return __builtin_elementwise_fshr(CONVERTED(U, (Shared)high), CONVERTED(U, (Shared)low), CONVERTED(U, (Shared)bits));
}

template <class A, class B, class C> auto amd_bytealign(A high, B low, C bytes) {
  return amd_bitalign(high, low, (bytes & 3) << 3);
}

template <class T, class B, class C> T amd_bfe(T x, B first, C width) {
  static_assert(!IS_FLOAT(T) && BITS(T) == 32, "this function takes integers of 32 bits");
  typedef __like<uint, T> U;
  U unused = -(U)width & 31;
  return unused == 0 ? (T)0 : AS(T, AS(U, x >> ((U)first & 31)) << unused) >> unused;
}

template <class A, class B> auto amd_bfm(A width, B first) {
  typedef __like<uint, SHARED(width, first)> U;
  return (((U)1 << ((U)width & 31)) - 1) << ((U)first & 31);
}

uint amd_pack(float4 v) {
  uint packed = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) packed = __builtin_amdgcn_cvt_pk_u8_f32(v[i], i, packed);
  return packed;
}

#define UNPACK(byte) \
  template <class T> auto amd_unpack##byte(T x) { return __builtin_convertvector(x >> 8 * byte & 0xff, __like<float, T>); }
UNPACK(0)
UNPACK(1)
UNPACK(2)
UNPACK(3)

// An operation on each lane, whose first and last operands have the type `Wide`.
#define MEDIA(name, Wide, result)                                                     \
  Wide __amd_##name(Wide a, uint b, Wide c) { return result; }                        \
  template <class A, class B, class C> auto amd_##name(A a, B b, C c) {               \
    return __builtin_lanewise(__amd_##name, (__like<Wide, A>)a, (__like<uint, A>)b, (__like<Wide, A>)c); \
  }

MEDIA(lerp, uint, __builtin_amdgcn_lerp(a, b, c))
MEDIA(sad, uint, __builtin_amdgcn_sad_u8(a, b, c))
MEDIA(sadhi, uint, __builtin_amdgcn_sad_hi_u8(a, b, c))
MEDIA(sadw, uint, __builtin_amdgcn_sad_u16(a, b, c))
MEDIA(sadd, uint, abs_diff(a, b) + c)
MEDIA(msad, uint, __builtin_amdgcn_msad_u8(a, b, c))
MEDIA(mqsad, ulong, __builtin_amdgcn_mqsad_pk_u16_u8(a, b, c))
MEDIA(qsad, ulong, __four_sads(a, b, c))

ulong __four_sads(ulong window, uint reference, ulong sums) {
  if (__builtin_amdgcn_is_invocable(__builtin_amdgcn_qsad_pk_u16_u8))
    return __builtin_amdgcn_qsad_pk_u16_u8(window, reference, sums);
  ushort4 each = AS(ushort4, sums);
#pragma unroll
  for (int i = 0; i < 4; i++) each[i] = __builtin_amdgcn_sad_u8(window >> 8 * i, reference, each[i]);
  return AS(ulong, each);
}

uint amd_sad4(uint4 a, uint4 b, uint sum) {
#pragma unroll
  for (int i = 0; i < 4; i++) sum = __builtin_amdgcn_sad_u8(a[i], b[i], sum);
  return sum;
}

template <class A, class B, class C> auto amd_min3(A a, B b, C c) { return min(min(a, b), c); }
template <class A, class B, class C> auto amd_max3(A a, B b, C c) { return max(max(a, b), c); }
template <class A, class B, class C> auto amd_median3(A a, B b, C c) { return max(min(a, b), min(max(a, b), c)); }

// `cl_khr_extended_bit_ops`.

template <class T> T bit_reverse(T x) { return __builtin_elementwise_bitreverse(x); }

template <class T> T bitfield_insert(T base, T field, uint first, uint width) {
  T mask = (ELEMENT(T))(width == 0 ? 0 : ~0ul >> (64 - width) << first);
  return (base & ~mask) | (AS(T, (__unsigned_of<T>)(AS(__unsigned_of<T>, field) << first)) & mask);
}

#define BITFIELD_EXTRACT(sign)                                                          \
  template <class T> auto bitfield_extract_##sign(T x, uint first, uint width) {        \
    typedef __##sign##_of<T> Result;                                                    \
    __unsigned_of<T> raised = AS(__unsigned_of<T>, x) << (BITS(T) - first - width);     \
    return width == 0 ? (Result)0 : (Result)(AS(Result, raised) >> (BITS(T) - width));  \
  }
BITFIELD_EXTRACT(signed)
BITFIELD_EXTRACT(unsigned)
