//! Hints that only make RDNA faster: `s_clause`, which keeps a run of accesses together, and `s_delay_alu`,
//! which lets another wave issue while this one's operand is still in the pipeline.

use wavesmith_isa::op::{S_CLAUSE, S_DELAY_ALU};
use wavesmith_isa::wait::DelayAlu;
use wavesmith_isa::{Flags, Generation, Target};

use super::{has_no_code, reads, writes};
use crate::mir::{Code, Inst, Kind, Marks};

const LONGEST_CLAUSE: usize = 32;
const SHORTEST_CLAUSE: usize = 2;
/// Cycles until a result can be read, and how many instructions back a hint can name.
const VALU_LATENCY: u32 = 5;
const TRANS_LATENCY: u32 = 10;
const MOST_VALUS_BACK: u32 = 4;
const MOST_TRANS_BACK: u32 = 3;
const LONGEST_SKIP: u32 = 5;

/// When a register's pending write completes, and the writer's number among those of its unit.
#[derive(Clone, Copy, Default)]
struct Write {
    ready: u32,
    number: u32,
    is_trans: bool,
}

struct Delays {
    /// By operand code, up to the last VGPR.
    writes: [Write; 512],
    now: u32,
    issued: [u32; 2],
    /// A hint with room for a second dependency, and the instructions since the one that it is for.
    open: Option<(usize, u32)>,
}

impl Delays {
    /// The dependency that `group` has to wait for longest.
    #[inline]
    fn dependency(&mut self, group: &[Inst]) -> Option<u8> {
        let pending =
            group.iter().flat_map(reads).flat_map(|opd| self.writes.get(opd.range()).unwrap_or_default());
        let latest = *pending.max_by_key(|write| write.ready).filter(|write| write.ready > self.now)?;
        let back = self.issued[usize::from(latest.is_trans)] - latest.number;
        self.now = latest.ready;
        match latest.is_trans {
            true => (back < MOST_TRANS_BACK).then(|| DelayAlu::TRANS32_DEP_1 + back as u8),
            false => (back < MOST_VALUS_BACK).then(|| DelayAlu::VALU_DEP_1 + back as u8),
        }
    }

    #[inline]
    fn visit(&mut self, group: &[Inst], passes: u32, out: &mut Vec<Inst>) {
        let kind = group[0].kind;
        if matches!(kind, Kind::Valu | Kind::Trans) {
            match (self.dependency(group), self.open.filter(|open| open.1 <= LONGEST_SKIP)) {
                (Some(second), Some((position, skip))) => {
                    out[position].imm = i32::from(
                        DelayAlu { skip: skip as u8, second, ..DelayAlu::unpack(out[position].imm as u16) }
                            .pack(),
                    );
                    self.open = None;
                }
                (Some(first), None) => {
                    self.open = Some((out.len(), 0));
                    out.push(Inst::control(
                        S_DELAY_ALU,
                        DelayAlu { first, skip: 0, second: DelayAlu::NO_DEP }.pack(),
                    ));
                }
                (None, _) => {}
            }
            let is_trans = kind == Kind::Trans;
            self.issued[usize::from(is_trans)] += 1;
            let write = Write {
                ready: self.now + if is_trans { TRANS_LATENCY } else { VALU_LATENCY },
                number: self.issued[usize::from(is_trans)],
                is_trans,
            };
            group
                .iter()
                .flat_map(writes)
                .for_each(|opd| self.writes.get_mut(opd.range()).unwrap_or_default().fill(write));
        } else if kind != Kind::Salu && kind != Kind::Smem && !group[0].op.is(Flags::WAIT) {
            // It outlasts the pipeline, or waits for it to drain.
            self.now += TRANS_LATENCY;
        }
        self.now += if kind.is_valu() { passes } else { 1 };
        self.open = self.open.filter(|_| kind.is_real()).map(|(position, skip)| (position, skip + 1));
    }
}

pub fn add_hints(code: &mut Code, target: &Target) {
    let has_delays = target.supports(S_DELAY_ALU);
    let joins =
        if target.generation() >= Generation::Gfx11 { Flags::LOAD | Flags::STORE } else { Flags::LOAD };
    let mut delays = Delays { writes: [Write::default(); 512], now: 0, issued: [0; 2], open: None };
    code.stream(|_, _, insts, out| {
        let (mut position, mut clause_end) = (0, 0);
        delays.open = None;
        while let Some(inst) = insts.get(position) {
            let group = &insts[position..][..1 + usize::from(inst.has(Marks::GLUED))];
            if matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Smem) && position >= clause_end {
                let family = |inst: &Inst| {
                    inst.op.flags() & (Flags::VMEM | Flags::LOAD | Flags::STORE | Flags::ATOMIC)
                };
                let in_clause = |next: &&Inst| {
                    next.kind == inst.kind && family(next) == family(inst) && next.op.is(joins) && !next.is_asynchronous()
                        // A clause must not mix samples with other image loads.
                        && (next.op == inst.op || !inst.op.is(Flags::IMAGE))
                };
                let len = insts[position..].iter().take(LONGEST_CLAUSE).take_while(in_clause).count();
                if len >= SHORTEST_CLAUSE {
                    out.push(Inst::control(S_CLAUSE, len as u16 - 1));
                    (clause_end, delays.open) = (position + len, None);
                }
            }
            if has_delays && !has_no_code(inst) {
                delays.visit(group, target.wave_size() / 32, out);
            }
            out.extend_from_slice(group);
            position += group.len();
        }
    });
}
