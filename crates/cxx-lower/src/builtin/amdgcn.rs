//! Calls of `__builtin_amdgcn_*`.

use wavesmith_cxx_ast::Ty;
use wavesmith_cxx_builtin::{self as builtin, Adapter, AmdgcnAtomic, BuiltinInfo, Shape};
use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, ImageForm, Inst, Intrinsic, Opcode, Ordering, Scope, Space, Type, Value,
};
use wavesmith_ir_build::expand::{environment, wave};
use wavesmith_support::{Loc, Result};

use crate::emit::Values;
use crate::place::Address;
use crate::state::Lowering;
use crate::types::{FLAT, pointer_into, scalar_type};

/// Where the hidden arguments hold the workgroup's size, and the dispatch packet the grid's.
const GROUP_SIZE_OFFSET: i64 = 12;
const GRID_SIZE_OFFSET: i64 = 12;
const IMAGE_DESCRIPTOR: Type = Type::I32.with_lanes(8);

impl Lowering<'_> {
    fn check_availability(&self, info: BuiltinInfo) -> Result<()> {
        if let Some(target) = self.settings.target
            && let Some(feature) = info.missing_feature(target)
        {
            let processor = target.processor().name;
            let message = format!(
                "`{}` needs the feature `{feature}`, which this {processor} target lacks",
                info.name()
            );
            let processors: Vec<_> = info.processors().collect();
            return Err(self
                .error(message)
                .note(Loc::NONE, format!("it is available on {}", processors.join(", "))));
        }
        Ok(())
    }

    pub(super) fn amdgcn(&mut self, info: BuiltinInfo, arguments: &[Value], result: Ty) -> Result<Value> {
        self.check_availability(info)?;
        let mut operands = Values::new();
        let mut strings = Vec::new();
        let shapes = info.parameters().map(|(shape, _)| shape).chain(std::iter::repeat(Shape::Strings));
        for (&argument, shape) in arguments.iter().zip(shapes) {
            match shape {
                Shape::String | Shape::Strings => {
                    strings.push(self.required_string(argument, || info.name())?)
                }
                Shape::Texture => operands.push(self.load_from(
                    IMAGE_DESCRIPTOR,
                    Address::new(argument, 32),
                    AccessFlags::empty(),
                )),
                Shape::Number(element, lanes) => {
                    operands.push(self.bitcast(scalar_type(element).with_lanes(lanes.into()), argument))
                }
                Shape::Pointer(_, Some(space)) => {
                    operands.push(self.cast_space(pointer_into(space), argument))
                }
                Shape::Pointer(_, None) => operands.push(self.address_at(argument, 1).base),
                _ => operands.push(argument),
            }
        }
        let ty = self.type_of(result);
        let value = self.amdgcn_operation(info, operands, &strings, ty)?;
        Ok(if ty == Type::VOID { Value::NONE } else { value })
    }

    fn amdgcn_operation(
        &mut self,
        info: BuiltinInfo,
        mut operands: Values,
        strings: &[Vec<u8>],
        ty: Type,
    ) -> Result<Value> {
        use builtin::Lowering::*;
        Ok(match info.lowering() {
            Intrinsic(name, adapter) => {
                let intrinsic = self::Intrinsic::from_name(name).expect("a test checks the table");
                if intrinsic.is_cooperative() {
                    let scope = self.named_scope(&strings[0])?.pack();
                    operands.push(self.b.int(Type::I64, scope));
                }
                self.adapted(intrinsic, adapter, ty, operands)
            }
            WorkgroupSize(axis) => self.dispatch_field(
                self::Intrinsic::IMPLICITARG_PTR,
                GROUP_SIZE_OFFSET + 2 * i64::from(axis),
                ty,
            ),
            GridSize(axis) => {
                self.dispatch_field(self::Intrinsic::DISPATCH_PTR, GRID_SIZE_OFFSET + 4 * i64::from(axis), ty)
            }
            Ldexp => {
                // The instruction for `half` reads only 16 bits of the exponent.
                let seen = self.resize(Type::int(ty.bits().min(32)), operands[1], true);
                let exponent = self.resize(Type::I32, seen, true);
                self.b.op(Opcode::Ldexp, &[operands[0], exponent])
            }
            AlignBit => self.b.op(Opcode::FShr, &operands),
            Exec(first_lane) => {
                let wave = Type::int(self.settings.target.map_or(64, |target| target.wave_size()));
                let all = self.b.bool(true);
                let mask = self.b.intrinsic(self::Intrinsic::BALLOT, wave, &[all]);
                let mask = self.resize(Type::I64, mask, false);
                let shifted = self.integer_op_imm(Opcode::LShr, mask, first_lane.into());
                self.resize(ty, shifted, false)
            }
            Fence => {
                let mut access = self.named_scope(&strings[0])?;
                access.ordering = self.ordering(operands[0]);
                access.flags |= self.skipped_spaces(&strings[1..])?;
                self.fence(access);
                Value::NONE
            }
            Atomic(operation) => self.amdgcn_atomic(operation, &operands, strings.first(), ty)?,
            GetFloatEnvironment => environment::get_environment(&mut self.b),
            SetFloatEnvironment => {
                environment::set_environment(&mut self.b, operands[0]);
                Value::NONE
            }
            NoInstruction => {
                return Err(self.error(format!("no AMD GPU has an instruction for `{}`", info.name())));
            }
        })
    }

    fn adapted(&mut self, intrinsic: Intrinsic, adapter: Adapter, ty: Type, mut operands: Values) -> Value {
        match adapter {
            Adapter::None => {}
            Adapter::ClearFlag => operands.push(self.b.bool(false)),
            Adapter::NoOldValue => operands.insert(0, self.b.undef(ty)),
            Adapter::Image(name) => {
                let ImageForm(form) = ImageForm::named(name).expect("a test checks the table");
                operands.insert(0, self.b.i32(form.into()));
            }
            Adapter::Barrier => operands[0] = self.cast_space(Type::ptr(Space::LOCAL), operands[0]),
            Adapter::PaddedRay => {
                operands[2..5].iter_mut().for_each(|vector| *vector = self.with_lanes(*vector, 3))
            }
            Adapter::BFloat => {
                let as_bfloat =
                    |ty: Type| if ty.element() == Type::I16 { Type::BF16.with_lanes(ty.lanes()) } else { ty };
                operands
                    .iter_mut()
                    .for_each(|operand| *operand = self.bitcast(as_bfloat(self.b.ty(*operand)), *operand));
                let value = self.b.intrinsic(intrinsic, as_bfloat(ty), &operands);
                return self.bitcast(ty, value);
            }
            Adapter::StoresFlag => {
                let [value, flag] = self.b.intrinsic_with_results(intrinsic, [ty, Type::I1], &operands[..3]);
                self.store_to(Address::new(operands[3], 1), flag, AccessFlags::empty());
                return value;
            }
            Adapter::StoresRay => {
                let point = Type::F32.with_lanes(3);
                let [value, origin, direction] =
                    self.b.intrinsic_with_results(intrinsic, [ty, point, point], &operands[..7]);
                self.store_to(Address::new(operands[7], 4), origin, AccessFlags::empty());
                self.store_to(Address::new(operands[8], 4), direction, AccessFlags::empty());
                return value;
            }
            Adapter::Pair => {
                let [first, second] =
                    self.b.intrinsic_with_results(intrinsic, [ty.element(), Type::I32], &operands);
                let second = self.resize(ty.element(), second, false);
                return self.b.vector(&[first, second]);
            }
        }
        self.plain_intrinsic(intrinsic, ty, operands)
    }

    pub(super) fn plain_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, mut operands: Values) -> Value {
        if let Some(reduction) = wave::Reduction::replacing(intrinsic, ty) {
            return wave::reduce(&mut self.b, reduction, operands[0]);
        }
        if matches!(intrinsic, Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE)
            || intrinsic.name().starts_with("flat.")
        {
            operands[0] = self.cast_space(FLAT, operands[0]);
        }
        // The data that moves between lanes fills a register, whatever its type.
        if ty.bits() < 32 && matches!(intrinsic, Intrinsic::UPDATE_DPP | Intrinsic::MOV_DPP8) {
            let bits = Type::int(ty.bits());
            let data = if intrinsic == Intrinsic::UPDATE_DPP { 2 } else { 1 };
            for operand in &mut operands[..data] {
                let narrow = self.bitcast(bits, *operand);
                *operand = self.resize(Type::I32, narrow, false);
            }
            let moved = self.b.intrinsic(intrinsic, Type::I32, &operands);
            let narrow = self.resize(bits, moved, false);
            return self.bitcast(ty, narrow);
        }
        let value = self.b.emit_pooled(Inst::new(Opcode::Intrinsic, ty, &[]).with(intrinsic), &operands);
        if intrinsic == Intrinsic::ENDPGM {
            self.end_path();
        }
        value
    }

    fn dispatch_field(&mut self, base: Intrinsic, offset: i64, ty: Type) -> Value {
        let pointer = self.b.intrinsic(base, Type::ptr(Space::CONSTANT), &[]);
        self.load_from(ty, Address::new(pointer, 8).plus(offset), AccessFlags::INVARIANT)
    }

    fn named_scope(&self, name: &[u8]) -> Result<Access> {
        let (scope, flags) = Scope::named(name).ok_or_else(|| self.error("AMD GPUs have no such scope"))?;
        Ok(Access { scope, flags, ..Access::default() })
    }

    fn skipped_spaces(&self, ordered: &[Vec<u8>]) -> Result<AccessFlags> {
        let all = if ordered.is_empty() {
            AccessFlags::empty()
        } else {
            AccessFlags::SKIPS_LOCAL | AccessFlags::SKIPS_GLOBAL
        };
        ordered.iter().try_fold(all, |skipped, space| match &space[..] {
            b"local" => Ok(skipped - AccessFlags::SKIPS_LOCAL),
            b"global" => Ok(skipped - AccessFlags::SKIPS_GLOBAL),
            _ => Err(self.error("expected \"local\" or \"global\"")),
        })
    }

    fn amdgcn_atomic(
        &mut self,
        operation: AmdgcnAtomic,
        operands: &[Value],
        scope: Option<&Vec<u8>>,
        ty: Type,
    ) -> Result<Value> {
        let ordering = operands.get(2).map(|&number| self.ordering(number));
        let mut access = match scope {
            Some(name) => self.named_scope(name)?,
            None => Access {
                scope: if ordering.is_some() { Scope::System } else { Scope::Agent },
                ..Access::default()
            },
        };
        access.op = match operation {
            AmdgcnAtomic::FloatAdd => AtomicOp::FAdd,
            AmdgcnAtomic::FloatMin => AtomicOp::FMin,
            AmdgcnAtomic::FloatMax => AtomicOp::FMax,
            AmdgcnAtomic::Increment => AtomicOp::IncWrap,
            AmdgcnAtomic::Decrement => AtomicOp::DecWrap,
        };
        access.ordering = ordering.unwrap_or(Ordering::Monotonic);
        access.align_log2 = ty.bytes().ilog2() as u8;
        access.flags.set(
            AccessFlags::VOLATILE,
            operands.get(4).is_some_and(|&flag| self.b.constant(flag) == Some(1)),
        );
        access.flags |= AccessFlags::NO_FINE_GRAINED;
        access.flags.set(AccessFlags::IGNORE_DENORMAL_MODE, access.op == AtomicOp::FAdd && ty == Type::F32);
        let held = if ty == Type::I16.with_lanes(2) { Type::BF16.with_lanes(2) } else { ty };
        let operand = self.bitcast(held, operands[1]);
        let old = self.atomic_op(Opcode::Atomic, held, access, operands[0], operand);
        Ok(self.bitcast(ty, old))
    }
}
