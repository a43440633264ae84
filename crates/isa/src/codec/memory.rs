//! Layouts of DS, flat and buffer instructions.

use super::coder::{ABSENT, Coder, Field, bit, bits};
use crate::Generation::*;
use crate::Place::{Dst, Modifier, Src};
use crate::op;
use crate::{CachePolicy, EncodeError, Feature, Flags, Format, Inst, Operand, Target, Traits};

/// Where a format keeps its cache policy.
pub enum CacheFields {
    Bits { glc: Field, slc: Field, dlc: Field, scc: Field },
    Hint { hint: Field, scope: Field },
}

impl CacheFields {
    pub const NONE: Self = Self::bits(ABSENT, ABSENT, ABSENT, ABSENT);
    /// Every vector memory format of gfx12.
    pub const GFX12: Self = Self::Hint { hint: bits(54, 52), scope: bits(51, 50) };

    pub const fn bits(glc: Field, slc: Field, dlc: Field, scc: Field) -> Self {
        Self::Bits { glc, slc, dlc, scc }
    }
}

/// Codes the cache policy, and says whether the instruction has its result: an atomic may not.
#[inline(always)]
pub fn cache<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, fields: CacheFields) -> bool {
    let policy = if DECODE { 0 } else { inst.cache_policy().bits() };
    // gfx90a's floating-point atomics take the word, and have no bit for it.
    let ignores_scc = c.target.has(Feature::SccCachePolicy)
        && !c.target.has(Feature::ScopeBitsSc0Sc1)
        && matches!(
            c.encoding.op,
            op::BUFFER_ATOMIC_ADD_F32
                | op::BUFFER_ATOMIC_ADD_F64
                | op::BUFFER_ATOMIC_MAX_F64
                | op::BUFFER_ATOMIC_MIN_F64
                | op::BUFFER_ATOMIC_PK_ADD_F16
                | op::FLAT_ATOMIC_ADD_F64
                | op::FLAT_ATOMIC_MAX_F64
                | op::FLAT_ATOMIC_MIN_F64
                | op::GLOBAL_ATOMIC_ADD_F32
                | op::GLOBAL_ATOMIC_ADD_F64
                | op::GLOBAL_ATOMIC_MAX_F64
                | op::GLOBAL_ATOMIC_MIN_F64
                | op::GLOBAL_ATOMIC_PK_ADD_F16
        );
    let mut read = 0;
    let mut part = |field: Field, mask: CachePolicy, name| {
        let shift = mask.bits().trailing_zeros();
        let mut value = (policy & mask.bits()) >> shift;
        c.field(field, &mut value, name);
        read |= value << shift;
    };
    match fields {
        CacheFields::Bits { glc, slc, dlc, scc } => {
            part(glc, CachePolicy::GLC, "glc");
            part(slc, CachePolicy::SLC, "slc");
            part(dlc, CachePolicy::DLC, "dlc");
            if !ignores_scc {
                part(scc, CachePolicy::SCC, "scc");
            }
            part(ABSENT, CachePolicy::SCOPE.difference(CachePolicy::SCC), "scope");
        }
        CacheFields::Hint { hint, scope } => {
            part(hint, CachePolicy::TH, "th");
            part(scope, CachePolicy::SCOPE, "scope");
        }
    }
    inst.mem.cache = CachePolicy::from_bits_retain(read);
    let returns = !c.encoding.is(Flags::ATOMIC) || inst.mem.cache.contains(CachePolicy::GLC);
    if returns && c.encoding.is(Flags::ATOMIC) && !DECODE && inst.dst[0].is_none() {
        c.fail(Dst(0), "is missing, though the cache policy asks for the old value");
    }
    returns
}

/// Codes the bit that puts all of an instruction's data in AGPRs.
#[inline(always)]
pub fn accumulator<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &Inst, field: Field) -> bool {
    let unified = c.target.has(Feature::UnifiedRegisterFile);
    let mut accumulator = unified && (inst.dst[0].is_agpr() || inst.src[1].is_agpr());
    c.field(field.when(unified), &mut accumulator, "");
    accumulator
}

pub const DS_OFFSETS: Field = bits(15, 0);
/// The address, and then the two operands.
pub const DS_DATA: [Field; 3] = [bits(39, 32), bits(47, 40), bits(55, 48)];
pub const DS_DST: Field = bits(63, 56);

