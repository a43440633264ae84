//! Runs one work-item of a kernel, legal or not. It shares no arithmetic with the optimiser.

use wavesmith_ir::{Block, Body, FloatCond, Inst, IntCond, Intrinsic, Opcode::*, Type, Value};

/// The lanes of a value.
type Lanes = Vec<u128>;

pub const BUFFER: usize = 1024;
pub const BUFFER_BYTES: usize = 1024;
const STACK: usize = 4096;
const UNDEFINED: u128 = 0x5bd1_e995_9e37_79b9;

fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

fn float(value: u128, ty: Type) -> f64 {
    if ty.element() == Type::F32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value as u64) }
}

fn encode(value: f64, ty: Type) -> u128 {
    if ty.element() == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

fn to_bits(lanes: &[u128], ty: Type) -> Vec<bool> {
    lanes.iter().flat_map(|lane| (0..ty.element_bits()).map(move |bit| lane >> bit & 1 != 0)).collect()
}

fn from_bits(bits: &[bool], ty: Type) -> Lanes {
    let lane = |bits: &[bool]| bits.iter().rev().fold(0, |lane, &bit| lane << 1 | u128::from(bit));
    bits[..ty.bits() as usize].chunks(ty.element_bits() as usize).map(lane).collect()
}

fn integer(inst: &Inst, from: u32, [a, b, c]: [u128; 3]) -> Option<u128> {
    let bits = inst.ty.element_bits();
    let x = signed(a, from);
    let y = signed(b, from);
    let clamp = |value: i128| value.clamp(signed(1 << (bits - 1), bits), (mask(bits) >> 1) as i128) as u128;
    let count = (b % u128::from(bits)) as u32;
    let turn = (c % u128::from(bits)) as u32;
    Some(match inst.op {
        Add | PtrAdd => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        MulHiU => (a * b) >> bits,
        MulHiS => ((x * y) >> bits) as u128,
        UDiv => a.checked_div(b).unwrap_or(UNDEFINED),
        URem => a.checked_rem(b).unwrap_or(UNDEFINED),
        SDiv => x.checked_div(y).map_or(UNDEFINED, |quotient| quotient as u128),
        SRem => x.checked_rem(y).map_or(UNDEFINED, |remainder| remainder as u128),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        LShr => a >> count,
        AShr => (x >> count) as u128,
        SMin => x.min(y) as u128,
        SMax => x.max(y) as u128,
        UMin => a.min(b),
        UMax => a.max(b),
        Abs => x.unsigned_abs(),
        UAddSat => a.saturating_add(b).min(mask(bits)),
        USubSat => a.saturating_sub(b),
        SAddSat => clamp(x.saturating_add(y)),
        SSubSat => clamp(x.saturating_sub(y)),
        Ctpop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() + bits - 128).into(),
        Cttz => a.trailing_zeros().min(bits).into(),
        BitReverse => a.reverse_bits() >> (128 - bits),
        ByteSwap => a.swap_bytes() >> (128 - bits),
        FShl => a << turn | b >> 1 >> (bits - 1 - turn),
        FShr => b >> turn | a << 1 << (bits - 1 - turn),
        Trunc | ZExt | Freeze | AddrSpaceCast => a,
        SExt => x as u128,
        Select => [c, b][a as usize],
        ICmp => {
            use IntCond::*;
            let order = if inst.int_cond().is_signed() { x.cmp(&y) } else { a.cmp(&b) };
            u128::from(match inst.int_cond() {
                Eq => order.is_eq(),
                Ne => order.is_ne(),
                Ugt | Sgt => order.is_gt(),
                Uge | Sge => order.is_ge(),
                Ult | Slt => order.is_lt(),
                Ule | Sle => order.is_le(),
            })
        }
        _ => return None,
    })
}

fn floating(inst: &Inst, from: Type, [a, b, c]: [u128; 3]) -> u128 {
    let ty = inst.ty.element();
    let bits = inst.ty.element_bits();
    let [x, y, z] = [a, b, c].map(|value| float(value, from));
    let result = match inst.op {
        FpToUi => return (x as u128).min(mask(bits)),
        FpToSi => return (x as i128).clamp(signed(1 << (bits - 1), bits), (mask(bits) >> 1) as i128) as u128,
        FrexpExp => {
            return if x == 0.0 { 0 } else { (x.to_bits() as i128 >> 52 & 0x7ff).wrapping_sub(1022) as u128 };
        }
        FCmp => {
            let outcomes = [FloatCond::LESS, FloatCond::EQUAL, FloatCond::GREATER];
            let outcome =
                x.partial_cmp(&y).map_or(FloatCond::UNORDERED, |order| outcomes[(order as i8 + 1) as usize]);
            return u128::from(inst.float_cond().0 & outcome != 0);
        }
        UiToFp if ty == Type::F32 => (a as f32).into(),
        SiToFp if ty == Type::F32 => (signed(a, from.bits()) as f32).into(),
        UiToFp => a as f64,
        SiToFp => signed(a, from.bits()) as f64,
        Fma if ty == Type::F32 => (x as f32).mul_add(y as f32, z as f32).into(),
        Fma => x.mul_add(y, z),
        FAdd => x + y,
        FSub => x - y,
        FMul => x * y,
        FNeg => -x,
        FAbs => x.abs(),
        CopySign => x.copysign(y),
        FpExt | FpTrunc => x,
        Ldexp => x * 2f64.powi(b as i32),
        op => panic!("{op:?} is not interpreted"),
    };
    encode(result, ty)
}

struct Machine<'a> {
    body: &'a Body,
    values: Vec<Lanes>,
    memory: Vec<u8>,
    workitem: u32,
}

