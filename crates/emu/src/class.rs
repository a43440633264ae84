//! The class of an instruction: its unit, its kind, its traits and the registers that it touches.
//!
//! A class is made once, when the instruction is decoded, from the emulator's own tables in `opcode`. The
//! checks and the cycle model work from it.

use bitflags::bitflags;
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Form, Format, Inst, Op, Operand, Target};

use crate::bits::{OP_SEL_DESTINATION, bit};
use crate::matrix_core::MatrixTiming;
use crate::opcode::alu::{self, FloatType};
use crate::opcode::atomic::{AtomicType, atomic};
use crate::opcode::compare::compares_into_exec;
use crate::opcode::image::{ImageOperation, image_operation};
use crate::opcode::kind::{Kind, kind};
use crate::opcode::memory::{self, Direction, LdsAddressing, Portion};
use crate::span::{ADDEND, FOURTH, HIGH_HALF, IMPLIED, LOW_HALF, MASK, REGISTER_CODES, STORED, Span};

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
        /// An atomic on an f32 or an f64 outside LDS.
        const FLOAT_ATOMIC = 1 << 21;
        /// It goes through a buffer resource, as a scalar or a vector instruction.
        const BUFFER = 1 << 22;
        const SCRATCH = 1 << 23;
        const READS_SCC = 1 << 24;
        /// A scalar instruction that has `exec` as an implied source.
        const READS_EXEC = 1 << 25;
        /// It counts in `asynccnt` or in `tensorcnt`.
        const ASYNCHRONOUS = 1 << 26;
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
    pub kind: Kind,
    few: Option<Few>,
    pub reads: Vec<Span>,
    pub writes: Vec<Span>,
    pub matrix: Option<MatrixTiming>,
}

fn unit_of(op: Op, format: Format) -> Unit {
    use Format::*;
    match format {
        _ if op.matrix_shape().is_some() => Unit::Matrix,
        Sop1 | Sop2 | Sopk | Sopc | Sopp => Unit::Scalar,
        // It has a memory encoding, but touches no memory.
        Smem if op == S_GET_WAVEID_IN_WORKGROUP => Unit::Scalar,
        Smem => Unit::ScalarMemory,
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Scaled | Vopd | Vintrp | Vinterp => Unit::Vector,
        Ds => Unit::Lds,
        Ldsdir => Unit::Attribute,
        Exp => Unit::Export,
        Flat => Unit::Flat,
        Global | Scratch | Mubuf | Mtbuf | Mimg | Vimage | Vsample => Unit::VectorMemory,
    }
}

fn writes_memory(inst: &Inst, unit: Unit) -> bool {
    let op = inst.op;
    if unit == Unit::Lds {
        let only_permutes = matches!(op, DS_PERMUTE_B32 | DS_BPERMUTE_B32 | DS_BPERMUTE_FI_B32);
        let sends_data = !inst.src[1].is_none() && !only_permutes;
        return sends_data || memory::lds_addressing(op) == LdsAddressing::DataInMemory;
    }
    let direction = memory::plain_move(op)
        .map(|plain| plain.direction)
        .or(memory::formatted(op).map(|formatted| formatted.direction))
        .or(memory::block_move(op));
    direction == Some(Direction::Store)
        || atomic(op).is_some()
        || image_operation(op) == Some(ImageOperation::Store)
}

/// Whether the result is moved into a byte or a half of its register.
fn shifts_result(inst: &Inst, unit: Unit) -> bool {
    const SDWA_DWORD: u8 = 6;
    let op = inst.op;
    let mix = alu::mix(op);
    let picks_byte = alu::scaled_conversion(op).is_some()
        || matches!(op, V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 | V_CVT_SR_F16_F32 | V_CVT_SR_BF16_F32);
    if inst.form == Form::Sdwa {
        let has_no_select = matches!(
            op,
            V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8 | V_DOT4C_I32_I8
        );
        inst.sdwa.dst_sel < SDWA_DWORD && inst.dst[0].is_vgpr() && !has_no_select
    } else if picks_byte && bit(inst.alu.op_sel, 2) || mix.is_some_and(|mix| mix.result == Portion::High) {
        true
    } else if mix.is_some() || alu::half_operation(op).is_some() {
        // No manual asks for this, but LLVM leaves the wait state, so hardware is taken to need it.
        bit(inst.alu.op_sel_hi, 0)
    } else {
        unit == Unit::Vector && alu::dot(op).is_none() && bit(inst.alu.op_sel, OP_SEL_DESTINATION)
    }
}

