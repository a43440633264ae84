// The work-item functions. Where the grid is no multiple of the workgroup, the last group has the remainder.

// The hidden arguments of code object version 5, as an array of one type.
#define HIDDEN_ARGUMENTS(T) ((T __constant *)__builtin_amdgcn_implicitarg_ptr())

// Past the third axis, all sizes are 1.
#define WHOLE_GROUPS(axis) (axis < 3 ? HIDDEN_ARGUMENTS(unsigned)[axis] : 1u)
#define GROUP_SIZE(axis) (axis < 3 ? (unsigned)HIDDEN_ARGUMENTS(unsigned short)[6 + axis] : 1u)
#define REMAINDER(axis) \
  (__builtin_uniform_workgroups() ? 0u : axis < 3 ? (unsigned)HIDDEN_ARGUMENTS(unsigned short)[9 + axis] : 0u)

unsigned get_work_dim() { return HIDDEN_ARGUMENTS(unsigned short)[32]; }

size_t get_global_offset(unsigned axis) { return axis < 3 ? HIDDEN_ARGUMENTS(size_t)[5 + axis] : 0; }

size_t get_local_id(unsigned axis) {
  unsigned x = __builtin_amdgcn_workitem_id_x();
  unsigned y = __builtin_amdgcn_workitem_id_y();
  unsigned z = __builtin_amdgcn_workitem_id_z();
  return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : 0;
}

size_t get_group_id(unsigned axis) {
  unsigned x = __builtin_amdgcn_workgroup_id_x();
  unsigned y = __builtin_amdgcn_workgroup_id_y();
  unsigned z = __builtin_amdgcn_workgroup_id_z();
  return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : 0;
}

size_t get_enqueued_local_size(unsigned axis) { return GROUP_SIZE(axis); }

size_t get_local_size(unsigned axis) {
  if (__builtin_uniform_workgroups()) return GROUP_SIZE(axis);
  else return get_group_id(axis) < WHOLE_GROUPS(axis) ? GROUP_SIZE(axis) : REMAINDER(axis);
}

size_t get_num_groups(unsigned axis) { return WHOLE_GROUPS(axis) + (REMAINDER(axis) != 0); }

size_t get_global_size(unsigned axis) { return WHOLE_GROUPS(axis) * GROUP_SIZE(axis) + REMAINDER(axis); }

size_t get_global_id(unsigned axis) {
  return (unsigned)get_group_id(axis) * GROUP_SIZE(axis) + (unsigned)get_local_id(axis) + get_global_offset(axis);
}

size_t get_local_linear_id() {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

size_t get_global_linear_id() {
  size_t x = get_global_id(0) - get_global_offset(0);
  size_t y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

// For AMDIL, a dispatch is one region.

int4 __amdil_get_region_id_int() { return int4{0, 0, 0, 0}; }

int4 __amdil_get_num_regions_int() { return int4{1, 1, 1, 1}; }

int4 __amdil_get_region_size_int() {
  return int4{(int)get_global_size(0), (int)get_global_size(1), (int)get_global_size(2), 1};
}

int4 __amdil_get_region_local_id_int() {
  return int4{(int)get_global_id(0), (int)get_global_id(1), (int)get_global_id(2), 0};
}
