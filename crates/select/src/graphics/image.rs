//! Image loads, stores, atomics, samples and gathers.
//!
//! An intrinsic's operands are its [`ImageForm`], any data, the `dmask` unless it is atomic, the address, the
//! descriptor, a sampler and `unorm` if it samples, the flags that ask for a status, and the cache policy. The
//! instruction's row in the table says what the address consists of.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::{ImageForm, Intrinsic, Value};
use wavesmith_isa::image::{DIMENSIONS, address_parts, traces_ray};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Format, Image, Op, Traits};
use wavesmith_mir::{Bank, ImageControls, Inst, Kind, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::context::{Context, Piece, Pieces};
use crate::control::waterfall;
use crate::emit::{copy, read};
use crate::intrinsic_call::Call;
use crate::memory::policy::PolicyOperand;
use crate::memory::{ordering, texel};
use crate::vector;

/// The flags that ask for a status: when a texel fetch fails, and when a level of detail is clamped.
const TFE: u64 = 1;
const LWE: u64 = 2;
/// A `dmask` with all four components.
const ALL_COMPONENTS: u8 = 0b1111;
const DESCRIPTOR_BITS: u32 = 256;
const SAMPLER_BITS: u32 = 128;

/// An instruction whose address and scalar operands are not yet in registers.
pub struct ImageAccess {
    pub inst: Inst,
    pub image: Image,
    pub address: Pieces,
    pub descriptor: Value,
    pub sampler: Option<Value>,
}

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.supported_opcode(cx)?;
    // Two intrinsics share this instruction, which returns four samples on some chips and one on the others.
    let returns_four_samples = cx.target.traits(op).contains(Traits::GATHER);
    if op == IMAGE_MSAA_LOAD && returns_four_samples != (call.intrinsic == Intrinsic::IMAGE_MSAA_LOAD) {
        return call.unsupported(cx);
    }

    let [form, ref operands @ .., status, policy] = *call.operands else { return cx.wrong_operands() };
    let form = ImageForm(cx.immediate(form)? as u8);
    let status = cx.immediate(status)?;
    let policy = PolicyOperand::read(cx, policy)?;
    let mut operands = operands;
    let mut sampler = None;
    let mut unorm = cx.target.format(op) != Some(Format::Vimage);
    if op.shape().src[3].is_value()
        && let [ref rest @ .., own_sampler, own_unorm] = *operands
    {
        operands = rest;
        sampler = Some(own_sampler);
        unorm = cx.immediate_flag(own_unorm)?;
    }
    let leading_count = if op == IMAGE_ATOMIC_CMPSWAP || op.is(Flags::STORE) { 2 } else { 1 };
    let Some((leading, &[ref coordinates @ .., descriptor])) = operands.split_at_checked(leading_count)
    else {
        return cx.wrong_operands();
    };
    if cx.ty(descriptor).bits() != DESCRIPTOR_BITS
        || sampler.is_some_and(|sampler| cx.ty(sampler).bits() != SAMPLER_BITS)
    {
        return cx.wrong_operands();
    }
    let names_dimension = cx.has(Feature::ImageNamesDimension);
    if form.is_guessed() && names_dimension {
        return cx.unsupported("an image intrinsic that does not name the image's dimensions");
    }
    if status & !(TFE | LWE) != 0
        || status != 0 && !op.is(Flags::LOAD)
        || status & TFE != 0 && cx.has(Feature::NoImageTfe)
    {
        return cx.unsupported("this request for an image access's status");
    }

    let image =
        Image { dim: form.dimension(), unorm, da: form.is_array() && !names_dimension, ..Image::default() };
    let mut access = ImageAccess {
        inst: Inst::new(op, Opd::NONE, &[]),
        image,
        address: Pieces::new(),
        descriptor,
        sampler,
    };
    policy.apply(cx, &mut access.inst);
    lay_out_address(cx, &mut access, coordinates)?;
    if !op.is(Flags::LOAD) {
        access.inst.marks |= Marks::EFFECT;
        cx.accesses.note_write(call.value);
    }
    if op.is(Flags::ATOMIC) {
        return update(cx, call, access, leading);
    }
    access.image.dmask = cx.immediate(leading[leading_count - 1])? as u8 & ALL_COMPONENTS;
    if op.is(Flags::LOAD) { load(cx, call, access, status) } else { store(cx, access, leading[0]) }
}

/// Appends a group of the address's values: a dword for each of 32 bits, or for each two of 16. Returns whether they
/// have 16 bits.
fn push_group(cx: &mut Context<'_>, values: &[Value], address: &mut Pieces) -> Result<bool> {
    let width = values.first().map_or(32, |&value| cx.ty(value).bits());
    if !matches!(width, 16 | 32) || values.iter().any(|&value| cx.ty(value).bits() != width) {
        return cx.wrong_operands();
    }
    for dword in values.chunks(32 / width as usize) {
        address.push(if let [only] = *dword { read::low(cx, only) } else { vector::pack(cx, dword, 16) });
    }
    Ok(width == 16)
}

