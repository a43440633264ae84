//! The emulator's own classes of instructions, and the registers that each touches.
//!
//! Nothing here comes from the flags of the instruction table, which the compiler relies on. One
//! wrong flag therefore cannot both leave out a wait and hide that it is missing.

use bitflags::bitflags;
use wavesmith_isa::{Feature, Form, Generation, Inst, Operand, Target};

use crate::semantics::matrix::{Core, Shape};

/// The part of the compute unit that runs an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Unit {
    Scalar,
    Vector,
    Matrix,
    ScalarMemory,
    /// Buffer, global, scratch and image instructions.
    VectorMemory,
    Flat,
    /// Also GDS.
    Lds,
    /// From gfx11 on, loads of attributes and direct reads from LDS.
    Attribute,
    Export,
}

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Traits: u32 {
        const TRANSCENDENTAL = 1;
        const DOT = 1 << 1;
        const DPP = 1 << 2;
        const PERMLANE = 1 << 3;
        /// `v_readlane`, `v_readfirstlane` and `v_writelane`.
        const LANE_ACCESS = 1 << 4;
        /// The result is shifted into a byte or a half of its register.
        const SHIFTS_RESULT = 1 << 5;
        /// A store or an atomic.
        const WRITES_MEMORY = 1 << 6;
        const ATOMIC = 1 << 7;
        /// A load whose data goes to LDS.
        const FILLS_LDS = 1 << 8;
        /// The wave arrives at a barrier.
        const SIGNALS = 1 << 9;
        /// `m0` is added to register numbers.
        const RELATIVE = 1 << 10;
        const WRITES_EXEC = 1 << 11;
        const WRITES_SCALAR = 1 << 12;
        const READS_SCALAR = 1 << 13;
        /// A call, a return or an indirect branch.
        const JUMPS = 1 << 14;
        const GDS = 1 << 15;
        const INTERPOLATES = 1 << 16;
        /// An image instruction that goes through the sampler.
        const SAMPLES = 1 << 17;
        /// An image instruction before gfx10, whose address is as wide as its resource says.
        const SHAPED_BY_RESOURCE = 1 << 18;
        /// The instruction breaks a rule by itself, whenever it runs.
        const FLAWED = 1 << 19;
        /// A scaled conversion to an 8-bit float.
        const SCALES_TO_FP8 = 1 << 20;
    }
}

/// More than the highest operand code, and a power of two so that indexing needs no check.
pub(crate) const REGISTER_CODES: usize = 1024;
/// The role of a register that the instruction does not name.
pub(crate) const IMPLIED: u8 = u8::MAX;
/// The role of a lane mask that selects or carries in.
pub(crate) const MASK: u8 = u8::MAX - 1;
const BOTH_HALVES: u8 = 3;

/// Consecutive registers, by operand code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Span {
    pub first: u16,
    pub len: u8,
    /// Bit 0 for the low 16 bits and bit 1 for the high ones.
    pub halves: u8,
    /// The index of the operand, [`IMPLIED`] or [`MASK`].
    pub role: u8,
}

impl Span {
    fn of(operand: Operand, role: u8) -> Option<Self> {
        let is_register = operand.code != Operand::NULL
            && (operand.code <= Operand::EXEC_HI || operand.code >= Operand::VGPR0)
            && usize::from(operand.code) + usize::from(operand.len) <= REGISTER_CODES;
        is_register.then_some(Self {
            first: operand.code,
            len: operand.len.max(1),
            halves: BOTH_HALVES,
            role,
        })
    }

    #[inline]
    pub fn codes(self) -> std::ops::Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.len)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.shares_register(other) && self.halves & other.halves != 0
    }

    #[inline]
    pub fn shares_register(self, other: Self) -> bool {
        self.codes().start < other.codes().end && other.codes().start < self.codes().end
    }

    pub fn contains(self, code: u16) -> bool {
        self.codes().contains(&code.into())
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        (Operand::VGPR0..Operand::FLAT_SCRATCH_LO).contains(&self.first)
    }
}

