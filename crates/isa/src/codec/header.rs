//! The bits that tell formats apart, and where each format keeps its opcode.

use super::coder::{ABSENT, Coder, Field, Words, bit, bits};
use crate::Generation::*;
use crate::{Encoding, Feature, Form, Format, Target};

// Values of the first source field that announce another word.
pub const SDWA: u32 = 0xf9;
pub const DPP16: u32 = 0xfa;
pub const DPP8: u32 = 0xe9;
pub const DPP8_FETCH_INACTIVE: u32 = 0xea;

pub const VOP3_SOURCES: [Field; 3] = [bits(40, 32), bits(49, 41), bits(58, 50)];

struct Header {
    /// The top half of the first word, under `mask`.
    prefix: u16,
    mask: u32,
    opcode: Field,
    /// The top bit of an opcode that outgrew its field.
    opcode_high: Field,
    len: usize,
    /// The flat segment, or other fixed bits below the prefix.
    tag: (Field, u32),
}

impl Header {
    #[inline(always)]
    fn fields(&self, opcode: u16) -> [(Field, u32); 4] {
        let opcode = u32::from(opcode);
        let high = opcode >> self.opcode.width;
        [(bits(31, 16), self.prefix.into()), (self.opcode, opcode), (self.opcode_high, high), self.tag]
    }
}

#[inline(always)]
fn header(format: Format, target: &Target) -> Header {
    let new = |prefix, prefix_bits: u32, opcode, len| Header {
        prefix,
        mask: u32::MAX << (32 - prefix_bits),
        opcode,
        opcode_high: ABSENT,
        len,
        tag: (ABSENT, 0),
    };
    let segment = match format {
        Format::Scratch => 1,
        Format::Global => 2,
        _ => 0,
    };
    match (format, target.generation()) {
        (Format::Sop1, _) => new(0xbe80, 9, bits(15, 8), 4),
        (Format::Sopc, _) => new(0xbf00, 9, bits(22, 16), 4),
        (Format::Sopp, _) => new(0xbf80, 9, bits(22, 16), 4),
        (Format::Sopk, _) => new(0xb000, 4, bits(27, 23), 4),
        (Format::Sop2, _) => new(0x8000, 2, bits(29, 23), 4),
        (Format::Smem, Gfx6 | Gfx7) => new(0xc000, 5, bits(26, 22), 4),
        (Format::Smem, Gfx8 | Gfx9) => new(0xc000, 6, bits(25, 18), 8),
        (Format::Smem, Gfx10 | Gfx11) => new(0xf400, 6, bits(25, 18), 8),
        (Format::Smem, Gfx12) => new(0xf400, 6, bits(18, 13), 8),
        (Format::Vop1, _) => new(0x7e00, 7, bits(16, 9), 4),
        (Format::Vopc, _) => new(0x7c00, 7, bits(24, 17), 4),
        (Format::Vop2, _) => new(0x0000, 1, bits(30, 25), 4),
        (Format::Vop3, Gfx6 | Gfx7) => new(0xd000, 6, bits(25, 17), 8),
        (Format::Vop3, Gfx8 | Gfx9) => new(0xd000, 6, bits(25, 16), 8),
        (Format::Vop3, _) => new(0xd400, 6, bits(25, 16), 8),
        (Format::Vop3p, Gfx9) => new(0xd380, 9, bits(22, 16), 8),
        (Format::Vop3p, _) => new(0xcc00, 8, bits(23, 16), 8),
        // The first half loads the scales. On gfx1250, one opcode loads 32 bits and another 64.
        (Format::Scaled, Gfx9) => Header { tag: (bits(95, 87), 0x1a7), ..new(0xd3ac, 16, bits(86, 80), 16) },
        (Format::Scaled, _) => {
            Header { opcode_high: bit(19), tag: (bits(95, 88), 0xcc), ..new(0xcc30, 12, bits(87, 80), 16) }
        }
        (Format::Vopd, _) => new(0xc800, 6, bits(25, 22), 8),
        (Format::Vintrp, Gfx8 | Gfx9) => new(0xd400, 6, bits(17, 16), 4),
        (Format::Vintrp, _) => new(0xc800, 6, bits(17, 16), 4),
        (Format::Vinterp, _) => new(0xcd00, 8, bits(22, 16), 8),
        (Format::Ldsdir, _) => new(0xce00, 8, bits(21, 20), 4),
        (Format::Ds, Gfx8 | Gfx9) => new(0xd800, 6, bits(24, 17), 8),
        (Format::Ds, _) => new(0xd800, 6, bits(25, 18), 8),
        (Format::Flat | Format::Global | Format::Scratch, generation) => match generation {
            Gfx12 => Header { tag: (bits(25, 24), segment), ..new(0xec00, 6, bits(21, 14), 12) },
            Gfx11 => Header { tag: (bits(17, 16), segment), ..new(0xdc00, 6, bits(24, 18), 8) },
            _ => Header { tag: (bits(15, 14), segment), ..new(0xdc00, 6, bits(24, 18), 8) },
        },
        (Format::Mubuf, Gfx12) => new(0xc400, 6, bits(21, 14), 12),
        (Format::Mubuf, Gfx10 | Gfx11) => new(0xe000, 6, bits(25, 18), 8),
        (Format::Mubuf, _) => new(0xe000, 6, bits(24, 18), 8),
        (Format::Mtbuf, Gfx12) => Header { tag: (bits(21, 18), 8), ..new(0xc400, 6, bits(17, 14), 12) },
        (Format::Mtbuf, Gfx6 | Gfx7) => new(0xe800, 6, bits(18, 16), 8),
        (Format::Mtbuf, Gfx10) => Header { opcode_high: bit(53), ..new(0xe800, 6, bits(18, 16), 8) },
        (Format::Mtbuf, _) => new(0xe800, 6, bits(18, 15), 8),
        (Format::Mimg, Gfx11) => new(0xf000, 6, bits(25, 18), 8),
        (Format::Mimg, _) => Header { opcode_high: bit(0), ..new(0xf000, 6, bits(24, 18), 8) },
        (Format::Vimage, _) => new(0xd000, 6, bits(21, 14), 12),
        (Format::Vsample, _) => new(0xe400, 6, bits(21, 14), 12),
        (Format::Exp, Gfx8 | Gfx9) => new(0xc400, 6, ABSENT, 8),
        (Format::Exp, _) => new(0xf800, 6, ABSENT, 8),
    }
}

