//! Calls of `__builtin_amdgcn_*`.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, ImageForm, Inst, Intrinsic, Opcode, Ordering, Scope, Space, Type,
    Value,
};
use wavesmith_support::{Loc, Result};

use super::BuiltinInfo;
use super::atomic::ordering;
use crate::emit::Values;
use crate::parse::{At, Expr, Parser};
use crate::types::{Qualifiers, Scalar, Shape, Ty};

/// Where the hidden arguments hold the workgroup's size, and the dispatch packet the grid's.
const GROUP_SIZE_OFFSET: u64 = 12;
const GRID_SIZE_OFFSET: u64 = 12;

fn value_type(text: &str) -> Ty {
    let (element, lanes) =
        text.split_once('x').map_or((text, 1), |(element, lanes)| (element, lanes.parse().unwrap_or(1)));
    let element = match element {
        "void" => return Ty::VOID,
        "buffer" => return Shape::Buffer.into(),
        _ => Scalar::from_suffix(element).unwrap_or(Scalar::Bool),
    };
    Ty::vector(element, lanes)
}

impl Parser<'_> {
    fn prototype_type(&mut self, text: &str) -> Ty {
        match text.split_once('*') {
            None if text == "texture" => self.texture_type(),
            Some((target, space)) => {
                self.types.pointer(value_type(target).in_space(Space(space.parse().unwrap_or(0))))
            }
            None => value_type(text),
        }
    }

    /// A pointer to an image's descriptor.
    pub fn texture_type(&mut self) -> Ty {
        self.types.pointer(Ty::vector(Scalar::Int, 8).in_space(Space::CONSTANT))
    }

    fn check_availability(&self, info: BuiltinInfo, at: At) -> Result<()> {
        if let Some(target) = self.settings.target
            && let Some(feature) = info.missing_feature(target)
        {
            let message = format!(
                "`{}` needs the feature `{feature}`, which this {} target lacks",
                info.name(),
                target.processor().name
            );
            let processors: Vec<_> = info.processors().collect();
            return Err(self
                .error(at, message)
                .note(Loc::NONE, format!("it is available on {}", processors.join(", "))));
        }
        match info.lowering {
            "=no_instruction" => {
                Err(self.error(at, format!("no AMD GPU has an instruction for `{}`", info.name())))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn amdgcn_builtin(&mut self, info: BuiltinInfo, arguments: &[Expr], at: At) -> Result<Expr> {
        self.check_availability(info, at)?;
        let (result, parameters) = info.types();
        let parameters: Vec<_> = parameters.collect();
        let fixed = parameters.iter().filter(|&&parameter| parameter != "...").count();
        self.check_count(
            arguments,
            if fixed < parameters.len() { arguments.len().max(fixed) } else { fixed },
            at,
        )?;
        let any = arguments.first().map_or(Ty::INT, |first| first.ty.plain());
        let (mut operands, mut strings) = (Values::new(), Vec::new());
        for (&argument, &parameter) in
            arguments.iter().zip(parameters.iter().chain(std::iter::repeat(&"...")))
        {
            match parameter {
                "string" | "..." => strings.push((self.string_of(argument)?, argument.at)),
                "texture" => {
                    let ty = self.texture_type();
                    let descriptor =
                        self.convert(argument, ty).and_then(|pointer| self.dereference(pointer, at))?;
                    operands.push(self.rvalue(descriptor)?.1)
                }
                "any" if any.number().is_some() => operands.push(self.converted(argument, any)?),
                _ => operands.push(self.builtin_operand(argument, parameter, at)?),
            }
        }
        let ty = if result == "any" { any } else { self.prototype_type(result) };
        self.locate(at);
        let (name, variant) = info.lowering.split_once('/').unwrap_or((info.lowering, ""));
        if name == "=library" {
            let typed = |(&value, parameter): (_, &&str)| {
                Expr::value(value_type(parameter.trim_start_matches('#')), at, value)
            };
            let arguments: Vec<_> = operands.iter().zip(&parameters).map(typed).collect();
            return self.runtime_call(info.name().trim_start_matches("__builtin_amdgcn"), &arguments, at);
        }
        let value = match Intrinsic::from_name(name) {
            Some(intrinsic) => {
                if intrinsic.is_cooperative() {
                    let scope = self.named_scope(&strings[0])?.pack();
                    operands.push(self.code.constant(Type::I64, scope));
                }
                self.intrinsic_variant(intrinsic, variant, self.types.ir(ty), operands)
            }
            None => self.expansion(name, variant, &operands, &strings, self.types.ir(ty))?,
        };
        Ok(if ty.is_void() { Expr::void(at) } else { Expr::value(ty, at, value) })
    }

    fn builtin_operand(&mut self, argument: Expr, parameter: &str, at: At) -> Result<Value> {
        let (mut ty, argument) =
            (self.prototype_type(parameter.trim_start_matches('#')), self.decayed(argument)?);
        if parameter.starts_with('#') {
            return self
                .constant_argument(argument, ty, at)
                .map(|bits| self.code.constant(self.types.ir(ty), bits));
        }
        match (self.types.pointee(ty), self.types.pointee(argument.ty)) {
            // A pointer with no address space in the prototype may have any, and HIP's are all generic.
            (Some(wanted), Some(given)) => {
                let space = if wanted.space == Some(Space::FLAT) { given.space } else { wanted.space };
                let given_type = if given.space == Some(Space::FLAT) {
                    self.types.pointer(Ty { space, ..given })
                } else {
                    argument.ty
                };
                ty = self.types.pointer(Ty { space, qualifiers: Qualifiers::all(), ..wanted });
                self.cast(argument, given_type, at).and_then(|argument| self.converted(argument, ty))
            }
            _ if ty.lanes() > 1
                && argument.ty.lanes() > 1
                && self.types.ir(ty) == self.types.ir(argument.ty) =>
            {
                self.rvalue(argument).map(|found| found.1)
            }
            _ => self.converted(argument, ty),
        }
    }

    fn intrinsic_variant(
        &mut self,
        intrinsic: Intrinsic,
        variant: &str,
        ty: Type,
        mut operands: Values,
    ) -> Value {
        let call = Inst::new(Opcode::Intrinsic, Type::VOID, &[]).with(intrinsic);
        let store = Inst::new(Opcode::Store, Type::VOID, &[]).with(Access::default());
        let as_bfloat = |ty: Type| {
            if variant == "bf16" && ty.element() == Type::I16 {
                Type::BF16.with_lanes(ty.lanes())
            } else {
                ty
            }
        };
        let takes_flat = [Intrinsic::IS_SHARED, Intrinsic::IS_PRIVATE, Intrinsic::FLAT_PREFETCH]
            .contains(&intrinsic)
            || intrinsic.name().starts_with("flat.");
        if let Some(ImageForm(form)) = ImageForm::named(variant) {
            operands.insert(0, self.code.constant(Type::I32, form.into()));
        }
        match variant {
            // The intrinsic has one more operand, a flag that the builtin leaves clear.
            "false" => operands.push(self.code.constant(Type::I1, 0)),
            "no_old" => operands.insert(0, self.code.undef(ty)),
            "bf16" => operands.iter_mut().for_each(|operand| {
                *operand = self.code.reinterpret(*operand, as_bfloat(self.code.ty(*operand)))
            }),
            // The second result is stored through the last argument.
            "flag" => {
                let (pointer, results) = (operands[3], self.code.call(call, &operands[..3], &[ty, Type::I1]));
                let flag = self.code.resize(results[1], Type::I8, false);
                self.code.push(store, &[pointer, Value::NONE, flag]);
                return results[0];
            }
            // So are the origin and the direction that a ray has afterwards.
            "changes_ray" => {
                let point = Type::F32.with_lanes(3);
                let results = self.code.call(call, &operands[..7], &[ty, point, point]);
                for (&pointer, &result) in operands[7..].iter().zip(&results[1..]) {
                    self.code.push(store, &[pointer, Value::NONE, result]);
                }
                return results[0];
            }
            "barrier" => operands[0] = self.code.cast_space(operands[0], Type::ptr(Space::LOCAL)),
            // The two results make a vector.
            "pair" => {
                let results = self.code.call(call, &operands, &[ty.element(), Type::I32]);
                let second = self.code.resize(results[1], ty.element(), false);
                return self.code.build(&[results[0], second]);
            }
            // The origin and the directions have a fourth element that means nothing.
            "ray" => operands[2..5].iter_mut().for_each(|vector| *vector = self.code.with_lanes(*vector, 3)),
            _ if takes_flat => operands[0] = self.code.cast_space(operands[0], Type::ptr(Space::FLAT)),
            _ => {}
        }
        // The data that moves between lanes fills a register, whatever its type.
        if ty.bits() < 32 && [Intrinsic::UPDATE_DPP, Intrinsic::MOV_DPP8].contains(&intrinsic) {
            let (bits, data) = (Type::int(ty.bits()), if intrinsic == Intrinsic::UPDATE_DPP { 2 } else { 1 });
            for operand in &mut operands[..data] {
                *operand = self.code.reinterpret(*operand, bits);
                *operand = self.code.resize(*operand, Type::I32, false);
            }
            let moved = self.code.intrinsic(intrinsic, Type::I32, &operands);
            let narrow = self.code.resize(moved, bits, false);
            return self.code.reinterpret(narrow, ty);
        }
        let value = self.code.intrinsic(intrinsic, as_bfloat(ty), &operands);
        if intrinsic == Intrinsic::ENDPGM {
            self.code.terminate(Opcode::Unreachable, &[], &[], &[]);
        }
        self.code.reinterpret(value, ty)
    }

    fn expansion(
        &mut self,
        name: &str,
        variant: &str,
        operands: &[Value],
        strings: &[(String, At)],
        ty: Type,
    ) -> Result<Value> {
        let axis = "xyz".find(variant).unwrap_or(0) as u64;
        Ok(match name {
            "=workgroup_size" => {
                self.dispatch_field(Intrinsic::IMPLICITARG_PTR, GROUP_SIZE_OFFSET + 2 * axis, ty)
            }
            "=grid_size" => self.dispatch_field(Intrinsic::DISPATCH_PTR, GRID_SIZE_OFFSET + 4 * axis, ty),
            "=ldexp" => {
                // The instruction for `half` reads only 16 bits of the exponent.
                let seen = self.code.resize(operands[1], Type::int(ty.bits().min(32)), true);
                let exponent = self.code.resize(seen, Type::I32, true);
                self.code.push(Inst::new(Opcode::Ldexp, ty, &[]), &[operands[0], exponent])
            }
            "=alignbit" => self.code.apply(Opcode::FShr, Flags::empty(), operands),
            // The variant is the number of the first lane that is wanted.
            "=exec" => {
                let wave = Type::int(self.settings.target.map_or(64, |target| target.wave_size()));
                let all = self.code.constant(Type::I1, 1);
                let mask = self.code.intrinsic(Intrinsic::BALLOT, wave, &[all]);
                let operands = [
                    self.code.resize(mask, Type::I64, false),
                    self.code.constant(Type::I64, variant.parse().unwrap_or(0)),
                ];
                let shifted = self.code.apply(Opcode::LShr, Flags::empty(), &operands);
                self.code.resize(shifted, ty, false)
            }
            "=fence" => {
                let mut access = self.named_scope(&strings[0])?;
                access.ordering = ordering(self.code.body.constant(operands[0]));
                access.flags |= self.skipped_spaces(&strings[1..])?;
                self.fence(access);
                Value::NONE
            }
            _ => self.amdgcn_atomic(variant, operands, strings, ty)?,
        })
    }

    fn dispatch_field(&mut self, base: Intrinsic, offset: u64, ty: Type) -> Value {
        let pointer = self.code.intrinsic(base, Type::ptr(Space::CONSTANT), &[]);
        let access = Access { flags: AccessFlags::INVARIANT, ..Access::aligned(offset | 8) };
        let pointer = self.code.advance(pointer, offset);
        self.code.push(Inst::new(Opcode::Load, ty, &[]).with(access), &[pointer])
    }

    fn named_scope(&self, (name, at): &(String, At)) -> Result<Access> {
        let (scope, flags) =
            Scope::named(name.as_bytes()).ok_or_else(|| self.error(*at, "AMD GPUs have no such scope"))?;
        Ok(Access { scope, flags, ..Access::default() })
    }

    fn skipped_spaces(&self, ordered: &[(String, At)]) -> Result<AccessFlags> {
        let all = if ordered.is_empty() {
            AccessFlags::empty()
        } else {
            AccessFlags::SKIPS_LOCAL | AccessFlags::SKIPS_GLOBAL
        };
        ordered.iter().try_fold(all, |skipped, (space, at)| match &**space {
            "local" => Ok(skipped - AccessFlags::SKIPS_LOCAL),
            "global" => Ok(skipped - AccessFlags::SKIPS_GLOBAL),
            _ => Err(self.error(*at, "expected \"local\" or \"global\"")),
        })
    }

    /// After the pointer and the value may come an ordering, a scope and a volatile flag.
    fn amdgcn_atomic(
        &mut self,
        operation: &str,
        operands: &[Value],
        strings: &[(String, At)],
        ty: Type,
    ) -> Result<Value> {
        let known = |index: usize| operands.get(index).and_then(|&operand| self.code.body.constant(operand));
        let mut access = match strings.first() {
            Some(name) => self.named_scope(name)?,
            None => Access {
                scope: if operands.len() > 2 { Scope::System } else { Scope::Agent },
                ..Access::default()
            },
        };
        access.op = match operation {
            "fadd" => AtomicOp::FAdd,
            "fmin" => AtomicOp::FMin,
            "fmax" => AtomicOp::FMax,
            "inc" => AtomicOp::IncWrap,
            _ => AtomicOp::DecWrap,
        };
        access.ordering = if operands.len() > 2 { ordering(known(2)) } else { Ordering::Monotonic };
        access.align_log2 = ty.bytes().ilog2() as u8;
        access.flags.set(AccessFlags::VOLATILE, known(4) == Some(1));
        access.flags |= AccessFlags::NO_FINE_GRAINED;
        access.flags.set(AccessFlags::IGNORE_DENORMAL_MODE, access.op == AtomicOp::FAdd && ty == Type::F32);
        let held = if ty == Type::I16.with_lanes(2) { Type::BF16.with_lanes(2) } else { ty };
        let operand = self.code.reinterpret(operands[1], held);
        let old = self
            .code
            .push(Inst::new(Opcode::Atomic, held, &[]).with(access), &[operands[0], Value::NONE, operand]);
        Ok(self.code.reinterpret(old, ty))
    }
}
