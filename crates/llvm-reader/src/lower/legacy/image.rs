//! The image intrinsics of 2016, which take the address as one vector of dwords, laid out as the hardware
//! reads it. Today's take each coordinate apart, and name the image's dimensions.

use smallvec::SmallVec;
use wavesmith_ir::{ImageForm, Intrinsic, Opcode, Type, Value};
use wavesmith_support::Result;

use super::names::Style;
use crate::lower::{Lower, Typed};

const ALL_CHANNELS: u64 = 15;

#[derive(Default)]
struct Modifiers {
    dmask: u64,
    unorm: bool,
    is_array: bool,
    status: u64,
    policy: u64,
}

/// The dimensions of an image.
struct Shape {
    name: &'static str,
    coordinates: usize,
    /// The coordinates that have derivatives.
    axes: usize,
}

const PLAIN_SHAPES: [Shape; 3] = [
    Shape { name: "1d", coordinates: 1, axes: 1 },
    Shape { name: "2d", coordinates: 2, axes: 2 },
    Shape { name: "3d", coordinates: 3, axes: 3 },
];
/// The last has several samples a texel, and so cannot be filtered.
const ARRAY_SHAPES: [Shape; 3] = [
    Shape { name: "1darray", coordinates: 2, axes: 1 },
    Shape { name: "2darray", coordinates: 3, axes: 2 },
    Shape { name: "2darraymsaa", coordinates: 4, axes: 2 },
];

/// How many operands the address of `intrinsic` has.
fn address_len(intrinsic: Intrinsic, shape: &Shape) -> usize {
    if intrinsic == Intrinsic::IMAGE_GETRESINFO {
        return 1;
    }
    let words = |part: &str| match part {
        "o" | "b" | "c" | "l" | "cl" | "mip" => 1,
        "d" | "cd" => 2 * shape.axes,
        _ => 0,
    };
    shape.coordinates + intrinsic.name().split('.').map(words).sum::<usize>()
}

/// Gallium's targets say whether the image is an array, has samples, or is compared with.
fn for_target(intrinsic: Intrinsic, target: u64) -> (Intrinsic, Modifiers) {
    const RECTANGLE: u64 = 5;
    let is_shadow = matches!(target, 6..=8 | 11..=13 | 17);
    let intrinsic = match intrinsic.name().strip_prefix("image.sample") {
        Some(rest) if is_shadow => Intrinsic::named(&format!("image.sample.c{rest}")).unwrap_or(intrinsic),
        _ if intrinsic == Intrinsic::IMAGE_LOAD_MIP && matches!(target, 14 | 15) => Intrinsic::IMAGE_LOAD,
        _ => intrinsic,
    };
    let is_array = matches!(target, 9..=12 | 15..=17);
    (
        intrinsic,
        Modifiers { dmask: ALL_CHANNELS, unorm: target == RECTANGLE, is_array, ..Modifiers::default() },
    )
}

impl Lower {
    /// How many elements of `vector` there are up to the last one that may be defined.
    fn defined_lanes(&self, mut vector: Value) -> usize {
        let mut count = 0;
        let lanes = self.builder.ty(vector).lanes() as usize;
        for _ in 0..=lanes {
            let inst = &self.builder.body[vector];
            match inst.op {
                Opcode::Undef => return count,
                Opcode::Insert if self.builder.body[inst.args[1]].op == Opcode::Undef => {}
                Opcode::Insert => count = count.max(inst.index() as usize + 1),
                _ => break,
            }
            vector = inst.args[0];
        }
        lanes
    }

