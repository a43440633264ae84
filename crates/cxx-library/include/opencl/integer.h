// The integer functions.

template <class A, class B> auto min(A x, B y) { return __builtin_elementwise_min(x, y); }
template <class A, class B> auto max(A x, B y) { return __builtin_elementwise_max(x, y); }

template <class A, class B, class C> auto clamp(A x, B low, C high) {
  return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high);
}

template <class T> T clz(T x) { return __builtin_elementwise_clzg(x); }
template <class T> T ctz(T x) { return __builtin_elementwise_ctzg(x); }
template <class T> T popcount(T x) { return __builtin_elementwise_popcount(x); }

template <class A, class B> auto add_sat(A x, B y) { return __builtin_elementwise_add_sat(x, y); }
template <class A, class B> auto sub_sat(A x, B y) { return __builtin_elementwise_sub_sat(x, y); }
template <class A, class B> auto mul_hi(A x, B y) { return __builtin_elementwise_mul_hi(x, y); }
template <class A, class B> auto rotate(A x, B count) { return __builtin_elementwise_fshl(x, x, count); }

template <class T> auto abs(T x) {
  NEEDS_INTEGERS(T);
  return AS(__unsigned_of<T>, __builtin_elementwise_abs(x));
}

template <class A, class B> auto abs_diff(A x, B y) {
  typedef __unsigned_of<SHARED(x, y)> U;
  NEEDS_INTEGERS(SHARED(x, y));
  return (U)(AS(U, max(x, y)) - AS(U, min(x, y)));
}

template <class A, class B> auto hadd(A a, B b) {
  typedef SHARED(a, b) T;
  T x = a, y = b;
  return (T)((x & y) + ((x ^ y) >> 1));
}

template <class A, class B> auto rhadd(A a, B b) {
  typedef SHARED(a, b) T;
  T x = a, y = b;
  return (T)((x | y) - ((x ^ y) >> 1));
}

template <class A, class B, class C> auto mad_hi(A a, B b, C c) {
  typedef SHARED(mul_hi(a, b), c) T;
  typedef __unsigned_of<T> U;
  return AS(T, (U)(AS(U, mul_hi((T)a, (T)b)) + AS(U, (T)c)));
}

// The sum is made in two halves. It fits if the high half only extends the low one.
template <class A, class B, class C> auto mad_sat(A first, B second, C third) {
  typedef SHARED(mul_hi(first, second), third) T;
  typedef __unsigned_of<T> U;
  T a = first, b = second, c = third;
  U addend = AS(U, c);
  U low;
  // A narrow scalar would be promoted to `int`, whose product can overflow.
  if constexpr (LANES(T) == 1) low = 1u * AS(U, a) * AS(U, b) + addend;
  else low = AS(U, a) * AS(U, b) + addend;
  U carry = low < addend ? (U)1 : (U)0;
  U extension = IS_SIGNED(T) ? AS(U, (T)(c >> (BITS(T) - 1))) : (U)0;
  T high = AS(T, (U)(AS(U, mul_hi(a, b)) + extension + carry));
  T sum = AS(T, low);
  T most = (ELEMENT(T))(~0ul >> (64 - BITS(T) + IS_SIGNED(T)));
  if constexpr (IS_SIGNED(T)) return high == (T)(sum >> (BITS(T) - 1)) ? sum : (T)(most ^ (T)(high >> (BITS(T) - 1)));
  else return high == (T)0 ? sum : most;
}

template <class T, class Low> auto upsample(T high, Low low) {
  static_assert(!IS_FLOAT(T) && BITS(T) < 64, "this function takes integers of up to 32 bits");
  typedef __like<__type_pack_element<2 * WIDTH_INDEX(T) + IS_SIGNED(T), ushort, short, uint, int, ulong, long>, T> Wide;
  return (Wide)(CONVERTED(Wide, high) << BITS(T) | CONVERTED(Wide, (__unsigned_of<T>)low));
}

// The low 24 bits of each lane, extended as the type says.
template <class T> T __low24(T x) { return AS(T, AS(__unsigned_of<T>, x) << 8) >> 8; }

template <class T> T __multiply_add24(T x, T y, T z) {
  static_assert(!IS_FLOAT(T) && BITS(T) == 32, "this function takes integers of 32 bits");
  typedef __unsigned_of<T> U;
  return AS(T, AS(U, __low24(x)) * AS(U, __low24(y)) + AS(U, z));
}

// Scalars of other widths become words, with the sign of their common type.
template <class T> using __words = __like<__type_pack_element<(IS_SIGNED(T) || BITS(T) < 32), uint, int>, T>;

template <class A, class B> auto mul24(A x, B y) { return __multiply_add24<__words<SHARED(x, y)>>(x, y, 0); }

template <class A, class B, class C> auto mad24(A x, B y, C z) {
  return __multiply_add24<__words<SHARED(__builtin_elementwise_max(x, y), z)>>(x, y, z);
}
