// `invoke`, its traits, and `reference_wrapper`.

namespace std {

template <class T> class reference_wrapper;

template <class T> struct unwrap_reference {
  using type = T;
};
template <class T> struct unwrap_reference<reference_wrapper<T>> {
  using type = T &;
};
template <class T> using unwrap_reference_t = typename unwrap_reference<T>::type;
template <class T> struct unwrap_ref_decay : unwrap_reference<__decay(T)> {};
template <class T> using unwrap_ref_decay_t = typename unwrap_reference<__decay(T)>::type;

// The object that a member of `Class` is applied to: the argument, or what it wraps or points to.
template <class Class, class T>
  requires(__is_same(Class, __remove_cvref(T)) || __is_base_of(Class, __remove_cvref(T)))
constexpr T &&__receiver(T &&object) noexcept {
  return static_cast<T &&>(object);
}

template <class Class, class T> constexpr T &__receiver(reference_wrapper<T> object) noexcept { return object.get(); }

template <class Class, class T>
  requires(!__is_same(Class, __remove_cvref(T)) && !__is_base_of(Class, __remove_cvref(T)))
constexpr auto __receiver(T &&pointer) noexcept(noexcept(*pointer)) -> decltype(*pointer) {
  return *pointer;
}

#define RETURNS(...) \
  noexcept(noexcept(__VA_ARGS__))->decltype(__VA_ARGS__) { return __VA_ARGS__; }

template <class F, class... Args>
constexpr auto invoke(F &&function, Args &&...args) RETURNS(static_cast<F &&>(function)(static_cast<Args &&>(args)...))

    template <class Member, class Class, class T, class... Args>
  requires(__is_function(Member))
constexpr auto invoke(Member Class::*member, T &&object, Args &&...args)
    RETURNS((std::__receiver<Class>(static_cast<T &&>(object)).*member)(static_cast<Args &&>(args)...))

        template <class Member, class Class, class T>
  requires(!__is_function(Member))
constexpr auto invoke(Member Class::*member, T &&object)
    RETURNS(std::__receiver<Class>(static_cast<T &&>(object)).*member)

        template <class Void, class F, class... Args>
        struct __invocation {
  static constexpr bool __is_valid = false;
  static constexpr bool __is_nothrow = false;
  template <class R> static constexpr bool __gives = false;
};

template <class F, class... Args>
struct __invocation<decltype(void(std::invoke(std::declval<F>(), std::declval<Args>()...))), F, Args...> {
  using type = decltype(std::invoke(std::declval<F>(), std::declval<Args>()...));
  static constexpr bool __is_valid = true;
  static constexpr bool __is_nothrow = noexcept(std::invoke(std::declval<F>(), std::declval<Args>()...));
  template <class R> static constexpr bool __gives = __is_void(R) || __is_convertible(type, R);
};

template <class F, class... Args> struct invoke_result : __invocation<void, F, Args...> {};
template <class F, class... Args> using invoke_result_t = typename invoke_result<F, Args...>::type;

template <class Call> struct result_of;
template <class F, class... Args> struct result_of<F(Args...)> : __invocation<void, F, Args...> {};
template <class Call> using result_of_t = typename result_of<Call>::type;

template <class F, class... Args> inline constexpr bool is_invocable_v = __invocation<void, F, Args...>::__is_valid;
template <class F, class... Args> struct is_invocable : bool_constant<is_invocable_v<F, Args...>> {};

template <class F, class... Args>
inline constexpr bool is_nothrow_invocable_v = __invocation<void, F, Args...>::__is_nothrow;
template <class F, class... Args> struct is_nothrow_invocable : bool_constant<is_nothrow_invocable_v<F, Args...>> {};

template <class R, class F, class... Args>
inline constexpr bool is_invocable_r_v = __invocation<void, F, Args...>::template __gives<R>;
template <class R, class F, class... Args> struct is_invocable_r : bool_constant<is_invocable_r_v<R, F, Args...>> {};

template <class R, class F, class... Args>
inline constexpr bool is_nothrow_invocable_r_v = is_invocable_r_v<R, F, Args...> && is_nothrow_invocable_v<F, Args...>;
template <class R, class F, class... Args>
struct is_nothrow_invocable_r : bool_constant<is_nothrow_invocable_r_v<R, F, Args...>> {};

template <class T> class reference_wrapper {
  T *__target;

public:
  using type = T;

  constexpr reference_wrapper(T &target) noexcept : __target(__builtin_addressof(target)) {}
  reference_wrapper(remove_cv_t<T> &&)
    requires(!__is_function(T))
  = delete;
  constexpr operator T &() const noexcept { return *__target; }
  constexpr T &get() const noexcept { return *__target; }

  template <class... Args> constexpr invoke_result_t<T &, Args...> operator()(Args &&...args) const {
    return std::invoke(*__target, static_cast<Args &&>(args)...);
  }
};

template <class T> reference_wrapper(T &) -> reference_wrapper<T>;

template <class T> constexpr reference_wrapper<T> ref(T &target) noexcept { return target; }
template <class T> constexpr reference_wrapper<T> ref(reference_wrapper<T> target) noexcept { return target; }
template <class T> constexpr reference_wrapper<const T> cref(const T &target) noexcept { return target; }
template <class T> constexpr reference_wrapper<const T> cref(reference_wrapper<T> target) noexcept {
  return target.get();
}

} // namespace std
