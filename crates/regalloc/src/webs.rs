//! Live ranges, and the webs that coalescing makes of them.
//!
//! Each unit has a sorted list of segments over the positions of the linear code. A segment is tagged
//! with the value that it holds, so that a copy may overlap its source and still share its register.
//! A web is a tuple together with everything that has been merged into its columns; merging only ever
//! puts a tuple inside one at least as long, so no web is wider than its widest operand.

use wavesmith_isa::Target;
use wavesmith_isa::op::{V_FMA_F16, V_FMA_F32};
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Block, Code, Inst, Kind, Marks, Opd, Unit, make_room, refill};

pub const NONE: u32 = u32::MAX;

/// Each instruction has this many positions. The next three constants count from its first.
pub const STEP: u32 = 4;
/// Where an early-clobber write begins.
const EARLY: u32 = 1;
/// Where reads end and ordinary writes begin.
pub const NORMAL: u32 = 2;
/// Where a write that nothing reads ends.
const DEAD: u32 = 3;

/// How many instructions are searched for the end of a memory clause.
const LONGEST_CLAUSE: usize = 32;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    /// The unit that it was made for.
    unit: u32,
    /// Segments with the same tag hold the same value.
    tag: u32,
    /// Whether another unit's segment has the same tag.
    is_shared: bool,
    previous: u32,
    next: u32,
}

/// How a unit's live range begins.
#[derive(Clone, Copy)]
pub struct Life {
    pub unit: usize,
    pub start: u32,
    pub first_end: u32,
    pub has_gaps: bool,
}

/// The live range of one unit, as a doubly linked list of segments.
#[derive(Clone, Copy)]
struct Column {
    head: u32,
    /// While building, the last segment; while merging, where the last merge ended.
    cursor: u32,
    tail: u32,
    /// About how many segments it has.
    count: u32,
    /// The unit that it has been merged into, or itself.
    parent: u32,
}

/// A copy, or a tied operand, that coalescing would like to remove.
#[derive(Clone, Copy)]
struct Affinity {
    loop_depth: u8,
    dst: Opd,
    src: Opd,
}

#[derive(Default)]
pub struct Webs {
    segments: Vec<Segment>,
    columns: Vec<Column>,
    copies: Vec<Affinity>,
    /// The units that have been merged into others.
    merged: Vec<u32>,
    /// The variables that the current block has copied to or from.
    copied_variables: Vec<usize>,
    /// For a unit, another whose register it would like.
    pub hints: Vec<u32>,
    /// The position at which each call clobbers registers.
    pub calls: Vec<u32>,
    /// How many instructions the code had when they were built.
    pub instruction_count: usize,
}

impl Webs {
    pub fn build(&mut self, code: &Code, liveness: &Liveness, target: &Target) {
        make_room(&mut self.segments, 2 * code.units.len());
        self.copies.clear();
        self.merged.clear();
        self.calls.clear();
        self.instruction_count = code.insts.len();
        make_room(&mut self.columns, code.units.len());
        self.columns.extend((0..code.units.len() as u32).map(|parent| Column {
            head: NONE,
            cursor: NONE,
            tail: NONE,
            count: 0,
            parent,
        }));
        refill(&mut self.hints, code.units.len(), NONE);
        for index in 0..=code.blocks.len() {
            self.cross_into(code, liveness, index);
            if let Some(block) = code.blocks.get(index) {
                self.add_block(code, block, target.xnack().may_be_on());
            }
        }
    }

    /// Merges the two ends of each copy where they do not interfere, those in the deepest loops first.
    pub fn coalesce_copies(&mut self, code: &Code, target: &Target) {
        self.copies.sort_by_key(|copy| std::cmp::Reverse(copy.loop_depth));
        for index in 0..self.copies.len() {
            let Affinity { dst, src, .. } = self.copies[index];
            if !self.coalesce(code, dst, src, target) {
                self.hint(code, dst, src);
            }
        }

        for index in 0..self.merged.len() {
            let unit = self.merged[index] as usize;
            let root = self.root(unit);
            self.columns[unit].parent = root as u32;
            if self.hints[root] == NONE {
                self.hints[root] = self.hints[unit];
            }
        }
    }

