//! Gives instructions their files, lines and chains of inlined calls, when debug information is asked for.
//!
//! While a function is built, its instructions have plain offsets, and each call that is inlined notes where its
//! instructions start and end. One pass then interns the positions. The built-in headers have no lines, so their code
//! counts as part of the call.

use rustc_hash::FxHashMap;
use wavesmith_cxx_ast::{FunctionId, Program};
use wavesmith_ir::Body;
use wavesmith_support::{Loc, Locations, Position, PositionId, ScopeId, SourceScope, Sources};

/// A source function whose code is being lowered, and the call that it is inlined at.
#[derive(Clone, Copy)]
struct Activation {
    function: FunctionId,
    call: PositionId,
}

pub struct Positions<'a> {
    sources: &'a Sources<'a>,
    /// The offsets at which the lines of each file start, by the file's location.
    line_starts: FxHashMap<Loc, Vec<u32>>,
    /// By function, and by the location of the file.
    scopes: FxHashMap<(FunctionId, Loc), ScopeId>,
    /// The outermost is first.
    active: Vec<Activation>,
    /// The index of each instruction at which the innermost activation changes, and the new one.
    changes: Vec<(usize, Activation)>,
}

impl<'a> Positions<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self {
            sources,
            line_starts: FxHashMap::default(),
            scopes: FxHashMap::default(),
            active: Vec::new(),
            changes: Vec::new(),
        }
    }

    fn position(
        &mut self,
        table: &mut Locations,
        program: &Program,
        within: Activation,
        loc: Loc,
    ) -> PositionId {
        let Some((file, offset)) = self.sources.find(loc) else { return PositionId::NONE };
        let starts = self.line_starts.entry(file.base).or_insert_with(|| {
            // A line ends with LF, CR LF or CR.
            let ends = memchr::memchr2_iter(b'\n', b'\r', &file.bytes)
                .filter(|&at| !file.bytes[at..].starts_with(b"\r\n"));
            [0].into_iter().chain(ends.map(|at| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        let column = offset as u32 - starts[line - 1] + 1;
        let scope = *self.scopes.entry((within.function, file.base)).or_insert_with(|| {
            table.intern_scope(SourceScope {
                file: file.name.to_string(),
                function: program.show_function(within.function),
            })
        });
        table.intern_position(Position { scope, line: line as u32, column, inlined_at: within.call })
    }

    pub fn start_function(&mut self, function: FunctionId) {
        let own = Activation { function, call: PositionId::NONE };
        self.active = vec![own];
        self.changes = vec![(0, own)];
    }

    /// The instructions that are added to `body` from now on are those of `callee`, which is called at `call`.
    pub fn enter(
        &mut self,
        table: &mut Locations,
        program: &Program,
        body: &Body,
        callee: FunctionId,
        call: Loc,
    ) {
        let caller = self.active[self.active.len() - 1];
        let inner = Activation { function: callee, call: self.position(table, program, caller, call) };
        self.active.push(inner);
        self.changes.push((body.insts.len(), inner));
    }

    pub fn leave(&mut self, body: &Body) {
        self.active.pop();
        self.changes.push((body.insts.len(), self.active[self.active.len() - 1]));
    }

    pub fn stamp(&mut self, table: &mut Locations, program: &Program, body: &mut Body) {
        let mut end = body.insts.len();
        while let Some((start, within)) = self.changes.pop() {
            for run in body.insts[start..end].chunk_by_mut(|a, b| a.loc == b.loc) {
                let position = self.position(table, program, within, run[0].loc);
                let loc = table.with_position(run[0].loc, position);
                run.iter_mut().for_each(|inst| inst.loc = loc);
            }
            end = start;
        }
    }
}
