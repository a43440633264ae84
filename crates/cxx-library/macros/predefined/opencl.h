// The predefined macros of OpenCL C.
#define __STDC_VERSION__ 199901L
#define __ENDIAN_LITTLE__ 1
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define cl_khr_fp16 1
#define cl_khr_fp64 1
#define cl_khr_byte_addressable_store 1
#define cl_khr_global_int32_base_atomics 1
#define cl_khr_global_int32_extended_atomics 1
#define cl_khr_local_int32_base_atomics 1
#define cl_khr_local_int32_extended_atomics 1
#define cl_khr_int64_base_atomics 1
#define cl_khr_int64_extended_atomics 1
#define cl_amd_media_ops 1
#define cl_amd_media_ops2 1
#define cl_amd_printf 1
#define cl_clang_storage_class_specifiers 1
#define __opencl_c_int64 1
#define __opencl_c_fp64 1
#define NULL ((void *)0)
#define MAXFLOAT FLT_MAX
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE 4
#define ATOMIC_VAR_INIT(value) (value)
#define __kernel_exec(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1)))
#define kernel_exec(size, type) __kernel_exec(size, type)
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_EXP 16
#define HALF_MIN_EXP (-13)
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
#define M_E_F 2.718281828459045f
#define M_E_H 2.718281828459045h
#define M_LOG2E_F 1.4426950408889634f
#define M_LOG2E_H 1.4426950408889634h
#define M_LOG10E_F 0.4342944819032518f
#define M_LOG10E_H 0.4342944819032518h
#define M_LN2_F 0.6931471805599453f
#define M_LN2_H 0.6931471805599453h
#define M_LN10_F 2.302585092994046f
#define M_LN10_H 2.302585092994046h
#define M_PI_F 3.141592653589793f
#define M_PI_H 3.141592653589793h
#define M_PI_2_F 1.5707963267948966f
#define M_PI_2_H 1.5707963267948966h
#define M_PI_4_F 0.7853981633974483f
#define M_PI_4_H 0.7853981633974483h
#define M_1_PI_F 0.3183098861837907f
#define M_1_PI_H 0.3183098861837907h
#define M_2_PI_F 0.6366197723675814f
#define M_2_PI_H 0.6366197723675814h
#define M_2_SQRTPI_F 1.1283791670955126f
#define M_2_SQRTPI_H 1.1283791670955126h
#define M_SQRT2_F 1.4142135623730951f
#define M_SQRT2_H 1.4142135623730951h
#define M_SQRT1_2_F 0.7071067811865476f
#define M_SQRT1_2_H 0.7071067811865476h

// Samplers, channel orders and channel types.
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20
#define CLK_R 0x10b0
#define CLK_A 0x10b1
#define CLK_RG 0x10b2
#define CLK_RA 0x10b3
#define CLK_RGB 0x10b4
#define CLK_RGBA 0x10b5
#define CLK_BGRA 0x10b6
#define CLK_ARGB 0x10b7
#define CLK_INTENSITY 0x10b8
#define CLK_LUMINANCE 0x10b9
#define CLK_Rx 0x10ba
#define CLK_RGx 0x10bb
#define CLK_RGBx 0x10bc
#define CLK_DEPTH 0x10bd
#define CLK_DEPTH_STENCIL 0x10be
#define CLK_sRGB 0x10bf
#define CLK_sRGBx 0x10c0
#define CLK_sRGBA 0x10c1
#define CLK_sBGRA 0x10c2
#define CLK_ABGR 0x10c3
#define CLK_SNORM_INT8 0x10d0
#define CLK_SNORM_INT16 0x10d1
#define CLK_UNORM_INT8 0x10d2
#define CLK_UNORM_INT16 0x10d3
#define CLK_UNORM_SHORT_565 0x10d4
#define CLK_UNORM_SHORT_555 0x10d5
#define CLK_UNORM_INT_101010 0x10d6
#define CLK_SIGNED_INT8 0x10d7
#define CLK_SIGNED_INT16 0x10d8
#define CLK_SIGNED_INT32 0x10d9
#define CLK_UNSIGNED_INT8 0x10da
#define CLK_UNSIGNED_INT16 0x10db
#define CLK_UNSIGNED_INT32 0x10dc
#define CLK_HALF_FLOAT 0x10dd
#define CLK_FLOAT 0x10de
#define CLK_UNORM_INT24 0x10df
#define CLK_UNORM_INT_101010_2 0x10e0

