// One class for each way in which the calling convention passes one.
struct Empty {};
struct Single { bool flags[1]; };
struct Three { char bytes[3]; };
struct Six { short halves[3]; };
struct Mixed { char tag; double number; int *pointer; };
struct Large { int words[40]; };
union Either { struct { char small; int large; } parts; unsigned char bytes[12]; };
template <class T> FN T second(T, Empty, T value) { return value; }
FN int overwrite(Large large) { return large.words[39] = 0; }
FN double sum(const char *kinds, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, kinds);
  double total = 0;
  for (; *kinds; kinds++) {
    if (*kinds == 'i') total += __builtin_va_arg(list, int);
    else if (*kinds == 'd') total += __builtin_va_arg(list, double);
    else total += __builtin_va_arg(list, Three).bytes[2];
  }
  __builtin_va_end(list);
  return total;
}
FN int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL {
  CHECK(second(Single{}, {}, Single{one == 1}).flags[0]);
  CHECK(second(Three{}, {}, Three{1, 2, char(3 * one)}).bytes[2] == 3);
  CHECK(second(Six{}, {}, Six{1, 2, short(-one)}).halves[2] == -1);
  Mixed mixed = second(Mixed{}, {}, Mixed{'m', 2.5, &one});
  CHECK(mixed.tag == 'm' && mixed.number == 2.5 && *mixed.pointer == 1);
  Large large = {};
  large.words[39] = one;
  CHECK(overwrite(large) == 0 && second(large, {}, large).words[39] == 1);
  CHECK(second(Either{}, {}, Either{{1, 7 * one}}).parts.large == 7);
  CHECK(sum("idti", 'a', 0.5f, Three{0, 0, 2}, one) == 100.5);
  CHECK(fibonacci(9 + one) == 55);
}
