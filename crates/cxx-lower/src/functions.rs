//! Builds the IR functions: those that are exported, and those that something calls without inlining or points to.

use std::rc::Rc;

use wavesmith_cxx_abi::{Form, Thunk};
use wavesmith_cxx_ast::{self as ast, DeclName, FunctionFlags, Side, Symbol, Ty};
use wavesmith_ir::{AccessFlags, Body, FunctionId, Inst, Intrinsic, Linkage, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::convention::Passing;
use crate::emit::Values;
use crate::kernel::remove_needless_copies;
use crate::place::{Address, Arguments, Operand, Variant, Wanted};
use crate::state::{Frame, Lowering, Routine, Tables};
use crate::types::{class_of_member, pointee_align};

/// Room for this many instructions is reserved in each function.
const EXPECTED_INSTS: usize = 256;

impl Lowering<'_> {
    pub fn export(&mut self, symbol: Symbol) -> Result<()> {
        match symbol {
            Symbol::Function(function) => self.export_function(function),
            Symbol::Variable(variable) => {
                self.b.loc = self.program()[variable].loc;
                let id = self.variable_global(variable)?;
                // The host may ask for it by name, whatever its linkage.
                self.module.globals[id.index()].used = true;
                Ok(())
            }
        }
    }

    fn export_function(&mut self, function: ast::FunctionId) -> Result<()> {
        self.b.loc = self.program()[function].loc;
        let data = &self.program()[function];
        if data.side == Side::Kernel {
            return self.routine(Routine::Kernel(function)).map(drop);
        }
        let is_virtual = data.flags.contains(FunctionFlags::VIRTUAL);
        let forms: &[Form] = match data.name {
            DeclName::Destructor if is_virtual => &[Form::Complete, Form::Base, Form::Deleting],
            DeclName::Constructor | DeclName::Destructor => &[Form::Complete, Form::Base],
            _ => &[Form::Complete],
        };
        let linkage = match data.linkage {
            ast::Linkage::Inline | ast::Linkage::Weak => Linkage::Weak,
            ast::Linkage::External => Linkage::External,
            ast::Linkage::Static | ast::Linkage::Internal => Linkage::Internal,
        };
        for &form in forms {
            let id = self.routine(Routine::Plain(Variant { function, form }))?;
            if self.program()[function].body.is_some() {
                self.module.functions[id.index()].linkage = linkage;
            }
        }
        if is_virtual && linkage == Linkage::External {
            // clang expects a class's table in the unit that defines its first virtual function that is not inline.
            let table = self.table_global(class_of_member(self.program(), function))?;
            self.module.globals[table.index()].linkage = Linkage::Weak;
        }
        Ok(())
    }

    pub fn build(&mut self, routine: Routine, id: FunctionId) -> Result<()> {
        let loc = self.module.functions[id.index()].loc;
        self.frame = Frame::new(Rc::default(), loc);
        self.tables = Tables::default();
        self.b.loc = loc;
        self.b.start_function(EXPECTED_INSTS);
        let types: Vec<Type> =
            self.module.functions[id.index()].params.iter().map(|param| param.ty).collect();
        let params: Values = types.into_iter().map(|ty| self.b.param(ty)).collect();
        // The prologue comes first, but is filled last.
        let prologue = self.b.new_block();
        let start = self.b.new_block();
        self.b.jump(prologue, &[]);
        self.b.seal(prologue);
        self.b.begin_block(start);
        let source = match routine {
            Routine::Kernel(function) => Some(function),
            Routine::Plain(variant) | Routine::Thunk(variant, _) => Some(variant.function),
            Routine::Trap => None,
        };
        if let (Some(positions), Some(source)) = (&mut self.positions, source) {
            positions.start_function(source);
        }
        let mut copies = Vec::new();
        match routine {
            Routine::Kernel(kernel) => copies = self.kernel(kernel, id)?,
            Routine::Plain(variant) => self.callee(variant, None, &params)?,
            Routine::Thunk(variant, thunk) => self.callee(variant, Some(thunk), &params)?,
            Routine::Trap => {
                self.b.intrinsic(Intrinsic::TRAP, Type::VOID, &[]);
                self.b.unreachable();
            }
        }
        self.b.begin_block(prologue);
        self.emit_prologue();
        self.b.loc = loc;
        self.b.jump(start, &[]);
        self.b.seal(start);
        self.finished_work += self.work();
        if let Some(positions) = &mut self.positions {
            positions.stamp(&mut self.module.locations, self.definitions.program(), &mut self.b.body);
        }
        let mut body = self.b.finish();
        remove_needless_copies(&copies, &mut body);
        self.require_addressed(&mut body);
        self.module.functions[id.index()].body = body;
        Ok(())
    }

    /// Requires each function whose address the body uses, and deletes the other addresses.
    fn require_addressed(&mut self, body: &mut Body) {
        let addresses = std::mem::take(&mut self.tables.function_addresses);
        if addresses.is_empty() {
            return;
        }
        let mut is_used = vec![false; body.insts.len()];
        let operands = body.insts.iter().filter(|inst| !inst.op.is_pooled()).flat_map(|inst| &inst.args);
        for operand in operands.chain(&body.pool).filter(|operand| operand.is_some()) {
            is_used[operand.index()] = true;
        }
        for address in addresses {
            if is_used[address.index()] {
                self.require(body[address].function());
            } else {
                body[address] = Inst::new(Opcode::Undef, body[address].ty, &[]);
            }
        }
    }

    fn receive(
        &mut self,
        passing: &Passing,
        ty: Ty,
        params: &mut impl Iterator<Item = Value>,
    ) -> Result<Operand> {
        let size = self.program().size_of(ty);
        let align = self.program().align_of(ty);
        let mut next = || params.next().expect("the convention gave the parameters");
        let object = match passing {
            Passing::Direct(_) => return Ok(self.operand_of(next(), ty)),
            Passing::Ignored => self.slot_for(ty)?,
            Passing::Pieces(pieces) => {
                let object = self.slot_for(ty)?;
                let values: Values = pieces.iter().map(|_| next()).collect();
                self.store_passed(object, pieces, &values, size);
                object
            }
            // Our own callers always pass a copy.
            Passing::Borrowed if !self.settings.whole_program => {
                let object = self.slot_for(ty)?;
                self.copy(object, Address::new(next(), align).into(), ty, size, AccessFlags::empty())?;
                object
            }
            Passing::Borrowed | Passing::InPlace(_) => Address::new(next(), align),
        };
        Ok(Operand::Place(object.into()))
    }

    /// The body of a function that is called by the convention.
    fn callee(&mut self, variant: Variant, thunk: Option<Thunk>, params: &[Value]) -> Result<()> {
        let convention = self.convention_of(variant);
        let signature = self.program().signature_of(variant.function).clone();
        let mut params = params.iter().copied();
        let object = match convention.result {
            Passing::InPlace(_) => {
                params.next().map(|pointer| Address::new(pointer, self.program().align_of(signature.result)))
            }
            _ if self.program().is_aggregate(signature.result) => Some(self.slot_for(signature.result)?),
            _ => None,
        };
        let mut arguments = Arguments::new(None);
        if convention.has_this {
            let class = &self.program()[class_of_member(self.program(), variant.function)];
            arguments.this =
                params.next().map(|pointer| Address::new(pointer, class.layout.non_virtual_align.max(1)));
        }
        if convention.has_vtt {
            arguments.vtt = params.next().unwrap_or_default();
        }
        for (passing, &ty) in convention.parameters.iter().zip(signature.parameters.iter()) {
            arguments.fixed.push(self.receive(passing, ty, &mut params)?);
        }
        arguments.further = params.next().unwrap_or_default();

        let wanted = object.map_or(Wanted::Operand, |object| Wanted::Object(object.into()));
        let mut result = match thunk {
            Some(thunk) => self.thunk(variant, thunk, arguments, wanted)?,
            None => {
                self.prepare(variant.function)?;
                self.run_body(variant, arguments, wanted)?
            }
        };
        if let (Passing::Pieces(_), Some(object)) = (&convention.result, object) {
            result = Operand::Place(object.into());
        }
        let mut values = Values::new();
        self.pass(result, &convention.result, signature.result, &mut values)?;
        self.b.ret(&values);
        Ok(())
    }

    fn thunk(
        &mut self,
        variant: Variant,
        thunk: Thunk,
        mut arguments: Arguments,
        wanted: Wanted,
    ) -> Result<Operand> {
        let object = arguments.this.expect("a virtual function has an object");
        let moved = Address { align: 8, ..object.plus(thunk.this.fixed) };
        arguments.this = Some(Address { align: 8, ..self.adjusted_by_table(moved, thunk.this) });
        let result = self.call_function(variant, arguments, wanted)?;
        if thunk.result.is_none() {
            return Ok(result);
        }
        let adjusted = |this: &mut Self, object: Address| {
            this.adjusted_by_table(object, thunk.result).plus(thunk.result.fixed)
        };
        if let Operand::Place(place) = result {
            let object = self.address_of(place)?;
            return Ok(Operand::Place(adjusted(self, object).into()));
        }
        let ty = self.program().signature_of(variant.function).result;
        let pointer = result.value();
        let align =
            pointee_align(self.program(), self.program().pointee(ty).expect("only a pointer is adjusted"));
        let is_not_null = self.is_not_null(pointer, ty);
        let pointer = self.either(is_not_null, |this, holds| {
            if !holds {
                return Ok(pointer);
            }
            let object = adjusted(this, Address::new(pointer, align));
            Ok(this.pointer(object))
        })?;
        Ok(Operand::Value(pointer))
    }
}
