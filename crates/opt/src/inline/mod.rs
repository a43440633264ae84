//! Inlines calls from the leaves of the call graph up, and drops what nothing reaches.
//!
//! Calls that close a cycle stay, as do those of `noinline` functions and those that would make a
//! caller huge. Bodies are copied raw; the passes that follow clean up.

use wavesmith_ir::{
    Access, Block, BlockData, Body, Convention, Edge, Function, GlobalId, Init, Inline, Inst, Linkage,
    Module, Opcode::*, Space, StackSlot, Symbol, Type, Value,
};

use crate::canonical::end_with_jump;

/// A caller stops growing at this many instructions, unless the callee asks for inlining.
const MAX_CALLER_SIZE: usize = 150_000;
/// Beyond this, even a request is refused, so that a tower of doublings ends.
const MAX_FORCED_CALLER_SIZE: usize = 4_000_000;
/// Each link of a chain of calls gets a copy of all before it, so the whole module has a limit too.
const MAX_COPIED: usize = 16_000_000;

fn references(module: &Module, symbol: Symbol) -> Vec<Symbol> {
    match symbol {
        Symbol::Function(id) => (module.functions[id.index()].body.insts.iter())
            .filter_map(|inst| match inst.op {
                Call | FunctionAddr => Some(Symbol::Function(inst.function())),
                GlobalAddr => Some(Symbol::Global(inst.global())),
                _ => None,
            })
            .collect(),
        Symbol::Global(id) => match &module.globals[id.index()].init {
            Init::Data { addresses, .. } => addresses.iter().map(|address| address.target).collect(),
            _ => Vec::new(),
        },
    }
}

/// Functions, then globals, in one numbering.
fn number(module: &Module, symbol: Symbol) -> usize {
    match symbol {
        Symbol::Function(id) => id.index(),
        Symbol::Global(id) => module.functions.len() + id.index(),
    }
}

/// All that the module's exported symbols reach, each after what it refers to, and whether each function
/// refers to any.
fn reachable(module: &Module) -> (Vec<Symbol>, Vec<bool>) {
    let is_exported = |linkage| matches!(linkage, Linkage::External | Linkage::Weak);
    let functions = (module.functions.iter().zip(0..))
        .filter(|(function, _)| {
            function.is_defined()
                && (is_exported(function.linkage) || function.convention == Convention::Kernel)
        })
        .map(|(_, index)| Symbol::Function(wavesmith_ir::FunctionId(index)));
    let globals = (module.globals.iter().zip(0..))
        .filter(|(global, _)| {
            global.used || is_exported(global.linkage) && !matches!(global.init, Init::External)
        })
        .map(|(_, index)| Symbol::Global(wavesmith_ir::GlobalId(index)));
    let mut seen = vec![false; module.functions.len() + module.globals.len()];
    let mut order = Vec::new();
    let mut may_call = vec![false; seen.len()];
    let mut path = vec![(None, functions.chain(globals).collect::<Vec<_>>().into_iter())];
    while let Some((symbol, rest)) = path.last_mut() {
        if let Some(next) = rest.find(|&next| !std::mem::replace(&mut seen[number(module, next)], true)) {
            let references = references(module, next);
            may_call[number(module, next)] = references.iter().any(|it| matches!(it, Symbol::Function(_)));
            path.push((Some(next), references.into_iter()));
        } else {
            order.extend(*symbol);
            path.pop();
        }
    }
    (order, may_call)
}

pub fn run(module: &mut Module) {
    let (mut order, may_call) = reachable(module);
    let mut is_finished = vec![false; module.functions.len()];
    let mut copied = 0;
    for symbol in &order {
        if let Symbol::Function(id) = symbol {
            let body = &module.functions[id.index()].body;
            if may_call[id.index()]
                && let calls @ [_, ..] = &choose_calls(module, body, &is_finished, &mut copied)[..]
            {
                module.functions[id.index()].body = inline_calls(module, body, calls);
            }
            is_finished[id.index()] = true;
        }
    }
    if copied > 0 {
        order = reachable(module).0;
    }
    if order.len() < module.functions.len() + module.globals.len() {
        keep_only(module, &order);
    }
}

