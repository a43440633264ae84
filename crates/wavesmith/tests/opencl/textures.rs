//! HIP's texture and surface objects.

use wavesmith::{Device, Launch};
use wavesmith_emu::texture::{ChannelOrder, ChannelType, Geometry, ImageLayout, Sampler};

use crate::{bytes_of, compile, floats, try_compile};

/// An object of two channels of floats, 4 wide. The texel at (x, y, z) is (x + 10 y + 100 z, -1).
fn object(device: &mut Device, chip: &str, geometry: Geometry, size: [u32; 3]) -> u64 {
    let target = wavesmith_isa::Target::from_processor(
        wavesmith_isa::Processor::ALL.iter().find(|it| it.name == chip).unwrap(),
    );
    let layout = ImageLayout { geometry, size, order: ChannelOrder::Rg, channel_type: ChannelType::Float };
    let texels = device.allocate((layout.rows() * layout.row_pitch()) as usize).unwrap();
    for row in 0..size[1] * size[2] {
        let first = 10 * (row % size[1]) + 100 * (row / size[1]);
        let values = bytes_of((first..first + size[0]).flat_map(|value| [value as f32, -1.0]));
        device.write(texels + u64::from(row) * layout.row_pitch(), &values).unwrap();
    }
    let image = layout.descriptor(texels, layout.row_pitch(), &target).unwrap();
    let sampler = Sampler { is_linear: true, ..Sampler::default() }.descriptor(&target);
    let bytes: Vec<u8> = image.into_iter().chain(sampler).flat_map(u32::to_le_bytes).collect();
    let object = device.allocate(bytes.len()).unwrap();
    device.write(object, &bytes).unwrap();
    object
}

#[test]
fn objects_read_and_write_their_images() {
    let cases = [
        (Geometry::Buffer, [4, 1, 1], "tex1Dfetch<float>(t, 3) + tex1Dfetch<float2>(t, 4).y", 3.0),
        (Geometry::Line, [4, 1, 1], "tex1D<float>(t, 2.25f) + tex1DLod<float2>(t, 0, 0).y", 0.75),
        (Geometry::Plane, [4, 3, 1], "tex2D<float>(t, 2, 1.75f)", 14.0),
        (Geometry::Plane, [4, 3, 1], "tex2DGrad<float>(t, 9, 9, float2(0, 0), float2(0, 0))", 23.0),
        (
            Geometry::Plane,
            [4, 3, 1],
            "tex2Dgather<float4>(t, 2, 2).y + tex2Dgather<float4>(t, 2, 2, 1).x",
            21.0,
        ),
        (Geometry::Volume, [4, 3, 2], "({ float2 both; tex3D(&both, t, 0.5f, 1.5f, 1); both.x; })", 60.0),
        (Geometry::LineArray, [4, 1, 2], "tex1DLayered<float>(t, 1.5f, 1)", 101.0),
        (Geometry::PlaneArray, [4, 3, 2], "tex2DLayered<float>(t, 1.5f, 2.5f, 1)", 121.0),
        (
            Geometry::Plane,
            [4, 3, 1],
            "(surf2Dwrite(float2(7, 8), s, 16, 1), __threadfence(), tex2D<float2>(t, 2.5f, 1.5f).y)",
            8.0,
        ),
        (
            Geometry::PlaneArray,
            [4, 3, 2],
            "({ float2 both; surf2DLayeredread(&both, s, 24, 2, 1); both.x; })",
            123.0,
        ),
        (Geometry::Volume, [4, 3, 2], "surf3Dread<int2>(s, 8, 0, 0).x == __float_as_int(1)", 1.0),
    ];
    for chip in ["gfx906", "gfx1100"] {
        for (geometry, size, value, wanted) in cases {
            let text = format!(
                "__global__ void k(hipTextureObject_t t, hipSurfaceObject_t s, float *out) {{ *out = {value}; }}"
            );
            let mut device = Device::new();
            let module = device.load(&compile("k.hip", &text, chip, &[])).unwrap();
            let object = object(&mut device, chip, geometry, size);
            let mut out = [0; 4];
            device.launch(&module, Launch::new().pointer(object).pointer(object).buffer(&mut out)).unwrap();
            assert_eq!(floats(&out), [wanted], "{chip} {value}");
        }
    }
}

#[test]
fn a_chip_with_no_images_refuses_textures_where_they_are_read() {
    let text = "__global__ void k(hipTextureObject_t t, float *out) { *out = tex2D<float>(t, 0, 0); }";
    let error = try_compile("k.hip", text, "gfx942", &[]).unwrap_err().to_string();
    assert!(error.contains("no image instructions") && error.contains("k.hip:1:"), "{error}");
}
