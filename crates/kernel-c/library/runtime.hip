// What <hip/hip_runtime.h> gives device code. src/parse/library.rs explains the notation.

//: int8_t : type
signed char

//: uint8_t : type
unsigned char

//: int16_t : type
short

//: uint16_t : type
unsigned short

//: int32_t : type
int

//: uint32_t : type
unsigned

//: int64_t : type
long

//: uint64_t : type
unsigned long

//: __half : type
_Float16

//: __hip_bfloat16 : type
__bf16

//: __half2 : type
half2

//: dim3 : type
struct dim3 { unsigned x, y, z; }

//: __index : type
unsigned __attribute__((ext_vector_type(3)))

//: threadIdx : value
__index{__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z()}

//: blockIdx : value
__index{__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z()}

//: blockDim : value
__index{__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(), __builtin_amdgcn_workgroup_size_z()}

//: gridDim : value
__index{__block_count(0), __block_count(1), __block_count(2)}

//: hipThreadIdx_x : value
threadIdx.x

//: hipThreadIdx_y : value
threadIdx.y

//: hipThreadIdx_z : value
threadIdx.z

//: hipBlockIdx_x : value
blockIdx.x

//: hipBlockIdx_y : value
blockIdx.y

//: hipBlockIdx_z : value
blockIdx.z

//: hipBlockDim_x : value
blockDim.x

//: hipBlockDim_y : value
blockDim.y

//: hipBlockDim_z : value
blockDim.z

//: hipGridDim_x : value
gridDim.x

//: hipGridDim_y : value
gridDim.y

//: hipGridDim_z : value
gridDim.z

//: warpSize : value
WAVE

// Synchronisation.

//: __syncthreads : any
void F() { __builtin_amdgcn_fence(3, "workgroup"); __builtin_amdgcn_s_barrier(); __builtin_amdgcn_fence(2, "workgroup"); }

// Each wave counts its own votes, so no counter has to be cleared.
//: __syncthreads_count : any
int F(int vote) {
  __attribute__((shared)) int counts[1024 / WAVE];
  uint item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, sum = 0;
  counts[item / WAVE] = __popcll(__ballot(vote));
  __syncthreads();
  for (uint wave = 0; wave * WAVE < blockDim.x * blockDim.y * blockDim.z; wave++) sum += counts[wave];
  __syncthreads();
  return sum;
}

//: __syncthreads_or : any
int F(int vote) { return __syncthreads_count(vote) != 0; }

//: __syncthreads_and : any
int F(int vote) { return __syncthreads_count(!vote) == 0; }

//: __trap abort : any
void F() { __builtin_trap(); }

//: __syncwarp : any
void F() { __builtin_amdgcn_fence(3, "wavefront"); __builtin_amdgcn_wave_barrier(); __builtin_amdgcn_fence(2, "wavefront"); }

//: __threadfence_block : any
void F() { __builtin_amdgcn_fence(5, "workgroup"); }

//: __threadfence : any
void F() { __builtin_amdgcn_fence(5, "agent"); }

//: __threadfence_system : any
void F() { __builtin_amdgcn_fence(5, ""); }

// Votes and shuffles. The `_sync` forms act on the lanes that are running, whatever their mask.

//: __ballot : any
ulonglong F(int vote) { return __builtin_amdgcn_uicmp(vote, 0, 33); }

//: __activemask : any
ulonglong F() { return __ballot(1); }

//: __any : any
int F(int vote) { return __ballot(vote) != 0; }

//: __all : any
int F(int vote) { return __ballot(!vote) == 0; }

//: __ballot_sync : any
ulonglong F(ulonglong mask, int vote) { return __ballot(vote) & mask; }

//: __any_sync : any
int F(ulonglong mask, int vote) { return __ballot_sync(mask, vote) != 0; }

