// <tuple>. The last element comes first in memory, as in libstdc++, so a host may pass one to a kernel.

namespace std {

template <size_t Index, class T, bool = __is_empty(T) && !__is_final(T)> struct __tuple_leaf {
  T __value;
  constexpr __tuple_leaf() : __value() {}
  template <class U> constexpr __tuple_leaf(in_place_t, U &&value) : __value(static_cast<U &&>(value)) {}
};

template <size_t Index, class T> struct __tuple_leaf<Index, T, true> {
  [[no_unique_address]] T __value;
  constexpr __tuple_leaf() : __value() {}
  template <class U> constexpr __tuple_leaf(in_place_t, U &&value) : __value(static_cast<U &&>(value)) {}
};

// The elements from `Index` on.
template <size_t Index, class... Types> struct __tuple_from {
  __tuple_from() = default;
  constexpr __tuple_from(in_place_t) {}
};

template <size_t Index, class First, class... Rest>
struct __tuple_from<Index, First, Rest...> : __tuple_from<Index + 1, Rest...>, __tuple_leaf<Index, First> {
  __tuple_from() = default;
  template <class U, class... Us>
  constexpr __tuple_from(in_place_t tag, U &&first, Us &&...rest)
      : __tuple_from<Index + 1, Rest...>(tag, static_cast<Us &&>(rest)...),
        __tuple_leaf<Index, First>(tag, static_cast<U &&>(first)) {}
};

template <class... Types> struct tuple_size<tuple<Types...>> : integral_constant<size_t, sizeof...(Types)> {};
template <size_t Index, class... Types> struct tuple_element<Index, tuple<Types...>> {
  using type = __type_pack_element<Index, Types...>;
};

#define TUPLE_GET(cv, ref)                                                                            \
  template <size_t Index, class... Types>                                                             \
  constexpr cv tuple_element_t<Index, tuple<Types...>> ref get(cv tuple<Types...> ref all) noexcept { \
    using T = __type_pack_element<Index, Types...>;                                                   \
    return static_cast<cv T ref>(static_cast<cv __tuple_leaf<Index, T> &>(all.__elements).__value);   \
  }                                                                                                   \
  template <class T, class... Types> constexpr cv T ref get(cv tuple<Types...> ref all) noexcept {    \
    return static_cast<cv T ref>(std::get<std::__index_of<T, Types...>()>(all));                      \
  }
FOR_EACH_REFERENCE(TUPLE_GET)

template <class F, class Tuple, size_t... Indices>
constexpr decltype(auto) __apply(F &&function, Tuple &&all, index_sequence<Indices...>) {
  return std::invoke(static_cast<F &&>(function), get<Indices>(static_cast<Tuple &&>(all))...);
}

template <class Tuple> using __indices_of = make_index_sequence<tuple_size<__remove_cvref(Tuple)>::value>;

template <class F, class Tuple> constexpr decltype(auto) apply(F &&function, Tuple &&all) {
  return std::__apply(static_cast<F &&>(function), static_cast<Tuple &&>(all), __indices_of<Tuple>());
}

template <class T, class Tuple, size_t... Indices> constexpr T __make_from(Tuple &&all, index_sequence<Indices...>) {
  return T(get<Indices>(static_cast<Tuple &&>(all))...);
}

template <class T, class Tuple> constexpr T make_from_tuple(Tuple &&all) {
  return std::__make_from<T>(static_cast<Tuple &&>(all), __indices_of<Tuple>());
}

// What elements of these types can do with a list of values.
template <class... Types> struct __elements_of {
  template <class... Us> static constexpr bool __construct() {
    if constexpr (sizeof...(Us) == sizeof...(Types)) return (__is_constructible(Types, Us) && ...);
    return false;
  }
  template <class... Us> static constexpr bool __convert() {
    if constexpr (sizeof...(Us) == sizeof...(Types)) return (__is_convertible(Us, Types) && ...);
    return false;
  }
  template <class... Us> static constexpr bool __assign() {
    if constexpr (sizeof...(Us) == sizeof...(Types)) return (__is_assignable(Types &, Us) && ...);
    return false;
  }
  // A tuple of one is made from a whole other tuple if its element can be.
  template <class Other> static constexpr bool __takes_whole() {
    if constexpr (sizeof...(Types) == 1) return (__is_constructible(Types, Other) && ...);
    return false;
  }
};

template <class... Types> class tuple {
  using __can = __elements_of<Types...>;
  using __indices = index_sequence_for<Types...>;

  template <class Other, size_t... Indices>
  constexpr tuple(piecewise_construct_t, index_sequence<Indices...>, Other &&other)
      : __elements(in_place, std::get<Indices>(static_cast<Other &&>(other))...) {}

  template <class Other, size_t... Indices> constexpr tuple &__assign(Other &&other, index_sequence<Indices...>) {
    (void(std::get<Indices>(*this) = std::get<Indices>(static_cast<Other &&>(other))), ...);
    return *this;
  }

  template <size_t... Indices> constexpr void __swap(tuple &other, index_sequence<Indices...>) {
    using std::swap;
    (swap(std::get<Indices>(*this), std::get<Indices>(other)), ...);
  }

public:
  [[no_unique_address]] __tuple_from<0, Types...> __elements;

  constexpr tuple()
    requires(__is_constructible(Types) && ...)
      : __elements() {}
  tuple(const tuple &) = default;
  tuple(tuple &&) = default;

  template <class Can = __can>
    requires(sizeof...(Types) > 0 && Can::template __construct<const Types &...>())
  constexpr tuple(const Types &...values) : __elements(in_place, values...) {}

  template <class... Us>
    requires(sizeof...(Us) == sizeof...(Types)) && (sizeof...(Us) > 0) &&
            (sizeof...(Us) > 1 || !(__is_same(__remove_cvref(Us), tuple) && ...)) &&
            (__can::template __construct<Us...>())
  constexpr explicit(!__can::template __convert<Us...>()) tuple(Us &&...values)
      : __elements(in_place, static_cast<Us &&>(values)...) {}

#define TUPLE_FROM(parameters, Other, cv, ref, ...)                                       \
  template <parameters>                                                                   \
    requires(!__is_same(Other, tuple)) && (__can::template __construct<__VA_ARGS__>()) && \
            (!__can::template __takes_whole<cv Other ref>())                              \
  constexpr explicit(!__can::template __convert<__VA_ARGS__>()) tuple(cv Other ref other) \
      : tuple(piecewise_construct, __indices(), static_cast<cv Other ref>(other)) {}      \
  template <parameters>                                                                   \
    requires(__can::template __assign<__VA_ARGS__>())                                     \
  constexpr tuple &operator=(cv Other ref other) {                                        \
    return __assign(static_cast<cv Other ref>(other), __indices());                       \
  }

  TUPLE_FROM(class... Us, tuple<Us...>, const, &, const Us &...)
  TUPLE_FROM(class... Us, tuple<Us...>, , &&, Us...)
  TUPLE_FROM(ONE(class U, class V), ONE(pair<U, V>), const, &, const U &, const V &)
  TUPLE_FROM(ONE(class U, class V), ONE(pair<U, V>), , &&, U, V)

  constexpr tuple &operator=(const tuple &other)
    requires(__is_assignable(Types &, const Types &) && ...)
  {
    return __assign(other, __indices());
  }
  constexpr tuple &operator=(tuple &&other)
    requires(__is_assignable(Types &, Types) && ...)
  {
    return __assign(static_cast<tuple &&>(other), __indices());
  }

  constexpr void swap(tuple &other) { __swap(other, __indices()); }

  template <class T> constexpr T __make() && { return std::make_from_tuple<T>(static_cast<tuple &&>(*this)); }
};

template <class... Types> tuple(Types...) -> tuple<Types...>;
template <class A, class B> tuple(pair<A, B>) -> tuple<A, B>;

template <class... Types> constexpr void swap(tuple<Types...> &a, tuple<Types...> &b) { a.swap(b); }

struct __ignored {
  template <class T> constexpr const __ignored &operator=(const T &) const noexcept { return *this; }
};
inline constexpr __ignored ignore{};

template <class... Types> constexpr tuple<unwrap_ref_decay_t<Types>...> make_tuple(Types &&...values) {
  return tuple<unwrap_ref_decay_t<Types>...>(static_cast<Types &&>(values)...);
}
template <class... Types> constexpr tuple<Types &...> tie(Types &...targets) noexcept {
  return tuple<Types &...>(targets...);
}
template <class... Types> constexpr tuple<Types &&...> forward_as_tuple(Types &&...values) noexcept {
  return tuple<Types &&...>(static_cast<Types &&>(values)...);
}

// Moves one tuple at a time into the list of values, whose elements' types are gathered in `Done`.
template <class... Done> struct __concatenation {
  template <class... Values> static constexpr tuple<Done...> __join(tuple<> &&, Values &&...values) {
    return tuple<Done...>(static_cast<Values &&>(values)...);
  }

  template <class Next, class... Later, class... Values>
  static constexpr auto __join(tuple<Next, Later...> &&pending, Values &&...values) {
    return __take(__indices_of<Next>(), index_sequence_for<Later...>(), pending, static_cast<Values &&>(values)...);
  }

  template <size_t... Indices, size_t... Others, class Next, class... Later, class... Values>
  static constexpr auto __take(index_sequence<Indices...>, index_sequence<Others...>, tuple<Next, Later...> &pending,
                               Values &&...values) {
    return __concatenation<Done..., tuple_element_t<Indices, __remove_cvref(Next)>...>::__join(
        tuple<Later...>(static_cast<Later>(std::get<Others + 1>(pending))...), static_cast<Values &&>(values)...,
        get<Indices>(static_cast<Next>(std::get<0>(pending)))...);
  }
};

template <class... Tuples> constexpr auto tuple_cat(Tuples &&...tuples) {
  return __concatenation<>::__join(tuple<Tuples &&...>(static_cast<Tuples &&>(tuples)...));
}

template <class A, class B, size_t... Indices>
constexpr bool __tuples_equal(const A &a, const B &b, index_sequence<Indices...>) {
  return (bool(std::get<Indices>(a) == std::get<Indices>(b)) && ...);
}

template <class A, class B, size_t... Indices>
constexpr bool __tuple_less(const A &a, const B &b, index_sequence<Indices...>) {
  bool is_less = false;
  (void)(((is_less = std::get<Indices>(a) < std::get<Indices>(b)) || std::get<Indices>(b) < std::get<Indices>(a)) ||
         ...);
  return is_less;
}

template <class A, class B, size_t... Indices>
constexpr auto __tuple_order(const A &a, const B &b, index_sequence<Indices...>) {
  common_comparison_category_t<decltype(std::__three_way(std::get<Indices>(a), std::get<Indices>(b)))...> order(0);
  (void)(((order = std::__three_way(std::get<Indices>(a), std::get<Indices>(b))) == 0) && ...);
  return order;
}

#define TWO_TUPLES                    \
  template <class... As, class... Bs> \
    requires(sizeof...(As) == sizeof...(Bs))
TWO_TUPLES constexpr bool operator==(const tuple<As...> &a, const tuple<Bs...> &b) {
  return std::__tuples_equal(a, b, index_sequence_for<As...>());
}
TWO_TUPLES constexpr bool operator<(const tuple<As...> &a, const tuple<Bs...> &b) {
  return std::__tuple_less(a, b, index_sequence_for<As...>());
}
TWO_TUPLES constexpr auto operator<=>(const tuple<As...> &a, const tuple<Bs...> &b) {
  return std::__tuple_order(a, b, index_sequence_for<As...>());
}
DERIVED_COMPARISONS(TWO_TUPLES, tuple<As...>, tuple<Bs...>)

} // namespace std
