//! Graphs: capturing them, building them node by node, and launching them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{c_char, c_int, c_uint};
use std::fmt::Write;
use std::mem::discriminant;

use wavesmith_support::demangled;

use super::call::{CAPTURE_MODE, Out, given, items, offer, put, text};
use super::copies::{Copy3d, copy, copy_3d, pitched_fill, rows};
use super::launch::{Dimensions, Pointers, kernel, shape};
use crate::graph::{Graph, Node};
use crate::handles::{Address, Handle};
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::streams::RELAXED;
use crate::work::{Callback, HostFunction, Work};

/// `hipKernelNodeParams`.
#[repr(C)]
pub struct KernelNode {
    block: Dimensions,
    extra: Pointers,
    function: Address,
    grid: Dimensions,
    each: Pointers,
    lds: c_uint,
}

/// `hipMemsetParams`.
#[repr(C)]
pub struct FillNode {
    to: Address,
    element_size: c_uint,
    height: usize,
    pitch: usize,
    value: u32,
    width: usize,
}

/// `hipHostNodeParams`.
#[repr(C)]
pub struct HostNode {
    function: Option<HostFunction>,
    data: Address,
}

thread_local! {
    /// The list that `hipStreamGetCaptureInfo_v2` lends until its next call.
    static LENT: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

unsafe fn kernel_node(runtime: &mut Runtime, parameters: Option<&KernelNode>) -> Outcome<Work> {
    let KernelNode { block, extra, function, grid, each, lds } = *given(parameters)?;
    let function = runtime.modules.function_for(&mut runtime.device, function)?;
    unsafe { kernel(runtime, function, shape(grid.0, block.0, lds as usize), each, extra) }
}

fn fill_node(parameters: Option<&FillNode>) -> Outcome<Work> {
    let FillNode { to, element_size, height, pitch, value, width } = *given(parameters)?;
    require(matches!(element_size, 1 | 2 | 4))?;
    let pattern = &value.to_le_bytes()[..element_size as usize];
    pitched_fill(rows(to, pitch), [width.saturating_mul(pattern.len()), height, 1], pattern)
}

/// `hipGraphNodeType`, and a word for it.
fn node_type(work: &Work) -> (c_int, &'static str) {
    match work {
        Work::Kernel(_) => (0, "kernel"),
        Work::Copy(_) => (1, "copy"),
        Work::Fill(_) => (2, "fill"),
        Work::Callback(_) => (3, "host"),
        Work::Graph(_) => (4, "graph"),
        Work::Nothing => (5, "empty"),
    }
}

fn node(runtime: &mut Runtime, handle: Handle) -> Outcome<&mut Node> {
    given(runtime.streams.graphs.values_mut().find_map(|graph| graph.nodes.get_mut(&handle)))
}

fn replace(old: &mut Work, new: Work) -> Outcome {
    require(discriminant(old) == discriminant(&new))?;
    *old = new;
    Ok(())
}

/// With no `places`, gives the number of nodes. Otherwise `count` is their room, and becomes how many were filled.
unsafe fn list(nodes: Vec<Handle>, places: *mut Handle, count: Out<usize>) -> Outcome {
    let count = given(count)?;
    if places.is_null() {
        *count = nodes.len();
    } else {
        *count = nodes.len().min(*count);
        unsafe { places.copy_from_nonoverlapping(nodes.as_ptr(), *count) };
    }
    Ok(())
}

/// The graph in Graphviz's language.
fn drawing(runtime: &Runtime, graph: &Graph) -> String {
    let mut text = "digraph dot {\n".to_owned();
    for (handle, Node { work, .. }) in &graph.nodes {
        let function =
            if let Work::Kernel(it) = work { runtime.modules.functions.get(it.function).ok() } else { None };
        let label = function.map_or(node_type(work).1.into(), |function| demangled(&function.facts.symbol));
        _ = writeln!(text, "  node{handle} [label={label:?}];");
    }
    graph.edges().for_each(|(from, to)| _ = writeln!(text, "  node{from} -> node{to};"));
    text + "}\n"
}

/// `hipStreamCaptureStatus`.
fn capture_status(runtime: &Runtime, stream: Handle) -> Outcome<c_int> {
    Ok(runtime.streams.capture_of(stream)?.map_or(0, |(capture, ..)| 1 + c_int::from(capture.is_invalidated)))
}

/// Defines the calls that add a node, from the arguments after those that they all have.
macro_rules! nodes {
    ($($name:ident($runtime:pat_param $(, $parameter:ident: $type:ty)*) $work:block)*) => {
        calls! {$(
            $name(
                runtime, place: Out<Handle>, graph: Handle, after: *const Handle, count: usize $(, $parameter: $type)*
            ) {
                let place = given(place)?;
                let make = |$runtime: &mut Runtime| $work;
                let work = make(runtime)?;
                let after = BTreeSet::from_iter(unsafe { items(after, count) }?.iter().copied());
                *place = runtime.streams.graphs.get_mut(graph)?.add(work, after)?;
                Ok(())
            }
        )*}
    };
}

nodes! {
    hipGraphAddKernelNode(runtime, parameters: Option<&KernelNode>) { unsafe { kernel_node(runtime, parameters) } }
    hipGraphAddMemcpyNode(runtime, parameters: Option<&Copy3d>) { copy_3d(runtime, parameters) }
    hipGraphAddMemcpyNode1D(_, to: Address, from: Address, size: usize, kind: c_uint) { copy(to, from, size, kind) }
    hipGraphAddMemsetNode(_, parameters: Option<&FillNode>) { fill_node(parameters) }
    hipGraphAddHostNode(_, parameters: Option<&HostNode>) {
        let HostNode { function, data } = *given(parameters)?;
        Ok(Work::Callback(Callback::Plain { function: given(function)?, data }))
    }
    hipGraphAddChildGraphNode(runtime, child: Handle) {
        Ok(Work::Graph(runtime.streams.graphs.get(child)?.schedule()?.into_iter().map(|(_, work)| work).collect()))
    }
    hipGraphAddEmptyNode(_) { Outcome::Ok(Work::Nothing) }
}

calls! {
    hipStreamBeginCapture(runtime, stream: Handle, mode: c_uint) {
        require(mode <= RELAXED)?;
        runtime.streams.begin_capture(stream, mode)
    }
    hipStreamEndCapture(runtime, stream: Handle, graph: Out<Handle>) {
        let graph = given(graph)?;
        *graph = 0;
        *graph = runtime.streams.end_capture(stream)?;
        Ok(())
    }
    hipStreamIsCapturing(runtime, stream: Handle, status: Out<c_int>) { put(status, capture_status(runtime, stream)?) }
    hipStreamGetCaptureInfo(runtime, stream: Handle, status: Out<c_int>, id: Out<u64>) {
        offer(id, runtime.streams.capture_of(stream)?.map_or(0, |(_, graph, _)| graph));
        put(status, capture_status(runtime, stream)?)
    }
    hipStreamGetCaptureInfo_v2(
        runtime, stream: Handle, status: Out<c_int>, id: Out<u64>, graph: Out<Handle>, nodes: Out<*const Handle>,
        count: Out<usize>,
    ) {
        if let Some((_, captured, reached)) = runtime.streams.capture_of(stream)? {
            LENT.set(reached.iter().copied().collect());
            offer(id, captured);
            offer(graph, captured);
            offer(nodes, LENT.with_borrow(|lent| lent.as_ptr()));
            offer(count, reached.len());
        }
        put(status, capture_status(runtime, stream)?)
    }
    hipThreadExchangeStreamCaptureMode(_, mode: Out<c_uint>) {
        let mode = given(mode.filter(|mode| **mode <= RELAXED))?;
        *mode = CAPTURE_MODE.replace(*mode);
        Ok(())
    }

    hipGraphCreate(runtime, graph: Out<Handle>, flags: c_uint) {
        require(flags == 0 && graph.is_some())?;
        put(graph, runtime.streams.graphs.add(Graph::default()))
    }
    hipGraphDestroy(runtime, graph: Handle) { runtime.streams.graphs.remove(graph).map(drop) }
    hipGraphAddDependencies(runtime, graph: Handle, from: *const Handle, to: *const Handle, count: usize) {
        let nodes = &mut runtime.streams.graphs.get_mut(graph)?.nodes;
        for (from, to) in unsafe { items(from, count)?.iter().zip(items(to, count)?) } {
            require(from != to && nodes.contains_key(from))?;
            require(given(nodes.get_mut(to))?.dependencies.insert(*from))?;
        }
        Ok(())
    }
    hipGraphGetNodes(runtime, graph: Handle, places: *mut Handle, count: Out<usize>) {
        unsafe { list(runtime.streams.graphs.get(graph)?.nodes.keys().copied().collect(), places, count) }
    }
    hipGraphGetRootNodes(runtime, graph: Handle, places: *mut Handle, count: Out<usize>) {
        let roots = runtime.streams.graphs.get(graph)?.nodes.iter().filter(|(_, it)| it.dependencies.is_empty());
        unsafe { list(roots.map(|(&handle, _)| handle).collect(), places, count) }
    }
    hipGraphGetEdges(runtime, graph: Handle, from: *mut Handle, to: *mut Handle, count: Out<usize>) {
        let count = given(count.filter(|_| from.is_null() == to.is_null()))?;
        let (sources, targets) = runtime.streams.graphs.get(graph)?.edges().unzip();
        unsafe { list(sources, from, Some(count)).and(list(targets, to, Some(count))) }
    }
    hipGraphNodeGetType(runtime, handle: Handle, kind: Out<c_int>) {
        put(kind, node_type(&node(runtime, handle)?.work).0)
    }
    hipGraphKernelNodeSetParams(runtime, handle: Handle, parameters: Option<&KernelNode>) {
        let work = unsafe { kernel_node(runtime, parameters) }?;
        replace(&mut node(runtime, handle)?.work, work)
    }
    hipGraphDebugDotPrint(runtime, graph: Handle, path: *const c_char) {
        let drawing = drawing(runtime, runtime.streams.graphs.get(graph)?);
        std::fs::write(unsafe { text(path) }?, drawing).map_err(|_| Status::OperatingSystem)
    }

    hipGraphInstantiate(runtime, place: Out<Handle>, graph: Handle) {
        let place = given(place)?;
        *place = runtime.schedules.add(runtime.streams.graphs.get(graph)?.schedule()?);
        Ok(())
    }
    hipGraphExecDestroy(runtime, schedule: Handle) { runtime.schedules.remove(schedule).map(drop) }
    hipGraphUpload(runtime, schedule: Handle, stream: Handle) {
        runtime.schedules.get(schedule)?;
        runtime.streams.streams.get(stream).map(drop)
    }
    hipGraphLaunch(runtime, schedule: Handle, stream: Handle) {
        let works = runtime.schedules.get(schedule)?.iter().map(|(_, work)| work.clone()).collect();
        runtime.submit(stream, Work::Graph(works))
    }
    hipGraphExecKernelNodeSetParams(runtime, schedule: Handle, handle: Handle, parameters: Option<&KernelNode>) {
        let work = unsafe { kernel_node(runtime, parameters) }?;
        let found = runtime.schedules.get_mut(schedule)?.iter_mut().find(|(node, _)| *node == handle);
        replace(&mut given(found)?.1, work)
    }
    hipGraphExecUpdate(runtime, schedule: Handle, graph: Handle, culprit: Out<Handle>, result: Out<c_int>) {
        const TOPOLOGY_CHANGED: c_int = 2;
        let new = runtime.streams.graphs.get(graph)?.schedule()?;
        let old = runtime.schedules.get_mut(schedule)?;
        let is_alike = old.iter().map(|(_, it)| discriminant(it)).eq(new.iter().map(|(_, it)| discriminant(it)));
        offer(culprit, 0);
        offer(result, if is_alike { 0 } else { TOPOLOGY_CHANGED });
        if !is_alike {
            return Err(Status::GraphExecUpdateFailure);
        }
        old.iter_mut().zip(new).for_each(|((_, old), (_, new))| *old = new);
        Ok(())
    }
}
