//! Outstanding operations of the kinds that few kernels have: exports, GDS, attribute loads and gfx12's
//! samples. Some read their sources late, and so lock them until a wait on the export counter.
//!
//! Each kind is a stream that finishes in order, whatever else shares its counter.

use wavesmith_isa::{Feature, Operand, Target};

use super::counters::{Interval, Limits};
use crate::catalog::Check;
use crate::class::{Traits, Unit};
use crate::fault::Outcome;
use crate::policy::Monitor;
use crate::span::{STORED, Span, register_name};
use crate::step::Step;

const FIRST_POSITION: u8 = 12;
const FIRST_PARAMETER: u8 = 32;
const EXPORT_CAPACITY: u8 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Gds,
    Sample,
    Attribute,
    GdsSources,
    /// On gfx6.
    StoreData,
    Pixel,
    Position,
    Parameter,
}

impl Stream {
    pub fn of_export(target: u8) -> Self {
        match target {
            ..FIRST_POSITION => Self::Pixel,
            FIRST_POSITION..FIRST_PARAMETER => Self::Position,
            _ => Self::Parameter,
        }
    }

    fn writes_results(self) -> bool {
        matches!(self, Self::Gds | Self::Sample | Self::Attribute)
    }

    fn limit(self, limits: &Limits) -> u8 {
        match self {
            Self::Gds => limits.lds(),
            Self::Sample => limits.sample,
            _ => limits.export,
        }
    }

    fn counter(self) -> &'static str {
        match self {
            Self::Gds => "lgkmcnt",
            Self::Sample => "samplecnt",
            _ => "expcnt",
        }
    }
}

#[derive(Clone, Copy)]
struct Pending<'p> {
    stream: Stream,
    step: &'p Step,
    /// The modelled time at which it finishes.
    done: u64,
}

#[derive(Default)]
pub(super) struct Streams<'p> {
    /// Oldest first.
    pending: Vec<Pending<'p>>,
}

impl<'p> Streams<'p> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn outstanding_load(&self) -> Option<&'p Step> {
        self.pending
            .iter()
            .rfind(|it| it.stream.writes_results() && !it.step.class.writes.is_empty())
            .map(|it| it.step)
    }

    pub fn push(&mut self, stream: Stream, step: &'p Step, time: Interval) -> u64 {
        self.pending.push(Pending { stream, step, done: time.done });
        self.wait(&Limits { export: EXPORT_CAPACITY, ..Limits::all(Limits::DEEPEST) })
    }

    /// Applies a wait, and returns the time at which it ends.
    pub fn wait(&mut self, limits: &Limits) -> u64 {
        let mut time = 0;
        for index in (0..self.pending.len()).rev() {
            let Pending { stream, done, .. } = self.pending[index];
            let later = self.pending[index + 1..].iter().filter(|other| other.stream == stream).count();
            if later >= stream.limit(limits).into() {
                self.pending.remove(index);
                time = time.max(done);
            }
        }
        time
    }

    #[inline(never)]
    pub fn check(&mut self, step: &Step, target: &Target, monitor: &mut Monitor) -> Outcome {
        let class = &step.class;
        if target.has(Feature::AttributeLoads) && class.has(Traits::INTERPOLATES) {
            self.wait(&Limits { export: step.inst.interp.wait, ..Limits::NONE });
        }
        for &Pending { stream, step: earlier, .. } in self.pending.iter().rev() {
            let mut report = |check, what: String| {
                let message = format!("{what} before a wait on {} has covered it", stream.counter());
                monitor.report_after(check, message, earlier.address)
            };
            if stream.writes_results() {
                let queues_behind = stream == Stream::Attribute && class.unit == Unit::Attribute
                    || stream == Stream::Gds && class.has(Traits::GDS);
                let written = if queues_behind { &[][..] } else { &class.writes };
                if let Some(span) =
                    class.reads.iter().chain(written).find(|it| earlier.class.overwrites(**it))
                {
                    report(
                        Check::MissingWait,
                        format!("{}, which a load writes, is touched", register_name(span.first)),
                    )?;
                }
                continue;
            }
            let is_locked =
                |span: &Span| span.is_vector() && (stream != Stream::StoreData || span.role == STORED);
            if let Some(span) = earlier.class.reads_from(class).find(is_locked) {
                let register = register_name(span.first);
                report(
                    Check::LateRead,
                    format!("{register}, which an earlier instruction reads late, is written"),
                )?;
            }
            if stream != Stream::StoreData && class.has(Traits::WRITES_EXEC) {
                let register = register_name(Operand::EXEC_LO);
                report(
                    Check::LateRead,
                    format!("{register}, which an earlier instruction reads late, is written"),
                )?;
            }
        }
        Ok(())
    }
}
