//! Takes apart the pointers that choose between variables, as `std::clamp` does, so that those can be promoted.
//!
//! Assumes canonical control flow. A block parameter that may point to a small alloca becomes a number, which
//! says where it points, and a select on that. An access through such a select becomes a branch between accesses.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Body, Edge, Inst, IntCond, Opcode::*, Value, sign_extend};
use wavesmith_ir_build::Builder;
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};

/// A larger alloca is likely to stay in memory anyway.
const MAX_VARIABLE_BYTES: u32 = 256;
/// How many selects deep a choice is followed.
const MAX_DEPTH: u32 = 4;
/// The number of every pointer that is no variable's.
const ELSEWHERE: i32 = -1;

#[derive(Clone, Copy, PartialEq, Default)]
enum Kind {
    #[default]
    Other,
    /// It points to a fixed place in a small alloca.
    Variable,
    /// It does so in some cases.
    Choice,
}

/// A pointer without its casts and constant offsets, and the sum of those.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    base: Value,
    offset: i64,
}

impl Place {
    fn of(body: &Body, mut base: Value) -> Self {
        let mut offset = 0i64;
        loop {
            let Inst { op, args: [inner, step, _], .. } = body[base];
            match op {
                AddrSpaceCast => {}
                PtrAdd if body[step].op == Const => {
                    offset = offset.wrapping_add(sign_extend(body[step].bits(), body[step].ty.bits()));
                }
                _ => return Self { base, offset },
            }
            base = inner;
        }
    }

    fn is_variable(self, body: &Body) -> bool {
        is_variable(&body[self.base])
    }

    /// The condition and both sides, if it is a select that may give a variable.
    fn sides(self, body: &Body, depth: u32) -> Option<[Value; 3]> {
        let Inst { op: Select, args, .. } = body[self.base] else { return None };
        let inner_depth = depth.checked_sub(1)?;
        let mut sides = args[1..].iter().map(|&side| Self::of(body, side));
        sides.any(|side| side.is_variable(body) || side.sides(body, inner_depth).is_some()).then_some(args)
    }
}

fn is_variable(inst: &Inst) -> bool {
    inst.op == Alloca && inst.stack_slot().bytes <= MAX_VARIABLE_BYTES
}

#[derive(Default)]
pub struct References {
    kinds: Vec<Kind>,
    /// Sorted. What these point to stays in memory, since a call gets them.
    passed: Vec<Value>,
    /// The new places that a parameter may point to. The position of each is its number.
    places: Vec<Place>,
    /// Each old parameter, with each number that it may be given.
    options: Vec<(Value, usize)>,
}

impl References {
    /// Says whether anything is accessed through a choice.
    pub fn plan(&mut self, rw: &mut Rewriter) -> bool {
        if !rw.src.has(|inst| matches!(inst.op, Select | Param) & inst.ty.is_ptr()) {
            return false;
        }
        rw.count_uses();
        self.kinds.clear();
        self.kinds.resize(rw.src.insts.len(), Kind::Other);
        self.places.clear();
        self.options.clear();
        let body = &rw.src;
        let calls = body.insts.iter().filter(|inst| matches!(inst.op, Call | CallIndirect));
        let pointers =
            calls.flat_map(|call| body.operands(call)).filter(|&&operand| body[operand].ty.is_ptr());
        self.passed.clear();
        self.passed.extend(pointers.map(|&pointer| Place::of(body, pointer).base));
        self.passed.sort_unstable();
        let mut has_work = false;
        for block in rw.src.block_ids() {
            for value in rw.src.values(block).filter(|&value| rw.uses.is_live(value)) {
                let inst = &rw.src[value];
                if inst.ty.is_ptr() && !inst.ty.is_vector() && self.passed.binary_search(&value).is_err() {
                    self.kinds[value.index()] = self.kind_of(rw, block, value);
                }
                has_work |= self.is_through_choice(inst);
            }
        }
        has_work
    }

    fn kind_of(&self, rw: &Rewriter, block: Block, pointer: Value) -> Kind {
        let inst = &rw.src[pointer];
        let [first, second, third] = inst.args;
        let may_be_variable = |input: Value| self.kinds[input.index()] != Kind::Other;
        match inst.op {
            Alloca if is_variable(inst) => Kind::Variable,
            AddrSpaceCast => self.kinds[first.index()],
            PtrAdd if rw.src[second].op == Const => self.kinds[first.index()],
            Select if may_be_variable(second) || may_be_variable(third) => Kind::Choice,
            Param if !rw.loops.is_header(block) && rw.incoming(block, pointer).any(may_be_variable) => {
                Kind::Choice
            }
            _ => Kind::Other,
        }
    }

