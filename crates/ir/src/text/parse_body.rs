//! Reads the blocks of a function from their text.
//!
//! A value may be used before it is defined, so operands are first recorded as [`Mention`]s. At the end the
//! constants are put after the entry block's parameters, and each mention is replaced by its value.

use rustc_hash::FxHashMap;
use wavesmith_support::{Diagnostic, Loc, Locations, Position, PositionId, Result, SourceScope, bail};

use super::cursor::Cursor;
use super::names::{Named, flag_named, type_named};
use super::properties::{Text, eat_symbol};
use crate::access::{Access, Alias, AtomicOp, Ordering, Scope};
use crate::condition::{FloatCond, IntCond};
use crate::facts::{Facts, low_mask};
use crate::function::{Block, Body, Unroll};
use crate::ids::FunctionId;
use crate::inst::{Inst, Value};
use crate::intrinsic::Intrinsic;
use crate::opcode::Opcode;
use crate::payload::{Payload, StackSlot};
use crate::rounding::Rounding;
use crate::types::Type;
use crate::well_formed::{has_right_shape, has_right_types, passes_right_arguments};

/// Reads as many blocks as follow. A declaration has none.
pub fn parse_body(cursor: &mut Cursor, locations: &mut Locations) -> Result<Body> {
    let mut parser = Parser {
        locations,
        body: Body::default(),
        definitions: FxHashMap::default(),
        mentions: Vec::new(),
        constants: Vec::new(),
        constant_numbers: FxHashMap::default(),
    };
    while is_at_label(cursor) {
        parser.block(cursor)?;
    }
    parser.resolve_mentions()?;
    check(&parser.body).map_err(|error| parser.locations.point_at_input(error))?;
    Ok(parser.body)
}

/// An operand. Until the end of the body, a [`Value`] in an instruction or an edge indexes these.
#[derive(Clone, Copy)]
enum Mention {
    Name(u32, Loc),
    /// An index into [`Parser::constants`].
    Constant(usize),
}

/// The left side of an instruction, or a block parameter.
struct Definition {
    name: u32,
    loc: Loc,
    ty: Type,
    facts: Facts,
}

struct Parser<'a> {
    locations: &'a mut Locations,
    body: Body,
    definitions: FxHashMap<u32, Value>,
    mentions: Vec<Mention>,
    /// The distinct instructions that have no position.
    constants: Vec<Inst>,
    constant_numbers: FxHashMap<(Opcode, Type, Payload), usize>,
}

fn is_at_label(cursor: &Cursor) -> bool {
    { *cursor }.eat_numbered("b").is_some()
}

fn is_at_operand(cursor: &Cursor) -> bool {
    let word = cursor.peek_word();
    let is_number = word.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    let is_name = { *cursor }.eat_numbered("v").is_some();
    let is_operand =
        is_number || is_name || matches!(word, "_" | "true" | "false") || type_named(word).is_some();
    is_operand && !cursor.is_at_line_end()
}

