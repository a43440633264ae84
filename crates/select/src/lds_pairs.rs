//! LDS instructions with two addresses: they serve a wide access that is not aligned to its size, and
//! two accesses from one base.

use wavesmith_ir as ir;
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};

use crate::Selector;
use crate::address::Address;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

/// How many loads back a partner is looked for.
const LOAD_WINDOW: usize = 12;

/// The instruction and immediate for elements of `dwords` at two byte offsets.
fn two_addresses(is_load: bool, dwords: u32, offsets: [i32; 2]) -> Option<(Op, i32)> {
    let ops = match (is_load, dwords) {
        (true, 1) => [DS_LOAD_2ADDR_B32, DS_LOAD_2ADDR_STRIDE64_B32],
        (true, _) => [DS_LOAD_2ADDR_B64, DS_LOAD_2ADDR_STRIDE64_B64],
        (false, 1) => [DS_STORE_2ADDR_B32, DS_STORE_2ADDR_STRIDE64_B32],
        (false, _) => [DS_STORE_2ADDR_B64, DS_STORE_2ADDR_STRIDE64_B64],
    };
    ops.into_iter().zip([4 * dwords as i32, 256 * dwords as i32]).find_map(|(op, step)| {
        offsets
            .iter()
            .all(|offset| offset % step == 0 && offset / step < 256)
            .then(|| (op, (offsets[0] / step) | (offsets[1] / step) << 8))
    })
}

