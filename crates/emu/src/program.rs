//! Instructions, decoded and bound the first time that any wave reaches them.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use wavesmith_isa::{CachePolicy, Feature, Inst, Operand, op};

use crate::catalog::Check;
use crate::check::{self, Facts, Manner, Scope};
use crate::class::{Class, Traits, Unit, fills_lds};
use crate::copies::later_parts;
use crate::descriptor::Descriptor;
use crate::fault::{Outcome, Site, Trap};
use crate::image::{Function, Image};
use crate::mode::Mode;
use crate::opcode::alu::accumulates;
use crate::opcode::atomic::{AtomicOperation, atomic};
use crate::opcode::kind::{Kind, kind};
use crate::opcode::memory::is_asynchronous;
use crate::paging::Pages;
use crate::semantics::{self, Binder, shape_by_resource};
use crate::span::{IMPLIED, register_name};
use crate::step::{Lazy, Step};
use crate::timing::Cost;
use crate::wave::{M0, Wave};

type Slots = Box<[OnceLock<Box<Step>>]>;

/// The code of one kernel or shader, and of what it calls.
pub(crate) struct Program {
    pub image: Arc<Image>,
    pub descriptor: Descriptor,
    /// The function that has the entry.
    own: Range<u64>,
    calls: OnceLock<bool>,
    communicates: OnceLock<bool>,
    compares_and_swaps: OnceLock<bool>,
    /// Where a shader that returns values runs into whatever the driver has put after it.
    pub return_address: Option<u64>,
    has_barrier: OnceLock<bool>,
    loads_to_lds: OnceLock<bool>,
    later_parts: OnceLock<FxHashSet<u64>>,
    /// One slot for each word of the entry's function.
    steps: Slots,
    /// The same for all the code and its end, once a wave has left that function. A module may have thousands of kernels.
    far_steps: OnceLock<Slots>,
    /// How many SGPRs the code has used so far from the bottom of the allocation, and from its top.
    sgprs_used: [AtomicUsize; 2],
}

fn slots(addresses: impl Iterator<Item = u64>) -> Slots {
    addresses.step_by(4).map(|_| OnceLock::new()).collect()
}

impl Program {
    pub fn new(image: Arc<Image>, descriptor: Descriptor, entry: u64) -> Self {
        let own = image.function_at(entry).map(|function| function.range.clone());
        let own = own
            .filter(|own| own.contains(&entry) && own.start.is_multiple_of(4))
            .unwrap_or(image.code.clone());
        Self {
            image,
            descriptor,
            steps: slots(own.clone()),
            far_steps: OnceLock::new(),
            own,
            calls: OnceLock::new(),
            communicates: OnceLock::new(),
            compares_and_swaps: OnceLock::new(),
            return_address: None,
            has_barrier: OnceLock::new(),
            loads_to_lds: OnceLock::new(),
            later_parts: OnceLock::new(),
            sgprs_used: Default::default(),
        }
    }

    pub fn returning_from(self, shader: &Function) -> Self {
        let end = shader.range.end;
        let calls = || {
            self.listing(shader.range.clone())
                .any(|(_, inst)| inst.is_some_and(|it| it.op == op::S_SWAPPC_B64))
        };
        let may_be_callee = self.image.functions.iter().any(|next| next.range.start == end) && calls();
        Self { return_address: (!may_be_callee).then_some(end), ..self }
    }

    /// The instructions that a wave may reach. That is all of them, if the entry's function calls.
    fn reachable(&self) -> impl Iterator<Item = (u64, Inst)> {
        let decoded = |range: &Range<u64>| {
            self.listing(range.clone()).filter_map(|(address, inst)| Some((address, inst?)))
        };
        let calls =
            *self.calls.get_or_init(|| decoded(&self.own).any(|(_, inst)| kind(inst.op) == Kind::Jump));
        decoded(if calls { &self.image.code } else { &self.own })
    }

    fn reaches(&self, wanted: impl Fn(&Inst) -> bool) -> bool {
        self.reachable().any(|(_, inst)| wanted(&inst))
    }

    /// Whether the store at `address` carries on where another ends.
    pub fn continues_store(&self, address: u64) -> bool {
        self.later_parts.get_or_init(|| later_parts(self.reachable())).contains(&address)
    }

