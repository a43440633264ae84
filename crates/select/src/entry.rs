//! What a function finds when it starts: the dispatch's values, and a kernel's arguments.

use wavesmith_ir::{self as ir, Block, Convention, Intrinsic, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::symbol::Named;
use wavesmith_support::Result;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::Needs;
use wavesmith_mir::abi;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd};

const ID_BITS: u32 = 10;
/// Where the hardware puts the workgroup's ids on chips with architected SGPRs: x, and y below z.
const WORKGROUP_X: u32 = Operand::TTMP0 as u32 + 9;
const WORKGROUP_Y_Z: u32 = Operand::TTMP0 as u32 + 7;
/// Kernel arguments past this many bytes are loaded one by one.
const MERGED_ARGUMENT_BYTES: i32 = 512;

/// Copies of the input registers, free to be allocated anywhere.
#[derive(Default)]
pub struct Registers {
    pub dispatch_ptr: Option<Opd>,
    pub queue_ptr: Option<Opd>,
    pub kernarg_ptr: Option<Opd>,
    pub dispatch_id: Option<Opd>,
    pub workgroup_id: [Option<Opd>; 3],
    /// Only the first is set where the three share a register.
    pub workitem_id: [Option<Opd>; 3],
    pub buffer_ptr: Option<Opd>,
    pub return_address: Option<Opd>,
    pub results: Vec<Opd>,
    /// For each of a shader's results, whether any return gives it a value.
    pub is_result_defined: Vec<bool>,
    pub result_address: Option<Opd>,
    /// The dwords of the kernel's arguments that have been loaded.
    arguments: Pieces,
}

/// Declares the registers that hold inputs. All of them are live at once, before any is copied.
pub struct Receiver(pub smallvec::SmallVec<[Inst; 8]>);

