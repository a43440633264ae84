#include <type_traits>

// Whether `f()` is a constant expression.
template <auto f> constexpr bool is_constant = requires { typename std::integral_constant<int, (f(), 0)>; };
#define REFUSED(...) static_assert(!is_constant<[] { __VA_ARGS__; }>)

union Either { int number; struct { short low, high; } halves; };
struct Left { int left = 1; constexpr virtual int side() const { return 1; } constexpr virtual ~Left() {} };
struct Right {
  int right = side();
  constexpr virtual int side() const { return 2; }
  constexpr virtual const Right *self() const { return this; }
  constexpr virtual ~Right() {}
};
struct Both : Left, Right {
  int both = 3;
  constexpr int side() const override { return both; }
  constexpr const Both *self() const override { return this; }
};

static_assert(is_constant<[] { int all[2] = {}; int *end = all + 2; end[-1] = 1; }>);
REFUSED(int all[2] = {}; int *end = all + 2; *end = 1);
REFUSED(int all[2] = {}; int *past = all + 3);
REFUSED(int a = 0, b = 0; bool is_less = &a < &b);
REFUSED(int *dangling; { int gone = 0; dangling = &gone; } *dangling = 1);
REFUSED(const int fixed = 0; const_cast<int &>(fixed) = 1);
REFUSED(Either either{1}; short low = either.halves.low);
REFUSED(float x = 0; int y = reinterpret_cast<int &>(x));
REFUSED(Right right; Both &both = static_cast<Both &>(right));
REFUSED(new int);
REFUSED(int *twice = new int; delete twice; delete twice);

// Equal values are one template argument, however they were made.
struct Key { int values[3]; };
template <Key> struct Keyed {};
static_assert(__is_same(Keyed<Key{}>, Keyed<Key{{0, 0}}>) && !__is_same(Keyed<Key{}>, Keyed<Key{{0, 1}}>));

struct Ring { const Ring *next; };
constexpr Ring ring[2] = {{ring + 1}, {ring}};
static_assert(ring->next->next == ring);

// It adds its digit to a trace when it ends.
struct Traced {
  long &trace;
  int digit;
  constexpr ~Traced() { trace = trace * 10 + digit; }
};

constexpr int test_lifetimes(int one) {
  long trace = 0;
  {
    const Traced &extended = Traced{trace, one};
    Traced all[] = {{trace, 2}, {trace, 3}};
    Traced{trace, 4}, Traced{trace, 5};
  }
  CHECK(trace == 54321);
  return 0;
}

constexpr int test_unions(int one) {
  Either either{};
  either.halves.high = one;
  Either copy = either;
  CHECK(copy.halves.high == 1);
  return 0;
}

constexpr int test_inheritance(int one) {
  Both object;
  object.both += one;
  const Right &right = object;
  CHECK(object.right == 2 && right.side() == 4 && right.self() == &right && &static_cast<const Both &>(right) == &object);
  int Both::*member = &Right::right;
  int Right::*outside = static_cast<int Right::*>(&Both::both);
  int (Both::*method)() const = &Right::side;
  CHECK(object.*member == 2 && right.*outside == 4 && (object.*method)() == 4);
  return 0;
}

constexpr int test_heap(int one) {
  Right *right = new Both;
  int *numbers = new int[3 * one]{1, 2};
  Both *several = new Both[2 * one];
  int sum = right->side() + numbers[1] + numbers[2] + several[1].left;
  delete right;
  delete[] numbers;
  delete[] several;
  CHECK(sum == 6);
  return 0;
}