    pub fn has_barrier(&self) -> bool {
        let is_barrier = |inst: &Inst| kind(inst.op).signals_barrier() || kind(inst.op) == Kind::BarrierWait;
        *self.has_barrier.get_or_init(|| self.reaches(is_barrier))
    }

    pub fn loads_to_lds(&self) -> bool {
        *self.loads_to_lds.get_or_init(|| {
            let target = &self.descriptor.target;
            target.has(Feature::BufferLoadsToLds) && self.reaches(fills_lds)
                || target.has(Feature::Gfx1250Insts) && self.reaches(|inst| is_asynchronous(inst.op))
        })
    }

    /// Whether workgroups may see each other's work.
    pub fn communicates(&self) -> bool {
        let target = &self.descriptor.target;
        *self.communicates.get_or_init(|| {
            self.reaches(|inst| {
                let class = Class::of(inst, target);
                // Before gfx942, a load that is only streamed has `glc` too, with `slc`.
                let is_coherent_load = class.is_vmem()
                    && !class.writes.is_empty()
                    && !inst.mem.cache.contains(CachePolicy::SLC)
                    && Manner::of(inst, target).scope == Scope::Device;
                inst.mem.gds || class.has(Traits::ATOMIC) || is_coherent_load
            })
        })
    }

    pub fn compares_and_swaps(&self) -> bool {
        use AtomicOperation::{CompareFirstSwap, CompareSwap};
        *self.compares_and_swaps.get_or_init(|| {
            self.reaches(|inst| matches!(atomic(inst.op), Some((CompareSwap | CompareFirstSwap, _))))
        })
    }

    #[inline(never)]
    fn far_slot(&self, address: u64) -> Outcome<&OnceLock<Box<Step>>> {
        let code = &self.image.code;
        let index = address.wrapping_sub(code.start).rotate_right(2);
        self.far_steps.get_or_init(|| slots(code.start..=code.end)).get(index as usize).ok_or_else(|| {
            Trap::new(
                Check::IllegalInstruction,
                format!("the wave jumped to {address:#x}, which is not code"),
            )
        })
    }

    /// The instruction that `wave` runs next.
    #[inline(always)]
    pub fn next(&self, wave: &Wave) -> Outcome<&Step> {
        let index = wave.pc.wrapping_sub(self.own.start).rotate_right(2);
        let slot = match self.steps.get(index as usize) {
            Some(slot) => slot,
            None => self.far_slot(wave.pc)?,
        };
        let mut step = match slot.get() {
            Some(step) => &**step,
            None => self.fill(slot, wave.pc)?,
        };
        if wave.mode.has(Mode::VGPR_PAGES) {
            step = self.paged(step, wave.mode.pages())?;
        }
        if step.class.has(Traits::RELATIVE | Traits::SHAPED_BY_RESOURCE)
            || (wave.mode.has(Mode::GPR_INDEXING)
                && step.class.is_valu()
                && !self.descriptor.target.has(Feature::Rdna))
        {
            return self.rebound(step, wave);
        }
        Ok(step)
    }

    pub fn decode(&self, address: u64) -> Option<(Inst, usize)> {
        if Some(address) == self.return_address {
            return Some((Inst::new(op::S_ENDPGM), 4));
        }
        let bytes = self.image.bytes.get(address as usize..self.image.code.end as usize)?;
        wavesmith_isa::decode(bytes, &self.descriptor.target)
    }

