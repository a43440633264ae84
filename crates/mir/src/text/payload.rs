//! A payload as `name:value`. Several values are joined by `/`, in the order of their fields.

use std::fmt::{self, Display, Formatter};

use wavesmith_ir::{FunctionId, GlobalId};
use wavesmith_isa::Export;

use super::names::{WINDOWS, flag_named, join_flags, name_of, named, number};
use crate::hint::Group;
use crate::payload::{Dpp16, ImageControls, Payload, Remark, WmmaControls};

impl Display for Payload {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::None => Ok(()),
            Self::Literal(bits) => write!(f, "literal:{bits:#x}"),
            Self::Immediate(bits @ 0..=64) => write!(f, "imm:{bits}"),
            Self::Immediate(bits) => write!(f, "imm:{bits:#x}"),
            Self::Offset(offset) => write!(f, "offset:{offset}"),
            Self::Formatted { offset, format, has_status } => {
                write!(f, "formatted:{offset}/{format}/{has_status}")
            }
            Self::Dpp16(Dpp16 { control, row_mask, bank_mask, bound_ctrl }) => {
                write!(f, "dpp16:{control:#x}/{row_mask}/{bank_mask}/{bound_ctrl}")
            }
            Self::Dpp8(lanes) => write!(f, "dpp8:{lanes:#x}"),
            Self::Sdwa([first, second]) => write!(f, "sdwa:{first}/{second}"),
            Self::Selector(selector) => write!(f, "selector:{selector}"),
            Self::Mfma { cbsz, abid, blgp } => write!(f, "mfma:{cbsz}/{abid}/{blgp}"),
            Self::Wmma(WmmaControls { format, scale_row, scale_format }) => {
                let pairs = [format, scale_row, scale_format].map(|[a, b]| format!("{a}/{b}"));
                write!(f, "wmma:{}", pairs.join("/"))
            }
            Self::Image(ImageControls { dmask, dim, nsa_count, flags }) => {
                write!(f, "image:{dmask}/{dim}/{nsa_count}/{}", join_flags(flags, "|"))
            }
            Self::Export(Export { target, compressed, done, valid_mask, row }) => {
                write!(f, "export:{target}/{compressed}/{done}/{valid_mask}/{row}")
            }
            Self::Interp { attribute, channel, parameter, high } => {
                write!(f, "interp:{attribute}/{channel}/{parameter}/{high}")
            }
            Self::Target(block) => write!(f, "to:{block}"),
            Self::Waits(waits) => write!(f, "for:{}", join_flags(waits, "|")),
            Self::KeptMarks(count) => write!(f, "keep:{count}"),
            Self::Function(id) => write!(f, "function:{}", id.0),
            Self::Global(id) => write!(f, "global:{}", id.0),
            Self::ScratchWord(index) => write!(f, "scratch_word:{index}"),
            Self::Statement(number) => write!(f, "statement:{number}"),
            Self::AsmOperand(number) => write!(f, "operand:{number}"),
            Self::LaneSlot(slot) => write!(f, "lane:{slot}"),
            Self::FrameOffset(offset) => write!(f, "frame:{offset}"),
            Self::Window(window) => write!(f, "window:{}", name_of(WINDOWS, window).ok_or(fmt::Error)?),
            Self::Remark(remark) => write!(f, "remark:{}", remark.text()),
            Self::Group(Group { work, pipeline, size }) => {
                write!(f, "group:{}/{pipeline}/{size}", join_flags(work, "|"))
            }
            Self::MayCross(work) => write!(f, "may_cross:{}", join_flags(work, "|")),
            Self::Interleave(work) => write!(f, "interleave:{}", join_flags(work, "|")),
            Self::ChainArguments(count) => write!(f, "chain_arguments:{count}"),
        }
    }
}

/// The values of a payload that are still to be read.
struct Fields<'a>(std::str::Split<'a, char>);

impl Fields<'_> {
    fn number<T: TryFrom<i64>>(&mut self) -> Option<T> {
        number(self.0.next()?)
    }

    fn pair(&mut self) -> Option<[u8; 2]> {
        Some([self.number()?, self.number()?])
    }

    fn boolean(&mut self) -> Option<bool> {
        self.0.next()?.parse().ok()
    }

    fn flags<T: bitflags::Flags>(&mut self) -> Option<T> {
        let mut names = self.0.next()?.split_terminator('|');
        names.try_fold(T::empty(), |flags, name| Some(flags.union(flag_named(name)?)))
    }
}

pub fn parse_payload(name: &str, value: &str) -> Option<Payload> {
    let mut fields = Fields(value.split('/'));
    let payload = match name {
        "literal" => Payload::Literal(fields.number()?),
        "imm" => Payload::Immediate(fields.number()?),
        "offset" => Payload::Offset(fields.number()?),
        "formatted" => Payload::Formatted {
            offset: fields.number()?,
            format: fields.number()?,
            has_status: fields.boolean()?,
        },
        "dpp16" => Payload::Dpp16(Dpp16 {
            control: fields.number()?,
            row_mask: fields.number()?,
            bank_mask: fields.number()?,
            bound_ctrl: fields.boolean()?,
        }),
        "dpp8" => Payload::Dpp8(fields.number()?),
        "sdwa" => Payload::Sdwa(fields.pair()?),
        "selector" => Payload::Selector(fields.number()?),
        "mfma" => Payload::Mfma { cbsz: fields.number()?, abid: fields.number()?, blgp: fields.number()? },
        "wmma" => Payload::Wmma(WmmaControls {
            format: fields.pair()?,
            scale_row: fields.pair()?,
            scale_format: fields.pair()?,
        }),
        "image" => Payload::Image(ImageControls {
            dmask: fields.number()?,
            dim: fields.number()?,
            nsa_count: fields.number()?,
            flags: fields.flags()?,
        }),
        "export" => Payload::Export(Export {
            target: fields.number()?,
            compressed: fields.boolean()?,
            done: fields.boolean()?,
            valid_mask: fields.boolean()?,
            row: fields.boolean()?,
        }),
        "interp" => Payload::Interp {
            attribute: fields.number()?,
            channel: fields.number()?,
            parameter: fields.number()?,
            high: fields.boolean()?,
        },
        "to" => Payload::Target(fields.number()?),
        "for" => Payload::Waits(fields.flags()?),
        "keep" => Payload::KeptMarks(fields.number()?),
        "function" => Payload::Function(FunctionId(fields.number()?)),
        "global" => Payload::Global(GlobalId(fields.number()?)),
        "scratch_word" => Payload::ScratchWord(fields.number()?),
        "statement" => Payload::Statement(fields.number()?),
        "operand" => Payload::AsmOperand(fields.number()?),
        "lane" => Payload::LaneSlot(fields.number()?),
        "frame" => Payload::FrameOffset(fields.number()?),
        "window" => Payload::Window(named(WINDOWS, fields.0.next()?)?),
        "remark" => {
            let text = fields.0.next()?;
            Payload::Remark(Remark::ALL.into_iter().find(|remark| remark.text() == text)?)
        }
        "group" => Payload::Group(Group {
            work: fields.flags()?,
            pipeline: fields.number()?,
            size: fields.number()?,
        }),
        "may_cross" => Payload::MayCross(fields.flags()?),
        "interleave" => Payload::Interleave(fields.flags()?),
        "chain_arguments" => Payload::ChainArguments(fields.number()?),
        _ => return None,
    };
    fields.0.next().is_none().then_some(payload)
}
