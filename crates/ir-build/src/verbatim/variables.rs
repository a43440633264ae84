//! Mutable variables that become SSA values as they are built.
//!
//! This follows Braun et al., "Simple and Efficient Construction of Static Single Assignment Form" (2013),
//! with work lists in place of its recursion. Reading a variable searches backwards through the graph for
//! its definition, by way of [`super::shortcuts`].
//! Where paths meet, or where a block may still get predecessors, the search leaves a phi.
//! A phi whose operands are all one value is replaced by that value.
//!
//! A block's parameters have to precede its instructions, so a phi is a placeholder until the body is
//! finished. Each block with phis then gets a new block in front of it, which has them as parameters.
//! The first pass joins the two.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Opcode, Payload, Type, Value};

use super::state::{EdgeId, FunctionBuilder, Phi, PhiId, Variable, VariableState};

type Values = SmallVec<[Value; 8]>;

impl FunctionBuilder {
    /// A new variable of the current function. It is undefined until it is set.
    pub fn declare(&mut self, ty: Type) -> Variable {
        let declared = &mut self.state.variables.declared;
        declared.push(VariableState { ty, current: Value::NONE, assignments: SmallVec::new() });
        Variable::new(declared.len() - 1)
    }

    /// Assigns `value` to `variable` at the current point of the open block.
    #[inline]
    pub fn set(&mut self, variable: Variable, value: Value) {
        debug_assert!(self.in_block(), "a variable is set outside any block");
        debug_assert_eq!(self.state.variables.declared[variable.index()].ty, self.ty(value));
        let now = self.opening_of(self.state.current);
        let assignments = &mut self.state.variables.declared[variable.index()].assignments;
        if assignments.last() != Some(&now) {
            assignments.push(now);
        }
        self.make_current(variable, value);
    }

    #[inline]
    fn make_current(&mut self, variable: Variable, value: Value) {
        let variables = &mut self.state.variables;
        let before = std::mem::replace(&mut variables.declared[variable.index()].current, value);
        if before.is_none() {
            variables.touched.push(variable);
        }
    }

    /// The value of `variable` at the current point of the open block. It is a placeholder if several
    /// definitions reach here, or may do so through a block that is not sealed.
    pub fn get(&mut self, variable: Variable) -> Value {
        let mut value = self.state.variables.declared[variable.index()].current;
        if value.is_none() {
            value = self.look_up(variable, self.state.current);
            self.complete_phis();
            self.make_current(variable, value);
        }
        self.resolved(value)
    }

    /// Promises that no more edges will lead to `block`, which may be empty, open or filled. If it is open,
    /// its parameters must have been added.
    ///
    /// Sealing is optional, since [`finish`](Self::finish) seals what is left. Sealing early saves work,
    /// and lets [`get`](Self::get) give real values, such as constants, in place of placeholders.
    pub fn seal(&mut self, block: Block) {
        if block == self.state.current {
            self.find_parent();
        }
        let state = &mut self.state.blocks[block.index()];
        state.is_sealed = true;
        let mut phi = std::mem::take(&mut state.latest_incomplete);
        while phi.is_some() {
            self.state.variables.work.push(phi);
            phi = self.phi(phi).earlier_incomplete;
        }
        self.complete_phis();
    }

    pub(super) fn forget_variables(&mut self) {
        let variables = &mut self.state.variables;
        variables.declared.clear();
        variables.touched.clear();
        variables.at_exit.clear();
        variables.phis.clear();
        variables.operands.clear();
    }

    /// Records the values that variables have as the open block ends.
    pub(super) fn save_variables(&mut self) {
        let variables = &mut self.state.variables;
        for variable in variables.touched.drain(..) {
            let value = std::mem::take(&mut variables.declared[variable.index()].current);
            variables.at_exit.insert((variable, self.state.current), value);
        }
    }

    fn phi(&self, id: PhiId) -> &Phi {
        &self.state.variables.phis[id.index()]
    }

    /// The phi that `value` is the placeholder of, if any.
    fn phi_of(&mut self, value: Value) -> Option<&mut Phi> {
        let inst = &self.body[value];
        if inst.op != Opcode::Nop {
            return None;
        }
        self.state.variables.phis.get_mut(inst.index() as usize).filter(|phi| phi.value == value)
    }

    /// The value of `variable` after what `block` holds so far. New phis are left without operands.
    fn look_up(&mut self, variable: Variable, mut block: Block) -> Value {
        let value = loop {
            block = self.skip_unassigning_blocks(variable, block);
            let variables = &mut self.state.variables;
            if let Some(&value) = variables.at_exit.get(&(variable, block)) {
                break value;
            }
            variables.path.push(block);
            let state = self.state.blocks[block.index()];
            // A path with more steps than there are blocks goes round a cycle that has no way in.
            let is_unreachable = variables.path.len() > self.state.blocks.len();
            if state.is_sealed && (state.latest_edge.is_none() || is_unreachable) {
                break self.undefined(variable);
            }
            match self.state.edges.get(state.latest_edge.index()) {
                Some(only) if state.is_sealed && only.earlier.is_none() => block = only.from,
                _ => break self.new_phi(variable, block),
            }
        };
        let variables = &mut self.state.variables;
        for block in variables.path.drain(..) {
            variables.at_exit.insert((variable, block), value);
        }
        value
    }

    fn undefined(&mut self, variable: Variable) -> Value {
        self.undef(self.state.variables.declared[variable.index()].ty)
    }

