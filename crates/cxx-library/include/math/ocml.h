// Declares `__ocml_NAME_TYPE` for HIP. The definitions are linked in afterwards, from device.h or from a library
// that the user names, so the options of a program never change how they are computed.
#pragma once

#include "names.h"

#define OCML_FOR_EACH_TYPE(X, name) \
  X(_Float16, __ocml_##name##_f16) X(float, __ocml_##name##_f32) X(double, __ocml_##name##_f64)
#define OCML_ONE(T, symbol) T symbol(T);
#define OCML_TWO(T, symbol) T symbol(T, T);
#define OCML_UNARY(name) OCML_FOR_EACH_TYPE(OCML_ONE, name)
#define OCML_NATIVE(name) OCML_FOR_EACH_TYPE(OCML_ONE, native_##name)
#define OCML_BINARY(name) OCML_FOR_EACH_TYPE(OCML_TWO, name)
#define OCML_F16(Result, name, parameters, arguments) Result __ocml_##name##_f16 parameters;
#define OCML_F32(Result, name, parameters, arguments) Result __ocml_##name##_f32 parameters;
#define OCML_F64(Result, name, parameters, arguments) Result __ocml_##name##_f64 parameters;
#define OCML_DIRECTED(name, toward, parameters, arguments, T, t) T __ocml_##name##_##toward##_##t parameters;

extern "C" {
EXACT_UNARY(OCML_UNARY)
EXPONENTIAL(OCML_UNARY)
UNARY(OCML_UNARY)
OPENCL_UNARY(OCML_UNARY)
HIP_UNARY(OCML_UNARY)
NATIVE(OCML_NATIVE)
EXACT_BINARY(OCML_BINARY)
BINARY(OCML_BINARY)
OPENCL_BINARY(OCML_BINARY)
IRREGULAR(OCML_F16, _Float16)
IRREGULAR(OCML_F32, float)
IRREGULAR(OCML_F64, double)
DIRECTED(OCML_DIRECTED, float, f32)
DIRECTED(OCML_DIRECTED, double, f64)
}
