//! The counters and semaphores of the local and global data shares.

use wavesmith_ir::{Convention, Intrinsic, Space};
use wavesmith_isa::Feature;
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::wait::Waitcnt;
use wavesmith_mir::{Inst, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Piece};
use crate::emit::{blocks, copy, read, salu};
use crate::intrinsic_call::Call;

const GDS_ACCESS: Marks = Marks::EFFECT.union(Marks::ORDERED).union(Marks::GDS);
/// For wave synchronisation, `m0` has the number of the first resource from this bit on.
const RESOURCE_SHIFT: u32 = 16;
const RESOURCE_COUNT: u32 = 64;
/// The bit of `TRAPSTS` that an access sets when a context switch has cut it short.
const MEMORY_VIOLATION: Hwreg = Hwreg { id: 3, offset: 8, size: 1 };
const ORDERED_COUNTER_COUNT: u64 = 64;
/// In an ordered count's operand, the number of dwords lies from this bit on, above the counter's number.
const DWORD_COUNT_SHIFT: u32 = 24;
/// The byte offsets of a geometry shader's registers stay below this.
const GS_REGISTER_LIMIT: u64 = 64;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let result = match call.opcode() {
        DS_APPEND | DS_CONSUME => append_or_consume(cx, call)?,
        DS_ORDERED_COUNT => count_in_order(cx, call)?,
        DS_ADD_GS_REG_RTN | DS_SUB_GS_REG_RTN => update_gs_register(cx, call)?,
        _ => return synchronise(cx, call),
    };
    cx.values.bind(call.value, result);
    Ok(())
}

fn append_or_consume(cx: &mut Context<'_>, call: Call<'_>) -> Result<Opd> {
    let [pointer, _is_volatile] = call.fixed_operands(cx)?;
    let dst = cx.mir.vgpr(1);
    let mut inst = Inst::new(call.opcode(), dst, &[]).marked(Marks::EFFECT | Marks::ORDERED);
    inst.marks.set(Marks::GDS, cx.ty(pointer).space() == Space::REGION);
    let address = read::src(cx, pointer);
    salu::push_with_m0(cx, address, inst);
    Ok(dst)
}

fn update_gs_register(cx: &mut Context<'_>, call: Call<'_>) -> Result<Opd> {
    let [amount, register] = call.fixed_operands(cx)?;
    let register = Payload::Immediate(cx.small_immediate(register, GS_REGISTER_LIMIT)?.into());
    let old = cx.mir.vgpr(2);
    let amount = read::vgprs(cx, amount);
    cx.mir.push(Inst::new(call.opcode(), old, &[Opd::NONE, amount]).with(register).marked(GDS_ACCESS));
    Ok(old.part(0, call.ty.dwords()))
}

/// Global wave synchronisation: a barrier or a semaphore.
fn synchronise(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [ref data @ .., resource] = *call.operands else { return cx.wrong_operands() };
    let data = data.first().map_or(Opd::NONE, |&data| {
        // Where tuples are aligned, so must this lone register be.
        let register = cx.mir.vgpr(if cx.has(Feature::AlignedVgprs) { 2 } else { 1 }).part(0, 1);
        let piece = read::low(cx, data);
        copy::fill(cx, register, &[piece]);
        register
    });
    let (m0, offset) = match read::low(cx, resource) {
        Piece::Const(resource) => (Piece::ZERO, resource % RESOURCE_COUNT),
        piece => {
            let resource = Piece::of(copy::to_sgprs(cx, &[piece]));
            (bits::shl(cx, resource, RESOURCE_SHIFT), 0)
        }
    };
    let access =
        Inst::new(call.opcode(), Opd::NONE, &[data]).with(Payload::Offset(offset as i32)).marked(GDS_ACCESS);
    if cx.has(Feature::GwsAutoReplay) {
        push_and_wait(cx, m0, access);
        return Ok(());
    }

    // The program has to repeat an access that a context switch cuts short.
    let head = blocks::begin_loop(cx);
    let zero = cx.mir.sgpr(1);
    cx.mir.push_pinned(Inst::new(S_MOV_B32, zero, &[Opd::ZERO]));
    cx.mir.push(salu::make_setreg(S_SETREG_B32, MEMORY_VIOLATION.pack(), zero));
    push_and_wait(cx, m0, access);
    let was_cut_short = salu::read_state(cx, S_GETREG_B32, MEMORY_VIOLATION.pack());
    cx.mir.push_pinned(Inst::new(S_CMP_LG_U32, Opd::NONE, &[was_cut_short, Opd::ZERO]));
    blocks::repeat_while_scc(cx, head);
    Ok(())
}

