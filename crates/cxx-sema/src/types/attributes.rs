//! Reads attributes.

use crate::prelude::*;

const DEFAULT_ALIGNMENT: u32 = 16;
const MAX_ALIGNMENT: u64 = 1 << 29;
const MAX_WORKGROUP_SIZE: u32 = 1024;

impl<'a> Sema<'a> {
    #[inline]
    pub fn attribute_kind(&self, attribute: &syn::Attribute) -> Option<AttributeKind> {
        AttributeKind::named(self.names.bytes(attribute.name))
    }

    pub fn marks<'b>(&self, attributes: impl IntoIterator<Item = &'b syn::Attribute>) -> Marks {
        let mark = |attribute| {
            if let Some(AttributeKind::Mark(mark)) = self.attribute_kind(attribute) {
                mark
            } else {
                Marks::empty()
            }
        };
        attributes.into_iter().map(mark).collect()
    }

    pub fn marks_of(&self, written: Written<'a>) -> Marks {
        let mut marks = self.marks(written.attributes());
        marks.set(Marks::KERNEL, marks.contains(Marks::KERNEL) || written.has(Keywords::KERNEL));
        marks
    }

    fn attribute_arguments(&mut self, attribute: &syn::Attribute) -> Result<&'a [syn::Argument<'a>]> {
        let Some(open) = attribute.arguments else { return Ok(&[]) };
        self.parse_shared(open, |parsed| &mut parsed.arguments, |parser| parser.special_arguments())
    }

    pub fn attribute_numbers(&mut self, attribute: &syn::Attribute) -> Result<SmallVec<[u32; 3]>> {
        let mut numbers = SmallVec::new();
        for argument in self.attribute_arguments(attribute)? {
            let syn::Argument::Expr(expr) = argument else { fail!(self, argument.at(), "expected a number") };
            let Ok(number) = u32::try_from(self.constant_integer(expr)?) else {
                fail!(self, expr.at, "this number is out of range")
            };
            numbers.push(number);
        }
        Ok(numbers)
    }

    /// The largest alignment that the attributes ask for, or 0.
    pub fn alignment<'b>(&mut self, attributes: impl IntoIterator<Item = &'b syn::Attribute>) -> Result<u32> {
        let mut largest = 0;
        for attribute in attributes {
            if self.attribute_kind(attribute) != Some(AttributeKind::Aligned) || self.in_pattern() {
                continue;
            }
            let arguments = self.attribute_arguments(attribute)?;
            if arguments.is_empty() {
                largest = largest.max(DEFAULT_ALIGNMENT);
            }
            for given in self.given_arguments(arguments)? {
                let align = match given {
                    Given::Arg(Arg::Type(ty)) => self.checked_align(ty, attribute.at)?.into(),
                    _ => self.given_integer(given, attribute.at)? as u64,
                };
                if align != 0 && (!align.is_power_of_two() || align > MAX_ALIGNMENT) {
                    fail!(self, attribute.at, "an alignment must be a power of two, and at most 2^29");
                }
                largest = largest.max(align as u32);
            }
        }
        Ok(largest)
    }

    /// Applies the attributes that change a type.
    #[inline]
    pub fn attributed(&mut self, mut ty: Ty, attributes: &[syn::Attribute]) -> Result<Ty> {
        for attribute in attributes {
            ty = match self.attribute_kind(attribute) {
                Some(AttributeKind::VectorLanes) => {
                    self.vector_attribute(ty, attribute, VectorKind::Extended)?
                }
                Some(AttributeKind::VectorBytes) => self.vector_attribute(ty, attribute, VectorKind::Gnu)?,
                Some(AttributeKind::AddressSpace) => match self.attribute_numbers(attribute)?[..] {
                    [space] if space <= AddressSpace::MAX.into() => ty.in_space(AddressSpace(space as u8)),
                    _ => fail!(self, attribute.at, "there is no such address space"),
                },
                Some(AttributeKind::Mode) => self.in_machine_mode(ty, attribute)?,
                Some(AttributeKind::Unsupported) => {
                    unsupported!(
                        self,
                        attribute.at,
                        "the attribute `{}` is not supported",
                        self.spelled(attribute.name)
                    )
                }
                Some(_) => ty,
                None => {
                    let message = format!("the attribute `{}` is ignored", self.spelled(attribute.name));
                    self.warn("unknown-attributes", Severity::Warning, attribute.at, message).map(|()| ty)?
                }
            };
        }
        Ok(ty)
    }

    /// GNU's `mode`, which gives an integer or a floating type another size.
    fn in_machine_mode(&mut self, ty: Ty, attribute: &syn::Attribute) -> Result<Ty> {
        let mode =
            attribute.arguments.map(|open| self.spelled(self.token(open.next()).name)).unwrap_or_default();
        let scalar =
            match (ty.scalar().map(|scalar| (scalar.is_float(), scalar.is_signed())), mode.trim_matches('_'))
            {
                (Some((false, is_signed)), "QI" | "byte") => Scalar::integer(1, is_signed),
                (Some((false, is_signed)), "HI") => Scalar::integer(2, is_signed),
                (Some((false, is_signed)), "SI") => Scalar::integer(4, is_signed),
                (Some((false, is_signed)), "DI" | "word" | "pointer") => Scalar::integer(8, is_signed),
                (Some((false, is_signed)), "TI") => Scalar::integer(16, is_signed),
                (Some((true, _)), "SF") => Scalar::Float,
                (Some((true, _)), "DF") => Scalar::Double,
                _ => unsupported!(
                    self,
                    attribute.at,
                    "the mode `{mode}` is not supported for `{}`",
                    self.show(ty)
                ),
            };
        Ok(Ty::of(scalar).within(ty))
    }

    fn vector_attribute(&mut self, element: Ty, attribute: &syn::Attribute, kind: VectorKind) -> Result<Ty> {
        let [syn::Argument::Expr(size)] = self.attribute_arguments(attribute)? else {
            fail!(self, attribute.at, "`{}` takes one number", self.spelled(attribute.name));
        };
        let size = match self.term_if_dependent(size)? {
            Some(term) => term,
            None => {
                let size = self.constant_integer(size)?;
                if !self.is_dependent(element) {
                    return self.declared_vector(element, size as u64, kind, attribute.at);
                }
                self.integer_term(Ty::INT, size)
            }
        };
        Ok(self.program.ty(TypeKind::DependentVector(element.plain(), size, kind)).within(element))
    }

    pub fn add_launch_attributes(
        &mut self,
        written: Written<'a>,
        launch: &mut LaunchAttributes,
    ) -> Result<()> {
        use AttributeKind::*;
        for attribute in written.attributes() {
            let Some(
                kind @ (RequiredWorkgroupSize
                | FlatWorkgroupSize
                | LaunchBounds
                | WavesPerEu
                | MaxVgprs
                | MaxSgprs),
            ) = self.attribute_kind(attribute)
            else {
                continue;
            };
            let numbers = self.within(self.fresh(written.scope), |sema| sema.attribute_numbers(attribute))?;
            let limit = |number: u32| Some(number).filter(|&number| number != 0);
            match (kind, &numbers[..]) {
                (RequiredWorkgroupSize, &[x, y, z])
                    if numbers.iter().all(|size| (1..=MAX_WORKGROUP_SIZE).contains(size)) =>
                {
                    launch.required_workgroup_size = Some([x, y, z]);
                }
                (FlatWorkgroupSize, &[least, most]) if least <= most => {
                    launch.flat_workgroup_size = limit(least).map(|_| (least, most))
                }
                (LaunchBounds, &[most @ 1..=u32::MAX, ref rest @ ..]) => {
                    launch.flat_workgroup_size = Some((1, most));
                    launch.waves_per_eu = rest.first().and_then(|&least| Some((limit(least)?, None)));
                }
                (WavesPerEu, &[least, ref most @ ..]) => {
                    launch.waves_per_eu =
                        limit(least).map(|least| (least, most.first().copied().and_then(limit)));
                }
                (MaxVgprs, &[count]) => launch.max_vgprs = limit(count),
                (MaxSgprs, &[count]) => launch.max_sgprs = limit(count),
                _ => fail!(
                    self,
                    attribute.at,
                    "`{}` does not take these arguments",
                    self.spelled(attribute.name)
                ),
            }
        }
        Ok(())
    }
}