impl Parser<'_> {
    fn block(&mut self, cursor: &mut Cursor) -> Result<()> {
        let block = self.body.add_block();
        self.body.begin(block);
        cursor.expect_word(&block.to_string())?;
        if cursor.eat("(") {
            for definition in cursor.list(")", parse_definition)? {
                let param = self.body.push_param(block, definition.ty);
                self.body[param].loc = definition.loc;
                self.define(param, &definition)?;
            }
        }
        if cursor.eat_word("unroll") {
            self.body.blocks[block.index()].unroll = parse_unroll(cursor)?;
        }
        cursor.expect(":")?;
        while cursor.eat_word("unused") {
            self.operand(cursor)?;
        }
        loop {
            let value = self.instruction(cursor)?;
            let is_last = self.body[value].op.is_terminator();
            if is_last {
                self.body.end(block);
                self.edges(cursor, block)?;
            }
            let position = self.position(cursor)?;
            self.body[value].loc = self.locations.with_position(self.body[value].loc, position);
            if !cursor.is_at_line_end() {
                return Err(cursor.expected("the end of the line"));
            }
            if is_last {
                return Ok(());
            }
        }
    }

    fn define(&mut self, value: Value, definition: &Definition) -> Result<()> {
        if self.definitions.insert(definition.name, value).is_some() {
            bail!(definition.loc, "`v{}` is defined twice", definition.name);
        }
        self.body.facts.push(definition.facts);
        Ok(())
    }

    /// Reads up to the edges or the location.
    fn instruction(&mut self, cursor: &mut Cursor) -> Result<Value> {
        let loc = cursor.loc();
        let mut definition = None;
        if { *cursor }.eat_numbered("v").is_some() {
            definition = Some(parse_definition(cursor)?);
            cursor.expect("=")?;
        }
        let mut inst = parse_operation(cursor)?.at(loc);
        inst.ty = definition.as_ref().map_or(Type::VOID, |definition| definition.ty);
        inst.flags = parse_flags(cursor);
        let mut operands = Vec::new();
        if is_at_operand(cursor) {
            operands.push(self.operand(cursor)?);
            while cursor.eat(",") {
                operands.push(self.operand(cursor)?);
            }
        }
        inst.payload = parse_payload(cursor, &inst)?;
        let value = if inst.op.is_pooled() {
            self.body.push_pooled(inst, &operands)
        } else if let Some(slots) = inst.args.get_mut(..operands.len()) {
            slots.copy_from_slice(&operands);
            self.body.push(inst)
        } else {
            bail!(loc, "`{}` has too many operands", inst.op.name());
        };
        match definition {
            Some(definition) => self.define(value, &definition)?,
            None => self.body.facts.push(Facts::UNKNOWN),
        }
        Ok(value)
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Result<Value> {
        let loc = cursor.loc();
        if cursor.eat_word("_") {
            return Ok(Value::NONE);
        }
        let mention = match cursor.eat_numbered("v") {
            Some(name) => Mention::Name(name, loc),
            None => {
                let inst = parse_constant(cursor)?.at(loc);
                let number =
                    self.constant_numbers.entry((inst.op, inst.ty, inst.payload)).or_insert_with(|| {
                        self.constants.push(inst);
                        self.constants.len() - 1
                    });
                Mention::Constant(*number)
            }
        };
        self.mentions.push(mention);
        Ok(Value::new(self.mentions.len() - 1))
    }

    fn edges(&mut self, cursor: &mut Cursor, block: Block) -> Result<()> {
        while !cursor.is_at_line_end() && cursor.peek_word() != "at" {
            let mut case = Value::NONE;
            if is_at_operand(cursor) {
                case = self.operand(cursor)?;
                cursor.expect(":")?;
            }
            let target = cursor.eat_numbered("b").ok_or_else(|| cursor.expected("a block"))?;
            let args =
                if cursor.eat("(") { cursor.list(")", |cursor| self.operand(cursor))? } else { Vec::new() };
            self.body.push_edge(block, Block(target), &args, case);
        }
        Ok(())
    }

    /// Reads each `at "file":line:column in "function"`.
    fn position(&mut self, cursor: &mut Cursor) -> Result<PositionId> {
        let mut chain = Vec::new();
        while cursor.eat_word("at") {
            let file = cursor.string()?;
            cursor.expect(":")?;
            let line = cursor.number()?;
            cursor.expect(":")?;
            let column = cursor.number()?;
            cursor.expect_word("in")?;
            let scope = self.locations.intern_scope(SourceScope { file, function: cursor.string()? });
            chain.push(Position { scope, line, column, inlined_at: PositionId::NONE });
        }
        let link = |inlined_at, position| self.locations.intern_position(Position { inlined_at, ..position });
        Ok(chain.into_iter().rev().fold(PositionId::NONE, link))
    }

    fn resolve_mentions(&mut self) -> Result<()> {
        let body = &mut self.body;
        let first_constant = body.blocks.first().map_or(0, |entry| entry.params as usize);
        let shift = self.constants.len() as u32;
        let mut values = Vec::new();
        for &mention in &self.mentions {
            values.push(match mention {
                Mention::Constant(index) => Value::new(first_constant + index),
                Mention::Name(name, loc) => match self.definitions.get(&name) {
                    Some(&value) if value.index() < first_constant => value,
                    Some(&value) => Value(value.0 + shift),
                    None => bail!(loc, "`v{name}` is not defined"),
                },
            });
        }
        let inline =
            body.insts.iter_mut().filter(|inst| !inst.op.is_pooled()).flat_map(|inst| &mut inst.args);
        let cases = body.edges.iter_mut().map(|edge| &mut edge.case);
        for operand in inline.chain(cases).chain(&mut body.pool).filter(|operand| operand.is_some()) {
            *operand = values[operand.index()];
        }
        let facts = self.constants.iter().map(|inst| match inst.op {
            Opcode::Const if Facts::apply_to(inst.ty) => Facts::constant(inst.bits(), inst.ty.bits()),
            _ => Facts::of_type(inst.ty),
        });
        body.facts.splice(first_constant..first_constant, facts);
        body.insts.splice(first_constant..first_constant, self.constants.drain(..));
        for (index, data) in body.blocks.iter_mut().enumerate() {
            data.start += if index == 0 { 0 } else { shift };
            data.end += shift;
        }
        Ok(())
    }
}

