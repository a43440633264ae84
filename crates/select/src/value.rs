//! Where each `ir` value is: a list of pieces, gathered into tuples on demand.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Opcode, Type, Value};

use crate::Selector;
use wavesmith_mir::{Bank, Inst, Kind, Opd};

/// 32 bits of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Piece {
    Unit(u32),
    Const(u32),
    /// A scalar register that never changes, by its operand code.
    Fixed(u32),
    Undef,
}

pub type Pieces = SmallVec<[Piece; 8]>;

impl Piece {
    pub const ZERO: Self = Self::Const(0);

    #[inline]
    pub fn of(opd: Opd) -> Self {
        Self::Unit(opd.first() as u32)
    }

    #[inline]
    pub fn all(opd: Opd) -> Pieces {
        opd.range().map(|unit| Self::Unit(unit as u32)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    first: u32,
    len: u8,
    /// A boolean whose bits are all alike, unlike a lane mask, whose inactive lanes hold junk.
    is_flag: bool,
}

impl Place {
    pub const UNSET: Self = Self { first: u32::MAX, len: 0, is_flag: false };
}

impl<'a> Selector<'a> {
    #[inline]
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// The registers that a value of this type fills.
    #[inline]
    pub(crate) fn width(&self, ty: Type) -> u32 {
        if ty == Type::I1 { self.mask_len() } else { ty.dwords() }
    }

    #[inline]
    pub(crate) fn is_divergent(&self, value: Value) -> bool {
        self.s.uniformity.is_divergent_at(value, self.block)
    }

    /// The instruction of `value`, if it is an `op` that a pattern may look through.
    #[inline]
    pub(crate) fn matches(&self, value: Value, op: Opcode) -> Option<&'a ir::Inst> {
        let inst = &self.body[value];
        (inst.op == op && !self.s.uniformity.has_left_loop(value, self.block)).then_some(inst)
    }

    /// Like [`Self::matches`], where absorbing the instruction makes it dead and moves no work.
    #[inline]
    pub(crate) fn absorbs(&self, value: Value, op: Opcode) -> Option<&'a ir::Inst> {
        let inst = &self.body[value];
        (inst.op == op && self.is_single_use(value)).then_some(inst)
    }

    #[inline]
    pub(crate) fn is_single_use(&self, value: Value) -> bool {
        value >= self.block_start && self.t.uses[value.index()].count == 1
    }

    #[inline]
    pub(crate) fn is_used(&self, value: Value) -> bool {
        self.t.uses[value.index()].count != 0
    }

    #[inline]
    fn place(&mut self, value: Value) -> Place {
        let place = self.t.places[value.index()];
        if place.first == u32::MAX {
            self.place_positionless(value)
        } else if self.s.uniformity.has_left_loop(value, self.block) {
            self.t.shadows.get(&value).copied().unwrap_or(place)
        } else {
            place
        }
    }

    fn place_positionless(&mut self, value: Value) -> Place {
        let inst = &self.body[value];
        let width = self.width(inst.ty) as usize;
        let pieces: Pieces = match inst.op {
            Opcode::Const if inst.ty == Type::I1 => {
                smallvec::smallvec![Piece::Const((inst.bits() as u32).wrapping_neg()); width]
            }
            Opcode::Const => (0..width)
                .map(|index| Piece::Const(inst.bits().checked_shr(32 * index as u32).unwrap_or(0) as u32))
                .collect(),
            Opcode::GlobalAddr | Opcode::FunctionAddr => {
                // Not remembered here: the registers may not dominate the next use.
                let pieces = self.symbol_address(inst);
                return self.new_place(&pieces, false);
            }
            _ => smallvec::smallvec![Piece::Undef; width],
        };
        let place = self.new_place(&pieces, true);
        self.t.places[value.index()] = place;
        place
    }

    #[inline]
    fn new_place(&mut self, pieces: &[Piece], is_flag: bool) -> Place {
        let first = self.t.pieces.len() as u32;
        self.t.pieces.extend_from_slice(pieces);
        Place { first, len: pieces.len() as u8, is_flag }
    }

    #[inline]
    pub(crate) fn piece(&mut self, value: Value, index: u32) -> Piece {
        let place = self.place(value);
        self.t.pieces[(place.first + index) as usize]
    }

