//! The names of LLVM's intrinsics. Overloads are told apart by the call's types, never by suffix.

use wavesmith_ir::{AtomicOp, ImageForm, Intrinsic, Opcode};
use wavesmith_ir_build::expand::fixed_point::FixedPoint;
use wavesmith_ir_build::expand::integer::CheckedOp;
use wavesmith_ir_build::expand::memory::Layout;

use super::builtin::{Builtin, Generic, State, Vector};
use crate::lower::legacy::Legacy;

impl Builtin {
    /// `name` lacks its `llvm.`.
    pub fn named(name: &str) -> Option<Self> {
        let mut stem = name;
        loop {
            if let Some(generic) = generic(stem) {
                return Some(Self::Generic(generic));
            }
            let short = stem.strip_prefix("amdgcn.").or(SHARED_WITH_TARGET.contains(&stem).then_some(stem));
            let builtin = match short {
                // Any argument's inactive lanes can be read here.
                Some("set.inactive.chain.arg") => Some(Self::Target(Intrinsic::SET_INACTIVE)),
                Some(short) if short.starts_with("image.") => image(short),
                Some(short) => Intrinsic::named(short).filter(|it| it.is_for_input()).map(Self::Target),
                None => Legacy::named(stem).map(Self::from),
            };
            if builtin.is_some() {
                return builtin;
            }
            // Old LLVMs took any suffix, and their tests leave it empty.
            stem = stem
                .rsplit_once('.')
                .filter(|(_, suffix)| suffix.is_empty() || Intrinsic::is_type_suffix(suffix))?
                .0;
        }
    }
}

/// Generic intrinsics that only the back end can lower, and so are rows of its table.
const SHARED_WITH_TARGET: [&str; 6] =
    ["trap", "debugtrap", "readcyclecounter", "readsteadycounter", "stacksave", "stackrestore"];

