// `float4` and its like, and `dim3`.

// A vector's storage: its lanes by name, and as a whole in `data`. Libraries such as rocWMMA specialise it for more
// lanes and for other types.
template <class T, unsigned N> struct HIP_vector_base;

#define VECTOR_BASE(...) \
  using value_type = T;  \
  union {                \
    struct {             \
      T __VA_ARGS__;     \
    };                   \
    Native_vec_ data;    \
  };                     \
  HIP_vector_base() = default;

template <class T> struct HIP_vector_base<T, 1> {
  using Native_vec_ = T __attribute__((ext_vector_type(1)));
  VECTOR_BASE(x)
  constexpr explicit HIP_vector_base(T x) noexcept : x(x) {}
};

template <class T> struct HIP_vector_base<T, 2> {
  using Native_vec_ = T __attribute__((ext_vector_type(2)));
  VECTOR_BASE(x, y)
  constexpr explicit HIP_vector_base(T all) noexcept : x(all), y(all) {}
  constexpr HIP_vector_base(T x, T y) noexcept : x(x), y(y) {}
};

// It has no padding, so it cannot be a built-in vector.
template <class T> struct HIP_vector_base<T, 3> {
  using Native_vec_ = T[3];
  VECTOR_BASE(x, y, z)
  constexpr explicit HIP_vector_base(T all) noexcept : x(all), y(all), z(all) {}
  constexpr HIP_vector_base(T x, T y, T z) noexcept : x(x), y(y), z(z) {}
};

template <class T> struct HIP_vector_base<T, 4> {
  using Native_vec_ = T __attribute__((ext_vector_type(4)));
  VECTOR_BASE(x, y, z, w)
  constexpr explicit HIP_vector_base(T all) noexcept : x(all), y(all), z(all), w(all) {}
  constexpr HIP_vector_base(T x, T y, T z, T w) noexcept : x(x), y(y), z(z), w(w) {}
};

namespace __hip_vectors {

// The operators are found through this base, so they cost nothing until one is applied to a vector.
struct operand {};

} // namespace __hip_vectors

template <class T, unsigned N> struct HIP_vector_type : HIP_vector_base<T, N>, __hip_vectors::operand {
  HIP_vector_type() = default;

  template <class U>
    requires(__is_convertible(U, T))
  constexpr explicit HIP_vector_type(U value) noexcept : HIP_vector_base<T, N>(static_cast<T>(value)) {}

  template <class... Us>
    requires(N > 1 && sizeof...(Us) == N)
  constexpr HIP_vector_type(Us... values) noexcept : HIP_vector_base<T, N>(static_cast<T>(values)...) {}

  T &operator[](size_t index) noexcept { return reinterpret_cast<T *>(this)[index]; }
  const T &operator[](size_t index) const noexcept { return reinterpret_cast<const T *>(this)[index]; }
  HIP_vector_type &operator++() noexcept { return *this += HIP_vector_type(1); }
  HIP_vector_type &operator--() noexcept { return *this -= HIP_vector_type(1); }
};

// Runs `before.x after.x` for each lane, or else once on `data`, for the vectors that a library has added.
#define EACH_LANE(before, after)                \
  if constexpr (N > 4 || !__is_arithmetic(T)) { \
    before.data after.data;                     \
  } else {                                      \
    before.x after.x;                           \
    if constexpr (N > 1) before.y after.y;      \
    if constexpr (N > 2) before.z after.z;      \
    if constexpr (N > 3) before.w after.w;      \
  }

