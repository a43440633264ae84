// Loads and stores of vectors, copies by a workgroup, and the address spaces of generic pointers.

// A vector that is only as aligned as stated. The optimiser finds the address space of a pointer to one again.
template <class Element, int N, int alignment> struct __attribute__((packed, aligned(alignment))) __loose {
  VECTOR(Element, N) lanes;
};

// Three lanes touch three elements, though their type has room for four.
template <int N, int alignment, class P> auto __load(P *p) {
  typedef __remove_cv(P) Element;
  if constexpr (N == 1) return (Element)*p;
  else if constexpr (N == 3) return typename __vector<Element, 3>::Type{p[0], p[1], p[2]};
  else return ((const __generic __loose<Element, N, alignment> *)p)->lanes;
}

template <int N, int alignment, class T, class P> void __store(T data, P *p) {
  static_assert(!__is_const(P), "this stores through a pointer to `const`");
  if constexpr (N == 1) {
    *p = data;
  } else if constexpr (N == 3) {
    p[0] = data.x;
    p[1] = data.y;
    p[2] = data.z;
  } else {
    ((__generic __loose<__remove_cv(P), N, alignment> *)p)->lanes = data;
  }
}

#define VECTOR_ACCESS(N, unused)                                                                       \
  template <class P> auto vload##N(size_t index, P *p) { return __load<N, sizeof(P)>(p + index * N); } \
  template <class T, class P> void vstore##N(T data, size_t index, P *p) {                             \
    typename __vector<__remove_cv(P), N>::Type lanes = data;                                           \
    __store<N, sizeof(P)>(lanes, p + index * N);                                                       \
  }
EACH_LENGTH(VECTOR_ACCESS, )

#define NEEDS_HALVES(P) static_assert(__is_same(__remove_cv(P), half), "this takes a pointer to `half`")

// `stride` counts the elements from one index to the next.
#define LOAD_HALF(name, N, stride, alignment)                                                                   \
  template <class P> auto name(size_t index, P *p) {                                                            \
    NEEDS_HALVES(P);                                                                                            \
    return __to_float<typename __vector<float, N>::Type, BY_DEFAULT>(__load<N, alignment>(p + index * stride)); \
  }
#define STORE_HALF(suffix, rounding, name, N, stride, alignment)                                             \
  template <class T, class P> void name##suffix(T data, size_t index, P *p) {                                \
    NEEDS_HALVES(P);                                                                                         \
    __store<N, alignment>(__to_float<typename __vector<half, N>::Type, rounding>(data), p + index * stride); \
  }
#define HALF_ACCESS(name_end, N)                                          \
  LOAD_HALF(vload_half##name_end, N, N, 2)                                \
  LOAD_HALF(vloada_half##name_end, N, (N + (N == 3)), 2 * (N + (N == 3))) \
  EACH_ROUNDING(STORE_HALF, vstore_half##name_end, N, N, 2)               \
  EACH_ROUNDING(STORE_HALF, vstorea_half##name_end, N, (N + (N == 3)), 2 * (N + (N == 3)))

HALF_ACCESS(, 1)
HALF_ACCESS(2, 2)
HALF_ACCESS(3, 3)
HALF_ACCESS(4, 4)
HALF_ACCESS(8, 8)
HALF_ACCESS(16, 16)

// The work-items share a copy and do it at once, so waiting is a barrier.

typedef unsigned long event_t;

template <class To, class From>
event_t async_work_group_strided_copy(To *to, From *from, size_t count, size_t stride, event_t event) {
  bool gathers = __builtin_amdgcn_is_shared((const __generic void *)to);
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (uint i = get_local_linear_id(); i < count; i += items)
    to[gathers ? i : i * stride] = from[gathers ? i * stride : i];
  return event;
}

template <class To, class From> event_t async_work_group_copy(To *to, From *from, size_t count, event_t event) {
  return async_work_group_strided_copy(to, from, count, 1, event);
}

template <class Events> void wait_group_events(int, Events) { barrier(LOCAL_MEM_FENCE | GLOBAL_MEM_FENCE); }

template <class P> void prefetch(P *, size_t) {}

#define IS_LOCAL(p) __builtin_amdgcn_is_shared((const __generic void *)p)
#define IS_PRIVATE(p) __builtin_amdgcn_is_private((const __generic void *)p)

template <class P, class T = __remove_address_space(P)> __global T *to_global(P *p) {
  return IS_LOCAL(p) || IS_PRIVATE(p) ? nullptr : (__global T *)(__generic T *)p;
}

template <class P, class T = __remove_address_space(P)> __local T *to_local(P *p) {
  return IS_LOCAL(p) ? (__local T *)(__generic T *)p : nullptr;
}

template <class P, class T = __remove_address_space(P)> __private T *to_private(P *p) {
  return IS_PRIVATE(p) ? (__private T *)(__generic T *)p : nullptr;
}

template <class P> unsigned get_fence(P *p) { return IS_LOCAL(p) ? LOCAL_MEM_FENCE : GLOBAL_MEM_FENCE; }

// `printf` calls this function of the device library.
extern "C" __global char *__printf_alloc(unsigned);