pub fn ds<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let mut offsets = inst.imm as u32;
    c.field(DS_OFFSETS, &mut offsets, "offset");
    inst.imm = offsets as i32;
    let gds = match c.target.generation() {
        Gfx8 | Gfx9 => bit(16),
        generation => bit(17).when(generation < Gfx12),
    };
    c.field(gds.when(!c.encoding.has(Traits::NO_GDS)), &mut inst.mem.gds, "gds");
    // A GWS instruction has its data where others have their address.
    let data_first = c.encoding.has(Traits::GDS_ONLY)
        && !c.shape.dst[0].is_value()
        && c.target.has(Feature::UnifiedRegisterFile);
    let accumulator = accumulator(c, inst, bit(25)) || data_first && inst.src[0].is_agpr();
    c.put(bit(25), accumulator.into());
    c.vector(DS_DATA[0], accumulator && data_first, &mut inst.src[0], c.shape.src[0].len(c.target), Src(0));
    c.vector(DS_DATA[1], accumulator, &mut inst.src[1], c.shape.src[1].len(c.target), Src(1));
    c.vector(DS_DATA[2], accumulator, &mut inst.src[2], c.shape.src[2].len(c.target), Src(2));
    c.vector(DS_DST, accumulator, &mut inst.dst[0], c.shape.dst[0].len(c.target), Dst(0));
}

pub struct FlatFields {
    pub offset: Field,
    cache: CacheFields,
    pub vaddr: Field,
    pub saddr: Field,
    pub data: Field,
    pub dst: Field,
    /// Says that a scratch access has a VGPR address.
    has_vaddr: Field,
}

#[inline(always)]
pub fn flat_fields(target: &Target) -> FlatFields {
    let classic = |offset, cache, has_vaddr| FlatFields {
        offset,
        cache,
        vaddr: bits(39, 32),
        saddr: bits(54, 48),
        data: bits(47, 40),
        dst: bits(63, 56),
        has_vaddr,
    };
    let glc_slc = |dlc, scc| CacheFields::bits(bit(16), bit(17), dlc, scc);
    match target.generation() {
        Gfx6 | Gfx7 | Gfx8 => classic(ABSENT, glc_slc(ABSENT, ABSENT), ABSENT),
        Gfx9 => classic(
            bits(12, 0),
            glc_slc(ABSENT, bit(25).when(target.has(Feature::SccCachePolicy))),
            bit(13).when(target.has(Feature::ArchitectedFlatScratch)),
        ),
        Gfx10 => classic(bits(11, 0), glc_slc(bit(12), ABSENT), ABSENT),
        Gfx11 => classic(bits(12, 0), CacheFields::bits(bit(14), bit(15), bit(13), ABSENT), bit(55)),
        Gfx12 => FlatFields {
            offset: bits(95, 72),
            cache: CacheFields::GFX12,
            vaddr: bits(71, 64),
            saddr: bits(6, 0),
            data: bits(62, 55),
            dst: bits(39, 32),
            has_vaddr: bit(49),
        },
    }
}

/// The scalar address that means none before `null` did, and on gfx10.3 means no address at all.
pub const SADDR_OFF: u32 = 0x7f;

pub fn flat<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let fields = flat_fields(c.target);
    let format = c.encoding.format;
    let generation = c.target.generation();
    let returns = cache(c, inst, fields.cache);
    if c.shape.src[2].is_value() {
        c.offset(fields.offset, &mut inst.imm);
    } else if inst.imm != 0 {
        c.fail(Modifier("offset"), EncodeError::UNSUPPORTED_HERE);
    }
    c.field(bit(13).when(c.encoding.has(Traits::LDS) && generation < Gfx11), &mut inst.mem.lds, "lds");
    c.field(bit(7).when(c.target.has(Feature::NonVolatileBit)), &mut inst.mem.nv, "nv");
    c.field(bit(48).when(c.target.has(Feature::ScaledOffsets)), &mut inst.mem.scale_offset, "scale_offset");

    let off = if generation >= Gfx10 { c.null() } else { SADDR_OFF };
    let can_have_saddr =
        c.shape.src[2].is_value() && (format != Format::Flat || c.target.has(Feature::FlatScalarBase));
    let saddr = c.get(fields.saddr);
    let has_saddr = if DECODE {
        can_have_saddr && saddr != off && (saddr != SADDR_OFF || generation > Gfx10)
    } else {
        !inst.src[2].is_none()
    };
    let mut has_vaddr = c.shape.src[0].is_value();
    if format == Format::Scratch && fields.has_vaddr.width != 0 {
        has_vaddr = !inst.src[0].is_none();
        c.field(fields.has_vaddr, &mut has_vaddr, "");
    } else if format == Format::Scratch {
        let can_have_none = c.target.has(Feature::ScratchWithoutAddress);
        let is_off = if DECODE { saddr == SADDR_OFF } else { inst.src[0].is_none() };
        has_vaddr = !(has_saddr || can_have_none && is_off);
    }
    if has_saddr && can_have_saddr {
        c.operand(fields.saddr, &mut inst.src[2], c.shape.src[2].len(c.target), Src(2));
    } else if has_saddr {
        c.fail(Src(2), EncodeError::UNSUPPORTED_HERE);
    } else if format != Format::Flat || generation >= Gfx10 {
        c.put(
            fields.saddr,
            if generation == Gfx10 && format == Format::Scratch && !has_vaddr { SADDR_OFF } else { off },
        );
    }
    if has_vaddr {
        let len = c.encoding.source_len(0, inst, c.target);
        c.vgpr(fields.vaddr, &mut inst.src[0], len, Src(0));
    } else if !inst.src[0].is_none() {
        c.fail(Src(0), "must be off beside a scalar address on this target");
    }

    let accumulator = accumulator(c, inst, bit(55));
    let data = if c.encoding.has(Traits::LDS_ADDRESS) { fields.dst } else { fields.data };
    c.vector(data, accumulator, &mut inst.src[1], c.shape.src[1].len(c.target), Src(1));
    if returns && !inst.mem.lds {
        c.vector(fields.dst, accumulator, &mut inst.dst[0], c.shape.dst[0].len(c.target), Dst(0));
    }
}

