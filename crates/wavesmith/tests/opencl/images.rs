//! Compares reads of images with the formulas of OpenCL's specification, and checks writes, queries and refusals.

use wavesmith::{ImageLayout, Launch, NumberType, Signature};

use crate::{bytes_of, compile, floats, try_compile, words};

/// One for each layout of descriptors, and one that lacks `image_sample_lz`.
const CHIPS: [&str; 8] = ["gfx700", "gfx803", "gfx900", "gfx90a", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];
const LOOKUPS: usize = 64;

fn layout(code: &[u8], count: usize, format: &str, element: NumberType, shape: &[usize]) -> ImageLayout {
    Signature::read(code, None, count).image(0, format, element, shape).unwrap()
}

/// Quarters of a texel, which the hardware's weights hold exactly, moved off the edges between texels.
fn position(lookup: usize, axis: usize, size: usize) -> f32 {
    ((lookup * (7 + 4 * axis) + 3 * axis) % (12 * size)) as f32 / 4.0 - size as f32 + 0.125
}

/// The texel that stands for `index`, or `None` for the border.
fn wrapped(addressing: &str, index: i64, size: i64) -> Option<i64> {
    match addressing {
        "CLAMP_TO_EDGE" => Some(index.clamp(0, size - 1)),
        "REPEAT" => Some(index.rem_euclid(size)),
        "MIRRORED_REPEAT" => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
        _ => (0..size).contains(&index).then_some(index),
    }
}

/// A sample of the image whose texels count from 1. Only the first `filtered` axes are; the last is then a slice.
fn expected(sizes: &[usize], filtered: usize, addressing: &str, is_linear: bool, lookup: usize) -> f32 {
    let mut taps = vec![(1.0, Some(0))];
    for (axis, &size) in sizes.iter().enumerate().rev() {
        let at = position(lookup, axis, size);
        let size = size as i64;
        let left = (at - 0.5).floor();
        let along = match (axis < filtered, is_linear) {
            (false, _) => vec![(1.0, Some((at.round() as i64).clamp(0, size - 1)))],
            (true, false) => vec![(1.0, wrapped(addressing, at.floor() as i64, size))],
            (true, true) => {
                let weight = at - 0.5 - left;
                vec![
                    (1.0 - weight, wrapped(addressing, left as i64, size)),
                    (weight, wrapped(addressing, left as i64 + 1, size)),
                ]
            }
        };
        let extend = |&(weight, outer): &(f32, Option<i64>)| {
            along.iter().map(move |&(share, inner)| {
                (weight * share, outer.zip(inner).map(|(outer, inner)| outer * size + inner))
            })
        };
        taps = taps.iter().flat_map(extend).collect();
    }
    taps.iter().map(|(weight, index)| weight * index.map_or(0.0, |index| index as f32 + 1.0)).sum()
}

fn check_samples(
    chip: &str,
    (ty, lanes, sizes, filtered): (&str, &str, &[usize], usize),
    addressing: &str,
    is_normalised: bool,
) {
    for (filter, is_linear) in [("NEAREST", false), ("LINEAR", true)] {
        let text = format!(
            "const sampler_t own = CLK_ADDRESS_{addressing} | CLK_FILTER_{filter} | {};
             __attribute__((noinline)) float read({ty} image, sampler_t sampler, float4 at) {{
               return ((float4)read_imagef(image, sampler, at.{lanes})).x;
             }}
             kernel void k({ty} image, sampler_t given, global float4 *places) {{
               float4 at = places[get_local_id(0)];
               places[get_local_id(0)].xy = (float2)(((float4)read_imagef(image, own, at.{lanes})).x, read(image, given, at));
             }}",
            u8::from(is_normalised)
        );
        let code = compile("k.cl", &text, chip, &[]);
        let coordinate = |lookup, axis| match sizes.get(axis) {
            Some(&size) if is_normalised && axis < filtered => position(lookup, axis, size) / size as f32,
            Some(&size) => position(lookup, axis, size),
            None => 0.0,
        };
        let mut places = bytes_of((0..4 * LOOKUPS).map(|index| coordinate(index / 4, index % 4)));
        let mut texels = bytes_of((1..=sizes.iter().product()).map(|count: usize| count as f32));
        let shape: Vec<_> = sizes.iter().copied().rev().collect();
        let sampler = format!("{filter},{addressing},{}normalized", if is_normalised { "" } else { "un" });
        Launch::new()
            .strict(true)
            .block([LOOKUPS as u32, 1, 1])
            .image(layout(&code, 3, "r", NumberType::F32, &shape), &mut texels)
            .sampler(sampler.parse().unwrap())
            .buffer(&mut places)
            .run(&code)
            .unwrap_or_else(|error| panic!("{chip} {ty} {sampler}: {error}"));
        for (lookup, found) in floats(&places).chunks(4).enumerate() {
            let wanted = expected(sizes, filtered, addressing, is_linear, lookup);
            assert_eq!(found[..2], [wanted; 2], "{chip} {ty} {sampler}, lookup {lookup}");
        }
    }
}

