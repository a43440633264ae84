// <utility>, and the protocol that makes a class like a tuple.

namespace std {

template <class T> constexpr __remove_reference_t(T) &&move(T &&value) noexcept {
  return static_cast<__remove_reference_t(T) &&>(value);
}
template <class T> constexpr T &&forward(__remove_reference_t(T) &value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr T &&forward(__remove_reference_t(T) &&value) noexcept { return static_cast<T &&>(value); }

template <class T>
constexpr conditional_t<!is_nothrow_move_constructible_v<T> && is_copy_constructible_v<T>, const T &, T &&>
move_if_noexcept(T &value) noexcept {
  return static_cast<T &&>(value);
}

template <class T> constexpr const T &as_const(T &value) noexcept { return value; }
template <class T> constexpr T *addressof(T &value) noexcept { return __builtin_addressof(value); }
template <class T> constexpr __underlying_type(T) to_underlying(T value) noexcept {
  return underlying_type_t<T>(value);
}
[[noreturn]] inline void unreachable() { __builtin_unreachable(); }

template <class T, class U = T> constexpr T exchange(T &target, U &&value) {
  T old = static_cast<T &&>(target);
  target = static_cast<U &&>(value);
  return old;
}

template <class T>
constexpr enable_if_t<__is_constructible(T, T &&) && __is_assignable(T &, T &&)>
swap(T &a, T &b) noexcept(__is_nothrow_constructible(T, T &&) && __is_nothrow_assignable(T &, T &&)) {
  T held = static_cast<T &&>(a);
  a = static_cast<T &&>(b);
  b = static_cast<T &&>(held);
}

template <class T, size_t N> constexpr void swap(T (&a)[N], T (&b)[N]) {
  for (size_t index = 0; index < N; ++index) swap(a[index], b[index]);
}

RELATION(is_swappable_with, requires { swap(std::declval<T>(), std::declval<U>()); })
RELATION(
    is_nothrow_swappable_with, requires {
      { swap(std::declval<T>(), std::declval<U>()) } noexcept;
    })
PREDICATE(is_swappable, is_swappable_with_v<__add_lvalue_reference(T), __add_lvalue_reference(T)>)
PREDICATE(is_nothrow_swappable, is_nothrow_swappable_with_v<__add_lvalue_reference(T), __add_lvalue_reference(T)>)

// Comparisons of integers by their values, whatever their signs.

template <class A, class B> constexpr bool cmp_less(A a, B b) noexcept {
  if constexpr (__is_signed(A) == __is_signed(B)) return a < b;
  else if constexpr (__is_signed(A)) return a < 0 || make_unsigned_t<A>(a) < b;
  else return b >= 0 && a < make_unsigned_t<B>(b);
}
template <class A, class B> constexpr bool cmp_greater(A a, B b) noexcept { return std::cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_less_equal(A a, B b) noexcept { return !std::cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_greater_equal(A a, B b) noexcept { return !std::cmp_less(a, b); }
template <class A, class B> constexpr bool cmp_not_equal(A a, B b) noexcept {
  return std::cmp_less(a, b) || std::cmp_less(b, a);
}
template <class A, class B> constexpr bool cmp_equal(A a, B b) noexcept { return !std::cmp_not_equal(a, b); }
template <class Range, class T> constexpr bool in_range(T value) noexcept {
  return std::cmp_equal(Range(value), value);
}

// Sequences and tags.

template <class T, T... Values> struct integer_sequence {
  using value_type = T;
  static constexpr size_t size() noexcept { return sizeof...(Values); }
};
template <size_t... Indices> using index_sequence = integer_sequence<size_t, Indices...>;
template <class T, T N> using make_integer_sequence = __make_integer_seq<integer_sequence, T, N>;
template <size_t N> using make_index_sequence = __make_integer_seq<integer_sequence, size_t, N>;
template <class... Types> using index_sequence_for = make_index_sequence<sizeof...(Types)>;

struct piecewise_construct_t {
  explicit piecewise_construct_t() = default;
};
inline constexpr piecewise_construct_t piecewise_construct{};
struct in_place_t {
  explicit in_place_t() = default;
};
inline constexpr in_place_t in_place{};
template <class T> struct in_place_type_t {
  explicit in_place_type_t() = default;
};
template <class T> inline constexpr in_place_type_t<T> in_place_type{};
template <size_t Index> struct in_place_index_t {
  explicit in_place_index_t() = default;
};
template <size_t Index> inline constexpr in_place_index_t<Index> in_place_index{};

// The place of the one `T` among the types, or their number if there is not exactly one.
template <class T, class... Types> constexpr size_t __index_of() {
  size_t index = 0;
  size_t found = 0;
  ((found = __is_same(T, Types) ? index : found, ++index), ...);
  return (0 + ... + __is_same(T, Types)) == 1 ? found : index;
}

// Tuple-like classes.

template <class T> struct tuple_size;
template <class T>
  requires requires { tuple_size<T>::value; }
struct tuple_size<const T> : integral_constant<size_t, tuple_size<T>::value> {};
template <class T> inline constexpr size_t tuple_size_v = tuple_size<T>::value;

template <size_t Index, class T> struct tuple_element;
template <size_t Index, class T> struct tuple_element<Index, const T> {
  using type = const typename tuple_element<Index, T>::type;
};
template <size_t Index, class T> using tuple_element_t = typename tuple_element<Index, T>::type;

// A `get` for each kind of reference. `define` takes the qualifier and the reference.
#define FOR_EACH_REFERENCE(define) define(, &) define(const, &) define(, &&) define(const, &&)

// Pairs.

template <class... Types> class tuple;

template <class A, class B> struct pair {
  using first_type = A;
  using second_type = B;

  A first;
  B second;

  constexpr pair()
    requires(__is_constructible(A) && __is_constructible(B))
      : first(), second() {}
  pair(const pair &) = default;
  pair(pair &&) = default;

  template <class U = A, class V = B>
    requires(__is_constructible(A, U) && __is_constructible(B, V))
  constexpr explicit(!__is_convertible(U, A) || !__is_convertible(V, B)) pair(U &&a, V &&b)
      : first(static_cast<U &&>(a)), second(static_cast<V &&>(b)) {}

  // A literal 0 for a pointer cannot be forwarded.
  template <class U = A, class V = B>
    requires(__is_constructible(U, const U &) && __is_constructible(V, const V &))
  constexpr pair(const A &a, const B &b) : first(a), second(b) {}

  template <class U, class V>
    requires(__is_constructible(A, const U &) && __is_constructible(B, const V &))
  constexpr explicit(!__is_convertible(const U &, A) || !__is_convertible(const V &, B)) pair(const pair<U, V> &other)
      : first(other.first), second(other.second) {}

  template <class U, class V>
    requires(__is_constructible(A, U) && __is_constructible(B, V))
  constexpr explicit(!__is_convertible(U, A) || !__is_convertible(V, B)) pair(pair<U, V> &&other)
      : first(static_cast<U &&>(other.first)), second(static_cast<V &&>(other.second)) {}

  template <class... Us, class... Vs>
  constexpr pair(piecewise_construct_t, tuple<Us...> a, tuple<Vs...> b)
      : first(static_cast<tuple<Us...> &&>(a).template __make<A>()),
        second(static_cast<tuple<Vs...> &&>(b).template __make<B>()) {}

  constexpr pair &operator=(const pair &other)
    requires(is_copy_assignable_v<A> && is_copy_assignable_v<B>)
  {
    return operator= <A, B>(other);
  }

  constexpr pair &operator=(pair &&other)
    requires(is_move_assignable_v<A> && is_move_assignable_v<B>)
  {
    return operator= <A, B>(static_cast<pair &&>(other));
  }

  template <class U, class V>
    requires(__is_assignable(A &, const U &) && __is_assignable(B &, const V &))
  constexpr pair &operator=(const pair<U, V> &other) {
    first = other.first;
    second = other.second;
    return *this;
  }

  template <class U, class V>
    requires(__is_assignable(A &, U) && __is_assignable(B &, V))
  constexpr pair &operator=(pair<U, V> &&other) {
    first = static_cast<U &&>(other.first);
    second = static_cast<V &&>(other.second);
    return *this;
  }

  constexpr void swap(pair &other) {
    using std::swap;
    swap(first, other.first);
    swap(second, other.second);
  }
};

template <class A, class B> pair(A, B) -> pair<A, B>;

template <class A, class B> constexpr pair<unwrap_ref_decay_t<A>, unwrap_ref_decay_t<B>> make_pair(A &&a, B &&b) {
  return pair<unwrap_ref_decay_t<A>, unwrap_ref_decay_t<B>>(static_cast<A &&>(a), static_cast<B &&>(b));
}

template <class A, class B> constexpr void swap(pair<A, B> &a, pair<A, B> &b) { a.swap(b); }

#define TWO_PAIRS template <class A, class B, class U, class V>
TWO_PAIRS constexpr bool operator==(const pair<A, B> &a, const pair<U, V> &b) {
  return a.first == b.first && a.second == b.second;
}
TWO_PAIRS constexpr bool operator<(const pair<A, B> &a, const pair<U, V> &b) {
  return a.first < b.first || (!(b.first < a.first) && a.second < b.second);
}
DERIVED_COMPARISONS(TWO_PAIRS, ONE(pair<A, B>), ONE(pair<U, V>))

TWO_PAIRS constexpr auto operator<=>(const pair<A, B> &a, const pair<U, V> &b) {
  using Ordering = common_comparison_category_t<decltype(std::__three_way(a.first, b.first)),
                                                decltype(std::__three_way(a.second, b.second))>;
  Ordering order = std::__three_way(a.first, b.first);
  return order == 0 ? Ordering(std::__three_way(a.second, b.second)) : order;
}

template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <size_t Index, class A, class B> struct tuple_element<Index, pair<A, B>> {
  using type = __type_pack_element<Index, A, B>;
};

#define PAIR_GET(cv, ref)                                                                        \
  template <size_t Index, class A, class B>                                                      \
  constexpr cv tuple_element_t<Index, pair<A, B>> ref get(cv pair<A, B> ref both) noexcept {     \
    if constexpr (Index == 0) return static_cast<cv A ref>(both.first);                          \
    else return static_cast<cv B ref>(both.second);                                              \
  }                                                                                              \
  template <class T, class A, class B> constexpr cv T ref get(cv pair<A, B> ref both) noexcept { \
    return static_cast<cv T ref>(std::get<std::__index_of<T, A, B>()>(both));                    \
  }
FOR_EACH_REFERENCE(PAIR_GET)

} // namespace std
