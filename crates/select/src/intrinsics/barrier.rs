//! Barriers of the workgroup and of the cluster, and the named ones that some of a workgroup's waves join.

use wavesmith_ir::{self as ir, AccessFlags, Intrinsic, Ordering, Scope, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Remark, Waits, abi};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Label, Piece};
use crate::emit::{blocks, copy, read, salu};
use crate::intrinsic_call::Call;
use crate::memory::ordering;

const WORKGROUP_BARRIER: i32 = -1;
const CLUSTER_BARRIER: i32 = -3;
/// For a named barrier, `m0` has two fields of six bits: its number, and how many waves take part.
const FIELD_MASK: u32 = (1 << 6) - 1;
const MEMBERS_SHIFT: u32 = 16;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match call.intrinsic {
        Intrinsic::S_BARRIER => workgroup_barrier(cx),
        Intrinsic::WAVE_BARRIER => wave_barrier(cx),
        Intrinsic::S_CLUSTER_BARRIER if cx.has(Feature::Clusters) => cluster_barrier(cx),
        Intrinsic::AMDIL_BARRIER
        | Intrinsic::AMDIL_BARRIER_GLOBAL
        | Intrinsic::AMDIL_BARRIER_LOCAL
        | Intrinsic::AMDIL_BARRIER_REGION => fencing_barrier(cx, call),

        Intrinsic::S_BARRIER_SIGNAL => {
            let barrier = prepare_signal(cx, call.operands[0])?;
            cx.mir.push(operation(call.opcode(), barrier));
        }
        Intrinsic::S_BARRIER_SIGNAL_ISFIRST => {
            let [set_scc, signal, wait] = signal_and_ask(prepare_signal(cx, call.operands[0])?);
            let is_first = salu::make_flag_from_scc(cx);
            cx.mir.push_glued(&[set_scc, signal, wait, is_first]);
            cx.values.bind_boolean(call.value, is_first.dst[0], true);
        }
        Intrinsic::S_BARRIER_SIGNAL_VAR => {
            ordering::wait(cx, Waits::LDS_WRITES);
            on_named_barrier(cx, call);
        }
        Intrinsic::S_BARRIER_INIT | Intrinsic::S_BARRIER_JOIN | Intrinsic::S_WAKEUP_BARRIER => {
            on_named_barrier(cx, call)
        }
        Intrinsic::S_BARRIER_LEAVE => {
            // It writes `scc` late, which must not overwrite another instruction's result.
            let leave = Inst::control(call.opcode(), 0).marked(Marks::ORDERED);
            cx.mir.push_glued(&[leave, Inst::control(S_WAIT_KMCNT, 0)]);
        }
        Intrinsic::S_GET_BARRIER_STATE => {
            let barrier = read::sgprs(cx, call.operands[0]);
            read_state(cx, call, barrier);
        }
        Intrinsic::S_GET_NAMED_BARRIER_STATE => {
            let barrier = named_barrier(cx, call.operands);
            read_state(cx, call, barrier);
        }
        _ => return call.unsupported(cx),
    }
    Ok(())
}

fn operation(op: Op, barrier: Opd) -> Inst {
    Inst { kind: Kind::Control, ..Inst::new(op, Opd::NONE, &[barrier]) }
        .marked(Marks::EFFECT | Marks::ORDERED)
}

fn wait_at(barrier: i32) -> Inst {
    Inst::control(S_BARRIER_WAIT, barrier as u16).marked(Marks::ORDERED)
}

/// Signals a barrier, and sets `scc` in the first wave to do so. Where no barrier is in use, the signal leaves `scc`
/// as it was, so that is set before.
fn signal_and_ask(barrier: Opd) -> [Inst; 3] {
    [
        Inst::new(S_CMP_EQ_U32, Opd::NONE, &[Opd::ZERO; 2]),
        operation(S_BARRIER_SIGNAL_ISFIRST, barrier),
        Inst::control(S_WAIT_KMCNT, 0),
    ]
}

/// Waits for the wave's writes to LDS, and gives the operand for a barrier's constant number.
fn prepare_signal(cx: &mut Context<'_>, barrier: Value) -> Result<Opd> {
    ordering::wait(cx, Waits::LDS_WRITES);
    let number = cx.immediate(barrier)? as i32;
    if !Opd::INLINE_INTEGERS.contains(&number) {
        return cx.unsupported(format_args!("a barrier numbered {number}"));
    }
    Ok(Opd::int(number))
}

