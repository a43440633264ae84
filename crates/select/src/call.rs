//! Calls, arguments and results, as LLVM's default calling convention has them.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Block, Convention, Opcode, Param, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_isa::op::{V_CNDMASK_B32, V_CVT_F16_F32, V_CVT_F32_F16};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::{Address, Family};
use crate::emit::Src;
use crate::entry::Receiver;
use crate::layout::callee_convention;
use crate::memory::{load_op, store_op};
use crate::value::{Piece, Pieces};
use wavesmith_mir::Needs;
use wavesmith_mir::abi::{self, is_spread, passed_dwords, returns_in_memory};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd};

/// The SGPRs that `inreg` arguments take, after those of the dispatch's values.
const ARGUMENT_SGPRS: std::ops::Range<u16> = 16..30;

#[derive(Clone, Copy)]
enum Location {
    Register(Operand),
    /// Bytes from the caller's stack pointer.
    Stack(u32),
}

/// Hands out the places of successive dwords.
struct Assigner {
    sgprs: std::iter::Chain<std::ops::Range<u16>, std::ops::Range<u16>>,
    next_vgpr: u16,
    vgprs: u16,
    stack: u32,
}

impl Assigner {
    fn next(&mut self, inreg: bool) -> Location {
        if inreg && let Some(sgpr) = self.sgprs.next() {
            return Location::Register(Operand::sgpr(sgpr, 1));
        }
        if self.next_vgpr < self.vgprs {
            self.next_vgpr += 1;
            return Location::Register(Operand::vgpr(self.next_vgpr - 1, 1));
        }
        Location::Stack(self.bytes(4, 4))
    }

    fn bytes(&mut self, size: u32, align: u32) -> u32 {
        let offset = self.stack.next_multiple_of(align.max(4));
        self.stack = offset + size.next_multiple_of(4);
        offset
    }
}

