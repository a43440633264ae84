template <bool B, class T = void> struct EnableIf {};
template <class T> struct EnableIf<true, T> { using Type = T; };
template <class T, typename EnableIf<(sizeof(T) > 4), int>::Type = 0> FN int width(T) { return 8; }
template <class T, typename EnableIf<(sizeof(T) <= 4), int>::Type = 0> FN int width(T) { return 4; }
template <class T> FN int rank(T) { return 0; }
template <class T> FN int rank(T *) { return 1; }
template <class T> FN int rank(const T *) { return 2; }
template <class... Ts> FN int digits(Ts... values) { int n = 0; ((n = 10 * n + values), ...); return n; }
template <class T, int N> struct Array {
  T items[N];
  FN T *begin() { return items; }
  FN T *end() { return items + N; }
};
template <class T, class... Ts> Array(T, Ts...) -> Array<T, 1 + sizeof...(Ts)>;
template <int N, class F> FN void repeat(F body) {
  if constexpr (N > 0) { repeat<N - 1>(body); body(N); }
}
namespace geometry {
struct Length { int metres; FN explicit operator bool() const { return metres; } };
FN Length operator+(Length a, Length b) { return {a.metres + b.metres}; }
FN int measure(Length length) { return length.metres; }
}
template <class T> FN auto doubled(T value) -> decltype(measure(value)) { return measure(value + value); }

KERNEL {
  const int fixed = 0;
  CHECK(width(1.0) == 8 && width('c') == 4);
  CHECK(rank(one) == 0 && rank(&one) == 1 && rank(&fixed) == 2);
  CHECK(digits(one, 2l, '\3') == 123 && digits() == 0);
  int total = 0;
  for (int item : Array{one, 20, 300}) total += item;
  repeat<3>([&](int n) { total += 1000 * n; });
  CHECK(total == 6321);
  CHECK(doubled(geometry::Length{4 * one}) == 8 && !geometry::Length{0});
}
