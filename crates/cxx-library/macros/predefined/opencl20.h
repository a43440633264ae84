// The predefined macros that OpenCL C 2.0 adds.
#define __opencl_c_generic_address_space 1
#define __opencl_c_program_scope_global_variables 1
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_device 1
#define __opencl_c_atomic_scope_all_devices 1
#define __opencl_c_work_group_collective_functions 1
#define __opencl_c_subgroups 1
#define cl_khr_subgroups 1
#define cl_khr_subgroup_extended_types 1
#define cl_khr_subgroup_non_uniform_vote 1
#define cl_khr_subgroup_ballot 1
#define cl_khr_subgroup_non_uniform_arithmetic 1
#define cl_khr_subgroup_shuffle 1
#define cl_khr_subgroup_shuffle_relative 1
#define cl_khr_subgroup_clustered_reduce 1
#define cl_khr_subgroup_rotate 1
#define cl_khr_work_group_uniform_arithmetic 1
#define cl_khr_extended_bit_ops 1
#define ATOMIC_FLAG_INIT 0

// These are macros so that their orderings and scopes stay constants. The scope may be left out.
#define __opencl_scope(...) __opencl_first(__VA_ARGS__ __VA_OPT__(,) memory_scope_device)
#define __opencl_first(first, ...) first
#define atomic_load_explicit(p, order, ...) __opencl_atomic_load(p, order, __opencl_scope(__VA_ARGS__))
#define atomic_store_explicit(p, x, order, ...) __opencl_atomic_store(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_exchange_explicit(p, x, order, ...) __opencl_atomic_exchange(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_add_explicit(p, x, order, ...) __opencl_atomic_fetch_add(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_sub_explicit(p, x, order, ...) __opencl_atomic_fetch_sub(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_and_explicit(p, x, order, ...) __opencl_atomic_fetch_and(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_or_explicit(p, x, order, ...) __opencl_atomic_fetch_or(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_xor_explicit(p, x, order, ...) __opencl_atomic_fetch_xor(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_min_explicit(p, x, order, ...) __opencl_atomic_fetch_min(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_fetch_max_explicit(p, x, order, ...) __opencl_atomic_fetch_max(p, x, order, __opencl_scope(__VA_ARGS__))
#define atomic_compare_exchange_strong_explicit(p, e, x, s, f, ...) __opencl_atomic_compare_exchange_strong(p, e, x, s, f, __opencl_scope(__VA_ARGS__))
#define atomic_compare_exchange_weak_explicit(p, e, x, s, f, ...) __opencl_atomic_compare_exchange_weak(p, e, x, s, f, __opencl_scope(__VA_ARGS__))
#define atomic_flag_test_and_set_explicit(p, ...) ((bool)atomic_exchange_explicit(p, 1, __VA_ARGS__))
#define atomic_flag_clear_explicit(p, ...) atomic_store_explicit(p, 0, __VA_ARGS__)