    #[inline]
    pub(crate) fn pair(&mut self, value: Value) -> [Piece; 2] {
        let first = self.place(value).first as usize;
        [self.t.pieces[first], self.t.pieces[first + 1]]
    }

    #[inline]
    pub(crate) fn pieces(&mut self, value: Value) -> Pieces {
        let place = self.place(value);
        Pieces::from_slice(&self.t.pieces[place.first as usize..][..usize::from(place.len)])
    }

    /// Whether an earlier instruction has seen to the value already.
    pub(crate) fn is_placed(&self, value: Value) -> bool {
        self.t.places[value.index()].first != u32::MAX
    }

    pub(crate) fn is_flag(&mut self, value: Value) -> bool {
        self.place(value).is_flag
    }

    #[inline]
    pub(crate) fn set(&mut self, value: Value, pieces: &[Piece]) {
        self.t.places[value.index()] = self.new_place(pieces, false);
    }

    #[inline]
    pub(crate) fn bind(&mut self, value: Value, opd: Opd) {
        let first = self.t.pieces.len() as u32;
        self.t.pieces.extend(opd.range().map(|unit| Piece::Unit(unit as u32)));
        self.t.places[value.index()] = Place { first, len: opd.len() as u8, is_flag: false };
    }

    pub(crate) fn bind_boolean(&mut self, value: Value, opd: Opd, is_flag: bool) {
        self.bind(value, opd);
        self.t.places[value.index()].is_flag = is_flag;
    }

    /// Makes `value` the registers of `source` from `offset` on.
    pub(crate) fn alias(&mut self, value: Value, source: Value, offset: u32) {
        let place = self.place(source);
        let len = self.width(self.ty(value)) as u8;
        self.t.places[value.index()] = Place { first: place.first + offset, len, ..place };
    }

    /// The `Result` that picks result `index` of `value`, if it is used.
    pub(crate) fn result(&self, value: Value, index: usize) -> Option<Value> {
        let end = self.body.blocks[self.block.index()].end;
        (value.0 + 1..end)
            .map(Value)
            .filter(|&next| !self.body[next].op.is_positionless() && self.body[next].op != Opcode::Nop)
            .take_while(|&next| self.body[next].op == Opcode::Result)
            .find(|&next| self.body[next].args[0] == value && self.body[next].index() == index as u32)
    }

    #[inline]
    pub(crate) fn is_scalar_piece(&self, piece: Piece) -> bool {
        !matches!(piece, Piece::Unit(unit) if self.code.units[unit as usize].bank != Bank::Scalar)
    }

    /// Whether no piece of `value` is in a vector register.
    #[inline]
    pub(crate) fn is_scalar(&mut self, value: Value) -> bool {
        let place = self.place(value);
        self.t.pieces[place.first as usize..][..usize::from(place.len)]
            .iter()
            .all(|&piece| self.is_scalar_piece(piece))
    }

    /// The operand that names these pieces, if they already lie side by side in `bank`.
    #[inline]
    pub(crate) fn contiguous(&self, pieces: &[Piece], bank: Bank) -> Option<Opd> {
        let Piece::Unit(first) = pieces[0] else { return None };
        let unit = self.code.units[first as usize];
        let len = pieces.len() as u32;
        let fits = len == 1
            || u32::from(unit.offset) + len <= u32::from(unit.len)
                && u32::from(unit.offset).is_multiple_of(bank.alignment(len, self.target))
                && pieces.iter().zip(first..).all(|(&piece, unit)| piece == Piece::Unit(unit));
        (fits && unit.bank == bank).then(|| Opd::units(first as usize, len))
    }

    /// The pieces as one tuple in `bank`. For the scalar bank they must be uniform.
    #[inline]
    pub(crate) fn gather(&mut self, pieces: &[Piece], bank: Bank) -> Opd {
        self.contiguous(pieces, bank).unwrap_or_else(|| self.materialise(pieces, bank))
    }

    #[inline]
    pub(crate) fn in_bank(&mut self, value: Value, bank: Bank) -> Opd {
        let place = self.place(value);
        if let Some(opd) =
            self.contiguous(&self.t.pieces[place.first as usize..][..usize::from(place.len)], bank)
        {
            return opd;
        }
        let pieces = self.pieces(value);
        let opd = self.materialise(&pieces, bank);
        if pieces.len() > 2
            && value >= self.block_start
            && self.t.places[value.index()].first == place.first
            && bank == Bank::Vector
            && self.is_divergent(value)
            && self.t.modes.is_empty()
        {
            // Later uses, which this block dominates, share the tuple.
            self.bind(value, opd);
        }
        opd
    }

