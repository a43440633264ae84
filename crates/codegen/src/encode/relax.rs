//! Fills in branch offsets. A branch that cannot reach its target goes by way of islands, each a jump
//! that the code around it jumps over. Unlike a computed jump, that needs no register.

use wavesmith_isa::op::{S_BRANCH, S_NOP};
use wavesmith_isa::{Feature, Inst, Op, Target, encode};

use wavesmith_mir::symbol::Named;
use wavesmith_object::RelocationKind;

const WORD: u32 = 4;
/// How far an island is put from the branch that it serves: well within reach, whatever is added later.
const HOP: u32 = 96 * 1024;
const GAP_SPACING: u32 = 512;
/// On gfx1010, a branch by this many words goes astray.
const BAD_DISTANCE: i64 = 0x3f;

/// Four bytes of code that depend on where a symbol ends up.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: Named,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub struct Jump {
    pub offset: u32,
    pub label: u32,
}

#[derive(Default)]
pub struct Layout {
    pub labels: Vec<u32>,
    pub jumps: Vec<Jump>,
    /// Offsets at which code may be inserted.
    gaps: Vec<u32>,
    /// The label of each island, and the label that it jumps to in the end.
    islands: Vec<(u32, u32)>,
}

impl Layout {
    #[inline]
    pub fn note_gap(&mut self, offset: u32) {
        if offset >= self.gaps.last().map_or(0, |last| last + GAP_SPACING) {
            self.gaps.push(offset);
        }
    }

    /// In words, from the instruction after the branch.
    fn distance(&self, jump: Jump) -> i64 {
        (i64::from(self.labels[jump.label as usize]) - i64::from(jump.offset + WORD)) / i64::from(WORD)
    }

    fn insert(
        &mut self,
        at: u32,
        ops: &[Op],
        bytes: &mut Vec<u8>,
        references: &mut [Reference],
        target: &Target,
    ) -> Option<()> {
        let mut new = Vec::new();
        ops.iter().try_for_each(|&op| encode(&Inst::new(op), target, &mut new)).ok()?;
        let offsets = self
            .labels
            .iter_mut()
            .chain(&mut self.gaps)
            .chain(self.jumps.iter_mut().map(|jump| &mut jump.offset));
        for offset in offsets
            .chain(references.iter_mut().map(|reference| &mut reference.offset))
            .filter(|offset| **offset >= at)
        {
            *offset += new.len() as u32;
        }
        bytes.splice(at as usize..at as usize, new);
        Some(())
    }

    /// Sends a branch to an island that is nearer to its target.
    fn redirect(
        &mut self,
        index: usize,
        bytes: &mut Vec<u8>,
        references: &mut [Reference],
        target: &Target,
    ) -> Option<()> {
        let jump = self.jumps[index];
        let reach = if self.distance(jump) > 0 {
            jump.offset + HOP / 2..=jump.offset + HOP
        } else {
            jump.offset - HOP..=jump.offset - HOP / 2
        };
        let known = self
            .islands
            .iter()
            .find(|island| island.1 == jump.label && reach.contains(&self.labels[island.0 as usize]));
        self.jumps[index].label = match known {
            Some(island) => island.0,
            None => {
                let at = *self
                    .gaps
                    .iter()
                    .filter(|gap| reach.contains(gap))
                    .max_by_key(|gap| gap.abs_diff(jump.offset))?;
                self.insert(at, &[S_BRANCH, S_BRANCH], bytes, references, target)?;
                let island = self.labels.len() as u32;
                self.labels.extend([at + WORD, at + 2 * WORD]);
                self.jumps.extend([
                    Jump { offset: at, label: island + 1 },
                    Jump { offset: at + WORD, label: jump.label },
                ]);
                self.islands.push((island, jump.label));
                island
            }
        };
        Some(())
    }

    /// Returns nothing if some stretch of code is too long and has no room for an island.
    pub fn finish(
        &mut self,
        bytes: &mut Vec<u8>,
        references: &mut [Reference],
        target: &Target,
    ) -> Option<()> {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 0..self.jumps.len() {
                let distance = self.distance(self.jumps[index]);
                if i16::try_from(distance).is_err() {
                    self.redirect(index, bytes, references, target)?;
                } else if distance == BAD_DISTANCE && target.has(Feature::Offset3fBug) {
                    self.insert(self.jumps[index].offset + WORD, &[S_NOP], bytes, references, target)?;
                } else {
                    continue;
                }
                changed = true;
            }
        }
        for &jump in &self.jumps {
            bytes[jump.offset as usize..][..2].copy_from_slice(&(self.distance(jump) as i16).to_le_bytes());
        }
        Some(())
    }
}
