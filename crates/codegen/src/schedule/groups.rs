//! Turns a region's hints into groups, and finds the instructions for each.

use wavesmith_mir::{Group, Payload, Work};

use super::graph::{Graph, Region, Step};

/// How many instructions of the right kind are looked at, to find one that comes before the group's hint.
const WINDOW: usize = 64;

#[derive(Clone, Copy)]
pub struct Request {
    pub group: Group,
    /// Its members come before this node.
    pub end: u32,
    /// Whether the order holds even where it makes the wave wait.
    pub is_strict: bool,
}

/// The groups that the hints of a region ask for, in order.
pub fn requests(graph: &Graph, region: &Region) -> Vec<Request> {
    let hints = graph.hints(region);
    let explicit = hints.iter().filter_map(|hint| match hint.request {
        Payload::Group(group) => Some(Request { group, end: hint.node, is_strict: true }),
        _ => None,
    });
    let requests: Vec<Request> = explicit.collect();
    match hints[0].request {
        Payload::Interleave(work) if requests.is_empty() => interleaved(graph, region, work),
        _ => requests,
    }
}

/// An equal share of `work` before each matrix instruction.
fn interleaved(graph: &Graph, region: &Region, work: Work) -> Vec<Request> {
    let count = |work: Work| graph.nodes[region.nodes()].iter().filter(|node| node.work == work).count();
    let multiplies = count(Work::MATRIX);
    let share = count(work).div_ceil(multiplies.max(1)).try_into().unwrap_or(u16::MAX);
    let request =
        |work, size| Request { group: Group { work, pipeline: 0, size }, end: u32::MAX, is_strict: false };
    [request(work, share), request(Work::MATRIX, 1)].repeat(multiplies)
}

/// For each kind of work that a group has asked for, the nodes that do it, with the next one last.
#[derive(Default)]
pub struct Candidates(Vec<(Work, Vec<u32>)>);

impl Candidates {
    /// The first node in `order` that the request can take and that is not done.
    pub fn next(
        &mut self,
        graph: &Graph,
        order: &[Step],
        request: Request,
        is_done: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let work = request.group.work;
        let index = self.0.iter().position(|(own, _)| *own == work).unwrap_or_else(|| {
            let nodes = order
                .iter()
                .rev()
                .map(|step| step.node)
                .filter(|&id| graph.nodes[id as usize].work.intersects(work));
            self.0.push((work, nodes.collect()));
            self.0.len() - 1
        });
        let (_, nodes) = &mut self.0[index];
        while nodes.pop_if(|&mut id| is_done(id)).is_some() {}
        nodes.iter().rev().take(WINDOW).copied().find(|&id| id < request.end && !is_done(id))
    }
}
