//! The global data share's own instructions: wave synchronisation, and counters that waves reach in order.

use wavesmith_ir::{self as ir, Convention, Intrinsic as I, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::wait::Waitcnt;
use wavesmith_isa::{Feature, Generation, Op};
use wavesmith_support::{Diagnostic, Result};

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Kind, Marks, NO_BLOCK, Opd, Payload};

const ACCESS: Marks = Marks::EFFECT.union(Marks::ORDERED).union(Marks::GDS);
/// `m0` holds the first synchronisation resource from this bit on.
const RESOURCE_SHIFT: u32 = 16;
const RESOURCES: u32 = 64;
/// The bit of `TRAPSTS` that an access sets when a context switch has cut it short.
const MEMORY_VIOLATION: Hwreg = Hwreg { id: 3, offset: 8, size: 1 };
const COUNTERS: u64 = 64;
const DWORD_COUNT_SHIFT: u32 = 24;

impl Selector<'_> {
    /// Returns whether it knows the intrinsic.
    pub(crate) fn gds_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let op = match intrinsic {
            I::DS_GWS_INIT => DS_GWS_INIT,
            I::DS_GWS_BARRIER => DS_GWS_BARRIER,
            I::DS_GWS_SEMA_BR => DS_GWS_SEMA_BR,
            I::DS_GWS_SEMA_P => DS_GWS_SEMA_P,
            I::DS_GWS_SEMA_V => DS_GWS_SEMA_V,
            I::DS_GWS_SEMA_RELEASE_ALL => DS_GWS_SEMA_RELEASE_ALL,
            I::DS_ORDERED_ADD | I::DS_ORDERED_SWAP => DS_ORDERED_COUNT,
            _ => return Ok(false),
        };
        self.note_write(value);
        if op == DS_ORDERED_COUNT {
            let old = self.count_in_order(inst, intrinsic == I::DS_ORDERED_SWAP)?;
            self.bind(value, old);
        } else {
            self.synchronise(op, inst)?;
        }
        Ok(true)
    }

    fn synchronise(&mut self, op: Op, inst: &ir::Inst) -> Result<()> {
        let (data, resource) = if matches!(op, DS_GWS_INIT | DS_GWS_BARRIER | DS_GWS_SEMA_BR) {
            let [data, resource] = self.operands(inst)?;
            // Where tuples are aligned, so must this lone register be.
            let tuple = self.vgpr(1 + u32::from(self.target.has(Feature::AlignedVgprs)));
            let data = self.piece(data, 0);
            self.fill(tuple.part(0, 1), &[data]);
            (tuple.part(0, 1), resource)
        } else {
            (Opd::NONE, self.operands::<1>(inst)?[0])
        };
        let (first, offset) = match self.piece(resource, 0) {
            Piece::Const(resource) => (Piece::ZERO, resource % RESOURCES),
            piece => {
                let uniform = Piece::of(self.gather(&[piece], Bank::Scalar));
                (self.shift_piece(Opcode::Shl, uniform, RESOURCE_SHIFT), 0)
            }
        };
        // Before gfx9 the hardware does not repeat what a context switch cuts short.
        let retry = (!self.at_least(Generation::Gfx9)).then(|| self.fall_into_new_block(1));
        let violation = MEMORY_VIOLATION.pack();
        if retry.is_some() {
            let clear =
                Inst::new(S_SETREG_B32, Opd::NONE, &[self.sgpr(1)]).with(Payload::Immediate(violation));
            self.push_control(S_MOV_B32, clear.src[0], &[Opd::ZERO]);
            self.push(Inst { kind: Kind::Control, ..clear }.marked(Marks::EFFECT | Marks::PINNED));
        }
        // The wait has to be the very next instruction.
        let run = [
            self.make_salu(S_MOV_B32, Opd::M0, &[first.into()]),
            Inst::new(op, Opd::NONE, &[data]).with(Payload::Offset(offset as i32)).marked(ACCESS),
            Inst::control(S_WAITCNT, Waitcnt { vm: 0, exp: 0, lgkm: 0 }.pack(self.target)),
        ];
        self.push_glued(&run);
        if let Some(head) = retry {
            let failed = self.read_state(S_GETREG_B32, violation);
            self.push_control(S_CMP_LG_U32, Opd::NONE, &[failed, Opd::ZERO]);
            self.last().marks |= Marks::GLUED;
            self.push(Inst::branch(S_CBRANCH_SCC1, head));
            let after = self.fall_into_new_block(0);
            let body = self.code.blocks.len() - 2;
            debug_assert_eq!(self.code.blocks[body].logical, [after, NO_BLOCK]);
            self.code.blocks[body].logical = [head, after];
        }
        Ok(())
    }

    fn count_in_order(&mut self, inst: &ir::Inst, swaps: bool) -> Result<Opd> {
        let [address, data, _, _, _, counter, releases, is_done] = self.operands(inst)?;
        let counter = self.immediate(counter)?;
        let releases = self.immediate(releases)?;
        let is_done = self.immediate(is_done)?;
        let dwords = counter >> DWORD_COUNT_SHIFT;
        let allowed = if self.at_least(Generation::Gfx10) { 1..=4 } else { 0..=0 };
        if counter % (1 << DWORD_COUNT_SHIFT) >= COUNTERS || !allowed.contains(&dwords) || is_done > releases
        {
            return Err(Diagnostic::error(
                self.loc,
                "an ordered count takes a counter below 64, from gfx10 on with 1 to 4 dwords at bit 24, and \
                 cannot be done without releasing",
            ));
        }
        let stage = match self.s.function.convention {
            _ if self.at_least(Generation::Gfx11) => 0,
            Convention::Ps => 1,
            Convention::Vs => 2,
            Convention::Gs => 3,
            Convention::Hs | Convention::Ls | Convention::Es => {
                return self.unsupported("an ordered count in this kind of shader");
            }
            _ => 0,
        };
        let controls =
            releases | is_done << 1 | stage << 2 | u64::from(swaps) << 4 | dwords.saturating_sub(1) << 6;
        let dst = self.vgpr(1);
        let data = self.vgprs(data);
        let address = self.src(address);
        let offset = (controls << 8 | (counter % COUNTERS) << 2) as i32;
        self.push_with_m0(
            address,
            Inst::new(DS_ORDERED_COUNT, dst, &[data]).with(Payload::Offset(offset)).marked(ACCESS),
        );
        Ok(dst)
    }
}
