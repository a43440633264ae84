// The sizes and offsets are clang's.
#define LAYOUT(T, size, align) static_assert(sizeof(T) == size && alignof(T) == align)
#define AT(T, member, offset) static_assert(__builtin_offsetof(T, member) == offset)

struct Bits { char a : 3; int b : 30; long : 0; char c; short : 9; char d : 2; };
LAYOUT(Bits, 12, 4);
struct __attribute__((packed)) PackedBits { char a : 3; int b : 30; alignas(2) char c; };
LAYOUT(PackedBits, 8, 2);
#pragma pack(push, 2)
struct Limited { char a; long b; int c : 20; int d : 20; };
#pragma pack(pop)
LAYOUT(Limited, 16, 2);

struct Empty {};
struct AfterEmpty : Empty { Empty first; int second; };
AT(AfterEmpty, first, 1);
struct Overlapping { int a; [[no_unique_address]] Empty b, c; char d; };
AT(Overlapping, b, 0);
AT(Overlapping, c, 4);
AT(Overlapping, d, 4);

struct Pod { int a; char b; };
struct NoPod { int a; char b; NoPod(); };
struct AfterPod : Pod { char c; };
struct AfterNoPod : NoPod { char c; };
AT(AfterPod, c, 8);
AT(AfterNoPod, c, 5);

// Each constructor notes what a virtual call gives while it runs.
struct Interface {
  __device__ virtual int name() const { return 0; }
  __device__ virtual const Interface *self() const { return this; }
};
struct Data { int data = 7; __device__ virtual int read() const { return data; } };
struct Left : virtual Interface, virtual Data {
  int seen_by_left = static_cast<Interface *>(this)->name();
  __device__ int name() const override { return 1; }
};
struct Right : virtual Interface, virtual Data {
  int seen_by_right = static_cast<Data *>(this)->read();
  __device__ int read() const override { return data + 1; }
  __device__ const Right *self() const override { return this; }
};
struct Diamond : Left, Right {
  char last = 0;
  __device__ int name() const override { return 3 + last; }
};
LAYOUT(Left, 32, 8);
LAYOUT(Diamond, 48, 8);

__device__ int test_virtual_bases(int one) {
  Diamond diamond;
  Left left;
  const Interface *interface = one ? static_cast<Left *>(&diamond) : &left;
  const Data *data = one ? static_cast<Left *>(&diamond) : &left;
  CHECK(diamond.seen_by_left == 1 && diamond.seen_by_right == 8);
  CHECK(interface->name() == 3 && data->read() == 8 && interface->self() == interface);
  CHECK((const char *)data - (const char *)&diamond == 32);
  return 0;
}
