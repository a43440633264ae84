//! Target intrinsics that read the dispatch or control the wave, and the way to all the others.

use wavesmith_ir::{self as ir, Intrinsic as I, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature, Form, Generation, Op, Operand};
use wavesmith_support::{Diagnostic, Result};

use crate::Selector;
use crate::emit::Src;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Waits};
use wavesmith_mir::{Payload, abi};

/// Intrinsics that are one instruction with a 16-bit immediate.
#[rustfmt::skip]
const WITH_IMMEDIATE: [(I, Op); 21] = [
    (I::S_SLEEP, S_SLEEP), (I::S_NOP, S_NOP), (I::S_SETPRIO, S_SETPRIO), (I::S_SETHALT, S_SETHALT),
    (I::S_INCPERFLEVEL, S_INCPERFLEVEL), (I::S_DECPERFLEVEL, S_DECPERFLEVEL), (I::S_TTRACEDATA_IMM, S_TTRACEDATA_IMM),
    (I::S_WAITCNT, S_WAITCNT), (I::S_WAIT_LOADCNT, S_WAIT_LOADCNT), (I::S_WAIT_STORECNT, S_WAIT_STORECNT),
    (I::S_WAIT_DSCNT, S_WAIT_DSCNT), (I::S_WAIT_KMCNT, S_WAIT_KMCNT), (I::S_WAIT_EXPCNT, S_WAIT_EXPCNT),
    (I::S_WAIT_SAMPLECNT, S_WAIT_SAMPLECNT), (I::S_WAIT_BVHCNT, S_WAIT_BVHCNT), (I::S_WAIT_ASYNCCNT, S_WAIT_ASYNCCNT),
    (I::S_WAIT_TENSORCNT, S_WAIT_TENSORCNT), (I::S_BARRIER_WAIT, S_BARRIER_WAIT), (I::S_SETPRIO_INC_WG, S_SETPRIO_INC_WG),
    (I::S_MONITOR_SLEEP, S_MONITOR_SLEEP), (I::S_WAIT_EVENT, S_WAIT_EVENT),
];

#[rustfmt::skip]
const CACHE_CONTROLS: [(I, Op); 7] = [
    (I::BUFFER_WBINVL1, BUFFER_WBINVL1), (I::BUFFER_WBINVL1_VOL, BUFFER_WBINVL1_VOL), (I::BUFFER_WBINVL1_SC, BUFFER_WBINVL1_SC),
    (I::S_DCACHE_INV, S_DCACHE_INV), (I::S_DCACHE_INV_VOL, S_DCACHE_INV_VOL), (I::S_DCACHE_WB, S_DCACHE_WB),
    (I::S_DCACHE_WB_VOL, S_DCACHE_WB_VOL),
];

const SIDE_EFFECT: Marks = Marks::EFFECT.union(Marks::ORDERED);
const TRAP: u16 = 2;
const DEBUG_TRAP: u16 = 3;
const MSG_RTN_GET_REALTIME: u16 = 0x83;
/// The 20 bits of `HW_REG_SHADER_CYCLES`.
const SHADER_CYCLES: u16 = 29 | 19 << 11;
const SHADER_CYCLES_LOW: u16 = 29 | 31 << 11;
const SHADER_CYCLES_HIGH: u16 = 30 | 31 << 11;
const MSG_INTERRUPT: u16 = 1;
const MSG_RTN_GET_DOORBELL: u16 = 0x80;
/// In an interrupt's message, the bit above the doorbell's number.
const ABORT_QUEUE: u32 = 1 << 10;
const FATAL_HALT: u16 = 5;
const SLEEP_FOREVER: u16 = 0x8000;
/// What LLVM 24 sleeps for instead, on a chip that must not sleep for ever.
const LONG_SLEEP: u16 = 0x2000;

fn find(table: &[(I, Op)], intrinsic: I) -> Option<Op> {
    table.iter().find(|row| row.0 == intrinsic).map(|row| row.1)
}

