//! How each value is used. One forward sweep over the function finds it.

use wavesmith_ir::{self as ir, Body, Loops, Opcode, Uniformity, Value};
use wavesmith_isa::Target;
use wavesmith_mir::refill;

use crate::analysis::scalar_loads;

#[derive(Clone, Copy, Default)]
pub struct Uses {
    /// It saturates.
    pub count: u8,
    /// Whether any use is not a sign extension.
    pub other_than_sext: bool,
    /// Whether it is defined in a divergent loop and used after it.
    pub after_divergent_loop: bool,
    /// Whether it is used in a loop that it is defined before.
    pub in_later_loop: bool,
    /// A guess at whether it will end up in a VGPR. It only decides where block parameters live.
    pub in_vgpr: bool,
    /// Whether it is an accumulator that stays in AGPRs.
    pub accumulates: bool,
}

/// Fills `uses` with an entry for each value.
pub fn count(uses: &mut Vec<Uses>, body: &Body, loops: &Loops, uniformity: &Uniformity, target: &Target) {
    refill(uses, body.insts.len(), Uses::default());
    let uses = &mut uses[..];

    let has_loops = !loops.is_empty();
    for block in body.block_ids() {
        let id = loops.loop_of(block);
        let loop_start = if id.is_some() { body.blocks[loops[id].header.index()].start } else { 0 };
        let add_use = |entry: &mut Uses, used: Value, user: Opcode| {
            entry.count = entry.count.saturating_add(1);
            entry.other_than_sext |= user != Opcode::SExt;
            if has_loops {
                entry.after_divergent_loop |= uniformity.has_left_loop(used, block);
                entry.in_later_loop |= used.0 < loop_start;
            }
        };
        for value in body.values(block) {
            let inst = &body[value];
            let operands = body.operands(inst);
            let mut in_vgpr = uniformity.is_divergent(value) || has_no_scalar_form(body, inst, target);
            for &operand in operands.iter().filter(|operand| operand.is_some()) {
                let entry = &mut uses[operand.index()];
                add_use(entry, operand, inst.op);
                in_vgpr |= entry.in_vgpr;
            }
            if let Some(intrinsic) = inst.intrinsic() {
                in_vgpr &= intrinsic.lanes() != ir::Lanes::Uniform;
            }
            uses[value.index()].in_vgpr |= in_vgpr;
        }
        for edge in body.edges(block) {
            for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                add_use(&mut uses[arg.index()], arg, Opcode::Jump);
                uses[param.index()].in_vgpr |= uses[arg.index()].in_vgpr;
            }
        }
    }
}

fn has_no_scalar_form(body: &Body, inst: &ir::Inst, target: &Target) -> bool {
    use Opcode::*;
    match inst.op {
        Load => !scalar_loads::is_possible(body, inst, target),
        InsertDyn => true,
        FAdd | FSub | FMul | Fma | FNeg | FAbs | CopySign | FMin | FMax | Canonicalize => true,
        Floor | Ceil | FTrunc | RoundEven | Ldexp | FrexpMant | FrexpExp | IsFpClass | FCmp => true,
        FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => true,
        _ => false,
    }
}