fn keep_only(module: &mut Module, symbols: &[Symbol]) {
    let mut is_kept = vec![false; module.functions.len() + module.globals.len()];
    symbols.iter().for_each(|&symbol| is_kept[number(module, symbol)] = true);
    let (functions, globals) = is_kept.split_at(module.functions.len());
    let renumber = |kept: &[bool]| -> Vec<u32> {
        kept.iter()
            .scan(0, |next, &is_kept| Some(std::mem::replace(next, *next + u32::from(is_kept))))
            .collect()
    };
    let function_ids = renumber(functions);
    let global_ids = renumber(globals);
    let mut functions = functions.iter();
    let mut globals = globals.iter();
    module.functions.retain(|_| functions.next() == Some(&true));
    module.globals.retain(|_| globals.next() == Some(&true));
    for inst in module.functions.iter_mut().flat_map(|function| &mut function.body.insts) {
        match inst.op {
            Call | FunctionAddr => {
                inst.payload = wavesmith_ir::FunctionId(function_ids[inst.function().index()]).into()
            }
            GlobalAddr => inst.payload = GlobalId(global_ids[inst.global().index()]).into(),
            _ => {}
        }
    }
    for global in &mut module.globals {
        if let Init::Data { addresses, .. } = &mut global.init {
            for address in addresses {
                match &mut address.target {
                    Symbol::Function(id) => id.0 = function_ids[id.index()],
                    Symbol::Global(id) => id.0 = global_ids[id.index()],
                }
            }
        }
    }
}

/// Whether the call and the callee agree on every type.
fn signature_matches(body: &Body, call: Value, callee: &Function) -> bool {
    let arguments = body.operands(&body[call]).iter().map(|&argument| body[argument].ty);
    let results =
        body.insts[call.index() + 1..].iter().take_while(|inst| inst.op == Result).map(|inst| inst.ty);
    let results = Some(body[call].ty).filter(|&ty| ty != Type::VOID).into_iter().chain(results);
    arguments.eq(callee.params.iter().map(|param| param.ty)) && results.eq(callee.results.iter().copied())
}

/// In ascending order.
fn choose_calls(module: &Module, body: &Body, is_finished: &[bool], copied: &mut usize) -> Vec<Value> {
    let mut size = body.insts.len();
    let mut is_chosen = |call: Value| {
        let callee = &module.functions[body[call].function().index()];
        let limit = match callee.attributes.inline {
            Inline::Never => return false,
            Inline::Auto => MAX_CALLER_SIZE,
            Inline::Always => MAX_FORCED_CALLER_SIZE,
        };
        let is_possible = is_finished[body[call].function().index()]
            && callee.is_defined()
            && callee.linkage != Linkage::Weak
            && size + callee.body.insts.len() <= limit
            && *copied + callee.body.insts.len() <= MAX_COPIED
            && signature_matches(body, call, callee)
            // Its stack would grow with each call in a loop.
            && callee.body.insts.iter().all(|inst| inst.op != DynAlloca);
        let growth = if is_possible { callee.body.insts.len() } else { 0 };
        size = size + growth;
        *copied = *copied + growth;
        is_possible
    };
    let mut calls: Vec<Value> = body
        .block_ids()
        .flat_map(|block| body.values(block))
        .filter(|&value| body[value].op == Call && is_chosen(value))
        .collect();
    calls.sort_unstable();
    calls
}

/// Appends a copy of `from`, whose values move as `moved` says, and gives the copy's first block.
fn append(to: &mut Body, from: &Body, moved: impl Fn(Value) -> Value) -> Block {
    let first_block = to.blocks.len() as u32;
    let first_edge = to.edges.len() as u32;
    let first_pooled = to.pool.len() as u32;
    let moved = |value: Value| if value.is_some() { moved(value) } else { value };
    to.pool.extend(from.pool.iter().map(|&value| moved(value)));
    for (mut inst, index) in from.insts.iter().copied().zip(0..) {
        if inst.op.is_pooled() {
            inst.args[0].0 += first_pooled;
        } else {
            inst.args = inst.args.map(moved);
        }
        to.insts.resize(moved(Value(index)).index(), Inst::new(Nop, Type::VOID, &[]));
        to.insts.push(inst);
    }
    to.edges.extend(from.edges.iter().map(|edge| Edge {
        target: Block(edge.target.0.wrapping_add(first_block)),
        first_arg: edge.first_arg + first_pooled,
        case: moved(edge.case),
        ..*edge
    }));
    to.blocks.extend(from.blocks.iter().map(|data| BlockData {
        start: if data.start == 0 { moved(Value(0)).0 } else { moved(Value(data.start - 1)).0 + 1 },
        end: moved(Value(data.end - 1)).0 + 1,
        first_edge: data.first_edge + first_edge,
        ..*data
    }));
    Block(first_block)
}

