//! GNU inline assembly, rewritten in the syntax that LLVM IR has for it.

use wavesmith_cxx_ast::{Asm, AsmId, ExprId, Program, Ty};
use wavesmith_ir::{AccessFlags, Flags, InlineAsm, Inst, Opcode, Payload, Type, Value};
use wavesmith_support::Result;

use crate::emit::Values;
use crate::place::Place;
use crate::state::Lowering;

/// The operand that `text` starts with, as `0` or `[name]`, and the text after it.
fn operand_index<'t>(program: &Program, asm: &Asm, text: &'t str) -> Option<(usize, &'t str)> {
    let mut operands = asm.outputs.iter().chain(&asm.inputs);
    if let Some(inside) = text.strip_prefix('[') {
        let (wanted, after) = inside.split_once(']')?;
        return Some((operands.position(|operand| program.names.show(operand.name) == wanted)?, after));
    }
    let (digits, after) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let index = digits.parse().ok()?;
    (index < operands.count()).then_some((index, after))
}

/// Turns `%0` and `%[name]` into `${0}`, and `%c0` into `${0:c}`. None if a `%` names no operand.
fn rewritten_text(program: &Program, asm: &Asm) -> Option<String> {
    let escaped = asm.text.replace('$', "$$");
    if asm.is_basic {
        return Some(escaped);
    }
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
            let (index, after) = operand_index(program, asm, after)?;
            text += &if has_modifier { format!("${{{index}:{modifier}}}") } else { format!("${{{index}}}") };
            rest = after;
        }
    }
    Some(text + rest)
}

/// Those of the outputs, the inputs, the outputs that are read too, and the clobbers. None if an output's is wrong.
fn constraints(program: &Program, asm: &Asm) -> Option<String> {
    let mut all = Vec::new();
    for output in &asm.outputs {
        all.push(format!("={}", output.constraint.strip_prefix(['=', '+'])?));
    }
    for input in &asm.inputs {
        let tied = operand_index(program, asm, &input.constraint);
        all.push(tied.map_or_else(|| input.constraint.clone(), |(index, _)| index.to_string()));
    }
    let updated = asm.outputs.iter().enumerate().filter(|(_, output)| output.constraint.starts_with('+'));
    all.extend(updated.map(|(index, _)| index.to_string()));
    all.extend(asm.clobbers.iter().map(|clobber| format!("~{{{clobber}}}")));
    Some(all.join(","))
}

impl Lowering<'_> {
    /// A small class or array goes in registers as an integer.
    fn register_type(&self, ty: Ty) -> Result<Type> {
        match (self.program().is_aggregate(ty), self.program().size_of(ty)) {
            (false, _) if !ty.is_void() => Ok(self.type_of(ty)),
            (true, size @ (1 | 2 | 4 | 8)) => Ok(Type::int(8 * size as u32)),
            (true, size @ (12 | 16 | 32)) => Ok(Type::I32.with_lanes(size as u32 / 4)),
            _ => Err(self.error(format!("`{}` does not fit a register", self.program().show(ty)))),
        }
    }

    fn read_register(&mut self, place: Place, ty: Ty) -> Result<Value> {
        if !self.program().is_aggregate(ty) {
            return self.read(place, ty);
        }
        let address = self.address_of(place)?;
        Ok(self.load_from(self.register_type(ty)?, address, AccessFlags::empty()))
    }

    fn asm_input(&mut self, id: ExprId) -> Result<Value> {
        let expr = self.program()[id];
        self.register_type(expr.ty)?;
        if !self.program().is_aggregate(expr.ty) {
            return self.value(id);
        }
        let object = self.temporary(id)?;
        self.read_register(object.into(), expr.ty)
    }

    pub fn inline_asm(&mut self, id: AsmId) -> Result<()> {
        let loc = self.b.loc;
        let program = self.program();
        let asm = &program[id];
        let text =
            rewritten_text(program, asm).ok_or_else(|| self.error("a `%` in this text names no operand"))?;
        let constraints = constraints(program, asm)
            .ok_or_else(|| self.error("an output's constraint starts with `=` or `+`"))?;
        let side_effects = asm.is_volatile || asm.outputs.is_empty();
        let outputs: Vec<_> =
            asm.outputs.iter().map(|output| (output.value, output.constraint.starts_with('+'))).collect();
        let inputs: Vec<_> = asm.inputs.iter().map(|input| input.value).collect();

        let mut places = Vec::new();
        let mut results = Vec::new();
        let mut updated = Values::new();
        for (output, is_read) in outputs {
            let ty = self.program()[output].ty;
            let place = self.place(output)?;
            results.push(self.register_type(ty)?);
            if is_read {
                updated.push(self.read_register(place, ty)?);
            }
            places.push((place, ty));
        }
        let mut operands =
            inputs.into_iter().map(|input| self.asm_input(input)).collect::<Result<Values>>()?;
        operands.extend(updated);

        self.b.loc = loc;
        let call = Inst::new(Opcode::InlineAsm, Type::VOID, &[])
            .with(Payload::assembly(self.module.inline_asm.len()));
        self.module.inline_asm.push(InlineAsm { text, constraints, side_effects });
        for ((place, ty), value) in
            places.into_iter().zip(self.b.call(call.with_flags(Flags::CONVERGENT), &operands, &results))
        {
            if self.program().is_aggregate(ty) {
                let address = self.address_of(place)?;
                self.store_to(address, value, AccessFlags::empty());
            } else {
                self.write(place, ty, value)?;
            }
        }
        Ok(())
    }
}
