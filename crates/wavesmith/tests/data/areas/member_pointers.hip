struct First { int a = 1; };
struct Second {
  int b = 2, c = 3;
  FN int sum(int n) { return b + c + n; }
  FN virtual int product(int n) { return b * c * n; }
};
struct Padding { FN virtual void nothing() {} };
struct Both : Padding, First, Second {
  FN int product(int n) override { return -n; }
};
struct Holder { int Second::*field; int count; };
FN int apply(Both &both, int (Both::*method)(int), int n) { return (both.*method)(n); }
FN int twice(int n) { return 2 * n; }
FN int thrice(int n) { return 3 * n; }
__device__ int (*const table[])(int) = {twice, thrice};

KERNEL {
  Both both;
  int Second::*field = one ? &Second::c : &Second::b;
  int Both::*wider = field;
  CHECK(both.*field == 3 && both.*wider == 3);
  CHECK(static_cast<int Second::*>(wider) == field);
  Holder holder{};
  wider = holder.field;
  CHECK(!holder.field && wider == nullptr);
  int (Second::*method)(int) = one ? &Second::sum : nullptr;
  CHECK(method != nullptr && method == &Second::sum && method != &Second::product);
  CHECK(apply(both, method, 10) == 15 && apply(both, &Second::product, 10) == -10);
  CHECK(table[one](5) == 15 && table[0](5) == 10);
}
