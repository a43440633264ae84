// A thread's place in its launch, and how threads wait for each other and exchange values.

struct __hip_coordinates {
  unsigned x, y, z;

  // To `dim3` or `uint3`. As a template, it spares most kernels the declarations of those.
  template <class T>
    requires(__is_constructible(T, unsigned, unsigned, unsigned) && sizeof(T) == 3 * sizeof(unsigned))
  constexpr operator T() const {
    return T(x, y, z);
  }
};

// The hidden arguments of a kernel start with the number of its workgroups along each axis.
#define BLOCK_COUNT(axis) ((const __constant unsigned *)__builtin_amdgcn_implicitarg_ptr())[axis]

#define COORDINATES(name, legacy, x, y, z)                                    \
  __attribute__((computed, device)) const __hip_coordinates name = {x, y, z}; \
  __attribute__((computed, device)) const unsigned legacy##_x = x;            \
  __attribute__((computed, device)) const unsigned legacy##_y = y;            \
  __attribute__((computed, device)) const unsigned legacy##_z = z;
#define BUILTIN_COORDINATES(name, legacy, stem) \
  COORDINATES(name, legacy, __builtin_amdgcn_##stem##_x(), __builtin_amdgcn_##stem##_y(), __builtin_amdgcn_##stem##_z())

BUILTIN_COORDINATES(threadIdx, hipThreadIdx, workitem_id)
BUILTIN_COORDINATES(blockIdx, hipBlockIdx, workgroup_id)
BUILTIN_COORDINATES(blockDim, hipBlockDim, workgroup_size)
COORDINATES(gridDim, hipGridDim, BLOCK_COUNT(0), BLOCK_COUNT(1), BLOCK_COUNT(2))

constexpr int warpSize = __builtin_amdgcn_wavefrontsize();

#define DEVICE __attribute__((device))

DEVICE unsigned __mbcnt_lo(unsigned mask, unsigned start) { return __builtin_amdgcn_mbcnt_lo(mask, start); }
DEVICE unsigned __mbcnt_hi(unsigned mask, unsigned start) { return __builtin_amdgcn_mbcnt_hi(mask, start); }

DEVICE unsigned __lane_id() {
  unsigned low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  if (__builtin_amdgcn_wavefrontsize() == 32) return low;
  return __builtin_amdgcn_mbcnt_hi(~0u, low);
}

DEVICE unsigned long __lanemask_eq() { return 1ul << __lane_id(); }
DEVICE unsigned long __lanemask_lt() { return __lanemask_eq() - 1; }
DEVICE unsigned long __lanemask_le() { return __lanemask_lt() | __lanemask_eq(); }
DEVICE unsigned long __lanemask_gt() { return ~__lanemask_le() & ~0ul >> (64 - warpSize); }
DEVICE unsigned long __lanemask_ge() { return __lanemask_gt() | __lanemask_eq(); }

// Barriers and fences.

DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A wave's lanes run together, so only the order of their accesses needs keeping.
DEVICE void __syncwarp(unsigned long long = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__attribute__((device, noreturn)) void __trap() { __builtin_trap(); }

// Clocks.

DEVICE long long clock64() { return __builtin_readcyclecounter(); }
DEVICE long long __clock64() { return __builtin_readcyclecounter(); }
DEVICE long long __clock() { return __builtin_readcyclecounter(); }
DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }
C_FUNCTION(clock_t, clock, (), { return __builtin_readcyclecounter(); })

// Votes. The `_sync` forms act on those lanes of their mask that are running.

DEVICE unsigned long long __ballot(int vote) {
  if (__builtin_amdgcn_wavefrontsize() == 32) return __builtin_amdgcn_ballot_w32(vote != 0);
  return __builtin_amdgcn_ballot_w64(vote != 0);
}

DEVICE unsigned long long __ballot64(int vote) { return __ballot(vote); }
DEVICE unsigned long long __activemask() { return __ballot(1); }
DEVICE int __any(int vote) { return __ballot(vote) != 0; }
DEVICE int __all(int vote) { return __ballot(!vote) == 0; }
DEVICE unsigned long long __ballot_sync(unsigned long long mask, int vote) { return __ballot(vote) & mask; }
DEVICE int __any_sync(unsigned long long mask, int vote) { return (__ballot(vote) & mask) != 0; }
DEVICE int __all_sync(unsigned long long mask, int vote) { return (__ballot(!vote) & mask) == 0; }

namespace __hip {

DEVICE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

template <class T> struct words {
  int all[(sizeof(T) + 3) / 4];
};

// The value that another lane has.
template <class T> DEVICE T from_lane(T value, int lane) {
  if constexpr (sizeof(T) == 4 && __is_trivially_copyable(T)) {
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(lane << 2, __builtin_bit_cast(int, value)));
  } else {
    words<T> parts = {};
    __builtin_memcpy(&parts, __builtin_addressof(value), sizeof(T));
#pragma unroll
    for (unsigned index = 0; index < sizeof(parts) / 4; ++index)
      parts.all[index] = __builtin_amdgcn_ds_bpermute(lane << 2, parts.all[index]);
    __builtin_memcpy(__builtin_addressof(value), &parts, sizeof(T));
    return value;
  }
}

// Combines the values of the lanes in a mask, in the order of the lanes unless it is the whole wave.
template <class T, class F> DEVICE T reduce_lanes(unsigned long long mask, T value, F combine) {
  mask &= __activemask();
  if (__builtin_popcountll(mask) == warpSize) {
#pragma unroll
    for (int distance = 1; distance < warpSize; distance *= 2)
      value = combine(value, __hip::from_lane(value, __lane_id() ^ distance));
    return value;
  }
  T total = __hip::from_lane(value, __builtin_ctzll(mask));
  while (mask &= mask - 1) total = combine(total, __hip::from_lane(value, __builtin_ctzll(mask)));
  return total;
}

} // namespace __hip

