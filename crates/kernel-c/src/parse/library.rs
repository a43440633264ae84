//! The built-in types, constants and functions that are written in kernel C, in `library/`.
//!
//! An entry is a `type`, a `value`, or a function `F` with the class of types that it takes. A
//! function is parsed once for each type `T` with which it is called. `T` is deduced from the
//! parameters that name it: a pointer's target decides, then a vector, and else the scalars' common
//! type. These names are bound while it is parsed:
//!
//! - `S` is the element of `T`, `N` its lanes, `BITS` the element's width, `SIGNED` its sign.
//! - `I` and `U` are the signed and unsigned integers as wide as `T`, `W` is twice as wide with the
//!   same sign, and `J` is `int`, all with as many lanes. `R` is what a relation gives.
//!   `Real` is the float that is as wide, and `Wider` the next one.
//! - `D` is the type in the function's name, or of the argument for a parameter of type `D`, with
//!   `DS`, `DI`, `DN`, `DBITS` and `DSIGNED`. `SAT` and `MODE` are the name's suffixes.
//! - `WAVE` is the wave size, and `UNIFORM` says that all workgroups are whole.
//!
//! `__builtin_own` is the operation that has the function's name, `__builtin_native` its approximate
//! form, `__builtin_ocml` the device library's function, and `__builtin_namesake` another overload.

use rustc_hash::FxHashMap;
use wavesmith_ir::{FunctionId, Inline, Linkage};
use wavesmith_support::Result;

use super::scope::{Binding, Key};
use super::{At, Contraction, Expr, Parser};
use crate::lex::lex_at;
use crate::table::Table;
use crate::token::{Kind, Name, Token};
use crate::types::{BARRIER_TYPE, Scalar, Shape, Ty, split_lanes};

include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// What a function's name says besides which function it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    named: (Scalar, u16),
    saturates: bool,
    /// 0 for none, then `_rte`, `_rtz`, `_rtp` and `_rtn`.
    mode: u8,
}

impl Variant {
    const PLAIN: Self = Self { named: (Scalar::Int, 1), saturates: false, mode: 0 };
}

