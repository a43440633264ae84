// <type_traits>: the questions about types, and their transformations.
//
// A `_t` alias goes through its class, because that is how it is mangled in a kernel's signature.

namespace std {

template <class T, T Value> struct integral_constant {
  static constexpr T value = Value;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const noexcept { return Value; }
  constexpr T operator()() const noexcept { return Value; }
};

template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;

template <class...> using void_t = void;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> {
  using type = T;
};
template <bool Holds, class T = void> using enable_if_t = typename enable_if<Holds, T>::type;

template <bool, class Then, class Else> struct conditional {
  using type = Then;
};
template <class Then, class Else> struct conditional<false, Then, Else> {
  using type = Else;
};
template <bool Holds, class Then, class Else> using conditional_t = typename conditional<Holds, Then, Else>::type;

template <class T> __add_rvalue_reference(T) declval() noexcept;

constexpr bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }

// Transformations.

#define TRANSFORMATION(name, ...)  \
  template <class T> struct name { \
    using type = __VA_ARGS__;      \
  };                               \
  template <class T> using name##_t = typename name<T>::type;

TRANSFORMATION(type_identity, T)
TRANSFORMATION(add_const, const T)
TRANSFORMATION(add_volatile, volatile T)
TRANSFORMATION(add_cv, const volatile T)
TRANSFORMATION(add_pointer, __add_pointer(T))
TRANSFORMATION(add_lvalue_reference, __add_lvalue_reference(T))
TRANSFORMATION(add_rvalue_reference, __add_rvalue_reference(T))
TRANSFORMATION(remove_const, __remove_const(T))
TRANSFORMATION(remove_volatile, __remove_volatile(T))
TRANSFORMATION(remove_cv, __remove_cv(T))
TRANSFORMATION(remove_reference, __remove_reference_t(T))
TRANSFORMATION(remove_cvref, __remove_cvref(T))
TRANSFORMATION(remove_pointer, __remove_pointer(T))
TRANSFORMATION(remove_extent, __remove_extent(T))
TRANSFORMATION(remove_all_extents, __remove_all_extents(T))
TRANSFORMATION(decay, __decay(T))

template <class T, bool = __is_enum(T)> struct __underlying {};
template <class T> struct __underlying<T, true> {
  using type = __underlying_type(T);
};
template <class T> struct underlying_type : __underlying<T> {};
template <class T> using underlying_type_t = typename underlying_type<T>::type;

TRANSFORMATION(make_signed, __make_signed(T))
TRANSFORMATION(make_unsigned, __make_unsigned(T))

template <size_t Size, size_t Align = 16> struct aligned_storage {
  struct alignas(Align) type {
    unsigned char __bytes[Size];
  };
};
template <size_t Size, size_t Align = 16> using aligned_storage_t = typename aligned_storage<Size, Align>::type;

template <class... Sizes> constexpr size_t __largest(size_t largest, Sizes... sizes) {
  ((largest = sizes > largest ? sizes : largest), ...);
  return largest;
}

template <size_t Size, class... Types> struct aligned_union {
  static constexpr size_t alignment_value = std::__largest(alignof(Types)...);
  using type = aligned_storage_t<std::__largest(Size, sizeof(Types)...), alignment_value>;
};
template <size_t Size, class... Types> using aligned_union_t = typename aligned_union<Size, Types...>::type;

// Questions.

#define PREDICATE(name, ...)                                                \
  template <class T> struct name : integral_constant<bool, __VA_ARGS__> {}; \
  template <class T> inline constexpr bool name##_v = __VA_ARGS__;

// Libraries specialise these for their own numbers, although the standard forbids it.
#define OPEN_PREDICATE(name, ...)                                           \
  template <class T> struct name : integral_constant<bool, __VA_ARGS__> {}; \
  template <class T> inline constexpr bool name##_v = name<T>::value;

#define BUILTIN_PREDICATE(name) PREDICATE(name, __##name(T))

#define RELATION(name, ...)                                                          \
  template <class T, class U> struct name : integral_constant<bool, __VA_ARGS__> {}; \
  template <class T, class U> inline constexpr bool name##_v = __VA_ARGS__;

