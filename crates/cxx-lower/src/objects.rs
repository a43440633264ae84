//! Finds the objects that glvalues name, and that pointers point to.

use wavesmith_cxx_ast::{
    AddressSpace, Cast, ClassId, Expr, ExprId, ExprKind, FieldId, List, Owner, Ty, VariableFlags, VariableId,
};
use wavesmith_ir::{AccessFlags, Space, Type, Value};
use wavesmith_support::Result;

use crate::place::{Address, Choice, Home, Operand, Part, Place, Wanted};
use crate::state::{Data, Lowering};
use crate::symbols::is_immutable;
use crate::types::{FLAT, deeper, element_of, pointee_align, pointer_into, stored};

/// A choice among more objects selects their addresses, since each use of a choice takes time for all of them.
const MAX_CHOICE_LEAVES: u32 = 8;

impl Lowering<'_> {
    #[inline]
    pub fn place(&mut self, id: ExprId) -> Result<Place> {
        let expr = self.program()[id];
        if let ExprKind::Variable(variable) = expr.kind {
            return self.variable_place(variable, expr);
        }
        deeper(|| self.compound_place(id, expr))
    }

    pub fn address(&mut self, id: ExprId) -> Result<Address> {
        let place = self.place(id)?;
        self.address_of(place)
    }

    fn compound_place(&mut self, id: ExprId, expr: Expr) -> Result<Place> {
        use ExprKind::*;
        Ok(match expr.kind {
            Field(object, field) => {
                let object = self.place(object)?;
                self.locate(expr.loc);
                self.field(object, field)?
            }
            Element(array, index) => {
                let array = self.address(array)?;
                self.element(array, expr.ty, index, false, expr)?.into()
            }
            Deref(pointer) => self.pointee(pointer)?.into(),
            FieldThrough(object, pointer) => {
                let object = self.address(object)?;
                let offset = self.value(pointer)?;
                Address { align: self.program().align_of(expr.ty), ..self.indexed(object, offset, true, 1) }
                    .into()
            }
            Reinterpret(object) => {
                let place = self.place(object)?;
                let is_same_type = self.program()[object].ty.plain() == expr.ty.plain();
                if is_same_type { place } else { self.address_of(place)?.into() }
            }
            Temporary(value) => self.temporary(value)?.into(),
            Extended(variable, value) => self.extended(variable, value)?.into(),
            Lane(vector, index) => self.lane_place(vector, index)?,
            Swizzle(vector, picks) => self.swizzle_place(vector, picks)?,
            ToBase { operand, derived, base } => {
                let object = self.place(operand)?;
                self.locate(expr.loc);
                self.base_place(object, derived, base)?
            }
            ToDerived { operand, derived, base } => {
                let object = self.address(operand)?;
                object.plus(-self.base_offset(derived, base)).into()
            }
            Comma(first, second) => {
                self.discard(first)?;
                self.place(second)?
            }
            Let(variable, value) => {
                self.declare(variable)?;
                self.place(value)?
            }
            Conditional(condition, yes, no) => self.conditional_place(condition, [yes, no], expr.ty)?,
            Assign { .. } | Update { .. } | Step { .. } => self.modify(expr)?.0,
            Call { .. } => match self.call(expr, Wanted::Operand)? {
                Operand::Place(place) => place,
                _ => unreachable!("a call that is a glvalue gives a place"),
            },
            Constant(constant) => {
                self.locate(expr.loc);
                let constant = self.program()[constant].clone();
                self.constant_address(&constant, pointee_align(self.program(), expr.ty))?.into()
            }
            Text(text) => {
                self.locate(expr.loc);
                let global = self.text_global(text)?;
                self.global_address(global).into()
            }
            Function(function) => {
                self.locate(expr.loc);
                let symbol = self.function_symbol(function)?;
                Address::new(self.symbol_address(symbol, FLAT), 1).into()
            }
            WithThis(value) => self.with_record_as_this(|this| this.place(value))?,
            Invalid(error) => return Err(Box::new(self.program()[error].clone())),
            _ => unreachable!("{id} is no glvalue: {expr:?}"),
        })
    }

    /// The place of an automatic variable whose declaration has been lowered.
    #[inline]
    pub fn binding(&self, variable: VariableId) -> Option<Place> {
        self.bindings.get(variable.index()).copied().flatten()
    }

    pub fn bind(&mut self, variable: VariableId, place: Place) {
        if self.bindings.len() <= variable.index() {
            self.bindings.resize(self.program().variables.len(), None);
        }
        self.bindings[variable.index()] = Some(place);
    }

    #[inline]
    fn variable_place(&mut self, variable: VariableId, expr: Expr) -> Result<Place> {
        let data = &self.program()[variable];
        // A lambda or a local class may use a constant of its function without capturing it.
        let is_borrowed_constant = data.value.is_some() && data.owner != Owner::Function(self.frame.function);
        match self.binding(variable) {
            Some(place) if !is_borrowed_constant => Ok(place),
            _ => {
                self.locate(expr.loc);
                self.static_address(variable).map(Place::from)
            }
        }
    }

    /// The memory of a static variable. For a reference it holds the pointer.
    pub fn static_storage(&mut self, variable: VariableId) -> Result<Address> {
        let global = self.variable_global(variable)?;
        if !self.program()[variable].flags.contains(VariableFlags::MANAGED) {
            return Ok(self.global_address(global));
        }
        let pointer = self.global_address(self.symbols.data[&Data::Managed(variable)]);
        let address = self.load_from(Type::ptr(Space::GLOBAL), pointer, AccessFlags::INVARIANT);
        Ok(Address::new(address, self.module.globals[global.index()].align))
    }

    fn static_address(&mut self, variable: VariableId) -> Result<Address> {
        let data = &self.program()[variable];
        if data.is_local() && !is_immutable(self.program(), variable) {
            let name = self.program().show_variable(variable);
            return Err(self.error(format!("`{name}` cannot be used here, where it has no storage")));
        }
        let Some(target) = self.program().referent(data.ty) else { return self.static_storage(variable) };
        if !data.is_local() {
            self.definitions.define_variable(variable, self.b.loc)?;
        }
        let align = pointee_align(self.program(), target);
        if let Some(value) = self.program()[variable].value.clone() {
            return self.constant_address(&value, align);
        }
        let storage = self.static_storage(variable)?;
        Ok(Address::new(self.load_from(pointer_into(target.space()), storage, AccessFlags::empty()), align))
    }

    /// The memory of a field. For a reference it holds the pointer.
    pub fn field_storage(&mut self, object: Place, field: FieldId) -> Place {
        let program = self.definitions.program();
        if program[field].width.is_none() {
            let offset = program[field].offset();
            return self.home_plus(object.home, offset as i64).into();
        }
        let (offset, range) = self.pieces.bit_field(program, field);
        Place { home: self.home_plus(object.home, offset as i64), part: Part::Bits(range) }
    }

    fn field(&mut self, object: Place, field: FieldId) -> Result<Place> {
        let storage = self.field_storage(object, field);
        let ty = self.program()[field].ty;
        let Some(target) = self.program().referent(ty) else { return Ok(storage) };
        let pointer = self.read(storage, ty)?;
        Ok(self.address_at(pointer, pointee_align(self.program(), target)).into())
    }

    /// So many elements on from an address, or back.
    fn element(
        &mut self,
        start: Address,
        element: Ty,
        count: ExprId,
        is_backward: bool,
        at: Expr,
    ) -> Result<Address> {
        let is_signed = element_of(self.program(), self.program()[count].ty).is_signed();
        let count = self.value(count)?;
        let size = self.program().size_of(element) as i64;
        self.locate(at.loc);
        Ok(self.indexed(start, count, is_signed, if is_backward { -size } else { size }))
    }

    /// What a pointer that is not null points to. Where the pointer is the address of an object, none is computed.
    pub fn pointee(&mut self, id: ExprId) -> Result<Address> {
        let expr = self.program()[id];
        let target = self.program().pointee(expr.ty).unwrap_or(Ty::VOID);
        let align = pointee_align(self.program(), target);
        Ok(match expr.kind {
            ExprKind::This => self.this()?,
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => self.address(object)?,
            ExprKind::Cast(Cast::Pointer, pointer) if target.space() == AddressSpace::GENERIC => {
                Address { align, ..deeper(|| self.pointee(pointer))? }
            }
            ExprKind::ToBase { operand, derived, base } => {
                let object = deeper(|| self.pointee(operand))?;
                self.locate(expr.loc);
                let base = self.base_place(object.into(), derived, base)?;
                self.address_of(base)?
            }
            ExprKind::ToDerived { operand, derived, base } => {
                Address { align, ..deeper(|| self.pointee(operand))?.plus(-self.base_offset(derived, base)) }
            }
            ExprKind::Offset { pointer, count, is_backward } => {
                let start = deeper(|| self.pointee(pointer))?;
                self.element(start, target, count, is_backward, expr)?
            }
            _ => {
                let pointer = self.value(id)?;
                self.address_at(pointer, align)
            }
        })
    }

    pub fn this(&self) -> Result<Address> {
        self.frame.this.ok_or_else(|| self.error("there is no `this` here"))
    }

    pub fn with_record_as_this<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.frame.this;
        self.frame.this = self.frame.record.or(outer);
        let result = lower(self);
        self.frame.this = outer;
        result
    }

    /// The offset of a direct base that is not virtual.
    pub fn base_offset(&self, derived: ClassId, base: u32) -> i64 {
        self.program()[derived].layout.base_offsets[base as usize] as i64
    }

    pub fn base_place(&mut self, object: Place, derived: ClassId, index: u32) -> Result<Place> {
        let base = self.program()[derived].bases[index as usize];
        if base.is_virtual {
            let object = self.address_of(object)?;
            return self.virtual_base(object, derived, base.class).map(Place::from);
        }
        Ok(self.home_plus(object.home, self.base_offset(derived, index)).into())
    }

    pub fn lane_index(&mut self, index: ExprId) -> Result<Value> {
        let is_signed = element_of(self.program(), self.program()[index].ty).is_signed();
        let index = self.value(index)?;
        Ok(self.resize(Type::I32, index, is_signed))
    }

    fn lane_place(&mut self, vector: ExprId, index: ExprId) -> Result<Place> {
        let whole = self.place(vector)?;
        let mut vector = self.type_of(self.program()[vector].ty);
        let mut index = self.lane_index(index)?;
        if let Part::Lanes { vector: outer, start, count } = whole.part {
            let picks = self.tables.lane_lists[start as usize..][..count.into()].to_vec();
            let picks: Vec<_> = picks.into_iter().map(|pick| self.b.i32(pick.into())).collect();
            let picks = self.b.vector(&picks);
            index = self.lane_at(picks, index);
            vector = outer;
        }
        Ok(self.one_lane(whole.home, vector, index))
    }

    fn one_lane(&mut self, home: Home, vector: Type, index: Value) -> Place {
        match home {
            Home::Memory(address) if !self.is_private(home) => {
                self.indexed(address, index, true, stored(vector.element()).bytes().into()).into()
            }
            _ => Place { home, part: Part::Lane { vector, index } },
        }
    }

    fn swizzle_place(&mut self, vector: ExprId, picks: List<u16>) -> Result<Place> {
        let whole = self.place(vector)?;
        let mut vector = self.type_of(self.program()[vector].ty);
        let mut picks = self.program()[picks].to_vec();
        if let Part::Lanes { vector: outer, start, count } = whole.part {
            let earlier = &self.tables.lane_lists[start as usize..][..count.into()];
            picks
                .iter_mut()
                .for_each(|pick| *pick = earlier.get(usize::from(*pick)).copied().unwrap_or(u16::MAX));
            vector = outer;
        }
        if let [only] = picks[..]
            && u32::from(only) < vector.lanes()
        {
            let index = self.b.i32(only.into());
            return Ok(self.one_lane(whole.home, vector, index));
        }
        let part =
            Part::Lanes { vector, start: self.tables.lane_lists.len() as u32, count: picks.len() as u16 };
        self.tables.lane_lists.extend(picks);
        Ok(Place { home: whole.home, part })
    }

    /// The home of a variable, `*this` or a part of one, whose glvalue has no effects and reads nothing.
    pub fn root_home(&self, mut id: ExprId) -> Option<Home> {
        let program = self.program();
        loop {
            id = match program[id].kind {
                ExprKind::Variable(variable) => return Some(self.binding(variable)?.home),
                ExprKind::Deref(pointer) if matches!(program[pointer].kind, ExprKind::This) => {
                    return self.frame.this.map(Home::Memory);
                }
                ExprKind::Field(object, field) if program.referent(program[field].ty).is_none() => object,
                ExprKind::Lane(vector, index) if matches!(program[index].kind, ExprKind::Int(_)) => vector,
                ExprKind::Reinterpret(object) if program[object].ty.plain() == program[id].ty.plain() => {
                    object
                }
                ExprKind::Swizzle(vector, _) => vector,
                _ => return None,
            };
        }
    }

    fn leaves(&self, home: Home) -> u32 {
        if let Home::Either(index) = home { self.choice(index).leaves } else { 1 }
    }

    fn conditional_place(&mut self, condition: ExprId, arms: [ExprId; 2], ty: Ty) -> Result<Place> {
        let condition = self.value(condition)?;
        if let Some(known) = self.b.constant(condition) {
            return self.place(arms[usize::from(known == 0)]);
        }
        if arms.iter().all(|&arm| self.root_home(arm).is_some()) {
            let [yes, no] = [self.place(arms[0])?, self.place(arms[1])?];
            let leaves = self.leaves(yes.home) + self.leaves(no.home);
            if matches!((yes.part, no.part), (Part::Whole, Part::Whole)) && leaves <= MAX_CHOICE_LEAVES {
                self.tables.choices.push(Choice { condition, yes: yes.home, no: no.home, leaves });
                return Ok(Home::Either(self.tables.choices.len() as u32 - 1).into());
            }
        }
        let mut align = pointee_align(self.program(), ty);
        let pointer = self.in_branch(|this| {
            this.either(condition, |this, holds| {
                let address = this.address(arms[usize::from(!holds)])?;
                align = align.min(address.align);
                Ok(this.pointer_as(pointer_into(ty.space()), address))
            })
        })?;
        Ok(Address::new(pointer, align).into())
    }
}
