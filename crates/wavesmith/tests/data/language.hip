// `one` is 1, but the compiler cannot know that.
#include <hip/hip_runtime.h>
#include <vector>
using namespace std;

constexpr int SIZE = 2 + 2;
using Bytes = unsigned char __attribute__((ext_vector_type(SIZE)));
struct Pair { int first; float second; };
__constant__ int weights[SIZE] = {1, 2, 3, 4};
static_assert(sizeof(float3) == 12 && sizeof(Pair) == 8, "layout");

__device__ void swap(int &a, int &b) { const auto t = a; a = b; b = t; }
__device__ int &larger(int &a, const int &b) { return *(a > b ? &a : const_cast<int *>(&b)); }
__device__ int kind(int) { return 1; }
__device__ int kind(double) { return 2; }
__device__ int kind(const float *) { return 3; }
__device__ __forceinline__ Pair make_pair(int n) { return {n, n / 2.0f}; }
__device__ __noinline__ int twice(int n) { return 2 * n; }
__device__ __noinline__ int thrice(int n) { return 3 * n; }
void host_only() { launch<<<1, 2>>>(std::vector<int>()); }

extern "C" __global__ void __launch_bounds__(32) test(int *out, int one) {
  __shared__ float tile[32];
  __shared__ unsigned total;
  tile[threadIdx.x] = threadIdx.x;
  total = 0;
  __syncthreads();
  atomicAdd(&total, 2);
  const int neighbour = __shfl_xor(int(threadIdx.x), 1), below = __shfl_down(threadIdx.x, 3, 4);
  const double far = __shfl(1.5 * threadIdx.x, 30);
  const auto votes = __ballot(threadIdx.x % 2);
  __syncthreads();
  const int thirds = __syncthreads_count(hipThreadIdx_x % 3 == 0), all = __syncthreads_and(threadIdx.x);
  if (threadIdx.x != 0) return;
  const std::uint32_t max = std::max(one, 2);
  CHECK(thirds == 11 && !all && max == 2 && __FUNCTION__[0] == 't' && atomicAdd_system(&total, 0) == 64);
  CHECK(__byte_perm(0x33221100, 0x77665544 * one, 0x4071) == 0x44007711 && __funnelshift_l(1u << 31, one, 33) == 3);
  CHECK(__mul24(0x1ffffff * one, 5) == -5 && __float2int_rn(2.5f * one) == 2 && lroundf(-2.5f * one) == -3);
  const __half2 halves = __hfma2(__floats2half2_rn(one, 2), __float2half2_rn(3), __half2half2(0.5f));
  CHECK(__half22float2(halves).y == 6.5f && __hgt(__high2half(halves), __hneg(__low2half(halves))));
  CHECK(neighbour == 1 && below == 3 && far == 45 && votes == 0xaaaaaaaa && total == 64 && tile[31 * one] == 31);
  CHECK(blockDim.x == 32 && gridDim.y == 1 && blockIdx.z == 0 && warpSize == 32 && weights[one] == 2);

  int a = one, b{5}, &alias = a;
  swap(alias, b);
  larger(a, 2) += 1;
  CHECK(a == 6 && b == 1 && kind('c') == 1 && kind(1.0f) == 2 && kind(tile) == 3 && kind(true) == 1);
  auto pair = make_pair(3 * one);
  pair = {pair.first + 1, pair.second};
  CHECK(pair.first == 4 && static_cast<int>(pair.second * 2) == 3 && Pair{one}.second == 0 && (float(one) / 2) == 0.5f);
  CHECK(__builtin_bit_cast(Bytes, 0x01020304 * one).y == 3 && reinterpret_cast<int &>(pair.second) == 0x3fc00000);
  CHECK(make_float3(1, 2, one).z == 1 && (make_int2(one, 2) * 3).y == 6 && float(__bf16(257.0f * one)) == 256 && _Float16(2049 * one) == 2048);
  int (*function)(int) = one ? twice : &thrice;
  CHECK(function(4) == 8 && fmaxf(one, 2) == 2 && sqrt(4 * one) == 2 && __ffs(8 * one) == 4 && min(one, -1) == -1 && &a != nullptr);
}
