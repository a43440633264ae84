template <class T> concept Small = sizeof(T) <= 4;
template <class T> concept Tiny = Small<T> && requires(T value) { { value } -> std::same_as<char &>; };
constexpr int rank(auto) { return 0; }
constexpr int rank(Small auto) { return 1; }
constexpr int rank(Tiny auto) { return 2; }
static_assert(rank(1L) == 0 && rank(1) == 1 && rank('a') == 2);

struct Point {
  int x, y;
  auto operator<=>(const Point &) const = default;
};
static_assert(Point{1, 2} < Point{1, 3} && Point{.y = 2} == Point{0, 2} && Point(2, 0) != Point{});

template <Point P> constexpr int sum = P.x + P.y;
static_assert(sum<Point{1, 2}> == 3 && &sum<Point{}> == &sum<Point{0, 0}>);

consteval int twice(int value) { return 2 * value; }
static_assert([]<class T>(T) { return twice(sizeof(T)); }(1) == 8);