/// On gfx1250, only the constant -1 names the workgroup's own barrier.
pub(crate) fn kind_of(inst: &Inst, target: &Target) -> Kind {
    let kind = kind(inst.op);
    let is_partial = kind.signals_barrier()
        && target.has(Feature::NamedBarriers)
        && inst.src[0].inline_integer() != Some(-1);
    if is_partial { Kind::PartialBarrier } else { kind }
}

/// The traits that do not depend on the instruction's registers.
fn traits_of(inst: &Inst, format: Format, unit: Unit, target: &Target) -> Traits {
    let op = inst.op;
    let kind = kind_of(inst, target);
    let image = image_operation(op);
    let atomic_type = if unit == Unit::Lds { None } else { atomic(op).map(|(_, ty)| ty) };
    let is_relative = matches!(
        op,
        S_MOVRELD_B32
            | S_MOVRELD_B64
            | S_MOVRELS_B32
            | S_MOVRELS_B64
            | S_MOVRELSD_2_B32
            | V_MOVRELD_B32
            | V_MOVRELS_B32
            | V_MOVRELSD_2_B32
            | V_MOVRELSD_B32
            | V_SWAPREL_B32
    );
    let scales_to_fp8 =
        alu::scaled_conversion(op).is_some_and(|it| matches!(it.to, FloatType::Fp8 | FloatType::Bf8));
    let has_scalar_resource = unit == Unit::ScalarMemory && inst.src[2].len == 4;
    let flags = [
        (Traits::TRANSCENDENTAL, alu::is_transcendental(op)),
        (Traits::DOT, alu::dot(op).is_some()),
        (Traits::DPP, matches!(inst.form, Form::Dpp16 | Form::Dpp8 | Form::Vop3Dpp16 | Form::Vop3Dpp8)),
        (Traits::PERMLANE, kind == Kind::LanePermute),
        (Traits::LANE_ACCESS, kind == Kind::LaneAccess),
        (Traits::SHIFTS_RESULT, shifts_result(inst, unit)),
        (Traits::WRITES_MEMORY, writes_memory(inst, unit)),
        (Traits::ATOMIC, atomic_type.is_some()),
        (Traits::FLOAT_ATOMIC, matches!(atomic_type, Some(AtomicType::F32 | AtomicType::F64))),
        (Traits::FILLS_LDS, fills_lds(inst)),
        (Traits::ASYNCHRONOUS, memory::is_asynchronous(op)),
        (Traits::SIGNALS, kind.signals_barrier()),
        (Traits::RELATIVE, is_relative),
        (Traits::SCALES_TO_FP8, scales_to_fp8),
        (Traits::GDS, inst.mem.gds),
        (Traits::INTERPOLATES, kind == Kind::Interpolation),
        (Traits::SAMPLES, image.is_some_and(ImageOperation::uses_sampler)),
        (Traits::SHAPED_BY_RESOURCE, image.is_some() && !target.has(Feature::ImageNamesDimension)),
        (Traits::JUMPS, kind == Kind::Jump),
        (Traits::BUFFER, matches!(format, Format::Mubuf | Format::Mtbuf) || has_scalar_resource),
        (Traits::SCRATCH, format == Format::Scratch),
        (Traits::READS_SCC, alu::reads_scc(op) || inst.src.iter().any(|source| source.code == Operand::SCC)),
        (Traits::READS_EXEC, alu::combines_with_exec(op) || kind == Kind::BranchOnExec),
    ];
    flags.into_iter().filter(|&(_, on)| on).map(|(flag, _)| flag).collect()
}

pub(crate) fn fills_lds(inst: &Inst) -> bool {
    inst.mem.lds || memory::always_fills_lds(inst.op)
}

/// The bit of `op_sel` that picks the half of a source. An accumulator follows its destination.
pub(crate) fn select_bit(op: Op, source: usize) -> usize {
    if source == 2 && alu::accumulates(op) { OP_SEL_DESTINATION } else { source }
}

