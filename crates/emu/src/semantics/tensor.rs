//! The descriptor of a tensor copy, and the addresses of the tile that it describes (the CDNA 5 manual, section 10.11).

use crate::bits::low_bits;
use crate::opcode::memory::Direction;
use crate::wave::Wave;

/// One of the four groups of SGPRs that make up a descriptor.
struct Group<'a>(&'a [u32]);

impl Group<'_> {
    /// A group that is absent reads as zeros.
    fn field(&self, low: usize, bits: u32) -> u64 {
        let words = self.0.iter().skip(low / 32).take(3).rfold(0, |all, &word| all << 32 | u128::from(word));
        (words >> (low % 32)) as u64 & low_bits(bits)
    }

    fn flag(&self, bit: usize) -> bool {
        self.field(bit, 1) != 0
    }
}

/// A dimension across the rows. All three count elements.
#[derive(Clone, Copy)]
struct Dimension {
    tile: u64,
    /// What is left of the tensor from the tile's start on.
    tensor: u64,
    stride: u64,
}

/// The copy is made several times, and moves on by this many elements each time.
#[derive(Clone, Copy)]
struct Iteration {
    count: u64,
    global_step: u64,
    lds_step: u64,
}

/// After each `interval` bytes, `amount` bytes of LDS are skipped.
#[derive(Clone, Copy)]
struct Padding {
    interval: u64,
    amount: u64,
}

pub(super) struct Descriptor {
    global: u64,
    lds: u64,
    element_bytes: u64,
    row_bytes: u64,
    /// The part of a row that lies inside the tensor.
    inside_bytes: u64,
    dimensions: Vec<Dimension>,
    /// In a gather, the rows of the tensor that make up the tile.
    gathered: Option<Vec<u64>>,
    iteration: Iteration,
    padding: Option<Padding>,
    /// The address of a barrier in LDS that hears of the copy's end.
    pub barrier: Option<u64>,
}

/// Bytes that lie together on both sides.
pub(super) struct Piece {
    /// `None` outside the tensor.
    pub global: Option<u64>,
    pub lds: u64,
}

impl Descriptor {
    /// `None` for a descriptor that is switched off.
    pub fn read(wave: &Wave, slots: [Option<usize>; 4], direction: Direction) -> Option<Self> {
        let [place, shape, third, fourth] = [0, 1, 2, 3].map(|index| {
            let len = if index == 1 { 8 } else { 4 };
            Group(slots[index].map_or(&[], |slot| &wave.scalars[slot..][..len]))
        });
        if place.field(0, 2) == 0 {
            return None;
        }
        let gathers = place.flag(31);
        let iterates = shape.flag(19) && !gathers;
        let dimensions = [
            Dimension {
                tile: shape.field(128, 16),
                tensor: shape.field(80, 32),
                stride: shape.field(160, 48),
            },
            Dimension {
                tile: shape.field(144, 16),
                tensor: third.field(0, 32),
                stride: shape.field(208, 48),
            },
            Dimension {
                tile: third.field(112, 16),
                tensor: third.field(32, 32),
                stride: third.field(64, 48),
            },
            Dimension {
                tile: fourth.field(80, 16),
                tensor: fourth.field(48, 32),
                stride: fourth.field(0, 48),
            },
        ];
        // An iteration has its three numbers where the fourth dimension would be.
        let Dimension { tile: repeats, tensor: lds_step, stride: global_step } = dimensions[2];
        let dimensions = match (gathers, iterates) {
            (true, _) => dimensions[..1].to_vec(),
            (_, true) => dimensions[..2].iter().copied().take_while(|it| it.tile != 0).collect(),
            _ => dimensions.into_iter().take_while(|it| it.tile != 0).collect(),
        };
        let index_bits = if place.flag(30) { 32 } else { 16 };
        let indices = |group: &Group| {
            Vec::from_iter((0..128).step_by(index_bits).map(|low| group.field(low, index_bits as u32)))
        };
        let element_bytes = 1 << shape.field(16, 2);
        let row = shape.field(112, 16);
        let padding = Padding { interval: 8 << shape.field(22, 3), amount: 4 * (shape.field(25, 7) + 1) };
        Some(Self {
            global: place.field(64, 57),
            lds: place.field(32, 32),
            element_bytes,
            row_bytes: row * element_bytes,
            inside_bytes: row.min(shape.field(48, 32)) * element_bytes,
            dimensions,
            gathered: gathers.then(|| [indices(&third), indices(&fourth)].concat()),
            iteration: Iteration { count: if iterates { repeats + 1 } else { 1 }, global_step, lds_step },
            padding: (shape.flag(20) && direction == Direction::Load).then_some(padding),
            barrier: shape.flag(18).then(|| 8 * shape.field(32, 16)),
        })
    }

    fn rows(&self) -> u64 {
        if self.row_bytes == 0 { 0 } else { self.dimensions.iter().map(|it| it.tile).product() }
    }

    pub fn tile_bytes(&self) -> u64 {
        self.rows().saturating_mul(self.row_bytes).saturating_mul(self.iteration.count)
    }

    /// The most bytes that never straddle the edge of the tensor or any padding.
    pub fn piece_bytes(&self) -> usize {
        const LARGEST: u64 = 16;
        let interval = self.padding.map_or(0, |padding| padding.interval);
        1 << (self.row_bytes | self.inside_bytes | interval | LARGEST).trailing_zeros()
    }

    /// How many elements after the tile's start a row begins, if it lies inside the tensor.
    fn row_start(&self, mut row: u64) -> Option<u64> {
        let mut start = 0u64;
        for dimension in &self.dimensions {
            let index = match &self.gathered {
                Some(rows) => *rows.get(row as usize)?,
                None => row % dimension.tile,
            };
            if index >= dimension.tensor {
                return None;
            }
            start = start.wrapping_add(index.wrapping_mul(dimension.stride));
            row /= dimension.tile;
        }
        Some(start)
    }

    fn pieces_of_row(&self, pass: u64, row: u64) -> impl Iterator<Item = Piece> {
        let Iteration { global_step, lds_step, .. } = self.iteration;
        let elements = self.row_start(row).map(|start| start.wrapping_add(pass * global_step));
        let global =
            elements.map(|elements| self.global.wrapping_add(elements.wrapping_mul(self.element_bytes)));
        (0..self.row_bytes).step_by(self.piece_bytes()).map(move |byte| {
            let stored = row * self.row_bytes + byte;
            let skipped = self.padding.map_or(0, |padding| stored / padding.interval * padding.amount);
            Piece {
                global: if byte < self.inside_bytes {
                    global.map(|start| start.wrapping_add(byte))
                } else {
                    None
                },
                lds: self.lds + pass * lds_step * self.element_bytes + stored + skipped,
            }
        })
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece> {
        let passes = 0..self.iteration.count;
        passes.flat_map(move |pass| (0..self.rows()).flat_map(move |row| self.pieces_of_row(pass, row)))
    }
}
