//! Arrays, and texture and surface objects.
//!
//! An object is the address of its descriptors, so a kernel that uses one after it is destroyed faults.

use std::ffi::{c_int, c_uint};

use wavesmith_emu::texture::{Addressing, Geometry, ImageLayout, Sampler};

use super::call::{Out, given, offer, put};
use super::memory::{Triple, allocate, free};
use crate::allocations::Kind;
use crate::handles::{Address, Handle};
use crate::properties::has_images;
use crate::report::say;
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::textures::{Array, Format};
use crate::work::Extent;

// The flags of an array.
const LAYERED: c_uint = 1;
const CUBEMAP: c_uint = 4;

// `hipResourceType`.
const ARRAY: c_uint = 0;
const LINEAR: c_uint = 2;
const PITCHED: c_uint = 3;

/// `hipResourceDesc`. The members of its union are each a prefix of these fields.
#[repr(C)]
pub struct Resource {
    kind: c_uint,
    /// An array, or an address.
    memory: Handle,
    format: Format,
    /// Of linear memory, in bytes.
    width: usize,
    height: usize,
    pitch: usize,
}

/// The start of `hipTextureDesc`. The rest is about levels, of which there is one.
#[repr(C)]
#[derive(Default)]
pub struct Sampling {
    addressing: [c_uint; 3],
    is_linear: c_uint,
    reads_normalised: c_uint,
    is_srgb: c_int,
    border: [f32; 4],
    has_normalised_coordinates: c_int,
}

fn layout(geometry: Geometry, size: Extent, format: &Format, is_normalised: bool) -> Outcome<ImageLayout> {
    let (order, channel_type) = format.channels(is_normalised)?;
    Ok(ImageLayout {
        geometry,
        size: size.map(|side| side.try_into().unwrap_or(u32::MAX)),
        order,
        channel_type,
    })
}

fn refused(problem: String) -> Status {
    say("note", problem);
    Status::InvalidValue
}

fn check_images(runtime: &mut Runtime) -> Outcome {
    match has_images(&runtime.target) {
        true => Ok(()),
        false => runtime.refuse(&format!("a texture or an array on {}", runtime.target.processor().name)),
    }
}

fn make_array(
    runtime: &mut Runtime,
    format: Option<&Format>,
    extent: Extent,
    flags: c_uint,
) -> Outcome<Handle> {
    check_images(runtime)?;
    if flags & CUBEMAP != 0 {
        return runtime.refuse("a cube map");
    }
    let geometry = match (extent, flags & LAYERED != 0) {
        ([_, 0, 0], false) => Geometry::Line,
        ([_, _, 0], false) => Geometry::Plane,
        ([_, (1..), _], false) => Geometry::Volume,
        ([_, 0, (1..)], true) => Geometry::LineArray,
        ([_, _, (1..)], true) => Geometry::PlaneArray,
        _ => return Err(Status::InvalidValue),
    };
    let format = *given(format)?;
    let layout = layout(geometry, [extent[0], extent[1].max(1), extent[2].max(1)], &format, false)?;
    layout.check(&runtime.target).map_err(refused)?;
    let mut address = 0;
    allocate(runtime, Some(&mut address), Kind::Device, (layout.row_pitch() * layout.rows()) as usize, 0)?;
    Ok(runtime.arrays.add(Array { address, format, layout, extent, flags }))
}

/// The address, the pitch and the layout of a resource's texels.
fn texels(
    runtime: &mut Runtime,
    resource: &Resource,
    is_normalised: bool,
) -> Outcome<(Address, u64, ImageLayout)> {
    let Resource { kind, memory, format, width, height, pitch } = *resource;
    let (layout, bytes) = match kind {
        ARRAY => {
            let array = runtime.arrays.get(memory)?;
            let (_, channel_type) = array.format.channels(is_normalised)?;
            return Ok((
                array.address,
                array.layout.row_pitch(),
                ImageLayout { channel_type, ..array.layout },
            ));
        }
        LINEAR => {
            let one = layout(Geometry::Buffer, [1; 3], &format, is_normalised)?;
            (
                layout(Geometry::Buffer, [width / one.texel_bytes() as usize, 1, 1], &format, is_normalised)?,
                width,
            )
        }
        PITCHED => {
            let plane = layout(Geometry::Plane, [width, height, 1], &format, is_normalised)?;
            let last_row = width.saturating_mul(plane.texel_bytes() as usize);
            (plane, pitch.saturating_mul(height.saturating_sub(1)).saturating_add(last_row))
        }
        _ => return runtime.refuse("a texture with several levels"),
    };
    runtime.reporter.judge(runtime.device.check_extent("a texture", memory, bytes))?;
    Ok((memory, if kind == PITCHED { pitch as u64 } else { layout.row_pitch() }, layout))
}

