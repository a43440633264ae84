//! GNU attributes, `[[…]]` and `alignas`.

use wavesmith_ir::{Inline, Space, Unroll};
use wavesmith_support::Result;

use super::{At, Parser};
use crate::flags::Severity;
use crate::token::Kind;
use crate::types::{Scalar, Ty};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Marks: u16 {
        const KERNEL = 1;
        const DEVICE = 1 << 1;
        const HOST = 1 << 2;
        const SHARED = 1 << 3;
        const CONSTANT = 1 << 4;
        const PACKED = 1 << 5;
        const OVERLOADABLE = 1 << 6;
        const WEAK = 1 << 7;
        const USED = 1 << 8;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub marks: Marks,
    pub align: u32,
    pub inline: Inline,
    pub unroll: Unroll,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub flat_workgroup_size: Option<(u32, u32)>,
    pub waves_per_eu: Option<(u32, Option<u32>)>,
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
    /// These change a type, and are taken when they have.
    pub space: Option<Space>,
    vector: Option<(VectorSize, At)>,
}

#[derive(Clone, Copy)]
enum VectorSize {
    Lanes(u32),
    Bytes(u32),
}

const MAX_LANES: u32 = 1024;

const EFFECTIVE: [&str; 22] = [
    "global",
    "device",
    "host",
    "shared",
    "constant",
    "packed",
    "overloadable",
    "weak",
    "used",
    "aligned",
    "always_inline",
    "noinline",
    "opencl_unroll_hint",
    "reqd_work_group_size",
    "amdgpu_flat_work_group_size",
    "launch_bounds",
    "amdgpu_waves_per_eu",
    "amdgpu_num_vgpr",
    "amdgpu_num_sgpr",
    "address_space",
    "ext_vector_type",
    "vector_size",
];
/// Hints, which may be ignored.
const HARMLESS: [&str; 25] = [
    "const",
    "pure",
    "unused",
    "maybe_unused",
    "nothrow",
    "noreturn",
    "convergent",
    "noduplicate",
    "deprecated",
    "fallthrough",
    "likely",
    "unlikely",
    "nodiscard",
    "warn_unused_result",
    "may_alias",
    "nonnull",
    "hot",
    "cold",
    "flatten",
    "nodebug",
    "visibility",
    "work_group_size_hint",
    "vec_type_hint",
    "amdgpu_max_num_work_groups",
    "target",
];

fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

pub fn is_known_attribute(name: &str) -> bool {
    EFFECTIVE.contains(&bare(name)) || HARMLESS.contains(&bare(name))
}

/// A count of 0 asks for all iterations.
pub fn unrolling(count: u32) -> Unroll {
    match count {
        0 => Unroll::Full,
        1 => Unroll::Never,
        _ => Unroll::Times(count.min(u16::MAX.into()) as u16),
    }
}

