// Reads through texture objects, and reads and writes through surface objects. Each is the address of an image, and
// a texture's sampler follows its image.

#include "../images.h"

enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };

namespace __image {

template <class Object> descriptor of(Object *object) {
  static_assert(HAS(image_load_2d_v4f32_i32), "this processor has no image instructions, and so no textures or surfaces");
  return (descriptor)(unsigned long)object;
}

// A scalar counts as a vector of one lane.
template <class T> struct channels {
  typedef T Channel;
  static constexpr unsigned count = 1;
};

template <class T, unsigned N> struct channels<HIP_vector_type<T, N>> {
  typedef T Channel;
  static constexpr unsigned count = N;
};

template <class T> struct lanes_of {
  typedef typename channels<T>::Channel Channel;
  static_assert(__is_arithmetic(Channel) && sizeof(Channel) <= 4 && channels<T>::count != 3,
                "a texel has 1, 2 or 4 numbers of at most 32 bits");
  Channel lanes[channels<T>::count];
};

template <class T> T from_texel(texel value) {
  lanes_of<T> result;
#pragma unroll
  for (unsigned i = 0; i < channels<T>::count; i++) {
    if constexpr (__is_integral(typename channels<T>::Channel)) result.lanes[i] = __builtin_bit_cast(words, value)[i];
    else result.lanes[i] = value[i];
  }
  return __builtin_bit_cast(T, result);
}

template <class T> texel to_texel(T value) {
  lanes_of<T> given = __builtin_bit_cast(lanes_of<T>, value);
  texel result = 0;
#pragma unroll
  for (unsigned i = 0; i < channels<T>::count; i++) {
    if constexpr (__is_integral(typename channels<T>::Channel)) result[i] = __builtin_bit_cast(float, (int)given.lanes[i]);
    else result[i] = given.lanes[i];
  }
  return result;
}

texel gather(descriptor image, words sampler, float x, float y, int channel) {
  switch (channel) {
  case 1: return gather_2d<1>(image, sampler, x, y);
  case 2: return gather_2d<2>(image, sampler, x, y);
  case 3: return gather_2d<3>(image, sampler, x, y);
  default: return gather_2d<0>(image, sampler, x, y);
  }
}

// In an array of cubes, the sampler counts eight faces to a cube.
texel sample_cubes(descriptor image, words sampler, texel at, int cube) {
  return sample_cube(image, sampler, at.x, at.y, at.z + 8 * cube);
}

texel sample_level_cubes(descriptor image, words sampler, texel at, int cube, float level) {
  return sample_level_cube(image, sampler, at.x, at.y, at.z + 8 * cube, level);
}

} // namespace __image

// Each function returns its texel, or writes it through a first argument.
#define TEXTURE_READ(name, parameters, access, ...)                                                 \
  template <class T> DEVICE T name(hipTextureObject_t texture, UNPACKED parameters) {               \
    __image::descriptor image = __image::of(texture);                                              \
    return __image::from_texel<T>(__image::access(image, __VA_ARGS__));                             \
  }                                                                                                 \
  template <class T> DEVICE void name(T *result, hipTextureObject_t texture, UNPACKED parameters) { \
    __image::descriptor image = __image::of(texture);                                              \
    *result = __image::from_texel<T>(__image::access(image, __VA_ARGS__));                          \
  }
#define SAMPLER *(const __constant __image::words *)(image + 12)
#define STEP2(v) (__image::step2{v.x, v.y})
#define STEP3(v) (__image::texel{v.x, v.y, v.z, 0})