    fn is_through_choice(&self, inst: &Inst) -> bool {
        matches!(inst.op, Load | Store)
            && inst.access().is_plain()
            && self.kinds[inst.args[0].index()] == Kind::Choice
    }

    /// The number of the place that `pointer` gives to `param`, and the pointer itself where it is no variable's.
    fn take_apart(&mut self, b: &mut Builder, param: Value, pointer: Value, depth: u32) -> [Value; 2] {
        let ty = b.ty(pointer);
        let place = Place::of(&b.body, pointer);
        if place.is_variable(&b.body) {
            let known =
                self.options.iter().find(|&&(own, number)| own == param && self.places[number] == place);
            let number = known.map_or(self.places.len(), |&(_, number)| number);
            if known.is_none() {
                self.places.push(place);
                self.options.push((param, number));
            }
            return [b.i32(number as i32), b.undef(ty)];
        }
        let Some([condition, yes, no]) = place.sides(&b.body, depth) else {
            return [b.i32(ELSEWHERE), pointer];
        };
        let [yes, no] = [yes, no].map(|side| {
            let side = b.pointer_add_imm(side, place.offset);
            let side = b.cast_space(ty, side);
            self.take_apart(b, param, side, depth - 1)
        });
        [0, 1].map(|part| b.select(condition, yes[part], no[part]))
    }

    /// Undoes [`Self::take_apart`], once every edge has been seen.
    fn put_together(&mut self, b: &mut Builder, param: Value, number: Value, mut pointer: Value) -> Value {
        let own: SmallVec<[_; 4]> = self.options.extract_if(.., |&mut (own, _)| own == param).collect();
        for (_, option) in own {
            let Place { base, offset } = self.places[option];
            let variable = b.pointer_add_imm(base, offset);
            let variable = b.cast_space(b.ty(pointer), variable);
            let is_chosen = b.icmp_imm(IntCond::Eq, number, option as u64);
            pointer =
                if b.body[pointer].op == Undef { variable } else { b.select(is_chosen, variable, pointer) };
        }
        pointer
    }
}

/// Writes a load or a store once for each side of its pointer.
fn access_each_side(b: &mut Builder, mut access: Inst, depth: u32) -> Value {
    let place = Place::of(&b.body, access.args[0]);
    let Some([condition, yes, no]) = place.sides(&b.body, depth) else { return b.emit(access) };
    let [if_yes, if_no, after] = [(); 3].map(|()| b.new_label());
    let mut values = Vec::new();
    b.branch(condition, (if_yes, &[]), (if_no, &[]));
    for (label, side) in [(if_yes, yes), (if_no, no)] {
        if b.enter(label, &mut values) {
            access.args[0] = b.pointer_add_imm(side, place.offset);
            let value = access_each_side(b, access, depth - 1);
            let loaded: &[Value] = if access.op == Load { &[value] } else { &[] };
            b.jump(after, loaded);
        }
    }
    b.enter(after, &mut values);
    values.first().copied().unwrap_or(Value::NONE)
}

impl Hooks for References {
    /// The variables move to the entry, so that any block can name them.
    fn start(&mut self, rw: &mut Rewriter) {
        for value in (0..rw.src.insts.len()).map(Value::new) {
            if is_variable(&rw.src[value]) && rw.uses.is_live(value) {
                let new = rw.copy(value);
                rw.set(value, new);
            }
        }
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        Ok(if is_variable(&rw.src[value]) {
            rw.get(value)
        } else if self.is_through_choice(&rw.src[value]) {
            let access = rw.mapped(value);
            access_each_side(&mut rw.out, access, MAX_DEPTH)
        } else {
            rw.transfer(value)
        })
    }

    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        for param in rw.src.params(edge.target) {
            if !rw.uses.is_live(param) {
                continue;
            }
            let arg = rw.get(rw.arg(edge, param));
            match self.kinds[param.index()] {
                Kind::Choice => args.extend(self.take_apart(&mut rw.out, param, arg, MAX_DEPTH)),
                _ => args.push(arg),
            }
        }
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        let mut values = values.iter().copied();
        let mut next = || values.next().expect("each parameter has been sent its arguments");
        for param in rw.src.params(block) {
            if rw.uses.is_live(param) {
                let new = match self.kinds[param.index()] {
                    Kind::Choice => self.put_together(&mut rw.out, param, next(), next()),
                    _ => next(),
                };
                rw.set(param, new);
            }
        }
    }
}