/// Makes the terminator of `block` a jump.
fn redirect(body: &mut Body, block: Block, target: Block, args: &[Value]) {
    let data = &mut body.blocks[block.index()];
    data.first_edge = body.edges.len() as u32;
    data.edge_count = 0;
    body.insts[data.end as usize - 1] = Inst::new(Jump, Type::VOID, &[]);
    body.push_edge(block, target, args, Value::NONE);
}

/// A block that copies the arguments that are passed by value, and enters the callee.
fn add_prologue(body: &mut Body, callee: &Function, entry: Block, mut arguments: Vec<Value>) -> Block {
    let block = body.add_block();
    body.begin(block);
    for (argument, param) in
        arguments.iter_mut().zip(&callee.params).filter(|(_, param)| param.byval_bytes != 0)
    {
        let size = u64::from(param.byval_bytes);
        let mut copy = body.push(
            Inst::new(Alloca, Type::ptr(Space::PRIVATE), &[])
                .with(StackSlot { bytes: size as u32, align_log2: param.align_log2.max(2).into() }),
        );
        let size = body.push(Inst::constant(Type::I32, size));
        body.push(
            Inst::new(MemCpy, Type::VOID, &[copy, *argument, size])
                .with(Access::aligned(1 << param.align_log2)),
        );
        if param.ty != body[copy].ty {
            copy = body.push(Inst::new(AddrSpaceCast, param.ty, &[copy]));
        }
        *argument = copy;
    }
    end_with_jump(body, block, entry, &arguments);
    block
}

fn inline_calls(module: &Module, caller: &Body, calls: &[Value]) -> Body {
    // A free slot before each call becomes the jump that ends the first half of its block.
    let mut slots = vec![0; caller.insts.len()];
    calls.iter().for_each(|call| slots[call.index()] = 1);
    for index in 1..slots.len() {
        slots[index] += slots[index - 1];
    }
    let moved = |value: Value| Value(value.0 + slots[value.index()]);
    let mut body = Body::default();
    append(&mut body, caller, moved);
    body.blocks
        .iter_mut()
        .zip(&caller.blocks)
        .filter(|(_, old)| old.start == 0)
        .for_each(|(new, _)| new.start = 0);
    for block in caller.block_ids() {
        let data = &caller.blocks[block.index()];
        let [first, end] = [data.start, data.end].map(|bound| calls.partition_point(|call| call.0 < bound));
        for &call in calls[first..end].iter().rev() {
            splice(&mut body, block, moved(call), &module.functions[caller[call].function().index()]);
        }
    }
    body
}

/// Splits `block` at `call`, whose results become the parameters of the second half.
fn splice(body: &mut Body, block: Block, call: Value, callee: &Function) {
    let arguments = body.operands(&body[call]).to_vec();
    let first_result = call.0 + u32::from(body[call].ty == Type::VOID);
    body[call] = Inst::new(Nop, Type::VOID, &[]);
    for (&ty, index) in callee.results.iter().zip(0..) {
        body[Value(first_result + index)] = Inst::new(Param, ty, &[]).with_index(index);
    }
    let rest = Block::new(body.blocks.len());
    let whole = body.blocks[block.index()];
    body.blocks.push(BlockData { start: first_result, params: callee.results.len() as u32, ..whole });
    body.blocks[block.index()].end = call.0;
    let base = body.insts.len() as u32;
    let entry = append(body, &callee.body, |value| Value(value.0 + base));
    for exit in (entry.0..body.blocks.len() as u32).map(Block) {
        if body.terminator(exit).op == Return {
            let results = body.operands(body.terminator(exit)).to_vec();
            redirect(body, exit, rest, &results);
        }
    }
    let prologue = add_prologue(body, callee, entry, arguments);
    redirect(body, block, prologue, &[]);
}
