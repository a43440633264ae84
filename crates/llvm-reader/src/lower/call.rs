//! Calls of functions, pointers, target intrinsics and inline assembly.

use smallvec::SmallVec;
use wavesmith_ir::{
    Access, Effect, Family, Flags, Global, GlobalId, Inst, Intrinsic, Opcode, Payload, Scope, Space, Symbol,
    Type, Value,
};
use wavesmith_ir_build::expand::wave::{self, Reduction};
use wavesmith_support::Result;

use super::constant::ConstantId;
use super::intrinsic::{Builtin, Generic};
use super::{Argument, Call, Callee, Lower, Ty, Typed};

const CHAIN_OPERANDS: &str = "a chain call takes a callee, lanes, two groups of arguments and flags";

/// A call that has yet to get its operands and its type.
fn call_of(op: Opcode, callee: impl Into<Payload>, flags: Flags) -> Inst {
    Inst::new(op, Type::VOID, &[]).with(callee).with_flags(flags)
}

impl Lower {
    /// Sees through the casts and aliases that may stand between a call and its function.
    pub fn constant_callee(&mut self, target: ConstantId) -> Result<Callee> {
        match self.named_symbol(target) {
            Some(Symbol::Function(function)) => Ok(Callee::Function(function)),
            _ => self.constant(target).map(Callee::Pointer),
        }
    }

    /// The last operand of a buffer or image load is its cache policy, whose top bit makes it volatile.
    #[inline]
    fn volatility(&self, intrinsic: Intrinsic, operands: &[Value]) -> Flags {
        const VOLATILE_POLICY_BIT: u32 = 31;
        let has_policy = intrinsic.effect() == Effect::Read
            && matches!(intrinsic.family(), Family::Buffer(..) | Family::ConstantBufferLoad | Family::Image);
        if !has_policy {
            return Flags::empty();
        }
        let policy = operands.last().and_then(|&policy| self.builder.constant(policy));
        let is_volatile = policy.is_some_and(|policy| policy >> VOLATILE_POLICY_BIT == 1);
        if is_volatile { Flags::VOLATILE } else { Flags::empty() }
    }

    /// Makes the commonest calls, of intrinsics that are one instruction with these very operands. Any other call,
    /// and any that has an error, is left for [`Self::call`].
    #[inline(always)]
    pub fn plain_call(
        &mut self,
        builtin: Builtin,
        result: Ty,
        flags: Flags,
        arguments: &[Typed],
    ) -> Option<Typed> {
        let ty = result.ir;
        let has_own_operands = |intrinsic: Intrinsic| {
            use Family::*;
            matches!(
                intrinsic.family(),
                Alu | OverloadedAlu | Dot | Matrix | CrossLane | Dispatch | Buffer(..) | Barrier | Pointer
            )
        };
        let value = match builtin {
            Builtin::Generic(generic @ (Generic::Float(op, count) | Generic::Int(op, count))) => {
                let suits = if matches!(generic, Generic::Float(..)) { ty.is_float() } else { ty.is_int() };
                let agree =
                    arguments.len() == count.into() && arguments.iter().all(|argument| argument.ty == result);
                (suits && agree).then(|| self.direct(op, flags, arguments))?
            }
            Builtin::Target(intrinsic)
                if has_own_operands(intrinsic) && (result.is_plain() || result == Ty::VOID) =>
            {
                let results = if result.is_plain() { &[ty][..] } else { &[] };
                if !intrinsic.prototype().accepts(results, arguments.iter().map(|argument| argument.ty.ir)) {
                    return None;
                }
                self.scratch.clear();
                self.scratch.extend(arguments.iter().map(|argument| argument.value));
                let flags = flags | self.volatility(intrinsic, &self.scratch);
                self.builder
                    .emit_pooled(Inst { ty, ..call_of(Opcode::Intrinsic, intrinsic, flags) }, &self.scratch)
            }
            _ => return None,
        };
        Some(Typed { ty: result, value })
    }

    #[inline]
    pub fn call(&mut self, call: Call) -> Result<Typed> {
        let count = call.arguments.len();
        let (fixed, further) = call.arguments.split_at(call.fixed_arguments.unwrap_or(count).min(count));
        match call.callee {
            Callee::Builtin(Builtin::Generic(Generic::StructuredPointer)) => {
                self.structured_pointer(fixed, further, call.result)
            }
            Callee::Builtin(Builtin::Generic(Generic::StructuredAlloca)) => {
                self.require_usage(call.result.ir.is_ptr())?;
                let ty = call.result_element_type.ok_or_else(|| self.misused())?;
                let pointer = self.alloca(ty, None, None, call.result.ir.space())?;
                self.require_type(pointer.ty, call.result)?;
                Ok(pointer)
            }
            Callee::Function(_) | Callee::Pointer(_) if call.fixed_arguments.is_some() => {
                let mut arguments = fixed.to_vec();
                arguments.push(self.pack_variadic(further)?);
                self.fixed_call(Call { arguments: &arguments, ..call })
            }
            _ => self.fixed_call(call),
        }
    }