impl Selector<'_> {
    pub(crate) fn receive(&mut self, receiver: &mut Receiver, register: Operand) -> Opd {
        let fixed = self.code.fixed_tuple(register);
        self.push(Inst::pseudo(Kind::Def, fixed, &[]).marked(Marks::PINNED));
        let copy = self.code.tuple(self.code.bank(fixed), fixed.len());
        receiver.0.push(Inst::copy(copy, fixed).marked(Marks::PINNED));
        copy
    }

    fn packs_workitem_ids(&self) -> bool {
        self.target.has(Feature::PackedTid) || self.s.function.convention != Convention::Kernel
    }

    pub(crate) fn enter_function(&mut self) -> Result<()> {
        let inputs = self.s.inputs;
        let convention = self.s.function.convention;
        if convention.is_shader() {
            return self.enter_shader();
        }
        let mut receiver = Receiver(Default::default());
        let mut sgprs = |this: &mut Self, first: Option<u16>, len: u8| {
            first.map(|first| this.receive(&mut receiver, Operand::sgpr(first, len)))
        };
        self.registers.dispatch_ptr = sgprs(self, inputs.dispatch_ptr, 2);
        self.registers.queue_ptr = sgprs(self, inputs.queue_ptr, 2);
        self.registers.kernarg_ptr = sgprs(self, inputs.kernarg_ptr, 2);
        self.registers.dispatch_id = sgprs(self, inputs.dispatch_id, 2);
        self.registers.workgroup_id = inputs.workgroup_id.map(|first| sgprs(self, first, 1));
        let (first, count) = inputs.preloaded;
        // Pairs, so that pointers arrive whole.
        for index in (0..count).step_by(2) {
            let pieces = sgprs(self, Some(first + index), (count - index).min(2) as u8).map(Piece::all);
            self.registers.arguments.extend(pieces.into_iter().flatten());
        }
        if convention == Convention::Kernel {
            for axis in 0..if self.packs_workitem_ids() { 1 } else { inputs.workitem_dimensions() } {
                self.registers.workitem_id[axis] =
                    Some(self.receive(&mut receiver, Operand::vgpr(axis as u16, 1)));
            }
            self.code.insts.extend(receiver.0);
            self.start_lanes();
            self.load_arguments();
            return Ok(());
        }
        self.registers.return_address = Some(self.receive(&mut receiver, abi::RETURN_ADDRESS));
        let needs_ids = inputs.needs.intersects(Needs::WORKITEM_X | Needs::WORKITEM_Y | Needs::WORKITEM_Z);
        if needs_ids && convention == Convention::C {
            self.registers.workitem_id[0] =
                Some(self.receive(&mut receiver, Operand::vgpr(abi::WORKITEM_IDS, 1)));
        }
        self.receive_arguments(receiver)
    }

    /// The dwords that `load` reads, if it reads the kernel's arguments at a fixed place.
    fn argument_dwords(&self, load: &ir::Inst) -> Option<std::ops::Range<usize>> {
        let offset = load.access().offset;
        let bytes = load.ty.bytes() as i32;
        let is_argument = self.body[load.args[0]].intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR)
            && load.args[1].is_none()
            && load.access().is_plain()
            && (0..MERGED_ARGUMENT_BYTES).contains(&offset)
            && (offset % 4 == 0 || offset % 4 + bytes <= 4);
        is_argument.then(|| offset as usize / 4..((offset + bytes) as usize).div_ceil(4))
    }

    /// Loads all the arguments that the entry block reads, with few wide loads.
    fn load_arguments(&mut self) {
        let Some(base) = self.registers.kernarg_ptr else { return };
        let mut wanted = smallvec::SmallVec::<[bool; 64]>::new();
        for load in
            self.body.values(Block(0)).map(|value| &self.body[value]).filter(|inst| inst.op == Opcode::Load)
        {
            if let Some(dwords) = self.argument_dwords(load) {
                wanted.resize(wanted.len().max(dwords.end), false);
                wanted[dwords].fill(true);
            }
        }
        while self.registers.arguments.len() < wanted.len() {
            let next = self.registers.arguments.len();
            // An odd start would misalign the pointers that follow.
            // With no operating system, an odd number of dwords comes before the arguments.
            let is_odd = (next % 2 == 1) != (self.s.inputs.os == wavesmith_isa::Os::None);
            let longest = if is_odd { 1 } else { (wanted.len() - next).min(16) };
            let is_dense =
                |len: &usize| *len <= longest && wanted[next + len / 2..next + len].contains(&true);
            match [16, 8, 4, 2, 1].into_iter().filter(|_| wanted[next]).find(is_dense) {
                Some(len) => {
                    let pieces = self.scalar_load(base, Piece::Undef, 4 * next as i32, len as u32);
                    self.registers.arguments.extend(pieces);
                }
                None => self.registers.arguments.push(Piece::Undef),
            }
        }
    }

    /// The registers of an argument that [`Self::load_arguments`] has covered.
    pub(crate) fn loaded_argument(&self, load: &ir::Inst) -> Option<Pieces> {
        let pieces = self.registers.arguments.get(self.argument_dwords(load)?)?;
        (!pieces.contains(&Piece::Undef)).then(|| Pieces::from_slice(pieces))
    }

    pub(crate) fn input(&self, register: Option<Opd>) -> Result<Opd> {
        register.map_or_else(|| self.unsupported("reading this part of the dispatch outside a kernel"), Ok)
    }

    pub(crate) fn implicit_arguments(&mut self) -> Result<Opd> {
        let base = self.input(self.registers.kernarg_ptr)?;
        let offset = [Piece::Const(self.s.inputs.hidden_arguments_offset()), Piece::ZERO];
        let moved = self.add_pairs([Piece::of(base), Piece::of(base.part(1, 1))], offset, false);
        Ok(self.gather(&moved, Bank::Scalar))
    }

    pub(crate) fn workgroup_id(&mut self, axis: usize) -> Result<Piece> {
        Ok(match axis {
            _ if !self.target.has(Feature::ArchitectedSgprs) => {
                Piece::of(self.input(self.registers.workgroup_id[axis])?)
            }
            0 => Piece::Fixed(WORKGROUP_X),
            _ => self.extract_field(Piece::Fixed(WORKGROUP_Y_Z), 16 * (axis as u32 - 1), 16, false),
        })
    }

    pub(crate) fn workitem_id(&mut self, axis: usize) -> Result<Piece> {
        if !self.packs_workitem_ids() {
            return Ok(Piece::of(self.input(self.registers.workitem_id[axis])?));
        }
        let packed = Piece::of(self.input(self.registers.workitem_id[0])?);
        // The hardware leaves out the ids that a kernel's descriptor does not ask for.
        let is_alone = self.s.function.convention == Convention::Kernel
            && (self.s.inputs.workitem_dimensions() == 1
                || matches!(self.s.function.attributes.required_workgroup_size, Some([_, 1, 1])));
        Ok(if axis == 0 && is_alone {
            packed
        } else {
            self.extract_field(packed, ID_BITS * axis as u32, ID_BITS, false)
        })
    }

    /// The three ids in one register, as a callee wants them.
    pub(crate) fn packed_workitem_ids(&mut self) -> Piece {
        let ids = self.registers.workitem_id;
        ids.into_iter().flatten().zip(0..).fold(Piece::ZERO, |packed, (id, axis)| {
            let field = self.shift_piece(Opcode::Shl, Piece::of(id), ID_BITS * axis);
            self.logic_piece(Opcode::Or, packed, field)
        })
    }

    pub(crate) fn symbol_address(&mut self, inst: &ir::Inst) -> Pieces {
        let is_function = inst.op == Opcode::FunctionAddr;
        if !is_function && matches!(inst.ty.space(), Space::LOCAL | Space::REGION | Space::BARRIER) {
            return Pieces::from_slice(&[Piece::Const(self.s.layout.lds_address(self.s.id, inst.global()))]);
        }
        let symbol = if is_function {
            ir::Symbol::Function(inst.function())
        } else {
            ir::Symbol::Global(inst.global())
        };
        Piece::all(self.address_of(symbol).part(0, inst.ty.dwords().min(2)))
    }

    pub(crate) fn address_of(&mut self, symbol: ir::Symbol) -> Opd {
        let key = match symbol {
            ir::Symbol::Function(id) => ([Piece::Undef, Piece::Fixed(2 * id.0 + 1)], Bank::Scalar),
            ir::Symbol::Global(id) => ([Piece::Undef, Piece::Fixed(2 * id.0)], Bank::Scalar),
        };
        if let Some(&(opd, _)) =
            self.t.made.get(&key).filter(|made| made.1 == self.block || made.1 == self.hoisting.preheader)
        {
            return opd;
        }
        let start = self.code.insts.len();
        let mut address = self.sgpr(2);
        self.push(Inst::pseudo(Kind::Address, address, &[]).with(Named::from(symbol).into()));
        if !wavesmith_mir::symbol::is_local(self.s.module, symbol)
            && !wavesmith_mir::symbol::is_patched(self.s.module, symbol, self.s.inputs.os)
        {
            let entry = std::mem::replace(&mut address, self.sgpr(2));
            self.push(
                Inst::new(S_LOAD_B64, address, &[Opd::NONE, Opd::NONE, entry]).marked(Marks::INVARIANT),
            );
        }
        let hoists = self.hoisting.preheader.is_some();
        if hoists {
            let position = self.hoisting.position;
            self.t.insertions.extend(self.code.insts.drain(start..).map(|inst| (position, inst)));
        }
        if hoists || !self.is_on_edge {
            self.t.made.insert(key, (address, if hoists { self.hoisting.preheader } else { self.block }));
        }
        address
    }

    /// The private address of byte `offset` of what the stack register `base` points at.
    pub(crate) fn stack_address(&mut self, base: Option<Opd>, offset: u32) -> Piece {
        let Some(base) = base else { return Piece::Const(offset) };
        // A copy, since the stack pointer may move.
        let base = match self.s.inputs.stack_shift(self.target) {
            0 => base,
            shift => self.salu(S_LSHR_B32, &[base.into(), shift.into()]),
        };
        let address = self.salu(S_ADD_I32, &[base.into(), offset.into()]);
        Piece::of(address)
    }

    fn round_up(&mut self, value: Piece, align: u32) -> Piece {
        let raised = self.salu(S_ADD_I32, &[value.into(), (align - 1).into()]);
        self.logic_piece(Opcode::And, Piece::of(raised), Piece::Const(align.wrapping_neg()))
    }

    pub(crate) fn alloca(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let bytes = inst.stack_slot().bytes;
        let align = 1u32 << inst.stack_slot().align_log2.min(30);
        let base = self.s.inputs.frame_base(self.s.function);
        let is_overaligned = base.is_some() && align > abi::STACK_ALIGN;
        let offset = if is_overaligned {
            self.code.frame.allocate(bytes.saturating_add(align), abi::STACK_ALIGN)
        } else {
            self.code.frame.allocate(bytes, align.max(4))
        };
        let mut address = self.stack_address(base, offset);
        if is_overaligned {
            address = self.round_up(address, align);
        }
        self.set(value, &[address]);
        Ok(())
    }

    pub(crate) fn dynamic_alloca(&mut self, value: Value, inst: &ir::Inst) {
        let mut bytes = self.piece(inst.args[0], 0);
        if self.is_divergent(inst.args[0]) {
            bytes = self.reduce_over_lanes(S_MAX_U32, 0, bytes);
        }
        let first = self.code.insts.len();
        let top = self.stack_address(Some(abi::STACK_POINTER), 0);
        let start = self.round_up(top, 1 << inst.stack_slot().align_log2.min(30));
        let end = self.salu(S_ADD_I32, &[start.into(), bytes.into()]);
        let end = self.round_up(Piece::of(end), abi::STACK_ALIGN);
        self.set_stack_pointer(end);
        self.code.insts[first..].iter_mut().for_each(|inst| inst.marks |= Marks::PINNED);
        self.set(value, &[start]);
    }

    pub(crate) fn set_stack_pointer(&mut self, address: Piece) {
        let shift = self.s.inputs.stack_shift(self.target);
        let set = self.make_salu(S_LSHL_B32, abi::STACK_POINTER, &[address.into(), shift.into()]);
        self.push(set.marked(Marks::EFFECT | Marks::PINNED));
    }
}