/// The address has any offset, bias and reference depth; then the gradients in each of two directions; and then the
/// coordinates and any level of detail.
fn lay_out_address(cx: &mut Context<'_>, access: &mut ImageAccess, values: &[Value]) -> Result<()> {
    let op = access.inst.op;
    let traits = cx.target.traits(op);
    let dimension = &DIMENSIONS[usize::from(access.image.dim)];
    let extra_count =
        (traits & (Traits::TEXEL_OFFSET | Traits::BIAS | Traits::DEPTH_COMPARE)).bits().count_ones() as usize;
    let gradient_axes = if traits.contains(Traits::GRADIENTS) { usize::from(dimension.axes) } else { 0 };
    let coordinate_count = if op == IMAGE_GET_RESINFO { 0 } else { usize::from(dimension.coordinates) };
    if values.len()
        != extra_count + 2 * gradient_axes + coordinate_count + usize::from(traits.contains(Traits::LOD))
    {
        return cx.wrong_operands();
    }
    let (extras, rest) = values.split_at(extra_count);
    let (horizontal, rest) = rest.split_at(gradient_axes);
    let (vertical, coordinates) = rest.split_at(gradient_axes);
    for &extra in extras {
        push_group(cx, &[extra], &mut access.address)?;
    }
    push_group(cx, horizontal, &mut access.address)?;
    let is_g16 = push_group(cx, vertical, &mut access.address)?;
    access.image.a16 = push_group(cx, coordinates, &mut access.address)?;

    if access.image.a16 && !cx.has(Feature::ImageA16) {
        return cx.unsupported("a 16-bit image address");
    }
    if cx.has(Feature::ImageG16) {
        if is_g16 {
            access.inst.op = with_16_bit_gradients(op);
        }
    } else if gradient_axes > 0 && is_g16 != access.image.a16 {
        return cx.unsupported("gradients of another width than the coordinates");
    }
    Ok(())
}

fn with_16_bit_gradients(op: Op) -> Op {
    match op {
        IMAGE_SAMPLE_C_CD => IMAGE_SAMPLE_C_CD_G16,
        IMAGE_SAMPLE_C_CD_CL => IMAGE_SAMPLE_C_CD_CL_G16,
        IMAGE_SAMPLE_C_CD_CL_O => IMAGE_SAMPLE_C_CD_CL_O_G16,
        IMAGE_SAMPLE_C_CD_O => IMAGE_SAMPLE_C_CD_O_G16,
        IMAGE_SAMPLE_C_D => IMAGE_SAMPLE_C_D_G16,
        IMAGE_SAMPLE_C_D_CL => IMAGE_SAMPLE_C_D_CL_G16,
        IMAGE_SAMPLE_C_D_CL_O => IMAGE_SAMPLE_C_D_CL_O_G16,
        IMAGE_SAMPLE_C_D_O => IMAGE_SAMPLE_C_D_O_G16,
        IMAGE_SAMPLE_CD => IMAGE_SAMPLE_CD_G16,
        IMAGE_SAMPLE_CD_CL => IMAGE_SAMPLE_CD_CL_G16,
        IMAGE_SAMPLE_CD_CL_O => IMAGE_SAMPLE_CD_CL_O_G16,
        IMAGE_SAMPLE_CD_O => IMAGE_SAMPLE_CD_O_G16,
        IMAGE_SAMPLE_D => IMAGE_SAMPLE_D_G16,
        IMAGE_SAMPLE_D_CL => IMAGE_SAMPLE_D_CL_G16,
        IMAGE_SAMPLE_D_CL_O => IMAGE_SAMPLE_D_CL_O_G16,
        IMAGE_SAMPLE_D_O => IMAGE_SAMPLE_D_O_G16,
        _ => op,
    }
}

/// The registers of the address: one tuple, or on chips that can list them, each part where it already is.
fn address_registers(cx: &mut Context<'_>, access: &mut ImageAccess) -> SmallVec<[Opd; 13]> {
    // The first chips with lists have errata around them.
    let may_list = cx.has(Feature::Nsa) && !cx.has(Feature::NsaToVmemBug);
    let lists = cx.has(Feature::ImageAddressAlwaysListed)
        || traces_ray(access.inst.op) && cx.has(Feature::RayAddressInVectors)
        || may_list && copy::contiguous(cx, &access.address, Bank::Vector).is_none();
    let part_lengths = if lists {
        let image = Image { nsa_count: 1, ..access.image };
        address_parts(&wavesmith_isa::Inst { image, ..wavesmith_isa::Inst::new(access.inst.op) }, cx.target)
    } else {
        smallvec![access.address.len() as u8]
    };
    access.image.nsa_count = part_lengths.len() as u8 - 1;
    // Where tuples are aligned, so must a lone register be.
    if let [only] = access.address[..]
        && cx.has(Feature::AlignedVgprs)
    {
        return smallvec![copy::to_vgprs(cx, &[only, Piece::Undef]).part(0, 1)];
    }
    let mut rest = &access.address[..];
    let next_part =
        |len: u8| copy::to_vgprs(cx, rest.split_off(..usize::from(len)).expect("the parts add up"));
    part_lengths.into_iter().map(next_part).collect()
}

