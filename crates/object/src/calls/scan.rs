//! Reads one routine's machine code for its registers, its calls and its use of the stack.
//!
//! A call is direct if its address is computed from the program counter earlier in the same basic block.
//! Any other call counts as one that may reach every function.

use std::collections::BTreeSet;

use wavesmith_isa::{Feature, Flags, Inst, Operand, Target, decode, op};

use super::routine::{Place, Routine, Routines};
use crate::{Object, Relocation, RelocationKind, SymbolId};

const RETURN_ADDRESS: u16 = 30;
const STACK_POINTER: u16 = 32;
/// A function restores the stack pointer from one of these.
const FRAME_POINTERS: [u16; 2] = [33, 34];
const VGPRS_IN_A_BANK: u32 = 256;
const WORD: u64 = 4;

/// How many registers of each kind are needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers {
    /// Without `vcc` and the other special ones.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
}

impl Registers {
    pub fn max(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
        }
    }

    fn add(&mut self, operand: Operand) {
        let (count, first) = match operand.code {
            ..Operand::VCC_LO => (&mut self.sgprs, 0),
            _ if operand.is_vgpr() => (&mut self.vgprs, Operand::VGPR0),
            _ if operand.is_agpr() => (&mut self.agprs, Operand::AGPR0),
            _ => return,
        };
        *count = (*count).max(u32::from(operand.code - first) + u32::from(operand.len));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// The wave size that decoding assumed.
    pub decoded_for: u32,
    /// The wave size that the code shows, if it does.
    pub wave_size: Option<u32>,
    pub registers: Registers,
    /// The routines that it calls, branches to or runs on into.
    pub callees: BTreeSet<usize>,
    pub calls_indirectly: bool,
    pub undefined_callee: Option<SymbolId>,
    /// None if it takes addresses on the stack without moving the stack pointer past them.
    pub frame_size: Option<u32>,
    pub allocates_dynamically: bool,
    pub may_access_lds: bool,
    pub reads_lds_table: bool,
    /// The offset of the first bytes that do not decode.
    pub unknown_instruction: Option<u64>,
}

pub fn scan(object: &Object, routines: &Routines, index: usize, target: &Target) -> Scan {
    let routine = &routines.all[index];
    let mut scan = Scan { decoded_for: target.wave_size(), ..Scan::default() };
    let code = &object[routine.start.section].bytes[..routine.end as usize];
    let mut instructions = Vec::new();
    let mut offset = routine.start.offset;
    while offset < routine.end {
        let place = Place { offset, ..routine.start };
        if let Some((inst, len)) = decode(&code[offset as usize..], target) {
            instructions.push(Placed { inst, place, next: place.plus(len as i64) });
            offset += len as u64;
        } else {
            scan.unknown_instruction.get_or_insert(offset - routine.start.offset);
            offset += WORD;
        }
    }
    let mut stack = Stack::default();
    for Placed { inst, .. } in &instructions {
        scan.note_registers(inst, target);
        stack.note(inst);
    }
    scan.frame_size = stack.frame_size(target);
    scan.allocates_dynamically = stack.moves_by_a_variable;
    scan.reads_lds_table = routine.relocations.iter().any(|relocation| {
        let name = &object[relocation.symbol].name;
        name.starts_with("llvm.amdgcn.") && name.ends_with("lds.offset.table")
    });
    for destination in destinations(object, routine, &instructions) {
        match destination {
            Address::Code(place) => match routines.at(place) {
                Some(callee) => _ = scan.callees.insert(callee),
                None => scan.calls_indirectly = true,
            },
            Address::Undefined(symbol) => scan.undefined_callee = Some(symbol),
            Address::Unknown | Address::InTable(_) => scan.calls_indirectly = true,
        }
    }
    scan
}

struct Placed {
    inst: Inst,
    place: Place,
    next: Place,
}

