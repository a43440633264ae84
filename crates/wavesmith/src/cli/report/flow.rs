//! What a function's machine code shows by itself: its blocks, its live registers and its spills.
//!
//! Liveness follows the wave's path and takes each write as whole, so it can fall short where only
//! some lanes write. A register counts from its first write to its last read. Both are found by
//! iterating over the blocks until nothing changes.

use wavesmith_isa::{Flags, Immediate, Inst, Operand, Role, Substitutes, Target, decode, op, print_with};

/// A kernel starts with its work-item ids and at most this many SGPRs.
const INITIAL_SGPRS: u8 = 32;
const INITIAL_VGPRS: u8 = 3;

/// By [`Operand::code`].
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; 12]);

impl Registers {
    fn of(operands: impl IntoIterator<Item = Operand>) -> Self {
        let mut set = Self::default();
        let is_register = |it: &Operand| it.code < Operand::TTMP0 || it.is_vgpr() || it.is_agpr();
        for code in
            operands.into_iter().filter(is_register).flat_map(|it| it.code..it.code + u16::from(it.len))
        {
            if let Some(word) = set.0.get_mut(usize::from(code / 64)) {
                *word |= 1 << (code % 64);
            }
        }
        set
    }

    fn join(self, other: Self, op: fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| op(self.0[index], other.0[index])))
    }

    fn with(self, other: Self) -> Self {
        self.join(other, |a, b| a | b)
    }

    fn counts(self) -> [u32; 3] {
        [4, 8, 0].map(|first| self.0[first..first + 4].iter().map(|word| word.count_ones()).sum())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spill {
    Store,
    Reload,
}

pub struct Line {
    pub offset: usize,
    pub text: String,
    /// The VGPRs, AGPRs and SGPRs in use.
    pub live: [u32; 3],
    pub spill: Option<Spill>,
    /// The block that it branches to.
    pub target: Option<usize>,
}

pub struct Block {
    pub lines: std::ops::Range<usize>,
    pub successors: Vec<usize>,
}

pub struct Flow {
    pub lines: Vec<Line>,
    pub blocks: Vec<Block>,
}

/// An instruction's offset, and where it branches to.
type Decoded = (usize, Option<Inst>, Option<usize>);

fn reads(inst: &Inst) -> Registers {
    let own = Some(inst.dst[0]).filter(|_| inst.op.is(Flags::READS_DST));
    let addresses = inst.image.nsa.into_iter().take(inst.image.nsa_count.into());
    let named = inst.src.into_iter().chain(inst.dual.src).chain(inst.matrix.scale);
    Registers::of(named.chain(own).chain(addresses.map(|index| Operand::vgpr(index.into(), 1))))
}

fn writes(inst: &Inst) -> Registers {
    Registers::of(inst.dst.into_iter().chain([inst.dual.dst]))
}

/// Code does not say what is a spill. These are the forms that compilers give them: private memory at a
/// fixed place, and fixed lanes of a VGPR that is written lane by lane.
fn spill(inst: &Inst, lane_holders: Registers, scratch: Option<Operand>) -> Option<Spill> {
    let is_private =
        inst.op.is(Flags::FLAT_SCRATCH) || inst.op.is(Flags::BUFFER) && Some(inst.src[2]) == scratch;
    let has_fixed_lane = inst.src[1].code >= Operand::INT0;
    match inst.op {
        _ if is_private && inst.src[0].is_none() => {
            Some(if inst.op.is(Flags::STORE) { Spill::Store } else { Spill::Reload })
        }
        op::V_WRITELANE_B32 if has_fixed_lane && inst.src[0].is_scalar_register() => Some(Spill::Store),
        op::V_READLANE_B32
            if has_fixed_lane && lane_holders.with(Registers::of([inst.src[0]])) == lane_holders =>
        {
            Some(Spill::Reload)
        }
        _ => None,
    }
}

fn decode_all(code: &[u8], target: &Target) -> Vec<Decoded> {
    let mut decoded = Vec::new();
    let mut at = 0;
    while at + 4 <= code.len() {
        let (inst, len) = decode(&code[at..], target).map_or((None, 4), |(inst, len)| (Some(inst), len));
        let has_label = |inst: &Inst| {
            inst.op.is(Flags::BRANCH)
                && inst.op.shape().src.iter().any(|slot| slot.role == Role::Immediate(Immediate::Label))
        };
        let to = inst
            .filter(has_label)
            .and_then(|inst| (at + len).checked_add_signed(4 * isize::from(inst.imm as i16)));
        decoded.push((at, inst, to));
        at += len;
    }
    decoded
}

fn find_blocks(decoded: &[Decoded]) -> Vec<Block> {
    let line_at = |offset: Option<usize>| decoded.binary_search_by_key(&offset?, |line| line.0).ok();
    let stops =
        |inst: Inst| inst.op.is(Flags::ENDS_PROGRAM) || matches!(inst.op, op::S_BRANCH | op::S_SETPC_B64);
    let mut starts = vec![0, decoded.len()];
    for (index, &(_, inst, to)) in decoded.iter().enumerate() {
        starts.extend(
            line_at(to).into_iter().chain((to.is_some() || inst.is_some_and(stops)).then_some(index + 1)),
        );
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |pair: &[usize]| {
        let (_, last, to) = decoded[pair[1] - 1];
        let next = Some(pair[1]).filter(|&next| next < decoded.len() && !last.is_some_and(stops));
        let successors =
            line_at(to).into_iter().chain(next).filter_map(|line| starts.binary_search(&line).ok());
        Block { lines: pair[0]..pair[1], successors: successors.collect() }
    };
    starts.windows(2).map(block).collect()
}

/// For each line, the registers that have been written and will be read, with its own operands.
fn live_counts(decoded: &[Decoded], blocks: &[Block], initial: Registers) -> Vec<[u32; 3]> {
    let operands: Vec<_> = decoded
        .iter()
        .map(|line| line.1.map_or_else(Default::default, |inst| (reads(&inst), writes(&inst))))
        .collect();
    let mut needed = vec![Registers::default(); blocks.len()];
    let mut written = vec![initial; blocks.len()];
    let mut before = vec![initial; decoded.len()];
    let mut counts = vec![[0; 3]; decoded.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in blocks.iter().enumerate() {
            let mut set = written[index];
            for line in block.lines.clone() {
                before[line] = set;
                set = set.with(operands[line].1);
            }
            for &next in &block.successors {
                let joined = written[next].with(set);
                changed |= std::mem::replace(&mut written[next], joined) != joined;
            }
        }
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut set =
                block.successors.iter().fold(Registers::default(), |set, &next| set.with(needed[next]));
            for line in block.lines.clone().rev() {
                let (read, wrote) = operands[line];
                let after = set.join(before[line], |a, b| a & b).with(wrote).counts();
                set = set.join(wrote, |a, b| a & !b).with(read);
                let first = set.join(before[line], |a, b| a & b).counts();
                counts[line] = std::array::from_fn(|file| first[file].max(after[file]));
            }
            changed |= std::mem::replace(&mut needed[index], set) != set;
        }
    }
    counts
}

impl Flow {
    /// `scratch` is the resource through which buffer instructions reach private memory, if they do.
    pub fn of(code: &[u8], target: &Target, is_kernel: bool, scratch: Option<Operand>) -> Self {
        let decoded = decode_all(code, target);
        let blocks = find_blocks(&decoded);
        let initial = match is_kernel {
            true => Registers::of([Operand::sgpr(0, INITIAL_SGPRS), Operand::vgpr(0, INITIAL_VGPRS)]),
            false => Registers([u64::MAX; 12]),
        };
        let lane_writes =
            decoded.iter().filter_map(|line| line.1).filter(|inst| inst.op == op::V_WRITELANE_B32);
        let lane_holders = Registers::of(lane_writes.map(|inst| inst.dst[0]));
        let line = |(&(offset, inst, to), live): (&Decoded, _)| {
            let block = blocks.binary_search_by_key(&to, |block| Some(decoded[block.lines.start].0)).ok();
            let label = block.map(|block| format!("B{block}"));
            let mut text = String::new();
            match inst {
                Some(inst) => print_with(
                    &inst,
                    target,
                    Substitutes { label: label.as_deref(), literal: None },
                    &mut text,
                ),
                None => text = format!(".byte {:?}", &code[offset..offset + 4]).replace(['[', ']'], ""),
            }
            Line {
                offset,
                text,
                live,
                spill: inst.and_then(|inst| spill(&inst, lane_holders, scratch)),
                target: block,
            }
        };
        let lines = decoded.iter().zip(live_counts(&decoded, &blocks, initial)).map(line).collect();
        Self { lines, blocks }
    }

    /// The most registers of each file that are live in these lines.
    pub fn peak(&self, lines: std::ops::Range<usize>) -> [u32; 3] {
        std::array::from_fn(|file| {
            self.lines[lines.clone()].iter().map(|line| line.live[file]).max().unwrap_or(0)
        })
    }

    pub fn spills(&self, lines: std::ops::Range<usize>) -> usize {
        self.lines[lines].iter().filter(|line| line.spill.is_some()).count()
    }
}