fn generic(name: &str) -> Option<Generic> {
    use Generic::*;
    use Opcode::*;
    if let Some(operation) = name.strip_prefix("vector.reduce.") {
        return reduction(operation).map(Reduce);
    }
    if let Some(operation) = name.strip_prefix("experimental.constrained.") {
        return constrained(operation);
    }
    Some(match name {
        "smin" => Int(SMin, 2),
        "smax" => Int(SMax, 2),
        "umin" => Int(UMin, 2),
        "umax" => Int(UMax, 2),
        "uadd.sat" => Int(UAddSat, 2),
        "usub.sat" => Int(USubSat, 2),
        "sadd.sat" => Int(SAddSat, 2),
        "ssub.sat" => Int(SSubSat, 2),
        "ctpop" => Int(Ctpop, 1),
        "bitreverse" => Int(BitReverse, 1),
        "bswap" => Int(ByteSwap, 1),
        "fshl" => Int(FShl, 3),
        "fshr" | "amdgcn.alignbit" => Int(FShr, 3),
        "abs" => IntWithFlag(Abs),
        "ctlz" => IntWithFlag(Ctlz),
        "cttz" => IntWithFlag(Cttz),
        "fabs" => Float(FAbs, 1),
        "copysign" => Float(CopySign, 2),
        "fma" => Float(Fma, 3),
        "fmuladd" => Float(FMulAdd, 3),
        "minnum" | "minimumnum" => Float(FMin, 2),
        "maxnum" | "maximumnum" => Float(FMax, 2),
        "minimum" => Float(FMinimum, 2),
        "maximum" => Float(FMaximum, 2),
        "sqrt" => Float(Sqrt, 1),
        "floor" => Float(Floor, 1),
        "ceil" => Float(Ceil, 1),
        "trunc" => Float(FTrunc, 1),
        "rint" | "nearbyint" | "roundeven" => Float(RoundEven, 1),
        "round" => Float(Round, 1),
        "exp" => Float(Exp, 1),
        "exp2" => Float(Exp2, 1),
        "exp10" => Float(Exp10, 1),
        "log" => Float(Log, 1),
        "log2" => Float(Log2, 1),
        "log10" => Float(Log10, 1),
        "sin" => Float(Sin, 1),
        "cos" => Float(Cos, 1),
        "pow" => Float(Pow, 2),
        "canonicalize" => Float(Canonicalize, 1),
        "powi" => Scale(PowI),
        "ldexp" | "amdgcn.ldexp" => Scale(Ldexp),
        "uadd.with.overflow" => WithOverflow(CheckedOp::Add, false),
        "sadd.with.overflow" => WithOverflow(CheckedOp::Add, true),
        "usub.with.overflow" => WithOverflow(CheckedOp::Sub, false),
        "ssub.with.overflow" => WithOverflow(CheckedOp::Sub, true),
        "umul.with.overflow" => WithOverflow(CheckedOp::Mul, false),
        "smul.with.overflow" => WithOverflow(CheckedOp::Mul, true),
        "ushl.sat" => ShiftSaturating(false),
        "sshl.sat" => ShiftSaturating(true),
        "ucmp" => ThreeWay(false),
        "scmp" => ThreeWay(true),
        "fptoui.sat" => ToIntSaturating(false),
        "fptosi.sat" => ToIntSaturating(true),
        "lrint" | "llrint" => RoundToInt(RoundEven),
        "lround" | "llround" => RoundToInt(Round),
        "experimental.cttz.elts" => FirstSetLane,
        "frexp" => Frexp,
        "modf" => Modf,
        "sincos" => SinCos,
        "is.fpclass" => Class,
        "memcpy" | "memcpy.inline" => Memory(MemCpy),
        "memmove" => Memory(MemMove),
        "memset" | "memset.inline" => Memory(MemSet),
        "masked.load" => MaskedLoad(Layout::Whole),
        "masked.gather" => MaskedLoad(Layout::Scattered),
        "masked.expandload" => MaskedLoad(Layout::Packed),
        "masked.store" => MaskedStore(Layout::Whole),
        "masked.scatter" => MaskedStore(Layout::Scattered),
        "masked.compressstore" => MaskedStore(Layout::Packed),
        "experimental.memset.pattern" => Pattern,
        "load.relative" => LoadRelative,
        "ubsantrap" => Trap,
        "ptrmask" => PointerMask,
        "convert.from.fp16" => FromHalf,
        "convert.to.fp16" => ToHalf,
        "fptrunc.round" => Constrained(Opcode::FpTrunc, 1),
        "get.rounding" => Get(State::Rounding),
        "get.fpmode" => Get(State::Mode),
        "get.fpenv" => Get(State::Environment),
        "read_register" | "read_volatile_register" => Get(State::Register),
        "set.rounding" => Set(State::Rounding),
        "set.fpmode" => Set(State::Mode),
        "set.fpenv" => Set(State::Environment),
        "reset.fpmode" => Reset(State::Mode),
        "reset.fpenv" => Reset(State::Environment),
        "write_register" | "write_volatile_register" => Set(State::Register),
        "convert.from.arbitrary.fp" => FromNarrowFloat,
        "convert.to.arbitrary.fp" => ToNarrowFloat,
        "pdep" => DepositBits,
        "pext" => ExtractBits,
        "masked.udiv" => MaskedDivision(UDiv),
        "masked.sdiv" => MaskedDivision(SDiv),
        "masked.urem" => MaskedDivision(URem),
        "masked.srem" => MaskedDivision(SRem),
        "cond.loop" | "looptrap" => Spin,
        "structured.gep" => StructuredPointer,
        "structured.alloca" => StructuredAlloca,
        "va_start" => VariadicStart,
        "va_copy" => VariadicCopy,
        "amdgcn.av.load.b128" => CoherentLoad,
        "amdgcn.av.store.b128" => CoherentStore,
        "objectsize" => ObjectSize,
        "is.constant" | "returnaddress" | "frameaddress" => Generic::Constant(0),
        "allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition" => {
            Generic::Constant(1)
        }
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "arithmetic.fence"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "strip.invariant.group" => Identity,
        "assume" => Assume,
        "donothing"
        | "va_end"
        | "sideeffect"
        | "prefetch"
        | "prefetch.pf"
        | "lifetime.start"
        | "lifetime.end"
        | "invariant.start"
        | "invariant.end"
        | "var.annotation"
        | "fake.use"
        | "pseudoprobe"
        | "dbg.value"
        | "dbg.declare"
        | "dbg.assign"
        | "dbg.label"
        | "dbg.addr"
        | "experimental.convergence.entry"
        | "experimental.convergence.anchor"
        | "experimental.convergence.loop" => Nothing,
        "experimental.noalias.scope.decl" => Generic::DeclareScope,
        _ => match name.strip_prefix("amdgcn.") {
            Some(short) => Generic::Atomic(atomic(short)?),
            None if name.contains(".fix") => Generic::FixedPoint(fixed_point(name)?),
            None => Generic::Vector(vector(name.strip_prefix("experimental.").unwrap_or(name))?),
        },
    })
}