/// The wait has to be the very next instruction.
fn push_and_wait(cx: &mut Context<'_>, m0: Piece, access: Inst) {
    let set = salu::make(cx, S_MOV_B32, Opd::M0, &[m0.into()]);
    let wait = Inst::control(S_WAITCNT, Waitcnt { vm: 0, exp: 0, lgkm: 0 }.pack(cx.target));
    cx.mir.push_glued(&[set, access, wait]);
}

/// The kinds of shader, as `ds_ordered_count` numbers them.
#[derive(Clone, Copy)]
enum OrderedStage {
    Compute = 0,
    Pixel = 1,
    Vertex = 2,
    Geometry = 3,
}

/// What `ds_ordered_count` has in its offset.
struct OrderedCount {
    counter: u8,
    releases: bool,
    is_done: bool,
    stage: OrderedStage,
    swaps: bool,
    extra_dwords: u8,
}

impl OrderedCount {
    fn pack(&self) -> Payload {
        let controls = u8::from(self.releases)
            | u8::from(self.is_done) << 1
            | (self.stage as u8) << 2
            | u8::from(self.swaps) << 4
            | self.extra_dwords << 6;
        Payload::Offset(u16::from_le_bytes([4 * self.counter, controls]).into())
    }
}

/// Updates a counter in the order in which the waves were started.
fn count_in_order(cx: &mut Context<'_>, call: Call<'_>) -> Result<Opd> {
    let [address, data, _ordering, _scope, _is_volatile, index, releases, is_done] =
        call.fixed_operands(cx)?;
    let index = cx.immediate(index)?;
    let counter = index % (1 << DWORD_COUNT_SHIFT);
    let dwords = index >> DWORD_COUNT_SHIFT;
    let releases = cx.immediate_flag(releases)?;
    let is_done = cx.immediate_flag(is_done)?;
    let allowed_dwords = if cx.has(Feature::OrderedCountHasDwords) { 1..=4 } else { 0..=0 };
    if counter >= ORDERED_COUNTER_COUNT || !allowed_dwords.contains(&dwords) || is_done && !releases {
        return cx.error(
            "an ordered count takes a counter below 64, from gfx10 on with 1 to 4 dwords at bit 24, and \
             cannot be done without releasing",
        );
    }
    let stage = match cx.function.convention {
        _ if !cx.has(Feature::OrderedCountNamesStage) => OrderedStage::Compute,
        Convention::Ps => OrderedStage::Pixel,
        Convention::Vs => OrderedStage::Vertex,
        Convention::Gs => OrderedStage::Geometry,
        Convention::Hs | Convention::Ls | Convention::Es => {
            return cx.unsupported("an ordered count in this kind of shader");
        }
        _ => OrderedStage::Compute,
    };
    let count = OrderedCount {
        counter: counter as u8,
        releases,
        is_done,
        stage,
        swaps: call.intrinsic == Intrinsic::DS_ORDERED_SWAP,
        extra_dwords: dwords.saturating_sub(1) as u8,
    };
    let dst = cx.mir.vgpr(1);
    let data = read::vgprs(cx, data);
    let address = read::src(cx, address);
    salu::push_with_m0(
        cx,
        address,
        Inst::new(call.opcode(), dst, &[data]).with(count.pack()).marked(GDS_ACCESS),
    );
    Ok(dst)
}
