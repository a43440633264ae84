//! Internal to wavesmith, with no stable interface: the built-in headers and their index.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Library {
    OpenCl,
    /// HIP's headers and the standard ones.
    Hip,
    /// The definitions of `__ocml_*` and `__ockl_*`.
    Device,
}

/// One declaration at namespace scope, preprocessed.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The same for each name that it declares, as the enumerators of an `enum` are.
    pub number: u32,
    pub text: &'static str,
}

impl Library {
    /// The declarations of `name` in `namespace`, in the order in which they are written.
    ///
    /// The namespace is spelled `std::chrono`, and the global one is empty. An operator is spelled `operator+` or
    /// `operator new[]`, and a literal operator `operator""_x`. Specialisations, deduction guides and definitions of
    /// members stand under the name of their template or class. A namespace's own text is `namespace std {}`.
    pub fn declarations(self, _namespace: &[u8], _name: &[u8]) -> impl Iterator<Item = Entry> + use<> {
        std::iter::empty()
    }

    /// The names of the global namespace, for suggestions.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::empty()
    }
}
