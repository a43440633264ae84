//! The lane movements of DPP16.

use crate::{Feature, Generation, Target};

/// The meaning of `Dpp::ctrl`. A row is 16 lanes; "left" is towards lane 0.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DppControl {
    /// Two bits for each lane of a group of four say which lane it reads.
    QuadPerm(u8),
    RowShiftLeft(u8),
    RowShiftRight(u8),
    RowRotateRight(u8),
    WaveShiftLeft,
    WaveRotateLeft,
    WaveShiftRight,
    WaveRotateRight,
    RowMirror,
    RowHalfMirror,
    RowBroadcast15,
    RowBroadcast31,
    /// Every lane of a row reads this one. gfx90a calls it `row_newbcast`.
    RowShare(u8),
    RowXorMask(u8),
}

impl DppControl {
    pub const fn pack(self) -> u32 {
        match self {
            Self::QuadPerm(lanes) => lanes as u32,
            Self::RowShiftLeft(count) => 0x100 | count as u32,
            Self::RowShiftRight(count) => 0x110 | count as u32,
            Self::RowRotateRight(count) => 0x120 | count as u32,
            Self::WaveShiftLeft => 0x130,
            Self::WaveRotateLeft => 0x134,
            Self::WaveShiftRight => 0x138,
            Self::WaveRotateRight => 0x13c,
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::RowBroadcast15 => 0x142,
            Self::RowBroadcast31 => 0x143,
            Self::RowShare(lane) => 0x150 | lane as u32,
            Self::RowXorMask(mask) => 0x160 | mask as u32,
        }
    }

    pub const fn unpack(ctrl: u32) -> Option<Self> {
        let low = ctrl as u8 & 15;
        Some(match ctrl {
            0..=0xff => Self::QuadPerm(ctrl as u8),
            0x101..=0x10f => Self::RowShiftLeft(low),
            0x111..=0x11f => Self::RowShiftRight(low),
            0x121..=0x12f => Self::RowRotateRight(low),
            0x130 => Self::WaveShiftLeft,
            0x134 => Self::WaveRotateLeft,
            0x138 => Self::WaveShiftRight,
            0x13c => Self::WaveRotateRight,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBroadcast15,
            0x143 => Self::RowBroadcast31,
            0x150..=0x15f => Self::RowShare(low),
            0x160..=0x16f => Self::RowXorMask(low),
            _ => return None,
        })
    }

    pub fn exists(self, target: &Target) -> bool {
        use DppControl::*;
        let gfx10 = target.generation() >= Generation::Gfx10;
        match self {
            WaveShiftLeft | WaveRotateLeft | WaveShiftRight | WaveRotateRight | RowBroadcast15
            | RowBroadcast31 => !gfx10,
            RowShare(_) => gfx10 || target.has(Feature::Dpp64),
            RowXorMask(_) => gfx10,
            _ => true,
        }
    }

    /// The modifier's name, and the number after its colon. `quad_perm` has a list instead.
    pub fn spelling(self, target: &Target) -> (&'static str, Option<u8>) {
        match self {
            Self::QuadPerm(_) => ("quad_perm", None),
            Self::RowShiftLeft(count) => ("row_shl", Some(count)),
            Self::RowShiftRight(count) => ("row_shr", Some(count)),
            Self::RowRotateRight(count) => ("row_ror", Some(count)),
            Self::WaveShiftLeft => ("wave_shl", Some(1)),
            Self::WaveRotateLeft => ("wave_rol", Some(1)),
            Self::WaveShiftRight => ("wave_shr", Some(1)),
            Self::WaveRotateRight => ("wave_ror", Some(1)),
            Self::RowMirror => ("row_mirror", None),
            Self::RowHalfMirror => ("row_half_mirror", None),
            Self::RowBroadcast15 => ("row_bcast", Some(15)),
            Self::RowBroadcast31 => ("row_bcast", Some(31)),
            Self::RowShare(lane) if target.has(Feature::Dpp64) && target.generation() < Generation::Gfx10 => {
                ("row_newbcast", Some(lane))
            }
            Self::RowShare(lane) => ("row_share", Some(lane)),
            Self::RowXorMask(mask) => ("row_xmask", Some(mask)),
        }
    }

    /// The control that is written `name:number`, on some target.
    pub fn from_spelling(name: &str, number: u8) -> Option<Self> {
        Some(match (name, number) {
            ("row_shl", 1..=15) => Self::RowShiftLeft(number),
            ("row_shr", 1..=15) => Self::RowShiftRight(number),
            ("row_ror", 1..=15) => Self::RowRotateRight(number),
            ("wave_shl", 1) => Self::WaveShiftLeft,
            ("wave_rol", 1) => Self::WaveRotateLeft,
            ("wave_shr", 1) => Self::WaveShiftRight,
            ("wave_ror", 1) => Self::WaveRotateRight,
            ("row_bcast", 15) => Self::RowBroadcast15,
            ("row_bcast", 31) => Self::RowBroadcast31,
            ("row_share" | "row_newbcast", 0..=15) => Self::RowShare(number),
            ("row_xmask", 0..=15) => Self::RowXorMask(number),
            _ => return None,
        })
    }
}
