//! How a shader starts and ends. Its inputs lie where [`crate::stage`] says. If it returns values, it
//! leaves them in registers and runs off its end, into code that the driver appends.

use wavesmith_ir::{self as ir, Block, Intrinsic as I, Opcode, Param, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use super::Selector;
use super::entry::Receiver;
use super::modes::Mode;
use super::value::{Piece, Pieces};
use crate::abi::passed_dwords;
use crate::mir::{Bank, Inst, Kind, Marks, Opd};
use crate::stage::result_bank;

/// The bits of an input that count the lanes to start.
const LANE_COUNT_BITS: u32 = 7;

impl Selector<'_> {
    pub(super) fn enter_shader(&mut self) -> Result<()> {
        let (stage, mut receiver) = (&self.s.inputs.stage, Receiver(Default::default()));
        if stage.has_buffer_pointer {
            self.registers.buffer_ptr = Some(self.receive(&mut receiver, Operand::sgpr(0, 2)));
        }
        let mut received = Vec::new();
        for (value, &register) in self.body.params(Block(0)).zip(&stage.params) {
            if self.is_used(value) {
                let dwords: Pieces = (0..register.len())
                    .step_by(32)
                    .map(|first| register.part(first, (register.len() - first).min(32)))
                    .flat_map(|part| Piece::all(self.receive(&mut receiver, part.operand())))
                    .collect();
                received.push((value, dwords));
            }
        }
        // The scalar copies come first: a spill may need one of their registers.
        let (scalar, vector): (Vec<Inst>, _) =
            receiver.0.into_iter().partition(|copy| self.code.bank(copy.dst[0]) == Bank::Scalar);
        self.code.insts.extend(scalar);
        self.initialise_exec(&received)?;
        self.start_lanes();
        // Nothing else is in the registers yet, so all their lanes can be copied without further ado.
        let (ops, all_lanes) =
            (self.lane_mask, received.iter().any(|(value, _)| self.mode_of(*value) != Mode::Exact));
        let saved = all_lanes.then(|| self.sgpr(self.mask_len()));
        saved.into_iter().for_each(|saved| self.push_control(ops.or_save, saved, &[Opd::int(-1)]));
        self.code.insts.extend(vector);
        saved.into_iter().for_each(|saved| self.push_control(ops.mov, ops.exec, &[saved]));
        for (value, dwords) in received {
            self.switch_mode(self.mode_of(value));
            self.accept(value, &dwords);
        }
        for &ty in &self.s.function.results {
            for _ in 0..passed_dwords(ty) {
                let variable = self.code.variable(result_bank(ty), 1);
                self.registers.results.push(variable);
            }
        }
        Ok(())
    }

    /// Carries out the entry block's `init.exec`, which comes before all else wherever it stands.
    fn initialise_exec(&mut self, received: &[(Value, Pieces)]) -> Result<()> {
        let (ops, is_wide) = (self.lane_mask, self.mask_len() == 2);
        for inst in self.body.values(Block(0)).map(|value| &self.body[value]) {
            self.loc = inst.loc;
            let lanes = match (inst.intrinsic(), self.body.operands(inst)) {
                (Some(I::INIT_EXEC), &[mask]) => {
                    let bits = self.immediate(mask)?;
                    let halves = [bits as u32, (bits >> 32) as u32].map(Piece::Const);
                    self.gather(&halves[..self.mask_len() as usize], Bank::Scalar)
                }
                (Some(I::INIT_EXEC_FROM_INPUT), &[input, offset]) => {
                    let own = received.iter().find(|row| row.0 == input).map(|row| row.1[0]);
                    let Some(piece) = own.filter(|&piece| self.is_scalar_piece(piece)) else {
                        return self.unsupported("a count of lanes that is not an `inreg` argument");
                    };
                    let count = self.extract_field(
                        piece,
                        self.immediate(offset)? as u32 % 32,
                        LANE_COUNT_BITS,
                        false,
                    );
                    let some =
                        self.salu(if is_wide { S_BFM_B64 } else { S_BFM_B32 }, &[count.into(), 0.into()]);
                    // The field's width wraps around at the size of the wave.
                    let test = self.make_salu(
                        S_CMP_LT_U32,
                        Opd::NONE,
                        &[count.into(), self.target.wave_size().into()],
                    );
                    let lanes = self.sgpr(self.mask_len());
                    self.push_glued(&[test, Inst::new(ops.select, lanes, &[some, Opd::int(-1)])]);
                    lanes
                }
                (Some(I::INIT_EXEC | I::INIT_EXEC_FROM_INPUT), _) => return self.wrong_operands(),
                _ => continue,
            };
            self.push_control(ops.mov, ops.exec, &[lanes]);
        }
        Ok(())
    }

    pub(super) fn pass_shader_results(&mut self, last: &ir::Inst) {
        let values = if last.op == Opcode::Return { self.body.operands(last) } else { &[] };
        let dwords: Pieces =
            values.iter().flat_map(|&value| self.outgoing(value, Param::default())).collect();
        for (index, piece) in dwords.into_iter().enumerate() {
            self.fill(self.registers.results[index], &[piece]);
        }
    }

    pub(super) fn leave_shader(&mut self) {
        if self.pixels.live.is_some() {
            self.push_control(self.lane_mask.mov, self.lane_mask.exec, &[self.pixels.live]);
        }
        let mut fixed = Vec::new();
        // The scalar copies come last: a reload may need one of their registers.
        for bank in [Bank::Vector, Bank::Scalar] {
            let mut results = self.registers.results.clone();
            results.retain(|&result| self.code.bank(result) == bank);
            for (result, code) in results.into_iter().zip(bank.first_code()..) {
                let register = self.code.fixed_tuple(Operand::new(code, 1));
                self.push(Inst::copy(register, result).marked(Marks::PINNED));
                fixed.push(register);
            }
        }
        self.code.insts.extend(Self::uses_of(&fixed));
        self.push(Inst::pseudo(Kind::Return, Opd::NONE, &[]).marked(Marks::EFFECT | Marks::PINNED));
    }

    /// Returns whether it knows the intrinsic.
    pub(super) fn shader_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        match intrinsic {
            I::INIT_EXEC | I::INIT_EXEC_FROM_INPUT => {
                if self.block != Block(0) || !self.s.function.convention.is_shader() {
                    return self.unsupported("setting `exec` outside the entry block of a shader");
                }
            }
            I::IMPLICIT_BUFFER_PTR if inst.ty.bits() == 64 => {
                let Some(pointer) = self.registers.buffer_ptr else {
                    return self.unsupported("the implicit buffer outside a shader for the `mesa3d` triple");
                };
                self.bind(value, pointer);
            }
            I::POPS_EXITING_WAVE_ID if inst.ty == Type::I32 && self.s.inputs.stage.has_pops_register => {
                let id = self.sgpr(1);
                self.push_control(S_MOV_B32, id, &[Opd::physical(Operand::POPS_EXITING_WAVE_ID, 1)]);
                self.bind(value, id);
            }
            I::S_WAIT_EVENT_EXPORT_READY => {
                // The bit that asks for the wait moved, and changed its sense, with gfx12.
                const EXPORT_READY: u16 = 2;
                self.push(Inst::control(S_WAIT_EVENT, EXPORT_READY).marked(Marks::PINNED));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
