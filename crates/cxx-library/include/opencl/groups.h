// The sub-group and work-group functions. A sub-group is a wave.

#include "lanes.h"

uint __work_group_size() { return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2); }

uint get_max_sub_group_size() {
  uint items = (uint)get_enqueued_local_size(0) * (uint)get_enqueued_local_size(1) * (uint)get_enqueued_local_size(2);
  return __builtin_elementwise_min(items, WAVE_SIZE);
}

uint get_enqueued_num_sub_groups() {
  uint items = (uint)get_enqueued_local_size(0) * (uint)get_enqueued_local_size(1) * (uint)get_enqueued_local_size(2);
  return (items + WAVE_SIZE - 1) / WAVE_SIZE;
}

uint get_num_sub_groups() { return (__work_group_size() + WAVE_SIZE - 1) / WAVE_SIZE; }
uint get_sub_group_id() { return __lanes::first((uint)get_local_linear_id()) / WAVE_SIZE; }
uint get_sub_group_local_id() { return __lanes::own(); }
uint get_sub_group_size() { return __builtin_elementwise_min(__work_group_size() - get_sub_group_id() * WAVE_SIZE, WAVE_SIZE); }

void sub_group_barrier(unsigned flags) {
  if (flags) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  if (flags) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

void sub_group_barrier(unsigned flags, unsigned scope) {
  sub_group_barrier(flags);
  if (scope != __OPENCL_MEMORY_SCOPE_SUB_GROUP) atomic_work_item_fence(flags, __ATOMIC_ACQ_REL, scope);
}

// The type in which a group function takes its argument.
template <class T> using __grouped = __type_pack_element<(__is_same(T, bool) || __is_enum(T)), T, int>;

// Votes.

int sub_group_any(int vote) { return __lanes::ballot(vote != 0) != 0; }
int sub_group_all(int vote) { return __lanes::ballot(vote == 0) == 0; }
int sub_group_non_uniform_any(int vote) { return sub_group_any(vote); }
int sub_group_non_uniform_all(int vote) { return sub_group_all(vote); }
int sub_group_elect() { return __lanes::own() == __lanes::first(__lanes::own()); }

template <class T> int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == __lanes::first<__grouped<T>>(x)); }

// Ballots. Only the bits of the sub-group's lanes count.

uint4 __as_ballot(ulong mask) { return uint4{(uint)mask, (uint)(mask >> 32), 0, 0}; }
ulong __ballot_mask(uint4 ballot) { return AS(ulong, ballot.xy) & ~0ul >> (64 - get_sub_group_size()); }

uint4 sub_group_ballot(int vote) { return __as_ballot(__lanes::ballot(vote != 0)); }
int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return AS(ulong, ballot.xy) >> lane & 1; }
int sub_group_inverse_ballot(uint4 ballot) { return sub_group_ballot_bit_extract(ballot, __lanes::own()); }
uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcountl(__ballot_mask(ballot)); }
uint sub_group_ballot_find_lsb(uint4 ballot) { return __builtin_ctzl(__ballot_mask(ballot)); }
uint sub_group_ballot_find_msb(uint4 ballot) { return __lanes::highest(__ballot_mask(ballot)); }

uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  uint low = __builtin_amdgcn_mbcnt_lo(ballot.x, 0);
  return WAVE_SIZE == 32 ? low : __builtin_amdgcn_mbcnt_hi(ballot.y, low);
}

uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return sub_group_ballot_exclusive_scan(ballot) + sub_group_inverse_ballot(ballot);
}

uint4 get_sub_group_eq_mask() { return __as_ballot(1ul << __lanes::own()); }
uint4 get_sub_group_lt_mask() { return __as_ballot(__lanes::below(__lanes::own())); }
uint4 get_sub_group_le_mask() { return get_sub_group_lt_mask() | get_sub_group_eq_mask(); }
uint4 get_sub_group_ge_mask() { return __as_ballot(__ballot_mask(~get_sub_group_lt_mask())); }
uint4 get_sub_group_gt_mask() { return __as_ballot(__ballot_mask(~get_sub_group_le_mask())); }

// Broadcasts and shuffles.

#define GROUP_FUNCTION template <class A, class T = __grouped<A>> T

GROUP_FUNCTION sub_group_broadcast(A x, uint lane) { return __lanes::broadcast<T>(x, lane); }
GROUP_FUNCTION sub_group_non_uniform_broadcast(A x, uint lane) { return __lanes::broadcast<T>(x, lane); }
GROUP_FUNCTION sub_group_broadcast_first(A x) { return __lanes::first<T>(x); }
GROUP_FUNCTION sub_group_shuffle(A x, uint lane) { return __lanes::shuffle<T>(x, lane); }
GROUP_FUNCTION sub_group_shuffle_xor(A x, uint mask) { return __lanes::shuffle<T>(x, __lanes::own() ^ mask); }
GROUP_FUNCTION sub_group_shuffle_up(A x, uint distance) { return __lanes::shuffle<T>(x, __lanes::own() - distance); }
GROUP_FUNCTION sub_group_shuffle_down(A x, uint distance) { return __lanes::shuffle<T>(x, __lanes::own() + distance); }

