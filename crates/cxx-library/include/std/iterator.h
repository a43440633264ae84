// <iterator>, without the iterators of streams.

namespace std {

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
struct contiguous_iterator_tag : random_access_iterator_tag {};

template <class Category, class T, class Distance = ptrdiff_t, class Pointer = T *, class Reference = T &>
struct iterator {
  using iterator_category = Category;
  using value_type = T;
  using difference_type = Distance;
  using pointer = Pointer;
  using reference = Reference;
};

template <class It, class = void> struct __nested_iterator_types {};
template <class It>
struct __nested_iterator_types<It, void_t<typename It::iterator_category, typename It::value_type,
                                          typename It::difference_type, typename It::pointer, typename It::reference>>
    : iterator<typename It::iterator_category, typename It::value_type, typename It::difference_type,
               typename It::pointer, typename It::reference> {};

template <class It> struct iterator_traits : __nested_iterator_types<It> {};
template <class T> struct iterator_traits<T *> {
  using iterator_category = random_access_iterator_tag;
  using value_type = __remove_cv(T);
  using difference_type = ptrdiff_t;
  using pointer = T *;
  using reference = T &;
};

template <class It> using iter_value_t = typename iterator_traits<__remove_cvref(It)>::value_type;
template <class It> using iter_difference_t = typename iterator_traits<__remove_cvref(It)>::difference_type;
template <class It> using iter_reference_t = decltype(*std::declval<It &>());

template <class It, class Tag>
concept __has_category = __is_convertible(typename iterator_traits<It>::iterator_category, Tag);

template <class It>
concept input_or_output_iterator = requires(It it) {
  *it;
  ++it;
  it++;
};
template <class It>
concept input_iterator = input_or_output_iterator<It> && __has_category<It, input_iterator_tag>;
template <class It, class T>
concept output_iterator =
    input_or_output_iterator<It> && requires(It it, T &&value) { *it = static_cast<T &&>(value); };
template <class It>
concept forward_iterator = input_iterator<It> && __has_category<It, forward_iterator_tag>;
template <class It>
concept bidirectional_iterator = forward_iterator<It> && __has_category<It, bidirectional_iterator_tag>;
template <class It>
concept random_access_iterator = bidirectional_iterator<It> && __has_category<It, random_access_iterator_tag>;
template <class It>
concept contiguous_iterator =
    random_access_iterator<It> &&
    (__is_pointer(It) || __is_convertible(typename It::iterator_concept, contiguous_iterator_tag));
template <class End, class It>
concept sentinel_for = input_or_output_iterator<It> && __has_equality<End, It>;

struct default_sentinel_t {};
inline constexpr default_sentinel_t default_sentinel{};

template <class It, class Distance> constexpr void advance(It &it, Distance count) {
  if constexpr (__has_category<It, random_access_iterator_tag>) {
    it += count;
  } else {
    for (; count > 0; --count) ++it;
    if constexpr (__has_category<It, bidirectional_iterator_tag>)
      for (; count < 0; ++count) --it;
  }
}

template <class It> constexpr typename iterator_traits<It>::difference_type distance(It first, It last) {
  if constexpr (__has_category<It, random_access_iterator_tag>) {
    return last - first;
  } else {
    iter_difference_t<It> count = 0;
    for (; first != last; ++first) ++count;
    return count;
  }
}

template <class It> constexpr It next(It it, typename iterator_traits<It>::difference_type count = 1) {
  std::advance(it, count);
  return it;
}

template <class It> constexpr It prev(It it, typename iterator_traits<It>::difference_type count = 1) {
  std::advance(it, -count);
  return it;
}

// What an adaptor has in common with the iterator under it. `forth` and `back` are the signs of its two directions.
#define ADAPTOR_MEMBERS(Adaptor, forth, back)                                                             \
protected:                                                                                                \
  It current;                                                                                             \
                                                                                                          \
public:                                                                                                   \
  using iterator_type = It;                                                                               \
  using iterator_category = typename iterator_traits<It>::iterator_category;                              \
  using value_type = typename iterator_traits<It>::value_type;                                            \
  using difference_type = typename iterator_traits<It>::difference_type;                                  \
  constexpr Adaptor() : current() {}                                                                      \
  constexpr explicit Adaptor(It it) : current(it) {}                                                      \
  template <class Other>                                                                                  \
    requires(__is_convertible(Other, It))                                                                 \
  constexpr Adaptor(const Adaptor<Other> &other) : current(other.base()) {}                               \
  constexpr It base() const { return current; }                                                           \
  constexpr decltype(auto) operator[](difference_type count) const { return *(*this + count); }           \
  constexpr Adaptor &operator++() { return void(forth##forth current), *this; }                           \
  constexpr Adaptor &operator--() { return void(back##back current), *this; }                             \
  constexpr Adaptor operator++(int) { return Adaptor(current forth##forth); }                             \
  constexpr Adaptor operator--(int) { return Adaptor(current back##back); }                               \
  constexpr Adaptor &operator+=(difference_type count) { return void(current forth## = count), *this; }   \
  constexpr Adaptor &operator-=(difference_type count) { return void(current back## = count), *this; }    \
  constexpr Adaptor operator+(difference_type count) const { return Adaptor(current forth count); }       \
  constexpr Adaptor operator-(difference_type count) const { return Adaptor(current back count); }        \
  friend constexpr Adaptor operator+(difference_type count, const Adaptor &it) { return it + count; }     \
  friend constexpr difference_type operator-(const Adaptor &a, const Adaptor &b) {                        \
    return forth(a.current - b.current);                                                                  \
  }                                                                                                       \
  friend constexpr bool operator==(const Adaptor &a, const Adaptor &b) { return a.current == b.current; } \
  friend constexpr bool operator<(const Adaptor &a, const Adaptor &b) { return a - b < 0; }               \
  DERIVED_COMPARISONS(friend, Adaptor, Adaptor)

template <class It> class reverse_iterator {
  ADAPTOR_MEMBERS(reverse_iterator, -, +)
  using pointer = typename iterator_traits<It>::pointer;
  using reference = typename iterator_traits<It>::reference;
  constexpr reference operator*() const {
    It before = current;
    return *--before;
  }
  constexpr pointer operator->() const { return __builtin_addressof(**this); }
};

template <class It> class move_iterator {
  ADAPTOR_MEMBERS(move_iterator, +, -)
  using pointer = It;
  using reference = conditional_t<__is_reference(iter_reference_t<It>), remove_reference_t<iter_reference_t<It>> &&,
                                  iter_reference_t<It>>;
  constexpr reference operator*() const { return static_cast<reference>(*current); }
  constexpr It operator->() const { return current; }
};

template <class It> constexpr reverse_iterator<It> make_reverse_iterator(It it) { return reverse_iterator<It>(it); }
template <class It> constexpr move_iterator<It> make_move_iterator(It it) { return move_iterator<It>(it); }

template <class Container> struct back_insert_iterator : iterator<output_iterator_tag, void, ptrdiff_t, void, void> {
  Container *container;
  constexpr explicit back_insert_iterator(Container &target) : container(__builtin_addressof(target)) {}
  constexpr back_insert_iterator &operator=(typename Container::value_type value) {
    container->push_back(std::move(value));
    return *this;
  }
  constexpr back_insert_iterator &operator*() { return *this; }
  constexpr back_insert_iterator &operator++() { return *this; }
  constexpr back_insert_iterator operator++(int) { return *this; }
};

template <class Container> constexpr back_insert_iterator<Container> back_inserter(Container &container) {
  return back_insert_iterator<Container>(container);
}

// Access to containers and arrays alike.

#define CONTAINER_ACCESS(name)                                                                                  \
  template <class Container> constexpr auto name(Container &all) -> decltype(all.name()) { return all.name(); } \
  template <class Container> constexpr auto name(const Container &all) -> decltype(all.name()) { return all.name(); }

#define ITERATOR_ACCESS(name, of_array)                                                                 \
  CONTAINER_ACCESS(name)                                                                                \
  template <class T, size_t N> constexpr auto name(T(&all)[N]) noexcept { return of_array; }            \
  template <class Container> constexpr auto c##name(const Container &all) -> decltype(std::name(all)) { \
    return std::name(all);                                                                              \
  }

ITERATOR_ACCESS(begin, all + 0)
ITERATOR_ACCESS(end, all + N)
ITERATOR_ACCESS(rbegin, reverse_iterator<T *>(all + N))
ITERATOR_ACCESS(rend, reverse_iterator<T *>(all + 0))
CONTAINER_ACCESS(data)
CONTAINER_ACCESS(size)
CONTAINER_ACCESS(empty)
template <class T, size_t N> constexpr T *data(T (&all)[N]) noexcept { return all; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) noexcept { return N; }
template <class T, size_t N> constexpr bool empty(const T (&)[N]) noexcept { return false; }
template <class T> constexpr const T *data(initializer_list<T> all) noexcept { return all.begin(); }
template <class T> constexpr bool empty(initializer_list<T> all) noexcept { return all.size() == 0; }
template <class Container> constexpr ptrdiff_t ssize(const Container &all) { return std::size(all); }

} // namespace std
