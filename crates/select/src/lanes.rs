//! Intrinsics that move data between lanes or look at all of them.

use wavesmith_ir::{self as ir, IntCond, Intrinsic as I, Opcode, Space, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Form, Generation, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};

/// LLVM numbers integer predicates from here on.
const FIRST_INT_PREDICATE: u64 = 32;
const ONES: Piece = Piece::Const(u32::MAX);

impl Selector<'_> {
    /// Applies `each` to the dwords of `operand`, which it gets in VGPRs, with their index.
    fn each_dword(&mut self, operand: Value, mut each: impl FnMut(&mut Self, Opd, u32) -> Opd) -> Pieces {
        let pieces = self.pieces(operand);
        (pieces.iter().zip(0..))
            .map(|(&piece, index)| {
                let register = self.gather(&[piece], Bank::Vector);
                let result = each(self, register, index);
                self.last().marks |= Marks::CONVERGENT;
                Piece::of(result)
            })
            .collect()
    }

    /// Emits `inst`, whose destination keeps `old` in the lanes that it does not write.
    fn push_keeping(&mut self, mut inst: Inst, old: Piece) -> Opd {
        if old != Piece::Undef {
            inst.src[3] = self.gather(&[old], Bank::Vector);
            inst.marks |= Marks::TIED_3;
        }
        self.push(inst);
        inst.dst[0]
    }

    /// A lane number or a lane's selectors, which the language promises to be uniform.
    fn lane_select(&mut self, value: Value) -> Opd {
        match self.piece(value, 0) {
            Piece::Const(small) if (-16..=64).contains(&(small as i32)) => Opd::int(small as i32),
            piece => self.gather(&[piece], Bank::Scalar),
        }
    }

    /// A lane mask as an integer of the intrinsic's result type.
    fn mask_as_integer(&mut self, mask: Opd, ty: Type) -> Pieces {
        let mut pieces = Piece::all(mask);
        pieces.resize(ty.dwords() as usize, Piece::ZERO);
        pieces
    }

    fn ballot(&mut self, condition: Value) -> Opd {
        let is_comparison =
            matches!(self.body[condition].op, Opcode::ICmp | Opcode::FCmp | Opcode::IsFpClass);
        let mask = self.src(condition);
        // A comparison that ran with these very lanes has cleared the others.
        let is_exact = is_comparison
            && condition >= self.block_start
            && self.t.modes.is_empty()
            && !mask.is_constant()
            && !self.is_flag(condition);
        if is_exact { mask.opd } else { self.salu(self.lane_mask.and, &[mask, self.lane_mask.exec.into()]) }
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn lane_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let operands = self.body.operands(inst);
        if inst.ty == Type::I1 && !matches!(intrinsic, I::INVERSE_BALLOT | I::LOOP) {
            return Ok(false);
        }
        let result = match (intrinsic, operands) {
            (I::READFIRSTLANE | I::READLANE, &[operand, ..]) if self.is_scalar(operand) => {
                self.pieces(operand)
            }
            (I::READFIRSTLANE, &[operand]) => {
                self.each_dword(operand, |this, src, _| this.valu(V_READFIRSTLANE_B32, &[src.into()]))
            }
            (I::READLANE, &[operand, lane]) => {
                let lane = self.lane_select(lane);
                self.each_dword(operand, |this, src, _| this.valu(V_READLANE_B32, &[src.into(), lane.into()]))
            }
            (I::WRITELANE, &[operand, lane, old]) => {
                let lane = self.lane_select(lane);
                let new = self.pieces(operand);
                self.each_dword(old, |this, old, index| this.write_lane(new[index as usize], lane, old))
            }
            (I::BALLOT, &[condition]) => {
                let mask = self.ballot(condition);
                self.mask_as_integer(mask, inst.ty)
            }
            (I::INVERSE_BALLOT, &[mask]) if self.ty(mask).dwords() == self.mask_len() => {
                Piece::all(self.sgprs(mask))
            }
            (I::INVERSE_BALLOT, &[mask]) => {
                let mut pieces = self.pieces(mask);
                pieces.resize(self.mask_len() as usize, Piece::ZERO);
                Piece::all(self.gather(&pieces, Bank::Scalar))
            }
            (I::ICMP | I::FCMP, &[a, b, predicate]) => {
                let predicate = self.immediate(predicate)?;
                let (op, condition) = match predicate.checked_sub(FIRST_INT_PREDICATE) {
                    Some(index @ 0..10) if intrinsic == I::ICMP => {
                        (Opcode::ICmp, ir::IntCond::ALL[index as usize].into())
                    }
                    None if intrinsic == I::FCMP && (1..15).contains(&predicate) => {
                        (Opcode::FCmp, ir::FloatCond(predicate as u8).into())
                    }
                    // LLVM leaves the result of any other predicate undefined.
                    _ => (Opcode::Undef, ir::Payload::NONE),
                };
                let test = ir::Inst::new(op, Type::I1, &[a, b]).with(condition);
                let mask = match self.ty(a).bits() {
                    _ if op == Opcode::Undef => self.gather(&[Piece::ZERO], Bank::Scalar),
                    bits @ (1 | 8) if op == Opcode::ICmp => {
                        let cond = test.int_cond();
                        let one = if test.int_cond().is_signed() { ONES } else { Piece::Const(1) };
                        let sources = [a, b].map(|operand| match bits {
                            1 => self.choose(operand, &[one], &[Piece::ZERO])[0].into(),
                            _ => self.extended(operand, cond.is_signed()).into(),
                        });
                        self.compare_integers(cond, 32, sources)
                    }
                    16 | 32 | 64 => self.vector_test(&test, false),
                    _ => return Ok(false),
                };
                self.mask_as_integer(mask, inst.ty)
            }
            (I::UPDATE_DPP | I::MOV_DPP, [front @ .., operand, control, rows, banks, bound]) => {
                let [control, rows, banks, bound] =
                    [control, rows, banks, bound].map(|&field| self.immediate(field).map(|bits| bits as u32));
                let payload = Payload::dpp16(control?, rows?, banks?, bound? != 0);
                let old = *front.first().unwrap_or(operand);
                self.has_dpp_moves = true;
                self.each_dword(*operand, |this, src, index| {
                    let dst = this.vgpr(1);
                    let old = this.piece(old, index);
                    this.push_keeping(
                        Inst { form: Form::Dpp16, payload, ..Inst::new(V_MOV_B32, dst, &[src]) },
                        old,
                    )
                })
            }
            (I::MOV_DPP8, &[operand, selects]) if self.at_least(Generation::Gfx10) => {
                let payload = Payload::Dpp8(self.immediate(selects)? as u32 & 0xff_ffff);
                self.each_dword(operand, |this, src, _| {
                    let dst = this.vgpr(1);
                    this.push_keeping(
                        Inst { form: Form::Dpp8, payload, ..Inst::new(V_MOV_B32, dst, &[src]) },
                        Piece::Undef,
                    )
                })
            }
            (
                I::PERMLANE16 | I::PERMLANEX16 | I::PERMLANE16_VAR | I::PERMLANEX16_VAR,
                [old, operand, selects @ .., inactive, bound],
            ) => {
                let op_sel = (self.immediate(*inactive)? | self.immediate(*bound)? << 1) as u8;
                let (op, selects) = match (intrinsic, selects) {
                    (I::PERMLANE16, &[low, high]) => {
                        (V_PERMLANE16_B32, [self.lane_select(low), self.lane_select(high)])
                    }
                    (I::PERMLANEX16, &[low, high]) => {
                        (V_PERMLANEX16_B32, [self.lane_select(low), self.lane_select(high)])
                    }
                    (I::PERMLANE16_VAR, &[select]) => (V_PERMLANE16_VAR_B32, [self.vgprs(select), Opd::NONE]),
                    (I::PERMLANEX16_VAR, &[select]) => {
                        (V_PERMLANEX16_VAR_B32, [self.vgprs(select), Opd::NONE])
                    }
                    _ => return self.wrong_operands(),
                };
                self.each_dword(*operand, |this, src, index| {
                    let dst = this.vgpr(1);
                    let old = this.piece(*old, index);
                    this.push_keeping(
                        Inst { op_sel, ..Inst::new(op, dst, &[src, selects[0], selects[1]]) },
                        old,
                    )
                })
            }
            (I::PERMLANE64, &[operand]) => {
                self.each_dword(operand, |this, src, _| this.valu(V_PERMLANE64_B32, &[src.into()]))
            }
            (I::PERMLANE16_SWAP | I::PERMLANE32_SWAP, _) => {
                let op = if intrinsic == I::PERMLANE16_SWAP {
                    V_PERMLANE16_SWAP_B32
                } else {
                    V_PERMLANE32_SWAP_B32
                };
                return self.swap_lanes(value, op, self.operands(inst)?).map(|()| true);
            }
            (I::DS_PERMUTE | I::DS_BPERMUTE | I::DS_BPERMUTE_FI_B32, &[address, data]) => {
                let op = match intrinsic {
                    I::DS_PERMUTE => DS_PERMUTE_B32,
                    I::DS_BPERMUTE => DS_BPERMUTE_B32,
                    _ => DS_BPERMUTE_FI_B32,
                };
                let address = self.vgprs(address);
                self.each_dword(data, |this, data, _| this.cross_through_lds(op, &[address, data], 0))
            }
            (I::WAVE_SHUFFLE, &[data, lane]) => {
                // There the crossbar stays within each half of the wave.
                if self.mask_len() == 2
                    && self.at_least(Generation::Gfx10)
                    && !self.at_least(Generation::Gfx12)
                {
                    return self.unsupported("a shuffle across 64 lanes");
                }
                let lane = self.piece(lane, 0);
                let address = self.shift_piece(Opcode::Shl, lane, 2);
                let address = self.gather(&[address], Bank::Vector);
                self.each_dword(data, |this, data, _| {
                    this.cross_through_lds(DS_BPERMUTE_B32, &[address, data], 0)
                })
            }
            (I::DS_SWIZZLE, &[data, pattern]) => {
                let pattern = self.immediate(pattern)? as i32 & 0xffff;
                self.each_dword(data, |this, data, _| {
                    this.cross_through_lds(DS_SWIZZLE_B32, &[data], pattern)
                })
            }
            (I::DS_APPEND | I::DS_CONSUME, &[pointer, _]) => {
                let op = if intrinsic == I::DS_APPEND { DS_APPEND } else { DS_CONSUME };
                let dst = self.vgpr(1);
                let gds = if self.ty(pointer).space() == Space::REGION { Marks::GDS } else { Marks::empty() };
                let address = self.src(pointer);
                self.push_with_m0(
                    address,
                    Inst::new(op, dst, &[]).marked(Marks::EFFECT | Marks::ORDERED | gds),
                );
                self.note_write(value);
                Piece::all(dst)
            }
            (
                I::DS_READ_TR4_B64 | I::DS_READ_TR6_B96 | I::DS_READ_TR8_B64 | I::DS_READ_TR16_B64,
                &[pointer],
            ) => {
                let op = match intrinsic {
                    I::DS_READ_TR4_B64 => DS_READ_B64_TR_B4,
                    I::DS_READ_TR6_B96 => DS_READ_B96_TR_B6,
                    I::DS_READ_TR8_B64 => DS_READ_B64_TR_B8,
                    _ => DS_READ_B64_TR_B16,
                };
                let sum = self
                    .matches(pointer, Opcode::PtrAdd)
                    .and_then(|sum| Some((sum.args[0], self.body.constant(sum.args[1])? as i32)));
                let (pointer, offset) = sum.unwrap_or((pointer, 0));
                let address = self.lds_address(pointer, offset, 16);
                let dst = self.vgpr(inst.ty.dwords());
                self.last_lds_store = None;
                self.push(address.instruction(op, dst, Opd::NONE).marked(Marks::CONVERGENT));
                Piece::all(dst)
            }
            (I::GLOBAL_LOAD_TR_B64 | I::GLOBAL_LOAD_TR_B128, &[pointer]) => {
                let op =
                    if intrinsic == I::GLOBAL_LOAD_TR_B64 { GLOBAL_LOAD_TR_B64 } else { GLOBAL_LOAD_TR_B128 };
                let address = self.global_address(pointer, Value::NONE, 0);
                let dst = self.vgpr(inst.ty.dwords());
                self.push(address.instruction(op, dst, Opd::NONE).marked(Marks::CONVERGENT));
                Piece::all(dst)
            }
            (I::DEAD, _) => smallvec::smallvec![Piece::Undef; inst.ty.dwords() as usize],
            _ => {
                return Ok(
                    self.reduction(value, inst, intrinsic) || self.structured_control(value, inst, intrinsic)
                );
            }
        };
        self.set(value, &result);
        Ok(true)
    }

    fn write_lane(&mut self, new: Piece, lane: Opd, old: Opd) -> Opd {
        let dst = self.vgpr(1);
        let new = self.gather(&[new], Bank::Scalar);
        let mut write = Inst::new(V_WRITELANE_B32, dst, &[new, lane, Opd::NONE, old]).marked(Marks::TIED_3);
        if lane.is_virtual() && !self.at_least(Generation::Gfx10) {
            // Only `m0` can be a second scalar source.
            write.src[1] = Opd::M0;
            self.push_with_m0(lane.into(), write);
        } else {
            self.push(write);
        }
        dst
    }

    /// These use the LDS crossbar but touch no memory.
    fn cross_through_lds(&mut self, op: Op, sources: &[Opd], offset: i32) -> Opd {
        let dst = self.vgpr(1);
        self.push(Inst::new(op, dst, sources).with(Payload::Offset(offset)).marked(Marks::INVARIANT));
        dst
    }

    fn swap_lanes(&mut self, value: Value, op: Op, [a, b, inactive, bound]: [Value; 4]) -> Result<()> {
        let start = self.code.insts.len();
        let registers = [a, b].map(|operand| {
            let register = self.code.variable(Bank::Vector, 1);
            let piece = self.piece(operand, 0);
            self.fill(register, &[piece]);
            register
        });
        // Both registers are read and written, so nothing may rename them in between.
        self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= Marks::GLUED);
        let mut swap = Inst::new(op, registers[0], &[registers[1], Opd::NONE, Opd::NONE, registers[0]]);
        swap.dst[1] = registers[1];
        swap.op_sel = (self.immediate(inactive)? | self.immediate(bound)? << 1) as u8;
        self.push(swap.marked(Marks::CONVERGENT));
        for (index, register) in registers.into_iter().enumerate() {
            if let Some(result) = self.result(value, index) {
                self.bind(result, register);
            }
        }
        Ok(())
    }

    fn reduction(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> bool {
        let (op, identity) = match intrinsic {
            _ if inst.ty != Type::I32 || self.body.operands(inst).is_empty() => return false,
            I::WAVE_REDUCE_ADD => (S_ADD_I32, 0),
            I::WAVE_REDUCE_SUB => (S_SUB_I32, 0),
            I::WAVE_REDUCE_AND => (S_AND_B32, u32::MAX),
            I::WAVE_REDUCE_OR => (S_OR_B32, 0),
            I::WAVE_REDUCE_XOR => (S_XOR_B32, 0),
            I::WAVE_REDUCE_UMIN => (S_MIN_U32, u32::MAX),
            I::WAVE_REDUCE_UMAX => (S_MAX_U32, 0),
            I::WAVE_REDUCE_MIN => (S_MIN_I32, i32::MAX as u32),
            I::WAVE_REDUCE_MAX => (S_MAX_I32, i32::MIN as u32),
            _ => return false,
        };
        let operand = self.piece(self.body.operands(inst)[0], 0);
        let total = self.reduce_over_lanes(op, identity, operand);
        self.set(value, &[total]);
        true
    }

    /// The intrinsics with which LLVM marks control flow that it has structured. The branches on their
    /// results already say where each lane goes, so a mask needs no more than the lane's own bit: here
    /// it is all ones in the lanes that it holds, and zero in the others.
    fn structured_control(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> bool {
        let holds = |this: &mut Self, mask: Value| {
            let sources = [Src::constant(0), this.piece(mask, 0).into()];
            this.compare_integers(IntCond::Ne, 32, sources)
        };
        let mask = match (intrinsic, self.body.operands(inst)) {
            (I::END_CF, _) => return true,
            (I::IF | I::ELSE, &[operand, ..]) => {
                let taken = if intrinsic == I::IF { self.sgprs(operand) } else { holds(self, operand) };
                let waiting = Piece::of(self.valu(V_CNDMASK_B32, &[ONES.into(), 0.into(), taken.into()]));
                let results = [
                    self.result(value, 0),
                    self.result(value, 1).or((inst.ty != Type::VOID).then_some(value)),
                ];
                results[0].into_iter().for_each(|result| self.bind(result, taken));
                results[1].into_iter().for_each(|result| {
                    self.set(result, &[waiting; 2][..self.ty(result).dwords().min(2) as usize])
                });
                return true;
            }
            (I::LOOP, &[mask, ..]) => {
                let leaves = holds(self, mask);
                self.bind(value, leaves);
                return true;
            }
            (I::BREAK, _) => ONES,
            (I::IF_BREAK, &[condition, mask]) => {
                let before = self.piece(mask, 0);
                self.choose(condition, &[ONES], &[before])[0]
            }
            (I::ELSE_BREAK, &[a, b]) => {
                let [a, b] = [a, b].map(|mask| self.piece(mask, 0));
                self.logic_piece(Opcode::Or, a, b)
            }
            _ => return false,
        };
        self.set(value, &[mask; 2][..inst.ty.dwords().min(2) as usize]);
        true
    }
}
