//! Attribute groups, and the lists that give a function or a call its groups.

use rustc_hash::FxHashMap;
use wavesmith_ir::Inline;
use wavesmith_support::Result;

use crate::bitcode::stream::{Record, characters};
use crate::lower::attributes::FunctionAttributes;

const ALWAYS_INLINE: u64 = 2;
const NO_INLINE: u64 = 14;
const CONVERGENT: u64 = 43;
const DENORMAL_MODES: u64 = 106;

/// A group belongs to the result (0), to a parameter (from 1), or to this.
const WHOLE_FUNCTION: u64 = u32::MAX as u64;

/// The forms of an attribute in a group's record.
const FLAG: u64 = 0;
const WITH_NUMBER: u64 = 1;
const STRING: u64 = 3;
const STRING_WITH_VALUE: u64 = 4;
const WITHOUT_TYPE: u64 = 5;
const WITH_TYPE: u64 = 6;
const WITH_RANGE: u64 = 7;
const WITH_RANGES: u64 = 8;

#[derive(Default)]
struct Group {
    subject: u64,
    /// Each kind with its number or type, if it has one.
    numbered: Vec<(u64, u64)>,
    strings: Vec<(Vec<u8>, Vec<u8>)>,
}

#[derive(Default)]
pub struct AttributeTable {
    groups: FxHashMap<u64, Group>,
    lists: Vec<Vec<u64>>,
}

fn string(rest: &mut &[u64]) -> Option<Vec<u8>> {
    let len = rest.iter().position(|&operand| operand == 0)?;
    rest.split_off(..=len).map(|operands| characters(&operands[..len]))
}

/// Passes over `count` ranges of integers, which start with their width.
fn skip_ranges(rest: &mut &[u64], count: u64) -> Option<()> {
    let bits = *rest.split_off_first()?;
    for _ in 0..count {
        let words = if bits > 64 {
            rest.split_off_first().map(|both| (both >> 32) + (both & 0xffff_ffff))?
        } else {
            2
        };
        rest.split_off(..words as usize)?;
    }
    Some(())
}

impl Group {
    fn parse(subject: u64, mut rest: &[u64]) -> Option<Self> {
        let mut group = Self { subject, ..Self::default() };
        while let Some(&form) = rest.split_off_first() {
            match form {
                FLAG | WITHOUT_TYPE => group.numbered.push((*rest.split_off_first()?, 0)),
                WITH_NUMBER | WITH_TYPE => {
                    group.numbered.push((*rest.split_off_first()?, *rest.split_off_first()?))
                }
                STRING => group.strings.push((string(&mut rest)?, Vec::new())),
                STRING_WITH_VALUE => group.strings.push((string(&mut rest)?, string(&mut rest)?)),
                WITH_RANGE | WITH_RANGES => {
                    rest.split_off_first()?;
                    let count = if form == WITH_RANGE { 1 } else { *rest.split_off_first()? };
                    skip_ranges(&mut rest, count)?;
                }
                _ => return None,
            }
        }
        Some(group)
    }
}

impl AttributeTable {
    pub fn add_group(&mut self, record: &Record) -> Result<()> {
        self.groups.insert(
            record.get(0),
            Group::parse(record.get(1), record.from(2)).ok_or_else(|| record.malformed())?,
        );
        Ok(())
    }

    pub fn add_list(&mut self, record: &Record) -> Result<()> {
        self.lists.push(record.operands.clone());
        Ok(())
    }

    /// Lists count from 1; 0 is the empty one.
    fn group(&self, list: u64, subject: u64) -> Option<&Group> {
        let groups = self.lists.get(list.checked_sub(1)? as usize)?;
        groups.iter().filter_map(|id| self.groups.get(id)).find(|group| group.subject == subject)
    }

    /// The kind and the value of each attribute that `list` gives to a result or a parameter.
    pub fn numbered(&self, list: u64, subject: u64) -> &[(u64, u64)] {
        self.group(list, subject).map_or(&[], |group| &group.numbered)
    }

    pub fn is_convergent(&self, list: u64) -> bool {
        self.group(list, WHOLE_FUNCTION).is_some_and(|group| group.numbered.contains(&(CONVERGENT, 0)))
    }

    pub fn of_function(&self, list: u64) -> std::result::Result<FunctionAttributes, String> {
        let mut attributes = FunctionAttributes::default();
        let Some(group) = self.group(list, WHOLE_FUNCTION) else { return Ok(attributes) };
        for &(kind, value) in &group.numbered {
            match kind {
                ALWAYS_INLINE => attributes.set_inline(Inline::Always),
                NO_INLINE => attributes.set_inline(Inline::Never),
                CONVERGENT => attributes.ir.convergent = true,
                // Two bits each for results and inputs, by default and then for `f32`. 1 and 2 flush.
                DENORMAL_MODES => {
                    attributes.set_flush(false, matches!(value >> 2 & 3, 1 | 2));
                    attributes.set_flush(true, matches!(value >> 6 & 3, 1 | 2));
                }
                _ => {}
            }
        }
        group.strings.iter().try_for_each(|(key, value)| attributes.set(key, value))?;
        Ok(attributes)
    }
}
