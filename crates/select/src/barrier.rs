//! Barriers of the workgroup and of the cluster, and the named ones that some of a workgroup's waves join.

use wavesmith_ir::{self as ir, Intrinsic as I, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Generation, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Kind, Marks, NO_BLOCK, Opd, Waits};
use wavesmith_mir::{Payload, Remark, abi};

const SIDE_EFFECT: Marks = Marks::EFFECT.union(Marks::ORDERED);
const WORKGROUP_BARRIER: i32 = -1;
const CLUSTER_BARRIER: i32 = -3;
/// `m0` holds a barrier's number, and above it how many waves take part.
const FIELD_BITS: u32 = 6;
const MEMBERS_SHIFT: u32 = 16;

fn operation(op: Op, barrier: Opd) -> Inst {
    Inst { kind: Kind::Control, ..Inst::new(op, Opd::NONE, &[barrier]) }.marked(SIDE_EFFECT)
}

fn wait_at(barrier: i32) -> Inst {
    Inst::control(S_BARRIER_WAIT, barrier as u16).marked(SIDE_EFFECT)
}

/// Signals a barrier, and sets `scc` in the first wave to do so. Where no barrier is in use, `scc` is left as it was.
fn signal_and_ask(barrier: Opd) -> [Inst; 3] {
    [
        Inst::new(S_CMP_EQ_U32, Opd::NONE, &[Opd::ZERO; 2]),
        operation(S_BARRIER_SIGNAL_ISFIRST, barrier),
        Inst::control(S_WAIT_KMCNT, 0),
    ]
}