/// A register's name in assembly.
pub(crate) fn register_name(code: u16) -> String {
    match code {
        Operand::VCC_LO => "vcc_lo".into(),
        Operand::VCC_HI => "vcc_hi".into(),
        Operand::M0 => "m0".into(),
        Operand::EXEC_LO => "exec_lo".into(),
        Operand::EXEC_HI => "exec_hi".into(),
        Operand::FLAT_SCRATCH_LO => "flat_scratch_lo".into(),
        Operand::FLAT_SCRATCH_HI => "flat_scratch_hi".into(),
        _ if code > Operand::FLAT_SCRATCH_HI => "a special register".into(),
        Operand::AGPR0.. => format!("a{}", code - Operand::AGPR0),
        Operand::VGPR0.. => format!("v{}", code - Operand::VGPR0),
        Operand::TTMP0.. => format!("ttmp{}", code - Operand::TTMP0),
        _ => format!("s{code}"),
    }
}

/// The registers of an instruction that has few, padded with codes that stand for none. Looking up a
/// fixed number costs less than the mispredicted branches of looking up just those that are there.
#[derive(Clone, Copy)]
struct Few {
    reads: [u16; 6],
    writes: [u16; 4],
}

impl Few {
    fn of(reads: &[Span], writes: &[Span]) -> Option<Self> {
        fn padded<const N: usize>(spans: &[Span], padding: usize) -> Option<[u16; N]> {
            let mut codes = spans.iter().flat_map(|span| span.codes());
            let all = [(); N].map(|()| codes.next().unwrap_or(padding) as u16);
            codes.next().is_none().then_some(all)
        }
        Some(Self { reads: padded(reads, REGISTER_CODES - 1)?, writes: padded(writes, REGISTER_CODES - 2)? })
    }
}

