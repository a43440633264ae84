//! Gives each kernel an entry that loads its arguments and calls its body, which others may call too.

use wavesmith_ir::{
    Access, AccessFlags, Convention, Flags, Function, FunctionId, Inline, Inst, Intrinsic, KernelArg,
    Linkage, Opcode, Param, Space, Type, Value, Visibility,
};
use wavesmith_support::Result;

use super::declarator::Parameter;
use super::{At, Expr, Form, Parser, Place};
use crate::emit::Emitter;
use crate::types::{Qualifiers, Shape};

/// The largest workgroup of a kernel that states none, as clang has it.
const OPENCL_WORKGROUP_LIMIT: u32 = 256;
const HIP_WORKGROUP_LIMIT: u32 = 1024;
const KERNARG_ALIGN: u32 = 16;

impl Parser<'_> {
    pub(super) fn add_kernels(&mut self) {
        for index in 0..self.functions.len() {
            if self.functions[index].is_kernel
                && self.module.functions[index].is_defined()
                && self.report.errors.is_empty()
            {
                match self.kernel(index) {
                    Ok(kernel) => self.module.functions.push(kernel),
                    Err(error) => self.report.errors.push(*error),
                }
            }
        }
    }

    pub(super) fn has_uniform_workgroups(&self) -> bool {
        self.is_hip() || self.flags.uniform_workgroups || self.flags.opencl_version < Some(200)
    }

    fn kernel(&mut self, index: usize) -> Result<Function> {
        let (at, parameters) =
            (self.functions[index].at, std::mem::take(&mut self.functions[index].parameters));
        if self.types.signature(self.functions[index].ty).is_some_and(|signature| !signature.result.is_void())
        {
            return Err(self.error(at, "a kernel must return `void`"));
        }
        self.code = Emitter::default();
        self.locate(at);
        let segment = self.code.intrinsic(Intrinsic::KERNARG_SEGMENT_PTR, Type::ptr(Space::CONSTANT), &[]);
        let (mut kernel_args, mut values) = (Vec::<KernelArg>::new(), Vec::new());
        for parameter in &parameters {
            let argument =
                self.kernel_arg(parameter, kernel_args.last().map_or(0, |last| last.offset + last.size), at)?;
            values.push(self.load_kernel_arg(segment, parameter, &argument, at)?);
            kernel_args.push(argument);
        }
        self.code.call(
            Inst::new(Opcode::Call, Type::VOID, &[])
                .with(FunctionId::new(index))
                .with_flags(Flags::CONVERGENT),
            &values,
            &[],
        );
        self.code.terminate(Opcode::Return, &[], &[], &[]);

        let (is_hip, is_uniform, inner) =
            (self.is_hip(), self.has_uniform_workgroups(), &mut self.module.functions[index]);
        let mut attributes = inner.attributes.clone();
        let required =
            attributes.required_workgroup_size.map(|size| size.iter().product()).map(|size| (size, size));
        let limit = if is_hip { HIP_WORKGROUP_LIMIT } else { OPENCL_WORKGROUP_LIMIT };
        attributes.flat_workgroup_size = attributes.flat_workgroup_size.or(required).or(Some((1, limit)));
        attributes.uniform_workgroup_size = is_uniform;
        let kernel = Function {
            name: inner.name.clone(),
            loc: inner.loc,
            visibility: Visibility::Protected,
            convention: Convention::Kernel,
            kernel_args,
            attributes,
            body: std::mem::take(&mut self.code).finish(),
            ..Function::default()
        };
        inner.name += ".body";
        (inner.linkage, inner.visibility, inner.attributes.inline) =
            (Linkage::Internal, Visibility::Default, Inline::Always);
        Ok(kernel)
    }

    fn kernel_arg(&self, parameter: &Parameter, end: u32, kernel: At) -> Result<KernelArg> {
        let (ty, at) = (parameter.ty, parameter.name.unwrap_or(kernel));
        let mut param = Param { ty: self.types.ir(ty), ..Param::default() };
        let (mut type_name, mut qualifiers) =
            (self.types.name(ty.plain()), ty.qualifiers & Qualifiers::RESTRICT);
        match ty.shape {
            Shape::Record(_) => param.ty = Type::VOID,
            Shape::Pointer(target) | Shape::Reference(target) => {
                let target = self.types[target];
                match param.ty.space() {
                    // The host can only have given a pointer to global memory.
                    Space::FLAT if self.is_hip() => param.ty = Type::ptr(Space::GLOBAL),
                    Space::CONSTANT => qualifiers |= Qualifiers::CONST,
                    Space::GLOBAL | Space::LOCAL => {}
                    _ => {
                        return Err(self.error(
                            at,
                            "a kernel's pointer must point to `global`, `constant` or `local` memory",
                        ));
                    }
                }
                (type_name, qualifiers) =
                    (self.types.name(target.plain()) + "*", qualifiers | target.qualifiers);
                (param.noalias, param.align_log2) =
                    (qualifiers.contains(Qualifiers::RESTRICT), self.types.align(target).ilog2() as u8);
            }
            _ => {}
        }
        let (size, align) = (self.size_of(ty, at)?, self.types.align(ty));
        let offset = u64::from(end).next_multiple_of(align.into());
        if offset + size > Access::MAX_OFFSET as u64 {
            return Err(self.error(at, "the kernel's arguments are too large"));
        }
        let qualifiers: Vec<_> = qualifiers.iter_names().map(|(name, _)| name.to_lowercase()).collect();
        let name = parameter.name.map(|at| self.spelling(at)).unwrap_or_default();
        Ok(KernelArg {
            name,
            offset: offset as u32,
            size: size as u32,
            align,
            param,
            type_name,
            qualifiers: qualifiers.join(" "),
        })
    }

    fn load_kernel_arg(
        &mut self,
        segment: Value,
        parameter: &Parameter,
        argument: &KernelArg,
        at: At,
    ) -> Result<Value> {
        let align = 1 << (argument.offset | KERNARG_ALIGN).trailing_zeros();
        if parameter.ty.is_record() {
            let place = Place::new(self.code.advance(segment, argument.offset.into()), align);
            return self.argument(
                Expr { ty: parameter.ty.in_space(Space::CONSTANT), at, form: Form::Place(place) },
                parameter.ty,
            );
        }
        let access = Access {
            offset: argument.offset as i32,
            flags: AccessFlags::INVARIANT,
            ..Access::aligned(align.into())
        };
        let value = self.code.push(Inst::new(Opcode::Load, argument.param.ty, &[]).with(access), &[segment]);
        Ok(self.code.cast_space(value, self.types.ir(parameter.ty)))
    }
}
