//! What constructors and destructors do besides their statements.

use crate::place::{Address, Arguments, Destination, Operand, Role, Variant, Wanted};
use crate::state::Lowering;
use crate::types::{FLAT, class_of_member};
use wavesmith_cxx_abi::{self as abi, Form};
use wavesmith_cxx_ast::{Body, ClassId, ExprId, FunctionId, Subobject, TypeKind};
use wavesmith_ir::Value;
use wavesmith_support::Result;

impl Lowering<'_> {
    /// `vtt` is that of `class`, if it is a base with virtual bases itself.
    pub fn initialise_base(
        &mut self,
        object: Address,
        class: ClassId,
        vtt: Value,
        index: u32,
        value: ExprId,
    ) -> Result<()> {
        let base = self.program()[class].bases[index as usize].class;
        let to = self.base_destination(object, class, vtt, base, self.base_offset(class, index) as u64)?;
        self.initialise(to, value)
    }

    fn base_destination(
        &mut self,
        object: Address,
        class: ClassId,
        vtt: Value,
        base: ClassId,
        offset: u64,
    ) -> Result<Destination> {
        let vtt = self.vtt_of_base(class, vtt, base, offset)?;
        Ok(Destination { address: object.plus(offset as i64), role: Role::Base { vtt } })
    }

    pub fn construct_members(&mut self, variant: Variant, body: &Body, vtt: Value) -> Result<()> {
        let object = self.this()?;
        let class = class_of_member(self.program(), variant.function);
        let mut has_pointers = false;
        for (subobject, value) in &body.initialisers {
            if matches!(subobject, Subobject::Field(_)) && !has_pointers {
                self.set_virtual_pointers(object, class, vtt)?;
            }
            has_pointers |= matches!(subobject, Subobject::Field(_) | Subobject::Whole);
            self.full_expression(|this| match subobject {
                Subobject::Whole => {
                    let role = if variant.form == Form::Base { Role::Base { vtt } } else { Role::Complete };
                    this.initialise(Destination { address: object, role }, *value)
                }
                Subobject::VirtualBase(_) if variant.form == Form::Base => Ok(()),
                &Subobject::VirtualBase(base) => {
                    let offset =
                        abi::virtual_base_offset(this.program(), class, base).expect("it is a virtual base");
                    let to = this.base_destination(object, class, vtt, base, offset)?;
                    this.initialise(to, *value)
                }
                &Subobject::Base(index) => this.initialise_base(object, class, vtt, index, *value),
                Subobject::Field(path) => {
                    let (&field, outer) = path.split_last().expect("a path has a field");
                    let offset: u64 = outer.iter().map(|&field| this.program()[field].offset()).sum();
                    this.initialise_field(object.plus(offset as i64), field, *value)
                }
            })?;
        }
        if has_pointers { Ok(()) } else { self.set_virtual_pointers(object, class, vtt) }
    }

    pub fn destroy_members(&mut self, variant: Variant, vtt: Value) -> Result<()> {
        let object = self.this()?;
        let class = class_of_member(self.program(), variant.function);
        let data = &self.program()[class];
        if data.is_union() {
            return Ok(());
        }
        let mut bases =
            if variant.form == Form::Base { Vec::new() } else { data.layout.virtual_bases.clone() };
        let direct = data.bases.iter().zip(&data.layout.base_offsets).filter(|(base, _)| !base.is_virtual);
        bases.extend(direct.map(|(base, &offset)| (base.class, offset)));
        for field in data.fields.clone().into_iter().rev() {
            let field = &self.program()[field];
            let is_anonymous_union = field.name.is_none()
                && self.program().class_of(field.ty).is_some_and(|inner| {
                    self.program()[inner].is_union() && self.program()[inner].name.is_none()
                });
            if !is_anonymous_union {
                self.destroy(object.plus(field.offset() as i64), field.ty)?;
            }
        }
        for (base, offset) in bases.into_iter().rev() {
            let Some(function) = self.program()[base].destructor else { continue };
            let mut arguments = Arguments::new(Some(object.plus(offset as i64)));
            arguments.vtt = self.vtt_of_base(class, vtt, base, offset)?;
            self.call_function(Variant { function, form: Form::Base }, arguments, Wanted::Operand)?;
        }
        Ok(())
    }

    pub fn destroy_and_free(
        &mut self,
        destructor: FunctionId,
        deallocator: Option<FunctionId>,
        arguments: Arguments,
    ) -> Result<()> {
        let object = arguments.this.expect("a destructor has an object");
        self.call_function(destructor.into(), arguments, Wanted::Operand)?;
        let Some(deallocator) = deallocator else { return Ok(()) };
        let layout = &self.program()[class_of_member(self.program(), destructor)].layout;
        let size = layout.size;
        let align = layout.align;
        let mut arguments = Arguments::new(None);
        arguments.fixed.push(Operand::Value(self.pointer_as(FLAT, object)));
        for &ty in &self.program().signature_of(deallocator).parameters.clone()[1..] {
            let is_alignment = matches!(self.program()[ty], TypeKind::Enum(_));
            arguments
                .fixed
                .push(Operand::Value(self.integer(if is_alignment { align.into() } else { size }, ty)));
        }
        self.call_function(deallocator.into(), arguments, Wanted::Operand).map(drop)
    }
}
