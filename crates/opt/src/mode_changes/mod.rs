//! Decides which float operations state a rounding mode.
//!
//! Passes take float arithmetic to be pure and to round to nearest, unless it states a [`Rounding`]. In a
//! module that writes the MODE register, every operation that could see the change gets one, so that it keeps
//! its place between the writes. In a function that no change can reach, stating the default is dropped.

use wavesmith_ir::{Body, Inst, Intrinsic, ModeField, Module, Opcode::*, Payload, Rounding, Value};

fn sets_mode(body: &Body) -> bool {
    let mut writes = body.insts.iter().filter(|inst| inst.intrinsic() == Some(Intrinsic::S_SETREG));
    writes.any(|write| {
        let field = body.operands(write).first().and_then(|&field| body.constant(field));
        field.is_some_and(|field| ModeField::ROUNDING_AND_DENORMALS.overlaps(field))
    })
}

pub fn state_roundings(module: &mut Module) {
    let is_concerned = |inst: &Inst| {
        inst.payload != Payload::NONE
            && (inst.rounding().is_some() || inst.intrinsic() == Some(Intrinsic::S_SETREG))
    };
    if !module.functions.iter().any(|function| function.body.insts.iter().any(is_concerned)) {
        return;
    }
    let module_sets_mode = module.functions.iter().any(|function| sets_mode(&function.body));
    for function in &mut module.functions {
        let body = &mut function.body;
        if !module_sets_mode && body.insts.iter().all(|inst| inst.rounding().is_none()) {
            continue;
        }
        let runs_other_code =
            body.insts.iter().any(|inst| matches!(inst.op, Call | CallIndirect | InlineAsm));
        let meets_others = runs_other_code || !function.convention.is_entry();
        let sets_own_mode = sets_mode(body);
        if !sets_own_mode && !meets_others {
            relax(body);
        } else if module_sets_mode {
            constrain(body);
        }
    }
}

/// A wave starts out rounding to nearest. Where that never changes, there is no need to state it.
fn relax(body: &mut Body) {
    for inst in &mut body.insts {
        if matches!(inst.rounding(), Some(Rounding::NEAREST | Rounding::Dynamic)) {
            inst.payload = Payload::NONE;
        }
    }
}

/// Makes every operation that depends on the mode say so.
fn constrain(body: &mut Body) {
    for value in (0..body.insts.len()).map(Value::new) {
        let inst = body[value];
        let rounding = match inst.op {
            _ if inst.rounding().is_some() => continue,
            // It is one instruction, which ignores the mode.
            RoundEven => continue,
            op if op.follows_rounding_mode() => Rounding::Dynamic,
            // A constant divisor needs no floats.
            UDiv | SDiv | URem | SRem if body.constant(inst.args[1]).is_some() => continue,
            op if op.expands_for_nearest() => Rounding::NEAREST,
            _ => continue,
        };
        if body[inst.args[0]].ty.element_bits() <= 64 {
            body[value].payload = rounding.into();
        }
    }
}
