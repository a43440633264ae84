enum Colour { RED, GREEN, BLUE };
struct Flags {
  char before;
  int small : 3;
  unsigned wide : 13;
  bool set : 1;
  Colour colour : 2;
  int : 0;
  long long large : 40;
  char after;
};
struct __attribute__((packed)) Tight { char low : 4; unsigned long long spanning : 64; char high : 4; };
__device__ Flags initial = {'a', -3, 5000, true, BLUE, -(1ll << 35), 'z'};
FN Flags bumped(Flags flags) { flags.small++; flags.large += 1; return flags; }

KERNEL {
  Flags flags = initial;
  CHECK(flags.small == -3 && flags.wide == 5000 && flags.set && flags.colour == BLUE);
  CHECK((flags.small = 4 * one) == -4 && (flags.wide += 4000) == 808);
  CHECK(flags.wide - 1000 < 0);
  flags = bumped(flags);
  CHECK(flags.small == -3 && flags.large == 1 - (1ll << 35) && flags.before == 'a' && flags.after == 'z');
  Flags made = {char(one), 1, 2, false, GREEN, 3, 4};
  CHECK(made.colour == GREEN && made.large == 3 && made.after == 4);
  Tight tight = {1, 0xfedcba9876543210ull * one, -2};
  tight.spanning ^= 0xff;
  CHECK(tight.low == 1 && tight.spanning == 0xfedcba98765432efull && tight.high == -2 && sizeof tight == 9);
}
