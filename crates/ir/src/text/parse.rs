//! Reads a module's declarations from its text.

use wavesmith_support::{Loc, Result, Sources, bail};

use super::cursor::Cursor;
use super::parse_body::parse_body;
use super::properties::{Record, Text};
use crate::module::{Function, Global, Init, InlineAsm, Module, Param, Symbol};
use crate::opcode::Opcode;
use crate::types::Type;

/// Reads a module. The locations in it, and that of an error, are offsets into `text`.
///
/// It checks names, types and the shape of blocks. As with any front end, dominance is left to the first pass.
pub fn parse(text: &str) -> Result<Module> {
    if text.len() >= Sources::LIMIT as usize {
        bail!(Loc(0), "the text exceeds 2 GiB");
    }
    let mut cursor = Cursor::new(text);
    let mut module = Module::default();
    if cursor.eat_word("module") {
        module.parse_properties(&mut cursor)?;
    }
    while !cursor.is_at_end() {
        parse_declaration(&mut cursor, &mut module)?;
    }
    check_references(&module).map_err(|error| module.locations.point_at_input(error))?;
    Ok(module)
}

fn parse_declaration(cursor: &mut Cursor, module: &mut Module) -> Result<()> {
    let loc = cursor.loc();
    if starts_declaration(cursor, "g", module.globals.len(), "global")? {
        let mut global = Global { name: cursor.string()?, loc, ..Global::default() };
        global.parse_properties(cursor)?;
        module.globals.push(global);
    } else if starts_declaration(cursor, "asm", module.inline_asm.len(), "assembly")? {
        let mut assembly = InlineAsm { text: cursor.string()?, ..InlineAsm::default() };
        assembly.parse_properties(cursor)?;
        module.inline_asm.push(assembly);
    } else if starts_declaration(cursor, "sig", module.signatures.len(), "signature")? {
        module.signatures.push(parse_params(cursor)?);
    } else if starts_declaration(cursor, "fn", module.functions.len(), "function")? {
        let function = parse_function(cursor, module, loc)?;
        module.functions.push(function);
    } else {
        return Err(cursor.expected("a property or a declaration"));
    }
    Ok(())
}

/// Takes an opening such as `g2 = global`, whose number has to be `next`.
fn starts_declaration(cursor: &mut Cursor, prefix: &str, next: usize, keyword: &str) -> Result<bool> {
    let start = *cursor;
    let Some(number) = cursor.eat_numbered(prefix) else { return Ok(false) };
    if number as usize != next {
        return Err(start.expected(&format!("`{prefix}{next}`")));
    }
    cursor.expect("=")?;
    cursor.expect_word(keyword)?;
    Ok(true)
}

fn parse_params(cursor: &mut Cursor) -> Result<Vec<Param>> {
    cursor.expect("(")?;
    cursor.list(")", Param::parse)
}

fn parse_function(cursor: &mut Cursor, module: &mut Module, loc: Loc) -> Result<Function> {
    let mut function = Function { name: cursor.string()?, loc, ..Function::default() };
    function.params = parse_params(cursor)?;
    if cursor.eat("->") {
        cursor.expect("(")?;
        function.results = cursor.list(")", Type::parse)?;
    }
    function.parse_properties(cursor)?;
    function.body = parse_body(cursor, &mut module.locations)?;
    check_signature(&function).map_err(|error| module.locations.point_at_input(error))?;
    Ok(function)
}

fn check_signature(function: &Function) -> Result<()> {
    let body = &function.body;
    let Some(entry) = body.block_ids().next() else { return Ok(()) };
    if !body.params(entry).map(|param| body[param].ty).eq(function.params.iter().map(|param| param.ty)) {
        bail!(function.loc, "the parameters of `b0` are not those of the function");
    }
    for inst in body.insts.iter().filter(|inst| inst.op == Opcode::Return) {
        if !body.operands(inst).iter().map(|&result| body[result].ty).eq(function.results.iter().copied()) {
            bail!(inst.loc, "this does not return the function's results");
        }
    }
    Ok(())
}

/// A declaration may come after its uses, so these are checked last.
fn check_references(module: &Module) -> Result<()> {
    let is_declared = |symbol| match symbol {
        Symbol::Function(id) => id.index() < module.functions.len(),
        Symbol::Global(id) => id.index() < module.globals.len(),
    };
    for global in &module.globals {
        if let Init::Data { addresses, .. } = &global.init
            && !addresses.iter().all(|address| is_declared(address.target))
        {
            bail!(global.loc, "this refers to something that is not declared");
        }
    }
    for inst in module.functions.iter().flat_map(|function| &function.body.insts) {
        let is_known = match inst.op {
            Opcode::InlineAsm => inst.assembly() < module.inline_asm.len(),
            Opcode::CallIndirect => inst.signature().is_none_or(|index| index < module.signatures.len()),
            _ => inst.referent().is_none_or(is_declared),
        };
        if !is_known {
            bail!(inst.loc, "this refers to something that is not declared");
        }
    }
    Ok(())
}
