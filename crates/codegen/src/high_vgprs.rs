//! Reaches the VGPRs from 256 on, which gfx1250's instructions cannot name.
//!
//! An instruction holds the low eight bits of each VGPR's number. The MODE register holds two more for the destination
//! and for each of three sources, and `s_set_vgpr_msb` changes them (the CDNA 5 manual, section 3.3.2.3).
//!
//! All three passes assume allocated code. As in LLVM's code, the high bits are zero wherever a block starts, and
//! around calls and inline assembly.

use wavesmith_isa::op::*;
use wavesmith_isa::{Flags, Operand, Role, Target, Traits};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd};

/// The VGPRs that share their high bits.
const PAGE: u16 = 256;

fn page_of(opd: Opd) -> Option<u8> {
    opd.is_vgpr().then(|| ((opd.code() - Operand::VGPR0) / PAGE) as u8)
}

fn is_high(opd: Opd) -> bool {
    page_of(opd) > Some(0)
}

/// The lowest bit of each field of `s_set_vgpr_msb`.
#[derive(Clone, Copy)]
enum Field {
    Source0 = 0,
    Source1 = 2,
    Source2 = 4,
    Destination = 6,
}

/// The values that some of the fields must have.
#[derive(Clone, Copy, Default)]
struct Demand {
    bits: u8,
    known: u8,
}

impl Demand {
    const ALL_ZERO: Self = Self { bits: 0, known: u8::MAX };

    fn add(&mut self, field: Field, opd: Opd) {
        if let Some(page) = page_of(opd) {
            self.bits |= page << field as u8;
            self.known |= 3 << field as u8;
        }
    }

    fn of(inst: &Inst, target: &Target) -> Self {
        // A write of MODE can change the high bits too, whichever field it names.
        let sets_register = matches!(inst.op, S_SETREG_B32 | S_SETREG_IMM32_B32);
        if sets_register || matches!(inst.kind, Kind::Branch | Kind::Call | Kind::Return | Kind::Asm) {
            return Self::ALL_ZERO;
        }
        let mut demand = Self::default();
        if !inst.kind.is_valu() && !inst.kind.is_memory() {
            return demand;
        }
        demand.add(Field::Destination, inst.dst[0]);
        demand.add(Field::Source0, inst.src[0]);
        let is_in_destination =
            inst.op.is(Flags::BUFFER) || target.traits(inst.op).contains(Traits::LDS_ADDRESS);
        demand.add(if is_in_destination { Field::Destination } else { Field::Source1 }, inst.src[1]);
        if target.encoding(inst.op).is_some_and(|encoding| encoding.shape().src[2].role != Role::Tied) {
            demand.add(Field::Source2, inst.src[2]);
        }
        demand
    }

    /// `None` if the two disagree.
    fn join(self, other: Self) -> Option<Self> {
        let agree = (self.bits ^ other.bits) & self.known & other.known == 0;
        agree.then_some(Self { bits: self.bits | other.bits, known: self.known | other.known })
    }
}

/// Whether the halves of a dual-issue pair can share one setting of the high bits.
pub fn can_pair(a: &Inst, b: &Inst) -> bool {
    let operands = |inst: &Inst| [inst.dst[0], inst.src[0], inst.src[1], inst.src[2]];
    let mut slots = operands(a).into_iter().zip(operands(b));
    // The manual does not say which field a pair uses for the addend of `v_fmamk`.
    if a.op == V_FMAMK_F32 || b.op == V_FMAMK_F32 {
        return slots.all(|(a, b)| !is_high(a) && !is_high(b));
    }
    slots.all(|(a, b)| page_of(a).zip(page_of(b)).is_none_or(|(a, b)| a == b))
}

