//! The IR of 2016, which has the syntax of LLVM 14's typed pointers and other meanings.
//!
//! Address space 0 was private memory, 2 constant, 4 flat and 5 the global data share. A function with
//! no convention was a kernel, unless `"ShaderType"` made it a shader, and `byval` put a shader's pointer
//! in SGPRs.

use wavesmith_ir::{Attributes, Convention, Opcode, Space};

#[rustfmt::skip]
const RETIRED_PREFIXES: [&[u8]; 8] = [
    b"llvm.SI.", b"llvm.AMDGPU.", b"llvm.r600.read.", b"llvm.amdgcn.break", b"llvm.amdgcn.else.break",
    b"llvm.amdgcn.image.load.v", b"llvm.amdgcn.image.load.mip.v", b"llvm.amdgcn.image.store.v",
];

pub fn is_old_data_layout(layout: &[u8]) -> bool {
    layout.starts_with(b"e-p:32:32")
}

/// Whether a declaration of this name shows that its module is of that time.
pub fn is_old_intrinsic(name: &[u8]) -> bool {
    RETIRED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Today's number of an address space.
pub fn space(written: Space) -> Space {
    match written.0 {
        0 => Space::PRIVATE,
        2 => Space::CONSTANT,
        4 => Space::FLAT,
        5 => Space::REGION,
        _ => written,
    }
}

/// The kind of shader that a function's attributes make it, if any.
pub fn shader_convention(attributes: &Attributes) -> Option<Convention> {
    match attributes.number("ShaderType")? {
        0 => Some(Convention::Ps),
        1 => Some(Convention::Vs),
        2 => Some(Convention::Gs),
        _ => None,
    }
}

/// The functions of the C library that the code generator took for instructions. Each has one operand.
pub fn library_function(name: &[u8]) -> Option<Opcode> {
    Some(match name.strip_suffix(b"f").unwrap_or(name) {
        b"fabs" => Opcode::FAbs,
        b"floor" => Opcode::Floor,
        b"ceil" => Opcode::Ceil,
        b"sqrt" => Opcode::Sqrt,
        _ => return None,
    })
}

/// Constraints named registers as in `{VGPR7}`, `{SGPR0_SGPR1}` and `{VCC}`.
pub fn rename_registers(constraints: &str) -> String {
    let rename = |constraint: &str| {
        let (modifiers, name) = constraint.strip_suffix('}')?.split_once('{')?;
        let Some((bank, rest)) = name.split_once("GPR") else { return Some(constraint.to_lowercase()) };
        let first = rest.split('_').next()?;
        let last = name.rsplit("GPR").next()?;
        let bank = bank.to_lowercase();
        Some(if first == last {
            format!("{modifiers}{{{bank}{first}}}")
        } else {
            format!("{modifiers}{{{bank}[{first}:{last}]}}")
        })
    };
    constraints.split(',').map(|own| rename(own).unwrap_or_else(|| own.into())).collect::<Vec<_>>().join(",")
}
