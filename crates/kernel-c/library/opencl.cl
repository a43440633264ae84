// The built-in functions of OpenCL C. src/parse/library.rs explains the notation.

//: cl_mem_fence_flags atomic_uint memory_order memory_scope : type
uint

//: atomic_int atomic_flag : type
int

//: atomic_long atomic_intptr_t atomic_ptrdiff_t : type
long

//: atomic_ulong atomic_uintptr_t atomic_size_t : type
ulong

//: atomic_float : type
float

//: atomic_double : type
double

//: memory_order_relaxed memory_scope_work_item : value
0

//: memory_scope_work_group : value
1

//: memory_order_acquire memory_scope_device : value
2

//: memory_order_release memory_scope_all_svm_devices memory_scope_all_devices : value
3

//: memory_order_acq_rel memory_scope_sub_group : value
4

//: memory_order_seq_cst : value
5

// Work-items. Where the grid is no multiple of the workgroup, the last group has the remainder.

//: __remainder : any
uint F(uint axis) {
  return axis < 3 && !UNIFORM ? ((constant ushort *)__builtin_amdgcn_implicitarg_ptr())[9 + axis] : 0;
}

//: get_work_dim : any
uint F() { return ((constant ushort *)__builtin_amdgcn_implicitarg_ptr())[32]; }

//: get_global_offset : any
size_t F(uint axis) { return axis < 3 ? ((constant ulong *)__builtin_amdgcn_implicitarg_ptr())[5 + axis] : 0; }

//: get_local_id : any
size_t F(uint axis) {
  uint x = __builtin_amdgcn_workitem_id_x(), y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
  return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : 0;
}

//: get_group_id : any
size_t F(uint axis) {
  uint x = __builtin_amdgcn_workgroup_id_x(), y = __builtin_amdgcn_workgroup_id_y(), z = __builtin_amdgcn_workgroup_id_z();
  return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : 0;
}

//: get_enqueued_local_size : any
size_t F(uint axis) { return __group_size(axis); }

//: get_local_size : any
size_t F(uint axis) { return UNIFORM || get_group_id(axis) < __block_count(axis) ? __group_size(axis) : __remainder(axis); }

//: get_num_groups : any
size_t F(uint axis) { return __block_count(axis) + (__remainder(axis) != 0); }

//: get_global_size : any
size_t F(uint axis) { return __block_count(axis) * __group_size(axis) + __remainder(axis); }

//: get_global_id : any
size_t F(uint axis) {
  return (uint)get_group_id(axis) * __group_size(axis) + (uint)get_local_id(axis) + get_global_offset(axis);
}

//: get_local_linear_id : any
size_t F() { return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); }

//: get_global_linear_id : any
size_t F() {
  size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  return ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + y) * get_global_size(0) + x;
}

// Synchronisation.

//: barrier work_group_barrier : any
void F(uint flags) {
  if (flags == 1) __builtin_amdgcn_fence(3, "workgroup", "local");
  else if (flags) __builtin_amdgcn_fence(3, "workgroup");
  __builtin_amdgcn_s_barrier();
  if (flags == 1) __builtin_amdgcn_fence(2, "workgroup", "local");
  else if (flags) __builtin_amdgcn_fence(2, "workgroup");
}

//: work_group_barrier : any
void F(uint flags, uint scope) {
  atomic_work_item_fence(flags, 3, scope);
  __builtin_amdgcn_s_barrier();
  atomic_work_item_fence(flags, 2, scope);
}

// AMDIL's barriers say in their names what they fence, and ignore their arguments.

//: barrier : any
void F(int flags, int id) { __builtin_amdil_barrier(); }

//: barrierGlobal : any
void F(int flags, int id) { __builtin_amdil_barrier_global(); }

//: barrierLocal : any
void F(int flags, int id) { __builtin_amdil_barrier_local(); }

//: barrierRegion : any
void F(int flags, int id) { __builtin_amdil_barrier_region(); }

// A dispatch is one region.