// Reinterpretation.
#define as_char(...) __builtin_astype((__VA_ARGS__), char)
#define as_char2(...) __builtin_astype((__VA_ARGS__), char2)
#define as_char3(...) __builtin_astype((__VA_ARGS__), char3)
#define as_char4(...) __builtin_astype((__VA_ARGS__), char4)
#define as_char8(...) __builtin_astype((__VA_ARGS__), char8)
#define as_char16(...) __builtin_astype((__VA_ARGS__), char16)
#define as_uchar(...) __builtin_astype((__VA_ARGS__), uchar)
#define as_uchar2(...) __builtin_astype((__VA_ARGS__), uchar2)
#define as_uchar3(...) __builtin_astype((__VA_ARGS__), uchar3)
#define as_uchar4(...) __builtin_astype((__VA_ARGS__), uchar4)
#define as_uchar8(...) __builtin_astype((__VA_ARGS__), uchar8)
#define as_uchar16(...) __builtin_astype((__VA_ARGS__), uchar16)
#define as_short(...) __builtin_astype((__VA_ARGS__), short)
#define as_short2(...) __builtin_astype((__VA_ARGS__), short2)
#define as_short3(...) __builtin_astype((__VA_ARGS__), short3)
#define as_short4(...) __builtin_astype((__VA_ARGS__), short4)
#define as_short8(...) __builtin_astype((__VA_ARGS__), short8)
#define as_short16(...) __builtin_astype((__VA_ARGS__), short16)
#define as_ushort(...) __builtin_astype((__VA_ARGS__), ushort)
#define as_ushort2(...) __builtin_astype((__VA_ARGS__), ushort2)
#define as_ushort3(...) __builtin_astype((__VA_ARGS__), ushort3)
#define as_ushort4(...) __builtin_astype((__VA_ARGS__), ushort4)
#define as_ushort8(...) __builtin_astype((__VA_ARGS__), ushort8)
#define as_ushort16(...) __builtin_astype((__VA_ARGS__), ushort16)
#define as_int(...) __builtin_astype((__VA_ARGS__), int)
#define as_int2(...) __builtin_astype((__VA_ARGS__), int2)
#define as_int3(...) __builtin_astype((__VA_ARGS__), int3)
#define as_int4(...) __builtin_astype((__VA_ARGS__), int4)
#define as_int8(...) __builtin_astype((__VA_ARGS__), int8)
#define as_int16(...) __builtin_astype((__VA_ARGS__), int16)
#define as_uint(...) __builtin_astype((__VA_ARGS__), uint)
#define as_uint2(...) __builtin_astype((__VA_ARGS__), uint2)
#define as_uint3(...) __builtin_astype((__VA_ARGS__), uint3)
#define as_uint4(...) __builtin_astype((__VA_ARGS__), uint4)
#define as_uint8(...) __builtin_astype((__VA_ARGS__), uint8)
#define as_uint16(...) __builtin_astype((__VA_ARGS__), uint16)
#define as_long(...) __builtin_astype((__VA_ARGS__), long)
#define as_long2(...) __builtin_astype((__VA_ARGS__), long2)
#define as_long3(...) __builtin_astype((__VA_ARGS__), long3)
#define as_long4(...) __builtin_astype((__VA_ARGS__), long4)
#define as_long8(...) __builtin_astype((__VA_ARGS__), long8)
#define as_long16(...) __builtin_astype((__VA_ARGS__), long16)
#define as_ulong(...) __builtin_astype((__VA_ARGS__), ulong)
#define as_ulong2(...) __builtin_astype((__VA_ARGS__), ulong2)
#define as_ulong3(...) __builtin_astype((__VA_ARGS__), ulong3)
#define as_ulong4(...) __builtin_astype((__VA_ARGS__), ulong4)
#define as_ulong8(...) __builtin_astype((__VA_ARGS__), ulong8)
#define as_ulong16(...) __builtin_astype((__VA_ARGS__), ulong16)
#define as_half(...) __builtin_astype((__VA_ARGS__), half)
#define as_half2(...) __builtin_astype((__VA_ARGS__), half2)
#define as_half3(...) __builtin_astype((__VA_ARGS__), half3)
#define as_half4(...) __builtin_astype((__VA_ARGS__), half4)
#define as_half8(...) __builtin_astype((__VA_ARGS__), half8)
#define as_half16(...) __builtin_astype((__VA_ARGS__), half16)
#define as_float(...) __builtin_astype((__VA_ARGS__), float)
#define as_float2(...) __builtin_astype((__VA_ARGS__), float2)
#define as_float3(...) __builtin_astype((__VA_ARGS__), float3)
#define as_float4(...) __builtin_astype((__VA_ARGS__), float4)
#define as_float8(...) __builtin_astype((__VA_ARGS__), float8)
#define as_float16(...) __builtin_astype((__VA_ARGS__), float16)
#define as_double(...) __builtin_astype((__VA_ARGS__), double)
#define as_double2(...) __builtin_astype((__VA_ARGS__), double2)
#define as_double3(...) __builtin_astype((__VA_ARGS__), double3)
#define as_double4(...) __builtin_astype((__VA_ARGS__), double4)
#define as_double8(...) __builtin_astype((__VA_ARGS__), double8)
#define as_double16(...) __builtin_astype((__VA_ARGS__), double16)
#define as_size_t(...) __builtin_astype((__VA_ARGS__), size_t)
#define as_ptrdiff_t(...) __builtin_astype((__VA_ARGS__), ptrdiff_t)
#define as_intptr_t(...) __builtin_astype((__VA_ARGS__), intptr_t)
#define as_uintptr_t(...) __builtin_astype((__VA_ARGS__), uintptr_t)
