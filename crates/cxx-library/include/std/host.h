// <vector> and <memory>, for the host alone.
//
// Host code is never compiled, so these only declare. They give types to the values that a kernel's template arguments
// are often deduced from.

#define HOST __attribute__((host))

namespace std {

template <class T, class Allocator = allocator<T>> class vector {
  T *begin_, *end_, *capacity_;

public:
  using value_type = T;
  using allocator_type = Allocator;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using reference = T &;
  using const_reference = const T &;
  using pointer = T *;
  using const_pointer = const T *;
  using iterator = T *;
  using const_iterator = const T *;

  HOST vector();
  HOST explicit vector(size_t count);
  HOST vector(size_t count, const T &value);
  template <class Iterator, class = decltype(*declval<Iterator &>())> HOST vector(Iterator first, Iterator last);
  HOST vector(initializer_list<T> values);
  HOST vector(const vector &);
  HOST vector &operator=(const vector &);
  HOST ~vector();

  HOST T &operator[](size_t index);
  HOST const T &operator[](size_t index) const;
  HOST T &at(size_t index);
  HOST const T &at(size_t index) const;
  HOST T &front();
  HOST const T &front() const;
  HOST T &back();
  HOST const T &back() const;
  HOST T *data();
  HOST const T *data() const;
  HOST T *begin();
  HOST const T *begin() const;
  HOST T *end();
  HOST const T *end() const;
  HOST const T *cbegin() const;
  HOST const T *cend() const;
  HOST size_t size() const;
  HOST bool empty() const;
};

template <class T> struct default_delete {};

template <class T, class Deleter = default_delete<T>> class unique_ptr {
public:
  using element_type = __remove_extent(T);
  using pointer = element_type *;

  HOST unique_ptr();
  HOST unique_ptr(nullptr_t);
  HOST explicit unique_ptr(pointer);
  HOST unique_ptr(pointer, Deleter);
  HOST unique_ptr(unique_ptr &&);
  template <class U, class E> HOST unique_ptr(unique_ptr<U, E> &&);
  HOST unique_ptr &operator=(unique_ptr &&);
  HOST ~unique_ptr();

  HOST pointer get() const;
  HOST pointer release();
  HOST pointer operator->() const;
  HOST __add_lvalue_reference(element_type) operator*() const;
  HOST __add_lvalue_reference(element_type) operator[](size_t index) const;
  HOST explicit operator bool() const;

private:
  pointer owned_;
};

// Its body makes the object, so that the kernels which a constructor or a virtual function launches are found.
template <class T, class... Args> HOST unique_ptr<T> make_unique(Args &&...args) {
  return unique_ptr<T>(new T(static_cast<Args &&>(args)...));
}

} // namespace std

#undef HOST
