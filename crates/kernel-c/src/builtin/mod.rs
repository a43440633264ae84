//! The functions that the compiler itself provides.

mod amdgcn;
mod atomic;
mod generic;
mod printf;
mod table;

use wavesmith_isa::Target;
use wavesmith_support::Result;

pub use table::BuiltinInfo;

use crate::parse::{At, Expr, Parser};
use crate::types::{Scalar, Ty};

/// Answers `__has_builtin`.
pub fn is_available(name: &str, target: Option<&Target>) -> bool {
    match BuiltinInfo::named(name) {
        Some(info) => {
            info.is_supported() && target.is_none_or(|target| info.missing_feature(target).is_none())
        }
        None => {
            name.strip_prefix("__builtin_").is_some_and(generic::exists)
                || atomic::Atomic::named(name).is_some()
        }
    }
}

pub fn names() -> impl Iterator<Item = String> {
    BuiltinInfo::all().map(|info| info.name())
}

impl Parser<'_> {
    /// Reads, from after its `(`, the call of a function that the program does not declare.
    pub fn builtin_call(&mut self, at: At) -> Result<Expr> {
        let name = self.spelling(at);
        let short = name.strip_prefix("__builtin_");
        if let Some(result) = short.map_or(Ok(None), |short| self.builtin_with_type(short, at))? {
            return Ok(result);
        }
        let arguments = self.arguments()?;
        self.locate(at);
        if let Some(info) = BuiltinInfo::named(&name) {
            return self.amdgcn_builtin(info, &arguments, at);
        }
        if let Some(atomic) =
            atomic::Atomic::named(&name).filter(|atomic| !(atomic.is_opencl_function && self.is_hip()))
        {
            return self.atomic_builtin(atomic, &arguments, at);
        }
        if let Some(result) = short.map_or(Ok(None), |short| self.generic_builtin(short, &arguments, at))? {
            return Ok(result);
        }
        if let Some(ty) =
            name.strip_prefix("as_").filter(|_| !self.is_hip()).and_then(|ty| self.as_type(ty, at))
        {
            self.check_count(&arguments, 1, at)?;
            return self.reinterpret(arguments[0], ty, at);
        }
        match short.unwrap_or(&name) {
            "printf" => return self.printf(&arguments, at),
            "__assert_fail" => return self.assertion_failure(&arguments, at),
            _ => {}
        }
        self.library_call(short.unwrap_or(&name), &arguments, at)?
            .ok_or_else(|| self.undeclared(at, "function"))
    }

    fn as_type(&mut self, name: &str, at: At) -> Option<Ty> {
        match name {
            "size_t" | "uintptr_t" => Some(Ty::SIZE),
            "ptrdiff_t" | "intptr_t" => Some(Scalar::Long.into()),
            _ => self.patterned_type(name, at),
        }
    }

    fn constant_argument(&mut self, argument: Expr, ty: Ty, builtin: At) -> Result<u64> {
        let value = self.convert(argument, ty)?;
        self.constant_of(value).ok_or_else(|| {
            self.error(
                argument.at,
                format!("this argument of `{}` must be a constant", self.spelling(builtin)),
            )
        })
    }
}
