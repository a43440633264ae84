//! Extends the life of a temporary to that of the variable whose reference names it.

use crate::prelude::*;

impl Sema<'_> {
    pub fn extend_temporaries(&mut self, variable: VariableId, initialiser: ExprId) {
        let mut waiting: SmallVec<[ExprId; 4]> = smallvec![initialiser];
        while let Some(id) = waiting.pop() {
            let expr = self[id];
            // A prvalue that is no aggregate holds no reference of its own.
            if !expr.is_glvalue() && !self.is_aggregate(expr.ty) {
                continue;
            }
            match expr.kind {
                ExprKind::Temporary(value) => {
                    self.program[id].kind = ExprKind::Extended(self.holder_for(variable, expr), value);
                    waiting.push(value);
                }
                ExprKind::Field(whole, field) if !self.is_reference(self[field].ty) => waiting.push(whole),
                ExprKind::Element(whole, _)
                | ExprKind::FieldThrough(whole, _)
                | ExprKind::Reinterpret(whole) => waiting.push(whole),
                ExprKind::ToBase { operand, .. } | ExprKind::ToDerived { operand, .. } => {
                    waiting.push(operand)
                }
                ExprKind::Comma(_, inner) | ExprKind::Union(_, inner) => waiting.push(inner),
                ExprKind::Conditional(_, a, b) => waiting.extend([a, b]),
                ExprKind::Record(parts) => match self[parts].first().map(|&first| self[first].kind) {
                    Some(ExprKind::Decay(array)) if self.list_element(expr.ty).is_some() => {
                        waiting.push(array)
                    }
                    _ => waiting.extend_from_slice(&self[parts]),
                },
                ExprKind::Array { elements, .. } if self.is_class(self.innermost_element(expr.ty)) => {
                    waiting.extend_from_slice(&self[elements])
                }
                _ => {}
            }
        }
    }

    /// A variable that lives as long as `owner`, for a temporary.
    fn holder_for(&mut self, owner: VariableId, temporary: Expr) -> VariableId {
        let Variable { storage, flags, .. } = self[owner];
        let mut holder = Variable::new(Name::NONE, self[owner].owner, temporary.loc, temporary.ty, storage);
        if storage != Storage::Automatic {
            holder.name =
                self.program.names.intern(format!("__temporary{}", self.variables.len()).as_bytes());
            let is_fixed = flags.contains(VariableFlags::CONSTEXPR)
                || self.is_reference(self[owner].ty)
                || self[owner].ty.is_const();
            holder.storage = if storage == Storage::Host && is_fixed { Storage::Global } else { storage };
            holder.flags.set(VariableFlags::READABLE_IN_CONSTANTS, temporary.ty.is_const());
        }
        self.program.add_variable(holder)
    }
}
