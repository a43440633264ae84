//! Calls of functions, pointers, target intrinsics and inline assembly.

use smallvec::SmallVec;
use wavesmith_ir::{
    Access, Flags, FunctionId, Global, GlobalId, InlineAsm, Inst, Intrinsic, Opcode, Payload, Scope, Space,
    Symbol, Type, Value,
};
use wavesmith_support::Result;

use super::attributes::ParamAttributes;
use super::constant::ConstantId;
use super::intrinsic::{Builtin, Generic};
use super::{Lower, Ty, Typed};

pub enum Callee {
    Function(FunctionId),
    Builtin(Builtin),
    Pointer(Typed),
    Asm(InlineAsm),
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Typed,
    pub attributes: ParamAttributes,
}

/// A call as the input has it.
pub struct Call<'a> {
    pub callee: Callee,
    pub result: Ty,
    /// The `elementtype` attribute of the result.
    pub result_element_type: Option<Ty>,
    pub flags: Flags,
    /// Metadata operands are not among them.
    pub arguments: &'a [Argument],
    /// If the call is variadic, how many of its arguments are not.
    pub fixed_arguments: Option<usize>,
    /// The metadata operands that are strings.
    pub texts: &'a [&'a [u8]],
}

const CHAIN_OPERANDS: &str = "a chain call takes a callee, lanes, two groups of arguments and flags";

type Values = SmallVec<[Value; 12]>;

impl Lower {
    /// Sees through the casts and aliases that may stand between a call and its function.
    pub fn constant_callee(&mut self, target: ConstantId) -> Result<Callee> {
        match self.evaluate(target) {
            Ok((Some(Symbol::Function(function)), 0)) => Ok(Callee::Function(function)),
            _ => self.constant(target).map(Callee::Pointer),
        }
    }

    /// The last operand of a buffer or image load is its cache policy, whose top bit makes it volatile.
    fn volatility(&self, intrinsic: Intrinsic, operands: &[Value]) -> Flags {
        let is_volatile = intrinsic.effect() == wavesmith_ir::Effect::Read
            && operands
                .last()
                .and_then(|&policy| self.body.constant(policy))
                .is_some_and(|policy| policy >> 31 == 1)
            && (intrinsic.name().contains("buffer.") || intrinsic.name().starts_with("image."));
        if is_volatile { Flags::VOLATILE } else { Flags::empty() }
    }