    #[cold]
    fn fill<'s>(&self, slot: &'s OnceLock<Box<Step>>, address: u64) -> Outcome<&'s Step> {
        let (inst, size) = self.decode(address).ok_or_else(|| {
            let processor = self.descriptor.target.processor().name;
            Trap::new(Check::IllegalInstruction, format!("this is no instruction of {processor}"))
        })?;
        let step = self.bind(inst, address, size as u32)?;
        Ok(slot.get_or_init(|| step))
    }

    fn bind(&self, inst: Inst, address: u64, size: u32) -> Outcome<Box<Step>> {
        let descriptor = &self.descriptor;
        let target = &self.descriptor.target;
        let mut class = Class::of(&inst, target);
        let counts = [self.check_registers(&class), self.check_special_sgprs(&class)];
        let mut flaws: Vec<Trap> = counts.into_iter().filter_map(Result::err).map(|trap| *trap).collect();
        flaws.extend(check::flaws(&inst, &class, descriptor));
        class.traits.set(Traits::FLAWED, !flaws.is_empty());
        let action =
            semantics::bind(&Binder { inst: &inst, address, descriptor }, &class).ok_or_else(|| {
                let name = inst.op.name();
                Trap::new(
                    Check::Unimplemented,
                    format!("the emulator does not implement {name} in this form"),
                )
            })?;
        let facts = Facts::of(&inst, &class, target);
        let cost = Cost::of(&inst, &class, target);
        Ok(Box::new(Step {
            action,
            class,
            facts,
            cost,
            address,
            size,
            inst,
            flaws,
            variants: Lazy::new(),
            pages: Pages::default(),
            repaged: OnceLock::new(),
        }))
    }

    fn check_registers(&self, class: &Class) -> Outcome {
        let descriptor = &self.descriptor;
        for span in class.reads.iter().chain(&class.writes) {
            let (first, count, kind) = match span.first {
                Operand::FLAT_SCRATCH_LO.. => continue,
                Operand::AGPR0.. => (Operand::AGPR0, descriptor.agprs, "AGPRs"),
                Operand::VGPR0.. => (Operand::VGPR0, descriptor.vgprs, "VGPRs"),
                Operand::VCC_LO.. => continue,
                _ => (0, descriptor.sgprs, "SGPRs"),
            };
            if span.codes().end > usize::from(first) + count {
                let name = register_name(span.first + u16::from(span.len) - 1);
                let message =
                    format!("{name} is beyond the {count} {kind} that the kernel descriptor allocates");
                return Err(Trap::new(Check::RegisterCount, message));
            }
        }
        Ok(())
    }

    /// Up to gfx9, `vcc` and `flat_scratch` are other names for the top of the wave's SGPRs.
    fn check_special_sgprs(&self, class: &Class) -> Outcome {
        let target = &self.descriptor.target;
        let allocated = self.descriptor.allocation.sgprs;
        if !target.has(Feature::AllocatedSgprs) {
            return Ok(());
        }
        let [bottom, top] = &self.sgprs_used;
        for span in class.reads.iter().chain(&class.writes) {
            match span.first {
                ..Operand::VCC_LO => bottom.fetch_max(span.codes().end, SeqCst),
                Operand::VCC_LO | Operand::VCC_HI => top.fetch_max(2, SeqCst),
                Operand::FLAT_SCRATCH_LO | Operand::FLAT_SCRATCH_HI if span.role != IMPLIED => {
                    top.fetch_max(if target.has(Feature::XnackMaskInSgprs) { 6 } else { 4 }, SeqCst)
                }
                _ => continue,
            };
        }
        let bottom = bottom.load(SeqCst);
        let top = top.load(SeqCst);
        if bottom + top > allocated as usize {
            let message = format!(
                "s{} and {} do not both fit in the {allocated} SGPRs that the kernel descriptor allocates",
                bottom - 1,
                if top == 2 { "vcc" } else { "flat_scratch" }
            );
            return Err(Trap::new(Check::RegisterCount, message));
        }
        Ok(())
    }

    /// Binds the instruction anew for each setting of the high bits of VGPR numbers. Most meet only one.
    #[inline(never)]
    fn paged<'s>(&self, first: &'s Step, pages: Pages) -> Outcome<&'s Step> {
        let target = &self.descriptor.target;
        if !target.has(Feature::Vgprs1024) || matches!(first.class.unit, Unit::Scalar | Unit::ScalarMemory) {
            return Ok(first);
        }
        let mut step = first;
        while step.pages != pages {
            step = match step.repaged.get() {
                Some(next) => next,
                None => {
                    let mut next = self.bind(pages.apply(first.inst, target), first.address, first.size)?;
                    next.pages = pages;
                    step.repaged.get_or_init(|| next)
                }
            };
        }
        Ok(step)
    }

    /// Binds the instruction anew for each shape of image or value of `m0`, so that every check sees
    /// the true registers.
    #[cold]
    fn rebound<'s>(&self, step: &'s Step, wave: &Wave) -> Outcome<&'s Step> {
        if !step.class.has(Traits::SHAPED_BY_RESOURCE) {
            return self.moved(step, wave.scalars[M0]);
        }
        let mut inst = step.inst;
        shape_by_resource(&mut inst, wave, &self.descriptor.target);
        let slot = step.variants.slot(0).get_or_init(Lazy::new).slot(inst.image.dim.into());
        if let Some(shaped) = slot.get() {
            return Ok(shaped);
        }
        let shaped = self.bind(inst, step.address, step.size)?;
        Ok(slot.get_or_init(|| shaped))
    }

    fn moved<'s>(&self, step: &'s Step, m0: u32) -> Outcome<&'s Step> {
        let Offsets { key, destination: to_destination, sources: to_sources } = Offsets::of(step, m0);
        let slot = step.variants.slot(key[0]).get_or_init(Lazy::new).slot(key[1]);
        let is_far = [to_destination, to_sources[0]].iter().any(|&offset| offset as usize >= Lazy::<()>::LEN);
        if !is_far && let Some(moved) = slot.get() {
            return Ok(moved);
        }
        let mut inst = step.inst;
        let accumulates = inst.src[2] == inst.dst[0] && accumulates(inst.op);
        let to_sources =
            [to_sources[0], to_sources[1], if accumulates { to_destination } else { to_sources[2] }];
        let operands =
            std::iter::once((&mut inst.dst[0], to_destination)).chain(inst.src.iter_mut().zip(to_sources));
        for (operand, offset) in operands.filter(|(operand, _)| operand.is_vgpr() || !step.class.is_valu()) {
            let end = if operand.is_vgpr() { Operand::AGPR0 } else { Operand::VCC_LO };
            if offset != 0
                && u64::from(operand.code) + u64::from(operand.len) + u64::from(offset) > end.into()
            {
                let message = format!("the index {offset} in m0 reaches beyond the register file");
                return Err(Trap::new(Check::RegisterIndex, message));
            }
            operand.code += offset as u16;
        }
        let moved = self.bind(inst, step.address, step.size)?;
        Ok(slot.get_or_init(|| moved))
    }

    pub fn text(&self, address: u64) -> String {
        match self.decode(address) {
            Some((inst, _)) => {
                let mut text = String::new();
                wavesmith_isa::print(&inst, &self.descriptor.target, &mut text);
                text
            }
            None => match self.image.bytes.get(address as usize..).and_then(|bytes| bytes.first_chunk()) {
                Some(word) => format!(".long {:#010x}", u32::from_le_bytes(*word)),
                None => "(outside the code object)".into(),
            },
        }
    }

    pub fn site(&self, address: u64) -> Site {
        Site {
            address,
            symbol: self.image.describe(address),
            text: self.text(address),
            frames: self.image.source_map.frames(address),
        }
    }

    /// The instructions from the start of `range` on, with their addresses.
    pub fn listing(&self, range: Range<u64>) -> impl Iterator<Item = (u64, Option<Inst>)> {
        let mut next = range.start;
        std::iter::from_fn(move || {
            let address = Some(next).filter(|&address| address < range.end)?;
            let decoded = self.decode(address);
            next += decoded.map_or(4, |(_, size)| size as u64);
            Some((address, decoded.map(|(inst, _)| inst)))
        })
    }
}

