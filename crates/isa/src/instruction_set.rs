//! The families of processors that share their encodings.

/// Processors whose instructions have the same formats. It decides encodings and syntax only.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Processors that have the same instructions with the same opcodes: a column of the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(u8)]
pub enum InstructionSet {
    Gfx600,
    Gfx700,
    Gfx800,
    Gfx9Generic,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx94Generic,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1013,
    Gfx1011,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1170,
    Gfx1200,
    Gfx125Generic,
    Gfx1250Strict,
    Gfx1250,
    Gfx1251,
}

impl InstructionSet {
    pub const fn generation(self) -> Generation {
        use InstructionSet::*;
        match self {
            Gfx600 => Generation::Gfx6,
            Gfx700 => Generation::Gfx7,
            Gfx800 => Generation::Gfx8,
            Gfx9Generic | Gfx900 | Gfx904 | Gfx906 | Gfx908 | Gfx90a | Gfx94Generic | Gfx942 | Gfx950 => {
                Generation::Gfx9
            }
            Gfx1010 | Gfx1013 | Gfx1011 | Gfx1030 => Generation::Gfx10,
            Gfx1100 | Gfx1150 | Gfx1170 => Generation::Gfx11,
            Gfx1200 | Gfx125Generic | Gfx1250Strict | Gfx1250 | Gfx1251 => Generation::Gfx12,
        }
    }
}
