template <class T> FN const T &smaller(const T &a, const T &b) { return b < a ? b : a; }
FN int &pick(bool first, int &a, int &b) { if (first) return a; return b; }
struct Point {
  int x, y;
  FN bool operator<(const Point &other) const { return x < other.x; }
};
struct Defaults { int a = 2, b = a * 3; int &alias = b; };
FN int next(int &counter) { return ++counter; }

KERNEL {
  int a = one, b = 5;
  CHECK(smaller(smaller(b, 3), a + 1) == 2 && &smaller(a, b) == &a);
  CHECK(smaller(out[0], 1000) < 1000);
  (a < b ? a : b) = 9;
  pick(one == 0, a, b) += 10;
  CHECK(a == 9 && b == 15);
  Point near{one, 7}, far{4, 8};
  CHECK(smaller(far, near).y == 7);
  Defaults defaults{one};
  CHECK(defaults.alias == 3 && &defaults.alias == &defaults.b);
  int counter = 0, order[] = {next(counter), next(counter), 0};
  order[next(counter) - 2] = next(counter);
  CHECK(order[0] == 1 && order[1] == 2 && order[2] == 3);
  auto [x, y] = far;
  auto add = [&, step = x](auto n) { a += n * step; return [&] { return a + b; }; };
  CHECK(add(2)() == 32 && y == 8);
  typedef int __attribute__((aligned(1))) Loose;
  __device__ static const unsigned char bytes[8] __attribute__((aligned(8))) = {1, 2, 3, 4, 5, 6, 7, 8};
  CHECK(*(const Loose *)(bytes + one) == 0x05040302);
}