impl Scan {
    fn note_registers(&mut self, inst: &Inst, target: &Target) {
        /// The widest part of a non-sequential image address.
        const ADDRESS_PART: u8 = 3;
        let groups = [&inst.dst[..], &inst.src, &[inst.dual.dst], &inst.dual.src, &inst.matrix.scale];
        for &operand in groups.into_iter().flatten() {
            self.registers.add(operand);
            self.may_access_lds |= operand.code == Operand::SHARED_BASE;
        }
        for &first in &inst.image.nsa[..inst.image.nsa_count.into()] {
            self.registers.add(Operand::vgpr(first.into(), ADDRESS_PART.min(u8::MAX - first).max(1)));
        }
        if inst.op == op::S_SET_VGPR_MSB {
            // Four fields of two bits pick the banks of later operands.
            let last_bank = (0..4).map(|field| inst.imm as u32 >> (2 * field) & 3).max().unwrap_or(0);
            self.registers.vgprs = self.registers.vgprs.max((last_bank + 1) * VGPRS_IN_A_BANK);
        }
        let is_wide_shift = matches!(inst.op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
        if is_wide_shift && target.has(Feature::Shift64HighRegisterBug) {
            // The shift amount must not be in the wave's last VGPR.
            if (Operand::VGPR0..Operand::AGPR0 - 1).contains(&inst.src[0].code) {
                self.registers.add(Operand::new(inst.src[0].code, 2));
            }
        }
        self.may_access_lds |= inst.op.is(Flags::DS) && inst.op.is(Flags::ACCESSES_LDS);
        if inst.op.is(Flags::SALU) && inst.op.is(Flags::WRITES_EXEC) && inst.dst[0].len > 0 {
            self.wave_size = Some(32 * u32::from(inst.dst[0].len));
        }
    }
}

/// How a routine uses the stack pointer.
#[derive(Default)]
struct Stack {
    /// The sum of the constants that are added to it.
    growth: u32,
    /// The end of the accesses at constant offsets from it.
    extent: u32,
    /// It is copied, or a register is added to it in an access.
    escapes: bool,
    moves_by_a_variable: bool,
}

impl Stack {
    fn note(&mut self, inst: &Inst) {
        let is_pointer = |operand: &Operand| covers(*operand, STACK_POINTER);
        if inst.dst.iter().any(is_pointer) {
            let step = constant_step(inst);
            let is_restored = inst.op == op::S_MOV_B32 && FRAME_POINTERS.contains(&inst.src[0].code);
            self.growth = self.growth.saturating_add(step.unwrap_or(0).max(0) as u32);
            self.moves_by_a_variable |= step.is_none() && !is_restored;
        } else if inst.src.iter().any(is_pointer) {
            if (inst.op.is(Flags::BUFFER) || inst.op.is(Flags::FLAT_SCRATCH)) && inst.src[0].is_none() {
                let bytes = 4 * i32::from(inst.dst[0].len.max(inst.src[1].len));
                self.extent = self.extent.max((inst.imm + bytes).max(0) as u32);
            } else {
                self.escapes = true;
            }
        }
    }