fn swaps_registers(op: Op) -> bool {
    matches!(op, V_SWAP_B16 | V_SWAP_B32 | V_SWAPREL_B32 | V_PERMLANE16_SWAP_B32 | V_PERMLANE32_SWAP_B32)
}

fn reads_m0(op: Op, unit: Unit, traits: Traits, target: &Target) -> bool {
    traits.intersects(Traits::RELATIVE | Traits::FILLS_LDS | Traits::GDS)
        || unit == Unit::Attribute
        || traits.contains(Traits::INTERPOLATES) && !target.has(Feature::AttributeLoads)
        || memory::block_move(op).is_some()
        || matches!(
            op,
            DS_APPEND
                | DS_CONSUME
                | DS_LOAD_ADDTID_B32
                | DS_STORE_ADDTID_B32
                | GLOBAL_LOAD_ADDTID_B32
                | GLOBAL_STORE_ADDTID_B32
                | S_SENDMSG
                | S_SENDMSG_RTN_B32
                | S_SENDMSG_RTN_B64
                | S_SENDMSGHALT
                | S_TTRACEDATA
                | S_TTRACEDATA_IMM
                | CLUSTER_LOAD_ASYNC_TO_LDS_B8
                | CLUSTER_LOAD_ASYNC_TO_LDS_B32
                | CLUSTER_LOAD_ASYNC_TO_LDS_B64
                | CLUSTER_LOAD_ASYNC_TO_LDS_B128
                | CLUSTER_LOAD_B32
                | CLUSTER_LOAD_B64
                | CLUSTER_LOAD_B128
        )
}

fn spans(operands: Vec<(Operand, u8)>) -> Vec<Span> {
    operands.into_iter().filter_map(|(operand, role)| Span::of(operand, role)).collect()
}

/// The registers that an instruction reads, named or implied.
fn reads_of(inst: &Inst, unit: Unit, traits: Traits, target: &Target) -> Vec<Span> {
    let op = inst.op;
    let role = |op, index| if index == 2 && alu::takes_mask(op) { MASK } else { index };
    let mut reads: Vec<_> = (0..).zip(inst.src).map(|(index, operand)| (operand, role(op, index))).collect();
    if inst.form == Form::Dual {
        reads.extend((0..).zip(inst.dual.src).map(|(index, operand)| (operand, role(inst.dual.op, index))));
    }
    if target.has(Feature::PackedFp32ScalarIsOneRegister)
        && matches!(op, V_PK_ADD_F32 | V_PK_FMA_F32 | V_PK_MUL_F32)
    {
        reads.iter_mut().filter(|(operand, _)| !operand.is_vgpr()).for_each(|(operand, _)| operand.len = 1);
    }
    reads.extend(inst.matrix.scale.map(|operand| (operand, FOURTH)));
    if op.matrix_shape().is_some_and(|shape| shape.sparse) {
        // The accumulator is the destination, and the third source holds the positions.
        reads[2] = (inst.src[2], FOURTH);
        reads.push((inst.dst[0], ADDEND));
    }
    if image_operation(op).is_some() {
        let widths = wavesmith_isa::image::address_parts(inst, target).into_iter().skip(1);
        let parts = inst.image.nsa.into_iter().zip(widths);
        reads.extend(parts.map(|(first, len)| (Operand::vgpr(first.into(), len), 0)));
    }
    let updates_destination = matches!(
        op,
        S_BITSET0_B32
            | S_BITSET0_B64
            | S_BITSET1_B32
            | S_BITSET1_B64
            | S_CMOV_B32
            | S_CMOV_B64
            | S_CMOVK_I32
            | V_INTERP_P2_ATTR_F32
    );
    if updates_destination || swaps_registers(op) {
        reads.push((inst.dst[0], 1));
    }
    let vcc = Operand::new(Operand::VCC_LO, target.mask_len());
    match kind(op) {
        Kind::DivFmas => reads.push((vcc, MASK)),
        Kind::BranchOnVcc => reads.push((vcc, IMPLIED)),
        _ => {}
    }
    if reads_m0(op, unit, traits, target) {
        reads.push((Operand::new(Operand::M0, 1), IMPLIED));
    }
    if unit == Unit::Flat && !target.has(Feature::ArchitectedFlatScratch) {
        reads.push((Operand::new(Operand::FLAT_SCRATCH_LO, 2), IMPLIED));
    }
    spans(reads)
}