impl Selector<'_> {
    /// The dwords in each element, if an access of `len` dwords is too poorly aligned to be one.
    fn misaligned_element(inst: &ir::Inst, len: u32, done: u32) -> Option<u32> {
        let aligned = 1 << u32::from(inst.access().align_log2).min(done.trailing_zeros()).saturating_sub(2);
        (len > 1 && aligned < len).then_some(aligned.min(2))
    }

    pub(crate) fn load_lds_in_two(
        &mut self,
        address: &Address,
        inst: &ir::Inst,
        dst: Opd,
        done: u32,
    ) -> bool {
        self.access_in_elements(address, inst, dst, done, true)
    }

    pub(crate) fn store_lds_in_two(
        &mut self,
        address: &Address,
        inst: &ir::Inst,
        data: Opd,
        done: u32,
    ) -> bool {
        self.access_in_elements(address, inst, data, done, false)
    }

    fn access_in_elements(
        &mut self,
        address: &Address,
        inst: &ir::Inst,
        data: Opd,
        done: u32,
        is_load: bool,
    ) -> bool {
        let Some(element) = Self::misaligned_element(inst, data.len(), done) else { return false };
        if is_load {
            self.last_lds_store = None;
        } else {
            self.forget_lds_accesses();
        }
        if self.target.has(Feature::AlignedLdsPairs) {
            self.access_each_element(address, inst, data, element, is_load);
            return true;
        }
        let mut address = *address;
        for first in (0..data.len()).step_by(2 * element as usize) {
            let offsets =
                |address: &Address| [0, element].map(|part| address.offset + 4 * (first + part) as i32);
            if two_addresses(is_load, element, offsets(&address)).is_none() {
                address.vector =
                    self.add(address.vector.into(), (std::mem::take(&mut address.offset) as u32).into());
            }
            let (op, paired) = two_addresses(is_load, element, offsets(&address))
                .expect("the offsets are within one access");
            let machine = if is_load {
                Inst::new(op, data.part(first, 2 * element), &[address.vector])
            } else {
                Inst::new(
                    op,
                    Opd::NONE,
                    &[address.vector, data.part(first, element), data.part(first + element, element)],
                )
            };
            self.emit_access(machine.with(Payload::Offset(paired)).marked(address.marks), &address, inst);
        }
        true
    }

    /// One instruction for each `element` dwords, where two addresses would need more alignment.
    fn access_each_element(
        &mut self,
        address: &Address,
        inst: &ir::Inst,
        data: Opd,
        element: u32,
        is_load: bool,
    ) {
        let op = match (is_load, element) {
            (true, 1) => DS_LOAD_B32,
            (true, _) => DS_LOAD_B64,
            (false, 1) => DS_STORE_B32,
            (false, _) => DS_STORE_B64,
        };
        let mut address = *address;
        for first in (0..data.len()).step_by(element as usize) {
            let part = data.part(first, element);
            let (dst, src) = if is_load { (part, Opd::NONE) } else { (Opd::NONE, part) };
            self.emit_access(address.instruction(op, dst, src), &address, inst);
            address.offset += 4 * element as i32;
        }
    }

    /// Called for whatever an LDS access must not move across.
    pub(crate) fn forget_lds_accesses(&mut self) {
        self.t.lds_loads.clear();
        self.last_lds_store = None;
    }

    fn pairs_with(earlier: &Inst, later: &Inst) -> bool {
        earlier.op == later.op
            && earlier.src[0] == later.src[0]
            && earlier.alias == later.alias
            && earlier.offset() != later.offset()
    }

    /// Whether the last instruction is an LDS access with one of `ops` that may be moved.
    fn may_pair(&self, ops: [Op; 2]) -> bool {
        let [.., before, last] = &self.code.insts[..] else { return false };
        // The first generation checks bounds before it adds the offsets, which the pairs do not allow for.
        self.at_least(wavesmith_isa::Generation::Gfx7)
            // An instruction no longer says how its address is aligned.
            && !self.target.has(Feature::AlignedLdsPairs)
            && ops.contains(&last.op)
            && !last.has(Marks::ORDERED | Marks::GDS)
            && !before.has(Marks::GLUED)
    }

    /// Merges the load that was just emitted into an earlier one.
    pub(crate) fn pair_lds_load(&mut self) {
        if matches!(self.last().kind, Kind::Lds | Kind::Flat) {
            self.last_lds_store = None;
        }
        if !self.may_pair([DS_LOAD_B32, DS_LOAD_B64]) {
            return;
        }
        let later = *self.last();
        let len = later.dst[0].len();
        let partner =
            self.t.lds_loads.iter().enumerate().rev().take(LOAD_WINDOW).find_map(|(index, &position)| {
                let earlier = &self.code.insts[position];
                let pair = Self::pairs_with(earlier, &later)
                    .then(|| two_addresses(true, len, [earlier.offset(), later.offset()]))??;
                Some((index, position, pair))
            });
        let Some((index, position, (op, paired))) = partner else {
            return self.t.lds_loads.push(self.code.insts.len() - 1);
        };
        self.t.lds_loads.remove(index);
        let both = self.vgpr(2 * len);
        let earlier = &mut self.code.insts[position];
        self.t.insertions.push((position as u32 + 1, Inst::copy(earlier.dst[0], both.part(0, len))));
        earlier.op = op;
        earlier.payload = Payload::Offset(paired);
        earlier.dst[0] = both;
        *self.last() = Inst::copy(later.dst[0], both.part(len, len));
    }

    /// Merges the LDS store before the one that was just emitted into it.
    pub(crate) fn pair_lds_store(&mut self) {
        if !matches!(self.last().kind, Kind::Lds | Kind::Flat) {
            return;
        }
        let previous = self.last_lds_store;
        self.forget_lds_accesses();
        if !self.may_pair([DS_STORE_B32, DS_STORE_B64]) {
            return;
        }
        let later = *self.last();
        if let Some(position) = previous
            && let earlier = self.code.insts[position]
            && Self::pairs_with(&earlier, &later)
            && let Some((op, paired)) =
                two_addresses(false, later.src[1].len(), [earlier.offset(), later.offset()])
        {
            self.code.insts[position] = Inst::pseudo(Kind::Dead, Opd::NONE, &[]);
            *self.last() = Inst {
                op,
                payload: Payload::Offset(paired),
                src: [later.src[0], earlier.src[1], later.src[1], Opd::NONE],
                ..later
            };
        } else {
            self.last_lds_store = Some(self.code.insts.len() - 1);
        }
    }
}
