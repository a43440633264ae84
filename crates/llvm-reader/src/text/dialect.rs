//! The IR of 2016, which has the syntax of LLVM 14's typed pointers and other meanings.
//!
//! Address space 0 was private memory, 2 constant, 4 flat and 5 the global data share. A function with
//! no convention was a kernel, unless `"ShaderType"` made it a shader, and `byval` put a shader's pointer
//! in SGPRs.

use memchr::memmem;
use wavesmith_ir::{Convention, Linkage, Opcode, Space};

use super::Parser;
use super::outline::{Entity, Kind, Outline};
use crate::lower::attributes::FunctionAttributes;
use crate::lower::intrinsic::{Builtin, Generic};
use crate::lower::{Signature, Ty};

#[rustfmt::skip]
const RETIRED_PREFIXES: [&[u8]; 8] = [
    b"llvm.SI.", b"llvm.AMDGPU.", b"llvm.r600.read.", b"llvm.amdgcn.break", b"llvm.amdgcn.else.break",
    b"llvm.amdgcn.image.load.v", b"llvm.amdgcn.image.load.mip.v", b"llvm.amdgcn.image.store.v",
];

/// The data layout decides. Without one, a module is old if it declares an intrinsic of that time and
/// has no opaque pointer.
pub fn is_from_2016(outline: &Outline, text: &[u8]) -> bool {
    if let Some(layout) = outline.data_layout {
        return layout.starts_with(b"e-p:32:32");
    }
    let is_retired = |entity: &Entity| {
        entity.kind == Kind::Declaration
            && RETIRED_PREFIXES.iter().any(|prefix| entity.name.starts_with(prefix))
    };
    let is_opaque = |at: usize| matches!(text[..at].last(), Some(b' ' | b'('));
    let is_comment =
        |at: usize| text[..at].rsplit(|&byte| byte == b'\n').next().is_some_and(|line| line.contains(&b';'));
    outline.entities.iter().any(is_retired)
        && !memmem::find_iter(text, "ptr ").any(|at| is_opaque(at) && !is_comment(at))
}

/// The functions of the C library that the code generator took for instructions.
pub fn library_function(name: &[u8]) -> Option<Builtin> {
    let op = match name.strip_suffix(b"f").unwrap_or(name) {
        b"fabs" => Opcode::FAbs,
        b"floor" => Opcode::Floor,
        b"ceil" => Opcode::Ceil,
        b"sqrt" => Opcode::Sqrt,
        _ => return None,
    };
    Some(Builtin::Generic(Generic::Float(op, 1)))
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

impl Parser<'_, '_> {
    /// Today's number of an address space.
    #[inline]
    pub fn space(&self, written: Space) -> Space {
        match written.0 {
            _ if !self.is_from_2016 => written,
            0 => Space::PRIVATE,
            2 => Space::CONSTANT,
            4 => Space::FLAT,
            5 => Space::REGION,
            _ => written,
        }
    }

    /// Gives a definition the convention that it had without saying so.
    pub fn imply_convention(
        &mut self,
        function: usize,
        signature: &Signature,
        attributes: &FunctionAttributes,
    ) {
        let data = &mut self.lower.module.functions[function];
        if data.convention != Convention::C {
            return;
        }
        let is_called = || memmem::find_iter(self.cursor.bytes, &format!("@{}(", data.name)).count() > 1;
        data.convention = match attributes.ir.number("ShaderType") {
            Some(0) => Convention::Ps,
            Some(1) => Convention::Vs,
            Some(2) => Convention::Gs,
            _ if signature.result == Ty::VOID && data.linkage == Linkage::External && !is_called() => {
                Convention::Kernel
            }
            _ => Convention::C,
        };
    }
}
