//! Registers and constants as text.

use super::{Printer, Text};
use crate::{Accepts, Operand, OperandType, Role, Slot, inline_constant};

/// Registers that have names: the code, the name of one register, and that of the pair it starts.
#[rustfmt::skip]
const NAMED: [(u16, &str, &str); 25] = [
    (Operand::VCC_LO, "vcc_lo", "vcc"),
    (Operand::VCC_HI, "vcc_hi", ""),
    (Operand::EXEC_LO, "exec_lo", "exec"),
    (Operand::EXEC_HI, "exec_hi", ""),
    (Operand::M0, "m0", ""),
    (Operand::NULL, "null", ""),
    (Operand::FLAT_SCRATCH_LO, "flat_scratch_lo", "flat_scratch"),
    (Operand::FLAT_SCRATCH_HI, "flat_scratch_hi", ""),
    (Operand::XNACK_MASK_LO, "xnack_mask_lo", "xnack_mask"),
    (Operand::XNACK_MASK_HI, "xnack_mask_hi", ""),
    (Operand::TBA_LO, "tba_lo", "tba"),
    (Operand::TBA_HI, "tba_hi", ""),
    (Operand::TMA_LO, "tma_lo", "tma"),
    (Operand::TMA_HI, "tma_hi", ""),
    (Operand::SHARED_BASE, "src_shared_base", ""),
    (Operand::SHARED_LIMIT, "src_shared_limit", ""),
    (Operand::PRIVATE_BASE, "src_private_base", ""),
    (Operand::PRIVATE_LIMIT, "src_private_limit", ""),
    (Operand::POPS_EXITING_WAVE_ID, "src_pops_exiting_wave_id", ""),
    (Operand::VCCZ, "src_vccz", ""),
    (Operand::EXECZ, "src_execz", ""),
    (Operand::SCC, "src_scc", ""),
    (Operand::LDS_DIRECT, "src_lds_direct", ""),
    (Operand::FLAT_SCRATCH_BASE_LO, "src_flat_scratch_base_lo", ""),
    (Operand::FLAT_SCRATCH_BASE_HI, "src_flat_scratch_base_hi", ""),
];

impl Operand {
    /// The register that is written `name`, if it is not a numbered one. `src_` may be left out.
    pub fn from_name(name: &str) -> Option<Self> {
        // Most words that reach here are modifiers, which their first two letters rule out.
        let short = name.strip_prefix("src_").unwrap_or(name);
        if !matches!(
            short.as_bytes().first_chunk(),
            Some(
                b"vc"
                    | b"ex"
                    | b"m0"
                    | b"nu"
                    | b"fl"
                    | b"xn"
                    | b"tb"
                    | b"tm"
                    | b"sh"
                    | b"pr"
                    | b"po"
                    | b"sc"
                    | b"ld"
            )
        ) {
            return None;
        }
        NAMED.iter().find_map(|&(code, single, pair)| {
            let is_single = name == single || single.strip_prefix("src_") == Some(name);
            (is_single || name == pair).then_some(Self::new(code, if is_single { 1 } else { 2 }))
        })
    }
}

const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const INV_2PI_F64: &str = "0.15915494309189532";

/// Appends a register or an inline constant.
pub fn print_operand(operand: Operand, out: &mut String) {
    Text(out).operand(operand);
}

impl Text<'_> {
    #[inline]
    pub fn operand(&mut self, operand: Operand) -> &mut Self {
        match operand.code {
            Operand::VGPR0..Operand::AGPR0 => {
                self.push("v").numbered(operand.code - Operand::VGPR0, operand.len)
            }
            ..Operand::VCC_LO => self.push("s").numbered(operand.code, operand.len),
            _ if operand.is_agpr() => self.push("a").numbered(operand.code - Operand::AGPR0, operand.len),
            Operand::TTMP0..Operand::M0 => {
                self.push("ttmp").numbered(operand.code - Operand::TTMP0, operand.len)
            }
            _ => self.unnumbered(operand),
        }
    }

    fn numbered(&mut self, index: u16, len: u8) -> &mut Self {
        if len <= 1 {
            return self.decimal(index);
        }
        self.push("[").decimal(index).push(":").decimal(index + u16::from(len) - 1).push("]")
    }

    fn unnumbered(&mut self, operand: Operand) -> &mut Self {
        if let Some(value) = operand.inline_integer() {
            return self.decimal(value);
        }
        match NAMED.iter().find(|named| named.0 == operand.code) {
            Some((_, single, pair)) => {
                self.push(if operand.len < 2 || pair.is_empty() { single } else { pair })
            }
            None if operand.is_inline_constant() => {
                self.push(FLOATS[usize::from(operand.code - Operand::FLOAT0)])
            }
            None if operand.is_none() => self.push("off"),
            None => self.push("<operand ").decimal(operand.code).push(">"),
        }
    }
}

impl Printer<'_> {
    /// The next operand, which is a register.
    #[inline]
    pub(super) fn register(&mut self, operand: Operand) {
        self.next().operand(operand);
    }

    /// An operand that may be a constant, whose spelling depends on its slot.
    #[inline]
    pub(super) fn value(&mut self, operand: Operand, slot: Slot) {
        match operand.code {
            Operand::LITERAL | Operand::LITERAL64 => self.literal(operand, slot),
            Operand::INV_2PI if matches!(slot.ty.element(), OperandType::F64 | OperandType::B64) => {
                self.text.push(INV_2PI_F64);
            }
            _ => {
                self.text.operand(operand);
            }
        }
    }

    /// Wraps the number in `lit` or `lit64` where an assembler would otherwise encode it differently.
    fn literal(&mut self, operand: Operand, slot: Slot) {
        if let Some(text) = self.substitutes.literal {
            self.text.push(text);
            return;
        }
        let literal = self.inst.literal;
        let double = slot.ty == OperandType::F64;
        let (shown, wrapper) = if operand.code == Operand::LITERAL64 {
            let high_half_only = double && literal as u32 == 0;
            let shorter = if double { high_half_only || literal >> 32 == 0 } else { literal >> 32 == 0 };
            match slot.role {
                Role::Literal if high_half_only => (literal >> 32, None),
                _ => (
                    literal,
                    (shorter || inline_constant(literal, slot.ty, self.target).is_some()).then_some("lit64("),
                ),
            }
        } else {
            let shown =
                u64::from(if slot.ty.is_16_bit() { u32::from(literal as u16) } else { literal as u32 });
            let inline = slot.accepts.contains(Accepts::INLINE)
                && inline_constant(shown, slot.ty, self.target).is_some();
            (shown, inline.then_some("lit("))
        };
        self.text.push(wrapper.unwrap_or("")).hex(shown).push(if wrapper.is_some() { ")" } else { "" });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_named_register_is_found() {
        for (code, name, _) in NAMED {
            assert_eq!(Operand::from_name(name), Some(Operand::new(code, 1)));
        }
        assert_eq!(Operand::from_name("scc"), Some(Operand::new(Operand::SCC, 1)));
    }
}
