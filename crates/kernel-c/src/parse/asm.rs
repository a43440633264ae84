//! GNU inline assembly, rewritten in the syntax that LLVM IR has for it.

use wavesmith_ir::{Flags, InlineAsm, Inst, Opcode, Type};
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
        let call =
            Inst::new(Opcode::InlineAsm, Type::VOID, &[]).with_imm(self.module.inline_asm.len() as u64);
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

    /// Turns `%0` and `%[name]` into `$0`.
    fn asm_text(&self, template: &str, names: &[Name], at: At) -> Result<String> {
        let (mut text, escaped) = (String::new(), template.replace('$', "$$"));
        let mut rest = &*escaped;
        while let Some((before, after)) = rest.split_once('%') {
            text += before;
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let replacement = match after.strip_prefix('[').and_then(|after| after.split_once(']')) {
                Some((wanted, after)) => names
                    .iter()
                    .position(|&name| self.names.show(name) == wanted)
                    .map(|index| (format!("${index}"), after)),
                None if after.starts_with('%') => Some(("%".into(), &after[1..])),
                None if after.starts_with('=') => Some(("${:uid}".into(), &after[1..])),
                None => after[..digits]
                    .parse()
                    .ok()
                    .filter(|&index: &usize| index < names.len())
                    .map(|index| (format!("${index}"), &after[digits..])),
            };
            let (replacement, after) =
                replacement.ok_or_else(|| self.error(at, "a `%` in this text names no operand"))?;
            (text, rest) = (text + &replacement, after);
        }
        Ok(text + rest)
    }
}
