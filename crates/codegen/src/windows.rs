//! Changes `exec` around the instructions that run with other lanes than control flow has active.
//!
//! Assumes the marks that selection leaves where the mode changes, and that dead code is gone. Each
//! such instruction gets a *window* of its own: it is glued between a change of `exec` and its undoing.
//! So the scheduler and the allocator see ordinary code, and spills, reloads and copies fall between
//! windows, where they have the ordinary lanes. After allocation, [`join`] removes the changes that
//! undo each other.
//!
//! A strict mode writes lanes that belong to other paths, so the VGPRs that it writes are marked: they
//! live along the linear edges, share their registers only among themselves, and are never spilled.

use smallvec::{SmallVec, smallvec};
use wavesmith_isa::op::*;
use wavesmith_isa::{Flags, Target};

use wavesmith_mir::{Bank, Code, Inst, Kind, LaneOps, Marks, Opd, Payload, Window};

/// Helper lanes do write their private memory and LDS, which they may read back. A call that returns
/// nothing can only be there for its effects.
fn is_visible(run: &[Inst]) -> bool {
    run.iter().any(|inst| match inst.kind {
        Kind::Vmem | Kind::Flat => inst.op.is(Flags::STORE | Flags::ATOMIC) && !inst.has(Marks::PRIVATE),
        Kind::Lds => inst.has(Marks::GDS),
        Kind::Export => inst.op == EXP,
        Kind::Call => run.iter().all(|inst| inst.kind != Kind::Def),
        _ => false,
    })
}

fn depends_on_exec(inst: &Inst, code: &Code) -> bool {
    match inst.kind {
        Kind::Salu => inst.src.iter().any(|opd| opd.is_exec()),
        Kind::Copy => code.bank(inst.dst[0]) != Bank::Scalar,
        Kind::Smem | Kind::Def | Kind::Use | Kind::Wait | Kind::Address => false,
        Kind::AsyncMark | Kind::AsyncWait => false,
        _ => true,
    }
}

pub fn open(code: &mut Code, target: &Target) {
    let ops = LaneOps::of(target);
    let saved = code.variable(Bank::Scalar, u32::from(target.mask_len()));
    let mut window = Window::None;
    let mut live = Opd::NONE;
    code.stream(|code, _, insts, out| {
        for run in insts.split_inclusive(|inst| !inst.has(Marks::GLUED)) {
            if let Payload::Window(wanted) = run[0].payload {
                window = wanted;
                live = run[0].src[0];
                continue;
            }
            if matches!(window, Window::WholeQuad | Window::WholeWave) {
                run.iter().flat_map(Inst::virtual_defs).for_each(|opd| code.claim_all_lanes(opd));
            }
            let opening: SmallVec<[Inst; 2]> = match window {
                Window::LiveLanes if is_visible(run) => smallvec![Inst::new(ops.and_save, saved, &[live])],
                Window::None | Window::LiveLanes => SmallVec::new(),
                _ if !run.iter().any(|inst| depends_on_exec(inst, code)) => SmallVec::new(),
                Window::WholeQuad => {
                    smallvec![
                        Inst::new(ops.mov, saved, &[ops.exec]),
                        Inst::new(ops.quads, ops.exec, &[ops.exec])
                    ]
                }
                Window::WholeWave => smallvec![Inst::new(ops.or_save, saved, &[Opd::int(-1)])],
            };
            if opening.is_empty() {
                out.extend_from_slice(run);
            } else {
                out.extend(opening.iter().chain(run).map(|inst| inst.marked(Marks::GLUED | Marks::PINNED)));
                out.push(Inst::new(ops.mov, ops.exec, &[saved]).marked(Marks::EFFECT | Marks::PINNED));
            }
        }
    });
    code.fill_locations();
}

/// The instructions at the start of `insts` that save `exec` and change it, if there are any.
fn opening<'a>(insts: &'a [Inst], ops: &LaneOps) -> &'a [Inst] {
    match insts {
        [first, ..] if first.op == ops.and_save || first.op == ops.or_save => &insts[..1],
        [first, second, ..]
            if first.op == ops.mov
                && first.src[0] == ops.exec
                && second.op == ops.quads
                && second.dst[0] == ops.exec =>
        {
            &insts[..2]
        }
        _ => &[],
    }
}

/// Makes one window of neighbours of the same kind, between which lies only scalar code.
pub fn join(code: &mut Code, target: &Target) {
    let ops = LaneOps::of(target);
    code.stream(|_, _, mut insts, out| {
        let mut current: &[Inst] = &[];
        while let [inst, rest @ ..] = insts {
            let disturbs = |inst: &Inst| {
                let own =
                    current.iter().flat_map(|inst| [inst.dst[0], inst.src[0]]).filter(|opd| opd.is_sgpr());
                inst.writes_exec() || own.into_iter().any(|opd| inst.dst.iter().any(|dst| dst.overlaps(opd)))
            };
            if let [first, ..] = current
                && inst.op == ops.mov
                && inst.dst[0] == ops.exec
                && inst.src[0] == first.dst[0]
            {
                let is_indifferent = |inst: &&Inst| {
                    matches!(inst.kind, Kind::Salu | Kind::Smem)
                        && !disturbs(inst)
                        && !inst.src.iter().any(|opd| opd.is_exec() || opd.overlaps(first.dst[0]))
                };
                let (between, after) = rest.split_at(rest.iter().take_while(is_indifferent).count());
                if let Some(after) = after.strip_prefix(current) {
                    out.extend_from_slice(between);
                    insts = after;
                    continue;
                }
            }
            let opened = opening(insts, &ops);
            if !opened.is_empty() || disturbs(inst) {
                current = opened;
            }
            let (done, rest) = insts.split_at(opened.len().max(1));
            out.extend_from_slice(done);
            insts = rest;
        }
    });
}
