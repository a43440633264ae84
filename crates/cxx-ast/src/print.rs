//! Types and names as diagnostics show them.

use wavesmith_cxx_lex::Name;

use crate::constant::{AddressBase, Constant};
use crate::declarations::{Owner, Specialisation};
use crate::ids::{Args, ClassId, FunctionId, NamespaceId, TemplateId, TermId, VariableId};
use crate::operator::DeclName;
use crate::program::Program;
use crate::scalar::Scalar;
use crate::templates::{Arg, Term};
use crate::types::{AddressSpace, Parameter, Qualifiers, RefQualifier, Signature, Ty, TypeKind};

/// Types can double in size with each level of nesting, so deeper parts are shown as `…`.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
struct Printer<'a> {
    program: &'a Program,
    depth: u32,
}

impl Program {
    fn printer(&self) -> Printer<'_> {
        Printer { program: self, depth: 0 }
    }

    pub fn show(&self, ty: Ty) -> String {
        self.printer().ty(ty)
    }

    pub fn show_name(&self, name: DeclName) -> String {
        self.printer().name(name)
    }

    /// With the angle brackets.
    pub fn show_args(&self, args: Args) -> String {
        format!("<{}>", self.printer().args(args))
    }

    pub fn show_class(&self, class: ClassId) -> String {
        self.printer().class(class)
    }

    pub fn show_namespace(&self, namespace: NamespaceId) -> String {
        self.printer().owner(Owner::Namespace(namespace)).trim_end_matches("::").into()
    }

    pub fn show_template(&self, template: TemplateId) -> String {
        self.printer().template(template)
    }

    /// Its qualified name, without its parameters.
    pub fn show_function(&self, function: FunctionId) -> String {
        self.printer().function(function)
    }

    /// Its qualified name and its parameters.
    pub fn show_prototype(&self, function: FunctionId) -> String {
        self.printer().function(function) + &self.printer().parameters(self.signature_of(function))
    }

    pub fn show_variable(&self, variable: VariableId) -> String {
        self.printer().variable(variable)
    }
}

fn qualifier_words(qualifiers: Qualifiers) -> impl Iterator<Item = &'static str> {
    let words = [
        (Qualifiers::CONST, "const"),
        (Qualifiers::VOLATILE, "volatile"),
        (Qualifiers::RESTRICT, "restrict"),
    ];
    words.into_iter().filter(move |&(flag, _)| qualifiers.contains(flag)).map(|(_, word)| word)
}

/// Each word with a space after it.
fn decorations(ty: Ty) -> String {
    let space = match ty.space() {
        AddressSpace::GENERIC => String::new(),
        AddressSpace::GLOBAL => "global ".into(),
        AddressSpace::LOCAL => "local ".into(),
        AddressSpace::CONSTANT => "constant ".into(),
        AddressSpace::PRIVATE => "private ".into(),
        AddressSpace(number) => format!("address_space({number}) "),
    };
    qualifier_words(ty.qualifiers()).fold(space, |text, word| text + word + " ")
}

fn parameter(parameter: Parameter) -> String {
    format!("T{}", parameter.index + 1)
}