/// What `m0` adds to the register numbers of an instruction.
struct Offsets {
    destination: u32,
    sources: [u32; 3],
    /// Tells apart the variants of one instruction.
    key: [usize; 2],
}

impl Offsets {
    fn of(step: &Step, m0: u32) -> Self {
        const TEN_BITS: u32 = 0x3ff;
        if !step.class.has(Traits::RELATIVE) {
            // In VGPR indexing mode, `m0` has an index, and a bit for each source and then the destination.
            let index = m0 & 0xff;
            let enables = m0 >> 12 & 15;
            let [a, b, c, destination] = [1, 2, 4, 8].map(|bit| if enables & bit != 0 { index } else { 0 });
            return Self { destination, sources: [a, b, c], key: [enables as usize, index as usize] };
        }
        let (destination, source) = match step.inst.op {
            op::S_MOVRELD_B32 | op::S_MOVRELD_B64 | op::V_MOVRELD_B32 => (m0, 0),
            op::S_MOVRELS_B32 | op::S_MOVRELS_B64 | op::V_MOVRELS_B32 => (0, m0),
            op::V_MOVRELSD_B32 => (m0, m0),
            _ => (m0 >> 16 & TEN_BITS, m0 & TEN_BITS),
        };
        Self { destination, sources: [source, 0, 0], key: [destination as usize, source as usize] }
    }
}