GROUP_FUNCTION sub_group_clustered_rotate(A x, int distance, uint size) {
  return __lanes::shuffle<T>(x, (__lanes::own() & -size) | ((__lanes::own() + distance) & (size - 1)));
}

GROUP_FUNCTION sub_group_rotate(A x, int distance) {
  int size = get_max_sub_group_size();
  return __lanes::shuffle<T>(x, (__lanes::own() + distance % size + size) % size);
}

// Reductions and scans. `operand` is `x` as the operation takes it.

#define SCANS(prefix, name, scanned)                                                   \
  GROUP_FUNCTION prefix##_scan_inclusive_##name(A x) { return scanned; }               \
  GROUP_FUNCTION prefix##_reduce_##name(A x) { return __lanes::total(scanned); }       \
  GROUP_FUNCTION prefix##_scan_exclusive_##name(A x) { return __lanes::exclusive<__lanes::op_##name<T>>(scanned); }

#define WHOLE_SUB_GROUP(name) SCANS(sub_group, name, __lanes::scan<__lanes::op_##name<T>>((T)x))
#define ACTIVE_LANES(name, operand)                                                                          \
  SCANS(sub_group_non_uniform, name,                                                                         \
        __lanes::scan_among<__lanes::op_##name<T>>((T)(operand), __lanes::ballot(true), WAVE_SIZE))          \
  GROUP_FUNCTION sub_group_clustered_reduce_##name(A x, uint size) {                                         \
    return __lanes::reduce_cluster<__lanes::op_##name<T>>((T)(operand), size);                               \
  }

// Calls `X(name, operand)` for each operation.
#define EACH_OPERATION(X)                                          \
  X(add, x) X(mul, x) X(min, x) X(max, x) X(and, x) X(or, x) X(xor, x) \
  X(logical_and, x != 0) X(logical_or, x != 0) X(logical_xor, x != 0)

WHOLE_SUB_GROUP(add)
WHOLE_SUB_GROUP(min)
WHOLE_SUB_GROUP(max)
EACH_OPERATION(ACTIVE_LANES)

// The work-group functions share a slot of local memory for each wave.

__local ulong *__wave_slots() {
  __local ulong slots[1024 / WAVE_SIZE];
  return slots;
}

// Combines the totals of the first `count` waves, given an inclusive scan within each.
template <class Op, class T> T __across_waves(T scanned, uint count) {
  __local T *totals = (__local T *)__wave_slots();
  if (__lanes::own() == get_sub_group_size() - 1) totals[get_sub_group_id()] = scanned;
  barrier(LOCAL_MEM_FENCE);
  T result = Op::identity();
#pragma nounroll
  for (uint wave = 0; wave < count; wave++) result = Op::of(result, totals[wave]);
  barrier(LOCAL_MEM_FENCE);
  return result;
}

// They have no overloads for narrow integers.
template <class T> using __promoted = __type_pack_element<(__is_integral(T) && sizeof(T) < 4), __grouped<T>, int>;
#define WORK_GROUP_FUNCTION template <class A, class T = __promoted<A>> T

#define WHOLE_WORK_GROUP(name, operand)                                                       \
  WORK_GROUP_FUNCTION work_group_reduce_##name(A x) {                                         \
    typedef __lanes::op_##name<T> Op;                                                         \
    return __across_waves<Op>(__lanes::scan<Op>((T)(operand)), get_num_sub_groups());         \
  }                                                                                           \
  WORK_GROUP_FUNCTION work_group_scan_inclusive_##name(A x) {                                 \
    typedef __lanes::op_##name<T> Op;                                                         \
    T scanned = __lanes::scan<Op>((T)(operand));                                              \
    return Op::of(__across_waves<Op>(scanned, get_sub_group_id()), scanned);                  \
  }                                                                                           \
  WORK_GROUP_FUNCTION work_group_scan_exclusive_##name(A x) {                                 \
    typedef __lanes::op_##name<T> Op;                                                         \
    T scanned = __lanes::scan<Op>((T)(operand));                                              \
    return Op::of(__across_waves<Op>(scanned, get_sub_group_id()), __lanes::exclusive<Op>(scanned)); \
  }
EACH_OPERATION(WHOLE_WORK_GROUP)

int work_group_any(int vote) { return __across_waves<__lanes::op_or<int>>(sub_group_any(vote), get_num_sub_groups()); }
int work_group_all(int vote) { return !work_group_any(!vote); }

WORK_GROUP_FUNCTION work_group_broadcast(A value, size_t x, size_t y = 0, size_t z = 0) {
  __local T *slot = (__local T *)__wave_slots();
  if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) *slot = value;
  barrier(LOCAL_MEM_FENCE);
  T result = *slot;
  barrier(LOCAL_MEM_FENCE);
  return result;
}
