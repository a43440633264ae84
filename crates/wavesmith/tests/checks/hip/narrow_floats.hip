#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

static_assert(sizeof(half) == 2 && alignof(half2) == 4 && __is_trivial(half2) && sizeof(__hip_fp8x4_e4m3_fnuz) == 4);

__device__ int test_half(int one) {
  half a = 1.5f * one, b = 2;
  CHECK(float(a * b - a) == 1.5f && a < b && int(++b) == 3 && __half_raw(a).x == 0x3e00);
  CHECK(__half_as_ushort(__float2half_ru(1.0001f * one)) == 0x3c01 && float(__int2half_rz(70000 * one)) == 65504);
  CHECK(__half2int_rn(a) == 2 && __hisinf(-half(1e6f * one)) == -1 && __hneu(a, __ushort_as_half(0x7e00)));
  volatile half held = a;
  held = b;
  CHECK(half(held) == b && amd_mixed_dot(half2(a, b), half2(2, 4), 1, false) == 16);
  half2 pair = __hfma2(half2(a, b), __float2half2_rn(2), {1, -7});
  CHECK(__half22float2(pair) == float2(4, -1) && __hgt2_mask(pair, {0, 0}) == 0xffff);
  CHECK(__lowhigh2highlow(__hadd2_sat(pair, pair)) == half2(0, 1) && float(h2sqrt(pair).x) == 2);
  return 0;
}

__device__ int test_bfloat16(int one) {
  __hip_bfloat16 a = 257.0f * one;
  CHECK(float(a) == 256 && float(__float2bfloat16(259.0f * one)) == 260 && float(__hmax(a, -a)) == 256);
  CHECK(__bfloat1622float2(__bfloat162bfloat162(a) / __hip_bfloat162(2, 4)) == float2(128, 64));
  CHECK(hip_bfloat16(259.0f * one, hip_bfloat16::truncate).data == 0x4381 && float(hip_bfloat16(one) + hip_bfloat16(2)) == 3);
  return 0;
}

__device__ int test_fp8(int one) {
  for (auto kind : {__HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ}) {
    for (int bits = threadIdx.x; bits < 256; bits += blockDim.x) {
      float value = half(__hip_cvt_fp8_to_halfraw(bits, kind));
      CHECK(isnan(value) || __hip_cvt_float_to_fp8(value, __HIP_NOSAT, kind) == bits);
      CHECK(isnan(value) || __hip_cvt_double_to_fp8(value, __HIP_SATFINITE, kind) == bits);
    }
  }
  CHECK(float(__hip_fp8_e4m3(1000 * one)) == 448 && float(__hip_fp8_e4m3_fnuz(-1000.0f * one)) == -240);
  CHECK(float(__hip_fp8_e4m3(17.0f * one)) == 16 && float(__hip_fp8_e4m3(19.0f * one)) == 20);
  CHECK(__hip_fp8_e5m2_fnuz(-1e-9f * one).__x == 0 && __hip_cvt_float_to_fp8(1e6f * one, __HIP_NOSAT, __HIP_E5M2) == 0x7c);
  CHECK(float4(__hip_fp8x4_e5m2(float4(one, 2, -3, 0x1p-16f))) == float4(1, 2, -3, 0x1p-16f));
  return 0;
}