/// The registers that an instruction writes, named or implied.
fn writes_of(inst: &Inst, target: &Target) -> Vec<Span> {
    let mut writes: Vec<_> = inst.dst.into_iter().zip(0..).collect();
    if inst.form == Form::Dual {
        writes.push((inst.dual.dst, 0));
    }
    if swaps_registers(inst.op) {
        writes.push((inst.src[0], 1));
    }
    if compares_into_exec(inst.op) || alu::combines_with_exec(inst.op) {
        writes.push((Operand::new(Operand::EXEC_LO, target.mask_len()), IMPLIED));
    }
    spans(writes)
}

fn half(high: bool) -> u8 {
    if high { HIGH_HALF } else { LOW_HALF }
}

impl Class {
    /// `inst` must be an instruction of `target`.
    pub fn of(inst: &Inst, target: &Target) -> Self {
        let encoding = target.instruction_set().encoding(inst.op).expect("it was decoded for this target");
        let unit = unit_of(inst.op, encoding.format);
        let mut traits = traits_of(inst, encoding.format, unit, target);
        let reads = reads_of(inst, unit, traits, target);
        let writes = writes_of(inst, target);
        let is_exec = |span: &Span| matches!(span.first, Operand::EXEC_LO | Operand::EXEC_HI);
        traits.set(Traits::WRITES_EXEC, writes.iter().any(is_exec));
        traits.set(Traits::WRITES_SCALAR, writes.iter().any(|span| !span.is_vector()));
        traits.set(Traits::READS_SCALAR, reads.iter().any(|span| !span.is_vector()));
        let few = Few::of(&reads, &writes);
        let matrix = MatrixTiming::of(inst, target);
        let mut class = Self { traits, unit, kind: kind_of(inst, target), few, reads, writes, matrix };
        class.narrow_memory_data(inst.op, target);
        class.narrow_alu_operands(inst, target);
        class
    }

    /// Narrows the data of a 16-bit load or a small store to the half of the register that it uses.
    fn narrow_memory_data(&mut self, op: Op, target: &Target) {
        let plain = memory::plain_move(op);
        let portion = match memory::formatted(op) {
            Some(it) if it.components == 1 && !target.has(Feature::UnpackedD16) => it.portion,
            _ => plain.map_or(Portion::Whole, |plain| plain.portion),
        };
        let halves = half(portion == Portion::High);
        // With SRAM error correction, a load writes the whole register.
        if portion != Portion::Whole && !target.sramecc().may_be_on() {
            self.writes.iter_mut().for_each(|span| span.halves = halves);
        }
        if plain.is_some_and(|plain| plain.direction == Direction::Store && plain.data.bytes() < 4) {
            self.reads.iter_mut().filter(|span| span.role == STORED).for_each(|span| span.halves = halves);
        }
    }

    /// Narrows 16-bit operands to their halves, on the chips where the other half is a value of its own.
    fn narrow_alu_operands(&mut self, inst: &Inst, target: &Target) {
        let op = inst.op;
        let is_packed = alu::half_operation(op).is_some() || self.has(Traits::DOT) || alu::mix(op).is_some();
        if self.unit != Unit::Vector || is_packed || !target.has(Feature::True16Encoding) {
            return;
        }
        for span in self.reads.iter_mut().filter(|span| span.is_vector() && span.role < FOURTH) {
            let source = usize::from(span.role);
            // On these chips the mask of a class test is a half too.
            let is_half = op.src_type(source).is_16_bit() || matches!(op, V_CMP_CLASS_F16 | V_CMPX_CLASS_F16);
            if inst.form != Form::Dual && is_half {
                span.halves = half(bit(inst.alu.op_sel, select_bit(op, source)));
            }
        }
        if let [span] = &mut self.writes[..]
            && span.is_vector()
            && op.dst_type(0).is_16_bit()
        {
            span.halves = half(bit(inst.alu.op_sel, OP_SEL_DESTINATION));
        }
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

    /// The wait states that `inst`, which has this class, provides.
    pub fn wait_states(&self, inst: &Inst) -> u32 {
        if self.kind == Kind::Nop { (inst.imm as u32 & 15) + 1 } else { 1 }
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