//: __amdil_get_region_id_int : any
int4 F() { return (int4)(0); }

//: __amdil_get_num_regions_int : any
int4 F() { return (int4)(1); }

//: __amdil_get_region_size_int : any
int4 F() { return (int4)(get_global_size(0), get_global_size(1), get_global_size(2), 1); }

//: __amdil_get_region_local_id_int : any
int4 F() { return (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0); }

//: atomic_work_item_fence : any
void F(uint flags, uint order, uint scope) {
  if (!flags || order == 0 || scope == 0) return;
  if (scope == 3) __builtin_amdgcn_fence(5, "");
  else if (scope == 2) __builtin_amdgcn_fence(5, "agent");
  else __builtin_amdgcn_fence(5, "workgroup");
}

//: mem_fence read_mem_fence write_mem_fence : any
void F(uint flags) { if (flags) __builtin_amdgcn_fence(4, "workgroup"); }

// The work-items share a copy and do it at once, so waiting is a barrier.

//: event_t : type
ulong

//: async_work_group_strided_copy : any
ulong F(T *to, const T *from, size_t count, size_t stride, ulong event) {
  bool gathers = __builtin_amdgcn_is_shared(to);
  uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (uint i = get_local_linear_id(); i < count; i += items) to[gathers ? i : i * stride] = from[gathers ? i * stride : i];
  return event;
}

//: async_work_group_copy : any
ulong F(T *to, const T *from, size_t count, ulong event) { return async_work_group_strided_copy(to, from, count, 1, event); }

//: wait_group_events : any
void F(int count, const ulong *events) { barrier(3); }

//: prefetch : any
void F(const T *p, size_t count) {}

//: to_global : any
global T *F(const T *p) { return __builtin_amdgcn_is_shared(p) || __builtin_amdgcn_is_private(p) ? 0 : (global T *)p; }

//: to_local : any
local T *F(const T *p) { return __builtin_amdgcn_is_shared(p) ? (local T *)p : 0; }

//: to_private : any
private T *F(const T *p) { return __builtin_amdgcn_is_private(p) ? (private T *)p : 0; }

// The atomics of OpenCL C 1.2: relaxed, at the scope of the device.

//: atomic_add atom_add : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_add(p, x, 0, 1); }

//: atomic_sub atom_sub : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_sub(p, x, 0, 1); }

//: atomic_and atom_and : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_and(p, x, 0, 1); }

//: atomic_or atom_or : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_or(p, x, 0, 1); }

//: atomic_xor atom_xor : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_xor(p, x, 0, 1); }

//: atomic_min atom_min : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_min(p, x, 0, 1); }

//: atomic_max atom_max : atomic-scalar
T F(volatile T *p, T x) { return __scoped_atomic_fetch_max(p, x, 0, 1); }

//: atomic_inc atom_inc : atomic-scalar
T F(volatile T *p) { return __scoped_atomic_fetch_add(p, 1, 0, 1); }

//: atomic_dec atom_dec : atomic-scalar
T F(volatile T *p) { return __scoped_atomic_fetch_sub(p, 1, 0, 1); }

//: atomic_xchg atom_xchg : wide-scalar
T F(volatile T *p, T x) { return __scoped_atomic_exchange_n(p, x, 0, 1); }

//: atomic_cmpxchg atom_cmpxchg : atomic-scalar
T F(volatile T *p, T old, T x) { __scoped_atomic_compare_exchange_n(p, &old, x, 0, 0, 0, 1); return old; }

//: atomic_init : wide-scalar
void F(volatile T *p, T x) { *p = x; }

//: atomic_flag_test_and_set : any
bool F(volatile int *p) { return atomic_exchange(p, 1); }

//: atomic_flag_clear : any
void F(volatile int *p) { atomic_store(p, 0); }

// Integers.

//: abs : int
U F(T x) { return __builtin_astype(__builtin_own(x), U); }

//: abs_diff : int
U F(T x, T y) { return __builtin_astype(max(x, y), U) - __builtin_astype(min(x, y), U); }

