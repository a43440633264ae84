// The relational functions, and shuffles.

// A relation gives 1 or 0 for scalars, and all ones or zeros in each lane for vectors.
template <class T> using __truth = __type_pack_element<(LANES(T) == 1), __signed_of<T>, int>;

#define PROPERTY(name, holds)            \
  template <class T> auto name(T x) {    \
    NEEDS_FLOATS(T);                     \
    return CONVERTED(__truth<T>, holds); \
  }
#define RELATION(name, holds)                                \
  template <class A, class B> auto name(A first, B second) { \
    SHARED(first, second) x = first, y = second;             \
    return CONVERTED(__truth<decltype(x)>, holds);           \
  }

#define INFINITE (__FPCLASS_NEGINF | __FPCLASS_POSINF)
#define NORMAL (__FPCLASS_NEGNORMAL | __FPCLASS_POSNORMAL)
#define FINITE (NORMAL | __FPCLASS_NEGSUBNORMAL | __FPCLASS_POSSUBNORMAL | __FPCLASS_NEGZERO | __FPCLASS_POSZERO)

PROPERTY(isnan, x != x)
PROPERTY(isinf, __builtin_isfpclass(x, INFINITE))
PROPERTY(isfinite, __builtin_isfpclass(x, FINITE))
PROPERTY(isnormal, __builtin_isfpclass(x, NORMAL))
PROPERTY(signbit, AS(__signed_of<T>, x) < (__signed_of<T>)0)

RELATION(isequal, x == y)
RELATION(isnotequal, x != y)
RELATION(isgreater, x > y)
RELATION(isgreaterequal, x >= y)
RELATION(isless, x < y)
RELATION(islessequal, x <= y)
RELATION(islessgreater, x < y || x > y)
RELATION(isordered, x == x && y == y)
RELATION(isunordered, x != x || y != y)

template <class T> int any(T v) {
  NEEDS_INTEGERS(T);
  if constexpr (LANES(T) == 1) return v >> (BITS(T) - 1) & 1;
  else return __builtin_reduce_or(v) >> (BITS(T) - 1) & 1;
}

template <class T> int all(T v) { return !any((T)~v); }

template <class A, class B, class C> auto bitselect(A a, B b, C c) {
  typedef SHARED(__builtin_elementwise_max(a, b), c) T;
  typedef __unsigned_of<T> U;
  U x = AS(U, (T)a), y = AS(U, (T)b);
  return AS(T, (U)(x ^ ((x ^ y) & AS(U, (T)c))));
}

// A vector's lanes choose by their highest bits.
template <class A, class B, class C> auto select(A a, B b, C c) {
  typedef SHARED(a, b) T;
  if constexpr (LANES(C) == 1) return c ? (T)b : (T)a;
  else return AS(__signed_of<C>, c) < (__signed_of<C>)0 ? (T)b : (T)a;
}

template <class T, class Mask> auto shuffle(T v, Mask mask) {
  __like<ELEMENT(T), Mask> result = 0;
#pragma unroll
  for (int i = 0; i < LANES(Mask); i++) result[i] = v[mask[i] & (vec_step(T) - 1)];
  return result;
}

template <class T, class Mask> auto shuffle2(T a, T b, Mask mask) {
  typedef __signed_of<decltype(shuffle(a, mask))> Choice;
  return CONVERTED(Choice, (mask & (Mask)vec_step(T)) != (Mask)0) ? shuffle(b, mask) : shuffle(a, mask);
}
