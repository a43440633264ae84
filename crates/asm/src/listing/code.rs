//! Code in a listing.
//!
//! A first pass finds the instructions that the assembler would give back bit for bit, and where
//! branches go. The second prints them, and prints the rest as data.

use std::fmt::Write;

use wavesmith_isa::{
    Feature, Flags, Generation, Immediate, Inst, Operand, Role, Substitutes, Target, decode, decode_exactly,
    op, print_with,
};
use wavesmith_object::{Object, Relocation, RelocationKind, SymbolId};

use super::writer::{Piece, Writer, line};
use crate::descriptor::kernel_target;

const S_NOP_0: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
const S_CODE_END: [u8; 4] = 0xbf9f_0000u32.to_le_bytes();
/// A shorter run of padding is written as instructions.
const LEAST_PADDING: usize = 16;

/// What the first pass found in one section.
pub struct Scan {
    /// For each word, the length of the instruction that starts there, or 0.
    lengths: Vec<u8>,
    /// The sorted offsets that get labels, and the number of the first label.
    targets: Vec<u64>,
    first_label: usize,
}

impl Scan {
    fn len_at(&self, offset: u64) -> usize {
        if !offset.is_multiple_of(4) {
            return 0;
        }
        self.lengths.get(offset as usize / 4).map_or(0, |len| usize::from(*len))
    }

    fn label(&self, offset: u64) -> Option<String> {
        self.targets.binary_search(&offset).ok().map(|index| format!(".LBB{}", self.first_label + index))
    }
}

/// Where a branch that ends at `next` goes.
fn branch_target(inst: &Inst, next: u64) -> Option<u64> {
    let has_label = || inst.op.shape().src.iter().any(|slot| slot.role == Role::Immediate(Immediate::Label));
    (inst.op.is(Flags::BRANCH) && has_label())
        .then(|| next.wrapping_add_signed(4 * i64::from(inst.imm as i16)))
}

/// The relocations that touch an instruction.
fn within<'a>(piece: &Piece<'a>, offset: u64, len: usize) -> &'a [Relocation] {
    let range = [offset, offset + len as u64].map(|at| piece.relocations.partition_point(|r| r.offset < at));
    &piece.relocations[range[0]..range[1]]
}

/// Whether the relocation can be written as the instruction's literal or as its label.
fn is_operand(relocation: &Relocation, inst: &Inst, offset: u64, len: usize) -> bool {
    match relocation.kind {
        RelocationKind::Rel16 => relocation.offset == offset && branch_target(inst, 0).is_some(),
        RelocationKind::Relative64 | RelocationKind::Abs32 => false,
        kind => {
            let code = if kind.width() == 8 { Operand::LITERAL64 } else { Operand::LITERAL };
            let last = relocation.offset + kind.width() as u64 == offset + len as u64;
            last && inst.src.iter().any(|src| src.code == code)
        }
    }
}

/// The object's target, with the way in which its code fills the fields of unused sources.
///
/// The first instruction that is exact in only one of the two ways decides.
pub(super) fn encoding_target(object: &Object) -> Target {
    if object.target.generation() < Generation::Gfx10 {
        return object.target;
    }
    let with_zeros = object.target.with_feature(Feature::UnusedSourcesAreZero, true);
    let mut rest = &object[wavesmith_object::SectionId::TEXT].bytes[..];
    while rest.len() >= 4 {
        let len = match (decode_exactly(rest, &object.target), decode_exactly(rest, &with_zeros)) {
            (Some(_), None) => return object.target,
            (None, Some(_)) => return with_zeros,
            (Some((_, len)), Some(_)) => len,
            (None, None) => 4,
        };
        rest = &rest[len..];
    }
    object.target
}

