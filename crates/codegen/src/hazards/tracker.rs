//! Follows hazards through a function, and inserts their remedies.
//!
//! A hazard is a small state machine. An instruction *triggers* it, later instructions *age* it, and one
//! that comes too early gets a *remedy* before it. A remedy is made of ordinary instructions, which age
//! the hazard like any others. So an `s_nop` or a wait that the program already has is never repeated.

use wavesmith_isa::op::{S_NOP, S_WAITCNT_DEPCTR, V_NOP};
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Format, Target};

use crate::dataflow::{self, Start, Tracker};
use wavesmith_mir::{AsmCall, Code, Inst, Kind, Marks, Opd, Payload};
use wavesmith_support::Loc;

/// One `s_nop` gives at most this many wait states on every chip.
const LONGEST_NOP: u8 = 8;

/// What the hardware issues at once: an instruction, or a dual-issue pair.
#[derive(Clone, Copy)]
pub struct Issue<'a> {
    pub inst: &'a Inst,
    /// The second half of a pair, or the pseudo-instruction that names a scaled MFMA's scales.
    partner: Option<&'a Inst>,
}

impl<'a> Issue<'a> {
    #[inline]
    pub fn single(inst: &'a Inst) -> Self {
        Self { inst, partner: None }
    }

    #[inline]
    pub fn reads(self, registers: Opd) -> bool {
        self.any_source(|source| source.overlaps(registers))
    }

    #[inline]
    pub fn writes(self, registers: Opd) -> bool {
        self.any_destination(|destination| destination.overlaps(registers))
    }

    /// A quick test, which says no only if it is sure to neither read nor write the registers.
    #[inline(always)]
    pub fn may_touch(self, registers: Opd) -> bool {
        self.partner.is_some()
            || self.is_opaque()
            || registers.overlaps_any(&self.inst.src)
            || registers.overlaps_any(&self.inst.dst)
    }

    #[inline]
    pub fn any_source(self, test: impl Fn(Opd) -> bool) -> bool {
        let any = |inst: &Inst| inst.src.iter().any(|&opd| test(opd) && opd.is_register());
        any(self.inst) || self.partner.is_some_and(any)
    }

    #[inline]
    pub fn any_destination(self, test: impl Fn(Opd) -> bool) -> bool {
        let any = |inst: &Inst| inst.dst.iter().any(|&opd| test(opd) && opd.is_register());
        any(self.inst) || self.partner.is_some_and(any)
    }

    /// The SGPRs that it reads, with a bit for each operand code.
    #[inline]
    pub fn read_sgprs(self) -> u128 {
        sgpr_bits(&self.inst.src) | self.partner.map_or(0, |partner| sgpr_bits(&partner.src))
    }

    #[inline]
    pub fn written_sgprs(self) -> u128 {
        sgpr_bits(&self.inst.dst)
    }

    /// Whether unknown code follows, which may read or write anything.
    #[inline]
    pub fn is_opaque(self) -> bool {
        matches!(self.inst.kind, Kind::Asm | Kind::Call | Kind::Return)
    }

    /// Whether it is, or may start with, a vector ALU instruction.
    #[inline]
    pub fn may_be_valu(self) -> bool {
        self.inst.kind.is_valu() || self.is_opaque()
    }

    /// Whether it waits until `counter` is zero.
    #[inline]
    pub fn drains(self, counter: Depctr) -> bool {
        self.inst.op == S_WAITCNT_DEPCTR && counter.get(self.inst.immediate()) == 0
    }

    /// How many wait states it is worth.
    #[inline]
    pub fn wait_states(self) -> u8 {
        match self.inst.kind {
            Kind::Control if self.inst.op == S_NOP => self.inst.immediate() as u8 % LONGEST_NOP + 1,
            Kind::Asm => 0,
            _ => 1,
        }
    }
}

#[inline]
pub fn sgpr_bits(operands: &[Opd]) -> u128 {
    let mut bits = 0;
    for opd in operands {
        if opd.is_sgpr() {
            bits |= ((1u128 << opd.len()) - 1) << opd.code();
        }
    }
    bits
}

