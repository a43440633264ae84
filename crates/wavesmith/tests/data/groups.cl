// Each work-item compares each group function on the type T with a plain loop, and marks the lines that fail.

#define CHECK(...) if (!(__VA_ARGS__)) failed[__LINE__ - 1] = 1

// Small enough that every sum is exact in every type.
T value(uint item) { return (item * 7 + 3) % 5 / 2; }

bool is_active(uint item) { return item % 3 != 1 && item % 17 != 0; }

// Combines the values of the work-items from `first` up to `end` for which `counts` holds of `i`.
#define FOLD(first, end, counts, start, step) \
  ({ T a = start; for (uint i = first; i < (end); i++) if (counts) { T b = value(i); a = step; } a; })
#define SUM(first, end) FOLD(first, end, true, 0, a + b)
#define ACTIVE_SUM(first, end) FOLD(first, end, is_active(i), 0, a + b)

kernel void groups(global uint *failed) {
  uint wave = __AMDGCN_WAVEFRONT_SIZE__, item = get_local_linear_id();
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  uint lane = item % wave, base = item - lane, size = min(wave, items - base), end = base + size;
  T x = value(item);

  CHECK(get_sub_group_id() == item / wave && get_sub_group_local_id() == lane && get_sub_group_size() == size);
  CHECK(get_num_sub_groups() == (items + wave - 1) / wave && get_enqueued_num_sub_groups() == get_num_sub_groups());
  CHECK(get_max_sub_group_size() == min(wave, items));

  CHECK(work_group_reduce_add(x) == SUM(0, items));
  CHECK(work_group_scan_inclusive_add(x) == SUM(0, item + 1));
  CHECK(work_group_scan_exclusive_add(x) == SUM(0, item));
  CHECK(work_group_reduce_max((T)item) == items - 1);
  CHECK(work_group_scan_exclusive_min((int)-item) == (item == 0 ? INT_MAX : 1 - item));
  CHECK(work_group_scan_exclusive_max((float)item) == (item == 0 ? -INFINITY : item - 1));
  CHECK(work_group_broadcast((T)item, 4, get_local_size(1) - 1, 0) == 4 + get_local_size(0) * (get_local_size(1) - 1));
  CHECK(!!work_group_any(item == items - 1) + !work_group_any(0) + !!work_group_all(2) + !work_group_all(item != 6) == 4);

  CHECK(sub_group_reduce_add(x) == SUM(base, end));
  CHECK(sub_group_scan_inclusive_add(x) == SUM(base, item + 1));
  CHECK(sub_group_scan_exclusive_add(x) == SUM(base, item));
  CHECK(sub_group_reduce_min((T)(110 - item)) == 111 - end);
  CHECK(sub_group_scan_inclusive_max(x) == FOLD(base, item + 1, true, 0, max(a, b)));
  CHECK(sub_group_broadcast(x, 5) == value(base + 5));
  CHECK(all(sub_group_broadcast((long3)(item, -(long)item, 1), 2) == (long3)(base + 2, -2l - base, 1)));
  CHECK(!!sub_group_any(lane == 6) + !sub_group_all(lane != 6) + !!sub_group_all(lane < size) == 3);

  CHECK(sub_group_shuffle(x, size - 1 - lane) == value(end - 1 - lane));
  CHECK(sub_group_shuffle_xor(x, 5) == value(item ^ 5) || (lane ^ 5) >= size);
  CHECK(sub_group_shuffle_up(x, 3) == value(item - 3) || lane < 3);
  CHECK(sub_group_shuffle_down(x, 3) == value(item + 3) || lane + 3 >= size);
  CHECK(sub_group_rotate(x, -1) == value(base + (lane + size - 1) % size) || size < get_max_sub_group_size());
  CHECK(sub_group_clustered_rotate(x, 1, 4) == value((item & ~3) + (item + 1) % 4) || (lane | 3) >= size);

  ulong whole = ~0ul >> (64 - size), active = 0;
  for (uint i = 0; i < size; i++) active |= (ulong)is_active(base + i) << i;
  uint4 ballot = sub_group_ballot(is_active(item));
  ulong before = (1ul << lane) - 1;
  CHECK(as_ulong(ballot.xy) == active && !ballot.z && !ballot.w);
  CHECK(sub_group_inverse_ballot(ballot) == is_active(item) && sub_group_ballot_bit_extract(ballot, 2) == (active >> 2 & 1));
  CHECK(sub_group_ballot_bit_count(ballot) == popcount(active) && sub_group_ballot_bit_count((uint4)~0u) == size);
  CHECK(sub_group_ballot_exclusive_scan(ballot) == popcount(active & before));
  CHECK(sub_group_ballot_inclusive_scan(ballot) == popcount(active & before) + is_active(item));
  CHECK(sub_group_ballot_find_lsb(ballot) == ctz(active) && sub_group_ballot_find_msb(ballot) == 63 - clz(active));
  CHECK(as_ulong(get_sub_group_lt_mask().xy) == before && as_ulong(get_sub_group_ge_mask().xy) == (whole & ~before));
  CHECK(as_ulong((get_sub_group_le_mask() | get_sub_group_gt_mask()).xy) == whole);

  if (!is_active(item)) return;
  CHECK(sub_group_elect() == (lane == ctz(active)));
  CHECK(sub_group_broadcast_first(x) == value(base + ctz(active)));
  CHECK(!!sub_group_non_uniform_all(is_active(item)) + !!sub_group_non_uniform_all_equal((T)3) + !sub_group_non_uniform_all_equal(lane) == 3);
  CHECK(sub_group_non_uniform_reduce_add(x) == ACTIVE_SUM(base, end));
  CHECK(sub_group_non_uniform_scan_inclusive_add(x) == ACTIVE_SUM(base, item + 1));
  CHECK(sub_group_non_uniform_scan_exclusive_add(x) == ACTIVE_SUM(base, item));
  CHECK(sub_group_non_uniform_reduce_xor(1ul << lane) == active && sub_group_non_uniform_reduce_and(~(1ul << lane)) == ~active);
  CHECK(sub_group_non_uniform_reduce_mul((T)(lane == ctz(active) ? 3 : 1)) == 3);
  CHECK(sub_group_non_uniform_reduce_logical_xor(lane + 1) == (popcount(active) & 1));
  CHECK(sub_group_clustered_reduce_add(x, 8) == ACTIVE_SUM(item & ~7, min(end, (item | 7) + 1)));
  CHECK(sub_group_clustered_reduce_max(x, 1) == x);
}
