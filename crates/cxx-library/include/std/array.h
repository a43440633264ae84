// <array>, <span> and <string_view>: contiguous elements.

// The members that follow from `data()` and `size()`, for an object with this qualifier.
#define CONTIGUOUS_ACCESS(cv, Element)                                                                                \
  constexpr Element *begin() cv noexcept { return data(); }                                                           \
  constexpr Element *end() cv noexcept { return data() + size(); }                                                    \
  constexpr std::reverse_iterator<Element *> rbegin() cv noexcept { return std::reverse_iterator<Element *>(end()); } \
  constexpr std::reverse_iterator<Element *> rend() cv noexcept { return std::reverse_iterator<Element *>(begin()); } \
  constexpr Element &operator[](size_t index) cv noexcept { return data()[index]; }                                   \
  constexpr Element &front() cv noexcept { return data()[0]; }                                                        \
  constexpr Element &back() cv noexcept { return data()[size() - 1]; }                                                \
  constexpr Element &at(size_t index) cv {                                                                            \
    if (index >= size()) __builtin_trap();                                                                            \
    return data()[index];                                                                                             \
  }

#define CONTIGUOUS_MEMBERS(Element)                                              \
  using value_type = __remove_cv(Element);                                       \
  using size_type = size_t;                                                      \
  using difference_type = ptrdiff_t;                                             \
  using pointer = Element *;                                                     \
  using const_pointer = const Element *;                                         \
  using reference = Element &;                                                   \
  using const_reference = const Element &;                                       \
  using iterator = Element *;                                                    \
  using const_iterator = const Element *;                                        \
  using reverse_iterator = std::reverse_iterator<Element *>;                     \
  using const_reverse_iterator = std::reverse_iterator<const Element *>;         \
  constexpr bool empty() const noexcept { return size() == 0; }                  \
  constexpr const Element *cbegin() const noexcept { return begin(); }           \
  constexpr const Element *cend() const noexcept { return end(); }               \
  constexpr const_reverse_iterator crbegin() const noexcept { return rbegin(); } \
  constexpr const_reverse_iterator crend() const noexcept { return rend(); }

namespace std {

template <class T, size_t N> struct __array_storage {
  using type = T[N];
};
template <class T> struct __array_storage<T, 0> {
  struct type {
    constexpr operator T *() const noexcept { return nullptr; }
  };
};

template <class T, size_t N> struct array {
  typename __array_storage<T, N>::type __elements;

  constexpr T *data() noexcept { return __elements; }
  constexpr const T *data() const noexcept { return __elements; }
  constexpr size_t size() const noexcept { return N; }
  constexpr size_t max_size() const noexcept { return N; }
  CONTIGUOUS_ACCESS(, T)
  CONTIGUOUS_ACCESS(const, const T)
  CONTIGUOUS_MEMBERS(T)

  constexpr void fill(const T &value) {
    for (size_t index = 0; index < N; ++index) data()[index] = value;
  }
  constexpr void swap(array &other) { std::swap_ranges(begin(), end(), other.begin()); }
};

template <class T, class... Rest> array(T, Rest...) -> array<T, 1 + sizeof...(Rest)>;

#define TWO_ARRAYS template <class T, size_t N>
TWO_ARRAYS constexpr void swap(array<T, N> &a, array<T, N> &b) { a.swap(b); }
TWO_ARRAYS constexpr bool operator==(const array<T, N> &a, const array<T, N> &b) {
  return std::equal(a.begin(), a.end(), b.begin());
}
TWO_ARRAYS constexpr bool operator<(const array<T, N> &a, const array<T, N> &b) {
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
}
DERIVED_COMPARISONS(TWO_ARRAYS, ONE(array<T, N>), ONE(array<T, N>))

TWO_ARRAYS constexpr auto operator<=>(const array<T, N> &a, const array<T, N> &b) {
  decltype(std::__three_way(a[0], b[0])) order(0);
  for (size_t index = 0; index < N && order == 0; ++index) order = std::__three_way(a[index], b[index]);
  return order;
}

template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};
template <size_t Index, class T, size_t N> struct tuple_element<Index, array<T, N>> {
  using type = T;
};

#define ARRAY_GET(cv, ref)                                                                             \
  template <size_t Index, class T, size_t N> constexpr cv T ref get(cv array<T, N> ref all) noexcept { \
    static_assert(Index < N, "the index is past the end of the array");                                \
    return static_cast<cv T ref>(all.__elements[Index]);                                               \
  }
