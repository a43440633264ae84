//! The lanes of a wave, as rows of words and as masks.

/// Lane loops always cover this many lanes; a wave64 register is two rows.
pub(crate) const ROW: usize = 32;
pub(crate) const MAX_LANES: usize = 64;
pub(crate) type Row = [u32; ROW];
pub(crate) type Lanes = [u32; MAX_LANES];

/// The lanes of a mask, lowest first.
#[inline]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Each lane's bit. Testing against a table vectorises on hosts that cannot shift lane by lane.
pub(crate) const LANE_BITS: Row = {
    let mut bits = [0; ROW];
    let mut lane = 0;
    while lane < ROW {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

#[inline(always)]
pub(crate) fn blend(target: &mut Row, values: &Row, mask: u32) {
    if mask == u32::MAX {
        *target = *values;
        return;
    }
    for lane in 0..ROW {
        let taken = u32::from(mask & LANE_BITS[lane] != 0).wrapping_neg();
        target[lane] = values[lane] & taken | target[lane] & !taken;
    }
}
