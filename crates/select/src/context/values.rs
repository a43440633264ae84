//! The value map: which pieces hold each `ir` value.

use rustc_hash::FxHashMap;
use wavesmith_ir::Value;
use wavesmith_mir::{Opd, make_room, refill};

use super::piece::Piece;

/// A run of the map's pieces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    first: u32,
    len: u8,
    /// Whether a boolean's bits are all alike. Otherwise it is a lane mask, whose inactive lanes hold junk.
    pub is_flag: bool,
}

impl Place {
    const UNSET: Self = Self { first: u32::MAX, len: 0, is_flag: false };

    #[inline]
    pub fn is_single(self) -> bool {
        self.len == 1
    }

    #[inline]
    pub fn part(self, offset: u32, len: u32) -> Self {
        Self { first: self.first + offset, len: len as u8, ..self }
    }
}

#[derive(Default)]
pub struct ValueMap {
    places: Vec<Place>,
    pieces: Vec<Piece>,
    /// Where each lane keeps its last value of something that is uniform within a divergent loop.
    after_loop: FxHashMap<Value, Place>,
}

impl ValueMap {
    pub fn reset(&mut self, value_count: usize) {
        refill(&mut self.places, value_count, Place::UNSET);
        make_room(&mut self.pieces, 4 * value_count);
        self.after_loop.clear();
    }

    #[inline]
    pub fn place(&self, value: Value) -> Option<Place> {
        let place = self.places[value.index()];
        (place.first != Place::UNSET.first).then_some(place)
    }

    #[inline]
    pub fn keeps_any_after_loop(&self) -> bool {
        !self.after_loop.is_empty()
    }

    pub fn place_after_loop(&self, value: Value) -> Option<Place> {
        self.after_loop.get(&value).copied()
    }

    #[inline]
    pub fn pieces(&self, place: Place) -> &[Piece] {
        &self.pieces[place.first as usize..][..usize::from(place.len)]
    }

    #[inline]
    pub fn piece(&self, place: Place, index: u32) -> Piece {
        self.pieces[(place.first + index) as usize]
    }

    /// Stores pieces that no value has yet.
    #[inline]
    pub fn new_place(&mut self, pieces: &[Piece], is_flag: bool) -> Place {
        let first = self.pieces.len() as u32;
        pieces.iter().for_each(|&piece| self.pieces.push(piece));
        Place { first, len: pieces.len() as u8, is_flag }
    }

    #[inline]
    pub fn set_place(&mut self, value: Value, place: Place) {
        self.places[value.index()] = place;
    }

    /// Says that `value` consists of these pieces.
    #[inline]
    pub fn set(&mut self, value: Value, pieces: &[Piece]) {
        self.places[value.index()] = self.new_place(pieces, false);
    }

    /// Says that `value` is in these registers.
    #[inline]
    pub fn bind(&mut self, value: Value, opd: Opd) {
        self.bind_boolean(value, opd, false);
    }

    #[inline]
    pub fn bind_boolean(&mut self, value: Value, opd: Opd, is_flag: bool) {
        let first = self.pieces.len() as u32;
        debug_assert!(opd.is_virtual());
        opd.for_each_unit(|unit| self.pieces.push(Piece::Unit(unit as u32)));
        self.places[value.index()] = Place { first, len: opd.len() as u8, is_flag };
    }

    /// Says that the uses of `value` after its divergent loop find it in these registers.
    pub fn bind_after_loop(&mut self, value: Value, opd: Opd) {
        let place = self.new_place(&Piece::all(opd), false);
        self.after_loop.insert(value, place);
    }
}
