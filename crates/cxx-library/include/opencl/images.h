// Samplers, and the functions of images. The compiler itself declares the image types.

#include "../images.h"

// Bits of a sampler's properties, and of its descriptor.
#define NORMALISED 1
#define LINEAR 0x20
#define COUNTS_TEXELS (1 << 15)
#define BILINEAR (5 << 20)

// A sampler holds its descriptor, so that a constant one needs no load. A kernel is given the descriptor's address.
typedef struct sampler_t {
  int __addressing, __levels, __filters, __border;

  sampler_t() = default;

  // The hardware's mode for each of `CLK_ADDRESS_*`: the border, the edge, the border, repeated and mirrored.
  static constexpr int __wrap(unsigned properties) { return 0x10626 >> 2 * (properties & 14) & 7; }

  // The three axes wrap alike, and every level can be reached.
  constexpr sampler_t(unsigned properties)
      : __addressing(__wrap(properties) * 0111 | (properties & NORMALISED ? 0 : COUNTS_TEXELS)), __levels(0xffe000),
        __filters(properties & LINEAR ? BILINEAR : 0), __border(0) {}
} sampler_t;

#define SAMPLER (__image::words{sampler.__addressing, sampler.__levels, sampler.__filters, sampler.__border})
#define IMAGE __builtin_astype(image, __image::descriptor)

// How each type of texel comes from the hardware's, and goes back.
#define AS_SAME(To, value) AS(To, value)
#define AS_NUMBERS(To, value) CONVERTED(To, value)
#define AS_DEPTH(To, value) value.x
#define SAME_OF(value) AS(float4, value)
#define NUMBERS_OF(value) CONVERTED(float4, value)
#define DEPTH_OF(value) float4{value, 0, 0, 0}

// Calls `X(suffix, Texel, conversion, …)` for each type of texel.
#define EACH_COLOUR(X, ...)          \
  X(f, float4, SAME, __VA_ARGS__)    \
  X(h, half4, NUMBERS, __VA_ARGS__)  \
  X(i, int4, SAME, __VA_ARGS__)      \
  X(ui, uint4, SAME, __VA_ARGS__)
#define ONLY_DEPTH(X, ...) X(f, float, DEPTH, __VA_ARGS__)

#define TEXEL_ACCESSES_AS(suffix, Texel, FROM, TO, Image, shape, lanes, ...)                           \
  Texel read_image##suffix(Image image, int##lanes at) {                                               \
    return FROM(Texel, __image::load_##shape(IMAGE, __VA_ARGS__));                                     \
  }                                                                                                    \
  Texel read_image##suffix(__read_write Image image, int##lanes at) {                                  \
    return FROM(Texel, __image::load_##shape(IMAGE, __VA_ARGS__));                                     \
  }                                                                                                    \
  void write_image##suffix(__write_only Image image, int##lanes at, Texel value) {                     \
    __image::store_##shape(IMAGE, __VA_ARGS__, TO(value));                                             \
  }                                                                                                    \
  void write_image##suffix(__read_write Image image, int##lanes at, Texel value) {                     \
    __image::store_##shape(IMAGE, __VA_ARGS__, TO(value));                                             \
  }

// Those with a level or with steps are of `cl_khr_mipmap_image`.
#define SAMPLED_ACCESSES_AS(suffix, Texel, FROM, TO, Image, shape, lanes, Step, ...)                           \
  Texel read_image##suffix(Image image, sampler_t sampler, int##lanes at) {                                    \
    return FROM(Texel, __image::sample_##shape(IMAGE, SAMPLER, __VA_ARGS__));                          \
  }                                                                                                            \
  Texel read_image##suffix(Image image, sampler_t sampler, float##lanes at) {                                  \
    return FROM(Texel, __image::filter_##shape(IMAGE, SAMPLER, __VA_ARGS__));                          \
  }                                                                                                            \
  Texel read_image##suffix(Image image, sampler_t sampler, float##lanes at, float level) {                     \
    return FROM(Texel, __image::sample_level_##shape(IMAGE, SAMPLER, __VA_ARGS__, level));             \
  }                                                                                                            \
  Texel read_image##suffix(Image image, sampler_t sampler, float##lanes at, Step across, Step down) {          \
    return FROM(Texel, __image::filter_by_##shape(IMAGE, SAMPLER, __VA_ARGS__, across, down));         \
  }                                                                                                            \
  void write_image##suffix(__write_only Image image, int##lanes at, int level, Texel value) {                  \
    __image::store_level_##shape(IMAGE, __VA_ARGS__, level, TO(value));                                        \
  }