    /// `structured.gep` is a `getelementptr` whose first index is zero.
    fn structured_pointer(&mut self, fixed: &[Argument], indices: &[Argument], result: Ty) -> Result<Typed> {
        let base = fixed.first().ok_or_else(|| self.misused())?;
        let ty = base.attributes.element_type.ok_or_else(|| self.misused())?;
        let mut path = vec![Typed::new(Type::I32, self.builder.int(Type::I32, 0))];
        path.extend(indices.iter().map(|index| index.value));
        let pointer = self.element_pointer(ty, Flags::empty(), base.value, &path)?;
        self.require_type(pointer.ty, result)?;
        Ok(pointer)
    }

    fn fixed_call(&mut self, call: Call) -> Result<Typed> {
        let Call { callee, result, flags, arguments, texts, .. } = call;
        let text = texts.first().copied().unwrap_or_default();
        if let (Callee::Builtin(Builtin::Target(intrinsic)), [operand, target]) = (&callee, arguments)
            && matches!(*intrinsic, Intrinsic::IF | Intrinsic::ELSE | Intrinsic::LOOP)
        {
            return self.fork(*intrinsic, result, [operand.value, target.value]);
        }
        self.require(
            arguments.iter().all(|argument| argument.value.ty != Ty::LABEL),
            "this call takes no label",
        )?;
        if let Callee::Builtin(Builtin::Generic(generic)) = callee {
            if !result.is_plain() && result != Ty::VOID {
                self.leaves(result)?;
            }
            let value = self.generic(generic, result, flags - Flags::CONVERGENT, arguments, texts)?;
            self.require_type(value.ty, result)?;
            return Ok(value);
        }
        let mut operands = std::mem::take(&mut self.scratch);
        operands.clear();
        arguments.iter().for_each(|argument| self.append_leaves(&mut operands, argument.value));
        let mut results = SmallVec::<[Type; 4]>::new();
        match result {
            Ty::VOID => {}
            _ if result.is_plain() => results.push(result.ir),
            _ => results.extend(self.leaves(result)?.iter().map(|leaf| leaf.ty)),
        }
        let inst = match callee {
            Callee::Builtin(Builtin::Generic(_)) => unreachable!("it has been expanded above"),
            Callee::Builtin(Builtin::Retired(retired)) => {
                let values: SmallVec<[Typed; 13]> = arguments.iter().map(|argument| argument.value).collect();
                let value = self.retired(retired, result, &values)?;
                self.require_type(value.ty, result)?;
                return Ok(value);
            }
            Callee::Builtin(Builtin::Target(Intrinsic::CS_CHAIN)) => {
                let [callee, lanes, scalars, _, _] = arguments else {
                    return Err(self.error(CHAIN_OPERANDS));
                };
                self.require(callee.value.ty.is_plain() && lanes.value.ty.is_plain(), CHAIN_OPERANDS)?;
                let count = self.leaves_of(&scalars.value).len();
                operands.insert(2, self.builder.int(Type::I32, count as u64));
                call_of(Opcode::Intrinsic, Intrinsic::CS_CHAIN, Flags::empty())
            }
            Callee::Builtin(Builtin::Target(intrinsic)) => {
                if let [operand, _strategy] = operands[..]
                    && let Some(reduction) = Reduction::replacing(intrinsic, self.builder.ty(operand))
                {
                    self.require_prototype(intrinsic, &results, &operands)?;
                    let total = wave::reduce(&mut self.builder, reduction, operand);
                    return self.aggregate_of(result, &[total]);
                }
                if let Some(last) = self.metadata_operand(intrinsic, text)? {
                    operands.push(last);
                }
                let flags = (flags - Flags::CONVERGENT) | self.volatility(intrinsic, &operands);
                call_of(Opcode::Intrinsic, intrinsic, flags)
            }
            Callee::Builtin(Builtin::Image(intrinsic, form)) => {
                operands.insert(0, self.builder.int(Type::I32, form.0.into()));
                call_of(Opcode::Intrinsic, intrinsic, self.volatility(intrinsic, &operands))
            }
            Callee::Asm(asm) => {
                self.module.inline_asm.push(asm);
                call_of(Opcode::InlineAsm, Payload::assembly(self.module.inline_asm.len() - 1), flags)
            }
            Callee::Pointer(pointer) => {
                self.require_pointer(pointer)?;
                self.require(pointer.ty.ir.bits() == 64, "the address of a function has 64 bits")?;
                operands = self.indirect_operands(pointer.value, arguments);
                call_of(Opcode::CallIndirect, self.signature_of(arguments)?, flags | Flags::CONVERGENT)
            }
            Callee::Function(id) => {
                let function = &self.module.functions[id.index()];
                self.require(!function.convention.is_entry(), "a kernel or a shader cannot be called")?;
                let types = operands.iter().map(|&operand| self.builder.ty(operand));
                if function.results[..] == results[..]
                    && types.eq(function.params.iter().map(|param| param.ty))
                {
                    let convergent =
                        if function.attributes.convergent { Flags::CONVERGENT } else { Flags::empty() };
                    call_of(Opcode::Call, id, flags | convergent)
                } else {
                    // LLVM lets a call disagree with its callee; the calling convention then decides.
                    let address = self.address_of(Symbol::Function(id));
                    operands = self.indirect_operands(address, arguments);
                    call_of(Opcode::CallIndirect, self.signature_of(arguments)?, flags | Flags::CONVERGENT)
                }
            }
        };
        if let Some(intrinsic) = inst.intrinsic() {
            self.require_prototype(intrinsic, &results, &operands)?;
        }
        let mut values = self.builder.call(inst, &operands, &results);
        self.scratch = operands;
        if result == Ty::VOID {
            return Ok(Typed::VOID);
        }
        self.for_each_leaf(result, |_, _| values.next().expect("each leaf has its result"))
    }

