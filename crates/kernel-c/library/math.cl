// What OpenCL C and HIP share. src/parse/library.rs explains the notation.

//: size_t uintptr_t : type
unsigned long

//: ptrdiff_t intptr_t : type
long

//: fabs floor ceil trunc rint nearbyint round sqrt : float
T F(T x) { return __builtin_own(x); }

//: copysign fmin fmax : float
T F(T x, T y) { return __builtin_own(x, y); }

//: min max : any
T F(T x, T y) { return __builtin_own(x, y); }

//: fma mad : float
T F(T a, T b, T c) { return __builtin_own(a, b, c); }

//: ldexp scalbn : float
T F(T x, J n) { return __builtin_own(x, n); }

//: acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2 exp10 expm1 : float
T F(T x) { return __builtin_ocml(T, x); }

//: lgamma log log2 log10 log1p logb rsqrt sin sinh sinpi tan tanh tanpi tgamma : float
T F(T x) { return __builtin_ocml(T, x); }

//: erfcx erfinv i0 i1 j0 j1 y0 y1 : float
T F(T x) { return __builtin_ocml(T, x); }

//: atan2 atan2pi fdim fmod hypot maxmag minmag nextafter pow powr remainder : float
T F(T x, T y) { return __builtin_ocml(T, x, y); }

//: pown rootn : float
T F(T x, J n) { return __builtin_ocml(T, x, n); }

//: ilogb : float
J F(T x) { return __builtin_ocml(J, x); }

//: fract modf sincos : float
T F(T x, T *out) { T second; T first = __builtin_ocml(T, x, &second); *out = second; return first; }

//: frexp lgamma_r : float
T F(T x, J *out) { J second; T first = __builtin_ocml(T, x, &second); *out = second; return first; }

//: remquo : float
T F(T x, T y, J *out) { J second; T first = __builtin_ocml(T, x, y, &second); *out = second; return first; }

//: isnan : float
R F(T x) { return x != x; }

//: isinf : float
R F(T x) { return __builtin_isfpclass(x, 0x204); }

//: isfinite : float
R F(T x) { return __builtin_isfpclass(x, 0x1f8); }

//: isnormal : float
R F(T x) { return __builtin_isfpclass(x, 0x108); }

//: signbit : float
R F(T x) { return __builtin_astype(x, I) < 0; }

//: isgreater : float
R F(T x, T y) { return x > y; }

//: isgreaterequal : float
R F(T x, T y) { return x >= y; }

//: isless : float
R F(T x, T y) { return x < y; }

//: islessequal : float
R F(T x, T y) { return x <= y; }

//: islessgreater : float
R F(T x, T y) { return x < y || x > y; }

//: isunordered : float
R F(T x, T y) { return x != x || y != y; }

// Finds the field of one dimension in the hidden arguments. Past the third, all sizes are 1.
//: __block_count : any
uint F(uint axis) { return axis < 3 ? ((__constant uint *)__builtin_amdgcn_implicitarg_ptr())[axis] : 1; }

//: __group_size : any
uint F(uint axis) { return axis < 3 ? ((__constant ushort *)__builtin_amdgcn_implicitarg_ptr())[6 + axis] : 1; }

//: __lane_id : any
uint F() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

// The AMDGPU builtins that no intrinsic serves, by their names after `__builtin_amdgcn`.

// 23 bits of the mode register, and above them the 5 of the exceptions that have occurred.
//: _get_fpenv : any
ulong F() { return (ulong)__builtin_amdgcn_s_getreg(3 | 4 << 11) << 32 | __builtin_amdgcn_s_getreg(1 | 22 << 11); }

//: _set_fpenv : any
void F(ulong bits) { __builtin_amdgcn_s_setreg(1 | 22 << 11, bits); __builtin_amdgcn_s_setreg(3 | 4 << 11, bits >> 32); }
