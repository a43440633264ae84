//! Function signatures, the layout of kernel arguments, and the code that receives parameters.

use wavesmith_ir::{
    Access, AccessFlags, Convention, Flags, Function, Inline, Inst, Intrinsic, KernelArg, Linkage, Opcode,
    Param, Space, Symbol, Type, Value, Visibility,
};
use wavesmith_support::Result;

use super::attributes::{FunctionAttributes, ParamAttributes};
use super::{Lower, Ty, Typed, variadic};

/// The alignment that the runtime gives the argument segment.
const KERNARG_ALIGN: u64 = 16;
/// The number of workgroups, the grid's size and a workgroup's, each for three axes.
const DISPATCH_SIZES: u64 = 36;

#[derive(Clone, Copy)]
pub struct Parameter {
    pub ty: Ty,
    pub attributes: ParamAttributes,
}

#[derive(Clone, Default)]
pub struct Signature {
    pub result: Ty,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub unsafe_float_atomics: bool,
}

impl Lower {
    /// Fills in a function, whose convention is set, from its LLVM signature and attributes.
    pub fn declare(
        &mut self,
        function: usize,
        signature: &mut Signature,
        attributes: FunctionAttributes,
    ) -> Result<()> {
        signature.unsafe_float_atomics = attributes.unsafe_float_atomics;
        let results = if signature.result == Ty::VOID { Vec::new() } else { self.leaves(signature.result)? };
        let mut params = Vec::new();
        let mut kernel_args = Vec::new();
        let convention = self.module.functions[function].convention;
        self.require(
            !(signature.is_variadic && convention.is_entry()),
            "a kernel or a shader cannot be variadic",
        )?;
        if convention == Convention::Kernel {
            self.require(results.is_empty(), "a kernel must return `void`")?;
            kernel_args = self.lay_out_kernel_args(&signature.parameters)?;
        } else {
            for parameter in &signature.parameters {
                let param = self.param(parameter)?;
                params.extend(self.leaves(parameter.ty)?.iter().map(|leaf| Param { ty: leaf.ty, ..param }));
            }
            if signature.is_variadic {
                params.push(Param { ty: variadic::LIST, ..Param::default() });
            }
        }
        let function = &mut self.module.functions[function];
        function.results = results.iter().map(|leaf| leaf.ty).collect();
        function.params = params;
        function.kernel_args = kernel_args;
        function.attributes = attributes.ir;
        Ok(())
    }

    pub(super) fn param(&self, parameter: &Parameter) -> Result<Param> {
        let ParamAttributes { param, align, byval, .. } = parameter.attributes;
        let bytes = u32::try_from(byval.map_or(0, |ty| self.types.size(ty)));
        Ok(Param {
            ty: parameter.ty.ir,
            align_log2: self.align_log2(byval.unwrap_or(Type::I8.into()), align),
            byval_bytes: bytes.map_err(|_| self.error("this is too large to pass by value"))?,
            ..param
        })
    }

    fn lay_out_kernel_args(&self, parameters: &[Parameter]) -> Result<Vec<KernelArg>> {
        let start = if self.has_sizes_before_arguments { DISPATCH_SIZES } else { 0 };
        let mut end = 0u64;
        let mut arguments = Vec::with_capacity(parameters.len());
        for parameter in parameters {
            let ParamAttributes { align, byref, byval, .. } = parameter.attributes;
            let ty = byref.unwrap_or(parameter.ty);
            self.require(byval.is_none(), "a kernel takes aggregates `byref`, not `byval`")?;
            self.require_size("a kernel argument", ty)?;
            self.require(byref.is_none() || parameter.ty.ir.is_ptr(), "`byref` needs a pointer")?;
            // On any other pointer, `align` describes what it points to.
            let align = match align {
                Some(align) if byref.is_some() => align,
                _ => self.types.align(ty).into(),
            };
            let offset = end.next_multiple_of(align);
            let size = self.types.size(ty);
            end = offset + size;
            self.require(end <= Access::MAX_OFFSET as u64, "the kernel's arguments are too large")?;
            let param =
                Param { ty: if byref.is_some() { Type::VOID } else { ty.ir }, ..self.param(parameter)? };
            let offset = (start + offset) as u32;
            let size = size as u32;
            let align = align as u32;
            // The metadata keeps a number's type, so that a launch can check what it is given.
            let is_number = param.ty.is_int() || param.ty.is_float();
            let type_name = if is_number { self.types.name(ty) } else { String::new() };
            arguments.push(KernelArg { offset, size, align, param, type_name, ..KernelArg::default() });
        }
        Ok(arguments)
    }

    /// Opens a function's entry block. Its parameters take the first slots.
    pub fn begin_body(
        &mut self,
        function: usize,
        signature: &Signature,
        expected_insts: usize,
    ) -> Result<()> {
        self.start_body(function, expected_insts);
        self.unsafe_float_atomics = signature.unsafe_float_atomics;
        let is_kernel = self.module.functions[function].convention == Convention::Kernel;
        let mut segment = Value::NONE;
        if is_kernel && !signature.parameters.is_empty() {
            segment = self.builder.intrinsic(Intrinsic::KERNARG_SEGMENT_PTR, Type::ptr(Space::CONSTANT), &[]);
        }
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let value = if is_kernel {
                let offset = self.module.functions[function].kernel_args[index].offset;
                self.kernel_arg(segment, offset.into(), parameter)?
            } else {
                self.for_each_leaf(parameter.ty, |lower, leaf| lower.builder.param(leaf.ty))?
            };
            self.locals.push(value);
        }
        self.variadic_arguments = signature.is_variadic.then(|| self.builder.param(variadic::LIST));
        Ok(())
    }

    fn kernel_arg(&mut self, segment: Value, offset: u64, parameter: &Parameter) -> Result<Typed> {
        if parameter.attributes.byref.is_some() {
            let pointer = self.builder.flagged_pointer_add_imm(
                Flags::INBOUNDS | Flags::NSW | Flags::NUW,
                segment,
                offset as i64,
            );
            return Ok(Typed { ty: parameter.ty, value: self.builder.cast_space(parameter.ty.ir, pointer) });
        }
        self.for_each_leaf(parameter.ty, |lower, leaf| {
            let offset = offset + leaf.offset;
            let access = Access {
                offset: offset as i32,
                flags: AccessFlags::INVARIANT,
                ..Access::aligned(offset | KERNARG_ALIGN)
            };
            lower.builder.load(leaf.ty, segment, access)
        })
    }

    /// Exports an alias of a function as a second function that calls it.
    pub fn export_alias(&mut self, name: String, linkage: Linkage, visibility: Visibility, target: Symbol) {
        let Symbol::Function(target) = target else { return };
        let original = &self.module.functions[target.index()];
        if linkage == Linkage::Internal || original.convention != Convention::C {
            return;
        }
        let mut alias = Function {
            name,
            loc: self.builder.loc,
            linkage,
            visibility,
            params: original.params.clone(),
            results: original.results.clone(),
            attributes: original.attributes.clone(),
            ..Function::default()
        };
        alias.attributes.inline = Inline::Always;
        self.start_body(self.module.functions.len(), 0);
        let params: Vec<_> = alias.params.iter().map(|param| self.builder.param(param.ty)).collect();
        let call = Inst::new(Opcode::Call, Type::VOID, &[]).with(target).with_flags(Flags::CONVERGENT);
        let results: Vec<_> = self.builder.call(call, &params, &alias.results).collect();
        self.builder.ret(&results);
        alias.body = self.builder.finish();
        self.module.functions.push(alias);
    }
}
