//! Global wave sync: barriers and semaphores between the waves of a whole dispatch.
//!
//! A wave that has to wait runs its instruction again, so the step limit ends a wait that cannot.

use std::sync::{Mutex, PoisonError};

use super::{Action, Binder, action};
use crate::wave::{M0, lanes_of};

const RESOURCES: usize = 64;

#[derive(Clone, Copy, Default)]
struct Resource {
    counter: u32,
    /// How often it has completed as a barrier.
    round: u32,
    /// The waves that wait for it as a semaphore.
    queued: u32,
}

pub(crate) struct WaveSync(Mutex<[Resource; RESOURCES]>);

impl Default for WaveSync {
    fn default() -> Self {
        Self(Mutex::new([Resource::default(); RESOURCES]))
    }
}

/// Takes the resource, the data and what the wave's last try returned. Returns something if the wave must wait.
type Operation = fn(&mut Resource, u32, Option<u32>) -> Option<u32>;

fn set(resource: &mut Resource, counter: u32) -> Option<u32> {
    resource.counter = counter;
    None
}

pub(super) fn bind(binder: &Binder, name: &str) -> Option<Action> {
    let operation: Operation = match name {
        "init" => |resource, data, _| set(resource, data),
        "sema_v" => |resource, _, _| set(resource, resource.counter.wrapping_add(1)),
        "sema_br" => |resource, data, _| set(resource, resource.counter.wrapping_add(data)),
        "sema_release_all" => |resource, _, _| set(resource, resource.counter.max(resource.queued)),
        "sema_p" => |resource, _, waiting| {
            resource.queued += u32::from(waiting.is_none());
            let Some(left) = resource.counter.checked_sub(1) else { return Some(0) };
            resource.queued -= 1;
            set(resource, left)
        },
        // The counter holds the number of waves less one, and the last to arrive gives the next round's.
        "barrier" => |resource, data, waiting| match waiting {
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
        let mut resources = shared.memory.wave_sync.0.lock().unwrap_or_else(PoisonError::into_inner);
        let resource = &mut resources[((wave.scalars[M0] >> 16) as usize + offset) % RESOURCES];
        wave.sync_ticket = operation(resource, data, wave.sync_ticket);
        if wave.sync_ticket.is_some() {
            wave.pc = site;
        }
        Ok(())
    })
}
