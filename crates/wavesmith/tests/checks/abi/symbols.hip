// Each kernel's symbol is in symbols.txt, as clang 22 mangles it.
#include <array>
#include <complex>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <tuple>
#include <type_traits>

struct Point { int x, y; __device__ int sum() const { return x + y; } };
enum class Mode : short { low = -2, high };
typedef float Four __attribute__((ext_vector_type(4)));
union Either { int number; float real; };
__device__ int table[4];
__device__ int next(int value) { return value + 1; }

// Plain functions.
__global__ void scalars(bool, signed char, wchar_t, char16_t, long long, unsigned __int128, _Float16, __bf16, double) {}
__global__ void pointers(const volatile int *, const volatile int *, int *const *, float *__restrict__, decltype(nullptr)) {}
__global__ void arrays(const int (*)[3][4], const int *, int (*)[]) {}
__global__ void functions(int (*)(int), int (*)(int) noexcept, void (*)(Point, ...)) {}
__global__ void members(int Point::*, int (Point::*)() const, int (Point::*)() const, int (Point::*)() &&, Point) {}
__global__ void vectors(Four, const Four *, float4, half2, __hip_bfloat16 *, dim3) {}
__global__ void spaces(__attribute__((address_space(1))) const int *, __attribute__((address_space(1))) const int *) {}
__global__ void library(std::array<int, 3>, std::pair<int, Point>, std::tuple<int, char> *, std::complex<float>, std::byte) {}
static __global__ void internal(Mode) {}

namespace outer {
inline namespace v1 {
template <class T> struct Box {
  struct Inner {};
  template <int N> struct Row { using type = T; };
  using type = T;
  static constexpr int size = sizeof(T);
};
__global__ void nested(Box<Point>, Box<Point>::Inner, Box<Box<int>>::Row<2>) {}
} // namespace v1
template <class T> struct Trait { static constexpr bool value = true; };
template <class T, std::enable_if_t<Trait<T>::value, int> = 0> __global__ void nearby(T) {}
} // namespace outer

namespace {
struct Hidden {};
__global__ void unnamed(Hidden) {}
} // namespace

// Template arguments.
template <auto... Values> __global__ void values() {}
template <int N, bool B, Mode M, unsigned long... Rest> __global__ void numbers() {}
template <class... Types> __global__ void types(Types...) {}
template <template <class> class Holder, class T> __global__ void holder(Holder<T>, Holder<int>) {}
template <int (*F)(int), int (&Table)[4], int *Element, int Point::*Member> __global__ void addresses() {}
template <Point P, Either E, double D> __global__ void objects() {}

// Dependent signatures.
template <class T, int N> __global__ void sized(T (*)[N], T (*)[N + 1], std::array<T, N * 2>) {}
template <class T> __global__ void member_types(typename T::type, typename T::template Row<1>::type, typename outer::Box<T>::type *) {}
template <class T> __global__ std::enable_if_t<std::is_same<T, int>::value || std::is_same_v<T, float>> either(T) {}
template <class T, typename std::enable_if<(sizeof(T) > sizeof(short)) && !T::size == 0>::type * = nullptr> __global__ void large(T) {}
template <class T> __global__ void typed(T a, decltype(a.x + T{}.sum()) *, decltype(static_cast<long>(-a.y)), decltype(T(a))) {}
template <class... Types> __global__ void counted(std::array<int, sizeof...(Types)>, std::tuple<Types *...> *) {}
template <int... Ns> __global__ void folded(std::integral_constant<int, (Ns + ... + 0)>, std::integer_sequence<int, Ns...>) {}
template <class T> concept Small = sizeof(T) <= 4;
template <Small T> __global__ void constrained(T) {}
template <class T> requires Small<T> && (alignof(T) == 4) __global__ void required(T) {}
template <class T> __global__ void trailing(T) requires Small<T> {}

template <class T> struct Kernels {
  static __global__ void plain(T) {}
  template <class U> static __global__ __launch_bounds__(64) void generic(T, U) {}
};

void launch_members() {
  Kernels<int>::plain<<<1, 1>>>(1);
  Kernels<char>::generic<<<1, 1>>>('a', 1.0f);
}

// Local types.
template <class F> __global__ void apply(F) {}

template <class T> void launch_template(T) {
  apply<<<1, 1>>>([] __device__(T) {});
}

struct Launcher {
  void run() const {
    apply<<<1, 1>>>([] __device__(auto, int) {});
  }
};

int main() {
  apply<<<1, 1>>>([] __device__() {});
}

void launch() {
  apply<<<1, 1>>>([] __device__() {});
  apply<<<1, 1>>>([] __device__() {});
  apply<<<1, 1>>>([] __device__(int) {});
  { struct Local {}; apply<<<1, 1>>>(Local()); }
  { struct Local { struct Inner {}; }; apply<<<1, 1>>>(Local::Inner()); }
  launch_template(1.0f);
  Launcher().run();

  internal<<<1, 1>>>(Mode::low);
  unnamed<<<1, 1>>>({});
  outer::nearby<<<1, 1>>>(1);
  values<><<<1, 1>>>();
  values<1u, 'a', nullptr><<<1, 1>>>();
  numbers<-1, true, Mode::low><<<1, 1>>>();
  numbers<0, false, Mode::high, 1, 2><<<1, 1>>>();
  types<<<1, 1>>>(Point(), Point(), table + 0);
  holder<<<1, 1>>>(outer::Box<char>(), outer::Box<int>());
  addresses<next, table, table + 2, &Point::y><<<1, 1>>>();
  objects<Point{1, 0}, Either{.real = 2}, 1.5><<<1, 1>>>();
  sized<int, 2><<<1, 1>>>(nullptr, nullptr, {});
  member_types<outer::Box<int>><<<1, 1>>>(0, 0, nullptr);
  either<<<1, 1>>>(1);
  struct Large { enum { size = 4 }; int value; };
  large<<<1, 1>>>(Large());
  typed<<<1, 1>>>(Point(), nullptr, 0, Point());
  counted<int><<<1, 1>>>({}, (std::tuple<int *> *)nullptr);
  folded<1, 2><<<1, 1>>>({}, {});
  constrained<<<1, 1>>>(1);
  required<<<1, 1>>>(1);
  trailing<<<1, 1>>>(1);
}
