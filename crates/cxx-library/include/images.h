// The accesses to images that OpenCL's functions and HIP's texture functions share.
//
// An image is the address of twelve words, as ROCm's runtime lays them out: the hardware's descriptor, and then the
// channel type, the channel order and the width. A sampler is the hardware's four words. A texel is
// four floats, whose bits are integers if the image holds those.
#pragma once

namespace __image {

typedef const __constant unsigned *descriptor;
typedef float texel __attribute__((ext_vector_type(4)));
typedef int words __attribute__((ext_vector_type(4)));

#define ALL_CHANNELS 15
#define TEXTURE __builtin_astype(image, __amdgpu_texture_t)
#define UNSAMPLED TEXTURE, 0, 0
#define SAMPLED TEXTURE, sampler, false, 0, 0
#define HAS(builtin) __builtin_amdgcn_is_invocable(__builtin_amdgcn_##builtin)
#define IS_SINCE_GFX9 HAS(fmed3h)
#define IS_SINCE_GFX12 HAS(s_buffer_prefetch_data)

unsigned channel_type(descriptor image) { return image[8]; }
unsigned channel_order(descriptor image) { return image[9]; }
unsigned width(descriptor image) { return image[10]; }
unsigned height(descriptor image) { return (image[2] >> 14 & 0x3fff) + 1; }
unsigned depth(descriptor image) { return (image[4] & 0x1fff) + 1; }
unsigned slices(descriptor image) { return IS_SINCE_GFX9 ? depth(image) : (image[5] >> 13 & 0x1fff) + 1; }
unsigned levels(descriptor image) { return (IS_SINCE_GFX12 ? image[3] >> 15 & 31 : image[3] >> 16 & 15) + 1; }

// The hardware rounds a coordinate to 1/256 of a texel, which can carry it into the next. So for a sampler that
// takes the nearest texel, the coordinate is first moved well inside that texel.
float snapped(float x, unsigned size, words sampler) {
  bool is_linear = sampler[2] >> 20 & 1;
  bool counts_texels = sampler[0] >> 15 & 1;
  float corner = __builtin_floorf(x);
  float centre = (__builtin_floorf(x * size) + 0.5f) * __builtin_amdgcn_rcpf(size);
  return is_linear ? x : counts_texels ? corner : centre;
}

#define UNPACKED(...) __VA_ARGS__
#define ONE(T) T x
#define TWO(T) T x, T y
#define THREE(T) T x, T y, T z

// The last coordinate of an array is its slice. `sample` takes the coordinates as they are.
#define ACCESSES(shape, PLACE)                                                                          \
  texel load_##shape(descriptor image, PLACE(int)) {                                                    \
    return __builtin_amdgcn_image_load_##shape##_v4f32_i32(ALL_CHANNELS, PLACE(), UNSAMPLED);           \
  }                                                                                                           \
  void store_##shape(descriptor image, PLACE(int), texel value) {                                       \
    __builtin_amdgcn_image_store_##shape##_v4f32_i32(value, ALL_CHANNELS, PLACE(), UNSAMPLED);          \
  }                                                                                                           \
  void store_level_##shape(descriptor image, PLACE(int), int level, texel value) {                      \
    __builtin_amdgcn_image_store_mip_##shape##_v4f32_i32(value, ALL_CHANNELS, PLACE(), level, UNSAMPLED); \
  }                                                                                                           \
  texel sample_##shape(descriptor image, words sampler, PLACE(float)) {                            \
    if (HAS(image_sample_lz_2d_v4f32_f32))                                                                    \
      return __builtin_amdgcn_image_sample_lz_##shape##_v4f32_f32(ALL_CHANNELS, PLACE(), SAMPLED);      \
    else return __builtin_amdgcn_image_sample_##shape##_v4f32_f32(ALL_CHANNELS, PLACE(), SAMPLED);      \
  }                                                                                                           \
  texel sample_level_##shape(descriptor image, words sampler, PLACE(float), float level) {         \
    return __builtin_amdgcn_image_sample_l_##shape##_v4f32_f32(ALL_CHANNELS, PLACE(), level, SAMPLED);  \
  }

ACCESSES(1d, ONE)
ACCESSES(1darray, TWO)
ACCESSES(2d, TWO)
ACCESSES(2darray, THREE)
ACCESSES(3d, THREE)
ACCESSES(cube, THREE)

// `filter` takes coordinates that may lie anywhere in a texel. `filter_by` also takes their steps to the next pixel
// across and down, which choose the level.
#define FILTERS(shape, PLACE, Step, steps, ...)                                                        \
  texel filter_##shape(descriptor image, words sampler, PLACE(float)) {                           \
    return sample_##shape(image, sampler, __VA_ARGS__);                                                      \
  }                                                                                                          \
  texel filter_by_##shape(descriptor image, words sampler, PLACE(float), Step across, Step down) { \
    return __builtin_amdgcn_image_sample_d_##shape##_v4f32_f32(ALL_CHANNELS, UNPACKED steps, __VA_ARGS__, SAMPLED); \
  }
#define COLUMN snapped(x, width(image), sampler)
#define ROW snapped(y, height(image), sampler)

typedef float step2 __attribute__((ext_vector_type(2)));

FILTERS(1d, ONE, float, (across, down), COLUMN)
FILTERS(1darray, TWO, float, (across, down), COLUMN, __builtin_rintf(y))
FILTERS(2d, TWO, step2, (across.x, across.y, down.x, down.y), COLUMN, ROW)
FILTERS(2darray, THREE, step2, (across.x, across.y, down.x, down.y), COLUMN, ROW, __builtin_rintf(z))
FILTERS(3d, THREE, texel, (across.x, across.y, across.z, down.x, down.y, down.z), COLUMN, ROW,
        snapped(z, depth(image), sampler))

// One channel of the four texels that a linear filter would blend.
template <int channel> texel gather_2d(descriptor image, words sampler, float x, float y) {
  return __builtin_amdgcn_image_gather4_lz_2d_v4f32_f32(1 << channel, x, y, SAMPLED);
}

// The place on a face of a cube that a direction points at, and the number of that face.
texel on_cube(float x, float y, float z) {
  float scale = __builtin_amdgcn_rcpf(__builtin_fabsf(__builtin_amdgcn_cubema(x, y, z)));
  return texel{__builtin_fmaf(__builtin_amdgcn_cubesc(x, y, z), scale, 1.5f),
               __builtin_fmaf(__builtin_amdgcn_cubetc(x, y, z), scale, 1.5f), __builtin_amdgcn_cubeid(x, y, z), 0};
}

// An image of a buffer starts with a buffer's descriptor.
#define BUFFER *(const __constant __amdgpu_buffer_rsrc_t *)image

texel load_buffer(descriptor image, int x) { return __builtin_amdgcn_struct_buffer_load_format_v4f32(BUFFER, x, 0, 0, 0); }

void store_buffer(descriptor image, int x, texel value) {
  __builtin_amdgcn_struct_buffer_store_format_v4f32(value, BUFFER, x, 0, 0, 0);
}

} // namespace __image
