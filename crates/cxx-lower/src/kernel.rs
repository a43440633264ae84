//! A kernel's entry, which loads its arguments, and what the runtime is told of them.

use std::ops::Range;

use wavesmith_cxx_ast::{self as ast, Opaque, Program, Qualifiers, Scalar, Ty, TypeKind, VariableId};
use wavesmith_cxx_builtin::has_uniform_workgroups;
use wavesmith_ir::{
    Access, AccessFlags, Body, Flags, FunctionId, Inst, Intrinsic, KernelArg, Opcode, Param, Space, Type,
    Value,
};
use wavesmith_isa::Feature;
use wavesmith_support::{Diagnostic, Result};

use crate::convention::single_element;
use crate::place::{Address, Arguments, Operand, Wanted};
use crate::state::Lowering;
use crate::types::{FLAT, stored};

/// The largest workgroup of a kernel that states none, as clang has it.
const OPENCL_WORKGROUP_LIMIT: u32 = 256;
const HIP_WORKGROUP_LIMIT: u32 = 1024;
const KERNARG_ALIGN: u32 = 16;

/// The private copy of an argument of class type. If the kernel only reads it, it can read the argument itself, and
/// an array in it with a variable index then needs no scratch memory.
pub struct ArgumentCopy {
    original: Value,
    /// The instructions that make the copy.
    copying: Range<usize>,
    /// The cast of the copy's address to a flat pointer, from which all the kernel's uses derive.
    cast: Value,
}

/// Whether each copy may be written, or its address is used for anything but reading it.
fn find_needed(copies: &[ArgumentCopy], body: &Body) -> Vec<bool> {
    const NONE: u32 = u32::MAX;
    let mut is_needed = vec![false; copies.len()];
    // The copy that each pointer points into.
    let mut copy_of = vec![NONE; body.insts.len()];
    copies.iter().zip(0..).for_each(|(copy, index)| copy_of[copy.cast.index()] = index);
    let mut escape = |copy_of: &[u32], value: Value| {
        if let Some(needed) = copy_of.get(value.index()).and_then(|&copy| is_needed.get_mut(copy as usize)) {
            *needed = true;
        }
    };
    for (index, inst) in body.insts.iter().enumerate() {
        match inst.op {
            Opcode::Load => {}
            Opcode::PtrAdd => copy_of[index] = copy_of[inst.args[0].index()],
            Opcode::MemCpy => escape(&copy_of, inst.args[0]),
            op if op.is_pooled() => {}
            _ => inst.args.into_iter().for_each(|operand| escape(&copy_of, operand)),
        }
    }
    body.pool.iter().for_each(|&operand| escape(&copy_of, operand));
    is_needed
}

pub fn remove_needless_copies(copies: &[ArgumentCopy], body: &mut Body) {
    if copies.is_empty() {
        return;
    }
    for (copy, _) in copies.iter().zip(find_needed(copies, body)).filter(|(_, is_needed)| !is_needed) {
        body[copy.cast].args[0] = copy.original;
        for inst in &mut body.insts[copy.copying.clone()] {
            if matches!(inst.op, Opcode::Store | Opcode::MemCpy) {
                *inst = Inst::new(Opcode::Nop, Type::VOID, &[]);
            }
        }
    }
}

/// A type as OpenCL's metadata spells it.
fn type_name(program: &Program, ty: Ty) -> String {
    let scalar_name = |scalar: Scalar| match scalar {
        Scalar::UChar => "uchar",
        Scalar::UShort => "ushort",
        Scalar::UInt => "uint",
        Scalar::ULong => "ulong",
        Scalar::LongLong => "longlong",
        Scalar::ULongLong => "ulonglong",
        Scalar::Float16 => "half",
        _ => scalar.name(),
    };
    match program[ty] {
        TypeKind::Scalar(scalar) => scalar_name(scalar).into(),
        TypeKind::Vector(vector) => format!("{}{}", scalar_name(vector.element), vector.lanes),
        TypeKind::Opaque(opaque) => opaque.name().into(),
        _ => program.show(ty.plain()),
    }
}