//: __all_sync : any
int F(ulonglong mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

//: __from_lane : any
T F(T x, int lane) {
  union { T value; int words[(sizeof(T) + 3) / 4]; } both = {};
  both.value = x;
  __unroll() for (int i = 0; i < sizeof both / 4; i++) both.words[i] = __builtin_amdgcn_ds_bpermute(lane << 2, both.words[i]);
  return both.value;
}

//: __shfl : any
T F(T x, int lane, int width) { return __from_lane(x, (__lane_id() & -width) + (lane & (width - 1))); }

//: __shfl_up : any
T F(T x, uint by, int width) { uint self = __lane_id(); return __from_lane(x, (self & (width - 1)) < by ? self : self - by); }

//: __shfl_down : any
T F(T x, uint by, int width) { uint self = __lane_id(); return __from_lane(x, (self & (width - 1)) + by >= width ? self : self + by); }

//: __shfl_xor : any
T F(T x, int bits, int width) { int self = __lane_id(), other = self ^ bits; return __from_lane(x, other >= (self & -width) + width ? self : other); }

//: __shfl __shfl_up __shfl_down __shfl_xor : any
T F(T x, int operand) { return __builtin_namesake(x, operand, WAVE); }

//: __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync : any
T F(ulonglong mask, T x, int operand) { return __builtin_namesake(x, operand, WAVE); }

//: __shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync : any
T F(ulonglong mask, T x, int operand, int width) { return __builtin_namesake(x, operand, width); }

// Atomics: relaxed, at the scope of the device.

//: atomicAdd unsafeAtomicAdd : any
T F(T *p, T x) { return __scoped_atomic_fetch_add(p, x, 0, 1); }

//: atomicSub : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_sub(p, x, 0, 1); }

//: atomicMin : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_min(p, x, 0, 1); }

//: atomicMax : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_max(p, x, 0, 1); }

//: atomicAnd : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_and(p, x, 0, 1); }

//: atomicOr : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_or(p, x, 0, 1); }

//: atomicXor : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_xor(p, x, 0, 1); }

//: atomicExch : wide-scalar
T F(T *p, T x) { return __scoped_atomic_exchange_n(p, x, 0, 1); }

//: atomicInc : any
uint F(uint *p, uint most) { return __scoped_atomic_fetch_uinc(p, most, 0, 1); }

//: atomicDec : any
uint F(uint *p, uint most) { return __scoped_atomic_fetch_udec(p, most, 0, 1); }

//: atomicCAS : any-scalar
T F(T *p, T old, T x) { __scoped_atomic_compare_exchange_n(p, &old, x, 0, 0, 0, 1); return old; }

// The same at the scope of the system.

//: atomicAdd_system : any
T F(T *p, T x) { return __scoped_atomic_fetch_add(p, x, 0, 0); }

//: atomicSub_system : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_sub(p, x, 0, 0); }

//: atomicMin_system : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_min(p, x, 0, 0); }

//: atomicMax_system : wide-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_max(p, x, 0, 0); }

//: atomicAnd_system : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_and(p, x, 0, 0); }

//: atomicOr_system : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_or(p, x, 0, 0); }

//: atomicXor_system : atomic-scalar
T F(T *p, T x) { return __scoped_atomic_fetch_xor(p, x, 0, 0); }

//: atomicExch_system : wide-scalar
T F(T *p, T x) { return __scoped_atomic_exchange_n(p, x, 0, 0); }

//: atomicCAS_system : any-scalar
T F(T *p, T old, T x) { __scoped_atomic_compare_exchange_n(p, &old, x, 0, 0, 0, 0); return old; }

// Integers and bits.

//: abs labs llabs : any-scalar
T F(T x) { return __builtin_elementwise_abs(x); }

//: __popc : any
uint F(uint x) { return __builtin_popcount(x); }

//: __popcll : any
uint F(ulonglong x) { return __builtin_popcountll(x); }

//: __clz : any
int F(int x) { return __builtin_clz(x); }

//: __clzll : any
int F(longlong x) { return __builtin_clzll(x); }

//: __ffs __ffsll : int-scalar
uint F(T x) { return x ? __builtin_elementwise_ctzg(x) + 1 : 0; }

//: __brev : any
uint F(uint x) { return __builtin_bitreverse32(x); }

//: __brevll : any
ulonglong F(ulonglong x) { return __builtin_bitreverse64(x); }

//: __mulhi : any
int F(int x, int y) { return __builtin_elementwise_mul_hi(x, y); }

//: __umulhi : any
uint F(uint x, uint y) { return __builtin_elementwise_mul_hi(x, y); }

//: __umul64hi : any
ulonglong F(ulonglong x, ulonglong y) { return __builtin_elementwise_mul_hi(x, y); }

//: __mul64hi : any
longlong F(longlong x, longlong y) { return __builtin_elementwise_mul_hi(x, y); }

//: __mul24 : any
int F(int x, int y) { return (uint)((int)((uint)x << 8) >> 8) * (uint)((int)((uint)y << 8) >> 8); }

//: __umul24 : any
uint F(uint x, uint y) { return (x & 0xffffff) * (y & 0xffffff); }

//: __funnelshift_l : any
uint F(uint low, uint high, uint by) { return __builtin_elementwise_fshl(high, low, by); }

//: __funnelshift_r : any
uint F(uint low, uint high, uint by) { return __builtin_elementwise_fshr(high, low, by); }

//: __byte_perm : any
uint F(uint low, uint high, uint picks) {
  uint result = 0;
  __unroll() for (int i = 0; i < 4; i++)
    result |= (((ulonglong)high << 32 | low) >> 8 * (picks >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

//: __float_as_int : any
int F(float x) { return __builtin_bit_cast(int, x); }

//: __float_as_uint : any
uint F(float x) { return __builtin_bit_cast(uint, x); }

//: __int_as_float __uint_as_float : any
float F(uint x) { return __builtin_bit_cast(float, x); }

//: __double_as_longlong : any
longlong F(double x) { return __builtin_bit_cast(longlong, x); }

//: __longlong_as_double : any
double F(longlong x) { return __builtin_bit_cast(double, x); }

//: __ldg : any
T F(const T *p) { return *p; }

//: memcpy : any
void *F(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }

//: memset : any
void *F(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

//: clock64 clock : any
longlong F() { return __builtin_readcyclecounter(); }

// Floats.

//: __half2float : any
float F(half x) { return x; }

//: __float2half __float2half_rn : any
half F(float x) { return x; }

//: __hadd __hadd2 : f16
T F(T a, T b) { return a + b; }

//: __hsub __hsub2 : f16
T F(T a, T b) { return a - b; }

//: __hmul __hmul2 : f16
T F(T a, T b) { return a * b; }

//: __hdiv __h2div : f16
T F(T a, T b) { return a / b; }

//: __hfma __hfma2 : f16
T F(T a, T b, T c) { return fma(a, b, c); }

//: __hneg __hneg2 : f16
T F(T a) { return -a; }

//: __habs __habs2 : f16
T F(T a) { return fabs(a); }

//: __hmax : f16
T F(T a, T b) { return fmax(a, b); }

//: __hmin : f16
T F(T a, T b) { return fmin(a, b); }

//: __heq : any
bool F(half a, half b) { return a == b; }

//: __hlt : any
bool F(half a, half b) { return a < b; }

//: __hle : any
bool F(half a, half b) { return a <= b; }

//: __hgt : any
bool F(half a, half b) { return a > b; }

//: __hge : any
bool F(half a, half b) { return a >= b; }

//: __hne : any
bool F(half a, half b) { return a < b || a > b; }

//: hexp h2exp : f16
T F(T x) { return exp(x); }

//: hlog h2log : f16
T F(T x) { return log(x); }

//: hsqrt h2sqrt : f16
T F(T x) { return sqrt(x); }

//: hrsqrt h2rsqrt : f16
T F(T x) { return rsqrt(x); }

//: __low2half : any
half F(half2 x) { return x.x; }

//: __high2half : any
half F(half2 x) { return x.y; }

//: __low2float : any
float F(half2 x) { return x.x; }

//: __high2float : any
float F(half2 x) { return x.y; }

//: __halves2half2 __floats2half2_rn : any
half2 F(half low, half high) { return half2{low, high}; }

//: __half2half2 __float2half2_rn : any
half2 F(half x) { return half2{x, x}; }

//: __half22float2 : any
float2 F(half2 x) { return __builtin_convertvector(x, float2); }

//: __float22half2_rn : any
half2 F(float2 x) { return __builtin_convertvector(x, half2); }

//: __half_as_ushort : any
ushort F(half x) { return __builtin_bit_cast(ushort, x); }

//: __ushort_as_half : any
half F(ushort x) { return __builtin_bit_cast(half, x); }

//: __bfloat162float : any
float F(__bf16 x) { return x; }

//: __float2bfloat16 : any
__bf16 F(float x) { return (__bf16)x; }

//: __float2int_rn : any
int F(float x) { return rint(x); }

//: __float2int_rz : any
int F(float x) { return x; }

//: __float2int_rd : any
int F(float x) { return floor(x); }

//: __float2int_ru : any
int F(float x) { return ceil(x); }

//: __int2float_rn : any
float F(int x) { return x; }

//: __uint2float_rn : any
float F(uint x) { return x; }

//: lrint llrint : float-scalar
long F(T x) { return rint(x); }

//: lround llround : float-scalar
long F(T x) { return round(x); }

//: __fsub_rn : any
float F(float a, float b) { return a - b; }

//: __fdiv_rn fdividef : any
float F(float a, float b) { return a / b; }

//: __frcp_rn : any
float F(float x) { return 1 / x; }

//: __fsqrt_rn : any
float F(float x) { return sqrt(x); }

//: __frsqrt_rn : any
float F(float x) { return rsqrt((double)x); }

//: __tanf : any
float F(float x) { return __fdividef(__sinf(x), __cosf(x)); }

//: __sincosf : any
void F(float x, float *sine, float *cosine) { *sine = __sinf(x); *cosine = __cosf(x); }

//: __expf __exp10f __logf __log2f __log10f __sinf __cosf : any
float F(float x) { return __builtin_native(x); }

//: __powf : any
float F(float x, float y) { return __builtin_amdgcn_exp2f(y * __builtin_amdgcn_logf(x)); }

//: __fdividef : any
float F(float x, float y) { return x * __builtin_amdgcn_rcpf(y); }

//: __saturatef : any
float F(float x) { return fmin(fmax(x, 0.0f), 1.0f); }

//: __fmaf_rn : any
float F(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

//: __fadd_rn : any
float F(float a, float b) { return a + b; }

//: __fmul_rn : any
float F(float a, float b) { return a * b; }

//: sincos : float
void F(T x, T *sine, T *cosine) { *sine = sincos(x, cosine); }

//: cyl_bessel_i0 : float
T F(T x) { return i0(x); }

//: cyl_bessel_i1 : float
T F(T x) { return i1(x); }

//: normcdf : float
T F(T x) { return 0.5 * erfc((double)x * -0.7071067811865476); }

// The strings of `printf` that are no literals.

//: __padded_string_size : any
uint F(const char *text) { uint length = 0; while (text && text[length]) length++; return (length + 8) & -8; }

//: __append_string : any
typedef __attribute__((address_space(1))) char Byte;
Byte *F(Byte *to, const char *text, uint size) {
  char last = text != nullptr;
  for (uint i = 0; i < size; i++) to[i] = last = last ? text[i] : 0;
  return to + size;
}
