//! Declarators: the pointers, arrays and parameter lists around a name.

use wavesmith_ir::Space;
use wavesmith_support::Result;

use super::attributes::Attributes;
use super::specifiers::Specifiers;
use super::{At, Parser};
use crate::types::{Shape, Signature, Ty, Types};

#[derive(Clone, Copy)]
pub struct Parameter {
    /// With its own qualifiers, which the signature lacks.
    pub ty: Ty,
    pub name: Option<At>,
}

pub struct Declarator {
    pub ty: Ty,
    pub name: Option<At>,
    /// Those of the specifiers too.
    pub attributes: Attributes,
    /// Of the function that it declares, if it does.
    pub parameters: Vec<Parameter>,
}

enum Derivation {
    /// Holds only the pointer's own qualifiers.
    Pointer(Ty),
    Reference,
    Array(Option<u32>),
    Function(Vec<Parameter>, bool),
}

impl Parser<'_> {
    /// Items with commas between them, and perhaps after them, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    pub fn type_name(&mut self) -> Result<Ty> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        declarator
            .name
            .map_or(Ok(declarator.ty), |at| Err(self.error(at, "expected a type with no name in it")))
    }

    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator> {
        let mut found = Declarator {
            ty: specifiers.ty,
            name: None,
            attributes: specifiers.attributes,
            parameters: Vec::new(),
        };
        let derivations = self.derivations(&mut found)?;
        if self.eat("asm") {
            return Err(self.error(self.at() - 1, "assembler names are not supported").unsupported());
        }
        self.attributes(&mut found.attributes)?;
        found.ty = self.attributed(found.ty, &mut found.attributes)?;
        for (derivation, at) in derivations {
            let (inner, is_function) = (found.ty, matches!(found.ty.shape, Shape::Function(_)));
            let target = inner.in_space(inner.space.unwrap_or(if is_function {
                Space::FLAT
            } else {
                self.default_space()
            }));
            found.ty = match derivation {
                _ if self.types.depth(inner) >= Types::MAX_DEPTH => {
                    return Err(
                        self.error(at, format!("this type is nested more than {} deep", Types::MAX_DEPTH))
                    );
                }
                Derivation::Pointer(own) => self.types.pointer(target).within(own),
                Derivation::Reference => Shape::Reference(self.types.intern(target)).into(),
                Derivation::Array(len) => {
                    if self.size_of(inner, at)?.saturating_mul(len.unwrap_or(1).into()) > Types::MAX_SIZE {
                        return Err(self
                            .error(at, format!("this array is larger than {} TiB", Types::MAX_SIZE >> 40)));
                    }
                    self.types.array(inner, len)
                }
                Derivation::Function(..) if is_function || self.types.element(inner).is_some() => {
                    return Err(self.type_error(at, "a function cannot return {}", inner));
                }
                Derivation::Function(own, is_variadic) => {
                    let parameters = own.iter().map(|parameter| parameter.ty.plain()).collect();
                    found.parameters = own;
                    self.types.function(Signature { result: inner.plain(), parameters, is_variadic })
                }
            };
        }
        Ok(found)
    }

    /// In the order in which they apply to the base type.
    fn derivations(&mut self, found: &mut Declarator) -> Result<Vec<(Derivation, At)>> {
        let (mut derivations, mut inner) = (Vec::new(), Vec::new());
        loop {
            let (at, mut own) = (self.at(), Ty::VOID);
            let is_reference = self.is_hip() && self.eat("&");
            if !(is_reference || self.eat("*")) {
                break;
            }
            while self.qualifier(&mut own) || self.attributes(&mut found.attributes)? {}
            own.space = found.attributes.space.take().or(own.space);
            derivations
                .push((if is_reference { Derivation::Reference } else { Derivation::Pointer(own) }, at));
        }
        if self.peek().is_identifier() {
            found.name = Some(self.at());
            self.pos += 1;
        } else if self.peek().is("operator") {
            return Err(self.beyond_c(self.at()));
        } else if self.eat("(") {
            if self.at_type() || self.peek().is(")") {
                self.pos -= 1;
            } else {
                inner = self.nested(|parser| parser.derivations(found))?;
                self.expect(")")?;
            }
        }
        let first_suffix = derivations.len();
        loop {
            let at = self.at();
            let suffix = match self.peek().text() {
                "[" if !self.peek_second().is("[") => self.array_suffix()?,
                "(" => {
                    self.pos += 1;
                    // In C++, `int x(1)` is a variable with an initialiser.
                    if self.is_hip()
                        && !self.at_type()
                        && !matches!(self.peek().text(), ")" | "...")
                        && !self.peek_second().is_identifier()
                    {
                        self.pos -= 1;
                        break;
                    }
                    self.nested(Self::parameters)?
                }
                _ => break,
            };
            derivations.insert(first_suffix, (suffix, at));
        }
        derivations.append(&mut inner);
        Ok(derivations)
    }

    fn array_suffix(&mut self) -> Result<Derivation> {
        self.pos += 1;
        while self.qualifier(&mut { Ty::VOID }) || self.eat("static") {}
        let len = if self.peek().is("]") { None } else { Some(self.count()?) };
        self.expect("]").map(|()| Derivation::Array(len))
    }

    fn parameters(&mut self) -> Result<Derivation> {
        if self.peek().is("void") && self.peek_second().is(")") {
            self.pos += 1;
        }
        let parameters =
            self.list(")", |parser| if parser.eat("...") { Ok(None) } else { parser.parameter().map(Some) })?;
        let is_variadic = parameters.iter().any(Option::is_none);
        Ok(Derivation::Function(parameters.into_iter().flatten().collect(), is_variadic))
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let (at, specifiers) = (self.at(), self.specifiers()?);
        let Declarator { ty, name, .. } = self.declarator(&specifiers)?;
        let ty = match (ty.shape, self.types.element(ty)) {
            (Shape::Void, _) => return Err(self.error(at, "a parameter needs a type")),
            (_, Some(element)) => {
                self.types.pointer(element.in_space(element.space.unwrap_or(self.default_space())))
            }
            (Shape::Function(_), _) => self.types.pointer(ty.in_space(Space::FLAT)),
            _ if ty.space.is_some_and(|space| space != Space::PRIVATE) => {
                return Err(self.error(at, "a parameter is always private"));
            }
            _ => ty,
        };
        if self.peek().is("=") {
            return Err(self.error(self.at(), "default arguments are not supported").unsupported());
        }
        Ok(Parameter { ty, name })
    }

    pub fn size_of(&self, ty: Ty, at: At) -> Result<u64> {
        self.types.size(ty).ok_or_else(|| self.type_error(at, "the size of {} is not known", ty))
    }
}
