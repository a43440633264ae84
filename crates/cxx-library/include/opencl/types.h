// OpenCL's types, and what the templates of its functions need to know about them.

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __fp16 half;

typedef unsigned long size_t;
typedef unsigned long uintptr_t;
typedef long ptrdiff_t;
typedef long intptr_t;

#define VECTOR(Element, lanes) Element __attribute__((ext_vector_type(lanes)))

// Calls `X(lanes, …)` for each length of a vector.
#define EACH_LENGTH(X, ...) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(8, __VA_ARGS__) X(16, __VA_ARGS__)

#define VECTOR_TYPE(lanes, name, Element) typedef Element name##lanes __attribute__((ext_vector_type(lanes)));
EACH_LENGTH(VECTOR_TYPE, char, char)
EACH_LENGTH(VECTOR_TYPE, uchar, unsigned char)
EACH_LENGTH(VECTOR_TYPE, short, short)
EACH_LENGTH(VECTOR_TYPE, ushort, unsigned short)
EACH_LENGTH(VECTOR_TYPE, int, int)
EACH_LENGTH(VECTOR_TYPE, uint, unsigned)
EACH_LENGTH(VECTOR_TYPE, long, long)
EACH_LENGTH(VECTOR_TYPE, ulong, unsigned long)
EACH_LENGTH(VECTOR_TYPE, half, __fp16)
EACH_LENGTH(VECTOR_TYPE, float, float)
EACH_LENGTH(VECTOR_TYPE, double, double)

// A scalar counts as a vector of one lane.
template <class T> struct __shape {
  typedef T Element;
  static constexpr int lanes = 1;
};

template <class T, int N> struct __shape<VECTOR(T, N)> {
  typedef T Element;
  static constexpr int lanes = N;
};

template <class Element, int N> struct __vector {
  typedef Element Type __attribute__((ext_vector_type(N)));
};

template <class Element> struct __vector<Element, 1> {
  typedef Element Type;
};

#define ELEMENT(T) typename __shape<T>::Element
#define LANES(T) __shape<T>::lanes
#define BITS(T) (8 * (int)sizeof(ELEMENT(T)))
#define IS_SIGNED(T) __is_signed(ELEMENT(T))
#define IS_FLOAT(T) __is_floating_point(ELEMENT(T))
#define NEEDS_INTEGERS(T) static_assert(!IS_FLOAT(T), "this function takes integers")
#define NEEDS_FLOATS(T) static_assert(IS_FLOAT(T), "this function takes floating types")

// As many of `Element` as `T` has lanes.
template <class Element, class T> using __like = typename __vector<Element, LANES(T)>::Type;

// The integers that are as wide as `T`, with as many lanes.
#define WIDTH_INDEX(T) (sizeof(ELEMENT(T)) == 8 ? 3 : sizeof(ELEMENT(T)) / 2)
template <class T> using __signed_of = __like<__type_pack_element<WIDTH_INDEX(T), char, short, int, long>, T>;
template <class T>
using __unsigned_of =
    __like<__type_pack_element<WIDTH_INDEX(T), unsigned char, unsigned short, unsigned, unsigned long>, T>;

// The type in which a function works on two arguments: that of the first vector, or else their common type.
#define SHARED(x, y) decltype(__builtin_elementwise_max(x, y))

#define AS(T, x) __builtin_astype(x, T)
#define CONVERTED(T, x) __builtin_convertvector(x, T)
