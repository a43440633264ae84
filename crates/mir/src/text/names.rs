//! The words of the text form, each in one table that serves for printing and for parsing.

use wavesmith_isa::{Flags, Form, Operand};

use crate::inst::{Inst, Kind};
use crate::operand::{Bank, Opd};
use crate::payload::Window;

pub type Names<T> = &'static [(&'static str, T)];

pub fn name_of<T: PartialEq>(names: Names<T>, value: T) -> Option<&'static str> {
    names.iter().find(|row| row.1 == value).map(|row| row.0)
}

pub fn named<T: Copy>(names: Names<T>, name: &str) -> Option<T> {
    names.iter().find(|row| row.0 == name).map(|row| row.1)
}

pub const BANKS: Names<Bank> = &[("s", Bank::Scalar), ("v", Bank::Vector), ("a", Bank::Accumulator)];

const fn float(index: u16) -> Opd {
    Opd::physical(Operand::FLOAT0 + index, 1)
}

pub const OPERANDS: Names<Opd> = &[
    ("_", Opd::NONE),
    ("vcc", Opd::physical(Operand::VCC_LO, 2)),
    ("vcc_lo", Opd::physical(Operand::VCC_LO, 1)),
    ("vcc_hi", Opd::physical(Operand::VCC_HI, 1)),
    ("exec", Opd::physical(Operand::EXEC_LO, 2)),
    ("exec_lo", Opd::physical(Operand::EXEC_LO, 1)),
    ("exec_hi", Opd::physical(Operand::EXEC_HI, 1)),
    ("m0", Opd::M0),
    ("null", Opd::NULL),
    ("0.5", float(0)),
    ("-0.5", float(1)),
    ("1.0", float(2)),
    ("-1.0", float(3)),
    ("2.0", float(4)),
    ("-2.0", float(5)),
    ("4.0", float(6)),
    ("-4.0", float(7)),
    ("0.15915494", float(8)),
];

pub const KINDS: Names<Kind> = &[
    ("valu", Kind::Valu),
    ("trans", Kind::Trans),
    ("matrix", Kind::Matrix),
    ("salu", Kind::Salu),
    ("smem", Kind::Smem),
    ("lds", Kind::Lds),
    ("vmem", Kind::Vmem),
    ("flat", Kind::Flat),
    ("export", Kind::Export),
    ("control", Kind::Control),
    ("branch", Kind::Branch),
    ("copy", Kind::Copy),
    ("def", Kind::Def),
    ("use", Kind::Use),
    ("wait", Kind::Wait),
    ("async_mark", Kind::AsyncMark),
    ("async_wait", Kind::AsyncWait),
    ("address", Kind::Address),
    ("call", Kind::Call),
    ("return", Kind::Return),
    ("asm", Kind::Asm),
    ("spill_lanes", Kind::SpillLanes),
    ("reload_lanes", Kind::ReloadLanes),
    ("spill", Kind::Spill),
    ("reload", Kind::Reload),
    ("mode", Kind::Mode),
    ("remark", Kind::Remark),
    ("hint", Kind::Hint),
    ("read_indexed", Kind::ReadIndexed),
    ("write_indexed", Kind::WriteIndexed),
    ("dead", Kind::Dead),
];

pub const FORMS: Names<Form> = &[
    ("vop3", Form::Vop3),
    ("sdwa", Form::Sdwa),
    ("dpp16", Form::Dpp16),
    ("dpp8", Form::Dpp8),
    ("vop3_dpp16", Form::Vop3Dpp16),
    ("vop3_dpp8", Form::Vop3Dpp8),
    ("dual", Form::Dual),
];

pub const WINDOWS: Names<Window> = &[
    ("none", Window::None),
    ("live_lanes", Window::LiveLanes),
    ("whole_quad", Window::WholeQuad),
    ("whole_wave", Window::WholeWave),
];

/// The kind that a real instruction has unless its text says otherwise.
pub fn usual_kind(inst: &Inst) -> Kind {
    let has_operands = inst.dst.iter().chain(&inst.src).any(|opd| opd.is_some());
    match Kind::of(inst.op) {
        _ if inst.op.is(Flags::BRANCH) => Kind::Branch,
        Kind::Salu if !has_operands || inst.op.is(Flags::WAIT) => Kind::Control,
        kind => kind,
    }
}

/// Writes flags in lower case, with `separator` between them.
pub fn join_flags(flags: impl bitflags::Flags, separator: &str) -> String {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>().join(separator)
}

pub fn flag_named<T: bitflags::Flags>(name: &str) -> Option<T> {
    T::from_name(&name.to_uppercase())
}

/// Reads a decimal or hexadecimal number, if it fits.
pub fn number<T: TryFrom<i64>>(text: &str) -> Option<T> {
    let value = match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    T::try_from(value.ok()?).ok()
}
