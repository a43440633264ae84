//! The `__builtin_*` functions that belong to no target. Names here lack that prefix.

use wavesmith_ir::{Access, AccessFlags, Flags, Inst, Intrinsic, Opcode, Payload, Space, Type, Value};
use wavesmith_support::Result;
use wavesmith_support::float::Round;

use crate::emit::Values;
use crate::parse::{At, Expr, Form, Parser, Place};
use crate::types::{Scalar, Shape, Signature, Ty};

/// An operation on each lane: its number of operands, and its opcodes for floats, signed integers and
/// unsigned ones, where [`Opcode::Nop`] stands for none.
fn lanewise(name: &str) -> Option<(usize, [Opcode; 3])> {
    use Opcode::*;
    let (float, int) = (|count, op| (count, [op, Nop, Nop]), |count, op| (count, [Nop, op, op]));
    Some(match name {
        "abs" => (1, [FAbs, Abs, Freeze]),
        "min" => (2, [FMin, SMin, UMin]),
        "max" => (2, [FMax, SMax, UMax]),
        "add_sat" => (2, [Nop, SAddSat, UAddSat]),
        "sub_sat" => (2, [Nop, SSubSat, USubSat]),
        "mul_hi" => (2, [Nop, MulHiS, MulHiU]),
        "popcount" => int(1, Ctpop),
        "clz" | "clzg" => int(1, Ctlz),
        "ctz" | "ctzg" => int(1, Cttz),
        "bitreverse" => int(1, BitReverse),
        "bswap" => int(1, ByteSwap),
        "fshl" => int(3, FShl),
        "fshr" => int(3, FShr),
        "fabs" => float(1, FAbs),
        "floor" => float(1, Floor),
        "ceil" => float(1, Ceil),
        "trunc" => float(1, FTrunc),
        "rint" | "nearbyint" | "roundeven" => float(1, RoundEven),
        "round" => float(1, Round),
        "sqrt" => float(1, Sqrt),
        "exp" => float(1, Exp),
        "exp2" => float(1, Exp2),
        "exp10" => float(1, Exp10),
        "log" => float(1, Log),
        "log2" => float(1, Log2),
        "log10" => float(1, Log10),
        "sin" => float(1, Sin),
        "cos" => float(1, Cos),
        "canonicalize" => float(1, Canonicalize),
        "copysign" => float(2, CopySign),
        "fmin" | "minnum" | "minimumnum" => float(2, FMin),
        "fmax" | "maxnum" | "maximumnum" => float(2, FMax),
        "minimum" => float(2, FMinimum),
        "maximum" => float(2, FMaximum),
        "ldexp" | "scalbn" => float(2, Ldexp),
        "fma" => float(3, Fma),
        "mad" => float(3, FMulAdd),
        _ => return None,
    })
}

/// Splits a name such as `sqrtf` or `clzl` into its operation and the type that its suffix names.
fn suffixed(name: &str) -> Option<(&str, Scalar)> {
    use Scalar::*;
    let floats = [("f16", Half), ("f", Float), ("", Double)];
    let ints = [
        ("ll", ULong),
        ("l", ULong),
        ("s", UShort),
        ("8", UChar),
        ("16", UShort),
        ("32", UInt),
        ("64", ULong),
        ("", UInt),
    ];
    let is_float = |stem| {
        matches!(stem, "inf" | "huge_val" | "nan")
            || lanewise(stem).is_some_and(|found| found.1[1] == Opcode::Nop)
    };
    let is_int = |stem| {
        matches!(stem, "rotateleft" | "rotateright")
            || lanewise(stem).is_some_and(|found| found.1[0] == Opcode::Nop)
    };
    let float = floats
        .into_iter()
        .find_map(|(suffix, ty)| Some((name.strip_suffix(suffix).filter(|&stem| is_float(stem))?, ty)));
    float.or_else(|| {
        ints.into_iter()
            .find_map(|(suffix, ty)| Some((name.strip_suffix(suffix).filter(|&stem| is_int(stem))?, ty)))
    })
}

/// The library's way to AMDIL's barriers.
fn amdil_barrier(name: &str) -> Option<Intrinsic> {
    name.starts_with("amdil_").then(|| Intrinsic::named(&name.replace('_', ".")))?
}

const OTHERS: [&str; 19] = [
    "bit_cast",
    "astype",
    "convertvector",
    "offsetof",
    "shufflevector",
    "expect",
    "assume",
    "assume_aligned",
    "prefetch",
    "constant_p",
    "unreachable",
    "trap",
    "debugtrap",
    "readcyclecounter",
    "memcpy",
    "memmove",
    "memset",
    "nontemporal_load",
    "nontemporal_store",
];

