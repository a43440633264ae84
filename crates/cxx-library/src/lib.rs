//! Internal to wavesmith, with no stable interface: the built-in headers and their index.
//!
//! - `include/` holds declarations, in ordinary C++20. The build script preprocesses each of its roots (`opencl.h`,
//!   `hip.h` and `device.h`) once, and indexes the declarations by namespace and name. They are visible whatever a
//!   program includes, and are parsed only when their name is looked up. Macros defined there are private to it;
//!   it sees the predefined macros of HIP, but none that depend on the target or on options.
//! - `macros/` holds what `#include` reads, under the header's own name: `macros/cstdint`, `macros/hip/hip_fp16.h`.
//!   Such a file has directives only, and may include its siblings with `<>`. The headers that define no macro
//!   are listed in `macros/empty.txt`. HIP programs start with `hip/hip_runtime.h` and `assert.h`.
//! - `macros/predefined/` holds the macros that need no `#include`, as `#define` lines only. One costs nothing
//!   until a program spells its name.
//! - The index is static and holds no pointer, so loading it takes no work.

mod index;

use index::{Section, find};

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
    fn section(self) -> Section {
        match self {
            Self::OpenCl => Section::OpenCl,
            Self::Hip => Section::Hip,
            Self::Device => Section::Device,
        }
    }

    /// The declarations of `name` in `namespace`, in the order in which they are written.
    ///
    /// The namespace is spelled `std::chrono`, and the global one is empty. An operator is spelled `operator+` or
    /// `operator new[]`, and a literal operator `operator""_x`. Specialisations, deduction guides and definitions of
    /// members stand under the name of their template or class. A namespace's own text is `namespace std {}`.
    #[inline]
    pub fn declarations(self, namespace: &[u8], name: &[u8]) -> impl Iterator<Item = Entry> + use<> {
        find(self.section(), namespace, name)
            .iter()
            .map(|&number| Entry { number, text: index::text(number) })
    }

    /// The names of the global namespace, for suggestions.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        index::global_names(self.section())
    }
}

/// The text of a built-in header, such as `cstdint` or `hip/hip_fp16.h`.
pub fn header(name: &str) -> Option<&'static str> {
    find(Section::Headers, b"", name.as_bytes()).first().map(|&number| index::text(number))
}

/// What follows `name` in its `#define`, in the first of these files of `macros/predefined/` that has one.
pub fn predefined(files: &[&str], name: &[u8]) -> Option<&'static str> {
    let definitions = find(Section::Predefined, b"", name);
    let definition_in = |file: &&str| {
        let mut texts = definitions.iter().map(|&number| index::text(number));
        texts.find_map(|text| text.strip_prefix(file)?.strip_prefix(':'))
    };
    files.iter().find_map(definition_in)
}
