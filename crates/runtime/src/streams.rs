//! Streams and events, and the capture of their work into graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::{self, ThreadId};

use crate::graph::Graph;
use crate::handles::{Handle, Table};
use crate::status::{Outcome, Status};
use crate::work::Work;

/// The null stream and `hipStreamLegacy` are one stream.
const LEGACY: [Handle; 2] = [0, 1];
pub const PER_THREAD: Handle = 2;
pub const NON_BLOCKING: u32 = 1;

/// `hipStreamCaptureMode`.
pub const GLOBAL: u32 = 0;
pub const RELAXED: u32 = 2;

#[derive(Clone, Copy, Default)]
pub struct Stream {
    pub flags: u32,
    pub priority: i32,
}

/// A place in a graph that is being captured.
#[derive(Clone)]
struct Position {
    graph: Handle,
    /// The nodes on which what comes next depends.
    after: BTreeSet<Handle>,
}

#[derive(Default)]
pub struct Event {
    pub flags: u32,
    /// The device's clock when it was recorded.
    pub time: Option<u64>,
    captured: Option<Position>,
}

pub struct Capture {
    origin: Handle,
    mode: u32,
    thread: ThreadId,
    pub is_invalidated: bool,
}

pub struct Streams {
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub graphs: Table<Graph>,
    /// By the handle of its graph.
    captures: BTreeMap<Handle, Capture>,
    /// Of each stream that is being captured.
    positions: BTreeMap<Handle, Position>,
}

impl Event {
    pub fn new(flags: u32) -> Self {
        Self { flags, ..Self::default() }
    }
}

impl Streams {
    pub fn new() -> Self {
        let mut streams = Table::new(Status::InvalidHandle);
        LEGACY.into_iter().chain([PER_THREAD]).for_each(|handle| streams.put(handle, Stream::default()));
        Self {
            streams,
            events: Table::new(Status::InvalidHandle),
            graphs: Table::new(Status::InvalidValue),
            captures: BTreeMap::new(),
            positions: BTreeMap::new(),
        }
    }

    pub fn destroy(&mut self, stream: Handle) -> Outcome {
        if stream <= PER_THREAD {
            return Err(Status::InvalidHandle);
        }
        // A capture cannot end once its first stream is gone.
        _ = self.end_capture_from_any_thread(stream).map(|graph| self.graphs.remove(graph));
        self.positions.remove(&stream);
        self.streams.remove(stream).map(drop)
    }

    /// The capture that `stream` is in, with its graph and the nodes that the stream has reached.
    pub fn capture_of(&self, stream: Handle) -> Outcome<Option<(&Capture, Handle, &BTreeSet<Handle>)>> {
        self.streams.get(stream)?;
        if LEGACY.contains(&stream) && !self.captures_of_blocking_streams().is_empty() {
            return Err(Status::StreamCaptureImplicit);
        }
        Ok(self.positions.get(&stream).map(|at| (&self.captures[&at.graph], at.graph, &at.after)))
    }

    fn captures_of_blocking_streams(&self) -> Vec<Handle> {
        let blocks = |stream| self.streams.get(stream).is_ok_and(|it| it.flags & NON_BLOCKING == 0);
        self.positions.iter().filter(|(stream, _)| blocks(**stream)).map(|(_, at)| at.graph).collect()
    }

    /// Gives `error` if there are any `graphs`, whose captures are then spoilt.
    fn invalidate(&mut self, graphs: Vec<Handle>, error: Status) -> Outcome {
        for graph in &graphs {
            self.captures.entry(*graph).and_modify(|capture| capture.is_invalidated = true);
        }
        if graphs.is_empty() { Ok(()) } else { Err(error) }
    }

    /// Where the next work of `stream` goes, if it is being captured.
    fn position(&mut self, stream: Handle) -> Outcome<Option<&mut Position>> {
        self.streams.get(stream)?;
        if LEGACY.contains(&stream) {
            self.invalidate(self.captures_of_blocking_streams(), Status::StreamCaptureImplicit)?;
        }
        match self.positions.get_mut(&stream) {
            Some(at) if self.captures[&at.graph].is_invalidated => Err(Status::StreamCaptureInvalidated),
            position => Ok(position),
        }
    }

    /// Gives the work back if it is to run now.
    pub fn enqueue(&mut self, stream: Handle, work: Work) -> Outcome<Option<Work>> {
        let Some(Position { graph, after }) = self.position(stream)?.cloned() else { return Ok(Some(work)) };
        let node = self.graphs.get_mut(graph)?.add(work, after)?;
        self.positions.insert(stream, Position { graph, after: [node].into() });
        Ok(None)
    }