FOR_EACH_REFERENCE(ARRAY_GET)

template <class Element, class T, size_t N, size_t... Indices>
constexpr array<__remove_cv(T), N> __to_array(T (&all)[N], index_sequence<Indices...>) {
  return {{static_cast<Element>(all[Indices])...}};
}
template <class T, size_t N> constexpr array<__remove_cv(T), N> to_array(T (&all)[N]) {
  return std::__to_array<T &>(all, make_index_sequence<N>());
}
template <class T, size_t N> constexpr array<__remove_cv(T), N> to_array(T (&&all)[N]) {
  return std::__to_array<T &&>(all, make_index_sequence<N>());
}

inline constexpr size_t dynamic_extent = ~size_t(0);

template <size_t Extent> struct __span_size {
  constexpr __span_size(size_t) noexcept {}
  constexpr operator size_t() const noexcept { return Extent; }
};

template <class T, size_t Extent = dynamic_extent> class span {
  T *__first;
  [[no_unique_address]] conditional_t<Extent == dynamic_extent, size_t, __span_size<Extent>> __size;

  template <class U> static constexpr bool __can_view = __is_convertible(U (*)[], T (*)[]);
  template <size_t N> static constexpr bool __fits = Extent == dynamic_extent || Extent == N;

public:
  using element_type = T;
  static constexpr size_t extent = Extent;

  constexpr span() noexcept
    requires(__fits<0>)
      : __first(nullptr), __size(0) {}
  constexpr explicit(Extent != dynamic_extent) span(T *first, size_t size) : __first(first), __size(size) {}

  template <class U>
    requires(__can_view<U>)
  constexpr explicit(Extent != dynamic_extent) span(T *first, U *last) : __first(first), __size(last - first) {}

  template <class Range>
    requires(__can_view<__remove_pointer(decltype(std::data(std::declval<Range &>())))>)
  constexpr span(Range &&all) : __first(std::data(all)), __size(std::size(all)) {}

  constexpr T *data() const noexcept { return __first; }
  constexpr size_t size() const noexcept { return __size; }
  constexpr size_t size_bytes() const noexcept { return size() * sizeof(T); }
  CONTIGUOUS_ACCESS(const, T)
  CONTIGUOUS_MEMBERS(T)

  constexpr span<T> first(size_t count) const { return {data(), count}; }
  constexpr span<T> last(size_t count) const { return {end() - count, count}; }
  constexpr span<T> subspan(size_t offset, size_t count = dynamic_extent) const {
    return {data() + offset, count == dynamic_extent ? size() - offset : count};
  }
  template <size_t Count> constexpr span<T, Count> first() const { return span<T, Count>(data(), Count); }
  template <size_t Count> constexpr span<T, Count> last() const { return span<T, Count>(end() - Count, Count); }
  template <size_t Offset, size_t Count = dynamic_extent> constexpr auto subspan() const {
    constexpr size_t rest = Extent == dynamic_extent ? dynamic_extent : Extent - Offset;
    return span<T, Count == dynamic_extent ? rest : Count>(subspan(Offset, Count));
  }
};

template <class T, class End> span(T *, End) -> span<T>;
template <class T, size_t N> span(T (&)[N]) -> span<T, N>;
template <class T, size_t N> span(array<T, N> &) -> span<T, N>;
template <class T, size_t N> span(const array<T, N> &) -> span<const T, N>;
template <class Range> span(Range &&) -> span<__remove_pointer(decltype(std::declval<Range &>().data()))>;

template <class T, size_t Extent> span<const byte> as_bytes(span<T, Extent> all) noexcept {
  return {reinterpret_cast<const byte *>(all.data()), all.size_bytes()};
}
template <class T, size_t Extent> span<byte> as_writable_bytes(span<T, Extent> all) noexcept {
  return {reinterpret_cast<byte *>(all.data()), all.size_bytes()};
}

