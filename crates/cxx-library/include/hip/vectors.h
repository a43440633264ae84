// `float4` and its like, and `dim3`.

// The operators are found here through the base class, so they cost nothing until one is applied to a vector.
namespace __hip_vectors {

template <class T, unsigned N> struct lanes;
template <class T> struct lanes<T, 1> {
  T x;
};
template <class T> struct alignas(2 * sizeof(T)) lanes<T, 2> {
  T x, y;
};
template <class T> struct lanes<T, 3> {
  T x, y, z;
};
template <class T> struct alignas(4 * sizeof(T)) lanes<T, 4> {
  T x, y, z, w;
};

} // namespace __hip_vectors

// Runs `before.x after.x` for each lane that a vector of `N` has.
#define EACH_LANE(before, after)         \
  before.x after.x;                      \
  if constexpr (N > 1) before.y after.y; \
  if constexpr (N > 2) before.z after.z; \
  if constexpr (N > 3) before.w after.w;

template <class T, unsigned N> struct HIP_vector_type : __hip_vectors::lanes<T, N> {
  using value_type = T;

  HIP_vector_type() = default;

  template <class U>
    requires(__is_convertible(U, T))
  constexpr explicit HIP_vector_type(U value) noexcept : __hip_vectors::lanes<T, N>() {
    __hip_vectors::lanes<T, 4> all = {T(value), T(value), T(value), T(value)};
    EACH_LANE((*this), = all)
  }

  template <class... Us>
    requires(N > 1 && sizeof...(Us) == N)
  constexpr HIP_vector_type(Us... values) noexcept : __hip_vectors::lanes<T, N>{static_cast<T>(values)...} {}

  T &operator[](size_t index) noexcept { return (&this->x)[index]; }
  const T &operator[](size_t index) const noexcept { return (&this->x)[index]; }
};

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

#define VECTOR_STEP(op)                                                         \
  ANY_VECTOR VECTOR &operator op##op(VECTOR &a) noexcept { return a op## = 1; } \
  ANY_VECTOR VECTOR operator op##op(VECTOR &a, int) noexcept { return std::exchange(a, a op 1); }
VECTOR_STEP(+)
VECTOR_STEP(-)

ANY_VECTOR bool operator==(const VECTOR &a, const VECTOR &b) noexcept {
  bool are_equal = true;
  EACH_LANE(are_equal &= a, == b)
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
