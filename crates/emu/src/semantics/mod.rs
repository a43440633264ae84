//! What each instruction does.
//!
//! [`bind`] looks at an instruction's opcode, operands and modifiers once, and returns an [`Action`]: a closure
//! that runs it. Each family of instructions has a module with a `bind` of its own.

mod access;
mod action;
mod address;
mod atomic;
mod barriers;
mod bfloat;
mod binder;
mod buffer;
mod compare;
mod control;
mod convert;
mod copies;
#[cfg(test)]
mod coverage;
mod cross_lane;
mod division;
mod dot;
mod e5m3;
mod float;
mod global;
mod graphics;
mod integer;
mod kernel;
mod lane_function;
mod lds;
mod legacy;
mod matrix;
mod microscale;
mod mixed;
mod operand;
mod packed;
mod part;
mod request;
mod resource;
mod restrictions;
mod scalar;
mod scalar_memory;
mod shared;
mod shortcut;
mod tensor;
mod transpose;
mod vector;
mod wave_sync;
mod widen;

pub(crate) use action::Action;
pub(crate) use binder::{Binder, misses_bf16_constant};
pub(crate) use graphics::shape_by_resource;
pub(crate) use operand::scalar_slot;
pub(crate) use shared::{Shared, Traffic};

use crate::class::{Class, Traits, Unit};
use crate::opcode::image::image_operation;

/// `None` if the emulator lacks the instruction, or the operands are not of the kinds that it takes.
pub(crate) fn bind(binder: &Binder, class: &Class) -> Option<Action> {
    match class.unit {
        _ if class.has(Traits::ASYNCHRONOUS) => copies::bind(binder),
        // Scalar float instructions share the vector ALU's functions.
        Unit::Scalar => {
            scalar::bind(binder).or_else(|| control::bind(binder)).or_else(|| vector::bind(binder))
        }
        Unit::Vector if class.has(Traits::INTERPOLATES) => graphics::interpolate::bind(binder),
        Unit::Vector => cross_lane::bind(binder)
            .or_else(|| packed::bind(binder))
            .or_else(|| microscale::bind(binder))
            .or_else(|| widen::bind(binder))
            .or_else(|| vector::bind(binder)),
        Unit::Matrix => matrix::bind(binder),
        Unit::ScalarMemory => scalar_memory::bind(binder, class.has(Traits::BUFFER)),
        Unit::Lds => lds::bind(binder),
        Unit::Attribute => graphics::interpolate::bind_load(binder),
        Unit::Export => graphics::export::bind(binder),
        Unit::VectorMemory if image_operation(binder.op()).is_some() => graphics::image::bind(binder),
        Unit::VectorMemory if class.has(Traits::BUFFER) => buffer::bind(binder),
        Unit::VectorMemory if class.has(Traits::SCRATCH) => {
            global::bind(binder, Some(request::Space::Private))
        }
        Unit::VectorMemory => global::bind(binder, Some(request::Space::Global)),
        Unit::Flat => global::bind(binder, None),
    }
}
