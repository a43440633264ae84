//! Picks an occupancy, and so how many registers scheduling may use.

use wavesmith_isa::{Feature, Flags, Target, Traits};
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code, Kind};

use super::pressure::Pressure;

/// What colouring loses to alignment and to gaps between tuples.
const FRAGMENTATION: u32 = 2;
/// Scalar registers cost no occupancy, but they must not run out.
const SCALAR_BUDGET: i32 = 80;
/// The SGPRs below the limit that the budget leaves alone.
const SCALAR_MARGIN: i32 = 8;
/// More VGPRs than this for loading ahead are not worth a wave.
const LOOKAHEAD_VGPRS: u32 = 40;
/// More than this are of no use even where they are free.
const USEFUL_VGPRS: u32 = 64;

#[derive(Clone, Copy, Default)]
pub struct Budget {
    /// The pressure that scheduling may reach.
    pub pressure: Pressure,
    /// The registers that cost no occupancy, without those that are AGPRs already.
    pub vgprs: u32,
    pub agprs: u32,
    /// Whether it counts on AGPRs for values that are now in VGPRs.
    pub spills_to_agprs: bool,
}

/// The pressure beyond which values spill.
pub fn most(limits: &Limits) -> Pressure {
    Pressure::new(
        limits.sgprs as i32 - SCALAR_MARGIN,
        (limits.vgprs + limits.agprs) as i32 - FRAGMENTATION as i32,
    )
}

/// The pressure up to which a lower one is not worth looking for.
pub fn ample(limits: &Limits, target: &Target) -> Pressure {
    let free_of_cost = target.max_vgprs_for_occupancy(limits.waves).min(limits.vgprs);
    Pressure::new(limits.sgprs as i32 - SCALAR_MARGIN, free_of_cost as i32 * 3 / 4)
}

/// The LDS that the offsets in the code reach, which a launch has to provide at least.
pub fn reached_lds(code: &Code, target: &Target) -> u32 {
    let accesses =
        code.insts.iter().filter(|inst| inst.kind == Kind::Lds && inst.op.is(Flags::LOAD | Flags::STORE));
    let with_one_offset = accesses.filter(|inst| !target.traits(inst.op).contains(Traits::TWO_OFFSETS));
    with_one_offset.map(|inst| inst.offset() as u32 + 1).max().unwrap_or(0)
}

/// The most values that cross blocks in AGPRs, where those share a file with the VGPRs.
pub fn agprs_in_use(code: &Code, liveness: &Liveness, target: &Target) -> u32 {
    let is_agpr = |unit: usize| code.units[unit].bank == Bank::Accumulator;
    if !target.has(Feature::UnifiedRegisterFile) || !liveness.crossing().any(is_agpr) {
        return 0;
    }
    let agprs = liveness.select(is_agpr);
    (0..code.blocks.len())
        .map(|block| liveness.live_in(block).among(&agprs).count() as u32)
        .max()
        .unwrap_or(0)
}

/// The waves that a SIMD can have at this pressure.
pub fn waves_at(pressure: u32, limits: &Limits, target: &Target) -> u32 {
    target.occupancy_with_vgprs((pressure + FRAGMENTATION).min(limits.vgprs + limits.agprs)).min(limits.waves)
}

impl Budget {
    /// For this many `waves`. `least` is the pressure that cannot be avoided.
    pub fn new(waves: u32, least: u32, agprs: u32, limits: &Limits, target: &Target) -> Self {
        let total = limits.vgprs + limits.agprs;
        // More AGPRs are counted on only where the VGPRs cannot suffice.
        let spills_to_agprs = least + FRAGMENTATION > limits.vgprs + agprs;
        let available = if spills_to_agprs { total } else { total.min(limits.vgprs + agprs) };
        // Where LDS leaves few waves, the registers beyond some point would only hold what is loaded too early.
        let useful = target.max_vgprs_for_occupancy(target.occupancy_with_vgprs(least + USEFUL_VGPRS));
        let registers = target.max_vgprs_for_occupancy(waves).min(available).min(useful);
        let vgprs = registers.saturating_sub(agprs).max(1);
        let scalar = SCALAR_BUDGET.min(limits.sgprs as i32 - SCALAR_MARGIN);
        let vector = (registers - vgprs / 32) as i32 - FRAGMENTATION as i32;
        Self { pressure: Pressure::new(scalar, vector), vgprs, agprs, spills_to_agprs }
    }

    /// Whether it leaves so little beside `pressure` that more could help.
    pub fn is_tight_at(&self, pressure: i32) -> bool {
        self.pressure.vector() < pressure + LOOKAHEAD_VGPRS as i32
    }
}
