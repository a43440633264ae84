//! Limits on what a small input may expand to.

/// The bytes that an object may hold in its file: code, initialised data and padding.
pub const MAX_OBJECT_BYTES: u64 = 256 << 20;
/// The bytes of an object's variables that start as zeros, and take no room in its file.
pub const MAX_ZERO_BYTES: u64 = 1 << 48;

/// A running total that must stay within `LIMIT`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget<const LIMIT: u64>(u64);

impl<const LIMIT: u64> Budget<LIMIT> {
    /// Adds to the total, and says whether that is still within the limit.
    #[inline]
    #[must_use]
    pub fn spend(&mut self, amount: u64) -> bool {
        self.0 = self.0.saturating_add(amount);
        self.0 <= LIMIT
    }

    pub fn spent(self) -> u64 {
        self.0
    }
}

/// The refusal of what goes past [`MAX_OBJECT_BYTES`].
#[cold]
pub fn object_too_large() -> String {
    format!("this makes the object's code and data larger than {} MiB", MAX_OBJECT_BYTES >> 20)
}

/// The refusal of what goes past [`MAX_ZERO_BYTES`].
#[cold]
pub fn zeros_too_large() -> String {
    format!("this makes the object's variables larger than {} TiB", MAX_ZERO_BYTES >> 40)
}
