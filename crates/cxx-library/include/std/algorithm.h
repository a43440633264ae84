// <algorithm>: extremes, and the algorithms that search or copy a range.

namespace std {

// The default order. Unlike `less<>`, it is cheap to instantiate.
struct __less {
  template <class A, class B> constexpr bool operator()(const A &a, const B &b) const { return a < b; }
};

struct __equal {
  template <class A, class B> constexpr bool operator()(const A &a, const B &b) const { return a == b; }
};

template <class It, class Less = __less> constexpr It min_element(It first, It last, Less less = Less()) {
  It best = first;
  for (; first != last; ++first)
    if (less(*first, *best)) best = first;
  return best;
}

template <class It, class Less = __less> constexpr It max_element(It first, It last, Less less = Less()) {
  It best = first;
  for (; first != last; ++first)
    if (less(*best, *first)) best = first;
  return best;
}

template <class It, class Less = __less> constexpr pair<It, It> minmax_element(It first, It last, Less less = Less()) {
  pair<It, It> best(first, first);
  for (; first != last; ++first) {
    if (less(*first, *best.first)) best.first = first;
    if (!less(*first, *best.second)) best.second = first;
  }
  return best;
}

template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T, class Less> constexpr const T &min(const T &a, const T &b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less = __less> constexpr T min(initializer_list<T> all, Less less = Less()) {
  return *std::min_element(all.begin(), all.end(), less);
}

template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class Less> constexpr const T &max(const T &a, const T &b, Less less) { return less(a, b) ? b : a; }
template <class T, class Less = __less> constexpr T max(initializer_list<T> all, Less less = Less()) {
  return *std::max_element(all.begin(), all.end(), less);
}

template <class T, class Less = __less>
constexpr pair<const T &, const T &> minmax(const T &a, const T &b, Less less = Less()) {
  return less(b, a) ? pair<const T &, const T &>(b, a) : pair<const T &, const T &>(a, b);
}
template <class T, class Less = __less> constexpr pair<T, T> minmax(initializer_list<T> all, Less less = Less()) {
  auto best = std::minmax_element(all.begin(), all.end(), less);
  return pair<T, T>(*best.first, *best.second);
}

template <class T, class Less = __less>
constexpr const T &clamp(const T &value, const T &low, const T &high, Less less = Less()) {
  return less(value, low) ? low : less(high, value) ? high : value;
}

// Searching.

template <class It, class Test> constexpr It find_if(It first, It last, Test test) {
  while (first != last && !test(*first)) ++first;
  return first;
}

template <class It, class Test> constexpr It find_if_not(It first, It last, Test test) {
  while (first != last && test(*first)) ++first;
  return first;
}

template <class It, class T> constexpr It find(It first, It last, const T &value) {
  while (first != last && !(*first == value)) ++first;
  return first;
}

template <class It, class Test> constexpr bool all_of(It first, It last, Test test) {
  return std::find_if_not(first, last, test) == last;
}
template <class It, class Test> constexpr bool any_of(It first, It last, Test test) {
  return std::find_if(first, last, test) != last;
}
template <class It, class Test> constexpr bool none_of(It first, It last, Test test) {
  return std::find_if(first, last, test) == last;
}

template <class It, class Test> constexpr iter_difference_t<It> count_if(It first, It last, Test test) {
  iter_difference_t<It> count = 0;
  for (; first != last; ++first) count += bool(test(*first));
  return count;
}

template <class It, class T> constexpr iter_difference_t<It> count(It first, It last, const T &value) {
  return std::count_if(first, last, [&](const auto &item) { return item == value; });
}

template <class It, class Equal = __equal> constexpr It adjacent_find(It first, It last, Equal equal = Equal()) {
  if (first == last) return last;
  for (It next = first; ++next != last; first = next)
    if (equal(*first, *next)) return first;
  return last;
}

template <class It, class Other, class Equal = __equal>
constexpr It find_first_of(It first, It last, Other wanted, Other wanted_end, Equal equal = Equal()) {
  for (; first != last; ++first)
    for (Other one = wanted; one != wanted_end; ++one)
      if (equal(*first, *one)) return first;
  return last;
}

template <class A, class B, class Equal = __equal>
  requires(!__is_same(B, Equal))
constexpr pair<A, B> mismatch(A a, A a_end, B b, Equal equal = Equal()) {
  for (; a != a_end && equal(*a, *b); ++a) ++b;
  return pair<A, B>(a, b);
}

template <class A, class B, class Equal = __equal>
constexpr pair<A, B> mismatch(A a, A a_end, B b, B b_end, Equal equal = Equal()) {
  for (; a != a_end && b != b_end && equal(*a, *b); ++a) ++b;
  return pair<A, B>(a, b);
}

template <class A, class B, class Equal = __equal>
  requires(!__is_same(B, Equal))
constexpr bool equal(A a, A a_end, B b, Equal equal = Equal()) {
  for (; a != a_end; ++a, void(++b))
    if (!equal(*a, *b)) return false;
  return true;
}

template <class A, class B, class Equal = __equal>
constexpr bool equal(A a, A a_end, B b, B b_end, Equal equal = Equal()) {
  pair<A, B> stop = std::mismatch(a, a_end, b, b_end, equal);
  return stop.first == a_end && stop.second == b_end;
}

template <class It, class Other, class Equal = __equal>
constexpr It search(It first, It last, Other wanted, Other wanted_end, Equal equal = Equal()) {
  for (;; ++first) {
    pair<It, Other> stop = std::mismatch(first, last, wanted, wanted_end, equal);
    if (stop.second == wanted_end) return first;
    if (stop.first == last) return last;
  }
}

template <class A, class B, class Less = __less>
constexpr bool lexicographical_compare(A a, A a_end, B b, B b_end, Less less = Less()) {
  for (; b != b_end; ++a, void(++b)) {
    if (a == a_end || less(*a, *b)) return true;
    if (less(*b, *a)) return false;
  }
  return false;
}

template <class A, class B> constexpr bool is_permutation(A first, A last, B other) {
  B other_end = std::next(other, std::distance(first, last));
  for (A it = first; it != last; ++it)
    if (std::count(first, last, *it) != std::count(other, other_end, *it)) return false;
  return true;
}

// Visiting and copying.

template <class It, class F> constexpr F for_each(It first, It last, F function) {
  for (; first != last; ++first) function(*first);
  return function;
}

template <class It, class Size, class F> constexpr It for_each_n(It first, Size count, F function) {
  for (; count > 0; --count, void(++first)) function(*first);
  return first;
}

template <class It, class Out> constexpr Out copy(It first, It last, Out out) {
  for (; first != last; ++first, void(++out)) *out = *first;
  return out;
}

template <class It, class Size, class Out> constexpr Out copy_n(It first, Size count, Out out) {
  for (; count > 0; --count, void(++first), void(++out)) *out = *first;
  return out;
}

template <class It, class Out, class Test> constexpr Out copy_if(It first, It last, Out out, Test test) {
  for (; first != last; ++first)
    if (test(*first)) *out++ = *first;
  return out;
}

template <class It, class Out> constexpr Out copy_backward(It first, It last, Out out_end) {
  while (first != last) *--out_end = *--last;
  return out_end;
}

template <class It, class Out> constexpr Out move(It first, It last, Out out) {
  for (; first != last; ++first, void(++out)) *out = std::move(*first);
  return out;
}

template <class It, class Out> constexpr Out move_backward(It first, It last, Out out_end) {
  while (first != last) *--out_end = std::move(*--last);
  return out_end;
}

template <class It, class T> constexpr void fill(It first, It last, const T &value) {
  for (; first != last; ++first) *first = value;
}

template <class It, class Size, class T> constexpr It fill_n(It first, Size count, const T &value) {
  for (; count > 0; --count, void(++first)) *first = value;
  return first;
}

template <class It, class F> constexpr void generate(It first, It last, F function) {
  for (; first != last; ++first) *first = function();
}

template <class It, class Size, class F> constexpr It generate_n(It first, Size count, F function) {
  for (; count > 0; --count, void(++first)) *first = function();
  return first;
}

template <class It, class Out, class F> constexpr Out transform(It first, It last, Out out, F function) {
  for (; first != last; ++first, void(++out)) *out = function(*first);
  return out;
}

template <class A, class B, class Out, class F> constexpr Out transform(A a, A a_end, B b, Out out, F function) {
  for (; a != a_end; ++a, void(++b), void(++out)) *out = function(*a, *b);
  return out;
}

template <class It, class Test, class T> constexpr void replace_if(It first, It last, Test test, const T &value) {
  for (; first != last; ++first)
    if (test(*first)) *first = value;
}

template <class It, class T> constexpr void replace(It first, It last, const T &old, const T &value) {
  for (; first != last; ++first)
    if (*first == old) *first = value;
}

template <class It, class Test> constexpr It remove_if(It first, It last, Test test) {
  It kept = first = std::find_if(first, last, test);
  if (first == last) return last;
  while (++first != last)
    if (!test(*first)) *kept++ = std::move(*first);
  return kept;
}

template <class It, class T> constexpr It remove(It first, It last, const T &value) {
  return std::remove_if(first, last, [&](const auto &item) { return item == value; });
}

template <class It, class Equal = __equal> constexpr It unique(It first, It last, Equal equal = Equal()) {
  if (first == last) return last;
  It kept = first;
  while (++first != last)
    if (!equal(*kept, *first) && ++kept != first) *kept = std::move(*first);
  return ++kept;
}

// Rearranging.

template <class A, class B> constexpr void iter_swap(A a, B b) { swap(*a, *b); }

template <class A, class B> constexpr B swap_ranges(A a, A a_end, B b) {
  for (; a != a_end; ++a, void(++b)) std::iter_swap(a, b);
  return b;
}

template <class It> constexpr void reverse(It first, It last) {
  for (; first != last && first != --last; ++first) std::iter_swap(first, last);
}

template <class It, class Out> constexpr Out reverse_copy(It first, It last, Out out) {
  for (; first != last; ++out) *out = *--last;
  return out;
}

template <class It> constexpr It rotate(It first, It middle, It last) {
  It result = std::next(first, std::distance(middle, last));
  for (It next = middle; first != next && middle != last;) {
    std::iter_swap(first++, next++);
    if (next == last) next = middle;
    else if (first == middle) middle = next;
  }
  return result;
}

template <class It, class Out> constexpr Out rotate_copy(It first, It middle, It last, Out out) {
  return std::copy(first, middle, std::copy(middle, last, out));
}

template <class It, class Test> constexpr It partition(It first, It last, Test test) {
  for (It it = first = std::find_if_not(first, last, test); it != last; ++it)
    if (test(*it)) std::iter_swap(first++, it);
  return first;
}

template <class It, class Test> constexpr bool is_partitioned(It first, It last, Test test) {
  return std::none_of(std::find_if_not(first, last, test), last, test);
}

} // namespace std
