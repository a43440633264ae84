// <cstddef> and <cstdint>: the types that C and C++ share, as x86-64 Linux has them.

#define SHARED_TYPE(name, ...) \
  typedef __VA_ARGS__ name;    \
  namespace std {              \
  typedef __VA_ARGS__ name;    \
  }

#define SIZED_INTEGERS(bits, exact, fast)           \
  SHARED_TYPE(int##bits##_t, signed exact)          \
  SHARED_TYPE(uint##bits##_t, unsigned exact)       \
  SHARED_TYPE(int_least##bits##_t, signed exact)    \
  SHARED_TYPE(uint_least##bits##_t, unsigned exact) \
  SHARED_TYPE(int_fast##bits##_t, signed fast)      \
  SHARED_TYPE(uint_fast##bits##_t, unsigned fast)   \
  typedef signed exact __int##bits##_t;             \
  typedef unsigned exact __uint##bits##_t;          \
  typedef unsigned exact u_int##bits##_t;

SIZED_INTEGERS(8, char, char)
SIZED_INTEGERS(16, short, long)
SIZED_INTEGERS(32, int, long)
SIZED_INTEGERS(64, long, long)
SHARED_TYPE(size_t, unsigned long)
SHARED_TYPE(ptrdiff_t, long)
SHARED_TYPE(intptr_t, long)
SHARED_TYPE(uintptr_t, unsigned long)
SHARED_TYPE(intmax_t, long)
SHARED_TYPE(uintmax_t, unsigned long)
SHARED_TYPE(nullptr_t, decltype(nullptr))
SHARED_TYPE(clock_t, long)
SHARED_TYPE(time_t, long)
SHARED_TYPE(va_list, __builtin_va_list)

typedef long ssize_t;
typedef long off_t;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;

struct alignas(16) max_align_t {
  char __bytes[32];
};

namespace std {

using ::max_align_t;

enum class byte : unsigned char {};

template <class Integer> constexpr Integer to_integer(byte value) noexcept { return static_cast<Integer>(value); }

#define BYTE_OPERATOR(op)                                                                          \
  constexpr byte operator op(byte a, byte b) noexcept { return byte(unsigned(a) op unsigned(b)); } \
  constexpr byte &operator op## = (byte & a, byte b) noexcept { return a = a op b; }

#define BYTE_SHIFT(op)                                              \
  template <class Integer>                                          \
    requires(__is_integral(Integer))                                \
  constexpr byte operator op(byte a, Integer by) noexcept {         \
    return byte((unsigned char)(unsigned(a) op by));                \
  }                                                                 \
  template <class Integer>                                          \
    requires(__is_integral(Integer))                                \
  constexpr byte &operator op## = (byte & a, Integer by) noexcept { \
    return a = a op by;                                             \
  }

BYTE_OPERATOR(&)
BYTE_OPERATOR(|)
BYTE_OPERATOR(^)
BYTE_SHIFT(<<)
BYTE_SHIFT(>>)
constexpr byte operator~(byte a) noexcept { return byte((unsigned char)~unsigned(a)); }

template <class T> class initializer_list {
  const T *__first;
  size_t __size;

public:
  using value_type = T;
  using reference = const T &;
  using const_reference = const T &;
  using size_type = size_t;
  using iterator = const T *;
  using const_iterator = const T *;

  constexpr initializer_list() noexcept : __first(nullptr), __size(0) {}
  constexpr size_t size() const noexcept { return __size; }
  constexpr const T *begin() const noexcept { return __first; }
  constexpr const T *end() const noexcept { return __first + __size; }
};

struct source_location {
  static constexpr source_location current(const char *file = __builtin_FILE(),
                                           const char *function = __builtin_FUNCTION(),
                                           unsigned line = __builtin_LINE()) noexcept {
    source_location place;
    place.__file = file;
    place.__function = function;
    place.__line = line;
    return place;
  }
  constexpr const char *file_name() const noexcept { return __file; }
  constexpr const char *function_name() const noexcept { return __function; }
  constexpr uint_least32_t line() const noexcept { return __line; }
  // The standard lets 0 stand for an unknown column.
  constexpr uint_least32_t column() const noexcept { return 0; }

private:
  const char *__file = "";
  const char *__function = "";
  unsigned __line = 0;
};

} // namespace std
