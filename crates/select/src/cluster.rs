//! Where a workgroup lies in its cluster and in the grid.
//!
//! On chips with clusters, the registers that others use for the workgroup's id hold the cluster's.

use wavesmith_ir::{IntCond, Intrinsic as I};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::Payload;
use wavesmith_support::Result;

use crate::Selector;
use crate::value::Piece;

/// Seven fields: the place on each axis, the last place on each axis, and the last flat place.
const SHAPE: Piece = Piece::Fixed(Operand::TTMP0 as u32 + 6);
const FIELD_BITS: u32 = 4;
const LAST_PLACE: u32 = 3;
const IB_STS2: u8 = 28;
/// Zero unless the dispatch has clusters; only then is [`SHAPE`] initialised.
const CLUSTER_SLOT: Hwreg = Hwreg { id: IB_STS2, offset: 6, size: 4 };
const FLAT_PLACE: Hwreg = Hwreg { id: IB_STS2, offset: 21, size: 4 };

impl Selector<'_> {
    fn shape_field(&mut self, index: u32) -> Piece {
        self.extract_field(SHAPE, FIELD_BITS * index, FIELD_BITS, false)
    }

    fn constant_state(&mut self, register: Hwreg) -> Piece {
        let bits = self.salu(S_GETREG_B32, &[]);
        self.last().payload = Payload::Immediate(register.pack());
        Piece::of(bits)
    }

    /// The workgroup's index in the whole grid.
    pub(crate) fn workgroup_in_grid(&mut self, axis: usize) -> Result<Piece> {
        let id = self.workgroup_id(axis)?;
        if !self.target.has(Feature::Clusters) {
            return Ok(id);
        }
        let place = self.shape_field(axis as u32);
        let last = self.shape_field(LAST_PLACE + axis as u32);
        let size = self.salu(S_ADD_I32, &[last.into(), 1.into()]);
        let first = self.salu(S_MUL_I32, &[id.into(), size.into()]);
        let clustered = Piece::of(self.salu(S_ADD_I32, &[first.into(), place.into()]));
        let sources = [self.constant_state(CLUSTER_SLOT).into(), 0.into()];
        Ok(self.choose_by_comparison(IntCond::Eq, 32, sources, &[id], &[clustered])[0])
    }

    /// What a cluster intrinsic gives, if it is one that the chip has.
    pub(crate) fn cluster_value(&mut self, intrinsic: I) -> Result<Option<Piece>> {
        Ok(Some(match intrinsic {
            _ if !self.target.has(Feature::Clusters) => return Ok(None),
            I::CLUSTER_ID_X => self.workgroup_id(0)?,
            I::CLUSTER_ID_Y => self.workgroup_id(1)?,
            I::CLUSTER_ID_Z => self.workgroup_id(2)?,
            I::CLUSTER_WORKGROUP_ID_X => self.shape_field(0),
            I::CLUSTER_WORKGROUP_ID_Y => self.shape_field(1),
            I::CLUSTER_WORKGROUP_ID_Z => self.shape_field(2),
            I::CLUSTER_WORKGROUP_MAX_ID_X => self.shape_field(LAST_PLACE),
            I::CLUSTER_WORKGROUP_MAX_ID_Y => self.shape_field(LAST_PLACE + 1),
            I::CLUSTER_WORKGROUP_MAX_ID_Z => self.shape_field(LAST_PLACE + 2),
            I::CLUSTER_WORKGROUP_MAX_FLAT_ID => self.shape_field(LAST_PLACE + 3),
            I::CLUSTER_WORKGROUP_FLAT_ID => self.constant_state(FLAT_PLACE),
            _ => return Ok(None),
        }))
    }
}
