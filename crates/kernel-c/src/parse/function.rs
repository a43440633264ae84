//! Declaring and defining functions.
//!
//! A struct is passed as the address of a private copy, and returned through the address of a
//! private object that the caller passes first. A kernel is parsed as a function too.

use rustc_hash::FxHashMap;
use wavesmith_ir::{
    Block, Function, FunctionId, Inline, Linkage, Opcode, Param, Space, Symbol, Type, Value, Visibility,
};
use wavesmith_support::Result;

use super::attributes::{Attributes, Marks};
use super::declarator::{Declarator, Parameter};
use super::scope::{Binding, Key, Storage, Variable};
use super::specifiers::{Specifiers, StorageClass};
use super::statement::Switch;
use super::{At, Expr, Parser, Place};
use crate::mangle::mangle;
use crate::token::Name;
use crate::types::{Shape, Signature, Ty};

pub struct FunctionInfo {
    pub ty: Ty,
    pub at: At,
    /// The function that had this one's name before it.
    pub overload: FunctionId,
    pub is_kernel: bool,
    /// HIP's host code, which is skipped.
    pub is_host: bool,
    /// Those of its definition.
    pub parameters: Vec<Parameter>,
}

pub struct Label {
    pub block: Block,
    pub first_use: At,
    pub is_defined: bool,
}

/// The function whose body is being parsed.
#[derive(Default)]
pub struct FunctionState {
    pub id: FunctionId,
    pub result: Option<Ty>,
    /// Where a struct is returned.
    pub result_address: Value,
    pub labels: FxHashMap<Name, Label>,
    pub break_target: Block,
    pub continue_target: Block,
    pub switch: Option<Switch>,
}

impl FunctionState {
    pub fn is_open(&self) -> bool {
        self.id.is_some()
    }
}