TEXTURE_READ(tex1Dfetch, (int x), load_buffer, x)
TEXTURE_READ(tex1D, (float x), filter_1d, SAMPLER, x)
TEXTURE_READ(tex2D, (float x, float y), filter_2d, SAMPLER, x, y)
TEXTURE_READ(tex3D, (float x, float y, float z), filter_3d, SAMPLER, x, y, z)
TEXTURE_READ(tex1DLayered, (float x, int layer), filter_1darray, SAMPLER, x, layer)
TEXTURE_READ(tex2DLayered, (float x, float y, int layer), filter_2darray, SAMPLER, x, y, layer)
TEXTURE_READ(tex2Dgather, (float x, float y, int channel = 0), gather, SAMPLER, x, y, channel)
TEXTURE_READ(tex1DLod, (float x, float level), sample_level_1d, SAMPLER, x, level)
TEXTURE_READ(tex2DLod, (float x, float y, float level), sample_level_2d, SAMPLER, x, y, level)
TEXTURE_READ(tex3DLod, (float x, float y, float z, float level), sample_level_3d, SAMPLER, x, y, z, level)
TEXTURE_READ(tex1DLayeredLod, (float x, int layer, float level), sample_level_1darray, SAMPLER, x, layer, level)
TEXTURE_READ(tex2DLayeredLod, (float x, float y, int layer, float level), sample_level_2darray, SAMPLER, x, y, layer, level)
TEXTURE_READ(tex1DGrad, (float x, float across, float down), filter_by_1d, SAMPLER, x, across, down)
TEXTURE_READ(tex2DGrad, (float x, float y, float2 across, float2 down), filter_by_2d, SAMPLER, x, y, STEP2(across), STEP2(down))
TEXTURE_READ(tex3DGrad, (float x, float y, float z, float4 across, float4 down), filter_by_3d, SAMPLER, x, y, z,
             STEP3(across), STEP3(down))
TEXTURE_READ(tex1DLayeredGrad, (float x, int layer, float across, float down), filter_by_1darray, SAMPLER, x, layer, across, down)
TEXTURE_READ(tex2DLayeredGrad, (float x, float y, int layer, float2 across, float2 down), filter_by_2darray, SAMPLER, x, y,
             layer, STEP2(across), STEP2(down))

#define ON_CUBE __image::on_cube(x, y, z)
TEXTURE_READ(texCubemap, (float x, float y, float z), sample_cubes, SAMPLER, ON_CUBE, 0)
TEXTURE_READ(texCubemapLayered, (float x, float y, float z, int layer), sample_cubes, SAMPLER, ON_CUBE, layer)
TEXTURE_READ(texCubemapLod, (float x, float y, float z, float level), sample_level_cubes, SAMPLER, ON_CUBE, 0, level)
TEXTURE_READ(texCubemapLayeredLod, (float x, float y, float z, int layer, float level), sample_level_cubes, SAMPLER, ON_CUBE,
             layer, level)

// A surface's `x` counts bytes. Outside the image, a read gives zeros and a write does nothing. As in
// ROCm, the boundary mode changes nothing.
#define SURFACE(name, shape, parameters, ...)                                                              \
  template <class T>                                                                                       \
  DEVICE T name##read(hipSurfaceObject_t surface, UNPACKED parameters, int = hipBoundaryModeZero) {   \
    x >>= __builtin_ctz(sizeof(T));                                                                        \
    return __image::from_texel<T>(__image::load_##shape(__image::of(surface), __VA_ARGS__));               \
  }                                                                                                        \
  template <class T>                                                                                       \
  DEVICE void name##read(T *result, hipSurfaceObject_t surface, UNPACKED parameters, int = hipBoundaryModeZero) { \
    x >>= __builtin_ctz(sizeof(T));                                                                        \
    *result = __image::from_texel<T>(__image::load_##shape(__image::of(surface), __VA_ARGS__));            \
  }                                                                                                        \
  template <class T>                                                                                       \
  DEVICE void name##write(T value, hipSurfaceObject_t surface, UNPACKED parameters, int = hipBoundaryModeZero) { \
    x >>= __builtin_ctz(sizeof(T));                                                                        \
    __image::store_##shape(__image::of(surface), __VA_ARGS__, __image::to_texel(value));                   \
  }

SURFACE(surf1D, 1d, (int x), x)
SURFACE(surf2D, 2d, (int x, int y), x, y)
SURFACE(surf3D, 3d, (int x, int y, int z), x, y, z)
SURFACE(surf1DLayered, 1darray, (int x, int layer), x, layer)
SURFACE(surf2DLayered, 2darray, (int x, int y, int layer), x, y, layer)
SURFACE(surfCubemap, cube, (int x, int y, int face), x, y, face)
SURFACE(surfCubemapLayered, cube, (int x, int y, int face, int layer), x, y, 6 * layer + face)
