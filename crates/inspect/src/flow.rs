//! A function as lines of text in blocks, each line with its live registers.

use std::ops::Range;

use wavesmith_isa::{Op, Operand, Substitutes, Target, op, print_with};

use crate::blocks::{Block, Decoded, WORD, decode_all, find_blocks};
use crate::liveness::live_counts;
use crate::registers::{Counts, Registers};
use crate::spills::{Spill, SpillFinder};

/// A kernel starts with at most this many SGPRs, and with its work-item ids.
const INITIAL_SGPRS: u8 = 32;
const INITIAL_VGPRS: u8 = 3;
const AGPR_MOVES: [Op; 3] = [op::V_ACCVGPR_READ_B32, op::V_ACCVGPR_WRITE_B32, op::V_ACCVGPR_MOV_B32];

pub struct Line {
    pub offset: usize,
    /// A branch names its block as `B3`.
    pub text: String,
    pub live: Counts,
    pub spill: Option<Spill>,
    /// Whether it is one of the `v_accvgpr` moves to, from or between AGPRs.
    pub moves_agpr: bool,
    /// The block that it branches to.
    pub target: Option<usize>,
}

pub struct Flow {
    pub lines: Vec<Line>,
    pub blocks: Vec<Block>,
}

impl Flow {
    /// `scratch` is the resource through which buffer instructions reach private memory, if they do.
    pub fn of(code: &[u8], target: &Target, is_kernel: bool, scratch: Option<Operand>) -> Self {
        let decoded = decode_all(code, target);
        let blocks = find_blocks(&decoded);
        let initial = if is_kernel {
            Registers::of([Operand::sgpr(0, INITIAL_SGPRS), Operand::vgpr(0, INITIAL_VGPRS)])
        } else {
            Registers::ALL
        };
        let spills = SpillFinder::new(&decoded, scratch);
        let block_at =
            |offset| blocks.binary_search_by_key(&offset, |block| decoded[block.lines.start].offset).ok();
        let line = |(line, live): (&Decoded, Counts)| {
            let block = line.branches_to.and_then(block_at);
            let spill = line.inst.and_then(|inst| spills.classify(&inst));
            let moves_agpr = line.inst.is_some_and(|inst| AGPR_MOVES.contains(&inst.op));
            Line {
                offset: line.offset,
                text: text(line, block, code, target),
                live,
                spill,
                moves_agpr,
                target: block,
            }
        };
        let lines = decoded.iter().zip(live_counts(&decoded, &blocks, initial, target)).map(line).collect();
        Self { lines, blocks }
    }

    /// The most registers of each file that are live in these lines.
    pub fn peak(&self, lines: Range<usize>) -> Counts {
        self.lines[lines].iter().fold(Counts::default(), |peak, line| peak.max(line.live))
    }

    pub fn spills(&self, lines: Range<usize>) -> usize {
        self.lines[lines].iter().filter(|line| line.spill.is_some()).count()
    }

    pub fn agpr_moves(&self, lines: Range<usize>) -> usize {
        self.lines[lines].iter().filter(|line| line.moves_agpr).count()
    }
}

fn text(line: &Decoded, block: Option<usize>, code: &[u8], target: &Target) -> String {
    let Some(inst) = &line.inst else {
        let bytes: Vec<_> = code[line.offset..][..WORD].iter().map(u8::to_string).collect();
        return format!(".byte {}", bytes.join(", "));
    };
    let label = block.map(|block| format!("B{block}"));
    let mut text = String::new();
    print_with(inst, target, Substitutes { label: label.as_deref(), literal: None }, &mut text);
    text
}

#[cfg(test)]
mod tests {
    use wavesmith_isa::{Inst, encode};

    use super::*;

    #[test]
    fn a_value_is_live_around_a_loop_and_not_after_its_last_read() {
        let target = Target::new("gfx1100", "").unwrap();
        let copy = |to, from| {
            let mut inst = Inst::new(op::V_MOV_B32);
            inst.dst[0] = Operand::vgpr(to, 1);
            inst.src[0] = Operand::vgpr(from, 1);
            inst
        };
        let back = Inst { imm: (-3i16 as u16).into(), ..Inst::new(op::S_CBRANCH_SCC1) };
        let mut code = Vec::new();
        for inst in [copy(9, 0), copy(10, 9), copy(11, 10), back, Inst::new(op::S_ENDPGM)] {
            encode(&inst, &target, &mut code).unwrap();
        }
        let flow = Flow::of(&code, &target, true, None);
        let successors: Vec<_> = flow.blocks.iter().map(|block| &block.successors[..]).collect();
        assert_eq!(successors, [&[1][..], &[1, 2], &[]]);
        let live: Vec<_> = flow.lines.iter().map(|line| line.live.vgprs).collect();
        assert_eq!(live, [1, 2, 2, 1, 0]);
        assert_eq!(flow.lines[3].text, "s_cbranch_scc1 B1");
    }
}