    #[inline]
    pub(crate) fn vgprs(&mut self, value: Value) -> Opd {
        self.in_bank(value, Bank::Vector)
    }

    #[inline]
    pub(crate) fn sgprs(&mut self, value: Value) -> Opd {
        self.in_bank(value, Bank::Scalar)
    }

    /// Writes the pieces into `dst`. Undefined ones cost nothing.
    pub(crate) fn fill(&mut self, dst: Opd, pieces: &[Piece]) {
        let bank = self.code.bank(dst);
        let mut index = 0;
        while index < pieces.len() {
            let mut len = 1;
            let inst = match pieces[index] {
                Piece::Unit(first) => {
                    let unit = self.code.units[first as usize];
                    if bank == Bank::Scalar && unit.bank != Bank::Scalar {
                        let src = self.gather(&pieces[index..=index], Bank::Vector);
                        Inst::new(wavesmith_isa::op::V_READFIRSTLANE_B32, dst.part(index as u32, 1), &[src])
                            .marked(wavesmith_mir::Marks::CONVERGENT)
                    } else {
                        let run =
                            pieces[index..].iter().zip(first..first + u32::from(unit.len - unit.offset));
                        len = run.take_while(|&(&piece, unit)| piece == Piece::Unit(unit)).count() as u32;
                        Inst::copy(dst.part(index as u32, len), Opd::units(first as usize, len))
                    }
                }
                Piece::Fixed(code) => Inst::copy(dst.part(index as u32, 1), Opd::physical(code as u16, 1)),
                Piece::Undef => Inst::pseudo(Kind::Def, dst.part(index as u32, 1), &[]),
                Piece::Const(bits) if bank == Bank::Accumulator => {
                    let src = wavesmith_isa::inline_constant(
                        bits.into(),
                        wavesmith_isa::OperandType::B32,
                        self.target,
                    )
                    .map_or_else(
                        || self.gather(&pieces[index..=index], Bank::Vector),
                        |code| Opd::physical(code, 1),
                    );
                    Inst::new(wavesmith_isa::op::V_ACCVGPR_WRITE_B32, dst.part(index as u32, 1), &[src])
                }
                Piece::Const(bits) => {
                    let high = pieces.get(index + 1).filter(|_| index % 2 == 0);
                    let wide = match high {
                        Some(&Piece::Const(high)) if bank == Bank::Scalar => {
                            Some(u64::from(high) << 32 | u64::from(bits))
                        }
                        _ => None,
                    };
                    match wide.map(|wide| wide as i64).filter(|wide| (-16..=64).contains(wide)) {
                        Some(small) => {
                            len = 2;
                            Inst::new(
                                wavesmith_isa::op::S_MOV_B64,
                                dst.part(index as u32, 2),
                                &[Opd::int(small as i32)],
                            )
                        }
                        None => self.constant_move(dst.part(index as u32, 1), bits),
                    }
                }
            };
            self.push(inst);
            index += len as usize;
        }
    }

    /// Lanes leave a divergent loop in different iterations, so each needs its own copy of what the
    /// scalar registers held then.
    pub(crate) fn keep_for_after_loop(&mut self, value: Value) {
        let pieces = self.pieces(value);
        let shadow = if self.ty(value) == Type::I1 {
            let mask = self.code.variable(Bank::Scalar, self.mask_len());
            self.t.insertions.push((self.hoisting.position, Inst::pseudo(Kind::Def, mask, &[])));
            self.merge_active_lanes(mask, value);
            mask
        } else if self.mode_of(value) != super::modes::Mode::Exact
            || pieces.iter().any(|&piece| matches!(piece, Piece::Unit(_)) && self.is_scalar_piece(piece))
        {
            let copy = self.code.tuple(Bank::Vector, pieces.len() as u32);
            self.fill(copy, &pieces);
            copy
        } else {
            return;
        };
        let place = self.new_place(&Piece::all(shadow), false);
        self.t.shadows.insert(value, place);
    }
}