impl Printer<'_> {
    fn deeper(self, print: impl FnOnce(Self) -> String) -> String {
        if self.depth == MAX_DEPTH { "…".into() } else { print(Self { depth: self.depth + 1, ..self }) }
    }

    fn ty(self, ty: Ty) -> String {
        self.deeper(|printer| printer.declarator(ty))
    }

    /// Wraps an empty declarator in each layer of the type, from the outside in.
    fn declarator(self, mut ty: Ty) -> String {
        let program = self.program;
        let mut inner = String::new();
        let grouped = |inner: String| {
            if inner.starts_with('[') || inner.is_empty() { inner } else { format!("({inner})") }
        };
        loop {
            (inner, ty) = match program[ty] {
                TypeKind::Pointer(target) => (format!("*{}{inner}", decorations(ty)), target),
                TypeKind::LvalueReference(target) => (format!("&{inner}"), target),
                TypeKind::RvalueReference(target) => (format!("&&{inner}"), target),
                TypeKind::MemberPointer { class, member } => {
                    (format!("{}::*{inner}", self.ty(class)), member)
                }
                TypeKind::Array(element, count) => {
                    (format!("{}[{count}]", grouped(inner)), element.within(ty))
                }
                TypeKind::UnboundedArray(element) => (grouped(inner) + "[]", element.within(ty)),
                TypeKind::DependentArray(element, count) => {
                    (format!("{}[{}]", grouped(inner), self.term(count)), element.within(ty))
                }
                TypeKind::Function(id) => {
                    (grouped(inner) + &self.parameters(&program[id]), program[id].result)
                }
                TypeKind::Expansion(pattern) => (inner + "...", pattern),
                _ => break,
            };
        }
        let gap = if inner.starts_with(['[', '.']) { "" } else { " " };
        format!("{}{}{gap}{inner}", decorations(ty), self.named_type(ty)).trim_end().into()
    }

    fn named_type(self, ty: Ty) -> String {
        let program = self.program;
        match program[ty] {
            TypeKind::Scalar(scalar) => scalar.name().into(),
            TypeKind::Void => "void".into(),
            TypeKind::NullPtr => "std::nullptr_t".into(),
            TypeKind::Vector(vector) => {
                let element = vector.element.name().replace("unsigned ", "u").replace("signed ", "");
                format!("{element}{}", vector.lanes)
            }
            TypeKind::Class(class) => self.class(class),
            TypeKind::Enum(id) => self.owner(program[id].owner) + &self.tag(program[id].name, "enum"),
            TypeKind::Opaque(crate::types::Opaque::Image(shape, access)) => {
                format!("{} {}", access.keyword(), shape.name())
            }
            TypeKind::Opaque(opaque) => opaque.name().into(),
            TypeKind::Auto => "auto".into(),
            TypeKind::DecltypeAuto => "decltype(auto)".into(),
            TypeKind::Deduced(template) => self.template(template),
            TypeKind::Parameter(found) => parameter(found),
            TypeKind::Specialisation(template, args) => {
                format!("{}<{}>", self.template(template), self.args(args))
            }
            TypeKind::Applied(template, args) => format!("{}<{}>", self.ty(template), self.args(args)),
            TypeKind::Member(class, name) => format!("{}::{}", self.ty(class), program.names.show(name)),
            TypeKind::Decltype(term) => format!("decltype({})", self.term(term)),
            TypeKind::Transformed(name, args) => format!("{}({})", program.names.show(name), self.args(args)),
            TypeKind::DependentVector(element, ..) => format!("vector of {}", self.ty(element)),
            _ => "(a type of the host)".into(),
        }
    }

    fn parameters(self, signature: &Signature) -> String {
        let mut parameters: Vec<_> = signature.parameters.iter().map(|&ty| self.ty(ty)).collect();
        parameters.extend(signature.is_variadic.then(|| "...".into()));
        let text = format!("({})", parameters.join(", "));
        qualifier_words(signature.qualifiers).fold(text, |text, word| text + " " + word)
            + match signature.reference {
                RefQualifier::None => "",
                RefQualifier::Lvalue => " &",
                RefQualifier::Rvalue => " &&",
            }
    }

    fn tag(self, name: Name, what: &str) -> String {
        if name.is_none() { format!("(unnamed {what})") } else { self.program.names.show(name).into() }
    }

    fn specialised(self, name: String, specialisation: Option<Specialisation>) -> String {
        match specialisation {
            Some(specialisation) => format!("{name}<{}>", self.args(specialisation.args)),
            None => name,
        }
    }

    fn class(self, id: ClassId) -> String {
        let class = &self.program[id];
        if class.closure.is_some() {
            return "(lambda)".into();
        }
        self.specialised(self.owner(class.owner) + &self.tag(class.name, "struct"), class.specialisation)
    }

    fn template(self, id: TemplateId) -> String {
        self.member(self.program[id].owner, self.program[id].name)
    }

    fn function(self, id: FunctionId) -> String {
        let function = &self.program[id];
        self.specialised(self.member(function.owner, function.name), function.specialisation)
    }

    fn variable(self, id: VariableId) -> String {
        let variable = &self.program[id];
        self.specialised(
            self.member(variable.owner, DeclName::Identifier(variable.name)),
            variable.specialisation,
        )
    }

    fn member(self, owner: Owner, name: DeclName) -> String {
        self.owner(owner)
            + &match (name, owner) {
                (DeclName::Constructor, Owner::Class(class)) => self.tag(self.program[class].name, "struct"),
                (DeclName::Destructor, Owner::Class(class)) => {
                    format!("~{}", self.tag(self.program[class].name, "struct"))
                }
                _ => self.name(name),
            }
    }

    /// With a `::` after it, unless it is empty.
    fn owner(self, owner: Owner) -> String {
        match owner {
            Owner::Namespace(NamespaceId::GLOBAL) | Owner::Function(_) | Owner::Variable(_) => String::new(),
            Owner::Namespace(id) => self.deeper(|printer| {
                let namespace = &self.program[id];
                let outer = printer.owner(Owner::Namespace(namespace.parent));
                if namespace.name.is_none() {
                    outer
                } else {
                    outer + &self.program.names.show(namespace.name) + "::"
                }
            }),
            Owner::Class(class) => self.deeper(|printer| printer.class(class)) + "::",
        }
    }

    fn name(self, name: DeclName) -> String {
        match name {
            DeclName::Identifier(name) => self.program.names.show(name).into(),
            DeclName::Operator(operator) => format!("operator{}", operator.spelling()),
            DeclName::Conversion(ty) => format!("operator {}", self.ty(ty)),
            DeclName::Literal(suffix) => format!("operator\"\"{}", self.program.names.show(suffix)),
            DeclName::Constructor => "(constructor)".into(),
            DeclName::Destructor => "(destructor)".into(),
        }
    }

    fn args(self, args: Args) -> String {
        let shown = self.program[args].iter().map(|&arg| self.arg(arg)).filter(|text| !text.is_empty());
        shown.collect::<Vec<_>>().join(", ")
    }

    fn arg(self, arg: Arg) -> String {
        match arg {
            Arg::Type(ty) | Arg::DependentTemplate(ty) => self.ty(ty),
            Arg::Value(ty, value) => self.value(ty, &self.program[value]),
            Arg::Template(template) => self.template(template),
            Arg::Pack(args) => self.args(args),
            Arg::Term(term) => self.term(term),
        }
    }

    fn value(self, ty: Ty, value: &Constant) -> String {
        match (value, self.program[ty]) {
            (Constant::Int(value), TypeKind::Scalar(Scalar::Bool)) => (*value != 0).to_string(),
            (&Constant::Int(value), TypeKind::Enum(id)) => {
                let found = self.program[id].enumerators.iter().find(|enumerator| enumerator.1 == value);
                found.map_or(value.to_string(), |&(name, _)| self.program.names.show(name).into())
            }
            (Constant::Int(value), _) => value.to_string(),
            (&Constant::Float(bits), TypeKind::Scalar(scalar)) => scalar.format().decode(bits).to_string(),
            (Constant::Null, _) => "nullptr".into(),
            (Constant::Address(address), _) => match address.base {
                AddressBase::Function(function) => self.deeper(|printer| printer.function(function)),
                AddressBase::Variable(variable) => self.deeper(|printer| printer.variable(variable)),
                _ => "…".into(),
            },
            _ => format!("{}{{…}}", self.ty(ty)),
        }
    }

    fn term(self, term: TermId) -> String {
        self.deeper(|printer| match self.program[term] {
            Term::Value(ty, value) => printer.value(ty, &self.program[value]),
            Term::Parameter(found) => parameter(found),
            Term::Name { qualifier: Some(class), name, .. } => {
                format!("{}::{}", printer.ty(class), printer.name(name))
            }
            Term::Name { name, .. } => printer.name(name),
            Term::Binary(operator, a, b) => {
                format!("{} {} {}", printer.term(a), operator.spelling(), printer.term(b))
            }
            Term::Expansion(pattern) => printer.term(pattern) + "...",
            _ => "…".into(),
        })
    }
}
