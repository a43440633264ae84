// <variant>. Nothing throws on the device, so a variant always has a value, and a wrong access traps.

namespace std {

struct monostate {
  friend constexpr bool operator==(const monostate &, const monostate &) { return true; }
  friend constexpr bool operator<(const monostate &, const monostate &) { return false; }
  DERIVED_COMPARISONS(friend, monostate, monostate)
};

inline constexpr size_t variant_npos = ~size_t(0);

template <class... Types> class variant;

template <class T> struct variant_size;
template <class T> struct variant_size<const T> : variant_size<T> {};
template <class... Types> struct variant_size<variant<Types...>> : integral_constant<size_t, sizeof...(Types)> {};
template <class T> inline constexpr size_t variant_size_v = variant_size<T>::value;

template <size_t Index, class T> struct variant_alternative;
template <size_t Index, class T> struct variant_alternative<Index, const T> {
  using type = const typename variant_alternative<Index, T>::type;
};
template <size_t Index, class... Types> struct variant_alternative<Index, variant<Types...>> {
  using type = __type_pack_element<Index, Types...>;
};
template <size_t Index, class T> using variant_alternative_t = typename variant_alternative<Index, T>::type;

template <class... Types> union __alternatives {};
template <class First, class... Rest> union __alternatives<First, Rest...> {
  First __first;
  __alternatives<Rest...> __rest;

  constexpr __alternatives() : __rest() {}
  template <class... Args>
  constexpr __alternatives(in_place_index_t<0>, Args &&...args) : __first(static_cast<Args &&>(args)...) {}
  template <size_t Index, class... Args>
  constexpr __alternatives(in_place_index_t<Index>, Args &&...args)
      : __rest(in_place_index<Index - 1>, static_cast<Args &&>(args)...) {}

  static constexpr bool __is_plain = __is_trivially_destructible(First) && (__is_trivially_destructible(Rest) && ...);
  ~__alternatives()
    requires(__is_plain)
  = default;
  constexpr ~__alternatives()
    requires(!__is_plain)
  {}
};

template <size_t Index, class Union> constexpr auto &&__alternative(Union &&all) noexcept {
  if constexpr (Index == 0) return static_cast<Union &&>(all).__first;
  else return std::__alternative<Index - 1>(static_cast<Union &&>(all).__rest);
}

// Calls the function with the index as a constant.
template <size_t Count, size_t Next = 0, class F> constexpr decltype(auto) __with_index(size_t index, F &&function) {
  if constexpr (Next + 1 < Count)
    if (index != Next) return std::__with_index<Count, Next + 1>(index, function);
  return function(integral_constant<size_t, Next>());
}

// A value goes to the alternative that overloading would choose, among those that do not narrow it.
template <class T> struct __one_element {
  T __element[1];
};

template <size_t Index, class T> struct __variant_candidate {
  template <class U>
    requires requires { __one_element<T>{{std::declval<U>()}}; }
  static integral_constant<size_t, Index> __choose(T, type_identity<U>);
};

template <class Indices, class... Types> struct __variant_candidates;
template <size_t... Indices, class... Types>
struct __variant_candidates<index_sequence<Indices...>, Types...> : __variant_candidate<Indices, Types>... {
  using __variant_candidate<Indices, Types>::__choose...;
};

template <class U, class... Types>
using __chosen_index = decltype(__variant_candidates<index_sequence_for<Types...>, Types...>::__choose(
    std::declval<U>(), type_identity<U>()));

template <class... Types> class variant {
  static constexpr bool __is_plain = (__is_trivially_copyable(Types) && ...);
  static constexpr bool __has_destructor = !(__is_trivially_destructible(Types) && ...);

  constexpr void __destroy() {
    if constexpr (__has_destructor)
      std::__with_index<sizeof...(Types)>(__index, [this](auto index) {
        std::destroy_at(__builtin_addressof(std::__alternative<index.value>(__all)));
      });
  }

  template <size_t Index, class... Args> constexpr void __construct(Args &&...args) {
    std::construct_at(__builtin_addressof(__all), in_place_index<Index>, static_cast<Args &&>(args)...);
    __index = Index;
  }

  template <size_t Index, class U> constexpr void __set(U &&value) {
    if (__index == Index) std::__alternative<Index>(__all) = static_cast<U &&>(value);
    else emplace<Index>(static_cast<U &&>(value));
  }

  template <class Other> constexpr void __take(Other &&other) {
    std::__with_index<sizeof...(Types)>(other.__index, [&](auto index) {
      this->template __construct<index.value>(std::__alternative<index.value>(static_cast<Other &&>(other).__all));
    });
  }

  template <class Other> constexpr variant &__assign(Other &&other) {
    std::__with_index<sizeof...(Types)>(other.__index, [&](auto index) {
      this->template __set<index.value>(std::__alternative<index.value>(static_cast<Other &&>(other).__all));
    });
    return *this;
  }

public:
  __alternatives<Types...> __all;
  conditional_t<(sizeof...(Types) < 256), unsigned char, unsigned short> __index = 0;

  constexpr variant()
    requires(__is_constructible(__type_pack_element<0, Types...>))
      : __all(in_place_index<0>) {}

  variant(const variant &)
    requires(__is_plain)
  = default;
  variant(variant &&)
    requires(__is_plain)
  = default;
  variant &operator=(const variant &)
    requires(__is_plain)
  = default;
  variant &operator=(variant &&)
    requires(__is_plain)
  = default;
  ~variant()
    requires(!__has_destructor)
  = default;

  constexpr variant(const variant &other)
    requires(!__is_plain && (is_copy_constructible_v<Types> && ...))
  {
    __take(other);
  }
  constexpr variant(variant &&other)
    requires(!__is_plain)
  {
    __take(std::move(other));
  }
  constexpr variant &operator=(const variant &other)
    requires(!__is_plain && (is_copy_assignable_v<Types> && ...))
  {
    return __assign(other);
  }
  constexpr variant &operator=(variant &&other)
    requires(!__is_plain)
  {
    return __assign(std::move(other));
  }
  constexpr ~variant()
    requires(__has_destructor)
  {
    __destroy();
  }

  template <size_t Index, class... Args>
  constexpr explicit variant(in_place_index_t<Index> tag, Args &&...args)
      : __all(tag, static_cast<Args &&>(args)...), __index(Index) {}

  template <class T, class... Args>
  constexpr explicit variant(in_place_type_t<T>, Args &&...args)
      : variant(in_place_index<std::__index_of<T, Types...>()>, static_cast<Args &&>(args)...) {}

  template <class U>
    requires(!__is_same(__remove_cvref(U), variant)) && requires { typename __chosen_index<U, Types...>; }
  constexpr variant(U &&value)
      : variant(in_place_index<__chosen_index<U, Types...>::value>, static_cast<U &&>(value)) {}

  template <class U>
    requires(!__is_same(__remove_cvref(U), variant)) && requires { typename __chosen_index<U, Types...>; }
  constexpr variant &operator=(U &&value) {
    __set<__chosen_index<U, Types...>::value>(static_cast<U &&>(value));
    return *this;
  }

  template <size_t Index, class... Args> constexpr auto &emplace(Args &&...args) {
    __destroy();
    __construct<Index>(static_cast<Args &&>(args)...);
    return std::__alternative<Index>(__all);
  }

  template <class T, class... Args> constexpr T &emplace(Args &&...args) {
    return emplace<std::__index_of<T, Types...>()>(static_cast<Args &&>(args)...);
  }

  constexpr size_t index() const noexcept { return __index; }
  constexpr bool valueless_by_exception() const noexcept { return false; }
  constexpr void swap(variant &other) { std::swap(*this, other); }

#define VARIANT_COMPARISON(op)                                                                     \
  friend constexpr bool operator op(const variant &a, const variant &b) {                          \
    if (a.__index != b.__index) return a.__index op b.__index;                                     \
    return std::__with_index<sizeof...(Types)>(a.__index, [&](auto index) -> bool {                \
      return std::__alternative<index.value>(a.__all) op std::__alternative<index.value>(b.__all); \
    });                                                                                            \
  }
  FOR_EACH_COMPARISON(VARIANT_COMPARISON)
};

template <class T, class... Types> constexpr bool holds_alternative(const variant<Types...> &any) noexcept {
  return any.index() == std::__index_of<T, Types...>();
}

#define VARIANT_GET(cv, ref)                                                                           \
  template <size_t Index, class... Types>                                                              \
  constexpr cv variant_alternative_t<Index, variant<Types...>> ref get(cv variant<Types...> ref any) { \
    if (any.index() != Index) __builtin_trap();                                                        \
    return std::__alternative<Index>(static_cast<cv variant<Types...> ref>(any).__all);                \
  }                                                                                                    \
  template <class T, class... Types> constexpr cv T ref get(cv variant<Types...> ref any) {            \
    return static_cast<cv T ref>(std::get<std::__index_of<T, Types...>()>(any));                       \
  }
FOR_EACH_REFERENCE(VARIANT_GET)

#define VARIANT_GET_IF(cv)                                                                                      \
  template <size_t Index, class... Types> constexpr auto get_if(cv variant<Types...> *any) noexcept {           \
    return any && any->index() == Index ? __builtin_addressof(std::__alternative<Index>(any->__all)) : nullptr; \
  }                                                                                                             \
  template <class T, class... Types> constexpr cv T *get_if(cv variant<Types...> *any) noexcept {               \
    return std::get_if<std::__index_of<T, Types...>()>(any);                                                    \
  }
VARIANT_GET_IF()
VARIANT_GET_IF(const)

template <class F> constexpr decltype(auto) visit(F &&function) { return static_cast<F &&>(function)(); }

template <class F, class First, class... Rest>
constexpr decltype(auto) visit(F &&function, First &&first, Rest &&...rest) {
  constexpr size_t count = variant_size_v<__remove_cvref(First)>;
  return std::__with_index<count>(first.index(), [&](auto index) -> decltype(auto) {
    auto &&value = std::__alternative<decltype(index)::value>(static_cast<First &&>(first).__all);
    auto with_first = [&](auto &&...others) -> decltype(auto) {
      return std::invoke(static_cast<F &&>(function), static_cast<decltype(value)>(value),
                         static_cast<decltype(others)>(others)...);
    };
    return std::visit(with_first, static_cast<Rest &&>(rest)...);
  });
}

} // namespace std