#define BUILTIN_RELATION(name) RELATION(name, __##name(T, U))

// `_Float16` and `__bf16` are no standard floating types.
template <class T> inline constexpr bool __is_standard_float = __is_floating_point(T);
template <> inline constexpr bool __is_standard_float<_Float16> = false;
template <> inline constexpr bool __is_standard_float<__bf16> = false;

OPEN_PREDICATE(is_integral, __is_integral(T))
OPEN_PREDICATE(is_floating_point, __is_standard_float<__remove_cv(T)>)
OPEN_PREDICATE(is_arithmetic, is_integral<T>::value || is_floating_point<T>::value)
OPEN_PREDICATE(is_signed, __is_signed(T) && is_arithmetic<T>::value)
OPEN_PREDICATE(is_unsigned, __is_unsigned(T))
OPEN_PREDICATE(is_fundamental, __is_fundamental(T))
OPEN_PREDICATE(is_scalar, __is_scalar(T))
PREDICATE(is_null_pointer, __is_same(__remove_cv(T), nullptr_t))
BUILTIN_PREDICATE(is_void)
BUILTIN_PREDICATE(is_array)
BUILTIN_PREDICATE(is_bounded_array)
BUILTIN_PREDICATE(is_unbounded_array)
BUILTIN_PREDICATE(is_pointer)
BUILTIN_PREDICATE(is_reference)
BUILTIN_PREDICATE(is_lvalue_reference)
BUILTIN_PREDICATE(is_rvalue_reference)
BUILTIN_PREDICATE(is_member_pointer)
BUILTIN_PREDICATE(is_member_object_pointer)
BUILTIN_PREDICATE(is_member_function_pointer)
BUILTIN_PREDICATE(is_enum)
BUILTIN_PREDICATE(is_scoped_enum)
BUILTIN_PREDICATE(is_union)
BUILTIN_PREDICATE(is_class)
BUILTIN_PREDICATE(is_function)
BUILTIN_PREDICATE(is_object)
BUILTIN_PREDICATE(is_compound)
BUILTIN_PREDICATE(is_const)
BUILTIN_PREDICATE(is_volatile)
BUILTIN_PREDICATE(is_trivial)
BUILTIN_PREDICATE(is_trivially_copyable)
BUILTIN_PREDICATE(is_standard_layout)
BUILTIN_PREDICATE(is_pod)
BUILTIN_PREDICATE(is_literal_type)
BUILTIN_PREDICATE(is_empty)
BUILTIN_PREDICATE(is_polymorphic)
BUILTIN_PREDICATE(is_abstract)
BUILTIN_PREDICATE(is_final)
BUILTIN_PREDICATE(is_aggregate)
BUILTIN_PREDICATE(has_virtual_destructor)
BUILTIN_PREDICATE(has_unique_object_representations)
BUILTIN_RELATION(is_same)
BUILTIN_RELATION(is_base_of)
BUILTIN_RELATION(is_convertible)
BUILTIN_RELATION(is_nothrow_convertible)
BUILTIN_RELATION(is_layout_compatible)
BUILTIN_RELATION(is_pointer_interconvertible_base_of)

