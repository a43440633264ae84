// Barriers, fences and atomics.

typedef unsigned cl_mem_fence_flags;
typedef unsigned memory_order;
typedef unsigned memory_scope;

enum {
  memory_order_relaxed = __ATOMIC_RELAXED,
  memory_order_acquire = __ATOMIC_ACQUIRE,
  memory_order_release = __ATOMIC_RELEASE,
  memory_order_acq_rel = __ATOMIC_ACQ_REL,
  memory_order_seq_cst = __ATOMIC_SEQ_CST,
};

enum {
  memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
  memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
  memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
  memory_scope_all_svm_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
  memory_scope_all_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
  memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP,
};

#define LOCAL_MEM_FENCE 1
#define GLOBAL_MEM_FENCE 2
#define IMAGE_MEM_FENCE 4

// Whatever the flags name, all memory is fenced: ROCm's library does so, and real programs rely on it.
void barrier(unsigned flags) {
  if (flags) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  if (flags) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

void work_group_barrier(unsigned flags) { barrier(flags); }

void work_group_barrier(unsigned flags, unsigned scope) {
  atomic_work_item_fence(flags, __ATOMIC_RELEASE, scope);
  __builtin_amdgcn_s_barrier();
  atomic_work_item_fence(flags, __ATOMIC_ACQUIRE, scope);
}

// AMDIL's barriers say in their names what they fence, and ignore their arguments.
void barrier(int, int) { __builtin_amdil_barrier(); }
void barrierGlobal(int, int) { __builtin_amdil_barrier_global(); }
void barrierLocal(int, int) { __builtin_amdil_barrier_local(); }
void barrierRegion(int, int) { __builtin_amdil_barrier_region(); }

void atomic_work_item_fence(unsigned flags, unsigned order, unsigned scope) {
  if (!flags || order == __ATOMIC_RELAXED) return;
  // A work-item's own reads of an image may overtake its writes.
  if (scope == __OPENCL_MEMORY_SCOPE_WORK_ITEM && !(flags & IMAGE_MEM_FENCE)) return;
  if (scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  else if (scope == __OPENCL_MEMORY_SCOPE_DEVICE) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  else __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}

void mem_fence(unsigned flags) {
  if (flags) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
}

void read_mem_fence(unsigned flags) { mem_fence(flags); }
void write_mem_fence(unsigned flags) { mem_fence(flags); }

// The atomics of OpenCL C 1.2 are relaxed, at the scope of the device. Each has two names.

#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
#define NEEDS_WORD(T) static_assert(sizeof(T) >= 4 && __is_integral(T), "this takes integers of 32 or 64 bits")

#define OLD_UPDATE(name, operation)                          \
  template <class T, class X> auto name(T *p, X x) {         \
    NEEDS_WORD(T);                                           \
    return __scoped_atomic_fetch_##operation(p, x, RELAXED); \
  }
#define OLD_ATOMICS(prefix)                                                                                       \
  OLD_UPDATE(prefix##_add, add)                                                                                   \
  OLD_UPDATE(prefix##_sub, sub)                                                                                   \
  OLD_UPDATE(prefix##_and, and)                                                                                   \
  OLD_UPDATE(prefix##_or, or)                                                                                     \
  OLD_UPDATE(prefix##_xor, xor)                                                                                   \
  OLD_UPDATE(prefix##_min, min)                                                                                   \
  OLD_UPDATE(prefix##_max, max)                                                                                   \
  template <class T> auto prefix##_inc(T *p) { return prefix##_add(p, 1); }                                       \
  template <class T> auto prefix##_dec(T *p) { return prefix##_sub(p, 1); }                                       \
  template <class T, class X> auto prefix##_xchg(T *p, X x) { return __scoped_atomic_exchange_n(p, x, RELAXED); } \
  template <class T, class E, class X> auto prefix##_cmpxchg(T *p, E expected, X x) {                             \
    NEEDS_WORD(T);                                                                                                \
    __remove_cv(T) old = expected;                                                                                \
    __scoped_atomic_compare_exchange_n(p, &old, x, false, __ATOMIC_RELAXED, RELAXED);                             \
    return old;                                                                                                   \
  }

OLD_ATOMICS(atomic)
OLD_ATOMICS(atom)

// The atomics of OpenCL C 2.0. Their `_explicit` forms are macros.

typedef int atomic_flag;
typedef int atomic_int;
typedef unsigned atomic_uint;
typedef long atomic_long;
typedef unsigned long atomic_ulong;
typedef long atomic_intptr_t;
typedef long atomic_ptrdiff_t;
typedef unsigned long atomic_uintptr_t;
typedef unsigned long atomic_size_t;
typedef float atomic_float;
typedef double atomic_double;

#define ORDERED __ATOMIC_SEQ_CST, __OPENCL_MEMORY_SCOPE_DEVICE

#define UPDATE(name) \
  template <class T, class X> auto name(T *p, X x) { return __opencl_##name(p, x, ORDERED); }
#define COMPARE_EXCHANGE(name)                                             \
  template <class T, class E, class X> bool name(T *p, E *expected, X x) { \
    return __opencl_##name(p, expected, x, __ATOMIC_SEQ_CST, ORDERED);     \
  }

UPDATE(atomic_store)
UPDATE(atomic_exchange)
UPDATE(atomic_fetch_add)
UPDATE(atomic_fetch_sub)
UPDATE(atomic_fetch_and)
UPDATE(atomic_fetch_or)
UPDATE(atomic_fetch_xor)
UPDATE(atomic_fetch_min)
UPDATE(atomic_fetch_max)
COMPARE_EXCHANGE(atomic_compare_exchange_strong)
COMPARE_EXCHANGE(atomic_compare_exchange_weak)

template <class T, class X> void atomic_init(T *p, X x) { *p = x; }
template <class T> auto atomic_load(T *p) { return __opencl_atomic_load(p, ORDERED); }
template <class T> bool atomic_flag_test_and_set(T *p) { return atomic_exchange(p, 1); }
template <class T> void atomic_flag_clear(T *p) { atomic_store(p, 0); }