#define TEXEL_ACCESSES(suffix, Texel, as, ...) TEXEL_ACCESSES_AS(suffix, Texel, AS_##as, as##_OF, __VA_ARGS__)
#define SAMPLED_ACCESSES(suffix, Texel, as, ...) SAMPLED_ACCESSES_AS(suffix, Texel, AS_##as, as##_OF, __VA_ARGS__)

// The coordinates come in a vector of `lanes`, of which the last arguments name those that count.
#define IMAGE_ACCESSES(EACH_TEXEL, Image, shape, lanes, Step, ...) \
  EACH_TEXEL(TEXEL_ACCESSES, Image, shape, lanes, __VA_ARGS__)     \
  EACH_TEXEL(SAMPLED_ACCESSES, Image, shape, lanes, Step, __VA_ARGS__)

IMAGE_ACCESSES(EACH_COLOUR, image2d_t, 2d, 2, float2, at.x, at.y)
IMAGE_ACCESSES(EACH_COLOUR, image3d_t, 3d, 4, float4, at.x, at.y, at.z)
IMAGE_ACCESSES(EACH_COLOUR, image1d_t, 1d, , float, at)
IMAGE_ACCESSES(EACH_COLOUR, image1d_array_t, 1darray, 2, float, at.x, at.y)
IMAGE_ACCESSES(EACH_COLOUR, image2d_array_t, 2darray, 4, float2, at.x, at.y, at.z)
IMAGE_ACCESSES(ONLY_DEPTH, image2d_depth_t, 2d, 2, float2, at.x, at.y)
IMAGE_ACCESSES(ONLY_DEPTH, image2d_array_depth_t, 2darray, 4, float2, at.x, at.y, at.z)
EACH_COLOUR(TEXEL_ACCESSES, image1d_buffer_t, buffer, , at)

// The queries.

// The runtime stores HSA's numbers. These give the low byte of OpenCL's for each.
constexpr __constant unsigned char __channel_orders[] = {0xb1, 0xb0, 0xba, 0xb2, 0xbb, 0xb3, 0xb4, 0xbc, 0xb5, 0xb6,
                                                         0xb7, 0xc3, 0xbf, 0xc0, 0xc1, 0xc2, 0xb8, 0xb9, 0xbd, 0xbe};
constexpr __constant unsigned char __channel_types[] = {0xd0, 0xd1, 0xd2, 0xd3, 0xdf, 0xd5, 0xd4, 0xd6,
                                                        0xd7, 0xd8, 0xd9, 0xda, 0xdb, 0xdc, 0xdd, 0xde};

#define QUERY(Image, Result, name, ...)                                      \
  Result get_image_##name(Image image) { return __VA_ARGS__; }               \
  Result get_image_##name(__write_only Image image) { return __VA_ARGS__; }  \
  Result get_image_##name(__read_write Image image) { return __VA_ARGS__; }
#define ROW_QUERIES(Image)                                                                   \
  QUERY(Image, int, width, __image::width(IMAGE))                                            \
  QUERY(Image, int, channel_order, 0x1000 | __channel_orders[__image::channel_order(IMAGE)]) \
  QUERY(Image, int, channel_data_type, 0x1000 | __channel_types[__image::channel_type(IMAGE)])
#define LINE_QUERIES(Image) ROW_QUERIES(Image) QUERY(Image, int, num_mip_levels, __image::levels(IMAGE))
#define PLANE_QUERIES(Image)                        \
  LINE_QUERIES(Image)                               \
  QUERY(Image, int, height, __image::height(IMAGE)) \
  QUERY(Image, int2, dim, int2{(int)__image::width(IMAGE), (int)__image::height(IMAGE)})
#define ARRAY_QUERIES(Image) QUERY(Image, size_t, array_size, __image::slices(IMAGE))

ROW_QUERIES(image1d_buffer_t)
LINE_QUERIES(image1d_t)
LINE_QUERIES(image1d_array_t)
LINE_QUERIES(image3d_t)
PLANE_QUERIES(image2d_t)
PLANE_QUERIES(image2d_depth_t)
PLANE_QUERIES(image2d_array_t)
PLANE_QUERIES(image2d_array_depth_t)
ARRAY_QUERIES(image1d_array_t)
ARRAY_QUERIES(image2d_array_t)
ARRAY_QUERIES(image2d_array_depth_t)
QUERY(image3d_t, int, height, __image::height(IMAGE))
QUERY(image3d_t, int, depth, __image::depth(IMAGE))
QUERY(image3d_t, int4, dim, int4{(int)__image::width(IMAGE), (int)__image::height(IMAGE), (int)__image::depth(IMAGE), 0})
