struct MoveOnly { __device__ MoveOnly(MoveOnly &&); };
struct Holder { MoveOnly member; };
static_assert(!__is_constructible(Holder, const Holder &) && __is_constructible(Holder, Holder &&));

struct Defaults { int a = 1, b = a + 1; };
static_assert(Defaults{}.b == 2 && Defaults{5}.b == 6 && !__is_trivially_constructible(Defaults));

struct Base { int value; constexpr explicit Base(int value) : value(value) {} };
struct Inherits : Base { using Base::Base; int more = 7; };
static_assert(Inherits(3).value == 3 && Inherits(3).more == 7);

struct Elided { int a[2]; struct { int b; } inner; };
constexpr Elided elided = {1, 2, 3};
static_assert(elided.a[1] == 2 && elided.inner.b == 3);

class Secret { Secret() = default; };
static_assert(!__is_constructible(Secret));

constexpr int parts() { auto [a, b] = Defaults{3, 4}; return 10 * a + b; }
static_assert(parts() == 34);

// A constant is captured only where its address is needed.
constexpr bool captures() {
  const int constant = 1;
  auto value = [&] { return constant; };
  auto address = [&] { return &constant; };
  return sizeof(value) == 1 && address() == &constant;
}
static_assert(captures());

static_assert(sizeof(_BitInt(8)) == 1 && __is_same(decltype(-(_BitInt(8))1), _BitInt(8)));