    fn old_modifiers(
        &self,
        intrinsic: Intrinsic,
        style: Style,
        rest: &[Typed],
    ) -> Result<(Intrinsic, Modifiers)> {
        let constants = rest.iter().map(|&flag| self.known(flag)).collect::<Result<SmallVec<[u64; 8]>>>()?;
        let [dmask, unorm, r128, da, glc, slc, tfe, lwe] = match (style, &constants[..]) {
            (Style::Target, &[target]) => return Ok(for_target(intrinsic, target)),
            (Style::FewFlags, &[dmask, r128, da, glc, slc]) => [dmask, 0, r128, da, glc, slc, 0, 0],
            (Style::Flags, all) => all.try_into().map_err(|_| self.misused())?,
            _ => return Err(self.misused()),
        };
        self.require_support(r128 == 0, "an image resource of 128 bits is not supported")?;
        let bits = |low: u64, high: u64| u64::from(low != 0) | u64::from(high != 0) << 1;
        let unorm = unorm != 0;
        let is_array = da != 0;
        Ok((intrinsic, Modifiers { dmask, unorm, is_array, status: bits(tfe, lwe), policy: bits(glc, slc) }))
    }

    /// The old hardware takes the dimensions from the resource, so any will do that pass every dword
    /// that the address has.
    pub(super) fn old_image(
        &mut self,
        intrinsic: Intrinsic,
        style: Style,
        ty: Type,
        values: &[Typed],
    ) -> Result<Value> {
        let stores = matches!(intrinsic, Intrinsic::IMAGE_STORE | Intrinsic::IMAGE_STORE_MIP);
        let samples = ["image.sample", "image.gather4", "image.getlod"]
            .iter()
            .any(|stem| intrinsic.name().starts_with(stem));
        let fixed = usize::from(stores) + 2 + usize::from(samples);
        let (values, rest) = values.split_at_checked(fixed).ok_or_else(|| self.misused())?;
        let (intrinsic, modifiers) = self.old_modifiers(intrinsic, style, rest)?;
        let (data, values) = values.split_at(usize::from(stores));
        let address = values[0].value;
        let lanes = values[0].ty.ir.lanes();
        self.require(
            values[0].ty.ir.element_bits() == 32 && ty.lanes() <= 4,
            "this is no image address or texel",
        )?;
        let shapes = match (modifiers.is_array, samples) {
            (false, _) => &PLAIN_SHAPES[..],
            (true, true) => &ARRAY_SHAPES[..2],
            (true, false) => &ARRAY_SHAPES[..],
        };
        // No instruction reads more than four dwords, unless it samples.
        let defined = self.defined_lanes(address);
        let most = if samples { usize::MAX } else { 4 };
        let possible = || shapes.iter().filter(|shape| address_len(intrinsic, shape) <= most);
        let shape =
            possible().find(|shape| address_len(intrinsic, shape) >= defined).or(possible().next_back());
        let shape = shape.ok_or_else(|| self.misused())?;
        let form = ImageForm::named(shape.name).ok_or_else(|| self.misused())?.guessed();
        let mut operands = SmallVec::<[Value; 24]>::new();
        operands.push(self.builder.int(Type::I32, form.0.into()));
        operands.extend(data.iter().map(|data| data.value));
        operands.push(self.builder.int(Type::I32, modifiers.dmask));
        for lane in 0..address_len(intrinsic, shape) as u32 {
            operands.push(if lane < lanes {
                self.builder.extract(address, lane)
            } else {
                self.builder.undef(Type::I32)
            });
        }
        operands.push(self.descriptor(values[1], 8)?);
        if samples {
            operands.push(self.descriptor(values[2], 4)?);
            operands.push(self.builder.int(Type::I1, modifiers.unorm.into()));
        }
        operands.extend([modifiers.status, modifiers.policy].map(|bits| self.builder.int(Type::I32, bits)));
        if modifiers.status == 0 || ty == Type::VOID {
            return Ok(self.builder.intrinsic(intrinsic, ty, &operands));
        }
        // The status took the register after the data.
        let [texel, status] = self.builder.intrinsic_with_results(intrinsic, [ty, Type::I32], &operands);
        let lane =
            if intrinsic.name().starts_with("image.gather4") { 4 } else { modifiers.dmask.count_ones() };
        if lane >= ty.lanes() || ty.element_bits() != 32 {
            return Ok(texel);
        }
        let status = self.builder.bitcast(ty.element(), status);
        Ok(self.builder.insert(texel, status, lane))
    }
}
