#include <hip/hip_complex.h>
#include <hip/hip_runtime.h>

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(double4) == 32 && alignof(char2) == 2);

constexpr int test_operators(int one) {
  int4 a = make_int4(one, 2, 3, 4);
  a += a * 2 - int4(one);
  CHECK(a == int4(2, 5, 8, 11) && -a % 3 == -2 && (1 << a).y == 32 && a != 2);
  uchar3 bytes{255, one, 0};
  CHECK(bytes + 1 == uchar3(0, 2, 1) && (~bytes).z == 255);
  CHECK(hipCdivf(make_hipFloatComplex(-5, 10 * one), make_hipFloatComplex(3, 4)) == float2(1, 2));
  return 0;
}

// As rocWMMA extends them.
template <> struct HIP_vector_base<int, 8> {
  int __attribute__((ext_vector_type(8))) data;
  __device__ explicit HIP_vector_base(int all) : data(all) {}
};

__device__ int test_storage(int one) {
  int4 four(one);
  four.data += four.data;
  CHECK((four++).w == 2 && four[3 * one] == 3);
  HIP_vector_type<int, 8> eight(one);
  CHECK((eight * 3 - eight).data[7] == 2 && -eight == -1);
  return 0;
}

__device__ int test_integers(int one) {
  CHECK(__clz(one - 1) == 32 && __ffs(8 * one) == 4 && __brev(one) == 1u << 31 && __mul24(0xffffff * one, 2) == -2);
  CHECK(__byte_perm(0x33221100 * one, 0x77665544, 0x0527) == 0x00552277 && __funnelshift_lc(5, 6, 40 * one) == 5);
  CHECK(__hadd(0x7fffffff, 0x7ffffffd * one) == 0x7ffffffe && __sad(-3, one, 10) == 14 && __fns64(0b10110, 0, 2 * one) == 2);
  CHECK(amd_mixed_dot(char4(-one, 2, 3, 4), char4(2), 1, false) == 17);
  CHECK(amd_mixed_dot(ushort2(0xffff), ushort2(0xffff * one), 1u, true) == ~0u);
  CHECK(min(one, 2u) == 1 && max(1.5f, one) == 1.5f && min(3LL, 2LL * one) == 2);
  return 0;
}

__device__ int test_rounding(int one) {
  CHECK(__float2int_rn(2.5f * one) == 2 && __float2int_rd(-0.5f * one) == -1 && __double2ull_ru(1.25 * one) == 2);
  CHECK(__int2float_rd(0x7fffffff * one) == 0x1.fffffep30f && __int2float_ru(0x7fffffff * one) == 0x1p31f);
  CHECK(__int2float_rz(-16777219 * one) == -16777218 && __uint2float_rz(~0u * one) == 0x1.fffffep31f);
  CHECK(__double2float_ru(1e-60 * one) == 0x1p-149f && __double2float_rz(-1e60 * one) == -0x1.fffffep127f);
  return 0;
}
