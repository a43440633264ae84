//! Gives a flat pointer parameter the address space that all the function's callers pass.
//!
//! Assumes raw bodies, and that inlining is over. An optimistic fixed point over the module changes the signatures of
//! the functions that only direct calls can reach. Each body is later made to agree, with casts that fold away.

use wavesmith_ir::{Block, Body, Function, Module, Opcode::*, Space, Symbol, Type, Value};
use wavesmith_support::Result;

use crate::env::Env;
use crate::inline::{is_root, signature_matches};
use crate::rewrite::{Hooks, Rewriter};

const FLAT: Type = Type::ptr(Space::FLAT);
/// Each sweep carries a space one call further down.
const MAX_SWEEPS: u32 = 16;
const MAX_STEPS: u32 = 16;

/// For each parameter of each function, `None` while it might still be in any space.
type Spaces = Vec<Vec<Option<Space>>>;

/// The space of a pointer in a function whose parameters have `params`.
fn space_of(body: &Body, params: &[Option<Space>], mut pointer: Value) -> Option<Space> {
    for _ in 0..MAX_STEPS {
        let inst = &body[pointer];
        match inst.op {
            PtrAdd => pointer = inst.args[0],
            Param if body.params(Block(0)).any(|param| param == pointer) => {
                return params[inst.index() as usize];
            }
            AddrSpaceCast => match body[inst.args[0]].ty.space() {
                space @ (Space::GLOBAL | Space::LOCAL | Space::CONSTANT | Space::PRIVATE) => {
                    return Some(space);
                }
                _ => break,
            },
            _ => break,
        }
    }
    Some(Space::FLAT)
}

fn has_flat_param(function: &Function) -> bool {
    function.is_defined()
        && !function.convention.is_entry()
        && function.params.iter().any(|param| param.ty == FLAT)
}

/// Where the fixed point starts, and the direct calls as a caller's number and a value.
fn survey(module: &Module) -> (Spaces, Vec<(usize, Value)>) {
    let mut spaces = Spaces::new();
    for (function, id) in module.functions.iter().zip((0..).map(wavesmith_ir::FunctionId)) {
        let is_open = has_flat_param(function) && !is_root(module, Symbol::Function(id));
        let start = |ty: Type| if is_open && ty == FLAT { None } else { Some(Space::FLAT) };
        spaces.push(function.params.iter().map(|param| start(param.ty)).collect());
    }
    let mut calls = Vec::new();
    for (caller, Function { body, .. }) in module.functions.iter().enumerate() {
        for value in body.block_ids().flat_map(|block| body.values(block)) {
            if body[value].op != Call {
                continue;
            }
            let callee = body[value].function().index();
            if signature_matches(body, value, &module.functions[callee]) {
                calls.push((caller, value));
            } else {
                spaces[callee].fill(Some(Space::FLAT));
            }
        }
        for address in body.insts.iter().filter(|inst| inst.op == FunctionAddr) {
            spaces[address.function().index()].fill(Some(Space::FLAT));
        }
    }
    for global in &module.globals {
        let wavesmith_ir::Init::Data { addresses, .. } = &global.init else { continue };
        for address in addresses {
            if let Symbol::Function(id) = address.target {
                spaces[id.index()].fill(Some(Space::FLAT));
            }
        }
    }
    (spaces, calls)
}

/// Says whether any space has changed.
fn sweep(module: &Module, calls: &[(usize, Value)], spaces: &mut Spaces) -> bool {
    let mut has_changed = false;
    for &(caller, call) in calls {
        let body = &module.functions[caller].body;
        let callee = body[call].function().index();
        for (index, &argument) in body.operands(&body[call]).iter().enumerate() {
            let old = spaces[callee][index];
            if old == Some(Space::FLAT) {
                continue;
            }
            let passed = space_of(body, &spaces[caller], argument);
            let new = if old.is_none() || passed.is_none() || old == passed {
                old.or(passed)
            } else {
                Some(Space::FLAT)
            };
            spaces[callee][index] = new;
            has_changed |= new != old;
        }
    }
    has_changed
}

pub fn narrow_signatures(module: &mut Module) {
    // Assembly may call a function by its name.
    if !module.functions.iter().any(has_flat_param) || !module.module_asm.is_empty() {
        return;
    }
    let (mut spaces, calls) = survey(module);
    if (0..MAX_SWEEPS).all(|_| sweep(module, &calls, &mut spaces)) {
        return;
    }
    for (function, spaces) in module.functions.iter_mut().zip(spaces) {
        for (param, space) in function.params.iter_mut().zip(spaces).filter(|(param, _)| param.ty == FLAT) {
            param.ty = Type::ptr(space.unwrap_or(Space::FLAT));
        }
    }
}

fn is_narrowed(have: Type, wanted: Type) -> bool {
    have == FLAT && wanted != FLAT && wanted.is_ptr() && !wanted.is_vector()
}

/// Makes the body in `rw` agree with the narrowed signatures.
pub fn narrow_in_body(rw: &mut Rewriter, function: &Function, module: &Module, env: &Env) -> Result<()> {
    let body = &rw.src;
    let disagrees = |values: &mut dyn Iterator<Item = Value>, function: &Function| {
        values.zip(&function.params).any(|(value, param)| is_narrowed(body[value].ty, param.ty))
    };
    let mut calls = body.insts.iter().filter(|inst| inst.op == Call);
    let has_work = module.functions.len() > 1
        && (disagrees(&mut body.params(Block(0)), function)
            || calls.any(|call| {
                disagrees(
                    &mut body.operands(call).iter().copied(),
                    &module.functions[call.function().index()],
                )
            }));
    if has_work {
        rw.start_function(env);
        rw.run(&mut Narrow { function, module })?;
    }
    Ok(())
}

struct Narrow<'a> {
    function: &'a Function,
    module: &'a Module,
}

impl Hooks for Narrow<'_> {
    fn function_param(&mut self, rw: &mut Rewriter, param: Value) -> Value {
        rw.out.param(self.function.params[rw.src[param].index() as usize].ty)
    }

    fn start(&mut self, rw: &mut Rewriter) {
        for param in rw.src.params(Block(0)) {
            let new = rw.get(param);
            if is_narrowed(rw.src[param].ty, rw.out.ty(new)) {
                let flat = rw.out.cast_space(FLAT, new);
                rw.set(param, flat);
            }
        }
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        if inst.op != Call {
            return Ok(rw.copy(value));
        }
        let mut arguments = rw.mapped_operands(value);
        for (argument, param) in
            arguments.iter_mut().zip(&self.module.functions[inst.function().index()].params)
        {
            if is_narrowed(rw.out.ty(*argument), param.ty) {
                *argument = rw.out.cast_space(param.ty, *argument);
            }
        }
        Ok(rw.out.emit_pooled(inst, &arguments))
    }
}