/// Codes the one field that holds what a buffer or image instruction loads, stores, or both.
pub fn shared_data<const DECODE: bool>(
    c: &mut Coder<DECODE>,
    inst: &mut Inst,
    field: Field,
    accumulator: bool,
    returns: bool,
) {
    let len = c.encoding.source_len(1, inst, c.target);
    c.vector(field, accumulator, &mut inst.src[1], len, Src(1));
    if !DECODE && returns && c.encoding.is(Flags::ATOMIC) && inst.dst[0].code != inst.src[1].code {
        c.fail(Dst(0), "must be the atomic's data");
    }
    if returns {
        let len = c.encoding.result_len(inst, c.target);
        c.vector(field, accumulator, &mut inst.dst[0], len, Dst(0));
    }
}

pub fn buffer<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let generation = c.target.generation();
    let typed = c.encoding.format == Format::Mtbuf;
    let unified = c.target.has(Feature::UnifiedRegisterFile);
    let scc = bit(if typed { 53 } else { 15 }).when(unified);
    let fields = match generation {
        Gfx6 | Gfx7 => CacheFields::bits(bit(14), bit(54), ABSENT, ABSENT),
        Gfx8 | Gfx9 => CacheFields::bits(bit(14), bit(if typed { 54 } else { 17 }), ABSENT, scc),
        Gfx10 => CacheFields::bits(bit(14), bit(54), bit(15), ABSENT),
        Gfx11 => CacheFields::bits(bit(14), bit(12), bit(13), ABSENT),
        Gfx12 => CacheFields::GFX12,
    };
    if !c.shape.src[2].is_value() {
        return cache_control(c, inst, fields);
    }
    let returns = cache(c, inst, fields);
    let (offen, idxen, tfe) = match generation {
        Gfx12 => (bit(62), bit(63), bit(22)),
        Gfx11 => (bit(54), bit(55), bit(53)),
        _ => (bit(12), bit(13), bit(55).when(!unified)),
    };
    let mem = &mut inst.mem;
    let has_vaddr = c.shape.src[0].is_value();
    c.field(offen.when(has_vaddr), &mut mem.offen, "offen");
    c.field(idxen.when(has_vaddr), &mut mem.idxen, "idxen");
    c.field(bit(15).when(generation < Gfx8), &mut mem.addr64, "addr64");
    c.field(tfe.when(c.encoding.has(Traits::TFE)), &mut mem.tfe, "tfe");
    c.field(bit(16).when(c.encoding.has(Traits::LDS) && generation < Gfx11), &mut mem.lds, "lds");
    c.field(bit(7).when(c.target.has(Feature::NonVolatileBit)), &mut mem.nv, "nv");
    let format = if generation >= Gfx12 { bits(61, 55) } else { bits(25, 19) };
    c.field(format.when(typed), &mut mem.format, "format");

    let vaddr_len = c.encoding.source_len(0, inst, c.target);
    if vaddr_len == 0 && !inst.src[0].is_none() {
        c.fail(Src(0), "must be off without offen, idxen or addr64");
    }
    if generation >= Gfx12 {
        c.put(format.when(!typed), 1);
        c.offset(bits(95, 72), &mut inst.imm);
        c.vgpr(bits(71, 64), &mut inst.src[0], vaddr_len, Src(0));
        c.operand(bits(47, 41), &mut inst.src[2], 4, Src(2));
        c.operand(bits(6, 0), &mut inst.src[3], 1, Src(3));
        shared_data(c, inst, bits(39, 32), false, returns);
    } else {
        c.offset(bits(11, 0), &mut inst.imm);
        c.vgpr(bits(39, 32), &mut inst.src[0], vaddr_len, Src(0));
        c.scaled_operand(bits(52, 48), 2, &mut inst.src[2], 4, Src(2));
        c.operand(bits(63, 56), &mut inst.src[3], 1, Src(3));
        let accumulator = accumulator(c, inst, bit(55));
        shared_data(c, inst, bits(47, 40), accumulator, returns);
    }
}

/// An invalidation or write-back. On gfx942 its policy bits give the scope.
fn cache_control<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst, fields: CacheFields) {
    cache(c, inst, if c.target.has(Feature::ScopeBitsSc0Sc1) { fields } else { CacheFields::NONE });
    if inst.imm != 0 || inst.src[0] != Operand::NONE {
        c.fail(Modifier("offset"), EncodeError::UNSUPPORTED_HERE);
    }
}