    /// For what needs the work of `stream` to be done, which captured work never is.
    pub fn check_runs(&mut self, stream: Handle) -> Outcome {
        let graph = self.position(stream)?.map(|at| at.graph);
        self.invalidate(Vec::from_iter(graph), Status::StreamCaptureUnsupported)
    }

    pub fn check_all_run(&mut self) -> Outcome {
        self.invalidate(self.captures.keys().copied().collect(), Status::StreamCaptureUnsupported)
    }

    /// For a call such as `hipMalloc`, which a graph would not repeat. `own_mode` is the calling thread's.
    pub fn check_unsafe_call(&mut self, own_mode: u32) -> Outcome {
        let forbids = |capture: &Capture| match capture.mode {
            _ if own_mode == RELAXED => false,
            RELAXED => false,
            mode => capture.thread == thread::current().id() || (mode == GLOBAL && own_mode == GLOBAL),
        };
        let graphs = self.captures.iter().filter(|(_, capture)| forbids(capture)).map(|(&graph, _)| graph);
        self.invalidate(graphs.collect(), Status::StreamCaptureUnsupported)
    }

    pub fn record(&mut self, event: Handle, stream: Handle, now: u64) -> Outcome {
        let captured = self.position(stream)?.cloned();
        let event = self.events.get_mut(event)?;
        event.time = captured.is_none().then_some(now);
        event.captured = captured;
        Ok(())
    }

    /// Where the event was recorded, if that capture still goes on.
    fn captured(&self, event: Handle) -> Outcome<Option<Position>> {
        Ok(self.events.get(event)?.captured.clone().filter(|at| self.captures.contains_key(&at.graph)))
    }

    pub fn check_happens(&mut self, event: Handle) -> Outcome {
        let graph = self.captured(event)?.map(|at| at.graph);
        self.invalidate(Vec::from_iter(graph), Status::CapturedEvent)
    }

    /// Waiting for a captured event brings the stream into that capture.
    pub fn wait(&mut self, stream: Handle, event: Handle) -> Outcome {
        match (self.captured(event)?, self.position(stream)?) {
            (None, _) => {}
            (Some(_), None) if LEGACY.contains(&stream) => return Err(Status::StreamCaptureImplicit),
            (Some(theirs), None) => _ = self.positions.insert(stream, theirs),
            (Some(theirs), Some(own)) if theirs.graph == own.graph => own.after.extend(theirs.after),
            (Some(theirs), Some(own)) => {
                let both = vec![theirs.graph, own.graph];
                return self.invalidate(both, Status::StreamCaptureMerge);
            }
        }
        Ok(())
    }

    pub fn begin_capture(&mut self, stream: Handle, mode: u32) -> Outcome {
        self.streams.get(stream)?;
        if LEGACY.contains(&stream) {
            return Err(Status::StreamCaptureUnsupported);
        }
        if self.positions.contains_key(&stream) {
            return Err(Status::IllegalState);
        }
        let graph = self.graphs.add(Graph::default());
        let capture = Capture { origin: stream, mode, thread: thread::current().id(), is_invalidated: false };
        self.captures.insert(graph, capture);
        self.positions.insert(stream, Position { graph, after: BTreeSet::new() });
        Ok(())
    }

    pub fn end_capture(&mut self, stream: Handle) -> Outcome<Handle> {
        let (capture, ..) = self.capture_of(stream)?.ok_or(Status::IllegalState)?;
        if capture.mode != RELAXED && capture.thread != thread::current().id() {
            return Err(Status::StreamCaptureWrongThread);
        }
        self.end_capture_from_any_thread(stream)
    }

    fn end_capture_from_any_thread(&mut self, stream: Handle) -> Outcome<Handle> {
        let (capture, graph, reached) = self.capture_of(stream)?.ok_or(Status::IllegalState)?;
        let outcome = if capture.origin != stream {
            return Err(Status::StreamCaptureUnmatched);
        } else if capture.is_invalidated {
            Err(Status::StreamCaptureInvalidated)
        } else if !self.graphs.get(graph)?.leaves().is_subset(reached) {
            Err(Status::StreamCaptureUnjoined)
        } else {
            Ok(graph)
        };
        self.captures.remove(&graph);
        self.positions.retain(|_, at| at.graph != graph);
        outcome.inspect_err(|_| _ = self.graphs.remove(graph))
    }
}