impl Machine<'_> {
    fn get(&self, value: Value) -> Lanes {
        match self.body.insts.get(value.index()) {
            None => vec![0],
            Some(inst) if inst.op == Const => vec![inst.bits().into()],
            Some(inst) if inst.op == Undef => {
                vec![UNDEFINED & mask(inst.ty.element_bits()); inst.ty.lanes() as usize]
            }
            Some(_) => self.values[value.index()].clone(),
        }
    }

    fn set(&mut self, value: Value, mut lanes: Lanes) {
        let ty = self.body[value].ty;
        lanes.iter_mut().for_each(|lane| *lane &= mask(ty.element_bits()));
        if ty.is_int() && !ty.is_vector() && ty.bits() <= 64 {
            let facts = self.body.facts(value);
            let number = signed(lanes[0], ty.bits()) as i64;
            let holds = (facts.signed_min()..=facts.signed_max()).contains(&number)
                && facts.known_zeros() & lanes[0] as u64 == 0;
            assert!(holds || ty == Type::I1, "{value} is {number}, against {facts:?}\n{}", self.body);
        }
        self.values[value.index()] = lanes;
    }

    fn address(&self, inst: &Inst) -> usize {
        let sum = (self.get(inst.args[0])[0] + self.get(inst.args[1])[0])
            .wrapping_add(inst.access().offset as u128);
        let address = (sum & mask(self.body[inst.args[0]].ty.bits())) as usize;
        assert_eq!(address % (1 << inst.access().align_log2), 0, "an access is less aligned than it claims");
        address
    }

    fn execute(&mut self, inst: &Inst) -> Lanes {
        let operands: Vec<Lanes> =
            self.body.operands(inst).iter().map(|&operand| self.get(operand)).collect();
        let type_of = |index: usize| self.body[self.body.operands(inst)[index]].ty;
        match inst.op {
            Alloca => {
                let start = self.memory.len().next_multiple_of(256);
                self.memory.resize(start + inst.stack_slot().bytes as usize, 0);
                vec![start as u128]
            }
            Load => {
                let bytes: Lanes = self.memory[self.address(inst)..][..inst.ty.bytes() as usize]
                    .iter()
                    .map(|&byte| byte.into())
                    .collect();
                from_bits(&to_bits(&bytes, Type::I8), inst.ty)
            }
            Store => {
                let ty = type_of(2);
                let address = self.address(inst);
                let mut bits = to_bits(&operands[2], ty);
                bits.resize(ty.bytes() as usize * 8, false);
                for (index, byte) in from_bits(&bits, Type::I8.with_lanes(ty.bytes())).into_iter().enumerate()
                {
                    self.memory[address + index] = byte as u8;
                }
                Vec::new()
            }
            Bitcast => from_bits(&to_bits(&operands[0], type_of(0)), inst.ty),
            Build => operands.concat(),
            Extract => vec![operands[0][inst.index() as usize]],
            ExtractDyn => vec![operands[0].get(operands[1][0] as usize).copied().unwrap_or(UNDEFINED)],
            Insert | InsertDyn => {
                let index = if inst.op == Insert { inst.index().into() } else { operands[2][0] };
                operands[0]
                    .iter()
                    .zip(0..)
                    .map(|(&old, lane)| if lane == index { operands[1][0] } else { old })
                    .collect()
            }
            _ => match inst.intrinsic() {
                Some(Intrinsic::KERNARG_SEGMENT_PTR) => vec![0],
                Some(Intrinsic::WORKITEM_ID_X) => vec![self.workitem.into()],
                Some(Intrinsic::WORKGROUP_ID_X) => vec![3],
                Some(Intrinsic::RCP) => vec![encode(1.0 / float(operands[0][0], inst.ty), inst.ty)],
                _ => (0..inst.ty.lanes() as usize)
                    .map(|lane| {
                        let scalars = [0, 1, 2].map(|index| operands[index][lane % operands[index].len()]);
                        let from = type_of(0).element();
                        integer(inst, from.bits(), scalars).unwrap_or_else(|| floating(inst, from, scalars))
                    })
                    .collect(),
            },
        }
    }
}

/// What the kernel, whose one argument points to a copy of `buffer`, leaves there.
pub fn run(body: &Body, buffer: &[u8], workitem: u32) -> Vec<u8> {
    let mut machine =
        Machine { body, values: vec![Vec::new(); body.insts.len()], memory: vec![0; STACK], workitem };
    machine.memory[..8].copy_from_slice(&(BUFFER as u64).to_le_bytes());
    machine.memory[BUFFER..][..BUFFER_BYTES].copy_from_slice(buffer);
    let mut block = Block(0);
    for _ in 0..1_000_000 {
        for value in body.values(block) {
            let inst = &body[value];
            if !(inst.op.is_positionless() || inst.op.is_terminator() || matches!(inst.op, Param | Nop)) {
                let lanes = machine.execute(inst);
                machine.set(value, lanes);
            }
        }
        let last = body.terminator(block);
        let edges = body.edges(block);
        let edge = match last.op {
            Return => return machine.memory[BUFFER..][..BUFFER_BYTES].to_vec(),
            Branch => &edges[1 - machine.get(last.args[0])[0] as usize],
            _ => edges[1..]
                .iter()
                .find(|edge| machine.get(edge.case) == machine.get(last.args[0]))
                .unwrap_or(&edges[0]),
        };
        let args: Vec<Lanes> = body.edge_args(edge).iter().map(|&arg| machine.get(arg)).collect();
        body.params(edge.target).zip(args).for_each(|(param, lanes)| machine.set(param, lanes));
        block = edge.target;
    }
    panic!("the kernel does not end\n{body}");
}
