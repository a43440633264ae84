//! Mangled C++ symbols, as people read and write them.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};

/// Substitutions can double a name at each step, so a short symbol may stand for a huge one.
const MAX_DEMANGLED_BYTES: usize = 1 << 16;

struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

fn demangle(symbol: &str, options: DemangleOptions) -> Cow<'_, str> {
    // Without the prefix, a kernel named `f` would be taken for the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
    let mut text = Bounded(String::new());
    match parsed.map(|parsed| parsed.structured_demangle(&mut text, &options.no_return_type())) {
        Some(Ok(())) => text.0.into(),
        _ => symbol.into(),
    }
}

/// The symbol as C++ spells it, such as `scale<4>(float*)`. One that is not mangled stays as it is.
pub fn demangled(symbol: &str) -> Cow<'_, str> {
    demangle(symbol, DemangleOptions::new())
}

/// The places of the symbols that `name` means. It may be a symbol, or a demangled one with or without its
/// parameters and its template arguments. Spaces make no difference.
pub fn symbols_named(name: &str, symbols: &[&str]) -> Vec<usize> {
    if let Some(exact) = symbols.iter().position(|&symbol| symbol == name) {
        return vec![exact];
    }
    let wanted = name.replace(' ', "");
    let is_meant = |symbol: &str| {
        let own = demangle(symbol, DemangleOptions::new().no_params()).replace(' ', "");
        own == wanted
            || own.strip_prefix(&wanted).is_some_and(|rest| rest.starts_with('<'))
            || demangled(symbol).replace(' ', "") == wanted
    };
    (0..symbols.len()).filter(|&index| is_meant(symbols[index])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_leave_out_what_is_not_needed() {
        let symbols = ["f", "_Z5scaleILi4EEvPf", "_Z5scaleILi8EEvPf", "_ZN2ns3addEPii"];
        assert_eq!(
            symbols.map(demangled),
            ["f", "scale<4>(float*)", "scale<8>(float*)", "ns::add(int*, int)"]
        );
        for (name, meant) in [
            ("f", &[0][..]),
            ("scale", &[1, 2]),
            ("scale<8>", &[2]),
            ("_Z5scaleILi4EEvPf", &[1]),
            ("ns::add(int *,int)", &[3]),
            ("add", &[]),
        ] {
            assert_eq!(symbols_named(name, &symbols), meant, "{name}");
        }
    }
}
