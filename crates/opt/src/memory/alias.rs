//! Sorts pointers into classes that never overlap, and finds the loads that nothing can have written.
//!
//! Each `noalias` argument, LDS variable and alloca has a class, which its derived pointers inherit.
//! If any accessed pointer of a space has no known origin, that space becomes one class.

use wavesmith_ir::{
    AccessFlags, Alias, Block, Body, Effect, Function, Inst, Intrinsic, KernelArg, Module, Opcode, Opcode::*,
    Scope, Space, Type, Value,
};

use super::effects::Effects;
use crate::env::Env;
use crate::rewrite::Rewriter;

/// It may overlap every other class.
pub const ANY: u8 = 0;
// Whole address spaces.
const GLOBAL: u8 = 1;
const LOCAL: u8 = 2;
const PRIVATE: u8 = 3;
/// Global variables, and what a kernel's arguments point to unless they are `noalias`.
const SHARED_ARGUMENTS: u8 = 4;
/// The LDS whose size the dispatch gives.
const DYNAMIC_LOCAL: u8 = 5;
const CONSTANT: u8 = 6;
/// Each class from here on is one object.
const FIRST_OBJECT: u8 = 7;
/// A pointer that is null or undefined, and so takes any class.
const UNSET: u8 = u8::MAX;
/// A position that no instruction has.
const NEVER: u32 = u32::MAX;
const MAX_SWEEPS: u32 = 6;

#[derive(Clone, Copy)]
struct Class {
    /// The class of its whole space.
    space: u8,
    /// What accesses to it are labelled with.
    label: u8,
    origin: Value,
    is_read_only: bool,
    /// The first position at which a load may see a write of this dispatch.
    written_from: u32,
}

#[derive(Default)]
pub struct Aliases {
    class_of: Vec<u8>,
    classes: Vec<Class>,
    pub effects: Effects,
}

/// The argument that `inst` loads, if any.
pub fn kernel_argument<'a>(body: &Body, function: &'a Function, inst: &Inst) -> Option<&'a KernelArg> {
    if inst.op != Load {
        return None;
    }
    let pointer = &body[inst.args[0]];
    let (base, offset) = if pointer.op == PtrAdd {
        (&body[pointer.args[0]], body.constant(pointer.args[1])?)
    } else {
        (pointer, 0)
    };
    let offset = offset.wrapping_add(inst.access().offset as u64);
    let arguments = &function.kernel_args;
    let index = arguments.binary_search_by_key(&offset, |argument| argument.offset.into()).ok()?;
    (base.intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR)).then_some(&arguments[index])
}

fn whole(space: Space) -> u8 {
    match space {
        Space::FLAT => ANY,
        Space::LOCAL | Space::REGION => LOCAL,
        Space::PRIVATE => PRIVATE,
        _ => GLOBAL,
    }
}

impl Aliases {
    /// Labels every access in `rw.src`, and marks the invariant loads.
    pub fn run(&mut self, rw: &mut Rewriter, function: &Function, module: &Module, env: &Env) {
        self.classes.clear();
        self.classes.extend([ANY, GLOBAL, LOCAL, PRIVATE, GLOBAL, LOCAL, CONSTANT].into_iter().zip(0..).map(
            |(space, label)| Class {
                space,
                label,
                origin: Value::NONE,
                is_read_only: label == CONSTANT,
                written_from: NEVER,
            },
        ));
        self.class_of.clear();
        self.class_of.resize(rw.src.insts.len(), UNSET);
        let never_settles = (0..MAX_SWEEPS).all(|_| self.sweep(rw, function, module));
        if never_settles {
            self.class_of.fill(ANY);
        }
        self.effects.find(&rw.src);
        self.find_writes(rw);
        let body = &mut rw.src;
        for block in body.block_ids() {
            for (&value, position) in self.effects.of(block).iter().zip(self.effects.start_of(block)..) {
                if matches!(body[value].op, Load | Store | Atomic | CmpXchg) {
                    let class = self.classes[usize::from(self.class(body, body[value].args[0]))];
                    let inst = &mut body[value];
                    inst.set_alias(Alias { class: class.label, ..inst.alias() });
                    let is_unwritten = class.is_read_only
                        || env.is_kernel && class.space == GLOBAL && position < class.written_from;
                    if inst.op == Load && is_unwritten && inst.access().is_plain() {
                        let mut flags = inst.access().flags | AccessFlags::INVARIANT;
                        flags.set(AccessFlags::READ_ONLY, class.is_read_only || class.written_from == NEVER);
                        inst.set_access_flags(flags);
                    }
                } else if body[value].op == Opcode::Intrinsic {
                    self.label_intrinsic(body, value);
                }
            }
        }
    }

