// Declares for HIP the `__ockl_*` functions that device.h defines.
#pragma once

#define OCKL_INTEGER(T, t)    \
  T __ockl_clz_##t(T);        \
  T __ockl_ctz_##t(T);        \
  T __ockl_popcount_##t(T);   \
  T __ockl_bitrev_##t(T);     \
  T __ockl_add_sat_##t(T, T); \
  T __ockl_sub_sat_##t(T, T); \
  T __ockl_mul_hi_##t(T, T);

extern "C" {
OCKL_INTEGER(int, i32)
OCKL_INTEGER(unsigned, u32)
OCKL_INTEGER(long, i64)
OCKL_INTEGER(unsigned long, u64)
int __ockl_mul24_i32(int, int);
unsigned __ockl_mul24_u32(unsigned, unsigned);
__global char *__printf_alloc(unsigned);
unsigned __ockl_lane_u32();
unsigned __ockl_activelane_u32();
unsigned __ockl_get_work_dim();
unsigned long __ockl_get_local_linear_id();
unsigned long __ockl_get_global_linear_id();
unsigned long __ockl_get_global_offset(unsigned);
unsigned long __ockl_get_local_id(unsigned);
unsigned long __ockl_get_group_id(unsigned);
unsigned long __ockl_get_global_id(unsigned);
unsigned long __ockl_get_local_size(unsigned);
unsigned long __ockl_get_enqueued_local_size(unsigned);
unsigned long __ockl_get_num_groups(unsigned);
unsigned long __ockl_get_global_size(unsigned);
}