#[repr(C)]
pub(crate) struct Class {
    pub traits: Traits,
    pub unit: Unit,
    few: Option<Few>,
    pub reads: Vec<Span>,
    pub writes: Vec<Span>,
    /// For a matrix instruction, where it runs and for how many passes.
    pub matrix: Option<(Core, u32)>,
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn unit_of(name: &str) -> Unit {
    const SCALAR_MEMORY: &[&str] =
        &["load", "buffer", "store", "atomic", "scratch", "dcache", "gl1", "mem", "prefetch", "atc"];
    match name.split_once('_') {
        Some(("s", rest)) if starts_with_any(rest, SCALAR_MEMORY) => Unit::ScalarMemory,
        Some(("s", _)) => Unit::Scalar,
        Some(("v", rest)) if starts_with_any(rest, &["mfma", "smfma", "wmma", "swmma"]) => Unit::Matrix,
        Some(("v", _)) => Unit::Vector,
        Some(("ds", _)) => Unit::Lds,
        Some(("lds", _)) => Unit::Attribute,
        None => Unit::Export,
        Some(("flat", _)) => Unit::Flat,
        _ => Unit::VectorMemory,
    }
}

fn traits_of(inst: &Inst, name: &str, unit: Unit) -> Traits {
    const TRANSCENDENTALS: &[&str] =
        &["v_exp", "v_log", "v_rcp", "v_rsq", "v_sqrt", "v_sin", "v_cos", "v_s_"];
    const SCALED_TO_FP8: &[&str] =
        &["v_cvt_scalef32_pk_fp8", "v_cvt_scalef32_pk_bf8", "v_cvt_scalef32_sr_fp8", "v_cvt_scalef32_sr_bf8"];
    let is_memory = !matches!(unit, Unit::Scalar | Unit::Vector | Unit::Matrix);
    let writes_memory = match unit {
        Unit::Lds => !inst.src[1].is_none() && !name.contains("permute") || name.contains("src2"),
        _ => is_memory && (name.contains("store") || name.contains("atomic")),
    };
    let is_packed = starts_with_any(name, &["v_pk_", "v_dot", "v_fma_mix", "v_mad_mix"]);
    let shifts_result = match inst.form {
        Form::Sdwa => inst.sdwa.dst_sel < 6 && inst.dst[0].is_vgpr() && !name.ends_with("8"),
        _ if name.starts_with("v_cvt_s") && inst.alu.op_sel & 4 != 0 => true,
        // No manual asks for this, but LLVM leaves the wait state, so hardware is taken to need it.
        _ if is_packed => !name.starts_with("v_dot") && inst.alu.op_sel_hi & 1 != 0,
        _ => unit == Unit::Vector && inst.alu.op_sel & 8 != 0,
    };
    let flags = [
        (Traits::TRANSCENDENTAL, starts_with_any(name, TRANSCENDENTALS)),
        (Traits::DOT, name.starts_with("v_dot")),
        (Traits::DPP, matches!(inst.form, Form::Dpp16 | Form::Dpp8 | Form::Vop3Dpp16 | Form::Vop3Dpp8)),
        (Traits::PERMLANE, name.starts_with("v_permlane")),
        (Traits::LANE_ACCESS, starts_with_any(name, &["v_read", "v_writelane"])),
        (Traits::SHIFTS_RESULT, shifts_result || name.contains("mixhi")),
        (Traits::WRITES_MEMORY, writes_memory),
        (Traits::ATOMIC, name.contains("_atomic")),
        (Traits::FILLS_LDS, fills_lds(inst)),
        (Traits::SIGNALS, name == "s_barrier" || name.starts_with("s_barrier_signal")),
        (Traits::RELATIVE, name.contains("_movrel") || name.contains("swaprel")),
        (Traits::SCALES_TO_FP8, starts_with_any(name, SCALED_TO_FP8)),
        (Traits::GDS, inst.mem.gds),
        (Traits::INTERPOLATES, name.starts_with("v_interp")),
        (
            Traits::SAMPLES,
            starts_with_any(name, &["image_sample", "image_gather", "image_get_lod", "image_msaa"]),
        ),
        (Traits::JUMPS, starts_with_any(name, &["s_setpc", "s_swappc", "s_call"])),
    ];
    flags.into_iter().filter(|&(_, on)| on).map(|(flag, _)| flag).collect()
}

pub(crate) fn fills_lds(inst: &Inst) -> bool {
    inst.mem.lds || inst.op.name().contains("_load_lds")
}

pub(crate) fn compares_into_exec(name: &str) -> bool {
    starts_with_any(name, &["v_cmpx", "v_cmpsx"])
}

/// The bit of `op_sel` that picks the half of a source. An accumulator follows its destination.
pub(crate) fn select_bit(name: &str, source: usize) -> usize {
    if source == 2 && name.contains("mac_") { 3 } else { source }
}

/// Narrows the spans of 16-bit operands to their halves, where the other half is a value of its own.
fn narrow_to_halves(inst: &Inst, name: &str, class: &mut Class, target: &Target) {
    let half = |high: bool| if high { 2 } else { 1 };
    if name.contains("d16")
        && (!name.contains("format") || name.ends_with("_x") && !target.has(Feature::UnpackedD16))
    {
        let whole = target.sramecc().may_be_on();
        class.writes.iter_mut().filter(|_| !whole).for_each(|span| span.halves = half(name.contains("hi")));
    }
    if class.traits.contains(Traits::WRITES_MEMORY)
        && ["b8", "b16", "_hi"].iter().any(|end| name.ends_with(end))
    {
        class
            .reads
            .iter_mut()
            .filter(|span| span.role == 1)
            .for_each(|span| span.halves = half(name.contains("hi")));
    }
    let is_packed = starts_with_any(name, &["v_pk", "v_dot", "v_fma_mix"]);
    if class.unit == Unit::Vector && !is_packed && target.generation() >= Generation::Gfx11 {
        for span in class.reads.iter_mut().filter(|span| span.is_vector() && span.role < 3) {
            if inst.form != Form::Dual && inst.op.src_type(span.role.into()).is_16_bit() {
                span.halves = half(inst.alu.op_sel >> select_bit(name, span.role.into()) & 1 != 0);
            }
        }
        if let [span] = &mut class.writes[..]
            && span.is_vector()
            && inst.op.dst_type(0).is_16_bit()
        {
            span.halves = half(inst.alu.op_sel & 8 != 0);
        }
    }
}

impl Class {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        let name = inst.op.name();
        let unit = unit_of(name);
        let mut traits = traits_of(inst, name, unit);
        let shape = Shape::of(name).filter(|_| unit == Unit::Matrix);
        let mask = |code| Operand::new(code, target.mask_len());
        let takes_mask = |name: &str| name.starts_with("v_cndmask") || name.ends_with("co_ci_u32");
        let role = |name, index| if index == 2 && takes_mask(name) { MASK } else { index };

