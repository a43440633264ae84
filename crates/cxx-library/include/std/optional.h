// <optional>. Where the standard throws, the device traps.

namespace std {

struct nullopt_t {
  constexpr explicit nullopt_t(in_place_t) {}
};
inline constexpr nullopt_t nullopt{in_place};

template <class T> class optional;

template <class T> inline constexpr bool __is_optional = false;
template <class T> inline constexpr bool __is_optional<optional<T>> = true;

template <class T> class optional {
  union {
    char __nothing;
    __remove_const(T) __value;
  };
  bool __is_engaged = false;

  template <class Other> constexpr void __take(Other &&other) {
    if (other.has_value()) emplace(*static_cast<Other &&>(other));
  }

  template <class U> constexpr optional &__set(U &&value) {
    if (__is_engaged) __value = static_cast<U &&>(value);
    else emplace(static_cast<U &&>(value));
    return *this;
  }

  template <class Other> constexpr optional &__assign(Other &&other) {
    return other.has_value() ? __set(*static_cast<Other &&>(other)) : *this = nullopt;
  }

  static constexpr bool __is_plain = __is_trivially_copyable(T);

public:
  using value_type = T;

  constexpr optional() noexcept : __nothing() {}
  constexpr optional(nullopt_t) noexcept : __nothing() {}

  optional(const optional &)
    requires(__is_plain)
  = default;
  optional(optional &&)
    requires(__is_plain)
  = default;
  optional &operator=(const optional &)
    requires(__is_plain)
  = default;
  optional &operator=(optional &&)
    requires(__is_plain)
  = default;
  ~optional()
    requires(__is_trivially_destructible(T))
  = default;

  constexpr optional(const optional &other)
    requires(!__is_plain && is_copy_constructible_v<T>)
      : __nothing() {
    __take(other);
  }
  constexpr optional(optional &&other)
    requires(!__is_plain && is_move_constructible_v<T>)
      : __nothing() {
    __take(std::move(other));
  }
  constexpr optional &operator=(const optional &other)
    requires(!__is_plain && is_copy_assignable_v<T>)
  {
    return __assign(other);
  }
  constexpr optional &operator=(optional &&other)
    requires(!__is_plain && is_move_assignable_v<T>)
  {
    return __assign(std::move(other));
  }
  constexpr ~optional()
    requires(!__is_trivially_destructible(T))
  {
    reset();
  }

  template <class... Args>
  constexpr explicit optional(in_place_t, Args &&...args)
      : __value(static_cast<Args &&>(args)...), __is_engaged(true) {}

  template <class U = T>
    requires(!__is_same(__remove_cvref(U), optional)) && (!__is_same(__remove_cvref(U), in_place_t)) &&
                (!__is_same(T, bool) || !__is_optional<__remove_cvref(U)>) && (__is_constructible(T, U))
  constexpr explicit(!__is_convertible(U, T)) optional(U &&value)
      : __value(static_cast<U &&>(value)), __is_engaged(true) {}

  template <class U>
    requires(!__is_same(U, T)) && (__is_same(T, bool) || !__is_constructible(T, optional<U>)) &&
            (__is_constructible(T, U))
  constexpr explicit(!__is_convertible(U, T)) optional(optional<U> other) : __nothing() {
    __take(std::move(other));
  }

  constexpr optional &operator=(nullopt_t) noexcept {
    reset();
    return *this;
  }

  // `= {}` must empty an optional number, so a number of the very type goes through a temporary.
  template <class U = T>
    requires(!__is_optional<__remove_cvref(U)>) && (!__is_scalar(T) || !__is_same(T, __decay(U))) &&
            (__is_constructible(T, U) && __is_assignable(T &, U))
  constexpr optional &operator=(U &&value) {
    return __set(static_cast<U &&>(value));
  }

  template <class... Args> constexpr T &emplace(Args &&...args) {
    reset();
    std::construct_at(__builtin_addressof(__value), static_cast<Args &&>(args)...);
    __is_engaged = true;
    return __value;
  }

  constexpr void reset() noexcept {
    if constexpr (!__is_trivially_destructible(T))
      if (__is_engaged) std::destroy_at(__builtin_addressof(__value));
    __is_engaged = false;
  }

  constexpr void swap(optional &other) { std::swap(*this, other); }

  constexpr bool has_value() const noexcept { return __is_engaged; }
  constexpr explicit operator bool() const noexcept { return __is_engaged; }
  constexpr T *operator->() noexcept { return __builtin_addressof(__value); }
  constexpr const T *operator->() const noexcept { return __builtin_addressof(__value); }

#define OPTIONAL_ACCESS(cv, ref)                                                            \
  constexpr cv T ref operator*() cv ref noexcept { return static_cast<cv T ref>(__value); } \
  constexpr cv T ref value() cv ref {                                                       \
    if (!__is_engaged) __builtin_trap();                                                    \
    return static_cast<cv T ref>(__value);                                                  \
  }
  FOR_EACH_REFERENCE(OPTIONAL_ACCESS)

  template <class U = T> constexpr T value_or(U &&fallback) const & {
    return __is_engaged ? __value : static_cast<T>(static_cast<U &&>(fallback));
  }
  template <class U = T> constexpr T value_or(U &&fallback) && {
    return __is_engaged ? std::move(__value) : static_cast<T>(static_cast<U &&>(fallback));
  }
};

template <class T> optional(T) -> optional<T>;

template <class T> constexpr optional<__decay(T)> make_optional(T &&value) {
  return optional<__decay(T)>(static_cast<T &&>(value));
}
template <class T, class... Args> constexpr optional<T> make_optional(Args &&...args) {
  return optional<T>(in_place, static_cast<Args &&>(args)...);
}

// An empty optional comes before every value.
#define OPTIONAL_COMPARISON(op)                                                              \
  template <class T, class U> constexpr auto operator op(const optional<T> &a, const U &b) { \
    if constexpr (__is_same(U, nullopt_t)) return a.has_value() op false;                    \
    else if constexpr (__is_optional<U>)                                                     \
      return a.has_value() && b.has_value() ? (*a)op(*b) : a.has_value() op b.has_value();   \
    else return a.has_value() ? (*a)op b : 0 op 1;                                           \
  }                                                                                          \
  template <class U, class T>                                                                \
    requires(!__is_optional<U>)                                                              \
  constexpr auto operator op(const U &a, const optional<T> &b) {                             \
    if constexpr (__is_same(U, nullopt_t)) return false op b.has_value();                    \
    else return b.has_value() ? a op(*b) : 1 op 0;                                           \
  }
FOR_EACH_COMPARISON(OPTIONAL_COMPARISON)
OPTIONAL_COMPARISON(<=>)

} // namespace std