/// A type, the lanes of its coordinates, its sizes from the width on, and how many of those are filtered.
const SAMPLED_TYPES: [(&str, &str, &[usize], usize); 7] = [
    ("image2d_t", "xy", &[7, 5], 2),
    ("image3d_t", "xyzw", &[3, 5, 6], 3),
    ("image2d_array_t", "xyzw", &[7, 3, 4], 2),
    ("image1d_t", "x", &[11], 1),
    ("image1d_array_t", "xy", &[11, 3], 1),
    ("image2d_depth_t", "xy", &[3, 5], 2),
    ("image2d_array_depth_t", "xyzw", &[3, 5, 2], 2),
];

#[test]
fn each_sampler_follows_the_formulas() {
    for (addressing, is_normalised) in [
        ("CLAMP_TO_EDGE", false),
        ("CLAMP_TO_EDGE", true),
        ("CLAMP", false),
        ("CLAMP", true),
        ("REPEAT", true),
        ("MIRRORED_REPEAT", true),
    ] {
        SAMPLED_TYPES.into_iter().for_each(|ty| check_samples("gfx1100", ty, addressing, is_normalised));
    }
}

#[test]
fn each_chip_samples_alike() {
    for chip in CHIPS {
        SAMPLED_TYPES[..5].iter().for_each(|&ty| check_samples(chip, ty, "REPEAT", true));
    }
}

#[test]
fn each_type_is_read_written_and_measured() {
    let cases: [(&str, &str, &[usize], &str, u32); 6] = [
        ("image1d_t", "i", &[24], "0", 2400),
        ("image1d_buffer_t", "i", &[24], "0", 2400),
        ("image1d_array_t", "(int2)(i % 8, i / 8)", &[3, 8], "get_image_array_size(image)", 803),
        ("image2d_t", "(int2)(i % 8, i / 8)", &[3, 8], "get_image_dim(image).y", 803),
        (
            "image2d_array_t",
            "(int4)(i % 2, i / 2 % 3, i / 6, 0)",
            &[4, 3, 2],
            "10 * get_image_height(image) + get_image_array_size(image)",
            234,
        ),
        (
            "image3d_t",
            "(int4)(i % 2, i / 2 % 3, i / 6, 0)",
            &[4, 3, 2],
            "10 * get_image_dim(image).y + get_image_depth(image)",
            234,
        ),
    ];
    for chip in CHIPS {
        for (ty, at, extents, other_sizes, sizes) in cases {
            let text = format!(
                "kernel void k(read_write {ty} image) {{
                   int i = get_local_id(0);
                   int4 old = read_imagei(image, {at});
                   bool is_known = get_image_channel_order(image) == CLK_RG && get_image_channel_data_type(image) == CLK_SIGNED_INT32;
                   write_imagei(image, {at}, (int4)(is_known * (old.x + old.y + old.z + old.w), 100 * get_image_width(image) + {other_sizes}, 0, 0));
                 }}"
            );
            let code = compile("k.cl", &text, chip, &["-cl-std=CL2.0"]);
            let mut texels: Vec<u8> = (0..48u32).flat_map(u32::to_le_bytes).collect();
            let image = layout(&code, 1, "rg", NumberType::I32, &[extents, &[2]].concat());
            Launch::new().strict(true).block([24, 1, 1]).image(image, &mut texels).run(&code).unwrap();
            assert_eq!(
                words(&texels),
                Vec::from_iter((0..24).flat_map(|i| [4 * i + 2, sizes])),
                "{chip} {ty}"
            );
        }
    }
}

