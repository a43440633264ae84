//! How a shader starts and ends. Its inputs lie where [`wavesmith_mir::stage`] says. If it returns values, it
//! leaves them in registers and runs off its end, into code that the driver appends.

use wavesmith_ir::{self as ir, Block, Convention, Intrinsic as I, Opcode, Param, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Generation, Operand};
use wavesmith_support::Result;

use crate::Selector;
use crate::entry::Receiver;
use crate::modes::Mode;
use crate::value::{Piece, Pieces};
use wavesmith_mir::abi::{CHAIN_BUFFER, FIRST_CHAIN_VGPR, passed_dwords};
use wavesmith_mir::stage::{most_chain_registers, result_bank};
use wavesmith_mir::symbol::Named;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload};

/// The bits of an input that count the lanes to start.
const LANE_COUNT_BITS: u32 = 7;

/// Where the callee's address and its lanes wait while registers are restored; no argument gets this far.
const TARGET: u16 = 100;
const LANES: u16 = 102;

impl Selector<'_> {
    pub(crate) fn enter_shader(&mut self) -> Result<()> {
        let stage = &self.s.inputs.stage;
        let mut receiver = Receiver(Default::default());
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
        for copy in vector {
            let owner = received.iter().find(|(_, dwords)| dwords.contains(&Piece::of(copy.dst[0])));
            self.switch_mode(owner.map_or(Mode::Exact, |(value, _)| self.mode_of(*value)));
            self.push(copy);
        }
        for (value, dwords) in received {
            self.switch_mode(self.mode_of(value));
            self.accept(value, &dwords);
        }
        for &ty in &self.s.function.results {
            for _ in 0..passed_dwords(ty, self.target) {
                let variable = self.code.variable(result_bank(ty), 1);
                if result_bank(ty) == Bank::Scalar {
                    // The wave may skip every return.
                    self.push(Inst::pseudo(Kind::Def, variable, &[]));
                }
                self.registers.results.push(variable);
            }
        }
        Ok(())
    }

    /// Carries out the entry block's `init.exec`, which comes before all else wherever it stands.
    fn initialise_exec(&mut self, received: &[(Value, Pieces)]) -> Result<()> {
        let ops = self.lane_mask;
        let is_wide = self.mask_len() == 2;
        for (value, inst) in self.body.values(Block(0)).map(|value| (value, &self.body[value])) {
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
                (Some(I::INIT_WHOLE_WAVE), []) if inst.ty == Type::I1 => {
                    let active = self.sgpr(self.mask_len());
                    self.push_control(ops.or_save, active, &[Opd::int(-1)]);
                    self.bind(value, active);
                    continue;
                }
                (Some(I::INIT_EXEC | I::INIT_EXEC_FROM_INPUT | I::INIT_WHOLE_WAVE), _) => {
                    return self.wrong_operands();
                }
                _ => continue,
            };
            self.push_control(ops.mov, ops.exec, &[lanes]);
        }
        Ok(())
    }

    pub(crate) fn pass_shader_results(&mut self, last: &ir::Inst) {
        let values = if last.op == Opcode::Return { self.body.operands(last) } else { &[] };
        let dwords: Pieces =
            values.iter().flat_map(|&value| self.outgoing(value, Param::default())).collect();
        self.registers.is_result_defined.resize(self.registers.results.len(), false);
        for (index, piece) in dwords.into_iter().enumerate() {
            self.fill(self.registers.results[index], &[piece]);
            self.registers.is_result_defined[index] |= piece != Piece::Undef;
        }
    }

    pub(crate) fn leave_shader(&mut self) {
        let ops = self.lane_mask;
        let live = self.pixels.live;
        let keeps_helpers = self.keeps_helpers();
        let has_other_lanes = self.pixels.may_end_apart || self.widened.has_helpers;
        if has_other_lanes {
            self.push_control(if keeps_helpers { ops.quads } else { ops.mov }, ops.exec, &[live]);
        }
        let mut fixed = Vec::new();
        // The scalar copies come last: a reload may need one of their registers.
        for bank in [Bank::Vector, Bank::Scalar] {
            let results =
                self.registers.results.iter().copied().zip(self.registers.is_result_defined.iter().copied());
            let results: Vec<_> =
                results.filter(|row| self.code.bank(row.0) == bank).zip(bank.first_code()..).collect();
            for ((result, _), code) in results.into_iter().filter(|row| row.0.1) {
                let register = self.code.fixed_tuple(Operand::new(code, 1));
                self.push(Inst::copy(register, result).marked(Marks::PINNED));
                fixed.push(register);
            }
        }
        if keeps_helpers {
            self.push_control(ops.mov, ops.exec, &[live]);
        }
        self.code.insts.extend(Self::uses_of(&fixed));
        self.push(Inst::pseudo(Kind::Return, Opd::NONE, &[]).marked(Marks::EFFECT | Marks::PINNED));
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn shader_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        match intrinsic {
            I::CS_CHAIN => self.chain(inst)?,
            I::INIT_EXEC | I::INIT_EXEC_FROM_INPUT | I::INIT_WHOLE_WAVE => {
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
            I::RELOC_CONSTANT => {
                let [symbol] = self.operands(inst)?.map(|symbol| self.body[symbol]);
                if symbol.op != Opcode::GlobalAddr || inst.ty != Type::I32 {
                    return self.wrong_operands();
                }
                let dst = self.sgpr(1);
                let named = Named::Global(symbol.global());
                self.push(Inst::pseudo(Kind::Address, dst, &[]).with(named.into()));
                self.bind(value, dst);
            }
            I::DS_ADD_GS_REG_RTN | I::DS_SUB_GS_REG_RTN if matches!(inst.ty, Type::I32 | Type::I64) => {
                let [amount, register] = self.operands(inst)?;
                let op =
                    if intrinsic == I::DS_ADD_GS_REG_RTN { DS_ADD_GS_REG_RTN } else { DS_SUB_GS_REG_RTN };
                let old = self.vgpr(2);
                let amount = self.vgprs(amount);
                let count = Inst::new(op, old, &[Opd::NONE, amount])
                    .with(Payload::Immediate(self.small_immediate(register, 64)?.into()));
                self.note_write(value);
                self.push(count.marked(Marks::EFFECT | Marks::ORDERED | Marks::GDS));
                self.bind(value, old.part(0, inst.ty.dwords()));
            }
            I::S_WAIT_EVENT_EXPORT_READY => {
                // gfx11 waits if bit 0 is clear, and gfx12 if bit 1 is set.
                const EXPORT_READY: u16 = 2;
                self.push(Inst::control(S_WAIT_EVENT, EXPORT_READY).marked(Marks::PINNED));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Selector<'_> {
    /// `cs.chain`, with which a compute shader or a chain function jumps to a chain function for good.
    /// The operands are the callee, its lanes, how many arguments are `inreg`, the arguments and flags.
    fn chain(&mut self, inst: &ir::Inst) -> Result<()> {
        let [callee, lanes, inreg, ref arguments @ .., flags] = *self.body.operands(inst) else {
            return self.wrong_operands();
        };
        let Some((scalars, vectors)) = arguments.split_at_checked(self.immediate(inreg)? as usize) else {
            return self.wrong_operands();
        };
        if self.ty(callee).bits() != 64 || self.ty(lanes).bits() != self.target.wave_size() {
            return self.wrong_operands();
        }
        let convention = self.s.function.convention;
        if convention != Convention::Cs && !convention.is_chain() || !self.at_least(Generation::Gfx10) {
            return self.unsupported("a chain call from this kind of function");
        }
        if self.immediate(flags)? != 0 || !self.s.flow.blocks[self.block.index()].is_alone {
            return self.unsupported("a chain call with flags, or while other lanes wait,");
        }
        let [scalars, vectors] = [scalars, vectors].map(|values| {
            values.iter().flat_map(|&value| self.outgoing(value, Param::default())).collect::<Pieces>()
        });
        let most = most_chain_registers(self.target);
        if scalars.len() as u32 > most[0] || u32::from(FIRST_CHAIN_VGPR) + vectors.len() as u32 > most[1] {
            return self.unsupported("a chain call with more arguments than registers");
        }
        let one = |register: Operand, piece: Piece| (register, Pieces::from_slice(&[piece]));
        let mut passed: Vec<_> = (FIRST_CHAIN_VGPR..)
            .zip(&vectors)
            .map(|(index, &piece)| one(Operand::vgpr(index, 1), piece))
            .collect();
        passed.extend((0..).zip(scalars).map(|(index, piece)| one(Operand::sgpr(index, 1), piece)));
        if self.s.inputs.has_private_buffer {
            let words = self.s.inputs.private_buffer().range().map(|code| Piece::Fixed(code as u32));
            passed.push((CHAIN_BUFFER.operand(), words.collect()));
        }
        passed.push((Operand::sgpr(LANES, self.target.mask_len()), self.pieces(lanes)));
        passed.push((Operand::sgpr(TARGET, 2), self.pieces(callee)));
        let start = self.code.insts.len();
        let mut registers = self.fill_fixed(&passed);
        let [target, lanes] = [(); 2].map(|()| registers.pop().expect("both have just been added"));
        let jump = Inst::pseudo(Kind::Return, Opd::NONE, &[target, lanes])
            .with(Payload::ChainArguments(vectors.len() as u16));
        let run: Vec<Inst> = Self::uses_of(&registers).chain([jump.marked(Marks::EFFECT)]).collect();
        self.push_glued(&run);
        self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= Marks::PINNED);
        Ok(())
    }
}
