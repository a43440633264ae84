//! Orders the instructions of each block, before allocation.
//!
//! First every region gets an order of low register pressure. The worst region then decides how many
//! waves can run at once, and so how many registers are free for the taking. Within that budget each
//! region is scheduled for latency. No instruction leaves its block or crosses a pinned one.

mod graph;
mod latency;
mod pressure;

use wavesmith_isa::Target;
use wavesmith_regalloc::Estimate;

use self::graph::Graph;
use wavesmith_mir::Code;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;

/// Registers in use, as SGPRs and vector registers.
pub type Pressure = [i32; 2];
const SCALAR: usize = 0;
const VECTOR: usize = 1;

/// What colouring loses to alignment and to gaps between tuples.
const FRAGMENTATION: u32 = 2;
/// Scalar registers cost no occupancy, but they must not run out.
const SCALAR_BUDGET: i32 = 80;

#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    orders: pressure::Orders,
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
        let vgpr_budget = target.max_vgprs_for_occupancy(waves).min(if needed > limits.vgprs {
            most
        } else {
            limits.vgprs
        });
        let budget = [
            SCALAR_BUDGET.min(limits.sgprs as i32 - 8),
            (vgpr_budget - vgpr_budget / 32) as i32 - FRAGMENTATION as i32,
        ];
        let mut out = std::mem::take(&mut code.spare);
        out.clear();
        let mut peak = self.graph.pinned_peak;
        for region in &self.graph.regions {
            let nodes = region.nodes();
            out.extend_from_slice(&code.insts[out.len()..self.graph.nodes[nodes.start].first as usize]);
            let own = self.list.run(&self.graph, region, &self.orders.order[nodes], budget, |node| {
                out.extend_from_slice(&code.insts[node.insts()]);
            });
            peak = [0, 1].map(|bank| peak[bank].max(own[bank]));
        }
        out.extend_from_slice(&code.insts[out.len()..]);
        code.spare = std::mem::replace(&mut code.insts, out);
        Estimate { peak, vgpr_budget }
    }
}
