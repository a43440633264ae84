// The kernels of `wavesmith selftest`. Each work-item replaces its own word of `data`, which starts random.
// After those words come as many of input, and then as many for atomics.

#define ITEMS 512
#define KERNEL(name) \
  __device__ unsigned name##_of(unsigned x, unsigned i, const unsigned *input); \
  extern "C" __global__ void __launch_bounds__(128) name(unsigned *data) { \
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x; \
    data[i] = name##_of(data[i], i, data + ITEMS); \
  } \
  __device__ unsigned name##_of(unsigned x, unsigned i, const unsigned *input)

// From 1 to 2.
__device__ float real(unsigned bits) { return __uint_as_float(0x3f800000 | bits >> 9); }

KERNEL(dispatch) { return x ^ (gridDim.x << 24 | blockDim.x << 16 | warpSize << 10 | i); }

KERNEL(integers) {
  unsigned long long wide = (unsigned long long)x * input[i] + (x >> 3);
  return x / (input[i] >> 12 | 1) + int(x) % 1000 + wide % (x | 5ull << 32) + __popc(x) + (short)x * (char)input[i];
}

KERNEL(floats) { return __float_as_uint(sqrtf(fmaf(real(x), real(input[i]), 0.3f) / real(~x))); }

KERNEL(doubles) { return __double_as_longlong(sqrt(real(x) / (real(input[i]) + 0.1))) >> 7; }

KERNEL(halves) {
  __half2 a = __floats2half2_rn(real(x), real(~x)), b = __floats2half2_rn(real(input[i]), -3.0f);
  return __builtin_bit_cast(unsigned, __hfma2(a, b, a));
}

KERNEL(transcendentals) { return __float_as_uint(expf(real(x)) + log2f(real(~x)) + sinf(real(input[i]))); }

KERNEL(divergence) {
  for (unsigned step = 0; step < (input[i] & 31); step++) {
    if (x % 7 == 0) break;
    if (x & 4) x = x * 3 + input[x % ITEMS];
    else while (x & 1) x = x >> 1 ^ step << 9;
  }
  return x;
}

KERNEL(lds) {
  __shared__ unsigned sums[128];
  for (unsigned stride = 1; stride < 128; stride *= 2) {
    sums[threadIdx.x] = x;
    __syncthreads();
    x += threadIdx.x >= stride ? sums[threadIdx.x - stride] : 0;
    __syncthreads();
  }
  return x;
}

KERNEL(cross_lane) {
  x += __builtin_amdgcn_update_dpp(0, x, 0x111, 15, 15, false);
  return __shfl_xor(x, 5) + __builtin_amdgcn_readfirstlane(x) + __popcll(__ballot(x & 16));
}

KERNEL(atomics) {
  __shared__ unsigned counts[8];
  counts[threadIdx.x % 8] = 0;
  __syncthreads();
  atomicAdd(&counts[x % 8], x >> 8);
  __syncthreads();
  atomicMax(const_cast<unsigned *>(input) + ITEMS + x % 16, x);
  return counts[i % 8];
}

KERNEL(scratch) {
  unsigned table[300];
  for (int k = 0; k < 300; k++) table[k] = input[k] ^ x;
  for (int k = 0; k < 8; k++) x += table[(x >> 4) % 300]++;
  return x;
}

__device__ __noinline__ unsigned mixed(unsigned a, unsigned b) { return (a ^ b >> 7) * 0x9e3779b1; }

KERNEL(calls) { return x & 1 ? mixed(x, i) + mixed(input[i], x) : mixed(i, x); }

__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

KERNEL(constants) { return primes[x % 8] * primes[blockIdx.x]; }

// Small whole numbers keep the sums exact, whatever their order.
#define VECTOR(type, lanes) type __attribute__((ext_vector_type(lanes)))
#define MATRIX(builtin, inputs, outputs, seed, ...) \
  KERNEL(matrix) { \
    VECTOR(_Float16, inputs) a, b; \
    VECTOR(float, outputs) c = 1; \
    for (int k = 0; k < inputs; k++) a[k] = input[seed] >> 2 * k & 3, b[k] = input[seed + 1] >> 2 * k & 3; \
    c = builtin(a, b, c __VA_OPT__(,) __VA_ARGS__); \
    for (int k = 0; k < outputs; k++) x = x * 31 + unsigned(c[k]); \
    return x; \
  }
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x16f16)
MATRIX(__builtin_amdgcn_mfma_f32_16x16x16f16, 4, 4, threadIdx.x, 0, 0, 0)
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12)
MATRIX(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12, 8, 8, threadIdx.x)
#elif __has_builtin(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32) && defined(__GFX11__)
MATRIX(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32, 16, 8, threadIdx.x % 16)
#endif
