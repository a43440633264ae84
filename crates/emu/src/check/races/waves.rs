//! What each wave of a workgroup has done, has heard of, and can see through its caches.

use std::collections::VecDeque;
use std::sync::Arc;

use super::caches::{CacheOperation, Caches, Scope};
use super::history::Access;
use super::order::{Actor, Fact, Graph, Knowledge, Progress, Time, View};

/// An operation in global memory that no wait has covered yet.
enum Outstanding {
    Write(Time),
    /// An atomic has read this. An invalidation counts as an acquire only once it has arrived.
    News(Knowledge),
    /// With each wave's latest access when it issued.
    WriteBack(Vec<Time>),
}

#[derive(Default)]
struct Member {
    progress: Progress,
    /// Its progress when it last arrived at the barrier.
    arrival: Progress,
    /// Each with the clock's time at its issue.
    outstanding: VecDeque<(u64, Outstanding)>,
    known: View,
    /// The part of `known` that has arrived.
    arrived: Knowledge,
    /// What had arrived when it last invalidated its near cache, through atomics and through barriers.
    near: View,
    near_passed: Option<Arc<[Progress]>>,
    /// What it would tell others, if that has not changed since it last did.
    message: Option<(Knowledge, Knowledge)>,
}

pub(super) struct Waves {
    pub caches: Caches,
    workgroup: u64,
    pub cluster_size: u32,
    members: Vec<Member>,
    /// Each wave's progress as of the last barrier, and the latest write-back.
    passed: Arc<[Progress]>,
    /// What had arrived when any of the waves last invalidated the far cache.
    far: View,
}

impl Waves {
    pub fn new(caches: Caches, workgroup: u64, count: usize) -> Self {
        let members = (0..count).map(|_| Member::default()).collect();
        Self {
            caches,
            workgroup,
            cluster_size: 1,
            members,
            passed: vec![Progress::default(); count].into(),
            far: View::default(),
        }
    }

    pub fn actor(&self, wave: usize) -> Actor {
        Actor::new(self.workgroup, wave)
    }

    pub fn accesses(&self, wave: usize) -> Time {
        self.members[wave].progress.issued
    }

    fn is_in_workgroup(&self, other: Actor) -> bool {
        other.workgroup() == self.actor(0).workgroup()
    }

    pub fn distance(&self, other: Actor) -> Scope {
        if self.is_in_workgroup(other) {
            self.caches.within_workgroup
        } else if other.workgroup() / self.cluster_size == self.actor(0).workgroup() / self.cluster_size {
            Scope::Workgroup
        } else {
            Scope::Device
        }
    }

    /// The time of a new access. One that writes global memory is outstanding from the clock's time `issued`.
    pub fn tick(&mut self, wave: usize, issued: Option<u64>) -> Time {
        let Member { progress, outstanding, .. } = &mut self.members[wave];
        progress.issued = progress.issued.saturating_add(1);
        // A wave that never waits keeps only as many as a counter can hold.
        const MOST_OUTSTANDING: usize = 1 << 10;
        if outstanding.len() < MOST_OUTSTANDING {
            outstanding.extend(issued.map(|clock| (clock, Outstanding::Write(progress.issued))));
        }
        progress.issued
    }

    /// After a wait. `is_outstanding` takes the clock's time at which an instruction issued.
    pub fn wait(&mut self, graph: &mut Graph, wave: usize, is_outstanding: impl Fn(u64) -> bool) {
        let member = &mut self.members[wave];
        let (pending, done): (VecDeque<_>, VecDeque<_>) =
            member.outstanding.drain(..).partition(|it| is_outstanding(it.0));
        member.outstanding = pending;
        for (_, operation) in done {
            self.members[wave].message = None;
            match operation {
                Outstanding::Write(_) => {}
                Outstanding::News(news) => {
                    self.members[wave].arrived = graph.join(self.members[wave].arrived, news)
                }
                Outstanding::WriteBack(times) => {
                    let updated = self
                        .passed
                        .iter()
                        .zip(times)
                        .map(|(&it, written_back)| Progress { written_back, ..it });
                    self.passed = updated.collect();
                    self.members.iter_mut().for_each(|member| member.message = None);
                }
            }
        }
        let Member { progress, outstanding, .. } = &mut self.members[wave];
        let oldest_write = outstanding
            .iter()
            .find_map(|it| if let Outstanding::Write(time) = it.1 { Some(time) } else { None });
        progress.finished = oldest_write.map_or(progress.issued, |time| time - 1);
    }

    pub fn operate_cache(&mut self, graph: &mut Graph, wave: usize, operation: CacheOperation, clock: u64) {
        let arrived = self.members[wave].arrived;
        match operation {
            CacheOperation::WriteBack => {
                let times = self.members.iter().map(|member| member.progress.issued).collect();
                self.members[wave].outstanding.push_back((clock, Outstanding::WriteBack(times)));
            }
            CacheOperation::Invalidate { near, far } => {
                if far {
                    self.far.learn(graph, arrived);
                }
                if near {
                    let owner = self.near_owner(wave);
                    self.members[owner].near.learn(graph, arrived);
                    self.members[owner].near_passed = Some(self.passed.clone());
                }
            }
        }
    }

