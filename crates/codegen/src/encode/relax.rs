//! Fills in branch offsets. A branch that cannot reach its target goes by way of islands, each a jump
//! that the code around it jumps over. Unlike a computed jump, that needs no register.

use rustc_hash::FxHashMap;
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
    /// For each label, those of the islands that jump to it.
    islands: FxHashMap<u32, Vec<u32>>,
    /// What this round will insert. Inserting all at once keeps the time linear.
    insertions: Vec<Insertion>,
}

struct Insertion {
    at: u32,
    what: Inserted,
}

enum Inserted {
    Nop,
    /// It has the label `label`, and what follows it has the next.
    Island {
        label: u32,
        destination: u32,
    },
}

impl Inserted {
    fn ops(&self) -> &'static [Op] {
        match self {
            Self::Nop => &[S_NOP],
            Self::Island { .. } => &[S_BRANCH, S_BRANCH],
        }
    }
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

    fn insert_all(
        &mut self,
        bytes: &mut Vec<u8>,
        references: &mut [Reference],
        target: &Target,
    ) -> Option<()> {
        let mut insertions = std::mem::take(&mut self.insertions);
        insertions.sort_by_key(|insertion| insertion.at);
        let old = std::mem::take(bytes);
        let mut copied = 0;
        // How many bytes the first so many insertions add.
        let mut growth = vec![0];
        for Insertion { at, what } in &insertions {
            bytes.extend_from_slice(&old[copied..*at as usize]);
            copied = *at as usize;
            what.ops().iter().try_for_each(|&op| encode(&Inst::new(op), target, bytes)).ok()?;
            growth.push((bytes.len() - copied) as u32);
        }
        bytes.extend_from_slice(&old[copied..]);

        let offsets = self
            .labels
            .iter_mut()
            .chain(&mut self.gaps)
            .chain(self.jumps.iter_mut().map(|jump| &mut jump.offset));
        for offset in offsets.chain(references.iter_mut().map(|reference| &mut reference.offset)) {
            *offset += growth[insertions.partition_point(|insertion| insertion.at <= *offset)];
        }
        for (insertion, earlier_growth) in insertions.iter().zip(growth) {
            if let Inserted::Island { label, destination } = insertion.what {
                let at = insertion.at + earlier_growth;
                self.labels[label as usize..][..2].copy_from_slice(&[at + WORD, at + 2 * WORD]);
                self.jumps.extend([
                    Jump { offset: at, label: label + 1 },
                    Jump { offset: at + WORD, label: destination },
                ]);
            }
        }
        Some(())
    }

    /// The label of an island that is nearer to the target of `jump`.
    fn island_for(&mut self, jump: Jump) -> Option<u32> {
        let is_forward = self.distance(jump) > 0;
        let reach = if is_forward {
            jump.offset + HOP / 2..=jump.offset + HOP
        } else {
            jump.offset - HOP..=jump.offset - HOP / 2
        };
        let islands = self.islands.entry(jump.label).or_default();
        if let Some(&known) = islands.iter().find(|&&island| reach.contains(&self.labels[island as usize])) {
            return Some(known);
        }
        let first = self.gaps.partition_point(|gap| gap < reach.start());
        let gaps = &self.gaps[first..self.gaps.partition_point(|gap| gap <= reach.end())];
        let at = *if is_forward { gaps.last() } else { gaps.first() }?;
        let label = self.labels.len() as u32;
        self.labels.extend([at, at]);
        islands.push(label);
        self.insertions.push(Insertion { at, what: Inserted::Island { label, destination: jump.label } });
        Some(label)
    }

    /// Plans a remedy for each branch that needs one, and says whether any did.
    fn mend_jumps(&mut self, target: &Target) -> Option<bool> {
        let mut has_mended = false;
        for index in 0..self.jumps.len() {
            let jump = self.jumps[index];
            let distance = self.distance(jump);
            if i16::try_from(distance).is_err() {
                self.jumps[index].label = self.island_for(jump)?;
                has_mended = true;
            } else if distance == BAD_DISTANCE && target.has(Feature::Offset3fBug) {
                self.insertions.push(Insertion { at: jump.offset + WORD, what: Inserted::Nop });
                has_mended = true;
            }
        }
        Some(has_mended)
    }

    /// Returns nothing if some stretch of code is too long and has no room for an island.
    pub fn finish(
        &mut self,
        bytes: &mut Vec<u8>,
        references: &mut [Reference],
        target: &Target,
    ) -> Option<()> {
        while self.mend_jumps(target)? {
            self.insert_all(bytes, references, target)?;
        }
        for &jump in &self.jumps {
            bytes[jump.offset as usize..][..2].copy_from_slice(&(self.distance(jump) as i16).to_le_bytes());
        }
        Some(())
    }
}