#define SPECIAL_MEMBER_PREDICATES(is)                                                                                \
  template <class T, class... Args>                                                                                  \
  struct is##_constructible : integral_constant<bool, __##is##_constructible(T, Args...)> {};                        \
  template <class T, class... Args> inline constexpr bool is##_constructible_v = __##is##_constructible(T, Args...); \
  PREDICATE(is##_default_constructible, __##is##_constructible(T))                                                   \
  PREDICATE(is##_copy_constructible, __##is##_constructible(T, __add_lvalue_reference(const T)))                     \
  PREDICATE(is##_move_constructible, __##is##_constructible(T, __add_rvalue_reference(T)))                           \
  PREDICATE(is##_copy_assignable, __##is##_assignable(__add_lvalue_reference(T), __add_lvalue_reference(const T)))   \
  PREDICATE(is##_move_assignable, __##is##_assignable(__add_lvalue_reference(T), __add_rvalue_reference(T)))         \
  BUILTIN_RELATION(is##_assignable)                                                                                  \
  BUILTIN_PREDICATE(is##_destructible)

SPECIAL_MEMBER_PREDICATES(is)
SPECIAL_MEMBER_PREDICATES(is_trivially)
SPECIAL_MEMBER_PREDICATES(is_nothrow)

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> inline constexpr size_t alignment_of_v = alignof(T);

template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T> struct rank<T[]> : integral_constant<size_t, rank<T>::value + 1> {};
template <class T, size_t N> struct rank<T[N]> : integral_constant<size_t, rank<T>::value + 1> {};
template <class T> inline constexpr size_t rank_v = rank<T>::value;

template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, unsigned Axis>
struct extent<T[], Axis> : integral_constant<size_t, Axis == 0 ? 0 : extent<T, Axis - 1>::value> {};
template <class T, size_t N, unsigned Axis>
struct extent<T[N], Axis> : integral_constant<size_t, Axis == 0 ? N : extent<T, Axis - 1>::value> {};
template <class T, unsigned Axis = 0> inline constexpr size_t extent_v = extent<T, Axis>::value;

// Logic. What comes after the deciding trait is not instantiated.

template <class... Traits> struct conjunction : true_type {};
template <class Last> struct conjunction<Last> : Last {};
template <class First, class... Rest>
struct conjunction<First, Rest...> : conditional_t<bool(First::value), conjunction<Rest...>, First> {};
template <class... Traits> inline constexpr bool conjunction_v = conjunction<Traits...>::value;

template <class... Traits> struct disjunction : false_type {};
template <class Last> struct disjunction<Last> : Last {};
template <class First, class... Rest>
struct disjunction<First, Rest...> : conditional_t<bool(First::value), First, disjunction<Rest...>> {};
template <class... Traits> inline constexpr bool disjunction_v = disjunction<Traits...>::value;

PREDICATE(negation, !bool(T::value))

// Common types.

template <class A, class B> using __either = decltype(false ? std::declval<A>() : std::declval<B>());

template <class... Types> struct common_type {};
template <class... Types> using common_type_t = typename common_type<Types...>::type;

template <class A, class B, class = void> struct __common_decayed {};
template <class A, class B> struct __common_decayed<A, B, void_t<__either<A, B>>> {
  using type = __decay(__either<A, B>);
};

template <class Void, class... Types> struct __common_of_many {};
template <class A, class B, class... Rest>
struct __common_of_many<void_t<common_type_t<A, B>>, A, B, Rest...> : common_type<common_type_t<A, B>, Rest...> {};

// Programs specialise it for decayed types.
template <class A, class B>
struct common_type<A, B> : conditional_t<__is_same(A, __decay(A)) && __is_same(B, __decay(B)), __common_decayed<A, B>,
                                         common_type<__decay(A), __decay(B)>> {};
template <class T> struct common_type<T> : common_type<T, T> {};
template <class A, class B, class C, class... Rest>
struct common_type<A, B, C, Rest...> : __common_of_many<void, A, B, C, Rest...> {};

// The type of `?:` on the two as they are, or else their common type.
template <class A, class B>
using __exact_either = decltype(false ? std::declval<A (&)()>()() : std::declval<B (&)()>()());

template <class A, class B, class = void> struct __common_reference : common_type<A, B> {};
template <class A, class B> struct __common_reference<A, B, void_t<__exact_either<A, B>>> {
  using type = __exact_either<A, B>;
};

template <class... Types> struct common_reference {};
template <class... Types> using common_reference_t = typename common_reference<Types...>::type;
template <class T> struct common_reference<T> {
  using type = T;
};
template <class A, class B> struct common_reference<A, B> : __common_reference<A, B> {};
template <class A, class B> struct common_reference<A &, B &&> : __common_reference<A &, const B &> {};
template <class A, class B> struct common_reference<A &&, B &> : __common_reference<const A &, B &> {};
template <class A, class B, class C, class... Rest>
  requires requires { typename common_reference<A, B>::type; }
struct common_reference<A, B, C, Rest...> : common_reference<common_reference_t<A, B>, C, Rest...> {};

} // namespace std
