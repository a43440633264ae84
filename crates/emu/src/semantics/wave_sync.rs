//! Global wave sync: barriers and semaphores between the waves of a whole dispatch.
//!
//! A wave that has to wait runs its instruction again, so the step limit ends a wait that cannot.

use wavesmith_isa::op::*;

use super::action::{Action, action};
use super::binder::Binder;
use crate::lanes::lanes_of;
use crate::sync::Resource;
use crate::wave::M0;

/// Takes the resource, the data and what the wave's last try returned. Returns something if the wave must wait.
type Operation = fn(&mut Resource, u32, Option<u32>) -> Option<u32>;

fn set(resource: &mut Resource, counter: u32) -> Option<u32> {
    resource.counter = counter;
    None
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let operation: Operation = match binder.op() {
        DS_GWS_INIT => |resource, data, _| set(resource, data),
        DS_GWS_SEMA_V => |resource, _, _| set(resource, resource.counter.wrapping_add(1)),
        DS_GWS_SEMA_BR => |resource, data, _| set(resource, resource.counter.wrapping_add(data)),
        DS_GWS_SEMA_RELEASE_ALL => |resource, _, _| set(resource, resource.counter.max(resource.queued)),
        DS_GWS_SEMA_P => |resource, _, waiting| {
            resource.queued += u32::from(waiting.is_none());
            let Some(left) = resource.counter.checked_sub(1) else { return Some(0) };
            resource.queued -= 1;
            set(resource, left)
        },
        // The counter holds the number of waves less one, and the last to arrive gives the next round's.
        DS_GWS_BARRIER => |resource, data, waiting| match waiting {
            Some(round) => (round == resource.round).then_some(round),
            None if resource.counter == 0 => {
                resource.round = resource.round.wrapping_add(1);
                set(resource, data)
            }
            None => {
                resource.counter -= 1;
                Some(resource.round)
            }
        },
        _ => return None,
    };
    let data = binder.vector(binder.inst.src[0]);
    let offset = binder.inst.imm as usize;
    let site = binder.address;
    action(move |wave, shared| {
        let lane = lanes_of(wave.exec()).next().unwrap_or(0);
        let data = data.map_or(0, |register| wave.vector(register)[lane]);
        let index = (wave.scalars[M0] >> 16) as usize + offset;
        let ticket = wave.sync_ticket;
        wave.sync_ticket =
            shared.memory.wave_sync.with_resource(index, |resource| operation(resource, data, ticket));
        if wave.sync_ticket.is_some() {
            wave.pc = site;
        }
        Ok(())
    })
}