namespace __hip_vectors {

#define VECTOR HIP_vector_type<T, N>
#define ANY_VECTOR template <class T, unsigned N> constexpr
#define WITH_SCALAR                       \
  template <class T, unsigned N, class U> \
    requires(__is_convertible(U, T))      \
  constexpr

#define VECTOR_OPERATOR(op)                                                                                          \
  ANY_VECTOR VECTOR &operator op## = (VECTOR & a, const VECTOR &b) noexcept {                                        \
    EACH_LANE(a, op## = b)                                                                                           \
    return a;                                                                                                        \
  }                                                                                                                  \
  WITH_SCALAR VECTOR &operator op## = (VECTOR & a, U b) noexcept {                                                   \
    return __hip_vectors::operator op## = (a, VECTOR(b));                                                            \
  }                                                                                                                  \
  ANY_VECTOR VECTOR operator op(const VECTOR &a, const VECTOR &b) noexcept {                                         \
    VECTOR result = a;                                                                                               \
    EACH_LANE(result, op## = b)                                                                                      \
    return result;                                                                                                   \
  }                                                                                                                  \
  WITH_SCALAR VECTOR operator op(const VECTOR &a, U b) noexcept { return __hip_vectors::operator op(a, VECTOR(b)); } \
  WITH_SCALAR VECTOR operator op(U a, const VECTOR &b) noexcept { return __hip_vectors::operator op(VECTOR(a), b); }

VECTOR_OPERATOR(+)
VECTOR_OPERATOR(-)
VECTOR_OPERATOR(*)
VECTOR_OPERATOR(/)
VECTOR_OPERATOR(%)
VECTOR_OPERATOR(&)
VECTOR_OPERATOR(|)
VECTOR_OPERATOR(^)
VECTOR_OPERATOR(<<)
VECTOR_OPERATOR(>>)

#define VECTOR_PREFIX(op)                            \
  ANY_VECTOR VECTOR operator op(VECTOR a) noexcept { \
    EACH_LANE(a, = op a)                             \
    return a;                                        \
  }
VECTOR_PREFIX(+)
VECTOR_PREFIX(-)
VECTOR_PREFIX(~)

#define VECTOR_POSTFIX(op)                                 \
  ANY_VECTOR VECTOR operator op(VECTOR &a, int) noexcept { \
    VECTOR old = a;                                        \
    op a;                                                  \
    return old;                                            \
  }
VECTOR_POSTFIX(++)
VECTOR_POSTFIX(--)

ANY_VECTOR bool operator==(const VECTOR &a, const VECTOR &b) noexcept {
  bool are_equal = true;
  if constexpr (N > 4 || !__is_arithmetic(T)) {
    for (unsigned lane = 0; lane < N; ++lane) are_equal &= a[lane] == b[lane];
  } else {
    EACH_LANE(are_equal &= a, == b)
  }
  return are_equal;
}
ANY_VECTOR bool operator!=(const VECTOR &a, const VECTOR &b) noexcept { return !__hip_vectors::operator==(a, b); }

#define VECTOR_EQUALITY(op)                                                              \
  WITH_SCALAR bool operator op(const VECTOR &a, U b) noexcept { return a op VECTOR(b); } \
  WITH_SCALAR bool operator op(U a, const VECTOR &b) noexcept { return VECTOR(a) op b; }
VECTOR_EQUALITY(==)
VECTOR_EQUALITY(!=)

} // namespace __hip_vectors

#define VECTORS_OF(name, T)                                             \
  using name##1 = HIP_vector_type<T, 1>;                                \
  using name##2 = HIP_vector_type<T, 2>;                                \
  using name##3 = HIP_vector_type<T, 3>;                                \
  using name##4 = HIP_vector_type<T, 4>;                                \
  constexpr name##1 make_##name##1(T x) { return name##1(x); }          \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

VECTORS_OF(char, char)
VECTORS_OF(uchar, unsigned char)
VECTORS_OF(short, short)
VECTORS_OF(ushort, unsigned short)
VECTORS_OF(int, int)
VECTORS_OF(uint, unsigned)
VECTORS_OF(long, long)
VECTORS_OF(ulong, unsigned long)
VECTORS_OF(longlong, long long)
VECTORS_OF(ulonglong, unsigned long long)
VECTORS_OF(float, float)
VECTORS_OF(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
