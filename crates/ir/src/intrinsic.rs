//! Target intrinsics. Their operands are LLVM's, and overloads are told apart by type.

/// A row of `intrinsics.txt`, with a constant for each: `llvm.amdgcn.div.scale` is `DIV_SCALE`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Intrinsic(pub u16);

/// What a pass may do with a call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// Anything: it is a function of its operands and of the lane.
    Pure,
    /// It may be dropped, but it sees which lanes run it, so it stays in its block.
    Convergent,
    Read,
    ConvergentRead,
    /// It reads and writes memory.
    Write,
    /// It is convergent, and no memory access or other barrier moves across it.
    Barrier,
}

/// How a result varies between the lanes of a wave.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lanes {
    Uniform,
    /// Uniform if all operands are.
    Operands,
    Divergent,
}

include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));

impl Intrinsic {
    pub const COUNT: usize = ROWS.len();

    /// Finds the longest known name that starts `name`, which lacks `llvm.amdgcn.`; the rest is
    /// taken for type suffixes, which producers spell loosely.
    pub fn from_name(mut name: &str) -> Option<Self> {
        loop {
            if let Ok(index) = ROWS.binary_search_by(|row| row.0.cmp(name)) {
                return Some(Self(index as u16));
            }
            name = name.rsplit_once('.')?.0;
        }
    }

    pub fn name(self) -> &'static str {
        ROWS[usize::from(self.0)].0
    }

    #[inline]
    pub fn effect(self) -> Effect {
        ROWS[usize::from(self.0)].1
    }

    #[inline]
    pub fn lanes(self) -> Lanes {
        ROWS[usize::from(self.0)].2
    }
}