impl Selector<'_> {
    /// Returns whether it knows the intrinsic.
    pub(crate) fn barrier_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let operands = self.body.operands(inst);
        match intrinsic {
            I::S_BARRIER => self.barrier(),
            I::AMDIL_BARRIER | I::AMDIL_BARRIER_GLOBAL | I::AMDIL_BARRIER_LOCAL | I::AMDIL_BARRIER_REGION => {
                self.fencing_barrier(value, intrinsic)
            }
            I::WAVE_BARRIER => self.wait(Waits::LDS_BEFORE_TRANSFERS),
            I::S_CLUSTER_BARRIER if self.target.has(Feature::Clusters) => self.cluster_barrier(),
            I::S_BARRIER_SIGNAL => {
                let barrier = self.barrier_to_signal(operands[0])?;
                self.push(operation(S_BARRIER_SIGNAL, barrier));
            }
            I::S_BARRIER_SIGNAL_ISFIRST => {
                let [set, signal, wait] = signal_and_ask(self.barrier_to_signal(operands[0])?);
                let is_first = self.sgpr(self.mask_len());
                let select = if is_first.len() == 1 { S_CSELECT_B32 } else { S_CSELECT_B64 };
                self.push_glued(&[
                    set,
                    signal,
                    wait,
                    Inst::new(select, is_first, &[Opd::int(-1), Opd::ZERO]),
                ]);
                self.bind_boolean(value, is_first, true);
            }
            I::S_BARRIER_INIT => self.on_named_barrier(S_BARRIER_INIT, operands),
            I::S_BARRIER_JOIN => self.on_named_barrier(S_BARRIER_JOIN, operands),
            I::S_WAKEUP_BARRIER => self.on_named_barrier(S_WAKEUP_BARRIER, operands),
            I::S_BARRIER_SIGNAL_VAR => {
                self.wait(Waits::LDS_WRITES);
                self.on_named_barrier(S_BARRIER_SIGNAL, operands)
            }
            I::S_BARRIER_LEAVE => {
                // It reports to `scc` later, which must not catch another instruction's flag.
                let leave = Inst::control(S_BARRIER_LEAVE, 0).marked(SIDE_EFFECT);
                self.push_glued(&[leave, Inst::control(S_WAIT_KMCNT, 0)]);
            }
            I::S_GET_BARRIER_STATE | I::S_GET_NAMED_BARRIER_STATE => {
                let barrier = match intrinsic {
                    I::S_GET_BARRIER_STATE => self.sgprs(operands[0]),
                    _ => self.named_barrier(operands),
                };
                let state = self.sgpr(1);
                // The answer arrives as a scalar load's does.
                let read = Inst { kind: Kind::Smem, ..Inst::new(S_GET_BARRIER_STATE, state, &[Opd::M0]) };
                self.push_with_m0(barrier.into(), read.marked(SIDE_EFFECT));
                self.bind(value, state);
            }
            _ => return Ok(false),
        }
        self.note_write(value);
        Ok(true)
    }

    fn barrier_to_signal(&mut self, barrier: Value) -> Result<Opd> {
        self.wait(Waits::LDS_WRITES);
        match self.immediate(barrier)? as i32 {
            number @ -16..=64 => Ok(Opd::int(number)),
            number => self.unsupported(format_args!("a barrier numbered {number}")),
        }
    }

    /// What `m0` takes for a barrier's variable, and for the count of members if one follows it.
    fn named_barrier(&mut self, operands: &[Value]) -> Opd {
        // Before LLVM 24 a barrier had an address in LDS, and since then its pointer is its number.
        let is_number = self.ty(operands[0]).space() == ir::Space::BARRIER;
        let mut field = |operand: Value, offset: u32| {
            let piece = self.piece(operand, 0);
            let shifted = self.shift_piece(Opcode::LShr, piece, offset);
            self.logic_piece(Opcode::And, shifted, Piece::Const((1 << FIELD_BITS) - 1))
        };
        let number = field(operands[0], if is_number { 0 } else { ir::Global::BARRIER_BYTES.ilog2() });
        let members = operands.get(1).map_or(Piece::ZERO, |&count| field(count, 0));
        let members = self.shift_piece(Opcode::Shl, members, MEMBERS_SHIFT);
        let both = self.logic_piece(Opcode::Or, number, members);
        self.gather(&[both], Bank::Scalar)
    }

    fn on_named_barrier(&mut self, op: Op, operands: &[Value]) {
        let barrier = self.named_barrier(operands);
        self.push_with_m0(barrier.into(), operation(op, Opd::M0));
    }

    /// The workgroup meets first, and then one of its waves signals for all.
    fn cluster_barrier(&mut self) {
        self.wait(Waits::LDS_WRITES);
        let [set, signal, wait] = signal_and_ask(Opd::int(WORKGROUP_BARRIER));
        let after = self.new_label();
        self.push_glued(&[
            set,
            signal,
            wait,
            wait_at(WORKGROUP_BARRIER),
            Inst::branch(S_CBRANCH_SCC0, after),
        ]);
        let first = self.fall_into_new_block(0);
        let before = self.code.blocks.len() - 2;
        self.code.blocks[before].logical = [first, after];
        self.push(operation(S_BARRIER_SIGNAL, Opd::int(CLUSTER_BARRIER)));
        self.lanes_go_to([after, NO_BLOCK]);
        self.open(after, self.s.loops.depth(self.block));
        self.push(wait_at(CLUSTER_BARRIER));
    }

    fn barrier(&mut self) {
        if abi::max_workgroup_size(self.s.function, self.target) <= self.target.wave_size() {
            // One wave is always together.
            return self.wait(Waits::LDS_BEFORE_TRANSFERS);
        }
        // Producers leave out the fence where they expect LDS writes to have landed anyway.
        self.wait(if self.target.has(Feature::BackOffBarrier) { Waits::LDS_WRITES } else { Waits::all() });
        if self.at_least(Generation::Gfx12) {
            self.push(operation(S_BARRIER_SIGNAL, Opd::int(WORKGROUP_BARRIER)));
            self.push(wait_at(WORKGROUP_BARRIER));
        } else {
            self.push(Inst::control(S_BARRIER, 0).marked(SIDE_EFFECT));
        }
    }

    /// One of AMDIL's barriers. Its operands say nothing that its name does not.
    fn fencing_barrier(&mut self, value: Value, intrinsic: I) {
        use ir::{AccessFlags as Skips, Ordering};
        let has_gds = self.target.has(Feature::Gds);
        let (remark, flags) = match intrinsic {
            I::AMDIL_BARRIER if has_gds => (Remark::FenceAll, Skips::empty()),
            I::AMDIL_BARRIER => (Remark::FenceMemoryAndLds, Skips::empty()),
            I::AMDIL_BARRIER_GLOBAL => (Remark::FenceMemory, Skips::SKIPS_LOCAL),
            I::AMDIL_BARRIER_LOCAL => (Remark::FenceLds, Skips::SKIPS_GLOBAL),
            _ => (Remark::FenceGds, Skips::SKIPS_LOCAL | Skips::SKIPS_GLOBAL),
        };
        let fence =
            |ordering| ir::Access { ordering, scope: ir::Scope::Workgroup, flags, ..ir::Access::default() };
        self.push(
            Inst::pseudo(Kind::Remark, Opd::NONE, &[])
                .with(Payload::Remark(remark))
                .marked(Marks::EFFECT | Marks::PINNED),
        );
        self.fence(value, fence(Ordering::Release));
        if has_gds && matches!(intrinsic, I::AMDIL_BARRIER | I::AMDIL_BARRIER_REGION) {
            // One counter serves LDS and GDS.
            self.wait(Waits::LDS);
        }
        self.barrier();
        self.fence(value, fence(Ordering::Acquire));
    }
}
