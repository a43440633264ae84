//! The trace of executed instructions and the profile of counts and stalls.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use wavesmith_support::demangled;

use crate::opcode::kind::Kind;
use crate::program::Program;
use crate::semantics::{Binder, scalar_slot};
use crate::source::in_brief;
use crate::span::{Span, register_name};
use crate::step::Step;
use crate::timing::Losses;
use crate::wave::Wave;

/// One line of a profile.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ProfileLine {
    pub address: u64,
    /// The function that starts here.
    pub label: Option<String>,
    pub text: String,
    /// Its place in the source.
    pub source: Option<String>,
    /// Executions, counted once for each wave.
    pub count: u64,
    /// Modelled cycles that waves spent at this instruction.
    pub cycles: u64,
    /// Modelled cycles that waves spent at this instruction beyond issuing it.
    pub stalls: u64,
    /// Modelled cycles for which its lanes took turns, at a bank of LDS or at the address of an atomic.
    pub conflicts: u64,
}

#[derive(Default)]
pub(crate) struct Observer<'a> {
    trace: Option<&'a mut dyn Write>,
    /// Trace lines of the current turn.
    lines: String,
    /// The place in the source that the trace has shown last.
    source: Option<String>,
    /// The count and the losses at each address.
    profile: Option<BTreeMap<u64, (u64, Losses)>>,
}

impl<'a> Observer<'a> {
    pub fn new(trace: Option<&'a mut dyn Write>, profile: bool) -> Self {
        Self { trace, lines: String::new(), source: None, profile: profile.then(BTreeMap::new) }
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.trace.is_some() || self.profile.is_some()
    }

    /// Notes an instruction that has just run.
    pub fn record(&mut self, program: &Program, [x, y, z]: [u32; 3], wave: &Wave, step: &Step, lost: Losses) {
        if let Some(profile) = &mut self.profile {
            let (count, losses) = profile.entry(step.address).or_default();
            *count += 1;
            losses.issue += lost.issue;
            losses.stalls += lost.stalls;
            losses.conflicts += lost.conflicts;
        }
        if self.trace.is_none() {
            return;
        }
        let mut values: Vec<String> =
            step.class.writes.iter().flat_map(|&span| written(program, wave, step, span)).collect();
        if step.class.kind == Kind::ScalarCompare {
            values.push(format!("scc={}", u8::from(wave.scc)));
        }
        let text = program.text(step.address);
        let values = values.join(" ");
        let line = format!("{x},{y},{z} w{} {:#06x}  {text:<56}  {values}", wave.index, step.address);
        let source = in_brief(&program.image.source_map.frames(step.address));
        let remark = match &source {
            Some(text) if source != self.source => format!("  ; {text}"),
            _ => String::new(),
        };
        _ = writeln!(self.lines, "{}{}", line.trim_end(), remark);
        self.source = source;
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if let Some(trace) = &mut self.trace {
            trace.write_all(self.lines.as_bytes())?;
            trace.flush()?;
            self.lines.clear();
        }
        Ok(())
    }

    /// The whole listing of each function that ran.
    pub fn profile(&self, program: &Program) -> Vec<ProfileLine> {
        let Some(profile) = &self.profile else { return Vec::new() };
        let ran = program
            .image
            .functions
            .iter()
            .filter(|function| profile.range(function.range.clone()).next().is_some());
        let lines = ran.flat_map(|function| {
            program.listing(function.range.clone()).map(move |(address, _)| (function, address))
        });
        lines
            .map(|(function, address)| {
                let (count, Losses { issue, stalls, conflicts }) =
                    profile.get(&address).copied().unwrap_or_default();
                let label = (address == function.range.start).then(|| demangled(&function.name).into());
                ProfileLine {
                    address,
                    label,
                    text: program.text(address),
                    source: in_brief(&program.image.source_map.frames(address)),
                    count,
                    cycles: issue + stalls,
                    stalls,
                    conflicts,
                }
            })
            .collect()
    }
}

/// Each register of `span` with its value. Inactive lanes show as `-`, and equal lanes as one value.
fn written(program: &Program, wave: &Wave, step: &Step, span: Span) -> Vec<String> {
    let binder = Binder { inst: &step.inst, address: step.address, descriptor: &program.descriptor };
    let show = |code: usize| {
        let operand = wavesmith_isa::Operand::new(code as u16, 1);
        let Some(register) = binder.vector(operand) else {
            return format!("{:#x}", scalar_slot(operand).map_or(0, |slot| wave.scalars[slot]));
        };
        let lane = |(lane, value): (usize, &u32)| {
            if wave.exec() >> lane & 1 != 0 { format!("{value:#x}") } else { "-".into() }
        };
        let lanes: Vec<String> = wave.vector(register).iter().enumerate().map(lane).collect();
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            lanes[0].clone()
        } else {
            format!("[{}]", lanes.join(" "))
        }
    };
    span.codes().map(|code| format!("{}={}", register_name(code as u16), show(code))).collect()
}
