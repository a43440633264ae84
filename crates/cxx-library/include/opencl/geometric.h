// The geometric functions.

template <class A, class B> auto dot(A first, B second) {
  typedef SHARED(first, second) T;
  NEEDS_FLOATS(T);
  T a = first, b = second;
  if constexpr (LANES(T) == 1) {
    return a * b;
  } else {
    ELEMENT(T) sum = a[0] * b[0];
#pragma unroll
    for (int i = 1; i < LANES(T); i++) sum = __builtin_elementwise_mad(a[i], b[i], sum);
    return sum;
  }
}

template <class T> T cross(T a, T b) {
  NEEDS_FLOATS(T);
  T product = 0;
  product.xyz = a.yzx * b.zxy - a.zxy * b.yzx;
  return product;
}

// A vector is scaled by this power of two first, so that its squares neither overflow nor vanish.
template <class T> int __exponent(T v) {
  if constexpr (LANES(T) == 1) return __builtin_amdgcn_frexp_exp(fabs(v));
  else return __builtin_amdgcn_frexp_exp(__builtin_reduce_max(fabs(v)));
}

template <class T> auto length(T v) {
  int exponent = __exponent(v);
  v = ldexp(v, -exponent);
  return ldexp(sqrt(dot(v, v)), exponent);
}

template <class A, class B> auto distance(A a, B b) { return length(a - b); }

template <class T> T normalize(T v) {
  if (isinf(dot(v, v)) && isinf(length(v * (T)0.25f))) v = copysign(fabs(v) == (T)INFINITY ? (T)1 : (T)0, v);
  v = ldexp(v, -__exponent(v));
  auto squares = dot(v, v);
  return squares == 0 ? v : __quotient<T>(v, sqrt(squares));
}

template <class T> auto fast_length(T v) { return __builtin_native_sqrt(dot(v, v)); }

template <class A, class B> auto fast_distance(A a, B b) { return fast_length(a - b); }

template <class T> T fast_normalize(T v) {
  auto squares = dot(v, v);
  return squares == 0 ? v : v * __builtin_native_divide(1, __builtin_native_sqrt(squares));
}