fn check(body: &Body) -> Result<()> {
    for block in body.block_ids() {
        if let Some(value) = body.values(block).find(|&value| !has_right_types(body, &body[value])) {
            bail!(
                body[value].loc,
                "the operands do not suit `{}` of {}",
                body[value].op.name(),
                body[value].ty
            );
        }
        let loc = body.terminator(block).loc;
        if !has_right_shape(body, block) {
            bail!(loc, "`{block}` has the wrong number of edges, or a result that does not follow its call");
        }
        for edge in body.edges(block) {
            if !(1..body.blocks.len()).contains(&edge.target.index()) {
                bail!(loc, "no edge can lead to `b{}`", edge.target.0);
            }
            if !passes_right_arguments(body, edge) {
                bail!(loc, "the arguments do not suit the parameters of `{}`", edge.target);
            }
        }
    }
    Ok(())
}

fn parse_unroll(cursor: &mut Cursor) -> Result<Unroll> {
    cursor.expect_with("`never`, `full` or a count", |word| match word {
        "never" => Some(Unroll::Never),
        "full" => Some(Unroll::Full),
        count => count.parse().ok().map(Unroll::Times),
    })
}

/// Reads `v1`, `v1: i32` or `v1: i32 [0..255 zeros 0x3]`.
fn parse_definition(cursor: &mut Cursor) -> Result<Definition> {
    let loc = cursor.loc();
    let name = cursor.eat_numbered("v").ok_or_else(|| cursor.expected("a value"))?;
    let ty = if cursor.eat(":") { Type::parse(cursor)? } else { Type::VOID };
    let mut facts = Facts::of_type(ty);
    if Facts::apply_to(ty) && cursor.eat("[") {
        let (min, max) = cursor.expect_with("a range", |word| {
            let (min, max) = word.split_once("..")?;
            Some((min.parse().ok()?, max.parse().ok()?))
        })?;
        let zeros = if cursor.eat_word("zeros") { cursor.expect_with("a mask", hexadecimal)? } else { 0 };
        cursor.expect("]")?;
        facts = Facts::new(ty.bits(), zeros, min, max);
    }
    Ok(Definition { name, loc, ty, facts })
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

fn parse_constant(cursor: &mut Cursor) -> Result<Inst> {
    let ty = match cursor.eat_with(type_named) {
        Some(ty) => ty,
        None => match cursor.peek_word() {
            "true" | "false" => Type::I1,
            word if word.contains(['.', 'e']) && !word.starts_with("0x") => Type::F32,
            _ => Type::I32,
        },
    };
    if cursor.eat_word("undef") {
        return Ok(Inst::new(Opcode::Undef, ty, &[]));
    }
    if ty.is_ptr()
        && let Some(symbol) = eat_symbol(cursor)
    {
        return Ok(symbol.address(ty));
    }
    let bits =
        cursor.expect_with(&format!("a value or a constant of type {ty}"), |word| constant_bits(ty, word))?;
    Ok(Inst::constant(ty, bits))
}

fn constant_bits(ty: Type, word: &str) -> Option<u64> {
    let mask = low_mask(ty.bits());
    match ty {
        _ if ty.is_vector() || ty == Type::VOID => None,
        _ if word.starts_with("0x") => hexadecimal(word).filter(|&bits| bits <= mask),
        Type::I1 => word.parse::<bool>().ok().map(u64::from),
        Type::F32 => Some(word.parse::<f32>().ok()?.to_bits().into()),
        Type::F64 => Some(word.parse::<f64>().ok()?.to_bits()),
        _ if ty.is_float() => None,
        _ => {
            let number: i128 = word.parse().ok()?;
            // A constant holds 64 bits, so one of a wider type cannot be negative.
            let least = if ty.bits() <= 64 { -1 << (ty.bits() - 1) } else { 0 };
            (least..=mask.into()).contains(&number).then_some(number as u64 & mask)
        }
    }
}

/// Reads the opcode, with the part of the payload that says which operation it is.
fn parse_operation(cursor: &mut Cursor) -> Result<Inst> {
    if cursor.eat("@") {
        let intrinsic = cursor.expect_with("an intrinsic", Intrinsic::named)?;
        return Ok(Inst::new(Opcode::Intrinsic, Type::VOID, &[]).with(intrinsic));
    }
    let has_line =
        |op: &Opcode| !op.is_positionless() && !matches!(op, Opcode::Nop | Opcode::Param | Opcode::Intrinsic);
    let op = cursor.expect_with("an instruction", |word| Opcode::from_name(word).filter(has_line))?;
    let payload = match op {
        Opcode::ICmp => cursor.expect_with("a condition", IntCond::from_name)?.into(),
        Opcode::FCmp => cursor.expect_with("a condition", FloatCond::from_name)?.into(),
        Opcode::Atomic => {
            let op = cursor.expect_with("an atomic operation", AtomicOp::from_name)?;
            Access { op, ..Access::default() }.into()
        }
        Opcode::Call => {
            FunctionId(cursor.eat_numbered("fn").ok_or_else(|| cursor.expected("a function"))?).into()
        }
        Opcode::CallIndirect => Payload::signature(cursor.eat_numbered("sig").map(|index| index as usize)),
        Opcode::InlineAsm => {
            let index = cursor.eat_numbered("asm").ok_or_else(|| cursor.expected("some assembly"))?;
            Payload::assembly(index as usize)
        }
        _ => Payload::NONE,
    };
    Ok(Inst::new(op, Type::VOID, &[]).with(payload))
}

fn parse_flags<F: bitflags::Flags + Copy>(cursor: &mut Cursor) -> F {
    let mut flags = F::empty();
    while let Some(flag) = cursor.eat_with(flag_named) {
        flags.insert(flag);
    }
    flags
}

/// Completes the payload of `inst` with what follows the operands.
fn parse_payload(cursor: &mut Cursor, inst: &Inst) -> Result<Payload> {
    Ok(match inst.op {
        op if op.has_access() => parse_access(cursor, inst.access().op)?.into(),
        Opcode::Intrinsic if cursor.eat_word("class") => {
            let class = cursor.number()?;
            cursor.expect_word("scopes")?;
            let fits = |scopes: &u8| scopes >> Alias::SCOPE_COUNT == 0;
            let scopes = cursor.expect_with("a set of scopes", |word| word.parse().ok().filter(fits))?;
            inst.payload.with_alias(Alias { class, scopes })
        }
        Opcode::Result | Opcode::Extract | Opcode::Insert => {
            cursor.expect("#")?;
            Payload::position(cursor.number()?)
        }
        Opcode::IsFpClass => {
            cursor.expect("#")?;
            Payload::classes(cursor.number()?)
        }
        Opcode::Alloca | Opcode::DynAlloca => {
            cursor.expect_word("size")?;
            let bytes = cursor.number()?;
            StackSlot { bytes, align_log2: parse_alignment(cursor, u64::BITS - 1)? }.into()
        }
        op if op.may_state_rounding() && cursor.eat_word("rounding") => {
            cursor.expect_with("a rounding mode", Rounding::from_name)?.into()
        }
        _ => inst.payload,
    })
}

/// Returns the logarithm.
fn parse_alignment(cursor: &mut Cursor, max_log2: u32) -> Result<u32> {
    cursor.expect_word("align")?;
    let loc = cursor.loc();
    let bytes: u64 = cursor.number()?;
    if !bytes.is_power_of_two() || bytes.ilog2() > max_log2 {
        let message = format!("an alignment is a power of two, and here at most {}", 1u64 << max_log2);
        return Err(Diagnostic::error(loc, message));
    }
    Ok(bytes.ilog2())
}

fn parse_access(cursor: &mut Cursor, op: AtomicOp) -> Result<Access> {
    let mut access = Access { op, ..Access::default() };
    if cursor.eat_word("offset") {
        let fits = |offset: &i32| (-Access::MAX_OFFSET - 1..=Access::MAX_OFFSET).contains(offset);
        access.offset = cursor.expect_with("an offset of 24 bits", |word| word.parse().ok().filter(fits))?;
    }
    access.align_log2 = parse_alignment(cursor, Access::MAX_ALIGN_LOG2)? as u8;
    if let Some(ordering) = cursor.eat_with(Ordering::from_name) {
        access.ordering = ordering;
        access.scope = cursor.expect_with("a scope", Scope::from_name)?;
    }
    if cursor.eat_word("class") {
        access.alias_class = cursor.number()?;
    }
    access.flags = parse_flags(cursor);
    Ok(access)
}