    fn new_phi(&mut self, variable: Variable, block: Block) -> Value {
        let id = PhiId::new(self.state.variables.phis.len());
        let value = self.placeholder(self.state.variables.declared[variable.index()].ty);
        self.body[value].payload = Payload::position(id.0);
        let mut earlier_incomplete = PhiId::NONE;
        let state = &mut self.state.blocks[block.index()];
        if state.is_sealed {
            self.state.variables.work.push(id);
        } else {
            earlier_incomplete = std::mem::replace(&mut state.latest_incomplete, id);
        }
        let phi = Phi { value, variable, block, operands: 0..0, users: SmallVec::new(), earlier_incomplete };
        self.state.variables.phis.push(phi);
        value
    }

    /// Finds the operands of the phis in the work list, which may add more, and removes the trivial ones.
    fn complete_phis(&mut self) {
        let mut next = 0;
        while let Some(&phi) = self.state.variables.work.get(next) {
            self.find_operands(phi);
            next += 1;
        }
        // The phis that were made last are operands of the others, so they are checked first.
        while let Some(phi) = self.state.variables.work.pop() {
            self.remove_if_trivial(phi);
        }
    }

    fn find_operands(&mut self, id: PhiId) {
        let &Phi { variable, block, .. } = self.phi(id);
        let first = self.state.variables.operands.len();
        let mut edge = self.state.blocks[block.index()].latest_edge;
        while let Some(&state) = self.state.edges.get(edge.index()) {
            let operand = self.look_up(variable, state.from);
            let operand = self.resolved(operand);
            if let Some(used) = self.phi_of(operand) {
                used.users.push(id);
            }
            self.state.variables.operands.push(operand);
            edge = state.earlier;
        }
        let variables = &mut self.state.variables;
        variables.phis[id.index()].operands = first..variables.operands.len();
    }

    /// A phi is trivial if it merges at most one value besides itself. Removing it may make its users trivial.
    fn remove_if_trivial(&mut self, id: PhiId) {
        let &Phi { value, variable, .. } = self.phi(id);
        if self.is_resolved(value) {
            return;
        }
        let mut only = None;
        for index in self.phi(id).operands.clone() {
            let operand = self.resolved(self.state.variables.operands[index]);
            if operand != value && *only.get_or_insert(operand) != operand {
                return;
            }
        }
        let replacement = only.unwrap_or_else(|| self.undefined(variable));
        self.resolve(value, replacement);
        let mut users = std::mem::take(&mut self.state.variables.phis[id.index()].users);
        users.retain(|user| !self.is_resolved(self.phi(*user).value));
        self.state.variables.work.extend_from_slice(&users);
        if let Some(heir) = self.phi_of(replacement) {
            heir.users.extend(users);
        }
    }

    /// Seals every block, and makes a block parameter of each phi that remains.
    pub(super) fn turn_phis_into_params(&mut self) {
        if self.state.variables.phis.is_empty() {
            return;
        }
        for block in self.body.block_ids() {
            self.seal(block);
        }
        let all = (0..self.state.variables.phis.len()).map(PhiId::new);
        let mut remaining: Vec<PhiId> = all.filter(|&id| !self.is_resolved(self.phi(id).value)).collect();
        self.remove_redundant_phis(&remaining);
        remaining.retain(|&id| !self.is_resolved(self.phi(id).value));
        remaining.sort_by_key(|&id| self.phi(id).block);
        let mut rest = &remaining[..];
        let loc = self.loc;
        while let Some(&first) = rest.first() {
            let block = self.phi(first).block;
            let (own, later) = rest.split_at(rest.partition_point(|&id| self.phi(id).block == block));
            self.loc = self.body[self.phi(first).value].loc;
            self.add_front_block(block, own);
            rest = later;
        }
        self.loc = loc;
    }

    /// Leads all edges to `block` through a new block, whose parameters are those of `block` and `phis`.
    fn add_front_block(&mut self, block: Block, phis: &[PhiId]) {
        let front = self.new_block();
        self.set_unroll(front, self.body.blocks[block.index()].unroll);
        self.begin_block(front);
        let forwarded: Values = self.body.params(block).map(|param| self.param(self.ty(param))).collect();
        for &id in phis {
            let placeholder = self.phi(id).value;
            let param = self.param(self.ty(placeholder));
            self.resolve(placeholder, param);
        }
        self.end_forwarder(front, block, &forwarded);
        self.state.current = Block::NONE;

        let mut edge = self.state.blocks[block.index()].latest_edge;
        let mut position = 0;
        while edge.is_some() {
            let index = self.last_leg(edge, block);
            let old = self.body.edges[index];
            let first_arg = self.body.pool.len();
            let old_args = old.first_arg as usize..(old.first_arg + old.arg_count) as usize;
            self.body.pool.extend_from_within(old_args);
            for &id in phis {
                let operand = self.state.variables.operands[self.phi(id).operands.start + position];
                self.body.pool.push(operand);
            }
            let new = &mut self.body.edges[index];
            new.target = front;
            new.first_arg = first_arg as u32;
            new.arg_count += phis.len() as u32;
            edge = self.state.edges[edge.index()].earlier;
            position += 1;
        }
    }

    /// The index of the edge that ends at `block`, where [`Self::set_edge_args`] may have split `edge`.
    fn last_leg(&self, edge: EdgeId, block: Block) -> usize {
        let mut index = edge.index();
        while self.body.edges[index].target != block {
            index = self.body.edge_range(self.body.edges[index].target).start;
        }
        index
    }
}
