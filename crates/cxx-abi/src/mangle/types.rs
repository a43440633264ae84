//! Types and template arguments.

use wavesmith_cxx_ast::{
    AddressSpace, Arg, Args, FunctionPattern, ImageAccess, Opaque, Owner, Parameter, ParameterKind,
    Qualifiers, RefQualifier, Scalar, Signature, TemplateId, TemplateParameter, Term, TermId, Ty, TypeKind,
};

use super::mangler::{Component, Mangler};
use super::names::Entity;

fn scalar_code(scalar: Scalar) -> &'static str {
    use Scalar::*;
    match scalar {
        Bool => "b",
        Char => "c",
        SChar => "a",
        UChar => "h",
        Char8 => "Du",
        BitInt8 => "DB8_",
        UBitInt8 => "DU8_",
        Char16 => "Ds",
        Char32 => "Di",
        WChar => "w",
        Short => "s",
        UShort => "t",
        Int => "i",
        UInt => "j",
        Long => "l",
        ULong => "m",
        LongLong => "x",
        ULongLong => "y",
        Int128 => "n",
        UInt128 => "o",
        BFloat => "DF16b",
        Float16 => "DF16_",
        Half => "Dh",
        Float => "f",
        Double => "d",
        LongDouble => "e",
    }
}

impl Mangler<'_> {
    pub fn ty(&mut self, ty: Ty) {
        let ty = ty.without(Qualifiers::UNALIGNED);
        if ty != ty.plain() && self.program.element(ty).is_none() {
            return self.component(Component::Type(ty), |this| {
                if ty.space() != AddressSpace::GENERIC {
                    this.push("U");
                    this.identifier(&format!("AS{}", ty.space().0));
                }
                this.qualifiers(ty.qualifiers());
                this.ty(ty.plain());
            });
        }
        match self.program[ty] {
            TypeKind::Scalar(scalar) => self.push(scalar_code(scalar)),
            TypeKind::Void => self.push("v"),
            TypeKind::NullPtr => self.push("Dn"),
            TypeKind::Auto => self.push("Da"),
            TypeKind::DecltypeAuto => self.push("Dc"),
            TypeKind::Class(class) => self.class_type(class),
            TypeKind::Enum(id) => self.component(Component::Enum(id), |this| this.name(Entity::Enum(id))),
            TypeKind::Deduced(template) => self.template_name(template),
            _ => self.component(Component::Type(ty), |this| this.compound_type(ty)),
        }
    }

    pub fn prefixed_type(&mut self, code: &str, ty: Ty) {
        self.push(code);
        self.ty(ty);
    }

    fn compound_type(&mut self, ty: Ty) {
        match self.program[ty] {
            TypeKind::Pointer(target) => self.prefixed_type("P", target),
            TypeKind::LvalueReference(target) => self.prefixed_type("R", target),
            TypeKind::RvalueReference(target) => self.prefixed_type("O", target),
            TypeKind::Expansion(pattern) => self.prefixed_type("Dp", pattern),
            TypeKind::Array(element, count) => self.prefixed_type(&format!("A{count}_"), element.within(ty)),
            TypeKind::UnboundedArray(element) => self.prefixed_type("A_", element.within(ty)),
            TypeKind::DependentArray(element, count) => {
                self.prefixed_term("A", count);
                self.prefixed_type("_", element.within(ty));
            }
            TypeKind::Vector(vector) => {
                self.prefixed_type(&format!("Dv{}_", vector.lanes), Ty::of(vector.element))
            }
            TypeKind::DependentVector(element, size, _) => {
                self.prefixed_term("Dv", size);
                self.prefixed_type("_", element);
            }
            TypeKind::Function(id) => self.function_type(&self.program[id]),
            TypeKind::MemberPointer { class, member } => {
                self.prefixed_type("M", class);
                let Some(signature) = self.program.signature(member) else { return self.ty(member) };
                // A member function's type counts as different from every other.
                self.function_type(signature);
                self.skip_number();
            }
            TypeKind::Opaque(Opaque::Image(shape, access)) => {
                let access = match access {
                    ImageAccess::ReadOnly => "ro",
                    ImageAccess::WriteOnly => "wo",
                    ImageAccess::ReadWrite => "rw",
                };
                self.identifier(&format!("ocl_{}_{access}", shape.name().trim_end_matches("_t")));
            }
            TypeKind::Opaque(opaque) => {
                self.push("u");
                self.identifier(opaque.name());
            }
            TypeKind::Parameter(parameter) => self.template_parameter(parameter),
            TypeKind::Specialisation(template, args) => self.name(Entity::Template(template, Some(args))),
            TypeKind::Applied(template, _) if matches!(self.program[template], TypeKind::Parameter(_)) => {
                self.dependent_name(ty);
            }
            TypeKind::Applied(..) | TypeKind::Member(..) => {
                self.push("N");
                self.dependent_name(ty);
                self.push("E");
            }
            TypeKind::Decltype(term) => {
                let is_name = matches!(
                    self.program[term],
                    Term::Name { .. }
                        | Term::Member { .. }
                        | Term::Parameter(_)
                        | Term::FunctionParameter(..)
                        | Term::Variable(_)
                        | Term::Function(_)
                );
                self.prefixed_term(if is_name { "Dt" } else { "DT" }, term);
                self.push("E");
            }
            TypeKind::Transformed(name, args) => {
                self.push("u");
                self.source_name(name);
                self.template_args(args, None);
            }
            _ => self.push("u9__unknown"),
        }
    }

    /// A dependent type as the whole or the start of a nested name.
    fn dependent_name(&mut self, ty: Ty) {
        match self.program[ty] {
            TypeKind::Specialisation(template, args) => {
                self.qualified_name(Entity::Template(template, Some(args)))
            }
            TypeKind::Member(class, name) => {
                self.type_prefix(class);
                self.source_name(name);
            }
            TypeKind::Applied(template, args) => {
                self.type_prefix(template);
                self.template_args(args, None);
            }
            _ => self.compound_type(ty),
        }
    }

    fn type_prefix(&mut self, ty: Ty) {
        match self.program.class_of(ty) {
            Some(class) => self.prefix(Owner::Class(class)),
            None => self.component(Component::Type(ty.plain()), |this| this.dependent_name(ty)),
        }
    }

    pub fn qualifiers(&mut self, qualifiers: Qualifiers) {
        for (qualifier, code) in
            [(Qualifiers::RESTRICT, "r"), (Qualifiers::VOLATILE, "V"), (Qualifiers::CONST, "K")]
        {
            if qualifiers.contains(qualifier) {
                self.push(code);
            }
        }
    }

    pub fn ref_qualifier(&mut self, reference: RefQualifier) {
        self.push(match reference {
            RefQualifier::None => "",
            RefQualifier::Lvalue => "R",
            RefQualifier::Rvalue => "O",
        });
    }

    fn function_type(&mut self, signature: &Signature) {
        self.qualifiers(signature.qualifiers);
        self.prefixed_type(if signature.is_noexcept { "DoF" } else { "F" }, signature.result);
        self.parameters(signature);
        self.ref_qualifier(signature.reference);
        self.push("E");
    }

    pub fn parameters(&mut self, signature: &Signature) {
        signature.parameters.iter().for_each(|&parameter| self.ty(parameter));
        if signature.is_variadic {
            self.push("z");
        } else if signature.parameters.is_empty() {
            self.push("v");
        }
    }

    pub fn template_parameter(&mut self, parameter: Parameter) {
        self.push("T");
        if let Some(level) = parameter.depth.checked_sub(1) {
            self.write(format_args!("L{level}_"));
        }
        self.ordinal(parameter.index.into());
    }

    fn template_name(&mut self, template: TemplateId) {
        match self.abbreviation(template) {
            Some(abbreviation) => self.push(abbreviation),
            None => self
                .component(Component::Template(template), |this| this.name(Entity::Template(template, None))),
        }
    }

    /// With a pattern, it also spells what the arguments do not tell about the parameters.
    pub fn template_args(&mut self, args: Args, pattern: Option<&FunctionPattern>) {
        self.push("I");
        for (index, &arg) in self.program[args].iter().enumerate() {
            if let Some(&parameter) = pattern.and_then(|pattern| pattern.parameters.get(index)) {
                self.parameter_unless_implied(parameter, arg);
            }
            self.template_arg(arg);
        }
        if let Some(pattern) = pattern {
            self.requirement(pattern.requirement);
        }
        self.push("E");
    }

    pub fn requirement(&mut self, requirement: TermId) {
        if requirement.is_some() {
            self.prefixed_term("Q", requirement);
        }
    }

    fn parameter_unless_implied(&mut self, parameter: TemplateParameter, arg: Arg) {
        let is_empty_pack = arg == Arg::Pack(Args::EMPTY);
        let is_implied = match parameter.kind {
            ParameterKind::Type(constraint) => constraint.is_none(),
            ParameterKind::Value(ty) => {
                !is_empty_pack && !self.program.is_dependent(ty) && !self.is_deduced(ty)
            }
            ParameterKind::Template => true,
        };
        if is_implied {
            return;
        }
        if parameter.is_pack {
            self.push("Tp");
        }
        match parameter.kind {
            ParameterKind::Type(constraint) => self.type_constraint(constraint),
            ParameterKind::Value(ty) => self.prefixed_type("Tn", ty),
            ParameterKind::Template => {}
        }
    }

    fn is_deduced(&self, mut ty: Ty) -> bool {
        while let Some(target) = self.program.pointee(ty).or(self.program.referent(ty)) {
            ty = target;
        }
        matches!(self.program[ty], TypeKind::Auto | TypeKind::DecltypeAuto | TypeKind::Deduced(_))
    }

    pub fn template_arg(&mut self, arg: Arg) {
        match arg {
            Arg::Type(ty) | Arg::DependentTemplate(ty) => self.ty(ty),
            Arg::Template(template) => self.template_name(template),
            Arg::Value(ty, value) => self.value_arg(ty, &self.program[value]),
            Arg::Pack(args) => {
                self.push("J");
                self.program[args].iter().for_each(|&arg| self.template_arg(arg));
                self.push("E");
            }
            Arg::Term(term) => match self.program[term] {
                Term::Value(ty, value) => self.value_arg(ty, &self.program[value]),
                Term::Variable(_) | Term::Function(_) => self.term(term),
                _ => {
                    self.prefixed_term("X", term);
                    self.push("E");
                }
            },
        }
    }
}