    /// Makes each web one tuple, and drops the copies within it.
    pub fn rename(&self, code: &mut Code) {
        for unit in self.merged_units() {
            let merged = code.units[unit];
            let root = &mut code.units[self.representative(unit)];
            root.is_variable = true;
            root.is_mask = (root.is_mask || merged.is_mask) && merged.len == root.len;
        }
        code.stream(|_, _, insts, out| {
            for mut inst in insts.iter().copied() {
                inst.change_operands(|opd| {
                    if opd.is_virtual() {
                        *opd = Opd::units(self.representative(opd.first()), opd.len());
                    }
                });
                let is_in_a_run =
                    inst.has(Marks::GLUED) || out.last().is_some_and(|last| last.has(Marks::GLUED));
                if inst.kind != Kind::Copy || is_in_a_run || inst.dst[0] != inst.src[0] {
                    out.push(inst);
                }
            }
        });
    }

    #[inline(always)]
    fn open(&mut self, unit: usize, start: u32, end: u32, tag: Option<u32>) {
        let id = self.segments.len() as u32;
        let column = &mut self.columns[unit];
        let previous = std::mem::replace(&mut column.cursor, id);
        column.tail = id;
        column.count += 1;
        match previous {
            NONE => column.head = id,
            last => {
                // A variable that is written early, or read late by a clause, is still one register.
                let last = &mut self.segments[last as usize];
                last.next = id;
                last.end = last.end.min(start);
            }
        }
        self.segments.push(Segment {
            start,
            end,
            unit: unit as u32,
            tag: tag.unwrap_or(id),
            is_shared: tag.is_some(),
            previous,
            next: NONE,
        });
    }

    #[inline]
    fn current(&mut self, unit: usize) -> &mut Segment {
        &mut self.segments[self.columns[unit].cursor as usize]
    }

    #[inline(always)]
    fn read(&mut self, unit: usize, until: u32) {
        let segment = self.current(unit);
        segment.end = segment.end.max(until);
    }

    /// Ends the segments that are not live into the block, and starts those that are only live from here on. A segment
    /// that goes on is left open, for a later read or boundary to end.
    fn cross_into(&mut self, code: &Code, liveness: &Liveness, index: usize) {
        let boundary = code.blocks.get(index).map_or(code.insts.len() as u32, |block| block.start) * STEP;
        liveness.live_out(index.wrapping_sub(1)).compare(liveness.live_in(index), |unit, begins| {
            if begins { self.open(unit, boundary, boundary, None) } else { self.current(unit).end = boundary }
        });
        // Another edge may give a variable a value that its copy does not have.
        while let Some(unit) = self.copied_variables.pop() {
            if self.current(unit).is_shared && liveness.live_in(index).contains(unit) {
                self.current(unit).end = boundary;
                self.open(unit, boundary, boundary, None);
            }
        }
    }

