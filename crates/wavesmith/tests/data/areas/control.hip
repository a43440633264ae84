FN int classify(long n) {
  int result = 0;
  switch (n) {
    int unreached;
    case -1: return -1;
    case 2 ... 5: result += 10;
    default: unreached = 1; result += unreached; break;
    case 1l << 40: result = 40;
  }
  return result;
}
FN int copies(int count) {
  int copied = 0, rounds = (count + 2) / 3;
  switch (count % 3) {
    case 0: do { copied++;
    case 2:      copied++;
    case 1:      copied++; } while (--rounds);
  }
  return copied;
}
FN int into_dead_branch(int n) {
  if (n) goto inside;
  if (false) { inside: return 7; }
  return 8;
}

FN int unrolled(int stop, int skip) {
  int sums[4] = {}, last = -1, total = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
#pragma unroll
    for (int bit = 8; bit > 0; bit /= 2) {
      if (bit == skip) { last = i; break; }
      if (i * bit > 100 - stop) return -total;
      total += bit;
      sums[i] += total;
    }
    if (i == stop) break;
  }
  return sums[0] + sums[1] + sums[2] + sums[3] + 1000 * last + 10000 * total;
}

KERNEL {
  CHECK(unrolled(one, 2 * one) == 241064 && unrolled(7 * one, 0) == 599556 && unrolled(90 * one, 0) == -30);
  CHECK(classify(-one) == -1 && classify(3 * one) == 11 && classify(one) == 1 && classify(1l << 40) == 40);
  CHECK(copies(7 * one) == 7 && copies(6) == 6);
  CHECK(into_dead_branch(one) == 7 && into_dead_branch(0) == 8);
  int total = 0, left = 4;
  while (int step = left--) { if (step == 2) continue; total += step; }
  CHECK(total == 8);
  for (int i = 0;; i++) total += ({ if (i == 2 * one) break; 100; });
  CHECK(total == 208);
  int *none = one ? nullptr : out;
  CHECK(!(none && *none) && (!none || *none));
}