#[test]
fn channels_come_in_their_order_and_type() {
    let fifths = [51, 102, 153, 204];
    type Case<'a> = (&'a str, NumberType, &'a [u8], &'a str, [f32; 4]);
    let cases: [Case; 12] = [
        ("rgba-norm", NumberType::U8, &fifths, "f", [0.2, 0.4, 0.6, 0.8]),
        ("bgra-norm", NumberType::U8, &fifths, "f", [0.6, 0.4, 0.2, 0.8]),
        ("argb-norm", NumberType::U8, &fifths, "f", [0.4, 0.6, 0.8, 0.2]),
        ("abgr-norm", NumberType::U8, &fifths, "f", [0.8, 0.6, 0.4, 0.2]),
        ("srgba-norm", NumberType::U8, &[0, 255, 128, 51], "f", [0.0, 1.0, 0.215_860_5, 0.2]),
        ("ra-norm", NumberType::I8, &[0x80, 0x7f], "f", [-1.0, 0.0, 0.0, 1.0]),
        ("a-norm", NumberType::U16, &[0x33, 0x33], "f", [0.0, 0.0, 0.0, 0.2]),
        ("luminance", NumberType::F16, &[0, 0x38], "h", [0.5, 0.5, 0.5, 1.0]),
        ("intensity", NumberType::F32, &3f32.to_le_bytes(), "f", [3.0; 4]),
        ("rg-int", NumberType::I8, &[0xfe, 5], "i", [-2.0, 5.0, 0.0, 1.0]),
        ("r-int", NumberType::U16, &[0xff, 0xff], "ui", [65535.0, 0.0, 0.0, 1.0]),
        ("r", NumberType::U32, &[0, 0, 0, 0x80], "ui", [2_147_483_648.0, 0.0, 0.0, 1.0]),
    ];
    for chip in ["gfx900", "gfx1030", "gfx1100", "gfx1201"] {
        for (format, element, texel, suffix, wanted) in cases {
            let text = format!(
                "kernel void k(image1d_t image, global float4 *out) {{ *out = convert_float4(read_image{suffix}(image, 0)); }}"
            );
            let code = compile("k.cl", &text, chip, &[]);
            let image = layout(&code, 2, format, element, &[1, texel.len() / element.size()]);
            let mut out = [0; 16];
            Launch::new().image(image, &mut texel.to_vec()).buffer(&mut out).run(&code).unwrap();
            assert_eq!(floats(&out), wanted, "{chip} {format}");
        }
    }
}

#[test]
fn samples_share_a_constant_sampler() {
    let text = "kernel void k(image1d_t image, global float4 *p) {
        sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        for (int i = 0; i < 4; i++) p[i] = read_imagef(image, sampler, i);
    }";
    let listing = wavesmith::CodeObject::read(&compile("k.cl", text, "gfx1100", &[])).unwrap().listing();
    assert_eq!(
        (listing.matches("image_sample").count(), listing.matches("0x8092").count()),
        (4, 1),
        "{listing}"
    );
}

#[test]
fn what_images_cannot_do_is_a_located_error() {
    for (chip, text, words) in [
        ("gfx942", "kernel void k(image2d_t image) {}", "gfx942 has no image instructions"),
        ("gfx1100", "kernel void k(image2d_t image) { write_imagef(image, (int2)0, 0); }", "write_imagef"),
        (
            "gfx1100",
            "kernel void k(write_only image2d_t image) { read_imagef(image, (int2)0); }",
            "write_only image2d_t",
        ),
        ("gfx1100", "kernel void k(write_only int x) {}", "an access qualifier needs an image"),
        ("gfx1100", "kernel void k(read_only write_only image2d_t x) {}", "only one access qualifier"),
        ("gfx1100", "kernel void k(read_only pipe int numbers) {}", "pipes"),
        (
            "gfx1100",
            "kernel void k() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{}); }",
            "device-side enqueue",
        ),
    ] {
        let error = try_compile("k.cl", text, chip, &["-cl-std=CL2.0"]).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("k.cl:1:"), "{error}");
    }
}

#[test]
fn an_array_that_is_not_the_image_is_refused() {
    let code = compile("k.cl", "kernel void k(image2d_t photo, global int *p) {}", "gfx1100", &[]);
    let signature = Signature::read(&code, None, 2);
    for (index, format, element, shape, words) in [
        (0, "rgba", NumberType::F32, &[4, 4, 3][..], "(height, width, 4)"),
        (0, "rgb", NumberType::F32, &[4, 4, 3], "no channel order"),
        (0, "r", NumberType::U8, &[4, 4], "`r-norm` for read_imagef"),
        (0, "r", NumberType::F64, &[4, 4], "cannot hold f64"),
        (1, "r", NumberType::F32, &[4, 4], "cannot take an image"),
    ] {
        let error = signature.image(index, format, element, shape).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(signature.check_buffer(0, Some(NumberType::U8)).is_err());
    let empty = signature.image(0, "r", NumberType::F32, &[0, 4]).unwrap();
    let error = Launch::new().image(empty, &mut []).null().run(&code).unwrap_err().to_string();
    assert!(error.contains("argument 0 (photo): the image's height is 0"), "{error}");
    for wrong in ["repeat", "linear,nearest", "cubic"] {
        assert!(wrong.parse::<wavesmith::Sampler>().is_err(), "{wrong}");
    }
}
