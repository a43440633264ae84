//! Layouts of image and tensor instructions.

use super::coder::{ABSENT, Coder, Field, bit, bits};
use super::memory::{CacheFields, accumulator, cache, shared_data};
use crate::Generation::*;
use crate::Place::{Src, Whole};
use crate::{Feature, Flags, Format, Inst, Operand, Traits, image};

struct Fields {
    cache: CacheFields,
    dmask: Field,
    dim: Field,
    unorm: Field,
    da: Field,
    r128: Field,
    a16: Field,
    d16: Field,
    tfe: Field,
    lwe: Field,
    /// The number of words of further addresses.
    nsa: Field,
}

fn fields<const DECODE: bool>(c: &Coder<DECODE>) -> Fields {
    let generation = c.target.generation();
    let unified = c.target.has(Feature::UnifiedRegisterFile);
    let gcn = Fields {
        cache: CacheFields::bits(bit(13), bit(25), ABSENT, bit(7).when(unified)),
        dmask: bits(11, 8),
        dim: ABSENT,
        unorm: bit(12),
        da: bit(14),
        r128: bit(15).when(generation != Gfx9),
        a16: bit(15).when(generation == Gfx9),
        d16: bit(63).when(generation >= Gfx8),
        tfe: bit(16).when(!unified),
        lwe: bit(17),
        nsa: ABSENT,
    };
    let samples = c.encoding.format == Format::Vsample;
    match generation {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 => gcn,
        Gfx10 => Fields {
            cache: CacheFields::bits(bit(13), bit(25), bit(7), ABSENT),
            dim: bits(5, 3),
            da: ABSENT,
            a16: bit(62),
            nsa: bits(2, 1),
            ..gcn
        },
        Gfx11 => Fields {
            cache: CacheFields::bits(bit(14), bit(12), bit(13), ABSENT),
            dim: bits(4, 2),
            unorm: bit(7),
            da: ABSENT,
            a16: bit(16),
            d16: bit(17),
            tfe: bit(53),
            lwe: bit(54),
            nsa: bit(0),
            ..gcn
        },
        Gfx12 => Fields {
            cache: CacheFields::GFX12,
            dmask: bits(25, 22),
            dim: bits(2, 0),
            unorm: bit(13).when(samples),
            da: ABSENT,
            r128: bit(4),
            a16: bit(6),
            d16: bit(5),
            tfe: bit(if samples { 3 } else { 55 }),
            lwe: bit(40).when(samples),
            nsa: ABSENT,
        },
    }
}

pub fn image<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    if c.encoding.is(Flags::ACCESSES_LDS) {
        return tensor(c, inst);
    }
    let fields = fields(c);
    let generation = c.target.generation();
    let returns = cache(c, inst, fields.cache);
    let ray = image::traces_ray(inst.op);
    let image = &mut inst.image;
    for (field, value, name) in [
        (fields.unorm, &mut image.unorm, "unorm"),
        (fields.da, &mut image.da, "da"),
        (fields.r128, &mut image.r128, "r128"),
        (fields.d16.when(c.encoding.has(Traits::D16)), &mut image.d16, "d16"),
        (fields.tfe, &mut inst.mem.tfe, "tfe"),
        (fields.lwe, &mut image.lwe, "lwe"),
    ] {
        c.field(field.when(!ray), value, name);
    }
    c.field(fields.a16, &mut image.a16, "a16");
    c.field(fields.dmask.when(!ray), &mut image.dmask, "dmask");
    c.field(fields.dim.when(!ray), &mut image.dim, "dim");
    for field in [fields.dmask, fields.unorm, fields.r128] {
        c.put(field.when(ray), field.max());
    }

    let resource_len = c.shape.src[2].len(c.target);
    let has_sampler = c.shape.src[3].is_value();
    if generation >= Gfx12 {
        c.operand(bits(47, 41), &mut inst.src[2], resource_len, Src(2));
        if has_sampler {
            c.operand(bits(61, 55), &mut inst.src[3], 4, Src(3));
        }
        shared_data(c, inst, bits(39, 32), false, returns);
        addresses(
            c,
            inst,
            bits(71, 64),
            |part| if part < 3 { bits(79, 72).after(8 * part) } else { bits(63, 56) },
        );
        return;
    }
    c.scaled_operand(bits(52, 48), 2, &mut inst.src[2], resource_len, Src(2));
    if has_sampler {
        let field = if generation == Gfx11 { bits(62, 58) } else { bits(57, 53) };
        c.scaled_operand(field, 2, &mut inst.src[3], 4, Src(3));
    }
    let accumulator = accumulator(c, inst, bit(16));
    shared_data(c, inst, bits(47, 40), accumulator, returns);
    let mut words = inst.image.nsa_count.div_ceil(4);
    c.field(fields.nsa, &mut words, "a list of addresses");
    c.len += 4 * usize::from(words.min(3));
    // Until the real count is known, this says whether there is a list at all.
    inst.image.nsa_count = if DECODE { words } else { inst.image.nsa_count };
    addresses(c, inst, bits(39, 32), |part| bits(71, 64).after(8 * part));
    if DECODE && inst.image.nsa_count > 4 * words {
        c.fail(Whole, "the list of addresses is too short");
    }
}

fn addresses<const DECODE: bool>(
    c: &mut Coder<DECODE>,
    inst: &mut Inst,
    first: Field,
    further: impl Fn(u8) -> Field,
) {
    let parts = image::address_parts(inst, c.target);
    c.vgpr(first, &mut inst.src[0], parts[0], Src(0));
    if DECODE {
        inst.image.nsa_count = parts.len() as u8 - 1;
    } else if usize::from(inst.image.nsa_count) != parts.len() - 1 {
        return c.fail(Src(0), "does not have as many parts as the dimension and a16 need");
    }
    for (part, register) in (0..inst.image.nsa_count).zip(&mut inst.image.nsa) {
        c.field(further(part), register, "");
    }
}

/// Up to four groups of SGPRs describe the transfer.
fn tensor<const DECODE: bool>(c: &mut Coder<DECODE>, inst: &mut Inst) {
    let fields = fields(c);
    cache(c, inst, fields.cache);
    c.field(fields.r128, &mut inst.image.r128, "r128");
    c.field(bit(7), &mut inst.mem.nv, "nv");
    c.put(fields.dim, 1);
    c.put(fields.dmask, 1);
    c.put(bits(63, 56), c.null());
    let short = c.get(bits(87, 80)) == c.null() && c.get(bits(95, 88)) == c.null();
    for index in 0..4 {
        let field = bits(71, 64).after(8 * index);
        let src = &mut inst.src[usize::from(index)];
        if index >= 2 && if DECODE { short } else { *src == Operand::NONE } {
            c.put(field, c.null());
        } else {
            c.operand(field, src, c.shape.src[usize::from(index)].len(c.target), Src(index));
        }
    }
}
