#include <array>
#include <functional>
#include <tuple>
#include <utility>

struct Empty {};
struct Owner {
  int value;
  constexpr Owner(int value) : value(value) {}
  constexpr Owner(Owner &&other) : value(std::exchange(other.value, -1)) {}
};

// A host's library lays them out so.
static_assert(sizeof(std::tuple<char, int, char>) == 12 && sizeof(std::tuple<Empty, int>) == 4);

__device__ int test_order_in_memory(int one) {
  std::tuple<int, int> both(one, 2);
  CHECK(&std::get<1>(both) + 1 == &std::get<0>(both));
  return 0;
}

constexpr int test_pair(int one) {
  std::pair<long, const char *> wide = std::make_pair(one, nullptr);
  std::pair<int, int *> with_null(1, 0);
  CHECK(wide.first == 1 && !wide.second && !std::get<int *>(with_null));
  auto [a, b] = std::pair(one, 2.5);
  CHECK(a + b == 3.5);
  std::pair<Owner, int> owner(std::piecewise_construct, std::forward_as_tuple(one), std::tuple<>());
  auto taken = std::move(owner);
  CHECK(taken.first.value == 1 && owner.first.value == -1 && taken.second == 0);
  std::pair x(one, 2), y(one, 3);
  CHECK(x < y && x != y && (y <=> x) > 0);
  swap(x, y);
  y = x;
  CHECK(y.second == 3);
  return 0;
}

constexpr int test_tuple(int one) {
  std::tuple<int, short, long> three = {one, 2, 3};
  int a = 0;
  long c = 0;
  std::tie(a, std::ignore, c) = three;
  CHECK(a == 1 && c == 3);
  std::get<0>(std::make_tuple(std::ref(a))) = 7;
  CHECK(a == 7);
  std::tuple<long, double, long> wide = three;
  CHECK(wide == three && std::get<double>(wide) == 2 && std::tuple(one, 2) < std::tuple(one, 3L));
  CHECK((std::tuple(one, 2.0) <=> std::tuple(one, 1.0)) == std::partial_ordering::greater);
  auto all = std::tuple_cat(three, std::pair(4, 5), std::tuple<>(), std::array{6, 7});
  CHECK(std::apply([](auto... values) { return (values + ...); }, all) == 28);
  std::tuple<Owner> owner(one);
  CHECK(std::make_from_tuple<Owner>(std::move(owner)).value == 1 && std::get<0>(owner).value == -1);
  std::tuple<std::tuple<int>> nested{std::tuple<int>(one)};
  auto copy = nested;
  CHECK(std::get<0>(std::get<0>(copy)) == 1 && std::tuple<int, int>() == std::tuple(0, 0));
  return 0;
}

constexpr int test_integer_comparison(int one) {
  CHECK(std::cmp_less(-one, 1u) && !std::cmp_equal(-one, ~0u) && std::cmp_greater_equal(1u, -one));
  CHECK(std::in_range<signed char>(-128 * one) && !std::in_range<unsigned>(-one));
  return 0;
}
