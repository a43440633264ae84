// `__ockl_*`, which are mostly OpenCL's functions under other names, and the allocator of `printf`.

#define OCKL_INTEGER(T, t)                                                 \
  T __ockl_clz_##t(T x) { return clz(x); }                                 \
  T __ockl_ctz_##t(T x) { return ctz(x); }                                 \
  T __ockl_popcount_##t(T x) { return popcount(x); }                       \
  T __ockl_bitrev_##t(T x) { return __builtin_elementwise_bitreverse(x); } \
  T __ockl_add_sat_##t(T x, T y) { return add_sat(x, y); }                 \
  T __ockl_sub_sat_##t(T x, T y) { return sub_sat(x, y); }                 \
  T __ockl_mul_hi_##t(T x, T y) { return mul_hi(x, y); }
#define OCKL_BY_AXIS(name) \
  size_t __ockl_##name(uint axis) { return name(axis); }

extern "C" {
OCKL_INTEGER(char, i8)
OCKL_INTEGER(uchar, u8)
OCKL_INTEGER(short, i16)
OCKL_INTEGER(ushort, u16)
OCKL_INTEGER(int, i32)
OCKL_INTEGER(uint, u32)
OCKL_INTEGER(long, i64)
OCKL_INTEGER(ulong, u64)

int __ockl_mul24_i32(int x, int y) { return mul24(x, y); }
uint __ockl_mul24_u32(uint x, uint y) { return mul24(x, y); }

OCKL_BY_AXIS(get_global_offset)
OCKL_BY_AXIS(get_local_id)
OCKL_BY_AXIS(get_group_id)
OCKL_BY_AXIS(get_global_id)
OCKL_BY_AXIS(get_local_size)
OCKL_BY_AXIS(get_enqueued_local_size)
OCKL_BY_AXIS(get_num_groups)
OCKL_BY_AXIS(get_global_size)

uint __ockl_get_work_dim() { return get_work_dim(); }
size_t __ockl_get_local_linear_id() { return get_local_linear_id(); }
size_t __ockl_get_global_linear_id() { return get_global_linear_id(); }

uint __ockl_lane_u32() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

uint __ockl_activelane_u32() {
  uint low = __builtin_amdgcn_mbcnt_lo(__builtin_amdgcn_read_exec_lo(), 0);
  return __builtin_amdgcn_mbcnt_hi(__builtin_amdgcn_read_exec_hi(), low);
}

// Reserves room in the printf buffer, whose first words are the bytes used and its size. Its address is a
// hidden argument. An addition would count records that do not fit, and the runtime would read them.
__global char *__printf_alloc(uint bytes) {
  __global uint *heading = HIDDEN_ARGUMENTS(__global uint *)[9];
  uint used = __scoped_atomic_load_n(heading, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  uint size = heading[1];
  do {
    if (8ul + used + bytes > size) return nullptr;
  } while (!__scoped_atomic_compare_exchange_n(heading, &used, used + bytes, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                               __MEMORY_SCOPE_DEVICE));
  return (__global char *)(heading + 2) + used;
}
}
