#include <memory>
#include <optional>
#include <variant>

// Counts how many of its kind are alive.
struct Counted {
  int *count;
  constexpr Counted(int *count) : count(count) { ++*count; }
  constexpr Counted(const Counted &other) : Counted(other.count) {}
  constexpr Counted &operator=(const Counted &) = default;
  constexpr ~Counted() { --*count; }
};

static_assert(sizeof(std::optional<int>) == 8 && __is_trivially_copyable(std::optional<int>));
static_assert(sizeof(std::variant<char, float>) == 8 && __is_trivially_copyable(std::variant<char, float>));

constexpr int test_optional(int one) {
  std::optional<int> number;
  CHECK(!number && number == std::nullopt && number < 0 && number.value_or(5) == 5);
  number = one;
  std::optional<long> wide = number;
  CHECK(*wide == 1 && wide == number && 2 > number && number != std::optional<int>());
  number = {};
  CHECK(!number.has_value());
  int count = 0;
  {
    std::optional<Counted> first(&count), second = first, third;
    CHECK(count == 2);
    third = second;
    first = std::nullopt;
    second.emplace(&count);
    CHECK(count == 2 && third->count == &count);
  }
  CHECK(count == 0);
  return 0;
}

constexpr int test_variant(int one) {
  std::variant<std::monostate, float, long, const char *> any;
  CHECK(any.index() == 0);
  any = one;
  CHECK(std::get<long>(any) == 1 && !std::get_if<float>(&any));
  any = "text";
  CHECK(std::holds_alternative<const char *>(any));
  std::variant<int, double> a = one, b = 2.5;
  CHECK(a < b && std::visit([](auto x, auto y) -> double { return x + y; }, a, b) == 3.5);
  int count = 0;
  {
    std::variant<int, Counted> first(std::in_place_index<1>, &count), second = first;
    CHECK(count == 2);
    first = 3;
    CHECK(count == 1);
    first = second;
    CHECK(count == 2);
  }
  CHECK(count == 0);
  return 0;
}

constexpr int test_allocator(int one) {
  int count = 0;
  std::allocator<Counted> allocator;
  Counted *all = allocator.allocate(2);
  std::construct_at(all, &count);
  std::construct_at(all + one, *all);
  CHECK(count == 2);
  std::destroy(all, all + 2);
  allocator.deallocate(all, 2);
  CHECK(count == 0);
  return 0;
}
