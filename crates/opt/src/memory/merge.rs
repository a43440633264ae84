//! Within a block, forwards stores to loads, drops overwritten stores, and joins neighbouring accesses.
//!
//! Time is divided into *epochs*, each of which ends at an instruction that may conflict with an access.
//! Accesses of one address group and one epoch may all happen together: loads at the first of them, and stores
//! at the last.

use std::ops::Range;

use wavesmith_ir::{Access, AccessFlags, Body, Effect, Inst, Opcode::*, Space, Type, Value};

use super::alias::ANY;
use crate::env::{Env, has_regular_elements};
use crate::lower::largest_access;

/// How many of a class's latest stores a load is compared with.
const FORWARDING_WINDOW: usize = 8;
/// The most that one vector access moves.
const MAX_RUN_BYTES: u32 = 16;
pub const NO_RUN: u32 = u32::MAX;

/// One access, at a constant distance from the address of its group.
#[derive(Clone, Copy)]
pub struct Site {
    pub value: Value,
    pub group: u32,
    pub constant: i64,
    pub bytes: u32,
    pub space: Space,
    /// The [`Run`] that it is part of, or [`NO_RUN`].
    pub run: u32,
}

impl Site {
    /// Both must be in one group.
    fn has_same_bytes_as(&self, other: &Self) -> bool {
        self.constant == other.constant && self.bytes == other.bytes
    }
}

/// Accesses that become one.
#[derive(Clone)]
pub struct Run {
    pub constant: i64,
    pub bytes: u32,
    pub access: Access,
    pub members: Range<usize>,
    /// For loads, the joint load once it is written. For stores, the last of them.
    pub value: Value,
}

/// What accesses must share if they are to merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    group: u32,
    epoch: u32,
    flags: u16,
    is_store: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    key: Key,
    constant: i64,
    site: u32,
}

/// What has happened to one alias class.
#[derive(Clone, Copy, Default)]
struct History {
    last_write: u32,
    /// When the stores that may still move down began, and their group.
    stores_since: u32,
    store_group: u32,
    /// The `restrict` parameter that the latest writes went through, and the last write before those.
    writer: Option<Restricted>,
    last_other_write: u32,
}

/// The `restrict` parameter of an inlined call that an access goes through.
#[derive(Clone, Copy, PartialEq)]
struct Restricted {
    call: Value,
    number: Value,
}

impl Restricted {
    fn of(body: &Body, access: &Inst) -> Option<Self> {
        let token = Some(access.args[1]).filter(|token| token.is_some())?;
        let is_param = body[token].intrinsic() == Some(wavesmith_ir::Intrinsic::RESTRICT_PARAM);
        let &[call, number] = body.operands(&body[token]) else { return None };
        is_param.then_some(Self { call, number })
    }

    fn are_apart(a: Option<Self>, b: Option<Self>) -> bool {
        a.zip(b).is_some_and(|(a, b)| a.call == b.call && a.number != b.number)
    }
}

#[derive(Default)]
pub struct Merger {
    pub sites: Vec<Site>,
    pub runs: Vec<Run>,
    /// The data of the stores of each run, in address order.
    pub stored: Vec<Value>,
    candidates: Vec<Candidate>,
    histories: Vec<History>,
    recent_stores: Vec<u32>,
    now: u32,
    /// When something last conflicted with every class.
    last_barrier: u32,
    last_unknown_read: u32,
}

impl Merger {
    pub fn clear(&mut self) {
        self.sites.clear();
        self.runs.clear();
        self.stored.clear();
        self.histories.clear();
        self.now = 0;
        self.last_barrier = 0;
        self.last_unknown_read = 0;
    }

    fn barrier(&mut self) {
        self.now += 1;
        self.last_barrier = self.now;
        self.recent_stores.clear();
    }

    /// Notes a call, or an access that has no site.
    #[inline]
    pub fn pass(&mut self, inst: &Inst) {
        match inst.op {
            Intrinsic => match inst.effect().unwrap_or(Effect::Pure) {
                Effect::Write | Effect::Barrier => self.barrier(),
                Effect::Read | Effect::ConvergentRead => self.last_unknown_read = self.now + 1,
                _ => {}
            },
            _ => self.barrier(),
        }
    }

    /// The data of a recent store to just the bytes that `load` reads.
    fn forwarded(&self, body: &Body, load: &Site, class: u8) -> Option<Value> {
        for &index in self.recent_stores.iter().rev().take(FORWARDING_WINDOW) {
            let store = &self.sites[index as usize];
            let is_apart = store.constant + i64::from(store.bytes) <= load.constant
                || load.constant + i64::from(load.bytes) <= store.constant;
            if store.group != load.group {
                if body[store.value].access().alias_class == class {
                    return None;
                }
            } else if store.has_same_bytes_as(load) {
                return Some(body[store.value].args[2]);
            } else if !is_apart {
                return None;
            }
        }
        None
    }