fn sampler(runtime: &mut Runtime, sampling: &Sampling) -> Outcome<Sampler> {
    if sampling.is_srgb != 0 {
        return runtime.refuse("an sRGB texture");
    }
    let is_normalised = sampling.has_normalised_coordinates != 0;
    // As on a GPU, coordinates that count texels do not repeat, and the border is always zeros.
    let addressing = sampling.addressing.map(|mode| match mode {
        0 if is_normalised => Addressing::Repeat,
        2 if is_normalised => Addressing::MirroredRepeat,
        3 => Addressing::Border,
        _ => Addressing::ClampToEdge,
    });
    Ok(Sampler { addressing, is_normalised, is_linear: sampling.is_linear != 0 })
}

fn make_object(
    runtime: &mut Runtime,
    place: Out<Address>,
    resource: &Resource,
    sampling: &Sampling,
) -> Outcome {
    check_images(runtime)?;
    let place = given(place)?;
    let (address, pitch, layout) = texels(runtime, resource, sampling.reads_normalised != 0)?;
    let image = layout.descriptor(address, pitch, &runtime.target).map_err(refused)?;
    let sampler = sampler(runtime, sampling)?.descriptor(&runtime.target);
    let bytes = Vec::from_iter(image.into_iter().chain(sampler).flat_map(u32::to_le_bytes));
    allocate(runtime, Some(place), Kind::Device, bytes.len(), 0)?;
    runtime.reporter.judge(runtime.device.write(*place, &bytes))
}

#[unsafe(export_name = "wavesmith_hipCreateChannelDesc")]
pub extern "C" fn hipCreateChannelDesc(x: c_int, y: c_int, z: c_int, w: c_int, kind: c_int) -> Format {
    Format { bits: [x, y, z, w], kind }
}

calls! {
    hipMallocArray(runtime, place: Out<Handle>, format: Option<&Format>, width: usize, height: usize, flags: c_uint) {
        let place = given(place)?;
        *place = make_array(runtime, format, [width, height, 0], flags)?;
        Ok(())
    }
    hipMalloc3DArray(runtime, place: Out<Handle>, format: Option<&Format>, extent: Triple, flags: c_uint) {
        let place = given(place)?;
        *place = make_array(runtime, format, extent.0, flags)?;
        Ok(())
    }
    hipFreeArray(runtime, array: Handle) {
        if array == 0 {
            return Ok(());
        }
        let address = runtime.arrays.remove(array)?.address;
        free(runtime, address)
    }
    hipGetChannelDesc(runtime, format: Out<Format>, array: Handle) { put(format, runtime.arrays.get(array)?.format) }
    hipArrayGetInfo(runtime, format: Out<Format>, extent: Out<Extent>, flags: Out<c_uint>, array: Handle) {
        let array = runtime.arrays.get(array)?;
        offer(format, array.format);
        offer(extent, array.extent);
        offer(flags, array.flags);
        Ok(())
    }

    hipCreateTextureObject(
        runtime, place: Out<Address>, resource: Option<&Resource>, sampling: Option<&Sampling>, view: Address
    ) {
        if view != 0 {
            return runtime.refuse("a texture with a resource view");
        }
        make_object(runtime, place, given(resource)?, given(sampling)?)
    }
    hipCreateSurfaceObject(runtime, place: Out<Address>, resource: Option<&Resource>) {
        let resource = given(resource)?;
        require(resource.kind == ARRAY)?;
        make_object(runtime, place, resource, &Sampling::default())
    }
    hipDestroyTextureObject(runtime, object: Address) { free(runtime, object) }
}
