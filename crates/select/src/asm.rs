//! Inline assembly. Its text is assembled once its operands have registers.
//!
//! Every output is treated as written before the inputs are read, which any constraint allows.

use wavesmith_ir::{self as ir, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_support::Result;

use crate::Selector;
use wavesmith_mir::{AsmCall, AsmOperand, Bank, Inst, Kind, Marks, Opd, Payload};

#[derive(Clone, Copy, PartialEq)]
enum Constraint {
    Bank(Bank),
    Register(Operand),
    Immediate,
    /// The same registers as this output.
    Tied(usize),
}

/// Parses `v3`, `s[4:5]` and the named registers.
fn register_named(name: &str, mask_len: u8) -> Option<Operand> {
    let first_code = match name {
        "vcc" => return Some(Operand::new(Operand::VCC_LO, mask_len)),
        "vcc_lo" => return Some(Operand::new(Operand::VCC_LO, 1)),
        "vcc_hi" => return Some(Operand::new(Operand::VCC_HI, 1)),
        "m0" => return Some(Operand::new(Operand::M0, 1)),
        _ => [Bank::Scalar, Bank::Vector, Bank::Accumulator]["sva".find(name.chars().next()?)?].first_code(),
    };
    let range = name[1..].trim_start_matches('[').trim_end_matches(']');
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    let fits = first <= last && last - first < 32 && (first_code > 0 || u16::from(last) < Operand::VCC_LO);
    fits.then(|| Operand::new(first_code + u16::from(first), last - first + 1))
}

impl Selector<'_> {
    fn constraint(&self, text: &str) -> Result<Constraint> {
        let parsed = match text {
            "v" | "^VA" | "VA" => Some(Constraint::Bank(Bank::Vector)),
            "s" | "r" => Some(Constraint::Bank(Bank::Scalar)),
            "a" if self.target.addressable_agprs() > 0 => Some(Constraint::Bank(Bank::Accumulator)),
            "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB" => Some(Constraint::Immediate),
            _ => match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(name) => register_named(name, self.target.mask_len()).map(Constraint::Register),
                None => text.parse().ok().map(Constraint::Tied),
            },
        };
        parsed.map_or_else(|| self.unsupported(format_args!("the constraint `{text}`")), Ok)
    }

    fn constrained_tuple(&mut self, constraint: Constraint, ty: Type) -> Result<Opd> {
        let len = self.width(ty);
        match constraint {
            Constraint::Bank(bank) if len <= 32 && (ty != Type::I1 || bank == Bank::Scalar) => {
                Ok(self.code.tuple(bank, len))
            }
            // In wave32 both halves of `vcc` may still be named together.
            Constraint::Register(register) if register.code == Operand::VCC_LO && len <= 2 => {
                Ok(self.code.fixed_tuple(Operand::new(Operand::VCC_LO, len as u8)))
            }
            Constraint::Register(register) if u32::from(register.len) == len => {
                Ok(self.code.fixed_tuple(register))
            }
            _ => self.unsupported(format_args!("this constraint on an operand of type {ty}")),
        }
    }

    pub(crate) fn inline_asm(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let asm = &self.s.module.inline_asm[inst.assembly()];
        let mut inputs = self.body.operands(inst).iter();
        let start = self.code.insts.len();
        let mut operands = Vec::new();
        let mut outputs = Vec::<(Value, Opd, Constraint)>::new();
        let mut clobbers = Vec::new();
        let mut defs: Vec<Inst> = Vec::new();
        for text in asm.constraints.split(',').filter(|text| !text.is_empty()) {
            if let Some(name) = text.strip_prefix("~{") {
                // Other names, such as `memory` and `scc`, need nothing: no access or flag lives across.
                clobbers.extend(register_named(name.trim_end_matches('}'), self.target.mask_len()));
            } else if let Some(text) = text.strip_prefix('=') {
                let result =
                    if inst.ty == Type::VOID { self.result(value, outputs.len()) } else { Some(value) };
                let constraint = self.constraint(text.trim_start_matches('&'))?;
                let Some(result) = result else { return self.wrong_operands() };
                let register = self.constrained_tuple(constraint, self.ty(result))?;
                outputs.push((result, register, constraint));
                defs.push(Inst::pseudo(Kind::Def, register, &[]));
                operands.push(AsmOperand::Register(register));
            } else {
                let Some(&input) = inputs.next() else { return self.wrong_operands() };
                let constraint = self.constraint(text)?;
                let shared = outputs.iter().position(|output| {
                    output.2 == constraint && matches!(constraint, Constraint::Register(_))
                });
                operands.push(match shared.map_or(constraint, Constraint::Tied) {
                    Constraint::Immediate => {
                        AsmOperand::Constant(ir::sign_extend(self.immediate(input)?, self.ty(input).bits()))
                    }
                    Constraint::Tied(index) => {
                        let Some(&(_, register, _)) =
                            outputs.get(index).filter(|output| output.1.len() == self.width(self.ty(input)))
                        else {
                            return self.wrong_operands();
                        };
                        defs[index] = Inst::copy(register, self.in_bank(input, self.code.bank(register)));
                        AsmOperand::Register(register)
                    }
                    Constraint::Bank(bank) => AsmOperand::Register(self.in_bank(input, bank)),
                    Constraint::Register(_) => {
                        let register = self.constrained_tuple(constraint, self.ty(input))?;
                        let pieces = self.pieces(input);
                        self.fill(register, &pieces);
                        AsmOperand::Register(register)
                    }
                });
            }
        }
        self.emit_asm(
            inst,
            operands,
            defs,
            &outputs.iter().map(|output| output.1).collect::<Vec<_>>(),
            &clobbers,
        );
        for (result, register, _) in outputs {
            // A fixed register must not outlive the statement.
            let copy = self.code.tuple(self.code.bank(register), register.len());
            self.push(Inst::copy(copy, register));
            self.bind(result, copy);
        }
        self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= Marks::PINNED);
        self.note_write(value);
        Ok(())
    }

    fn emit_asm(
        &mut self,
        inst: &ir::Inst,
        operands: Vec<AsmOperand>,
        mut run: Vec<Inst>,
        outputs: &[Opd],
        clobbers: &[Operand],
    ) {
        let registers = operands.iter().enumerate().filter_map(|(index, operand)| match *operand {
            AsmOperand::Register(register) => Some((index as u32, register)),
            AsmOperand::Constant(_) => None,
        });
        let is_named = |this: &Self, clobber: Operand| {
            let mut units = registers.clone().flat_map(|(_, register)| register.range());
            units.any(|unit| this.code.units[unit].fixed == clobber.code)
        };
        // The text may name them too, by the numbers after the operands'.
        let named = clobbers.iter().map(|&clobber| AsmOperand::Register(clobber.into()));
        let all_operands = operands.iter().copied().chain(named).collect();
        // A register may be named twice, or within a range, and gets one unit.
        let mut clobbers: Vec<Operand> = clobbers
            .iter()
            .flat_map(|clobber| (clobber.code..).take(clobber.len.into()).map(|code| Operand::new(code, 1)))
            .filter(|&clobber| !is_named(self, clobber))
            .collect();
        clobbers.sort_by_key(|clobber| clobber.code);
        clobbers.dedup();
        let clobbered: Vec<Opd> =
            clobbers.into_iter().map(|clobber| self.code.fixed_tuple(clobber)).collect();
        run.extend(clobbered.iter().map(|&register| Inst::pseudo(Kind::Def, register, &[])));
        // Before the statement the operands are waited for and their registers noted; after it they
        // are kept apart.
        run.extend(registers.clone().map(|(index, register)| {
            Inst::pseudo(Kind::Use, Opd::NONE, &[register]).with(Payload::AsmOperand(index))
        }));
        let mut statement =
            Inst::pseudo(Kind::Asm, Opd::NONE, &[]).with(Payload::Statement(self.code.asm.len() as u32));
        statement.marks |= Marks::EFFECT;
        run.push(statement);
        for &register in outputs {
            self.code.units[register.range()].iter_mut().for_each(|unit| unit.is_variable = true);
            run.push(Inst::pseudo(Kind::Def, register, &[register]));
        }
        run.extend(
            registers
                .map(|(_, register)| register)
                .chain(clobbered)
                .map(|register| Inst::pseudo(Kind::Use, Opd::NONE, &[register])),
        );
        run.iter_mut().for_each(|inst| inst.marks |= Marks::EFFECT);
        self.push_glued(&run);
        self.code.asm.push(AsmCall::new(inst.assembly(), inst.loc, all_operands));
    }
}
