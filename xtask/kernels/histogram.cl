// Counts the bytes of each value, first in local memory.
static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

kernel void histogram(global uint *totals, global const uint *words, uint count) {
  local uint counts[256];
  const uint item = __builtin_amdgcn_workitem_id_x();
  counts[item] = 0;
  synchronize();
  for (uint i = __builtin_amdgcn_workgroup_id_x() * 256 + item; i < count; i += __builtin_amdgcn_grid_size_x())
    for (int shift = 0; shift < 32; shift += 8)
      __scoped_atomic_fetch_add(&counts[words[i] >> shift & 255], 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  synchronize();
  __scoped_atomic_fetch_add(&totals[item], counts[item], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