        let mut reads: Vec<_> =
            (0..).zip(inst.src).map(|(index, operand)| (operand, role(name, index))).collect();
        let mut writes: Vec<_> = inst.dst.into_iter().zip(0..).collect();
        if inst.form == Form::Dual {
            reads.extend(
                (0..).zip(inst.dual.src).map(|(index, operand)| (operand, role(inst.dual.op.name(), index))),
            );
            writes.push((inst.dual.dst, 0));
        }
        reads.extend(inst.matrix.scale.map(|operand| (operand, 3)));
        if starts_with_any(name, &["v_smfmac", "v_swmmac"]) {
            // The accumulator is the destination, and the third source holds the positions.
            reads[2].1 = 3;
            reads.push((inst.dst[0], 2));
        }
        if name.starts_with('v') && name.contains("swap") {
            reads.push((inst.dst[0], 1));
            writes.push((inst.src[0], 1));
        }
        if name.starts_with("image_") {
            traits.set(Traits::SHAPED_BY_RESOURCE, target.generation() < Generation::Gfx10);
            let parts = wavesmith_isa::image::address_parts(inst, target).into_iter().skip(1);
            reads.extend(
                inst.image
                    .nsa
                    .into_iter()
                    .zip(parts)
                    .map(|(first, len)| (Operand::vgpr(first.into(), len), 0)),
            );
        }
        if starts_with_any(name, &["s_cmov", "s_bitset", "v_interp_p2_attr"]) {
            reads.push((inst.dst[0], 1));
        }
        if name.starts_with("v_div_fmas") {
            reads.push((mask(Operand::VCC_LO), MASK));
        }
        if name.starts_with("s_cbranch_vcc") {
            reads.push((mask(Operand::VCC_LO), IMPLIED));
        }
        let uses_m0 = ["addtid", "ds_append", "ds_consume", "_block", "s_sendmsg", "s_ttracedata"];
        if traits.intersects(Traits::RELATIVE | Traits::FILLS_LDS | Traits::GDS)
            || unit == Unit::Attribute
            || traits.contains(Traits::INTERPOLATES) && target.generation() < Generation::Gfx11
            || uses_m0.iter().any(|part| name.contains(part))
        {
            reads.push((Operand::new(Operand::M0, 1), IMPLIED));
        }
        if compares_into_exec(name) || name.contains("saveexec") || name.contains("wrexec") {
            writes.push((mask(Operand::EXEC_LO), IMPLIED));
        }
        if unit == Unit::Flat && !target.has(Feature::ArchitectedFlatScratch) {
            reads.push((Operand::new(Operand::FLAT_SCRATCH_LO, 2), IMPLIED));
        }
        let [reads, writes] = [reads, writes].map(|operands| {
            operands.into_iter().filter_map(|(operand, role)| Span::of(operand, role)).collect::<Vec<_>>()
        });
        traits.set(
            Traits::WRITES_EXEC,
            writes.iter().any(|span| (Operand::EXEC_LO..=Operand::EXEC_HI).contains(&span.first)),
        );
        traits.set(Traits::WRITES_SCALAR, writes.iter().any(|span| !span.is_vector()));
        traits.set(Traits::READS_SCALAR, reads.iter().any(|span| !span.is_vector()));
        let matrix = shape.map(|shape| (shape.core(target), shape.passes(inst, target)));
        let mut class = Self { few: Few::of(&reads, &writes), unit, traits, reads, writes, matrix };
        narrow_to_halves(inst, name, &mut class, target);
        class
    }

    #[inline]
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Visits each register that is read, and perhaps a code that nothing writes.
    #[inline(always)]
    pub fn for_each_read(&self, mut visit: impl FnMut(usize)) {
        match &self.few {
            Some(few) => few.reads.iter().for_each(|&code| visit(usize::from(code) % REGISTER_CODES)),
            None => self.reads.iter().flat_map(|span| span.codes()).for_each(visit),
        }
    }

    /// Visits each register that is written, and perhaps a code that nothing reads.
    #[inline(always)]
    pub fn for_each_write(&self, mut visit: impl FnMut(usize)) {
        match &self.few {
            Some(few) => few.writes.iter().for_each(|&code| visit(usize::from(code) % REGISTER_CODES)),
            None => self.writes.iter().flat_map(|span| span.codes()).for_each(visit),
        }
    }

    /// Issued to the vector ALU, as matrix instructions also are.
    #[inline]
    pub fn is_valu(&self) -> bool {
        matches!(self.unit, Unit::Vector | Unit::Matrix)
    }

    #[inline]
    pub fn is_vmem(&self) -> bool {
        matches!(self.unit, Unit::VectorMemory | Unit::Flat)
    }

    /// The sources that overlap something that `producer` writes.
    pub fn reads_from<'a>(&'a self, producer: &'a Self) -> impl Iterator<Item = Span> + 'a {
        self.reads.iter().copied().filter(|&read| producer.writes.iter().any(|write| write.overlaps(read)))
    }

    pub fn overwrites(&self, span: Span) -> bool {
        self.writes.iter().any(|write| write.overlaps(span))
    }
}
