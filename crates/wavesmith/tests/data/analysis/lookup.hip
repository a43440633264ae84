namespace outer {
inline namespace v2 { constexpr int version = 2; }
struct Token { friend constexpr int hidden(Token) { return 1; } };
constexpr int nearby(Token) { return 2; }
namespace inner { constexpr int deep = 3; }
using namespace inner;
}
static_assert(outer::version == 2 && outer::deep == 3);
static_assert(hidden(outer::Token{}) == 1 && nearby(outer::Token{}) == 2);

// A template sees what is declared before it, and what its arguments bring.
constexpr int pick(long) { return 1; }
template <class T> constexpr int early(T value) { return pick(value); }
constexpr int pick(int) { return 2; }
namespace late { struct Type {}; constexpr int pick(Type) { return 3; } }
static_assert(early(0) == 1 && early(late::Type{}) == 3);

// A dependent base does not hide a global name.
constexpr int size = 1;
template <class T> struct Base { static constexpr int size = 2; };
template <class T> struct Dependent : Base<T> { static constexpr int seen = size; };
struct Plain : Base<int> { static constexpr int seen = size; };
static_assert(Dependent<int>::seen == 1 && Plain::seen == 2);

// A body sees the whole class.
struct Later {
  constexpr int get(int value = second<1, 2>()) const { return value + last; }
  template <int A, int B> static constexpr int second() { return B; }
  static constexpr int last = 10;
};
static_assert(Later{}.get() == 12);

// One name is a field here and a member template there.
struct Field { int get, other; };
struct Template { template <int N> constexpr int get(int) const { return N; } };
constexpr Field field{1, 2};
static_assert((field.get < 2 && field.other > (1)) && Template{}.get<7>(0) == 7);