/// What `m0` takes for a barrier's variable, and for the count of members if one follows it.
fn named_barrier(cx: &mut Context<'_>, operands: &[Value]) -> Opd {
    let mut number = read::low(cx, operands[0]);
    // Before LLVM 24 a barrier had an address in LDS. Since then, its pointer is its number.
    if cx.ty(operands[0]).space() != Space::BARRIER {
        number = bits::lshr(cx, number, ir::Global::BARRIER_BYTES.ilog2());
    }
    let number = bits::mask(cx, number, FIELD_MASK);
    let members = operands.get(1).map_or(Piece::ZERO, |&count| read::low(cx, count));
    let members = bits::mask(cx, members, FIELD_MASK);
    let members = bits::shl(cx, members, MEMBERS_SHIFT);
    let both = bits::or(cx, number, members);
    copy::to_sgprs(cx, &[both])
}

fn on_named_barrier(cx: &mut Context<'_>, call: Call<'_>) {
    let barrier = named_barrier(cx, call.operands);
    salu::push_with_m0(cx, barrier.into(), operation(call.opcode(), Opd::M0));
}

fn read_state(cx: &mut Context<'_>, call: Call<'_>, barrier: Opd) {
    let state = cx.mir.sgpr(1);
    // The answer arrives as a scalar load's does.
    let read = Inst { kind: Kind::Smem, ..Inst::new(call.opcode(), state, &[Opd::M0]) };
    salu::push_with_m0(cx, barrier.into(), read.marked(Marks::EFFECT | Marks::ORDERED));
    cx.values.bind(call.value, state);
}

/// The lanes of one wave are always together, so this needs no instruction.
fn wave_barrier(cx: &mut Context<'_>) {
    ordering::wait(cx, Waits::LDS_BEFORE_TRANSFERS);
}

fn workgroup_barrier(cx: &mut Context<'_>) {
    if abi::max_workgroup_size(cx.function, cx.target) <= cx.target.wave_size() {
        return wave_barrier(cx);
    }
    // Producers leave out the fence where they expect LDS writes to have landed anyway.
    ordering::wait(cx, if cx.has(Feature::BackOffBarrier) { Waits::LDS_WRITES } else { Waits::all() });
    if cx.has(Feature::SplitBarriers) {
        cx.mir.push(operation(S_BARRIER_SIGNAL, Opd::int(WORKGROUP_BARRIER)));
        cx.mir.push(wait_at(WORKGROUP_BARRIER));
    } else {
        cx.mir.push_ordered(Inst::control(S_BARRIER, 0));
    }
}

/// The workgroup meets first, and then the first of its waves signals for all.
fn cluster_barrier(cx: &mut Context<'_>) {
    let depth = cx.loops.depth(cx.block);
    let first_wave = blocks::new_label(cx);
    let all_waves = blocks::new_label(cx);

    ordering::wait(cx, Waits::LDS_WRITES);
    let [set_scc, signal, wait] = signal_and_ask(Opd::int(WORKGROUP_BARRIER));
    cx.mir.push_glued(&[
        set_scc,
        signal,
        wait,
        wait_at(WORKGROUP_BARRIER),
        blocks::branch(S_CBRANCH_SCC0, all_waves),
    ]);
    blocks::send_lanes_to(cx, [first_wave, all_waves]);

    blocks::open(cx, first_wave, depth);
    cx.mir.push(operation(S_BARRIER_SIGNAL, Opd::int(CLUSTER_BARRIER)));
    blocks::send_lanes_to(cx, [all_waves, Label::NONE]);

    blocks::open(cx, all_waves, depth);
    cx.mir.push(wait_at(CLUSTER_BARRIER));
}

/// One of AMDIL's barriers, which fence the memories that they name. Its operands say nothing more.
fn fencing_barrier(cx: &mut Context<'_>, call: Call<'_>) {
    let has_gds = cx.has(Feature::Gds);
    let (remark, flags) = match call.intrinsic {
        Intrinsic::AMDIL_BARRIER if has_gds => (Remark::FenceAll, AccessFlags::empty()),
        Intrinsic::AMDIL_BARRIER => (Remark::FenceMemoryAndLds, AccessFlags::empty()),
        Intrinsic::AMDIL_BARRIER_GLOBAL => (Remark::FenceMemory, AccessFlags::SKIPS_LOCAL),
        Intrinsic::AMDIL_BARRIER_LOCAL => (Remark::FenceLds, AccessFlags::SKIPS_GLOBAL),
        _ => (Remark::FenceGds, AccessFlags::SKIPS_LOCAL | AccessFlags::SKIPS_GLOBAL),
    };
    let fence = |ordering| ir::Access { ordering, scope: Scope::Workgroup, flags, ..ir::Access::default() };
    cx.mir.push_pinned(Inst::pseudo(Kind::Remark, Opd::NONE, &[]).with(Payload::Remark(remark)));
    ordering::fence(cx, call.value, fence(Ordering::Release));
    if has_gds && matches!(remark, Remark::FenceAll | Remark::FenceGds) {
        // One counter serves LDS and GDS.
        ordering::wait(cx, Waits::LDS);
    }
    workgroup_barrier(cx);
    ordering::fence(cx, call.value, fence(Ordering::Acquire));
}
