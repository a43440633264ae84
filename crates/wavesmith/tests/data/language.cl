// `one` is 1, but the compiler cannot know that.
typedef struct { char tag; union { int whole; short halves[2]; }; float4 v; } Record;
struct Bits { int low : 3; uint middle : 7; int : 0; uchar last : 2; };
struct __attribute__((packed)) Tight { char c; int i; };
enum Colour { RED, GREEN = 5, BLUE };

constant int table[][3] = { {1, 2}, [2] = {7, 8, 9}, 10 };
constant int *constant cursor = &table[2][1];
constant Record preset = { .halves[1] = 2, .v = (float4)(1, 2, 3, 4) * 2, .tag = 'a' };
constant struct Bits packed_bits = { -2, 100, 3 };
constant char greeting[] = "a\x41\101" "\n";
global int counter = 3 * sizeof(short);

Record changed(Record r) { r.whole += 1; return r; }
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
int bump(int *p) { return ++*p; }
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }

kernel void test(global int *out, int one) {
  if (get_local_id(0)) return;
  CHECK(sizeof(Record) == 32 && __builtin_offsetof(Record, halves[1]) == 6 && sizeof(struct Tight) == 5);
  CHECK(sizeof table == 48 && table[one + 1][one] == 8 && table[3][one - 1] == 10 && !table[one][0]);
  CHECK(cursor[one] == 9 && cursor - table[0] == 7 && BLUE == 6 && counter++ == 6 && counter == 7);
  CHECK(preset.whole == 0x20000 && preset.v[one] == 4 && preset.tag == 97 && sizeof greeting == 5 && greeting[one + 1] == 'A');
  CHECK(packed_bits.low == -2 && packed_bits.middle == 100 && packed_bits.last == 3 && sizeof packed_bits == 8);

  struct Bits bits = { .middle = one };
  CHECK((bits.low = 4 + one) == -3 && (bits.middle += 127) == 0 && bits.low == -3 && bits.middle - 1 < 0);
  Record a = { 1, { one } }, b = changed(a);
  CHECK(a.whole == 1 && b.whole == 2 && b.v.w == 0 && (one ? a : b).whole == 1 && changed((Record){ .whole = 8 }).whole == 9);

  int4 v = (int4)(one, (int2)(2, 3), 4);
  v.wx = v.xy * 10;
  v.hi.x++;
  v[one] -= 5;
  CHECK(all(v == (int4)(20, -3, 4, 10)) && all((v < 5) == (int4)(0, -1, -1, 0)) && (v.s10 << 33).y == 40);
  CHECK(all((v ? 1 : 2) == (int4)(2, 1, 2, 2)) && all(!v.odd == 0) && ((int2)true).y == -1 && sizeof(char3) == 4);
  CHECK(((int2)(one < 2)).y == 1 && as_uint(!one) == 0);

  int calls = 0;
  CHECK((one || bump(&calls)) && !(!one && bump(&calls)) && (one ? 5 : bump(&calls)) == 5 && sizeof(bump(&calls)) == 4 && !calls);
  CHECK(-one / 2u == 0x7fffffff && (char)(200 * one) == -56 && -7 % (one + 1) == -1 && sizeof(one < 2) == 4 && 0xffffffff > 0);
  CHECK((bool)(0.5f * one) == 1 && (ulong)(1e19 * one) == 10000000000000000000ul && 0x1.8p1f == 3 && 010 == 8);
  CHECK(factorial(4 + one) == 120 && kind((short)one) == 1 && kind(1.0f) == 2 && ({ int t = one; t + 1; }) == 2);
  local int *nowhere = 0;
  CHECK(!nowhere && (int *)nowhere == NULL);

  int sum = 0, i = 0;
  goto inside;
  for (; i < 6; i++) {
    int late;
    switch (i * one) {
      case 1: continue;
      case 2: sum += 100;
      default: sum += 10; break;
      case 5: goto done;
    }
  inside:
    late = 1;
    sum += late;
  }
done:
  do sum *= 2; while (--i > 3);
  CHECK(sum == 536);
}
