//! For how many wait states an instruction matters to later ones, so that most pairs need no look at the rules.

use wavesmith_isa::{Feature, Inst, Operand, Target};

use crate::class::{Class, Traits, Unit};
use crate::opcode::kind::Kind;
use crate::span::{FOURTH, STORED, Span};

const LONGEST_MATRIX_WAIT: u32 = 20;

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// The wait states that the instruction provides.
    pub provides: u32,
    /// The most that any rule asks for after it.
    pub reach: u32,
    /// A vector ALU instruction that needs nothing after another such.
    pub is_ordinary: bool,
    /// Every rule after it is about an instruction that touches the VGPRs that it writes.
    pub only_through_vectors: bool,
    /// The registers that it writes, and that it touches at all, by the low six bits of their codes.
    pub written: u64,
    pub touched: u64,
}

pub(super) fn has_scalar_offset(class: &Class) -> bool {
    class.reads.iter().any(|span| span.role == FOURTH)
}

/// The data of a store that is still read after the instruction has issued.
pub(super) fn late_store_data(inst: &Inst, class: &Class, target: &Target) -> Option<Span> {
    let offset_covers_it = has_scalar_offset(class) && !target.has(Feature::WideStoreSoffsetHazard);
    let has_long_resource = inst.src[2].len == 8;
    let is_late = class.is_vmem() && inst.src[1].len > 2 && !offset_covers_it && !has_long_resource;
    class.reads.iter().copied().find(|span| is_late && span.role == STORED)
}

impl Spacing {
    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        let moves_agpr = class.kind.moves_agpr() && target.has(Feature::AgprMoveHazards);
        let reach = match class.unit {
            Unit::Matrix => LONGEST_MATRIX_WAIT,
            Unit::Vector if class.has(Traits::WRITES_SCALAR) => 5,
            Unit::Vector if class.has(Traits::DOT) || moves_agpr => 3,
            Unit::Vector => 2,
            Unit::Scalar if target.has(Feature::ScalarLoadSgprHazard) && class.has(Traits::WRITES_SCALAR) => {
                4
            }
            Unit::Scalar if class.kind == Kind::SetRegister => 2,
            Unit::Scalar => u32::from(class.writes.iter().any(|span| span.first == Operand::M0)),
            // A store that counts in `expcnt` is covered by waits instead.
            _ if target.has(Feature::StoreDataInExpcnt) => 0,
            _ => 2 * u32::from(late_store_data(inst, class, target).is_some()),
        };
        let special = Traits::TRANSCENDENTAL
            | Traits::DOT
            | Traits::DPP
            | Traits::PERMLANE
            | Traits::LANE_ACCESS
            | Traits::SHIFTS_RESULT
            | Traits::SCALES_TO_FP8
            | Traits::WRITES_SCALAR;
        let provides = class.wait_states(inst);
        let set = |spans: &[Span]| {
            spans.iter().flat_map(|span| span.codes()).fold(0, |set, code| set | 1 << (code % 64))
        };
        Self {
            provides,
            reach,
            is_ordinary: class.unit == Unit::Vector && !class.has(special) && !moves_agpr,
            only_through_vectors: class.unit == Unit::Vector && !class.has(Traits::WRITES_SCALAR),
            written: set(&class.writes),
            touched: set(&class.reads) | set(&class.writes),
        }
    }
}
