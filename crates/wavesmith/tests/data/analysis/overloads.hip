constexpr int number(int) { return 1; }
constexpr int number(double) { return 2; }
constexpr int number(...) { return 3; }
enum Small : char { small };
static_assert(number('a') == 1 && number(1.f) == 2 && number(small) == 1 && number(nullptr) == 3);

constexpr int category(const int &) { return 1; }
constexpr int category(int &&) { return 2; }
constexpr int one = 1;
static_assert(category(one) == 1 && category(1) == 2);

struct A {};
struct B : A {};
struct C : B {};
constexpr int nearest(const A *) { return 1; }
constexpr int nearest(const B *) { return 2; }
constexpr int nearest(const void *) { return 3; }
constexpr C c;
static_assert(nearest(&c) == 2 && nearest(&one) == 3);

template <class T> constexpr int special(T) { return 1; }
template <class T> constexpr int special(T *) { return 2; }
template <class... T> constexpr int special(T...) { return 3; }
static_assert(special(1) == 1 && special(&one) == 2 && special(1, 2) == 3);

template <class T> constexpr int array(const T *) { return 1; }
template <class T, int N> constexpr int array(const T (&)[N]) { return N; }
constexpr int from_mutable() { int four[4] = {}; return array(four); }
static_assert(from_mutable() == 4);

struct Metres { constexpr operator int() const { return 5; } };
static_assert(Metres{} * 2 == 10 && (Metres{} ? Metres{} : 0) == 5);

struct List {
  int kind;
  constexpr List(int, int) : kind(1) {}
  constexpr List(std::initializer_list<int>) : kind(2) {}
};
static_assert(List(1, 2).kind == 1 && List{1, 2}.kind == 2);

// The device's overload wins over the host's.
char side(int);
__device__ long side(long);
__device__ void check() { static_assert(sizeof(side(1)) == 8); }
