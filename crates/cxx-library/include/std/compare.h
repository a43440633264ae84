// <compare>. The compiler makes an ordering from its one member: -1, 0, 1, or 2 for unordered.

// The four other comparisons, from `==` and `<`. Code before C++20 cannot have them rewritten.
#define DERIVED_COMPARISONS(prefix, A, B)                                        \
  prefix constexpr bool operator!=(const A &a, const B &b) { return !(a == b); } \
  prefix constexpr bool operator>(const A &a, const B &b) { return b < a; }      \
  prefix constexpr bool operator<=(const A &a, const B &b) { return !(b < a); }  \
  prefix constexpr bool operator>=(const A &a, const B &b) { return !(a < b); }

#define FOR_EACH_COMPARISON(define) define(==) define(!=) define(<) define(>) define(<=) define(>=)

// Lets a macro's argument hold commas.
#define ONE(...) __VA_ARGS__

namespace std {

// Only a literal 0 converts to it.
struct __zero {
  constexpr __zero(__zero *) noexcept {}
};

#define ORDERING_MEMBERS(Ordering)                                                                           \
  signed char __value;                                                                                       \
  constexpr explicit Ordering(signed char value) noexcept : __value(value) {}                                \
  static const Ordering less;                                                                                \
  static const Ordering equivalent;                                                                          \
  static const Ordering greater;                                                                             \
  friend constexpr bool operator==(Ordering a, Ordering b) noexcept { return a.__value == b.__value; }       \
  friend constexpr bool operator==(Ordering a, __zero) noexcept { return a.__value == 0; }                   \
  friend constexpr bool operator<(Ordering a, __zero) noexcept { return a.__value < 0; }                     \
  friend constexpr bool operator<=(Ordering a, __zero) noexcept { return a.__value <= 0; }                   \
  friend constexpr bool operator>(Ordering a, __zero) noexcept { return a.__value == 1; }                    \
  friend constexpr bool operator>=(Ordering a, __zero) noexcept { return a.__value == 0 || a.__value == 1; } \
  friend constexpr bool operator<(__zero, Ordering a) noexcept { return a.__value == 1; }                    \
  friend constexpr bool operator<=(__zero, Ordering a) noexcept { return a.__value == 0 || a.__value == 1; } \
  friend constexpr bool operator>(__zero, Ordering a) noexcept { return a.__value < 0; }                     \
  friend constexpr bool operator>=(__zero, Ordering a) noexcept { return a.__value <= 0; }                   \
  friend constexpr Ordering operator<=>(Ordering a, __zero) noexcept { return a; }                           \
  friend constexpr Ordering operator<=>(__zero, Ordering a) noexcept {                                       \
    return Ordering(a.__value == 2 ? 2 : -a.__value);                                                        \
  }

#define ORDERING_VALUES(Ordering)                    \
  inline constexpr Ordering Ordering::less{-1};      \
  inline constexpr Ordering Ordering::equivalent{0}; \
  inline constexpr Ordering Ordering::greater{1};

struct partial_ordering {
  ORDERING_MEMBERS(partial_ordering)
  static const partial_ordering unordered;
};
ORDERING_VALUES(partial_ordering)
inline constexpr partial_ordering partial_ordering::unordered{2};

struct weak_ordering {
  ORDERING_MEMBERS(weak_ordering)
  constexpr operator partial_ordering() const noexcept { return partial_ordering(__value); }
};
ORDERING_VALUES(weak_ordering)

struct strong_ordering {
  ORDERING_MEMBERS(strong_ordering)
  static const strong_ordering equal;
  constexpr operator partial_ordering() const noexcept { return partial_ordering(__value); }
  constexpr operator weak_ordering() const noexcept { return weak_ordering(__value); }
};
ORDERING_VALUES(strong_ordering)
inline constexpr strong_ordering strong_ordering::equal{0};

constexpr bool is_eq(partial_ordering order) noexcept { return order.__value == 0; }
constexpr bool is_neq(partial_ordering order) noexcept { return order.__value != 0; }
constexpr bool is_lt(partial_ordering order) noexcept { return order < 0; }
constexpr bool is_lteq(partial_ordering order) noexcept { return order <= 0; }
constexpr bool is_gt(partial_ordering order) noexcept { return order > 0; }
constexpr bool is_gteq(partial_ordering order) noexcept { return order >= 0; }

template <class... Orderings> struct common_comparison_category {
  template <class Wanted> static constexpr bool __all_convert = (__is_convertible(Orderings, Wanted) && ...);
  using type = conditional_t<__all_convert<strong_ordering>, strong_ordering,
                             conditional_t<__all_convert<weak_ordering>, weak_ordering,
                                           conditional_t<__all_convert<partial_ordering>, partial_ordering, void>>>;
};
template <class... Orderings>
using common_comparison_category_t = typename common_comparison_category<Orderings...>::type;

template <class T, class U = T>
using compare_three_way_result_t =
    decltype(std::declval<const __remove_reference_t(T) &>() <=> std::declval<const __remove_reference_t(U) &>());

template <class T, class U = T> struct compare_three_way_result {};
template <class T, class U>
  requires requires { typename compare_three_way_result_t<T, U>; }
struct compare_three_way_result<T, U> {
  using type = compare_three_way_result_t<T, U>;
};

struct compare_three_way {
  using is_transparent = void;
  template <class T, class U> constexpr auto operator()(T &&a, U &&b) const -> decltype(a <=> b) { return a <=> b; }
};

// How containers compare their elements: by `<=>`, or else by `<`.
template <class T, class U> constexpr auto __three_way(const T &a, const U &b) {
  if constexpr (requires { a <=> b; }) return a <=> b;
  else return weak_ordering(a < b ? -1 : b < a ? 1 : 0);
}

} // namespace std
