//! Inline assembly. Its text is assembled later, once its operands have registers.
//!
//! Every output is treated as written before the inputs are read, which any constraint allows.

use wavesmith_ir::{self as ir, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_mir::{AsmCall, AsmOperand, Bank, Inst, Kind, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::context::Context;
use crate::emit::{copy, read};

const LONGEST_TUPLE: u8 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Constraint {
    Bank(Bank),
    Register(Operand),
    Immediate,
    /// The same registers as this output.
    Tied(usize),
}

struct Output {
    value: Value,
    registers: Opd,
    constraint: Constraint,
    /// What defines the registers before the statement: a copy of the input that is tied to them, if there is one.
    definition: Inst,
}

#[derive(Default)]
struct Statement {
    /// What `$0`, `$1` and so on stand for.
    operands: Vec<AsmOperand>,
    outputs: Vec<Output>,
    clobbers: Vec<Operand>,
}

/// Parses `v3`, `s[4:5]` and the named registers.
fn register_named(cx: &Context<'_>, name: &str) -> Option<Operand> {
    match name {
        "vcc" => return Some(Operand::new(Operand::VCC_LO, cx.target.mask_len())),
        "vcc_lo" => return Some(Operand::new(Operand::VCC_LO, 1)),
        "vcc_hi" => return Some(Operand::new(Operand::VCC_HI, 1)),
        "m0" => return Some(Operand::new(Operand::M0, 1)),
        _ => {}
    }
    let (bank, numbers) = match name.split_at_checked(1)? {
        ("s", numbers) => (Bank::Scalar, numbers),
        ("v", numbers) => (Bank::Vector, numbers),
        ("a", numbers) => (Bank::Accumulator, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let first: u8 = first.parse().ok()?;
    let last: u8 = last.parse().ok()?;
    let exists = bank != Bank::Scalar || u16::from(last) < Operand::VCC_LO;
    let is_tuple = first <= last && last - first < LONGEST_TUPLE;
    (exists && is_tuple).then(|| Operand::new(bank.first_code() + u16::from(first), last - first + 1))
}

fn constraint(cx: &Context<'_>, text: &str) -> Result<Constraint> {
    let parsed = match text {
        "v" | "^VA" | "VA" => Some(Constraint::Bank(Bank::Vector)),
        "s" | "r" => Some(Constraint::Bank(Bank::Scalar)),
        "a" if cx.target.addressable_agprs() > 0 => Some(Constraint::Bank(Bank::Accumulator)),
        "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" => Some(Constraint::Immediate),
        _ => match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => register_named(cx, name).map(Constraint::Register),
            None => text.parse().ok().map(Constraint::Tied),
        },
    };
    parsed.map_or_else(|| cx.unsupported(format_args!("the constraint `{text}`")), Ok)
}

/// New registers that obey the constraint, for a value of type `ty`.
fn new_registers(cx: &mut Context<'_>, constraint: Constraint, ty: Type) -> Result<Opd> {
    let len = cx.width(ty);
    match constraint {
        Constraint::Bank(bank)
            if len <= u32::from(LONGEST_TUPLE) && (ty != Type::I1 || bank == Bank::Scalar) =>
        {
            Ok(cx.mir.code.tuple(bank, len))
        }
        // In wave32 both halves of `vcc` may still be named together.
        Constraint::Register(register) if register.code == Operand::VCC_LO && len <= 2 => {
            Ok(cx.mir.code.fixed_tuple(Operand::new(Operand::VCC_LO, len as u8)))
        }
        Constraint::Register(register) if u32::from(register.len) == len => {
            Ok(cx.mir.code.fixed_tuple(register))
        }
        _ => cx.unsupported(format_args!("this constraint on an operand of type {ty}")),
    }
}

/// The bank of a statement that does nothing but choose where its one operand lives.
fn chosen_bank(cx: &Context<'_>, inst: &ir::Inst) -> Option<Bank> {
    let assembly = &cx.module.inline_asm[inst.assembly()];
    let &[operand] = cx.body.operands(inst) else { return None };
    let does_nothing = assembly.text.is_empty() && !assembly.side_effects && cx.ty(operand) == inst.ty;
    match assembly.constraints.as_str() {
        _ if !does_nothing || inst.ty == Type::I1 => None,
        "=v,0" => Some(Bank::Vector),
        "=a,0" if cx.target.addressable_agprs() > 0 => Some(Bank::Accumulator),
        _ => None,
    }
}

pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    if let Some(bank) = chosen_bank(cx, inst) {
        let registers = read::in_bank(cx, cx.body.operands(inst)[0], bank);
        cx.values.bind(value, registers);
        return Ok(());
    }
    let start = cx.mir.position();
    let mut inputs = cx.body.operands(inst).iter();
    let mut statement = Statement::default();
    for text in cx.module.inline_asm[inst.assembly()].constraints.split(',').filter(|text| !text.is_empty()) {
        if let Some(name) = text.strip_prefix("~{") {
            // Other names, such as `memory` and `scc`, need nothing: no access or flag lives across the statement.
            statement.clobbers.extend(register_named(cx, name.trim_end_matches('}')));
        } else if let Some(text) = text.strip_prefix('=') {
            let constraint = constraint(cx, text.trim_start_matches('&'))?;
            let result =
                if inst.ty == Type::VOID { cx.result(value, statement.outputs.len()) } else { Some(value) };
            let Some(value) = result else { return cx.wrong_operands() };
            let registers = new_registers(cx, constraint, cx.ty(value))?;
            let definition = Inst::pseudo(Kind::Def, registers, &[]);
            statement.outputs.push(Output { value, registers, constraint, definition });
            statement.operands.push(AsmOperand::Register(registers));
        } else {
            let Some(&input) = inputs.next() else { return cx.wrong_operands() };
            let operand = input_operand(cx, input, constraint(cx, text)?, &mut statement.outputs)?;
            statement.operands.push(operand);
        }
    }
    emit(cx, inst, &statement);
    for Output { value, registers, .. } in statement.outputs {
        // A fixed register must not outlive the statement.
        let copy = cx.mir.code.tuple(cx.mir.code.bank(registers), registers.len());
        cx.mir.push(Inst::copy(copy, registers));
        cx.values.bind(value, copy);
    }
    cx.mir.mark_from(start, Marks::PINNED);
    cx.accesses.note_write(value);
    Ok(())
}

fn input_operand(
    cx: &mut Context<'_>,
    input: Value,
    mut constraint: Constraint,
    outputs: &mut [Output],
) -> Result<AsmOperand> {
    // An input in the very register of an output is tied to it.
    if matches!(constraint, Constraint::Register(_))
        && let Some(index) = outputs.iter().position(|output| output.constraint == constraint)
    {
        constraint = Constraint::Tied(index);
    }
    let ty = cx.ty(input);
    let registers = match constraint {
        Constraint::Immediate => {
            return Ok(AsmOperand::Constant(ir::sign_extend(cx.immediate(input)?, ty.bits())));
        }
        Constraint::Bank(bank) => read::in_bank(cx, input, bank),
        Constraint::Register(_) => {
            let registers = new_registers(cx, constraint, ty)?;
            let pieces = read::pieces(cx, input);
            copy::fill(cx, registers, &pieces);
            registers
        }
        Constraint::Tied(index) => {
            let Some(output) = outputs.get_mut(index).filter(|output| output.registers.len() == cx.width(ty))
            else {
                return cx.wrong_operands();
            };
            let start = read::in_bank(cx, input, cx.mir.code.bank(output.registers));
            output.definition = Inst::copy(output.registers, start);
            output.registers
        }
    };
    Ok(AsmOperand::Register(registers))
}

/// Emits the statement, glued between pseudo-instructions that tell later passes which registers it touches.
fn emit(cx: &mut Context<'_>, inst: &ir::Inst, statement: &Statement) {
    let register_operands = (0..).zip(&statement.operands).filter_map(|(number, operand)| match *operand {
        AsmOperand::Register(registers) => Some((number, registers)),
        AsmOperand::Constant(_) => None,
    });
    let named: Vec<Opd> = register_operands.clone().map(|(_, registers)| registers).collect();
    let clobbered = clobbered_units(cx, &statement.clobbers, &named);
    let use_of = |registers: Opd| Inst::pseudo(Kind::Use, Opd::NONE, &[registers]);

    // Before the statement, the operands are waited for and their registers are noted.
    let mut run: Vec<Inst> = statement.outputs.iter().map(|output| output.definition).collect();
    run.extend(clobbered.iter().map(|&unit| Inst::pseudo(Kind::Def, unit, &[])));
    run.extend(
        register_operands.map(|(number, registers)| use_of(registers).with(Payload::AsmOperand(number))),
    );
    run.push(Inst::pseudo(Kind::Asm, Opd::NONE, &[]).with(Payload::Statement(cx.mir.code.asm.len() as u32)));
    // After it, the outputs have new values, and all the registers are still live, which keeps them apart.
    for &Output { registers, .. } in &statement.outputs {
        cx.mir.code.units[registers.range()].iter_mut().for_each(|unit| unit.is_variable = true);
        run.push(Inst::pseudo(Kind::Def, registers, &[registers]));
    }
    run.extend(named.into_iter().chain(clobbered).map(use_of));
    run.iter_mut().for_each(|inst| inst.marks |= Marks::EFFECT);
    cx.mir.push_glued(&run);

    // The text may name the clobbers too, by the numbers after those of the operands.
    let clobbers = statement.clobbers.iter().map(|&clobber| AsmOperand::Register(clobber.into()));
    let operands = statement.operands.iter().copied().chain(clobbers).collect();
    cx.mir.code.asm.push(AsmCall::new(inst.assembly(), inst.loc, operands));
}

/// A fixed unit for each clobbered register that is not an operand. A register may be named twice, or within a range.
fn clobbered_units(cx: &mut Context<'_>, clobbers: &[Operand], operands: &[Opd]) -> Vec<Opd> {
    let units = &cx.mir.code.units;
    let is_operand =
        |code: u16| operands.iter().flat_map(|opd| opd.range()).any(|unit| units[unit].fixed == code);
    let mut codes: Vec<u16> = clobbers
        .iter()
        .flat_map(|clobber| clobber.code..clobber.code + u16::from(clobber.len))
        .filter(|&code| !is_operand(code))
        .collect();
    codes.sort_unstable();
    codes.dedup();
    codes.into_iter().map(|code| cx.mir.code.fixed_tuple(Operand::new(code, 1))).collect()
}