impl Parser<'_> {
    /// Reads any attributes that come, and says whether there were some.
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<bool> {
        let start = self.pos;
        while matches!(self.peek().text(), "__attribute__" | "alignas")
            || (self.peek().is("[") && self.peek_second().is("["))
        {
            self.attribute_list(attributes)?;
        }
        Ok(self.pos != start)
    }

    fn attribute_list(&mut self, attributes: &mut Attributes) -> Result<()> {
        let at = self.at();
        if self.eat("alignas") {
            self.expect("(")?;
            let align =
                if self.at_type() { self.type_name().map(|ty| self.types.align(ty))? } else { self.count()? };
            self.set_alignment(attributes, align, at)?;
            return self.expect(")");
        }
        let (open, close) = if self.eat("__attribute__") { ("(", ")") } else { ("[", "]") };
        self.expect(open)?;
        self.expect(open)?;
        while !self.eat(close) {
            if !self.eat(",") {
                self.attribute(attributes)?;
            }
        }
        self.expect(close)
    }

    fn set_alignment(&self, attributes: &mut Attributes, align: u32, at: At) -> Result<()> {
        attributes.align = attributes.align.max(align);
        if align.is_power_of_two() {
            Ok(())
        } else {
            Err(self.error(at, "an alignment must be a power of two"))
        }
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        if self.peek_second().is("::") {
            self.pos += 2;
        }
        if self.peek().kind != Kind::Word {
            return Err(self.expected("an attribute"));
        }
        let (at, name) = (self.at(), self.spelling(self.at()));
        self.pos += 1;
        if !EFFECTIVE.contains(&bare(&name)) {
            if !is_known_attribute(&name) {
                self.warn(
                    "unknown-attributes",
                    Severity::Warning,
                    *self.error(at, format!("the attribute `{name}` is ignored")),
                );
            }
            return if self.peek().is("(") { self.skip_brackets() } else { Ok(()) };
        }
        let numbers = if self.eat("(") { self.list(")", Self::count)? } else { Vec::new() };
        let limit = |number: u32| Some(number).filter(|&number| number != 0);
        match (bare(&name), &numbers[..]) {
            ("global", []) => attributes.marks |= Marks::KERNEL,
            (
                mark @ ("device" | "host" | "shared" | "constant" | "packed" | "overloadable" | "weak"
                | "used"),
                [],
            ) => {
                attributes.marks |= Marks::from_name(&mark.to_uppercase()).unwrap_or_default();
            }
            ("aligned", [] | [_]) => {
                self.set_alignment(attributes, numbers.first().copied().unwrap_or(16), at)?
            }
            ("always_inline", []) => attributes.inline = Inline::Always,
            ("noinline", []) => attributes.inline = Inline::Never,
            ("opencl_unroll_hint", [] | [_]) => {
                attributes.unroll = unrolling(numbers.first().copied().unwrap_or(0))
            }
            ("reqd_work_group_size", &[x @ 1..=1024, y @ 1..=1024, z @ 1..=1024]) => {
                attributes.required_workgroup_size = Some([x, y, z])
            }
            ("amdgpu_flat_work_group_size", &[least, most]) if least <= most => {
                attributes.flat_workgroup_size = limit(least).map(|_| (least, most))
            }
            ("launch_bounds", &[most @ 1..=u32::MAX, ref rest @ ..]) => {
                attributes.flat_workgroup_size = Some((1, most));
                attributes.waves_per_eu = rest.first().and_then(|&least| Some((limit(least)?, None)));
            }
            ("amdgpu_waves_per_eu", &[least, ref most @ ..]) => {
                attributes.waves_per_eu =
                    limit(least).map(|least| (least, most.first().copied().and_then(limit)));
            }
            ("amdgpu_num_vgpr", &[count]) => attributes.max_vgprs = limit(count),
            ("amdgpu_num_sgpr", &[count]) => attributes.max_sgprs = limit(count),
            ("address_space", &[space @ 0..=6]) => attributes.space = Some(Space(space as u8)),
            ("ext_vector_type", &[lanes]) => attributes.vector = Some((VectorSize::Lanes(lanes), at)),
            ("vector_size", &[bytes]) => attributes.vector = Some((VectorSize::Bytes(bytes), at)),
            _ => return Err(self.error(at, format!("`{name}` does not take these arguments"))),
        }
        Ok(())
    }

    /// Applies the attributes that belong to a type, and removes them.
    pub(super) fn attributed(&self, mut ty: Ty, attributes: &mut Attributes) -> Result<Ty> {
        ty.space = attributes.space.take().or(ty.space);
        let Some((size, at)) = attributes.vector.take() else { return Ok(ty) };
        let element = ty.scalar().filter(|&scalar| scalar != Scalar::Bool);
        let element = element.ok_or_else(|| self.type_error(at, "there are no vectors of {}", ty))?;
        let lanes = match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) if bytes.is_multiple_of(element.bits() / 8) => {
                bytes / (element.bits() / 8)
            }
            VectorSize::Bytes(_) => 0,
        };
        if !(1..=MAX_LANES).contains(&lanes) {
            return Err(self.error(at, format!("a vector has from 1 to {MAX_LANES} whole elements")));
        }
        Ok(Ty::vector(element, lanes as u16).within(ty))
    }
}
