//! How a function that may be called receives its arguments and returns its results.

use smallvec::{SmallVec, smallvec};
use wavesmith_ir::{Block, Convention, Value};
use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Kind, Marks, Needs, Opd, abi};

use crate::calls::fixed::Receiver;
use crate::calls::passing::{Assigner, Location};
use crate::calls::{fixed, passing};
use crate::context::{Context, Piece, Pieces};
use crate::emit::copy;
use crate::memory::stack;

/// Where a dword of an argument has arrived.
#[derive(Clone, Copy)]
enum Arrived {
    InRegister(Opd),
    /// At this offset in the frame.
    OnStack(u32),
    /// It is the address of a `byval` argument, which lies at this offset in the frame.
    AddressOf(u32),
}

pub fn enter(cx: &mut Context<'_>) {
    let function = cx.function;
    let mut receiver = Receiver::default();
    receiver.receive_dispatch(cx);
    cx.registers.return_address = Some(receiver.receive(cx, abi::RETURN_ADDRESS));
    let needs_ids = cx.inputs.needs.intersects(Needs::WORKITEM_X | Needs::WORKITEM_Y | Needs::WORKITEM_Z);
    if needs_ids && function.convention == Convention::C {
        cx.registers.workitem_id[0] = Some(receiver.receive(cx, Operand::vgpr(abi::WORKITEM_IDS, 1)));
    }

    let mut assigner = Assigner::new(cx, function.convention);
    let result_dwords: u32 = function.results.iter().map(|&ty| abi::passed_dwords(ty, cx.target)).sum();
    let returns_in_memory = abi::returns_in_memory(function.convention, result_dwords);
    if returns_in_memory {
        cx.registers.result_address = Some(receiver.receive(cx, assigner.result_address()));
    }
    receive_arguments(cx, receiver, assigner);
    if !returns_in_memory {
        for index in 0..result_dwords {
            let register = cx.mir.code.fixed_tuple(Operand::vgpr(index as u16, 1));
            cx.mir.code.units[register.first()].is_variable = true;
            cx.registers.results.push(register);
        }
    }
}

fn receive_arguments(cx: &mut Context<'_>, mut receiver: Receiver, mut assigner: Assigner) {
    let mut arguments: Vec<SmallVec<[Arrived; 4]>> = Vec::new();
    for (value, param) in cx.body.params(Block(0)).zip(&cx.function.params) {
        if param.byval_bytes > 0 {
            arguments.push(smallvec![Arrived::AddressOf(assigner.by_value(param))]);
            continue;
        }
        let dwords = (0..abi::passed_dwords(cx.ty(value), cx.target)).map(|_| {
            match assigner.next_dword(param.inreg) {
                Location::Register(register) => Arrived::InRegister(receiver.receive(cx, register)),
                Location::Stack(offset) => Arrived::OnStack(offset),
            }
        });
        arguments.push(dwords.collect());
    }
    cx.mir.extend(receiver.copies);
    // The arguments on the stack are the start of the frame.
    cx.mir.code.frame.allocate(assigner.stack_bytes, 4);

    for (value, argument) in cx.body.params(Block(0)).zip(arguments) {
        let fetch = |arrived| match arrived {
            Arrived::InRegister(register) => Piece::of(register),
            Arrived::AddressOf(offset) => stack::in_frame(cx, offset),
            Arrived::OnStack(offset) => {
                let pointer = stack::in_frame(cx, offset);
                passing::load_dword(cx, pointer, 0)
            }
        };
        let dwords: Pieces = argument.into_iter().map(fetch).collect();
        passing::from_dwords(cx, value, &dwords);
    }
}

/// Puts the values of a return in their places. With no values, the results are undefined.
pub fn pass_results(cx: &mut Context<'_>, results: &[Value]) {
    let dwords = passing::all_to_dwords(cx, results);
    if let Some(pointer) = cx.registers.result_address {
        for (index, &piece) in (0..).zip(&dwords) {
            let data = copy::to_vgprs(cx, &[piece]);
            passing::store_dword(cx, Piece::of(pointer), 4 * index, data);
        }
    }
    for index in 0..cx.registers.results.len() {
        copy::fill(cx, cx.registers.results[index], &[dwords.get(index).copied().unwrap_or(Piece::Undef)]);
    }
}

pub fn leave(cx: &mut Context<'_>) {
    cx.mir.extend(fixed::uses_of(&cx.registers.results));
    let address = cx.registers.return_address.expect("a function has a return address");
    let register = cx.mir.code.fixed_tuple(abi::RETURN_ADDRESS);
    cx.mir.push(Inst::copy(register, address).marked(Marks::PINNED));
    cx.mir.push_pinned(Inst::pseudo(Kind::Return, Opd::NONE, &[register]));
}
