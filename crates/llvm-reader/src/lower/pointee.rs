//! Names what a kernel's pointers point to, so that a launch can refuse an array of another type.
//!
//! LLVM's pointers have no pointee, so this goes by the loads and stores. Optimisers move any data as
//! integers, which therefore say nothing. A pointer is named only if every access that is seen has one float type.

use wavesmith_ir::{Function, Intrinsic, Opcode, Type, Value};

use super::types::Types;

pub fn name_pointees(kernel: &mut Function, types: &Types) {
    const NO_ARGUMENT: u16 = u16::MAX;
    let Function { body, kernel_args: arguments, .. } = kernel;
    if arguments.len() >= NO_ARGUMENT.into()
        || arguments.iter().all(|argument| !argument.type_name.is_empty())
    {
        return;
    }
    // For each value, the argument that it is derived from.
    let mut origins = vec![NO_ARGUMENT; body.insts.len()];
    // For each argument, the type of its accesses, which is void if they differ.
    let mut elements: Vec<Option<Type>> = vec![None; arguments.len()];
    for (index, inst) in body.insts.iter().enumerate().filter(|(_, inst)| !inst.op.is_numeric()) {
        let origin = |value: Value| origins.get(value.index()).copied().unwrap_or(NO_ARGUMENT);
        let accessed = match inst.op {
            Opcode::PtrAdd | Opcode::AddrSpaceCast => {
                origins[index] = origin(inst.args[0]);
                continue;
            }
            Opcode::Load
                if inst.ty.is_ptr()
                    && body[inst.args[0]].intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR) =>
            {
                let found = arguments
                    .binary_search_by_key(&(inst.access().offset as u32), |argument| argument.offset);
                origins[index] = found.map_or(NO_ARGUMENT, |argument| argument as u16);
                continue;
            }
            Opcode::Load | Opcode::Atomic | Opcode::CmpXchg => inst.ty.element(),
            Opcode::Store => body[inst.args[2]].ty.element(),
            _ => continue,
        };
        if let Some(element) = elements.get_mut(usize::from(origin(inst.args[0]))) {
            *element =
                Some(if element.is_none_or(|earlier| earlier == accessed) { accessed } else { Type::VOID });
        }
    }
    for (argument, element) in arguments.iter_mut().zip(elements) {
        let is_unnamed_pointer = argument.param.ty.is_ptr() && argument.type_name.is_empty();
        if let Some(element) = element.filter(|element| element.is_float())
            && is_unnamed_pointer
        {
            argument.type_name = ["ptr to ", &types.name(element.into())].concat();
        }
    }
}
