// <functional>: the operators as objects, and the adaptors that need no heap.

namespace std {

#define BINARY_FUNCTOR(name, op, Result)                                                                      \
  template <class T = void> struct name {                                                                     \
    using first_argument_type = T;                                                                            \
    using second_argument_type = T;                                                                           \
    using result_type = Result;                                                                               \
    constexpr Result operator()(const T &a, const T &b) const { return a op b; }                              \
  };                                                                                                          \
  template <> struct name<void> {                                                                             \
    using is_transparent = void;                                                                              \
    template <class A, class B>                                                                               \
    constexpr auto operator()(A &&a, B &&b) const -> decltype(static_cast<A &&>(a) op static_cast<B &&>(b)) { \
      return static_cast<A &&>(a) op static_cast<B &&>(b);                                                    \
    }                                                                                                         \
  };

#define UNARY_FUNCTOR(name, op, Result)                                                              \
  template <class T = void> struct name {                                                            \
    using argument_type = T;                                                                         \
    using result_type = Result;                                                                      \
    constexpr Result operator()(const T &a) const { return op a; }                                   \
  };                                                                                                 \
  template <> struct name<void> {                                                                    \
    using is_transparent = void;                                                                     \
    template <class A> constexpr auto operator()(A &&a) const -> decltype(op static_cast<A &&>(a)) { \
      return op static_cast<A &&>(a);                                                                \
    }                                                                                                \
  };

BINARY_FUNCTOR(plus, +, T)
BINARY_FUNCTOR(minus, -, T)
BINARY_FUNCTOR(multiplies, *, T)
BINARY_FUNCTOR(divides, /, T)
BINARY_FUNCTOR(modulus, %, T)
BINARY_FUNCTOR(bit_and, &, T)
BINARY_FUNCTOR(bit_or, |, T)
BINARY_FUNCTOR(bit_xor, ^, T)
BINARY_FUNCTOR(equal_to, ==, bool)
BINARY_FUNCTOR(not_equal_to, !=, bool)
BINARY_FUNCTOR(less, <, bool)
BINARY_FUNCTOR(less_equal, <=, bool)
BINARY_FUNCTOR(greater, >, bool)
BINARY_FUNCTOR(greater_equal, >=, bool)
BINARY_FUNCTOR(logical_and, &&, bool)
BINARY_FUNCTOR(logical_or, ||, bool)
UNARY_FUNCTOR(negate, -, T)
UNARY_FUNCTOR(bit_not, ~, T)
UNARY_FUNCTOR(logical_not, !, bool)

struct identity {
  using is_transparent = void;
  template <class T> constexpr T &&operator()(T &&value) const noexcept { return static_cast<T &&>(value); }
};

template <class Argument, class Result> struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result> struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

template <class T> struct hash {
  constexpr size_t operator()(T value) const noexcept
    requires(__is_integral(T) || __is_enum(T) || __is_pointer(T))
  {
    return (size_t)value;
  }
};

template <class Member> constexpr auto mem_fn(Member member) noexcept {
  return
      [member](auto &&...args) -> decltype(auto) { return std::invoke(member, static_cast<decltype(args)>(args)...); };
}

template <class F> struct __negated {
  F __function;
  template <class... Args> constexpr auto operator()(Args &&...args) {
    return !std::invoke(__function, static_cast<Args &&>(args)...);
  }
  template <class... Args> constexpr auto operator()(Args &&...args) const {
    return !std::invoke(__function, static_cast<Args &&>(args)...);
  }
};

template <class F> constexpr __negated<__decay(F)> not_fn(F &&function) { return {static_cast<F &&>(function)}; }

template <class... Bound> struct __front_bound {
  // The function, and then its first arguments.
  tuple<Bound...> __bound;

  template <class Tuple, size_t... Indices, class... Args>
  static constexpr decltype(auto) __call(Tuple &bound, index_sequence<Indices...>, Args &&...args) {
    return std::invoke(std::get<Indices>(bound)..., static_cast<Args &&>(args)...);
  }
  template <class... Args> constexpr decltype(auto) operator()(Args &&...args) {
    return __call(__bound, index_sequence_for<Bound...>(), static_cast<Args &&>(args)...);
  }
  template <class... Args> constexpr decltype(auto) operator()(Args &&...args) const {
    return __call(__bound, index_sequence_for<Bound...>(), static_cast<Args &&>(args)...);
  }
};

template <class... Bound> constexpr __front_bound<__decay(Bound)...> bind_front(Bound &&...bound) {
  return {tuple<__decay(Bound)...>(static_cast<Bound &&>(bound)...)};
}

} // namespace std
