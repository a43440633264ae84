//! Parses one instruction and encodes it.
//!
//! Operands are read without regard to the encoding. They are then put in the row's slots, and the
//! forms that the text allows are tried from the shortest on.

mod alu;
mod constant;
mod flag;
mod immediate;
mod memory;
mod mnemonic;
mod modifier;
mod parser;
mod unknown;

pub use constant::fits;
pub use flag::is_flag;
pub use mnemonic::split_suffix;
pub use parser::Pending;

use smallvec::SmallVec;
use wavesmith_isa::{Feature, Flags, Inst, Target, Traits, op};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use self::mnemonic::{Suffix, find, is_dual};
use self::parser::{Parser, Wants};
use crate::cursor::Cursor;
use crate::explain::processor_runs;
use crate::symbols::Symbols;

/// Parses the instruction whose mnemonic has just been read into `inst`, and appends its bytes to `out`.
pub fn assemble(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    inst: &mut Inst,
    out: &mut Vec<u8>,
) -> Result<Option<Pending>> {
    let operands = *cursor;
    let lowered = mnemonic
        .bytes()
        .fold(false, |found, byte| found | byte.is_ascii_uppercase())
        .then(|| mnemonic.to_ascii_lowercase());
    let mnemonic = lowered.as_deref().unwrap_or(mnemonic);
    parse(mnemonic, start, cursor, symbols, inst, out)
        .map_err(|error| with_other_targets(error, mnemonic, operands, symbols))
}

fn parse(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    inst: &mut Inst,
    out: &mut Vec<u8>,
) -> Result<Option<Pending>> {
    let mut target = symbols.target;
    let (name, suffix) = split_suffix(mnemonic);
    // llvm-mc takes halves on gfx12 only with +real-true16; a line that names one needs no switch here.
    if target.has(Feature::True16Encoding)
        && !target.has(Feature::True16)
        && target.instruction_set().by_mnemonic(name).is_some_and(|row| row.has(Traits::NEEDS_TRUE16))
        && (cursor.rest().contains(".l") || cursor.rest().contains(".h"))
    {
        target = target.with_feature(Feature::True16, true);
    }
    let dual = is_dual(name);
    let Some(encoding) = find(name, &target) else {
        return Err(unknown::mnemonic(name, start, &target));
    };
    *inst = Inst::new(encoding.op);
    // Where one dot product serves both signs, its `neg_lo` bits say that a factor is signed.
    if matches!(
        (name, encoding.op),
        ("v_dot4_i32_i8", op::V_DOT4_I32_IU8) | ("v_dot8_i32_i4", op::V_DOT8_I32_IU4)
    ) {
        inst.alu.neg = 0b11;
    }
    let mut parser = Parser {
        cursor,
        symbols,
        target,
        encoding,
        start,
        inst,
        arguments: SmallVec::new(),
        modifiers: SmallVec::new(),
        wants: Wants::default(),
        places: [Loc::NONE; 7],
        has_literal: false,
        pending: None,
    };
    let vector = encoding.is(Flags::VALU | Flags::LDS_DIRECT);
    if (!vector || dual) && !matches!(suffix, Suffix::None | Suffix::E32) {
        bail!(start, "'{name}' has only one encoding, so it takes no suffix");
    }
    if dual {
        parser.dual(out)?;
    } else if vector {
        parser.vector(suffix, out)?;
    } else {
        if encoding.is(Flags::SALU) {
            parser.scalar()?
        } else {
            parser.memory()?
        }
        parser.cursor.expect_end()?;
        parser.encode(out)?;
    }
    Ok(parser.pending)
}

/// Adds a note that names the processors on which the line assembles.
#[cold]
fn with_other_targets(
    error: Box<Diagnostic>,
    mnemonic: &str,
    operands: Cursor,
    symbols: &mut Symbols,
) -> Box<Diagnostic> {
    let own = symbols.target;
    let name = split_suffix(mnemonic).0;
    let mut accepts = |target: Target| {
        symbols.target = target;
        let exists = is_dual(name) || target.instruction_set().by_mnemonic(name).is_some();
        exists
            && parse(mnemonic, Loc::NONE, &mut { operands }, symbols, &mut Inst::default(), &mut Vec::new())
                .is_ok()
    };
    let other_size = if own.wave_size() == 32 { 64 } else { 32 };
    let note = if own.supports_wave_size(other_size) && accepts(own.with_wave_size(other_size)) {
        Some(format!("this is valid with --mattr=+wavefrontsize{other_size}"))
    } else {
        let runs = processor_runs(|target| accepts(target).then_some(()));
        let runs: Vec<_> = runs.into_iter().map(|run| run.0).collect();
        (!runs.is_empty()).then(|| format!("this is valid on {}", runs.join(", ")))
    };
    symbols.target = own;
    match note {
        Some(note) => error.note(Loc::NONE, note),
        None => error,
    }
}