impl Selector<'_> {
    fn assigner(&self, convention: Convention) -> Assigner {
        if convention == Convention::Gfx {
            let sgprs = (0..0).chain(abi::GFX_ARGUMENT_SGPRS);
            return Assigner { sgprs, next_vgpr: 0, vgprs: abi::GFX_ARGUMENT_VGPRS, stack: 0 };
        }
        let first_four = 0..if self.s.inputs.has_private_buffer { 0 } else { 4 };
        Assigner { sgprs: first_four.chain(ARGUMENT_SGPRS), next_vgpr: 0, vgprs: abi::WORKITEM_IDS, stack: 0 }
    }

    /// The dwords in which a value is passed.
    pub(crate) fn outgoing(&mut self, value: Value, param: Param) -> Pieces {
        let ty = self.ty(value);
        if ty == Type::I1 {
            let mask = self.src(value);
            let one = if param.sign_extend { u32::MAX } else { 1 };
            return Piece::all(self.valu(V_CNDMASK_B32, &[0.into(), one.into(), mask]));
        }
        if ty.is_int() && ty.bits() < 32 && !ty.is_vector() {
            // Callers and callees that LLVM compiled may rely on the extension.
            return Pieces::from_slice(&[self.extended(value, param.sign_extend)]);
        }
        let pieces = self.pieces(value);
        if !is_spread(ty, self.target) {
            return pieces;
        }
        let element = |at: u32| {
            let piece = self.shift_piece(Opcode::LShr, pieces[at as usize / 32], at % 32);
            match ty.element() {
                Type::F16 => Piece::of(self.valu(V_CVT_F32_F16, &[piece.into()])),
                Type::BF16 => self.shift_piece(Opcode::Shl, piece, 16),
                _ => piece,
            }
        };
        (0..ty.bits()).step_by(ty.element_bits() as usize).map(element).collect()
    }

    /// Makes `value` of the dwords in which it was passed.
    pub(crate) fn accept(&mut self, value: Value, dwords: &[Piece]) {
        let ty = self.ty(value);
        if ty == Type::I1 {
            let bit = self.logic_piece(Opcode::And, dwords[0], Piece::Const(1));
            let mask = self.compare_integers(ir::IntCond::Ne, 32, [Src::constant(0), bit.into()]);
            return self.bind(value, mask);
        }
        if !is_spread(ty, self.target) || ty.is_int() && !ty.is_vector() {
            return self.set(value, dwords);
        }
        let bits = ty.element_bits();
        let pack = |elements: &[Piece]| {
            elements.iter().zip(0..).fold(Piece::ZERO, |packed, (&piece, index)| {
                let element = match ty.element() {
                    Type::F16 => Piece::of(self.valu(V_CVT_F16_F32, &[piece.into()])),
                    Type::BF16 => self.shift_piece(Opcode::LShr, piece, 16),
                    _ => self.logic_piece(Opcode::And, piece, Piece::Const((1 << bits) - 1)),
                };
                let element = self.shift_piece(Opcode::Shl, element, bits * index);
                self.logic_piece(Opcode::Or, packed, element)
            })
        };
        let pieces: Pieces = dwords.chunks(32 / bits as usize).map(pack).collect();
        self.set(value, &pieces);
    }

    fn stack_slot(&mut self, base: Option<Opd>, offset: u32) -> Address {
        let address = self.stack_address(base, offset);
        self.private_address_at(address, 0)
    }

    fn load_private(&mut self, address: Address) -> Piece {
        let dst = self.vgpr(1);
        self.push(address.instruction(load_op(address.family, 4, false), dst, Opd::NONE));
        Piece::of(dst)
    }

    fn store_outgoing(&mut self, offset: u32, piece: Piece) {
        let data = self.gather(&[piece], Bank::Vector);
        let address = self.stack_slot(Some(abi::STACK_POINTER), offset);
        self.store_private(address, data);
    }

    fn dword_at(&mut self, pointer: Piece, offset: u32) -> Address {
        let moved = if offset == 0 { pointer } else { Piece::of(self.add(pointer.into(), offset.into())) };
        self.private_address_at(moved, 0)
    }

    fn store_private(&mut self, address: Address, data: Opd) {
        debug_assert!(matches!(address.family, Family::Scratch | Family::Buffer));
        self.push(
            address.instruction(store_op(address.family, 4, false), Opd::NONE, data).marked(Marks::EFFECT),
        );
    }

    pub(crate) fn receive_arguments(&mut self, mut receiver: Receiver) -> Result<()> {
        let convention = self.s.function.convention;
        let mut assigner = self.assigner(convention);
        let base = self.s.inputs.frame_base(self.s.function);
        let results: u32 = self.s.function.results.iter().map(|&ty| passed_dwords(ty, self.target)).sum();
        if returns_in_memory(convention, results)
            && let Location::Register(register) = assigner.next(false)
        {
            self.registers.result_address = Some(self.receive(&mut receiver, register));
        }
        let mut places: Vec<SmallVec<[std::result::Result<Opd, u32>; 4]>> = Vec::new();
        for (value, param) in self.body.params(Block(0)).zip(&self.s.function.params) {
            if param.byval_bytes > 0 {
                places
                    .push(smallvec::smallvec![Err(assigner.bytes(param.byval_bytes, 1 << param.align_log2))]);
                continue;
            }
            let dwords = passed_dwords(self.ty(value), self.target);
            let mut place = |_| match assigner.next(param.inreg) {
                Location::Register(register) => Ok(self.receive(&mut receiver, register)),
                Location::Stack(offset) => Err(offset),
            };
            places.push((0..dwords).map(&mut place).collect());
        }
        self.code.insts.extend(receiver.0);
        self.code.frame.allocate(assigner.stack, 4);
        for ((value, param), places) in self.body.params(Block(0)).zip(&self.s.function.params).zip(places) {
            let dword = |place| match place {
                Ok(register) => Piece::of(register),
                Err(offset) if param.byval_bytes > 0 => self.stack_address(base, offset),
                Err(offset) => {
                    let address = self.stack_slot(base, offset);
                    self.load_private(address)
                }
            };
            let dwords: Pieces = places.into_iter().map(dword).collect();
            self.accept(value, &dwords);
        }
        for index in 0..if returns_in_memory(convention, results) { 0 } else { results as u16 } {
            let register = self.code.fixed_tuple(Operand::vgpr(index, 1));
            self.code.units[register.first()].is_variable = true;
            self.registers.results.push(register);
        }
        Ok(())
    }

    pub(crate) fn pass_results(&mut self, last: &ir::Inst) -> Result<()> {
        let mut dwords = Pieces::new();
        if last.op == Opcode::Return {
            self.body
                .operands(last)
                .iter()
                .for_each(|&value| dwords.extend(self.outgoing(value, Param::default())));
        }
        if let Some(base) = self.registers.result_address {
            for (&piece, offset) in dwords.iter().zip((0..).step_by(4)) {
                let data = self.gather(&[piece], Bank::Vector);
                let address = self.dword_at(Piece::of(base), offset);
                self.store_private(address, data);
            }
        }
        dwords.resize(self.registers.results.len(), Piece::Undef);
        for (index, piece) in dwords.into_iter().enumerate() {
            self.fill(self.registers.results[index], &[piece]);
        }
        Ok(())
    }

    pub(crate) fn uses_of(registers: &[Opd]) -> impl Iterator<Item = Inst> {
        registers
            .chunks(4)
            .map(|chunk| Inst::pseudo(Kind::Use, Opd::NONE, chunk).marked(Marks::EFFECT | Marks::PINNED))
    }

    pub(crate) fn leave_function(&mut self) {
        self.code.insts.extend(Self::uses_of(&self.registers.results));
        let address = self.registers.return_address.expect("a function has a return address");
        let register = self.code.fixed_tuple(abi::RETURN_ADDRESS);
        self.push(Inst::copy(register, address).marked(Marks::PINNED));
        self.push(Inst::pseudo(Kind::Return, Opd::NONE, &[register]).marked(Marks::EFFECT | Marks::PINNED));
    }

    /// The dispatch's values that a callee reads, each with its register.
    fn dispatch_arguments(&mut self, needs: Needs) -> Result<Vec<(Operand, Pieces)>> {
        let mut passed = Vec::new();
        let pointers = [
            (Needs::DISPATCH_PTR, 4, self.registers.dispatch_ptr),
            (Needs::QUEUE_PTR, 6, self.registers.queue_ptr),
            (Needs::DISPATCH_ID, 10, self.registers.dispatch_id),
        ];
        for (_, sgpr, register) in pointers.into_iter().filter(|row| needs.contains(row.0)) {
            passed.push((Operand::sgpr(sgpr, 2), Piece::all(self.input(register)?)));
        }
        if needs.contains(Needs::HIDDEN_ARGUMENTS) {
            passed.push((Operand::sgpr(8, 2), Piece::all(self.implicit_arguments()?)));
        }
        for axis in (0..3).filter(|&axis| needs.contains(Needs::workgroup(axis))) {
            passed.extend(
                self.registers.workgroup_id[axis]
                    .map(|id| (Operand::sgpr(12 + axis as u16, 1), Piece::all(id))),
            );
        }
        if needs.intersects(Needs::WORKITEM_X | Needs::WORKITEM_Y | Needs::WORKITEM_Z) {
            passed.push((
                Operand::vgpr(abi::WORKITEM_IDS, 1),
                Pieces::from_slice(&[self.packed_workitem_ids()]),
            ));
        }
        Ok(passed)
    }

    pub(crate) fn call(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let operands = self.body.operands(inst);
        let id = inst.function();
        let callee = (inst.op == Opcode::Call).then(|| &self.s.module.functions[id.index()]);
        let convention = callee_convention(self.s.module, inst);
        if convention.is_entry() {
            return self.unsupported("a call to a kernel or a shader");
        }
        self.note_write(value);
        self.code.frame.has_calls = true;
        let is_known = callee.is_some_and(|_| self.s.layout.functions[id.index()].is_defined);
        let is_compute = matches!(self.s.function.convention, Convention::C | Convention::Kernel);
        let mut passed = self.dispatch_arguments(match convention {
            Convention::C if is_known => self.s.layout.functions[id.index()].needs,
            Convention::C if is_compute => Needs::all(),
            _ => Needs::empty(),
        })?;
        if self.s.inputs.own_private_buffer.is_some() {
            let words = self.s.inputs.private_buffer().range().map(|code| Piece::Fixed(code as u32));
            passed.push((abi::PRIVATE_BUFFER.operand(), words.collect()));
        }
        let mut assigner = self.assigner(convention);
        let results = self.result_values(value, inst, callee);
        let result_dwords = results.iter().map(|&(_, ty)| passed_dwords(ty, self.target)).sum();
        let mut in_memory = None;
        if returns_in_memory(convention, result_dwords)
            && let Location::Register(register) = assigner.next(false)
        {
            let offset = self.code.frame.allocate(4 * result_dwords, abi::STACK_ALIGN);
            let address = self.stack_address(self.s.inputs.frame_base(self.s.function), offset);
            passed.push((register, Pieces::from_slice(&[address])));
            in_memory = Some(address);
        }
        let params = match callee {
            Some(callee) => &callee.params[..],
            None => inst.signature().map_or(&[][..], |index| &self.s.module.signatures[index]),
        };
        for (index, &argument) in operands[usize::from(callee.is_none())..].iter().enumerate() {
            let param = params.get(index).copied().unwrap_or_default();
            if param.byval_bytes > 0 {
                let to = assigner.bytes(param.byval_bytes, 1 << param.align_log2);
                let from = self.piece(argument, 0);
                for offset in (0..param.byval_bytes).step_by(4) {
                    let address = self.dword_at(from, offset);
                    let dword = self.load_private(address);
                    self.store_outgoing(to + offset, dword);
                }
                continue;
            }
            for piece in self.outgoing(argument, param) {
                match assigner.next(param.inreg) {
                    Location::Register(register) => passed.push((register, Pieces::from_slice(&[piece]))),
                    Location::Stack(offset) => self.store_outgoing(offset, piece),
                }
            }
        }
        let (target, waterfall) = if callee.is_some() {
            (self.address_of(ir::Symbol::Function(id)), None)
        } else {
            let ([pieces], waterfall) = self.begin_waterfall([operands[0]]);
            (self.gather(&pieces, Bank::Scalar), waterfall)
        };
        let mut dwords = self.emit_call(target, &passed, if in_memory.is_some() { 0 } else { result_dwords });
        self.end_waterfall(waterfall);
        if let Some(base) = in_memory {
            for offset in (0..4 * result_dwords).step_by(4) {
                let address = self.dword_at(base, offset);
                dwords.push(self.load_private(address));
            }
        }
        let mut rest = &dwords[..];
        for (result, ty) in results {
            let own = rest
                .split_off(..passed_dwords(ty, self.target) as usize)
                .expect("each result has its dwords");
            result.into_iter().for_each(|result| self.accept(result, own));
        }
        Ok(())
    }

    /// The type of each result, and its value if it is used.
    fn result_values(
        &self,
        value: Value,
        inst: &ir::Inst,
        callee: Option<&ir::Function>,
    ) -> Vec<(Option<Value>, Type)> {
        match callee {
            _ if inst.ty != Type::VOID => vec![(Some(value), inst.ty)],
            Some(callee) => callee
                .results
                .iter()
                .enumerate()
                .map(|(index, &ty)| (self.result(value, index), ty))
                .collect(),
            None => (0..)
                .map_while(|index| self.result(value, index))
                .map(|result| (Some(result), self.ty(result)))
                .collect(),
        }
    }

    pub(crate) fn fill_fixed(&mut self, passed: &[(Operand, Pieces)]) -> Vec<Opd> {
        let fill = |(register, pieces): &(Operand, Pieces)| {
            let fixed = self.code.fixed_tuple(*register);
            self.fill(fixed, pieces);
            fixed
        };
        passed.iter().map(fill).collect()
    }

    fn emit_call(&mut self, target: Opd, passed: &[(Operand, Pieces)], result_dwords: u32) -> Pieces {
        let start = self.code.insts.len();
        let registers = self.fill_fixed(passed);
        let mut run = vec![Inst::pseudo(Kind::Call, Opd::NONE, &[target]).marked(Marks::EFFECT)];
        run.extend(Self::uses_of(&registers));
        let results: Vec<Opd> =
            (0..result_dwords as u16).map(|index| self.code.fixed_tuple(Operand::vgpr(index, 1))).collect();
        run.extend(results.iter().map(|&result| Inst::pseudo(Kind::Def, result, &[])));
        self.push_glued(&run);
        let mut dwords = Pieces::new();
        for result in results {
            let copy = self.vgpr(1);
            self.push(Inst::copy(copy, result));
            dwords.push(Piece::of(copy));
        }
        self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= Marks::PINNED);
        dwords
    }
}