//: clz ctz popcount : int
T F(T x) { return __builtin_own(x); }

//: add_sat sub_sat mul_hi : int
T F(T x, T y) { return __builtin_own(x, y); }

//: hadd : int
T F(T x, T y) { return (x & y) + ((x ^ y) >> 1); }

//: rhadd : int
T F(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

//: mad_hi : int
T F(T a, T b, T c) { return __builtin_astype((U)(__builtin_astype(mul_hi(a, b), U) + __builtin_astype(c, U)), T); }

// The sum is made in two halves. It fits if the high half only extends the low one.
//: mad_sat : int
T F(T a, T b, T c) {
  U addend = __builtin_astype(c, U), product = 1u * __builtin_astype(a, U) * __builtin_astype(b, U);
  U low = product + addend, carry = low < addend ? (U)1 : (U)0;
  U extension = SIGNED ? __builtin_astype((T)(c >> (BITS - 1)), U) : (U)0;
  T high = __builtin_astype((U)(__builtin_astype(mul_hi(a, b), U) + extension + carry), T), sum = __builtin_astype(low, T);
  T most = (S)(~0ul >> (64 - BITS + SIGNED));
  if (!SIGNED) return high == (T)0 ? sum : most;
  return high == (T)(sum >> (BITS - 1)) ? sum : (T)(most ^ (T)(high >> (BITS - 1)));
}

//: rotate : int
T F(T x, T n) { return __builtin_elementwise_fshl(x, x, n); }

//: upsample : narrow
W F(T high, U low) { return __builtin_convertvector(high, W) << BITS | __builtin_convertvector(low, W); }

//: mul24 : word
T F(T x, T y) {
  T a = __builtin_astype(__builtin_astype(x, U) << 8, T) >> 8, b = __builtin_astype(__builtin_astype(y, U) << 8, T) >> 8;
  return __builtin_astype(__builtin_astype(a, U) * __builtin_astype(b, U), T);
}

//: mad24 : word
T F(T x, T y, T z) { return __builtin_astype(__builtin_astype(mul24(x, y), U) + __builtin_astype(z, U), T); }

// The commonest of AMD's media operations.

//: amd_bitalign : word
U F(T high, T low, T bits) { return __builtin_astype(__builtin_elementwise_fshr(high, low, bits), U); }

//: amd_bytealign : word
U F(T high, T low, T bytes) { return amd_bitalign(high, low, (bytes & 3) << 3); }

//: amd_bfe : word
T F(T x, T first, T width) { return (width & 31) == 0 ? (T)0 : (x >> first) << -width >> -width; }

// Common and geometric functions.

//: clamp : any
T F(T x, T low, T high) { return min(max(x, low), high); }

//: degrees : float
T F(T x) { return x * (S)57.29577951308232; }

//: radians : float
T F(T x) { return x * (S)0.017453292519943295; }

//: mix : float
T F(T x, T y, T a) { return mad(y - x, a, x); }

//: step : float
T F(T edge, T x) { return x < edge ? (T)0 : (T)1; }

//: smoothstep : float
T F(T low, T high, T x) { T t = clamp((x - low) / (high - low), (T)0, (T)1); return t * t * mad(t, (T)-2, (T)3); }

//: sign : float
T F(T x) { return x != x ? (T)0 : copysign(x == (T)0 ? (T)0 : (T)1, x); }

//: nan : int
Real F(T code) { return (Real)__builtin_nanf(""); }

//: dot : float
S F(T a, T b) {
  S *x = (S *)&a, *y = (S *)&b, sum = x[0] * y[0];
  __unroll() for (int i = 1; i < N; i++) sum = mad(x[i], y[i], sum);
  return sum;
}

//: cross : float
T F(T a, T b) { T c = 0; c.xyz = a.yzx * b.zxy - a.zxy * b.yzx; return c; }

// The vector is scaled by a power of two first, so that its squares neither overflow nor vanish.
//: __exponent : float
int F(T v) {
  S *x = (S *)&v, most = fabs(x[0]);
  __unroll() for (int i = 1; i < N; i++) most = fmax(most, fabs(x[i]));
  return __builtin_amdgcn_frexp_exp(most);
}

//: length : float
S F(T v) { int e = __exponent(v); v = ldexp(v, -e); return ldexp(sqrt(dot(v, v)), e); }

//: distance : float
S F(T a, T b) { return length(a - b); }

//: normalize : float
T F(T v) {
  if (isinf(dot(v, v)) && isinf(length(v * (S)0.25))) v = copysign(fabs(v) == (T)__builtin_inff() ? (T)1 : (T)0, v);
  v = ldexp(v, -__exponent(v));
  S squares = dot(v, v);
  return squares == 0 ? v : v / sqrt(squares);
}

//: fast_length : float
S F(T v) { return native_sqrt(dot(v, v)); }

//: fast_distance : float
S F(T a, T b) { return fast_length(a - b); }

//: fast_normalize : float
T F(T v) { S squares = dot(v, v); return squares == 0 ? v : v * native_rsqrt(squares); }

// Math of reduced accuracy.

//: native_cos native_sin native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_sqrt half_sqrt : float
T F(T x) { return __builtin_native(x); }

//: half_exp half_exp2 half_exp10 half_log half_log2 half_log10 : float
T F(T x) { return __builtin_native(x); }

//: half_cos : float
T F(T x) { return cos(x); }

//: half_sin : float
T F(T x) { return sin(x); }

//: half_tan : float
T F(T x) { return tan(x); }

//: half_powr : float
T F(T x, T y) { return powr(x, y); }

//: native_tan : float
T F(T x) { return native_sin(x) / native_cos(x); }

//: native_powr : float
T F(T x, T y) { return native_exp2(y * native_log2(x)); }

//: native_divide half_divide : float
T F(T x, T y) { return x / y; }

//: native_recip half_recip : float
T F(T x) { return (T)1 / x; }

//: native_rsqrt half_rsqrt : float
T F(T x) { return (T)1 / native_sqrt(x); }

// Relations.

//: isequal : float
R F(T x, T y) { return x == y; }

//: isnotequal : float
R F(T x, T y) { return x != y; }

//: isordered : float
R F(T x, T y) { return x == x && y == y; }

//: any : int
int F(T v) {
  S *x = (S *)&v, joined = 0;
  __unroll() for (int i = 0; i < N; i++) joined |= x[i];
  return joined >> (BITS - 1) & 1;
}

//: all : int
int F(T v) { return !any((T)~v); }

//: bitselect : any
T F(T a, T b, T c) {
  U x = __builtin_astype(a, U), y = __builtin_astype(b, U);
  return __builtin_astype((U)(x ^ ((x ^ y) & __builtin_astype(c, U))), T);
}

//: select : any
T F(T a, T b, D c) { return c ? b : a; }

// `D` is the type of the mask.
//: shuffle : any
typedef S Result __attribute__((ext_vector_type(DN)));
Result F(T v, D mask) {
  Result r = 0;
  __unroll() for (int i = 0; i < DN; i++) r[i] = v[mask[i] & (vec_step(T) - 1)];
  return r;
}

//: shuffle2 : any
typedef S Result __attribute__((ext_vector_type(DN)));
Result F(T a, T b, D mask) { return (mask & (DS)vec_step(T)) != 0 ? shuffle(b, mask) : shuffle(a, mask); }

// Loads and stores, which need only the alignment of an element. Three lanes touch three elements.

//: vloadN : any-scalar
typedef T Result __attribute__((ext_vector_type(DN)));
typedef Result Loose __attribute__((aligned(sizeof(T))));
Result F(size_t index, const T *p) { return *(const Loose *)(p + index * DN); }

//: vstoreN : any-scalar
typedef T Data __attribute__((ext_vector_type(DN)));
typedef Data Loose __attribute__((aligned(sizeof(T))));
void F(Data data, size_t index, T *p) { *(Loose *)(p + index * DN) = data; }

//: vload_halfN : any
typedef half Halves __attribute__((ext_vector_type(DN), aligned(2)));
D F(size_t index, const half *p) { return __builtin_convertvector(*(const Halves *)(p + index * DN), D); }

//: vloada_halfN : any
typedef half Halves __attribute__((ext_vector_type(DN)));
D F(size_t index, const half *p) { return __builtin_convertvector(((const Halves *)p)[index], D); }

//: vstore_halfN : float
typedef half Halves __attribute__((ext_vector_type(N), aligned(2)));
void F(T data, size_t index, half *p) { *(Halves *)(p + index * N) = __narrowed(data, (Halves)0, MODE); }

//: vstorea_halfN : float
typedef half Halves __attribute__((ext_vector_type(N)));
void F(T data, size_t index, half *p) { ((Halves *)p)[index] = __narrowed(data, (Halves)0, MODE); }

// Conversions that saturate or state their rounding. To round in a direction, a number is rounded
// to nearest, converted back, and moved one step if it went the wrong way.

//: convert_D : any
D F(T x) { return __converted(x, (D)0, MODE, SAT); }

// `rose` and `fell` are 1 in the lanes where rounding made the number greater or less.
//: __stepped : float
T F(T y, I rose, I fell, int mode) {
  I bits = __builtin_astype(y, I), up = bits < 0 ? (I)-1 : (I)1;
  if (mode == 2) bits -= bits < 0 ? fell : rose;
  if (mode == 3) bits += fell * up;
  if (mode == 4) bits -= rose * up;
  return __builtin_astype(bits, T);
}

//: __narrowed : float
D F(T x, D kind, int mode) {
  D y = __builtin_convertvector(x, D);
  T back = __builtin_convertvector(y, T);
  return __stepped(y, __builtin_convertvector(back > x, DI) & 1, __builtin_convertvector(back < x, DI) & 1, mode);
}

//: __converted : float-to-float
D F(T x, D kind, int mode, int saturates) { return __narrowed(x, kind, mode); }

//: __converted : float-to-int
D F(T x, D kind, int mode, int saturates) {
  x = mode == 1 ? rint(x) : mode == 3 ? ceil(x) : mode == 4 ? floor(x) : x;
  D y = __builtin_convertvector(x, D), most = (DS)(~0ul >> (64 - DBITS + DSIGNED));
  if (!saturates) return y;
  T bound = (S)ldexp(1.0, DBITS - DSIGNED);
  y = __builtin_convertvector(x >= bound, DI) ? most : y;
  y = __builtin_convertvector(x <= (DSIGNED ? -bound : (T)0), DI) ? (D)~most : y;
  return __builtin_convertvector(x != x, DI) ? (D)0 : y;
}

// A float at the bound of `T` does not convert back, but is known to be too great.
//: __converted : int-to-float
D F(T x, D kind, int mode, int saturates) {
  D y = __builtin_convertvector(x, D), bound = (DS)ldexp(1.0, BITS - SIGNED);
  DI over = (y >= bound) & 1, under = (y == (D)-__builtin_inff()) & 1;
  T back = __builtin_convertvector((over | under) != 0 ? (D)0 : y, T);
  DI rose = __builtin_convertvector(back > x, DI) & 1, fell = __builtin_convertvector(back < x, DI) & 1;
  return __stepped(y, (rose & ~under) | over, (fell & ~over) | under, mode);
}

//: __converted : int-to-int
D F(T x, D kind, int mode, int saturates) {
  ulong most = ~0ul >> (64 - DBITS + DSIGNED);
  if (saturates && DBITS - DSIGNED < BITS - SIGNED) x = min(x, (T)(S)most);
  if (saturates && SIGNED && (!DSIGNED || DBITS < BITS)) x = max(x, (T)(S)(DSIGNED ? ~most : 0));
  return __builtin_convertvector(x, D);
}
