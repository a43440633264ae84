//! Orders the instructions of each block, before allocation.
//!
//! It assumes selected code with its liveness, and guarantees the same liveness afterwards: no instruction leaves
//! its block or crosses a pinned one. The stretches between pinned instructions are the *regions*.
//!
//! First every region gets an order of low register pressure. The worst region then decides the occupancy, and so
//! how many registers cost nothing more. Within that budget, each region is list-scheduled to hide latency.

mod accesses;
mod budget;
mod graph;
mod groups;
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

use self::budget::Budget;
pub use self::budget::reached_lds;
use self::graph::Graph;
use self::pressure::{SCALAR, VECTOR, higher};

/// With fewer registers than this spent on latency, giving some back is not worth another attempt.
const LEAST_SLACK: i32 = 6;

#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    orders: low_pressure::Orders,
    list: latency::ListScheduler,
    budget: Budget,
    /// The vector pressure that cannot be avoided, and the one that the latest order has.
    least: i32,
    peak: i32,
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
        self.least =
            self.orders.choose(&self.graph, budget::ample(limits, target), budget::most(limits))[VECTOR];
        let wanted = budget::wanted_by_multiplies(&self.graph, &self.orders.peaks);
        let agprs = budget::agprs_in_use(code, liveness, target);
        self.budget = budget::choose(self.least as u32, wanted, agprs, limits, target);
        self.reorder(code)
    }

    /// Orders the code again with half as many registers for latency, after allocation has found too few.
    /// No pass may have changed the code in between.
    pub fn tighten(&mut self, code: &mut Code) -> Estimate {
        std::mem::swap(&mut code.insts, &mut code.spare);
        self.budget.pressure[VECTOR] = self.least + (self.peak - self.least) / 2;
        self.reorder(code)
    }

    /// Leaves the earlier order in the code's spare buffer.
    fn reorder(&mut self, code: &mut Code) -> Estimate {
        let mut out = std::mem::take(&mut code.spare);
        out.clear();
        let mut peak = self.graph.pinned_peak;
        for region in &self.graph.regions {
            let nodes = region.nodes();
            // The pinned instructions before the region stay as they are.
            out.extend_from_slice(&code.insts[out.len()..self.graph.nodes[nodes.start].first as usize]);
            let order = &self.orders.order[nodes];
            let own =
                self.list.run(&self.graph, region, order, &self.orders.links, self.budget.pressure, |node| {
                    out.extend_from_slice(&code.insts[node.insts()]);
                });
            peak = higher(peak, own);
        }
        out.extend_from_slice(&code.insts[out.len()..]);
        code.spare = std::mem::replace(&mut code.insts, out);
        self.peak = peak[VECTOR].min(self.budget.pressure[VECTOR]);
        let Budget { vgprs, agprs, .. } = self.budget;
        Estimate {
            peak_sgprs: peak[SCALAR] as u32,
            peak_vgprs: (peak[VECTOR] as u32).saturating_sub(agprs),
            vgpr_budget: vgprs,
            has_slack: self.peak - self.least >= LEAST_SLACK && !self.budget.spills_to_agprs,
        }
    }
}