/// A name, a kind or class, and a text.
type Entry = (&'static str, &'static str, &'static str);

fn entries_of(table: &'static Table, name: &str) -> impl Iterator<Item = Entry> {
    table.find(name).filter_map(|(name, row)| row.split_once(' ').map(|(kind, text)| (name, kind, text)))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Instance {
    name: &'static str,
    text: &'static str,
    ty: (Scalar, u16),
    variant: Variant,
}

#[derive(Default)]
pub struct Library {
    depth: u32,
    bindings: FxHashMap<Name, Option<Binding>>,
    instances: FxHashMap<Instance, FunctionId>,
    /// The function that is being parsed.
    current: Option<Instance>,
}

impl Library {
    pub fn is_active(&self) -> bool {
        self.depth > 0
    }
}

/// Splits `convert_int4_sat_rte`, `vload4` and their kin into an entry's name and a variant.
fn split_variant(name: &str) -> Option<(&'static str, Variant)> {
    let (stem, element, lanes, rest) = match name.strip_prefix("convert_") {
        Some(rest) => {
            Scalar::split_name(rest).map(|(element, lanes, rest)| ("convert_D", element, lanes, rest))?
        }
        None => {
            let stems = ["vloada_halfN", "vload_halfN", "vloadN", "vstorea_halfN", "vstore_halfN", "vstoreN"];
            let (stem, rest) = stems
                .into_iter()
                .find_map(|stem| Some((stem, name.strip_prefix(&stem[..stem.len() - 1])?)))?;
            split_lanes(rest).map(|(lanes, rest)| (stem, Scalar::Float, lanes, rest))?
        }
    };
    let rounding = rest.strip_prefix("_sat").filter(|_| !element.is_float());
    let mode =
        ["", "_rte", "_rtz", "_rtp", "_rtn"].iter().position(|&mode| mode == rounding.unwrap_or(rest))?;
    Some((
        stem,
        Variant { named: (element, lanes.unwrap_or(1)), saturates: rounding.is_some(), mode: mode as u8 },
    ))
}

/// The parameters of the function in `text`.
fn parameters(text: &str) -> impl Iterator<Item = &str> {
    let list = text.split_once("F(").and_then(|(_, rest)| rest.split_once(')')).map_or("", |(list, _)| list);
    list.split(',').filter(|parameter| !parameter.is_empty())
}

fn is_in_class((element, lanes): (Scalar, u16), class: &str) -> bool {
    let (class, allows_vectors) = class.strip_suffix("-scalar").map_or((class, true), |class| (class, false));
    (allows_vectors || lanes == 1)
        && match class {
            "float" => element.is_float() && element != Scalar::BFloat,
            "int" => !element.is_float(),
            "narrow" => !element.is_float() && element.bits() < 64,
            "word" => !element.is_float() && element.bits() == 32,
            "atomic" => !element.is_float() && element.bits() >= 32,
            "f16" => element == Scalar::Half,
            "f32" => element == Scalar::Float,
            "f64" => element == Scalar::Double,
            "short" => matches!(element, Scalar::Half | Scalar::Float),
            "wide" => element.bits() >= 32,
            _ => true,
        }
}

impl Parser<'_> {
    fn tables(&self) -> [&'static Table; 2] {
        [if self.is_hip() { &HIP } else { &OPENCL }, &MATH]
    }

    /// The device library's helpers are known only to the library.
    fn entries(&self, name: &str) -> impl Iterator<Item = Entry> {
        let helpers = (self.library.is_active() && name.starts_with("__")).then_some(&DEVICE);
        self.tables().into_iter().chain(helpers).flat_map(move |table| entries_of(table, name))
    }

    /// Defines `symbol` as the entry `name` for the type `element`, if there is one.
    pub(super) fn define_symbol(
        &mut self,
        symbol: &str,
        name: &str,
        element: Scalar,
        at: At,
    ) -> Option<Result<FunctionId>> {
        let is_shared = |entry: &Entry| {
            !entry.2.contains("__builtin_ocml") && !parameters(entry.2).any(|p| p.contains(['*', 'D']))
        };
        let mut entries = entries_of(&DEVICE, name).chain(self.entries(name).filter(is_shared));
        let (name, _, text) =
            entries.find(|entry| entry.2.contains("F(") && is_in_class((element, 1), entry.1))?;
        drop(entries);
        Some(self.instantiated(
            Instance { name, text, ty: (element, 1), variant: Variant::PLAIN },
            Some(symbol),
            at,
        ))
    }

    fn instantiated(&mut self, instance: Instance, symbol: Option<&str>, at: At) -> Result<FunctionId> {
        let symbol = symbol.map_or_else(|| format!("{}.{}", instance.name, self.tokens.len()), str::to_owned);
        let outer = self.library.current.replace(instance);
        let id = self.in_library(instance.text, at, |parser| parser.instantiate(instance, symbol, at));
        self.library.current = outer;
        id
    }

    pub(super) fn library_names(&self) -> impl Iterator<Item = &'static str> {
        self.tables().into_iter().flat_map(Table::rows).map(|row| row.0)
    }

    pub(super) fn has_library_function(&self, at: At) -> bool {
        self.entries(&self.spelling(at)).next().is_some()
    }

    /// Parses a text of the library, which sees none of the program's names, as if it stood at `at`.
    pub(super) fn in_library<T>(
        &mut self,
        text: &str,
        at: At,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (loc, start) = (self.tokens[at as usize].loc, self.tokens.len());
        lex_at(text.as_bytes(), loc, &mut self.names, &mut self.tokens)?;
        self.tokens.push(Token::new(Kind::End, Name::NONE, loc));
        let outer = (std::mem::replace(&mut self.pos, start), self.scopes.enter_apart(), self.contraction);
        (self.library.depth, self.contraction) = (self.library.depth + 1, Contraction::Never);
        let wave = self.settings.target.map_or(64, |target| target.wave_size());
        for (name, value) in [("WAVE", wave), ("UNIFORM", self.has_uniform_workgroups().into())] {
            self.scopes.bind(
                Key::Ordinary(self.names.intern(name.as_bytes())),
                Binding::Constant(Scalar::Int, value.into()),
                at,
            );
        }
        let result = self.nested(parse);
        (self.library.depth, self.pos, self.contraction) = (self.library.depth - 1, outer.0, outer.2);
        self.scopes.leave(outer.1);
        result
    }

    /// The built-in type or value of this name, if there is one.
    pub(super) fn library_binding(&mut self, name: Name, at: At) -> Option<Binding> {
        if let Some(&known) = self.library.bindings.get(&name) {
            return known;
        }
        let spelling = self.names.show(name).into_owned();
        let entry = self.entries(&spelling).next();
        let binding = match entry {
            Some((_, "value", text)) => Some(Binding::Expression(text)),
            Some((_, "type", text)) => self.in_library(text, at, Self::type_name).ok().map(Binding::Type),
            _ => self.patterned_type(&spelling, at).map(Binding::Type),
        };
        self.library.bindings.insert(name, binding);
        binding
    }

    /// A type such as `uint` or `float4`. HIP's vectors of one and three are not padded.
    pub fn patterned_type(&mut self, name: &str, at: At) -> Option<Ty> {
        match Scalar::split_name(name) {
            None if name == "__amdgpu_texture_t" => Some(self.texture_type()),
            None if name == BARRIER_TYPE => {
                let text = format!("struct {name} {{ int __state[4]; }}");
                self.in_library(&text, at, Self::type_name).ok()
            }
            None if name == "__amdgpu_buffer_rsrc_t" => Some(Shape::Buffer.into()),
            Some((element, Some(lanes @ (1 | 3)), "")) if self.is_hip() => {
                let text = format!(
                    "struct {name} {{ {} {}; }}",
                    element.name(),
                    if lanes == 1 { "x" } else { "x, y, z" }
                );
                self.in_library(&text, at, Self::type_name).ok()
            }
            Some((element, lanes, ""))
                if lanes != Some(1) && (self.is_hip() || !element.name().ends_with("longlong")) =>
            {
                Some(Ty::vector(element, lanes.unwrap_or(1)))
            }
            _ => None,
        }
    }

    /// HIP's `make_float4` and its kin.
    fn make_vector(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        let Some((element, Some(lanes), "")) = Scalar::split_name(name) else { return Ok(None) };
        self.check_count(arguments, lanes.into(), at)?;
        let vector = self.vector_of(Ty::vector(element, lanes), arguments, true, at)?;
        let name = self.names.intern(name.as_bytes());
        match (self.library_binding(name, at), self.copy_of(vector)?) {
            (Some(Binding::Type(ty)), copy) if ty.is_record() => {
                Ok(Some(Expr { ty: ty.within(copy.ty), ..copy }))
            }
            _ => Ok(Some(vector)),
        }
    }

    /// Calls the library's function of this name, if there is one.
    pub fn library_call(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Option<Expr>> {
        if let Some(vector) = name.strip_prefix("make_").filter(|_| self.is_hip()) {
            return self.make_vector(vector, arguments, at);
        }
        let (mut stem, variant) =
            split_variant(name).filter(|_| !self.is_hip()).unwrap_or((name, Variant::PLAIN));
        // In C's library, `sinf` is `sin` for `float`.
        let mut forced = None;
        if let Some(short) = name
            .strip_suffix('f')
            .filter(|_| self.entries(name).next().is_none() && (self.is_hip() || self.spelling(at) != name))
        {
            (stem, forced) = (short, Some((Scalar::Float, 1)));
        }
        let entries: Vec<_> =
            self.entries(stem).filter(|entry| !matches!(entry.1, "type" | "value")).collect();
        // An integer becomes a float only if no entry takes it as it is.
        let from_int = if self.is_hip() { Scalar::Double } else { Scalar::Float };
        for fallback in [None, Some(from_int)] {
            for &(name, class, text) in
                entries.iter().filter(|entry| parameters(entry.2).count() == arguments.len())
            {
                let deduced = forced.or_else(|| self.deduce(text, arguments));
                let ty = deduced
                    .map(|(element, lanes)| (fallback.filter(|_| lanes == 1).unwrap_or(element), lanes));
                let given =
                    parameters(text).zip(arguments).find(|(parameter, _)| parameter.trim().starts_with("D "));
                let variant = Variant {
                    named: given.and_then(|(_, argument)| argument.ty.number()).unwrap_or(variant.named),
                    ..variant
                };
                let (from, to) = class.split_once("-to-").unwrap_or((class, "any"));
                if let Some(ty) = ty.filter(|&ty| is_in_class(ty, from) && is_in_class(variant.named, to)) {
                    return self.call_instance(Instance { name, text, ty, variant }, arguments, at).map(Some);
                }
            }
        }
        if entries.is_empty() {
            Ok(None)
        } else {
            Err(self.error(at, format!("`{name}` does not take ({})", self.describe(arguments))))
        }
    }

    fn deduce(&self, text: &str, arguments: &[Expr]) -> Option<(Scalar, u16)> {
        let mut found: Option<(Scalar, u16)> = None;
        for (parameter, argument) in parameters(text)
            .zip(arguments)
            .filter(|(parameter, _)| parameter.split(' ').any(|word| word == "T"))
        {
            if parameter.contains('*') {
                // An output that comes last only has to agree with the inputs.
                return found.or_else(|| {
                    self.types.pointee(argument.ty).or(self.types.element(argument.ty))?.number()
                });
            }
            let (element, lanes) = argument.ty.number()?;
            let next = (if element == Scalar::Bool { Scalar::Int } else { element }, lanes);
            found = Some(match found {
                Some(first) if first.1 > 1 || first == next => first,
                Some(first) if lanes == 1 => (first.0.common(next.0), 1),
                _ => next,
            });
        }
        found.or(Some((Scalar::Int, 1)))
    }

    fn call_instance(&mut self, instance: Instance, arguments: &[Expr], at: At) -> Result<Expr> {
        let (from, to) = (instance.ty, instance.variant.named);
        let needs_lanes =
            instance.name == "convert_D" || instance.name.starts_with("vstore") && instance.name != "vstoreN";
        if needs_lanes && from.1 != to.1 {
            return Err(self.type_error(
                at,
                &format!("`{}` cannot take {{}}", self.spelling(at)),
                Ty::vector(from.0, from.1),
            ));
        }
        // The commonest conversions are C's own.
        if instance.name == "convert_D" && instance.variant.mode == 0 && !instance.variant.saturates {
            let value = self.converted(arguments[0], Ty::vector(from.0, from.1))?;
            return Ok(Expr::value(Ty::vector(to.0, to.1), at, self.convert_number(value, from.0, to.0)));
        }
        let id = match self.library.instances.get(&instance) {
            Some(&id) => id,
            None => {
                let id = self.instantiated(instance, None, at)?;
                *self.library.instances.entry(instance).or_insert(id)
            }
        };
        self.call_function(id, arguments, at).map_err(|mut error| {
            error.notes.retain(|note| note.1 != "the function is declared here");
            error
        })
    }

    fn instantiate(&mut self, instance: Instance, symbol: String, at: At) -> Result<FunctionId> {
        let Instance { ty: (element, lanes), variant: Variant { named, saturates, mode }, .. } = instance;
        let (bits, signed) = (element.bits(), element.is_signed());
        let ty = |element| Binding::Type(Ty::vector(element, lanes));
        let number = |value: u32| Binding::Constant(Scalar::Int, value.into());
        for (name, binding) in [
            ("T", ty(element)),
            ("S", Binding::Type(element.into())),
            ("I", ty(Scalar::integer(bits, true))),
            ("U", ty(Scalar::integer(bits, false))),
            ("W", ty(Scalar::integer(2 * bits, signed))),
            ("J", ty(Scalar::Int)),
            ("R", ty(Scalar::integer(if lanes == 1 { 32 } else { bits }, true))),
            ("N", number(lanes.into())),
            ("BITS", number(bits)),
            ("SIGNED", number(signed.into())),
            ("D", Binding::Type(Ty::vector(named.0, named.1))),
            ("DI", Binding::Type(Ty::vector(Scalar::integer(named.0.bits(), true), named.1))),
            ("Real", ty([Scalar::Half, Scalar::Float, Scalar::Double][bits as usize / 32])),
            ("Wider", ty(if bits < 32 { Scalar::Float } else { Scalar::Double })),
            ("DS", Binding::Type(named.0.into())),
            ("DN", number(named.1.into())),
            ("DBITS", number(named.0.bits())),
            ("DSIGNED", number(named.0.is_signed().into())),
            ("SAT", number(saturates.into())),
            ("MODE", number(mode.into())),
        ] {
            self.scopes.bind(Key::Ordinary(self.names.intern(name.as_bytes())), binding, at);
        }
        while self.peek().is("typedef") {
            self.declaration()?;
        }
        let declarator = self.specifiers().and_then(|specifiers| self.declarator(&specifiers))?;
        let id = self.function_named(symbol, declarator.ty, at)?;
        let function = &mut self.module.functions[id.index()];
        (function.linkage, function.attributes.inline) = (Linkage::Internal, Inline::Always);
        self.define_function(id, at, &declarator.parameters).map(|()| id)
    }

    /// The name and element type of the library function that is being parsed.
    pub fn current_instance(&self) -> Option<(&'static str, Scalar)> {
        self.library
            .current
            .filter(|_| self.library.is_active())
            .map(|instance| (instance.name, instance.ty.0))
    }
}