impl Writer<'_> {
    /// Each kernel has its own wave size; a function has that of the kernel before it.
    fn target_at(&self, piece: &Piece, previous: Target) -> Target {
        let kernel = self.kernels.binary_search_by_key(&(piece.section, piece.start), |kernel| kernel.entry);
        kernel.map_or(previous, |index| kernel_target(&self.kernels[index].descriptor, &previous))
    }

    pub(super) fn scan(&mut self, pieces: &[Piece]) -> Scan {
        let size = pieces.last().map_or(0, |last| last.start as usize + last.bytes.len());
        let mut scan = Scan { lengths: vec![0; size / 4], targets: Vec::new(), first_label: self.labels };
        let mut target = self.target;
        for piece in pieces.iter().filter(|piece| piece.start.is_multiple_of(4)) {
            target = self.target_at(piece, target);
            let mut at = 0;
            while at + 4 <= piece.bytes.len() {
                let offset = piece.start + at as u64;
                let exact = decode_exactly(&piece.bytes[at..], &target).filter(|(inst, len)| {
                    let relocations = within(piece, offset, *len);
                    relocations.len() <= 1
                        && relocations.iter().all(|relocation| is_operand(relocation, inst, offset, *len))
                });
                let Some((inst, len)) = exact else {
                    at += 4;
                    continue;
                };
                scan.lengths[offset as usize / 4] = len as u8;
                if within(piece, offset, len).is_empty() {
                    scan.targets.extend(branch_target(&inst, offset + len as u64));
                }
                at += len;
            }
        }
        // A branch into the middle of an instruction, or into data, keeps its number.
        let data =
            self.object.symbols.iter().filter(|symbol| symbol.kind == wavesmith_object::SymbolKind::Object);
        for symbol in
            data.filter(|symbol| pieces.first().is_some_and(|piece| piece.section == symbol.section))
        {
            if let Ok(index) = pieces.binary_search_by_key(&symbol.offset, |piece| piece.start) {
                let start = symbol.offset as usize;
                scan.lengths[start / 4..(start + pieces[index].bytes.len()) / 4].fill(0);
            }
        }
        let mut targets = std::mem::take(&mut scan.targets);
        targets.retain(|offset| scan.len_at(*offset) != 0);
        targets.sort_unstable();
        targets.dedup();
        self.labels += targets.len();
        Scan { targets, ..scan }
    }

    pub(super) fn code(&mut self, piece: &Piece, scan: &Scan) {
        self.target = self.target_at(piece, self.target);
        let mut next_target = scan.targets.partition_point(|target| *target < piece.start);
        let mut addresses = Vec::new();
        let mut at = 0;
        while at < piece.bytes.len() {
            let offset = piece.start + at as u64;
            let rest = &piece.bytes[at..];
            if scan.targets.get(next_target) == Some(&offset) {
                line!(self.out, ".LBB{}:", scan.first_label + next_target);
                next_target += 1;
            }
            if piece.section == wavesmith_object::SectionId::TEXT {
                let remarks = &self.object.remarks;
                let own = remarks[remarks.partition_point(|remark| remark.0 < offset)..].iter();
                own.take_while(|remark| remark.0 == offset)
                    .for_each(|remark| line!(self.out, "\t; {}", remark.1));
            }
            let unlabelled = scan
                .targets
                .get(next_target)
                .map_or(rest.len(), |next| rest.len().min((next - offset) as usize));
            if let Some(len) = self.padding(piece, offset, &rest[..unlabelled]) {
                at += len;
                continue;
            }
            at += match (scan.len_at(offset) != 0).then(|| decode(rest, &self.target)).flatten() {
                Some((inst, len)) => {
                    if inst.op == op::S_GETPC_B64 && self.object.linked {
                        addresses = self.pc_relative(piece, at + len, inst.dst[0]);
                    }
                    self.instruction(piece, scan, (&inst, offset, len), &addresses);
                    len
                }
                None => {
                    let len = (4..rest.len())
                        .step_by(4)
                        .find(|len| scan.len_at(offset + *len as u64) != 0)
                        .unwrap_or(rest.len());
                    self.data(&Piece {
                        start: offset,
                        bytes: &rest[..len],
                        relocations: within(piece, offset, len),
                        ..*piece
                    });
                    len
                }
            };
        }
    }

    /// Writes the run of padding that starts `bytes`, and gives its length.
    fn padding(&mut self, piece: &Piece, offset: u64, bytes: &[u8]) -> Option<usize> {
        let words = bytes.as_chunks().0;
        let word = *words.first().filter(|word| [S_NOP_0, S_CODE_END].contains(word))?;
        let len = 4 * words.iter().take_while(|other| **other == word).count();
        let end = offset + len as u64;
        let align = self.object[piece.section].align;
        let reaches_next = end == piece.start + piece.bytes.len() as u64;
        if !within(piece, offset, len).is_empty() {
            return None;
        } else if word == S_NOP_0
            && reaches_next
            && align > 4
            && offset.checked_next_multiple_of(align) == Some(end)
            && align.is_power_of_two()
        {
            line!(self.out, "\t.p2align {}", align.ilog2());
        } else if len >= LEAST_PADDING && reaches_next {
            let name = if word == S_NOP_0 { "s_nop 0" } else { "s_code_end" };
            line!(self.out, "\t.fill {}, 4, {:#x} ; {name}", len / 4, u32::from_le_bytes(word));
        } else {
            return None;
        }
        Some(len)
    }

    fn instruction(
        &mut self,
        piece: &Piece,
        scan: &Scan,
        (inst, offset, len): (&Inst, u64, usize),
        addresses: &[(u64, String)],
    ) {
        let relocated = within(piece, offset, len).first().and_then(|relocation| {
            // A symbol in a literal is relative to the literal unless it says otherwise.
            let expression = self.names.expression(self.object, relocation)?;
            Some(match relocation.kind {
                RelocationKind::Rel32 => expression.replacen("-.", "", 1),
                RelocationKind::Abs64 => self.with_specifier(relocation.symbol, "abs64", relocation.addend),
                _ => expression,
            })
        });
        let label = relocated.clone().or_else(|| scan.label(branch_target(inst, offset + len as u64)?));
        let literal =
            relocated.as_deref().or_else(|| Some(&addresses.iter().find(|address| address.0 == offset)?.1));
        self.out.push('\t');
        print_with(inst, &self.target, Substitutes { label: label.as_deref(), literal }, &mut self.out);
        self.out.push('\n');
    }

    fn with_specifier(&self, symbol: SymbolId, specifier: &str, addend: i64) -> String {
        format!("{}@{specifier}{addend:+}", self.names.of(symbol.index()))
    }

    /// Linked code reaches other sections by adding literals to the result of `s_getpc_b64`, and those
    /// would go stale in another link. Gives an expression for each, with its instruction's offset.
    fn pc_relative(&self, piece: &Piece, start: usize, pc: Operand) -> Vec<(u64, String)> {
        const LOOK_AHEAD: usize = 8;
        let mut at = start;
        let mut parts = Vec::new();
        let mut distance = 0u64;
        for _ in 0..LOOK_AHEAD {
            let Some((inst, len)) = decode(&piece.bytes[at..], &self.target) else { break };
            let adds_to = |code| inst.src[0].code == code && inst.src[1].is_literal();
            let specifier = match (inst.op, parts.len()) {
                (op::S_ADD_U32, 0) if adds_to(pc.code) => Some("rel32@lo"),
                (op::S_ADDC_U32, 1) if adds_to(pc.code + 1) => Some("rel32@hi"),
                (op::S_ADD_NC_U64, 0) if adds_to(pc.code) && inst.src[1].code == Operand::LITERAL64 => {
                    Some("rel64")
                }
                _ => None,
            };
            if let Some(specifier) = specifier {
                distance |= inst.literal << (32 * parts.len());
                parts.push((at, specifier));
                if inst.op != op::S_ADD_U32 {
                    let pc = self.object[piece.section].address.wrapping_add(piece.start + start as u64);
                    let place = self.names.locate(self.object, pc.wrapping_add(distance));
                    let Some((_, name, offset)) = place.filter(|place| place.0 != piece.section) else {
                        break;
                    };
                    let expression = |(at, specifier): (usize, &str)| {
                        (
                            piece.start + at as u64,
                            format!("{name}@{specifier}{:+}", offset + (at + 4 - start) as i64),
                        )
                    };
                    return parts.into_iter().map(expression).collect();
                }
            }
            at += len;
        }
        Vec::new()
    }
}