template <class Char> struct char_traits {
  using char_type = Char;
  static constexpr bool eq(Char a, Char b) noexcept { return a == b; }
  static constexpr bool lt(Char a, Char b) noexcept { return make_unsigned_t<Char>(a) < make_unsigned_t<Char>(b); }
  static constexpr size_t length(const Char *text) {
    size_t count = 0;
    while (text[count] != Char()) ++count;
    return count;
  }
  static constexpr int compare(const Char *a, const Char *b, size_t count) {
    for (size_t index = 0; index < count; ++index)
      if (a[index] != b[index]) return lt(a[index], b[index]) ? -1 : 1;
    return 0;
  }
};

template <class Char, class Traits = char_traits<Char>> class basic_string_view {
  using View = basic_string_view;
  size_t __size = 0;
  const Char *__first = nullptr;

public:
  using traits_type = Traits;
  static constexpr size_t npos = ~size_t(0);

  basic_string_view() = default;
  constexpr basic_string_view(const Char *text) : __size(Traits::length(text)), __first(text) {}
  constexpr basic_string_view(const Char *first, size_t size) : __size(size), __first(first) {}

  constexpr const Char *data() const noexcept { return __first; }
  constexpr size_t size() const noexcept { return __size; }
  constexpr size_t length() const noexcept { return __size; }
  CONTIGUOUS_ACCESS(const, const Char)
  CONTIGUOUS_MEMBERS(const Char)

  constexpr void remove_prefix(size_t count) { *this = substr(count); }
  constexpr void remove_suffix(size_t count) { __size -= count; }
  constexpr View substr(size_t start = 0, size_t count = npos) const {
    if (start > __size) __builtin_trap();
    return View(__first + start, std::min(count, __size - start));
  }

  constexpr int compare(View other) const noexcept {
    int order = Traits::compare(__first, other.__first, std::min(__size, other.__size));
    return order != 0 ? order : (__size > other.__size) - (__size < other.__size);
  }
  constexpr bool starts_with(View other) const noexcept { return substr(0, other.__size) == other; }
  constexpr bool ends_with(View other) const noexcept {
    return __size >= other.__size && substr(__size - other.__size) == other;
  }
  constexpr bool starts_with(Char unit) const noexcept { return __size > 0 && front() == unit; }
  constexpr bool ends_with(Char unit) const noexcept { return __size > 0 && back() == unit; }

// The first and the last place at which `test` holds of `at` and `wanted`, and that leaves room for `width` units.
#define STRING_SEARCHES(forwards, backwards, width, test)                                                           \
  constexpr size_t forwards(View wanted, size_t start = 0) const noexcept {                                         \
    for (size_t at = start; at <= __size && width <= __size - at; ++at)                                             \
      if (test) return at;                                                                                          \
    return npos;                                                                                                    \
  }                                                                                                                 \
  constexpr size_t backwards(View wanted, size_t start = npos) const noexcept {                                     \
    if (width > __size) return npos;                                                                                \
    for (size_t at = std::min(start, __size - width); at != npos; --at)                                             \
      if (test) return at;                                                                                          \
    return npos;                                                                                                    \
  }                                                                                                                 \
  constexpr size_t forwards(Char unit, size_t start = 0) const noexcept { return forwards(View(&unit, 1), start); } \
  constexpr size_t backwards(Char unit, size_t start = npos) const noexcept { return backwards(View(&unit, 1), start); }

  STRING_SEARCHES(find, rfind, wanted.__size, substr(at).starts_with(wanted))
  STRING_SEARCHES(find_first_of, find_last_of, 1, wanted.find(__first[at]) != npos)
  STRING_SEARCHES(find_first_not_of, find_last_not_of, 1, wanted.find(__first[at]) == npos)

  friend constexpr bool operator==(const View &a, const View &b) { return a.compare(b) == 0; }
  friend constexpr bool operator<(const View &a, const View &b) { return a.compare(b) < 0; }
  friend constexpr strong_ordering operator<=>(const View &a, const View &b) { return a.compare(b) <=> 0; }
  DERIVED_COMPARISONS(friend, View, View)
};

using string_view = basic_string_view<char>;

// The standard has its literals in inline namespaces, which the index cannot follow.
#define LITERAL_IN(group, suffix) \
  namespace group {               \
  using std::operator suffix;     \
  }                               \
  namespace literals {            \
  using std::operator suffix;     \
  }                               \
  namespace literals::group {     \
  using std::operator suffix;     \
  }

constexpr string_view operator""sv(const char *text, size_t size) noexcept { return {text, size}; }
LITERAL_IN(string_view_literals, ""sv)

} // namespace std
