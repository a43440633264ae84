//! Defines `__ocml_*` and `__ockl_*` functions from `library/device.cl`, for kernel C and IR alike.
//!
//! The texts are indexed at build time and parsed only when they are reached.

use wavesmith_ir::{Inline, Linkage, Module};
use wavesmith_support::Loc;

use super::Parser;
use crate::flags::Flags;
use crate::preprocess::Unit;
use crate::token::{Kind, Name, Names, Token};
use crate::types::Scalar;
use crate::{Dialect, Report, Settings};

/// Splits a symbol into the name of its entry and its type.
fn split(symbol: &str) -> Option<(&str, Scalar)> {
    if symbol == "__printf_alloc" {
        return Some((symbol, Scalar::Int));
    }
    let name = symbol.strip_prefix("__ocml_").or(symbol.strip_prefix("__ockl_"))?;
    if name.starts_with("get_") {
        return Some((name, Scalar::Int));
    }
    let (name, suffix) = name.rsplit_once('_').filter(|_| !name.starts_with('_'))?;
    Some((name, Scalar::from_suffix(suffix).filter(|ty| ty.is_float() == symbol.starts_with("__ocml"))?))
}

pub fn is_device_function(symbol: &str) -> bool {
    split(symbol).is_some()
}

/// A module with those of `wanted` that the library has, each located where it was declared.
pub fn device_library(wanted: &[(&str, Loc)]) -> Module {
    let mut flags = Flags::default();
    (flags.opencl_version, flags.exact_divide_and_sqrt) = (Some(200), true);
    let unit = Unit { tokens: Vec::new(), names: Names::new(Dialect::OpenCl), flags };
    let (settings, mut report) = (Settings::default(), Report::default());
    let mut parser = Parser::new(unit, &settings, &mut report);
    let mut work: Vec<_> = wanted.iter().map(|&(symbol, loc)| (symbol.to_owned(), loc)).collect();
    while let Some((symbol, loc)) = work.pop() {
        let is_defined = |function: &wavesmith_ir::Function| function.name == symbol && function.is_defined();
        let Some((name, ty)) = split(&symbol).filter(|_| !parser.module.functions.iter().any(is_defined))
        else {
            continue;
        };
        let (known, at) = (parser.module.functions.len(), parser.tokens.len() as u32);
        parser.tokens.push(Token::new(Kind::End, Name::NONE, loc));
        match parser.define_symbol(&symbol, name, ty, at) {
            Some(Ok(id)) => {
                let function = &mut parser.module.functions[id.index()];
                (function.linkage, function.attributes.inline) = (Linkage::External, Inline::Auto);
            }
            Some(Err(error)) => parser.report.errors.push(*error),
            None => {}
        }
        let called = parser.module.functions[known..].iter().filter(|function| !function.is_defined());
        work.extend(called.map(|function| (function.name.clone(), loc)));
    }
    let module = parser.module;
    assert!(report.errors.is_empty(), "the device library does not compile: {:?}", report.errors);
    module
}