/// A WMMA reads its scales without the high bits. Those that lie higher trade places with low VGPRs while it runs.
pub fn lower_scales(code: &mut Code) {
    code.stream(|_, _, insts, out| {
        for inst in insts {
            let scales = inst.src[3];
            let is_scaled = inst.kind == Kind::Matrix && scales.is_vgpr() && !scales.overlaps(inst.dst[0]);
            if !is_scaled || !is_high(scales.part(scales.len() - 1, 1)) {
                out.push(*inst);
                continue;
            }
            let low = (0..PAGE)
                .step_by(2)
                .map(|first| Opd::physical(Operand::VGPR0 + first, scales.len()))
                .find(|low| !inst.reads().chain(inst.writes()).any(|own| own.overlaps(*low)))
                .expect("an instruction has far fewer than 256 registers");
            let swaps = (0..scales.len()).map(|word| {
                let [low, high] = [low, scales].map(|tuple| tuple.part(word, 1));
                Inst { dst: [low, high], ..Inst::new(V_SWAP_B32, low, &[high, Opd::NONE, Opd::NONE, low]) }
                    .at(inst.loc)
            });
            let [a, b, c, _] = inst.src;
            out.extend(swaps.clone());
            out.push(Inst { src: [a, b, c, low], ..*inst });
            out.extend(swaps);
        }
    });
}

/// Inserts `s_set_vgpr_msb`. Each one serves as many of the following instructions as agree with each other, which
/// gives the fewest for their order.
pub fn set_high_bits(code: &mut Code, target: &Target) {
    code.stream(|_, _, insts, out| {
        let mut run = Run { position: None, earlier: 0, demand: Demand::ALL_ZERO };
        let mut rest = insts;
        while let Some(first) = rest.first() {
            let group;
            (group, rest) = rest.split_at(1 + usize::from(first.has(Marks::GLUED) && first.kind.is_valu()));
            let demands = group.iter().map(|inst| Demand::of(inst, target));
            let demand =
                demands.reduce(|x, y| x.join(y).expect("the halves of a pair agree")).unwrap_or_default();
            run.extend(demand, first, out);
            out.extend_from_slice(group);
        }
        if let Some(last) = insts.last().filter(|last| last.op != S_ENDPGM) {
            run.extend(Demand::ALL_ZERO, last, out);
        }
    });
}

/// The instructions since the high bits were last set.
struct Run {
    /// Of the `s_set_vgpr_msb`, unless the run starts with the block.
    position: Option<usize>,
    /// The bits before it.
    earlier: u8,
    demand: Demand,
}

impl Run {
    fn extend(&mut self, demand: Demand, next: &Inst, out: &mut Vec<Inst>) {
        match self.demand.join(demand) {
            Some(joined) => self.demand = joined,
            None => {
                // Right after a write of MODE, the new bits would be lost (llvm/llvm-project#184904).
                let previous = out.iter().rfind(|inst| !inst.kind.has_no_code());
                if previous.is_some_and(|it| {
                    matches!(it.op, S_SETREG_B32 | S_SETREG_IMM32_B32) || it.kind == Kind::Asm
                }) {
                    out.push(Inst::control(S_NOP, 0).at(next.loc));
                }
                *self = Self { position: Some(out.len()), earlier: self.demand.bits, demand };
                out.push(*next);
            }
        }
        if let Some(position) = self.position {
            // The high byte repeats the earlier bits, for a trap handler that steps back over the instruction.
            let immediate = u16::from_le_bytes([self.demand.bits, self.earlier]);
            out[position] = Inst::control(S_SET_VGPR_MSB, immediate).at(out[position].loc);
        }
    }
}

/// Leaves in each operand what its encoding holds. No pass may look at registers after this.
pub fn keep_low_bits(code: &mut Code) {
    for inst in &mut code.insts {
        for opd in inst.dst.iter_mut().chain(&mut inst.src).filter(|opd| opd.is_vgpr()) {
            *opd = Opd::physical(Operand::VGPR0 + opd.code() % PAGE, opd.len());
        }
    }
}