pub fn exists(name: &str) -> bool {
    OTHERS.contains(&name)
        || matches!(name, "isfpclass" | "printf")
        || suffixed(name).is_some()
        || name.strip_prefix("elementwise_").and_then(lanewise).is_some()
        || amdil_barrier(name).is_some()
}

impl Parser<'_> {
    /// Reads a call that has a type among its arguments, if `name` is such a builtin.
    pub(super) fn builtin_with_type(&mut self, name: &str, at: At) -> Result<Option<Expr>> {
        let result = match name {
            "bit_cast" => {
                let (ty, _, value) = (self.type_name()?, self.expect(",")?, self.assignment()?);
                self.reinterpret(value, ty, at)?
            }
            "astype" | "convertvector" => {
                let (value, _, ty) = (self.assignment()?, self.expect(",")?, self.type_name()?);
                match (value.ty.number(), ty.number()) {
                    _ if name == "astype" => self.reinterpret(value, ty, at)?,
                    (Some(from), Some(to)) if from.1 == to.1 => {
                        let value = self.rvalue(value)?.1;
                        Expr::value(ty.plain(), at, self.convert_number(value, from.0, to.0))
                    }
                    _ => return Err(self.error(at, "this needs two vectors of the same length")),
                }
            }
            "offsetof" => {
                let (ty, _, null) =
                    (self.type_name()?, self.expect(",")?, self.code.constant(Type::ptr(Space::FLAT), 0));
                let member =
                    self.member_of(self.object_at(ty, null, at)).and_then(|member| self.postfix(member))?;
                let Form::Place(place) = member.form else {
                    return Err(self.error(member.at, "this has no address"));
                };
                Expr::value(Ty::SIZE, at, self.code.reinterpret(place.pointer, Type::I64))
            }
            "ocml" if self.current_instance().is_some() => {
                let (ty, _, arguments) = (self.type_name()?, self.expect(",")?, self.arguments()?);
                return self.device_library_call(ty, &arguments, at).map(Some);
            }
            _ => return Ok(None),
        };
        self.expect(")").map(|()| Some(result))
    }

    /// Calls `__ocml_NAME_TYPE` for each lane, where NAME is that of the library function being parsed.
    /// A pointer argument points to a private vector.
    fn device_library_call(&mut self, ty: Ty, arguments: &[Expr], at: At) -> Result<Expr> {
        let (name, _) = self.current_instance().ok_or_else(|| self.undeclared(at, "function"))?;
        let lane_of = |ty: Ty| ty.number().map_or(ty, |number| number.0.into());
        let (mut values, mut parameters) = (Vec::new(), Vec::new());
        for &argument in arguments {
            let (ty, value) = self.rvalue(argument)?;
            let target = self.types.pointee(ty).map(|target| lane_of(target).within(target));
            parameters.push(target.map_or(lane_of(ty), |target| self.types.pointer(target)));
            values.push((value, target.and_then(|target| self.types.size(target))));
        }
        let function = self.types.function(Signature { result: lane_of(ty), parameters, is_variadic: false });
        let id = self.function_named(
            format!("__ocml_{name}_f{}", self.code.ty(values[0].0).element_bits()),
            function,
            at,
        )?;
        let (call, mut lanes) =
            (Inst::new(Opcode::Call, self.types.ir(lane_of(ty)), &[]).with(id), Values::new());
        for lane in 0..u32::from(ty.lanes()) {
            let operand = |&(value, stride): &(Value, Option<u64>)| match stride {
                Some(stride) => self.code.advance(value, stride * u64::from(lane)),
                None => self.code.lane(value, lane),
            };
            let operands: Values = values.iter().map(operand).collect();
            lanes.push(self.code.push(call, &operands));
        }
        Ok(Expr::value(ty, at, self.code.build(&lanes)))
    }

    pub(super) fn generic_builtin(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        // In the library, `own` is the operation that has the name of the function being parsed.
        let own = self.current_instance().map(|instance| instance.0);
        let (operation, extra) = match (name, own) {
            ("namesake", Some(own)) => {
                return self.library_call(own.trim_end_matches("_sync"), arguments, at);
            }
            ("own", Some(own)) => (Some(own), Flags::empty()),
            ("native", Some(own)) => (
                Some(own.trim_start_matches('_').trim_end_matches('f').rsplit('_').next().unwrap_or(own)),
                Flags::AFN,
            ),
            _ => (name.strip_prefix("elementwise_"), Flags::empty()),
        };
        if let Some(operation) = operation.filter(|&operation| lanewise(operation).is_some()) {
            let ty = arguments.first().map_or(Ty::INT, |first| first.ty.plain());
            return self.lanewise_call(operation, ty, extra, arguments, at).map(Some);
        }
        let Some((operation, ty)) = suffixed(name) else { return self.other_builtin(name, arguments, at) };
        let special = match (operation, arguments) {
            ("inf" | "huge_val", []) => f64::INFINITY,
            ("nan", [_]) => f64::NAN,
            ("rotateleft" | "rotateright", &[value, amount]) => {
                let (value, shift) = (
                    self.convert(value, ty.into())?,
                    if operation == "rotateleft" { "fshl" } else { "fshr" },
                );
                return self.lanewise_call(shift, ty.into(), extra, &[value, value, amount], at).map(Some);
            }
            _ => {
                let is_typed_by_operand = operation.ends_with("zg");
                let ty = arguments
                    .first()
                    .filter(|_| is_typed_by_operand)
                    .map_or(ty.into(), |first| first.ty.plain());
                let result = self.lanewise_call(operation, ty, extra, arguments, at)?;
                let is_count = matches!(operation, "popcount" | "clz" | "ctz") || is_typed_by_operand;
                return if is_count { self.convert(result, Ty::INT).map(Some) } else { Ok(Some(result)) };
            }
        };
        Ok(Some(Expr::value(
            ty,
            at,
            self.code.constant(ty.ir(), ty.ir().float_format().encode(special, Round::NearestEven)),
        )))
    }

    fn lanewise_call(
        &mut self,
        name: &str,
        ty: Ty,
        mut flags: Flags,
        arguments: &[Expr],
        at: At,
    ) -> Result<Expr> {
        let (count, opcodes) =
            lanewise(name).ok_or_else(|| self.error(at, "this builtin does not take these arguments"))?;
        self.check_count(arguments, count, at)?;
        let choose = |(element, _): (Scalar, u16)| {
            (element, opcodes[if element.is_float() { 0 } else { 2 - usize::from(element.is_signed()) }])
        };
        let found =
            ty.number().map(choose).filter(|&(element, op)| op != Opcode::Nop && element != Scalar::Bool);
        let (element, op) = found
            .ok_or_else(|| self.type_error(at, &format!("`{}` cannot take {{}}", self.spelling(at)), ty))?;
        let mut operands = Values::new();
        for &argument in arguments {
            let is_exponent = op == Opcode::Ldexp && !operands.is_empty();
            operands.push(
                self.converted(argument, if is_exponent { Ty::vector(Scalar::Int, ty.lanes()) } else { ty })?,
            );
        }
        if element.is_float() {
            flags |=
                self.float_flags() | if op == Opcode::Sqrt { self.accuracy(element) } else { Flags::empty() };
        }
        let is_identity = op == Opcode::Freeze || (op == Opcode::ByteSwap && element.bits() == 8);
        Ok(Expr::value(ty, at, if is_identity { operands[0] } else { self.code.apply(op, flags, &operands) }))
    }

    fn other_builtin(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let void = Expr::void(at);
        Ok(Some(match (name, arguments) {
            ("expect", &[value, _]) => self.convert(value, Ty::LONG)?,
            // A polynomial, from its constant term up.
            ("horner", &[x, ref coefficients @ .., highest]) if self.current_instance().is_some() => {
                let ((ty, x), mut sum) = (self.rvalue(x)?, self.converted(highest, x.ty)?);
                for &coefficient in coefficients.iter().rev() {
                    let coefficient = self.converted(coefficient, ty)?;
                    sum = self.code.apply(Opcode::Fma, Flags::empty(), &[sum, x, coefficient]);
                }
                Expr::value(ty, at, sum)
            }
            ("assume_aligned", &[pointer, ..]) => self.decayed(pointer)?,
            ("assume" | "prefetch", [_, ..]) => void,
            ("constant_p", &[value]) => Expr::value(
                Ty::INT,
                at,
                self.code.constant(Type::I32, self.constant_of(value).is_some().into()),
            ),
            ("readcyclecounter", []) => {
                Expr::value(Ty::SIZE, at, self.code.intrinsic(Intrinsic::READCYCLECOUNTER, Type::I64, &[]))
            }
            (_, []) if let Some(barrier) = amdil_barrier(name) => {
                self.code.intrinsic(barrier, Type::VOID, &[]);
                void
            }
            ("unreachable" | "trap" | "debugtrap", []) => {
                if name != "unreachable" {
                    self.code.intrinsic(
                        if name == "trap" { Intrinsic::TRAP } else { Intrinsic::DEBUGTRAP },
                        Type::VOID,
                        &[],
                    );
                }
                if name != "debugtrap" {
                    self.code.terminate(Opcode::Unreachable, &[], &[], &[]);
                }
                void
            }
            ("isfpclass", &[value, mask]) if value.ty.number().is_some_and(|number| number.0.is_float()) => {
                let ((ty, value), mask) = (self.rvalue(value)?, self.constant_argument(mask, Ty::INT, at)?);
                let test = Inst::new(Opcode::IsFpClass, Type::I1.with_lanes(ty.lanes().into()), &[])
                    .with(Payload::classes(mask & 0x3ff));
                let holds = self.code.push(test, &[value]);
                self.truth_result(holds, ty.number().unwrap_or((Scalar::Float, 1)), at)
            }
            ("shufflevector", &[a, b, ref picks @ ..])
                if a.ty.lanes() > 1 && (1..=1024).contains(&picks.len()) =>
            {
                self.shuffle(a, b, picks, at)?
            }
            ("memcpy" | "memmove" | "memset", &[to, from, bytes]) => {
                self.bulk_builtin(name, to, from, bytes)?
            }
            ("nontemporal_load", &[pointer]) => self.nontemporal(
                |parser| parser.dereference(pointer, at).and_then(|object| parser.decayed(object)),
                pointer,
            )?,
            ("nontemporal_store", &[value, pointer]) => {
                let value = self.decayed(value)?;
                self.nontemporal(
                    |parser| parser.dereference(pointer, at).and_then(|object| parser.assign(object, value)),
                    pointer,
                )
                .map(|_| void)?
            }
            _ if OTHERS.contains(&name) => {
                return Err(self.error(
                    at,
                    format!("`{}` does not take ({})", self.spelling(at), self.describe(arguments)),
                ));
            }
            _ => return Ok(None),
        }))
    }

    /// Marks the last access that `access` emits.
    fn nontemporal(&mut self, access: impl FnOnce(&mut Self) -> Result<Expr>, pointer: Expr) -> Result<Expr> {
        let (start, result) = (self.code.body.insts.len(), access(self)?);
        let last = self.code.body.insts[start..]
            .iter_mut()
            .rfind(|inst| matches!(inst.op, Opcode::Load | Opcode::Store));
        match last.filter(|_| !result.ty.is_record()) {
            Some(inst) => {
                inst.payload =
                    Access { flags: inst.access().flags | AccessFlags::NONTEMPORAL, ..inst.access() }.into()
            }
            None => {
                return Err(self.type_error(
                    pointer.at,
                    "expected a pointer to a scalar or a vector, found {}",
                    pointer.ty,
                ));
            }
        }
        Ok(result)
    }

    fn shuffle(&mut self, a: Expr, b: Expr, picks: &[Expr], at: At) -> Result<Expr> {
        let (vectors, count) =
            ([self.converted(a, a.ty)?, self.converted(b, a.ty)?], u32::from(a.ty.lanes()));
        let mut lanes = Values::new();
        for &pick in picks {
            let lane = self.constant_argument(pick, Ty::INT, at)? as u32;
            if lane >= 2 * count && lane != u32::MAX {
                return Err(self.error(pick.at, "the vectors have no such lane"));
            }
            lanes.push(if lane < count {
                self.code.lane(vectors[0], lane)
            } else {
                self.code.lane(vectors[1], lane - count)
            });
        }
        let element = a.ty.number().map_or(Scalar::Int, |number| number.0);
        Ok(Expr::value(Shape::Number(element, lanes.len() as u16), at, self.code.build(&lanes)))
    }

    fn bulk_builtin(&mut self, name: &str, to: Expr, from: Expr, bytes: Expr) -> Result<Expr> {
        let to = self.decayed(to)?;
        let mut place_of = |pointer: Expr| match self.dereference(pointer, pointer.at)?.form {
            Form::Place(place) => Ok(place),
            _ => Err(self.error(pointer.at, "expected a pointer")),
        };
        let target: Place = place_of(to)?;
        let (op, source) = match name {
            "memcpy" => (Opcode::MemCpy, place_of(from)?),
            "memmove" => (Opcode::MemMove, place_of(from)?),
            _ => (Opcode::MemSet, Place { pointer: self.converted(from, Scalar::UChar.into())?, ..target }),
        };
        let (bytes, access) =
            (self.converted(bytes, Ty::SIZE)?, Access::aligned(target.align.min(source.align).into()));
        self.code.push(Inst::new(op, Type::VOID, &[]).with(access), &[target.pointer, source.pointer, bytes]);
        Ok(to)
    }
}
