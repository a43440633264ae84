//! Lookups in the index.

use wavesmith_cxx_library::{Library, header, predefined};

fn texts(library: Library, name: &str) -> Vec<&'static str> {
    library.declarations(b"", name.as_bytes()).map(|entry| entry.text).collect()
}

#[test]
fn a_name_gives_its_declarations_in_its_own_library() {
    assert_eq!(texts(Library::OpenCl, "uint"), ["typedef unsigned int uint;"]);
    assert_eq!(texts(Library::Hip, "__ocml_sin_f32"), ["extern \"C\" float __ocml_sin_f32(float);"]);
    assert_eq!(texts(Library::OpenCl, "barrier").len(), 2);
    assert_eq!(texts(Library::OpenCl, "__vector").len(), 2);
    assert!(texts(Library::Hip, "get_global_id").is_empty());
    assert_eq!(Library::OpenCl.declarations(b"std", b"uint").count(), 0);
}

#[test]
fn enumerators_share_their_declaration() {
    let number = |name: &[u8]| Library::OpenCl.declarations(b"", name).next().unwrap().number;
    assert_eq!(number(b"memory_order_relaxed"), number(b"memory_order_seq_cst"));
    assert_ne!(number(b"memory_order_relaxed"), number(b"memory_scope_device"));
}

#[test]
fn every_name_is_found_and_is_in_its_text() {
    for library in [Library::OpenCl, Library::Hip, Library::Device] {
        for name in library.names().filter(|name| !name.starts_with("operator")) {
            let texts = texts(library, name);
            assert!(!texts.is_empty() && texts.iter().all(|text| text.contains(name)), "{name}");
        }
    }
}

#[test]
fn headers_and_macros_are_found() {
    assert_eq!(header("vector"), Some(""));
    assert!(header("assert.h").unwrap().contains("#define assert("));
    assert_eq!(header("predefined/hip.h"), None);
    assert_eq!(predefined(&["cxx20.h", "cxx17.h"], b"__cpp_constexpr"), Some(" 202002L"));
    assert_eq!(predefined(&["cxx17.h", "hip.h"], b"__cpp_constexpr"), Some(" 201603L"));
    assert_eq!(predefined(&["opencl.h"], b"__HIP__"), None);
}
