//! Orders the instructions of each block, before allocation.
//!
//! It assumes selected code with its liveness, and guarantees the same liveness afterwards: no instruction leaves
//! its block or crosses a pinned one. The stretches between pinned instructions are the *regions*.
//!
//! First every region gets an order of low register pressure. The worst region then decides the occupancy, and so
//! how many registers cost nothing more. Within that budget, each region is list-scheduled to hide latency.

mod graph;
mod latency;
mod low_pressure;
mod pressure;
mod queue;
mod timing;

use wavesmith_isa::Target;
use wavesmith_mir::Code;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_regalloc::Estimate;

use self::graph::Graph;
use self::pressure::{SCALAR, VECTOR, higher};

/// What colouring loses to alignment and to gaps between tuples.
const FRAGMENTATION: u32 = 2;
/// Scalar registers cost no occupancy, but they must not run out.
const SCALAR_BUDGET: i32 = 80;
/// The SGPRs below the limit that the budget leaves alone.
const SCALAR_MARGIN: i32 = 8;

#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    orders: low_pressure::Orders,
    list: latency::ListScheduler,
}

impl Scheduler {
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &Liveness,
        target: &Target,
        limits: &Limits,
    ) -> Estimate {
        self.graph.build(code, liveness, target);
        let most = limits.vgprs + limits.agprs;
        let free_of_cost = target.max_vgprs_for_occupancy(limits.waves).min(limits.vgprs);
        let least = self.orders.choose(&self.graph, free_of_cost as i32 * 3 / 4);
        let needed = least[VECTOR] as u32 + FRAGMENTATION;
        let waves = target.occupancy_with_vgprs(needed.min(most)).min(limits.waves);
        // AGPRs are counted on only where the VGPRs cannot suffice.
        let available = if needed > limits.vgprs { most } else { limits.vgprs };
        let vgpr_budget = target.max_vgprs_for_occupancy(waves).min(available);
        let budget = [
            SCALAR_BUDGET.min(limits.sgprs as i32 - SCALAR_MARGIN),
            (vgpr_budget - vgpr_budget / 32) as i32 - FRAGMENTATION as i32,
        ];

        let mut out = std::mem::take(&mut code.spare);
        out.clear();
        let mut peak = self.graph.pinned_peak;
        for region in &self.graph.regions {
            let nodes = region.nodes();
            // The pinned instructions before the region stay as they are.
            out.extend_from_slice(&code.insts[out.len()..self.graph.nodes[nodes.start].first as usize]);
            let own = self.list.run(&self.graph, region, &self.orders.order[nodes], budget, |node| {
                out.extend_from_slice(&code.insts[node.insts()]);
            });
            peak = higher(peak, own);
        }
        out.extend_from_slice(&code.insts[out.len()..]);
        code.spare = std::mem::replace(&mut code.insts, out);
        Estimate { peak_sgprs: peak[SCALAR] as u32, peak_vgprs: peak[VECTOR] as u32, vgpr_budget }
    }
}
