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
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Code, make_room};
use wavesmith_regalloc::Estimate;

use self::budget::Budget;
pub use self::budget::reached_lds;
use self::graph::{Graph, Node};
use self::pressure::Pressure;
use self::timing::Pipe;

/// With fewer registers than this spent on latency, giving some back is not worth another attempt.
const LEAST_SLACK: i32 = 6;
/// Fewer waves must save one part in this many of the time.
const CLEAR_GAIN: u32 = 32;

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
            self.orders.choose(&self.graph, budget::ample(limits, target), budget::most(limits)).vector();

        let agprs = budget::agprs_in_use(code, liveness, target);
        let least = self.least as u32;
        let most_waves = budget::waves_at(least, limits, target);
        self.budget = self.best_budget(most_waves, |waves| Budget::new(waves, least, agprs, limits, target));
        self.reorder(code)
    }

    /// Gives up waves for registers as long as that makes the innermost loop of matrix instructions clearly faster.
    fn best_budget(&mut self, most_waves: u32, budget_for: impl Fn(u32) -> Budget) -> Budget {
        let mut best = budget_for(most_waves);
        let multiplying =
            self.graph.regions.iter().zip(&self.orders.peaks).filter(|(region, _)| region.multiplies);
        let Some((depth, pressure)) =
            multiplying.map(|(region, peak)| (region.loop_depth, peak.vector())).max()
        else {
            return best;
        };
        let mut best_time = None;
        let mut tried = best;
        for waves in ((2 * most_waves).div_ceil(3)..most_waves).rev() {
            let budget = budget_for(waves);
            if !tried.is_tight_at(pressure) || budget.pressure == tried.pressure {
                continue;
            }
            tried = budget;
            let to_beat = *best_time.get_or_insert_with(|| self.time(depth, &best, most_waves));
            let time = self.time(depth, &budget, waves);
            if time + time / CLEAR_GAIN < to_beat {
                best = budget;
                best_time = Some(time);
            }
        }
        best
    }

    /// What the regions of one loop depth take for each of so many `waves`, which fill each other's stalls.
    fn time(&mut self, depth: u8, budget: &Budget, waves: u32) -> u32 {
        let mut alone = 0;
        let mut work = [0; Pipe::COUNT];
        for region in self.graph.regions.iter().filter(|region| region.loop_depth == depth) {
            let order = &self.orders.order[region.places()];
            let add_work = |node: &Node| {
                work[Pipe::None as usize] += u32::from(node.timing.issue);
                work[node.timing.pipe as usize] += u32::from(node.timing.busy);
            };
            alone +=
                self.list.run(&self.graph, region, order, &self.orders.links, budget.pressure, add_work).time;
        }
        let busiest = work.into_iter().fold(0, u32::max);
        busiest + alone.saturating_sub(busiest) / waves
    }

    /// Orders the code again with half as many registers for latency, after allocation has found too few.
    /// No pass may have changed the code in between.
    pub fn tighten(&mut self, code: &mut Code) -> Estimate {
        std::mem::swap(&mut code.insts, &mut code.spare);
        let vector = self.least + (self.peak - self.least) / 2;
        self.budget.pressure = Pressure::new(self.budget.pressure.scalar(), vector);
        self.reorder(code)
    }

    /// Leaves the earlier order in the code's spare buffer.
    fn reorder(&mut self, code: &mut Code) -> Estimate {
        let mut out = std::mem::take(&mut code.spare);
        make_room(&mut out, code.insts.len());
        let mut peak = self.graph.pinned_peak;
        for region in &self.graph.regions {
            let nodes = region.nodes();
            // The pinned instructions before the region stay as they are.
            out.extend_from_slice(&code.insts[out.len()..self.graph.nodes[nodes.start].insts().start]);
            let order = &self.orders.order[region.places()];
            let own =
                self.list.run(&self.graph, region, order, &self.orders.links, self.budget.pressure, |node| {
                    node.insts().for_each(|position| code.insts[position].copy_to(&mut out));
                });
            peak.raise(own.peak);
        }
        out.extend_from_slice(&code.insts[out.len()..]);
        code.spare = std::mem::replace(&mut code.insts, out);
        self.peak = peak.vector().min(self.budget.pressure.vector());
        let Budget { vgprs, agprs, .. } = self.budget;
        Estimate {
            peak_sgprs: peak.scalar() as u32,
            peak_vgprs: (peak.vector() as u32).saturating_sub(agprs),
            vgpr_budget: vgprs,
            has_slack: self.peak - self.least >= LEAST_SLACK && !self.budget.spills_to_agprs,
        }
    }
}
