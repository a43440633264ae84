//! Where a shader finds its arguments, and which inputs a pixel shader asks the hardware for.
//!
//! `inreg` arguments fill the SGPRs in order and the others the VGPRs, with no gaps. A pixel shader's
//! first sixteen others are the hardware's inputs, and one that is neither used nor reserved by
//! `InitialPSInputAddr` takes no registers.

use wavesmith_ir::{Block, Convention, Function, Type};
use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Target};
use wavesmith_support::{Diagnostic, Result, bail};

use crate::abi::{CHAIN_BUFFER, FIRST_CHAIN_VGPR, passed_dwords};
use crate::operand::{Bank, Opd};

const PIXEL_INPUTS: u32 = 16;
/// Sets of pixel inputs. The hardware hangs without any barycentrics, or with `w` but no perspective ones.
const BARYCENTRICS: u32 = 0x7f;
const PERSPECTIVE: u32 = 0xf;
const POSITION_W: u32 = 1 << 11;
/// Counts of registers are pairs with these indices.
const SGPRS: usize = Bank::Scalar as usize;
const VGPRS: usize = Bank::Vector as usize;
/// The most SGPRs and VGPRs that LLVM's convention passes, in either direction.
const MOST_REGISTERS: [u32; 2] = [44, 136];

#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// The registers of each parameter.
    pub params: Vec<Opd>,
    pub sgprs: u16,
    pub vgprs: u16,
    pub result_sgprs: u16,
    /// Whether `s[0:1]` hold Mesa's pointer to the scratch buffer's address.
    pub has_buffer_pointer: bool,
    pub has_pops_register: bool,
    /// From gfx9 on, hull and geometry shaders start with eight SGPRs of the hardware's own.
    pub is_merged: bool,
    /// The pixel inputs that have registers, and those that the hardware fills.
    pub allocated_inputs: u32,
    pub enabled_inputs: u32,
    /// Those of the allocated inputs that are arguments.
    own_inputs: u32,
}

/// Narrow floats return in VGPRs, and all else in SGPRs.
pub fn result_bank(ty: Type) -> Bank {
    if ty.is_float() && ty.element_bits() <= 32 { Bank::Vector } else { Bank::Scalar }
}

/// Where the SGPRs and the VGPRs of a chain function's arguments have to end.
pub fn most_chain_registers(target: &Target) -> [u32; 2] {
    [if target.has(Feature::ArchitectedFlatScratch) { 96 } else { CHAIN_BUFFER.code().into() }, 255]
}

fn would_hang(inputs: u32) -> bool {
    inputs & BARYCENTRICS == 0 || inputs & PERSPECTIVE == 0 && inputs & POSITION_W != 0
}

impl Stage {
    pub fn new(function: &Function, target: &Target, os: Os) -> Result<Self> {
        if os == Os::Hsa {
            bail!(
                function.loc,
                "`{}` is a shader, and needs the `amdpal`, `mesa3d` or `amdgcn--` triple",
                function.name
            );
        }
        let convention = function.convention;
        let mut stage = Self {
            has_buffer_pointer: os == Os::Mesa && !convention.is_chain(),
            has_pops_register: target.has(Feature::PopsCollisionRegister),
            is_merged: target.has(Feature::MergedShaderStages)
                && matches!(convention, Convention::Hs | Convention::Gs),
            ..Self::default()
        };
        let mut next = [2 * u32::from(stage.has_buffer_pointer), 0];
        let mut most = MOST_REGISTERS;
        if convention.is_chain() {
            next[VGPRS] = FIRST_CHAIN_VGPR.into();
            most = most_chain_registers(target);
        }
        let is_pixel = convention == Convention::Ps;
        if is_pixel && stage.choose_pixel_inputs(function, os) {
            next[VGPRS] = 2;
        }
        let too_many = |what: &str| {
            let [sgprs, vgprs] = most;
            let text =
                format!("the {what} of `{}` do not fit in {sgprs} SGPRs and {vgprs} VGPRs", function.name);
            Err(Diagnostic::error(function.loc, text))
        };
        let mut input = 0;
        for param in &function.params {
            if param.byval_bytes > 0 {
                bail!(function.loc, "a shader takes no argument `byval`");
            }
            let bank = if param.inreg { Bank::Scalar } else { Bank::Vector };
            let is_absent =
                is_pixel && !param.inreg && input < PIXEL_INPUTS && stage.own_inputs >> input & 1 == 0;
            let len = if is_absent { 0 } else { passed_dwords(param.ty, target) };
            input += u32::from(!param.inreg);
            if len > 63 || next[bank as usize] + len > most[bank as usize] {
                return too_many("arguments");
            }
            stage.params.push(Opd::physical(bank.first_code() + next[bank as usize] as u16, len));
            next[bank as usize] += len;
        }
        let mut results = [0; 2];
        for &ty in &function.results {
            results[result_bank(ty) as usize] += passed_dwords(ty, target);
        }
        if results[SGPRS] > most[SGPRS]
            || results[VGPRS] > most[VGPRS]
            || convention.is_chain() && results != [0; 2]
        {
            return too_many("results");
        }
        stage.sgprs = next[SGPRS] as u16;
        stage.vgprs = next[VGPRS] as u16;
        stage.result_sgprs = results[SGPRS] as u16;
        Ok(stage)
    }

    /// Returns whether the first input had to be added, in registers that no argument has.
    fn choose_pixel_inputs(&mut self, function: &Function, os: Os) -> bool {
        let body = &function.body;
        let mut is_used = vec![false; function.params.len()];
        let operands = body.insts.iter().flat_map(|inst| body.operands(inst));
        for operand in operands.chain(body.edges.iter().flat_map(|edge| body.edge_args(edge))) {
            if let Some(used) =
                is_used.get_mut(operand.index().wrapping_sub(body.blocks[Block(0).index()].start as usize))
            {
                *used = true;
            }
        }
        let inputs =
            function.params.iter().zip(is_used).filter(|(param, _)| !param.inreg).zip(0..PIXEL_INPUTS);
        self.enabled_inputs = inputs.fold(0, |inputs, ((_, used), input)| inputs | u32::from(used) << input);
        self.own_inputs = self.enabled_inputs | function.attributes.number("InitialPSInputAddr").unwrap_or(0);
        let adds_first = would_hang(self.own_inputs);
        self.allocated_inputs = self.own_inputs | u32::from(adds_first);
        self.enabled_inputs |= u32::from(adds_first);
        // Mesa adds to the enabled inputs itself, and PAL takes them as they are.
        if os == Os::Pal && would_hang(self.enabled_inputs) {
            self.enabled_inputs |= 1 << self.allocated_inputs.trailing_zeros();
        }
        adds_first
    }
}