const VOPD3_PREFIX: (Field, u32) = (bits(31, 24), 0xcf);
const VOPD3_OPCODE: Field = bits(23, 18);

/// Where the opcodes of a short format start among VOP3's.
#[inline(always)]
pub fn vop3_base(format: Format, target: &Target) -> u16 {
    match (format, target.generation()) {
        (Format::Vop2, _) => 0x100,
        (Format::Vop1, Gfx8 | Gfx9) => 0x140,
        (Format::Vop1, _) => 0x180,
        (Format::Vintrp, Gfx8 | Gfx9) => 0x270,
        (Format::Vintrp, _) => 0x200,
        _ => 0,
    }
}

/// The format and opcode that the bits have in this form.
#[inline(always)]
fn as_encoded(encoding: &Encoding, form: Form, target: &Target) -> (Format, u16) {
    match form {
        Form::Vop3 | Form::Vop3Dpp16 | Form::Vop3Dpp8 if encoding.format != Format::Vop3p => {
            (Format::Vop3, vop3_base(encoding.format, target) + encoding.opcode)
        }
        Form::Dual => (Format::Vopd, encoding.dual_opcode.into()),
        _ => (encoding.format, encoding.opcode),
    }
}

/// The length without extra words such as a literal or DPP controls.
pub fn len(encoding: &Encoding, form: Form, target: &Target) -> usize {
    header(as_encoded(encoding, form, target).0, target).len
}

#[inline(always)]
pub fn write(coder: &mut Coder<false>, form: Form) {
    let (format, opcode) = as_encoded(coder.encoding, form, coder.target);
    let header = header(format, coder.target);
    coder.len = header.len;
    if format != Format::Vopd {
        header.fields(opcode).into_iter().for_each(|(field, value)| coder.put(field, value));
    }
}

/// The header of a format that has all of it in its first word, and the format's length.
#[inline(always)]
pub fn first_word(format: Format, opcode: u16, target: &Target) -> (u64, usize) {
    let header = header(format, target);
    let mut word = [0];
    for (field, value) in header.fields(opcode) {
        field.write(&mut word, value);
    }
    (word[0], header.len)
}

