//! Picks an occupancy, and so how many registers scheduling may use.

use wavesmith_isa::{Feature, Flags, Target, Traits};
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code, Kind};

use super::graph::Graph;
use super::pressure::{Pressure, VECTOR};

/// What colouring loses to alignment and to gaps between tuples.
const FRAGMENTATION: u32 = 2;
/// Scalar registers cost no occupancy, but they must not run out.
const SCALAR_BUDGET: i32 = 80;
/// The SGPRs below the limit that the budget leaves alone.
const SCALAR_MARGIN: i32 = 8;
/// The VGPRs that a loop of matrix instructions wants for loading ahead.
const LOOKAHEAD_VGPRS: i32 = 32;

#[derive(Default)]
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
    [limits.sgprs as i32 - SCALAR_MARGIN, (limits.vgprs + limits.agprs) as i32 - FRAGMENTATION as i32]
}

/// The pressure up to which a lower one is not worth looking for.
pub fn ample(limits: &Limits, target: &Target) -> Pressure {
    let free_of_cost = target.max_vgprs_for_occupancy(limits.waves).min(limits.vgprs);
    [limits.sgprs as i32 - SCALAR_MARGIN, free_of_cost as i32 * 3 / 4]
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

/// The pressure at which the innermost regions with matrix instructions could keep those fed.
pub fn wanted_by_multiplies(graph: &Graph, peaks: &[Pressure]) -> u32 {
    let regions = graph.regions.iter().zip(peaks).filter(|(region, _)| region.multiplies);
    let wishes = regions.map(|(region, peak)| {
        let loads = graph.nodes[region.nodes()].iter().filter(|node| node.is_load);
        let loaded: i32 = loads.map(|load| i32::from(load.defs[VECTOR])).sum();
        (region.loop_depth, peak[VECTOR] + (loaded / 2).min(LOOKAHEAD_VGPRS))
    });
    wishes.max().map_or(0, |(_, wanted)| wanted as u32)
}

/// `least` is the pressure that cannot be avoided, and `wanted` one that is worth up to a third of the waves.
pub fn choose(least: u32, wanted: u32, agprs: u32, limits: &Limits, target: &Target) -> Budget {
    let total = limits.vgprs + limits.agprs;
    let waves_with =
        |pressure: u32| target.occupancy_with_vgprs((pressure + FRAGMENTATION).min(total)).min(limits.waves);
    let most_waves = waves_with(least);
    let waves = waves_with(wanted).clamp((2 * most_waves).div_ceil(3), most_waves);
    // More AGPRs are counted on only where the VGPRs cannot suffice.
    let spills_to_agprs = least + FRAGMENTATION > limits.vgprs + agprs;
    let available = if spills_to_agprs { total } else { limits.vgprs + agprs };
    let registers = target.max_vgprs_for_occupancy(waves).min(available).min(total);
    let vgprs = registers.saturating_sub(agprs).max(1);
    let scalar = SCALAR_BUDGET.min(limits.sgprs as i32 - SCALAR_MARGIN);
    Budget {
        pressure: [scalar, (registers - vgprs / 32) as i32 - FRAGMENTATION as i32],
        vgprs,
        agprs,
        spills_to_agprs,
    }
}