/// The atomics that `atomicrmw` has replaced. `name` lacks its `amdgcn.`.
fn atomic(name: &str) -> Option<AtomicOp> {
    Some(match name.strip_suffix(".num").unwrap_or(name) {
        "atomic.inc" => AtomicOp::IncWrap,
        "atomic.dec" => AtomicOp::DecWrap,
        "global.atomic.csub" => AtomicOp::SubSat,
        "atomic.cond.sub.u32" => AtomicOp::SubCond,
        "ds.fadd" | "global.atomic.fadd" | "flat.atomic.fadd" => AtomicOp::FAdd,
        "ds.fmin" | "global.atomic.fmin" | "flat.atomic.fmin" => AtomicOp::FMin,
        "ds.fmax" | "global.atomic.fmax" | "flat.atomic.fmax" => AtomicOp::FMax,
        _ => return None,
    })
}

fn reduction(name: &str) -> Option<Opcode> {
    use Opcode::*;
    Some(match name {
        "add" => Add,
        "mul" => Mul,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "smin" => SMin,
        "smax" => SMax,
        "umin" => UMin,
        "umax" => UMax,
        "fadd" => FAdd,
        "fmul" => FMul,
        "fmin" | "fminimumnum" => FMin,
        "fmax" | "fmaximumnum" => FMax,
        "fminimum" => FMinimum,
        "fmaximum" => FMaximum,
        _ => return None,
    })
}

fn constrained(name: &str) -> Option<Generic> {
    use Opcode::*;
    let (op, operands) = match name {
        "fadd" => (FAdd, 2),
        "fsub" => (FSub, 2),
        "fmul" => (FMul, 2),
        "fdiv" => (FDiv, 2),
        "frem" => (FRem, 2),
        "fcmp" | "fcmps" => (FCmp, 2),
        "fptosi" => (FpToSi, 1),
        "fptoui" => (FpToUi, 1),
        "sitofp" => (SiToFp, 1),
        "uitofp" => (UiToFp, 1),
        "fpext" => (FpExt, 1),
        "fptrunc" => (FpTrunc, 1),
        _ if name.contains('.') => return None,
        _ => match generic(name)? {
            Generic::Float(op, operands) => (op, operands),
            Generic::Scale(op) => (op, 2),
            plain @ Generic::RoundToInt(Round) => return Some(plain),
            Generic::RoundToInt(_) => return Some(Generic::ConstrainedToInt),
            _ => return None,
        },
    };
    Some(Generic::Constrained(op, operands))
}

/// `stem` starts with `image.` and has no type suffixes.
fn image(stem: &str) -> Option<Builtin> {
    if stem.starts_with("image.bvh") {
        return Intrinsic::named(stem).map(Builtin::Target);
    }
    if let Some(legacy) = Legacy::image_named(stem) {
        return Some(legacy.into());
    }
    let (operation, dimensions) = stem.rsplit_once('.')?;
    Some(Builtin::Image(Intrinsic::named(operation)?, ImageForm::named(dimensions)?))
}

fn fixed_point(name: &str) -> Option<FixedPoint> {
    let operation = name.strip_suffix(".sat").unwrap_or(name);
    let saturates = operation != name;
    Some(match operation {
        "smul.fix" => FixedPoint { divides: false, signed: true, saturates },
        "umul.fix" => FixedPoint { divides: false, signed: false, saturates },
        "sdiv.fix" => FixedPoint { divides: true, signed: true, saturates },
        "udiv.fix" => FixedPoint { divides: true, signed: false, saturates },
        _ => return None,
    })
}

/// `name` lacks `llvm.` and the `experimental.` that most of these once had.
fn vector(name: &str) -> Option<Vector> {
    let factor = |digit: &str| digit.parse().ok().filter(|factor| (2..=8).contains(factor));
    Some(match name {
        "stepvector" => Vector::Steps,
        "get.active.lane.mask" => Vector::ActiveLanes,
        _ => match name.strip_prefix("vector.")? {
            "reverse" => Vector::Reverse,
            "splice" => Vector::Splice,
            "splice.left" => Vector::SpliceLeft,
            "splice.right" => Vector::SpliceRight,
            "extract" => Vector::Extract,
            "insert" => Vector::Insert,
            "compress" => Vector::Compress,
            "partial.reduce.add" => Vector::PartialReduce(Opcode::Add),
            "partial.reduce.fadd" => Vector::PartialReduce(Opcode::FAdd),
            other => match other.split_once("interleave")? {
                ("", digit) => Vector::Interleave(factor(digit)?),
                ("de", digit) => Vector::Deinterleave(factor(digit)?),
                _ => return None,
            },
        },
    })
}
