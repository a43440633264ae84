// Gives the overloads of math/ their symbols, `__ocml_NAME_TYPE`.

#include "../math/names.h"

#define EXPORT_F16(Result, name, parameters, arguments) \
  Result __ocml_##name##_f16 parameters { return CALL(name, arguments); }
#define EXPORT_F32(Result, name, parameters, arguments) \
  Result __ocml_##name##_f32 parameters { return CALL(name, arguments); }
#define EXPORT_F64(Result, name, parameters, arguments) \
  Result __ocml_##name##_f64 parameters { return CALL(name, arguments); }
// Some of the functions are macros.
#define CALL(name, arguments) name arguments

#define EXPORT_UNARY(name)                \
  EXPORT_F16(half, name, (half x), (x))   \
  EXPORT_F32(float, name, (float x), (x)) \
  EXPORT_F64(double, name, (double x), (x))
#define EXPORT_BINARY(name)                           \
  EXPORT_F16(half, name, (half x, half y), (x, y))    \
  EXPORT_F32(float, name, (float x, float y), (x, y)) \
  EXPORT_F64(double, name, (double x, double y), (x, y))
#define EXPORT_NATIVE(name) EXPORT_UNARY(native_##name)
#define EXPORT_DIRECTED(name, toward, parameters, arguments, T, t) \
  T __ocml_##name##_##toward##_##t parameters { return directed_##name<toward> arguments; }

// The hardware approximates only the narrow types.
#define DEFINE_NATIVE(name)                                                      \
  template <class T> T native_##name(T x) { return __builtin_native_##name(x); } \
  double native_##name(double x) { return name(x); }
NATIVE(DEFINE_NATIVE)

template <class T> T native_recip(T x) { return __builtin_native_divide(1, x); }
template <class T> T native_rsqrt(T x) { return native_recip(native_sqrt(x)); }

extern "C" {
EXACT_UNARY(EXPORT_UNARY)
EXPONENTIAL(EXPORT_UNARY)
UNARY(EXPORT_UNARY)
OPENCL_UNARY(EXPORT_UNARY)
HIP_UNARY(EXPORT_UNARY)
NATIVE(EXPORT_NATIVE)
EXACT_BINARY(EXPORT_BINARY)
BINARY(EXPORT_BINARY)
OPENCL_BINARY(EXPORT_BINARY)
IRREGULAR(EXPORT_F16, half)
IRREGULAR(EXPORT_F32, float)
IRREGULAR(EXPORT_F64, double)
DIRECTED(EXPORT_DIRECTED, float, f32)
DIRECTED(EXPORT_DIRECTED, double, f64)
}
