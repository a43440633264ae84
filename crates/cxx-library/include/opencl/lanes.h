// Moves and combines values across the lanes of a wave, for the sub-group and work-group functions.

namespace __lanes {

#define WAVE_SIZE __builtin_amdgcn_wavefrontsize()
#define HAS_DPP __builtin_amdgcn_is_invocable(__builtin_amdgcn_mov_dpp)
#define IS_RDNA __builtin_amdgcn_is_invocable(__builtin_amdgcn_permlane16)

uint own() {
  uint low = __builtin_amdgcn_mbcnt_lo(~0u, 0);
  return WAVE_SIZE == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0u, low);
}

ulong ballot(bool vote) {
  if (WAVE_SIZE == 32) return __builtin_amdgcn_ballot_w32(vote);
  else return __builtin_amdgcn_ballot_w64(vote);
}

ulong below(uint lane) { return (1ul << lane) - 1; }

uint highest(ulong mask) { return 63 - __builtin_clzl(mask); }

// Applies `move` to each word of `x`, with that word of `other`.
template <class T, class Move> T by_words(T x, T other, Move move) {
  if constexpr (LANES(T) > 1) {
#pragma unroll
    for (int i = 0; i < LANES(T); i++) x[i] = by_words<ELEMENT(T)>(x[i], other[i], move);
    return x;
  } else if constexpr (sizeof(T) == 8) {
    return AS(T, by_words(AS(uint2, x), AS(uint2, other), move));
  } else {
    typedef __unsigned_of<T> Bits;
    return AS(T, (Bits)move(AS(Bits, x), AS(Bits, other)));
  }
}

// `lane` is the same in all lanes.
template <class T> T broadcast(T x, uint lane) {
  return by_words(x, x, [=](uint word, uint) { return __builtin_amdgcn_readlane(word, lane); });
}

template <class T> T first(T x) {
  return by_words(x, x, [](uint word, uint) { return __builtin_amdgcn_readfirstlane(word); });
}

template <class T> T shuffle(T x, uint lane) {
  // The instruction came with DPP, and on RDNA it reaches only 32 lanes.
  if (HAS_DPP && (WAVE_SIZE == 32 || !IS_RDNA))
    return by_words(x, x, [=](uint word, uint) { return __builtin_amdgcn_ds_bpermute(lane << 2, word); });
  T result = x;
  for (ulong waiting = ballot(true); waiting != 0; waiting &= waiting - 1) {
    uint source = __builtin_ctzl(waiting);
    T value = broadcast(x, source);
    result = source == lane ? value : result;
  }
  return result;
}

#define OPERATION(name, result, neutral)                              \
  template <class T> struct name {                                    \
    static T of(T a, T b) { return result; }                          \
    static T identity() { return neutral; }                           \
  };

template <class T> T greatest() {
  if constexpr (IS_FLOAT(T)) return INFINITY;
  else return ~0ul >> (64 - BITS(T) + IS_SIGNED(T));
}

template <class T> T least() {
  if constexpr (IS_FLOAT(T)) return -INFINITY;
  else return ~greatest<T>();
}

// Integers wrap, since the order of the operations is ours to choose.
template <class T> using wrapping = __type_pack_element<IS_FLOAT(T), __type_pack_element<sizeof(T) == 8, uint, ulong>, T>;

OPERATION(op_add, (wrapping<T>)a + (wrapping<T>)b, 0)
OPERATION(op_mul, (wrapping<T>)a * (wrapping<T>)b, 1)
OPERATION(op_min, __builtin_elementwise_min(a, b), greatest<T>())
OPERATION(op_max, __builtin_elementwise_max(a, b), least<T>())
OPERATION(op_and, a & b, -1)
OPERATION(op_or, a | b, 0)
OPERATION(op_xor, a ^ b, 0)
OPERATION(op_logical_and, a & b, 1)
OPERATION(op_logical_or, a | b, 0)
OPERATION(op_logical_xor, a ^ b, 0)

// The inclusive scan over `members`, which are at most `count` active lanes, this one among them. Each lane links to
// the member before it, and each round doubles the reach of the links (Wyllie's pointer jumping).
template <class Op, class T> T scan_among(T x, ulong members, uint count) {
  ulong earlier = members & below(own());
  int link = earlier != 0 ? (int)highest(earlier) : -1;
  for (uint reach = 1; reach < count; reach *= 2) {
    uint source = link < 0 ? own() : link;
    T other = shuffle(x, source);
    x = link < 0 ? x : Op::of(other, x);
    link = shuffle(link, source);
  }
  return x;
}

// Combines each lane with the one `distance` below it in its row of 16.
template <class Op, int distance, class T> T row_step(T x) {
  constexpr int row_shift_right = 0x110;
  auto shifted = [](uint word, uint outside) {
    return __builtin_amdgcn_update_dpp(outside, word, row_shift_right + distance, 15, 15, false);
  };
  return Op::of(by_words(x, Op::identity(), shifted), x);
}

// The inclusive scan over a whole sub-group, whose lanes are the first of the wave.
template <class Op, class T> T scan(T x) {
  if (!HAS_DPP) return scan_among<Op>(x, ballot(true), WAVE_SIZE);
  else x = row_step<Op, 8>(row_step<Op, 4>(row_step<Op, 2>(row_step<Op, 1>(x))));
#pragma unroll
  for (uint row = 1; row < WAVE_SIZE / 16; row++) {
    T carried = Op::of(broadcast(x, 16 * row - 1), x);
    x = own() / 16 == row ? carried : x;
  }
  return x;
}

// These two take an inclusive scan over the active lanes.
template <class T> T total(T scanned) { return broadcast(scanned, highest(ballot(true))); }

template <class Op, class T> T exclusive(T scanned) {
  ulong earlier = ballot(true) & below(own());
  T before = shuffle(scanned, earlier != 0 ? highest(earlier) : own());
  return earlier != 0 ? before : Op::identity();
}

template <class Op, class T> T reduce_cluster(T x, uint size) {
  ulong members = ballot(true) & (~0ul >> (64 - size)) << (own() & -size);
  return shuffle(scan_among<Op>(x, members, size), highest(members));
}

} // namespace __lanes
