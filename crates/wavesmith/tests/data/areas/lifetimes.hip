// Each object appends a digit to a log as it is destroyed.
struct Log {
  long digits = 0;
  FN long take() { long taken = digits; digits = 0; return taken; }
};
struct Noisy {
  Log &log;
  int digit;
  FN Noisy(Log &log, int digit) : log(log), digit(digit) {}
  FN Noisy(const Noisy &other) : log(other.log), digit(other.digit + 1) {}
  FN ~Noisy() { log.digits = 10 * log.digits + digit; }
};
struct Members : Noisy {
  Noisy first, array[2];
  FN Members(Log &log) : Noisy(log, 1), first(log, 2), array{{log, 3}, {log, 4}} {}
  FN ~Members() { if (digit == 1) return; log.digits = 9; }
};
struct Anchored {
  Anchored *self = this;
  FN Anchored() {}
  FN Anchored(const Anchored &) {}
};
FN Anchored anchored() { return Anchored(); }
FN Noisy named(Log &log) { Noisy result(log, 5); return result; }
FN int by_value(Noisy copy) { return copy.digit; }
FN int early(Log &log, int n) {
  Noisy outer(log, 1);
  for (int i = 0; i < 3; i++) {
    Noisy inner(log, 2 + i);
    if (i == 0) continue;
    if (i == n) return i;
  }
  return -1;
}
FN void jumps(Log &log, int count) {
  Noisy outer(log, 1);
again:
  Noisy repeated(log, 2);
  if (count--) goto again;
  { Noisy left(log, 3); goto end; }
end:;
}

KERNEL {
  Log log;
  { Noisy a(log, 1), b(log, 2); }
  CHECK(log.take() == 21);
  { Members members(log); }
  CHECK(log.take() == 4321);
  Noisy(log, 1).digit + Noisy(log, 2).digit;
  CHECK(log.take() == 21);
  for (int i = 0; i < 2; i++) i == one ? Noisy(log, 3).digit : Noisy(log, 4).digit;
  CHECK(log.take() == 43);
  bool skipped = one == 0 && Noisy(log, 7).digit;
  CHECK(!skipped && log.take() == 0);
  { const Noisy &kept = Noisy(log, 1); Noisy later(log, 2); }
  CHECK(log.take() == 21);
  { Noisy result = named(log); }
  CHECK(log.take() == 5);
  { Noisy original(log, 1); by_value(original); }
  CHECK(log.take() == 21);
  CHECK(early(log, one) == 1 && log.take() == 231);
  jumps(log, one);
  CHECK(log.take() == 2321);
  Anchored object = anchored();
  CHECK(object.self == &object);
}