impl Parser<'_> {
    /// The types of the parameters and results in `ir`.
    pub fn lowered(&self, signature: &Signature) -> (Vec<Param>, Vec<Type>) {
        let hidden = Some(signature.result).filter(|result| result.is_record());
        let params = hidden
            .iter()
            .chain(&signature.parameters)
            .map(|&ty| Param { ty: self.types.ir(ty), ..Param::default() });
        let result = Some(self.types.ir(signature.result)).filter(|&ty| ty != Type::VOID && hidden.is_none());
        (params.collect(), result.into_iter().collect())
    }

    /// The function that has this symbol, which is declared if it is new.
    pub fn function_named(&mut self, symbol: String, ty: Ty, at: At) -> Result<FunctionId> {
        let signature =
            self.types.signature(ty).ok_or_else(|| self.type_error(at, "{} is not a function", ty))?;
        let (params, results) = self.lowered(&signature);
        let is_alike = |function: &Function| {
            function.results == results
                && function.params.iter().map(|p| p.ty).eq(params.iter().map(|p| p.ty))
        };
        match self.symbols.get(&symbol) {
            Some(&Symbol::Function(id)) if is_alike(&self.module.functions[id.index()]) => return Ok(id),
            Some(_) => return Err(self.error(at, format!("`{symbol}` was declared otherwise before"))),
            None => {}
        }
        let (id, loc) = (FunctionId::new(self.functions.len()), self.tokens[at as usize].loc);
        let mut function = Function { name: symbol.clone(), loc, params, results, ..Function::default() };
        (function.attributes.convergent, function.attributes.flush_f32_denormals) =
            (true, self.flags.flush_denormals);
        self.module.functions.push(function);
        self.functions.push(FunctionInfo {
            ty,
            at,
            overload: FunctionId::NONE,
            is_kernel: false,
            is_host: false,
            parameters: Vec::new(),
        });
        self.symbols.insert(symbol, Symbol::Function(id));
        Ok(id)
    }

    pub(super) fn overloads(&self, last: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(last), |id| {
            Some(self.functions[id.index()].overload).filter(|id| id.is_some())
        })
    }

    pub(super) fn declare_function(
        &mut self,
        at: At,
        specifiers: &Specifiers,
        declarator: &Declarator,
        is_host: bool,
    ) -> Result<FunctionId> {
        let (ty, marks, key) = (
            declarator.ty.plain(),
            declarator.attributes.marks,
            Key::Ordinary(self.tokens[at as usize].name),
        );
        if specifiers.is_deduced {
            return Err(self.error(at, "a function must name the type that it returns"));
        }
        let is_mangled = marks.contains(Marks::OVERLOADABLE) || (self.is_hip() && !specifiers.has_c_linkage);
        let last = match (self.scopes.find(key), self.scopes.find_here(key)) {
            (Some(Binding::Function(last)), _) => Some(last),
            (_, Some((_, earlier))) => {
                return Err(self.conflict(at, earlier, "was declared otherwise before"));
            }
            _ => None,
        };
        let same = last.and_then(|last| self.overloads(last).find(|id| self.functions[id.index()].ty == ty));
        let id = match (same, last) {
            (Some(id), _) => id,
            (None, Some(last)) if !is_mangled && !self.is_hip() => {
                return Err(self.conflict(
                    at,
                    self.functions[last.index()].at,
                    "was declared with another type",
                ));
            }
            (None, _) => {
                let (name, count) = (self.spelling(at), self.functions.len());
                let signature = self.types.signature(ty).filter(|_| is_mangled);
                let id = self.function_named(
                    signature
                        .map_or(name.clone(), |signature| mangle(&self.types, &name, &signature.parameters)),
                    ty,
                    at,
                )?;
                let info = &mut self.functions[id.index()];
                info.ty = ty;
                if id.index() == count {
                    (info.overload, info.is_host) = (last.unwrap_or_default(), is_host);
                }
                self.rebind(at, Binding::Function(id));
                id
            }
        };
        let (info, function) = (&mut self.functions[id.index()], &mut self.module.functions[id.index()]);
        (info.is_kernel, info.is_host) =
            (info.is_kernel || marks.contains(Marks::KERNEL), info.is_host && is_host);
        function.linkage = match function.linkage {
            _ if specifiers.class == StorageClass::Static => Linkage::Internal,
            Linkage::External if marks.contains(Marks::WEAK) => Linkage::Weak,
            Linkage::External if specifiers.is_inline || specifiers.is_constexpr => Linkage::LinkOnce,
            linkage => linkage,
        };
        add_attributes(&mut function.attributes, &declarator.attributes);
        Ok(id)
    }

    /// Parses a body. What was being parsed waits, so this also serves in the midst of a function.
    pub(super) fn define_function(&mut self, id: FunctionId, at: At, parameters: &[Parameter]) -> Result<()> {
        let (info, function) = (&mut self.functions[id.index()], &mut self.module.functions[id.index()]);
        let (signature, earlier) =
            (self.types.signature(info.ty).expect("it was declared as a function"), info.at);
        if info.is_host {
            return self.skip_brackets();
        }
        if function.is_defined() {
            return Err(self.conflict(at, earlier, "is defined twice"));
        }
        (info.at, info.parameters, function.loc) = (at, parameters.to_vec(), self.tokens[at as usize].loc);
        if self.settings.whole_program {
            function.linkage = Linkage::Internal;
        } else if function.linkage != Linkage::Internal {
            function.visibility = Visibility::Hidden;
        }
        if signature.is_variadic {
            return Err(self.error(at, "variadic functions are not supported").unsupported());
        }
        let state = FunctionState { id, result: Some(signature.result), ..FunctionState::default() };
        let outer =
            (std::mem::replace(&mut self.function, state), std::mem::take(&mut self.code), self.contraction);
        let result = self.scoped(|parser| parser.function_body(at, signature.result, parameters));
        (self.function, self.contraction) = (outer.0, outer.2);
        self.module.functions[id.index()].body = std::mem::replace(&mut self.code, outer.1).finish();
        result
    }

    fn function_body(&mut self, at: At, result: Ty, parameters: &[Parameter]) -> Result<()> {
        self.locate(at);
        if result.is_record() {
            self.function.result_address = self.code.parameter(self.types.ir(result));
        }
        let values: Vec<_> =
            parameters.iter().map(|parameter| self.code.parameter(self.types.ir(parameter.ty))).collect();
        for (parameter, mut pointer) in parameters.iter().zip(values) {
            let mut ty = parameter.ty.in_space(Space::PRIVATE);
            self.size_of(ty, parameter.name.unwrap_or(at))?;
            let Some(name) = parameter.name else { continue };
            if let Shape::Reference(target) = ty.shape {
                ty = self.types[target];
            } else if !ty.is_record() {
                let place: Place = self.temporary(ty, self.types.align(ty), name)?;
                self.store(
                    ty,
                    place,
                    Expr::value(ty.plain(), name, std::mem::replace(&mut pointer, place.pointer)),
                )?;
            }
            let variable =
                Variable { ty, storage: Storage::Local(pointer), align: self.types.align(ty), known: None };
            self.declare(name, Binding::Variable(variable))?;
        }
        self.expect("{")?;
        self.until_brace(Self::statement)?;
        if self.code.is_open() {
            let results = self.module.functions[self.function.id.index()].results.first().copied();
            let undefined = results.map(|ty| self.code.undef(ty));
            self.code.terminate(Opcode::Return, undefined.as_slice(), &[], &[]);
        }
        match self
            .function
            .labels
            .values()
            .filter(|label| !label.is_defined)
            .map(|label| label.first_use)
            .min()
        {
            Some(at) => Err(self.error(at, format!("there is no label `{}`", self.spelling(at)))),
            None => Ok(()),
        }
    }
}

fn add_attributes(to: &mut wavesmith_ir::Attributes, from: &Attributes) {
    if from.inline != Inline::Auto {
        to.inline = from.inline;
    }
    to.required_workgroup_size = from.required_workgroup_size.or(to.required_workgroup_size);
    to.flat_workgroup_size = from.flat_workgroup_size.or(to.flat_workgroup_size);
    to.waves_per_eu = from.waves_per_eu.or(to.waves_per_eu);
    (to.max_vgprs, to.max_sgprs) = (from.max_vgprs.or(to.max_vgprs), from.max_sgprs.or(to.max_sgprs));
}
