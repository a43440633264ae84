// <algorithm>: sorting, and the algorithms on sorted ranges. None recurses or allocates, as befits a kernel.

#define ORDERED(...) template <__VA_ARGS__, class Less = __less> constexpr

namespace std {

template <class It, class Test> constexpr It partition_point(It first, It last, Test test) {
  for (auto count = std::distance(first, last); count > 0;) {
    auto half = count / 2;
    It middle = std::next(first, half);
    if (test(*middle)) {
      first = ++middle;
      count -= half + 1;
    } else {
      count = half;
    }
  }
  return first;
}

ORDERED(class It, class T) It lower_bound(It first, It last, const T &value, Less less = Less()) {
  return std::partition_point(first, last, [&](auto &&item) { return less(item, value); });
}

ORDERED(class It, class T) It upper_bound(It first, It last, const T &value, Less less = Less()) {
  return std::partition_point(first, last, [&](auto &&item) { return !less(value, item); });
}

ORDERED(class It, class T) pair<It, It> equal_range(It first, It last, const T &value, Less less = Less()) {
  return pair<It, It>(std::lower_bound(first, last, value, less), std::upper_bound(first, last, value, less));
}

ORDERED(class It, class T) bool binary_search(It first, It last, const T &value, Less less = Less()) {
  first = std::lower_bound(first, last, value, less);
  return first != last && !less(value, *first);
}

ORDERED(class It) It is_sorted_until(It first, It last, Less less = Less()) {
  It found = std::adjacent_find(first, last, [&](auto &&a, auto &&b) { return less(b, a); });
  return found == last ? last : ++found;
}

ORDERED(class It) bool is_sorted(It first, It last, Less less = Less()) {
  return std::is_sorted_until(first, last, less) == last;
}

// Heaps.

template <class It, class Less> constexpr void __sift_down(It heap, ptrdiff_t size, ptrdiff_t parent, Less &less) {
  for (ptrdiff_t child; (child = 2 * parent + 1) < size; parent = child) {
    if (child + 1 < size && less(heap[child], heap[child + 1])) ++child;
    if (!less(heap[parent], heap[child])) return;
    std::iter_swap(heap + parent, heap + child);
  }
}

ORDERED(class It) void make_heap(It first, It last, Less less = Less()) {
  for (ptrdiff_t parent = (last - first) / 2; parent-- > 0;) std::__sift_down(first, last - first, parent, less);
}

ORDERED(class It) void push_heap(It first, It last, Less less = Less()) {
  for (ptrdiff_t child = last - first - 1; child > 0 && less(first[(child - 1) / 2], first[child]);
       child = (child - 1) / 2)
    std::iter_swap(first + (child - 1) / 2, first + child);
}

ORDERED(class It) void pop_heap(It first, It last, Less less = Less()) {
  if (last - first < 2) return;
  std::iter_swap(first, --last);
  std::__sift_down(first, last - first, 0, less);
}

ORDERED(class It) void sort_heap(It first, It last, Less less = Less()) {
  for (; last != first; --last) std::pop_heap(first, last, less);
}

ORDERED(class It) bool is_heap(It first, It last, Less less = Less()) {
  for (ptrdiff_t child = 1; child < last - first; ++child)
    if (less(first[(child - 1) / 2], first[child])) return false;
  return true;
}

// Sorting.

ORDERED(class It) void partial_sort(It first, It middle, It last, Less less = Less()) {
  if (first == middle) return;
  std::make_heap(first, middle, less);
  for (It it = middle; it != last; ++it) {
    if (!less(*it, *first)) continue;
    std::iter_swap(it, first);
    std::__sift_down(first, middle - first, 0, less);
  }
  std::sort_heap(first, middle, less);
}

// By insertion, so it is for the short ranges that one thread has.
ORDERED(class It) void stable_sort(It first, It last, Less less = Less()) {
  for (It next = first; next != last; ++next)
    for (It it = next; it != first && less(*it, *(it - 1)); --it) std::iter_swap(it, it - 1);
}

ORDERED(class It) void sort(It first, It last, Less less = Less()) {
  constexpr int longest_for_insertion = 16;
  if (last - first <= longest_for_insertion) std::stable_sort(first, last, less);
  else std::partial_sort(first, last, last, less);
}

ORDERED(class It) void nth_element(It first, It nth, It last, Less less = Less()) {
  if (nth != last) std::partial_sort(first, nth + 1, last, less);
}

ORDERED(class It) bool next_permutation(It first, It last, Less less = Less()) {
  reverse_iterator<It> back(last);
  reverse_iterator<It> front(first);
  reverse_iterator<It> pivot = std::is_sorted_until(back, front, less);
  if (pivot != front) std::iter_swap(pivot, std::upper_bound(back, pivot, *pivot, less));
  std::reverse(pivot.base(), last);
  return pivot != front;
}

ORDERED(class It) bool prev_permutation(It first, It last, Less less = Less()) {
  return std::next_permutation(first, last, [&](auto &&a, auto &&b) { return less(b, a); });
}

// Sorted ranges as sets.

ORDERED(class A, class B, class Out) Out merge(A a, A a_end, B b, B b_end, Out out, Less less = Less()) {
  for (; a != a_end && b != b_end; ++out) {
    if (less(*b, *a)) *out = *b++;
    else *out = *a++;
  }
  return std::copy(b, b_end, std::copy(a, a_end, out));
}

// Walks both ranges, and keeps what only the first has, what both have, or what only the second has.
template <bool KeepsA, bool KeepsBoth, bool KeepsB, class A, class B, class Out, class Less>
constexpr Out __combine_sets(A a, A a_end, B b, B b_end, Out out, Less &less) {
  while (a != a_end && b != b_end) {
    if (less(*a, *b)) {
      if constexpr (KeepsA) *out++ = *a;
      ++a;
    } else if (less(*b, *a)) {
      if constexpr (KeepsB) *out++ = *b;
      ++b;
    } else {
      if constexpr (KeepsBoth) *out++ = *a;
      ++a;
      ++b;
    }
  }
  if constexpr (KeepsA) out = std::copy(a, a_end, out);
  if constexpr (KeepsB) out = std::copy(b, b_end, out);
  return out;
}

#define SET_OPERATION(name, ...)                                                                           \
  ORDERED(class A, class B, class Out) Out name(A a, A a_end, B b, B b_end, Out out, Less less = Less()) { \
    return std::__combine_sets<__VA_ARGS__>(a, a_end, b, b_end, out, less);                                \
  }

SET_OPERATION(set_union, true, true, true)
SET_OPERATION(set_intersection, false, true, false)
SET_OPERATION(set_difference, true, false, false)
SET_OPERATION(set_symmetric_difference, true, false, true)

ORDERED(class A, class B) bool includes(A a, A a_end, B b, B b_end, Less less = Less()) {
  for (; b != b_end; ++a) {
    if (a == a_end || less(*b, *a)) return false;
    if (!less(*a, *b)) ++b;
  }
  return true;
}

} // namespace std