    /// The last operand of an intrinsic for which LLVM has a metadata string, `text`, in its place.
    #[inline]
    fn metadata_operand(&mut self, intrinsic: Intrinsic, text: &[u8]) -> Result<Option<Value>> {
        if intrinsic.is_cooperative() {
            let (scope, flags) =
                Scope::named(text).ok_or_else(|| self.error("AMD GPUs have no such scope"))?;
            let access = Access { scope, flags, ..Access::default() };
            return Ok(Some(self.builder.int(Type::I64, access.pack())));
        }
        if intrinsic == Intrinsic::RELOC_CONSTANT {
            self.require(!text.is_empty(), "this needs a node that holds the symbol's name")?;
            return Ok(Some(self.external_symbol(&String::from_utf8_lossy(text))));
        }
        Ok(None)
    }

    fn require_prototype(&self, intrinsic: Intrinsic, results: &[Type], operands: &[Value]) -> Result<()> {
        let prototype = intrinsic.prototype();
        if prototype.accepts(results, operands.iter().map(|&operand| self.builder.ty(operand))) {
            return Ok(());
        }
        let name = intrinsic.name();
        Err(self.error(format!("this call's types do not fit the intrinsic `{name}`, which is {prototype}")))
    }

    /// The address of a symbol that the driver defines.
    fn external_symbol(&mut self, name: &str) -> Value {
        let globals = &mut self.module.globals;
        let index = globals.iter().position(|global| global.name == name).unwrap_or_else(|| {
            globals.push(Global {
                name: name.into(),
                loc: self.builder.loc,
                space: Space::CONSTANT,
                ..Global::default()
            });
            globals.len() - 1
        });
        self.address_of(Symbol::Global(GlobalId::new(index)))
    }

    /// The payload of an indirect call.
    fn signature_of(&mut self, arguments: &[Argument]) -> Result<Payload> {
        if arguments
            .iter()
            .all(|argument| !argument.attributes.param.inreg && argument.attributes.byval.is_none())
        {
            return Ok(Payload::signature(None));
        }
        let mut params = Vec::new();
        for Argument { value, attributes } in arguments {
            let param = self.param(&super::signature::Parameter { ty: value.ty, attributes: *attributes })?;
            params.extend(self.leaves_of(value).iter().map(|_| param));
        }
        self.module.signatures.push(params);
        Ok(Payload::signature(Some(self.module.signatures.len() - 1)))
    }

    /// The callee and the arguments, with narrow ones extended as their attributes ask.
    fn indirect_operands(&mut self, callee: Value, arguments: &[Argument]) -> Vec<Value> {
        let mut operands = vec![callee];
        for Argument { value, attributes } in arguments {
            let param = attributes.param;
            let ty = value.ty.ir;
            if (param.sign_extend || param.zero_extend) && ty.is_int() && !ty.is_vector() && ty.bits() < 32 {
                operands.push(self.builder.resize(Type::I32, value.value, param.sign_extend));
            } else {
                operands.extend_from_slice(self.leaves_of(value));
            }
        }
        operands
    }
}