    /// Waves that share a near cache keep its state with the first of them.
    fn near_owner(&self, wave: usize) -> usize {
        if self.caches.within_workgroup == Scope::Unit { 0 } else { wave }
    }

    /// Within one compute unit of most chips, accesses stay in order with no wait.
    pub fn within_workgroup(&self, progress: Progress) -> Progress {
        let is_in_order = self.caches.is_in_order;
        Progress { finished: if is_in_order { progress.issued } else { progress.finished }, ..progress }
    }

    pub fn arrive(&mut self, wave: usize) {
        self.members[wave].arrival = self.within_workgroup(self.members[wave].progress);
    }

    pub fn pass_barrier(&mut self, graph: &mut Graph) {
        let pairs = self.members.iter().zip(self.passed.iter());
        self.passed = pairs
            .map(|(member, old)| Progress { written_back: old.written_back, ..member.arrival })
            .collect();
        let mut all = |of: fn(&Member) -> Knowledge| {
            self.members.iter().map(of).fold(Knowledge::default(), |a, b| graph.join(a, b))
        };
        let known = all(|member| member.known.root);
        let arrived = all(|member| member.arrived);
        for member in &mut self.members {
            member.known.root = known;
            member.arrived = arrived;
            member.message = None;
        }
    }

    /// What a write of `wave` tells a wave that reads it with an atomic, apart from that write itself.
    pub fn message(&mut self, graph: &mut Graph, wave: usize) -> Knowledge {
        let actor = self.actor(wave);
        let member = &mut self.members[wave];
        let own = match member.message {
            Some((known, message)) if known == member.known.root => return message,
            _ => graph.add(Default::default(), Fact::Wave(actor, member.progress)),
        };
        let message = graph.add([own, member.known.root], Fact::Workgroup(actor, self.passed.clone()));
        member.message = Some((member.known.root, message));
        message
    }

    pub fn tell(&mut self, graph: &mut Graph, wave: usize, gathered: Knowledge, is_local: bool) -> Knowledge {
        let progress = self.members[wave].progress;
        let progress = if is_local { self.within_workgroup(progress) } else { progress };
        let message = self.message(graph, wave);
        graph.add([gathered, message], Fact::Wave(self.actor(wave), progress))
    }

    /// An atomic of `wave` has read `news`. If it reads global memory, that arrives with a wait for the `clock` time.
    pub fn hear(&mut self, graph: &mut Graph, wave: usize, news: Knowledge, clock: Option<u64>) {
        let member = &mut self.members[wave];
        let before = member.known.root;
        member.known.learn(graph, news);
        match clock {
            _ if member.known.root == before => {}
            Some(clock) => member.outstanding.push_back((clock, Outstanding::News(news))),
            None => member.arrived = graph.join(member.arrived, news),
        }
    }

    /// Whether `wave` knows that `actor` has got far enough.
    pub fn knows(
        &mut self,
        graph: &Graph,
        wave: usize,
        actor: Actor,
        is_enough: impl Fn(Progress) -> bool,
    ) -> bool {
        self.is_in_workgroup(actor) && is_enough(self.passed[actor.wave()])
            || self.members[wave].known.knows(graph, actor, is_enough)
    }

    /// Says of a writer's progress whether `write` has left the caches that lie between it and this workgroup.
    pub fn release_of(&self, write: Access) -> impl Fn(Progress) -> bool + Copy + use<> {
        let distance = self.distance(write.actor);
        let needs_write_back = distance == Scope::Device && self.caches.needs_write_back;
        let goes_far_enough =
            write.manner.scope >= distance && (write.manner.scope > Scope::Unit || self.caches.is_in_order);
        move |progress| match distance {
            _ if goes_far_enough => progress.issued >= write.time,
            _ if needs_write_back => progress.written_back >= write.time,
            _ => progress.finished >= write.time,
        }
    }

    /// The cache, if any, in which a load of `wave` that reaches as far as `scope` may find older data than `write`'s.
    pub fn stale_cache(
        &mut self,
        graph: &Graph,
        wave: usize,
        scope: Scope,
        write: Access,
    ) -> Option<&'static str> {
        let distance = self.distance(write.actor);
        let is_released = self.release_of(write);
        let is_in_workgroup = self.is_in_workgroup(write.actor);
        let owner = self.near_owner(wave);
        let Member { near, near_passed, .. } = &mut self.members[owner];
        let by_barrier =
            is_in_workgroup && near_passed.as_ref().is_some_and(|it| is_released(it[write.actor.wave()]));
        if scope == Scope::Unit
            && distance > Scope::Unit
            && !by_barrier
            && !near.knows(graph, write.actor, is_released)
        {
            Some("its compute unit's cache")
        } else if scope < Scope::Device
            && distance == Scope::Device
            && !self.far.knows(graph, write.actor, is_released)
        {
            Some("the cache that its compute unit shares with some others")
        } else {
            None
        }
    }
}
