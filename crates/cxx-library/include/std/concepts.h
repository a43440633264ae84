// <concepts>.

namespace std {

// Both orders are named, so that `same_as<A, B>` subsumes `same_as<B, A>`.
template <class A, class B>
concept __same_as = __is_same(A, B);
template <class A, class B>
concept same_as = __same_as<A, B> && __same_as<B, A>;

template <class Derived, class Base>
concept derived_from = __is_base_of(Base, Derived) && __is_convertible(const volatile Derived *, const volatile Base *);

template <class From, class To>
concept convertible_to = __is_convertible(From, To) && requires { static_cast<To>(std::declval<From>()); };

template <class A, class B>
concept common_reference_with =
    same_as<common_reference_t<A, B>, common_reference_t<B, A>> && convertible_to<A, common_reference_t<A, B>> &&
    convertible_to<B, common_reference_t<A, B>>;

template <class A, class B>
concept common_with = same_as<common_type_t<A, B>, common_type_t<B, A>> && requires {
  static_cast<common_type_t<A, B>>(std::declval<A>());
  static_cast<common_type_t<A, B>>(std::declval<B>());
};

template <class T>
concept integral = is_integral_v<T>;
template <class T>
concept signed_integral = integral<T> && is_signed_v<T>;
template <class T>
concept unsigned_integral = integral<T> && !signed_integral<T>;
template <class T>
concept floating_point = is_floating_point_v<T>;

template <class Target, class Value>
concept assignable_from = __is_lvalue_reference(Target) && requires(Target target, Value &&value) {
  { target = static_cast<Value &&>(value) } -> same_as<Target>;
};

template <class T>
concept swappable = is_swappable_v<T>;
template <class A, class B>
concept swappable_with = is_swappable_with_v<A, B> && is_swappable_with_v<B, A>;
template <class T>
concept destructible = __is_nothrow_destructible(T);
template <class T, class... Args>
concept constructible_from = destructible<T> && __is_constructible(T, Args...);
template <class T>
concept default_initializable = constructible_from<T> && !__is_const(T) && requires { T{}; };
template <class T>
concept move_constructible = constructible_from<T, T> && convertible_to<T, T>;

template <class T>
concept copy_constructible = move_constructible<T> && constructible_from<T, T &> && convertible_to<T &, T> &&
                             constructible_from<T, const T &> && convertible_to<const T &, T>;

template <class T>
concept __boolean = convertible_to<T, bool>;

template <class A, class B>
concept __has_equality = requires(const __remove_reference_t(A) &a, const __remove_reference_t(B) &b) {
  { a == b } -> __boolean;
  { a != b } -> __boolean;
};

template <class A, class B>
concept __has_order = requires(const __remove_reference_t(A) &a, const __remove_reference_t(B) &b) {
  { a < b } -> __boolean;
  { a > b } -> __boolean;
  { a <= b } -> __boolean;
  { a >= b } -> __boolean;
};

template <class T>
concept equality_comparable = __has_equality<T, T>;
template <class A, class B>
concept equality_comparable_with =
    equality_comparable<A> && equality_comparable<B> && __has_equality<A, B> && __has_equality<B, A>;

template <class T>
concept totally_ordered = equality_comparable<T> && __has_order<T, T>;
template <class A, class B>
concept totally_ordered_with = totally_ordered<A> && totally_ordered<B> && equality_comparable_with<A, B> &&
                               __has_order<A, B> && __has_order<B, A>;

template <class T, class Ordering = partial_ordering>
concept three_way_comparable = totally_ordered<T> && __is_convertible(compare_three_way_result_t<T>, Ordering);
template <class A, class B, class Ordering = partial_ordering>
concept three_way_comparable_with = three_way_comparable<A, Ordering> && three_way_comparable<B, Ordering> &&
                                    __is_convertible(compare_three_way_result_t<A, B>, Ordering);

template <class T>
concept movable = __is_object(T) && move_constructible<T> && assignable_from<T &, T> && swappable<T>;
template <class T>
concept copyable = copy_constructible<T> && movable<T> && assignable_from<T &, T &> && assignable_from<T &, const T &>;
template <class T>
concept semiregular = copyable<T> && default_initializable<T>;
template <class T>
concept regular = semiregular<T> && equality_comparable<T>;

template <class F, class... Args>
concept invocable = is_invocable_v<F, Args...>;
template <class F, class... Args>
concept regular_invocable = invocable<F, Args...>;
template <class F, class... Args>
concept predicate = regular_invocable<F, Args...> && __boolean<invoke_result_t<F, Args...>>;
template <class F, class A, class B>
concept relation = predicate<F, A, A> && predicate<F, B, B> && predicate<F, A, B> && predicate<F, B, A>;
template <class F, class A, class B>
concept equivalence_relation = relation<F, A, B>;
template <class F, class A, class B>
concept strict_weak_order = relation<F, A, B>;

} // namespace std
