//! The words that stand for opcodes, conditions, flags and types.

use bitflags::Flags;
use wavesmith_support::float::Round;

use crate::access::{AtomicOp, Ordering, Scope};
use crate::condition::{FloatCond, IntCond};
use crate::module::{Convention, Inline, Linkage, Visibility};
use crate::opcode::Opcode;
use crate::rounding::Rounding;
use crate::types::{Space, Type};

/// A value that is one word in the text form.
pub trait Named: Sized {
    fn name(self) -> &'static str;
    fn from_name(name: &str) -> Option<Self>;
}

macro_rules! names {
    ($type:ident { $($variant:ident $(($inner:path))? = $name:literal,)* }) => {
        impl Named for $type {
            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant $(($inner))? => $name,)*
                }
            }

            fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant $(($inner))?),)*
                    _ => None,
                }
            }
        }
    };
}

names! { Opcode {
    Nop = "nop", Const = "const", Undef = "undef", GlobalAddr = "globaladdr", FunctionAddr = "functionaddr",
    Param = "param", Result = "result", Add = "add", Sub = "sub", Mul = "mul", MulHiU = "mulhiu",
    MulHiS = "mulhis", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem", And = "and", Or = "or",
    Xor = "xor", Shl = "shl", LShr = "lshr", AShr = "ashr", SMin = "smin", SMax = "smax", UMin = "umin",
    UMax = "umax", Abs = "abs", UAddSat = "uaddsat", USubSat = "usubsat", SAddSat = "saddsat",
    SSubSat = "ssubsat", Ctpop = "ctpop", Ctlz = "ctlz", Cttz = "cttz", BitReverse = "bitreverse",
    ByteSwap = "byteswap", FShl = "fshl", FShr = "fshr", ICmp = "icmp", Select = "select",
    Freeze = "freeze", FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    FNeg = "fneg", FAbs = "fabs", CopySign = "copysign", Fma = "fma", FMulAdd = "fmuladd", FMin = "fmin",
    FMax = "fmax", FMinimum = "fminimum", FMaximum = "fmaximum", Sqrt = "sqrt", Floor = "floor",
    Ceil = "ceil", FTrunc = "ftrunc", RoundEven = "roundeven", Round = "round", Exp = "exp", Exp2 = "exp2",
    Exp10 = "exp10", Log = "log", Log2 = "log2", Log10 = "log10", Sin = "sin", Cos = "cos", Pow = "pow",
    PowI = "powi", Ldexp = "ldexp", FrexpMant = "frexpmant", FrexpExp = "frexpexp",
    Canonicalize = "canonicalize", IsFpClass = "isfpclass", FCmp = "fcmp", Trunc = "trunc", ZExt = "zext",
    SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext", FpToSi = "fptosi", FpToUi = "fptoui",
    SiToFp = "sitofp", UiToFp = "uitofp", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    Build = "build", Extract = "extract", Insert = "insert", ExtractDyn = "extractdyn",
    InsertDyn = "insertdyn", Alloca = "alloca", DynAlloca = "dynalloca", PtrAdd = "ptradd", Load = "load",
    Store = "store", Atomic = "atomic", CmpXchg = "cmpxchg", Fence = "fence", MemCpy = "memcpy",
    MemMove = "memmove", MemSet = "memset", Call = "call", CallIndirect = "callindirect",
    Intrinsic = "intrinsic", InlineAsm = "inlineasm", Jump = "jump", Branch = "branch", Switch = "switch",
    Return = "return", Unreachable = "unreachable",
}}

names! { IntCond {
    Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Sgt = "sgt", Sge = "sge",
    Slt = "slt", Sle = "sle",
}}

names! { Ordering {
    NotAtomic = "notatomic", Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire",
    Release = "release", AcqRel = "acqrel", SeqCst = "seqcst",
}}

names! { Scope {
    Thread = "thread", Wave = "wave", Workgroup = "workgroup", Cluster = "cluster", Agent = "agent",
    System = "system",
}}

names! { AtomicOp {
    Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
    SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax",
    FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum", IncWrap = "incwrap", DecWrap = "decwrap",
    SubCond = "subcond", SubSat = "subsat",
}}

names! { Linkage {
    External = "external", Weak = "weak", LinkOnce = "linkonce", Internal = "internal",
}}

names! { Visibility {
    Default = "default", Hidden = "hidden", Protected = "protected",
}}

names! { Convention {
    C = "c", Kernel = "kernel", Vs = "vs", Gs = "gs", Ps = "ps", Cs = "cs", Hs = "hs", Es = "es", Ls = "ls",
    Gfx = "gfx", Chain = "chain", ChainPreserve = "chainpreserve",
}}

names! { Inline {
    Auto = "auto", Always = "always", Never = "never",
}}

names! { Rounding {
    Fixed(Round::NearestEven) = "nearest", Fixed(Round::Up) = "up", Fixed(Round::Down) = "down",
    Fixed(Round::TowardZero) = "towardzero", Dynamic = "dynamic",
}}

/// Indexed by the set of outcomes.
const FLOAT_CONDS: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

impl Named for FloatCond {
    fn name(self) -> &'static str {
        FLOAT_CONDS[usize::from(self.0)]
    }

    fn from_name(name: &str) -> Option<Self> {
        FLOAT_CONDS.iter().position(|&own| own == name).map(|outcomes| Self(outcomes as u8))
    }
}

/// A flag is written as the name of its constant, in lower case.
pub fn flag_named<F: Flags + Copy>(name: &str) -> Option<F> {
    F::FLAGS.iter().find(|flag| flag.name().eq_ignore_ascii_case(name)).map(|flag| *flag.value())
}

/// Reads what `Type` displays, such as `f32`, `p1` or `i16x4`.
pub fn type_named(name: &str) -> Option<Type> {
    let Some((element, lanes)) = name.split_once('x') else { return scalar_named(name) };
    let element = scalar_named(element)?;
    let lanes = lanes.parse().ok()?;
    (element != Type::VOID && (2..=Type::MAX_LANES).contains(&lanes)).then(|| element.with_lanes(lanes))
}

fn scalar_named(name: &str) -> Option<Type> {
    match name {
        "void" => Some(Type::VOID),
        "f16" => Some(Type::F16),
        "bf16" => Some(Type::BF16),
        "f32" => Some(Type::F32),
        "f64" => Some(Type::F64),
        _ => match name.split_at_checked(1)? {
            ("p", space) => Some(Type::ptr(Space(space.parse().ok()?))),
            ("i", bits) => {
                bits.parse().ok().filter(|bits| (1..=Type::MAX_INT_BITS).contains(bits)).map(Type::int)
            }
            _ => None,
        },
    }
}
