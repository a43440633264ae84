//! Decides whether a load that races does any harm, by following its value.
//!
//! In LLVM's memory model such a load only gives an undefined value. Compilers rely on that: they hoist loads out of
//! branches, and Triton has every wave load what only some go on to store. So the race is a fault once the value is
//! stored, is an address or decides a branch. Whole registers are followed, which can only find more uses.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_isa::op::V_CNDMASK_B32;
use wavesmith_isa::{Form, Op, Operand};

use super::registers::{SCC, is_vector};
use crate::class::{Class, Traits, Unit};
use crate::fault::Trap;
use crate::opcode::kind::Kind;
use crate::span::{HIGH_HALF, LOW_HALF, MASK, STORED, Span};
use crate::step::Step;
use crate::wave::{EXEC, Wave};

/// A race with a load that is older than this many instructions is a fault, whatever became of its value.
const REMEMBERED_STEPS: usize = 4096;

/// A race, as it will be reported: at the second of its two accesses.
pub(crate) struct Suspect {
    pub trap: Box<Trap>,
    pub wave: usize,
    pub site: u64,
    pub calls: Vec<(u64, u64)>,
}

/// An instruction that a wave has run.
#[derive(Clone, Copy)]
pub(crate) struct Footstep<'p> {
    pub step: &'p Step,
    pub exec: u64,
    /// How many accesses the wave has made, with those of this instruction.
    pub accesses: u32,
    /// For a memory instruction, whether any lane was active and in range.
    pub touched_memory: bool,
    /// The sources of a select that no active lane has chosen. There is one select in each half of a pair.
    pub unchosen: [Option<u16>; 2],
}

/// For [`Footstep::unchosen`], after `step` has run.
#[inline]
pub(crate) fn unchosen(step: &Step, wave: &Wave, exec: u64) -> [Option<u16>; 2] {
    let inst = &step.inst;
    let of = |op: Op, sources: &[Operand]| {
        if op != V_CNDMASK_B32 {
            return None;
        }
        let mask = step.class.reads.iter().find(|span| span.role == MASK && usize::from(span.first) < EXEC);
        let code = match wave.mask(mask?.first.into()) & exec {
            0 => sources[1].code,
            lanes if lanes == exec => sources[0].code,
            _ => return None,
        };
        (step.class.reads.iter().filter(|span| span.contains(code)).count() == 1).then_some(code)
    };
    [of(inst.op, &inst.src), if inst.form == Form::Dual { of(inst.dual.op, &inst.dual.src) } else { None }]
}

/// By operand code, the lanes that depend on a suspect load.
#[derive(Default)]
struct Dependents(FxHashMap<usize, (u64, Rc<Suspect>)>);

/// The latest instructions of a wave, and what its suspect loads have reached.
#[derive(Default)]
pub(crate) struct Trail<'p> {
    steps: VecDeque<Footstep<'p>>,
    /// The accesses of the instructions that have been forgotten.
    forgotten: u32,
    dependents: Dependents,
}

/// Whether the instruction has no effect but on the registers that it writes.
fn only_computes(class: &Class) -> bool {
    let has_result = !class.writes.is_empty() || class.kind == Kind::ScalarCompare;
    matches!(class.unit, Unit::Scalar | Unit::Vector | Unit::Matrix)
        && has_result
        && !class.has(Traits::WRITES_EXEC | Traits::RELATIVE | Traits::JUMPS)
}

/// Whether nothing is left of the old value in the active lanes of `span`.
fn replaces(step: &Step, span: Span) -> bool {
    span.halves == LOW_HALF | HIGH_HALF
        && step.inst.form != Form::Sdwa
        && !step.inst.op.dst_type(0).is_16_bit()
        && !step.class.has(Traits::DPP | Traits::PERMLANE | Traits::LANE_ACCESS | Traits::SHIFTS_RESULT)
}

impl Dependents {
    fn add_results(&mut self, done: &Footstep, suspect: &Rc<Suspect>) {
        let class = &done.step.class;
        let in_every_lane = class.has(Traits::LANE_ACCESS) || class.unit == Unit::Matrix;
        let results = class.writes.iter().flat_map(|span| span.codes());
        for code in results.chain((class.unit == Unit::Scalar).then_some(SCC)) {
            let lanes = if is_vector(code) && !in_every_lane { done.exec } else { u64::MAX };
            self.add(code, lanes, suspect);
        }
    }

    fn add(&mut self, code: usize, lanes: u64, suspect: &Rc<Suspect>) {
        if lanes != 0 {
            self.0.entry(code).or_insert_with(|| (0, suspect.clone())).0 |= lanes;
        }
    }

    fn remove_results(&mut self, done: &Footstep) {
        let class = &done.step.class;
        let replaced = class.writes.iter().filter(|&&span| replaces(done.step, span));
        let codes = replaced.flat_map(|span| span.codes());
        for code in codes.chain((class.kind == Kind::ScalarCompare).then_some(SCC)) {
            let Some((lanes, _)) = self.0.get_mut(&code) else { continue };
            *lanes &= if is_vector(code) { !done.exec } else { 0 };
            if *lanes == 0 {
                self.0.remove(&code);
            }
        }
    }

    /// Fails with the suspect whose value the instruction has put to use.
    fn follow(&mut self, done: &Footstep) -> Result<(), Rc<Suspect>> {
        let class = &done.step.class;
        let drops_data = class.has(Traits::WRITES_MEMORY) && !done.touched_memory;
        let sources = class.reads.iter().filter(|span| !(drops_data && span.role == STORED));
        let sources = sources.filter(|span| !done.unchosen.contains(&Some(span.first)));
        let reads_scc = class.has(Traits::READS_SCC) || class.kind == Kind::Branch;
        let mut codes = sources.flat_map(|span| span.codes()).chain(reads_scc.then_some(SCC));
        match codes.find_map(|code| self.0.get(&code)).map(|(_, suspect)| suspect.clone()) {
            Some(suspect) if only_computes(class) => self.add_results(done, &suspect),
            Some(suspect) => return Err(suspect),
            None => self.remove_results(done),
        }
        Ok(())
    }
}

impl<'p> Trail<'p> {
    /// Fails with the suspect whose value the instruction has put to use.
    #[inline]
    pub fn extend(&mut self, done: Footstep<'p>) -> Result<(), Rc<Suspect>> {
        if self.steps.len() == REMEMBERED_STEPS {
            self.forgotten = self.steps.pop_front().map_or(0, |oldest| oldest.accesses);
        }
        self.steps.push_back(done);
        if self.dependents.0.is_empty() { Ok(()) } else { self.dependents.follow(&done) }
    }

    /// Follows the value of the wave's access number `access`, a load. Fails if it may have been used already.
    pub fn accuse(&mut self, access: u32, suspect: Rc<Suspect>) -> Result<(), Rc<Suspect>> {
        let mut since = self.steps.range(self.steps.partition_point(|done| done.accesses < access)..);
        let mut dependents = Dependents::default();
        match since.next() {
            Some(load) if access > self.forgotten && !load.step.class.writes.is_empty() => {
                dependents.add_results(load, &suspect);
            }
            _ => return Err(suspect),
        }
        since.try_for_each(|done| dependents.follow(done))?;
        dependents.0.into_iter().for_each(|(code, (lanes, _))| self.dependents.add(code, lanes, &suspect));
        Ok(())
    }
}
