// What has no overload of its own for `half` or `float` is computed in the next wider type.

float widened(half x) { return x; }

double widened(float x) { return x; }

#define WIDENED(name) \
  template <class T> T name(T x) { return name(widened(x)); }
#define WIDENED_BINARY(name) \
  template <class T> T name(T x, T y) { return name(widened(x), widened(y)); }

WIDENED(acos) WIDENED(acosh) WIDENED(acospi) WIDENED(asin) WIDENED(asinh) WIDENED(asinpi)
WIDENED(atan) WIDENED(atanh) WIDENED(atanpi) WIDENED(cbrt) WIDENED(cosh) WIDENED(cospi)
WIDENED(erf) WIDENED(erfc) WIDENED(erfcinv) WIDENED(erfcx) WIDENED(erfinv) WIDENED(exp)
WIDENED(exp10) WIDENED(expm1) WIDENED(i0) WIDENED(i1) WIDENED(j0) WIDENED(j1)
WIDENED(log) WIDENED(log10) WIDENED(log1p) WIDENED(ncdf) WIDENED(ncdfinv) WIDENED(rcbrt)
WIDENED(rsqrt) WIDENED(sinh) WIDENED(sinpi) WIDENED(tanh) WIDENED(tanpi) WIDENED(tgamma)
WIDENED(y0) WIDENED(y1)
WIDENED_BINARY(atan2) WIDENED_BINARY(atan2pi) WIDENED_BINARY(pow) WIDENED_BINARY(powr)

template <class T> T pown(T x, int n) { return pown(widened(x), n); }
template <class T> T rootn(T x, int n) { return rootn(widened(x), n); }
template <class T> T lgamma_r(T x, __private int *sign) { return lgamma_r(widened(x), sign); }

half sin(half x) { return sin(widened(x)); }
half cos(half x) { return cos(widened(x)); }
half tan(half x) { return tan(widened(x)); }
half hypot(half x, half y) { return hypot(widened(x), widened(y)); }

half sincos(half x, __private half *cosine) {
  float wide, sine = sincos(widened(x), &wide);
  *cosine = wide;
  return sine;
}
