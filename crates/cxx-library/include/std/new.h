// <new>, what <memory> does with raw storage, and the device's heap.

// The heap is an array in the code object, which only a program that allocates has. Its size is HIP's default.
//
// A block's size is a power of two, and a freed block goes on the list of its size. No lane ever waits for
// another, which could be one of its own wave.
namespace __hip_heap {

inline constexpr size_t bytes = 8 << 20;
inline constexpr unsigned smallest_size_log2 = 5;

// It stands just before what the program is given.
struct alignas(16) header {
  unsigned block;
  unsigned size_log2;
};

struct state {
  // The low half is one more than the first block's offset. The high half counts changes, so that a list that
  // looks the same after other lanes have used it is still known to have changed.
  unsigned long free_lists[24];
  unsigned long used;
  alignas(16) char memory[bytes];
};

__attribute__((device)) inline state heap;

__attribute__((device)) inline unsigned *link(unsigned block) {
  return reinterpret_cast<unsigned *>(heap.memory + block);
}

__attribute__((device)) inline bool replace(unsigned long *list, unsigned long &old, unsigned first) {
  unsigned long changed = ((old >> 32) + 1) << 32 | first;
  return __scoped_atomic_compare_exchange_n(list, &old, changed, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE,
                                            __MEMORY_SCOPE_DEVICE);
}

// The offset of a free block, or `bytes` if there is none.
__attribute__((device)) inline size_t take(unsigned size_log2) {
  unsigned long *list = &heap.free_lists[size_log2];
  unsigned long old = __scoped_atomic_load_n(list, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
  while (unsigned first = unsigned(old))
    if (replace(list, old, __scoped_atomic_load_n(link(first - 1), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)))
      return first - 1;
  size_t size = size_t(1) << size_log2;
  unsigned long used = __scoped_atomic_load_n(&heap.used, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  while (used + size <= bytes)
    if (__scoped_atomic_compare_exchange_n(&heap.used, &used, used + size, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                           __MEMORY_SCOPE_DEVICE))
      return used;
  return bytes;
}

__attribute__((device, noinline)) inline void *allocate(size_t size, size_t align) {
  align = align < sizeof(header) ? sizeof(header) : align;
  if (size > bytes || align > bytes - size) return nullptr;
  unsigned size_log2 = 64 - __builtin_clzl((size + align - 1) | ((1 << smallest_size_log2) - 1));
  size_t block = take(size_log2);
  if (block == bytes) return nullptr;
  char *start = heap.memory + block + sizeof(header);
  start += -reinterpret_cast<size_t>(start) & (align - 1);
  reinterpret_cast<header *>(start)[-1] = {unsigned(block), size_log2};
  return start;
}

__attribute__((device, noinline)) inline void release(void *pointer) {
  if (!pointer) return;
  header own = static_cast<header *>(pointer)[-1];
  unsigned long *list = &heap.free_lists[own.size_log2];
  unsigned long old = __scoped_atomic_load_n(list, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  do __scoped_atomic_store_n(link(own.block), unsigned(old), __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  while (!replace(list, old, own.block + 1));
}

} // namespace __hip_heap

namespace std {

enum class align_val_t : size_t {};
struct nothrow_t {
  explicit nothrow_t() = default;
};
inline constexpr nothrow_t nothrow{};
struct destroying_delete_t {
  explicit destroying_delete_t() = default;
};
inline constexpr destroying_delete_t destroying_delete{};

} // namespace std

// The device has no exceptions, so every form gives null when the heap is full.
#define ALLOCATION_FUNCTIONS(brackets)                                                                                \
  void *operator new brackets(size_t size) { return __hip_heap::allocate(size, 1); }                                  \
  void *operator new brackets(size_t size, const std::nothrow_t &) noexcept { return __hip_heap::allocate(size, 1); } \
  void *operator new brackets(size_t size, std::align_val_t align) {                                                  \
    return __hip_heap::allocate(size, size_t(align));                                                                 \
  }                                                                                                                   \
  void *operator new brackets(size_t size, std::align_val_t align, const std::nothrow_t &) noexcept {                 \
    return __hip_heap::allocate(size, size_t(align));                                                                 \
  }                                                                                                                   \
  constexpr void *operator new brackets(size_t, void *place) noexcept { return place; }                               \
  void operator delete brackets(void *pointer) noexcept { __hip_heap::release(pointer); }                             \
  void operator delete brackets(void *pointer, size_t) noexcept { __hip_heap::release(pointer); }                     \
  void operator delete brackets(void *pointer, const std::nothrow_t &) noexcept { __hip_heap::release(pointer); }     \
  void operator delete brackets(void *pointer, std::align_val_t) noexcept { __hip_heap::release(pointer); }           \
  void operator delete brackets(void *pointer, size_t, std::align_val_t) noexcept { __hip_heap::release(pointer); }   \
  void operator delete brackets(void *, void *) noexcept {}

ALLOCATION_FUNCTIONS()
ALLOCATION_FUNCTIONS([])

namespace std {

template <class T> constexpr T *launder(T *pointer) noexcept { return __builtin_launder(pointer); }

template <size_t Align, class T> constexpr T *assume_aligned(T *pointer) {
  if (__builtin_is_constant_evaluated()) return pointer;
  return static_cast<T *>(__builtin_assume_aligned(pointer, Align));
}

template <class T> constexpr T *to_address(T *pointer) noexcept { return pointer; }
template <class Pointer> constexpr auto to_address(const Pointer &pointer) noexcept {
  return std::to_address(pointer.operator->());
}

inline void *align(size_t alignment, size_t size, void *&pointer, size_t &space) noexcept {
  size_t padding = -reinterpret_cast<size_t>(pointer) & (alignment - 1);
  if (space < size || space - size < padding) return nullptr;
  space -= padding;
  return pointer = static_cast<char *>(pointer) + padding;
}

template <class T, class... Args> constexpr T *construct_at(T *place, Args &&...args) {
  return ::new (const_cast<void *>(static_cast<const volatile void *>(place))) T(static_cast<Args &&>(args)...);
}

template <class T> constexpr void destroy_at(T *place) {
  if constexpr (__is_array(T)) {
    for (auto &element : *place) std::destroy_at(__builtin_addressof(element));
  } else {
    place->~T();
  }
}

template <class It> constexpr void destroy(It first, It last) {
  for (; first != last; ++first) std::destroy_at(__builtin_addressof(*first));
}

template <class It, class Size> constexpr It destroy_n(It first, Size count) {
  for (; count > 0; --count, void(++first)) std::destroy_at(__builtin_addressof(*first));
  return first;
}

template <class It, class Out> constexpr Out uninitialized_copy(It first, It last, Out out) {
  for (; first != last; ++first, void(++out)) std::construct_at(__builtin_addressof(*out), *first);
  return out;
}

template <class It, class T> constexpr void uninitialized_fill(It first, It last, const T &value) {
  for (; first != last; ++first) std::construct_at(__builtin_addressof(*first), value);
}

template <class T> struct allocator {
  using value_type = T;
  using size_type = size_t;
  using difference_type = ptrdiff_t;

  allocator() = default;
  template <class U> constexpr allocator(const allocator<U> &) noexcept {}
  constexpr T *allocate(size_t count) {
    return static_cast<T *>(::operator new(count * sizeof(T), align_val_t(alignof(T))));
  }
  constexpr void deallocate(T *first, size_t) { ::operator delete(first); }
  friend constexpr bool operator==(allocator, allocator) noexcept { return true; }
  friend constexpr bool operator!=(allocator, allocator) noexcept { return false; }
};

} // namespace std
