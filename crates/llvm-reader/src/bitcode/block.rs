//! The ids of the blocks that are read.

pub const INFO: u64 = 0;
pub const MODULE: u64 = 8;
pub const ATTRIBUTE_LISTS: u64 = 9;
pub const ATTRIBUTE_GROUPS: u64 = 10;
pub const CONSTANTS: u64 = 11;
pub const FUNCTION: u64 = 12;
pub const VALUE_NAMES: u64 = 14;
pub const METADATA: u64 = 15;
pub const ATTACHMENTS: u64 = 16;
pub const TYPES: u64 = 17;
pub const METADATA_KINDS: u64 = 22;
pub const STRINGS: u64 = 23;
pub const SCOPE_NAMES: u64 = 26;
