#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <iterator>
#include <numeric>
#include <span>
#include <string_view>
using std::array;

constexpr int test_searching(int one) {
  const int values[] = {3, one, 4, one, 5, 9, 2, 9};
  auto first = std::begin(values), last = std::end(values);
  CHECK(std::min({3, one, 2}) == 1 && std::max(one, 2, std::greater<>()) == 1 && std::clamp(9, one, 4) == 4);
  CHECK(std::minmax_element(first, last) == std::pair(first + 1, first + 7) && std::max_element(first, last) == first + 5);
  CHECK(std::count(first, last, 9) == 2 && std::find(first, last, 7) == last && std::adjacent_find(first, last) == last);
  CHECK(std::search(first, last, first + 3, first + 5) == first + 3 && !std::equal(first, last, first, last - 1));
  CHECK(std::equal(first, first + 1, first + 2, std::less<>()) && std::mismatch(first + 1, last, first + 3).first == first + 2);
  CHECK(*std::rbegin(values) == 9 && std::rend(values) - std::rbegin(values) == 8 && std::rbegin(values)[1] == 2);
  return 0;
}

constexpr int test_rearranging(int one) {
  array all{one, 2, 2, 3, 4, 4};
  CHECK(std::rotate(all.begin(), all.begin() + 4, all.end()) == all.begin() + 2 && all == array{4, 4, 1, 2, 2, 3});
  CHECK(std::unique(all.begin(), all.end()) == all.begin() + 4 && all[3] == 3);
  std::iota(all.begin(), all.end(), one);
  auto is_even = [](int value) { return value % 2 == 0; };
  CHECK(std::partition(all.begin(), all.end(), is_even) == all.begin() + 3 && std::is_partitioned(all.begin(), all.end(), is_even));
  CHECK(std::remove_if(all.begin(), all.end(), is_even) == all.begin() + 3);
  array three{one, 2, 3};
  int permutations = 1;
  while (std::next_permutation(three.begin(), three.end())) ++permutations;
  CHECK(permutations == 6 && three == array{1, 2, 3});
  return 0;
}

constexpr int test_sorting(int one) {
  array<int, 40> all{};
  std::generate(all.begin(), all.end(), [value = one]() mutable { return value = value * 7 % 41; });
  std::nth_element(all.begin(), all.begin() + 9, all.end());
  CHECK(all[9] == 10);
  std::sort(all.begin(), all.end());
  CHECK(std::is_sorted(all.begin(), all.end()) && all.front() == 1 && all.back() == 40);
  CHECK(*std::lower_bound(all.begin(), all.end(), 17) == 17 && *std::upper_bound(all.begin(), all.end(), 17) == 18);
  array odd{one, 3, 5}, low{one, 2, 3};
  CHECK(std::set_symmetric_difference(odd.begin(), odd.end(), low.begin(), low.end(), all.begin()) == all.begin() + 2);
  CHECK(all[0] == 2 && all[1] == 5);
  return 0;
}

constexpr int test_numeric(int one) {
  array all{one, 2, 3, 4};
  CHECK(std::reduce(all.begin(), all.end()) == 10 && std::inner_product(all.begin(), all.end(), all.begin(), 0) == 30);
  std::partial_sum(all.begin(), all.end(), all.begin());
  CHECK(all == array{1, 3, 6, 10});
  std::adjacent_difference(all.begin(), all.end(), all.begin());
  std::exclusive_scan(all.begin(), all.end(), all.begin(), 0);
  CHECK(all == array{0, 1, 3, 6});
  CHECK(std::gcd(-12 * one, 18L) == 6 && std::lcm(4, 6 * one) == 12 && std::midpoint(0x7fffffff, 0x7ffffffc * one) == 0x7ffffffe);
  return 0;
}

constexpr int test_bits(int one) {
  unsigned char byte = 0x30 * one;
  CHECK(std::countl_zero(byte) == 2 && std::countr_zero(0ul * one) == 64 && std::rotl(byte, 3) == 0x81);
  CHECK(std::rotr(1u * one, -1) == 2 && std::bit_ceil(5u * one) == 8 && std::bit_floor(byte) == 32);
  CHECK(std::bit_cast<unsigned>(1.0f * one) == 0x3f800000 && std::to_integer<int>(~std::byte(byte) >> 4) == 12);
  return 0;
}

constexpr int test_views(int one) {
  auto all = std::to_array({one, 2, 3, 4});
  std::span view = all;
  static_assert(view.extent == 4 && sizeof(view) == 8 && array<int, 0>().empty());
  std::span<const int> rest = view.subspan<1>();
  CHECK(rest.size() == 3 && rest.last(1)[0] == 4 && (all <=> array{1, 2, 4, 0}) < 0);
  using namespace std::literals;
  auto text = "a.b.c"sv;
  CHECK(text.find('.', one + 1) == 3 && text.rfind("a.") == 0 && text.find_last_not_of("c.") == 2);
  CHECK(text.substr(2 * one) == "b.c" && text.ends_with(".c") && text < "b" && text.find("cd") == text.npos);
  return 0;
}