impl Selector<'_> {
    #[cold]
    pub(crate) fn wrong_operands<T>(&self) -> Result<T> {
        Err(Diagnostic::error(self.loc, "the operands do not match the intrinsic's signature"))
    }

    pub(crate) fn operands<const N: usize>(&self, inst: &ir::Inst) -> Result<[Value; N]> {
        self.body.operands(inst).try_into().or_else(|_| self.wrong_operands())
    }

    pub(crate) fn immediate(&self, value: Value) -> Result<u64> {
        self.body
            .constant(value)
            .ok_or_else(|| Diagnostic::error(self.loc, "this operand of the intrinsic must be a constant"))
    }

    pub(crate) fn intrinsic(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let intrinsic = inst.intrinsic().expect("it calls one");
        let start = self.code.insts.len();
        let is_known = self.dispatch_intrinsic(value, inst, intrinsic)?
            || self.plain_intrinsic(value, inst, intrinsic)?
            || self.matrix_intrinsic(value, inst, intrinsic)?
            || self.lane_intrinsic(value, inst, intrinsic)?
            || self.mode_intrinsic(value, inst, intrinsic)
            || self.buffer_intrinsic(value, inst, intrinsic)?
            || self.ray_intrinsic(value, inst, intrinsic)?
            || self.image_intrinsic(value, inst, intrinsic)?
            || self.graphics_intrinsic(value, inst, intrinsic)?
            || self.pixel_intrinsic(value, inst, intrinsic)?
            || self.shader_intrinsic(value, inst, intrinsic)?
            || self.gds_intrinsic(value, inst, intrinsic)?
            || self.barrier_intrinsic(value, inst, intrinsic)?
            || self.control_intrinsic(value, inst, intrinsic)?
            || self.transfer_intrinsic(value, inst, intrinsic)?
            || self.cooperative_intrinsic(value, inst, intrinsic)?
            || self.named_intrinsic(value, inst, intrinsic)?;
        let exists = |inst: &Inst| {
            !inst.kind.is_real()
                || self.target.supports(inst.op)
                    && (inst.form == Form::Native || self.target.has_form(inst.op, inst.form))
        };
        if !is_known || !self.code.insts[start..].iter().all(exists) {
            return self.unsupported(format_args!("`llvm.amdgcn.{}`", intrinsic.name()));
        }
        Ok(())
    }

    fn dispatch_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let register = match intrinsic {
            I::DISPATCH_PTR => self.input(self.registers.dispatch_ptr)?,
            I::QUEUE_PTR => self.input(self.registers.queue_ptr)?,
            I::DISPATCH_ID => self.input(self.registers.dispatch_id)?,
            I::KERNARG_SEGMENT_PTR if self.s.function.convention == ir::Convention::Kernel => {
                self.input(self.registers.kernarg_ptr)?
            }
            I::IMPLICITARG_PTR => self.implicit_arguments()?,
            _ => {
                let piece = match intrinsic {
                    I::WORKGROUP_ID_X => self.workgroup_in_grid(0)?,
                    I::WORKGROUP_ID_Y => self.workgroup_in_grid(1)?,
                    I::WORKGROUP_ID_Z => self.workgroup_in_grid(2)?,
                    I::WORKITEM_ID_X => self.workitem_id(0)?,
                    I::WORKITEM_ID_Y => self.workitem_id(1)?,
                    I::WORKITEM_ID_Z => self.workitem_id(2)?,
                    I::KERNARG_SEGMENT_PTR => Piece::ZERO,
                    I::WAVEFRONTSIZE => Piece::Const(self.target.wave_size()),
                    I::GROUPSTATICSIZE => Piece::Const(self.s.layout.functions[self.s.id.index()].lds_size),
                    I::WAVE_ID if self.target.has(Feature::ArchitectedSgprs) => {
                        self.extract_field(Piece::Fixed(u32::from(Operand::TTMP0) + 8), 25, 5, false)
                    }
                    I::STACKSAVE => self.stack_address(Some(abi::STACK_POINTER), 0),
                    _ => match self.cluster_value(intrinsic)? {
                        Some(piece) => piece,
                        None => return Ok(false),
                    },
                };
                if intrinsic == I::STACKSAVE {
                    self.last().marks |= Marks::PINNED;
                }
                self.set(value, &[piece, Piece::ZERO][..inst.ty.dwords().clamp(1, 2) as usize]);
                return Ok(true);
            }
        };
        self.bind(value, register);
        Ok(true)
    }

    /// Emits a scalar instruction that reads some state of the machine.
    pub(crate) fn read_state(&mut self, op: Op, immediate: u16) -> Opd {
        let dst = self.sgpr(u32::from(op.dst_type(0).len(self.target)));
        self.push(
            Inst::new(op, dst, &[]).with(Payload::Immediate(immediate)).marked(Marks::EFFECT | Marks::PINNED),
        );
        dst
    }

    fn control_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        self.note_write(value);
        if let Some(op) = find(&WITH_IMMEDIATE, intrinsic) {
            let [imm] = self.operands(inst)?;
            let mut imm = self.immediate(imm)? as u16;
            if op == S_MONITOR_SLEEP && imm & SLEEP_FOREVER != 0 && self.target.has(Feature::NoSleepForever) {
                imm = LONG_SLEEP;
            }
            let marks = if matches!(op, S_SETPRIO | S_NOP | S_SLEEP | S_WAIT_EVENT) {
                Marks::PINNED
            } else {
                SIDE_EFFECT
            };
            self.push(Inst::control(op, imm).marked(marks));
            return Ok(true);
        }
        if let Some(op) = find(&CACHE_CONTROLS, intrinsic) {
            let is_plain = op == BUFFER_WBINVL1_VOL && !self.target.supports(op);
            self.cache_control(if is_plain { BUFFER_WBINVL1 } else { op }, CachePolicy::empty());
            return Ok(true);
        }
        match intrinsic {
            I::SCHED_BARRIER => {
                // A mask lets some kinds of instruction cross; memory accesses are held back regardless.
                let [allowed] = self.operands(inst)?;
                self.wait(Waits::empty());
                if self.immediate(allowed)? == 0 {
                    self.last().marks |= Marks::PINNED;
                }
            }
            // Hints for LLVM's scheduler, and a mark of dead code.
            I::SCHED_GROUP_BARRIER | I::IGLP_OPT | I::UNREACHABLE => {}
            // Prefetches are hints too, and are dropped.
            I::S_PREFETCH_DATA | I::S_BUFFER_PREFETCH_DATA | I::GLOBAL_PREFETCH | I::FLAT_PREFETCH => {}
            I::S_PREFETCH_INST => self.prefetch_code(self.operands(inst)?)?,
            I::S_ALLOC_VGPR => self.allocate_vgprs(value, self.operands(inst)?),
            I::WRITE_M0 => {
                let [bits] = self.operands(inst)?.map(|bits| self.sgprs(bits));
                self.push(Inst::new(S_MOV_B32, Opd::M0, &[bits]).marked(Marks::EFFECT | Marks::PINNED));
            }
            I::PIN => self.alias(value, self.operands::<1>(inst)?[0], 0),
            I::ENDPGM => self.push(Inst::control(S_ENDPGM, 0).marked(Marks::PINNED)),
            I::TRAP => self.trap(),
            I::S_SLEEP_VAR => {
                let [duration] = self.operands(inst)?.map(|duration| self.sgprs(duration));
                self.push_control(S_SLEEP_VAR, Opd::NONE, &[duration]);
            }
            I::DEBUGTRAP => self.push(Inst::control(S_TRAP, DEBUG_TRAP).marked(Marks::PINNED)),
            I::S_SENDMSG | I::S_SENDMSGHALT => {
                let [message, data] = self.operands(inst)?;
                let op = if intrinsic == I::S_SENDMSG { S_SENDMSG } else { S_SENDMSGHALT };
                let message = self.immediate(message)?;
                let data = self.src(data);
                self.push_with_m0(data, Inst::control(op, message as u16).marked(SIDE_EFFECT));
            }
            I::S_TTRACEDATA => {
                let [data] = self.operands(inst)?.map(|data| self.src(data));
                self.push_with_m0(data, Inst::control(S_TTRACEDATA, 0).marked(SIDE_EFFECT));
            }
            I::S_SETREG => {
                let [register, bits] = self.operands(inst)?;
                let set = Inst::new(S_SETREG_B32, Opd::NONE, &[self.sgprs(bits)])
                    .with(Payload::Immediate(self.immediate(register)? as u16));
                // It may change the mode of any floating-point instruction.
                self.push(Inst { kind: Kind::Control, ..set }.marked(Marks::EFFECT | Marks::PINNED));
            }
            I::STACKRESTORE => {
                let [address] = self.operands(inst)?.map(|address| self.piece(address, 0));
                self.set_stack_pointer(address);
            }
            I::GLOBAL_LOAD_LDS | I::LOAD_TO_LDS => {
                self.global_load_to_lds(value, self.operands(inst)?, Marks::empty())?
            }
            I::GLOBAL_LOAD_ASYNC_LDS | I::LOAD_ASYNC_TO_LDS => {
                self.global_load_to_lds(value, self.operands(inst)?, Marks::ASYNC)?
            }
            I::ASYNCMARK => self.push(Inst::pseudo(Kind::AsyncMark, Opd::NONE, &[]).marked(SIDE_EFFECT)),
            I::WAIT_ASYNCMARK => {
                let [kept] = self.operands(inst)?;
                let wait = Inst::pseudo(Kind::AsyncWait, Opd::NONE, &[]).marked(SIDE_EFFECT);
                self.push(wait.with(Payload::KeptMarks(self.immediate(kept)? as u16)));
            }
            I::MAKE_BUFFER_RSRC if inst.ty.bits() == 128 => {
                self.make_resource(value, self.operands(inst)?)?
            }
            I::ADDRSPACECAST_NONNULL => self.cast_space(value, self.operands::<1>(inst)?[0], true)?,
            _ => return self.state_intrinsic(value, inst, intrinsic),
        }
        Ok(true)
    }

    fn prefetch_code(&mut self, [address, length]: [Value; 2]) -> Result<()> {
        if self.ty(address).bits() != 64 {
            return self.wrong_operands();
        }
        let sources = [Opd::NONE, Opd::NONE, self.sgprs(address), self.sgprs(length)];
        self.push(Inst::new(S_PREFETCH_INST, Opd::NONE, &sources).marked(SIDE_EFFECT));
        Ok(())
    }

    /// The instruction sets `scc` if the wave has got its registers.
    fn allocate_vgprs(&mut self, value: Value, [count]: [Value; 1]) {
        let count = self.sgprs(count);
        let request = Inst::new(S_ALLOC_VGPR, Opd::NONE, &[count]).marked(SIDE_EFFECT | Marks::PINNED);
        let succeeded = self.sgpr(self.mask_len());
        let select = if succeeded.len() == 1 { S_CSELECT_B32 } else { S_CSELECT_B64 };
        self.push_glued(&[
            request,
            Inst::new(select, succeeded, &[Opd::int(-1), Opd::ZERO]).marked(Marks::PINNED),
        ]);
        self.bind_boolean(value, succeeded, true);
    }

    fn state_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let result = match intrinsic {
            I::IS_SHARED | I::IS_PRIVATE => {
                let [pointer] = self.operands(inst)?;
                self.points_into(
                    pointer,
                    if intrinsic == I::IS_SHARED { Space::LOCAL } else { Space::PRIVATE },
                )?
            }
            I::S_GETREG => {
                self.read_state(S_GETREG_B32, self.immediate(self.operands::<1>(inst)?[0])? as u16)
            }
            I::S_GETPC if wavesmith_mir::symbol::counter_lacks_sign(self.target) => {
                let address = self.read_state(S_GETPC_B64, 0);
                let high = self.extract_field(Piece::of(address.part(1, 1)), 0, 16, true);
                self.gather(&[Piece::of(address), high], Bank::Scalar)
            }
            I::S_GETPC => self.read_state(S_GETPC_B64, 0),
            I::READCYCLECOUNTER if self.target.supports(S_GET_SHADER_CYCLES_U64) => {
                self.read_state(S_GET_SHADER_CYCLES_U64, 0)
            }
            I::READCYCLECOUNTER if self.at_least(Generation::Gfx12) => self.read_cycles_in_halves(),
            I::READCYCLECOUNTER if !self.target.supports(S_MEMTIME) => {
                let cycles = self.read_state(S_GETREG_B32, SHADER_CYCLES);
                self.gather(&[Piece::of(cycles), Piece::ZERO], Bank::Scalar)
            }
            I::S_MEMTIME | I::READCYCLECOUNTER => self.read_state(S_MEMTIME, 0),
            I::READSTEADYCOUNTER if !self.target.supports(S_MEMREALTIME) => {
                self.read_message(2, MSG_RTN_GET_REALTIME)
            }
            I::S_MEMREALTIME | I::READSTEADYCOUNTER => self.read_state(S_MEMREALTIME, 0),
            I::S_SENDMSG_RTN => {
                self.read_message(inst.ty.dwords(), self.immediate(self.operands::<1>(inst)?[0])? as u16)
            }
            I::S_WQM | I::S_QUADMASK | I::S_BITREPLICATE => {
                let [operand]: [Src; 1] = self.operands(inst)?.map(|operand| self.src(operand));
                let op = match (intrinsic, inst.ty.dwords()) {
                    (I::S_BITREPLICATE, _) => S_BITREPLICATE_B64_B32,
                    (I::S_WQM, 1) => S_WQM_B32,
                    (I::S_WQM, _) => S_WQM_B64,
                    (_, 1) => S_QUADMASK_B32,
                    _ => S_QUADMASK_B64,
                };
                self.salu(op, &[operand])
            }
            _ => return Ok(false),
        };
        self.bind(value, result);
        Ok(true)
    }

    /// If the high half moves while the low one is read, the moment when it did will do.
    fn read_cycles_in_halves(&mut self) -> Opd {
        let [before, low, high] = [SHADER_CYCLES_HIGH, SHADER_CYCLES_LOW, SHADER_CYCLES_HIGH]
            .map(|register| Piece::of(self.read_state(S_GETREG_B32, register)));
        let sources = [before.into(), high.into()];
        let low = self.choose_by_comparison(ir::IntCond::Eq, 32, sources, &[low], &[Piece::ZERO])[0];
        self.gather(&[low, high], Bank::Scalar)
    }

    fn trap(&mut self) {
        if let Some(queue) = self.registers.queue_ptr.filter(|_| !self.at_least(Generation::Gfx9)) {
            // The handler cannot find the queue by itself. It never returns, so nothing is overwritten.
            self.push(
                Inst::copy(Opd::physical(0, 2), queue).marked(Marks::EFFECT | Marks::PINNED | Marks::GLUED),
            );
        }
        self.push(Inst::control(S_TRAP, TRAP).marked(Marks::PINNED));
        if self.target.has(Feature::PrivTrap2NopBug) {
            // A privileged wave runs past the trap, so it aborts its queue and halts as the handler would.
            let doorbell = Piece::of(self.read_message(1, MSG_RTN_GET_DOORBELL));
            let doorbell = self.logic_piece(ir::Opcode::And, doorbell, Piece::Const(ABORT_QUEUE - 1));
            let request = self.logic_piece(ir::Opcode::Or, doorbell, Piece::Const(ABORT_QUEUE));
            self.push_with_m0(request.into(), Inst::control(S_SENDMSG, MSG_INTERRUPT).marked(Marks::PINNED));
            self.push(Inst::control(S_SETHALT, FATAL_HALT).marked(Marks::PINNED));
        }
    }

    /// The answer arrives as a scalar load's does.
    fn read_message(&mut self, dwords: u32, message: u16) -> Opd {
        let dst = self.read_state(if dwords == 1 { S_SENDMSG_RTN_B32 } else { S_SENDMSG_RTN_B64 }, message);
        self.last().kind = Kind::Smem;
        dst
    }
}
