// HIP's atomic functions. All are relaxed, at the scope of the device or, with `_system`, of the system.

namespace __hip {

// Only the pointer decides the type, so that `atomicAdd(&count, 1)` works for any count.
template <class T> struct atomic_operand {};
template <class T>
  requires(__is_arithmetic(T))
struct atomic_operand<T> {
  using type = T;
};

} // namespace __hip

#define ATOMIC_UPDATE(name, action, scope)                                                      \
  template <class T> DEVICE T name(T *address, typename __hip::atomic_operand<T>::type value) { \
    return __scoped_atomic_##action(address, value, __ATOMIC_RELAXED, scope);                   \
  }

#define ATOMICS(suffix, scope)                                                                                 \
  ATOMIC_UPDATE(atomicAdd##suffix, fetch_add, scope)                                                           \
  ATOMIC_UPDATE(atomicSub##suffix, fetch_sub, scope)                                                           \
  ATOMIC_UPDATE(atomicMin##suffix, fetch_min, scope)                                                           \
  ATOMIC_UPDATE(atomicMax##suffix, fetch_max, scope)                                                           \
  ATOMIC_UPDATE(atomicAnd##suffix, fetch_and, scope)                                                           \
  ATOMIC_UPDATE(atomicOr##suffix, fetch_or, scope)                                                             \
  ATOMIC_UPDATE(atomicXor##suffix, fetch_xor, scope)                                                           \
  ATOMIC_UPDATE(atomicExch##suffix, exchange_n, scope)                                                         \
  ATOMIC_UPDATE(atomicInc##suffix, fetch_uinc, scope)                                                          \
  ATOMIC_UPDATE(atomicDec##suffix, fetch_udec, scope)                                                          \
  template <class T>                                                                                           \
  DEVICE T atomicCAS##suffix(T *address, typename __hip::atomic_operand<T>::type old,                          \
                             typename __hip::atomic_operand<T>::type value) {                                  \
    __scoped_atomic_compare_exchange(address, &old, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, scope); \
    return old;                                                                                                \
  }

ATOMICS(, __MEMORY_SCOPE_DEVICE)
ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)
ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)

#define FLOAT_ATOMICS(prefix)                                        \
  ATOMIC_UPDATE(prefix##AtomicAdd, fetch_add, __MEMORY_SCOPE_DEVICE) \
  ATOMIC_UPDATE(prefix##AtomicMin, fetch_min, __MEMORY_SCOPE_DEVICE) \
  ATOMIC_UPDATE(prefix##AtomicMax, fetch_max, __MEMORY_SCOPE_DEVICE)
FLOAT_ATOMICS(safe)
FLOAT_ATOMICS(unsafe)

DEVICE void atomicAddNoRet(float *address, float value) { ::atomicAdd(address, value); }