/// The instructions that go before one that would meet a hazard.
pub struct Remedy<'a> {
    pub target: &'a Target,
    out: &'a mut Vec<Inst>,
    start: usize,
}

impl Remedy<'_> {
    pub fn push(&mut self, inst: Inst) {
        self.out.push(inst);
    }

    pub fn wait_states(&mut self, mut count: u8) {
        while count > 0 {
            let part = count.min(LONGEST_NOP);
            self.push(Inst::control(S_NOP, u16::from(part - 1)));
            count -= part;
        }
    }

    pub fn vector_nops(&mut self, count: u8) {
        for _ in 0..count {
            self.push(Inst::new(V_NOP, Opd::NONE, &[]));
        }
    }

    /// Waits until `counter` is zero. One instruction serves for all counters.
    pub fn drain(&mut self, counter: Depctr) {
        match self.out[self.start..].iter_mut().find(|inst| inst.op == S_WAITCNT_DEPCTR) {
            Some(wait) => wait.payload = Payload::Immediate(counter.set(wait.immediate(), 0)),
            None => self.push(Inst::control(S_WAITCNT_DEPCTR, counter.set(Depctr::none(self.target), 0))),
        }
    }
}

/// The state of one hazard at some point of the code. The default has nothing in flight.
pub trait Hazard: Clone + Default {
    fn affects(target: &Target) -> bool;

    /// Assumes the worst of the code that has called the function.
    fn assume_caller(&mut self) {}

    /// Whether `next` can neither need a remedy nor change the state. It is only a quick test, and may say no.
    #[inline]
    fn ignores(&self, _next: &Inst) -> bool {
        false
    }

    /// Adds what has to come before `next`.
    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>);

    /// Forgets what is over once `issued` has been issued.
    fn age(&mut self, issued: Issue<'_>, target: &Target);

    /// Notes what `issued` leaves in flight.
    fn trigger(&mut self, issued: Issue<'_>, target: &Target);

    /// Adds what another path has in flight, and returns whether that was anything new.
    fn merge(&mut self, other: &Self) -> bool;
}

/// A tuple of hazards is tracked in one walk.
macro_rules! hazard_tuple {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Hazard),*> Hazard for ($($name,)*) {
            fn affects(target: &Target) -> bool {
                $($name::affects(target))||*
            }

            fn assume_caller(&mut self) {
                $(self.$index.assume_caller();)*
            }

            #[inline(always)]
            fn ignores(&self, next: &Inst) -> bool {
                $(self.$index.ignores(next))&&*
            }

            #[inline]
            fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
                $(if $name::affects(remedy.target) { self.$index.remedy(next, remedy) })*
            }

            #[inline]
            fn age(&mut self, issued: Issue<'_>, target: &Target) {
                $(if $name::affects(target) { self.$index.age(issued, target) })*
            }

            #[inline]
            fn trigger(&mut self, issued: Issue<'_>, target: &Target) {
                $(if $name::affects(target) { self.$index.trigger(issued, target) })*
            }

            fn merge(&mut self, other: &Self) -> bool {
                $(self.$index.merge(&other.$index))|*
            }
        }
    };
}
hazard_tuple!(A 0, B 1);
hazard_tuple!(A 0, B 1, C 2, D 3);
hazard_tuple!(A 0, B 1, C 2, D 3, E 4);
hazard_tuple!(A 0, B 1, C 2, D 3, E 4, F 5);

/// Merges a flag or a set of bits, and returns whether it grew.
pub fn merge_bits<T: Copy + PartialEq + std::ops::BitOr<Output = T>>(into: &mut T, from: T) -> bool {
    let before = *into;
    *into = before | from;
    *into != before
}

/// Merges lists of events, and returns whether `into` grew.
pub fn merge_events<T: Copy + PartialEq, const N: usize>(
    into: &mut smallvec::SmallVec<[T; N]>,
    from: &[T],
) -> bool {
    let before = into.len();
    for event in from {
        if !into.contains(event) {
            into.push(*event);
        }
    }
    into.len() != before
}