    pub fn call(&mut self, call: Call) -> Result<Typed> {
        let count = call.arguments.len();
        let (fixed, further) = call.arguments.split_at(call.fixed_arguments.unwrap_or(count).min(count));
        match call.callee {
            Callee::Builtin(Builtin::Generic(Generic::StructuredPointer)) => {
                self.structured_pointer(fixed, further, call.result)
            }
            Callee::Builtin(Builtin::Generic(Generic::StructuredAlloca)) => {
                let ty = call.result_element_type.filter(|_| call.result.ir.is_ptr());
                let pointer =
                    self.alloca(ty.ok_or_else(|| self.misused())?, None, None, call.result.ir.space())?;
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
        let mut path = vec![Typed::new(Type::I32, self.scalar(Type::I32, 0))];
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
        let mut operands = Values::new();
        for argument in arguments {
            self.require(argument.value.ty != Ty::LABEL, "this call takes no label")?;
            operands.extend_from_slice(self.leaves_of(&argument.value));
        }
        let mut results = SmallVec::<[Type; 4]>::new();
        match result {
            Ty::VOID => {}
            _ if result.is_plain() => results.push(result.ir),
            _ => results.extend(self.leaves(result)?.iter().map(|leaf| leaf.0)),
        }
        let (op, payload, flags) = match callee {
            Callee::Builtin(Builtin::Target(Intrinsic::CS_CHAIN)) => {
                let [callee, lanes, scalars, _, _] = arguments else {
                    return Err(self.error(CHAIN_OPERANDS));
                };
                self.require(callee.value.ty.is_plain() && lanes.value.ty.is_plain(), CHAIN_OPERANDS)?;
                let count = self.leaves_of(&scalars.value).len();
                operands.insert(2, self.scalar(Type::I32, count as u64));
                (Opcode::Intrinsic, Payload::from(Intrinsic::CS_CHAIN), Flags::empty())
            }
            Callee::Builtin(Builtin::Target(intrinsic)) => {
                if let Some(total) = self.wave_reduction(intrinsic, &operands) {
                    self.require_prototype(intrinsic, &results, &operands)?;
                    return self.for_each_leaf(result, |_, _, _, _| total);
                }
                if intrinsic.is_cooperative() {
                    let (scope, flags) =
                        Scope::named(text).ok_or_else(|| self.error("AMD GPUs have no such scope"))?;
                    operands
                        .push(self.scalar(Type::I64, Access { scope, flags, ..Access::default() }.pack()));
                }
                if intrinsic == Intrinsic::RELOC_CONSTANT {
                    self.require(!text.is_empty(), "this needs a node that holds the symbol's name")?;
                    operands.push(self.external_symbol(&String::from_utf8_lossy(text)));
                }
                (
                    Opcode::Intrinsic,
                    Payload::from(intrinsic),
                    (flags - Flags::CONVERGENT) | self.volatility(intrinsic, &operands),
                )
            }
            Callee::Builtin(Builtin::Generic(generic)) => {
                let value = self.generic(generic, result, flags - Flags::CONVERGENT, arguments, texts)?;
                self.require_type(value.ty, result)?;
                return Ok(value);
            }
            Callee::Builtin(Builtin::Image(intrinsic, form)) => {
                operands.insert(0, self.scalar(Type::I32, form.0.into()));
                (Opcode::Intrinsic, Payload::from(intrinsic), self.volatility(intrinsic, &operands))
            }
            Callee::Builtin(Builtin::Retired(retired)) => {
                let values: SmallVec<[Typed; 13]> = arguments.iter().map(|argument| argument.value).collect();
                let value = self.retired(retired, result, &values)?;
                self.require_type(value.ty, result)?;
                return Ok(value);
            }
            Callee::Asm(asm) => {
                self.module.inline_asm.push(asm);
                (Opcode::InlineAsm, Payload::assembly(self.module.inline_asm.len() - 1), flags)
            }
            Callee::Pointer(pointer) => {
                self.require_pointer(pointer)?;
                self.require(pointer.ty.ir.bits() == 64, "the address of a function has 64 bits")?;
                operands = self.indirect_operands(pointer.value, arguments);
                (Opcode::CallIndirect, self.signature_of(arguments)?, flags | Flags::CONVERGENT)
            }
            Callee::Function(id) => {
                let function = &self.module.functions[id.index()];
                self.require(!function.convention.is_entry(), "a kernel or a shader cannot be called")?;
                let types = operands.iter().map(|&operand| self.type_of(operand));
                if function.results[..] == results[..]
                    && types.eq(function.params.iter().map(|param| param.ty))
                {
                    let convergent =
                        if function.attributes.convergent { Flags::CONVERGENT } else { Flags::empty() };
                    (Opcode::Call, Payload::from(id), flags | convergent)
                } else {
                    // LLVM lets a call disagree with its callee; the calling convention then decides.
                    let address = self.address_of(Symbol::Function(id));
                    operands = self.indirect_operands(address, arguments);
                    (Opcode::CallIndirect, self.signature_of(arguments)?, flags | Flags::CONVERGENT)
                }
            }
        };
        if op == Opcode::Intrinsic {
            self.require_prototype(
                Inst::new(op, Type::VOID, &[]).with(payload).intrinsic().expect("it is one"),
                &results,
                &operands,
            )?;
        }
        let call = Inst::new(op, Type::VOID, &[]).with(payload).with_flags(flags).at(self.loc);
        let values: Values = self.body.push_call(call, &operands, &results).collect();
        if result == Ty::VOID {
            Ok(Typed::VOID)
        } else {
            self.for_each_leaf(result, |_, _, _, index| values[index])
        }
    }

    fn require_prototype(&self, intrinsic: Intrinsic, results: &[Type], operands: &[Value]) -> Result<()> {
        let prototype = intrinsic.prototype();
        if prototype.accepts(results, operands.iter().map(|&operand| self.type_of(operand))) {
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
                loc: self.loc,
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
    fn indirect_operands(&mut self, callee: Value, arguments: &[Argument]) -> Values {
        let mut operands = Values::from_slice(&[callee]);
        for Argument { value, attributes } in arguments {
            let param = attributes.param;
            let ty = value.ty.ir;
            if (param.sign_extend || param.zero_extend) && ty.is_int() && !ty.is_vector() && ty.bits() < 32 {
                operands.push(self.resize(value.value, Type::I32, param.sign_extend));
            } else {
                operands.extend_from_slice(self.leaves_of(value));
            }
        }
        operands
    }
}
