// Arithmetic that rounds in a stated direction. Each operation rounds to nearest, finds on which side the exact result
// lies, and then steps to the neighbour if the direction asks for it. The operands are scaled for that, so that no
// residual vanishes.

enum direction { rte, rtn, rtp, rtz };

// `excess` has the sign of the exact result less `nearest`. It is NaN where an operand is not finite.
template <direction toward, class T> T redirected(T nearest, T excess) {
  bool steps_down = excess < 0 && (toward == rtn || (toward == rtz && nearest > 0));
  bool steps_up = excess > 0 && (toward == rtp || (toward == rtz && nearest < 0));
  return steps_down ? nextafter(nearest, (T)-INFINITY) : steps_up ? nextafter(nearest, (T)INFINITY) : nearest;
}

// The excess is Boldo and Muller's error of a fused multiply-add.
template <direction toward, class T> T directed_fma(T a, T b, T c) {
  // When rounding down, an exact sum of zero is negative.
  T nearest = toward == rtn ? -fma(-a, b, -c) : fma(a, b, c);
  if (!isfinite(a) || !isfinite(b) || !isfinite(c) || a == 0 || b == 0) return nearest;
  constexpr int apart = IS_DOUBLE(T) ? 120 : 60;
  int scale = binade(a) + binade(b), gap = binade(c) - scale;
  PAIR(T) product = two_product(ldexp(a, -binade(a)), ldexp(b, -binade(b)));
  if (c != 0 && gap > apart) return redirected<toward>(nearest, product.x);
  PAIR(T) low = two_sum(ldexp(c, max(gap, -apart) - binade(c)), product.y), high = two_sum(product.x, low.x);
  return redirected<toward>(nearest, high.x - ldexp(nearest, -scale) + high.y + low.y);
}

template <direction toward, class T> T directed_add(T a, T b) { return directed_fma<toward>(a, (T)1, b); }
template <direction toward, class T> T directed_sub(T a, T b) { return directed_add<toward>(a, -b); }
template <direction toward, class T> T directed_mul(T a, T b) { return directed_fma<toward>(a, b, (T)(toward == rtn ? 0.0 : -0.0)); }

template <direction toward, class T> T directed_div(T a, T b) {
  T nearest = a / b, top = ldexp(a, -binade(a)), bottom = ldexp(b, -binade(b));
  return redirected<toward>(nearest, fma(-ldexp(nearest, binade(b) - binade(a)), bottom, top) * bottom);
}

template <direction toward, class T> T directed_sqrt(T a) {
  int scale = binade(a) >> 1;
  T nearest = sqrt(a), scaled = ldexp(nearest, -scale);
  return redirected<toward>(nearest, fma(-scaled, scaled, ldexp(a, -2 * scale)));
}
