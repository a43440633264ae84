//! Which function has which slot.

use rustc_hash::FxHashSet;
use wavesmith_cxx_ast::{ClassId, DeclName, FunctionId, Owner, Program};

use super::entries::Form;
use crate::layout::base_offset;

#[derive(Clone, Copy)]
pub struct Slot {
    /// The last function along the chain of primary bases that is called through the slot.
    pub function: FunctionId,
    /// How many primary bases down that function is declared.
    pub depth: usize,
    pub form: Form,
}

/// Whether `function` is `other`, or overrides it directly or not.
pub fn overrides(program: &Program, function: FunctionId, other: FunctionId) -> bool {
    if function == other {
        return true;
    }
    let mut seen = FxHashSet::default();
    let mut pending = program[function].overrides.clone();
    while let Some(next) = pending.pop() {
        if next == other {
            return true;
        }
        if seen.insert(next) {
            pending.extend(&program[next].overrides);
        }
    }
    false
}

/// The class to which a function returns a pointer or a reference.
pub fn result_class(program: &Program, function: FunctionId) -> Option<ClassId> {
    let result = program.signature_of(function).result;
    program.class_of(program.pointee(result).or(program.referent(result))?)
}

/// Where the result of `overridden` lies in that of `function`, as [`base_offset`] gives it.
pub fn result_offset(
    program: &Program,
    function: FunctionId,
    overridden: FunctionId,
) -> (Option<ClassId>, u64) {
    let classes = result_class(program, function).zip(result_class(program, overridden));
    classes.and_then(|(derived, base)| base_offset(program, derived, base)).unwrap_or((None, 0))
}

/// The class, its primary base, that one's primary base, and so on.
fn primary_chain(program: &Program, class: ClassId) -> Vec<ClassId> {
    std::iter::successors(Some(class), |&link| Some(program[link].layout.primary_base?.0)).collect()
}

/// The slots of a class's primary table.
pub fn slots(program: &Program, class: ClassId) -> Vec<Slot> {
    let mut slots = Vec::<Slot>::new();
    for (depth, class) in primary_chain(program, class).into_iter().enumerate().rev() {
        for &function in &program[class].virtual_functions {
            let name = program[function].name;
            let is_overridden = |slot: &&Slot| {
                program[slot.function].name == name && overrides(program, function, slot.function)
            };
            let nearest = slots.iter().filter(is_overridden).min_by_key(|slot| slot.depth);
            match nearest.map(|slot| slot.function) {
                Some(overridden) if result_offset(program, function, overridden) == (None, 0) => {
                    for slot in slots.iter_mut().filter(|slot| slot.function == overridden) {
                        *slot = Slot { function, depth, form: slot.form };
                    }
                }
                _ => {
                    slots.push(Slot { function, depth, form: Form::Complete });
                    if name == DeclName::Destructor {
                        slots.push(Slot { function, depth, form: Form::Deleting });
                    }
                }
            }
        }
    }
    slots
}

/// How many entries past the address point of its own class's table a virtual function stands.
pub fn slot_of(program: &Program, function: FunctionId, form: Form) -> u32 {
    let Owner::Class(class) = program[function].owner else { unreachable!("a virtual function is a member") };
    let index = slots(program, class).iter().position(|slot| slot.function == function && slot.form == form);
    index.expect("a virtual function has a slot") as u32
}
