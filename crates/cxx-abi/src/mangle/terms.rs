//! The dependent expressions in signatures.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavesmith_cxx_ast::{
    Arg, Args, CastStyle, DeclName, NamespaceId, Operator, Owner, Term, TermId, Ty, TypeKind,
};

use super::mangler::{Component, Mangler};
use super::names::Entity;
use super::operators::code;
use crate::tables::Form;

/// One of the names before a `::`.
enum Level {
    Namespace(NamespaceId),
    Named(DeclName, Option<Args>),
}

impl Mangler<'_> {
    pub fn prefixed_term(&mut self, code: &str, term: TermId) {
        self.push(code);
        self.term(term);
    }

    pub fn term(&mut self, term: TermId) {
        self.nested(|this| this.spell_term(term));
    }

    fn spell_term(&mut self, term: TermId) {
        match self.program[term] {
            Term::Value(Ty::NULLPTR, _) => self.push("LDnE"),
            Term::Value(ty, value) => self.value(ty, &self.program[value]),
            Term::Parameter(parameter) => self.template_parameter(parameter),
            Term::FunctionParameter(index, ty) => {
                self.push(if self.is_in_parameters { "fL0p" } else { "fp" });
                self.qualifiers(ty.qualifiers());
                self.ordinal(index.into());
            }
            Term::This => self.push("fpT"),
            Term::Variable(variable) => self.entity(Entity::Variable(variable)),
            Term::Function(function) => self.entity(Entity::Function(function, Form::Complete)),
            Term::Name { qualifier, owner, name, args } => self.unresolved_name(qualifier, owner, name, args),
            Term::Member { object, is_arrow, member } => {
                self.operation(if is_arrow { "pt" } else { "dt" }, &[object, member])
            }
            Term::Prefix(operator, operand) => {
                self.push(code(operator, true));
                let is_step = matches!(operator, Operator::Increment | Operator::Decrement);
                self.prefixed_term(if is_step { "_" } else { "" }, operand);
            }
            Term::Postfix(operator, operand) => self.prefixed_term(code(operator, true), operand),
            Term::Binary(operator, left, right) => self.operation(code(operator, false), &[left, right]),
            Term::Conditional(condition, then, otherwise) => {
                self.operation("qu", &[condition, then, otherwise])
            }
            Term::Call(callee, operands) => {
                self.prefixed_term("cl", callee);
                self.operand_list(operands);
            }
            Term::Cast(style, ty, operands) => self.cast(style, ty, operands),
            Term::Braces(operands) => {
                self.push("il");
                self.operand_list(operands);
            }
            Term::SizeOf(operand) => self.prefixed_operand("st", "sz", operand),
            Term::AlignOf(operand) => self.prefixed_operand("at", "az", operand),
            Term::SizeOfPack(pack) => self.size_of_pack(pack),
            Term::Noexcept(operand) => self.prefixed_term("nx", operand),
            Term::Expansion(pattern) => self.prefixed_term("sp", pattern),
            Term::Fold { operator, left, right, is_left_fold } => {
                self.push(match (left.is_some() && right.is_some(), is_left_fold) {
                    (false, true) => "fl",
                    (false, false) => "fr",
                    (true, true) => "fL",
                    (true, false) => "fR",
                });
                self.operation(code(operator, false), &[left, right]);
            }
            Term::Trait(name, args) => {
                self.push("u");
                self.source_name(name);
                self.program[args].iter().for_each(|&arg| self.template_arg(arg));
                self.push("E");
            }
            Term::Other(spelling) => {
                // The grammar's escape for vendors keeps overloads apart, and the symbol readable.
                let hash = FxBuildHasher.hash_one(self.program.names.bytes(spelling));
                self.push("u");
                self.identifier(&format!("__expression_{hash:x}"));
                self.push("E");
            }
        }
    }

    fn operation(&mut self, code: &str, operands: &[TermId]) {
        self.push(code);
        operands.iter().filter(|operand| operand.is_some()).for_each(|&operand| self.term(operand));
    }

    fn operand(&mut self, operand: Arg) {
        match operand {
            Arg::Term(term) => self.term(term),
            Arg::Value(ty, value) => self.value(ty, &self.program[value]),
            _ => self.template_arg(operand),
        }
    }

    fn operand_list(&mut self, operands: Args) {
        self.program[operands].iter().for_each(|&operand| self.operand(operand));
        self.push("E");
    }

    fn prefixed_operand(&mut self, type_code: &str, term_code: &str, operand: Arg) {
        self.push(if matches!(operand, Arg::Type(_)) { type_code } else { term_code });
        self.operand(operand);
    }

    fn size_of_pack(&mut self, pack: Arg) {
        match pack {
            Arg::Pack(args) => {
                self.push("sP");
                self.program[args].iter().for_each(|&arg| self.template_arg(arg));
                self.push("E");
            }
            Arg::Type(ty) | Arg::DependentTemplate(ty) => match self.program[ty] {
                TypeKind::Parameter(parameter) => {
                    self.push("sZ");
                    self.template_parameter(parameter);
                }
                _ => self.prefixed_type("sZ", ty),
            },
            _ => self.prefixed_operand("sZ", "sZ", pack),
        }
    }

    fn cast(&mut self, style: CastStyle, ty: Ty, operands: Args) {
        let code = match style {
            CastStyle::C | CastStyle::Functional => "cv",
            CastStyle::Braced => "tl",
            CastStyle::Static => "sc",
            CastStyle::Const => "cc",
            CastStyle::Reinterpret => "rc",
            CastStyle::Dynamic => "dc",
        };
        self.prefixed_type(code, ty);
        match *self.program[operands] {
            _ if style == CastStyle::Braced => self.operand_list(operands),
            [operand] => self.operand(operand),
            _ => {
                self.push("_");
                self.operand_list(operands);
            }
        }
    }

    /// `Tk` and the concept, with the arguments after the first.
    pub fn type_constraint(&mut self, constraint: TermId) {
        self.push("Tk");
        let Term::Name { owner, name, args, .. } = self.program[constraint] else {
            return self.term(constraint);
        };
        let owner = owner.unwrap_or(Owner::Namespace(NamespaceId::GLOBAL));
        let is_nested = self.is_nested(owner);
        if is_nested {
            self.push("N");
        }
        self.prefix(owner);
        self.declared_name(name, false);
        if args.is_some() && args != Args::EMPTY {
            self.skip_number();
            self.written_args(args);
        }
        if is_nested {
            self.push("E");
        }
    }

    fn unresolved_name(&mut self, qualifier: Option<Ty>, owner: Option<Owner>, name: DeclName, args: Args) {
        let mut levels = Vec::new();
        let root = match (qualifier, owner) {
            (Some(ty), _) => self.qualifier_levels(ty, &mut levels),
            (None, Some(Owner::Namespace(NamespaceId::GLOBAL))) => {
                self.push("gs");
                None
            }
            (None, Some(owner)) => {
                self.owner_levels(owner, true, &mut levels);
                None
            }
            (None, None) => None,
        };
        match root {
            Some(ty) => {
                self.push(if levels.is_empty() { "sr" } else { "srN" });
                self.unresolved_type(ty);
            }
            None if levels.is_empty() => {}
            None => self.push("sr"),
        }
        for level in levels.iter().rev() {
            match *level {
                Level::Namespace(namespace) => self.namespace_name(namespace),
                Level::Named(name, args) => self.simple_name(name, args.unwrap_or(Args::NONE)),
            }
        }
        if !levels.is_empty() {
            self.push("E");
        }
        self.simple_name(name, args);
    }

    fn unresolved_type(&mut self, ty: Ty) {
        match self.program[ty] {
            TypeKind::Applied(template, args) => {
                self.component(Component::Type(template), |this| match this.program[template] {
                    TypeKind::Parameter(parameter) => this.template_parameter(parameter),
                    _ => this.ty(template),
                });
                self.written_args(args);
            }
            _ => self.ty(ty.plain()),
        }
    }

    /// Lists a qualifier's names, the last first, and gives the parameter or `decltype` that it starts with.
    fn qualifier_levels(&self, mut ty: Ty, levels: &mut Vec<Level>) -> Option<Ty> {
        let program = self.program;
        loop {
            let (member, args) = match program[ty] {
                TypeKind::Applied(template, args) => (template, Some(args)),
                _ => (ty, None),
            };
            match program[member] {
                TypeKind::Member(class, name) => {
                    levels.push(Level::Named(DeclName::Identifier(name), args));
                    ty = class;
                }
                TypeKind::Specialisation(template, args) => {
                    levels.push(Level::Named(program[template].name, Some(args)));
                    self.owner_levels(program[template].owner, false, levels);
                    return None;
                }
                TypeKind::Class(class) => {
                    self.owner_levels(Owner::Class(class), true, levels);
                    return None;
                }
                _ => return Some(ty),
            }
        }
    }

    /// A pattern does not say how far a name was qualified. We take it to be as far as the function's own scope
    /// needs, which is how people write. `is_written` says that the innermost name was there in any case.
    fn owner_levels(&self, mut owner: Owner, mut is_written: bool, levels: &mut Vec<Level>) {
        while is_written || !self.encloses_scope(owner) {
            owner = match owner {
                Owner::Namespace(id) if id != NamespaceId::GLOBAL => {
                    let namespace = &self.program[id];
                    if namespace.name.is_some() && (is_written || !namespace.is_inline) {
                        levels.push(Level::Namespace(id));
                    }
                    Owner::Namespace(namespace.parent)
                }
                Owner::Class(id) => {
                    let class = &self.program[id];
                    let args = class.specialisation.map(|specialisation| specialisation.args);
                    levels.push(Level::Named(DeclName::Identifier(class.name), args));
                    class.owner
                }
                _ => return,
            };
            is_written = false;
        }
    }

    fn encloses_scope(&self, owner: Owner) -> bool {
        let program = self.program;
        let mut scopes = std::iter::successors(Some(self.scope), |&scope| match scope {
            Owner::Namespace(NamespaceId::GLOBAL) => None,
            Owner::Namespace(id) => Some(Owner::Namespace(program[id].parent)),
            Owner::Class(id) => Some(program[id].owner),
            Owner::Function(id) => Some(program[id].owner),
            Owner::Variable(id) => Some(program[id].owner),
        });
        scopes.any(|scope| scope == owner)
    }

    fn simple_name(&mut self, name: DeclName, args: Args) {
        match name {
            DeclName::Identifier(_) => {}
            DeclName::Destructor => self.push("dn"),
            _ => self.push("on"),
        }
        self.declared_name(name, false);
        if args.is_some() {
            self.written_args(args);
        }
    }

    /// The arguments of an unresolved name are not gathered into packs.
    fn written_args(&mut self, args: Args) {
        self.push("I");
        for &arg in self.program[args].iter() {
            match arg {
                Arg::Pack(pack) => self.program[pack].iter().for_each(|&arg| self.template_arg(arg)),
                _ => self.template_arg(arg),
            }
        }
        self.push("E");
    }
}
