//! What is known of a call before it runs.

use wavesmith_cxx_ast::{AddressBase, BuiltinId, Cast, Constant, ExprId, ExprKind, Program};
use wavesmith_cxx_lex::Flags;
use wavesmith_isa::Target;

use crate::builtin::{Builtin, Setting, describe};

/// Whether the target has it, for `__has_builtin` and `__builtin_amdgcn_is_invocable`.
pub fn is_available(builtin: BuiltinId, target: Option<&Target>) -> bool {
    let Builtin::Amdgcn(info) = describe(builtin) else { return true };
    info.is_supported() && target.is_none_or(|target| info.missing_feature(target).is_none())
}

/// The characters before the first zero, if the pointer is known to point into a narrow string literal.
pub fn string_literal(program: &Program, mut pointer: ExprId) -> Option<Vec<u8>> {
    let (text, offset) = loop {
        match program[pointer].kind {
            ExprKind::Decay(operand) | ExprKind::Cast(Cast::Pointer, operand) => pointer = operand,
            ExprKind::Reinterpret(operand) => pointer = operand,
            ExprKind::Text(text) => break (text, 0),
            ExprKind::Constant(constant) => {
                let Constant::Address(address) = &program[constant] else { return None };
                let AddressBase::Text(text) = address.base else { return None };
                break (text, usize::try_from(address.offset).ok()?);
            }
            _ => return None,
        }
    };
    let text = &program[text];
    if text.element.bytes() != 1 {
        return None;
    }
    Some(text.units.get(offset..)?.iter().take_while(|&&unit| unit != 0).map(|&unit| unit as u8).collect())
}

/// The value of a call that the target and the options decide, such as `__builtin_amdgcn_wavefrontsize()`.
pub fn known_value(
    builtin: BuiltinId,
    arguments: &[ExprId],
    program: &Program,
    target: Option<&Target>,
    flags: &Flags,
) -> Option<u64> {
    let holds = match describe(builtin) {
        Builtin::Query(Setting::ProcessorIs) => {
            let name = string_literal(program, *arguments.first()?)?;
            target.is_some_and(|target| target.processor().name.as_bytes() == name)
        }
        Builtin::Query(Setting::RelaxedMath) => flags.unsafe_math,
        Builtin::Query(Setting::FiniteMath) => flags.finite_math,
        Builtin::Query(Setting::UniformWorkgroups) => has_uniform_workgroups(flags),
        Builtin::Query(Setting::UnsafeFloatAtomics) => flags.unsafe_float_atomics,
        Builtin::Query(Setting::FlushesDenormals) => flags.flush_denormals,
        Builtin::Amdgcn(info) if arguments.is_empty() && info.intrinsic() == Some("wavefrontsize") => {
            return target.map(|target| target.wave_size().into());
        }
        _ => return None,
    };
    Some(holds.into())
}

/// Whether every launch has only whole workgroups.
pub fn has_uniform_workgroups(flags: &Flags) -> bool {
    flags.is_hip() || flags.uniform_workgroups || flags.opencl_version < Some(200)
}
