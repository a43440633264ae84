//! Which memory accesses are known not to overlap.

use wavesmith_ir as ir;

/// An [`ir::Alias`] in one byte. Its classes have been folded into a few *buckets*.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Alias(pub(crate) u8);

const SCOPES_SHIFT: u32 = 4;

impl Alias {
    pub const BUCKETS: usize = 8;
    pub const SCOPES: usize = ir::Alias::SCOPE_COUNT;

    /// Accesses in different buckets never overlap. One that has none may overlap any other.
    #[inline]
    pub fn bucket(self) -> Option<usize> {
        usize::from(self.0 % (1 << SCOPES_SHIFT)).checked_sub(1).map(|number| number % Self::BUCKETS)
    }

    /// The buckets that it may overlap.
    #[inline]
    pub fn buckets(self) -> std::ops::Range<usize> {
        self.bucket().map_or(0..Self::BUCKETS, |bucket| bucket..bucket + 1)
    }

    /// Of a load to LDS, the alias scope that it is in.
    pub fn scope(self) -> Option<usize> {
        (0..Self::SCOPES).find(|&scope| self.is_outside(scope))
    }

    /// Of any other access, whether it overlaps no load to LDS that is in `scope`.
    #[inline]
    pub fn is_outside(self, scope: usize) -> bool {
        self.0 >> SCOPES_SHIFT >> scope & 1 != 0
    }
}

impl From<ir::Alias> for Alias {
    #[inline]
    fn from(alias: ir::Alias) -> Self {
        let bucket = alias.class.checked_sub(1).map_or(0, |number| 1 + number % Self::BUCKETS as u8);
        Self(alias.scopes << SCOPES_SHIFT | bucket)
    }
}
