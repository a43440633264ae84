//! gfx1250's barriers for some of a workgroup's waves, and for a whole cluster.

use wavesmith_isa::Operand;
use wavesmith_isa::op::*;

use super::action::{Action, action, nothing};
use super::binder::Binder;
use super::operand::scalar_slot;
use super::shared::Shared;
use crate::sync::NamedBarrier;
use crate::wave::{M0, State, Wave};

const WORKGROUP: i32 = -1;
const CLUSTER: i32 = -3;

/// What an instruction says of a barrier.
#[derive(Clone, Copy)]
struct Choice {
    id: i32,
    /// A new number of members, or 0.
    members: u32,
}

fn signal_named(barrier: usize, choice: Choice, wave: &Wave, shared: &mut Shared) -> bool {
    let barrier = &mut shared.named_barriers.all[barrier];
    if choice.members != 0 {
        barrier.members = choice.members;
    }
    barrier.signals += 1;
    barrier.time = barrier.time.max(wave.time);
    if let Some(races) = &mut shared.races {
        barrier.gathered = races.tell(wave.index, barrier.gathered, true);
    }
    barrier.signals == 1
}

/// `None` if the instruction does nothing, and otherwise whether its signal came first.
fn signal(choice: Choice, wave: &Wave, shared: &mut Shared) -> Option<bool> {
    if choice.id == CLUSTER {
        let cluster = shared.cluster?;
        if let Some(races) = &mut shared.races {
            cluster
                .with_barrier(|barrier| barrier.gathered = races.tell(wave.index, barrier.gathered, false));
        }
        return Some(cluster.signal(wave.time));
    }
    let index = shared.named_barriers.index(choice.id)?;
    let is_first = signal_named(index, choice, wave, shared);
    shared.named_barriers.settle(index);
    Some(is_first)
}

fn state(id: i32, shared: &Shared) -> u32 {
    let counts = match id {
        WORKGROUP => Some((shared.barrier.arrived.count_ones(), shared.barrier.members)),
        CLUSTER => shared.cluster.map(|cluster| cluster.counts()),
        _ => shared.named_barriers.index(id).map(|index| {
            let NamedBarrier { signals, members, .. } = shared.named_barriers.all[index];
            (signals, members)
        }),
    };
    let groups_of_four = shared.named_barriers.all.len() as u32 / 4;
    groups_of_four << 24 | counts.map_or(0, |(signals, members)| signals << 16 | members << 4 | 1)
}

/// For any instruction on a barrier, but a signal or a wait for the workgroup's own.
pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let source = binder.bits(0)?;
    let is_in_m0 = inst.src[0].code == Operand::M0;
    let choose = move |wave: &Wave| match is_in_m0 {
        true => Choice { id: (wave.scalars[M0] & 0x1f) as i32, members: wave.scalars[M0] >> 16 & 0x7f },
        false => Choice { id: source.uniform(wave) as i32, members: 0 },
    };
    let run = |run: fn(Choice, &mut Wave, &mut Shared)| {
        action(move |wave, shared| {
            run(choose(wave), wave, shared);
            Ok(())
        })
    };
    match inst.op {
        S_BARRIER_SIGNAL => run(|choice, wave, shared| _ = signal(choice, wave, shared)),
        S_BARRIER_SIGNAL_ISFIRST => {
            run(|choice, wave, shared| wave.scc = signal(choice, wave, shared).unwrap_or(wave.scc))
        }
        S_BARRIER_WAIT => match i32::from(inst.imm as i16) {
            CLUSTER => run(|_, wave, shared| {
                if shared.cluster.is_some() {
                    wave.state = State::AtClusterBarrier;
                }
            }),
            // Whichever it names, the wave waits for the one that it has joined.
            0.. => run(|_, wave, shared| {
                if shared.named_barriers.joined(wave.index).is_some() {
                    wave.state = State::AtNamedBarrier;
                }
            }),
            // The rest belong to the trap handler.
            _ => nothing(),
        },
        S_BARRIER_INIT => run(|choice, _, shared| {
            if let Some(index) = shared.named_barriers.index(choice.id) {
                let barrier = &mut shared.named_barriers.all[index];
                barrier.signals = 0;
                if choice.members != 0 {
                    barrier.members = choice.members;
                }
            }
        }),
        S_BARRIER_JOIN => run(|choice, wave, shared| shared.named_barriers.join(wave.index, choice.id)),
        S_BARRIER_LEAVE => run(|_, wave, shared| wave.scc = shared.named_barriers.leave(wave.index)),
        S_GET_BARRIER_STATE => {
            let destination = scalar_slot(inst.dst[0])?;
            action(move |wave, shared| {
                wave.scalars[destination] = state(choose(wave).id, shared);
                Ok(())
            })
        }
        _ => None,
    }
}
