//! Prints modules and bodies. It must cope with faulty bodies too, since it shows them to whoever debugs.

use std::fmt::{Display, Formatter, Result, Write};

use rustc_hash::FxHashSet;
use wavesmith_support::{Loc, Locations};

use super::names::Named;
use super::properties::{Record, Text, print_list};
use crate::access::{Access, Alias, Ordering, Scope};
use crate::facts::{Facts, sign_extend};
use crate::function::{Block, Body, Edge, Unroll};
use crate::inst::{Inst, Value};
use crate::module::{Function, Module};
use crate::opcode::Opcode;
use crate::types::Type;

/// What to print besides the code.
#[derive(Clone, Copy, Default)]
pub struct Details {
    /// The range and zero bits of each integer, which the middle end has worked out.
    pub facts: bool,
    pub locations: bool,
}

/// Displays whatever the closure writes.
struct Printed<F>(F);

impl<F: Fn(&mut Formatter<'_>) -> Result> Display for Printed<F> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0(f)
    }
}

impl Module {
    pub fn display(&self, details: Details) -> impl Display {
        Printed(move |f: &mut Formatter<'_>| print_module(f, self, details))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        print_module(f, self, Details::default())
    }
}

impl Display for Body {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        BodyPrinter::new(self).blocks(f)
    }
}

impl Body {
    /// One instruction, with the names that it has in the text of the whole body.
    pub fn display_inst(&self, value: Value) -> impl Display {
        Printed(move |f: &mut Formatter<'_>| BodyPrinter::new(self).instruction(f, value))
    }
}

fn print_module(f: &mut Formatter<'_>, module: &Module, details: Details) -> Result {
    let header = Printed(|f: &mut Formatter<'_>| module.print_properties(f, "module ")).to_string();
    if !header.is_empty() {
        writeln!(f, "{header}")?;
    }
    for (index, global) in module.globals.iter().enumerate() {
        write!(f, "g{index} = global ")?;
        global.name.print(f)?;
        global.print_properties(f, " ")?;
        writeln!(f)?;
    }
    for (index, assembly) in module.inline_asm.iter().enumerate() {
        write!(f, "asm{index} = assembly ")?;
        assembly.text.print(f)?;
        assembly.print_properties(f, " ")?;
        writeln!(f)?;
    }
    for (index, params) in module.signatures.iter().enumerate() {
        write!(f, "sig{index} = signature ")?;
        print_list(f, ['(', ')'], params)?;
        writeln!(f)?;
    }
    for (index, function) in module.functions.iter().enumerate() {
        write!(f, "fn{index} = function ")?;
        print_signature(f, function)?;
        let mut printer = BodyPrinter::new(&function.body);
        printer.shows_facts = details.facts;
        printer.locations = details.locations.then_some(&module.locations);
        printer.blocks(f)?;
    }
    Ok(())
}

fn print_signature(f: &mut Formatter<'_>, function: &Function) -> Result {
    function.name.print(f)?;
    f.write_char(' ')?;
    print_list(f, ['(', ')'], &function.params)?;
    if !function.results.is_empty() {
        f.write_str(" -> ")?;
        print_list(f, ['(', ')'], &function.results)?;
    }
    function.print_properties(f, " ")?;
    writeln!(f)
}

struct BodyPrinter<'a> {
    body: &'a Body,
    /// What each value is called. Names count up through the text, so deleted instructions leave no gaps.
    names: Vec<Value>,
    shows_facts: bool,
    locations: Option<&'a Locations>,
}

fn has_line(inst: &Inst) -> bool {
    inst.op != Opcode::Nop && !inst.op.is_positionless()
}

impl<'a> BodyPrinter<'a> {
    fn new(body: &'a Body) -> Self {
        let has_results = |value: Value| {
            let next = body.insts.get(value.index() + 1);
            next.is_some_and(|next| next.op == Opcode::Result && next.args[0] == value)
        };
        let named = (body.block_ids().flat_map(|block| body.values(block)))
            .filter(|&value| has_line(&body[value]) && (body[value].ty != Type::VOID || has_results(value)));
        let mut names = vec![Value::NONE; body.insts.len()];
        for (number, value) in named.enumerate() {
            names[value.index()] = Value::new(number);
        }
        Self { body, names, shows_facts: false, locations: None }
    }

