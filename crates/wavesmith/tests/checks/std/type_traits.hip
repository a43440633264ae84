#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <ratio>
#include <type_traits>
using namespace std;

struct Base { int value; constexpr int twice() const { return 2 * value; } };
struct Derived : Base {};
struct Pinned { Pinned(Pinned &&) = delete; };
enum class Small : uint8_t {};

static_assert(is_same_v<decay_t<const int (&)[3]>, const int *> && is_same_v<remove_cvref_t<const int &>, int>);
static_assert(is_same_v<make_signed_t<const uint16_t>, const short> && is_same_v<underlying_type_t<Small>, uint8_t>);
static_assert(is_same_v<common_type_t<char, long &, const float>, float> && is_same_v<common_type_t<Derived *, Base *>, Base *>);
static_assert(is_same_v<common_reference_t<Derived &, const Base &>, const Base &>);
static_assert(is_signed_v<float> && !is_signed_v<Small> && is_unsigned_v<bool> && !is_floating_point_v<_Float16>);
static_assert(rank_v<int[2][3]> == 2 && extent_v<int[2][3], 1> == 3 && extent_v<int[], 0> == 0);
static_assert(is_nothrow_move_constructible_v<Base> && !is_move_constructible_v<Pinned> && !is_copy_assignable_v<void>);
static_assert(is_swappable_v<int[3]> && !is_swappable_v<Pinned> && is_nothrow_swappable_v<Base>);
static_assert(!conjunction_v<true_type, false_type, void> && disjunction_v<false_type, true_type, void>);
static_assert(sizeof(aligned_storage_t<3, 8>) == 8 && alignof(aligned_union_t<1, char, double>) == 8);
static_assert(is_invocable_r_v<long, int (Base::*)() const, Derived *> && !is_invocable_v<int (*)(int), Base>);
static_assert(is_same_v<invoke_result_t<int Base::*, Derived &&>, int &&>);

static_assert(regular<int> && semiregular<Base> && !equality_comparable<Base> && !movable<Pinned>);
static_assert(derived_from<Derived, Base> && totally_ordered_with<int, float> && predicate<less<>, int, char>);
static_assert(three_way_comparable<int, strong_ordering> && !three_way_comparable<float, strong_ordering>);
static_assert(is_same_v<common_comparison_category_t<strong_ordering, weak_ordering>, weak_ordering>);
static_assert(1 <=> 2 == strong_ordering::less && 0 < (2 <=> 1) && is_neq(1.0 <=> __builtin_nan("")));

static_assert(ratio_equal_v<ratio_add<ratio<1, 6>, ratio<1, 3>>, ratio<1, 2>> && ratio<2, -4>::num == -1);
static_assert(ratio_divide<kilo, milli>::num == 1000000 && ratio_less_v<nano, micro>);

static_assert(numeric_limits<int8_t>::min() == -128 && numeric_limits<uint64_t>::max() == ~0ul);
static_assert(numeric_limits<bool>::max() && numeric_limits<const int>::digits10 == 9);
static_assert(numeric_limits<float>::max() == 0x1.fffffep127f && numeric_limits<float>::denorm_min() == 0x1p-149f);
static_assert(numeric_limits<double>::lowest() == -0x1.fffffffffffffp1023 && numeric_limits<double>::min() == 0x1p-1022);
static_assert(numeric_limits<double>::epsilon() == 0x1p-52 && !numeric_limits<Base>::is_specialized);

constexpr int test_invoke(int one) {
  Derived object{{one}};
  CHECK(invoke(&Base::twice, object) == 2 && invoke(&Base::twice, &object) == 2 && invoke(&Base::value, ref(object)) == 1);
  CHECK(mem_fn(&Base::twice)(object) == 2 && not_fn(less<int>())(one, one));
  CHECK(bind_front(minus<>(), 10)(one) == 9);
  return 0;
}