    fn add_block(&mut self, code: &Code, block: &Block, replays: bool) {
        let start = block.start * STEP;
        let insts = &code.insts[block.range()];
        let mut clause_end = 0;
        for (offset, inst) in insts.iter().enumerate() {
            let at = start + offset as u32 * STEP;
            let mut read_until = at + NORMAL;
            // A clause may be replayed, so its loads must not overwrite any of its addresses.
            if replays && matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Smem) && inst.dst[0].is_some() {
                if clause_end <= at {
                    let in_clause = |next: &&Inst| {
                        next.kind == inst.kind && next.dst[0].is_some()
                            || matches!(next.kind, Kind::Copy | Kind::Def | Kind::Hint)
                    };
                    clause_end = at
                        + insts[offset..].iter().take(LONGEST_CLAUSE).take_while(in_clause).count() as u32
                            * STEP;
                }
                read_until = clause_end - 1;
            }
            self.add_inst(code, inst, at, read_until, block.loop_depth);
        }
    }

    #[inline(always)]
    fn add_inst(&mut self, code: &Code, inst: &Inst, at: u32, read_until: u32, loop_depth: u8) {
        let tied = inst.tied_slot();
        if tied == 0 {
            inst.for_each_used_unit(|unit| self.read(unit, read_until));
        } else {
            for (slot, opd) in inst.src.iter().enumerate() {
                // A tied source is copied into the destination before the instruction starts.
                let until = if slot == tied { at + EARLY } else { read_until };
                opd.for_each_unit(|unit| self.read(unit, until));
            }
        }
        let dst = inst.dst[0];
        let src = inst.src[tied];
        let is_copy = (inst.kind == Kind::Copy || tied != 0) && dst.is_virtual() && src.is_virtual();
        if is_copy && code.bank(dst) == code.bank(src) {
            self.copies.push(Affinity { loop_depth, dst, src });
            if inst.kind == Kind::Copy {
                for (to, from) in dst.range().zip(src.range()) {
                    let source = self.current(from);
                    source.is_shared = true;
                    let tag = source.tag;
                    self.open(to, at + NORMAL, at + DEAD, Some(tag));
                    for unit in [to, from] {
                        if code.units[unit].is_variable {
                            self.copied_variables.push(unit);
                        }
                    }
                }
                return;
            }
        }
        let start = at + if tied != 0 || inst.has(Marks::EARLY) { EARLY } else { NORMAL };
        inst.for_each_defined_unit(
            #[inline(always)]
            |unit| self.open(unit, start, at + DEAD, None),
        );
        match inst.kind {
            Kind::Call => self.calls.push(at + NORMAL),
            // In place, it has a short encoding that can be dual-issued.
            Kind::Valu if matches!(inst.op, V_FMA_F32 | V_FMA_F16) && inst.src[2].is_virtual() => {
                self.hints[dst.first()] = inst.src[2].first() as u32
            }
            _ => {}
        }
    }

    fn hint(&mut self, code: &Code, dst: Opd, src: Opd) {
        let (wanting, wanted) =
            if code.units[dst.first()].fixed != Unit::FREE { (src, dst) } else { (dst, src) };
        for (unit, other) in wanting.range().zip(wanted.range()) {
            if self.hints[unit] == NONE {
                self.hints[unit] = other as u32;
            }
        }
    }

    #[inline]
    fn root(&mut self, mut unit: usize) -> usize {
        while self.columns[unit].parent != unit as u32 {
            let grandparent = self.columns[self.columns[unit].parent as usize].parent;
            self.columns[unit].parent = grandparent;
            unit = grandparent as usize;
        }
        unit
    }

    #[inline]
    pub fn crosses_call(&self, start: u32, end: u32) -> bool {
        !self.calls.is_empty()
            && self
                .calls
                .get(self.calls.partition_point(|&call| call <= start))
                .is_some_and(|&call| call < end)
    }

    pub fn merged_units(&self) -> impl Iterator<Item = usize> {
        self.merged.iter().map(|&unit| unit as usize)
    }

    /// Each unit that is live anywhere and has not been merged into another, in the order in which they start.
    #[inline]
    pub fn lives(&self) -> impl Iterator<Item = Life> {
        self.segments.iter().zip(0..).filter_map(|(segment, id)| {
            let unit = self.representative(segment.unit as usize);
            let life =
                Life { unit, start: segment.start, first_end: segment.end, has_gaps: segment.next != NONE };
            (self.columns[unit].head == id).then_some(life)
        })
    }

    /// The unit whose register `unit` shares.
    #[inline]
    pub fn representative(&self, unit: usize) -> usize {
        self.columns[unit].parent as usize
    }

    #[inline]
    pub fn segments(&self, unit: usize) -> impl Iterator<Item = &Segment> {
        self.segments_from(self.columns[unit].head)
    }

    #[inline]
    fn segments_from(&self, mut next: u32) -> impl Iterator<Item = &Segment> {
        let segments = &self.segments[..];
        std::iter::from_fn(move || {
            let segment = segments.get(next as usize)?;
            next = segment.next;
            Some(segment)
        })
    }

    fn coalesce(&mut self, code: &Code, dst: Opd, src: Opd, target: &Target) -> bool {
        let mut roots = [self.root(dst.first()), self.root(src.first())];
        if roots[0] == roots[1] {
            return true;
        }
        // The longer tuple stays, or else the one with more segments, so that few have to move.
        let rank = |root: usize| {
            (code.units[root].len, self.columns[root].count, std::cmp::Reverse(self.columns[root].head))
        };
        if rank(roots[0]) < rank(roots[1]) {
            roots.swap(0, 1);
        }
        let [outer, inner] = roots.map(|root| code.units[root]);
        let Some(offset) = outer.offset.checked_sub(inner.offset) else { return false };
        let [to, from] = roots.map(|root| root - usize::from(inner.offset));
        let len = usize::from(inner.len);
        let fits = outer.fixed == Unit::FREE
            && inner.fixed == Unit::FREE
            && outer.is_whole_wave == inner.is_whole_wave
            && offset + inner.len <= outer.len
            && to - usize::from(offset) != from
            && u32::from(offset).is_multiple_of(inner.bank.alignment(len as u32, target))
            && (0..len).all(|column| !self.interferes(to + column, from + column));
        if fits {
            (0..len).for_each(|column| self.merge(to + column, from + column));
        }
        fits
    }

    /// The last segment of `unit` that starts at or before `position`, searching from `from` or an end.
    #[inline(always)]
    fn locate(&self, unit: usize, from: u32, position: u32) -> u32 {
        let starts_by =
            |id: u32| self.segments.get(id as usize).is_some_and(|segment| segment.start <= position);
        if self
            .segments
            .get(from as usize)
            .is_some_and(|near| near.start <= position && !starts_by(near.next))
        {
            return from;
        }
        if !starts_by(self.columns[unit].head) {
            return NONE;
        }
        let Column { head, tail, .. } = self.columns[unit];
        if starts_by(tail) {
            return tail;
        }
        let distance =
            |id: u32| self.segments.get(id as usize).map_or(u32::MAX, |near| near.start.abs_diff(position));
        let nearer = |a: u32, b: u32| if distance(a) <= distance(b) { a } else { b };
        let mut found = nearer(from, nearer(head, tail));
        while !starts_by(found) {
            found = self.segments[found as usize].previous;
        }
        while starts_by(self.segments[found as usize].next) {
            found = self.segments[found as usize].next;
        }
        found
    }

    /// Whether all of one unit's life comes before the other's, as with most copies and all chains of accumulators.
    #[inline(always)]
    fn are_apart(&self, earlier: usize, later: usize) -> bool {
        let last = self.segments.get(self.columns[earlier].tail as usize);
        let first = self.segments.get(self.columns[later].head as usize);
        last.zip(first).is_some_and(|(last, first)| last.end <= first.start && last.start < first.start)
    }

    /// Leaves the cursor of `to` where a merge would begin.
    fn interferes(&mut self, to: usize, from: usize) -> bool {
        let Some(first) = self.segments.get(self.columns[from].head as usize) else { return false };
        if self.are_apart(to, from) {
            return false;
        }
        let mut cursor = self.locate(to, self.columns[to].cursor, first.start);
        self.columns[to].cursor = cursor;
        self.segments(from).any(|segment| {
            cursor = self.locate(to, cursor, segment.start);
            let first = if cursor == NONE { self.columns[to].head } else { cursor };
            self.segments_from(first)
                .take_while(|other| other.start < segment.end)
                .any(|other| other.end > segment.start && other.tag != segment.tag)
        })
    }

    fn merge(&mut self, to: usize, from: usize) {
        self.columns[from].parent = to as u32;
        self.merged.push(from as u32);
        self.columns[to].count += self.columns[from].count;
        if self.are_apart(to, from) {
            let Column { head, tail, .. } = self.columns[from];
            let last = std::mem::replace(&mut self.columns[to].tail, tail);
            self.segments[last as usize].next = head;
            self.segments[head as usize].previous = last;
            self.columns[to].cursor = tail;
            self.columns[from].head = NONE;
            return;
        }
        let mut id = std::mem::replace(&mut self.columns[from].head, NONE);
        let mut cursor = self.columns[to].cursor;
        while let Some(&segment) = self.segments.get(id as usize) {
            cursor = self.locate(to, cursor, segment.start);
            match self.segments.get_mut(cursor as usize) {
                Some(before) if before.end > segment.start => before.end = before.end.max(segment.end),
                Some(before) => {
                    self.segments[id as usize].next = std::mem::replace(&mut before.next, id);
                    self.segments[id as usize].previous = std::mem::replace(&mut cursor, id);
                }
                None => {
                    self.segments[id as usize].next = std::mem::replace(&mut self.columns[to].head, id);
                    self.segments[id as usize].previous = std::mem::replace(&mut cursor, id);
                }
            }
            // The segments that it now overlaps hold the same value, so they become one.
            while let own = self.segments[cursor as usize]
                && let Some(&after) =
                    self.segments.get(own.next as usize).filter(|after| after.start < own.end)
            {
                self.segments[cursor as usize] =
                    Segment { end: own.end.max(after.end), next: after.next, ..own };
            }
            let after = self.segments[cursor as usize].next;
            match self.segments.get_mut(after as usize) {
                Some(after) => after.previous = cursor,
                None => self.columns[to].tail = cursor,
            }
            id = segment.next;
        }
        self.columns[to].cursor = cursor;
    }
}
