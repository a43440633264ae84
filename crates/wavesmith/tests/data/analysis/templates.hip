template <class T, class = void> constexpr bool has_size = false;
template <class T> constexpr bool has_size<T, std::void_t<decltype(T::size)>> = true;
struct Sized { static constexpr int size = 1; };
static_assert(has_size<Sized> && !has_size<int>);

template <class A, class B> struct Pair { static constexpr int kind = 0; };
template <class A, class B> struct Pair<A *, B> { static constexpr int kind = 1; };
template <class A> struct Pair<A *, A> { static constexpr int kind = 2; };
template <> struct Pair<int *, int> { static constexpr int kind = 3; };
static_assert(Pair<int, int>::kind == 0 && Pair<char *, int>::kind == 1);
static_assert(Pair<char *, char>::kind == 2 && Pair<int *, int>::kind == 3);

template <int... N> constexpr int left = (100 - ... - N);
template <int... N> constexpr int right = (N - ... - 100);
static_assert(left<1, 2> == 97 && right<1, 2> == 99 && left<> == 100);

template <class... T> constexpr int nested(T... values) { return ([&] { return values * (values + ...); }() + ...); }
static_assert(nested(1, 2) == 9);

template <class T> struct Outer {
  template <class U> constexpr int sum(U) const;
  struct Inner;
};
template <class T> template <class U> constexpr int Outer<T>::sum(U) const { return sizeof(T) + sizeof(U); }
template <class T> struct Outer<T>::Inner { T value; };
static_assert(Outer<int>{}.sum('a') == 5 && sizeof(Outer<short>::Inner) == 2);

template <class T> struct Box {
  using Value = T;
  constexpr Box(Value) {}
};
Box(char) -> Box<long>;
static_assert(__is_same(decltype(Box(1)), Box<int>) && __is_same(decltype(Box('a')), Box<long>));

template <class> struct Throws;
template <class R, bool B> struct Throws<R() noexcept(B)> { static constexpr bool value = !B; };
static_assert(Throws<int()>::value && !Throws<int() noexcept>::value);

template <template <class...> class List> constexpr int size_of_one = sizeof(List<char, char>);
static_assert(size_of_one<Pair> == 1);