// Each wave counts its own votes, so no counter has to be cleared.
DEVICE int __syncthreads_count(int vote) {
  __attribute__((shared)) int counts[1024 / warpSize];
  counts[__hip::rank_in_block() / warpSize] = __builtin_popcountll(__ballot(vote));
  __syncthreads();
  int sum = 0;
  for (unsigned wave = 0; wave * warpSize < __hip::block_size(); ++wave) sum += counts[wave];
  __syncthreads();
  return sum;
}

DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

// Shuffles, within runs of `width` lanes. `source` is the lane to read, from `self` and `operand`.

#define SHUFFLE(name, Operand, source)                                                                          \
  template <class T> DEVICE auto name(T value, Operand operand, int width = warpSize) {                         \
    int self = __lane_id();                                                                                     \
    if constexpr (__is_integral(T)) return __hip::from_lane(+value, source);                                    \
    else return __hip::from_lane(value, source);                                                                \
  }                                                                                                             \
  template <class T> DEVICE T name##_sync(unsigned long long, T value, Operand operand, int width = warpSize) { \
    return ::name(value, operand, width);                                                                       \
  }

SHUFFLE(__shfl, int, (self & -width) + (operand & (width - 1)))
SHUFFLE(__shfl_up, unsigned, (self & (width - 1)) < operand ? self : self - operand)
SHUFFLE(__shfl_down, unsigned, (self & (width - 1)) + operand >= width ? self : self + operand)
SHUFFLE(__shfl_xor, int, (self ^ operand) >= (self & -width) + width ? self : self ^ operand)

#define LANE_PERMUTATION(name)                                                                              \
  DEVICE unsigned __hip_##name(int index, unsigned value) { return __builtin_amdgcn_##name(index, value); } \
  DEVICE float __hip_##name##f(int index, float value) {                                                    \
    return __builtin_bit_cast(float, __builtin_amdgcn_##name(index, __builtin_bit_cast(int, value)));       \
  }
LANE_PERMUTATION(ds_bpermute)
LANE_PERMUTATION(ds_permute)

// HIP's macros for these two pass the operands that must be constants as template arguments.
template <int Pattern, class T> DEVICE T __hip_ds_swizzle_N(T value) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_swizzle(__builtin_bit_cast(int, value), Pattern));
}
template <int Control, int Rows, int Banks, bool ReadsZero> DEVICE int __hip_move_dpp_N(int value) {
  return __builtin_amdgcn_mov_dpp(value, Control, Rows, Banks, ReadsZero);
}

extern "C" {
DEVICE int __ockl_wfany_i32(int vote) { return __any(vote); }
DEVICE int __ockl_wfall_i32(int vote) { return __all(vote); }
}

// The lanes whose value has the same bits. Each round settles all the lanes that match one.
template <class T> DEVICE unsigned long long __match_any(T value) {
  unsigned long long own = 0;
  for (unsigned long long pending = __activemask(); pending != 0;) {
    T other = __hip::from_lane(value, __builtin_ctzll(pending));
    bool is_same = ::memcmp(&other, &value, sizeof(T)) == 0;
    unsigned long long same = __ballot(is_same);
    own = is_same ? same : own;
    pending &= ~same;
  }
  return own;
}

template <class T> DEVICE unsigned long long __match_any_sync(unsigned long long mask, T value) {
  return ::__match_any(value) & mask;
}

template <class T> DEVICE unsigned long long __match_all_sync(unsigned long long mask, T value, int *all_match) {
  mask &= __activemask();
  *all_match = (::__match_any(value) & mask) == mask;
  return *all_match ? mask : 0;
}

template <class T> DEVICE unsigned long long __match_all(T value, int *all_match) {
  return ::__match_all_sync(~0ull, value, all_match);
}

#define WAVE_REDUCTION(name, combined)                                                   \
  template <class T> DEVICE T __reduce_##name##_sync(unsigned long long mask, T value) { \
    return __hip::reduce_lanes(mask, value, [](T a, T b) -> T { return combined; });     \
  }
WAVE_REDUCTION(add, a + b)
WAVE_REDUCTION(min, ::min(a, b))
WAVE_REDUCTION(max, ::max(a, b))
WAVE_REDUCTION(and, a &b)
WAVE_REDUCTION(or, a | b)
WAVE_REDUCTION(xor, a ^ b)

// Loads and stores with a hint for the cache, which they ignore.

#define PLAIN_LOAD(name) \
  template <class T> DEVICE T name(const T *address) { return *address; }
#define PLAIN_STORE(name) \
  template <class T> DEVICE void name(T *address, std::type_identity_t<T> value) { *address = value; }
PLAIN_LOAD(__ldg)
PLAIN_LOAD(__ldca)
PLAIN_LOAD(__ldcg)
PLAIN_LOAD(__ldcs)
PLAIN_STORE(__stcg)
PLAIN_STORE(__stcs)
