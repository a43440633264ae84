//! Turns `!dbg` attachments into the module's interned locations, when the caller has asked for them.
//!
//! The readers report each attachment as they pass it. Instructions keep their plain offsets until the whole
//! module has been read, so that errors need no table, and then each gets the position of its statement.
//! Debug information that makes no sense is ignored: it must not stop a compilation.

use rustc_hash::FxHashMap;
use wavesmith_ir::Module;
use wavesmith_support::{Loc, Locations, Position, PositionId, ScopeId, SourceScope};

/// A `DILocation`. Nodes are known by the numbers that their reader gives them.
#[derive(Clone, Copy)]
pub struct LocationNode {
    pub line: u32,
    pub column: u32,
    pub scope: usize,
    pub inlined_at: Option<usize>,
}

/// What encloses the code of a scope.
pub enum Enclosure {
    /// The scope is a `DISubprogram` of this name.
    Function(String),
    /// It is a lexical block within this scope.
    Scope(usize),
}

/// How a reader looks into debug metadata.
pub trait DebugNodes {
    fn location(&self, node: usize) -> Option<LocationNode>;
    fn enclosure(&self, scope: usize) -> Option<Enclosure>;
    /// The directory and the name of the scope's `DIFile`.
    fn file(&self, scope: usize) -> Option<(String, String)>;
}

#[derive(Default)]
pub struct DebugLocations {
    /// The offset of each statement that has a `!dbg`, and its position.
    statements: FxHashMap<Loc, PositionId>,
    // What has been worked out for each node, so that none is read twice.
    positions: FxHashMap<usize, PositionId>,
    scopes: FxHashMap<usize, ScopeId>,
    function_names: FxHashMap<usize, String>,
}

impl DebugLocations {
    /// Bitcode reuses the numbers of a function's own nodes in the next function.
    pub fn forget_nodes(&mut self) {
        *self = Self { statements: std::mem::take(&mut self.statements), ..Self::default() };
    }

    /// Notes that the statement at `statement` has this location.
    pub fn attach(
        &mut self,
        table: &mut Locations,
        nodes: &impl DebugNodes,
        statement: Loc,
        location: LocationNode,
    ) {
        let inlined_at = self.node_position(table, nodes, location.inlined_at);
        let position = self.intern(table, nodes, location, inlined_at);
        self.statements.insert(statement, position);
    }

    /// The same for a location that has a node, which many statements are likely to share.
    pub fn attach_node(
        &mut self,
        table: &mut Locations,
        nodes: &impl DebugNodes,
        statement: Loc,
        node: usize,
    ) {
        let position = self.node_position(table, nodes, Some(node));
        self.statements.insert(statement, position);
    }

    fn intern(
        &mut self,
        table: &mut Locations,
        nodes: &impl DebugNodes,
        location: LocationNode,
        inlined_at: PositionId,
    ) -> PositionId {
        let scope = self.scope(table, nodes, location.scope);
        table.intern_position(Position { scope, line: location.line, column: location.column, inlined_at })
    }

    /// The position of a location's node. The calls around it are interned first, from the outermost inwards.
    fn node_position(
        &mut self,
        table: &mut Locations,
        nodes: &impl DebugNodes,
        mut call: Option<usize>,
    ) -> PositionId {
        let mut pending = Vec::new();
        let mut outer = PositionId::NONE;
        while let Some(node) = call {
            if let Some(&known) = self.positions.get(&node) {
                outer = known;
                break;
            }
            // A chain that comes back to this node ends there.
            self.positions.insert(node, PositionId::NONE);
            let Some(location) = nodes.location(node) else { break };
            pending.push((node, location));
            call = location.inlined_at;
        }
        for (node, location) in pending.into_iter().rev() {
            outer = self.intern(table, nodes, location, outer);
            self.positions.insert(node, outer);
        }
        outer
    }

    fn scope(&mut self, table: &mut Locations, nodes: &impl DebugNodes, node: usize) -> ScopeId {
        if let Some(&known) = self.scopes.get(&node) {
            return known;
        }
        let file = nodes.file(node).map(|(directory, name)| joined(&directory, name)).unwrap_or_default();
        let scope = table.intern_scope(SourceScope { file, function: self.function_name(nodes, node) });
        self.scopes.insert(node, scope);
        scope
    }

    /// The name of the subprogram that is, or encloses, `scope`.
    fn function_name(&mut self, nodes: &impl DebugNodes, mut scope: usize) -> String {
        let mut visited = Vec::new();
        let name = loop {
            if let Some(known) = self.function_names.get(&scope) {
                break known.clone();
            }
            // A scope that turns out to enclose itself is in no function.
            self.function_names.insert(scope, String::new());
            visited.push(scope);
            match nodes.enclosure(scope) {
                Some(Enclosure::Function(name)) => break name,
                Some(Enclosure::Scope(parent)) => scope = parent,
                None => break String::new(),
            }
        };
        self.function_names.extend(visited.into_iter().map(|scope| (scope, name.clone())));
        name
    }

    /// Gives every instruction the position of the statement that it came from.
    pub fn stamp(self, module: &mut Module) {
        if self.statements.is_empty() {
            return;
        }
        let bodies = module.functions.iter_mut().map(|function| &mut function.body.insts);
        for run in bodies.flat_map(|insts| insts.chunk_by_mut(|a, b| a.loc == b.loc)) {
            if let Some(&position) = self.statements.get(&run[0].loc) {
                let loc = module.locations.with_position(run[0].loc, position);
                run.iter_mut().for_each(|inst| inst.loc = loc);
            }
        }
    }
}

/// These are paths on the machine that made the module, so the host's rules for paths do not apply.
fn joined(directory: &str, name: String) -> String {
    let is_absolute = matches!(name.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]);
    if is_absolute || directory.is_empty() {
        name
    } else {
        format!("{}/{name}", directory.trim_end_matches('/'))
    }
}