impl Lowering<'_> {
    /// OpenCL's `sampler_t` is a class of the built-in headers that holds a descriptor. The runtime passes its address.
    fn is_sampler(&self, ty: Ty) -> bool {
        let program = self.program();
        !self.is_hip()
            && program
                .class_of(ty)
                .is_some_and(|class| program.names.bytes(program[class].name) == b"sampler_t")
    }

    fn load_sampler(&mut self, segment: Value, argument: &KernelArg, ty: Ty) -> Result<Operand> {
        let bytes = self.program().size_of(ty);
        let descriptor =
            Address::new(self.load_kernel_arg(segment, argument, argument.param.ty), bytes as u32);
        let copy = self.slot_for(ty)?;
        self.copy(copy, descriptor.into(), ty, bytes, AccessFlags::empty())?;
        Ok(Operand::Place(copy.into()))
    }

    fn kernel_arg(&self, parameter: VariableId, end: u32) -> Result<KernelArg> {
        let program = self.program();
        let data = &program[parameter];
        let loc = if data.loc.is_some() { data.loc } else { self.b.loc };
        let passed = single_element(program, data.ty).unwrap_or(data.ty);
        let mut param = Param { ty: self.type_of(passed), ..Param::default() };
        let mut type_name = type_name(program, data.ty);
        let mut qualifiers = data.ty.qualifiers() & Qualifiers::RESTRICT;
        if let Some(target) = program.pointee(passed).or(program.referent(passed)) {
            match param.ty.space() {
                // The host can only have given a pointer to global memory.
                Space::FLAT if self.is_hip() => param.ty = Type::ptr(Space::GLOBAL),
                Space::CONSTANT => qualifiers |= Qualifiers::CONST,
                Space::GLOBAL | Space::LOCAL => {}
                _ if passed != data.ty => {}
                _ => {
                    return Err(Diagnostic::error(
                        loc,
                        "a kernel's pointer must point to `global`, `constant` or `local` memory",
                    ));
                }
            }
            type_name = self::type_name(program, target) + "*";
            qualifiers |= target.qualifiers() - Qualifiers::HINTS;
            param.noalias = qualifiers.contains(Qualifiers::RESTRICT);
            let is_unaligned = target.qualifiers().contains(Qualifiers::UNALIGNED);
            param.align_log2 = if is_unaligned { 0 } else { program.align_of(target).ilog2() as u8 };
        } else if matches!(program[passed], TypeKind::MemberPointer { .. }) && param.ty.is_vector() {
            param.ty = Type::VOID;
        }
        let mut size = program.size_of(data.ty);
        let mut align = program.align_of(passed);
        if self.is_sampler(data.ty) {
            param.ty = Type::ptr(Space::CONSTANT);
            align = param.ty.bytes();
            size = align.into();
        }
        let offset = u64::from(end).next_multiple_of(align.into());
        if offset.saturating_add(size) > Access::MAX_OFFSET as u64 {
            return Err(Diagnostic::error(loc, "the kernel's arguments are too large"));
        }
        let mut qualifiers: Vec<_> = qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        if let TypeKind::Opaque(Opaque::Image(_, access)) = program[passed] {
            if let Some(target) = self.settings.target.filter(|target| !target.has(Feature::ImageInsts)) {
                let processor = target.processor().name;
                return Err(Diagnostic::error(
                    loc,
                    format!("this argument is an image, and {processor} has no image instructions"),
                ));
            }
            qualifiers.push(access.keyword().into());
        }
        Ok(KernelArg {
            name: program.names.show(data.name).into(),
            offset: offset as u32,
            size: size as u32,
            align,
            param,
            type_name,
            qualifiers: qualifiers.join(" "),
        })
    }

    fn load_kernel_arg(&mut self, segment: Value, argument: &KernelArg, ty: Type) -> Value {
        let alignment = Access::aligned((argument.offset | KERNARG_ALIGN).into());
        let access = Access { offset: argument.offset as i32, flags: AccessFlags::INVARIANT, ..alignment };
        let value = self.b.load(if ty.is_ptr() { argument.param.ty } else { stored(ty) }, segment, access);
        if ty.is_ptr() { self.cast_space(ty, value) } else { self.resize(ty, value, false) }
    }

    fn copy_kernel_arg(&mut self, segment: Value, argument: &KernelArg, ty: Ty) -> Result<ArgumentCopy> {
        let original = Address::new(segment, KERNARG_ALIGN).plus(argument.offset.into());
        let copy = self.slot_for(ty)?;
        let start = self.b.body.insts.len();
        self.copy(copy, original.into(), ty, argument.size.into(), AccessFlags::empty())?;
        let copying = start..self.b.body.insts.len();
        let original = self.pointer(original);
        let cast =
            self.b.emit(Inst::new(Opcode::AddrSpaceCast, FLAT, &[copy.base]).with_flags(Flags::NONZERO));
        Ok(ArgumentCopy { original, copying, cast })
    }

    pub fn kernel(&mut self, kernel: ast::FunctionId, id: FunctionId) -> Result<Vec<ArgumentCopy>> {
        self.prepare(kernel)?;
        let body = self.program()[kernel].body.clone().expect("only a function with a body is built");
        let segment = self.b.intrinsic(Intrinsic::KERNARG_SEGMENT_PTR, Type::ptr(Space::CONSTANT), &[]);
        let mut kernel_args = Vec::<KernelArg>::new();
        let mut arguments = Arguments::new(None);
        let mut copies = Vec::new();
        for &parameter in &body.parameters {
            let argument =
                self.kernel_arg(parameter, kernel_args.last().map_or(0, |last| last.offset + last.size))?;
            let ty = self.program()[parameter].ty;
            arguments.fixed.push(if self.is_sampler(ty) {
                self.load_sampler(segment, &argument, ty)?
            } else if self.program().is_aggregate(ty) {
                let copy = self.copy_kernel_arg(segment, &argument, ty)?;
                let address = Address::new(copy.cast, argument.align.min(KERNARG_ALIGN));
                copies.push(copy);
                Operand::Place(address.into())
            } else {
                let value = self.load_kernel_arg(segment, &argument, self.type_of(ty));
                self.operand_of(value, ty)
            });
            kernel_args.push(argument);
        }
        self.run_body(kernel.into(), arguments, Wanted::Operand)?;
        self.b.ret(&[]);

        let launch = body.launch;
        let required =
            launch.required_workgroup_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let limit = if self.is_hip() { HIP_WORKGROUP_LIMIT } else { OPENCL_WORKGROUP_LIMIT };
        let function = &mut self.module.functions[id.index()];
        function.kernel_args = kernel_args;
        let attributes = &mut function.attributes;
        attributes.required_workgroup_size = launch.required_workgroup_size;
        attributes.flat_workgroup_size =
            launch.flat_workgroup_size.or(required.map(|size| (size, size))).or(Some((1, limit)));
        attributes.uniform_workgroup_size = has_uniform_workgroups(self.settings.flags);
        attributes.waves_per_eu = launch.waves_per_eu;
        attributes.max_vgprs = launch.max_vgprs;
        attributes.max_sgprs = launch.max_sgprs;
        Ok(copies)
    }
}