    /// Labels an intrinsic that has one pointer to LDS, if the origin of that is known.
    fn label_intrinsic(&self, body: &mut Body, value: Value) {
        let is_local = |operand: &&Value| body[**operand].ty == Type::ptr(Space::LOCAL);
        let mut pointers = body.operands(&body[value]).iter().filter(is_local);
        if let (Some(&pointer), None) = (pointers.next(), pointers.next()) {
            let class = self.class(body, pointer);
            let label = if class == LOCAL { ANY } else { self.classes[usize::from(class)].label };
            let alias = Alias { class: label, ..body[value].alias() };
            body[value].set_alias(alias);
        }
    }

    /// The class of a pointer that is accessed.
    #[inline]
    fn class(&self, body: &Body, pointer: Value) -> u8 {
        match (self.class_of[pointer.index()], body[pointer].ty.space()) {
            (_, Space::CONSTANT | Space::CONSTANT32) => CONSTANT,
            (ANY | UNSET, space) | (_, space @ Space::FLAT) => whole(space),
            (class, _) => class,
        }
    }

    fn new_class(&mut self, origin: Value, space: u8, is_read_only: bool) -> u8 {
        let label = self.classes.len() as u8;
        if label == UNSET {
            return ANY;
        }
        self.classes.push(Class { space, label, origin, is_read_only, written_from: NEVER });
        label
    }

    #[inline(never)]
    fn origin_class(&mut self, body: &Body, function: &Function, module: &Module, value: Value) -> u8 {
        let inst = &body[value];
        let space = inst.ty.space();
        match inst.op {
            Undef => UNSET,
            Alloca => self.new_class(value, PRIVATE, false),
            GlobalAddr => {
                let global = &module.globals[inst.global().index()];
                match space {
                    Space::LOCAL if global.size == 0 => DYNAMIC_LOCAL,
                    Space::LOCAL => self.new_class(value, LOCAL, false),
                    _ if global.constant => CONSTANT,
                    _ => SHARED_ARGUMENTS,
                }
            }
            Opcode::Intrinsic if space == Space::CONSTANT => CONSTANT,
            _ => match kernel_argument(body, function, inst).map(|argument| argument.param) {
                _ if space == Space::CONSTANT && inst.op == Load => CONSTANT,
                Some(param) if space == Space::GLOBAL && param.noalias => {
                    let is_same = |class: &&Class| {
                        let origin = &body[class.origin];
                        origin.op == Load
                            && origin.args == inst.args
                            && origin.access().offset == inst.access().offset
                    };
                    let known =
                        self.classes[FIRST_OBJECT.into()..].iter().find(is_same).map(|class| class.label);
                    known.unwrap_or_else(|| self.new_class(value, GLOBAL, param.readonly))
                }
                Some(_) if space == Space::GLOBAL => SHARED_ARGUMENTS,
                Some(_) if space == Space::LOCAL => DYNAMIC_LOCAL,
                _ => ANY,
            },
        }
    }

    #[inline(always)]
    fn class_of_operand(&mut self, body: &Body, function: &Function, module: &Module, value: Value) -> u8 {
        if self.class_of[value.index()] == UNSET && body[value].op.is_positionless() {
            self.class_of[value.index()] = self.origin_class(body, function, module, value);
        }
        self.class_of[value.index()]
    }