    /// Notes an access. A load that a store serves becomes a cast in `body`, and gets no site.
    #[inline]
    pub fn visit(&mut self, body: &mut Body, site: Site, may_merge: bool) {
        let inst = body[site.value];
        let access = inst.access();
        let index = self.sites.len() as u32;
        let class = usize::from(access.alias_class);
        self.now += 2;
        if !matches!(inst.op, Load | Store) || !access.is_plain() || access.alias_class == ANY {
            self.sites.push(site);
            return self.barrier();
        }
        if self.histories.len() <= class {
            self.histories.resize(class + 1, History::default());
        }
        let restricted = Restricted::of(body, &inst);
        let epoch = if inst.op == Store {
            let history = &mut self.histories[class];
            if history.store_group != site.group {
                history.stores_since = self.now;
                history.store_group = site.group;
            }
            if std::mem::replace(&mut history.writer, restricted) != restricted {
                history.last_other_write = history.last_write;
                history.stores_since = self.now;
            }
            history.last_write = self.now;
            self.recent_stores.push(index);
            history.stores_since.max(self.last_barrier).max(self.last_unknown_read)
        } else if let Some(data) = self.forwarded(body, &site, access.alias_class) {
            body[site.value] = Inst::new(Bitcast, inst.ty, &[data]).at(inst.loc);
            return;
        } else {
            let history = &mut self.histories[class];
            let is_apart = Restricted::are_apart(history.writer, restricted);
            if !is_apart {
                history.stores_since = self.now;
            }
            let last_write = if is_apart { history.last_other_write } else { history.last_write };
            if access.flags.contains(AccessFlags::INVARIANT) { 0 } else { last_write.max(self.last_barrier) }
        };
        self.sites.push(site);
        let ty = if inst.op == Store { body[inst.args[2]].ty } else { inst.ty };
        if may_merge && site.bytes <= MAX_RUN_BYTES && has_regular_elements(ty) {
            let key =
                Key { group: site.group, epoch, flags: access.flags.bits(), is_store: inst.op == Store };
            self.candidates.push(Candidate { key, constant: site.constant, site: index });
        }
    }

    pub fn end_block(&mut self, body: &mut Body, env: &Env) {
        self.barrier();
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.sort_unstable();
        for mut peers in candidates.chunk_by(|a, b| a.key == b.key).filter(|peers| peers.len() > 1) {
            let is_store = peers[0].key.is_store;
            if is_store && !self.drop_overwritten(body, peers) {
                continue;
            }
            while !peers.is_empty() {
                peers = &peers[self.join(body, env, peers, is_store)..];
            }
        }
        candidates.clear();
        self.candidates = candidates;
    }

    /// False if the stores overlap in part, so that their order matters.
    fn drop_overwritten(&mut self, body: &mut Body, stores: &[Candidate]) -> bool {
        let pairs = || {
            stores
                .windows(2)
                .map(|pair| (&self.sites[pair[0].site as usize], &self.sites[pair[1].site as usize]))
        };
        if pairs().any(|(a, b)| !a.has_same_bytes_as(b) && a.constant + i64::from(a.bytes) > b.constant) {
            return false;
        }
        pairs()
            .filter(|(a, b)| a.has_same_bytes_as(b))
            .for_each(|(earlier, _)| body[earlier.value] = Inst::new(Nop, Type::VOID, &[]));
        true
    }

    /// Makes a run of as many of the first `peers` as one instruction serves, and says how many.
    fn join(&mut self, body: &Body, env: &Env, peers: &[Candidate], is_store: bool) -> usize {
        let first = self.sites[peers[0].site as usize];
        if body[first.value].op == Nop {
            return 1;
        }
        let access = body[first.value].access();
        let mut end = 0;
        let mut count = 1;
        let mut bytes = first.bytes;
        for (seen, peer) in (1..).zip(peers) {
            let site = &self.sites[peer.site as usize];
            let start = site.constant - first.constant;
            // An element that straddles dwords would have to be pieced together.
            if start > i64::from(end)
                || !(start as u32).is_multiple_of(site.bytes.min(4))
                || start as u32 + site.bytes > MAX_RUN_BYTES
            {
                break;
            }
            end = end.max(start as u32 + site.bytes);
            if body[site.value].op != Nop && largest_access(env, first.space, access.align_log2, end) == end {
                count = seen;
                bytes = end;
            }
        }
        if count > 1 {
            let start = self.stored.len();
            let mut last = Value(0);
            for peer in &peers[..count] {
                let site = &mut self.sites[peer.site as usize];
                site.run = self.runs.len() as u32;
                if body[site.value].op == Store {
                    self.stored.push(body[site.value].args[2]);
                    last = last.max(site.value);
                }
            }
            let value = if is_store { last } else { Value::NONE };
            self.runs.push(Run {
                constant: first.constant,
                bytes,
                access,
                members: start..self.stored.len(),
                value,
            });
        }
        count
    }
}