    fn frame_size(&self, target: &Target) -> Option<u32> {
        // With buffer instructions, the stack pointer counts the bytes of the whole wave.
        let scale = if target.has(Feature::ArchitectedFlatScratch) { 1 } else { target.wave_size() };
        let is_known = self.growth > 0 || !self.escapes;
        is_known.then(|| self.growth.div_ceil(scale).saturating_add(self.extent))
    }
}

fn covers(operand: Operand, register: u16) -> bool {
    !operand.is_none() && (operand.code..operand.code + u16::from(operand.len)).contains(&register)
}

/// The constant that an instruction adds to its own destination.
fn constant_step(inst: &Inst) -> Option<i64> {
    if inst.op == op::S_ADDK_I32 {
        return Some((inst.imm as i16).into());
    }
    let other = match inst.src {
        [own, other, ..] | [other, own, ..] if own == inst.dst[0] => other,
        _ => return None,
    };
    let constant = match other.code {
        Operand::LITERAL => (inst.literal as i32).into(),
        Operand::LITERAL64 => inst.literal as i64,
        _ => other.inline_integer()?.into(),
    };
    match inst.op {
        op::S_ADD_I32 | op::S_ADD_U32 | op::S_ADD_NC_U64 => Some(constant),
        op::S_SUB_I32 | op::S_SUB_U32 if other == inst.src[1] => Some(constant.wrapping_neg()),
        _ => None,
    }
}

/// What an SGPR pair holds.
#[derive(Clone, Copy, PartialEq)]
enum Address {
    Unknown,
    Code(Place),
    Undefined(SymbolId),
    /// The address of a symbol's entry in the global offset table.
    InTable(SymbolId),
}

impl Address {
    fn of(object: &Object, symbol: SymbolId, addend: i64) -> Self {
        if object[symbol].section.is_none() {
            return Self::Undefined(symbol);
        }
        Self::Code(Place::of(&object[symbol]).plus(addend))
    }
}

/// Where a routine calls, and where it jumps or runs on to outside itself.
fn destinations(object: &Object, routine: &Routine, instructions: &[Placed]) -> Vec<Address> {
    let relocation_in = |placed: &Placed| {
        let index = routine.relocations.partition_point(|relocation| relocation.offset < placed.place.offset);
        routine.relocations.get(index).filter(|relocation| relocation.offset < placed.next.offset)
    };
    let label = |placed: &Placed| placed.next.plus(4 * i64::from(placed.inst.imm as i16));
    let branches = instructions.iter().filter(|placed| placed.inst.op.is(Flags::BRANCH));
    let block_starts: BTreeSet<Place> = branches.map(label).collect();

    // By the first register of each pair.
    let mut addresses = [Address::Unknown; Operand::VCC_LO as usize];
    let mut found = Vec::new();
    for placed in instructions {
        if block_starts.contains(&placed.place) {
            addresses.fill(Address::Unknown);
        }
        let inst = &placed.inst;
        let relocation = relocation_in(placed);
        let held =
            |operand: Operand| addresses.get(usize::from(operand.code)).copied().unwrap_or(Address::Unknown);
        if inst.op.is(Flags::BRANCH) {
            let destination = match (inst.op, relocation) {
                (op::S_SETPC_B64, _)
                    if inst.src[0].code == RETURN_ADDRESS && held(inst.src[0]) == Address::Unknown =>
                {
                    continue;
                }
                (op::S_SETPC_B64 | op::S_SWAPPC_B64, _) => held(inst.src[0]),
                (op::S_ADD_PC_I64, None) if inst.src[0].is_literal() => {
                    Address::Code(placed.next.plus((inst.literal as i32).into()))
                }
                (op::S_ADD_PC_I64, _) => Address::Unknown,
                (_, Some(relocation)) => Address::of(object, relocation.symbol, relocation.addend),
                (_, None) => Address::Code(label(placed)),
            };
            let is_call = !inst.dst[0].is_none();
            let stays_inside = matches!(destination, Address::Code(place)
                if place.section == routine.start.section && (routine.start.offset..routine.end).contains(&place.offset));
            if is_call || !stays_inside {
                found.push(destination);
            }
            if is_call {
                addresses.fill(Address::Unknown);
            }
            continue;
        }
        // The second half of an addition, and the sign extension that gfx12 needs, finish a pair's address.
        if matches!(inst.op, op::S_ADDC_U32 | op::S_SEXT_I32_I16)
            && inst.dst[0] == inst.src[0]
            && inst.dst[0].code % 2 == 1
        {
            continue;
        }
        let result = match (inst.op, held(inst.dst[0]), relocation) {
            (op::S_GETPC_B64, ..) => Address::Code(placed.next),
            (op::S_MOV_B64, ..) => held(inst.src[0]),
            (op::S_LOAD_B64, ..) => match held(inst.src[2]) {
                Address::InTable(symbol) => Address::of(object, symbol, 0),
                _ => Address::Unknown,
            },
            (_, Address::Code(counter), relocation) => match (constant_step(inst), relocation) {
                (Some(step), None) => Address::Code(counter.plus(step)),
                (Some(_), Some(relocation)) => relocated(object, counter, relocation),
                (None, _) => Address::Unknown,
            },
            _ => Address::Unknown,
        };
        for written in inst.dst.iter().filter(|operand| operand.code < Operand::VCC_LO) {
            let first = usize::from(written.code & !1);
            let end = (usize::from(written.code) + usize::from(written.len)).min(addresses.len());
            addresses[first..end].fill(Address::Unknown);
        }
        if let Some(slot) = addresses.get_mut(usize::from(inst.dst[0].code)) {
            *slot = result;
        }
    }

    let last =
        instructions.iter().map(|placed| placed.inst.op).rfind(|&op| op != op::S_NOP && op != op::S_CODE_END);
    let runs_on =
        last.is_some_and(|op| !op.is(Flags::ENDS_PROGRAM) && op != op::S_SETPC_B64 && op != op::S_BRANCH);
    if routine.is_open_ended && runs_on {
        found.push(Address::Code(Place { offset: routine.end, ..routine.start }));
    }
    found
}

/// The sum of a value of the program counter and a relocated literal.
fn relocated(object: &Object, counter: Place, relocation: &Relocation) -> Address {
    let distance = counter.offset.wrapping_sub(relocation.offset) as i64;
    match relocation.kind {
        RelocationKind::Rel32Lo | RelocationKind::Rel32 | RelocationKind::Rel64 => {
            Address::of(object, relocation.symbol, relocation.addend.wrapping_add(distance))
        }
        RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel => Address::InTable(relocation.symbol),
        _ => Address::Unknown,
    }
}
