struct Node { const char *name; const Node *next; short weights[3]; };
__device__ const Node last = {"last", nullptr, {1, 2}};
__device__ const Node first = {"first" + 1, &last};
__constant__ float scales[] = {0.5f, 1.5f};
__device__ int counters[4];
template <class T> __device__ T per_type = sizeof(T);
constexpr int square(int n) { return n * n; }
struct Squares {
  int values[100];
  constexpr Squares() : values() { for (int i = 0; i < 100; i++) values[i] = square(i); }
};
FN int ticket() { static int issued = 10; return issued++; }
FN int remembered(int n) { static const int kept = n; return kept; }

KERNEL {
  CHECK(first.name[one] == 'r' && first.next->weights[one] == 2 && last.weights[2] == 0 && !last.next);
  counters[one] += 3;
  CHECK(scales[one] == 1.5f && counters[1] == 3 && per_type<short> + per_type<double> == 10);
  constexpr Squares squares;
  Squares changed = squares;
  changed.values[one] = -1;
  CHECK(squares.values[90 + one] == 8281 && changed.values[1] == -1 && changed.values[99 * one] == 9801);
  CHECK(ticket() == 10 && ticket() == 11);
  CHECK(remembered(one) == 1 && remembered(2) == 1);
  __shared__ int tile[8];
  int *generic = tile + one;
  *generic = 6;
  CHECK(tile[1] == 6 && generic - tile == 1);
}