    fn blocks(&self, f: &mut Formatter<'_>) -> Result {
        for block in self.body.block_ids() {
            self.label(f, block)?;
            if block == Block(0) {
                self.unused_addresses(f)?;
            }
            for value in self.body.values(block).skip(self.body.params(block).len()) {
                let inst = &self.body[value];
                if !has_line(inst) {
                    continue;
                }
                f.write_str("  ")?;
                self.instruction(f, value)?;
                if inst.op.is_terminator() {
                    self.body.edges(block).iter().try_for_each(|edge| self.edge(f, edge))?;
                }
                self.location(f, inst.loc)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }

    /// Even an address that nothing uses keeps its symbol in the module, so it has to be in the text.
    fn unused_addresses(&self, f: &mut Formatter<'_>) -> Result {
        let body = self.body;
        let address = |value: Value| {
            let inst = body.insts.get(value.index()).filter(|inst| inst.op.is_positionless())?;
            inst.referent()
        };
        let operands = (body.block_ids().flat_map(|block| body.values(block)))
            .flat_map(|value| body.operands(&body[value]));
        let args = body.block_ids().flat_map(|block| body.edges(block)).flat_map(|edge| body.edge_args(edge));
        let mut shown: FxHashSet<_> = operands.chain(args).filter_map(|&value| address(value)).collect();
        for value in (0..body.insts.len()).map(Value::new) {
            if address(value).is_some_and(|symbol| shown.insert(symbol)) {
                f.write_str("  unused ")?;
                self.operand(f, value)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }

    fn label(&self, f: &mut Formatter<'_>, block: Block) -> Result {
        let data = &self.body.blocks[block.index()];
        write!(f, "{block}")?;
        for (index, param) in self.body.params(block).enumerate() {
            f.write_str(if index == 0 { "(" } else { ", " })?;
            self.definition(f, param)?;
        }
        if data.params > 0 {
            f.write_char(')')?;
        }
        match data.unroll {
            Unroll::Auto => writeln!(f, ":"),
            Unroll::Never => writeln!(f, " unroll never:"),
            Unroll::Full => writeln!(f, " unroll full:"),
            Unroll::Times(times) => writeln!(f, " unroll {times}:"),
        }
    }

    fn definition(&self, f: &mut Formatter<'_>, value: Value) -> Result {
        let ty = self.body[value].ty;
        write!(f, "{}", self.names[value.index()])?;
        if ty != Type::VOID {
            write!(f, ": {ty}")?;
        }
        let facts = self.body.facts(value);
        if self.shows_facts && Facts::apply_to(ty) && facts != Facts::UNKNOWN && facts != Facts::of_type(ty) {
            print_facts(f, facts, ty.bits())?;
        }
        Ok(())
    }

    fn instruction(&self, f: &mut Formatter<'_>, value: Value) -> Result {
        let inst = &self.body[value];
        if self.names[value.index()].is_some() {
            self.definition(f, value)?;
            f.write_str(" = ")?;
        }
        print_operation(f, inst)?;
        print_flags(f, inst.flags)?;
        let operands = self.body.operands(inst);
        let used = operands.iter().rposition(|operand| operand.is_some()).map_or(0, |last| last + 1);
        if used > 0 {
            f.write_char(' ')?;
            self.operands(f, &operands[..used])?;
        }
        print_payload(f, inst)
    }

    fn operands(&self, f: &mut Formatter<'_>, values: &[Value]) -> Result {
        for (index, &value) in values.iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            self.operand(f, value)?;
        }
        Ok(())
    }

    fn operand(&self, f: &mut Formatter<'_>, value: Value) -> Result {
        let Some(inst) = self.body.insts.get(value.index()) else { return f.write_char('_') };
        match inst.op {
            Opcode::Const => print_constant(f, inst.ty, inst.bits()),
            Opcode::Undef => write!(f, "{} undef", inst.ty),
            Opcode::GlobalAddr => write!(f, "{} {}", inst.ty, inst.global()),
            Opcode::FunctionAddr => write!(f, "{} {}", inst.ty, inst.function()),
            _ if self.names[value.index()].is_none() => f.write_str("<deleted>"),
            _ => write!(f, "{}", self.names[value.index()]),
        }
    }

    fn edge(&self, f: &mut Formatter<'_>, edge: &Edge) -> Result {
        f.write_char(' ')?;
        if edge.case.is_some() {
            self.operand(f, edge.case)?;
            f.write_char(':')?;
        }
        write!(f, "{}", edge.target)?;
        if edge.arg_count != 0 {
            f.write_char('(')?;
            self.operands(f, self.body.edge_args(edge))?;
            f.write_char(')')?;
        }
        Ok(())
    }

    fn location(&self, f: &mut Formatter<'_>, loc: Loc) -> Result {
        let Some(locations) = self.locations else { return Ok(()) };
        for position in locations.chain(loc) {
            let scope = locations.scope(position.scope);
            f.write_str(" at ")?;
            scope.file.print(f)?;
            write!(f, ":{}:{} in ", position.line, position.column)?;
            scope.function.print(f)?;
        }
        Ok(())
    }
}

fn print_facts(f: &mut Formatter<'_>, facts: Facts, bits: u32) -> Result {
    write!(f, " [{}..{}", facts.signed_min(), facts.signed_max())?;
    let implied_by_range = Facts::new(bits, 0, facts.signed_min(), facts.signed_max()).known_zeros();
    let zeros = facts.known_zeros() & !implied_by_range;
    if zeros != 0 {
        write!(f, " zeros {zeros:#x}")?;
    }
    f.write_char(']')
}

/// Floats that are not finite are written as bits, which keeps the payload of a NaN.
fn print_constant(f: &mut Formatter<'_>, ty: Type, bits: u64) -> Result {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match ty {
        Type::I1 => write!(f, "{}", bits != 0),
        Type::I32 => write!(f, "{}", bits as i32),
        Type::F32 if single.is_finite() => write!(f, "{single:?}"),
        Type::F64 if double.is_finite() => write!(f, "f64 {double:?}"),
        _ if ty.is_int() && ty.bits() <= 64 => write!(f, "{ty} {}", sign_extend(bits, ty.bits())),
        _ => write!(f, "{ty} {bits:#x}"),
    }
}

/// The opcode, with the part of the payload that says which operation it is.
fn print_operation(f: &mut Formatter<'_>, inst: &Inst) -> Result {
    if let Some(intrinsic) = inst.intrinsic() {
        return write!(f, "@{}", intrinsic.name());
    }
    f.write_str(inst.op.name())?;
    match inst.op {
        Opcode::ICmp => write!(f, " {}", inst.int_cond().name()),
        Opcode::FCmp => write!(f, " {}", inst.float_cond().name()),
        Opcode::Atomic => write!(f, " {}", inst.access().op.name()),
        Opcode::Call => write!(f, " {}", inst.function()),
        Opcode::CallIndirect => inst.signature().map_or(Ok(()), |index| write!(f, " sig{index}")),
        Opcode::InlineAsm => write!(f, " asm{}", inst.assembly()),
        _ => Ok(()),
    }
}

fn print_flags(f: &mut Formatter<'_>, flags: impl bitflags::Flags) -> Result {
    flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
}

/// The part of the payload that follows the operands.
fn print_payload(f: &mut Formatter<'_>, inst: &Inst) -> Result {
    match inst.op {
        op if op.has_access() => print_access(f, inst.access()),
        Opcode::Intrinsic if inst.alias() != Alias::default() => {
            write!(f, " class {} scopes {}", inst.alias().class, inst.alias().scopes)
        }
        Opcode::Result | Opcode::Extract | Opcode::Insert => write!(f, " #{}", inst.index()),
        Opcode::IsFpClass => write!(f, " #{}", inst.classes()),
        Opcode::Alloca | Opcode::DynAlloca => {
            let slot = inst.stack_slot();
            write!(f, " size {} align {}", slot.bytes, 1u64 << slot.align_log2)
        }
        _ => inst.rounding().map_or(Ok(()), |rounding| write!(f, " rounding {}", rounding.name())),
    }
}

fn print_access(f: &mut Formatter<'_>, access: Access) -> Result {
    if access.offset != 0 {
        write!(f, " offset {}", access.offset)?;
    }
    write!(f, " align {}", 1 << access.align_log2)?;
    if access.ordering != Ordering::NotAtomic || access.scope != Scope::default() {
        write!(f, " {} {}", access.ordering.name(), access.scope.name())?;
    }
    if access.alias_class != 0 {
        write!(f, " class {}", access.alias_class)?;
    }
    print_flags(f, access.flags)
}