/// Writes the header of a pair, and says whether it is the wide one.
pub fn dual<const DECODE: bool>(coder: &mut Coder<DECODE>, wide: &mut bool) {
    let narrow = header(Format::Vopd, coder.target);
    let opcode = coder.encoding.dual_opcode.into();
    if DECODE {
        *wide = coder.get(VOPD3_PREFIX.0) == VOPD3_PREFIX.1;
    }
    if *wide {
        coder.put(VOPD3_PREFIX.0, VOPD3_PREFIX.1);
        coder.put(VOPD3_OPCODE, opcode);
        coder.len = 12;
    } else {
        coder.put(bits(31, 16), narrow.prefix.into());
        coder.put(narrow.opcode, opcode);
    }
}

/// The instruction that the bits are if they have this format's prefix.
#[inline(always)]
fn find(format: Format, words: &Words, target: &Target) -> Option<(Format, &'static Encoding)> {
    let header = header(format, target);
    let set = target.instruction_set();
    let loads_scales = matches!(bits(23, 16).read(words), 0x35 | 0x3a | 0xac);
    if words[0] as u32 & header.mask != u32::from(header.prefix) << 16
        || header.tag.0.read(words) != header.tag.1
        || format == Format::Scaled && !loads_scales
    {
        return None;
    }
    let opcode = (header.opcode.read(words) | header.opcode_high.read(words) << header.opcode.width) as u16;
    let promoted = |short| {
        let encoding = set.by_opcode(short, opcode.checked_sub(vop3_base(short, target))?)?;
        encoding.has_form(Form::Vop3, target).then_some(encoding)
    };
    let encoding = match set.by_opcode(format, opcode) {
        None if format == Format::Vop3 => {
            [Format::Vopc, Format::Vop2, Format::Vop1, Format::Vintrp].into_iter().find_map(promoted)
        }
        encoding => encoding,
    };
    Some((format, encoding?))
}

/// Finds the instruction and its form.
pub fn read(words: &Words, target: &Target) -> Option<(&'static Encoding, Form)> {
    use Format::*;
    let set = target.instruction_set();
    if VOPD3_PREFIX.0.read(words) == VOPD3_PREFIX.1 && target.has(Feature::Vopd3) {
        return Some((set.by_opcode(Vopd, VOPD3_OPCODE.read(words) as u16)?, Form::Dual));
    }
    // The 32-bit formats have the same prefixes in every generation.
    let (format, encoding) = match words[0] as u32 >> 23 {
        0xfc..=0xff => find(Vop1, words, target),
        0xf8..=0xfb => find(Vopc, words, target),
        ..0xf8 => find(Vop2, words, target),
        0x17f => find(Sopp, words, target),
        0x17e => find(Sopc, words, target),
        0x17d => find(Sop1, words, target),
        0x160..0x17d => find(Sopk, words, target),
        0x100..0x160 => find(Sop2, words, target),
        prefix => {
            let candidates: &[Format] = match prefix >> 3 {
                0x36 => &[Ds],
                0x37 | 0x3b => &[Global, Scratch, Flat],
                0x33..=0x35 => &[Vop3, Scaled, Vop3p, Vintrp, Vinterp, Ldsdir, Vimage],
                _ => &[Smem, Vopd, Mtbuf, Mubuf, Mimg, Vsample, Vintrp, Exp],
            };
            candidates.iter().find_map(|format| find(*format, words, target))
        }
    }?;
    let long = matches!(format, Vop3 | Vop3p);
    let form = match if long { VOP3_SOURCES[0] } else { bits(8, 0) }.read(words) {
        _ if format == Vopd => Form::Dual,
        DPP16 if long && !encoding.has_attribute() => Form::Vop3Dpp16,
        DPP8 | DPP8_FETCH_INACTIVE if long && !encoding.has_attribute() => Form::Vop3Dpp8,
        _ if format != encoding.format => Form::Vop3,
        _ if !format.is_short_valu() => Form::Native,
        SDWA => Form::Sdwa,
        DPP16 => Form::Dpp16,
        DPP8 | DPP8_FETCH_INACTIVE => Form::Dpp8,
        _ => Form::Native,
    };
    encoding.has_form(form, target).then_some((encoding, form))
}