/// Gives the instruction its address and its scalar operands, and emits it, in a waterfall loop if those are divergent.
pub fn emit(cx: &mut Context<'_>, mut access: ImageAccess) {
    let address = address_registers(cx, &mut access);
    let (descriptor, sampler, waterfall) = if let Some(sampler) = access.sampler {
        let ([descriptor, sampler], waterfall) = waterfall::begin(cx, [access.descriptor, sampler]);
        (descriptor, Some(sampler), waterfall)
    } else {
        let ([descriptor], waterfall) = waterfall::begin(cx, [access.descriptor]);
        (descriptor, None, waterfall)
    };
    if !cx.has(Feature::ImageNamesDimension) {
        access.image.dim = 0;
    }
    let mut inst =
        access.inst.with(Payload::Image(ImageControls::new(&access.image, access.inst.has_status())));
    inst.src[0] = address[0];
    inst.src[2] = copy::descriptor_to_sgprs(cx, access.descriptor, &descriptor);
    if let Some((value, pieces)) = access.sampler.zip(sampler) {
        inst.src[3] = copy::descriptor_to_sgprs(cx, value, &pieces);
    }
    // Later iterations of a waterfall read the coordinates of lanes that earlier ones have served.
    if waterfall.is_some() {
        inst.marks |= Marks::EARLY;
    }
    let keeps_address = waterfall.is_some() || inst.tied_slot() != 0 || cx.target.xnack().may_be_on();

    // The listed parts have no slots. They are named before the instruction, and also after it if it must
    // not overwrite them.
    let listed =
        address[1..].chunks(Inst::SOURCE_SLOTS).map(|parts| Inst::pseudo(Kind::Use, Opd::NONE, parts));
    let mut run: SmallVec<[Inst; 4]> = listed.clone().collect();
    run.push(inst);
    if keeps_address {
        run.extend(listed);
    }
    cx.mir.push_glued(&run);
    waterfall::end(cx, waterfall);
    ordering::await_if_volatile(cx, &inst);
}

/// The part of `dmask` that gives the elements of the result that have a bit in `kept`.
fn narrow_dmask(dmask: u8, kept: u32) -> u8 {
    let components = (0..4).map(|component| 1 << component).filter(|bit| dmask & bit != 0);
    components.enumerate().filter(|(element, _)| kept >> element & 1 != 0).map(|(_, bit)| bit).sum()
}

fn load(cx: &mut Context<'_>, call: Call<'_>, mut access: ImageAccess, status: u64) -> Result<()> {
    let texel = texel::of(cx, call);
    if status != 0 && !texel.has_status {
        return cx.wrong_operands();
    }
    let is_d16 = texel::is_d16(cx, texel.ty)?;
    let dmask = access.image.dmask;
    let loaded = if cx.target.traits(access.inst.op).contains(Traits::GATHER) {
        // It gives one component of each of four texels.
        if !dmask.is_power_of_two() {
            return cx.unsupported("a gather whose `dmask` has not exactly one bit");
        }
        u32::from(ALL_COMPONENTS)
    } else {
        let mut kept = (1 << texel.ty.lanes().min(dmask.count_ones())) - 1;
        if !is_d16 {
            kept &= texel::used_components(cx, &texel);
        }
        // The hardware loads at least one component.
        access.image.dmask = narrow_dmask(dmask, kept).max(1);
        kept
    };
    access.image.d16 = is_d16;
    access.image.lwe = status & LWE != 0 && cx.target.format(access.inst.op) != Some(Format::Vimage);
    access.inst = access.inst.with_format(0, status & TFE != 0);
    let dwords = texel::dwords(cx, loaded.count_ones().max(1), is_d16);
    texel::add_destination(cx, &mut access.inst, dwords, texel.has_status);
    let dst = access.inst.dst[0];
    emit(cx, access);
    texel::bind(cx, &texel, dst, loaded);
    Ok(())
}

fn store(cx: &mut Context<'_>, mut access: ImageAccess, data: Value) -> Result<()> {
    access.image.d16 = texel::is_d16(cx, cx.ty(data))?;
    access.inst.src[1] = texel::to_store(cx, data, access.image.dmask.count_ones().max(1), access.image.d16);
    emit(cx, access);
    Ok(())
}

/// An atomic operation. It returns the old value in the registers of its data.
fn update(cx: &mut Context<'_>, call: Call<'_>, mut access: ImageAccess, data: &[Value]) -> Result<()> {
    if !matches!(call.ty.bits(), 32 | 64) || data.iter().any(|&operand| cx.ty(operand) != call.ty) {
        return cx.wrong_operands();
    }
    let data = read::joined(cx, data);
    access.image.dmask = (1 << data.len()) - 1;
    access.inst.src[1] = copy::to_vgprs(cx, &data);
    if cx.is_used(call.value) {
        access.inst.dst[0] = cx.mir.vgpr(data.len() as u32);
        access.inst.marks |= Marks::TIED_1;
        cx.values.bind(call.value, access.inst.dst[0].part(0, call.ty.dwords()));
    }
    emit(cx, access);
    Ok(())
}