pub fn track<H: Hazard>(code: &mut Code, target: &Target, start: Start) {
    if H::affects(target) {
        let statements = std::mem::take(&mut code.asm);
        let hazard = std::marker::PhantomData::<H>;
        dataflow::run(code, &mut Walk { target, start, statements: &statements, hazard });
        code.asm = statements;
    }
}

struct Walk<'a, H> {
    target: &'a Target,
    start: Start,
    statements: &'a [AsmCall],
    hazard: std::marker::PhantomData<H>,
}

impl<H: Hazard> Walk<'_, H> {
    /// Appends the remedy that `next` needs, and lets it take effect.
    #[inline(always)]
    fn cure(&self, state: &mut H, next: Issue<'_>, out: &mut Vec<Inst>) {
        let start = out.len();
        state.remedy(next, &mut Remedy { target: self.target, out, start });
        if out.len() > start {
            self.take_effect(state, &mut out[start..], next.inst.loc);
        }
    }

    #[inline(never)]
    fn take_effect(&self, state: &mut H, remedy: &mut [Inst], loc: Loc) {
        for inst in remedy {
            inst.loc = loc;
            state.age(Issue::single(inst), self.target);
        }
    }

    #[inline(always)]
    fn issue(&self, state: &mut H, issued: Issue<'_>) {
        state.age(issued, self.target);
        state.trigger(issued, self.target);
    }

    /// Nothing can be put inside a statement, so what any of its instructions needs goes before it.
    #[cold]
    fn inline_assembly(&self, state: &mut H, inst: &Inst, out: &mut Vec<Inst>) {
        let statement = &self.statements[inst.statement()];
        // An instruction is followed by any pseudo-instructions that hold its further operands.
        let inner = || {
            let groups = statement.instructions.chunk_by(|_, next| next.kind == Kind::Use);
            groups.map(|group| Issue { inst: &group[0], partner: group.get(1) })
        };
        if !statement.is_straight {
            // Any of its instructions may be the first to run, or the last.
            self.cure(state, Issue::single(inst), out);
            self.issue(state, Issue::single(inst));
            inner().for_each(|issued| state.trigger(issued, self.target));
            return;
        }
        let start = out.len();
        let mut from_outside = state.clone();
        for next in inner() {
            self.cure(&mut from_outside, next, out);
            from_outside.age(next, self.target);
        }
        self.take_effect(state, &mut out[start..], inst.loc);
        inner().for_each(|issued| self.issue(state, issued));
    }

    #[inline]
    fn partner<'a>(&self, inst: &Inst, later: &'a [Inst]) -> Option<&'a Inst> {
        if inst.has(Marks::GLUED) {
            return later.first();
        }
        let has_scales_apart = inst.kind == Kind::Matrix
            && inst.src[3].is_none()
            && self.target.format(inst.op) == Some(Format::Scaled);
        if has_scales_apart { later.iter().find(|next| next.kind == Kind::Use) } else { None }
    }
}

impl<H: Hazard> Tracker for Walk<'_, H> {
    type State = H;

    fn merge(into: &mut H, from: &H) -> bool {
        into.merge(from)
    }

    fn block(&mut self, index: usize, state: &mut H, mut insts: &[Inst], out: &mut Vec<Inst>) {
        if index == 0 && self.start == Start::Caller {
            state.assume_caller();
        }
        while let [inst, later @ ..] = insts {
            if inst.kind == Kind::Asm {
                self.inline_assembly(state, inst, out);
            } else if !state.ignores(inst) && !inst.kind.has_no_code() {
                let issue = Issue { inst, partner: self.partner(inst, later) };
                self.cure(state, issue, out);
                self.issue(state, issue);
            }
            inst.copy_to(out);
            insts = later;
            if inst.has(Marks::GLUED) {
                out.push(later[0]);
                insts = &later[1..];
            }
        }
    }
}
