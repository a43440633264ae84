//! The text so far, and the components that later ones may refer back to.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use wavesmith_cxx_ast::{ClassId, EnumId, NamespaceId, Owner, Program, TemplateId, Ty, VariableId};
use wavesmith_cxx_lex::Name;

/// Something that is spelled once, and from then on by its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Component {
    Namespace(NamespaceId),
    Class(ClassId),
    Enum(EnumId),
    Template(TemplateId),
    /// As the prefix of a closure in its initialiser.
    Variable(VariableId),
    /// Any type but an unqualified class or enumeration.
    Type(Ty),
}

pub struct Mangler<'a> {
    pub program: &'a Program,
    pub text: String,
    /// What holds the function whose signature is being spelled.
    pub scope: Owner,
    /// Whether we are in a parameter list, where references to parameters are spelled differently.
    pub is_in_parameters: bool,
    numbers: FxHashMap<Component, u32>,
    next_number: u32,
}

impl<'a> Mangler<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            text: String::with_capacity(64),
            scope: Owner::Namespace(NamespaceId::GLOBAL),
            is_in_parameters: false,
            numbers: FxHashMap::default(),
            next_number: 0,
        }
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn write(&mut self, arguments: std::fmt::Arguments) {
        self.text.write_fmt(arguments).expect("a string takes any text");
    }

    pub fn number(&mut self, value: i128) {
        self.write(format_args!("{}{}", if value < 0 { "n" } else { "" }, value.unsigned_abs()));
    }

    /// `_` for the first of a kind, `0_` for the second, and so on.
    pub fn ordinal(&mut self, index: u32) {
        if let Some(number) = index.checked_sub(1) {
            self.number(number.into());
        }
        self.push("_");
    }

    pub fn identifier(&mut self, text: &str) {
        self.write(format_args!("{}{text}", text.len()));
    }

    pub fn source_name(&mut self, name: Name) {
        self.identifier(&self.program.names.show(name));
    }

    /// Refers back to the component, or else spells it with `spell` and gives it a number.
    pub fn component(&mut self, component: Component, spell: impl FnOnce(&mut Self)) {
        if !self.refer_back(component) {
            self.nested(spell);
            self.numbers.insert(component, self.next_number);
            self.skip_number();
        }
    }

    /// For a component that nothing can refer back to.
    pub fn skip_number(&mut self) {
        self.next_number += 1;
    }

    /// Types and expressions nest as deeply as instantiations do, which is more than a thread's stack may hold.
    pub fn nested(&mut self, spell: impl FnOnce(&mut Self)) {
        stacker::maybe_grow(64 << 10, 1 << 20, || spell(self));
    }

    fn refer_back(&mut self, component: Component) -> bool {
        const BASE: u32 = 36;
        let Some(&number) = self.numbers.get(&component) else { return false };
        self.push("S");
        if let Some(number) = number.checked_sub(1) {
            for place in (0..=number.max(1).ilog(BASE)).rev() {
                let digit = char::from_digit(number / BASE.pow(place) % BASE, BASE);
                self.text.extend(digit.map(|digit| digit.to_ascii_uppercase()));
            }
        }
        self.push("_");
        true
    }
}