    /// Carries classes forwards, and says whether a back edge disagrees with its loop's header.
    fn sweep(&mut self, rw: &Rewriter, function: &Function, module: &Module) -> bool {
        let body = &rw.src;
        let meet = |a: u8, b: u8| {
            if a == UNSET || a == b {
                b
            } else if b == UNSET {
                a
            } else {
                ANY
            }
        };
        let mut is_stale = false;
        for block in body.block_ids() {
            for (value, inst) in body.insts_of(block) {
                if !inst.ty.is_ptr() {
                    continue;
                }
                let mut of = |operand: Value| self.class_of_operand(body, function, module, operand);
                self.class_of[value.index()] = match inst.op {
                    Param if block == Block(0) => ANY,
                    Param => continue,
                    PtrAdd | AddrSpaceCast => of(inst.args[0]),
                    Select => meet(of(inst.args[1]), of(inst.args[2])),
                    _ if inst.intrinsic() == Some(Intrinsic::MAKE_BUFFER_RSRC) => of(body.operands(inst)[0]),
                    _ => match of(value) {
                        UNSET => self.origin_class(body, function, module, value),
                        known => known,
                    },
                };
            }
            for edge in body.edges(block) {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    if body[param].ty.is_ptr() {
                        let class = meet(
                            self.class_of[param.index()],
                            self.class_of_operand(body, function, module, arg),
                        );
                        is_stale |= std::mem::replace(&mut self.class_of[param.index()], class) != class
                            && edge.target <= block;
                    }
                }
            }
        }
        is_stale
    }

    #[inline]
    fn write(&mut self, class: u8, position: u32) {
        let written_from = &mut self.classes[usize::from(class)].written_from;
        *written_from = position.min(*written_from);
    }

    /// Finds the first write to each class.
    fn find_writes(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        let effects = std::mem::take(&mut self.effects);
        let mut loop_start = 0;
        let mut acquired_from = NEVER;
        let mut far_acquire_from = NEVER;
        // For `ANY` and each whole space: whether a pointer of unknown origin is accessed in it.
        let mut is_vague = [false; 4];
        for block in body.block_ids() {
            let depth = rw.loops.depth(block);
            if depth == 1 && rw.loops.is_header(block) {
                loop_start = effects.start_of(block);
            }
            for (&value, next) in effects.of(block).iter().zip(effects.start_of(block)..) {
                let inst = &body[value];
                // A write anywhere in a loop may come before every load in it.
                let position = if depth == 0 { next } else { loop_start };

                match inst.op {
                    Load | Store | Atomic | CmpXchg | Fence => {
                        let access = inst.access();
                        if access.ordering.acquires() {
                            acquired_from = acquired_from.min(position);
                            if matches!(access.scope, Scope::Cluster | Scope::Agent | Scope::System) {
                                far_acquire_from = far_acquire_from.min(position);
                            }
                        }
                        if inst.op != Fence {
                            let class = self.class(body, inst.args[0]);
                            if let Some(vague) = is_vague.get_mut(usize::from(class)) {
                                *vague = true;
                            }
                            if inst.op != Load {
                                self.write(class, position);
                            }
                        }
                    }
                    Call | CallIndirect | InlineAsm => self.write(ANY, position),
                    Opcode::Intrinsic => match inst.effect().unwrap_or(Effect::Pure) {
                        Effect::Write => {
                            let mut pointers = body
                                .operands(inst)
                                .iter()
                                .filter(|&&operand| body[operand].ty.is_ptr())
                                .peekable();
                            if pointers.peek().is_none() {
                                self.write(ANY, position);
                            }
                            pointers.for_each(|&pointer| self.write(self.class(body, pointer), position));
                        }
                        Effect::Barrier => acquired_from = acquired_from.min(position),
                        _ => {}
                    },
                    _ => {}
                }
            }
        }
        self.effects = effects;
        self.spread_writes(is_vague, acquired_from, far_acquire_from);
    }

    /// Lets writes of unknown origin reach each object, and the reverse. After an acquire, a load may
    /// see what another wave wrote further on in the code, or what another dispatch wrote.
    fn spread_writes(&mut self, is_vague: [bool; 4], acquired_from: u32, far_acquire_from: u32) {
        let [anywhere, global] = [ANY, GLOBAL].map(|class| self.classes[usize::from(class)].written_from);
        let in_global =
            self.classes.iter().filter(|class| class.space == GLOBAL).map(|class| class.written_from).min();
        for class in &mut self.classes {
            let own = if class.label == GLOBAL { in_global.unwrap_or(NEVER) } else { class.written_from };
            class.written_from = own.min(anywhere).min(global);
            if class.written_from != NEVER {
                class.written_from = class.written_from.min(acquired_from);
            }
            if class.label < FIRST_OBJECT {
                class.written_from = class.written_from.min(far_acquire_from);
            }
            if is_vague.get(usize::from(class.space)) == Some(&true) {
                class.label = class.space;
            }
        }
    }
}
