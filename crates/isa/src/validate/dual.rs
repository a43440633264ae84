//! Rules for VOPD pairs.

use super::alu::constant_bus_reads;
use super::{Checker, Result, require};
use crate::Place::{Dst, Src, Whole};
use crate::{Accepts, Encoding, Feature, Flags, Operand, op};

impl Checker<'_> {
    pub(super) fn dual(&self) -> Result {
        let x = self.inst;
        let y = &self.inst.dual;
        let target = self.target;
        require(target.wave_size() == 32, Whole, "dual issue needs wave32")?;
        let Some(second) = target.encoding(y.op) else { return Ok(()) };
        self.dual_half(self.encoding, x.dst[0], &x.src, 0)?;
        self.dual_half(second, y.dst, &y.src, 1)?;
        require(
            x.src.iter().chain(&y.src).all(|src| src.code != Operand::LITERAL64),
            Whole,
            "a pair cannot have a 64-bit literal",
        )?;
        require(x.alu.abs == 0, Whole, "a dual-issue source cannot have abs")?;

        let mut reads =
            [x.src[0], x.src[1], x.src[2], y.src[0], y.src[1], y.src[2]].map(|src| Operand::new(src.code, 1));
        // The implied mask of a select is read apart from a `vcc_lo` that is a source.
        for mask in [2, 5] {
            if !y.wide && reads[mask].code == Operand::VCC_LO {
                reads[mask].len = 2;
            }
        }
        require(
            constant_bus_reads(&reads) <= 2,
            Whole,
            "the constant bus carries only two scalar registers or literals",
        )?;
        let overlap = (x.dst[0].code..x.dst[0].code + u16::from(x.dst[0].len)).contains(&y.dst.code);
        require(!overlap, Whole, "the two destinations must differ")?;

        if x.op == op::V_MOV_B32 && y.op == op::V_MOV_B32 && target.has(Feature::DualMovesShareBanks) {
            return Ok(());
        }
        // gfx1250 has no such dot products, so its assembler has no rule for their banks.
        if y.wide && (self.encoding.is(Flags::DOT) || second.is(Flags::DOT)) {
            return Ok(());
        }
        const CONFLICTS: [&str; 3] = [
            "the first sources of a pair must be in different VGPR banks",
            "the second sources of a pair must be in different VGPR banks",
            "the third sources of a pair must be in different VGPR banks",
        ];
        for (index, (a, b)) in x.src.iter().zip(y.src).enumerate() {
            let banks = if index == 2 && !y.wide { 2 } else { 4 };
            let shared = a.code == b.code && a.len == b.len && target.has(Feature::DualHalvesShareSources);
            let conflict = (0..u16::from(a.len)).any(|word| (a.code + word) % banks == b.code % banks);
            require(!(a.is_vgpr() && b.is_vgpr() && conflict) || shared, Whole, CONFLICTS[index])?;
        }
        Ok(())
    }

    fn dual_half(&self, encoding: &Encoding, dst: Operand, src: &[Operand], half: u8) -> Result {
        self.operand(dst, Accepts::VGPR, encoding.shape().dst[0].len(self.target), Dst(half))?;
        let forbidden = if self.inst.dual.wide { Accepts::LITERAL } else { Accepts::empty() };
        for (index, (slot, src)) in
            (0..).zip(encoding.dual_sources().iter().zip(src)).filter(|(_, (slot, _))| slot.is_value())
        {
            self.operand(*src, slot.accepts.difference(forbidden), slot.len(self.target), Src(index))?;
        }
        Ok(())
    }
}
