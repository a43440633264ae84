//! GNU inline assembly, rewritten in the syntax that LLVM IR has for it.

use wavesmith_ir::{Flags, InlineAsm, Inst, Opcode, Payload, Type};
use wavesmith_support::Result;

use super::{At, Expr, Parser};
use crate::token::Name;

struct Operand {
    name: Name,
    constraint: String,
    value: Expr,
}

impl Parser<'_> {
    pub(super) fn asm_statement(&mut self) -> Result<()> {
        let is_volatile = self.eat("volatile");
        self.expect("(")?;
        let (at, template) = (self.at(), self.text()?);
        let (mut sections, mut clobbers, mut section) = ([Vec::new(), Vec::new()], Vec::new(), 0);
        while !self.eat(")") {
            match (self.peek().text(), section) {
                (colons @ (":" | "::"), _) => (section, self.pos) = (section + colons.len(), self.pos + 1),
                (",", 1..) => self.pos += 1,
                (_, 1 | 2) => sections[section - 1].push(self.asm_operand()?),
                (_, 3) => clobbers.push(format!("~{{{}}}", self.text()?)),
                _ => return Err(self.expected("`)`")),
            }
        }
        let [outputs, inputs] = &sections;
        let names: Vec<_> = outputs.iter().chain(inputs).map(|operand| operand.name).collect();
        let text =
            if section == 0 { template.replace('$', "$$") } else { self.asm_text(&template, &names, at)? };
        let (mut constraints, mut operands, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for output in outputs {
            let rest = output.constraint.strip_prefix(['=', '+']);
            let rest = rest.ok_or_else(|| {
                self.error(output.value.at, "an output's constraint starts with `=` or `+`")
            })?;
            constraints.push(format!("={rest}"));
            results.push(self.asm_type(output.value)?);
        }
        let tied = outputs.iter().enumerate().filter(|(_, output)| output.constraint.starts_with('+'));
        let read = inputs.iter().map(|input| (input.constraint.clone(), input.value));
        for (constraint, value) in read.chain(tied.map(|(index, output)| (index.to_string(), output.value))) {
            constraints.push(constraint);
            operands.push(self.rvalue(value)?.1);
        }
        constraints.append(&mut clobbers);
        self.locate(at);
        let call = Inst::new(Opcode::InlineAsm, Type::VOID, &[])
            .with(Payload::assembly(self.module.inline_asm.len()));
        let side_effects = is_volatile || outputs.is_empty();
        self.module.inline_asm.push(InlineAsm { text, constraints: constraints.join(","), side_effects });
        for (output, value) in
            outputs.iter().zip(self.code.call(call.with_flags(Flags::CONVERGENT), &operands, &results))
        {
            self.assign(output.value, Expr::value(output.value.ty.plain(), at, value))?;
        }
        self.expect(";")
    }

    fn asm_type(&self, output: Expr) -> Result<Type> {
        let ty = self.types.ir(output.ty);
        if ty == Type::VOID || output.ty.is_aggregate() {
            Err(self.type_error(output.at, "{} does not fit a register", output.ty))
        } else {
            Ok(ty)
        }
    }

    fn asm_operand(&mut self) -> Result<Operand> {
        let mut name = Name::NONE;
        if self.eat("[") {
            name = self.identifier()?;
            self.expect("]")?;
        }
        let constraint = self.text()?;
        self.expect("(")?;
        let value = self.expression()?;
        self.expect(")").map(|()| Operand { name, constraint, value })
    }

    /// Turns `%0` and `%[name]` into `${0}`, and `%c0` into `${0:c}`.
    fn asm_text(&self, template: &str, names: &[Name], at: At) -> Result<String> {
        let escaped = template.replace('$', "$$");
        let mut text = String::new();
        let mut rest = &*escaped;
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            if after.starts_with(['%', '{', '|', '}']) {
                text += &after[..1];
                rest = &after[1..];
            } else if let Some(after) = after.strip_prefix('=') {
                text += "${:uid}";
                rest = after;
            } else {
                let has_modifier = after.starts_with(|letter: char| letter.is_ascii_alphabetic());
                let (modifier, after) = after.split_at(usize::from(has_modifier));
                let Some((index, after)) = self.asm_operand_index(after, names) else {
                    return Err(self.error(at, "a `%` in this text names no operand"));
                };
                text +=
                    &if has_modifier { format!("${{{index}:{modifier}}}") } else { format!("${{{index}}}") };
                rest = after;
            }
        }
        Ok(text + rest)
    }

    /// The operand that `text` starts with, as `0` or `[name]`, and the text after it.
    fn asm_operand_index<'t>(&self, text: &'t str, names: &[Name]) -> Option<(usize, &'t str)> {
        if let Some(inside) = text.strip_prefix('[') {
            let (wanted, after) = inside.split_once(']')?;
            return Some((names.iter().position(|&name| self.names.show(name) == wanted)?, after));
        }
        let (digits, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let index = digits.parse().ok()?;
        (index < names.len()).then_some((index, after))
    }
}
