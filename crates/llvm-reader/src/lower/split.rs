//! Branches and loops inside one of the input's blocks, for calls that expand into them.
//!
//! The blocks made here are pieces of the block that was open. Their edges carry their arguments from
//! the start, and the last piece stands for the whole block in the phis of its successors.

use wavesmith_ir::{Block, Opcode, Type, Value};

use super::Lower;

impl Lower {
    /// Ends the open piece. With two edges, the first is taken where `condition` holds.
    fn leave(&mut self, condition: Value, edges: &[(Block, &[Value])]) {
        match edges {
            [_] => self.emit(Opcode::Jump, Type::VOID, &[]),
            _ => self.emit(Opcode::Branch, Type::VOID, &[condition]),
        };
        self.body.end(self.block);
        for &(target, args) in edges {
            self.body.push_edge(self.block, target, args, Value::NONE);
        }
    }

    /// Opens `piece`, with a parameter of the type of each of `args`.
    fn enter<const N: usize>(&mut self, piece: Block, args: [Value; N]) -> [Value; N] {
        self.body.begin(piece);
        self.block = piece;
        args.map(|arg| self.body.push_param(piece, self.type_of(arg)))
    }

    /// Gives what `then` makes where `condition` holds, and `otherwise` elsewhere.
    pub(super) fn guarded<const N: usize>(
        &mut self,
        condition: Value,
        otherwise: [Value; N],
        then: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let inside = self.add_piece();
        let join = self.add_piece();
        self.leave(condition, &[(inside, &[]), (join, &otherwise)]);
        self.enter(inside, []);
        let made = then(self);
        self.leave(Value::NONE, &[(join, &made)]);
        self.enter(join, made)
    }

    /// Applies `step` to the state once, and again while the condition that it gives holds.
    pub(super) fn repeat<const N: usize>(
        &mut self,
        initial: [Value; N],
        step: impl FnOnce(&mut Self, [Value; N]) -> (Value, [Value; N]),
    ) -> [Value; N] {
        let head = self.add_piece();
        let after = self.add_piece();
        self.leave(Value::NONE, &[(head, &initial)]);
        let state = self.enter(head, initial);
        let (again, next) = step(self, state);
        self.leave(again, &[(head, &next), (after, &[])]);
        self.enter(after, []);
        next
    }
}
