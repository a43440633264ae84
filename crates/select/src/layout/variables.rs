//! Gives addresses to a set of variables in LDS, and numbers to named barriers.

use wavesmith_ir::{Global, GlobalId, Init, Module, Space};

/// The first free address in LDS, and the first among the named barriers. Both saturate at 32 bits.
#[derive(Clone, Copy)]
pub struct Ends {
    pub lds: u64,
    pub barriers: u64,
}

impl Ends {
    /// A barrier's address gives its number, and those start at 1.
    pub const EMPTY: Self = Self { lds: 0, barriers: Global::BARRIER_BYTES as u64 };
}

#[derive(Clone, Copy, Debug)]
struct Variable {
    id: GlobalId,
    address: u32,
}

/// They are in ascending order of id.
#[derive(Clone, Debug, Default)]
pub struct Variables(Vec<Variable>);

/// Whether the dispatch decides its size.
fn is_dynamic(global: &Global) -> bool {
    matches!(global.init, Init::External) && global.size == 0
}

impl Variables {
    pub fn new(mut ids: Vec<GlobalId>) -> Self {
        ids.sort_unstable();
        ids.dedup();
        Self(ids.into_iter().map(|id| Variable { id, address: 0 }).collect())
    }

    pub fn address(&self, id: GlobalId) -> Option<u32> {
        self.0.binary_search_by_key(&id, |variable| variable.id).ok().map(|index| self.0[index].address)
    }

    pub fn remove_all(&mut self, others: &Self) {
        self.0.retain(|variable| others.address(variable.id).is_none());
    }

    /// Places the variables of known size from `ends` on, the most aligned first. Returns where they end.
    pub fn place_static(&mut self, module: &Module, mut ends: Ends) -> Ends {
        self.0.sort_by_key(|variable| std::cmp::Reverse(module.globals[variable.id.index()].align));
        for variable in &mut self.0 {
            let global = &module.globals[variable.id.index()];
            if is_dynamic(global) {
                continue;
            }
            let is_numbered = global.space == Space::BARRIER;
            let is_barrier = global.is_barriers || is_numbered;
            let end = if is_barrier { &mut ends.barriers } else { &mut ends.lds };
            let least_align = if is_barrier { Global::BARRIER_BYTES } else { 1 };
            let start = end.next_multiple_of(u64::from(global.align.max(least_align)));
            variable.address = if is_numbered { start as u32 / Global::BARRIER_BYTES } else { start as u32 };
            *end = start.saturating_add(global.size).min(u64::from(u32::MAX));
        }
        self.0.sort_unstable_by_key(|variable| variable.id);
        ends
    }

    /// Puts all the dynamic variables at the first suitable address from `end` on. Returns it, if there are any.
    pub fn place_dynamic(&mut self, module: &Module, end: u64) -> Option<u64> {
        let global = |variable: &Variable| &module.globals[variable.id.index()];
        let align =
            self.0.iter().map(global).filter(|global| is_dynamic(global)).map(|global| global.align).max()?;
        let start = end.next_multiple_of(u64::from(align.max(1)));
        for variable in self.0.iter_mut().filter(|variable| is_dynamic(global(variable))) {
            variable.address = start as u32;
        }
        Some(start)
    }
}
