//! Symbol names, as in section 5.1 of the ABI and as clang 22 spells them.
//!
//! The productions of the grammar call each other freely, so they are methods of one [`Mangler`], in a file for
//! each kind of thing that they spell.
//!
//! A signature is mangled as it was written, but a pattern keeps only what it means. So a name differs from clang's
//! where a signature holds a lambda or a `requires` expression, or qualifies a class template before a `::` more or less
//! than its scope needs. It is still unique.

mod mangler;
mod names;
mod operators;
mod terms;
mod types;
mod values;

use wavesmith_cxx_ast::{ClassId, FunctionId, Program, Ty, VariableId};

use crate::tables::{Adjustment, Form, TableGroup, Thunk};
use mangler::Mangler;

fn mangled(program: &Program, prefix: &str, write: impl FnOnce(&mut Mangler)) -> String {
    let mut mangler = Mangler::new(program);
    mangler.push(prefix);
    write(&mut mangler);
    mangler.text
}

/// A function's symbol. The form matters only for constructors and destructors.
pub fn function_name(program: &Program, function: FunctionId, form: Form) -> String {
    if program[function].symbol.is_some() {
        return program.names.show(program[function].symbol).into();
    }
    match names::plain_function_name(program, function) {
        Some(name) => program.names.show(name).into(),
        None => mangled(program, "_Z", |mangler| mangler.function_encoding(function, form)),
    }
}

pub fn variable_name(program: &Program, variable: VariableId) -> String {
    match names::plain_variable_name(program, variable) {
        Some(name) => program.names.show(name).into(),
        None => mangled(program, "_Z", |mangler| mangler.variable_name(variable)),
    }
}

/// The flag that says whether a static variable has been initialised.
pub fn guard_name(program: &Program, variable: VariableId) -> String {
    mangled(program, "_ZGV", |mangler| mangler.variable_name(variable))
}

/// A type alone, as it would stand in a symbol.
pub fn type_name(program: &Program, ty: Ty) -> String {
    mangled(program, "", |mangler| mangler.ty(ty))
}

pub fn table_name(program: &Program, class: ClassId) -> String {
    mangled(program, "_ZTV", |mangler| mangler.class_type(class))
}

pub fn vtt_name(program: &Program, class: ClassId) -> String {
    mangled(program, "_ZTT", |mangler| mangler.class_type(class))
}

/// One of the construction groups in the VTT of `complete`.
pub fn construction_table_name(program: &Program, complete: ClassId, group: &TableGroup) -> String {
    mangled(program, "_ZTC", |mangler| {
        mangler.class_type(complete);
        mangler.number(group.offset.into());
        mangler.push("_");
        mangler.class_type(group.class);
    })
}

pub fn thunk_name(program: &Program, function: FunctionId, form: Form, thunk: Thunk) -> String {
    let is_covariant = !thunk.result.is_none();
    mangled(program, if is_covariant { "_ZTc" } else { "_ZT" }, |mangler| {
        call_offset(mangler, thunk.this);
        if is_covariant {
            call_offset(mangler, thunk.result);
        }
        mangler.function_encoding(function, form);
    })
}

fn call_offset(mangler: &mut Mangler, adjustment: Adjustment) {
    mangler.push(if adjustment.position.is_some() { "v" } else { "h" });
    for number in std::iter::once(adjustment.fixed).chain(adjustment.position) {
        mangler.number(number.into());
        mangler.push("_");
    }
}
